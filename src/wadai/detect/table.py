"""Bursts in a user's own table of topic, time and posts."""

from typing import Any

import numpy as np
import polars as pl

from wadai.core.arrays import Floats, Ints
from wadai.core.bins import DAY, HOUR, SECOND
from wadai.core.errors import WadaiError
from wadai.core.objects import frame_from_pandas
from wadai.detect.choice import find_bursts
from wadai.detect.series import Counts

YEAR = 365.2425 * DAY
MOST_CELLS = 100_000_000
OFFSET = r"(:\d\d(?:\.\d+)?) ?(?:Z|[+-]\d\d(?::?\d\d)?)$"


def detect_bursts(
    volumes: Any,
    detector: str = "auto",
    *,
    false_discovery_rate: float = 0.05,
    min_posts: float | None = None,
    min_ratio: float = 1.5,
) -> pl.DataFrame:
    """Find the bursts in a Polars or pandas table of `topic`, `time` and `posts`.

    Times are the starts of bins: dates, datetimes, ISO 8601 strings or integers. Absent rows are
    zero, and topic -1 counts only towards its bin's total. An `accounts` column, if there is one,
    is the evidence for `auto`.

    `detector` is "auto", "sigma" (against earlier bins), "sigma-others" or "kleinberg".
    `min_posts` is the least size of a burst: by default 10 for `auto`, and 100 in each bin for the
    sigma rules. `false_discovery_rate` and `min_ratio` belong to `auto`.

    Returns rank, topic, start, peak, end (the times of the first, busiest and last bin), posts,
    expected, ratio and q_value.
    """
    table = _checked(volumes)
    times, row_bin, clock = _bins(table["time"])
    named = (
        table["topic"].cast(pl.String, strict=False).is_in(["-1", "-1.0"]).not_().fill_null(False)
    )
    topics = table["topic"].filter(named).unique().sort()
    if topics.len() * clock.len() > MOST_CELLS:
        raise WadaiError(
            f"{topics.len():,} topics in {clock.len():,} bins are too many; use longer bins."
        )
    series = table["topic"].filter(named).rank("dense").to_numpy().astype(np.int64) - 1
    cell = series * clock.len() + row_bin[named.to_numpy()]

    def matrix(column: str) -> Floats:
        values = table[column].filter(named).to_numpy()
        sums = np.bincount(cell, values, topics.len() * clock.len())
        return sums.reshape(topics.len(), clock.len()).astype(np.float64)

    totals = np.bincount(row_bin, table["posts"].to_numpy(), clock.len()).astype(np.float64)
    alone = topics.len() == 1 and named.all()
    counts = Counts(
        posts=matrix("posts"),
        times=clock,
        totals=None if alone else totals,
        accounts=matrix("accounts") if "accounts" in table.columns else None,
    )
    bursts = find_bursts(
        counts,
        detector,
        false_discovery_rate=false_discovery_rate,
        min_posts=min_posts,
        min_ratio=min_ratio,
    ).bursts
    return bursts.select(
        pl.int_range(1, pl.len() + 1).alias("rank"),
        topics.gather(bursts["series"]),
        *(times.gather(bursts[edge]).alias(edge) for edge in ("start", "peak", "end")),
        "posts",
        "expected",
        "ratio",
        "q_value",
    )


def _checked(volumes: Any) -> pl.DataFrame:
    try:
        volumes = frame_from_pandas(volumes) if hasattr(volumes, "iloc") else volumes
        table = volumes.collect() if isinstance(volumes, pl.LazyFrame) else pl.DataFrame(volumes)
    except (TypeError, ValueError) as error:
        raise WadaiError("Give a Polars or pandas table of topic, time and posts.") from error
    for name in ("topic", "time", "posts"):
        if name not in table.columns:
            raise WadaiError(f"The table has no column {name!r}; it needs topic, time and posts.")
    if table["time"].has_nulls():
        raise WadaiError("Some rows have no time; fill them in or drop them.")
    for name in {"posts", "accounts"} & set(table.columns):
        values = table[name].cast(pl.Float64, strict=False)
        if values.null_count() > table[name].null_count():
            raise WadaiError(f"The column {name!r} holds more than numbers; give plain counts.")
        values = values.fill_nan(None)
        if values.has_nulls():
            topic, time = table.filter(values.is_null())["topic", "time"].row(0)
            raise WadaiError(
                f"The column {name!r} is empty for topic {topic} at {time}; give 0 if there were "
                "none, as with .fill_null(0)."
            )
        if not (values.is_finite() & (values >= 0)).all():
            raise WadaiError(f"The column {name!r} has negative or infinite values; give counts.")
        table = table.with_columns(values)
    return table


