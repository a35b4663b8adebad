"""The one view of a result's posts: as they were read, with all their labels."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.core.parquet import scan
from wadai.store.layout import Store

LABELS = ("topic", "weight", "burst")
_FROM_ONE = ("burst",)  # stored as 0 where a post has none


def labelled_posts(store: Store, tz: str, rows: Ints | None = None) -> pl.LazyFrame:
    """Return the posts that a result holds, in the order read, with `row` and the `LABELS`.

    With `rows`, which are sorted, only the parts that hold those posts are read.
    """
    arrays = {name: store.array(name) for name in (*LABELS, "withdrawn")}
    if rows is None:
        rows = np.arange(len(arrays["withdrawn"]), dtype=np.int32)
        parts = [scan(part) for part in store.parts]
    else:
        arrays = {name: array[rows] for name, array in arrays.items()}
        parts = [scan(part).select(pl.all().gather(own)) for part, own in store.by_part(rows)]
    read = pl.concat(parts or [scan(store.parts[0]).clear()], how="diagonal")
    return (
        pl.concat([read, pl.LazyFrame({"row": rows} | arrays)], how="horizontal")
        .filter(~pl.col("withdrawn"))
        .drop("withdrawn")
        .with_columns(pl.col("time").dt.convert_time_zone(tz), pl.col(_FROM_ONE).replace(0, None))
    )


def pick_posts(store: Store, tz: str, rows: Ints, columns: Sequence[str] = ()) -> pl.DataFrame:
    """Read some posts of the view, in the order of `rows`: all their columns, or only some."""
    wanted, places = np.unique(rows, return_inverse=True)
    with store.reading("posts"):
        posts = labelled_posts(store, tz, wanted)
        return posts.select(columns or pl.exclude("row")).collect()[places]
