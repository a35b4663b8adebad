import polars as pl
import pytest

from wadai import WadaiError
from wadai.accounts.keywords import parse_keywords, plain
from wadai.core.workers import Workers
from wadai.read.spool import spool_posts
from wadai.text.corpus import build_corpus
from wadai.text.tokenizer import Tokenizer

TOKENIZER = Tokenizer()


@pytest.mark.parametrize(
    ("keyword", "declaring", "silent"),
    [
        (
            "student",
            ["PhD Student.", "#student", "a student's life", "ＳＴＵＤＥＮＴ"],
            ["students"],
        ),
        (
            "student",
            ["student🎓", "元studentです"],
            ["@student", "https://a.org/student", "", None],
        ),
        ("New York", ["in NEW  York!", "#NewYork", "new-york"], ["york, new", "New Yorker"]),
        ("he", ["he/him"], ["she/her"]),
        ("c++", ["C++ and Go"], ["c", "ccc"]),
        ("R&D", ["R&amp;D lead"], ["rd"]),
        ("café", ["Café owner", "cafe\u0301"], ["cafés"]),
        ("(a.b", ["so (a.b"], ["(axb"]),
        ("京都", ["京都在住", "京都府出身です", "#京都"], ["東京都在住"]),
        ("タイ", ["タイが好き", "ﾀｲ在住"], ["ネクタイ", "タイガース"]),
        ("エンジニア", ["インフラエンジニアです", "エンジニア/猫"], ["エンジニアリング"]),
        ("看護師", ["都内の看護師です"], ["看護の勉強中"]),
        ("大学生,院生", ["女子大学生です", "大学院生", "理系の院生"], ["大学生協", "高校生"]),
        (["nurse", "RN"], ["ICU RN", "nurse"], ["born here"]),
    ],
)
def test_a_keyword_is_declared_as_a_whole_word(keyword, declaring, silent):
    (parsed,) = parse_keywords([keyword], TOKENIZER)
    bios = pl.Series(declaring + silent, dtype=pl.String)
    assert bios.filter(parsed.declared_in(plain(bios), TOKENIZER(bios))).to_list() == declaring


def test_a_phrase_is_mentioned_only_in_order_and_within_one_post(tmp_path):
    texts = [
        "north dakota snow",
        "dakota north",
        "up north",
        "dakota fanning",
        "#NorthDakota",
        "north",
    ]
    posts = pl.DataFrame({"text": texts, "time": ["2025-01-01 10:00"] * len(texts)})
    with Workers(1) as workers:
        parts = spool_posts(posts, tmp_path / "posts", {}, workers).parts
        corpus = build_corpus(parts, TOKENIZER, workers, tmp_path / "corpus")
    (keyword,) = parse_keywords("North Dakota", TOKENIZER)
    assert keyword.mentions(corpus)[corpus.text].tolist() == [1, 0, 0, 0, 1, 0]


def test_a_keyword_keeps_its_name_and_counts_once():
    parsed = parse_keywords(["Texas", " Texas", ("a1", "b2"), "大学生、院生"], TOKENIZER)
    assert [keyword.name for keyword in parsed] == ["Texas", "a1,b2", "大学生、院生"]
    assert list(parsed[2].forms) == ["大学生", "院生"]


@pytest.mark.parametrize("keyword", ["", " , ", "🎓", 7, []])
def test_a_keyword_needs_letters(keyword):
    with pytest.raises(WadaiError, match="keyword"):
        parse_keywords([keyword], TOKENIZER)
