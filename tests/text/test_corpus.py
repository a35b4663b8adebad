import pickle
import random
from collections import Counter
from dataclasses import fields, replace
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise

import numpy as np
import polars as pl
import pytest

from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.text import pieces as pieces_module
from wadai.text import tokenizer as tokenizer_module
from wadai.text.corpus import Corpus, build_corpus
from wadai.text.entities import hashtags
from wadai.text.languages.tagged import Language
from wadai.text.tasks import scan_part
from wadai.text.tokenizer import Tokenizer

START = datetime(2024, 1, 1, tzinfo=UTC)
LISTS = pl.List(pl.String)


@pytest.fixture
def part(tmp_path):
    numbers = count()

    def write(texts, **given):
        posts = pl.DataFrame({"text": texts}, schema={"text": pl.String}).with_columns(
            time=pl.lit(START) + timedelta(seconds=1) * pl.int_range(pl.len()),
            user=pl.Series(given.pop("user", [None] * len(texts)), dtype=pl.String),
            hashtags=hashtags(pl.col("text")),
            is_repost=pl.col("text").str.starts_with("RT "),
        )
        path = tmp_path / f"part [{next(numbers)}].parquet"
        lists = (pl.Series(name, values, LISTS) for name, values in given.items())
        posts.with_columns(lists).write_parquet(path)
        return path

    return write


@pytest.fixture
def build(tmp_path):
    numbers = count()

    def run(parts, previous=None, n_jobs=1, **settings):
        with Workers(n_jobs) as workers:
            folder = tmp_path / f"corpus [{next(numbers)}]"
            return build_corpus(parts, Tokenizer(**settings), workers, folder, previous)

    return run


@pytest.fixture
def stream(part):
    """Three parts with many repeats, and all their texts and users."""
    draw = random.Random(0)
    pool = [
        "flood",
        "river",
        "the",
        "地震が",
        "令和",
        "#rain",
        "#防災",
        *(f"word{i}" for i in range(30)),
    ]
    texts = [" ".join(draw.choices(pool, k=draw.randrange(4))) for _ in range(600)]
    users = [draw.choice([None, *(f"user{i}" for i in range(300))]) for _ in texts]
    return [part(texts[i : i + 200], user=users[i : i + 200]) for i in (0, 200, 400)], texts, users


def texts_of(corpus):
    return [
        corpus.vocabulary.gather(corpus.words[a:b]).to_list() for a, b in pairwise(corpus.offsets)
    ]


def contents(corpus):
    names = [field.name for field in fields(corpus) if field.name != "folder"]
    return {name: list(getattr(corpus, name)) for name in [*names, "spellings"]}


def test_matches_a_plain_reading(stream, build):
    parts, texts, users = stream
    corpus = build(parts)
    distinct = list(dict.fromkeys(texts))
    expected = [
        [t for t in row if t[0] != "#"] + list(dict.fromkeys(t for t in row if t[0] == "#"))
        for row in Tokenizer()(distinct).to_list()
    ]
    assert texts_of(corpus) == expected
    assert corpus.text.tolist() == [distinct.index(text) for text in texts]
    assert corpus.vocabulary.to_list() == list(dict.fromkeys(t for row in expected for t in row))
    names = list(dict.fromkeys(filter(None, users)))
    assert corpus.accounts.to_list() == names
    assert corpus.account.tolist() == [names.index(user) if user else -1 for user in users]
    assert corpus.time.tolist() == [(int(START.timestamp()) + i % 200) * 10**6 for i in range(600)]


def test_copies_share_a_text_but_posts_with_the_same_words_do_not(part, build):
    first = part(["Dam broke https://t.co/a", "地震だ！", "RT @b: Dam broke https://t.co/b"])
    corpus = build([first, part(["@c Dam  broke", "地震かも"])])
    assert corpus.text.tolist() == [0, 1, 0, 0, 2]
    assert corpus.is_repost.tolist() == [False, False, True, False, False]
    assert texts_of(corpus) == [["dam", "break"], ["地震"], ["地震"]]


def test_hashtags_come_from_their_column(part, build):
    tags = [["rain", "hidden", "rain"], [], None, ["spam"]]
    corpus = build([part(["#rain dam #rain"] * 4, hashtags=tags)], stop_words=["#spam"])
    assert corpus.text.tolist() == [0, 1, 1, 2]
    assert texts_of(corpus) == [["dam", "#rain", "#hidden"], ["dam"], ["dam"]]


def test_own_tokens_are_used_as_they_are(part, build):
    tokens = [["The", "New York", "", None, "The", "#rain", "#own"], [], None, ["7"]]
    corpus = build([part(["dam #rain"] * 4, tokens=tokens), part(["dam #rain"])])
    assert corpus.text.tolist() == [0, 1, 2, 3, 2]
    assert texts_of(corpus) == [
        ["The", "New_York", "The", "#rain", "#own"],
        ["#rain"],
        ["dam", "#rain"],
        ["7", "#rain"],
    ]


