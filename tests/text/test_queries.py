"""The query language, held to a slow and obvious matcher."""

import random
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import wadai
from wadai.core.workers import Workers
from wadai.text.corpus import build_corpus
from wadai.text.query import search as searching
from wadai.text.query.search import Search
from wadai.text.query.syntax import exact_term, parse, parse_subject, plain_term, split_queries
from wadai.text.tokenizer import Tokenizer

START = datetime(2024, 5, 1, tzinfo=UTC)


def table(texts, **columns):
    times = [START + timedelta(minutes=n) for n in range(len(texts))]
    given = {"id": list(map(str, range(len(texts)))), "time": times, "text": texts} | columns
    return pl.DataFrame(given)


def stored(posts, folder, tokenizer=None):
    part = folder / "part.parquet"
    posts.write_parquet(part)
    with Workers(2) as workers:
        corpus = build_corpus([part], tokenizer or Tokenizer(), workers, folder / "corpus")
        return corpus, Search.of_corpus(corpus, [part], workers)


CASES = [
    ("スキー", ["スキーに行く", "スキー場"], ["ウイスキーを飲む"]),
    ("京都", ["京都に行く", "京都府の天気"], ["東京都に行く"]),
    ("起訴", ["起訴された"], ["不起訴になった"]),
    ("揺れる", ["めっちゃ揺れた"], ["電車が来た", "揺れない"]),
    ("サーバ", ["サーバーが落ちた", "サーバが落ちた"], ["サーバルがいる"]),
    ("鬼滅の刃", ["鬼滅の刃を見た"], ["鬼の刃"]),
    ("北京", ["我们在北京看比赛"], ["我们在东北京剧院"]),
    ("지진", ["지진이 났어요", "지진을 느꼈다"], ["사진을 찍었다"]),
    ('"mother\'s day"', ["Happy Mother’s Day", "mother's day!"], ["mother day", "mother's days"]),
    ("$2,000", ["a $2,000 check"], ["$2,000,000", "2,000 people", "$2 000"]),
    ("flood", ["Floods!", "it flooded", "#Flood"], ["floodlight", "@flood", "a@flood.org"]),
    ('"flood"', ["a flood"], ["floods"]),
    ("#flood", ["#FLOOD", "＃flood"], ["flood", "#floods"]),
    ("#flood*", ["#floodwatch"], ["floodwatch"]),
    ("vaccin*", ["vaccines", "Vaccination"], ["unvaccinated"]),
    ('"new yor"*', ["New Yorker"], ["new fork", "renew york"]),
    ("covid19", ["COVID-19", "covid19"], ["covid"]),
    ("covid", ["COVID-19"], ["covidiot"]),
    ('"us open"', ["US Open", "let us open it"], ["open us"]),
    ("@ann", ["hi @Ann.", "@ann: yes"], ["@anna", "ann", "bo@ann.org"]),
    ("url:example.org", ["see https://example.org/a"], ["https://myexample.org"]),
    ("😂", ["ha😂", "ha<U+0001F602>"], ["ha😭"]),
    ("(train OR bus) late", ["bus is late", "late train"], ["late", "train bus"]),
    ("train OR bus late", ["bus is late"], ["train"]),
    ("-(train bus)", ["train", "x"], ["train bus"]),
    ("word:new_york", ["New York"], ["york new"]),
    ("c++", ["I like C++"], ["I like C"]),
]


@pytest.mark.parametrize(("query", "found", "missed"), CASES)
def test_a_query_matches_whole_words(query, found, missed):
    kept = wadai.read_posts(table(found + missed), query=query)
    assert kept["text"].to_list() == found


def test_from_names_the_author():
    posts = table(["train one", "train two", "bus"], user=["AdBot", "ann", "ann"])
    assert wadai.read_posts(posts, query="train -from:adbot")["text"].to_list() == ["train two"]


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("train min_faves:5", "min_faves:5"),
        ("lang:ja", "--lang"),
        ("a NOT b", "minus"),
        ("a NEAR/3 b", "NEAR/3"),
        ("a | b", "write OR"),
        ("(a b", "bracket open"),
        ("a b)", "never opened"),
        ('"a b', "quotation mark"),
        ("a OR", "lacks a term"),
        ("*ing", "may only end"),
        ("from:", "alone"),
        (" ", "empty"),
        ("(" * 2000, "nested"),
    ],
    ids=lambda value: value[:20],
)
def test_unknown_syntax_is_refused_by_name(query, named):
    with pytest.raises(wadai.WadaiError, match=re.escape(named)):
        parse(query)


def test_a_list_is_cut_only_at_commas_between_queries():
    listed = '$2,000, "yes, we can",2020,2021、地震,(a, b)'
    assert split_queries(listed) == ["$2,000", '"yes, we can"', "2020", "2021", "地震", "(a, b)"]


def test_plain_tracked_words_are_a_phrase_and_the_rest_is_a_query():
    assert parse_subject("mother's day") == parse('"mother\'s day"')
    assert parse_subject("border OR migrants") == parse("border OR migrants")


# Words that hold one another's letters, each with its base form.
WORDS = {"cat": "cat", "cats": "cat", "scat": "scat", "catalog": "catalog", "the": "the"}
WORDS |= {word: word for word in ["dog", "new", "york", "京都", "東京", "スキー", "ウイスキー"]}
USERS = ["ann", "Bo", "cy"]


