"""Which other bins say what is usual for a bin: earlier ones, unless the collection has none."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wadai.core import parameters
from wadai.core.arrays import Bools, Floats, Ints
from wadai.core.bins import DAY

SAME_WEEKDAYS = 4  # the weeks of a history


class History(NamedTuple):
    """Bins are grouped in periods: days or, where days are too few or too short, the bins alone.

    Only periods with some exposure are listed, as empty time is no evidence. −1 pads the lists.
    """

    exposure: Floats  # bins: what a count is in proportion to
    period: Ints  # bins
    starts: Ints  # periods, and one more: the first bin
    origins: Ints  # periods: the bin that it would start with, had the collection been running
    weekend: Bools  # periods
    references: Ints  # periods × HISTORY
    same_weekdays: Ints  # periods × SAME_WEEKDAYS
    previous: Ints  # bins: the last earlier one with some exposure

    @classmethod
    def of(cls, times: pl.Series, exposure: Floats) -> Self:
        """`times` are the bins' starts on the local clock, or plain integers."""
        bins = np.arange(len(exposure))
        day, slot = _days_and_slots(times)
        if day is None or (slot.any() and len(np.unique(day[exposure > 0])) < 4):
            period, slot, weekday = bins, np.zeros_like(bins), None
        else:
            days, period = np.unique(day, return_inverse=True)
            weekday = (days + 3) % 7  # 1970 began on a Thursday
        starts = np.searchsorted(period, np.arange(period[-1] + 2))
        periods = np.arange(len(starts) - 1)
        filled = np.bincount(period, exposure) > 0
        same_weekdays = np.full((len(periods), SAME_WEEKDAYS), -1)
        for own in () if weekday is None else (weekday == number for number in range(7)):
            same_weekdays[own] = _nearest(periods[own], periods[own & filled], SAME_WEEKDAYS, 2)
        return cls(
            np.asarray(exposure, np.float64),
            period.astype(np.int64),
            starts,
            starts[:-1] - slot[starts[:-1]],
            np.zeros(len(periods), bool) if weekday is None else weekday >= 5,
            _nearest(periods, periods[filled], parameters.HISTORY, parameters.FEWEST_HISTORY),
            same_weekdays,
            np.maximum.accumulate(np.append(-1, np.where(exposure > 0, bins, -1)[:-1])),
        )


def bins_in_a_day(times: pl.Series) -> int:
    return int(_days_and_slots(times)[1].max(initial=0)) + 1


def _days_and_slots(times: pl.Series) -> tuple[Ints | None, Ints]:
    """Return each bin's local day and its place in that day, unless bins are no part of a day."""
    nothing = None, np.zeros(len(times), np.int64)
    if not times.dtype.is_temporal() or len(times) < 2:
        return nothing
    local = times.dt.replace_time_zone(None) if times.dtype == pl.Datetime else times
    clock = local.dt.epoch("us").to_numpy()
    step = int(np.median(np.diff(clock)))
    if not 0 < step <= DAY:
        return nothing
    return np.maximum.accumulate(clock // DAY), clock % DAY // step


def _nearest(periods: Ints, filled: Ints, most: int, fewest: int) -> Ints:
    """Return for each period the last `most` filled ones, made up to `fewest` with later ones.

    Those are spread over a whole history's length, since the next few may share the period's news.
    """
    before, after = (np.searchsorted(filled, periods, side)[:, None] for side in ("left", "right"))
    column = np.arange(most)
    step = ((len(filled) - after) / (fewest - before).clip(1)).clip(1, most / fewest)
    later = after - 1 + ((column - before + 1) * step).astype(np.int64)
    places = np.where(column < before, before - 1 - column, later)
    wanted = ((column < before) | (column < fewest)) & (places < len(filled))
    return np.append(filled, -1)[np.where(wanted, places, -1)]
