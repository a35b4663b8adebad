"""Finds phrases as runs of whole pieces, however the pieces divide them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.text.pieces import ATOM, INNER, SPACED_RUN, Pieces
from wadai.text.tokens import offsets_of, take_rows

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
    """

    def __init__(
        self, phrases: pl.Series, table: pl.DataFrame, open_ended: Sequence[int] = ()
    ) -> None:
        pieces = table.select("text").with_row_index("piece")
        edges, ends = _edges(phrases, pieces["text"], set(open_ended))
        edges = edges.join(pieces, on="text")
        self._width = len(table)
        keys = edges["state"].to_numpy() * self._width + edges["piece"].to_numpy()
        order = np.argsort(keys)
        self._keys, firsts = np.unique(keys[order], return_index=True)
        self._edges = np.append(firsts, len(keys)), edges["next"].to_numpy()[order]
        n_states = 1 + max(ends.max(initial=0), self._edges[1].max(initial=0))
        self._ending = offsets_of(np.bincount(ends, minlength=n_states)), np.argsort(ends)
        self._goes_on = np.bincount(self._keys // max(self._width, 1), minlength=n_states) > 0
        self._first_edge = np.full(self._width, -1, np.int32)
        from_start = self._keys[self._keys < self._width]
        self._first_edge[from_start] = np.arange(len(from_start))

    def __call__(self, pieces: Pieces) -> Runs:
        start = np.flatnonzero((self._first_edge >= 0)[pieces.ids])
        edge: Ints = self._first_edge[pieces.ids[start]]
        length = 1
        is_row_end = np.zeros(len(pieces.ids) + 1, bool)
        is_row_end[pieces.offsets] = True
        found = [Runs(start[:0], start[:0], start[:0])]
        while len(start):
            bounds, state = take_rows(*self._edges, edge)
            start = np.repeat(start, np.diff(bounds))
            bounds, phrase = take_rows(*self._ending, state)
            ended = np.repeat(start, np.diff(bounds))
            found.append(Runs(phrase, ended, ended + length))
            going = np.flatnonzero(self._goes_on[state] & ~is_row_end[start + length])
            keys = state[going] * self._width + pieces.ids[start[going] + length]
            edge = np.searchsorted(self._keys[:-1], keys)
            fits = self._keys[edge] == keys
            start, edge, length = start[going[fits]], edge[fits], length + 1
        return Runs(*map(np.concatenate, zip(*found, strict=True)))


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
        if number in open_ended:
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
