"""All that the page of one story, burst, theme, category, campaign or tracked query shows.

The report holds these for as many as fit, and the explorer asks for one at a time.
"""

from collections.abc import Callable
from typing import TypeAlias

import polars as pl

from wadai.report.encoding import clipped, encoded, plain
from wadai.report.view import View

MOST_GROUPS = 6  # of one column, besides any that led or was first
MOST_CURVES = 4  # of one column in a category's chart, where each has a band
LEAST_CHARTED = 0.05  # of a column's posts; a smaller group's band would fill that chart
MOST_ACCOUNTS = 50  # of a campaign

# Each table has the column `key`, or is None if the result has no such rows.
Tables: TypeAlias = dict[str, pl.LazyFrame | None]
Pick: TypeAlias = Callable[..., pl.LazyFrame | None]  # a table, its key, and columns to keep

MEASURES = (
    *("rank", "name", "label", "headline", "words", "hashtags", "onset", "peak", "end"),
    *("posts", "accounts", "ratio", "recurs", "ongoing", "campaign"),
)
_MORE = (*MEASURES, "query", "expected", "hashtag_posts", "loudest_share", "copied_share")
_POST = (pl.col("time", "user", "url"), clipped("text"))
_SPLIT = ("column", "group", "accounts", "posts", "share", "usual_share")


def details(view: View, kind: str, keys: pl.Series, **more: pl.DataFrame) -> pl.DataFrame:
    """Return the `key` and `json` of each of some things that exists, in the order of `keys`."""
    wanted = keys.to_frame("key").lazy()

    def of(table: pl.DataFrame, key: str, *columns: str | pl.Expr) -> pl.LazyFrame | None:
        if table.is_empty():  # format 1 lacks some tables
            return None
        own = pl.col(key).cast(keys.dtype)
        return table.lazy().filter(own.is_in(keys.implode())).select(own.alias("key"), *columns)

    tables = KINDS[kind](view, of) | {
        name: of(t, kind, pl.exclude(kind)) for name, t in more.items()
    }
    if tables["own"] is None:
        return pl.DataFrame(schema={"key": keys.dtype, "json": pl.Binary})
    for name, table in tables.items():
        if table is not None:
            nested = plain(table).group_by("key").agg(pl.all())
            nested = nested.select("key", pl.struct(pl.exclude("key")).alias(name))
            wanted = wanted.join(nested, on="key", how="left", maintain_order="left")
    return wanted.drop_nulls("own").select("key", json=encoded(pl.exclude("key"))).collect()


def _splits(table: pl.LazyFrame | None, *notable: str) -> pl.LazyFrame | None:
    place = pl.col("share").rank("ordinal", descending=True).over("key", "column")
    return (
        None if table is None else table.filter(pl.any_horizontal(place <= MOST_GROUPS, *notable))
    )


def _series(of: Pick, table: pl.DataFrame, key: str) -> pl.LazyFrame | None:
    """Bins follow one another, so the first one's time is enough."""
    curve = pl.col("posts").round().cast(pl.Int64), pl.col("expected", "upper").round_sig_figs(3)
    series = of(table, key, "time", *curve)
    if series is None:
        return None
    bins = pl.exclude("time").sort_by("time")
    return series.group_by("key").agg(bins, start=pl.min("time"))


def _wording(view: View, of: Pick, key: str) -> pl.LazyFrame | None:
    columns = "column", "group", "word", "share", "other_share"
    table = of(view.result.wording, key, *columns, clipped("typical_text"))
    is_best = pl.struct("key", "column", "group").is_first_distinct()
    return None if table is None else table.with_columns(pl.when(is_best).then("typical_text"))


def _story(view: View, of: Pick) -> Tables:
    result, roles = view.result, ("led", "was_first", "inferred")
    brief = "label", "headline", "onset", "end", "posts", "accounts"
    counts = "user", "posts", "reposts", "replies", "likes"

    def whole(table: pl.DataFrame) -> pl.DataFrame:
        return table.filter(pl.col("moment").is_null()) if len(table) else table

    carriers = result.carriers
    if len(carriers):
        first = carriers.filter(pl.col("place") <= 3).select("moment", "user")
        carriers = first.join(view.moments.select("moment", "story"), on="moment")
    curves = of(result.group_curves, "story", "column", "group", "bin", "time", "posts")
    if curves is not None:
        curves = curves.group_by("key", "column", "group", "bin", maintain_order=True).agg(
            pl.col("time").dt.epoch("s"), "posts"
        )
    return {
        "own": of(view.stories, "story", *_MORE, "half_life_hours", "query_posts", "theme"),
        "series": _series(of, result.story_series, "story"),
        "bursts": of(view.bursts, "story", "rank", "name", "peak", *brief),
        "moments": of(view.moments, "story", "moment", *brief),
        "moment_carriers": of(carriers, "story", "moment", "user"),
        "examples": of(result.story_examples, "story", "role", *_POST),
        "groups": _splits(of(result.story_groups, "story", *_SPLIT, *roles), *roles),
        "curves": curves,
        "wording": _wording(view, of, "story"),
        "carriers": of(whole(result.carriers), "story", *counts),
        "posters": of(whole(result.posters), "story", "user", "posts"),
        "top_posts": of(whole(result.top_posts), "story", *_POST, *counts[2:]),
    }


