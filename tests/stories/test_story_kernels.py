"""The finder's loops against slow, obvious versions."""

from collections import defaultdict

import numpy as np
import pytest
from stories.planted import FLOOD, chatter, decaying, story, stream

from wadai import Tokenizer, read_posts
from wadai.core.bins import DAY
from wadai.core.workers import Workers
from wadai.stories.fragments import Finds
from wadai.stories.linking import link
from wadai.stories.membership import share_out
from wadai.stories.news import inherit
from wadai.stories.onsets import find_onsets
from wadai.stories.queries import match
from wadai.stories.rules import Groups, RuleLearner, apply_rules
from wadai.stories.seeds import find_seeds
from wadai.stories.stream import Stream, _folds
from wadai.text.corpus import build_corpus

ONE = Workers(1)


@pytest.fixture(scope="module")
def posts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    flood = story(FLOOD, decaying(150, 8.4, 0.2), accounts=100)
    read_posts(stream(chatter(12), flood)).write_parquet(folder / "posts.parquet")
    corpus = build_corpus([folder / "posts.parquet"], Tokenizer(), ONE, folder / "corpus")
    return Stream(corpus, np.ones(corpus.n_posts, bool), np.arange(corpus.n_texts), "UTC")


def words_at(posts, place):
    corpus, text = posts.corpus, posts.index.text[place]
    return corpus.words[corpus.offsets[text] : corpus.offsets[text + 1]].tolist()


def holding(posts, word):
    word = posts.corpus.vocabulary.index_of(word)
    return np.array([word in words_at(posts, place) for place in range(len(posts))])


def test_a_seed_counts_distinct_accounts(posts):
    authors = defaultdict(set)
    for place, time in enumerate(posts.time):
        for word in words_at(posts, place):
            authors[word, time // DAY].add(posts.index.author[place])
    seeds = find_seeds(posts, ["1d"], ONE)
    cells = zip(seeds.word, posts.time[seeds.start] // DAY, strict=True)
    assert seeds.support.tolist() == [len(authors[cell]) for cell in cells]
    assert posts.corpus.vocabulary[int(seeds.word[seeds.log_p.argmin()])] in FLOOD


def test_a_query_matches_what_a_loop_matches(posts):
    random = np.random.default_rng(0)
    common = np.argsort(-np.diff(posts.index.word_starts))[:25].astype(np.int32)
    queries = random.choice(common, (30, 3, 2))
    queries[::2, 0, 1], queries[::3, 2] = queries[::2, 0, 0], -1
    spans = np.sort(random.integers(len(posts), size=(30, 2)))
    found = match(posts, queries, spans)
    for row, (query, span) in enumerate(zip(queries.tolist(), spans, strict=True)):
        slow = [p for p in range(*span) if any({*t} <= {*words_at(posts, p)} for t in query)]
        assert found.members[found.labels == row].tolist() == slow


def test_a_rule_has_its_groups_shares_and_gives_the_poisson_evidence(posts):
    flood = holding(posts, "flood")
    rules = RuleLearner(posts, DAY, 20, ONE)(Finds.of(flood - 1, np.zeros(1)).groups)
    keys = rules.words[0][rules.words[0] >= 0]
    assert set(posts.corpus.vocabulary.gather(keys[:7])) == set(Tokenizer()([FLOOD])[0])
    for key, share in zip(keys[:7], rules.shares[0], strict=False):
        uses = sum(words_at(posts, place).count(key) for place in np.flatnonzero(flood))
        assert share == pytest.approx((uses - 1) / flood.sum(), rel=1e-4)

    claims, evidence = apply_rules(posts, rules, np.array([[0, len(posts)]]), ONE)
    lifts = dict(zip(keys, rules.lifts[0], strict=False))
    slow = np.array(
        [
            sum(lifts.get(word, 0) for word in set(words))
            - rules.absence[0] * max(1, len(words) / rules.length[0])
            for words in (words_at(posts, place) for place in range(len(posts)))
        ]
    )
    assert claims.members.tolist() == np.flatnonzero(slow > 0).tolist()
    assert evidence == pytest.approx(slow[slow > 0], abs=1e-3)


def test_a_doubtful_saying_goes_to_the_burst_that_is_busy_then():
    first, second = np.append(np.arange(0, 100, 2), 1051), np.append(np.arange(1000, 1100, 2), 1051)
    claims = Groups(np.array([0, 51, 102]), np.concatenate([first, np.sort(second)]))
    evidence = np.where(claims.members == 1051, 4.0, 12.0)
    shares = share_out(claims, evidence, np.array([[0, 2000], [0, 2000]]))
    labels = Finds(shares.places, shares.rule, np.zeros(2)).by_place(2000)
    assert (labels[0], labels[1000], labels[1051], labels[1]) == (0, 1, 1, -1)


def test_groups_join_the_likest_larger_one_that_is_near(posts, monkeypatch):
    monkeypatch.setattr("wadai.core.parameters.TIMING", 0.0)
    random = np.random.default_rng(1)
    labels = np.sort(random.integers(12, size=len(posts))).astype(np.int32)
    groups = Finds.of(labels, np.zeros(12)).groups
    words = np.array([random.choice(8, 4, replace=False) for _ in range(12)], np.int32)
    weights, dense = random.random((12, 4)), np.zeros((12, 8))
    np.put_along_axis(dense, words, weights / np.linalg.norm(weights, axis=1)[:, None], axis=1)
    times, parent = posts.time[groups.spans - [0, 1]], list(range(12))
    for a in range(12):
        near = (times[:, 0] <= times[a, 1] + DAY) & (times[a, 0] <= times[:, 1] + DAY)
        likeness = dense @ dense[a] * near * (groups.sizes > groups.sizes[a])
        parent[a] = likeness.argmax() if likeness.max() > 0.4 else a
    for _ in range(12):
        parent = [parent[a] for a in parent]
    joined = link(posts, groups, words, weights, least=0.4, pause=DAY)
    assert joined.tolist() == parent != list(range(12))


@pytest.mark.parametrize("seed", range(5))
def test_an_onset_is_where_the_rate_steps_up(seed):
    rates = np.repeat([0.001, 0.03, 0.5], [20_000, 2000, 500])
    members = np.flatnonzero(np.random.default_rng(seed).random(len(rates)) < rates)
    groups, usual = Groups(np.array([0, len(members)]), members.astype(np.int32)), np.array([0.001])
    assert find_onsets(groups, usual)[0] == pytest.approx(20_000, abs=200)
    assert find_onsets(groups, usual, sharpest=True)[0] == pytest.approx(22_000, abs=15)


def test_numbers_follow_the_most_posts():
    earlier = np.array([7, 7, 7, 8, 8, -1, -1, -1])
    labels = np.array([2, 2, 0, 1, 1, 3, 0, -1])
    assert inherit(labels, earlier, 9).tolist() == [7, 7, 9, 8, 8, 10, 9, -1]


def test_near_copies_are_folded_as_far_as_is_ordinary():
    assert _folds(np.array([0, 1, 2, 3, 3])).tolist() == [0, 1, 2, 3, 4]
    assert _folds(np.array([0, 0, 2, 2, 4, 4, 6, 6, 6, 6])).tolist() == [
        0,
        0,
        2,
        2,
        4,
        4,
        6,
        6,
        8,
        8,
    ]
