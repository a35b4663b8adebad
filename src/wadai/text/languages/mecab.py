"""MeCab with ipadic: Japanese text to morphemes."""

import sys
import threading
from enum import IntEnum
from functools import cache
from typing import Any

import polars as pl

from wadai.text.tokens import Tokens

KANJI, KATAKANA, HIRAGANA = r"\p{Han}", r"\p{Katakana}ー", r"\p{Hiragana}"
LETTERS = KANJI + KATAKANA + HIRAGANA


class Pos(IntEnum):
    """ipadic's ids of parts of speech."""

    INTERJECTION, ADJECTIVE, CONNECTIVE, POSSESSIVE, AUXILIARY = 2, 10, 18, 24, 25
    NUMBER_PREFIX, PREFIX, ADVERB, OTHER_ADVERB = 28, 30, 34, 35
    VERB, VERB_SUFFIX, HELPING_VERB = 31, 32, 33
    SAHEN, NAI_STEM, COMMON, NA_STEM = 36, 37, 38, 40
    SURNAME, GIVEN_NAME, PLACE, COUNTRY, NUMBER = 43, 44, 46, 47, 48
    SAHEN_SUFFIX, SUFFIX, COUNTER, PLACE_SUFFIX, PRONOUN, ADVERBIAL_NOUN = 50, 51, 53, 56, 59, 67


PUBLISHED = Pos.SAHEN, Pos.COMMON, *range(41, 48)  # the last are the proper nouns

_local = threading.local()


def spelt(pattern: str) -> pl.Expr:
    return pl.col("surface").str.contains(f"^(?:{pattern})$")


def is_a(*ids: int) -> pl.Expr:
    return pl.col("pos").is_in(list(map(int, ids)))


def new_tagger(options: str = "") -> Any:
    """Return MeCab with ipadic. Its faster binding, fugashi, has no wheel past Python 3.14."""
    import ipadic

    if sys.version_info < (3, 15):
        from fugashi import GenericTagger as Tagger
    else:
        from MeCab import Tagger
    return Tagger(f"{ipadic.MECAB_ARGS} {options}")


def analyse(texts: pl.Series) -> tuple[Tokens, pl.DataFrame]:
    """Return the texts' morphemes, and a table that describes each of its `strings`.

    `pos` is ipadic's id of a part of speech. `context` also tells the conjugations apart, and is
    null for a word that the dictionary lacks.
    """
    # Node objects would cost more than the analysis does, so MeCab prints what is needed.
    parse = _tagger(r'-F "%m\t%h\t%phl\s" -U "%m\t%h\s" -E ""').parse
    printed = pl.Series(list(map(parse, texts.to_list())), dtype=pl.String)
    tagged = Tokens.of(printed.str.strip_chars_end().str.split(" "))  # as fugashi itself does
    surface, pos, context = tagged.strings.str.split_exact("\t", 2).struct.unnest()
    kinds = pl.DataFrame({"surface": surface, "pos": pos.cast(pl.Int32), "context": context})
    return Tokens(surface, tagged.offsets, tagged.ids), kinds


@cache
def base_form(surface: str, context: str) -> str:
    """Return the dictionary form of a verb or adjective. Printing it for all would cost a fifth."""
    entries = _tagger(r'-a -F "%m\t%phl\t%f[6]\s" -U "\s" -E ""').parse(surface).split(" ")
    wanted = f"{surface}\t{context}\t"
    return next((e.removeprefix(wanted) for e in entries if e.startswith(wanted)), surface)


def _tagger(options: str) -> Any:
    taggers = vars(_local)
    if options not in taggers:
        taggers[options] = new_tagger(options)
    return taggers[options]
