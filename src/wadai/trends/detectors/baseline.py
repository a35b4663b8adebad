"""What each series usually does: its expected count in every bin, and how far it strays.

Counts are negative binomial around exposure × level × habits. A bin is predicted from other bins
alone, with bursts left out, as in outbreak surveillance (Farrington; Noufaily et al.). Arrays here
are bins × series, and the series that are fitted together share what they know of dispersion.
"""

from dataclasses import dataclass

import numpy as np

from wadai.arrays import Bools, Floats
from wadai.trends.detectors.habits import Calendar
from wadai.trends.detectors.series import Runs

ROUNDS = 3
TINY = 1e-12
OUTLIER_SIZE = 10  # smaller runs are the series' ordinary clumps, and so count as dispersion
OUTLIER_RATIO = 1.5
OUTLIER_Z = 3.1
LOST_VARIANCE = 1.1  # makes up for the ordinary bins that are left out as outliers


@dataclass
class Baseline:
    rate: Floats  # bins × series: the expected count for each unit of exposure
    dispersion: Floats  # bins × series: the series' own, plus the doubt about the rate
    freedom: Floats  # series: degrees of freedom of the dispersion


def band(mean: Floats, dispersion: Floats, z: float) -> Floats:
    """Return the negative binomial's quantile at normal deviate `z`, by Cornish and Fisher."""
    inflation = 1 + dispersion * mean
    return np.asarray(mean + z * np.sqrt(mean * inflation) + (z * z - 1) / 6 * (2 * inflation - 1))


def fit(counts: Floats, exposure: Floats, usable: Bools, calendar: Calendar) -> Baseline:
    """Fit `counts`, given each bin's `exposure`, on the bins that are `usable`."""
    usable = (usable & (exposure > 0))[:, None]
    exposure = np.maximum(exposure, TINY)[:, None]
    level, mean, dispersion = _rough_fit(counts, exposure, usable, calendar)
    doubt = np.zeros_like(mean)
    for _ in range(ROUNDS):
        kept = usable & ~_outliers(counts, mean, dispersion + doubt)
        weight = kept / (1 + dispersion * mean)
        level, mean, doubt = _predict(counts, exposure, weight, level, calendar)
        dispersion, freedom = _dispersion(counts, mean, doubt, kept, dispersion)
    return Baseline(mean / exposure, dispersion + doubt, freedom)


def _rough_fit(
    counts: Floats, exposure: Floats, usable: Bools, calendar: Calendar
) -> tuple[Floats, Floats, Floats]:
    """Return a first level, mean and dispersion that bursts can hardly move.

    The fourth root keeps the model a product, and turns a thousandfold burst into a sixfold one.
    """
    roots, exposure = np.sqrt(np.sqrt(counts + 0.25)), np.sqrt(np.sqrt(exposure))
    rows = usable[:, 0] if usable.any() else slice(None)
    typical = roots[rows].mean(axis=0)
    weight = usable * (16 / typical / (typical**-4 + 0.05))
    level = _level(roots * weight, exposure * weight, calendar.reach)[0]
    level, mean, _ = _predict(roots, exposure, weight, level, calendar)
    mean = np.square(mean)
    deviation = np.median(np.abs(np.square(roots) - mean)[rows], axis=0)
    mean = np.square(mean)
    size = mean[rows].mean(axis=0)
    inflation = np.maximum((2 * deviation / 0.6745) ** 2, 1)
    # A median is worth about a third as many bins as a mean.
    freedom = np.full(size.size, max(usable.sum() - 1, 1) / 3)
    return np.square(np.square(level)), mean, _share(inflation, size, freedom)[0]


def _outliers(counts: Floats, mean: Floats, dispersion: Floats) -> Bools:
    """Flag runs of high bins that hold a very high one, so that a burst goes with its tail."""
    runs = Runs.where((counts > mean + np.sqrt(mean * (1 + dispersion * mean))).T)
    runs = runs[runs.sum(counts.T) >= OUTLIER_SIZE]
    cells = runs.cells[::-1]
    limit = np.maximum(band(mean[cells], dispersion[cells], OUTLIER_Z), OUTLIER_RATIO * mean[cells])
    flagged = np.zeros(counts.shape, bool)
    flagged[cells] = np.repeat(runs.reduce(counts[cells] > limit, np.logical_or), runs.lengths)
    return flagged


def _predict(
    counts: Floats, exposure: Floats, weight: Floats, level: Floats, calendar: Calendar
) -> tuple[Floats, Floats, Floats]:
    """Refit the habits and then the level. Return the level, the mean and its relative variance."""
    seen, due = counts * weight, exposure * weight
    shape, doubt = exposure, np.zeros_like(seen)
    for habit in calendar.habits:
        effect, held_out, variance = habit.estimate(seen, due * level)
        due *= effect
        shape = shape * held_out
        doubt += variance
    level, evidence = _level(seen, due, calendar.reach)
    return level, shape * level, doubt + 1 / evidence


