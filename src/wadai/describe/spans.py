"""When each topic bursts: an event over the bins that hold its posts, a series by a detector."""

from dataclasses import replace

import numpy as np
import polars as pl

from wadai.core.arrays import Floats, Ints
from wadai.core.bins import Bins, Timeline
from wadai.core.spans import overlaps
from wadai.detect.choice import find_bursts
from wadai.detect.series import Counts, Detection
from wadai.settings import Settings
from wadai.stories.activity import Activity
from wadai.stories.events import Events
from wadai.stories.tally import group_posts
from wadai.text.corpus import Corpus
from wadai.themes.volumes import Assignment

CLEAR_OF_SMALLEST_POOL, CLEAR_OF_USUAL = 4, 2  # ratios that make a hashtag's burst large
SPAN_SCHEMA = pl.Schema(
    {
        "topic": pl.Int32(),
        "start": pl.Int64(),  # bins, the end included
        "peak": pl.Int64(),
        "end": pl.Int64(),
        "ratio": pl.Float64(),
        "q_value": pl.Float64(),
    }
)


def detect_series(
    timeline: Timeline, posts: Floats, accounts: Floats | None, settings: Settings
) -> Detection:
    counts = Counts(
        posts=posts,
        accounts=accounts,
        totals=timeline.totals.astype(np.float64),
        times=timeline.bins.times,
        covered=timeline.bins.covered,
    )
    return find_bursts(
        counts,
        settings.detector,
        false_discovery_rate=settings.false_discovery_rate,
        min_posts=settings.min_burst_posts,
    )


def count_series(
    timeline: Timeline, series: Ints, n_series: int, account: Ints
) -> tuple[Floats, Floats]:
    """Return posts and distinct accounts, series × bins, given each post's series or −1."""
    posts, accounts = np.zeros((2, n_series, len(timeline.bins)))
    order, starts = group_posts(np.where(timeline.post_bins >= 0, series, -1), account, n_series)
    for k in np.flatnonzero(np.diff(starts)):
        members = order[starts[k] : starts[k + 1]]
        bins, who = timeline.post_bins[members], account[members].astype(np.int64)
        pairs = np.unique(np.where(who >= 0, who, -1 - members) * len(timeline.bins) + bins)
        posts[k] = np.bincount(bins, minlength=len(timeline.bins))
        accounts[k] = np.bincount(pairs % len(timeline.bins), minlength=len(timeline.bins))
    return posts, accounts


def in_shown_bins(events: Events, activity: Activity, timeline: Timeline) -> Events:
    """Spread each event's usual share over the bins shown, where those outlast the event.

    An event has no posts while it is not active, so none are expected of it then.
    """
    since, until = events.table["since"].to_numpy(), events.table["until"].to_numpy()

    def posts_around(bins: Bins, totals: Ints) -> Ints:
        reached = np.append(0, np.cumsum(totals))
        low = np.searchsorted(bins.edges[1:], since, side="right")
        return np.asarray(reached[np.searchsorted(bins.edges[:-1], until)] - reached[low])

    active = posts_around(activity.bins, activity.sizes)
    shown = np.maximum(posts_around(timeline.bins, timeline.totals), 1)
    table = events.table.with_columns(pl.col("usual_share") * np.minimum(active / shown, 1))
    return replace(events, table=table)


def unexplained_rises(timeline: Timeline, post_rank: Ints, settings: Settings) -> list[str]:
    """Return notes on the largest rises of the whole stream that the bursts do not account for."""
    bins, totals = timeline.bins, timeline.totals.astype(np.float64)
    counts = Counts(posts=totals[None], times=bins.times, covered=bins.covered)
    rises = find_bursts(counts, false_discovery_rate=settings.false_discovery_rate, min_ratio=3)
    in_bursts = np.bincount(timeline.post_bins[post_rank > 0], minlength=len(bins))
    return [
        f"From {bins.times[start].isoformat()}, the whole stream rose to {posts:,.0f} posts, "
        f"{posts / usual:,.0f} times the usual, mostly on the same subjects as ever."
        for start, end, posts, usual in rises.bursts["start", "end", "posts", "expected"].rows()
        if in_bursts[start : end + 1].sum() < (posts - usual) / 3
    ][:3]


