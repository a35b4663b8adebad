import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from wadai import WadaiError
from wadai.models.base import TopicModel
from wadai.models.lda import topics as lda
from wadai.models.lda.model import SparseLDA

PUBLISHED = {"n_sweeps": 0, "n_steps": 150, "batch_size": 50, "max_length": None}


def planted(n, subjects="abcde", length=12, seed=0):
    random = np.random.default_rng(seed)
    return [
        [f"{s}{i}" for i in random.integers(10, size=length)]
        for s in random.choice(list(subjects), n)
    ]


def subjects_of(model):
    return ["".join(sorted({word[0] for word in words})) for words in model.top_words(10)["words"]]


@pytest.fixture(scope="module")
def model():
    return SparseLDA(5, n_sweeps=60, random_state=0).fit(planted(300))


@parametrize_with_checks([SparseLDA(3, n_sweeps=6, max_length=200)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("settings", [{}, PUBLISHED], ids=["default", "published"])
@pytest.mark.parametrize("length", [12, 80])
def test_planted_topics_are_found(settings, length):
    model = SparseLDA(12, random_state=0, **settings).fit(planted(200, length=length))
    assert set(subjects_of(model)) >= set("abcde")
    assert model.perplexity(planted(50, length=length, seed=1)) < 12


def test_with_few_documents_a_topic_the_start_gives_every_subject_its_own():
    counts = np.random.default_rng(0).poisson(np.kron(np.eye(60), np.full((4, 10), 8)))
    model = SparseLDA(60, n_sweeps=1, random_state=0).fit(counts)
    subjects = np.array(model.top_words(10)["words"].to_list()) // 10
    assert sorted(subjects.tolist()) == [[subject] * 10 for subject in range(60)]


def test_alpha_follows_how_common_a_topic_is():
    model = SparseLDA(2, random_state=0).fit(planted(400, "aaaab"))
    assert subjects_of(model) == ["a", "b"]
    assert model.alpha_[0] / model.alpha_[1] == pytest.approx(4, rel=0.3)
    assert_allclose(model.topic_weights_, [0.8, 0.2], atol=0.05)


def test_every_document_has_a_row_that_sums_to_one(model):
    documents = [[], ["c1"], ["unknown"], ["a1", "a2"] * 10 + ["b1", "b2"] * 5]
    mixtures, shares = model.transform(documents), model.topic_shares(documents).toarray()
    a, b, c = map(subjects_of(model).index, "abc")
    assert mixtures.dtype == shares.dtype == np.float32
    assert_allclose(mixtures.sum(axis=1), 1, rtol=1e-6)
    assert_allclose(mixtures[[0, 2]], [model.alpha_ / model.alpha_.sum()] * 2, rtol=1e-6)
    assert_allclose(shares.sum(axis=1), [0, 1, 0, 1], rtol=1e-6)
    assert_allclose([shares[1, c], shares[3, a], shares[3, b]], [1, 2 / 3, 1 / 3], atol=0.01)


def test_perplexity_is_for_one_word(model):
    documents = planted(40, seed=2)
    assert model.perplexity(documents * 10) == pytest.approx(model.perplexity(documents))
    even = np.ones((30, 20))
    assert SparseLDA(1).fit(even).perplexity(even) == pytest.approx(20)


def test_a_word_is_not_scored_by_itself(model):
    alone = [[word] for word in model.vocabulary_]
    assert model.perplexity(alone) == pytest.approx(50, rel=0.05)


@pytest.mark.parametrize("settings", [{"n_sweeps": 10}, {**PUBLISHED, "n_steps": 5}])
def test_the_same_seed_gives_the_same_model_on_any_threads_and_after_saving(settings, tmp_path):
    counts = np.random.default_rng(0).poisson(0.3, (600, 400))
    assert counts.sum() > lda.TOKENS_FOR_THREADS
    one, three = (SparseLDA(30, random_state=4, n_jobs=n, **settings).fit(counts) for n in (1, 3))
    three.save(tmp_path / "model.npz")
    loaded = SparseLDA.load(tmp_path / "model.npz")
    assert_array_equal(one.components_, loaded.components_)
    assert_array_equal(one.transform(counts), loaded.transform(counts))
    assert_array_equal(one.partial_fit(counts).components_, loaded.partial_fit(counts).components_)


def test_partial_fit_learns_new_words_and_keeps_the_topics_numbers():
    model = SparseLDA(3, random_state=0).fit(planted(200, "aaabbbc"))
    before = subjects_of(model)
    model.partial_fit(planted(100, "af", seed=1))
    after = subjects_of(model)
    assert after[:2] == before[:2]
    assert "f" in after[2]
    assert model.word_topic_counts_.sum() == pytest.approx(300 * 12, rel=1e-3)


def test_partial_fit_takes_a_wider_matrix_and_an_empty_batch():
    model = SparseLDA(2, n_sweeps=10, random_state=0).fit(np.ones((5, 3)))
    model.partial_fit(np.zeros((2, 3))).partial_fit(np.array([[0, 0, 0, 50]]))
    assert model.components_[:, 3].max() > 0.5


def test_huge_counts_neither_overflow_nor_drown_the_rest():
    counts = np.kron(np.eye(2), np.full((20, 3), 9))
    counts[0, :3] = 2**40, 2**32, 2**25
    model = SparseLDA(3, n_sweeps=20, random_state=0).fit(counts)
    assert model.word_topic_counts_.sum() == pytest.approx(20_000 + 39 * 27, rel=1e-3)
    assert np.isfinite(model.score(counts))


def test_a_large_corpus_is_thinned_from_its_longest_documents(monkeypatch):
    monkeypatch.setattr(lda, "MOST_TOKENS", 1000)
    model = SparseLDA(2, n_sweeps=4).fit(np.diag([100, 200, 5000, 9000]))
    assert_allclose(model.word_topic_counts_.sum(axis=1), [100, 200, 350, 350], rtol=1e-5)


def test_top_words_agree_with_the_dense_topics(model):
    ids, probabilities = model.top_word_ids(50)
    assert_array_equal(np.sort(ids), np.tile(np.arange(50), (5, 1)))
    assert_allclose(probabilities, TopicModel.top_word_ids(model, 50)[1])
    assert_allclose(probabilities, np.take_along_axis(model.components_, ids, 1))
    assert_allclose(model.components_.sum(axis=1), 1)


def test_ten_thousand_topics_never_need_a_dense_matrix(model):
    counts = sparse.random_array((3000, 20_000), density=5e-4, format="csr", rng=0).ceil()
    tracemalloc.start()
    large = SparseLDA(10_000, n_sweeps=5, n_steps=1, random_state=0).fit(counts)
    shares, words, score = large.topic_shares(counts), large.top_words(), large.score(counts[:50])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000 * 20_000 / 4
    assert (shares.shape, len(words), score < 0) == ((3000, 10_000), 10_000, True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_topics": 0}, "n_topics must be"),
        ({"n_steps": -1}, "n_steps must be"),
        ({"n_sweeps": 0}, "both 0"),
        ({"beta": 0}, "beta must be"),
        ({"step_decay": 2}, "step_decay"),
        ({"n_jobs": 0}, "cannot be 0"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(WadaiError, match=message):
        SparseLDA(**settings).fit(np.ones((3, 3)))


def test_documents_without_words(model):
    with pytest.raises(WadaiError, match="no words"):
        SparseLDA().fit(np.zeros((3, 3)))
    with pytest.raises(WadaiError, match="known word"):
        model.score([["unknown"]])
