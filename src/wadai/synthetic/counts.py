"""Invented series of counts with no bursts in them, for trying the detectors."""

import math
from datetime import timedelta

import numpy as np
import polars as pl

from wadai.core.arrays import Floats
from wadai.synthetic.stream import START


def simulate_counts(
    n_series: int,
    n_bins: int,
    *,
    hours: int = 24,
    sizes: tuple[float, float] = (2, 500),
    dispersions: tuple[float, float] = (0.02, 0.3),
    seed: int = 0,
) -> tuple[pl.Series, Floats, Floats]:
    """Return the times of bins of so many `hours`, and series × bins of counts and of true means.

    Counts are negative binomial. Each series draws its size and dispersion from the given ranges,
    and has daily and weekly cycles of its own; the whole collection also grows and has busy days.
    """
    random = np.random.default_rng(seed)

    def each(low: float, high: float) -> Floats:
        return np.exp(random.uniform(math.log(low), math.log(high), (n_series, 1)))

    clock = np.arange(n_bins) * hours
    day = clock // 24
    mean = each(*sizes) * np.where(day % 7 >= 5, each(0.4, 2), 1)
    mean *= random.lognormal(0, 0.1, (n_series, 7))[:, day % 7]
    mean *= np.geomspace(0.7, 1.4, n_bins) * random.lognormal(0, 0.15, day[-1] + 1)[day]
    if hours < 24:
        mean *= 1 + each(0.4, 0.9) * np.cos((clock - each(10, 22)) * math.tau / 24)
    shape = 1 / each(*dispersions)
    counts = random.poisson(random.gamma(shape, mean / shape)).astype(np.float64)
    step = timedelta(hours=hours)
    return pl.datetime_range(START, START + (n_bins - 1) * step, step, eager=True), counts, mean
