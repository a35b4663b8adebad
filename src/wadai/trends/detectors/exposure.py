"""How busy each bin was in itself, apart from whatever burst in it."""

from dataclasses import dataclass

import numpy as np

from wadai.arrays import Bools, Floats
from wadai.trends.detectors.baseline import OUTLIER_SIZE, OUTLIER_Z, TINY, band, fit
from wadai.trends.detectors.habits import Calendar

PANEL = 20  # the largest series, which with the rest of the posts measure a bin's activity
RUSH = 2.5  # the most that a part of a bin is taken to exceed its share of the bin's posts
STEADY = 5  # in a collection with this many posts in its median bin, an empty bin is an outage


@dataclass
class Exposure:
    """Each array has one number for each bin."""

    actual: Floats
    usual: Floats  # of a whole bin
    complete: Bools  # only these bins teach the baseline

    @property
    def cautious(self) -> Floats:
        """What a test assumes: a quiet or unfinished bin may be quiet in other series only."""
        return np.clip(self.usual, self.actual, RUSH * self.actual)


def by_time(totals: Floats, covered: Floats) -> Exposure:
    """Expose series to time alone, less any outages."""
    running = (totals > 0) | (np.median(totals) < STEADY)
    return Exposure(covered * running, np.ones_like(covered), covered > 0.95)


def by_activity(
    posts: Floats, evidence: Floats, totals: Floats, time: Exposure, calendar: Calendar
) -> Exposure:
    """Expose series to the bin's total, less the part that only a few of them brought.

    A busier day lifts most series, and that is exposure. An event lifts the total too, but leaves
    most series where they were, and must not raise its own expected count.
    """
    usual = fit(totals[:, None], time.actual, time.complete, calendar).rate[:, 0]
    floor = np.minimum(usual * time.actual, totals)
    largest = np.argsort(-posts.sum(axis=1), kind="stable")[:PANEL]
    rest = totals - posts[largest].sum(axis=0)
    panel = np.column_stack([evidence[largest].T, np.where(rest > 1e-4 * totals, rest, 0)])
    baseline = fit(panel, totals, time.complete, calendar)
    rate, dispersion = baseline.rate, baseline.dispersion

    weight = 1 / (1 + dispersion * rate * totals[:, None])
    middle = np.maximum(_weighted_median(panel / rate, weight * rate), floor)
    limit = band(rate * middle[:, None], dispersion, OUTLIER_Z)
    weight *= (panel <= limit) | (panel < OUTLIER_SIZE)
    activity = (weight * panel).sum(axis=1) / ((weight * rate).sum(axis=1) + TINY)
    return Exposure(np.maximum(activity, floor), usual, time.complete)


def _weighted_median(values: Floats, weights: Floats) -> Floats:
    order = np.argsort(values, axis=1)
    running = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    rows = np.arange(len(values))
    return values[rows, order[rows, (running >= running[:, -1:] / 2).argmax(axis=1)]]
