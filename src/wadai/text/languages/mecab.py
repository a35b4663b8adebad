"""Japanese text to morphemes, as MeCab with ipadic gives them."""

from enum import IntEnum

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Ints
from wadai.text.languages.ipadic_files import open_dictionary
from wadai.text.languages.lattice import MOST_AT_A_PLACE, NODE, PLACE, best_paths
from wadai.text.tokens import Tokens
from wadai.text.utf8 import cut_bytes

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


def spelt(pattern: str) -> pl.Expr:
    return pl.col("surface").str.contains(f"^(?:{pattern})$")


def is_a(*ids: int) -> pl.Expr:
    return pl.col("pos").is_in(list(map(int, ids)))


def analyse(texts: pl.Series) -> tuple[Tokens, pl.DataFrame]:
    """Return the texts' morphemes, and a table that describes each of its `strings`.

    `pos` is ipadic's id of a part of speech. `entry` is null for a word that the dictionary lacks.
    """
    known, unknown, unknown_of_kind, characters, connection = open_dictionary()
    tables = known.trie, known.entries, unknown.entries, unknown_of_kind, characters, connection

    def find(text: Array, offsets: Ints, bounds: Ints, found: Ints) -> None:
        longest = int(np.diff(offsets).max(initial=0))
        places, nodes = np.empty(longest + 1, PLACE), np.empty(MOST_AT_A_PLACE + 4 * longest, NODE)
        near = np.empty((3, MOST_AT_A_PLACE), np.int64)
        while not best_paths(text, offsets, *tables, places, nodes, near, bounds, found):
            nodes = np.empty(4 * len(nodes), NODE)

    morphemes, entry = cut_bytes(texts, find)
    guessed = unknown.entries["pos"][np.maximum(~entry, 0)]
    kinds = pl.DataFrame(
        {
            "surface": morphemes.strings,
            "pos": np.where(entry < 0, guessed, known.entries["pos"][np.maximum(entry, 0)]),
            "entry": pl.Series(entry).set(pl.Series(entry < 0), None),
        }
    )
    return morphemes, kinds


def base_forms(entries: pl.Series) -> pl.Series:
    """Return the dictionary forms of some verbs and adjectives."""
    return pl.Series(open_dictionary().known.base_forms(entries.to_numpy()), dtype=pl.String)
