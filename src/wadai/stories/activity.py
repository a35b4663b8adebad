"""How much support each word has in each bin, and how much it usually has.

Support is the accounts that use the word. Copies are weaker evidence than people's own words, since
any post may be reposted by chance: the copies of a text weigh one together, or √(n / n₀) if they
number more than the n₀ that is ordinary in this stream. An account that repeats itself adds
nothing. A bin's exposure is the weight of all its posts.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from wadai.core.arrays import Floats, Ints
from wadai.core.bins import DAY, HOUR, Bins, bin_length
from wadai.core.kernels import kernel
from wadai.core.workers import Workers
from wadai.stories.tally import Tallier, Tally, group_posts
from wadai.text.corpus import Corpus

# A baseline is the four weeks before. Where those hold few posts or bins it reaches further back,
# and at the start of the data, forward.
BASELINE_DAYS = 28
BASELINE_POSTS = 10_000
BASELINE_BINS = 14
FEWEST_BASELINE_DAYS = 3
UNSEEN_COUNT = 0.5  # the prior count of every word in a baseline


class UsualWords(NamedTuple):
    bins: Ints
    counts: Floats  # support of each word of the vocabulary
    exposure: float

    def rates(self, words: Ints) -> Floats:
        """Return the support that each word has for one unit of exposure."""
        return (self.counts[words] + UNSEEN_COUNT) / (self.exposure + 1)


class Activity:
    """The posts of each bin, and their words' counts. Posts whose bin is −1 are left out."""

    def __init__(self, corpus: Corpus, bins: Bins, post_bins: Ints, workers: Workers) -> None:
        self.corpus, self.bins, self.post_bins = corpus, bins, post_bins
        self._tallier = Tallier(corpus)
        self.holdings = self._tallier.holdings
        self.order, self.starts = group_posts(post_bins, corpus.account, len(bins))
        self.sizes = np.diff(self.starts)
        self._filled = np.flatnonzero(self.sizes)
        # The bins of evenly spaced posts, so that nearly empty bins have no say.
        some = post_bins[self.order[np.linspace(0, len(self.order) - 1, 15).astype(np.int64)]]
        count = partial(
            _count_bins, corpus, _ordinary_copies(corpus, [self.posts(t) for t in some])
        )
        cuts = np.searchsorted(self.starts, np.arange(0, len(self.order), 250_000))
        tasks = ([self.posts(t) for t in run] for run in np.split(np.arange(len(bins)), cuts[1:]))
        cells = [cell for run in workers.map(count, tasks) for cell in run]
        self._ends = np.cumsum([0, *(len(words) for words, _, _ in cells)])
        self._words = np.concatenate([words for words, _, _ in cells])
        self._support = np.concatenate([support for _, support, _ in cells])
        self.weights = np.zeros(len(post_bins), np.float32)
        for t, (_, _, weights) in enumerate(cells):
            self.weights[self.posts(t)] = weights
        self.exposure: Floats = np.array([weights.sum(dtype=np.float64) for _, _, weights in cells])
        self._latest: tuple[int, UsualWords] | None = None
        self._reached = np.concatenate([[0], np.cumsum(self.exposure[self._filled])])
        length = bin_length(bins.size)
        self._fewest_bins = max(BASELINE_BINS, FEWEST_BASELINE_DAYS * DAY // length)
        periods = [1] * (length < DAY) + [7] * (HOUR <= length <= DAY)
        self._same_phase = [
            bins.shifted([period * n for n in (-4, -3, -2, -1, 1, 2, 3, 4)]) for period in periods
        ]

    def posts(self, t: int) -> Ints:
        """Return the posts of bin `t`, each account's together."""
        return self.order[self.starts[t] : self.starts[t + 1]]

    def tally(self, posts: Ints) -> Tally:
        """Count the words of `posts`, in which each account's posts are together."""
        return self._tallier(posts, self.weights[posts])

    def mass(self, posts: Ints) -> float:
        return float(self.weights[posts].sum(dtype=np.float64))

    def cells(self, t: int) -> tuple[Ints, Floats]:
        """Return the words of bin `t`, sorted, and their support."""
        part = slice(self._ends[t], self._ends[t + 1])
        return self._words[part], self._support[part]

    def support(self, words: Ints, bins: Ints) -> Floats:
        """Return the support of some words in some bins, as bins × words."""
        out = np.zeros((len(bins), len(words)))
        _look_up(
            words.astype(np.int32),
            bins.astype(np.int64),
            self._ends,
            self._words,
            self._support,
            out,
        )
        return out

    def _baseline_bins(self, t: int) -> Ints:
        """Return the bins that say what is usual for bin `t`."""
        filled, reached = self._filled, self._reached
        before, after = np.searchsorted(filled, [t, t + 1])
        since = self.bins.edges[t] - BASELINE_DAYS * DAY - HOUR
        low = min(
            int(np.searchsorted(filled, np.searchsorted(self.bins.edges, since))),
            int(np.searchsorted(reached, reached[before] - BASELINE_POSTS, side="right")) - 1,
            before - self._fewest_bins,
        )
        low = max(low, 0)
        lacking = BASELINE_POSTS - (reached[before] - reached[low])
        high = max(
            int(np.searchsorted(reached, reached[after] + lacking)),
            after + max(0, self._fewest_bins - (before - low)),
        )
        return np.concatenate([filled[low:before], filled[after:high]])

    def baseline(self, t: int) -> UsualWords:
        """Return the baseline of bin `t`. The last one is kept, so ask in order of time."""
        if self._latest is None or self._latest[0] != t:
            bins, counts = self._baseline_bins(t), np.zeros(len(self.corpus.vocabulary))
            _add_bins(bins, self._ends, self._words, self._support, counts)
            self._latest = t, UsualWords(bins, counts, float(self.exposure[bins].sum()))
        return self._latest[1]

    def usual_rates(self, words: Ints, first: int, last: int) -> Floats:
        """Return the words' baseline rates for a run of bins, which itself is left out of them."""
        bins, counts, exposure = self.baseline(first)
        own = bins[(bins > first) & (bins <= last)]
        if len(own) in (0, len(bins)):
            return self.baseline(first).rates(words)
        outside = counts[words] - self.support(words, own).sum(axis=0)
        return np.asarray((outside + UNSEEN_COUNT) / (exposure - self.exposure[own].sum() + 1))

    def expected(self, words: Ints, t: int, rates: Floats) -> Floats:
        """Return the words' usual support in bin `t`: by `rates`, or by a daily or weekly habit."""
        for same_phase in self._same_phase:
            bins = same_phase[t][same_phase[t] >= 0]
            bins = bins[self.exposure[bins] > 0]
            if len(bins) >= 2:
                # The lower median, so that one repeat of an event is not yet a habit.
                shares = np.sort(self.support(words, bins) / self.exposure[bins, None], axis=0)
                rates = np.maximum(rates, shares[(len(bins) - 1) // 2])
        return np.asarray(rates * self.exposure[t])

    def total_support(self) -> Floats:
        return np.asarray(
            np.bincount(self._words, self._support, len(self.corpus.vocabulary)), float
        )


def _sayings(corpus: Corpus, posts: Ints) -> tuple[Ints, Ints]:
    """Return the places of the posts that are not an account's own repeats, and their copies."""
    account = corpus.account[posts].astype(np.int64)
    texts = np.unique(corpus.text[posts], return_inverse=True)[1]
    firsts = np.unique(
        np.where(account >= 0, account << 32 | texts, -1 - posts), return_index=True
    )[1]
    return firsts, np.bincount(texts[firsts])[texts[firsts]]


def _ordinary_copies(corpus: Corpus, bins: list[Ints]) -> float:
    """Return how many copies one text in a hundred gets, in a typical one of these bins."""
    copies = (_sayings(corpus, posts)[1] for posts in bins)
    return float(
        np.median([np.quantile(n, 0.99, weights=1 / n, method="inverted_cdf") for n in copies])
    )


def _count_bins(
    corpus: Corpus, ordinary: float, bins: list[Ints]
) -> list[tuple[Ints, Floats, Floats]]:
    """Return each bin's words in order, their support, and its posts' weights."""
    tally, cells = Tallier(corpus), []
    for posts in bins:
        firsts, copies = _sayings(corpus, posts)
        weights = np.zeros(len(posts), np.float32)
        weights[firsts] = np.sqrt(np.maximum(1, copies / ordinary)) / copies
        words, _, _, support = tally(posts, weights)
        order = np.argsort(words)
        cells.append((words[order], support[order].astype(np.float32), weights))
    return cells


@kernel
def _add_bins(bins: Ints, ends: Ints, words: Ints, support: Floats, out: Floats) -> None:
    for t in bins:
        for cell in range(np.uint64(ends[t]), np.uint64(ends[t + 1])):
            out[np.uint32(words[cell])] += support[cell]


@kernel
def _look_up(
    wanted: Ints, bins: Ints, ends: Ints, words: Ints, support: Floats, out: Floats
) -> None:
    for row in range(bins.size):
        for column in range(wanted.size):
            low, high = ends[bins[row]], ends[bins[row] + 1]
            stop = high
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if words[middle] < wanted[column] else (low, middle)
            if low < stop and words[low] == wanted[column]:
                out[row, column] = support[low]
