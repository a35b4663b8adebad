"""Rises: the story finder's seeds, in windows that end at each post as it comes.

The baseline and the test are the finder's. Here they are kept from seeing anything later.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core import parameters as finder
from wadai.core.arrays import Bools, Floats, Ints
from wadai.core.bins import DAY
from wadai.core.kernels import kernel
from wadai.detect.baseline import Baseline, by_runs, pool, predict
from wadai.detect.history import History
from wadai.detect.significance import log_chance
from wadai.live import parameters
from wadai.live.memory import Recent
from wadai.stories.seeds import Uses
from wadai.stories.stream import Index
from wadai.text.tokens import take_rows


class Rises(NamedTuple):
    word: Ints
    start: Ints  # the window's first place
    place: Ints  # and its last: the post that decides
    length: Ints  # the window's, in microseconds
    support: Floats  # the accounts that said the word
    expected: Floats
    baseline: Floats  # rises × the columns of a Baseline
    tests: Ints  # the windows of the last day: each post ends one of each length
    log_p: Floats

    def take(self, rows: Ints | Bools) -> "Rises":
        return Rises._make(column[rows] for column in self)

    def against(self, expected: Floats, least_doubt: float = 0.0) -> "Rises":
        """Test the rises against some counts. Their chance is multiplied by their `tests`."""
        baseline = Baseline(*self.baseline.T)
        baseline = baseline._replace(doubt=baseline.doubt.clip(least_doubt))
        log_p = log_chance(self.support, expected, baseline) + np.log(self.tests)
        return self._replace(expected=expected, log_p=log_p)

    def are_sure(self, caution: float) -> Bools:
        is_high = self.support >= finder.SEED_RATIO * self.expected
        return np.asarray(is_high & (self.log_p <= -caution * np.log(10)))


def find_rises(recent: Recent, index: Index, caution: float) -> Rises:
    """Return the rises that the fresh posts decide, in order of place, the strongest first."""
    found = (_in_windows(recent, index, length) for length in parameters.WINDOWS)
    rises = Rises(*map(np.concatenate, zip(*found, strict=True)))
    rises = rises.take(rises.are_sure(caution))
    return rises.take(np.lexsort((rises.log_p, rises.place)))


def _in_windows(recent: Recent, index: Index, length: int) -> Rises:
    time, fresh = recent.time, recent.fresh
    starts = np.searchsorted(time, time[fresh:] - length, "right").clip(recent.whole)
    said = index.words[index.offsets[fresh] :]
    uses = np.empty((4, len(said)), np.int32)
    words = np.flatnonzero(np.bincount(said))
    n = _slide(index, words, fresh, starts, finder.LEAST_SUPPORT, uses)
    word, first, place, support = uses[:, :n]

    # The baseline is that of the bin with the window's first use, so none of its uses is in it.
    times, bins = _bins(recent.sayings["local"].to_numpy(), length)
    exposure = np.bincount(bins, minlength=len(times)).astype(np.float64)
    known = (np.cumsum(exposure > 0) > parameters.FEWEST_EARLIER)[bins[first]]
    word, first, place, support = word[known], first[known], place[known], support[known]
    baseline, cell = _baselines(index, word, bins[first], bins, times, exposure)
    start = starts[place - fresh]
    expected = baseline.present[cell] * (place + 1 - start)

    high = np.flatnonzero(support >= finder.SEED_RATIO * expected)
    place, support, expected = place[high], support[high].astype(np.float64), expected[high]
    a_day = recent.serial[place] - recent.serial[np.searchsorted(time, time[place] - DAY)] + 1
    window = word[high], start[high], place, np.full(len(high), length)
    rows, tests = np.column_stack(baseline.take(cell[high])), a_day * len(parameters.WINDOWS)
    return Rises(*window, support, expected, rows, tests, np.zeros(len(high))).against(expected)


def _bins(local: Ints, length: int) -> tuple[pl.Series, Ints]:
    """Return the bins of the days that have posts, and each place's bin."""
    day, slot = np.divmod(local, DAY)
    is_first = np.diff(day, prepend=day[0] - 1) != 0
    starts = (day[is_first, None] * DAY + np.arange(0, DAY, length)).ravel()
    bins = (np.cumsum(is_first) - 1) * (DAY // length) + slot // length
    return pl.Series(starts).cast(pl.Datetime("us")), bins.astype(np.int32)


def _baselines(
    index: Index, word: Ints, at: Ints, bins: Ints, times: pl.Series, exposure: Floats
) -> tuple[Baseline, Ints]:
    """Return baselines, and the one of each `word` `at` its bin. Both come in order."""
    is_new = (np.diff(word, prepend=-1) != 0) | (np.diff(at, prepend=-1) != 0)
    words, series = np.unique(word[is_new], return_inverse=True)
    word_starts, places = take_rows(index.word_starts, index.places, words)
    own = index._replace(word_starts=word_starts, places=places)
    cells, _ = Uses.of(own, bins, 0, len(words)).cells(np.arange(len(times), dtype=np.int32), 0.0)
    at, n = at[is_new], len(cells.bins)
    asked = np.searchsorted(cells.series << 32 | cells.bins, series << 32 | at)

    table = np.empty((len(Baseline._fields), len(at)))
    young = parameters.FEWEST_EARLIER * (len(times) // times.dt.date().n_unique())
    for some, is_young in ((at < young, True), (at >= young, False)):
        if some.any():
            history = _of_first_days(exposure, young) if is_young else _by_days(times, exposure)
            estimates = predict(cells, np.bincount(asked[some], minlength=n) > 0, history)
            # No cell informs another, since the others of its day are not all known yet.
            alone = np.arange(len(estimates))
            table[:, some] = pool(by_runs(estimates, alone, alone))
    return Baseline(*table), np.cumsum(is_new) - 1


def _by_days(times: pl.Series, exposure: Floats) -> History:
    """Return the finder's history, but let no later day fill in where there are few earlier."""
    history = History.of(times, exposure)
    own = np.arange(len(history.references))[:, None]
    return history._replace(
        references=np.where(history.references < own, history.references, -1),
        same_weekdays=np.where(history.same_weekdays < own, history.same_weekdays, -1),
    )


def _of_first_days(exposure: Floats, n_bins: int) -> History:
    """Return a history for a stream's first bins, which have no habits of the clock to go by."""
    filled = np.flatnonzero(exposure[:n_bins])
    back = np.arange(1, min(len(filled), parameters.YOUNG_HISTORY) + 1)
    earlier = np.searchsorted(filled, np.arange(min(n_bins, len(exposure))))[:, None] - back
    history = History.of(pl.int_range(len(exposure), eager=True), exposure)
    return history._replace(references=np.append(filled, -1)[earlier.clip(-1)])


@kernel
def _slide(index: Index, words: Ints, fresh: int, starts: Ints, least: int, out: Ints) -> int:
    """List each fresh use by which a word's window gains an account, if it then has `least`.

    The rows of `out` get the word, the window's first use, this use, and the accounts.
    """
    uses, n = np.zeros(index.author.max() + 2, np.int32), 0  # the last is for unknown authors
    for word in words:
        places = index.places[index.word_starts[word] : index.word_starts[word + 1]]
        places = places[np.searchsorted(places, starts[0]) :]
        first = support = 0
        for place in places:
            while place >= fresh and places[first] < starts[place - fresh]:
                author = index.author[places[first]]
                uses[author] -= 1
                support -= author < 0 or uses[author] == 0
                first += 1
            author = index.author[place]
            uses[author] += 1
            if author < 0 or uses[author] == 1:
                support += 1
                if place >= fresh and support >= least:
                    out[0, n], out[1, n], out[2, n], out[3, n] = word, places[first], place, support
                    n += 1
        for place in places[first:]:
            uses[index.author[place]] = 0
    return n
