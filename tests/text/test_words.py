"""Words as an analyst reads them, and the names that are learnt from the posts."""

import random
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise
from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
import typer
from invented import FLOOD, posts_about, stream
from typer.testing import CliRunner

import wadai
from wadai.cli.inspect import inspect
from wadai.core.workers import Workers
from wadai.text import vocabulary
from wadai.text.corpus import build_corpus
from wadai.text.languages.tagged import Language
from wadai.text.query.search import Search
from wadai.text.tokenizer import Tokenizer

START = datetime(2024, 5, 1, tzinfo=UTC)


def words(text, **settings):
    return Tokenizer(**settings)([text])[0].to_list()


def table(texts):
    times = [START + timedelta(minutes=n) for n in range(len(texts))]
    return pl.DataFrame({"time": times, "text": texts})


@pytest.mark.parametrize("japanese", ["content", "names"])
def test_a_negating_prefix_is_kept(japanese):
    negated = ["不起訴", "不支持", "無観客", "非正規", "未接種", "反ワクチン", "脱原発"]
    found = Tokenizer(japanese=japanese)([f"これは{word}です" for word in negated])
    assert found.to_list() == [[word] for word in negated]


READINGS = {
    "電車止まった、めっちゃ揺れた。怖い": "電車 止まる 揺れる 怖い",
    "電車が動きません": "電車 動かない",
    "おはよう": "おはよう",
    "大谷翔平が打った": "大谷翔平 打つ",
    "so funny <U+0001F602>": "funny",
    "多栋建筑倒塌，消防员正在救援": "建筑 倒塌 消防员 救援",
    "포항에서 지진이 났어요. 지진을 느꼈다": "포항 지진 지진 느끼다",
    "น้ำท่วมที่กรุงเทพ": "น้ำ ท่วม กรุงเทพ",
    "ask u/ann_b, @first-last.de, @bo@host.social, <@U123>, cy.d@mail.example": "ask",
    "これはu/nameの写真": "写真",
    "@たろう-x7 写真 @josé ann＠example.jp": "写真",
    "速報＠ann です 連絡はann@example.jpまで": "速報 連絡",
}


@pytest.mark.parametrize("text", READINGS)
def test_readings(text):
    assert words(text) == READINGS[text].split()


@pytest.mark.parametrize(
    "forms",
    [
        "サーバー サーバ",
        "ブルべ ブルベ",
        "ヴァイオリン バイオリン",
        "flood floods flooded flooding",
        "vote votes voted voting",
        "guide guided guiding",
        "bring bringing brought",
        "city cities",
        "child children",
    ],
)
def test_forms_are_one_word(forms):
    found = words(forms)
    assert (len(found), len(set(found))) == (len(forms.split()), 1)


def test_words_that_only_look_related_stay_apart():
    assert len(set(words("news new universe university aids aid building build"))) == 8


def test_a_stop_word_of_several_morphemes_is_dropped():
    assert words("【拡散希望】希望の避難所", stop_words=["拡散希望"]) == ["希望", "避難所"]


def test_synonyms_come_out_as_the_first():
    synonyms = [["covid", "coronavirus", "新型コロナ", "corona virus"]]
    assert words("Coronavirus, corona virus 新型コロナ", synonyms=synonyms) == ["covid"] * 3


def test_a_missing_extra_is_named_with_its_install_command(monkeypatch):
    monkeypatch.setattr(Language, "is_installed", False)
    with pytest.raises(wadai.WadaiError, match=r"pip install 'wadai\[korean\]'"):
        words("지진이 났어요")


@pytest.mark.filterwarnings("ignore:.*have no language")
def test_lang_tells_chinese_from_japanese():
    texts = ["地震速報", "東京で地震がありました", "我们这里发生了地震", "這裡發生了地震", "quake"]
    assert wadai.read_posts(table(texts), lang="zh")["text"].to_list() == texts[2:4]
    assert wadai.read_posts(table(texts), lang="ja")["text"].to_list() == texts[:2]


