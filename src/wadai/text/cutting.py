"""Texts to pieces: hashtags and the user's names first, and then each language by its own rules."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
import polars as pl

from wadai.text.cleaning import change_where, decode_r_escapes, normalise, only_with, unescape
from wadai.text.entities import hashtags
from wadai.text.languages import japanese, japanese_nouns, spaced
from wadai.text.languages.chinese import CHINESE, is_chinese
from wadai.text.languages.choice import EXTRAS
from wadai.text.languages.korean import KOREAN
from wadai.text.languages.mecab import LETTERS
from wadai.text.pieces import FILLER, SPACED_RUN, Cutter, Pieces, cut_tokens, wordless
from wadai.text.stop_words import drop_function_words
from wadai.text.tokens import Tokens
from wadai.text.utf8 import split

JAPANESE_LETTER = f"[{LETTERS}]"
JAPANESE: dict[str, Cutter] = {
    "content": japanese.cut,
    "names": japanese_nouns.cut_names,
    "published": japanese_nouns.cut_published,
}

# Normalised text has no control characters, so they can mark it up.
_CUT, _ENTRY, _EDGE, _TAG, _NOISE = "\x01", "\x02", "\x03", "\x05", "\x06"
_TAG_LIKE = r"[\w&～〜・·]*(?:[#＃][\w～〜・·]+)+"  # only cuts; `hashtags` has the last word
_FACE = r"\([^\p{L}\p{N}()]*(?:(?:\p{L}[^\p{L}\p{N}()]+)*\p{L}[^\p{L}\p{N}()]*)\)"  # (笑), (*´艸`)
_KOREAN_SPACE = f"[{KOREAN.letters}] +"
_STICKER = r"\[\p{Han}{1,4}\]"  # Weibo's emoji: [哈哈]


@dataclass(frozen=True)
class TextCutter:
    """Cuts texts that have been through `cleaning.content`. Queries use its defaults."""

    japanese: str = "content"
    entries: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))
    first_rules: bool = False

    def __call__(self, contents: pl.Series) -> Pieces:
        if self.first_rules:
            pieces = self._cut_texts(contents, chinese=False)
        else:
            contents = decode_r_escapes(contents)
            rows = np.arange(len(contents) + 1, dtype=np.int32)
            wide = only_with(contents, f"一-龥{KOREAN.letters}")
            pieces = cut_tokens(
                Tokens(contents, rows, rows[:-1]),
                # Korean's analyser needs the next word to tell a particle from a noun.
                (
                    KOREAN.holds(wide, rf"[{KOREAN.letters}][\x00- ]"),
                    partial(self._cut, chinese=False),
                ),
                (is_chinese(wide), partial(self._cut_texts, chinese=True)),
                otherwise=partial(self._cut_texts, chinese=False),
            )
        if self.first_rules or self.japanese != "content":  # these leave out what is no noun
            pieces = pieces.marked_opaque(contents.str.contains(r"[^\x00-\x7f]|<U\+").to_numpy())
        is_entry = pieces.table["text"].str.starts_with(_ENTRY).to_numpy()
        return _count_lone_fillers(drop_function_words(pieces, exempt=is_entry))

    def _cut_texts(self, contents: pl.Series, chinese: bool) -> Pieces:
        cut = partial(self._cut, chinese=chinese)
        if self.japanese == "published" or self.entries.str.contains(" ").any():
            return cut(contents)
        # Rules that see no further than a space need to run only once for each string between two.
        strings = split(contents, simplify=self.entries.is_empty())
        is_plain = strings.matches("^[a-z]+$") & self.entries.is_empty()
        return cut_tokens(strings, (is_plain, spaced.cut_plain), otherwise=cut)

    def _cut(self, strings: pl.Series, chinese: bool) -> Pieces:
        strings = change_where(unescape(strings), "[#＃]", _cut_around_hashtags)
        parts = Tokens.listed(strings.str.split(_CUT)).refine(self._mark)
        if self.japanese != "published" or chinese:
            noise = f"{_FACE}|{_STICKER}" if chinese else _FACE
            is_divided = parts.matches(r"[ (・\[]") & ~parts.matches(f"^[{_ENTRY}{_TAG}]")
            parts = parts.refine(partial(_cut_around_noise, noise), is_divided)
        cut_han = CHINESE.cut if chinese else JAPANESE[self.japanese]
        if self.first_rules and self.japanese == "names":
            cut_han = partial(japanese_nouns.cut_names, prefixes=False)
        extras = [extra for extra in EXTRAS if extra.is_installed and not self.first_rules]
        first = parts.strings.str.head(1)
        return cut_tokens(
            parts,
            ((first == _TAG).to_numpy(), _hashtag_pieces),
            ((first == _ENTRY).to_numpy(), _entry_pieces),
            ((first == _NOISE).to_numpy(), lambda noise: wordless(noise.str.slice(1))),
            *((extra.is_language_of(parts.strings), extra.cut) for extra in extras),
            (parts.matches(JAPANESE_LETTER), cut_han),
            otherwise=spaced.cut,
        )

    def _mark(self, parts: pl.Series) -> Tokens:
        marked = plain(parts)
        if len(self.entries):
            marked = _cut_around_entries(marked, self.entries)
        # X's rules for hashtags apply to text as it was written.
        tags = change_where(parts.set(~parts.str.contains("^[#＃]"), None), "^[#＃]", _hashtag)
        return Tokens.listed(tags.fill_null(marked).str.split(_CUT))


def plain(strings: pl.Series) -> pl.Series:
    """Return the normalised text. Only their capitals tell US and WHO from pronouns."""

    def dotted(strings: pl.Series) -> pl.Series:
        strings = strings.str.replace_all(r"(?-u:\b)US(?-u:\b)", "U.S.")
        return strings.str.replace_all(r"(?-u:\b)WHO(?-u:\b)", "W.H.O.")

    return normalise(change_where(strings, "US|WHO", dotted))


def _count_lone_fillers(pieces: Pieces) -> Pieces:
    """Let fillers count as words in a text that has no other, such as おはよう."""
    has_word = pieces.table["word"].is_not_null().to_numpy()
    fills = pieces.has(FILLER) & has_word
    places = np.flatnonzero(fills[pieces.ids]) if fills.any() else pieces.ids[:0]
    rows, row = np.unique(pieces.rows_at(places), return_inverse=True)
    some = pieces.take(rows)
    words = np.add.reduceat((has_word & ~fills)[some.ids], some.offsets[:-1], dtype=np.int32)
    return pieces.changed(places[words[row] == 0], role=pl.col("role") - FILLER)


def _cut_around_hashtags(strings: pl.Series) -> pl.Series:
    return strings.str.replace_all(_TAG_LIKE, f"{_CUT}$0{_CUT}")


def _cut_around_entries(strings: pl.Series, entries: pl.Series) -> pl.Series:
    """Mark the longest entries as whole, but none inside a word of a spaced language."""

    def with_edges(plain: pl.Series) -> pl.Series:
        return plain.str.replace_all("  +", " ").str.replace_all(SPACED_RUN, f"{_EDGE}$0{_EDGE}")

    entries = entries.gather(entries.str.len_chars().arg_sort(descending=True))
    marked = (f"{_CUT}{_ENTRY}" + entries + _CUT).to_list()
    found = with_edges(strings).str.replace_many(
        with_edges(entries).to_list(), marked, leftmost=True
    )
    return found.str.replace_all(_EDGE, "", literal=True)


def _cut_around_noise(noise: str, strings: pl.Series) -> Tokens:
    strings = strings.str.replace_all(noise, f"{_CUT}{_NOISE}$0{_CUT}")
    return Tokens.of(
        strings.str.extract_all(f"{_NOISE}[^{_CUT}]*|・|(?:{_KOREAN_SPACE}|[^{_CUT} ・])+")
    )


def _hashtag(parts: pl.Series) -> pl.Series:
    return _TAG + parts.to_frame().select(hashtags(pl.first()).list.first()).to_series()


def _hashtag_pieces(marked: pl.Series) -> Pieces:
    """A hashtag's text has no sign, so that a query for a word also finds it as a hashtag."""
    tags = marked.str.slice(1)
    return Pieces.each(tags, "#" + tags, 0)


def _entry_pieces(marked: pl.Series) -> Pieces:
    words = marked.str.slice(1).str.replace_all(" +", "_")
    return Pieces.opaque(words).with_columns(text=marked)
