"""Rows of strings stored as ids, so that text rules run once for each distinct string."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wadai.arrays import Bools, Ints


def offsets_of(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def take_rows(offsets: Ints, items: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Return the offsets and items of some rows of a CSR layout, in the order of `rows`."""
    starts = offsets[rows]
    lengths = offsets[1:][rows] - starts
    taken = offsets_of(lengths)
    places = np.repeat(starts - taken[:-1], lengths)
    places += np.arange(len(places))
    return taken, items[places]


def encode(strings: pl.Series) -> tuple[pl.Series, Ints]:
    """Return the distinct strings, in order of first appearance, and each string's place there."""
    distinct = strings.unique(maintain_order=True)
    return distinct, strings.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).to_numpy()


@dataclass(frozen=True)
class Tokens:
    """Row i holds the strings `distinct[ids[offsets[i]:offsets[i + 1]]]`."""

    distinct: pl.Series
    offsets: Ints
    ids: Ints

    @classmethod
    def of(cls, lists: pl.Series) -> Self:
        """Encode a Series of lists of strings, without nulls."""
        distinct, ids = encode(lists.explode(empty_as_null=False))
        return cls(distinct, offsets_of(lists.list.len().to_numpy()), ids)

    def rows(self) -> Ints:
        """Return the row of each token."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def matches(self, pattern: str) -> Bools:
        """Say which of the distinct strings contain a regular expression."""
        return self.distinct.str.contains(pattern).to_numpy()

    def refine(
        self, split: "Callable[[pl.Series], Tokens]", where: Bools | None = None
    ) -> "Tokens":
        """Replace each distinct string, or just some, with the row that `split` makes of it."""
        if where is None:
            parts = split(self.distinct)
        elif where.any():
            rest = self.distinct.filter(~where)
            kept = Tokens(rest, np.arange(len(rest) + 1), np.arange(len(rest), dtype=np.int32))
            order = np.where(where, len(rest) + np.cumsum(where), np.cumsum(~where)) - 1
            parts = kept.stack(split(self.distinct.filter(where))).take(order)
        else:
            return self
        offsets, ids = take_rows(parts.offsets, parts.ids, self.ids)
        return Tokens(parts.distinct, offsets[self.offsets], ids)

    def respell(self, spellings: pl.Series) -> "Tokens":
        """Put spelling j in the place of distinct string j."""
        distinct, ids = encode(spellings)
        return Tokens(distinct, self.offsets, ids[self.ids])

    def keep(self, wanted: Bools) -> "Tokens":
        """Keep the tokens that are `wanted`."""
        places = np.flatnonzero(wanted)
        return Tokens(self.distinct, np.searchsorted(places, self.offsets), self.ids[places])

    def without(self, unwanted: Bools) -> "Tokens":
        """Drop every use of the distinct strings that are `unwanted`."""
        return self.keep((~unwanted)[self.ids])

    def take(self, rows: Ints) -> "Tokens":
        return Tokens(self.distinct, *take_rows(self.offsets, self.ids, rows))

    def stack(self, below: "Tokens") -> "Tokens":
        """Return these rows, then those of `below`."""
        distinct, ids = encode(pl.concat([self.distinct, below.distinct]))
        offsets = np.concatenate([self.offsets[:-1], below.offsets + len(self.ids)])
        return Tokens(
            distinct, offsets, np.concatenate([ids[self.ids], ids[len(self.distinct) :][below.ids]])
        )

    def append(self, after: "Tokens") -> "Tokens":
        """Return each row followed by the same row of `after`."""
        n_rows = len(self.offsets) - 1
        both = self.stack(after).take(np.arange(2 * n_rows).reshape(2, n_rows).T.ravel())
        return Tokens(both.distinct, both.offsets[::2], both.ids)

    def compact(self) -> "Tokens":
        """Forget the strings that no row holds, and number the rest by first appearance."""
        used = pl.Series(self.ids).unique(maintain_order=True).to_numpy()
        renumbered = np.zeros(len(self.distinct), np.int32)
        renumbered[used] = np.arange(len(used))
        return Tokens(self.distinct.gather(used), self.offsets, renumbered[self.ids])

    def to_lists(self) -> pl.Series:
        table = pl.DataFrame({"row": self.rows(), "token": self.distinct.gather(self.ids)})
        filled = table.set_sorted("row").group_by("row", maintain_order=True).agg("token")["token"]
        lengths = np.diff(self.offsets)
        places = np.where(lengths > 0, np.cumsum(lengths > 0), 0)
        return pl.concat([pl.Series("token", [[]], pl.List(pl.String)), filled]).gather(places)
