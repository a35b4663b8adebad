"""Each category's share of the posts, in time and by group, with 95% intervals.

One account's posts are alike, so accounts are the units that could have been otherwise. An interval
is Wilson's, on the number of independent posts that would vary as much as these accounts do.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from wadai.accounts.columns import Grouping
from wadai.codebook.tables import typed
from wadai.core.arrays import Floats, Ints, Sparse
from wadai.core.bins import Timeline

Z = 1.959964
MOST_ROWS = 1_000_000  # for one column's groups in time; past it, only the largest have a series


class Units(NamedTuple):
    """The posts of each account in each bin. A post without an account is a unit of its own."""

    bin: Ints
    account: Ints
    posts: Floats
    inside: Sparse  # units × categories
    seeded: Sparse

    @classmethod
    def of(
        cls, post_bins: Ints, account: Ints, members: pl.DataFrame, n_categories: int
    ) -> "Units":
        rows = np.flatnonzero(post_bins >= 0)
        author = np.where(account[rows] >= 0, account[rows], -1 - rows)
        keys = post_bins[rows].astype(np.int64) << 33 | author + (1 << 32)
        unit = np.zeros(len(post_bins), np.int32)
        unit[rows] = pl.Series(keys).rank("dense").to_numpy() - 1
        posts = np.bincount(unit[rows]).astype(np.float64)
        one = np.zeros(len(posts), np.int64)
        one[unit[rows]] = rows

        def count(pairs: pl.DataFrame) -> Sparse:
            places = unit[pairs["row"].to_numpy()], pairs["category"].to_numpy()
            return sparse.csr_array((np.ones(len(pairs)), places), (len(posts), n_categories))

        return cls(
            post_bins[one], account[one], posts, count(members), count(members.filter("seeded"))
        )


def category_shares(
    names: Sequence[str],
    members: pl.DataFrame,
    account: Ints,
    timeline: Timeline,
    groupings: Sequence[Grouping],
) -> dict[str, pl.DataFrame]:
    """`members` has a `row` and `category` number for each post in a category, and `seeded`."""
    in_time = Units.of(timeline.post_bins, account, members, len(names))
    overall = Units.of(timeline.post_bins.clip(max=0), account, members, len(names))
    series = pl.concat(_tables(names, in_time, groupings))
    series = series.with_columns(time=timeline.bins.times.gather(series["bin"]))
    totals = pl.concat(_tables(names, overall, groupings))
    return {
        name: typed(name, table.sort("place", maintain_order=True))
        for name, table in (("categories", series), ("category_totals", totals))
    }


def _tables(
    names: Sequence[str], units: Units, groupings: Sequence[Grouping]
) -> Iterator[pl.DataFrame]:
    n_bins = int(units.bin.max()) + 1
    for grouping in (None, *groupings):
        code = grouping.codes[units.account] if grouping else np.zeros(len(units.bin), np.int32)
        sizes = np.bincount(code + 1, units.posts)[1:]
        largest = np.argsort(-sizes, kind="stable")[: max(2, MOST_ROWS // n_bins // len(names))]
        kept = np.flatnonzero(np.isin(code, largest))
        keys = code[kept].astype(np.int64) * n_bins + units.bin[kept]
        cells, cell = np.unique(keys, return_inverse=True)
        in_cell = sparse.csr_array((np.ones(len(kept)), (cell, kept)), (len(cells), len(code)))
        columns = {name: value.T.ravel() for name, value in _estimates(in_cell, units).items()}
        place, cells = np.repeat(np.arange(len(names)), len(cells)), np.tile(cells, len(names))
        yield pl.DataFrame(columns | {"place": place, "bin": cells % n_bins}).with_columns(
            category=pl.Series(names).gather(place),
            column=pl.lit(grouping.column if grouping else None, pl.String),
            group=grouping.groups.gather(cells // n_bins) if grouping else pl.lit(None, pl.String),
        )


def _estimates(in_cell: Sparse, units: Units) -> dict[str, Floats]:
    """Return cells × categories of each column. `in_cell` is cells × units."""
    n, squares, accounts = (
        (in_cell @ each)[:, None] for each in (units.posts, units.posts**2, units.account >= 0)
    )
    inside, seeded, inside_squares, products = (
        (in_cell @ each).toarray()
        for each in (
            units.inside,
            units.seeded,
            units.inside.power(2),
            units.inside.multiply(units.posts[:, None]),
        )
    )
    share = inside / n
    # Σ (inside − share · posts)² over the units, scaled up for the share having been fitted.
    freedom, spread = 1 - squares / n**2, share * (1 - share)
    scatter = (inside_squares - 2 * share * products + share**2 * squares) / freedom.clip(1e-12)
    scatter = np.where(freedom > 0, scatter, 0)
    independent = np.where(freedom > 0, spread * n**2 / (n - 1).clip(1), 0)
    # A few accounts can agree by chance, so a cell varies at least as all cells together say.
    pairs = (spread * (squares - n) * (freedom > 0)).sum(axis=0)
    likeness = ((scatter - independent).sum(axis=0) / pairs.clip(1e-12)).clip(0, 1)
    effect = np.maximum(1 + likeness * (squares / n - 1), scatter / independent.clip(1e-12))
    low, high = wilson(share, n / effect)
    counts = {"posts": inside, "seeded": seeded, "all_posts": n, "accounts": accounts}
    columns = counts | {"share": share, "low": low, "high": high}
    return {name: np.broadcast_to(value, share.shape) for name, value in columns.items()}


def wilson(share: Floats, size: Floats) -> tuple[Floats, Floats]:
    prior = Z**2 / size
    middle = (share + prior / 2) / (1 + prior)
    reach = Z * np.sqrt((share * (1 - share) + prior / 4) / size) / (1 + prior)
    return (middle - reach).clip(0, share), (middle + reach).clip(share, 1)