def event_spans(events: Events, timeline: Timeline) -> pl.DataFrame:
    """Return each event's one burst: the run of bins where its posts most exceed the usual."""
    members = np.flatnonzero(events.sure & (timeline.post_bins >= 0))
    cells = pl.DataFrame({"topic": events.topic[members], "bin": timeline.post_bins[members]})
    cells = cells.group_by("topic", "bin").len().sort("bin").group_by("topic").agg("bin", "len")
    columns = "topic", "bin", "len", "usual_share", "q_value"
    rows = []
    for topic, bins, sizes, usual_share, q_value in (
        events.table.join(cells, on="topic").sort("topic").select(columns).rows()
    ):
        posts = np.bincount(np.array(bins) - bins[0], sizes)
        expected = usual_share * timeline.totals[bins[0] : bins[-1] + 1]
        # Each bin has a small price too, so that a lone early post does not move the start.
        gains = np.append(0, np.cumsum(posts - 1.5 * expected - 0.01 * posts.max()))
        stop = 1 + int((gains[1:] - np.minimum.accumulate(gains[:-1])).argmax())
        start = int(gains[:stop].argmin())
        ratio = posts[start:stop].sum() / max(expected[start:stop].sum(), 0.01)
        peak = start + int(posts[start:stop].argmax())
        rows.append((topic, bins[0] + start, bins[0] + peak, bins[0] + stop - 1, ratio, q_value))
    return pl.DataFrame(rows, SPAN_SCHEMA, orient="row")


def detect_topics(
    assignment: Assignment,
    n_topics: int,
    timeline: Timeline,
    corpus: Corpus,
    settings: Settings,
) -> tuple[pl.DataFrame, Detection]:
    """Run a detector on the volumes of the topics below `n_topics`."""
    cells = assignment.volumes.filter(pl.col("topic").is_between(0, n_topics - 1))
    volumes = np.zeros((n_topics, len(timeline.bins)))
    volumes[cells["topic"].to_numpy(), cells["bin"].to_numpy()] = cells["posts"].to_numpy()

    def detect(volumes: Floats, series: Ints) -> tuple[pl.DataFrame, Detection]:
        by_account = settings.detector == "auto" and corpus.account.max() >= 0
        accounts = (
            count_series(timeline, series, n_topics, corpus.account)[1] if by_account else None
        )
        found = detect_series(timeline, volumes, accounts, settings)
        spans = found.bursts.rename({"series": "topic"}).select(*SPAN_SCHEMA).cast(SPAN_SCHEMA)
        return spans, found

    series = np.where(assignment.topic < n_topics, assignment.topic, -1)
    spans, detection = detect(volumes, series)
    if settings.detector != "auto" or assignment.hashtags is None:
        return spans, detection

    from wadai.themes.pools import topics_by_hashtag

    # A hashtag with too few posts for a pool has no volume, so a pool that just forms would look
    # like a burst. So judge again with such posts counted. A large burst stands either way.
    peaks = volumes[spans["topic"].to_numpy(), spans["peak"].to_numpy()]
    large = spans.filter(peaks >= CLEAR_OF_SMALLEST_POOL * (settings.min_pool_posts or 1))
    bins = np.where(series < 0, timeline.post_bins, -1)
    unpooled = topics_by_hashtag(corpus, bins, assignment.hashtags)
    posts = np.flatnonzero(unpooled >= 0)
    np.add.at(volumes, (unpooled[posts], bins[posts]), 1)
    spans, detection = detect(volumes, np.maximum(series, unpooled))
    ratios = [
        volumes[k, start : end + 1].sum() / max(detection.expected[k, start : end + 1].sum(), 0.01)
        for k, start, end in large.select("topic", "start", "end").rows()
    ]
    large = large.with_columns(ratio=pl.Series(ratios, dtype=pl.Float64))
    large = large.filter(pl.col("ratio") >= CLEAR_OF_USUAL, ~overlaps(large, spans, "topic"))
    return pl.concat([spans, large]), detection


def span_of_posts(spans: pl.DataFrame, topic: Ints, timeline: Timeline) -> Ints:
    """Return each post's row in `spans`, or −1."""
    n_bins = len(timeline.bins)
    first, last = (
        spans["topic"].to_numpy().astype(np.int64) * n_bins + spans[side].to_numpy()
        for side in ("start", "end")
    )
    order = np.append(np.argsort(first), -1)
    first, last = first[order[:-1]], np.append(last, -1)
    out = np.empty(len(topic), np.int32)
    for start in range(0, len(topic), 1 << 20):
        part = slice(start, start + (1 << 20))
        bins = timeline.post_bins[part]
        cells = topic[part].astype(np.int64) * n_bins + bins
        rows = order[np.searchsorted(first, cells, side="right") - 1]
        out[part] = np.where((cells <= last[rows]) & (bins >= 0), rows, -1)
    return out
