"""Japanese nouns: MeCab cuts the text, and array rules choose and rejoin the pieces."""

import threading
from typing import Any

import numpy as np
import polars as pl

from wadai.arrays import Bools
from wadai.text.stop_words import JAPANESE
from wadai.text.tokens import Tokens, encode

KANJI = r"\p{Han}"
KATAKANA = r"\p{Katakana}ー"
HIRAGANA = r"\p{Hiragana}"
LETTERS = KANJI + KATAKANA + HIRAGANA

# ipadic's part-of-speech ids.
_SAHEN, _NAI_STEM, _COMMON, _NA_STEM = 36, 37, 38, 40
_PROPER, _SURNAME, _GIVEN_NAME, _PLACES = range(41, 48), 43, 44, (46, 47)
_ADJECTIVE, _PREFIX, _NUMBER, _SUFFIX, _COUNTER = 10, 30, 48, 51, 53
_PUBLISHED = (_SAHEN, _COMMON, *_PROPER)
_NOUNS = (*_PUBLISHED, _NAI_STEM, _NA_STEM)

_local = threading.local()


def _morphemes(texts: pl.Series) -> tuple[Tokens, pl.DataFrame]:
    """Return the texts' morphemes, and the surface, part of speech and novelty of each kind."""
    if not hasattr(_local, "tagger"):
        import fugashi
        import ipadic

        # Node objects would cost more than the analysis does, so MeCab prints what is needed.
        formats = r' -F "%m\t%h\s" -U "%m\t%h?\s" -E ""'
        _local.tagger = fugashi.GenericTagger(ipadic.MECAB_ARGS + formats)
    parse: Any = _local.tagger.parse
    morphemes = Tokens.of(
        pl.Series(list(map(parse, texts.to_list())), dtype=pl.String).str.split(" ")
    )
    surface, tag = morphemes.distinct.str.split_exact("\t", 1).struct.unnest()
    kinds = {
        "surface": surface,
        "pos": tag.str.strip_suffix("?").cast(pl.Int32),
        "unknown": tag.str.ends_with("?"),
    }
    return morphemes, pl.DataFrame(kinds)


def _is(pattern: str) -> pl.Expr:
    return pl.col("surface").str.contains(f"^(?:{pattern})$")


def _pos(*ids: int) -> pl.Expr:
    return pl.col("pos").is_in(ids)


def published_nouns(texts: pl.Series) -> Tokens:
    """Keep common, proper and sahen nouns that have a kanji, or two or more characters."""
    morphemes, kinds = _morphemes(texts)
    wanted = kinds.select(_pos(*_PUBLISHED) & _is(f"{KANJI}|..+")).to_series()
    return morphemes.without(~wanted.to_numpy()).respell(kinds["surface"])


def readable_nouns(texts: pl.Series) -> Tokens:
    """Keep nouns, and rejoin the names that the dictionary does not know and so cuts up.

    Runs of other scripts are passed on as they stand, for the rules of spaced languages.
    """
    morphemes, kinds = _morphemes(texts)
    noun, kanji = _pos(*_NOUNS), _is(KANJI)
    foreign = ~pl.col("surface").str.contains(f"[{LETTERS}]")
    traits = kinds.select(
        wanted=noun | foreign | _pos(_SUFFIX) & _is(f"[{KANJI}{KATAKANA}]{{2,}}"),
        foreign=foreign,
        katakana=_is(f"[{KATAKANA}]+") & ~_pos(_COUNTER),
        unknown="unknown",
        opens=kanji & (noun | _pos(_PREFIX, _NUMBER)),
        continues=kanji & (noun | _pos(_SUFFIX)),
        given_name=kanji & _pos(_GIVEN_NAME),
        ends_name=kanji & _pos(_PREFIX, _NUMBER, _ADJECTIVE),
        place=_pos(*_PLACES) & _is(f"{KANJI}{{2,}}"),
        hiragana=_pos(*_PUBLISHED) & _is(f"{HIRAGANA}{{3,}}") & ~pl.col("unknown"),
        stop=pl.col("surface").is_in(JAPANESE.implode()),
    ).fill_null(False)

    def has(trait: str) -> Bools:
        return np.asarray(traits[trait].to_numpy()[morphemes.ids])

    starts_text = np.zeros(len(morphemes.ids), bool)
    starts_text[morphemes.offsets[:-1]] = True

    def follows(earlier: Bools) -> Bools:
        return np.roll(earlier, 1) & ~starts_text

    katakana, is_foreign = has("katakana"), has("foreign")
    mid_katakana = follows(katakana) & katakana  # スカイ|ツリー
    new_katakana = katakana & (has("unknown") | np.roll(mid_katakana, -1))
    joins = (
        mid_katakana
        | follows(is_foreign) & is_foreign  # akb|48
        | follows(has("opens")) & has("continues")  # 令|和
        | follows(has("given_name")) & has("ends_name")  # 翔|平
        | follows(has("place")) & new_katakana  # 東京|スカイツリー
        | follows(has("hiragana") & ~has("stop")) & katakana  # なでしこ|ジャパン
    )

    # A word is a run of joined morphemes, and is wanted if any of them is.
    firsts = np.flatnonzero(~joins)
    lengths = np.diff(firsts, append=len(joins))
    wanted = np.logical_or.reduceat(has("wanted"), firsts)
    firsts, lengths = firsts[wanted], lengths[wanted]
    ids = morphemes.ids[firsts]
    runs = np.flatnonzero(lengths > 1)
    in_run = joins | np.roll(joins, -1)
    in_run &= np.repeat(wanted, np.diff(np.flatnonzero(~joins), append=len(joins)))
    spellings = pl.concat([" " + kinds["surface"], kinds["surface"]])
    joined = spellings.gather(morphemes.ids[in_run] + len(kinds) * joins[in_run]).str.join("")
    compounds, compound_ids = encode(joined.str.split(" ").explode()[1:])
    ids[runs] = len(kinds) + compound_ids
    spellings = pl.concat([kinds["surface"], compounds])
    words = Tokens(spellings, np.searchsorted(firsts, morphemes.offsets), ids).respell(spellings)
    return words.respell(_tidy(words.distinct))


def _tidy(words: pl.Series) -> pl.Series:
    """Blank the stop words and scraps, and open the dots in a foreign name."""
    scrap = f"^(?:[{KATAKANA}{HIRAGANA}][ーッっ]*|[ーぁぃぅぇぉっゃゅょんァィゥェォッャュョン々].*|[艸皿])$"
    blank = words.is_in(JAPANESE.implode()) | words.str.contains(scrap)
    return words.set(blank, "").str.replace_all("ー{2,}", "ー")
