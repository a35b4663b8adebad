"""The user's filters: dates, language, a query, no reposts."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read.options import ReadOptions
from wadai.read.times import to_utc
from wadai.text.query.syntax import Query, parse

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
        found[REASONS[3]] = _matches(parse(query))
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
    """The platform's label; for a post without one, the language of its script."""
    from wadai.text.languages.choice import language_codes

    label = pl.col("lang").str.to_lowercase().str.extract("^([a-z]+)")
    names = {"english": "en", "japanese": "ja"}
    unlabelled = pl.when(label.is_null()).then("text")
    return pl.coalesce(label.replace(names), unlabelled.map_batches(language_codes, pl.String))


def _matches(query: Query) -> pl.Expr:
    from wadai.text.query.search import POST_COLUMNS, Search  # brings Numba, which reading lacks

    def matches(posts: pl.Series) -> pl.Series:
        return pl.Series(next(Search.of_posts(posts.struct.unnest()).matches([query])))

    return pl.struct(POST_COLUMNS).map_batches(matches, pl.Boolean)
