"""The ranked bursts: those of news, and the rises of themes."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core import parameters
from wadai.core.arrays import Bools, Ints
from wadai.core.bins import Timeline
from wadai.describe.describer import Describer
from wadai.describe.levels import CONTEXT_BINS
from wadai.describe.ranking import rank
from wadai.describe.spans import SPAN_SCHEMA, detect_topics, span_of_posts
from wadai.detect.series import Detection
from wadai.settings import Settings
from wadai.stories.news import News
from wadai.themes.volumes import Assignment, with_times


class Bursts(NamedTuple):
    """Tables with the column `rank`."""

    table: pl.DataFrame
    examples: pl.DataFrame
    voices: pl.DataFrame
    series: pl.DataFrame  # time, posts, expected, upper
    events: pl.DataFrame  # each event's topic, story, words and label, whatever the detector found
    post_rank: Ints  # each post's burst, or 0
    named: Bools  # the posts that name their burst


def find_topic_bursts(
    assignment: Assignment, news: News, describe: Describer, settings: Settings
) -> Bursts:
    """Find, describe and rank the bursts of all topics.

    An event was tested when it was found, and its volume is zero elsewhere, so `auto` judges only
    the themes. The published detectors take every topic's volume as it stands.
    """
    timeline, n_themes, auto = describe.timeline, settings.topics or 0, settings.detector == "auto"
    n_topics = max(n_themes, int(news.event.max()) + 1)
    spans, detection = detect_topics(
        assignment, n_themes if auto else n_topics, timeline, describe.stream.corpus, settings
    )
    if auto:
        spans = _without_echoes(spans, span_of_posts(spans, assignment.topic, timeline), news.story)
    # A burst's key is its event's topic, or comes after all topics.
    keys = span_of_posts(spans, assignment.topic, timeline)
    keys = np.where(keys >= 0, keys + np.int32(n_topics), news.event if auto else keys)
    described = describe(keys)
    members = np.flatnonzero(news.event >= 0)
    members = members[np.unique(news.event[members], return_index=True)[1]]
    events = pl.DataFrame(
        {
            "topic": news.event[members],
            "story": news.story[members],
            "q_value": news.q_value[members],
        },
        schema_overrides={"q_value": pl.Float64},
    )
    spans = spans.with_columns(key=pl.int_range(pl.len(), dtype=pl.Int32) + n_topics)
    table = (
        described.table.join(events.select("q_value", "topic", key="topic"), on="key", how="left")
        .update(spans, on="key")
        .join(events.select("topic", "story"), on="topic", how="left")
        .with_columns(
            kind=pl.when(pl.col("topic") < n_themes)
            .then(pl.lit("theme"))
            .otherwise(pl.lit("event"))
        )
    )
    of_events = (described if auto else describe(news.event)).table
    table = table.filter(
        (pl.col("key") >= n_topics) | (pl.col("posts") >= (settings.min_burst_posts or 0))
    )
    if assignment.hashtags is not None:
        table = _with_pooled_hashtags(table, assignment.hashtags)
    table = rank(table, timeline.bins)
    ranks = np.zeros(n_topics + len(spans) + 1, np.int32)
    ranks[table["key"].to_numpy()] = table["rank"]
    of_spans = _detected_series(spans, assignment.volumes, detection, timeline)
    series = pl.concat(
        [described.series.filter(pl.col("key") < n_topics), of_spans], how="diagonal_relaxed"
    )

    def by_rank(some: pl.DataFrame, *columns: str) -> pl.DataFrame:
        ranked = table.select("key", "rank", *columns)
        return ranked.join(some, on="key", maintain_order="left_right").drop("key")

    return Bursts(
        table,
        by_rank(described.examples, "topic"),
        by_rank(described.voices),
        with_times(by_rank(series), timeline.bins),
        events.join(of_events.select("words", "label", topic="key"), on="topic"),
        ranks[keys],
        described.named,
    )


def _without_echoes(spans: pl.DataFrame, rows: Ints, story: Ints) -> pl.DataFrame:
    """Drop a theme's burst if stories hold most of its rise: it is what their bursts left over."""
    inside = rows >= 0
    posts, told = (
        np.bincount(rows[some], minlength=len(spans)) for some in (inside, inside & (story >= 0))
    )
    rise = posts * (1 - 1 / spans["ratio"].to_numpy())
    return spans.filter(told < parameters.OWN_SHARE * rise).cast(SPAN_SCHEMA)


def _detected_series(
    spans: pl.DataFrame, volumes: pl.DataFrame, detection: Detection, timeline: Timeline
) -> pl.DataFrame:
    """Return the posts of each span's topic, and its usual band, over the bins around it."""
    low, high = pl.col("start") - CONTEXT_BINS, pl.col("end") + CONTEXT_BINS + 1
    window = pl.int_ranges(low.clip(0), high.clip(0, len(timeline.bins)), dtype=pl.Int32)
    cells = (
        spans.select("key", "topic", bin=window)
        .explode("bin")
        .drop_nulls()
        .join(volumes, on=["topic", "bin"], how="left", maintain_order="left")
        .fill_null(0)
    )
    at = cells["topic"].to_numpy(), cells["bin"].to_numpy()
    # Detectors judge volumes, and charts show posts.
    scale = (pl.col("count").sum() / pl.col("posts").sum()).over("key").fill_nan(1)
    return cells.select(
        "key",
        "bin",
        posts="count",
        expected=pl.lit(pl.Series(detection.expected[at])) * scale,
        upper=pl.lit(pl.Series(detection.upper[at])) * scale,
    )


def _with_pooled_hashtags(bursts: pl.DataFrame, terms: pl.DataFrame) -> pl.DataFrame:
    """Name each burst's hashtags by their terms in its volume."""
    spans = bursts.select("topic", "start", bin=pl.int_ranges("start", pl.col("end") + 1)).explode(
        "bin"
    )
    named = (
        spans.join(terms.cast({"bin": pl.Int64, "topic": pl.Int32}), on=["topic", "bin"])
        .group_by("topic", "start", "hashtag")
        .agg(pl.col("posts").cast(pl.Float64).round(3).sum().round().cast(pl.Int64))
        .filter(pl.col("posts") > 0)
        .sort("posts", "hashtag", descending=[True, False])
        .group_by("topic", "start")
        .agg(
            hashtags=pl.col("hashtag").head(10).str.join(" "),
            hashtag_posts=pl.col("posts").head(10).cast(pl.String).str.join(" "),
        )
    )
    return bursts.update(named, on=["topic", "start"])
