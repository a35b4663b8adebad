from copy import deepcopy

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from wadai import WadaiError
from wadai.models.tagged.model import CDTM, NATM, CorrLDA

MODELS = [CorrLDA, NATM, CDTM]
SUBJECTS = "abcde"


def planted(n, seed):
    """Documents on one of five subjects each, tagged with it and with two tags of no meaning."""
    random = np.random.default_rng(seed)
    subjects = random.choice(list(SUBJECTS), n)
    documents = [[f"{s}{i}" for i in random.integers(12, size=20)] for s in subjects]
    tags = [[s.upper(), *random.choice(["x", "y", "z"], 2, replace=False)] for s in subjects]
    return documents, tags


@pytest.fixture(scope="module", params=MODELS)
def model(request):
    documents, tags = planted(300, 0)
    return request.param(5, random_state=1).fit(documents, tags=tags)


@parametrize_with_checks([kind(3, n_sweeps=6, n_jobs=1) for kind in MODELS])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_a_topic_has_the_tag_of_its_words(model):
    words, tags = model.top_words(12)["words"], model.top_tags(1)["tags"]
    assert sorted(tags.explode()) == list(SUBJECTS.upper())
    for topic_words, (tag,) in zip(words, tags, strict=True):
        assert {word[0] for word in topic_words} == {tag.lower()}


def test_tags_are_predicted_for_new_documents(model):
    documents, tags = planted(50, 1)
    predicted = model.predict_tags(documents, n=2)
    assert predicted["tags"].list.first().to_list() == [own[0] for own in tags]
    assert_allclose(model.tag_probabilities(documents).sum(axis=1), 1, rtol=1e-5)


def test_words_can_be_forgotten(model):
    smaller = deepcopy(model)
    smaller.keep_words(word for word in model.vocabulary_ if word != "a0")
    assert smaller.vocabulary_ == model.vocabulary_[1:]
    rest = model.components_[:, 1:]
    assert_allclose(smaller.components_, rest / rest.sum(axis=1, keepdims=True), rtol=1e-5)
    assert smaller.predict_tags([["a0", "a1", "a2"]], n=1)["tags"].to_list() == [["A"]]


def test_noise_is_told_from_relevant_tags(model):
    assert set(model.noise_tags().filter(pl.col("lift") < 1.5)["tag"]) == set("xyz")
    noise = dict(model.noise_tags().select("tag", "noise").rows())
    assert max(noise[tag] for tag in SUBJECTS.upper()) < 0.2
    if isinstance(model, CorrLDA):
        assert max(noise.values()) == pytest.approx(0)
    elif isinstance(model, NATM):
        assert min(noise[tag] for tag in "xyz") > 0.5


@pytest.mark.parametrize("kind", [NATM, CDTM])
def test_a_tag_on_the_wrong_document_is_noise(kind):
    random = np.random.default_rng(0)
    subject = np.arange(2000)[:, None] % 20
    words = (np.arange(200) // 10 == subject) * random.poisson(3, (2000, 200))
    own = np.arange(100) // 5 == subject
    tags = random.random(own.shape) < np.where(own, 0.6, 0.008)
    model = kind(30, gamma=0.01, random_state=0).fit(words, tags=tags)
    relevance = model.tag_relevance_.toarray()
    assert np.mean(relevance[tags & ~own] < 0.5) > 0.85
    assert np.mean(relevance[tags & own] > 0.5) > 0.95


def test_a_tag_is_scored_without_itself():
    documents, tags = planted(300, 0)
    tags[0].append("unique")
    model = CorrLDA(5, random_state=0).fit(documents, tags=tags)
    column = model.tag_vocabulary_.index("unique")
    in_sample = model.document_topics_[0] @ model.tag_components_[:, column]
    assert model.tag_scores_[0, column] == pytest.approx(in_sample / 101, rel=0.2)


def test_a_loaded_model_answers_alike(model, tmp_path):
    model.save(tmp_path / "model.npz")
    loaded, documents = type(model).load(tmp_path / "model.npz"), planted(10, 2)[0]
    assert loaded.predict_tags(documents).equals(model.predict_tags(documents))
    assert loaded.noise_tags().equals(model.noise_tags())


def test_every_document_gets_a_finite_row(model):
    shares = model.transform([[], ["unknown"], ["a1"], ["b2"] * 5000])
    assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    assert_allclose(shares[:2], [model.topic_weights_] * 2, rtol=1e-5)


def test_tags_may_be_a_matrix_and_those_without_words_are_ignored():
    counts, tags = np.array([[3, 0], [0, 0], [0, 3]]), sparse.eye_array(3)
    model = NATM(2, random_state=0).fit(counts, tags=tags)
    assert sorted(model.noise_tags()["tag"]) == [0, 2]
    assert model.top_tags().schema["tags"] == pl.List(pl.Int64)


def test_held_out_words_favour_the_planted_number_of_topics():
    (documents, tags), held_out = planted(300, 0), planted(100, 1)[0]
    fits = {k: CorrLDA(k, random_state=1).fit(documents, tags=tags) for k in (2, 5, 20)}
    assert min(fits, key=lambda k: fits[k].perplexity(held_out)) == 5
    assert fits[5].perplexity(held_out * 10) == pytest.approx(fits[5].perplexity(held_out))
    assert CDTM(1).fit(np.ones((9, 20))).perplexity(np.ones((3, 20))) == pytest.approx(20)


def test_thousands_of_tags_on_two_words_do_not_overflow():
    model = CorrLDA(3, n_sweeps=9, random_state=0).fit([["a", "b"]], tags=[["t"] * 5000])
    assert np.isfinite(model.tag_scores_.data).all()
    assert_array_equal(model.tag_components_, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NATM(2).fit([["a"], ["b"]], tags=[["t"]]), "2 documents but 1 rows of tags"),
        (lambda: NATM(2).fit([["a"], ["b"]], tags=["t", "u"]), "plain strings"),
        (lambda: NATM(2).fit([["a"], ["b"]], [["t"], ["u"]]), "tags="),
        (lambda: NATM(2).fit([["a"]]).top_tags(), "without tags"),
        (lambda: NATM(0).fit([["a"]]), "n_topics"),
        (lambda: NATM(70_000).fit([["a"]]), "at most"),
        (lambda: NATM(2, gamma=0).fit([["a"]]), "gamma"),
        (lambda: NATM(2).fit(np.array([[2.0**31]])), "sample"),
        (lambda: NATM(2).fit([["a"]]).score([["a"]]), "two known words"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(WadaiError, match=message):
        call()
