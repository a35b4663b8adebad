"""What each series usually does: its expected count in every bin, and how far it strays.

Counts are negative binomial around exposure × level × habits. A bin is predicted from other bins
alone, with bursts left out, as in outbreak surveillance (Farrington; Noufaily et al.). Arrays here
are bins × series, and the series that are fitted together share what they know of dispersion.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from wadai.core.arrays import Bools, Floats
from wadai.detect.habits import Calendar
from wadai.detect.series import Runs

ROUNDS = 4
SHORT = 14  # fewer bins than this cannot tell a trend from a burst
TINY = 1e-12
OUTLIER_SIZE = 10  # smaller runs are the series' ordinary clumps, and so count as dispersion
OUTLIER_RATIO = 1.5
OUTLIER_CHANCE = 0.005  # that an ordinary series has any outlier
LOST_VARIANCE = 1.1  # makes up for the ordinary bins that are left out as outliers


@dataclass
class Baseline:
    rate: Floats  # bins × series: the expected count for each unit of exposure
    doubt: Floats  # bins × series: the rate's relative variance
    dispersion: Floats  # series
    freedom: Floats  # series: degrees of freedom of the dispersion


def band(mean: Floats, dispersion: Floats, z: float) -> Floats:
    """Return the negative binomial's quantile at normal deviate `z`, by Cornish and Fisher."""
    inflation = 1 + dispersion * mean
    return np.asarray(mean + z * np.sqrt(mean * inflation) + (z * z - 1) / 6 * (2 * inflation - 1))


def fit(
    counts: Floats,
    exposure: Floats,
    usable: Bools,
    calendar: Calendar,
    outlier_size: float = OUTLIER_SIZE,
) -> Baseline:
    """Fit `counts` on the `usable` bins. `exposure` has one column, or one for each series."""
    usable = (usable & (exposure > 0).all(axis=1))[:, None]
    exposure = np.maximum(exposure, TINY)
    level, mean, dispersion = _rough_fit(counts, exposure, usable, calendar)
    doubt = np.zeros_like(mean)
    for _ in range(ROUNDS):
        kept = usable & ~_outliers(counts, mean, dispersion + doubt, outlier_size)
        weight = kept / (1 + dispersion * mean)
        level, mean, doubt = _predict(counts, exposure, weight, level, calendar)
        dispersion, freedom = _dispersion(counts, mean, doubt, kept, dispersion)
    # An unsteady series' dispersion already allows for a weekend that differs.
    doubt += np.maximum(calendar.doubt[:, None] - dispersion / 4, 0)
    return Baseline(mean / exposure, doubt, dispersion, freedom)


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
    # The mean of a short series is still lifted by its burst, but its median error is not.
    lift = np.median((roots / mean)[rows], axis=0)
    level, mean = level * lift, np.square(mean * lift)
    deviation = np.median(np.abs(np.square(roots) - mean)[rows], axis=0)
    mean = np.square(mean)
    size = mean[rows].mean(axis=0)
    # A short series is predicted badly, which is no fault of its dispersion.
    inflation = np.maximum((2 * deviation / 0.6745) ** 2 / (1 + 50 / len(counts) ** 2), 1)
    # A median is worth about a third as many bins as a mean.
    freedom = np.full(size.size, max(usable.sum() - 1, 1) / 3)
    return np.square(np.square(level)), mean, _share(inflation, size, freedom)[0]


def _outliers(counts: Floats, mean: Floats, dispersion: Floats, least: float) -> Bools:
    """Flag runs of high bins that hold a very high one, so that a burst goes with its tail."""
    runs = Runs.where((counts > mean + np.sqrt(mean * (1 + dispersion * mean))).T)
    runs = runs[runs.sum(counts.T) >= least]
    cells = runs.cells[::-1]
    z = -special.ndtri(OUTLIER_CHANCE / len(counts))
    limit = np.maximum(band(mean[cells], dispersion[cells], z), OUTLIER_RATIO * mean[cells])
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
    level = evidence / (around + TINY)
    if len(level) >= SHORT:
        # Leaning on the past where it is higher keeps a series' last busy days from being a burst.
        padding = np.maximum(1 - np.arange(len(level)) / reach, 0.02)[:, None]
        past = (seen_before + padding * seen_after) / (due_before + padding * due_after + TINY)
        level = np.maximum(level, past)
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
    if n_bins < SHORT:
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
    # Errors of prediction are wild when history is short. Those left after each count has had its
    # pull on the mean are tamer, and smaller by a known factor.
    pull = doubt / (1 + previous * mean)
    shrinkage = 1 + pull * mean
    mean = mean * (1 + pull * counts) / shrinkage
    variance = mean * (1 + previous * mean)
    # A dip, such as half a day's outage, says little about how high a series goes.
    error = np.maximum(counts - mean, -3 * np.sqrt(variance))
    weight = kept * np.square(mean / variance)
    information = (weight * np.square(mean)).sum(axis=0) + TINY
    # The longer the tail, the more a high count's own pull hides of it.
    restored = LOST_VARIANCE * shrinkage * (1 + np.minimum(3 * doubt * previous, 1))
    excess = (weight * (restored * np.square(error) - mean)).sum(axis=0)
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
    usual = np.median(own[size >= np.median(size)])
    common = np.log1p(usual * size)
    # The sampling variance of a log variance, which heavy tails add to. Half of it is its bias.
    noise = (2 + 1 / (size + 0.5) + np.minimum(own + usual, 4)) / freedom
    residual = np.log(inflation) + np.minimum(noise / 2, 0.5) - common
    centre = np.average(residual, weights=1 / (noise + 0.1))
    scatter = np.average((residual - centre) ** 2 - noise, weights=1 / (noise + 0.1) ** 2)
    spread = max(scatter, 0.04) + 1 / np.sum(1 / noise)
    shrunk = common + centre + (residual - centre) * spread / (spread + noise)
    return np.maximum(np.expm1(shrunk), 0) / size, 2 / noise + 2 / spread
