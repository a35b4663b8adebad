from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from wadai.detect.choice import DETECTORS, find_bursts
from wadai.detect.series import Counts
from wadai.synthetic.counts import simulate_counts

pytestmark = pytest.mark.filterwarnings("error")
MONDAY = date(2025, 3, 3)


def days(n_bins):
    return pl.date_range(MONDAY, MONDAY + timedelta(n_bins - 1), eager=True)


def hours(n_bins):
    return pl.Series([datetime(2025, 3, 3) + timedelta(hours=hour) for hour in range(n_bins)])


def noisy(mean):
    random = np.random.default_rng(0)
    return random.poisson(mean * random.gamma(200, 1 / 200, np.shape(mean))).astype(float)


def spans(posts, times=None, detector="auto", alone=False, **more):
    if not alone:
        more.setdefault("totals", posts.sum(axis=0))
    counts = Counts(posts=posts, times=days(posts.shape[1]) if times is None else times, **more)
    return sorted(find_bursts(counts, detector).bursts["series", "start", "end"].rows())


# One series with no totals, and one among many.
both_ways = pytest.mark.parametrize(("n_series", "alone"), [(1, True), (12, False)])


@pytest.mark.parametrize(("n_bins", "hours"), [(28, 24), (120, 24), (336, 1)])
def test_false_bursts_stay_within_the_rate_while_planted_ones_are_found(n_bins, hours):
    true = false = 0
    for seed in range(100):  # with twenty, the share's standard error is two points
        times, posts, mean = simulate_counts(30, n_bins, hours=hours, seed=seed)
        bins = np.random.default_rng(seed).integers(n_bins, size=5)
        posts[range(5), bins] += 9 * mean[range(5), bins] + 20
        hits = [s < 5 and start <= bins[s] <= end for s, start, end in spans(posts, times)]
        true, false = true + sum(hits), false + hits.count(False)
    assert true >= 450
    assert false <= 0.05 * (true + false)


@both_ways
def test_a_burst_is_one_row_with_its_true_size(n_series, alone):
    posts = noisy(np.full((n_series, 60), 100))
    posts[0, 30:34] += [900, 3000, 700, 200]
    counts = Counts(posts=posts, times=days(60), totals=None if alone else posts.sum(axis=0))
    detection = find_bursts(counts)
    (burst,) = detection.bursts.to_dicts()
    assert (burst["start"], burst["peak"], burst["end"]) == (30, 31, 33)
    assert burst["posts"] == posts[0, 30:34].sum()
    assert burst["expected"] == pytest.approx(400, rel=0.1)
    assert burst["q_value"] < 1e-6
    assert 4 <= (posts > detection.upper).sum() <= 4 + 0.02 * posts.size


@both_ways
@pytest.mark.parametrize("n_bins", [7, 14, 28, 200])
@pytest.mark.parametrize("size", [30, 30_000])
def test_doubling_every_weekend_is_no_burst(n_series, alone, n_bins, size):
    mean = np.full((n_series, n_bins), size)
    mean[0, np.arange(n_bins) % 7 >= 5] *= 2
    assert spans(noisy(mean), alone=alone) == []
    assert spans(mean, alone=alone) == []


@both_ways
def test_a_weekly_show_is_a_habit_but_not_at_another_hour(n_series, alone):
    mean = np.full((n_series, 4 * 168), 50)
    mean[0, 21::168] *= 20
    mean[0, 400] *= 20
    assert spans(noisy(mean), hours(4 * 168), alone=alone) == [(0, 400, 400)]


@both_ways
@pytest.mark.parametrize("empty", [slice(29, 30), slice(10, 30)])
def test_an_outage_makes_no_burst_and_hides_none(n_series, alone, empty):
    posts = noisy(np.full((n_series, 60), 200))
    posts[:, empty] = 0
    assert spans(posts, alone=alone) == []
    posts[0, 30] *= 3
    assert spans(posts, alone=alone) == [(0, 30, 30)]


def test_one_account_posting_300_times_is_no_burst():
    accounts = noisy(np.full((12, 60), 20))
    posts = accounts * 2
    posts[0, 30] += 300
    assert spans(posts) == [(0, 30, 30)]
    accounts[0, 30] += 1
    assert spans(posts, accounts=accounts) == []
    accounts[0, 30] += 149
    counts = Counts(posts=posts, times=days(60), totals=posts.sum(axis=0), accounts=accounts)
    assert find_bursts(counts).bursts["series", "expected"].row(0) == (
        0,
        pytest.approx(40, rel=0.2),
    )


