import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from planted_categories import CODEBOOK, FILLER, SUBJECTS, planted
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from wadai.codebook import evidence, kernels
from wadai.codebook.estimator import Categorizer
from wadai.codebook.texts import Texts
from wadai.core.errors import WadaiError

POSTS = planted()
TRUTH = POSTS.select(list(SUBJECTS)).to_numpy()


@pytest.fixture(scope="module")
def model():
    return Categorizer(CODEBOOK).fit(POSTS["text"])


def texts_with(words, n, seed=0):
    """Return `n` texts that have `words` at their start, and then filler."""
    random = np.random.default_rng([seed, n])
    return [" ".join([words, *random.choice(FILLER, 5, False)]) for _ in range(n)]


def test_it_finds_planted_posts_that_have_no_seed_in_several_categories_or_none(model):
    unseen = planted(seed=1)
    truth, found = unseen.select(list(SUBJECTS)).to_numpy(), model.predict(unseen["text"]) == 1
    by_seeds = model.predict_proba(unseen["text"]) == 1
    assert (by_seeds.sum(axis=0) < 0.75 * truth.sum(axis=0)).all()
    assert ((found & truth).sum(axis=0) > 0.97 * truth.sum(axis=0)).all()
    assert ((found & truth).sum(axis=0) > 0.97 * found.sum(axis=0)).all()
    assert set(found.sum(axis=1)) >= {0, 1, 2}


def test_the_top_words_are_the_planted_ones(model):
    for name, words in model.top_words(6).rows():
        assert len(words) == 6 and all(word[:4] in SUBJECTS[name] for word in words)


def test_a_seed_that_goes_with_nothing_learns_nothing():
    found = Categorizer({"chance": FILLER[0]}).fit_transform(POSTS["text"])[:, 0] >= 0.5
    assert found.tolist() == POSTS["text"].str.contains(FILLER[0]).to_list()


def test_a_seed_in_most_posts_does_not_take_the_rest():
    texts = texts_with("train", 1200) + texts_with("kettle", 800, seed=1)
    assert Categorizer({"trains": "train"}).fit(texts).predict(texts).sum() == 1200


def test_the_other_half_of_a_set_phrase_is_no_evidence():
    texts = texts_with("gun violence", 300) + texts_with("violence", 150) + texts_with("", 2000)
    model = Categorizer({"guns": "gun"}).fit(texts)
    assert model.predict(texts_with("violence", 50, seed=1)).sum() == 0


def test_a_found_text_counts_for_a_word_only_if_it_would_be_found_without_it():
    found, weights = sparse.csr_array([[1, 0, 1], [1, 1, 1]]), np.array([1.0, 1.0, 0.0])
    scores = found @ weights * evidence.length_scale(found)
    assert evidence._confirmed(found, weights, scores, 0.2).tolist() == [1, 1, 2]


def test_a_word_that_mostly_stands_beside_a_seed_is_hidden_there_alone():
    seed, bound, free = 0, 1, 2
    rows = [[3, 4, free, 5, 6, seed, bound]] * 9 + [[bound, 4, 5, 6, 3, free, seed]]
    texts = sparse.csr_array((np.ones(70), np.ravel(rows), np.arange(0, 71, 7)))
    context = evidence.contexts(texts, np.full(7, 100), np.arange(7) == seed)
    assert context.sum(axis=0)[[seed, bound, free]].tolist() == [0, 1, 10]


def test_a_word_that_has_other_company_without_a_seed_brings_in_nothing():
    """Both words come with a seed half the time, but only one stays on the subject without it."""
    subject, rest = ["wall visa", "asylum visa", "wall asylum"], texts_with("", 3000)
    texts = [text for words in subject for text in texts_with(f"{words} dreamers relief", 50)]
    texts += [f"{text} border" for text in texts]
    texts += [f"{text} border" for text in texts_with("relief", 150)]
    texts += texts_with("relief", 150, seed=1)
    model = Categorizer({"immigration": "border"}).fit(texts + rest)
    weight = dict(zip(model.vocabulary_, model.coef_[0], strict=True))
    assert weight["relief"] < weight["dreamer"] / 2


