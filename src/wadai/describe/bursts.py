"""From the spans in which topics burst to the ranked tables that users read."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wadai.core import progress
from wadai.core.arrays import Bools, Ints
from wadai.core.bins import SECOND, Bins, Timeline, as_times
from wadai.core.spans import overlaps
from wadai.describe.portraits import PORTRAIT_SCHEMA, PostDescriber
from wadai.describe.recurrence import find_recurrence
from wadai.describe.spans import detect_topics, event_spans, in_shown_bins, span_of_posts
from wadai.detect.series import Detection
from wadai.settings import Settings
from wadai.stories.activity import Activity
from wadai.stories.events import Events
from wadai.stories.fragments import LEAST_SUPPORT
from wadai.stories.tally import group_posts
from wadai.themes.volumes import Assignment, with_times

Q_VALUE = pl.col("q_value").clip(1e-15).round_sig_figs(2)  # no model holds further into its tail
CONTEXT_BINS = 14  # shown on each side of a burst


@dataclass(frozen=True)
class Bursts:
    table: pl.DataFrame  # by rank: a span, its portrait, and its times
    post_rank: Ints  # each post's burst, or 0
    clear: Bools  # the posts that name their burst's story
    series: pl.DataFrame  # rank, time, posts, expected, upper
    events: pl.DataFrame  # each event topic's portrait, whatever the detector made of it


def find_topic_bursts(
    assignment: Assignment,
    events: Events,
    activity: Activity,
    timeline: Timeline,
    settings: Settings,
) -> Bursts:
    """Find, describe and rank the bursts of all topics.

    An event was tested when it was found, and its volume is zero elsewhere, so `auto` judges only
    the themes. The published detectors take every topic's volume as it stands.
    """
    events = in_shown_bins(events, activity, timeline)
    portray = PostDescriber(activity, assignment.weight)
    account, detector, n_themes = activity.corpus.account, settings.detector, settings.topics or 0

    def with_portraits(spans: pl.DataFrame) -> pl.DataFrame:
        rows = span_of_posts(spans, assignment.topic, timeline)
        order, starts = group_posts(rows, account, len(spans))
        spans = spans.with_row_index("row").filter(np.diff(starts) > 0).sort("start", "row")
        edges, portraits = timeline.bins.edges, []
        with progress.task("Describing bursts", len(spans)) as advance:
            for row, start, end in spans.select("row", "start", "end").rows():
                posts = order[starts[row] : starts[row + 1]]
                portraits.append(portray(posts, edges[start], edges[end + 1]))
                advance(1)
        return spans.drop("row").hstack(pl.DataFrame(portraits, PORTRAIT_SCHEMA, orient="row"))

    of_events = with_portraits(event_spans(events, timeline))
    n_series = n_themes if detector == "auto" else max(n_themes, int(events.topic.max()) + 1)
    spans, detection = detect_topics(assignment, n_series, timeline, activity.corpus, settings)
    table = with_portraits(spans)
    if detector == "auto":
        large = of_events.filter(pl.col("posts") >= (settings.min_burst_posts or LEAST_SUPPORT))
        table = pl.concat([large, _without_echoes(table, of_events)])
    if assignment.hashtags is not None:
        table = _with_pooled_hashtags(table, assignment.hashtags)
    ranked = _rank(table, timeline.bins)
    post_rank = span_of_posts(ranked, assignment.topic, timeline) + 1
    series = _series(ranked, assignment, events, detection, timeline)
    kind = pl.when(pl.col("topic") < n_themes).then(pl.lit("theme")).otherwise(pl.lit("event"))
    return Bursts(
        span_times(ranked, timeline.bins).with_columns(kind=kind),
        post_rank,
        portray.clear,
        series,
        of_events,
    )


def span_times(spans: pl.DataFrame, bins: Bins) -> pl.DataFrame:
    """Turn the bin numbers `start`, `peak` and `end` into times; `end` is its bin's last second."""
    return spans.with_columns(
        start=bins.times.gather(spans["start"]),
        peak=bins.times.gather(spans["peak"]),
        end=as_times(bins.edges[1:] - SECOND, bins.tz).gather(spans["end"]),
    )


def _without_echoes(themes: pl.DataFrame, events: pl.DataFrame) -> pl.DataFrame:
    """Drop a theme's burst that rises by the words of an event at that time: it is that story."""

    def leading(bursts: pl.DataFrame, n: int) -> pl.DataFrame:
        words = pl.col("words").str.split(" ").list.head(n)
        return bursts.select(pl.row_index("row"), "start", "end", words).explode("words")

    words = leading(themes, 5)
    echoes = words.filter(overlaps(words, leading(events, 10), "words", slack=1))
    return themes.filter(~pl.row_index().is_in(echoes["row"].implode()))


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


def _rank(bursts: pl.DataFrame, bins: Bins) -> pl.DataFrame:
    """Put first what many accounts wrote in their own words, far above the usual, just once."""
    bursts = bursts.with_columns(find_recurrence(span_times(bursts, bins), bins.size))
    # People come back to news, and post a greeting once.
    original = pl.col("posts") * (1 - 0.9 * pl.col("copied_share"))
    support = pl.min_horizontal(
        original, (original * pl.col("accounts")).sqrt(), 3 * pl.col("accounts")
    )
    # Past a point, a larger ratio says only that the words are new.
    rise = pl.col("ratio").fill_nan(1).clip(1, 30)
    routine = pl.when(pl.col("recurs").is_null()).then(1).otherwise(0.4)
    score = support * (rise.log() - 1 + 1 / rise) * routine
    return (
        bursts.sort(-score, "start", "topic")
        .with_row_index("rank", 1)
        .with_columns(
            pl.col("rank").cast(pl.Int32),
            expected=(pl.col("posts") / pl.col("ratio")).round_sig_figs(4),
            ratio=pl.col("ratio").round_sig_figs(4),
            q_value=Q_VALUE,
            loudest_share=pl.col("loudest_share").round(3),
            copied_share=pl.col("copied_share").round(3),
            ongoing=(pl.col("end") == len(bins) - 1) & bool(bins.covered[-1] < 0.999),
        )
    )


def _series(
    bursts: pl.DataFrame,
    assignment: Assignment,
    events: Events,
    detection: Detection,
    timeline: Timeline,
) -> pl.DataFrame:
    """Return each burst's volume and usual band over the bins around it."""
    low, high = pl.col("start") - CONTEXT_BINS, pl.col("end") + CONTEXT_BINS + 1
    window = pl.int_ranges(low.clip(0), high.clip(0, len(timeline.bins)), dtype=pl.Int32)
    cells = (
        bursts.select("rank", "topic", bin=window)
        .explode("bin")
        .drop_nulls()
        .join(assignment.volumes, on=["topic", "bin"], how="left", maintain_order="left")
        .join(
            events.table.select("topic", "usual_share"),
            on="topic",
            how="left",
            maintain_order="left",
        )
    )
    topic, at = cells["topic"].to_numpy(), cells["bin"].to_numpy()
    expected = cells["usual_share"].fill_null(0).to_numpy() * timeline.totals[at]
    upper = expected + 2 * np.sqrt(expected + 0.1 * expected**2)
    judged = topic < len(detection.expected)
    expected[judged] = detection.expected[topic[judged], at[judged]]
    upper[judged] = detection.upper[topic[judged], at[judged]]
    series = cells.select(
        "rank", "bin", pl.col("posts").fill_null(0), expected=expected, upper=upper
    )
    return with_times(series, timeline.bins)
