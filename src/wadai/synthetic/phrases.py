"""The text of invented posts: sentence patterns whose gaps are filled with a subject's nouns."""

import tomllib
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from wadai.core.arrays import Ints

WORDS: dict[str, Any] = tomllib.loads((files(__package__) / "words.toml").read_text("utf-8"))
THEMES, EVENTS = WORDS["themes"], WORDS["events"]
LANGUAGES = ("en", "ja")
GAPS = 3  # the most that one pattern has
EVENT_NOUNS = 6


class Lists:
    """Lists of numbers, laid end to end so that one call draws from many of them."""

    def __init__(self, lists: Sequence[Sequence[int] | Ints]) -> None:
        self.sizes = np.array([len(items) for items in lists])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.items = np.concatenate(lists).astype(np.uint32)

    def draw(self, which: Ints, random: np.random.Generator, *, zipf: bool = False) -> Ints:
        """Draw an item from each list in `which`: evenly, or with a chance of about 1 / rank."""
        sizes, uniform = self.sizes[which], random.random(which.size)
        place = (sizes + 1.0) ** uniform - 1 if zipf else sizes * uniform
        return np.asarray(self.items[self.starts[which] + place.astype(np.int64)])


class Phrases:
    """Writes posts in each style: `2 * subject + language`, with the themes before the events.

    Themes past the named ones borrow a named theme's sentences and differ in their coined words.
    """

    def __init__(
        self, n_themes: int, n_events: int, n_words: int, n_tags: int, random: np.random.Generator
    ) -> None:
        self._pieces = {"": 0}
        self._patterns: list[list[int]] = [[0] * (2 * GAPS + 1)]
        self._n_themes, self._coined_share = n_themes, 0.5 if n_words else 0.0
        self._tagged_share = 0.65 if n_tags else 0.3
        words_each, tags_each = n_words // n_themes, n_tags // n_themes
        coined = _coin(n_words + n_tags + n_events * (EVENT_NOUNS + 1), random)
        self.event_words: list[list[str]] = []
        nouns, rare, tags, lines = [], [], [], []
        for subject in range(n_themes + n_events):
            event = subject - n_themes
            for language in LANGUAGES:
                fresh = coined[language]
                if event < 0:
                    entry = THEMES[subject % len(THEMES)][language]
                elif event < len(EVENTS):
                    entry = EVENTS[event][language]
                else:
                    entry = {"nouns": " ".join(islice(fresh, EVENT_NOUNS)), "tags": next(fresh)}
                own_words = list(islice(fresh, words_each if event < 0 else 0))
                own_tags = list(islice(fresh, tags_each if event < 0 else 0))
                nouns.append(self._number(entry["nouns"].split()))
                rare.append(self._number(own_words) or nouns[-1])
                tags.append(self._number(f" #{tag}" for tag in own_tags or entry["tags"].split()))
                lines.append(
                    [self._pattern(x) for x in entry.get("lines", WORDS["news"][language])]
                )
                if event >= 0:
                    words = f"{entry.get('headline', '')} {entry['nouns']} #{entry['tags']}"
                    self.event_words.append(words.split())
        remarks = [
            [self._pattern(space + remark) for remark in WORDS["remarks"][language]]
            for language, space in zip(LANGUAGES, (" ", ""), strict=True)
        ]
        self._nouns, self._rare, self._tags = Lists(nouns), Lists(rare), Lists(tags)
        self._lines, self._remarks = Lists(lines), Lists(remarks)
        self._text = pl.Series(list(self._pieces))

    def _number(self, pieces: Iterable[str]) -> list[int]:
        return [self._pieces.setdefault(piece, len(self._pieces)) for piece in pieces]

    def _pattern(self, sentence: str) -> int:
        """Store fixed pieces in the even places, and 1 in each odd place that is a gap."""
        row = [place for piece in self._number(sentence.split("{}")) for place in (piece, 1)][:-1]
        self._patterns.append(row + [0] * (2 * GAPS + 1 - len(row)))
        return len(self._patterns) - 1

    def write(self, styles: Ints, sentences: int, random: np.random.Generator) -> pl.Series:
        """Write a post of at most `sentences` sentences in each of these styles."""
        patterns = np.array(self._patterns, np.uint32).T
        columns: list[Ints] = []
        for sentence in range(sentences):
            if sentence == 0:
                chosen = self._lines.draw(styles, random)
            else:
                chosen = self._remarks.draw(styles % 2, random) * (random.random(styles.size) < 0.9)
            pieces = patterns.take(chosen, axis=1)
            before = np.zeros(styles.size, np.uint32)
            for gap in pieces[1::2]:
                rows = np.flatnonzero(gap)
                for _ in range(3):  # "the rain and the rain" reads badly, so draw such a noun again
                    gap[rows] = self._noun(styles[rows], random)
                    rows = rows[gap[rows] == before[rows]]
                before = gap
            columns.extend(pieces)
        share = np.where(styles // 2 < self._n_themes, self._tagged_share, 0.65)
        tagged = random.random(styles.size) < share
        columns.append(self._tags.draw(styles, random, zipf=True) * tagged)
        parts = [pl.lit(self._text.gather(column)) for column in columns]
        return pl.select(text=pl.concat_str(parts)).to_series()

    def _noun(self, styles: Ints, random: np.random.Generator) -> Ints:
        nouns = self._nouns.draw(styles, random)
        coined = np.flatnonzero(random.random(styles.size) < self._coined_share)
        nouns[coined] = self._rare.draw(styles[coined], random, zipf=True)
        return nouns


def _coin(count: int, random: np.random.Generator) -> dict[str, Iterator[str]]:
    """Return, for each language, an iterator over `count` different words of four syllables."""
    syllables = {language: WORDS["syllables"][language].split() for language in LANGUAGES}
    shape = (len(syllables["en"]),) * 4
    digits = np.unravel_index(random.choice(np.prod(shape), count, replace=False), shape)
    return {
        language: map("".join, zip(*(np.array(parts)[d].tolist() for d in digits), strict=True))
        for language, parts in syllables.items()
    }
