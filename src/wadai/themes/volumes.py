"""Topic volumes: sums of posts' topic shares over time bins, exact or from sampled biterms."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from wadai.core.arrays import Floats, Ints, Sparse
from wadai.core.bins import Bins
from wadai.core.errors import WadaiError
from wadai.core.objects import column_from_pandas
from wadai.models.btm.biterms import pairs_by_document
from wadai.models.btm.topics import BitermTopics
from wadai.read.options import check_zone

UNASSIGNED = -1
CHUNK = 100_000


@dataclass(frozen=True)
class Assignment:
    """What a model makes of the posts."""

    topic: Ints  # each post's likeliest topic
    weight: Floats  # and that topic's share of the post
    volumes: pl.DataFrame  # topic, bin, posts: a sum of shares
    hashtags: pl.DataFrame | None = None  # topic, bin, hashtag, posts, where volumes are made so


def with_events(themes: Assignment, event: Ints, weight: Floats, post_bins: Ints) -> Assignment:
    """Give posts to their events. The volumes gain `count`: the posts of each likeliest topic."""
    topic = np.where(event >= 0, event, themes.topic)
    posts = pl.LazyFrame({"topic": topic, "bin": post_bins, "is_event": event >= 0})
    counts = posts.filter(pl.col("bin") >= 0).group_by("topic", "bin", "is_event").len("count")
    volumes = (
        themes.volumes.lazy()
        .cast({"topic": pl.Int32, "bin": pl.Int32})
        .join(counts, on=["topic", "bin"], how="full", coalesce=True)
        .select(
            "topic",
            "bin",
            posts=pl.when("is_event")
            .then("count")
            .otherwise("posts")
            .cast(pl.Float64)
            .fill_null(0),
            count=pl.col("count").cast(pl.Int64).fill_null(0),
        )
        .sort("topic", "bin")
    )
    weight = np.where(event >= 0, weight, themes.weight)
    return Assignment(topic, weight, volumes.collect(engine="streaming"), themes.hashtags)


def sum_by_bin(shares: Floats, rows: Ints, bins: Ints, weights: Floats) -> pl.DataFrame:
    """Add up `weights[i] * shares[rows[i]]` by `bins[i]`. A row of zeros counts as unassigned."""
    used, places = np.unique(bins, return_inverse=True)
    members = sparse.csr_array(
        (weights, (places, rows)), shape=(len(used), len(shares)), dtype=float
    )
    sums = np.column_stack([members @ ~shares.any(axis=1), members @ shares])
    at, column = np.nonzero(sums)
    cells = {"topic": column + UNASSIGNED, "bin": used[at], "posts": sums[at, column]}
    return pl.DataFrame(cells, schema_overrides={"topic": pl.Int32, "bin": pl.Int32})


def add_volumes(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """Add up tables of topic, bin and posts, in an order that no number of threads changes."""
    cells = pl.concat(parts).filter(pl.col("bin") >= 0).sort("topic", "bin", maintain_order=True)
    firsts = np.flatnonzero(cells.select(pl.struct("topic", "bin").is_first_distinct()).to_series())
    return cells[firsts].with_columns(posts=np.add.reduceat(cells["posts"].to_numpy(), firsts))


def topic_volumes(
    model: BitermTopics,
    documents: Any,
    times: Any,
    *,
    bin: str = "1d",
    tz: str = "UTC",
    sample_rate: float | None = None,
    random_state: int = 0,
) -> pl.DataFrame:
    """Return a table of `topic`, `time` and `posts`: a fitted model's volumes in calendar bins.

    `documents` is what `model.transform` takes, and `times` has a datetime for each; those with
    no zone are in `tz`. Topic −1 holds the documents with no known word.

    With `sample_rate`, only that share of each bin's biterms is drawn and scored, and the column
    `error` gives the standard error of `posts`.
    """
    counts, tz = model.count_words(documents), check_zone(tz)
    times = column_from_pandas(times) if hasattr(times, "iloc") else pl.Series(times)
    if not isinstance(times.dtype, pl.Datetime | pl.Date) or times.has_nulls():
        raise WadaiError("Some of the times are not datetimes; read them with wadai.read_posts.")
    if len(times) != counts.shape[0]:
        raise WadaiError(f"{counts.shape[0]} documents have {len(times)} times; give one for each.")
    if not getattr(times.dtype, "time_zone", None):
        times = times.cast(pl.Datetime("us")).dt.replace_time_zone(tz, ambiguous="earliest")
    instants = times.dt.epoch("us").to_numpy()
    bins = Bins.spanning(int(instants.min()), int(instants.max()), bin, tz)
    post_bins = bins.locate(instants)
    if sample_rate is None:
        volumes = _sum_shares(model, counts, post_bins, np.ones(len(post_bins)), (1,))[0]
    elif 0 < sample_rate <= 1:
        volumes = _sampled(
            model, counts, post_bins, sample_rate, np.random.default_rng(random_state)
        )
    else:
        raise WadaiError(f"sample_rate cannot be {sample_rate}; give a share such as 0.01.")
    return with_times(volumes, bins)


def with_times(table: pl.DataFrame, bins: Bins) -> pl.DataFrame:
    """Replace the column `bin` with `time`, the bin's start."""
    return table.with_columns(bin=bins.times.gather(table["bin"])).rename({"bin": "time"})


