"""The kernels that read bytes, held to MeCab itself and to plain Python."""

import random
import re

import ipadic
import polars as pl
import pytest

from wadai.text import utf8
from wadai.text.languages.mecab import analyse, base_forms
from wadai.text.numbering import number
from wadai.text.utf8 import split

SENTENCES = """
    電車が止まった、めっちゃ揺れた。怖い 新元号は令和と発表されました すもももももももものうち
    東京スカイツリーへ行きませんでしたか ヴェンチューリ(著) akb48とnhk 二千二十四年
    三笘薫 привет αβγ
"""


def test_morphemes_are_those_of_mecab():
    tagger = pytest.importorskip("fugashi").GenericTagger(
        ipadic.MECAB_ARGS + r' -F "%m\t%h\t%f[6]\s" -U "%m\t%h\t\s" -E ""'
    )
    rng = random.Random(0)
    parts = [*SENTENCES.split(), *SENTENCES.replace("\n", ""), *"𠮷é〇々ー", "ア" * 24, "x" * 13]
    texts = ["".join(rng.choices(parts, k=rng.randrange(12))) for _ in range(3000)]
    texts.append("ァ" * 3000)  # has more nodes than there is room for at first
    morphemes, kinds = analyse(pl.Series(texts))
    known = kinds["entry"].is_not_null().arg_true()
    bases = pl.Series([""] * len(kinds)).scatter(known, base_forms(kinds["entry"][known]))
    described = kinds["surface"] + "\t" + kinds["pos"].cast(pl.String) + "\t" + bases
    for text, found in zip(texts, morphemes.respell(described).to_lists().to_list(), strict=True):
        assert " ".join(found).strip() == tagger.parse(text).strip()


@pytest.mark.parametrize("simplify", [False, True])
def test_splitting_matches_a_plain_reading(simplify, monkeypatch):
    monkeypatch.setattr(utf8, "_BATCH", 500)
    rng = random.Random(0)
    texts = [
        "".join(rng.choices("aabzAZ`{@[   .,?é話\0\n", k=rng.randrange(40))) for _ in range(900)
    ]

    def parts(string):
        simple = simplify and re.fullmatch("([A-Za-z][a-z]*)([.,!?:;]?)", string)
        return [simple[1].lower(), simple[2]] if simple else [string]

    expected = [
        [p for string in re.split("[ \0\n]", text) for p in parts(string) if p] for text in texts
    ]
    found = split(pl.Series(texts), simplify)
    assert found.to_lists().to_list() == expected
    assert found.strings.is_unique().all()


def test_keys_are_numbered_by_first_appearance():
    keys = random.Random(0).choices(range(-(2**62), 2**62, 2**53), k=2000)
    distinct = list(dict.fromkeys(keys))
    numbers, firsts = number(pl.Series(keys).to_numpy())
    assert numbers.tolist() == list(map(distinct.index, keys))
    assert firsts.tolist() == list(map(keys.index, distinct))
