"""The two Japanese filters that keep nouns alone: `names` and `published`."""

import polars as pl

from wadai.text.languages import spaced
from wadai.text.languages.japanese_joins import IS_WANTED_NOUN, SCRAP, SEAM, find_joins, join
from wadai.text.languages.mecab import KANJI, LETTERS, PUBLISHED, analyse, is_a, spelt
from wadai.text.pieces import Pieces, cut_tokens
from wadai.text.stop_words import JAPANESE
from wadai.text.tokens import Tokens


def cut_published(texts: pl.Series) -> Pieces:
    """Keep common, proper and sahen nouns that have a kanji, or two or more characters."""
    morphemes, kinds = analyse(texts)
    wanted = kinds.select(is_a(*PUBLISHED) & spelt(f"{KANJI}|..+")).to_series().to_numpy()
    return _as_pieces(morphemes.without(~wanted))


def cut_names(texts: pl.Series, prefixes: bool = True) -> Pieces:
    """Keep nouns, with the names that the dictionary cuts up joined again."""
    morphemes, kinds = analyse(texts)
    is_noun = kinds.select(IS_WANTED_NOUN).to_series().to_numpy()
    words, wanted = join(morphemes, *find_joins(morphemes, kinds, prefixes), is_noun)
    spellings = words.strings.str.replace_all(SEAM, "").str.replace_all("ー{2,}", "ー")
    words = words.without(~wanted).respell(spellings)
    stop = words.strings.is_in(JAPANESE.implode()).to_numpy()
    return _as_pieces(words.without(stop | words.matches(SCRAP)))


def _as_pieces(words: Tokens) -> Pieces:
    return cut_tokens(words, (words.matches(f"[{LETTERS}]"), Pieces.opaque), otherwise=spaced.cut)
