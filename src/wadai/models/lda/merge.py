"""Join groups of documents by likelihood, which weighs a group by its words as LDA does."""

import numpy as np

from wadai.core.arrays import Array, Floats, Ints
from wadai.core.kernels import kernel

TABLED = 2**16  # nearly all counts are below this, so their x log x is looked up


def merge_groups(counts: Array, n_groups: int) -> Ints:
    """Join the two columns of words × groups `counts` that lose least, until `n_groups` remain.

    With f(x) = x log x, a group's log-likelihood under its own word frequencies is
    Σ_w f(n_w) − f(Σ_w n_w). Returns each column's new number. May overwrite `counts`.
    """
    counts = np.ascontiguousarray(counts, np.int32)
    small = np.arange(TABLED, dtype=np.float64)
    table = small * np.log(np.maximum(small, 1))
    sizes, gains = counts.sum(axis=0, dtype=np.int64), np.zeros((counts.shape[1],) * 2)
    _word_gains(counts, table, gains)
    joined = np.arange(len(sizes))
    losses = _pair_gains(sizes[:, None], sizes) - gains - gains.T
    np.fill_diagonal(losses, np.inf)
    partners = losses.argmin(axis=1)
    for _ in range(len(sizes) - n_groups):
        first = losses[np.arange(len(sizes)), partners].argmin()
        gone, kept = sorted((first, partners[first]), key=lambda group: sizes[group])
        joined[joined == gone] = kept
        losses[gone] = losses[:, gone] = np.inf
        others = np.flatnonzero(losses[kept] < np.inf)
        change = _pair_gains(sizes[kept] + sizes[gone], sizes[others])
        change -= _pair_gains(sizes[kept], sizes[others])
        _join_words(counts, kept, gone, others, table, change)
        sizes[kept] += sizes[gone]
        losses[kept, others] = losses[others, kept] = losses[kept, others] + change
        # Any pair that has become the best has `kept` in it, and so is found in that row.
        stale = np.append(others[np.isin(partners[others], (kept, gone))], kept)
        partners[stale] = losses[stale].argmin(axis=1)
    return np.unique(joined, return_inverse=True)[1]


def _pair_gains(first: Ints, second: Ints) -> Floats:
    def f(x: Ints) -> Floats:
        return np.asarray(x * np.log(np.maximum(x, 1)))

    return f(first + second) - f(first) - f(second)


@kernel
def _f(x: int, table: Floats) -> float:
    return float(table[np.uint64(x)] if x < TABLED else x * np.log(x))


@kernel
def _word_gains(counts: Ints, table: Floats, gains: Floats) -> None:
    """Add Σ_w f(a + b) − f(a) − f(b) of each pair of columns to the lower triangle of `gains`."""
    holders = np.empty(counts.shape[1] + 1, np.uint32)
    for row in counts:
        n_holders = 0
        for group in range(row.size):
            holders[n_holders] = group
            n_holders += row[group] > 0
        for i in range(n_holders):
            a, pairs = row[holders[i]], gains[holders[i]]
            for other in holders[:i]:
                pairs[other] += _f(a + row[other], table) - _f(a, table) - _f(row[other], table)


@kernel
def _join_words(
    counts: Ints, kept: int, gone: int, others: Ints, table: Floats, losses: Floats
) -> None:
    """Add column `gone` to `kept`, and take what that gains with each of `others` from `losses`."""
    for row in counts:
        if row[gone]:
            before, after = row[kept], row[kept] + row[gone]
            alone = _f(after, table) - _f(before, table)
            for i in range(others.size):
                other = row[np.uint64(others[i])]
                losses[i] -= _f(after + other, table) - _f(before + other, table) - alone
            row[kept] = after