# Each post says one line of each list.
EVENTS = {
    "揺れる": (
        ["めっちゃ揺れた。", "揺れてる！", "かなり揺れました、"],
        ["怖い", "怖かった", "倒れそう"],
    ),
    "爆炸": (
        ["化工厂发生爆炸，", "听说化工厂爆炸了，"],
        ["多栋建筑倒塌", "消防员正在救援", "浓烟很大"],
    ),
    "지진": (
        ["포항에서 ", "포항은 ", "포항도 "],
        ["지진이 났어요", "지진을 느꼈다", "지진에 놀랐다"],
    ),
}


def test_a_planted_event_is_found_and_labelled_in_each_language():
    rng, events = random.Random(0), []
    for day, lines in zip([10, 15, 20], EVENTS.values(), strict=True):
        texts = ["".join(map(rng.choice, lines)) for _ in range(60)]
        events.append(posts_about(FLOOD, 60, day, days=0.2).with_columns(text=pl.Series(texts)))
    bursts = wadai.analyze(stream(*events), topics=5, n_jobs=1).bursts.sort("start")
    assert bursts["posts"].to_list() == [60] * 3
    for word, label in zip(EVENTS, bursts["label"], strict=True):
        assert word in label


NAMES = [
    "大谷翔平",
    "推し活",
    "コロナ禍",
    "鬼滅の刃",
    "立憲民主党",
    "東北地方太平洋沖地震",
    "おせち",
    "痛いニュース",
]


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    nouns = ["映画", "天気", "電車", "野球", "料理", "音楽", "学校", "会社", "旅行", "写真", "新聞"]
    others = [f"{a}{b}x" for a in "bcdfghjk" for b in "aeiou"]

    def japanese(subject):
        before, after = rng.sample(nouns, 2)
        return f"{before}{rng.choice('やも')}{subject}{rng.choice('がをは')}{after}"

    def english(subject):
        return " ".join([*rng.sample(others, 3), subject, *rng.sample(others, 3)])

    found = [japanese(subject) for subject in [*NAMES, "コロナ", "大谷"] for _ in range(20)]
    subjects = "Walter Mondale", "Mondale", "fighter jet", "fighter jets", "Floods", "floods"
    found += [english(subject) for subject in subjects for _ in range(20)]
    rng.shuffle(found)
    return found


@pytest.fixture
def build(tmp_path):
    numbers = count()

    def run(texts, previous=None, **settings):
        part = tmp_path / f"{next(numbers)}.parquet"
        wadai.read_posts(table(texts)).write_parquet(part)
        tokenizer = Tokenizer(**settings)
        return build_corpus([part], tokenizer, Workers(1), part.with_suffix(""), previous)

    return run


def spelt(corpus):
    return [corpus.spellings[corpus.words[a:b]].to_list() for a, b in pairwise(corpus.offsets)]


def named_parts(corpus):
    return {tuple(corpus.vocabulary[list(pair)]) for pair in corpus.parts.rows()}


def test_names_come_out_whole_once_the_posts_use_them_often(texts, build):
    corpus = build(texts)
    found = spelt(corpus)
    for name in NAMES:
        holders = [
            found[text] for text, post in zip(corpus.text, texts, strict=True) if name in post
        ]
        assert all(name in held for held in holders), name
    assert {"禍", "平が", "活", "おせる"}.isdisjoint(corpus.vocabulary)
    assert "コロナ禍" not in build([t for t in texts if "コロナ禍" in t][:3]).vocabulary


