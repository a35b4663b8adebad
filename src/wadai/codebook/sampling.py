"""A random sample of posts for people to code, in which rare categories have their place."""

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Floats, Ints

# This part of a sample is kept for even shares to the categories and the near misses. More gives
# surer precisions, and less gives surer corrected shares.
RESERVED = 0.4


def draw_sample(
    verdicts: pl.DataFrame, counted: Bools, size: int, random: np.random.Generator
) -> tuple[Ints, Floats]:
    """Return some posts' rows, shuffled, and how many posts each of them stands for."""
    stratum = strata(verdicts, len(counted))
    rows = np.flatnonzero(counted)
    kinds, sizes = np.unique(stratum[rows], return_counts=True)
    if size < len(kinds):  # some would have no chance
        stratum, kinds, sizes = np.zeros_like(stratum), np.zeros(1, int), np.array([len(rows)])
    taken = allocate(sizes, min(size, len(rows)))
    drawn = [
        random.choice(rows[stratum[rows] == kind], n, replace=False)
        for kind, n in zip(kinds, taken, strict=True)
    ]
    order = random.permutation(taken.sum())
    return np.concatenate(drawn)[order], np.repeat(sizes / taken, taken)[order]


def strata(verdicts: pl.DataFrame, n_posts: int) -> Ints:
    """Number the posts: 0 if far from all categories, 1 if near one, else by their rarest."""
    stratum = np.zeros(n_posts, np.int32)
    stratum[verdicts["row"].to_numpy()] = 1
    rarest = (
        verdicts.filter("member")
        .select("row", rarity=pl.struct(pl.len().over("category"), "category").rank("dense"))
        .group_by("row")
        .min()
    )
    stratum[rarest["row"].to_numpy()] = 1 + rarest["rarity"].to_numpy()
    return stratum


def allocate(sizes: Ints, total: int) -> Ints:
    """Share out `total` in proportion to `sizes`, but with a floor for the small ones."""
    taken = np.minimum(sizes, max(1, int(RESERVED * total / len(sizes))))
    # Sainte-Laguë's rule. A stratum's claim to its next post falls with each one that it has.
    counts = [np.arange(n, min(size, total)) for n, size in zip(taken, sizes, strict=True)]
    owner = np.repeat(np.arange(len(sizes)), [*map(len, counts)])
    claims = sizes[owner] / (np.concatenate(counts) + 0.5)
    winners = owner[np.argsort(-claims, kind="stable")[: total - taken.sum()]]
    return np.asarray(taken + np.bincount(winners, minlength=len(sizes)))
