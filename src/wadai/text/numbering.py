"""Ids for names and texts, in order of first appearance."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.text.kernels import frozen, index_keys, number_keys

_NO_KEYS = np.zeros(0, np.int64)


class KeyNumbering:
    """Numbers 64-bit keys, after some `known` ones. `likely` more fit before its table grows."""

    def __init__(self, known: Ints = _NO_KEYS, likely: int = 0) -> None:
        self._count, self._tables = len(known), hash_tables(len(known) + likely)
        self._grow(known)

    def number(self, keys: Ints) -> tuple[Ints, Ints]:
        """Return each key's number, and the places where the new ones first appear."""
        numbers, firsts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        keys, before, done = frozen(keys, np.int64), self._count, 0
        while True:
            unfilled = numbers, firsts[self._count - before :]
            done, self._count = number_keys(keys, done, *self._table, self._count, *unfilled)
            if done == len(keys):
                return numbers, firsts[: self._count - before]
            self._grow(self._table[1])

    def _grow(self, known: Ints) -> None:
        slots, keys = self._table = next(self._tables)
        keys[: len(known)] = known
        index_keys(slots, keys[: len(known)])


class Numbering:
    """Gives names ids in order of first appearance, at a cost that does not grow with the known."""

    def __init__(self, names: pl.Series | None) -> None:
        self._names = [pl.Series(dtype=pl.String) if names is None else names]
        self._keys = KeyNumbering(keys_of(self._names[0]))

    @property
    def names(self) -> pl.Series:
        self._names = [pl.concat(self._names, rechunk=True)]
        return self._names[0]

    def number(self, names: pl.Series) -> Ints:
        """Return the ids of some names, and remember those that are new."""
        ids, firsts = self._keys.number(keys_of(names))
        # Through a list, or each name would keep alive the buffer of the chunk that it came from.
        self._names.append(pl.Series(names.gather(firsts).to_list(), dtype=pl.String))
        return ids


def keys_of(strings: pl.Series) -> Ints:
    """Return 64-bit hashes. Among ten million strings, two share one once in 400,000 times."""
    return strings.hash().to_numpy().view(np.int64)


def hash_tables(likely: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield ever larger empty slots, with room for their keys, from those for `likely` keys."""
    for bits in count((4 * likely // 3 + 4).bit_length(), 2):
        yield np.zeros(1 << bits, np.int32), np.empty(3 << bits - 2, np.int64)


def number(keys: Ints) -> tuple[Ints, Ints]:
    """Return each key's number, in order of first appearance, and where each first appears."""
    return KeyNumbering(likely=min(len(keys), 1 << 17)).number(keys)
