"""The one baseline: what a series usually has in a bin, and how far it strays from that.

As in outbreak surveillance (Farrington; Noufaily et al.), a count is negative binomial, and is
predicted from a short history with the bursts in it left out. The series may be words, themes or
tracked queries.
"""

from typing import NamedTuple

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Array, Bools, Floats, Ints
from wadai.core.kernels import kernel
from wadai.detect.history import History


class Cells(NamedTuple):
    """Counts of series in bins, in order of series and bin. Absent cells are zero."""

    series: Ints
    bins: Ints
    counts: Floats


class Baseline(NamedTuple):
    """An item for each cell that was asked for. Rates are for one unit of exposure."""

    usual: Floats  # the rate of the history, with the habits of the clock and the week
    present: Floats  # the rate of the bins just before, if that is higher
    doubt: Floats  # the rate's relative variance
    dispersion: Floats  # variance = mean + dispersion · mean²
    freedom: Floats  # the degrees of freedom behind the dispersion

    def take(self, cells: Array) -> "Baseline":
        return Baseline(*(column[cells] for column in self))


class Estimates(NamedTuple):
    """What each series says of itself. A run is one series in one period."""

    cells: Floats  # cells × (usual, present, doubt, the periods that are like its own)
    run: Ints  # by cell
    moments: Floats  # runs × `_moments` of periods, and of bins
    period: Ints  # by run

    @property
    def present(self) -> Floats:
        return self.cells[:, 1]

    def only(self, cells: Array) -> "Estimates":
        """Keep some cells. The others still inform their dispersions."""
        return self._replace(cells=self.cells[cells], run=self.run[cells])


def predict(cells: Cells, wanted: Bools, history: History, least_ratio: float = 0) -> Floats:
    """Return a row of estimates for each wanted cell, from its own series alone.

    For a cell that is under `least_ratio` times its rate, that rate may be given too low.
    """
    estimates = np.empty((np.count_nonzero(wanted), 10))
    settings = (
        parameters.PRESENT,
        parameters.OUTLIER_RATIO,
        parameters.UNSEEN,
        parameters.PRIOR_WEIGHT,
        float(least_ratio),
    )
    _predict(cells.series, cells.bins, cells.counts, wanted, history, *settings, estimates)
    return estimates


def by_runs(rows: Floats, series: Ints, period: Ints) -> Estimates:
    """Gather what `predict`'s rows say of a dispersion, for each series in each period."""
    changes = (np.diff(series, prepend=-1) != 0) | (np.diff(period, prepend=-1) != 0)
    run, first = np.cumsum(changes) - 1, np.flatnonzero(changes)
    # The bins of a day each have their own history, and so add up what they know.
    n_bins = np.bincount(run)
    own, mean, freedom = (np.bincount(run, moment) for moment in rows.T[7:])
    moments = np.column_stack([rows[first, 4:7], own / n_bins, mean / n_bins, freedom])
    return Estimates(rows[:, :4], run, moments, period[first])


def pool(*parts: Estimates) -> Baseline:
    """Complete some estimates: each dispersion moves towards those of series of like size.

    Only cells of one period inform each other, so that nothing later has a say.
    """
    cells, run, moments, period = map(np.concatenate, zip(*parts, strict=True))
    sizes = np.array([(len(part.run), len(part.period)) for part in parts])
    run += np.repeat(np.cumsum(sizes[:, 1]) - sizes[:, 1], sizes[:, 0])
    of_days, of_bins = (_shrink(some, period) for some in (moments.T[:3], moments.T[3:]))
    dispersion, freedom = np.where(of_days[0] > of_bins[0], of_days, of_bins)[:, run]
    usual, present, doubt, n_alike = cells.T
    return Baseline(
        usual, present, doubt + dispersion / np.maximum(n_alike, 1), dispersion, freedom
    )


