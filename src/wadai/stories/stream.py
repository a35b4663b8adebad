"""The posts in order of time, with each day's copies folded, and an index of their words.

A *saying* is one text on one day, with all its copies. Any post may be reposted by chance, so a
saying weighs one, or √(n / n₀) if its n accounts are more than the n₀ that is ordinary that day.
Rewording a text shows more interest than reposting it, so near-copies are one saying only as far as
they are ordinary in the collection. A saying's *place* is its number in order of time.
"""

from copy import copy
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Bools, Floats, Ints, distinct, in_order, mask_of
from wadai.core.bins import DAY, Bins
from wadai.core.kernels import kernel
from wadai.text.corpus import Corpus


class Index(NamedTuple):
    """What kernels see of a stream."""

    text: Ints  # by place
    author: Ints  # −1 where each saying counts as its own author
    weight: Floats
    offsets: Ints  # a text's words, as in the corpus
    words: Ints
    word_starts: Ints  # word w is said at places[word_starts[w]:word_starts[w + 1]], in order
    places: Ints


class Stream:
    def __init__(self, corpus: Corpus, counted: Bools, copy_of: Ints, tz: str) -> None:
        """`copy_of` numbers the corpus's texts so that near-copies are alike."""
        self.corpus, self.tz, self.copy_of = corpus, tz, copy_of
        rows = in_order(corpus.time, np.flatnonzero(counted).astype(np.int32))
        self.first, self.last = int(corpus.time[rows[0]]), int(corpus.time[rows[-1]])
        self.days = Bins.spanning(self.first, self.last, "1d", tz)
        row_starts = np.searchsorted(corpus.time[rows], self.days.edges)
        self.place = np.full(corpus.n_posts, -1, np.int32)  # of each post's saying
        firsts, posts = np.zeros((2, len(rows)), np.int32)  # pages that stay zero cost nothing
        n = _fold(rows, row_starts, corpus.text, _folds(copy_of), self.place, firsts, posts)
        self.row: Ints = firsts[:n]  # each saying's first post
        self.posts: Ints = posts[:n]
        self.time: Ints = corpus.time[self.row]
        self.day_starts = np.searchsorted(self.time, self.days.edges)

        authors = np.count_nonzero(mask_of(corpus.account[rows], len(corpus.accounts)))
        self.by_accounts = authors >= parameters.LEAST_SUPPORT * parameters.SEED_RATIO
        author = corpus.account[self.row] if self.by_accounts else np.full(n, -1, np.int32)
        text, n_words = corpus.text[self.row], len(corpus.vocabulary)
        starts, nowhere = np.zeros(n_words + 2, np.int64), np.zeros(0, np.int32)
        _list_places(text, corpus.offsets, corpus.words, starts[2:], nowhere)
        places = np.empty(np.cumsum(starts, out=starts)[-1], np.int32)
        _list_places(text, corpus.offsets, corpus.words, starts[1:-1], places)
        self.index = Index(
            text,
            author,
            self._weights(rows, row_starts),
            corpus.offsets,
            corpus.words,
            starts[:-1],
            places,
        )
        # Empty days are no evidence, so this clock stands still on them.
        sizes = np.diff(self.day_starts)
        stood = np.cumsum(sizes == 0) * DAY
        self.clock: Ints = self.time - np.repeat(stood, sizes) if stood[-1] else self.time

    def __len__(self) -> int:
        return len(self.time)

    def at(self, times: Ints) -> Ints:
        """Return the place of the first saying from each time on."""
        return np.searchsorted(self.time, times)

    def wording(self, rows: Ints) -> Ints:
        """Return, for some posts, numbers that near-copies share."""
        return self.copy_of[self.corpus.text[rows]]

    @cached_property
    def by_posts(self) -> Self:
        """The stream with each saying weighing as much as its posts."""
        weighted = copy(self)
        weighted.index = self.index._replace(weight=self.posts.astype(np.float32))
        return weighted

    def around(self, spans: Ints, window: int, before: float, after: float) -> Ints:
        """Widen spans of places by so many windows on each side."""
        first, last = self.time[spans[:, 0]], self.time[spans[:, 1] - 1]
        edges = first - int(before * window), last + int(after * window) + 1
        return self.at(np.column_stack(edges))

    def earlier(self, spans: Ints, window: int = DAY) -> Ints:
        """Return spans × blocks × 2: the places that say what was usual before some spans.

        They are a history of such windows before, and only where that is lacking, time after.
        """
        return np.searchsorted(self.clock, self._earlier_times(spans, window))

    def earlier_lengths(self, spans: Ints) -> Ints:
        """Return spans × blocks: how long the collection ran in each of the `earlier` blocks."""
        times = self._earlier_times(spans, DAY).clip(
            self.clock[0], self.clock[-1] + self.days.until - self.last
        )
        return np.asarray(np.diff(times)[..., 0])

    def _earlier_times(self, spans: Ints, window: int) -> Ints:
        opening, closing = self.clock[spans[:, :1]], self.clock[spans[:, 1:] - 1] + 1
        reach = parameters.HISTORY * window
        before = np.minimum(opening - self.clock[0], reach)
        total = np.maximum(before, reach * parameters.FEWEST_HISTORY // parameters.HISTORY)
        n_before = np.ceil(parameters.FEWEST_HISTORY * before / total)
        step = np.arange(parameters.FEWEST_HISTORY)[None, :]
        back, on = before / n_before.clip(1), (total - before) / (step.size - n_before).clip(1)
        edges = [
            np.where(step < n_before, opening - before + i * back, closing + (i - n_before) * on)
            for i in (step, step + 1)
        ]
        return np.stack(edges, axis=2).astype(np.int64)

    def _weights(self, in_time: Ints, row_starts: Ints) -> Floats:
        weights = np.ones(len(self), np.float32)
        for day in np.flatnonzero(np.diff(row_starts) > np.diff(self.day_starts)):  # with copies
            start, stop = self.day_starts[day : day + 2]
            said, rows = self.posts[start:stop], in_time[row_starts[day] : row_starts[day + 1]]
            if self.by_accounts:
                copies = rows[self.posts[self.place[rows]] > 1]
                author, place = self.corpus.account[copies], self.place[copies] - np.int64(start)
                pairs = distinct(place << 32 | np.where(author < 0, copies, author))
                said = np.bincount(pairs >> 32, minlength=stop - start).clip(1)
            ordinary = np.quantile(said, 1 - parameters.RARE_COPIES, method="lower")
            weights[start:stop] = np.sqrt(np.maximum(said / ordinary, 1))
        return weights


def _folds(copy_of: Ints) -> Ints:
    """Give each text the number of its fold: as many near-copies as the median text has."""
    sizes = np.zeros(len(copy_of), np.int32)
    np.add.at(sizes, copy_of, np.int32(1))
    groups = np.bincount(sizes[sizes > 0])
    ordinary = int(np.searchsorted(np.cumsum(groups * np.arange(len(groups))), len(copy_of) / 2))
    if ordinary == 1:
        return np.arange(len(copy_of), dtype=np.int32)
    folds = np.empty_like(sizes)
    _deal(copy_of.astype(np.int32), ordinary, np.zeros_like(sizes), sizes, folds)
    return folds


@kernel
def _deal(copy_of: Ints, size: int, n_dealt: Ints, latest: Ints, folds: Ints) -> None:
    for text, group in enumerate(copy_of):
        if n_dealt[group] % size == 0:
            latest[group] = text
        folds[text], n_dealt[group] = latest[group], n_dealt[group] + 1


@kernel
def _fold(
    rows: Ints, day_starts: Ints, text: Ints, folds: Ints, place: Ints, firsts: Ints, posts: Ints
) -> int:
    """Number the sayings, and count their posts."""
    n, latest = 0, np.full(folds.size, -1, np.int32)  # each fold's last saying
    for day in range(day_starts.size - 1):
        today = n
        for row in rows[day_starts[day] : day_starts[day + 1]]:
            fold = folds[text[row]]
            if latest[fold] < today:
                latest[fold], firsts[n] = n, row
                n += 1
            place[row] = latest[fold]
            posts[latest[fold]] += 1
    return n


@kernel
def _list_places(text: Ints, offsets: Ints, words: Ints, cursors: Ints, places: Ints) -> None:
    """Write each word's places from its cursor on; with no room in `places`, only count them."""
    latest = np.full(cursors.size, -1, np.int32)
    for place in range(text.size):
        for word in words[offsets[text[place]] : offsets[text[place] + 1]]:
            if latest[word] != place:
                if places.size:
                    places[cursors[word]] = place
                latest[word] = place
                cursors[word] += 1
