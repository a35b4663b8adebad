"""Finds phrases as runs of whole pieces, however the pieces divide them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.text.kernels import find_runs, frozen, index_keys
from wadai.text.numbering import hash_tables
from wadai.text.pieces import ATOM, INNER, SPACED_RUN, Pieces
from wadai.text.tokens import offsets_of

_LONGEST_PIECE = 30  # atoms


class Runs(NamedTuple):
    """Phrase number `phrase[i]` is spelt by the pieces `ids[start[i]:stop[i]]`."""

    phrase: Ints
    start: Ints
    stop: Ints

    def take(self, which: Ints) -> "Runs":
        return Runs(*(array[which] for array in self))

    def places(self) -> Ints:
        """Return the places of all the runs' pieces, run by run."""
        lengths = self.stop - self.start
        places: Ints = np.repeat(self.start - offsets_of(lengths)[:-1], lengths)
        return places + np.arange(len(places))

    def of_whole_words(self, pieces: Pieces) -> "Runs":
        """Keep the runs that neither start nor stop within a word."""
        inner, last = pieces.has(INNER), len(pieces.ids) - 1
        cuts_end = inner[pieces.ids[np.minimum(self.stop, last)]] & (self.stop <= last)
        return self.take(np.flatnonzero(~inner[pieces.ids[self.start]] & ~cuts_end))

    def longest(self) -> "Runs":
        """Keep the runs that lie within no other, in order of place."""
        runs = self.take(np.lexsort((-self.stop, self.start)))
        reach = np.maximum.accumulate(np.append(0, runs.stop))[:-1]
        return runs.take(np.flatnonzero(runs.stop > reach))


class PhraseFinder:
    """An automaton over the pieces of one table. A state is the atoms that have been read.

    Phrases are normalised text. Those numbered in `open_ended` may stop within their last piece.
    `forms` pairs a `phrase` number with each further `piece` that stands for it.
    """

    def __init__(
        self,
        phrases: pl.Series,
        texts: pl.Series,
        open_ended: Sequence[int] = (),
        forms: pl.DataFrame | None = None,
    ) -> None:
        edges, ends = _edges(phrases, texts, set(open_ended))
        pieces = texts.to_frame("text").with_row_index("piece")
        pieces = pieces.filter(texts.is_in(edges["text"].implode()))
        edges = edges.join(pieces, on="text").with_columns(
            key=pl.col("state") * len(texts) + pl.col("piece")
        )
        endings = pl.DataFrame({"next": ends, "action": ~np.arange(len(ends))})
        steps = [
            edges.filter(pl.col("next").is_in(edges["state"].implode())).select(
                "key", action="next"
            ),
            edges.join(endings, on="next").select("key", "action"),
        ]
        if forms is not None:
            steps.append(forms.cast(pl.Int64).select(key="piece", action=-1 - pl.col("phrase")))
        keys, actions = pl.concat(steps).unique().sort("key", "action").to_numpy().T
        self._keys, self._actions = np.append(keys, np.iinfo(np.int64).max), actions.copy()
        starters, firsts = np.unique(keys[keys < len(texts)], return_index=True)
        self._first_step = np.full(len(texts), -1, np.int32)
        self._first_step[starters] = firsts
        self._later_steps = next(hash_tables(4 * len(keys)))[0]
        index_keys(self._later_steps, self._keys)

    def __call__(self, pieces: Pieces) -> Runs:
        return Runs(*self.in_rows(pieces.offsets, pieces.ids, np.arange(pieces.n_rows))[:3])

    def in_rows(self, offsets: Ints, ids: Ints, rows: Ints) -> Ints:
        """Return the phrase, start, stop and place in `rows` of each run, in order of place."""
        n_found = len(rows) * bool(len(self._actions))
        found = np.empty((0, 4), np.int64)
        arrays = frozen(offsets, np.int64), frozen(ids, np.int32), frozen(rows, np.int32)
        steps = self._first_step, self._later_steps, self._keys, self._actions
        while n_found > len(found):
            found = np.empty((8 * n_found if not len(found) else n_found, 4), np.int64)
            n_found = find_runs(*arrays, *steps, found)
        return found[:n_found].T


def _edges(phrases: pl.Series, texts: pl.Series, open_ended: set[int]) -> tuple[pl.DataFrame, Ints]:
    """Return which text leads from which state to which, and the state that ends each phrase."""
    atoms = phrases.str.extract_all(ATOM)
    is_spaced = atoms.list.eval(pl.element().str.contains(f"^{SPACED_RUN}")).to_list()
    states: dict[tuple[int, str], int] = {}  # by the state before and one more atom
    edges: set[tuple[int, str, int]] = set()
    ends = []
    for number, (phrase, spaced) in enumerate(zip(atoms.to_list(), is_spaced, strict=True)):
        path = [0]
        for atom in phrase:
            path.append(states.setdefault((path[-1], atom), len(states) + 1))
        if number in open_ended and phrase:
            path[-1] = states.setdefault((path[-1], " *"), len(states) + 1)
        ends.append(path[-1])
        for i in range(len(phrase)):
            for j in range(i + 1, min(len(phrase), i + _LONGEST_PIECE) + 1):
                if j > i + 1 and spaced[j - 2] and spaced[j - 1]:
                    break
                text = "".join(phrase[i:j])
                edges.add((path[i], text, path[j]))
                if j == len(phrase) and number in open_ended:
                    longer = texts.filter(texts.str.starts_with(text))
                    edges.update((path[i], other, path[j]) for other in longer)
    schema = pl.Schema({"state": pl.Int64, "text": pl.String, "next": pl.Int64})
    return pl.DataFrame(list(edges), schema, orient="row"), np.array(ends, np.int64)