def _bins(column: pl.Series) -> tuple[pl.Series, Ints, pl.Series]:
    """Return each bin's time as the table writes it, each row's bin, and each bin's local time."""
    if column.is_empty():
        return column, np.zeros(0, np.int64), pl.Series(dtype=pl.Int64)
    written = column.unique().sort()
    instant, local = _parse(written)
    instants, first, place = np.unique(instant, return_index=True, return_inverse=True)
    gaps = np.diff(instants)
    step = _calendar_step(gaps) if local is not None else max(int(np.gcd.reduce(gaps)), 1)
    number = np.concatenate([[0], np.maximum(np.rint(gaps / step), 1).cumsum()]).astype(np.int64)
    if number[-1] > max(100 * number.size, 100_000) or (local is not None and step < SECOND):
        raise WadaiError(
            "The times are not the starts of equal bins; round them down to the hour or day first."
        )
    bins = np.arange(number[-1] + 1)
    latest = np.searchsorted(number, bins, side="right") - 1  # the last bin that has a row
    if local is None:
        clock = pl.Series(bins)
    else:
        clock = pl.Series(local[first][latest] + (bins - number[latest]) * int(step))
        clock = clock.cast(pl.Datetime("us"))
    row_bin = number[place][column.rank("dense").to_numpy() - 1]
    return written.gather(first[latest]), row_bin, clock


def _parse(times: pl.Series) -> tuple[Ints, Ints | None]:
    """Return instants and local clock times in microseconds, or plain integers and None."""
    if times.dtype.is_numeric() and (times == times.cast(pl.Int64, strict=False)).all(
        ignore_nulls=False
    ):
        return times.cast(pl.Int64).to_numpy(), None
    if times.dtype in (pl.Date, pl.Datetime):
        local = times if times.dtype == pl.Date else times.dt.replace_time_zone(None)
        return times.dt.epoch("us").to_numpy(), local.dt.epoch("us").to_numpy()
    text = times.cast(pl.String).str.strip_chars().str.replace(r"^(\d{4}-\d\d)$", "${1}-01")
    try:
        if not text.str.contains(r"^\d{4}-\d\d-\d\d").all():  # 01/02/2025 is two different days
            raise ValueError
        instant = text.str.to_datetime(time_zone="UTC")
        local = text.str.replace(OFFSET, "${1}").str.to_datetime()
    except (ValueError, pl.exceptions.PolarsError):
        raise WadaiError(
            f"Cannot read times such as {times[0]!r}; give dates, datetimes, integers, "
            "or ISO 8601 text in one format."
        ) from None
    return instant.dt.epoch("us").to_numpy(), local.dt.epoch("us").to_numpy()


def _calendar_step(gaps: Ints) -> float:
    """Infer the length of a bin, although months differ and clocks change twice a year."""
    if gaps.size == 0:
        return DAY
    months = np.rint(gaps / (YEAR / 12)).astype(np.int64)
    if months.all() and (np.abs(gaps - months * YEAR / 12) < 3 * DAY).all():
        return float(np.gcd.reduce(months) * YEAR / 12)
    days = np.rint(gaps / DAY).astype(np.int64)
    if days.all() and (np.abs(gaps - days * DAY) <= HOUR).all():
        return float(np.gcd.reduce(days) * DAY)
    lengths, seen = np.unique(gaps, return_counts=True)
    usual = lengths[seen.argmax()]
    slip = np.abs(gaps - np.maximum(np.rint(gaps / usual), 1) * usual)
    if usual > HOUR and slip.max() <= HOUR and np.count_nonzero(slip) <= 2 * gaps.sum() / YEAR + 1:
        return float(usual)
    return float(np.gcd.reduce(gaps))
