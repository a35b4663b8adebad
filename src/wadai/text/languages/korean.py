"""Korean, cut by mecab-ko: nouns without their particles, and verbs in their base form."""

import polars as pl

from wadai.text.languages.tagged import Language
from wadai.text.pieces import CLOSES, FILLER, NOMINAL, OPENS

_LIGHT = """
    하다 되다 있다 없다 같다 보다 가다 오다 주다 받다 알다 모르다 않다 그렇다 이렇다 어떻다 그러다
    대하다 위하다 나오다 들다 나다 내다 좋다 많다 말 때 일 사람 생각 정도 자신 지금 이번 오늘
"""
_NEGATING = "[비불부무미반탈]"
_text, _tag = pl.col("text"), pl.col("tag")
_is_noun = _tag.str.contains("^(?:NNG|NNP|XR|UNKNOWN)")
_is_verb = _tag.str.contains("^V[VA]")
# An inflected form ends with its parts, the stem first: 흔들리/VV/*+었/EP/*
_stem = pl.coalesce(_tag.str.extract(",([^,/]+)/[^,]*$"), _text)
_word = pl.when(_is_noun).then(_text).when(_is_verb).then(_stem + "다")


def _analyse(runs: list[str]) -> list[str]:
    import mecab_ko

    parse = mecab_ko.Tagger(r'-F "%m\t%H\s" -U "%m\tUNKNOWN\s" -E ""').parse
    printed = pl.Series(list(map(parse, runs)), dtype=pl.String)
    return printed.str.replace_all(rf"(^| )({_NEGATING})\tXPN\S* ", "$1$2").to_list()


KOREAN = Language(
    "Korean",
    "ko",
    "가-힣",
    "mecab_ko",
    _analyse,
    word=_word,
    role=pl.when(_word.is_in(_LIGHT.split()))
    .then(FILLER)
    .when(_is_noun)
    .then(NOMINAL)
    .when(_tag.str.starts_with("XPN"))
    .then(OPENS)
    .when(_tag.str.starts_with("XSN") & ~_text.is_in(["들", "님", "적"]))
    .then(CLOSES)
    .otherwise(0),
)
