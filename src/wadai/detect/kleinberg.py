"""Kleinberg's (2003) batched detector: the cheapest path through states of doubling rates."""

from itertools import pairwise

import numpy as np

from wadai.core.arrays import Floats, Ints
from wadai.detect.series import Counts, Detection, Runs, tabulate_runs

SCALE = 2.0  # the paper's s
STEP_COST = 1.0  # the paper's gamma
TIE = 1e-6  # so that an empty bin, which costs nothing in any state, joins no burst's edge
CELLS_AT_ONCE = 16_000_000


def kleinberg(counts: Counts, min_posts: float) -> Detection:
    """Bursts are the runs above state 0; the score is the cost that they save.

    Counts are binomial in the bin's total. With no other posts to compare with, they are Poisson.
    """
    posts, totals = counts.posts, counts.totals
    n_series, n_bins = posts.shape
    if totals is None or np.allclose(posts, totals):
        binomial, exposure = False, np.ones(n_bins) if counts.covered is None else counts.covered
    else:
        binomial, exposure = True, totals
    rate = np.maximum(posts.sum(axis=1) / max(exposure.sum(), 1e-12), 1e-100)
    expected = np.outer(rate, exposure)
    # No bin gains from a state beyond the first one that exceeds its own rate.
    highest = (posts / np.maximum(expected, 1e-100)).max(initial=SCALE)
    states = np.arange(int(np.log(highest) / np.log(SCALE)) + 2)[:, None]

    # Against state 0, a bin costs `per_total * total - per_post * posts`. Both are states × series.
    rates = rate * SCALE**states
    per_post, per_total = np.log(rates / rate), rates - rate
    if binomial:
        per_total = np.log1p(-np.minimum(rate, 1 - 1e-9)) - np.log1p(-np.minimum(rates, 1 - 1e-9))
        per_post += per_total
    closed = binomial & (rates >= 1) & (states > 0)
    step = STEP_COST * np.log(n_bins)

    state = np.empty(posts.shape, np.int8)
    width = max(CELLS_AT_ONCE // (n_bins * states.size), 1)
    for first in range(0, n_series, width):
        block = slice(first, first + width)
        costs = np.ascontiguousarray(posts[block].T)[:, None] * -per_post[:, block]
        for level in range(states.size):
            costs[:, level] += np.outer(exposure, per_total[level, block])
        costs += np.where(closed[:, block], np.inf, TIE * states)
        state[block] = cheapest_path(costs, step).T

    runs = Runs.where(state > 0)
    runs = runs[runs.sum(posts) >= min_posts]
    series, bins = cells = runs.cells
    chosen = state[cells], series
    saved = runs.reduce(per_post[chosen] * posts[cells] - per_total[chosen] * exposure[bins])
    # The count at which one bin alone pays for the step up to state 1.
    upper = (step + np.outer(per_total[1], exposure)) / per_post[1][:, None]
    return Detection(
        tabulate_runs(runs, posts, expected, saved), expected, np.maximum(upper, expected)
    )


def cheapest_path(costs: Floats, step: float) -> Ints:
    """Run Viterbi over `costs` (bins × states × series, overwritten); return bins × series.

    Paths begin in state 0. Each step up costs `step` and going down is free, so the best way into
    every state is two running minima.
    """
    n_bins, n_states, n_series = costs.shape
    height = step * np.arange(n_states)[:, None]
    costs[0] += height
    for before, now in pairwise(costs):
        from_below = np.minimum.accumulate(before - height) + height
        from_above = np.minimum.accumulate(before[::-1])[::-1]
        now += np.minimum(from_below, from_above)
    climb = np.maximum(height.T - height, 0)  # from × to
    path = np.zeros((n_bins + 1, n_series), np.int8)
    for t in reversed(range(n_bins)):
        path[t] = (costs[t] + climb[:, path[t + 1]]).argmin(axis=0)
    return path[:-1]
