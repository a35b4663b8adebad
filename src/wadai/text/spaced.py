"""The words of languages that put spaces between them."""

import polars as pl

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


def spaced_words(strings: pl.Series) -> Tokens:
    """Split normalised strings into words, without possessives, contractions and numbers."""
    found = Tokens.of(strings.str.extract_all(_WORD))
    word = pl.col("word")
    bare = word.str.replace(_CONTRACTION, "").str.replace(_ELISION, "")
    spelling = (
        pl.when(word.is_in(["u.s", "w.h.o"]))  # without their dots they would be stop words
        .then(word + ".")
        .when(word.str.contains("^[0-9]"))
        .then(bare)
        .otherwise(bare.str.replace_all("[.-]", ""))
    )
    words = found.respell(found.strings.to_frame("word").select(spelling).to_series())
    return words.without(words.matches(f"^(?:{_NOT_A_WORD})$"))
