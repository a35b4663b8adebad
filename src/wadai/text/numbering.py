"""Ids for names and texts, in order of first appearance."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.core.workers import Workers
from wadai.text.kernels import frozen, index_keys, number_keys

_BLOCK = 1 << 20  # items


class Numbering:
    """Gives names ids in order of first appearance, at a cost that does not grow with the known."""

    def __init__(self, names: pl.Series | None) -> None:
        self._names = [pl.Series(dtype=pl.String) if names is None else names]
        self._count = len(self._names[0])
        self._table: Ints = np.zeros((0, 2), np.int64)

    @property
    def names(self) -> pl.Series:
        self._names = [pl.concat(self._names, rechunk=True)]
        return self._names[0]

    def number(self, names: pl.Series) -> Ints:
        """Return the ids of some names, and remember those that are new."""
        most = self._count + len(names)
        if 4 * most >= 3 * len(self._table):
            self._table = next(hash_tables(most))
            index_keys(np.array(keys_of(self.names)), self._table)
        ids, firsts = np.empty(len(names), np.int32), np.empty(len(names), np.int64)
        n_new = number_keys(keys_of(names), self._table, self._count, ids, firsts)
        self._count += n_new
        # Through a list, or each name would keep alive the buffer of the chunk that it came from.
        self._names.append(pl.Series(names.gather(firsts[:n_new]).to_list(), dtype=pl.String))
        return ids


def keys_of(strings: pl.Series) -> Ints:
    """Return 64-bit hashes. Among ten million strings, two share one once in 400,000 times."""
    return frozen(strings.hash().to_numpy().view(np.int64), np.int64)


def hash_tables(likely: int) -> Iterator[Ints]:
    """Yield ever larger empty tables for a kernel to half fill, from one for `likely` keys."""
    for bits in count(likely.bit_length() + 1, 2):
        yield np.zeros((1 << bits, 2), np.int64)


def number(keys: Ints, likely: int = 0) -> tuple[Ints, Ints]:
    """Return each key's number, in order of first appearance, and where each first appears."""
    numbers = np.empty(len(keys), np.int32)
    for table in hash_tables(likely or len(keys) // 8):
        firsts = np.empty(len(table) // 2, np.int64)
        if (n_keys := number_keys(frozen(keys, np.int64), table, 0, numbers, firsts)) >= 0:
            break
    return numbers, firsts[:n_keys]


def first_occurrences(hashes: Ints, workers: Workers) -> Ints:
    """Return, for each hash, the place where it first occurs."""
    first = np.empty(len(hashes), np.int32)
    n_buckets = min(len(hashes) // _BLOCK + 1, 256)  # one table would take 40 bytes for each
    buckets = hashes.astype(np.uint8) % np.uint16(n_buckets)

    def fill(bucket: int) -> None:
        places = np.flatnonzero(buckets == bucket)
        numbers, firsts = number(hashes[places].view(np.int64), likely=len(places))
        first[places] = places[firsts][numbers]

    workers.run(fill, range(n_buckets))
    return first