def test_a_name_and_its_short_form_are_one_subject(texts, build):
    corpus = build(texts)
    found, id_of = spelt(corpus), corpus.vocabulary.index_of
    assert sum("mondale" in held for held in found) == 40
    assert sum("walter_mondale" in held for held in found) == 20
    assert set(corpus.parts.rows()) >= {(id_of("walter_mondale"), id_of("mondale"))}
    assert corpus.is_joined[[id_of("walter_mondale"), id_of("mondale")]].tolist() == [True, False]
    assert sum("大谷" in held for held in found) == sum("大谷" in text for text in set(texts))
    assert (id_of("大谷翔平"), id_of("大谷")) in corpus.parts.rows()
    assert (corpus.words == id_of("fighter_jet")).sum() == 40


def test_a_mark_that_always_comes_before_a_name_does_not_swallow_it(texts, build):
    signed = [f"記事{n}を読む - 東西経済新報" for n in range(20)]
    assert "東西経済新報" in build(texts + signed).vocabulary


def test_a_query_finds_a_part_that_a_name_hides(texts, build, tmp_path):
    corpus = build(texts)
    assert "walter" not in corpus.vocabulary
    search = Search.of_corpus(corpus, [tmp_path / "0.parquet"], Workers(1))
    assert [found.sum() for found in search.matches(["walter", "太平洋"])] == [20, 20]


def test_inspect_suggests_names(texts, tmp_path):
    table(texts).write_csv(tmp_path / "posts.csv")
    app = typer.Typer()
    app.command()(inspect)
    output = CliRunner().invoke(app, [str(tmp_path / "posts.csv"), "--rows", "0"]).output
    assert "walter mondale" in output
    assert "鬼滅の刃" in output


def test_spellings_are_as_people_wrote_them(texts, build):
    assert build(texts).spell(pl.Series(["flood", "unseen"])).to_list() == ["floods", "unseen"]


def test_updates_give_the_words_of_one_reading(texts, build):
    corpus = None
    for start, stop in pairwise([0, 20, 100, len(texts)]):
        corpus = build(texts[start:stop], corpus)
    assert spelt(corpus) == spelt(build(texts))


def test_a_large_collection_learns_again_only_once_it_has_grown(texts, build, monkeypatch):
    monkeypatch.setattr(vocabulary, "ALWAYS_LEARNT_UP_TO", 200)
    monkeypatch.setattr(vocabulary, "GROWTH", 0.5)
    monkeypatch.setattr(vocabulary, "MOST_LEARNT_FROM", 1500)
    learn = Mock(wraps=vocabulary.learn_names)
    monkeypatch.setattr(vocabulary, "learn_names", learn)
    texts = np.random.default_rng(0).permutation(texts).tolist()
    corpus, learnt_again = None, []
    for start, stop in pairwise(np.linspace(0, len(texts), 9, dtype=int)):
        learn.reset_mock()
        corpus = build(texts[start:stop], corpus)
        learnt_again.append(learn.called)
        whole = build(texts[:stop])
        assert spelt(corpus) == spelt(whole)
        assert named_parts(corpus) == named_parts(whole)
    assert any(learnt_again[1:]) and not all(learnt_again[4:])
    assert "walter_mondale" in corpus.vocabulary


def test_a_text_that_teaches_nothing_yet_changes_no_earlier_words(build, monkeypatch):
    earlier, later = ["オオタニが打つ", "大谷翔平が投げる"], ["大谷が走る"]
    settings = {"synonyms": [["大谷", "オオタニ"]]}
    n_pieces = len(build(earlier, **settings).pieces.ids)
    monkeypatch.setattr(vocabulary, "ALWAYS_LEARNT_UP_TO", n_pieces)
    monkeypatch.setattr(vocabulary, "GROWTH", 9)
    updated = build(later, build(earlier, **settings), **settings)
    assert spelt(updated) == spelt(build(earlier + later, **settings))


def test_an_update_drops_a_name_that_one_reading_would_not_learn(texts, build):
    apart = [f"walter {n}x and mondale {n}y" for n in range(30)]
    assert "walter_mondale" not in build(texts + apart).vocabulary
    assert "walter_mondale" in (earlier := build(texts)).vocabulary
    assert spelt(build(apart, earlier)) == spelt(build(texts + apart))
