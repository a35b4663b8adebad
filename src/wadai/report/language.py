"""The reader's language. Sentences are written in English, and ja.toml has their Japanese."""

import locale
import os
import tomllib
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from wadai.core.errors import WadaiError

LANGUAGES = ("en", "ja")
_MONTHS = "January February March April May June July August September October November December"


def choose_language(given: str | None = None) -> str:
    """Return `given`, checked, or else the language of the locale."""
    if given is None:
        names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
        name = next(filter(None, names), None) or locale.setlocale(locale.LC_CTYPE)
        return "ja" if name.lower().startswith("ja") else "en"
    if given not in LANGUAGES:
        raise WadaiError(f"--language cannot be {given!r}; choose en or ja.")
    return given


@cache
def japanese() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name("ja.toml").read_text("utf-8"))


@dataclass(frozen=True)
class Say:
    """Words a sentence. `say` in assets/language.js does the same on the page."""

    language: str = "en"

    def __call__(self, english: str, /, **blanks: object) -> str:
        """Fill the `{blanks}`. A `|` parts the form for an `n` of one from the plural."""
        forms = self.word(english).split("|")
        written = {name: f"{v:,}" if isinstance(v, int) else v for name, v in blanks.items()}
        return forms[0 if blanks.get("n") == 1 else -1].format_map(written)

    def word(self, english: str) -> str:
        """Translate a value, such as a reason to skip a row, if its Japanese is known."""
        return japanese().get(english, english) if self.language == "ja" else english

    def posts(self, n: float, accounts: int = 0) -> str:
        posts = self("{n} post|{n} posts", n=round(n))
        both = self("{posts} from {n} account|{posts} from {n} accounts", posts=posts, n=accounts)
        return both if accounts else posts

    def listed(self, items: list[str]) -> str:
        if self.language == "ja":
            return "、".join(items)
        return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))

    def paragraph(self, sentences: list[str]) -> str:
        return ("" if self.language == "ja" else " ").join(filter(None, sentences))

    def dates(self, first: date, last: date) -> str:
        if self.language == "ja":
            return "～".join(
                dict.fromkeys(f"{d.year}年{d.month}月{d.day}日" for d in (first, last))
            )
        start, end = (f"{d.day} {_MONTHS.split()[d.month - 1]} {d.year}" for d in (first, last))
        if first.year == last.year:
            start = start.rsplit(" ", 2 if first.month == last.month else 1)[0]
        return end if first == last else f"{start} to {end}"
