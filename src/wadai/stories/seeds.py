"""Seeds: words that stand far above their baseline in one window of time."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Bools, Floats, Ints, distinct
from wadai.core.bins import DAY, Bins, bin_length
from wadai.core.kernels import kernel
from wadai.core.matrices import even_spans
from wadai.core.workers import Workers
from wadai.detect.baseline import Cells, Estimates, by_runs, pool, predict
from wadai.detect.history import History
from wadai.detect.significance import log_chance
from wadai.stories.stream import Index, Stream

PLACES_A_TASK = 500_000


class Seeds(NamedTuple):
    word: Ints
    start: Ints  # the window's places
    stop: Ints
    length: Ints  # the window's, in microseconds
    support: Floats  # the accounts that said the word
    expected: Floats
    log_p: Floats  # with the chance multiplied by the number of tests at its scale

    def take(self, rows: Ints | Bools) -> "Seeds":
        return Seeds._make(column[rows] for column in self)


class Uses(NamedTuple):
    """Each use of some words, in order. A slot is a stretch of time within one window."""

    ends: Ints  # word w has uses ends[w] up to ends[w + 1]
    slot: Ints
    earlier: Ints  # the slot of its author's last use of the word; −1 for none
    weight: Floats

    @classmethod
    def of(cls, index: Index, slots: Ints, first: int, last: int) -> Self:
        """List the uses of a range of words, given each place's slot."""
        ends = index.word_starts[first : last + 1]
        places = index.places[ends[0] : ends[-1]]
        uses = cls(ends - ends[0], slots[places], index.author[places], index.weight[places])
        _link_authors(uses, np.full(uses.earlier.max(initial=0) + 1, -1, np.int32))
        return uses

    def cells(self, window: Ints, least: float, *, weighed: bool = True) -> tuple[Cells, int]:
        """Return the cells of the words that reach `least` somewhere, and how many all words have.

        `window` is each slot's. An author counts once a cell.
        """
        room = Cells._make(np.empty(len(self.slot), kind) for kind in (np.int64, np.int64, float))
        n, n_cells = _count(self, window, least, weighed, *room)
        return Cells._make(column[:n] for column in room), n_cells


class Scale:
    """The windows of one size."""

    def __init__(self, stream: Stream, windows: Bins, slot_starts: Ints, weights: Floats) -> None:
        self.length, self.starts = bin_length(windows.size), stream.at(windows.edges)
        self.window = np.searchsorted(self.starts, slot_starts[:-1], "right").astype(np.int32) - 1
        # A saying's weight comes from copies that may be hours later.
        self.weighed = self.length >= DAY
        sizes = weights if self.weighed else np.diff(slot_starts)
        self.history = History.of(
            windows.times, np.bincount(self.window, sizes, len(windows)).astype(float)
        )
        n_references = np.sum(self.history.references >= 0, axis=1)[self.history.period]
        self.tested = (self.history.exposure >= parameters.LEAST_SUPPORT) & (
            n_references >= parameters.FEWEST_HISTORY // 2
        )
        if self.length < DAY:  # dates without times say nothing of the hour
            first, last = self.starts[:-1].clip(max=len(stream) - 1), self.starts[1:] - 1
            self.tested &= stream.time[first] < stream.time[last]

    def rises(self, uses: Uses, first_word: int) -> "Rises":
        cells, n_cells = uses.cells(
            self.window, float(parameters.LEAST_SUPPORT), weighed=self.weighed
        )
        wanted = (cells.counts >= parameters.LEAST_SUPPORT) & self.tested[cells.bins]
        rows = predict(cells, wanted, self.history, parameters.SEED_RATIO)
        words, bins, support = (column[wanted] for column in cells)
        own = by_runs(rows, words, self.history.period[bins])
        high = support >= parameters.SEED_RATIO * own.present * self.history.exposure[bins]
        found = Cells(words[high] + first_word, bins[high], support[high])
        return Rises(found, own.only(high), n_cells)

    def test(self, parts: Sequence["Rises"]) -> Seeds:
        words, bins, support = map(
            np.concatenate, zip(*(some.cells for some in parts), strict=True)
        )
        baseline = pool(*(some.estimates for some in parts))
        expected = baseline.present * self.history.exposure[bins]
        # A word that is absent from a window is no test: counts are whole, and most are zero.
        n_tests = sum(some.n_cells for some in parts)
        log_p = log_chance(support, expected, baseline) + np.log(max(n_tests, 1))
        spans, length = (self.starts[bins], self.starts[bins + 1]), np.full(len(bins), self.length)
        return Seeds(words, *spans, length, support, expected, log_p)


class Rises(NamedTuple):
    cells: Cells  # those that are high enough to be seeds
    estimates: Estimates
    n_cells: int  # high or not


def find_seeds(stream: Stream, sizes: Sequence[str], workers: Workers) -> Seeds:
    """Test every word in every window of these sizes that is full enough to hold a seed."""
    windows = [Bins.spanning(stream.first, stream.last, size, stream.tz, None) for size in sizes]
    starts = distinct(stream.at(np.concatenate([some.edges for some in windows])))
    weights = np.add.reduceat(stream.index.weight, starts[:-1], dtype=np.float64)
    scales = [Scale(stream, some, starts, weights) for some in windows]
    slots = np.repeat(np.arange(len(weights), dtype=np.int32), np.diff(starts))

    def look(words: tuple[int, int]) -> list[Rises]:
        uses = Uses.of(stream.index, slots, *words)
        return [scale.rises(uses, words[0]) for scale in scales]

    tasks = even_spans(np.diff(stream.index.word_starts) + 1, PLACES_A_TASK) or [(0, 0)]
    by_scale = zip(scales, zip(*workers.map(look, tasks), strict=True), strict=True)
    found = workers.map(lambda pair: pair[0].test(pair[1]), by_scale)
    return Seeds._make(map(np.concatenate, zip(*found, strict=True)))


@kernel
def _link_authors(uses: Uses, latest: Ints) -> None:
    """Turn the authors in `earlier` into slots. `latest` is scratch: each author's last use."""
    for word in range(uses.ends.size - 1):
        for use in range(uses.ends[word], uses.ends[word + 1]):
            author = uses.earlier[use]
            if author >= 0:
                before, latest[author] = latest[author], use
                uses.earlier[use] = uses.slot[before] if before >= uses.ends[word] else -1


@kernel
def _count(
    uses: Uses, window: Ints, least: float, weighed: bool, series: Ints, bins: Ints, support: Floats
) -> tuple[int, int]:
    n = n_cells = 0
    for word in range(uses.ends.size - 1):
        begun, current, opening, total, most = n, -1, 0, 0.0, 0.0
        for use in range(uses.ends[word], uses.ends[word + 1]):
            slot = uses.slot[use]
            is_new = window[slot] != current
            n, current, opening = n + is_new, window[slot], slot if is_new else opening
            total = (0.0 if is_new else total) + (uses.weight[use] if weighed else 1.0)
            total -= uses.earlier[use] >= opening
            series[n - 1], bins[n - 1], support[n - 1], most = (
                word,
                current,
                total,
                max(most, total),
            )
        n_cells += n - begun
        if most < least:
            n = begun
    return n, n_cells
