"""When series of posts burst, by the chosen detector."""

import numpy as np
import polars as pl

from wadai.core.arrays import Floats, Ints, distinct
from wadai.core.bins import Timeline
from wadai.core.spans import overlaps
from wadai.detect.choice import find_bursts
from wadai.detect.series import Counts, Detection
from wadai.settings import Settings
from wadai.text.corpus import Corpus
from wadai.themes.volumes import Assignment

CLEAR_OF_SMALLEST_POOL, CLEAR_OF_USUAL = 4, 2  # ratios that make a hashtag's burst large
POSTS_AT_ONCE = 1_000_000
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
    shape, width = (n_series, len(timeline.bins)), int(account.max()) + 2
    posts, accounts = np.zeros((2, *shape))
    n_parts, counted = 1 + len(series) // POSTS_AT_ONCE, (series >= 0) & (timeline.post_bins >= 0)
    part_of = (account % n_parts).astype(np.uint16)
    for part in range(n_parts):
        rows = np.flatnonzero(counted & (part_of == part))
        cells, who = (
            series[rows].astype(np.int64) * shape[1] + timeline.post_bins[rows],
            account[rows],
        )
        # A post of no known account is its own.
        authors = np.append(distinct((cells * width + who)[who >= 0]) // width, cells[who < 0])
        for total, some in (posts, cells), (accounts, authors):
            total += np.bincount(some, minlength=total.size).reshape(shape)
    return posts, accounts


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
    # The last row and column are for posts with no topic, or no bin.
    of_cell = np.full((max(spans["topic"], default=-1) + 2, len(timeline.bins) + 1), -1, np.int32)
    for row, (own, start, end) in enumerate(spans.select("topic", "start", "end").rows()):
        of_cell[own, start : end + 1] = row
    return np.asarray(of_cell[topic.clip(max=len(of_cell) - 1), timeline.post_bins])
