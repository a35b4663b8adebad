"""Seeds: words that stand far above their baseline in one window of time."""

from functools import partial
from typing import NamedTuple

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Bools, Floats, Ints
from wadai.core.bins import DAY, Bins, bin_length
from wadai.core.kernels import kernel
from wadai.core.matrices import even_spans
from wadai.core.workers import Workers
from wadai.detect.baseline import Cells, pool, predict
from wadai.detect.history import History
from wadai.detect.significance import log_chance
from wadai.stories.stream import Index, Stream

PLACES_A_TASK = 1_000_000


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


def find_seeds(stream: Stream, size: str, workers: Workers) -> Seeds:
    """Test every word in every window of one size that is full enough to hold a seed."""
    windows = Bins.spanning(stream.first, stream.last, size, stream.tz, most=None)
    starts, index = stream.at(windows.edges), stream.index
    within_a_day = bin_length(size) < DAY
    if within_a_day:  # a saying's weight comes from copies that may be hours later
        index = index._replace(weight=np.ones_like(index.weight))
    exposure = np.diff(np.append(0, np.cumsum(index.weight, dtype=np.float64))[starts])
    history = History.of(windows.times, exposure)
    n_references = np.sum(history.references >= 0, axis=1)[history.period]
    tested = (exposure >= parameters.LEAST_SUPPORT) & (
        n_references >= parameters.FEWEST_HISTORY // 2
    )
    if within_a_day:  # dates without times say nothing of the hour
        first, last = starts[:-1].clip(max=len(stream) - 1), starts[1:] - 1
        tested &= stream.time[first] < stream.time[last]
    window = np.repeat(np.arange(len(windows), dtype=np.int32), np.diff(starts))
    uses = np.diff(index.word_starts)
    tasks = even_spans(uses + 1, PLACES_A_TASK) if len(uses) else [(0, 0)]
    n_accounts = int(index.author.max()) + 1
    parts = workers.map(partial(_predict_words, index, window, tested, history, n_accounts), tasks)
    words, bins, support, estimates, n_cells = map(np.concatenate, zip(*parts, strict=True))

    baseline = pool(estimates, words, bins, history)
    expected = baseline.present * exposure[bins]
    high = np.flatnonzero(support >= parameters.SEED_RATIO * expected)
    # A word that is absent from a window is no test: counts are whole, and most are zero.
    n_tests = n_cells.sum()
    log_p = log_chance(support[high], expected[high], baseline.take(high)) + np.log(max(n_tests, 1))
    bins, length = bins[high], np.full(len(high), bin_length(size))
    return Seeds(
        words[high], starts[bins], starts[bins + 1], length, support[high], expected[high], log_p
    )


def _predict_words(
    index: Index,
    window: Ints,
    tested: Bools,
    history: History,
    n_accounts: int,
    words: tuple[int, int],
) -> tuple[Ints, Ints, Floats, Floats, Ints]:
    room = index.word_starts[words[1]] - index.word_starts[words[0]]
    series, bins, support = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room)
    least, latest = float(parameters.LEAST_SUPPORT), np.zeros(n_accounts, np.int64)
    n, n_cells = count_support(index, window, *words, least, latest, series, bins, support)
    cells = Cells(series[:n], bins[:n], support[:n])
    wanted = (cells.counts >= parameters.LEAST_SUPPORT) & tested[cells.bins]
    found = cells.series[wanted], cells.bins[wanted], cells.counts[wanted]
    return *found, predict(cells, wanted, history), np.array([n_cells])


@kernel
def count_support(
    index: Index,
    window: Ints,
    first: int,
    last: int,
    least: float,
    latest: Ints,
    series: Ints,
    bins: Ints,
    support: Floats,
) -> tuple[int, int]:
    """List the cells of those words that reach `least` somewhere. An author counts once a cell.

    Return how many those are, and how many cells all the words have.
    """
    n = serial = 0
    for word in range(first, last):
        begun, current, most = n, -1, 0.0
        for place in index.places[index.word_starts[word] : index.word_starts[word + 1]]:
            if window[place] != current:
                current, serial = window[place], serial + 1
                series[n], bins[n], support[n] = word, current, 0
                n += 1
            support[n - 1] += index.weight[place]
            author = index.author[place]
            if author >= 0:
                support[n - 1] -= latest[author] == serial
                latest[author] = serial
            most = max(most, support[n - 1])
        if most < least:
            n = begun
    return n, serial
