import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from wadai.detect.significance import (
    log_predictive_tail,
    log_tail,
    q_values,
    studentise,
)


@pytest.mark.parametrize("dispersion", [0, 0.01, 0.5, 8])
@pytest.mark.parametrize("mean", [0.001, 3, 400])
@pytest.mark.parametrize("count", [0, 1, 12, 500, 30_000])
def test_the_tail_is_the_sum_of_its_terms(count, mean, dispersion):
    terms = np.arange(count, count + 60_000)
    if dispersion:
        logs = stats.nbinom.logpmf(terms, 1 / dispersion, 1 / (1 + dispersion * mean))
    else:
        logs = stats.poisson.logpmf(terms, mean)
    assert_allclose(log_tail(count, mean, dispersion), special.logsumexp(logs), 1e-5, 1e-6)


def test_fractional_counts_lie_between_their_neighbours():
    assert (np.diff(log_tail(np.arange(0, 2000, 0.25), 2.0, 0.1)) < 0).all()


@pytest.mark.parametrize(("count", "dispersion"), [(40, 0.0), (80, 0.1), (300, 1.0)])
def test_doubt_about_the_mean_is_close_to_averaging_over_it(count, dispersion):
    means, doubt = np.linspace(0.01, 200, 20_000), 0.05
    belief = stats.gamma.logpdf(means, 1 / doubt, scale=10 * doubt) + np.log(means[1] - means[0])
    averaged = special.logsumexp(belief + log_tail(count, means, dispersion))
    assert log_predictive_tail(count, 10.0, dispersion, doubt) == pytest.approx(averaged, abs=0.7)
    assert log_tail(count, 10.0, dispersion) < averaged - 3


def test_studentising_turns_a_normal_tail_into_students():
    z = np.array([0.5, 3, 10, 300])
    assert_allclose(studentise(stats.norm.logsf(z), 7), stats.t.logsf(z, 7), 1e-6)


def test_q_values_match_scipy_with_the_other_tests_at_one():
    p = np.random.default_rng(0).random(50) ** 6
    everything = stats.false_discovery_control(np.concatenate([p, np.ones(150)]))
    assert_allclose(q_values(np.log(p), 200), everything[:50])
