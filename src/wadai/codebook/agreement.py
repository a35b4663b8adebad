"""How far coders agree on a category."""

import numpy as np

from wadai.core.arrays import Floats

RESAMPLES = 1000


def agreement(codes: Floats, random: np.random.Generator) -> dict[str, float]:
    """Rate posts × coders of 0, 1 and NaN, on the posts that two coders or more have coded.

    `agreement` is the share of pairs of codes that are equal, `alpha` is Krippendorff's, with an
    interval from resampling the posts, and `kappa` is Cohen's, if there are two coders.
    """
    is_coded = ~np.isnan(codes)
    twice = codes[is_coded.sum(axis=1) > 1]
    rated: dict[str, float] = {"coders": is_coded.any(axis=0).sum(), "coded_twice": len(twice)}
    if not len(twice):
        return rated
    yes, no = (twice == 1).sum(axis=1), (twice == 0).sum(axis=1)
    differing = yes * no / (yes + no - 1)
    rated["agreement"] = 1 - 2 * differing.sum() / (yes + no).sum()

    # Posts with the same codes are alike, so resampling needs only how many there are of each.
    kinds, sizes = np.unique(np.stack([yes, no, differing], axis=1), axis=0, return_counts=True)
    drawn = random.multinomial(len(twice), sizes / len(twice), RESAMPLES)
    all_yes, all_no, all_differing = (np.vstack([sizes, drawn]) @ kinds).T
    with np.errstate(invalid="ignore", divide="ignore"):  # nobody used the category
        alpha = 1 - all_differing * (all_yes + all_no - 1) / (all_yes * all_no)
        if not np.isnan(alpha[0]):
            low, high = np.nanquantile(alpha, [0.025, 0.975])
            rated |= {"alpha": alpha[0], "alpha_low": low, "alpha_high": high}
        if (pair := twice[:, ~np.isnan(twice).all(axis=0)]).shape[1] == 2:
            first, second = pair.mean(axis=0)
            by_chance = first * second + (1 - first) * (1 - second)
            rated["kappa"] = (rated["agreement"] - by_chance) / (1 - by_chance)
    return rated
