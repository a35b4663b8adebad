"""How busy each bin was in itself, apart from whatever burst in it."""

from dataclasses import dataclass

import numpy as np

from wadai.core.arrays import Bools, Floats, Ints
from wadai.detect.baseline import OUTLIER_SIZE, band, fit
from wadai.detect.habits import Calendar

PANEL = 20  # the largest series, which with the rest of the posts measure a bin's activity
MOST_VOTES = 20  # however large and steady, one series cannot outvote several others
SWING = 0.25  # how far a bin's activity typically is from the usual, as a log ratio
RUSH = 2.5  # the most that a part of a bin is taken to exceed its share of the bin's posts
STEADY = 5  # in a collection with this many posts in its median bin, an empty bin is an outage


@dataclass
class Exposure:
    actual: Floats  # bins × columns
    usual: Floats  # bins × 1: that of a whole bin
    complete: Bools  # bins: only these teach the baseline
    column: Ints | None = None  # each series' column, if there is more than one

    def of(self, series: Ints) -> "Exposure":
        if self.column is None:
            return self
        return Exposure(self.actual.take(self.column[series], axis=1), self.usual, self.complete)

    @property
    def cautious(self) -> Floats:
        """What a test assumes: a quiet or unfinished bin may be quiet in other series only."""
        return np.clip(self.usual, self.actual, RUSH * self.actual)


def by_time(totals: Floats, covered: Floats) -> Exposure:
    """Expose series to time alone, less any outages."""
    running = (totals > 0) | (np.median(totals) < STEADY)
    return Exposure((covered * running)[:, None], np.ones((covered.size, 1)), covered > 0.95)


def by_activity(
    posts: Floats, evidence: Floats, totals: Floats, time: Exposure, calendar: Calendar
) -> Exposure:
    """Expose series to the bin's total, less the part that only a few of them brought.

    A busier day lifts most series, and that is exposure. An event lifts the total too, but leaves
    most series where they were, and must not raise its own expected count.
    """
    usual = fit(totals[:, None], time.actual, time.complete, calendar).rate
    floor = np.minimum(usual * time.actual, totals[:, None])
    largest = np.argsort(-posts.sum(axis=1), kind="stable")[:PANEL]
    rest = totals - posts[largest].sum(axis=0)
    panel = np.column_stack([evidence[largest].T, np.where(rest > 1e-4 * totals, rest, 0)])
    in_panel = 1 - panel[:, -1].sum() / totals.sum()

    def measure(guess: Floats) -> Floats:
        """Return each bin's activity without each series of the panel, and last with them all."""
        baseline = fit(panel, guess, time.complete, calendar)
        rate, dispersion = baseline.rate, baseline.dispersion + baseline.doubt
        weight = 1 / (1 + dispersion * rate * guess)
        votes = weight * rate * guess
        votes[:, :-1] = np.minimum(votes[:, :-1], MOST_VOTES)
        middle = np.maximum(_weighted_median(panel / rate, votes)[:, None], floor)
        weight *= (panel <= band(rate * middle, dispersion, 3)) | (panel < OUTLIER_SIZE)
        seen, due = weight * panel, weight * rate
        all_seen, all_due = seen.sum(axis=1, keepdims=True), due.sum(axis=1, keepdims=True)
        # A series that helped to measure its own exposure would seem steadier than it is.
        seen[:, -1] = due[:, -1] = 0
        activity = (all_seen - seen) / (all_due - due + 1e-6)
        # A few unsteady series that rise together are weak evidence of a busier bin. This is the
        # mode under a Laplace prior, given the relative variance of the measurement.
        noise = in_panel / ((all_due - due) * guess + 1e-6)
        return np.asarray(np.maximum(activity * np.exp(-np.minimum(noise / SWING, 1)), floor))

    activity = measure(np.minimum(measure(floor)[:, -1:], totals[:, None]))
    column = np.full(len(posts), largest.size)
    column[largest] = np.arange(largest.size)
    return Exposure(activity, usual, time.complete, column)


def _weighted_median(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values, axis=1)
    running = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    rows = np.arange(len(values))
    return np.asarray(values[rows, order[rows, (running >= running[:, -1:] / 2).argmax(axis=1)]])
