"""The default detector: bins far above a series' own habits, with false discoveries controlled."""

from dataclasses import dataclass

import numpy as np

from wadai.core.arrays import Bools, Floats, Ints
from wadai.detect.baseline import OUTLIER_SIZE, Baseline, band, fit
from wadai.detect.exposure import Exposure, by_activity, by_time
from wadai.detect.habits import Calendar
from wadai.detect.series import Counts, Detection, Runs, tabulate_runs
from wadai.detect.significance import log_predictive_tail, q_values, studentise

GROUP = 100  # series of like size that are fitted together
BAND_Z = 2.33  # the usual band holds 99% of ordinary bins
LASTING_RATIO = 1.25  # a burst lasts while it stays above the band and this ratio
MAJORITY = 0.5
TAIL_FREEDOM = 60


@dataclass
class Judgement:
    """Arrays of series × bins, in units of the evidence."""

    expected: Floats
    upper: Floats
    log_p: Floats  # zero within the band


def auto(
    counts: Counts, false_discovery_rate: float, min_posts: float, min_ratio: float
) -> Detection:
    posts = counts.posts
    evidence = posts if counts.accounts is None else counts.accounts
    calendar = Calendar(counts.times)
    judged = _judge_all(counts, evidence, calendar, min(min_posts, OUTLIER_SIZE))
    high, n_tests = judged.log_p < 0, int(np.count_nonzero(judged.expected))
    expected, upper = judged.expected, judged.upper
    if counts.accounts is not None:
        each = _posts_per_account(posts, evidence, ~high)
        expected, upper = expected * each, upper * each

    def significant(runs: Runs) -> tuple[Runs, Floats]:
        # Counting a burst as one discovery, however long, controls the share of false *bursts*.
        cells = runs.cells
        log_p = np.where(posts[cells] >= min_ratio * expected[cells], judged.log_p[cells], 0)
        log_p = runs.reduce(log_p, np.minimum) * (runs.sum(evidence) >= min_posts)
        # A series that was high from its start, and for most of its history, fell: it never rose.
        log_p *= (runs.start > calendar.night) | (runs.lengths <= posts.shape[1] / 2)
        q = q_values(log_p, n_tests)
        return runs[q <= false_discovery_rate], q[q <= false_discovery_rate]

    runs, _ = significant(Runs.where(high))
    runs, q = significant(_join(runs, posts, expected, longest_lull=max(calendar.night, 2)))
    # p-values level off for large bursts, so rank by the Poisson log-likelihood ratio.
    seen, due = runs.sum(evidence), runs.sum(judged.expected)
    score = seen * np.log(seen / due) - (seen - due)
    return Detection(tabulate_runs(runs, posts, expected, score, q), expected, upper)


def _judge_all(
    counts: Counts, evidence: Floats, calendar: Calendar, outlier_size: float
) -> Judgement:
    posts, totals = counts.posts, counts.totals
    covered = np.ones(posts.shape[1]) if counts.covered is None else counts.covered
    time = by_time(posts.sum(axis=0) if totals is None else totals, covered)
    exposure = time if totals is None else by_activity(posts, evidence, totals, time, calendar)
    judged = Judgement(np.empty(posts.shape), np.empty(posts.shape), np.empty(posts.shape))

    def record(series: Ints, exposure: Exposure, where: Bools) -> Floats:
        values = np.ascontiguousarray(evidence[series].T)
        baseline = fit(values, exposure.actual, exposure.complete, calendar, outlier_size)
        for name, part in vars(_judge(values, baseline, exposure, covered)).items():
            whole = getattr(judged, name)
            whole[series] = np.where(where, part, whole[series])
        return baseline.rate.T

    by_size = np.argsort(np.sqrt(evidence).sum(axis=1), kind="stable")
    for series in np.array_split(by_size, -(-by_size.size // GROUP)):
        rate = record(series, exposure.of(series), np.array(True))
        if totals is not None:
            # A series that is usually most of the collection cannot be judged by its share of it.
            most = rate * _posts_per_account(posts[series], evidence[series], True) > MAJORITY
            if (rows := most.any(axis=1)).any():
                record(series[rows], time, most[rows])
    return judged


def _judge(values: Floats, baseline: Baseline, exposure: Exposure, covered: Floats) -> Judgement:
    """Test `values`, which like the baseline are bins × series."""
    mean = baseline.rate * exposure.cautious
    # A share that rose only because everything else fell away is no burst.
    least = np.maximum(LASTING_RATIO * exposure.actual, exposure.usual * covered[:, None])
    upper = np.maximum(
        band(mean, baseline.dispersion + baseline.doubt, BAND_Z), baseline.rate * least
    )
    high = np.nonzero((values > upper) & (mean > 0))
    log_p = np.zeros_like(mean)
    mean, dispersion = mean[high], baseline.dispersion[high[1]]
    tail = log_predictive_tail(values[high], mean, dispersion, baseline.doubt[high])
    # However long the history, variation beyond Poisson's may have a heavier tail than the model's.
    beyond = 1 - 1 / (1 + dispersion * mean)
    log_p[high] = studentise(tail, 1 / (1 / baseline.freedom[high[1]] + beyond**2 / TAIL_FREEDOM))
    return Judgement((baseline.rate * exposure.actual).T, upper.T, log_p.T)


def _posts_per_account(posts: Floats, accounts: Floats, ordinary: Bools | bool) -> Floats:
    """Return a column of geometric means, which one account's flood of posts barely moves."""
    weight = accounts * ordinary
    logs = np.log(np.maximum(posts, 1e-9) / np.maximum(accounts, 1e-9))
    return np.asarray(np.exp((weight * logs).sum(axis=1) / (weight.sum(axis=1) + 1e-9))[:, None])


def _join(runs: Runs, posts: Floats, expected: Floats, longest_lull: int) -> Runs:
    """Join bursts across a short lull, such as a night, unless the series was back to usual."""
    lulls = Runs(runs.series[1:], runs.end[:-1] + 1, runs.start[1:] - 1)
    joined = (runs.series[:-1] == lulls.series) & (lulls.lengths <= longest_lull)
    short = lulls[joined]
    joined[joined] = short.sum(posts) + 1 >= LASTING_RATIO * short.sum(expected)
    opens, closes = np.ones((2, runs.series.size), bool)
    opens[1:] = closes[:-1] = ~joined
    return Runs(runs.series[opens], runs.start[opens], runs.end[closes])
