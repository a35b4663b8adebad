"""Finding, within one bin, the groups of posts whose words burst together."""

from typing import NamedTuple

import numpy as np

from wadai.core.arrays import Bools, Floats, Ints
from wadai.detect.significance import log_tail
from wadai.stories.activity import UNSEEN_COUNT, Activity, UsualWords
from wadai.stories.tally import add_rows

# A seed word starts a fragment. The threshold on its probability only saves work: false
# discoveries are controlled later, over whole stories.
LEAST_SUPPORT = 5
SEED_RATIO = 3.0
SEED_LOG_P = -11.0
# Words that rise less than a seed still tell which posts belong with it.
RISING_RATIO = 1.5
RISING_LOG_P = -3.0
OWN_SHARE = 0.5
# A fragment in which the seed is rarer than this has drifted into a theme that is merely up.
SEED_COVERAGE = 0.1


class Fragment(NamedTuple):
    bin: int
    posts: Ints
    log_p: float  # of its seed word's count, under the baseline


def word_dispersion(activity: Activity) -> float:
    """Return how far common words' counts vary beyond Poisson: variance = mean + this · mean²."""
    bins = np.flatnonzero(activity.exposure)
    common = np.argsort(-activity.total_support(), kind="stable")[:200]
    support, exposure = activity.support(common, bins), activity.exposure[bins, None]
    # Neighbouring bins, so that a slow drift does not count as noise.
    both, share = support[1:] + support[:-1], exposure[1:] / (exposure[1:] + exposure[:-1])
    spread = (both * share * (1 - share))[both >= 20]
    squares = ((support[1:] - both * share) ** 2)[both >= 20]
    if len(spread) < 20:
        return 0.0
    candidates = np.append(0, np.geomspace(0.001, 0.2, 24))
    thin = slice(None, None, 1 + len(spread) // 20_000)
    medians = np.median(
        squares[thin] / (spread[thin] + 2 * candidates[:, None] * spread[thin] ** 2), axis=1
    )
    return float(candidates[np.abs(medians - 0.455).argmin()])  # the median of a squared normal


def find_fragments(
    activity: Activity, t: int, baseline: UsualWords, dispersion: float, taken: Bools
) -> list[Fragment]:
    """Return the fragments of bin `t`, strongest first, among posts that are not yet `taken`."""
    words, support = activity.cells(t)
    usual = baseline.rates(words) * activity.exposure[t]
    hopeful = support >= np.maximum(2, RISING_RATIO * usual)
    words, support = words[hopeful], support[hopeful]
    expected = activity.expected(words, t, baseline.rates(words))
    # The baseline is itself a count, and uncertain when it is small.
    spread = dispersion + 1 / (baseline.counts[words] + UNSEEN_COUNT)
    rising = (support >= RISING_RATIO * expected) & (
        log_tail(support, expected, spread) < RISING_LOG_P
    )
    words, support, expected, spread = (
        column[rising] for column in (words, support, expected, spread)
    )

    seeds = np.flatnonzero(support >= LEAST_SUPPORT)
    posts = activity.posts(t)
    grid = _Grid(activity, posts, words, expected / activity.exposure[t])
    free = ~taken[posts]
    free_counts = grid.counts(np.flatnonzero(free))
    fragments: list[Fragment] = []
    while True:
        # A word whose posts mostly belong to earlier fragments is explained by them.
        left = free_counts[seeds] / grid.totals[seeds]
        evidence = support[seeds] * left
        log_p = log_tail(evidence, expected[seeds], spread[seeds])
        enough = evidence >= np.maximum(LEAST_SUPPORT, SEED_RATIO * expected[seeds])
        alive = (left > 1 - OWN_SHARE) & enough & (log_p < SEED_LOG_P)
        seeds, log_p = seeds[alive], log_p[alive]
        if not len(seeds):
            return fragments
        members = grid.grow(int(seeds[log_p.argmin()]), free)
        fragments.append(Fragment(t, posts[members], float(log_p.min())))
        free[members] = False
        free_counts -= grid.counts(members)


def rates_elsewhere(inside: Floats, totals: Floats, n_outside: float, usual: Floats) -> Floats:
    """Return the words' rates outside a story, from their counts inside it and in all posts.

    A word that is mostly inside is the story's own: its other posts are likely the story's too.
    """
    return np.where(
        inside >= OWN_SHARE * totals, usual, np.maximum((totals - inside) / n_outside, usual)
    )


def stretch(lengths: Ints, mean_length: Floats) -> Floats:
    """Return how many times the usual key words a post should hold: more if long, but never fewer.

    A short post that is about a story still names it, so one common word must not be enough.
    """
    return np.maximum(1, lengths / mean_length)


class _Grid:
    """Which of a bin's posts hold which of its rising words."""

    def __init__(self, activity: Activity, posts: Ints, words: Ints, usual_rates: Floats) -> None:
        ends, columns, self._lengths = activity.holdings(posts, words)
        self._by_post = ends, columns
        self._weights = activity.weights[posts].astype(np.float64)
        self._mass = activity.mass(posts)
        rows = np.repeat(np.arange(len(posts), dtype=np.int32), np.diff(ends))
        self.totals = np.bincount(columns, self._weights[rows], len(words)).astype(np.float64)
        sizes = np.bincount(columns, minlength=len(words))
        self._by_word = (
            np.append(0, np.cumsum(sizes)),
            rows[np.argsort(columns, kind="stable")],
        )
        self._usual_rates = usual_rates

    def counts(self, rows: Ints) -> Floats:
        counts = np.zeros(len(self.totals))
        add_rows(rows, self._weights[rows], *self._by_post, counts)
        return counts

    def grow(self, seed: int, free: Bools) -> Ints:
        """Return the free posts with the seed word, and those more like them than like the rest."""
        ends, rows = self._by_word
        core = rows[ends[seed] : ends[seed + 1]].astype(np.int64)
        members = core = core[free[core]]
        for _ in range(3):
            inside, mass = self.counts(members), self._weights[members].sum()
            n_outside = self._mass - mass + 1
            within = inside / mass
            without = rates_elsewhere(inside, self.totals, n_outside, self._usual_rates)
            keys = np.flatnonzero((inside >= 2) & (within > without))
            lifts = np.zeros(len(free))
            add_rows(keys, np.log(within[keys] / without[keys]), ends, rows, lifts)
            likely = np.flatnonzero((lifts > 0) & free)
            absence = (within - without)[keys].sum() * stretch(
                self._lengths[likely], self._lengths[members].mean()
            )
            odds = lifts[likely] - absence + np.log(mass / n_outside)
            before, members = len(members), np.union1d(core, likely[odds > 0])
            if self._weights[members].sum() * SEED_COVERAGE > self._weights[core].sum():
                return core
            if len(members) == before:
                break
        return members
