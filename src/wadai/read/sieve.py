"""A part while it is being merged."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl

from wadai.core.arrays import Bools
from wadai.read.identity import KNOWN
from wadai.read.log import ReadLog


@dataclass
class Sieve:
    """A known or new part, and which of its posts are still in."""

    load: Callable[[list[str]], pl.DataFrame]
    source: int
    keep: Bools
    log: ReadLog
    severed: list[str] = field(default_factory=list)

    def kept(self, columns: list[str], where: Bools | bool = True) -> pl.DataFrame:
        """Return the posts that are still in, each with its `row`."""
        return self.load(columns).with_row_index("row").filter(self.keep & where)

    def users(self) -> pl.Series:
        users = self.load(["user"])["user"]
        return (users if self.keep.all() else users.filter(self.keep)).unique(maintain_order=True)

    def drop(self, rows: pl.Series, reason: str) -> None:
        if self.source != KNOWN:
            self.log.skipped[reason] += int(self.keep[rows.to_numpy()].sum())
        self.keep[rows.to_numpy()] = False
