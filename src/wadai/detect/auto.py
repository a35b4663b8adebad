"""The default detector: bins far above their baseline, with false discoveries controlled."""

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Bools, Floats
from wadai.detect.baseline import Baseline, Cells, by_runs, pool, predict
from wadai.detect.exposure import by_activity, by_time
from wadai.detect.history import History, bins_in_a_day
from wadai.detect.series import Counts, Detection, Runs, tabulate_runs
from wadai.detect.significance import log_chance, q_values, upper_band

CELLS_AT_ONCE = 500_000


def auto(
    counts: Counts, false_discovery_rate: float, min_posts: float, min_ratio: float
) -> Detection:
    posts = counts.posts
    evidence = posts if counts.accounts is None else counts.accounts
    judged = _judge_all(counts, evidence, min_ratio)
    _, due, upper, log_p = judged
    each = _posts_per_account(posts, evidence, log_p == 0)
    log_p *= posts >= min_ratio * due * each
    n_tests = int(np.count_nonzero(due))

    # Counting a burst as one discovery, however long, controls the share of false *bursts*.
    seeds = Runs.where(log_p < 0)
    seeds = seeds[seeds.sum(evidence) >= min_posts]
    q = q_values(seeds.reduce(log_p[seeds.cells], np.minimum), n_tests)
    kept = q <= false_discovery_rate
    runs, q = _extend(seeds[kept], q[kept], evidence, judged, bins_in_a_day(counts.times))
    # p-values level off for large bursts, so rank by the Poisson log-likelihood ratio.
    seen, expected = runs.sum(evidence), runs.sum(due)
    score = seen * np.log(seen / expected) - (seen - expected)
    return Detection(tabulate_runs(runs, posts, due * each, score, q), due * each, upper * each)


def _judge_all(counts: Counts, evidence: Floats, min_ratio: float) -> Floats:
    """Return, as series × bins, the usual rate, the expected evidence, its band and log p."""
    posts, totals = counts.posts, counts.totals
    covered = np.ones(posts.shape[1]) if counts.covered is None else counts.covered
    time = by_time(posts.sum(axis=0), totals, covered)
    # A part of a bin may hold the bin's busy hours, so it teaches nothing, and is given leeway.
    whole = covered > 0.95
    by_clock = History.of(counts.times, time * whole)
    leeway = np.minimum(parameters.SEED_RATIO * time, 1)
    judged = np.empty((4, *posts.shape))
    # A series that is usually most of the collection cannot be judged by its share of it.
    alone = np.ones(len(posts), bool)
    if totals is not None:
        alone = np.median(2 * posts[:, totals > 0] > totals[totals > 0], axis=1) >= 0.5
        activity = by_activity(evidence, (totals - posts.sum(axis=0)).clip(0)) * (time > 0)
        usual = _baseline(activity[None] * totals.mean(), by_clock).usual / totals.mean()
        usual = np.nan_to_num(usual, posinf=0)
        # A share that rose only because everything else fell away is no burst.
        cautious = np.maximum(activity, usual * leeway)
        history = History.of(counts.times, activity * whole)
        judged[:, ~alone] = _judge(evidence[~alone], history, activity, cautious, min_ratio)
    judged[:, alone] = _judge(evidence[alone], by_clock, time, leeway, min_ratio)
    return judged


def _baseline(values: Floats, history: History) -> Baseline:
    series, bins = np.divmod(np.arange(values.size), values.shape[1])
    estimates = predict(Cells(series, bins, values.ravel()), np.ones(values.size, bool), history)
    return pool(by_runs(estimates, series, history.period[bins]))


def _judge(
    values: Floats, history: History, exposure: Floats, cautious: Floats, min_ratio: float
) -> Floats:
    judged = np.zeros((4, *values.shape))
    by_size = np.argsort(np.sqrt(values).sum(axis=1), kind="stable")
    for series in np.array_split(by_size, 1 + values.size // CELLS_AT_ONCE):
        seen, baseline = values[series].ravel(), _baseline(values[series], history)
        known = np.isfinite(baseline.usual)
        usual, present = (np.where(known, rate, 0) for rate in baseline[:2])
        most = np.tile(cautious, len(series))
        upper = upper_band(usual * most, baseline.dispersion + baseline.doubt * known)
        mean = present * most
        high = (seen > upper) & (seen >= min_ratio * mean) & (mean > 0)
        log_p = np.zeros(len(seen))
        log_p[high] = log_chance(seen[high], mean[high], baseline.take(high))
        columns = usual, usual * np.tile(exposure, len(series)), upper, log_p
        judged[:, series] = np.reshape(columns, (4, len(series), values.shape[1]))
    return judged


def _extend(
    seeds: Runs, q: Floats, evidence: Floats, judged: Floats, day: int
) -> tuple[Runs, Floats]:
    """Let each burst last while it stays above its band, and hold `judged` at its earlier level."""
    rows: list[list[float]] = []
    for series, start, end, own_q in zip(seeds.series, seeds.start, seeds.end, q, strict=True):
        earlier = rows[-1][2] if rows and rows[-1][0] == series else -1
        if start <= earlier:
            rows[-1][2:] = max(earlier, end), min(rows[-1][3], own_q)
            continue
        seen, (rate, due, upper, _) = evidence[series], judged[:, series]
        while start > earlier + 1 and seen[start - 1] > upper[start - 1]:
            start -= 1
        # A baseline leaves a burst out for a week. Later weeks repeat that one.
        held = np.resize(rate[start : start + 7 * day], len(rate) - start)
        scale = np.minimum(held / np.maximum(rate[start:], 1e-300), 1)
        excess = np.cumsum(seen[start:] - parameters.RISING_RATIO * scale * due[start:])
        last = end - start
        for high in np.flatnonzero(seen[start:] > scale * upper[start:]):
            # It outlasts a night or a short lull, unless the series was back to usual.
            if high > last + 1 + max(day // 2, 2):
                break
            if high > last and excess[high - 1] + 1 >= excess[last]:
                last = high
        judged[1:3, series, start : start + last + 1] *= scale[: last + 1]
        rows.append([series, start, start + last, own_q])
    columns = np.reshape(rows, (-1, 4)).T
    return Runs(*columns[:3].astype(np.int64)), columns[3]


def _posts_per_account(posts: Floats, accounts: Floats, ordinary: Bools) -> Floats:
    """Return a column of geometric means, which one account's flood of posts barely moves."""
    if accounts is posts:
        return np.ones((len(posts), 1))
    weight = accounts * ordinary
    logs = np.log(np.maximum(posts, 1e-9) / np.maximum(accounts, 1e-9))
    return np.asarray(np.exp((weight * logs).sum(axis=1) / (weight.sum(axis=1) + 1e-9))[:, None])
