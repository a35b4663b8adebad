"""The words of languages that put spaces between them."""

import numpy as np
import polars as pl

from wadai.core.arrays import Array
from wadai.text.pieces import ATOM, CLOSES, INNER, LINKS, NOMINAL, Pieces, cut_tokens
from wadai.text.tokens import Tokens

_RUN = r"[\p{L}\p{N}][\p{L}\p{M}\p{N}]*"
_EDGE = r"(?-u:\b)"
_WORD = "|".join(
    [
        rf"(?:[a-z]\.)+[a-z]{_EDGE}",  # u.k.
        rf"[a-z]{{1,2}}&[a-z]{_EDGE}",  # at&t
        rf"[a-z]+-[0-9]{{1,3}}{_EDGE}",  # covid-19
        rf"[0-9]+(?:[.,:][0-9]+)+(?:{_RUN})?",  # 1.9t, whole, so that 9t is not left behind
        rf"{_RUN}(?:'{_RUN})*",
    ]
)
_ELISION = "^(?:[cdjlmnst]|qu|jusqu|lorsqu|un|all|dall|dell|nell|sull|quest)'"
_CONTRACTION = "(?:'(?:s|re|ve|ll|d|m|all))+$"
_NOT_A_WORD = "|".join(
    [
        r"[^\p{Hangul}\p{Devanagari}]?",  # nothing, or one letter
        r"\p{N}+(?:[.,:].*|st|nd|rd|th|am|pm|[smbk]|bn|º|o|a)?",  # numbers, ranks and clock times
        ".*n't",
        r"w+|(?:ha|ja|he){2,}h?|k{4,}|[\u1100-\u11ff]+",  # laughter
    ]
)
# What may join the words of a name: Bank of America, Mar-a-Lago, スティーブ・ジョブズ.
JOINTS = ["of", "de", "del", "da", "do", "la", "van", "von", "al", "-", "・", "·", "="]


def cut(strings: pl.Series) -> Pieces:
    """Cut normalised strings. Words lose their possessives, and numbers are not words."""
    found = Tokens.of(strings.str.extract_all(rf"{_WORD}|\S"))
    return cut_tokens(found, (found.matches("^[a-z]+$"), cut_plain), otherwise=_describe)


def cut_plain(strings: pl.Series) -> Pieces:
    """As `cut`, for strings of the letters a to z alone, which are most and need few rules."""
    words = _without_non_words(strings)
    return Pieces.each(strings, words, _roles(strings, words))


def whole_word(strings: pl.Series) -> pl.Series:
    """Return the word that each string is, such as covid19 for covid-19, or null."""
    found = strings.str.extract(rf"^({_WORD})\.?$")
    return _spell(found.set(found.str.contains("'"), None))


def _spell(found: pl.Series) -> pl.Series:
    word = pl.col("word")
    bare = word.str.replace(_CONTRACTION, "").str.replace(_ELISION, "")
    spelling = (
        pl.when(word.is_in(["u.s", "w.h.o"]))  # without their dots they would be stop words
        .then(word + ".")
        .when(word.str.contains("^[0-9]"))
        .then(bare)
        .otherwise(bare.str.replace_all("[.-]", ""))
    )
    return found.to_frame("word").select(spelling).to_series()


def _without_non_words(words: pl.Series) -> pl.Series:
    return words.set(words.str.contains(f"^(?:{_NOT_A_WORD})$"), None)


def _roles(found: pl.Series, words: pl.Series) -> Array:
    return np.select(
        [
            found.is_in(JOINTS).to_numpy(),
            words.is_not_null().to_numpy(),
            found.str.contains("^(?:[0-9]{1,3}|[b-hj-z])$").to_numpy(),  # apollo 11, malcolm x
        ],
        [LINKS, NOMINAL, CLOSES],
    )


def _describe(found: pl.Series) -> Pieces:
    words = _without_non_words(_spell(found))
    pieces = Pieces.of_words(found.str.extract_all(ATOM), words, _roles(found, words))
    # A possessive is no part of the word before it, which may so end a name.
    endings = pieces.offsets[1:][found.str.ends_with("'s").to_numpy()]
    roles = pieces.roles.copy()
    roles[endings - 1], roles[endings - 2] = INNER, 0
    return pieces.with_columns(role=pl.Series(roles))
