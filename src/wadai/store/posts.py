"""The one view of a result's posts: as they were read, with all their labels."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Ints
from wadai.core.parquet import at_rows
from wadai.read.parts import scan_posts
from wadai.store.first_format import story_labels
from wadai.store.layout import Store

LABELS = ("topic", "weight", "burst", "story", "moment", "campaign")
EXPORTED = ("id", "time", "user", *LABELS)  # in posts.parquet


def label_array(store: Store, name: str) -> Array:
    """Return one of the `LABELS` for every post: −1 for none, but 0 for no burst."""
    if name in store.array_names:
        return store.array(name)
    ranks = store.array("burst")  # format 1 had no other kind of set
    return (
        story_labels(store.table("bursts"), ranks) if name == "story" else np.full_like(ranks, -1)
    )


def labelled_posts(
    store: Store, tz: str, rows: Ints | None = None, at_hand: Mapping[str, Array] | None = None
) -> pl.LazyFrame:
    """Return the posts that a result holds, in the order read, with `row` and the `LABELS`.

    With `rows`, which ascend, only the parts that hold those posts are read. Labels that are
    `at_hand` are not read again.
    """
    arrays = {name: at_hand[name] if at_hand else label_array(store, name) for name in LABELS}
    if "withdrawn" in store.array_names:  # format 1 kept the rows of deleted posts
        arrays["withdrawn"] = store.array("withdrawn")
    if rows is None:
        rows = np.arange(len(arrays["topic"]), dtype=np.int32)
        paths = store.parts
        parts = [scan_posts(part) for part in paths]
    else:
        arrays = {name: array[rows] for name, array in arrays.items()}
        places = dict(store.by_part(rows))
        paths = list(places)
        parts = [at_rows(scan_posts(part), own) for part, own in places.items()]
    store.verify(lambda name: store.folder / name in paths)
    read = pl.concat(parts or [scan_posts(store.parts[0]).clear()], how="diagonal")
    posts = pl.concat([read, pl.LazyFrame({"row": rows} | arrays)], how="horizontal")
    if "withdrawn" in arrays:
        posts = posts.filter(~pl.col("withdrawn")).drop("withdrawn")
    local = pl.col("time").dt.convert_time_zone(tz)
    return posts.with_columns(
        local, pl.col("burst").replace(0, None), pl.col(LABELS[3:]).replace(-1, None)
    )


def pick_posts(store: Store, tz: str, rows: Ints, columns: Sequence[str] = ()) -> pl.DataFrame:
    """Read some posts of the view, in the order of `rows`: all their columns, or only some."""
    wanted, places = np.unique(rows, return_inverse=True)
    with store.reading("store/posts"):
        posts = labelled_posts(store, tz, wanted)
        return posts.select(columns or pl.exclude("row")).collect()[places]
