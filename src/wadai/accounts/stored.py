"""What the corpus does not hold of its posts: their ids, texts, links and counts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.core.parquet import at_rows, count_rows, detached
from wadai.core.workers import Workers
from wadai.read.limits import ROW_GROUP_POSTS
from wadai.read.parts import scan_posts


class StoredPosts:
    """Parquet parts whose rows, end to end, are a corpus's posts. They are read one at a time."""

    def __init__(self, parts: Sequence[Path], workers: Workers) -> None:
        self.paths = parts
        self._parts, self._workers = [scan_posts(part) for part in parts], workers
        self._starts = np.cumsum([0, *map(count_rows, parts)])

    def select(self, *columns: pl.Expr) -> pl.DataFrame:
        """Return what `columns` make of each part."""
        return pl.concat(
            self._workers.here.map(lambda part: part.select(columns).collect(), self._parts)
        )

    def pick(self, rows: Ints, *columns: str | pl.Expr) -> pl.DataFrame:
        """Return some posts' columns, in the order of `rows`."""
        wanted, places = np.unique(rows, return_inverse=True)
        cuts = np.searchsorted(wanted, self._starts)

        def read(part: int) -> pl.DataFrame:
            own = wanted[cuts[part] : cuts[part + 1]] - self._starts[part]
            # Only a slice keeps Polars from decoding the row groups that hold none of them.
            runs = np.split(own, 1 + np.flatnonzero(np.diff(own // ROW_GROUP_POSTS) > 1))
            posts = (
                at_rows(self._parts[part].slice(run[0], run[-1] + 1 - run[0]), run - run[0])
                for run in runs
            )
            return detached(pl.concat(posts).select(columns).collect())

        empty = self._parts[0].clear().select(columns).collect()
        return pl.concat(
            [empty, *self._workers.here.map(read, np.flatnonzero(np.diff(cuts)).tolist())]
        )[places]
