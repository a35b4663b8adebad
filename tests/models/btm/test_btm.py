import subprocess
import sys
from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import wadai
from wadai.core.matrices import canonical
from wadai.core.workers import Workers
from wadai.models.btm import topics as btm
from wadai.models.btm.biterms import Biterms
from wadai.models.btm.kernels import LONGEST_HAND
from wadai.models.btm.trainer import Trainer, draw_segments

SCHEDULES = {
    "default": {},
    "single biterm": {"batch_size": 1, "n_passes": 3},
    "small batches": {"batch_size": 50, "n_passes": 3},
    "mini-batch": {"batch_size": 5000, "n_passes": 5},
    "segments": {"batch_size": 10_000, "segment_size": 500, "n_passes": 5},
}


def planted(n_documents=1500, n_topics=5, seed=0):
    random = np.random.default_rng(seed)
    labels = random.integers(n_topics, size=n_documents)
    words = labels[:, None] * 20 + random.integers(20, size=(n_documents, 6))
    noise = random.integers(20 * n_topics, size=(n_documents, 1))
    rows = np.repeat(np.arange(n_documents), 7)
    return canonical((np.ones(len(rows)), (rows, np.hstack([words, noise]).ravel()))), labels


def naive_biterms(counts):
    biterms = Counter()
    for row in counts.toarray():
        for u, v in combinations(np.flatnonzero(row), 2):
            biterms[u, v] += row[u] * row[v]
    return biterms


def naive_step(word_topics, biterms, alpha, beta, size, n_biterms):
    sizes, statistics = word_topics.sum(axis=0) / 2, np.zeros_like(word_topics)
    mass = 2 * sizes + len(word_topics) * beta
    for (u, v), count in biterms.items():
        r = (sizes + alpha) * (word_topics[u] + beta) * (word_topics[v] + beta) / mass / (mass + 1)
        statistics[[u, v]] += count * r / r.sum()
    return (1 - size) * word_topics + size * n_biterms / sum(biterms.values()) * statistics


@parametrize_with_checks([wadai.BTM(3, n_passes=3, n_jobs=1)])
def test_follows_scikit_learn(estimator, check):
    check(estimator)


def test_counts_each_pair_of_different_words():
    counts, _ = planted(200)
    firsts, seconds, tallies = Biterms.of_documents(counts, 5000, Workers(2)).pairs()
    assert dict(zip(zip(firsts, seconds, strict=True), tallies, strict=True)) == naive_biterms(
        counts
    )


@pytest.mark.parametrize("n_topics", [1, 7, 16, 37])
@pytest.mark.parametrize("segment_size", [1, 10, 400])
def test_steps_match_the_published_update(n_topics, segment_size):
    random = np.random.default_rng(1)
    biterms = list(naive_biterms(planted(100)[0]).items())[: 3 * segment_size]
    expected, alpha = random.gamma(0.5, 4, (100, n_topics)), random.random(n_topics) + 0.1
    trainer, steps = Trainer(expected, alpha, 0.05, Workers(1)), np.array([1.0, 0.5, 0.2])
    for start, size in zip(range(0, len(biterms), segment_size), steps, strict=True):
        segment = dict(biterms[start : start + segment_size])
        expected = naive_step(expected, segment, alpha, 0.05, size, 5000)
    firsts, seconds = np.array([pair for pair, _ in biterms], np.int32).T.copy()
    pairs = firsts, seconds, np.array([count for _, count in biterms], float)
    trainer.step_segments(pairs, np.arange(4) * segment_size, steps, 5000.0)
    assert_allclose(trainer.word_topics, expected, rtol=1e-3, atol=1e-4)
    assert_allclose(trainer.sizes, expected.sum(axis=0) / 2, rtol=1e-3, atol=1e-4)


