"""The user's filters: dates, language, a query, no reposts."""

import re
import unicodedata
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read.options import ReadOptions
from wadai.read.times import to_utc

REASONS = ("outside the dates", "reposts left out", "in other languages", "not matching the query")


def conditions(options: ReadOptions) -> dict[str, pl.Expr]:
    """Return what a post must meet, under the reason given for those that do not."""
    found = {}
    since, until = _bound(options, "since"), _bound(options, "until")
    if since and until and since >= until:
        raise WadaiError("--since is not before --until; swap them, or widen the span.")
    if since or until:
        time = pl.col("time")
        found[REASONS[0]] = (time >= since if since else True) & (time < until if until else True)
    if options.get("no_reposts"):
        found[REASONS[1]] = ~pl.col("is_repost")
    if codes := options.get("lang"):
        found[REASONS[2]] = _language().is_in(list(codes)).fill_null(False)
    if query := options.get("query"):
        found[REASONS[3]] = _matches(query)
    return found  # type: ignore[return-value]


def _bound(options: ReadOptions, name: str) -> datetime | None:
    if not (text := str(options.get(name) or "")):
        return None
    time = to_utc(pl.Series([text]), options["tz"], options.get("date_order"))
    if time[0] is None:
        raise WadaiError(
            f"--{name} cannot be {text!r}; write it as 2024-07-06 or as 2024-07-06T09:30."
        )
    if name == "until" and not re.search(r"[:時]|\d{9}|\dT\d|[ap]m", text):
        time = time.dt.convert_time_zone(options["tz"]).dt.offset_by("1d")
    bound: datetime = time[0]
    return bound.astimezone(ZoneInfo("UTC"))


def _language() -> pl.Expr:
    """The platform's label; for a post without one, Japanese or English by its script."""
    text = pl.col("text")
    japanese = pl.when(text.str.contains(r"[\p{Hiragana}\p{Katakana}\p{Han}]")).then(pl.lit("ja"))
    script = japanese.when(text.str.contains("[a-zA-Z]")).then(pl.lit("en"))
    label = pl.col("lang").str.to_lowercase().str.extract("^([a-z]+)")
    names = {"english": "en", "japanese": "ja"}
    return pl.coalesce(label.replace(names), script)


def _matches(query: str) -> pl.Expr:
    """All terms must hold; OR binds tighter, and - negates. Terms are text, never patterns."""
    text = pl.col("text").str.normalize("NFKC").str.to_lowercase()
    groups: list[list[pl.Expr]] = []
    either = False
    query = re.sub("[“”]", '"', unicodedata.normalize("NFKC", query))
    for minus, phrase, word in re.findall(r'(-?)(?:"([^"]+)"|(\S+))', query):
        if word in ("OR", "AND") and groups:
            either = word == "OR"
            continue
        term = (phrase or word).lower().strip()
        # "cat" is not in "education", but Japanese has no spaces to go by.
        start, end = (r"(?-u:\b)" * (c.isascii() and c.isalnum()) for c in (term[:1], term[-1:]))
        words = pl.Series(term.split(), dtype=pl.String).str.escape_regex()
        found = text.str.contains(start + r"\s+".join(words) + end)
        if term.startswith("#"):
            found = pl.col("hashtags").list.contains(term[1:])
        if not either:
            groups.append([])
        groups[-1].append(~found if minus else found)
        either = False
    return pl.all_horizontal(True, *(pl.any_horizontal(group) for group in groups))
