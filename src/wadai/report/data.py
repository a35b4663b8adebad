"""The JSON inside the page: an overview, and in the report as many details as fit an email."""

import re
from datetime import datetime

import polars as pl
from msgspec import Raw

from wadai.core.bins import SECOND, Bins
from wadai.report import wording
from wadai.report.details import MEASURES, details
from wadai.report.encoding import clipped, to_json, valid
from wadai.report.language import LANGUAGES, Say, choose_language
from wadai.report.methods import methods
from wadai.report.private import Private
from wadai.report.view import View
from wadai.text.query.syntax import parse, parse_subject

MOST_BYTES = 9_700_000  # the rest of the page is under 0.2 MB
MOST_LISTED = 3000  # stories or bursts by rank, and a tenth as many of the newest
MOST_THEMES = MOST_CAMPAIGNS = 300
MOST_FAVOURITES = 5  # themes of one group
SPARK_POINTS = 40
# How many of each kind have details in the report, and their part of the room that is left.
_DETAILED = {
    "tracked": (300, 0.3),
    "category": (300, 0.3),
    "theme": (MOST_THEMES, 0.25),
    "campaign": (MOST_CAMPAIGNS, 0.1),
    "burst": (200, 0.25),
    "story": (400, 1),
}


def overview(view: View, *, live: dict[str, object]) -> bytes:
    return to_json(_overview(view, None) | {"live": live})


def whole_report(view: View, private: Private | None) -> bytes:
    parts, more = _overview(view, private), {}
    if not private:
        from wadai.report.from_posts import story_minutes, story_words  # which bring Numba
        from wadai.store.selection import Posts

        with Posts(view.result) as posts:
            more = {"story": {"minutes": story_minutes(posts)}}
            parts["story_words"] = story_words(posts, listed(view.stories)["story"])
    head, bursts = to_json(parts), view.bursts
    room = MOST_BYTES - len(head)
    keys = {
        "tracked": view.result.tracked["word"].unique(maintain_order=True),
        "category": view.result.codebook["category"],
        "theme": view.themes["topic"],
        "campaign": view.campaigns.get_column("campaign", default=pl.Series(dtype=pl.Int32)),
        "burst": bursts.sort(pl.col("story").is_not_null(), "rank")["rank"],  # themes' bursts first
        "story": view.stories["story"],
    }
    detailed = {}
    for kind, (most, portion) in _DETAILED.items():
        table = details(view, kind, keys[kind].head(most), **more.get(kind, {}))
        size = pl.col("json").bin.size().cast(pl.Int64)
        table = table.filter(size.cum_sum() <= room * portion)
        room -= table.select(size.sum()).item()
        detailed[kind] = {key: Raw(json) for key, json in table.rows()}
    return to_json({"details": detailed})[:-1] + b"," + head[1:]


