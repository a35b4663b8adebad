"""Tail probabilities in logarithms, and control of false discoveries."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from wadai.core import parameters
from wadai.core.arrays import Floats
from wadai.detect.baseline import Baseline


def log_tail(count: ArrayLike, mean: ArrayLike, dispersion: ArrayLike = 0.0) -> Floats:
    """Return log P(X >= count) for a negative binomial of variance mean + dispersion * mean**2.

    Counts may be fractions. A dispersion of zero is the Poisson distribution.
    """
    count, mean = np.asarray(count, np.float64), np.maximum(mean, 1e-100, dtype=np.float64)
    shape = 1 / np.maximum(dispersion, 1e-10, dtype=np.float64)
    tail = _log_beta_integral(np.maximum(count, 1e-100), shape, mean / (mean + shape))
    return np.where(count > 0, tail, 0.0)


def log_predictive_tail(count: Floats, mean: Floats, dispersion: Floats, doubt: Floats) -> Floats:
    """Return `log_tail` for a mean that is only an estimate, of relative variance `doubt`.

    A high count may be luck, or the mean may be `lift` times higher than it seemed. The likeliest
    mixture of the two (Laplace's method) solves a quadratic.
    """
    a, c = dispersion * mean, 1 + doubt * count
    b = 1 - a + doubt * mean
    lift = np.maximum(2 * c / (b + np.sqrt(b * b + 4 * a * c)), 1)
    return np.asarray(log_tail(count, lift * mean, dispersion) - (lift - 1 - np.log(lift)) / doubt)


def log_chance(counts: Floats, mean: Floats, baseline: Baseline) -> Floats:
    """The one test: return log P(a count this high), if its series had only its expected `mean`.

    It allows for doubt about the mean and, for counts large enough to depend on it, the dispersion.
    """
    dispersion, freedom = baseline.dispersion, np.maximum(baseline.freedom, 1)
    tail = log_predictive_tail(counts, mean, dispersion, baseline.doubt)
    beyond_poisson = 1 - 1 / (1 + mean * (dispersion + 1 / parameters.PRIOR_WEIGHT))
    return studentise(tail, freedom / np.maximum(beyond_poisson, 1e-3) ** 2)


def upper_band(mean: Floats, dispersion: Floats) -> Floats:
    """Return the count that 99% of ordinary bins stay under, by Cornish and Fisher's expansion."""
    inflation, z = 1 + dispersion * mean, special.ndtri(0.99)
    return np.asarray(mean + z * np.sqrt(mean * inflation) + (z * z - 1) / 6 * (2 * inflation - 1))


def studentise(log_p: Floats, freedom: ArrayLike) -> Floats:
    """Weaken `log_p` for a variance that was estimated with so many degrees of freedom."""
    z = np.maximum(-special.ndtri_exp(log_p), 0)
    nu = np.asarray(freedom, np.float64)
    tail = _log_beta_integral(nu / 2, np.array(0.5), nu / (nu + z * z)) - np.log(2)
    return np.asarray(np.maximum(tail, log_p))


def q_values(log_p: Floats, n_tests: float) -> Floats:
    """Return Benjamini-Hochberg q-values. The tests left out of `log_p` count as p = 1."""
    order = np.argsort(log_p, kind="stable")
    scaled = np.exp(log_p[order]) * max(n_tests, order.size) / np.arange(1, order.size + 1)
    q = np.empty(order.size)
    q[order] = np.minimum.accumulate(np.minimum(scaled, 1)[::-1])[::-1]
    return q


def _log_beta_integral(a: Floats, b: Floats, x: Floats) -> Floats:
    """The logarithm of the regularised incomplete beta function."""
    a, b, x = np.broadcast_arrays(a, b, x)
    value = special.betainc(a, b, x)
    answer = np.array(np.log(np.maximum(value, 1e-300)))
    far = value < 1e-250
    a, b, x = a[far], b[far], x[far]
    # Where the value underflows, the terms of its series fall almost geometrically.
    first_term = a * np.log(x) + b * np.log1p(-x) - np.log(a) - special.betaln(a, b)
    answer[far] = first_term - np.log1p(-x * (a + b) / (a + 1))
    return answer
