"""Calendar bins in a time zone, and the choice of their size."""

import math
import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Floats, Ints
from wadai.core.errors import WadaiError

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
MOST_BINS = 100_000
_UNITS = {"m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY, "mo": 30 * DAY, "y": 365 * DAY}


def bin_length(size: str) -> int:
    """Return about how many microseconds a bin such as "6h" lasts."""
    parts = re.fullmatch(r"([1-9][0-9]{0,2})(m|h|d|w|mo|y)", str(size))
    if not parts:
        raise WadaiError(f"{size!r} is not a bin size; give one such as 15m, 1h, 1d, 1w or 1mo.")
    return int(parts[1]) * _UNITS[parts[2]]


def as_times(microseconds: Ints, tz: str) -> pl.Series:
    instants = pl.Series("time", microseconds, pl.Int64).cast(pl.Datetime("us", "UTC"))
    return instants.dt.convert_time_zone(tz)


@dataclass(frozen=True)
class Bins:
    """Consecutive bins, empty ones too. Times are microseconds since 1970 in UTC."""

    size: str
    tz: str
    edges: Ints  # bin t is from edges[t] up to edges[t + 1]
    first: int
    last: int

    @classmethod
    def spanning(
        cls, first: int, last: int, size: str, tz: str, most: int | None = MOST_BINS
    ) -> Self:
        length = bin_length(size)
        if most and (last - first) // length >= most:
            raise WadaiError(
                f"Bins of {size} would number {(last - first) // length:,}, past the limit of "
                f"{MOST_BINS:,}; choose a larger --bin, or fewer dates with --since or --until."
            )
        # Clocks can skip or repeat a local time, so walk through UTC and see where the bin changes.
        step = math.gcd(length, 15 * MINUTE)
        margin = 2 * length + 2 * HOUR
        grid = np.arange((first - margin) // step, (last + margin) // step) * step
        local = as_times(grid, tz).dt.replace_time_zone(None)
        starts = local.dt.truncate(size).dt.epoch("us").to_numpy()
        if length <= HOUR:  # an hour that is lived twice is two bins
            starts = starts + grid - local.dt.epoch("us").to_numpy()
        edges = grid[1:][starts[1:] != starts[:-1]]
        low, high = np.searchsorted(edges, [first, last], side="right")
        return cls(size, tz, edges[low - 1 : high + 1], first, last)

    def __len__(self) -> int:
        return len(self.edges) - 1

    @property
    def times(self) -> pl.Series:
        """Each bin's start, in the zone."""
        return as_times(self.edges[:-1], self.tz)

    @property
    def until(self) -> int:
        """When the collection ends. If its posts have dates alone, it ran through the last day."""
        has_dates = self.last > self.first and (self.last - self.first + HOUR) % DAY in (
            0,
            HOUR,
            2 * HOUR,
        )
        return self.last + (DAY if has_dates else SECOND)

    @property
    def covered(self) -> Floats:
        """The share of each bin that lies between the first post and the last."""
        reached = self.edges.clip(self.first, self.until)
        return np.diff(reached) / np.diff(self.edges)

    def locate(self, times: Ints, counted: Bools | None = None) -> Ints:
        """Return each time's bin, or −1 where it is not `counted`."""
        bins = np.empty(len(times), np.int32)
        for start in range(0, len(times), 1 << 20):
            part = slice(start, start + (1 << 20))
            bins[part] = np.searchsorted(self.edges, times[part], side="right") - 1
        if counted is not None:
            bins[~counted] = -1
        return bins

    def nearest(self, time: int) -> int:
        """Return the bin of a time, or the first or last bin if it is beyond them."""
        return min(max(int(self.edges.searchsorted(time, side="right")) - 1, 0), len(self) - 1)


@dataclass(frozen=True)
class Timeline:
    """The bins that results are shown in, and the posts in them."""

    bins: Bins
    post_bins: Ints  # −1 for a post that is left out
    totals: Ints

    @classmethod
    def of(cls, times: Ints, counted: Bools, size: str, tz: str) -> Self:
        first = int(times.min(where=counted, initial=times.max()))
        bins = Bins.spanning(first, int(times.max(where=counted, initial=first)), size, tz)
        post_bins = bins.locate(times, counted)
        return cls(bins, post_bins, np.bincount(post_bins[counted], minlength=len(bins)))


def usual_span(times: Ints) -> tuple[int, int]:
    """Return the span of all but the first and last thousandth of the times."""
    sample = times[:: 1 + len(times) // 1_000_000]
    trim = max(1, len(sample) // 1000) if len(sample) > 2 else 0
    ends = np.partition(sample, [trim, -1 - trim])
    return int(ends[trim]), int(ends[-1 - trim])


def plausible(times: Ints, among: Bools) -> Bools:
    """Return `among` without its strays, such as a missing date that was read as 1970."""
    if not among.any():
        raise WadaiError("Every post has been deleted, so there is nothing left to analyse.")
    first, last = usual_span(times[among])
    reach = max(2 * (last - first), (1 if np.sum(among) >= 100 else 20) * 366 * DAY)
    return among & (times >= first - reach) & (times <= last + reach)


def choose_bin(times: Ints) -> str:
    """Return the finest usual size whose bins are few enough to read, and full enough to judge."""
    distinct = np.unique(times[:: 1 + len(times) // 10_000])
    only_dates = len(distinct) > 1 and np.diff(distinct).min() >= DAY - HOUR
    for size in _sizes_within_limit(times, ("1m", "10m", "1h", "1d", "1w")[3 * only_dates :]):
        spanned, filled = _count_bins(times, size)
        most = {"1m": 90, "10m": 72, "1h": 24 * 15}.get(size, 1200)
        if 1 < spanned <= most and len(times) >= (10 if size in ("1d", "1w") else 30) * filled:
            return size
    days = _count_bins(times, "1d")[0]
    return (
        "1h"
        if days <= 3 and not only_dates
        else "1d"
        if days <= 200
        else "1w"
        if days <= 1500
        else "1mo"
    )


def _sizes_within_limit(times: Ints, sizes: tuple[str, ...]) -> list[str]:
    return [size for size in sizes if np.ptp(times) // bin_length(size) < MOST_BINS // 5]


def _count_bins(times: Ints, size: str) -> tuple[int, int]:
    """Return about how many bins the posts span, and how many hold a post."""
    first, last = usual_span(times)
    spanned = (last - first) // bin_length(size) + 1
    filled = len(np.unique(times[:: 1 + len(times) // 100_000] // bin_length(size)))
    return spanned, min(spanned, filled)
