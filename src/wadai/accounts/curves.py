"""Each group's posts over the course of a story: who came first, and who stayed."""

import numpy as np
import polars as pl

from wadai.accounts.columns import Grouping
from wadai.accounts.sets import PostSets
from wadai.core.arrays import Ints
from wadai.core.bins import as_times, bin_length
from wadai.core.workers import Workers

SIZES = ("1m", "10m", "1h", "6h", "1d", "1w", "1mo")
MOST_POINTS = 100
POSTS_PER_POINT = 4  # on average, or the curves would be noise
MOST_CURVES = 6  # for one story and column
FEWEST_ACCOUNTS = 5  # of a group, for it to have a curve


def group_curves(
    stories: PostSets,
    account: Ints,
    time: Ints,
    groupings: list[Grouping],
    tz: str,
    workers: Workers,
) -> pl.DataFrame:
    """Return the largest groups' posts in each story, in bins that suit it, if not empty."""
    schema = pl.Schema(
        {"story": pl.Int32, "column": pl.String, "group": pl.String, "bin": pl.String}
        | {"time": pl.Datetime("us", tz), "posts": pl.Int64, "accounts": pl.Int64}
    )

    def draw(batch: PostSets) -> pl.DataFrame:
        posts = _binned(batch, time[batch.posts], tz).with_columns(account=account[batch.posts])
        in_set, author, offsets = batch.authors(account)
        tables = []
        for grouping in groupings:
            code = _of_largest(in_set, grouping.codes[author])
            rows = posts.with_columns(code=np.repeat(code, np.diff(offsets)))
            tables.append(_curves(rows, grouping).select(schema.names()).cast(schema))
        return pl.concat(pl.collect_all(tables))

    tables = workers.here.map(draw, stories.batches() if groupings and len(stories.posts) else [])
    return pl.concat([schema.to_frame(), *tables]).sort("story", maintain_order=True)


def _binned(stories: PostSets, time: Ints, tz: str) -> pl.DataFrame:
    """Return each post's story, that story's place in SIZES, and the start of the post's bin."""
    story, starts = stories.set_of_posts(), stories.starts[:-1]
    spans = np.maximum.reduceat(time, starts) - np.minimum.reduceat(time, starts)
    points = np.clip(np.diff(stories.starts) / POSTS_PER_POINT, 1, MOST_POINTS)
    size = np.searchsorted([bin_length(size) for size in SIZES[:-1]], spans / points)[story]
    for place, name in enumerate(SIZES):
        # Every zone's offset is a whole number of five minutes, and few of those have posts.
        step = min(bin_length(name), bin_length("5m"))
        ticks, tick = np.unique(time[size == place] // step, return_inverse=True)
        time[size == place] = (
            as_times(ticks * step, tz).dt.truncate(name).dt.epoch().to_numpy()[tick]
        )
    return pl.DataFrame({"story": stories.labels[story], "size": size, "time": as_times(time, tz)})


def _of_largest(in_set: Ints, code: Ints) -> Ints:
    """Return each author's code if its group has a curve in its story, or else −1."""
    keys = in_set.astype(np.int64) << 32 | code + 1
    cells, cell, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    sizes[cells & 0xFFFFFFFF == 0] = 0
    story = cells >> 32
    place = np.empty(len(cells), np.int64)
    place[np.lexsort((-sizes, story))] = np.arange(len(cells)) - np.searchsorted(story, story)
    return np.where(((sizes >= FEWEST_ACCOUNTS) & (place < MOST_CURVES))[cell], code, -1)


def _curves(posts: pl.DataFrame, grouping: Grouping) -> pl.LazyFrame:
    return (
        posts.lazy()
        .filter(pl.col("code") >= 0)
        .group_by("story", "code", "time")
        .agg(pl.first("size"), posts=pl.len(), accounts=pl.n_unique("account"))
        .sort("story", "code", "time")
        .with_columns(
            column=pl.lit(grouping.column),
            group=pl.lit(grouping.groups).gather(pl.col("code")),
            bin=pl.lit(pl.Series(SIZES)).gather(pl.col("size")),
        )
    )
