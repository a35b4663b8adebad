"""The ridge solver against a dense one, and verdicts on scores with a known truth."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import roc_auc_score

from wadai.accounts import ridge
from wadai.accounts.verdict import RELIABLE, _auc, judge
from wadai.core.matrices import canonical
from wadai.core.workers import Workers


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    features = ridge.tfidf(canonical(random.poisson(0.4, (60, 40))))
    return features, random.random((4, 60)) < 0.3, random.random((4, 60)) < 0.8


def test_tfidf_matches_scikit_learn():
    counts = canonical(
        np.random.default_rng(0).poisson(0.7, (30, 20)) * (np.arange(30) > 0)[:, None]
    )
    reference = TfidfTransformer(sublinear_tf=True).fit(counts)
    reference.idf_ = np.log(31 / (counts > 0).sum(axis=0))
    assert_allclose(ridge.tfidf(counts).toarray(), reference.transform(counts).toarray(), atol=1e-6)


def test_each_score_comes_from_a_ridge_fit_without_its_fold(problem, monkeypatch):
    monkeypatch.setattr(ridge, "TOLERANCE", 1e-5)
    features, targets, usable = problem
    scores, rows = ridge.cross_fit(*problem, 0.5, 7, Workers(1)), features.toarray()
    shuffled = np.random.default_rng(7).permutation(60)
    for target, known, got in zip(targets, usable, scores, strict=True):
        dealt = sorted(shuffled, key=lambda u: (known[u], target[u]))
        for fold in range(ridge.FOLDS):
            own = np.isin(np.arange(60), dealt[fold :: ridge.FOLDS])
            x, y = rows[known & ~own], target[known & ~own]
            weights = np.linalg.solve(x.T @ x + 0.5 * np.eye(40), x.T @ (y - y.mean()))
            assert_allclose(got[own], rows[own] @ weights, atol=1e-4)


def test_scores_depend_on_neither_threads_nor_other_targets(problem):
    features, targets, usable = problem
    with Workers(2) as workers:
        together = ridge.cross_fit(*problem, 3, 0, workers)
    alone = ridge.cross_fit(features, targets[2:3], usable[2:3], 3, 0, Workers(1))
    assert_array_equal(together[2], alone[0])


def simulate(n, holders, rate, distance, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random(n) < holders
    carriers = truth & (random.random(n) < rate)
    scores = random.normal(size=n) + distance * truth
    return truth, carriers, judge(scores, carriers, np.ones(n, bool), np.zeros(n, bool), np.ones(n))


@pytest.mark.parametrize(
    ("holders", "rate", "distance"), [(0.005, 0.3, 4), (0.1, 0.1, 3), (0.5, 0.3, 5), (0.1, 0.9, 3)]
)
def test_the_threshold_is_near_the_best_for_rare_and_common_attributes(holders, rate, distance):
    truth, carriers, verdict = simulate(50_000, holders, rate, distance)
    predicted = carriers | (verdict.probabilities > 0.5)
    assert verdict.text == RELIABLE
    assert truth[predicted].mean() > 0.85
    assert predicted[truth].mean() > 0.7
    assert verdict.recall == pytest.approx(predicted[truth & ~carriers].mean(), abs=0.1)


@pytest.mark.parametrize(("n", "distance"), [(200, 0), (200, 0.5), (20_000, 0), (20_000, 1.2)])
def test_weak_scores_infer_nothing(n, distance):
    verdicts = [simulate(n, 0.1, 0.5, distance, seed)[2] for seed in range(15)]
    assert all(verdict.probabilities is None for verdict in verdicts)


def test_a_word_that_few_of_a_group_use_does_not_name_the_group():
    verdict = simulate(20_000, 0.1, 0.01, 6)[2]
    assert verdict.probabilities is None
    assert "post alike" in verdict.text


def test_quiet_accounts_get_scores_that_claim_no_more_than_their_posts_show():
    random, everyone = np.random.default_rng(0), np.ones(20_000, bool)
    posts, truth = random.choice([5, 10, 300], 20_000), random.random(20_000) < 0.1
    scores = random.normal(size=20_000) + truth * np.sqrt(posts) / 4
    verdict = judge(scores, truth & (random.random(20_000) < 0.3), everyone, ~everyone, posts)
    assert not np.isnan(verdict.probabilities).any()
    assert verdict.probabilities[posts < 300].mean() == pytest.approx(0.075, abs=0.025)
    assert truth[verdict.probabilities > 0.5].mean() > 0.9
    assert verdict.recall == pytest.approx(1 / 3, abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_half_of_all_accounts_are_found_when_a_quarter_of_them_declare_it(seed):
    random, everyone = np.random.default_rng(seed), np.ones(1200, bool)
    posts, truth = random.integers(97, 101, 1200), random.random(1200) < 0.5
    scores, carriers = random.normal(size=1200) + 3 * truth, truth & (random.random(1200) < 0.25)
    predicted = carriers | (judge(scores, carriers, everyone, ~everyone, posts).probabilities > 0.5)
    assert 2 * (predicted & truth).sum() / (predicted.sum() + truth.sum()) > 0.88


def test_the_area_under_the_curve_matches_scikit_learn():
    random = np.random.default_rng(0)
    scores, carriers = random.integers(9, size=200), random.random(200) < 0.3
    weights = random.random(200) * ~carriers
    expected = roc_auc_score(carriers, scores, sample_weight=weights + carriers)
    assert _auc(scores, carriers, weights) == pytest.approx(expected)


def test_telling_languages_apart_is_no_evidence():
    random = np.random.default_rng(0)
    japanese = random.random(5000) < 0.08
    carriers, scores = (
        japanese & (random.random(5000) < 0.3),
        random.normal(size=5000) + 9 * japanese,
    )
    verdict = judge(scores, carriers, np.ones(5000, bool), japanese, np.ones(5000))
    assert verdict.probabilities is None
    assert verdict.trust == pytest.approx(0.5, abs=0.1)