def listed(ranked: pl.DataFrame) -> pl.DataFrame:
    newness = pl.col("onset").rank("ordinal", descending=True)
    return ranked.filter((pl.row_index() < MOST_LISTED) | (newness <= MOST_LISTED // 10))


def bins_of(view: View) -> Bins:
    first, last = (
        round(datetime.fromisoformat(view.result.run[key]).timestamp() * SECOND)
        for key in ("first", "last")
    )
    return Bins.spanning(first, last, view.width, view.zone)


def _overview(view: View, private: Private | None) -> dict[str, object]:
    result, run, timeline = view.result, view.result.run, view.timeline()
    closing = timeline["time"].tail(1).dt.offset_by(view.width)
    stories = listed(view.stories).select("story", "theme", "bursts", "moments", "new", *MEASURES)
    bursts = listed(view.bursts).select("story", "topic", "kind", *MEASURES)
    of_stories, of_bursts = (
        _leaders(table, key)
        for table, key in ((result.story_groups, "story"), (result.groups, "rank"))
    )
    texts = [clipped("text"), pl.col("onset", "posts", "accounts")]
    campaigns, links = view.campaigns.head(MOST_CAMPAIGNS), result.shared_links.head(50)
    tracked = result.tracked.group_by("word", maintain_order=True).agg(pl.sum("posts"))
    queries = [None if private else _as_query(word) for word in tracked["word"]]
    return {
        "language": choose_language(view.edits.language),
        "private": bool(private),
        "hides": len(view.bursts) < len(result.bursts) or len(view.stories) < len(result.stories),
        "version": run["wadai_version"],
        "zone": view.zone,
        "bin": view.width,
        "edges": pl.concat([timeline["time"], closing]).dt.epoch("s").to_list(),
        "gaps": [[round(end.timestamp()) for end in gap] for gap in view.gaps],
        "totals": timeline.drop("time"),
        "counts": run["counts"] | {name: len(getattr(view, name)) for name in _COUNTED},
        "sentences": {code: _sentences(Say(code), view, private) for code in LANGUAGES},
        "notes": list(map(valid, run.get("notes", []))),
        # The folders above a file are no business of the page's readers.
        "inputs": [
            [valid(re.split(r"[/\\]", f["name"])[-1]), f["posts"]]
            for f in run.get("inputs", [])[:8]
        ],
        "stories": _with_sparks(stories, result.story_series, "story"),
        "bursts": _with_sparks(bursts, result.series, "rank"),
        "story_leaders": of_stories.join(stories, on="story", how="semi", maintain_order="left"),
        "burst_leaders": of_bursts.join(bursts, on="rank", how="semi", maintain_order="left"),
        "themes": _themes(view),
        "favourites": _favourites(view),
        "categories": result.category_totals.filter(pl.col("column").is_null()),
        "validation": result.validation,
        "coverage": result.coverage if len(result.coverage) else None,
        "campaigns": campaigns.select("campaign", "story", *texts) if len(campaigns) else None,
        "shared_links": links.select(texts) if len(links) else None,
        "tracked": tracked.with_columns(query=pl.Series(queries, dtype=pl.String)),
    }


_COUNTED = ("stories", "bursts", "themes", "campaigns")


def _sentences(say: Say, view: View, private: Private | None) -> dict[str, str]:
    run = view.result.run
    return {
        "title": wording.title(say, view),
        "scope": wording.scope(say, run),
        "left_out": wording.left_out(say, view),
        "by_posts": wording.judged_by_posts(say, run) if len(view.stories) else "",
        "withheld": wording.withheld(say, private) if private else "",
        "small_groups": wording.small_groups(say, private) if private else "",
        "themes": wording.theme_cautions(say, view),
        "methods": methods(say, view),
    }


def _as_query(tracked: str) -> str:
    """Plain words that are tracked are a phrase."""
    return tracked if parse_subject(tracked) == parse(tracked) else f'"{tracked}"'


def _with_sparks(table: pl.DataFrame, series: pl.DataFrame, key: str) -> pl.DataFrame:
    """Give each row `spark`: its series, in order of time, in a few points that keep the peaks."""
    point = pl.col("time").rank("ordinal").cast(pl.Int64) * SPARK_POINTS // (pl.len() + 1)
    sparks = (
        series.lazy()
        .select(pl.col(key).cast(table.schema[key]), "time", pl.col("posts").round().cast(pl.Int64))
        .filter(pl.col(key).is_in(table[key].implode()))
        .group_by(key, point=point.over(key))
        .agg(pl.max("posts"))
        .sort(key, "point")
        .group_by(key)
        .agg(spark="posts")
    )
    return table.join(sparks.collect(), on=key, how="left", maintain_order="left")


def _leaders(groups: pl.DataFrame, key: str) -> pl.DataFrame:
    """Return the groups that led, the most one-sided first."""
    # Squared, as in a chi-squared test: by size alone, a holiday beats a group's own agenda.
    size = pl.coalesce("posts", "accounts") / pl.col("share")
    excess = size * (pl.col("share") - pl.col("usual_share")) ** 2
    led = groups.filter("led").sort(-excess, key, "column")
    return led.select(pl.col(key).cast(pl.Int32), "column", "group", "share", "usual_share")


def _themes(view: View) -> pl.DataFrame:
    series = view.result.theme_series.select("time", "posts", "story_posts", topic="theme")
    sums = series.group_by(pl.col("topic").cast(pl.Int32)).agg(pl.sum("story_posts"))
    themes = view.themes.head(MOST_THEMES).select("topic", "label", "words", "posts")
    whole = series.with_columns(pl.col("posts") + pl.col("story_posts"))
    every = themes.select("topic").join(view.result.totals.select("time"), how="cross")
    whole = every.join(whole, on=["topic", "time"], how="left").fill_null(0)
    return _with_sparks(themes, whole, "topic").join(sums, "topic", "left", maintain_order="left")


def _favourites(view: View) -> pl.DataFrame:
    """Return the themes that each group talks about most out of proportion."""
    ratio = pl.col("share") / pl.col("usual_share")  # infinite if it talks of nothing else
    return (
        view.result.theme_groups.filter(
            "favoured", pl.col("topic").is_in(view.themes["topic"].implode())
        )
        .sort(ratio, descending=True, maintain_order=True)
        .filter(pl.row_index().over("column", "group") < MOST_FAVOURITES)
        .select("column", "group", "topic", "share", "usual_share")
    )