def test_batches_are_drawn_by_count_and_cut_into_distinct_biterms():
    pairs = np.arange(50), np.arange(50) + 50, np.arange(1.0, 51)
    random = np.random.default_rng(0)
    (firsts, _, counts), bounds = draw_segments(pairs, pairs[2].cumsum(), 200, 1000, 20, random)
    assert counts.sum() == 200_000
    assert np.diff(bounds).max() == 20
    assert all(len(set(part)) == len(part) for part in np.split(firsts, bounds[1:-1]))
    assert_allclose(np.bincount(firsts, counts) / 200_000, pairs[2] / pairs[2].sum(), atol=0.0015)


def test_transform_and_score_follow_the_formulas():
    counts, _ = planted(200)
    model = wadai.BTM(5, random_state=0).fit(counts)
    phi, theta = model.components_, model.topic_weights_
    for row, found in zip(range(30), model.transform(counts), strict=False):
        biterms = naive_biterms(counts[[row]])
        joints = {pair: theta * phi[:, pair[0]] * phi[:, pair[1]] for pair in biterms}
        shares = sum(n * joints[pair] / joints[pair].sum() for pair, n in biterms.items())
        assert_allclose(found, shares / sum(biterms.values()), atol=1e-5)
    biterms = naive_biterms(counts)
    total = sum(n * np.log(theta @ (phi[:, u] * phi[:, v])) for (u, v), n in biterms.items())
    assert model.score(counts) == pytest.approx(total / 2 / sum(biterms.values()), rel=1e-5)


@pytest.mark.parametrize("settings", SCHEDULES.values(), ids=SCHEDULES)
def test_every_schedule_recovers_planted_topics_and_conserves_counts(settings):
    counts, labels = planted()
    model = wadai.BTM(5, random_state=0, **settings).fit(counts)
    assert normalized_mutual_info_score(labels, model.transform(counts).argmax(axis=1)) > 0.97
    n_biterms = sum(naive_biterms(counts).values())
    assert model.word_topic_counts_.sum() == pytest.approx(2 * n_biterms, rel=0.02)


def test_a_corpus_larger_than_a_batch_is_all_learnt(monkeypatch):
    monkeypatch.setattr(btm, "FIRST_BATCH_DOCUMENTS", 100)
    monkeypatch.setattr(btm, "LARGEST_BATCH_PAIRS", 25_000)
    counts, labels = planted(4000)
    model = wadai.BTM(5, random_state=0).fit(counts)
    assert normalized_mutual_info_score(labels, model.transform(counts).argmax(axis=1)) > 0.97
    n_biterms = sum(naive_biterms(counts).values())
    assert model.word_topic_counts_.sum() == pytest.approx(2 * n_biterms, rel=1e-3)


def test_alpha_is_learnt_larger_for_larger_topics():
    counts, labels = planted()
    skewed = counts[(labels == 0) | (np.arange(len(labels)) % 4 == 0)]
    learnt, fixed = (
        wadai.BTM(5, learn_alpha=flag, random_state=0).fit(skewed) for flag in (True, False)
    )
    assert learnt.alpha_[0] > 2 * learnt.alpha_[1:].max()
    assert_array_equal(fixed.alpha_, 10)


def test_empty_lone_and_unknown_documents_get_one_finite_row_each():
    model = wadai.BTM(2, random_state=0).fit([["rain", "flood"], ["goal", "match"]] * 20)
    shares = model.transform([[], ["rain"], ["zzz"], ["goal", "goal"], ["rain", "flood"]])
    assert_allclose(shares.sum(axis=1), [0, 1, 0, 1, 1], atol=1e-6)
    lone = model.topic_weights_ * model.components_[:, model.vocabulary_.index("rain")]
    assert_allclose(shares[1], lone / lone.sum(), atol=1e-6)


def test_perplexity_is_for_each_word():
    counts = sparse.csr_array(np.ones((30, 20)))
    model = wadai.BTM(1).fit(counts)
    assert model.perplexity(counts) == pytest.approx(20, rel=1e-4)
    assert model.perplexity(sparse.vstack([counts] * 10)) == pytest.approx(model.perplexity(counts))


