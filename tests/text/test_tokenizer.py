import json
import pickle
import random
import re
import subprocess
import sys
import unicodedata

import ipadic
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from wadai.core.errors import WadaiError
from wadai.models.tagged.model import CorrLDA
from wadai.text import tokenizer as tokenizer_module
from wadai.text.tokenizer import Tokenizer


def words(text, **settings):
    return " ".join(Tokenizer(**settings)([text])[0])


ENGLISH = [
    ("RT @mayor: Bridge closed https://t.co/aB3 via @city_news", "bridge close"),
    ("see example.com/floods or www.example.org", "see"),
    ("Storm #Flood, #FLOOD!\nrain", "storm #flood #flood rain"),
    ("#1 fan of C# and issue#tracker", "fan issue tracker"),
    ("fish &amp; chips &gt; pie&nbsp;crust &amp;amp; caf&eacute;", "fish chip pie crust café"),
    ("the mayor&#39;s plan", "mayor plan"),
    ("The nurses' union's vote; they've won, we don’t, O'Brien’s", "nurse union vote win o'brien"),
    ("COVID-19 covid19 G7 5G F-35", "covid19 covid19 g7 5g f35"),
    ("2020 3.5 1,000 $1.9T 21st 10am 10:30 50%", ""),
    ("U.K. and UK, U.S. and US, but not us", "uk uk u.s. u.s."),
    ("WHO knows who", "w.h.o. know"),
    ("AT&T's Q&A", "at&t q&a"),
    ("ＦＵＬＬ ｗｉｄｔｈ 𝐛𝐨𝐥𝐝 Brand™ ﬁre", "full width bold brand fire"),
    ("flo\u00adod cafe\u0301 İzmir", "flood café izmir"),
    ("great👍🏽news 🇯🇵 1️⃣ #️⃣ ❤️", "great news"),
    ("＼(^o^)／ (T_T) (´・ω・`) m(_ _)m ¯\\_(ツ)_/¯ (*´艸`) ヽ(・∀・)ノ (ノД`) orz wwww", ""),
    ("nul\0byte\ttab\x01mark\x02", "nul byte tab mark"),
]
JAPANESE = [
    ("新しい元号は令和です", "元号 令和"),
    ("新元号令和の発表", "元号 令和 発表"),
    ("令和初のライブ", "令和 ライブ"),
    ("東京スカイツリーが開業した", "東京スカイツリー 開業"),
    ("なでしこジャパンが優勝", "なでしこジャパン 優勝"),
    ("大谷翔平と羽生結弦と石破茂", "大谷翔平 羽生 結弦 石破茂"),
    ("ゼレンスキー大統領の演説", "ゼレンスキー 大統領 演説"),
    ("処理水の放出", "処理水 放出"),
    ("緊急事態宣言が出た", "緊急 事態 宣言"),
    ("京都マラソンを走る", "京都 マラソン"),
    ("テイラー・スウィフトの公演", "テイラー スウィフト 公演"),
    ("バス " + unicodedata.normalize("NFD", "バス") + " ﾊﾞｽ", "バス バス バス"),
    ("訓練 #防災 ＃防災。「#ﾊﾞｽ」の話", "訓練 #防災 #防災 #バス"),
    ("AKB48の新曲をiPhoneで再生 and the new album", "akb48 新曲 iphone 再生 new album"),
    ("私は自分のことを3人に話した(笑)", ""),
    ("@tanakaさん地震ですhttps://t.co/abc津波に注意", "地震 津波 注意"),
    ("雨と雪", "雨 雪"),
]
OTHER_LANGUAGES = [
    (
        "Los vecinos son evacuados por la inundación en el centro",
        "vecino evacuado inundación centro",
    ),
    ("O incêndio não foi controlado pelos bombeiros", "incêndio controlado bombeiro"),
    ("L'alluvione non è finita nella città dell'isola", "alluvione finita città isola"),
    ("Le train est dans la ville avec son pétrole", "train ville pétrole"),
    ("Die Flut war schlimmer als der Sturm und das Feuer", "flut schlimmer sturm feuer"),
    ("Ingat po kayo sa baha at bagyo", "ingat baha bagyo"),
    ("Banjir di Jakarta dan Bogor sudah surut", "banjir jakarta bogor surut"),
    ("Это был метеорит над городом", "метеорит городом"),
    ("दिल्ली में बाढ़ और आग है", "दिल्ली बाढ़ आग"),
    ("그리고 서울 지진 너무", "서울 지진"),
    ("Shelters are open. Los refugios están abiertos", "shelter open refugio abierto"),
]


