from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from wadai import WadaiError
from wadai.models.lda.model import SparseLDA
from wadai.text.corpus import Corpus
from wadai.themes import pools as module
from wadai.themes.pools import assign_pools, find_pools, pool_counts, pool_posts, pool_vocabulary


def corpus_of(posts):
    """A corpus of space-separated words, numbered by first appearance."""
    texts = dict.fromkeys(posts)
    vocabulary = list(dict.fromkeys(" ".join(texts).split()))
    numbers = {text: number for number, text in enumerate(texts)}
    return Corpus(
        vocabulary=pl.Series(vocabulary, dtype=pl.String),
        offsets=np.cumsum([0, *(len(text.split()) for text in texts)]),
        words=np.array([vocabulary.index(word) for word in " ".join(texts).split()], np.int32),
        text=np.array([numbers[post] for post in posts], np.int32),
        **dict.fromkeys(["folder", "fingerprints", "time", "account", "is_repost", "accounts"]),
    )


def stream(n, subjects="abc", seed=0):
    """Posts on one subject each, with none to three hashtags. #all is on every subject."""
    random = np.random.default_rng(seed)
    posts = []
    for subject in random.choice(list(subjects), n):
        words = [f"{subject}{i}" for i in random.integers(8, size=random.integers(6))]
        tags = [f"#{subject}", f"#{subject}", "#all", f"#rare{random.integers(n)}"]
        posts.append(" ".join([*words, *random.choice(tags, random.integers(4), replace=False)]))
    return posts, random.integers(-1, 4, n).astype(np.int32)


def naive_pools(posts, bins, min_posts):
    members = defaultdict(list)
    for number, (post, bin_) in enumerate(zip(posts, bins, strict=True)):
        for hashtag in {word for word in post.split() if word[0] == "#" and bin_ >= 0}:
            members[hashtag, bin_].append(number)
    usable = [any(word[0] != "#" for word in post.split()) for post in posts]
    return {key: own for key, own in members.items() if sum(usable[n] for n in own) >= min_posts}


def keys(corpus, pools):
    return list(zip(corpus.vocabulary.gather(pools.hashtags), pools.bins, strict=True))


def route(posts, bins, n_jobs=1, **settings):
    corpus = corpus_of(posts)
    pools = pool_posts(corpus, bins, **settings)
    words = pool_vocabulary(corpus, pools)
    counts = pool_counts(corpus, pools, words)
    model = SparseLDA(3, n_sweeps=60, random_state=0, n_jobs=n_jobs).fit(counts)
    return corpus, pools, words, counts, model, assign_pools(model, corpus, pools, words, counts)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(module, "WORDS_A_CHUNK", 1500)


@pytest.mark.parametrize("repeats", ["once", "all"])
@pytest.mark.parametrize("min_posts", [1, 10])
def test_pools_are_sums_of_their_posts(min_posts, repeats):
    posts, bins = stream(400)
    posts, bins = posts + posts[:100], np.append(bins, bins[:100])
    corpus, expected = corpus_of(posts), naive_pools(posts, bins, min_posts)
    pools = pool_posts(corpus, bins, min_posts=min_posts, counting="full")
    assert dict(zip(keys(corpus, pools), pools.posts, strict=True)) == {
        key: len(own) for key, own in expected.items()
    }
    words = pool_vocabulary(corpus, pools)
    names = corpus.vocabulary.gather(words)
    counts = pool_counts(corpus, pools, words, repeats=repeats).toarray()
    for key, row in zip(keys(corpus, pools), counts, strict=True):
        texts = [posts[number] for number in expected[key]]
        bag = Counter(" ".join(set(texts) if repeats == "once" else texts).split())
        assert row.tolist() == [bag[name] for name in names]


@pytest.mark.parametrize("counting", ["shared", "full"])
def test_volumes_are_the_published_sum(counting):
    posts, bins = stream(600)
    corpus, pools, _, counts, model, assigned = route(posts, bins, min_posts=10, counting=counting)
    expected = naive_pools(posts, bins, 10)
    n_pools = Counter(number for own in expected.values() for number in own)
    volumes, terms = Counter(), {}
    for (hashtag, bin_), theta in zip(
        keys(corpus, pools), model.topic_shares(counts).toarray(), strict=True
    ):
        size = sum(1 / n_pools[n] if counting == "shared" else 1 for n in expected[hashtag, bin_])
        for topic in np.flatnonzero(theta):
            terms[topic, bin_, hashtag] = size * theta[topic]
            volumes[topic, bin_] += size * theta[topic]
    volumes.update((-1, bin_) for n, bin_ in enumerate(bins) if bin_ >= 0 and n not in n_pools)
    assert {row[:2]: row[2] for row in assigned.volumes.rows()} == pytest.approx(dict(volumes))
    assert {row[:3]: row[3] for row in assigned.hashtags.rows()} == pytest.approx(terms)
    assert set(np.flatnonzero(assigned.topic >= 0)) == set(n_pools)
    if counting == "shared":
        totals = assigned.volumes.group_by("bin").agg(pl.sum("posts")).sort("bin")["posts"]
        assert_allclose(totals, np.bincount(bins[bins >= 0]), rtol=1e-12)


