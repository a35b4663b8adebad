"""What a keyword is, and where it occurs in bios and posts."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Floats
from wadai.core.errors import WadaiError
from wadai.text.cleaning import content, normalise, unescape
from wadai.text.corpus import Corpus
from wadai.text.japanese import LETTERS
from wadai.text.tokenizer import Tokenizer

Keywords: TypeAlias = str | Iterable[str | Sequence[str]]

_SPACED_LETTER = rf"[\p{{L}}\p{{N}}--[{LETTERS}\p{{Hangul}}\p{{Thai}}]]"
# A Japanese compound is a kind of its last part (システムエンジニア), but a short run of kana ends
# many words by chance (タイ, ネクタイ).
_COMPOUND_HEAD = r"^(?:\p{Han}.+|.{4,})$"


@dataclass(frozen=True)
class Keyword:
    """An attribute: its name, and the words or phrases that declare it, each with its tokens."""

    name: str
    forms: dict[str, list[str]]

    @property
    def runs(self) -> list[list[str]]:
        """The runs of tokens in which the keyword may appear, its hashtags among them."""
        hashtags = [["#" + re.sub(r"\W", "", form)] for form in self.forms]
        return [run for run in (*self.forms.values(), *hashtags) if run]

    def declared_in(self, bios: pl.Series, tokens: pl.Series) -> Bools:
        """Say which of the `plain` bios, whose words are `tokens`, hold the keyword as a word."""
        declared = np.zeros(len(bios), bool)
        for form, run in self.forms.items():
            words = pl.Series(re.split("[ _-]+", form)).str.escape_regex()
            before = rf"(?:^|[^{_SPACED_LETTER}])" * _has(form[0], _SPACED_LETTER)
            after = rf"(?:$|[^{_SPACED_LETTER}])" * _has(form[-1], _SPACED_LETTER)
            found = bios.str.contains(before + "[ _-]*".join(words) + after).arg_true()
            if run and _has(form, f"[{LETTERS}]"):
                # Only the tokenizer can tell that 東京都 does not hold 京都.
                edge = "" if _has(run[0], _COMPOUND_HEAD) else " "
                spaced = " " + tokens.gather(found).list.join(" ") + " "
                wanted = [f"{edge}{' '.join(run)} ", f" #{form} "]
                found = found.filter(spaced.str.contains_any(wanted))
            declared[found.to_numpy()] = True
        return declared

    def mentions(self, corpus: Corpus) -> Floats:
        """Return 1 for each distinct text that holds the keyword, and 0 for the others."""
        mentioned = np.zeros(corpus.n_texts, np.float32)
        for run in self.runs:
            ids = [corpus.vocabulary.index_of(token) for token in run]
            if None in ids:
                continue
            places = np.flatnonzero(corpus.words == ids[0])
            texts = np.searchsorted(corpus.offsets, places, side="right") - 1
            fits = places + len(run) <= corpus.offsets[texts + 1]
            runs = corpus.words[places[fits, None] + np.arange(len(run))]
            mentioned[texts[fits][(runs == ids).all(axis=1)]] = 1
        return mentioned


def parse_keywords(keywords: Keywords, tokenizer: Tokenizer) -> list[Keyword]:
    """Read keywords. Synonyms are a list, or one string with commas."""
    spellings: dict[str, list[str]] = {}
    for keyword in [keywords] if isinstance(keywords, str) else keywords:
        synonyms = list(keyword) if isinstance(keyword, list | tuple) else [keyword]
        if not all(isinstance(synonym, str) for synonym in synonyms):
            raise WadaiError(f"The keyword {keyword!r} is not text; give a word or a list of them.")
        name = ",".join(map(str, synonyms)).strip()
        forms = normalise(pl.Series(re.split("[,，、|]", name))).str.strip_chars(" #_-")
        spellings[name] = [form for form in forms if re.search(r"\w", form)]
        if not spellings[name]:
            raise WadaiError(f"The keyword {name!r} has no letters; give a word such as student.")
    every = [form for forms in spellings.values() for form in forms]
    tokens = dict(zip(every, tokenizer(every).to_list(), strict=True))
    return [Keyword(name, {f: tokens[f] for f in forms}) for name, forms in spellings.items()]


def plain(bios: pl.Series) -> pl.Series:
    """Return bios in the spelling of keywords, without addresses and mentions."""
    return normalise(unescape(content(bios)))


def _has(text: str, pattern: str) -> bool:
    return bool(pl.Series([text]).str.contains(pattern).item())