def _level(seen: Floats, due: Floats, reach: int) -> tuple[Floats, Floats]:
    """Return the rate in the bins around each bin, and the count that it rests on."""
    seen_before, seen_after = _sides(seen, reach)
    due_before, due_after = _sides(due, reach)
    evidence = seen_before + seen_after + 0.5
    around = due_before + due_after
    # Leaning on the past where it is higher keeps a series' last busy days from being a burst.
    level = np.maximum(
        evidence / (around + TINY),
        (seen_before + seen_after / 4 + 0.125) / (due_before + due_after / 4 + TINY),
    )
    alone = around <= 0
    if alone.any():  # with nothing near, the whole series is the baseline
        level = np.where(alone, (seen.sum(axis=0) + 0.5) / (due.sum(axis=0) + TINY), level)
    for outwards in (slice(None), slice(None, None, -1)):
        _follow_growth(level[outwards], seen[outwards], due[outwards], reach)
    return level, evidence


def _sides(values: Floats, reach: int) -> tuple[Floats, Floats]:
    """Sum the `reach` bins before each bin, and those after it."""
    n_bins = len(values)
    reach = min(reach, n_bins)
    running = np.zeros((n_bins + 2 * reach + 1, values.shape[1]))
    np.cumsum(values, axis=0, out=running[reach + 1 : reach + 1 + n_bins])
    running[reach + 1 + n_bins :] = running[reach + n_bins]
    sums = running[reach:] - running[:-reach]
    return sums[:n_bins], sums[reach + 1 :]


def _follow_growth(level: Floats, seen: Floats, due: Floats, reach: int) -> None:
    """Raise the last bins' level, whose window lags behind them, if the series grows to its end."""
    n_bins = len(level)
    span = min(reach, n_bins // 2)
    if span < 3:
        return
    recent, older = slice(n_bins - span, None), slice(n_bins - 2 * span, n_bins - span)
    new, old = seen[recent].sum(axis=0) + 1, seen[older].sum(axis=0) + 1
    new_due, old_due = due[recent].sum(axis=0), due[older].sum(axis=0)
    growth = np.log(new / old * (old_due + TINY) / (new_due + TINY))
    growth = np.clip(growth - np.sqrt(1 / new + 1 / old), 0, 3) * (new_due > 0)
    bins = np.arange(n_bins - span, n_bins)
    lag = np.maximum(bins - (np.maximum(bins - reach, 0) + n_bins - 1) / 2, 0)
    level[recent] *= np.exp(np.outer(lag / span, growth))


def _dispersion(
    counts: Floats, mean: Floats, doubt: Floats, kept: Bools, previous: Floats
) -> tuple[Floats, Floats]:
    """Estimate each series' dispersion by moments; return it and its degrees of freedom."""
    variance = mean * (1 + (previous + doubt) * mean)
    # A dip, such as half a day's outage, says little about how high a series goes.
    error = np.maximum(counts - mean, -3 * np.sqrt(variance))
    square = np.square(mean)
    weight = kept * square / np.square(variance)
    information = (weight * square).sum(axis=0) + TINY
    excess = (weight * (LOST_VARIANCE * np.square(error) - mean - doubt * square)).sum(axis=0)
    size = information / ((weight * mean).sum(axis=0) + TINY)
    inflation = 1 + np.maximum(excess / information, 0) * size
    return _share(inflation, size, np.maximum(kept.sum(axis=0) - 1.0, 0.01))


def _share(inflation: Floats, size: Floats, freedom: Floats) -> tuple[Floats, Floats]:
    """Move each series' variance over its mean towards the others', the more the more alike.

    `size` is the mean at which `inflation` was measured. Return dispersions and their freedom.
    """
    own = (inflation - 1) / size
    if size.size == 1:
        return own, freedom
    common = np.log1p(np.median(own[size >= np.median(size)]) * size)
    noise = (2 + 1 / (size + 0.1) + 3 * np.minimum(own, 2)) / freedom  # of a log variance
    residual = np.log(inflation) + np.minimum(1 / freedom, 0.5) - common
    centre = np.average(residual, weights=1 / (noise + 0.1))
    scatter = np.average((residual - centre) ** 2 - noise, weights=1 / (noise + 0.1) ** 2)
    spread = max(scatter, 0.04) + 1 / np.sum(1 / noise)
    shrunk = common + centre + (residual - centre) * spread / (spread + noise)
    return np.maximum(np.expm1(shrunk), 0) / size, freedom + 2 / spread