def test_a_text_is_not_scored_by_its_own_rare_words():
    """Were it, all seeded texts would score highly, and vouch for any that share a rare word."""
    others = [f"q{a}{b}k x{a}{b}k" for a in FILLER[:30] for b in "aeiou"]
    seeded = [f"{text} train" for text in others]
    model = Categorizer({"trains": "train"}).fit(seeded + others + texts_with("", 2500))
    assert model.predict(others).sum() == 0


def test_chance_gives_hardly_a_word_a_weight_and_no_score_a_probability():
    random = np.random.default_rng(0)
    matrix = sparse.csr_array(random.random((2000, 300)) < 0.03, dtype=np.float32)
    uses, seeded = np.bincount(matrix.indices), np.arange(1200)
    weights, _ = evidence.learn(matrix, uses, seeded, matrix[seeded], uses < 0, seeded[:0])
    assert (weights > 0).mean() < 0.05
    curve = evidence._calibrate(random.random(6000), random.random(4000), usual=0.6)
    assert curve(np.linspace(0, 1)).max() < 0.25


def test_barred_words_bring_in_nothing_and_accepted_ones_count_as_seeds():
    texts = texts_with("tunnel carriage platform", 20) + texts_with("kettle", 20)
    plain = Categorizer({"trains": "train, railway"}).fit(POSTS["text"])
    table = pl.DataFrame({"category": "trains", "words": "train, railway", "accepted": "kettle"})
    table = table.with_columns(barred=pl.lit("Tunnels, carr*, platform"))
    decided = Categorizer(table).fit(POSTS["text"])
    assert plain.predict(texts)[:, 0].tolist() == [1] * 20 + [0] * 20
    assert decided.predict(texts)[:, 0].tolist() == [0] * 20 + [1] * 20


def test_a_hashtag_that_spells_a_seed_counts_unless_it_does_so_by_chance():
    tags = ["#SaveOurRailway", "#constrained", "#goalless"]
    texts = [*POSTS["text"], *texts_with(tags[0], 2), *texts_with(tags[1], 30), tags[2]]
    assert Categorizer(CODEBOOK).fit(texts).predict(tags).sum(axis=1).tolist() == [1, 0, 0]


def test_seeds_that_match_nothing_or_mislead_are_flagged():
    codebook = CODEBOOK | {"trains": f"train, railway, tunnel, zeppelin, {FILLER[0]}, striker"}
    seeds = Categorizer(codebook).fit(POSTS["text"]).seeds_
    assert dict(seeds.drop_nulls("problem").select("seed", "problem").rows()) == {
        "zeppelin": "matches nothing",
        FILLER[0]: "its posts are unlike those of the other seeds",
        "striker": "its posts are more like those of football",
    }
    has = {w: POSTS["text"].str.contains(w).to_numpy() for w in ("football", "goal")}
    counts = has["goal"].sum(), (has["goal"] & ~has["football"]).sum()
    assert seeds.filter(seed="goal").select("posts", "alone").row(0) == counts


def test_an_exhaustive_codebook_gives_every_text_one_category():
    one = POSTS.filter(TRUTH.sum(axis=1) == 1)
    truth = np.array(list(SUBJECTS))[one.select(list(SUBJECTS)).to_numpy().argmax(axis=1)]
    model = Categorizer(CODEBOOK | {"space": "rocket"}, exhaustive=True).fit(one["text"])
    assert (model.predict(one["text"]) == truth).mean() > 0.98
    np.testing.assert_allclose(model.predict_proba([*one["text"], ""]).sum(axis=1), 1, rtol=1e-5)


