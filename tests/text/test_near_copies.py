import numpy as np
import polars as pl
import pytest
from corpora import WORDS, corpus_of, sentences

from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.text import near_copies as module
from wadai.text import pieces
from wadai.text.corpus import Corpus, build_corpus
from wadai.text.near_copies import LONGEST, group_texts, near_copies
from wadai.text.tokenizer import Tokenizer

LETTER = "Tell the council to stop the harbour tax before it sinks our fishing fleet"
JAPANESE = "港の新しい税金に反対します。漁業を守るために、議会へ意見を送りましょう"


@pytest.fixture
def groups_of(tmp_path):
    def find(texts, n_jobs=1):
        corpus, _ = corpus_of(pl.DataFrame({"text": texts}), tmp_path)
        with Workers(n_jobs) as workers:
            return group_texts(corpus.pieces, corpus.known_copies[:0], workers)[corpus.text]

    return find


def test_variants_of_a_text_are_one_group(groups_of):
    english = [
        LETTER,
        f"{LETTER} 4711",
        f"No. 12: {LETTER} x7f3k9",
        f"{LETTER} qzkvw",
        f"🔥🔥 {LETTER.upper()}!!! 🐟",
        f"@ann @bob {LETTER} https://example.com/1 #harbour",
        LETTER.replace("stop", "scrap"),
        LETTER + "s",
    ]
    japanese = [JAPANESE, f"{JAPANESE}（23）", JAPANESE.replace("議会", "市長")]
    assert groups_of(english + japanese).tolist() == [0] * 8 + [8] * 3


def test_texts_that_only_share_words_stay_apart(groups_of):
    texts = [
        LETTER,
        "Our fishing fleet sinks: before the harbour tax, stop to tell the council",
        "Tell the council to stop",
        f"{LETTER}, says a leaflet that nobody in town believes, least of all the skippers",
        "Earthquake in Tokyo",
        "Earthquake in Tokyo!! 😱",
        "Wow #flood #storm #rain #river #levee",
        "Scary #flood #storm #rain #river #levee",
        "🙂",
        "12345",
    ]
    assert groups_of(texts).tolist() == list(range(len(texts)))


def test_a_group_does_not_drift_along_a_chain_of_changes(groups_of):
    groups = groups_of([" ".join(WORDS[start : start + 20]) for start in range(40)])
    assert groups[0] == groups[1] and len(set(groups[::10])) == 4


def test_planted_groups_are_found_and_last_as_texts_are_added(groups_of, monkeypatch):
    random, texts, planted = np.random.default_rng(0), sentences(1000), [-1] * 1000
    for number, text in enumerate(sentences(20, seed=1)):
        for _ in range(50):
            words = text.split()
            words[random.integers(len(words))] = random.choice(WORDS)
            texts.append(" ".join(words))
            planted.append(number)
    order = random.permutation(len(texts))
    texts, planted = np.array(texts)[order], np.array(planted)[order]
    groups = groups_of(texts)
    assert (groups[planted < 0] == np.flatnonzero(planted < 0)).all()
    for number in range(20):
        assert np.bincount(groups[planted == number]).max() >= 45
        assert set(planted[groups[planted == number]]) == {number}
    monkeypatch.setattr(module, "_STEP", 16)
    monkeypatch.setattr(pieces, "BLOCK", 64)
    assert (groups_of(texts) == groups).all()
    assert (groups_of(texts[:700], n_jobs=2) == groups[:700]).all()


def test_an_update_goes_on_from_the_stored_groups(tmp_path):
    earlier, _ = corpus_of(pl.DataFrame({"text": [*sentences(3), LETTER]}), tmp_path)
    _, parts = corpus_of(pl.DataFrame({"text": [JAPANESE, LETTER + "s"]}), tmp_path)

    def updated(stored, name):
        np.save(earlier.folder / "near_copies.npy", np.array(stored, np.int32))
        with Workers(1) as workers:
            previous = Corpus.open(earlier.folder)
            corpus = build_corpus(parts, Tokenizer(), workers, tmp_path / name, previous)
            return near_copies(corpus, workers).tolist()

    assert updated([0, 1, 2, 3], "true") == [0, 1, 2, 3, 4, 3]
    assert updated([0, 0, 2, 3], "planted") == [0, 0, 2, 3, 4, 3]  # so they were not found again
    for number, damaged in enumerate([[0, 2], [-1], [0] * 7]):
        with pytest.raises(WadaiError, match="damaged"):
            updated(damaged, str(number))


def test_texts_are_linked_to_the_last_before_them_with_their_key():
    random = np.random.default_rng(0)
    keys = np.append(random.integers(2**31, size=40), [-1, 0, 2**31 - 1])[
        random.integers(43, size=300)
    ]
    expected = [
        max((j for j in range(i) if keys[j] == key >= 0), default=-1) for i, key in enumerate(keys)
    ]
    for first in (0, 270):
        band = keys.astype(np.int32)
        module._link(band, first, np.full((50, 2), -1, np.int32))
        assert band[first:].tolist() == expected[first:]


def test_the_shared_weight_is_that_of_the_heaviest_common_subsequence():
    def slow(one, other):
        row = [0] * (len(other) + 1)
        for word in one:
            before = row.copy()
            for j, same in enumerate(word == other):
                row[j + 1] = max(row[j], before[j + 1], same * (before[j] + 1 + word % 2))
        return row[-1]

    random = np.random.default_rng(0)
    _, masks, carries = module._space(0)
    for longest, n_words in [(10, 4)] * 200 + [(LONGEST, 4), (LONGEST, 40)] * 20:
        one, other = (
            random.integers(2, 2 + n_words, random.integers(longest + 1), np.int32)
            for _ in range(2)
        )
        slots, weight = np.zeros(42, np.uint8), int((1 + one % 2).sum())
        module._mark(one, len(one), slots, masks)
        assert module._shared(other, len(other), slots, masks, weight, carries) == slow(one, other)
