"""What every detector takes and returns, and the runs of bins that make up a burst."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Bools, Floats, Ints


@dataclass(kw_only=True)
class Counts:
    """Series over consecutive time bins."""

    posts: Floats  # series × bins
    times: pl.Series  # each bin's start in local time, or plain integers
    totals: Floats | None = None  # all the posts in each bin
    accounts: Floats | None = None  # series × bins, distinct; the evidence where known
    covered: Floats | None = None  # the share of each bin that the collection spans


@dataclass
class Detection:
    """Bursts, best first, and each series' usual band.

    `bursts` has series, start, peak and end (bin numbers, end included), posts, expected, ratio,
    q_value (null if the detector has none) and score (higher is stronger).
    """

    bursts: pl.DataFrame
    expected: Floats  # series × bins
    upper: Floats  # series × bins: the top of the usual band


@dataclass
class Runs:
    """Stretches of consecutive bins, ordered by series and time. `end` is included."""

    series: Ints
    start: Ints
    end: Ints

    @classmethod
    def where(cls, flagged: Bools) -> Self:
        """Find the runs of true cells in a matrix of series × bins."""
        n_series, n_bins = flagged.shape
        padded = np.zeros((n_series, n_bins + 2), bool)
        padded[:, 1:-1] = flagged
        edges = np.flatnonzero(padded[:, 1:] != padded[:, :-1])
        series, start = np.divmod(edges[::2], n_bins + 1)
        return cls(series, start, edges[1::2] % (n_bins + 1) - 1)

    def __getitem__(self, chosen: Array) -> "Runs":
        return Runs(self.series[chosen], self.start[chosen], self.end[chosen])

    @property
    def lengths(self) -> Ints:
        return self.end - self.start + 1

    @property
    def cells(self) -> tuple[Ints, Ints]:
        """The series and bin of every cell, run after run."""
        lengths = self.lengths
        shift = np.repeat(self.start - (lengths.cumsum() - lengths), lengths)
        return np.repeat(self.series, lengths), np.arange(shift.size) + shift

    def reduce(self, values: Array, how: np.ufunc = np.add) -> Array:
        """Combine values, given in the order of `cells`, into one for each run."""
        return np.asarray(how.reduceat(values, self.lengths.cumsum() - self.lengths))

    def sum(self, matrix: Floats) -> Floats:
        return self.reduce(matrix[self.cells].astype(np.float64))


def tabulate_runs(
    runs: Runs, posts: Floats, expected: Floats, score: Floats, q_value: Floats | None = None
) -> pl.DataFrame:
    """Return the table of `Detection.bursts`. The peak is the first bin with the most posts."""
    cells = runs.cells
    volumes = posts[cells]
    highest = volumes == np.repeat(runs.reduce(volumes, np.maximum), runs.lengths)
    return (
        pl.DataFrame(
            {
                "series": runs.series,
                "start": runs.start,
                "peak": runs.reduce(np.where(highest, cells[1], posts.shape[1]), np.minimum),
                "end": runs.end,
                "posts": runs.sum(posts),
                "expected": runs.sum(expected),
            }
        )
        .with_columns(
            ratio=pl.col("posts") / pl.col("expected"),
            q_value=pl.lit(None, pl.Float64) if q_value is None else pl.Series(q_value),
            score=pl.Series(score),
        )
        .sort("score", descending=True, maintain_order=True)
    )
