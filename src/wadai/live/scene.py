"""The rises that some fresh posts decide, one by one, with what can be asked of each."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_64_intdigest

from wadai.core import parameters as finder
from wadai.core.arrays import Ints
from wadai.live import parameters
from wadai.live.memory import Recent
from wadai.live.rises import find_rises
from wadai.stories.rule_kernels import places_of


class Rise(NamedTuple):
    """Rises sort in the order in which they are judged."""

    place: int
    is_subject: bool
    row: int
    word: int
    start: int
    length: int
    support: float
    expected: float
    key: int  # the word's hash
    now: int


class Scene:
    """Of the words, or of the tracked queries and categories."""

    def __init__(self, recent: Recent, caution: float, *, of_subjects: bool) -> None:
        tokens = recent.subjects if of_subjects else recent.words
        self.recent, self.index, self._of_subjects = recent, recent.index(tokens), of_subjects
        self._strings = tokens.strings
        self._caution = caution - parameters.FEWER_SUBJECTS * of_subjects
        self._rises = find_rises(recent, self.index, self._caution)

    def __iter__(self) -> Iterator[Rise]:
        word, start, place, length, support, expected = self._rises[:6]
        given = (column.tolist() for column in (place, word, start, length, support, expected))
        rows = zip(*given, self.keys(word), self.recent.time[place].tolist(), strict=True)
        return (Rise(at, self._of_subjects, row, *rest) for row, (at, *rest) in enumerate(rows))

    def keys(self, words: Ints) -> list[int]:
        """Return some words' hashes. They are stored, and Polars's change with its version."""
        return [xxh3_64_intdigest(word.encode()) for word in self._strings.gather(words).to_list()]

    def core(self, rise: Rise) -> Ints:
        """Return the sayings of a rise's window that have its word."""
        return places_of(self.index, rise.word, rise.start, rise.place + 1)

    def said_since(self, rise: Rise, since: int) -> Ints:
        """Return those from some time up to its window, as far as their posts are held."""
        first = max(int(np.searchsorted(self.recent.time, since)), self.recent.whole)
        return places_of(self.index, rise.word, first, max(first, rise.start))

    def is_thread(self, core: Ints) -> bool:
        worth = len(core) - (1 - finder.ECHO) * self.recent.is_reply[core].sum()
        return bool(worth < parameters.LEAST_WORTH)

    def above_level_since(self, rise: Rise, since: int) -> Rise | None:
        """Test a rise again, against its word's share since then.

        The baseline leaves bursts out, so by that alone one that goes on would be news again.
        """
        first = int(np.searchsorted(self.recent.time, since))
        n_said = len(places_of(self.index, rise.word, first, rise.start)) + finder.UNSEEN
        share = n_said / (rise.start - first) if first < rise.start else math.inf
        expected = max(rise.expected, share * (rise.place + 1 - rise.start))
        if rise.support < finder.SEED_RATIO * expected:  # which spares most of the tests
            return None
        again = self._rises.take(np.array([rise.row])).against(np.array([expected]), 1 / n_said)
        return rise._replace(expected=expected) if again.are_sure(self._caution)[0] else None