def _shrink(moments: Floats, period: Ints) -> Floats:
    """Return dispersions and their freedom, having weighed in those of like size and period."""
    own, mean, freedom = moments
    # Counts of about one say little of a dispersion, however many they are.
    weight = freedom * np.square(mean / (mean + 1)) + 1e-9
    size = np.digitize(mean, [1, 10])
    group = 3 * period + size
    total = np.bincount(group, weight)[group]
    common = np.bincount(group, weight * own)[group] / total
    others = np.bincount(group, freedom)[group] - freedom
    prior = np.minimum(others, parameters.PRIOR_WEIGHT)
    shrunk = (weight * own + prior * common) / (weight + prior)
    # Past 1, counts are mostly zero with a few clumps: small bursts, and no part of what is usual.
    return np.array([shrunk.clip(0, 1), freedom + prior])


@kernel
def usual_rate(counts: Floats, exposure: Floats, outlier_ratio: float) -> tuple[float, float]:
    """Return the sums of counts and exposure without bursts, and zero the exposure of those.

    A burst is above `outlier_ratio` times the rate of the others, by more than chance.
    """
    while True:
        seen, exposed, settled = 0.0, 0.0, True
        for i in range(counts.size):
            seen, exposed = seen + counts[i], exposed + exposure[i]
        for i in range(counts.size):
            if counts[i] > outlier_ratio and exposed > 2 * exposure[i]:
                bound = outlier_ratio * exposure[i] * (seen - counts[i]) / (exposed - exposure[i])
                if counts[i] > bound + np.sqrt(bound) + outlier_ratio:
                    counts[i] = exposure[i] = 0
                    settled = False
        if settled:
            return seen, exposed


@kernel
def _gather(
    places: Ints, counts: Floats, exposure: Floats, out: Floats, outlier_ratio: float
) -> tuple[float, float]:
    """Copy the counts and exposure at `places` to the rows of `out`, and return `usual_rate`."""
    out[:] = 0
    for i, place in enumerate(places):
        if place >= 0 and exposure[place] > 0:
            out[0, i], out[1, i] = counts[place], exposure[place]
    return usual_rate(out[0], out[1], outlier_ratio)


@kernel
def _moments(sample: Floats, alike: Bools, out: Floats) -> None:
    """Fill `out` with the dispersion, mean and freedom of counts (row 0) over exposure (row 1).

    The `alike` ones and the others each have their own rate, as weekdays and weekends do.
    """
    excess = information = freedom = n = 0.0
    for side in (True, False):
        seen = exposed = size = 0.0
        for i in range(alike.size):
            if alike[i] == side and sample[1, i] > 0:
                seen, exposed, size = seen + sample[0, i], exposed + sample[1, i], size + 1
        for i in range(alike.size):
            if alike[i] == side and sample[1, i] > 0 and seen > 0:
                mean, rest = seen * sample[1, i] / exposed, 1 - sample[1, i] / exposed
                excess += (sample[0, i] - mean) ** 2 / mean - rest
                information += mean * rest
        freedom, n = freedom + max(size - 1, 0), n + size
    out[0], out[1], out[2] = excess / (information + 1), sample[0].sum() / max(n, 1), freedom


@kernel
def _weekly_rate(places: Ints, counts: Floats, exposure: Floats) -> float:
    """Return the lower median of two to four rates, so that one repeat is not yet a habit."""
    lowest, second, n = np.inf, np.inf, 0
    for place in places:
        if place >= 0 and exposure[place] > 0:
            rate, n = counts[place] / exposure[place], n + 1
            lowest, second = min(lowest, rate), min(second, max(lowest, rate))
    return 0.0 if n < 2 else lowest if n == 2 else second


@kernel
def _same_time(history: History, periods: Ints, slot: int, out: Ints) -> Ints:
    """Return, in `out`, the bins at one time of day in some periods."""
    for i, period in enumerate(periods):
        place = history.origins[period] + slot
        inside = period >= 0 and history.starts[period] <= place < history.starts[period + 1]
        out[i] = place if inside else -1
    return out[: periods.size]