def _sum_shares(
    model: BitermTopics, counts: Sparse, bins: Ints, weights: Floats, powers: tuple[int, ...]
) -> list[pl.DataFrame]:
    """Return, for each power p, the sums of (weight · share)^p."""
    parts: dict[int, list[pl.DataFrame]] = {power: [] for power in powers}
    for start in range(0, len(bins), CHUNK):
        part = slice(start, start + CHUNK)
        shares = model.transform(counts[part])
        for power in powers:
            rows = np.arange(len(shares))
            parts[power].append(sum_by_bin(shares**power, rows, bins[part], weights[part] ** power))
    return [add_volumes(tables) for tables in parts.values()]


def _sampled(
    model: BitermTopics, counts: Sparse, bins: Ints, rate: float, random: np.random.Generator
) -> pl.DataFrame:
    """Estimate volumes from biterms drawn so that every post weighs one.

    Drawing a post evenly, then one of its biterms, gives the distribution of the published alias
    table, as fast, and without listing every biterm to build it.
    """
    known = np.diff(counts.indptr) > 0
    posts = np.flatnonzero(known)[np.argsort(bins[known], kind="stable")]
    sizes = np.bincount(bins[posts], minlength=bins.max() + 1)
    biterms = np.bincount(bins, np.maximum(pairs_by_document(counts), known))
    n_draws = np.where(sizes, np.maximum(2, np.ceil(rate * biterms)), 0).astype(np.int64)
    drawn_bins = np.repeat(np.arange(len(sizes)), n_draws)
    drawn = posts[(np.cumsum(sizes) - sizes)[drawn_bins] + random.integers(sizes[drawn_bins])]

    # A post with no known word is its own empty row, so those are counted exactly.
    pairs = sparse.vstack([_draw_biterms(counts, drawn, random), counts[np.flatnonzero(~known)]])
    weights = np.append(sizes[drawn_bins] / n_draws[drawn_bins], np.ones(np.sum(~known)))
    sums, squares = _sum_shares(
        model, pairs.tocsr(), np.append(drawn_bins, bins[~known]), weights, (1, 2)
    )
    cells = sums.join(
        squares, on=["topic", "bin"], how="left", suffix="_squared", maintain_order="left"
    )
    n = pl.lit(pl.Series(n_draws)).gather(pl.col("bin"))
    variance = (n * pl.col("posts_squared").fill_null(0) - pl.col("posts") ** 2) / (n - 1)
    error = pl.when(pl.col("topic") == UNASSIGNED).then(0).otherwise(variance.clip(0).sqrt())
    return cells.select("topic", "bin", "posts", error=error)


def _draw_biterms(counts: Sparse, documents: Ints, random: np.random.Generator) -> Sparse:
    """Return a row for each of `documents`: two different words, or its only one."""
    reached = np.append(0, np.cumsum(counts.data, dtype=np.float64))
    starts, stops = counts.indptr[documents], counts.indptr[documents + 1]
    entries = np.column_stack([starts, starts])
    pending = np.flatnonzero(stops - starts > 1)
    while len(pending):
        low, high = reached[starts[pending], None], reached[stops[pending], None]
        places = low + random.random((len(pending), 2)) * (high - low)
        entries[pending] = np.searchsorted(reached, places, side="right") - 1
        pending = pending[entries[pending, 0] == entries[pending, 1]]
    cells = (
        np.ones(entries.size),
        counts.indices[entries].ravel(),
        np.arange(0, entries.size + 1, 2),
    )
    return sparse.csr_array(cells, shape=(len(documents), counts.shape[1]))