@both_ways
@pytest.mark.parametrize("growth", [300, 1 / 300])
@pytest.mark.parametrize("n_bins", [10, 20, 60])
def test_a_growing_or_shrinking_collection_is_no_burst(n_series, alone, growth, n_bins):
    mean = np.tile(3000 * np.geomspace(1, growth, 60)[:n_bins], (n_series, 1))
    assert spans(noisy(mean), alone=alone) == []


@both_ways
def test_the_end_of_a_busy_period_is_no_burst(n_series, alone):
    mean = np.full((n_series, 120), 500)
    mean[0, 60:] = 20
    assert spans(noisy(mean), alone=alone) == []


@pytest.mark.parametrize("size", [3, 300])
def test_a_busier_day_is_no_burst(size):
    mean = np.full((40, 60), size)
    mean[:, 30] *= 10
    assert spans(noisy(mean)) == []
    mean[7, 30] *= 5
    assert spans(noisy(mean)) == [(7, 30, 30)]


@pytest.mark.parametrize("share", [0.01, 0.4, 0.9])
def test_an_event_that_is_the_total_is_found_and_hides_no_other(share):
    mean = np.tile(2000 * np.array([share, *[(1 - share) / 5] * 5])[:, None], 60)
    mean[0, 30:33] += 100_000
    mean[1, 31] *= 5
    assert spans(noisy(mean)) == [(0, 30, 32), (1, 31, 31)]


def test_a_keyword_in_every_post_bursts_with_the_collection():
    totals = noisy(np.full(60, 300))
    totals[30] *= 20
    words = np.array([totals, np.round(totals / 10)])
    assert spans(words, totals=totals) == [(0, 30, 30)]


def test_collections_far_apart_each_have_their_burst():
    posts = np.zeros((2, 300))
    posts[0, 50:55] = posts[1, 200:205] = [300, 900, 400, 100, 30]
    assert spans(posts) == [(0, 50, 54), (1, 200, 204)]


def test_a_story_lasts_through_the_night():
    awake = np.tile([0.01] * 7 + [1] * 17, 21)
    mean = np.outer([0.5, *[30] * 9], awake)
    mean[0, 250:284] *= 100
    assert spans(noisy(mean), hours(awake.size)) == [(0, 250, 283)]


@both_ways
@pytest.mark.parametrize("part", [0.05, 0.4])
def test_an_unfinished_bin(n_series, alone, part):
    covered = np.array([part, *[1] * 38, part])
    mean = np.outer(np.full(n_series, 1000), covered)
    mean[0, [0, -1]] *= 2.3  # this series is busy at those hours
    assert spans(noisy(mean), alone=alone, covered=covered) == []
    mean[0, -1] *= 4
    assert spans(noisy(mean), alone=alone, covered=covered) == [(0, 39, 39)]


def test_a_series_that_alone_keeps_its_level_is_no_burst():
    posts = noisy(np.full((12, 40), 200))
    posts[1:, -1] = 0
    assert spans(posts) == []


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("alone", [True, False])
@pytest.mark.parametrize(
    "row", [[], [500], [0] * 9, [500] * 2, [1000.1] * 40, [500] * 9 + [60], [3e9] * 20]
)
def test_series_without_bursts(detector, alone, row):
    for n_series in (0, 1, 3):
        posts = np.tile(row, (n_series, 1))
        for times in (days(50).head(len(row)), pl.Series(range(len(row)))):
            assert spans(posts, times, detector, alone) == []


def test_small_or_slight_rises_need_lower_limits():
    posts = np.array([[0.0] * 200, [10_000] * 200])
    posts[:, 100] += [7, 4000]
    counts = Counts(posts=posts, times=days(200))
    assert find_bursts(counts).bursts.is_empty()
    assert find_bursts(counts, min_posts=5).bursts["series"].to_list() == [0]
    assert find_bursts(counts, min_ratio=1.3).bursts["series"].to_list() == [1]


@pytest.mark.parametrize("n_bins", [7, 10, 14, 30])
@pytest.mark.parametrize("n_series", [1, 2, 4])
@pytest.mark.parametrize(("usual", "spike"), [(0, 55), (0, 214), (2, 55), (50, 300)])
def test_one_spike_in_a_flat_or_empty_series_is_found_wherever_it_falls(
    n_bins, n_series, usual, spike
):
    missed = []
    for day in range(0, n_bins, 1 + n_bins // 15):
        posts = np.full((n_series, n_bins), 100.0)
        posts[0] = usual
        posts[0, day] += spike
        if spans(posts, alone=n_series == 1) != [(0, day, day)]:
            missed.append(day)
    assert missed == []


def test_news_among_the_other_posts_is_no_measure_of_activity():
    posts = np.random.default_rng(0).poisson(2000, (30, 60)).astype(float)
    news = np.where(np.arange(60) % 20 < 8, 0, 20_000)
    assert spans(posts, totals=posts.sum(axis=0) + news) == []
