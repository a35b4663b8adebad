"""Habits of the clock and the week, learnt for each series from its other days and weeks."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from wadai.core.arrays import Floats, Ints, Sparse

DAY = 86_400
ONLY_WEEKEND = 0.1  # at this relative variance, twice the weekdays' level is no surprise
REACH = 14  # the baseline takes this many days on each side of a bin, and at least as many bins


@dataclass
class Grouping:
    """Bins that share a key, such as the hour of the day."""

    number: Ints  # each bin's group
    members: Sparse  # groups × bins

    @classmethod
    def by(cls, key: Ints) -> "Grouping":
        number = np.unique(key, return_inverse=True)[1]
        return cls(number, sparse.csr_array((np.ones(key.size), (number, np.arange(key.size)))))


@dataclass
class Habit:
    """One effect for each kind of bin (Mondays), seen on separate occasions (each Monday)."""

    kinds: Grouping
    occasions: Grouping
    kind_of_occasion: Ints

    def estimate(self, seen: Floats, due: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the effect, the effect judged by other occasions, and its relative variance.

        All arrays are bins × series. `seen` and `due` are weighted so as to vary like Poisson
        counts. The effects have a gamma prior of mean one, as narrow as the series allows.
        """
        all_seen, all_due = self.kinds.members @ seen, self.kinds.members @ due
        scale = (all_seen.sum(axis=0) + 1e-9) / (all_due.sum(axis=0) + 1e-9)
        all_due = all_due * scale + 1e-9
        total = all_due.sum(axis=0)
        by_chance = np.maximum((all_due > 1e-8).sum(axis=0) - 1, 1)
        excess = ((all_seen - all_due) ** 2 / all_due).sum(axis=0) - by_chance
        spread = excess / (total - (all_due**2).sum(axis=0) / total + 1e-9)
        # One kind may stand far out although the rest are alike, as the hour of a weekly show does.
        own_spread = ((all_seen - all_due) ** 2 - 9 * np.maximum(all_seen, all_due)) / all_due**2
        prior = 1 / np.clip(np.maximum(spread, own_spread), 1e-6, 2)
        all_seen, all_due = all_seen + prior, all_due + prior
        other_seen = all_seen[self.kind_of_occasion] - self.occasions.members @ seen
        other_due = all_due[self.kind_of_occasion] - self.occasions.members @ due * scale
        return (
            (all_seen / all_due)[self.kinds.number],
            (other_seen / other_due)[self.occasions.number],
            (1 / other_seen)[self.occasions.number],
        )


class Calendar:
    """What the bins' times say: which habits can be learnt, and how far a baseline reaches."""

    def __init__(self, times: pl.Series) -> None:
        self.habits: list[Habit] = []
        self.doubt = np.zeros(times.len())  # relative variance, from a habit too rare to learn
        self.reach, self.night = max(REACH, times.len() // 20), 0
        if not times.dtype.is_temporal() or times.len() < 2:
            return
        if times.dtype == pl.Datetime:
            times = times.dt.replace_time_zone(None)
        clock = times.dt.epoch("s").to_numpy()
        step = max(float(np.median(np.diff(clock))), 1)
        self.reach, self.night = max(REACH, round(REACH * DAY / step)), int(DAY / 2 / step)
        day, hour = clock // DAY - clock[0] // DAY, clock % DAY // 3600
        weekday, week = times.dt.weekday().to_numpy().astype(np.int64), day // 7
        if step < DAY:
            self._add(hour, day)
        if step < 3600:
            self._add(clock % DAY, day)
        if step <= DAY:
            self._add(weekday // 6, week)  # the weekend first, as its two days inform each other
            self._add(weekday, week)
            if np.unique(week[weekday > 5]).size == 1:
                self.doubt[weekday > 5] = ONLY_WEEKEND
        if step < DAY:
            self._add(24 * weekday + hour, week)

    def _add(self, kind: Ints, cycle: Ints) -> None:
        if cycle[-1] > 0 and np.ptp(kind) > 0:
            kinds = Grouping.by(kind)
            occasions = Grouping.by(cycle * kinds.members.shape[0] + kinds.number)
            kind_of_occasion = np.empty(occasions.members.shape[0], np.int64)
            kind_of_occasion[occasions.number] = kinds.number
            self.habits.append(Habit(kinds, occasions, kind_of_occasion))