def test_japanese_words_learn_from_their_kanji():
    texts = [f"{a}の{b}" for a in ("電車", "駅員") for b in ("車内", "車両", "下車")]
    texts += [f"{a}の{b}" for a in ("野球", "投手") for b in ("球場", "球団", "直球")]
    model = Categorizer({"鉄道": "電車", "野球": "野球"}, exhaustive=True)
    assert model.fit([*texts, "車庫", "球児"]).predict(["車庫", "球児"]).tolist() == [
        "鉄道",
        "野球",
    ]


@pytest.mark.parametrize("exhaustive", [False, True])
def test_few_texts_or_no_matches_are_no_error(exhaustive):
    for texts in (["train"], ["kettle", None, ""], ["train goal"] * 3):
        probabilities = Categorizer(CODEBOOK, exhaustive=exhaustive).fit_transform(texts)
        assert probabilities.shape == (len(texts), 3) and np.isfinite(probabilities).all()
    with pytest.raises(WadaiError, match="no words"):
        Categorizer(CODEBOOK).fit([""])


def test_it_behaves_as_an_estimator(model):
    fresh, texts = clone(model), POSTS["text"].to_list()
    for check in ("no_attributes_set_in_init", "get_params_invariance", "set_params"):
        getattr(estimator_checks, f"check_{check}")("Categorizer", fresh)
    with pytest.raises(NotFittedError):
        fresh.predict(texts)
    pipeline = make_pipeline(fresh.set_params(n_jobs=1), LogisticRegression())
    assert pipeline.fit(texts, TRUTH[:, 0]).score(texts, TRUTH[:, 0]) > 0.98
    np.testing.assert_array_equal(fresh.coef_, model.coef_)
    np.testing.assert_array_equal(model.transform(texts[:5]), model.transform(texts)[:5])
    assert list(model.get_feature_names_out()) == list(SUBJECTS)


def test_what_a_run_needs_does_not_import_scikit_learn():
    modules = ", ".join(f"wadai.codebook.{name}" for name in ("measure", "reading", "validation"))
    code = f"import sys, {modules}; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_a_name_stands_without_its_parts_and_each_word_once():
    vocabulary = pl.Series(["new_york", "new", "york", "rain"])
    parts = pl.DataFrame({"name": [0, 0], "part": [1, 2]})
    texts = Texts(vocabulary, np.array([0, 6, 6, 8]), np.array([3, 0, 1, 2, 3, 1, 2, 2]), parts)
    matrix = texts.matrix(np.array([2, 1, 0]))
    assert (matrix.indptr.tolist(), matrix.indices.tolist()) == ([0, 1, 1, 4], [2, 3, 0, 1])


def test_the_evidence_kernel_matches_its_formula():
    random = np.random.default_rng(0)
    has = sparse.csr_array(random.random((30, 12)) < 0.3)
    own, importance = random.dirichlet([1] * 3, 30).astype("f4"), random.random(12, "f4")
    sizes = np.array([0.5, 0.3, 0.2], "f4")
    out, expected = np.zeros((2, 30, 3), "f4")
    kernels.add_evidence(
        has.indptr, has.indices, importance, own, has.T @ own + sizes, sizes, 0.1, 0.4, out
    )
    for text, word in zip(*has.nonzero(), strict=True):
        others = has.toarray()[:, word] & (np.arange(30) != text)
        q = (own[others].sum(axis=0) + sizes) / (others.sum() + 1)
        expected[text] += (
            importance[word] * ((q - sizes) ** 2).sum() ** 0.4 * np.log(q / sizes + 0.1)
        )
    np.testing.assert_allclose(out, expected, atol=1e-4)


def test_rising_is_isotonic_regression():
    random = np.random.default_rng(0)
    values, weights = random.random(20) + np.arange(20) / 20, random.integers(1, 50, 20)
    expected = IsotonicRegression().fit_transform(np.arange(20), values, sample_weight=weights)
    np.testing.assert_allclose(evidence.rising(values, weights), expected)
