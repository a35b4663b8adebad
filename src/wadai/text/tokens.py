"""Rows of strings stored as ids, so that text rules run once for each distinct string."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Bools, Ints
from wadai.text.kernels import copy_items, count_items, frozen, number_by_first_use
from wadai.text.numbering import keys_of, number


def offsets_of(lengths: Ints | Bools) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths
    return np.cumsum(offsets, out=offsets)


def take_rows(offsets: Ints, items: Ints, rows: Ints) -> tuple[Ints, Ints]:
    """Return the offsets and items of some rows of a CSR layout, in the order of `rows`."""
    return take_spans(offsets[:-1], offsets[1:], items, rows)


def take_spans(
    starts: Ints, stops: Ints, items: Array, rows: Ints, groups: Ints | None = None
) -> tuple[Ints, Array]:
    """As `take_rows`, where row i is `items[starts[i]:stops[i]]`.

    `groups` are offsets into `rows`: the rows between two of them become one.
    """
    if len(rows) and not 0 <= rows.min() <= rows.max() < len(starts):
        raise IndexError("a row is out of bounds")
    spans = frozen(starts, np.int64), frozen(stops, np.int64), frozen(rows, np.int32)
    groups = frozen(np.arange(len(rows) + 1) if groups is None else groups, np.int64)
    offsets = np.zeros(len(groups), np.int64)
    count_items(*spans, groups, offsets)
    taken = np.empty(offsets[-1], items.dtype)
    copy_items(*spans, frozen(items, items.dtype), taken)
    return offsets, taken


def stack_rows(some: Iterable[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    """Return the offsets and items of several CSR layouts' rows, in turn."""
    offsets, items = zip((np.zeros(1, np.int64), np.zeros(0, np.int32)), *some, strict=True)
    return offsets_of(np.concatenate(list(map(np.diff, offsets)))), np.concatenate(items)


def by_first_use(ids: Ints, count: int) -> tuple[Ints, Ints]:
    """Return those of `count` ids that are used, by first use, and each use's place among them."""
    numbers, used = np.full((2, count), -1, np.int32)
    places = np.empty(len(ids), np.int32)
    return used[: number_by_first_use(frozen(ids, np.int32), numbers, used, places)], places


def encode(strings: pl.Series) -> tuple[pl.Series, Ints]:
    """Return the distinct strings, in order of first appearance, and each string's place there."""
    places, firsts = number(keys_of(strings))
    return strings.gather(firsts), places


@dataclass(frozen=True)
class Tokens:
    """Row i holds the strings `strings[ids[offsets[i]:offsets[i + 1]]]`.

    `of` and `respell` leave `strings` without repeats; other steps need not.
    """

    strings: pl.Series
    offsets: Ints
    ids: Ints

    @classmethod
    def of(cls, lists: pl.Series) -> Self:
        """Encode a Series of lists of strings, without nulls."""
        distinct, ids = encode(lists.explode(empty_as_null=False))
        return cls(distinct, offsets_of(lists.list.len().to_numpy()), ids)

    @classmethod
    def listed(cls, lists: pl.Series) -> Self:
        """As `of`, where too few strings repeat to repay looking for them."""
        strings = lists.explode(empty_as_null=False)
        ids = np.arange(len(strings), dtype=np.int32)
        return cls(strings, offsets_of(lists.list.len().to_numpy()), ids)

    def rows(self) -> Ints:
        """Return the row of each token."""
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def matches(self, pattern: str) -> Bools:
        """Say which `strings` contain a regular expression."""
        return self.strings.str.contains(pattern).to_numpy()

    def refine(
        self, split: "Callable[[pl.Series], Tokens]", where: Bools | None = None
    ) -> "Tokens":
        """Replace each of `strings`, or just some, with the row that `split` makes of it."""
        if where is None:
            parts = split(self.strings)
        elif where.any():
            rest = self.strings.filter(~where)
            kept = Tokens(rest, np.arange(len(rest) + 1), np.arange(len(rest), dtype=np.int32))
            order = np.where(where, len(rest) + np.cumsum(where), np.cumsum(~where)) - 1
            parts = kept.stack(split(self.strings.filter(where))).take(order)
        else:
            return self
        spans = parts.offsets[:-1], parts.offsets[1:], parts.ids
        return Tokens(parts.strings, *take_spans(*spans, self.ids, self.offsets))

    def respell(self, spellings: pl.Series) -> "Tokens":
        """Put spelling j in the place of string j."""
        distinct, ids = encode(spellings)
        return Tokens(distinct, self.offsets, ids[self.ids])

    def keep(self, wanted: Bools) -> "Tokens":
        """Keep the tokens that are `wanted`."""
        places = np.flatnonzero(wanted)
        return Tokens(self.strings, np.searchsorted(places, self.offsets), self.ids[places])

    def without(self, unwanted: Bools) -> "Tokens":
        """Drop every use of the `strings` that are `unwanted`."""
        return self.keep((~unwanted)[self.ids])

    def take(self, rows: Ints) -> "Tokens":
        return Tokens(self.strings, *take_rows(self.offsets, self.ids, rows))

    def stack(self, below: "Tokens") -> "Tokens":
        """Return these rows, then those of `below`."""
        offsets = np.concatenate([self.offsets[:-1], below.offsets + len(self.ids)])
        ids = np.concatenate([self.ids, below.ids + len(self.strings)])
        return Tokens(pl.concat([self.strings, below.strings], rechunk=True), offsets, ids)

    def append(self, after: "Tokens") -> "Tokens":
        """Return each row followed by the same row of `after`."""
        n_rows = len(self.offsets) - 1
        both = self.stack(after).take(np.arange(2 * n_rows).reshape(2, n_rows).T.ravel())
        return Tokens(both.strings, both.offsets[::2], both.ids)

    def compact(self) -> "Tokens":
        """Store each string that a row holds once, in order of first appearance."""
        used, places = by_first_use(self.ids, len(self.strings))
        strings, same = encode(self.strings.gather(used))
        return Tokens(strings, self.offsets, same.take(places))

    def to_lists(self) -> pl.Series:
        table = pl.DataFrame({"row": self.rows(), "token": self.strings.gather(self.ids)})
        filled = table.set_sorted("row").group_by("row", maintain_order=True).agg("token")["token"]
        lengths = np.diff(self.offsets)
        places = np.where(lengths > 0, np.cumsum(lengths > 0), 0)
        return pl.concat([pl.Series("token", [[]], pl.List(pl.String)), filled]).gather(places)