def test_a_post_gets_the_topic_of_its_own_words_in_a_mixed_pool():
    posts, bins = stream(900)
    corpus, _, words, _, model, assigned = route(posts, bins)
    subjects = [
        top[0].lstrip("#")[0]
        for top in model.top_words(1, corpus.vocabulary.gather(words))["words"]
    ]
    mixed = [n for n, post in enumerate(posts) if post.endswith(" #all") and post.count("#") == 1]
    mixed = [n for n in mixed if bins[n] >= 0 and len(posts[n].split()) > 3]
    assert len(mixed) > 15
    assert [subjects[assigned.topic[n]] for n in mixed] == [posts[n][0] for n in mixed]
    assert assigned.weight[mixed].min() > 0.7
    assert_array_equal(assigned.weight > 0, assigned.topic >= 0)
    assert assigned.weight.max() <= 1


def test_threads_and_chunks_do_not_change_the_result(monkeypatch):
    first = route(*stream(500))[-1]
    monkeypatch.setattr(module, "WORDS_A_CHUNK", 10**6)
    second = route(*stream(500), n_jobs=2)[-1]
    assert_array_equal(first.topic, second.topic)
    assert_array_equal(first.weight, second.weight)
    assert first.volumes.equals(second.volumes)
    assert first.hashtags.equals(second.hashtags)


def test_an_update_adds_columns_for_new_words():
    (old, old_bins), (new, _) = stream(400), stream(200, "d")
    _, _, known, _, model, _ = route(old, old_bins)
    corpus = corpus_of(old + new)
    pools = find_pools(corpus, np.repeat([-1, 4], [400, 200]), min_posts=10)
    words = pool_vocabulary(corpus, pools, known)
    assert_array_equal(words[: len(known)], known)
    counts = pool_counts(corpus, pools, words)
    assigned = assign_pools(model.partial_fit(counts), corpus, pools, words, counts)
    assert model.components_[:, corpus.vocabulary.gather(words).index_of("d0")].max() > 0.01
    assert assigned.volumes["posts"].sum() == pytest.approx(200)


def test_an_update_without_hashtags_is_all_unassigned():
    posts, bins = stream(400)
    _, _, words, _, model, _ = route(posts, bins)
    corpus = corpus_of([*posts, "a1 a2"])
    pools = find_pools(corpus, np.repeat([-1, 7], [400, 1]))
    assigned = assign_pools(model, corpus, pools, words, pool_counts(corpus, pools, words))
    assert assigned.volumes.rows() == [(-1, 7, 1)]
    assert assigned.hashtags.is_empty()
    assert (assigned.topic == -1).all()


@pytest.mark.parametrize(("size", "min_posts"), [(4, 3), (7, 5), (30, 10)])
def test_the_default_pool_size_suits_the_stream(size, min_posts):
    posts = [f"word #{tag}" for tag in "abcdef" for _ in range(size)]
    pools = pool_posts(corpus_of(posts), np.zeros(len(posts), np.int32))
    assert (pools.min_posts, pools.n_pooled, pools.default_topics()) == (min_posts, len(posts), 6)


@pytest.mark.parametrize(
    "posts", [["a b"] * 50, ["a #b"] * 50, ["a"] * 2000 + ["a #b #c #d #e"] * 10]
)
def test_too_few_hashtags_suggest_the_default_model(posts):
    with pytest.raises(WadaiError, match=r"too few hashtags.*--model btm"):
        pool_posts(corpus_of(posts), np.zeros(len(posts), np.int32))


def test_long_posts_are_sampled_and_keep_their_shares():
    def post(subject, n):
        return " ".join([f"{subject}{i % 8}" for i in range(200)] + [f"own{n}"])

    posts = [f"{post(s, n)} #{s}{n % 8}" for s in "abc" for n in range(80)]
    posts += [f"{post('aaab'[n % 4], n)} #all" for n in range(12)]
    hashtags = route(posts, np.zeros(len(posts), np.int32))[-1].hashtags
    mixed = hashtags.filter(pl.col("hashtag") == "#all")["posts"].sort(descending=True)
    assert_allclose(mixed[:2], [9, 3], atol=0.3)