def random_query(rng, depth=0):
    """Return a query's text, and a function that says whether a post matches it."""
    word, other, user = rng.choice(list(WORDS)), rng.choice(list(WORDS)), rng.choice(USERS)
    if depth < 3 and rng.random() < 0.6:
        (a, is_a), (b, is_b) = random_query(rng, depth + 1), random_query(rng, depth + 1)
        return rng.choice(
            [
                (f"({a} {b})", lambda post: is_a(post) and is_b(post)),
                (f"({a} OR {b})", lambda post: is_a(post) or is_b(post)),
                (f"-({a})", lambda post: not is_a(post)),
            ]
        )

    def bare(post):
        return [w.lstrip("#") for w in post["text"].lower().split()]

    def has_form(post):
        return word in bare(post) or WORDS[word] in map(WORDS.get, post["text"].lower().split())

    return rng.choice(
        [
            (word.upper(), has_form),
            (f'"{word} {other}"', lambda post: f" {word} {other} " in f" {' '.join(bare(post))} "),
            (f"{word[:2]}*", lambda post: any(w.startswith(word[:2]) for w in bare(post))),
            (f"#{word}", lambda post: f"#{word}" in post["text"].lower().split()),
            (f"from:{user.upper()}", lambda post: post["user"] == user),
            ("is:retweet", lambda post: post["is_repost"]),
        ]
    )


@pytest.mark.parametrize("dictionary", [[], ["new york"]])
def test_random_queries_agree_with_the_obvious_matcher(dictionary, tmp_path, monkeypatch):
    monkeypatch.setattr(searching, "_BLOCK", 64)
    rng = random.Random(0)
    forms = [str, str, str.upper, "#{}".format]
    texts = [
        " ".join(rng.choice(forms)(w) for w in rng.choices(list(WORDS), k=rng.randint(1, 6)))
        for _ in range(300)
    ]
    posts = wadai.read_posts(table(rng.choices(texts, k=500), user=rng.choices(USERS, k=500)))
    posts = posts.with_columns(is_repost=pl.int_range(pl.len()) % 3 == 0).sample(
        fraction=1, shuffle=True, seed=0
    )
    queries, tests = zip(*(random_query(rng) for _ in range(300)), strict=True)
    rows = posts.to_dicts()
    expected = np.array([[test(post) for post in rows] for test in tests])
    assert 0.2 < expected.mean() < 0.8

    corpus, search = stored(posts, tmp_path, Tokenizer(dictionary=dictionary))
    for each in Search.of_posts(posts), search:
        for query, found, wanted in zip(queries, each.matches(queries), expected, strict=True):
            assert found.tolist() == wanted.tolist(), query
    for found, wanted in zip(search.texts(queries), expected, strict=True):
        assert found.tolist() == sorted(set(corpus.text[wanted]))
    since, until = np.random.default_rng(0).choice(corpus.time, (2, len(queries)))
    in_span = (since[:, None] <= corpus.time) & (corpus.time < until[:, None])
    assert search.count(queries, since, until).tolist() == (expected & in_span).sum(1).tolist()


def test_each_word_has_a_term_for_just_its_posts_and_a_plain_one_that_covers_them(tmp_path):
    texts = [f"大谷翔平が{n}号、電車が動かない" for n in range(12)]
    texts += ["Floods in the U.S.", "a flood", "#flood", "COVID-19 at AT&T", "京都府", "京都", "翔"]
    corpus, search = stored(wadai.read_posts(table(texts)), tmp_path)
    holds = corpus.counts(corpus.text).toarray().T > 0
    assert "大谷翔平" in corpus.vocabulary
    assert np.array_equal(list(search.matches(map(exact_term, corpus.vocabulary))), holds)
    assert (np.array(list(search.matches(map(plain_term, corpus.spellings)))) >= holds).all()


@pytest.mark.parametrize(
    "settings",
    [{"japanese": "names"}, {"japanese": "published"}, {"rules": 1}, {"dictionary": ["電車が"]}],
)
def test_a_query_finds_the_same_posts_under_any_settings(settings, tmp_path):
    posts = wadai.read_posts(table(["rain", "揺れた #x", "電車が揺れる", "지진이 났어요", "電車"]))
    _, search = stored(posts, tmp_path, Tokenizer(**settings))
    found = [
        rows.nonzero()[0].tolist() for rows in search.matches(["揺れる", "電車", "지진", "rain"])
    ]
    assert found == [[1, 2], [2, 4], [3], [0]]


def test_a_query_reads_the_text_of_posts_with_their_own_tokens(tmp_path):
    posts = wadai.read_posts(table(["rain #x", "rain", "sun"]))
    posts = posts.with_columns(tokens=pl.Series([[], ["sun"], None]))
    assert next(stored(posts, tmp_path)[1].matches(["rain"])).tolist() == [True, True, False]


def test_given_tokens_of_any_spelling_have_exact_terms(tmp_path):
    tokens = ["A", "a", "Ａ", 'say"so', "(x)", "OR", "-1", "a*", "\\", "“q”", "a.com"]
    posts = wadai.read_posts(table(["x"] * len(tokens))).with_columns(
        tokens=pl.Series([[token] for token in tokens])
    )
    _, search = stored(posts, tmp_path)
    assert np.array_equal(list(search.matches(map(exact_term, tokens))), np.eye(len(tokens)))