@pytest.mark.parametrize(("text", "expected"), ENGLISH + OTHER_LANGUAGES)
def test_words(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize(("text", "expected"), JAPANESE)
def test_japanese_names(text, expected):
    assert words(text, japanese="names") == expected


@pytest.mark.parametrize(
    "text",
    [
        "die war son mars fire bill",
        "UN EU AI ban",
        "LA fire MIT raw sewage",
        "state house system interest amount front top move call show found back",
        "PM May",
    ],
)
def test_english_news_words_stay(text):
    assert words(text) == text.lower()


def test_a_foreign_name_does_not_make_a_post_foreign():
    assert "man" in words("Des Moines man arrested").split()
    assert {"son", "die"} <= set(words("The son of Ana del Rio did not die").split())


def test_every_text_has_a_row():
    texts = ["", None, "https://t.co/a", "flood", "   ", "the", "。", "を"]
    assert Tokenizer()(texts).to_list() == [[], [], [], ["flood"], [], [], [], []]
    for none in ([], [""], [None], ["を"]):
        tokens = Tokenizer()(none)
        assert tokens.dtype == pl.List(pl.String)
        assert tokens.to_list() == [[]] * len(none)


def test_unspaced_scripts_and_long_texts():
    tokens = Tokenizer()(
        ["北京今天下雨了", "น้ำท่วมกรุงเทพ", "地震が起きた。" * 5000, "flood " * 5000]
    )
    assert "北京" in tokens[0]
    assert tokens.list.len().to_list()[1:] == [3, 10000, 5000]


@pytest.mark.parametrize(
    "settings", [{}, {"japanese": "published"}, {"dictionary": ["rain storm", "令和"]}]
)
def test_tokens_depend_on_their_text_alone(settings, monkeypatch):
    pieces = [text for text, _ in ENGLISH + JAPANESE + OTHER_LANGUAGES]
    pieces += [*"令和東京スカイ #＃@&;()'.\n\u3000\u2028゛ー・", "ツリー", "rain", "storm", "&#10;"]
    draw = random.Random(0)
    texts = ["".join(draw.choices(pieces, k=draw.randrange(5))) for _ in range(400)]
    tokenizer = Tokenizer(**settings)
    together = tokenizer(texts).to_list()
    assert tokenizer(texts[::-1]).to_list() == together[::-1]
    assert [tokenizer([text])[0].to_list() for text in texts[:15]] == together[:15]
    monkeypatch.setattr(tokenizer_module, "CHUNK", 150)
    assert tokenizer(texts).to_list() == together
    assert all(re.fullmatch(r"[^\s\x00-\x1f]+", token) for row in together for token in row)


def test_published_filter_matches_a_plain_reading_of_it():
    tagger = pytest.importorskip("fugashi").GenericTagger(ipadic.MECAB_ARGS)

    def published(text):
        return [
            surface
            for surface, features in map(str.split, tagger.parse(text).splitlines()[:-1])
            if features.startswith(("名詞,一般", "名詞,固有名詞", "名詞,サ変接続"))
            and (len(surface) > 1 or "CJK" in unicodedata.name(surface))
        ]

    texts = [
        "新元号は令和、東京スカイツリーで自分の話を発表した",
        "緊急の問題 感染者が3人に(笑) テイラー・スウィフトとねこの絵",
        "今日は雨だから、なでしこジャパンの試合を家で見る。ミとファの音",
    ]
    assert Tokenizer(japanese="published")(texts).to_list() == [published(t) for t in texts]


@pytest.mark.parametrize(
    ("dictionary", "text", "expected"),
    [
        (["New York"], "NEW  YORK's mayor, a new\nyork", "new_york mayor new_york"),
        (["New York"], "renew Yorkshire #NewYork", "renew yorkshire #newyork"),
        (
            ["New York", "New York Times"],
            "New York Times, New York timer",
            "new_york_times new_york timer",
        ),
        (
            ["鬼滅の刃", "ちいかわ"],
            "鬼滅の刃とちいかわの映画 #鬼滅の刃",
            "鬼滅の刃 ちいかわ 映画 #鬼滅の刃",
        ),
        (["乃木坂46"], "乃木坂４６の曲", "乃木坂46 曲"),
        (["C++", "9/11", "(G)I-DLE", "$1.*"], "C++ after 9/11, (G)I-DLE", "c++ 9/11 (g)i-dle"),
        (["The Who", "it", ""], "the who hit it", "the_who hit it"),
        (["мир"], "мир мирный", "мир мирный"),
    ],
)
def test_dictionary_words_come_out_whole(dictionary, text, expected):
    assert words(text, dictionary=dictionary) == expected


def test_stop_words_are_matched_as_the_text_is():
    stop = ["Bill", "＃Vote", "ﾊﾞｽ", "COVID-19", "climate change", "US"]
    text = "Bill's #vote vote バス covid19 COVID-19 climate change, climate U.S. #bill"
    assert words(text, stop_words=stop) == "vote climate #bill"


@pytest.mark.parametrize(
    "column",
    [
        tuple,
        iter,
        pl.Series,
        pd.Series,
        lambda texts: pd.Series(texts, dtype="category"),
        lambda texts: pl.Series(texts, dtype=pl.Categorical),
        lambda texts: np.array([text or "" for text in texts]),
    ],
)
def test_kinds_of_column(column):
    assert Tokenizer()(column(["big flood", None])).to_list() == [["big", "flood"], []]


@pytest.mark.parametrize(
    "texts",
    ["one text", None, [1, 2], [["flood"]], ["\ud83d"], pl.DataFrame({"a": ["x"], "b": ["y"]})],
)
def test_bad_texts(texts):
    with pytest.raises(WadaiError, match="text"):
        Tokenizer()(texts)


@pytest.mark.parametrize(
    "settings",
    [{"japanese": "nouns"}, {"stop_words": "the"}, {"dictionary": [1]}, {"dictionary": iter("ab")}],
)
def test_bad_settings(settings):
    with pytest.raises(WadaiError, match=next(iter(settings))):
        Tokenizer(**settings).fit()


def test_copies_are_the_same_tokenizer():
    tokenizer = Tokenizer({"mayor"}, ("New York",), "published")
    texts = ["New York mayor は令和"]
    for copy in (
        tokenizer,
        Tokenizer(**json.loads(json.dumps(tokenizer.settings))),
        pickle.loads(pickle.dumps(tokenizer)),
        clone(tokenizer),
    ):
        assert copy(texts).to_list() == [["new_york", "令", "和"]]


def test_first_step_of_a_pipeline():
    pipeline = make_pipeline(Tokenizer(), CountVectorizer(analyzer=list))
    pipeline.set_params(tokenizer__stop_words=["big"]).fit(["big flood", "地震 flood"])
    assert pipeline.transform(["flood flood"]).toarray().tolist() == [[2, 0]]
    assert "big" in repr(pipeline)


def test_a_pipeline_names_its_output_and_takes_a_frame_of_one_column():
    frame = pd.DataFrame({"text": ["flood river", "fire smoke"]})
    pipeline = make_pipeline(Tokenizer(), CorrLDA(2, n_sweeps=3)).set_output(transform="pandas")
    shares = pipeline.fit_transform(frame)
    assert list(shares) == list(pipeline.get_feature_names_out()) == ["corrlda0", "corrlda1"]
    assert Tokenizer()(pl.DataFrame({"text": ["flood"]})).to_list() == [["flood"]]


@pytest.mark.parametrize("for_processes", [0, 1000])
def test_threads_and_processes_find_the_same_words(monkeypatch, for_processes):
    texts = [f"地震 flood{n}" for n in range(9)] + [None]
    expected = Tokenizer(["flood3"])(texts)
    monkeypatch.setattr(tokenizer_module, "CHUNK", 4)
    monkeypatch.setattr(tokenizer_module, "_BYTES_FOR_PROCESSES", for_processes)
    assert Tokenizer(["flood3"], n_jobs=2)(texts).equals(expected, check_names=True)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("霧ヶ丘駅で停電", "霧ヶ丘駅 停電"),
        ("光ケ丘の公園", "光ケ丘 公園"),
        ("鷹ノ森で火事", "鷹ノ森 火事"),
        ("三ヶ月の休業", "休業"),
    ],
)
def test_a_linking_kana_stays_in_its_name(text, expected):
    assert words(text) == expected


def test_a_worker_imports_nothing_heavy():
    code = "import sys, wadai.text.tasks; print({'sklearn', 'scipy.sparse'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_estimator_cloneable,
        estimator_checks.check_estimator_repr,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_set_params,
        estimator_checks.check_valid_tag_types,
    ],
)
def test_the_checks_of_scikit_learn_that_need_no_matrix(check):
    check("Tokenizer", Tokenizer())


def test_work_is_measured_in_bytes_not_texts():
    short, long = (pl.Series(["话题" * n] * 100) for n in (10, 1000))
    assert tokenizer_module.MeanText.of(short) == (tokenizer_module.CHUNK, 60)
    assert tokenizer_module.MeanText.of(long) == (tokenizer_module.CHUNK_BYTES // 6000 + 1, 6000)
    assert tokenizer_module.MeanText.of(pl.Series(["話題です", None])).locking_bytes == 0


def test_what_reddit_leaves_of_a_removed_post_is_no_word():
    tokens = Tokenizer()(["[removed]", "[deleted]", "statue [removed]"]).to_list()
    assert tokens == [[], [], ["statue", "remove"]]