def test_adding_posts_equals_reading_them_all_at_once(stream, build):
    parts = stream[0]
    old = build(parts[:1])
    before = contents(old)
    assert contents(build(parts[1:], old)) == contents(build(parts))
    assert contents(build([], old)) == contents(Corpus.open(old.folder)) == before
    assert build(parts[:1], old).n_texts == old.n_texts
    with pytest.raises(WadaiError, match="new folder"):
        build_corpus(parts, Tokenizer(), Workers(1), old.folder, old)


def test_a_changed_hash_only_stores_a_text_again(part, build):
    old = build([part(["dam broke", "flood"])])
    np.save(old.folder / "other.npy", old.fingerprints + 1)
    folder = old.folder
    del old
    (folder / "other.npy").replace(folder / "fingerprints.npy")
    corpus = build([part(["flood"])], Corpus.open(folder))
    assert [texts_of(corpus)[text] for text in corpus.text] == [["dam", "break"], *[["flood"]] * 2]


@pytest.mark.parametrize("bytes_for_processes", [0, 10**9])
def test_same_on_any_workers_and_chunks(stream, build, monkeypatch, bytes_for_processes):
    expected = contents(build(stream[0]))
    monkeypatch.setattr(tokenizer_module, "CHUNK", 60)
    monkeypatch.setattr(tokenizer_module, "_BYTES_FOR_PROCESSES", bytes_for_processes)
    monkeypatch.setattr(pieces_module, "BLOCK", 50)
    assert contents(build(stream[0], n_jobs=2)) == expected


def test_a_task_goes_to_another_process_without_its_texts(stream):
    task = replace(scan_part(Tokenizer(), stream[0][0]).whole, rows=np.array([3, 4, 90]))
    sent = pickle.loads(pickle.dumps(task))
    assert task.held is not None and sent.held is None
    assert sent.contents().equals(task.contents())
    assert task.contents()["text"].to_list() == [stream[1][row] for row in task.rows]


@pytest.mark.parametrize("bytes_for_processes", [0, 10**9])
def test_a_late_part_can_be_refused(part, build, monkeypatch, bytes_for_processes):
    monkeypatch.setattr(tokenizer_module, "_BYTES_FOR_PROCESSES", bytes_for_processes)
    monkeypatch.setattr(Language, "is_installed", False)
    parts = [*(part([f"dam {n}"]) for n in range(12)), part(["지진이 났어요"])]
    with pytest.raises(WadaiError, match="Korean"):
        build(parts, n_jobs=2)


@pytest.mark.parametrize("texts", [[], [""], [None, "https://t.co/a", "the"]])
def test_no_words(part, build, texts):
    corpus = build([part(texts)])
    assert (corpus.n_posts, len(corpus.words), len(corpus.vocabulary)) == (len(texts), 0, 0)
    assert corpus.counts(corpus.text).shape == (len(texts), 0)


def test_counts(stream, build):
    corpus = build(stream[0])
    vocabulary, texts = corpus.vocabulary.to_list(), texts_of(corpus)
    rows = np.array([5, 0, 5, *range(corpus.n_texts)], np.int32)
    expected = np.array([[Counter(texts[row])[word] for word in vocabulary] for row in rows])
    assert expected.max() > 1
    counts = corpus.counts(rows)
    assert counts.has_canonical_format
    assert np.array_equal(counts.toarray(), expected)
    places = np.full(len(vocabulary), -1)
    places[[7, 2, 4]] = range(3)
    assert np.array_equal(corpus.counts(rows, places).toarray(), expected[:, [7, 2, 4]])
    assert corpus.counts(rows[:0]).shape == (0, len(vocabulary))


def test_arrays_are_plain_and_read_only_also_after_pickling(stream, build):
    corpus = build(stream[0])
    pickled = pickle.dumps(corpus)
    assert len(pickled) < 1000
    for each in (corpus, pickle.loads(pickled)):
        assert contents(each) == contents(corpus)
        for array in (each.offsets, each.words, each.text, each.time, each.account, each.is_repost):
            assert type(array) is np.ndarray
            assert not array.flags.writeable


def change(edit):
    return lambda path: np.save(path, edit(np.load(path)))


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("words.npy", lambda path: path.unlink()),
        ("words.npy", lambda path: path.write_bytes(b"")),
        ("words.npy", lambda path: path.write_bytes(path.read_bytes()[:-4])),
        ("words.npy", change(lambda words: words + 1)),
        ("words.npy", change(lambda words: words - 1)),
        ("words.npy", change(lambda words: words.astype(float))),
        ("words.npy", change(lambda words: words.astype(object))),
        ("text.npy", change(lambda text: text + 1)),
        ("account.npy", change(lambda account: account + 1)),
        ("time.npy", change(lambda time: time[1:])),
        ("offsets.npy", change(lambda offsets: offsets[[0, 2, 1, 3]])),
        ("offsets.npy", change(lambda offsets: offsets[:0])),
        ("vocabulary.parquet", lambda path: path.write_bytes(b"PAR1")),
        ("accounts.parquet", lambda path: pl.DataFrame({"accounts": [1]}).write_parquet(path)),
    ],
)
def test_damage_is_reported(part, build, name, damage):
    folder = build([part(["dam broke", "flood", "rain"], user=["a", None, "a"])]).folder
    damage(folder / name)
    with pytest.raises(WadaiError, match="damaged"):
        Corpus.open(folder)
