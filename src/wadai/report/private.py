"""The only way from a result to the private page. No account's name gets through it.

The page is drawn from a copy of the result that has only the tables, text columns and settings
listed here. Every word in it has been checked against the names of authors and mentioned accounts.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import combinations
from types import SimpleNamespace
from typing import Any, cast

import polars as pl

from wadai.accounts.splits import SMALLEST_INFERRED
from wadai.store.contents import StoredResult
from wadai.store.edits import Edits
from wadai.store.mentions import ANY_MENTION
from wadai.text.languages.english import plain_words

_GROUPED = (
    "groups",
    "story_groups",
    "theme_groups",
    "group_curves",
    "wording",
    "categories",
    "category_totals",
)
_SHOWN = (
    *("stories", "bursts", "moments", "topics", "campaigns", "coverage", *_GROUPED),
    *("volumes", "totals", "series", "story_series", "theme_series", "tracked", "tracked_bursts"),
    *("codebook", "category_words", "category_stories", "validation"),
)  # every other table is emptied
_OWN_WORDS = {"kind", "recurs", "hashtag_posts", "bin"}  # columns whose every value wadai chooses
_CHECKED = {"name", "label", "words", "hashtags", "column", "group", "word"}  # other text goes
_CHECKED |= {"category", "accepted", "barred"}
_CHOICES = {
    *("model", "detector", "bin", "tz"),
    *("hashtag_counting", "lda_inference", "japanese"),
}
_OF_THE_RUN = (
    *("format_version", "wadai_version", "chosen", "updates"),
    *("counts", "first", "last", "gaps"),
)
_SHORTEST_INSIDE = 6  # bytes; a shorter name is inside too many ordinary words to point at anyone
_MOST_WORDS_OF_A_NAME = 4
_WORD = re.compile(r"[^\s,]+")
_ADDRESSED = re.compile(r"(?i)[@＠]|(?<!\w)(?:from|to):|" + ANY_MENTION)


@dataclass(frozen=True)
class Private:
    result: StoredResult
    edits: Edits
    withheld_words: int
    withheld_groups: int


def redact(result: StoredResult, edits: Edits) -> Private:
    """Return what may be shared of a result, and of the user's names for its topics."""
    every = {name: t for name, t in vars(result).items() if isinstance(t, pl.DataFrame)}
    tables = {name: every[name] for name in _SHOWN}
    small = _small_groups(*(tables[name] for name in _GROUPED if len(tables[name])))
    for name in (name for name in _GROUPED if len(tables[name])):
        tables[name] = tables[name].join(small, ["column", "group"], "anti", maintain_order="left")
    censor = _Censor(result.account_names())
    tables = {name: censor.table(table) for name, table in tables.items()}
    emptied = {name: table.clear() for name, table in every.items()}
    named = replace(edits, names={topic: censor.text(name) for topic, name in edits.names.items()})
    shown = SimpleNamespace(run=_run(result.run), **emptied | tables)
    return Private(cast(StoredResult, shown), named, len(censor.withheld), len(small))


def _small_groups(*tables: pl.DataFrame) -> pl.DataFrame:
    """A small group's name may be a person's."""
    none = pl.DataFrame(schema={"column": pl.String, "group": pl.String, "accounts": pl.Int64})
    sizes = pl.concat([none, *(table.select(none.columns) for table in tables)]).drop_nulls("group")
    return sizes.group_by("column", "group").max().filter(pl.col("accounts") < SMALLEST_INFERRED)


def _run(run: dict[str, Any]) -> dict[str, Any]:
    """Keep the numbers and choices of a run. Of the words that the user gave, keep how many."""

    def blank(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item if key in _CHOICES else blank(item) for key, item in value.items()}
        if isinstance(value, str):
            return None
        return [None] * len(value) if isinstance(value, list) else value

    given = run["settings"]["reading"]
    reading = {key: given[key] for key in ("lang", "no_reposts") if key in given}
    settings = blank(run["settings"]) | {"reading": reading | {"query": "query" in given}}
    return {key: run[key] for key in _OF_THE_RUN if key in run} | {"settings": settings}


class _Censor:
    """Puts `[name 1]`, `[name 2]` and so on in the place of the words that may name an account."""

    def __init__(self, accounts: pl.Series) -> None:
        names = pl.Series(list(_spellings(accounts)), dtype=pl.String)
        stems = plain_words(names)  # under which "redwings" is counted, and may be shown
        self._names = {*names, *stems.filter(stems.str.len_bytes() >= _SHORTEST_INSIDE)}
        self._is_name: dict[str, bool] = {}
        self.withheld: dict[str, str] = {}

    def table(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.with_columns(self._column(c) for c in table if c.name not in _OWN_WORDS)

    def _column(self, column: pl.Series) -> pl.Series:
        if column.dtype.is_numeric() or column.dtype.is_temporal() or column.dtype == pl.Boolean:
            return column
        if column.dtype != pl.String or column.name not in _CHECKED:
            return column.clear(len(column))
        texts = column.drop_nulls().unique(maintain_order=True)
        return column.replace(texts, pl.Series([self.text(t) for t in texts], dtype=pl.String))

    def text(self, text: str) -> str:
        words = _WORD.findall(text)
        letters = [_letters(word) for word in words]
        named = [self._names_one(word) for word in words]
        for start in range(len(words)):  # as in "Ann Lee"
            for stop in range(start + 2, min(start + _MOST_WORDS_OF_A_NAME, len(words)) + 1):
                if "".join(letters[start:stop]) in self._names:
                    named[start:stop] = [True] * (stop - start)
        verdicts = iter(named)
        return _WORD.sub(lambda word: self._mask(word[0]) if next(verdicts) else word[0], text)

    def _mask(self, word: str) -> str:
        # With a space that does not break, so that it stays one word in a list of words.
        return self.withheld.setdefault(word, f"[name\N{NO-BREAK SPACE}{len(self.withheld) + 1}]")

    def _names_one(self, word: str) -> bool:
        if word not in self._is_name:
            is_known = not self._names.isdisjoint(_readings(word))
            self._is_name[word] = is_known or bool(_ADDRESSED.search(word))
        return self._is_name[word]


def _letters(word: str) -> str:
    """One spelling, whatever the case, width, accents and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", word).casefold())


def _readings(word: str) -> Iterator[str]:
    """Yield all that a word may spell: itself, its parts, and what is inside it."""
    yield (letters := _letters(word))
    parts = [_letters(part) for part in re.findall(r"[^\W_]+", word)]  # as in a learnt name
    for start, stop in combinations(range(len(parts) + 1), 2):
        yield "".join(parts[start:stop])
    for start in range(len(letters)):
        inside = (letters[start:stop] for stop in range(start + 1, len(letters) + 1))
        yield from (part for part in inside if len(part.encode()) >= _SHORTEST_INSIDE)


def _spellings(accounts: Iterable[str]) -> Iterator[str]:
    """Yield each name whole, without its server, and in the parts that words may be made of."""
    for name in accounts:
        forms = [name]
        if not re.fullmatch(r"\w+", name):
            local = name.partition("@")[0]
            forms += [local, local.partition(".")[0]]
            if "@" not in name:  # the rest is a site's name
                local = re.sub(r"\.bsky\.social$|\.[a-z]{2,3}$", "", local)
            forms += (part for part in re.split(r"[-.+]", local) if len(part) > 2)
        yield from filter(None, map(_letters, forms))
