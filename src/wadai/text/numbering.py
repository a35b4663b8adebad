"""Ids for names and texts, in order of first appearance."""

from collections.abc import Iterator
from itertools import count

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.core.workers import Workers
from wadai.text.kernels import frozen, number_keys

_BLOCK = 1 << 20  # items


class Numbering:
    """Gives names ids in order of first appearance."""

    def __init__(self, names: pl.Series | None) -> None:
        self.names = pl.Series(dtype=pl.String) if names is None else names

    def number(self, distinct: pl.Series) -> Ints:
        """Return the ids of some distinct names, and remember those that are new."""
        known = self.names.to_frame("name").with_row_index("id")
        found = distinct.to_frame("name").with_row_index("place").join(known, on="name")
        ids = np.full(len(distinct), -1, np.int32)
        ids[found["place"].to_numpy()] = found["id"].to_numpy()
        is_new = ids < 0
        ids[is_new] = len(known) + np.arange(is_new.sum())
        # Through a list, or each name would keep alive the buffer of the chunk that it came from.
        new = pl.Series(distinct.filter(is_new).to_list(), dtype=pl.String)
        self.names = pl.concat([self.names, new], rechunk=True)
        return ids


def hash_tables(likely: int) -> Iterator[Ints]:
    """Yield ever larger empty tables for a kernel to half fill, from one for `likely` keys."""
    for bits in count(likely.bit_length() + 1, 2):
        yield np.zeros((1 << bits, 2), np.int64)


def number(keys: Ints) -> tuple[Ints, Ints]:
    """Return each key's number, in order of first appearance, and where each first appears."""
    numbers = np.empty(len(keys), np.int32)
    for table in hash_tables(len(keys) // 8):
        firsts = np.empty(len(table) // 2, np.int64)
        if (n_keys := number_keys(frozen(keys, np.int64), table, numbers, firsts)) >= 0:
            break
    return numbers, firsts[:n_keys]


def first_occurrences(hashes: Ints, workers: Workers) -> Ints:
    """Return, for each hash, the place where it first occurs."""
    first = np.empty(len(hashes), np.int32)
    n_buckets = min(len(hashes) // _BLOCK + 1, 256)  # sorting them all at once takes 40 bytes each
    buckets = hashes.astype(np.uint8) % np.uint16(n_buckets)

    def fill(bucket: int) -> None:
        places = np.flatnonzero(buckets == bucket)
        places = places[np.argsort(hashes[places])]
        ordered = hashes[places]
        starts = np.flatnonzero(np.append(len(places) > 0, ordered[1:] != ordered[:-1]))
        sizes = np.diff(starts, append=len(places))
        first[places] = np.repeat(np.minimum.reduceat(places, starts), sizes)

    workers.run(fill, range(n_buckets))
    return first