@kernel
def _predict(
    series: Ints,
    bins: Ints,
    counts: Floats,
    wanted: Bools,
    history: History,
    n_present: int,
    outlier_ratio: float,
    unseen: float,
    prior_weight: float,
    least_ratio: float,
    out: Floats,
) -> None:
    """Fill a row for each wanted cell: the `Estimates` of it, then two sets of `_moments`."""
    exposure, width = history.exposure, max(history.references.shape[1], n_present, 4)
    by_bin, by_period = np.zeros(exposure.size), np.zeros(history.origins.size)
    period_exposure = np.zeros(by_period.size)
    for t in range(exposure.size):
        period_exposure[history.period[t]] += exposure[t]
    sample, places, alike = (
        np.zeros((2, width)),
        np.zeros(width, np.int64),
        np.zeros(width, np.bool_),
    )
    # A weekday says less of a weekend, or the reverse, and less still of one hour in it.
    has_slots = by_period.size < by_bin.size
    unlike, seen, exposed = 0.25 if has_slots else 0.5, 0.0, 0.0
    row = start = 0
    while start < series.size:
        stop = start
        while stop < series.size and series[stop] == series[start]:
            if exposure[bins[stop]] > 0:
                by_bin[bins[stop]] = counts[stop]
                by_period[history.period[bins[stop]]] += counts[stop]
            stop += 1
        latest, level, evidence = -1, 0.0, 0.0
        for cell in range(start, stop):
            if not wanted[cell]:
                continue
            t = bins[cell]
            period = history.period[t]
            references, slot = history.references[period], t - history.origins[period]
            if period == latest:
                for column in range(4, 7):  # a slice's assignment takes seconds to compile
                    out[row, column] = out[row - 1, column]
            else:
                for i, other in enumerate(references):
                    alike[i] = history.weekend[other] == history.weekend[period]
                seen, exposed = _gather(
                    references, by_period, period_exposure, sample, outlier_ratio
                )
                _moments(sample, alike, out[row, 4:7])
                latest, level, evidence = period, (seen + unseen) / exposed, seen + unseen

            # The same time of day, which the whole days' level steadies where it has few counts.
            if has_slots:
                same = _same_time(history, references, slot, places)
                seen, exposed = _gather(same, by_bin, exposure, sample, outlier_ratio)
                _moments(sample, alike, out[row, 7:])
            else:
                for column in range(4, 7):
                    out[row, column + 3] = out[row, column]
            weight = min(prior_weight, evidence)
            usual = (seen + weight) / (exposed + weight / level)
            if counts[cell] < least_ratio * usual * exposure[t]:  # what follows only raises it
                out[row, 0], out[row, 1], row = usual, usual, row + 1
                continue
            own_seen = own_exposed = out[row, 3] = 0.0
            for i in range(references.size):
                own_seen += alike[i] * sample[0, i]
                own_exposed += alike[i] * sample[1, i]
                out[row, 3] += (1.0 if alike[i] else unlike) * (sample[1, i] > 0)
            usual = max(usual, (own_seen + weight) / (own_exposed + weight / usual))
            same = _same_time(history, history.same_weekdays[period], slot, places)
            usual = max(usual, _weekly_rate(same, by_bin, exposure))
            out[row, 0], out[row, 2] = usual, 1 / min(seen + weight, evidence)

            for i in range(n_present):
                t = places[i] = history.previous[t] if t >= 0 else -1
            seen, exposed = _gather(places[:n_present], by_bin, exposure, sample, outlier_ratio)
            out[row, 1] = max(usual, seen / exposed) if exposed > 0 else usual
            row += 1
        for cell in range(start, stop):
            by_bin[bins[cell]] = by_period[history.period[bins[cell]]] = 0
        start = stop