def test_coherence_is_npmi_and_finite_for_missing_words():
    model = wadai.BTM(1).fit([["a", "b"]] * 3 + [["a", "b", "c"]])
    assert model.coherence([["a", "b"], ["a"], ["b"], ["c"]], n=2) == pytest.approx([0])
    assert model.coherence([["a", "b"], ["c"]], n=2) == pytest.approx([1])
    assert model.coherence([["a", "c"]], n=2) == pytest.approx([-1])


def test_the_same_seed_gives_the_same_bits_anywhere(tmp_path):
    counts = canonical(sparse.random_array((3000, 2000), density=0.01, rng=0).ceil())
    one, two = (wadai.BTM(20, n_passes=5, random_state=3, n_jobs=n).fit(counts) for n in (1, 2))
    assert len(Biterms.of_documents(counts, 20, Workers(1)).blocks) > 1
    assert_array_equal(one.components_, two.components_)
    sparse.save_npz(tmp_path / "counts.npz", counts)
    script = (
        "import wadai, scipy.sparse as s;"
        "wadai.BTM(20, n_passes=5, random_state=3).fit(s.load_npz('counts.npz')).save('model')"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert_array_equal(wadai.BTM.load(tmp_path / "model").transform(counts), one.transform(counts))


def test_partial_fit_learns_new_words_and_keeps_topic_numbers():
    model = wadai.BTM(2, random_state=0).fit([["rain", "flood", "river"], ["goal", "match"]] * 200)
    weather = model.transform([["rain", "flood"]]).argmax()
    model.partial_fit([["rain", "typhoon", "levee"]] * 20)
    assert model.transform([["typhoon", "levee"], ["rain", "river"]])[:, weather].min() > 0.9


def test_huge_counts_and_long_documents_stay_finite_and_linear():
    counts = sparse.lil_array((3, 5000))
    counts[0, :2], counts[1, 2:4], counts[2] = 2.0**32, 2.0**25, 1
    assert (
        Biterms.of_documents(canonical(counts[[2]]), 2, Workers(1)).total <= 5000 * LONGEST_HAND / 2
    )
    model = wadai.BTM(3, random_state=0).fit(counts)
    assert_allclose(model.transform(counts).sum(axis=1), 1, atol=1e-4)
    assert model.word_topic_counts_.sum(dtype=float) == pytest.approx(2 * 2.0**64, rel=1e-3)


@pytest.mark.parametrize(
    ("settings", "documents", "message"),
    [
        ({"n_topics": 0}, [["a", "b"]], "n_topics"),
        ({"beta": -1}, [["a", "b"]], "beta"),
        ({"segment_size": 5}, [["a", "b"]], "batch_size"),
        ({}, [["a"], ["b"]], "two different words"),
        ({}, ["plain text"], "split them"),
        ({}, iter([["a", "b"]]), "iterator"),
    ],
)
def test_bad_input_is_named(settings, documents, message):
    with pytest.raises(wadai.WadaiError, match=message):
        wadai.BTM(**settings).fit(documents)


def test_a_damaged_or_foreign_model_file_is_named(tmp_path):
    wadai.BTM(2).fit([["a", "b"]]).save(tmp_path / "model")
    with pytest.raises(wadai.WadaiError, match="holds a BTM"):
        wadai.CorrLDA.load(tmp_path / "model")
    (tmp_path / "model").write_bytes((tmp_path / "model").read_bytes()[:200])
    with pytest.raises(wadai.WadaiError, match="damaged"):
        wadai.BTM.load(tmp_path / "model")


def test_the_jobs_model_is_the_estimators_and_checks_the_width(tmp_path):
    counts = canonical(np.random.default_rng(0).poisson(0.3, (60, 12)))
    plain = btm.BitermTopics(3, random_state=1).fit(counts)
    plain.save(tmp_path / "model")
    for estimator in wadai.BTM(3, random_state=1).fit(counts), wadai.BTM.load(tmp_path / "model"):
        np.testing.assert_array_equal(estimator.transform(counts), plain.transform(counts))
    with pytest.raises(wadai.WadaiError, match="has 12 words"):
        plain.transform(canonical(np.ones((1, 13))))