def _burst(view: View, of: Pick) -> Tables:
    result, roles = view.result, ("led", "was_first", "inferred")
    return {
        "own": of(view.bursts, "rank", *_MORE, "start", "topic", "kind", "story"),
        "series": _series(of, result.series, "rank"),
        "examples": of(result.examples, "rank", "role", *_POST),
        "groups": _splits(of(result.groups, "rank", *_SPLIT, *roles), *roles),
        "posters": of(result.voices, "rank", "user", "posts"),
    }


def _theme(view: View, of: Pick) -> Tables:
    result = view.result
    return {
        "own": of(view.themes, "topic", "label", "words", "posts"),
        "series": of(result.theme_series, "theme", "time", "posts", "story_posts"),
        "examples": of(result.examples.filter(pl.col("rank").is_null()), "topic", "role", *_POST),
        "groups": _splits(of(result.theme_groups, "topic", *_SPLIT, "favoured"), "favoured"),
        "wording": _wording(view, of, "theme"),
    }


def _campaign(view: View, of: Pick) -> Tables:
    sizes = "onset", "end", "posts", "accounts", "variants", "half_minutes", "story"
    accounts = of(view.result.campaign_accounts, "campaign", "user", "posts", "first_time")
    is_early = pl.row_index().over("key") < MOST_ACCOUNTS
    return {
        "own": of(view.campaigns, "campaign", clipped("text"), *sizes),
        "accounts": None if accounts is None else accounts.filter(is_early),
    }


def _category(view: View, of: Pick) -> Tables:
    result, estimate = view.result, ("posts", "share", "low", "high")
    totals, group = result.category_totals, ("column", "group")
    sizes = totals.unique(group, maintain_order=True).sort(
        -pl.col("all_posts"), maintain_order=True
    )
    is_few, place = pl.len().over("column") <= MOST_GROUPS, pl.row_index().over("column")
    is_large = pl.col("all_posts") >= LEAST_CHARTED * pl.sum("all_posts").over("column")
    charted = sizes.filter(is_few, is_large, place < MOST_CURVES).select(group)
    curves = of(result.categories, "category", *group, "time", *estimate)
    if curves is not None:
        curves = (
            curves.join(charted.lazy(), on=group, nulls_equal=True, maintain_order="right_left")
            .group_by("key", *group, maintain_order=True)
            .agg(pl.col("time").dt.epoch("s"), "posts", pl.col(estimate[1:]).round_sig_figs(3))
        )
    largest = sizes.filter(place < 2 * MOST_GROUPS).select(group)
    of_groups = totals.join(largest, on=group, how="semi", maintain_order="left")
    is_top = pl.row_index().over("category") < 2 * MOST_GROUPS
    return {
        "own": of(totals.filter(pl.col("column").is_null()), "category", *estimate),
        "groups": of(of_groups, "category", *group, *estimate),
        "curves": curves,
        "seeds": of(result.category_seeds, "category", "seed", "posts", "problem"),
        "words": of(result.category_words, "category", "word"),
        "stories": of(
            result.category_stories.filter(is_top), "category", "story", "posts", "story_share"
        ),
        "validation": of(result.validation, "category", pl.all()),
        "wording": _wording(view, of, "category"),
    }


def _tracked(view: View, of: Pick) -> Tables:
    result = view.result
    return {
        "own": of(result.tracked.unique("word"), "word", "word"),
        "series": _series(of, result.tracked, "word"),
        "bursts": of(result.tracked_bursts, "word", "start", "peak", "end", "posts", "ratio"),
    }


KINDS = {
    "story": _story,
    "burst": _burst,
    "theme": _theme,
    "campaign": _campaign,
    "category": _category,
    "tracked": _tracked,
}
