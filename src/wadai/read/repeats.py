"""Finding the posts that come more than once, across parts.

A post is held in memory as a few bytes; only those that may be repeats are compared in full.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Bools, Ints, distinct
from wadai.core.parquet import scan
from wadai.read import identity
from wadai.read.identity import COLUMNS
from wadai.read.log import ALREADY_SEEN, DUPLICATE
from wadai.read.sieve import Sieve


def within_reach(old: list[Sieve], paths: Sequence[Path], new: list[Sieve]) -> list[Sieve]:
    """Return the known parts that share an id or a time with the new ones.

    Both mostly rise with time, and then a part's statistics answer without its being read.
    """
    if not (old and new):
        return []
    known, rows = scan(list(paths)).with_row_index("row"), []
    for name in ("id", "time"):
        key = pl.col(name)
        summary = {"least": key.min(), "most": key.max(), "hashes": key.hash().implode()}
        own = pl.concat(sieve.load([name]).select(**summary) for sieve in new)
        near = known.filter(key.is_between(pl.lit(own["least"].min()), pl.lit(own["most"].max())))
        shared = near.filter(key.hash().is_in(own["hashes"].explode().implode()))
        rows.append(shared.select("row").collect()["row"].to_numpy())
    ends = np.cumsum([len(sieve.keep) for sieve in old])
    return [old[n] for n in distinct(np.searchsorted(ends, np.concatenate(rows), side="right"))]


def drop_repeats(sieves: list[Sieve]) -> None:
    """Keep each post once. A repeat shares its id with a record, or its time with another input."""
    records = [
        identity.keys(posts).with_columns(posts["row"], sieve=number, source=sieves[number].source)
        for number, suspect in enumerate(_suspects(sieves))
        if suspect.any()
        for posts in [sieves[number].kept(COLUMNS, suspect)]
    ]
    if records:
        repeats = identity.repeats(pl.concat(records))
        for (number, known), rows in repeats.group_by("sieve", "known"):
            sieves[number].drop(rows["row"], ALREADY_SEEN if known else DUPLICATE)


def _suspects(sieves: list[Sieve]) -> Iterator[Bools]:
    """Yield each sieve's posts that may be, or have, a repeat among the new ones."""

    def ids(sieve: Sieve) -> Array:
        return hashes(sieve.load(["id"])["id"])

    def times(sieve: Sieve) -> Array:
        return sieve.load(["time"])["time"].dt.epoch("us").to_numpy().view(np.uint64)

    sources: dict[int, list[Sieve]] = {}
    for sieve in sieves:
        sources.setdefault(sieve.source, []).append(sieve)
    by_source = (
        distinct(np.concatenate([times(sieve) for sieve in own])) for own in sources.values()
    )
    shared_times = _repeated(by_source if len(sources) > 1 else ())
    shared_ids = _repeated(map(ids, sieves))
    for sieve in sieves:
        suspect = np.zeros(len(sieve.keep), bool)
        for shared, values in ((shared_ids, ids), (shared_times, times)):
            if shared.size:
                suspect |= _find(shared, values(sieve)) >= 0
        yield suspect


def _repeated(keys: Iterable[Array]) -> Array:
    """Return, in order, the keys that come more than once."""
    ordered = np.concatenate([np.empty(0, np.uint64), *keys])
    ordered.sort()
    second = ordered[1:] == ordered[:-1]
    second[1:] &= ~second[:-1]
    return np.asarray(ordered[1:][second])


class Occurrences:
    """Counts how often each key has come before, holding only the keys that repeat."""

    def __init__(self, keys: Iterable[Array]) -> None:
        self._repeated = _repeated(keys)
        self._seen = np.zeros(self._repeated.size, np.uint32)

    def count(self, keys: Array) -> Ints:
        places = _find(self._repeated, keys)
        earlier = np.zeros(keys.size, np.uint32)
        if (rows := np.flatnonzero(places >= 0)).size:
            ranks = pl.DataFrame({"at": places[rows]}).select(pl.int_range(pl.len()).over("at"))
            earlier[rows] = self._seen[places[rows]] + ranks.to_series().to_numpy()
            np.add.at(self._seen, places[rows], np.uint32(1))
        return earlier


def hashes(texts: pl.Series) -> Array:
    return texts.hash().to_numpy()


def _find(ordered: Array, values: Array) -> Ints:
    """Return each value's place in a sorted array, or -1."""
    if not ordered.size:
        return np.full(values.size, -1)
    places = np.searchsorted(ordered, values).clip(max=ordered.size - 1)
    return np.where(ordered[places] == values, places, -1)
