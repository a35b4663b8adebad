import itertools
from datetime import date

import numpy as np
import polars as pl
import pytest
from scipy import stats

from wadai.detect.choice import find_bursts
from wadai.detect.series import Counts
from wadai.detect.table import detect_bursts

# Daily volumes for 1-7 August 2012, as published, and the day reported for each.
VOLUMES = {
    "gymnastics": [4412, 24011, 3793, 1981, 4950, 2843, 2244],
    "swimming": [4685, 11708, 5156, 1351, 9403, 1757, 2463],
    "Hiroshima": [830, 849, 1247, 1134, 1370, 6602, 1603],
    "football": [1117, 5333, 1141, 37554, 5506, 1058, 4061],
    "fire": [2712, 841, 599, 332, 10954, 1119, 541],
}
REPORTED = {("gymnastics", 2), ("swimming", 2), ("Hiroshima", 6), ("football", 4), ("fire", 5)}
TABLE = pl.DataFrame(
    {"topic": topic, "time": date(2012, 8, day), "posts": posts}
    for topic, volumes in VOLUMES.items()
    for day, posts in enumerate(volumes, 1)
)


def flagged_days(detector, table=TABLE):
    bursts = detect_bursts(table, detector)["topic", "start", "end"].rows()
    return {(topic, day) for topic, start, end in bursts for day in range(start.day, end.day + 1)}


def flagged_cells(detection):
    bursts = detection.bursts["series", "start", "end"].rows()
    return {(series, t) for series, start, end in bursts for t in range(start, end + 1)}


def test_sigma_against_earlier_days():
    assert flagged_days("sigma") == REPORTED | {("Hiroshima", 2), ("Hiroshima", 3), ("football", 2)}


def test_sigma_against_all_other_days():
    assert flagged_days("sigma-others") == REPORTED - {("swimming", 2)}


def test_auto_finds_the_reported_days_and_not_the_rise_to_849():
    days = flagged_days("auto")
    assert days >= REPORTED - {("swimming", 2)}
    assert [day for topic, day in days if topic == "Hiroshima"] == [6]


@pytest.mark.parametrize("detector", ["sigma", "sigma-others"])
def test_sigma_matches_the_obvious_version(detector):
    posts = np.random.default_rng(0).lognormal(4, 1, (30, 25))
    expected = set()
    for (series, t), volume in np.ndenumerate(posts):
        baseline = posts[series, :t] if detector == "sigma" else np.delete(posts[series], t)
        if baseline.size and volume > max(baseline.mean() + 3 * baseline.std(), 100):
            expected.add((series, t))
    counts = Counts(posts=posts, times=pl.Series(range(25)))
    assert flagged_cells(find_bursts(counts, detector)) == expected != set()


@pytest.mark.parametrize("seed", range(8))
def test_kleinberg_finds_the_cheapest_of_all_paths(seed):
    random, n_bins = np.random.default_rng(seed), 6
    totals = random.integers(20, 90, n_bins)
    posts = random.binomial(totals, random.choice([0.03, 0.03, 0.1, 0.4], n_bins))
    rates = posts.sum() / totals.sum() * 2.0 ** np.arange(6)
    costs = -stats.binom.logpmf(posts, totals, rates[rates < 1, None])
    paths = np.array(list(itertools.product(range(len(costs)), repeat=n_bins)))
    climbs = np.maximum(np.diff(paths, prepend=0), 0).sum(axis=1)
    bins = np.arange(n_bins)
    best = paths[(costs[paths, bins].sum(axis=1) + climbs * np.log(n_bins)).argmin()]

    counts = Counts(posts=posts[None], totals=totals, times=pl.Series(bins))
    detection = find_bursts(counts, "kleinberg")
    assert flagged_cells(detection) == {(0, t) for t in np.flatnonzero(best)}
    assert detection.bursts["score"].sum() == pytest.approx((costs[0] - costs[best, bins]).sum())


def test_kleinberg_leaves_empty_bins_off_the_edges_of_a_burst():
    posts, totals = np.array([[5, 5, 0, 60, 0, 5, 5]]), np.array([200, 200, 0, 200, 0, 200, 200])
    counts = Counts(posts=posts, totals=totals, times=pl.Series(range(7)))
    assert flagged_cells(find_bursts(counts, "kleinberg")) == {(0, 3)}
