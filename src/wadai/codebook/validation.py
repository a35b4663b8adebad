"""What a coded sample says of the model: precision, recall, and shares corrected for its errors.

Two rates are estimated from the sample, with each post weighted by how many it stands for: how many
of the posts in a category belong there, and how many of the others do. The corrected share is the
model's own, with the first rate applied to its posts and the second to the rest. It is right on
average however poor the model is, and the better the model, the narrower its interval.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from wadai.accounts.columns import Grouping
from wadai.codebook.agreement import agreement
from wadai.codebook.tables import SCHEMAS, typed
from wadai.core.arrays import Bools, Floats, Ints

DRAWS = 4000  # from each rate's distribution
FEWEST_IN_GROUP = 30  # coded posts, for a group's corrected share


@dataclass(frozen=True)
class CodedSample:
    eligible: Bools  # the posts that it was drawn from
    posts: pl.DataFrame  # `number`, `row`, and `weight`: how many posts each stands for
    codes: pl.DataFrame  # `number`, `coder`, `category` and `value`
    codebook_changed: bool = False  # since it was drawn


def validate_categories(
    names: Sequence[str],
    verdicts: pl.DataFrame,
    sample: CodedSample,
    account: Ints,
    groupings: Sequence[Grouping],
) -> dict[str, pl.DataFrame]:
    """Return the tables `validation` and `corrected_shares`. Coders who differ count half each."""
    overall: list[dict[str, Any]] = []
    by_group: list[dict[str, Any]] = []
    members, eligible = verdicts.filter("member"), np.flatnonzero(sample.eligible)
    sizes = [np.bincount(grouping.codes[account[eligible]] + 1)[1:] for grouping in groupings]
    for name in names:
        codes = sample.codes.filter(category=name).join(sample.posts, "number")
        if codes.is_empty():
            continue
        rows, first, post = np.unique(codes["row"], return_index=True, return_inverse=True)
        by_coder = np.full((len(rows), codes["coder"].to_numpy().max() + 1), np.nan)
        by_coder[post, codes["coder"].to_numpy()] = codes["value"].to_numpy()
        found = members.filter(category=name)["row"].to_numpy()
        found = found[sample.eligible[found]]
        truth, is_found = np.nanmean(by_coder, axis=1), np.isin(rows, found)
        weight, random = codes["weight"].to_numpy()[first], np.random.default_rng(0)
        rated = estimate(truth, is_found, weight, len(found), len(eligible), random)
        rated |= agreement(by_coder, random)
        about = {"drawn_from": len(eligible), "codebook_changed": sample.codebook_changed}
        overall.append({"category": name} | rated | about)
        by_group.append(overall[-1])
        for grouping, n_posts in zip(groupings, sizes, strict=True):
            for own, code in _groups(grouping.codes[account[rows]]):
                counts = int((grouping.codes[account[found]] == code).sum()), n_posts[code]
                rated = estimate(truth[own], is_found[own], weight[own], *counts, random)
                where = {"column": grouping.column, "group": grouping.groups[code]}
                by_group.append({"category": name} | where | rated)
    tables = {"validation": overall, "corrected_shares": by_group}
    return {name: typed(name, pl.DataFrame(rows, SCHEMAS[name])) for name, rows in tables.items()}


def _groups(codes: Ints) -> Iterator[tuple[Bools, int]]:
    for code in np.flatnonzero(np.bincount(codes + 1)[1:] >= FEWEST_IN_GROUP).tolist():
        yield codes == code, code


def estimate(
    truth: Floats,
    is_found: Bools,
    weight: Floats,
    n_found: int,
    n_posts: int,
    random: np.random.Generator,
) -> dict[str, float]:
    """Judge one category, in which the model has `n_found` of `n_posts`, by its coded posts."""
    share = n_found / n_posts
    precision = rate(truth[is_found], weight[is_found], n_found, random)
    missed = rate(truth[~is_found], weight[~is_found], n_posts - n_found, random)
    # Where no such post was coded, the model is taken at its word, within a wide interval.
    right = share * np.nan_to_num(precision, nan=1)
    corrected = right + (1 - share) * np.nan_to_num(missed)
    with np.errstate(invalid="ignore"):
        drawn = {"precision": precision, "recall": right / corrected, "corrected": corrected}
        rated = {"coded": len(truth), "found": is_found.sum(), "share": share}
        rated["f1"] = 2 * right[0] / (share + corrected[0])
    for name, values in drawn.items():
        if not np.isnan(values[0]) and (name == "corrected" or is_found.any() or not n_found):
            low, high = np.nanquantile(values, [0.025, 0.975])
            ends = {f"{name}_low": min(low, values[0]), f"{name}_high": max(high, values[0])}
            rated |= {name: values[0]} | ends
    return rated if "precision" in rated else rated | {"f1": np.nan}


def rate(truth: Floats, weight: Floats, n_posts: int, random: np.random.Generator) -> Floats:
    """Return the weighted mean of `truth`, and after it `DRAWS` values that it might really have.

    With equal weights they are from Jeffreys's beta distribution, which adds half a post each way.
    """
    if not len(truth):
        return np.append(np.nan, random.beta(0.5, 0.5, DRAWS))
    mean, unseen = np.average(truth, weights=weight), 1 - len(truth) / n_posts
    if unseen <= 0:
        return np.full(DRAWS + 1, mean)
    added = (weight**2).sum() / weight.sum() * unseen
    middle = (weight @ truth + added / 2) / (weight.sum() + added)
    spread = middle * (1 - middle)
    scatter = unseen * weight**2 @ (truth - middle) ** 2 + added**2 * (0.5 - spread)
    size = spread * (weight.sum() + added) ** 2 / scatter
    return np.append(mean, random.beta(middle * size, (1 - middle) * size, DRAWS))
