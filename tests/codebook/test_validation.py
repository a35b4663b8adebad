import numpy as np
import polars as pl
import pytest
from scipy.stats import beta
from sklearn.metrics import cohen_kappa_score, f1_score, precision_score, recall_score

from wadai.codebook.agreement import agreement
from wadai.codebook.sampling import allocate, draw_sample
from wadai.codebook.validation import estimate, rate

N = 20_000


def verdicts_of(**found):
    tables = (pl.DataFrame({"row": np.flatnonzero(v), "category": k}) for k, v in found.items())
    return pl.concat(tables).with_columns(member=True)


def test_a_sample_covers_rare_categories_and_its_weights_add_up():
    rows, counted = np.arange(N), np.arange(N) % 10 > 0
    common, rare = counted & (rows < 5000), counted & (rows < 60)
    verdicts = verdicts_of(common=common, rare=rare)
    drawn, weights = draw_sample(verdicts, counted, 300, np.random.default_rng(0))
    assert len(set(drawn)) == 300 and counted[drawn].all() and rare[drawn].sum() == 40
    for posts in (counted, common, rare):
        assert weights[posts[drawn]].sum() == pytest.approx(posts.sum())
    assert abs(np.corrcoef(weights, np.arange(300))[0, 1]) < 0.15  # the order tells nothing
    for size, expected in ((2, 2), (10 * N, counted.sum())):
        drawn, weights = draw_sample(verdicts, counted, size, np.random.default_rng(0))
        assert len(set(drawn)) == expected and weights.sum() == pytest.approx(counted.sum())


def test_what_is_not_reserved_goes_in_proportion():
    assert allocate(np.array([6000, 3000, 100, 3]), 103).tolist() == [60, 30, 10, 3]


def test_estimates_are_the_weighted_ones():
    random = np.random.default_rng(0)
    truth, found = random.random((2, 300)) < [[0.4], [0.3]]
    weight = np.where(found, 2, random.choice([5, 20], 300))
    rated = estimate(truth * 1.0, found, weight, weight[found].sum(), weight.sum(), random)
    for name, score in (("precision", precision_score), ("recall", recall_score), ("f1", f1_score)):
        assert rated[name] == pytest.approx(score(truth, found, sample_weight=weight))
    assert rated["corrected"] == pytest.approx(np.average(truth, weights=weight))


def test_equal_weights_give_jeffreys_interval_and_a_census_gives_none():
    truth, random = (np.arange(40) < 6) * 1.0, np.random.default_rng(0)
    drawn = np.quantile(rate(truth, np.full(40, 1e4), 400_000, random), [0.025, 0.975])
    assert drawn == pytest.approx(beta.ppf([0.025, 0.975], 6.5, 34.5), abs=0.01)
    assert set(rate(truth, np.ones(40), 40, random)) == {0.15}


def test_a_category_without_coded_posts_has_no_precision():
    rated = estimate(
        np.zeros(50), np.zeros(50, bool), np.full(50, 20), 10, 1000, np.random.default_rng(0)
    )
    assert "precision" not in rated and "recall" not in rated
    assert rated["corrected_low"] < rated["share"] == rated["corrected"] < rated["corrected_high"]


def test_intervals_cover_the_truth_although_the_model_is_biased():
    random = np.random.default_rng(0)
    truth = random.random(N) < 0.15
    found = random.random(N) < np.where(truth, 0.6, 0.02)
    verdicts, counted = verdicts_of(a=found, b=np.arange(N) < 300), np.ones(N, bool)
    true = {
        "corrected": truth.mean(),
        "precision": truth[found].mean(),
        "recall": found[truth].mean(),
    }
    covered = dict.fromkeys(true, 0)
    for _ in range(300):
        rows, weights = draw_sample(verdicts, counted, 400, random)
        rated = estimate(truth[rows] * 1.0, found[rows], weights, found.sum(), N, random)
        for name, value in true.items():
            covered[name] += rated[f"{name}_low"] <= value <= rated[f"{name}_high"]
    assert found.mean() < 0.75 * truth.mean()
    assert all(0.92 <= n / 300 <= 0.98 for n in covered.values()), covered


def naive_alpha(codes):
    units = [row[~np.isnan(row)] for row in codes if (~np.isnan(row)).sum() > 1]
    values = np.concatenate(units)
    observed = sum((unit[:, None] != unit).sum() / (len(unit) - 1) for unit in units) / len(values)
    return 1 - observed / ((values[:, None] != values).sum() / len(values) / (len(values) - 1))


@pytest.mark.parametrize("n_coders", [2, 3])
def test_agreement_matches_the_textbook(n_coders):
    random = np.random.default_rng(0)
    codes = ((random.random((150, 1)) < 0.3) ^ (random.random((150, n_coders)) < 0.1)) * 1.0
    codes[random.random(codes.shape) < 0.2] = np.nan
    rated = agreement(codes, random)
    assert rated["alpha_low"] < rated["alpha"] < rated["alpha_high"]
    assert rated["alpha"] == pytest.approx(naive_alpha(codes))
    assert ("kappa" in rated) == (n_coders == 2)
    if n_coders == 2:
        first, second = codes[~np.isnan(codes).any(axis=1)].T
        assert rated["kappa"] == pytest.approx(cohen_kappa_score(first, second))
        assert rated["agreement"] == pytest.approx((first == second).mean())
        assert rated["coded_twice"] == len(first)
