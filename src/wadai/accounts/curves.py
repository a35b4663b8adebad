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
        authors = posts.group_by("story", "size", "time", "account").agg(posts=pl.len())
        return pl.concat(
            _curves(authors, grouping).select(schema.names()).cast(schema) for grouping in groupings
        )

    tables = workers.map(draw, stories.batches() if groupings and len(stories.posts) else [])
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


def _curves(authors: pl.DataFrame, grouping: Grouping) -> pl.DataFrame:
    rows = authors.with_columns(code=grouping.codes[authors["account"].to_numpy()])
    rows = rows.filter(pl.col("code") >= 0)
    largest = (
        rows.group_by("story", "code")
        .agg(pl.col("account").n_unique())
        .filter(pl.col("account") >= FEWEST_ACCOUNTS)
        .sort("account", "code", descending=[True, False])
        .group_by("story")
        .head(MOST_CURVES)
    )
    return (
        rows.join(largest, on=["story", "code"], how="semi")
        .group_by("story", "code", "size", "time")
        .agg(pl.sum("posts"), accounts=pl.len())
        .sort("story", "code", "time")
        .with_columns(
            column=pl.lit(grouping.column),
            group=pl.lit(grouping.groups).gather(pl.col("code")),
            bin=pl.lit(pl.Series(SIZES)).gather(pl.col("size")),
        )
    )
