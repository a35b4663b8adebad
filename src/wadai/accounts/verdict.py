"""From scores to probabilities without labels, and whether to trust them.

Carriers, the accounts whose bio has the keyword, are a sample of the attribute's holders. So the
share of carriers rises with the score and levels off where everyone is a holder:

    P(carrier | score) = rate · P(holder | score),   P(holder | score) = σ(slope · (score − middle))
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from wadai.core.arrays import Bools, Floats, Ints

RELIABLE = "reliable"
FEWEST_CARRIERS = 5
CARRIERS_PER_BAND = 40
MOST_BANDS = 4
LEAST_TRUST = 0.9
LEAST_Z = 3.0  # standard errors above a coin toss
LEAST_RATE = 0.05  # a word that fewer of a group use names some part of it, not the group

# Scores are scaled so that the median carrier has 1 and the median of the rest 0. With a handful of
# carriers no single curve is well determined, so all of these are averaged by their likelihood.
_LEVELS = np.linspace(-1, 3, 121)
_MIDDLES = np.concatenate([np.linspace(0.1, 1.2, 23), [1.4, 1.7, 2, 2.5]])[:, None, None]
_SLOPES = np.geomspace(2, 32, 9)[:, None]
_CURVES = expit(_SLOPES * (_LEVELS - _MIDDLES)).reshape(-1, len(_LEVELS))
_RATES = expit(np.linspace(-7, 3.8, 55))[:, None, None]
_STRAYS = 0.02  # the share of carriers whose posts show nothing of the attribute


@dataclass(frozen=True)
class Verdict:
    text: str
    trust: float | None = None  # the chance that a carrier outscores an account that is no holder
    recall: float | None = None  # the share of carriers that would have been found without the word
    probabilities: Floats | None = None  # None or NaN where nothing may be inferred


def judge(scores: Floats, carriers: Bools, has_bio: Bools, japanese: Bools, posts: Ints) -> Verdict:
    """Weigh one keyword's scores, which for carriers must be out of sample.

    Ten posts say less than a thousand, so where there are carriers enough, the accounts are cut
    into bands by their number of `posts`, and each band passes or fails on its own.
    """
    n_bands = int(np.clip(carriers.sum() // CARRIERS_PER_BAND, 1, MOST_BANDS))
    cuts = np.quantile(posts[carriers], np.arange(n_bands) / n_bands, method="lower")
    band = np.searchsorted(np.unique(cuts)[1:], posts, side="right")
    probabilities, passed, found = np.full(len(scores), np.nan), [], 0.0
    for rows in (band == number for number in range(band.max() + 1)):
        verdict = _judge_band(scores[rows], carriers[rows], has_bio[rows], japanese[rows])
        if verdict.trust and verdict.recall is not None:
            probabilities[rows] = verdict.probabilities
            passed.append(verdict.trust)
            found += verdict.recall * carriers[rows].sum()
    if not passed:
        return verdict  # that of the most active accounts
    return Verdict(RELIABLE, min(passed), found / carriers.sum(), probabilities)


def _judge_band(scores: Floats, carriers: Bools, has_bio: Bools, japanese: Bools) -> Verdict:
    # Telling languages apart is no evidence, so carriers are held against writers of their own.
    rest = has_bio & ~carriers
    weights = np.zeros(len(scores))
    for language in japanese, ~japanese:
        weights[rest & language] = carriers[language].sum() / (rest[language].sum() or 1)
    if np.count_nonzero(weights) < FEWEST_CARRIERS:
        return Verdict(f"too few accounts have a bio without it; {FEWEST_CARRIERS} are needed")
    # The chance that a carrier outscores an account drawn by `weights`.
    auc = float(roc_auc_score(carriers, scores, sample_weight=weights + carriers))
    weak = "those who declare it cannot be told from the rest"
    low, high = np.median(scores[weights > 0]), np.median(scores[carriers])
    error = np.sqrt((1 / carriers.sum() + 1 / np.count_nonzero(weights)) / 12)
    if high <= low or auc < 0.5 + LEAST_Z * error:
        return Verdict(
            "too few accounts declare it to be sure" if auc >= LEAST_TRUST else weak, auc
        )

    levels = np.clip((scores - low) / (high - low), _LEVELS[0], _LEVELS[-1])
    holder, silent_holder, rate = _calibrate(levels[has_bio], carriers[has_bio])
    probabilities = np.where(
        rest, np.interp(levels, _LEVELS, silent_holder), np.interp(levels, _LEVELS, holder)
    )
    # Holders among the rest tie with carriers and hold the AUC down. The allowance for them is at
    # most the rate, so that claiming a large group takes a word that many in it use.
    hidden = min(np.average(probabilities, weights=weights), rate)
    trust = min(1.0, (auc - hidden / 2) / (1 - hidden))
    if trust < LEAST_TRUST:
        return Verdict(weak, trust)
    if rate < LEAST_RATE:
        return Verdict("too few of the accounts that post alike declare it", trust)
    recall = np.mean(np.interp(levels[carriers], _LEVELS, silent_holder) > 0.5)
    return Verdict(RELIABLE, trust, float(recall), probabilities)


def _calibrate(levels: Floats, carriers: Bools) -> tuple[Floats, Floats, float]:
    """Return P(holder) at each level, the same given a bio without the keyword, and the rate."""
    bins = np.rint(np.interp(levels, _LEVELS, np.arange(len(_LEVELS)))).astype(np.int64)
    used, bins = np.unique(bins, return_inverse=True)
    hits, misses = np.bincount(bins, carriers), np.bincount(bins, ~carriers)
    chance = _RATES * _CURVES[:, used] + _STRAYS * carriers.mean()
    likelihood = (hits * np.log(chance) + misses * np.log1p(-chance)).sum(axis=2, keepdims=True)
    posterior = np.exp(likelihood - likelihood.max()) * _RATES * (1 - _RATES)  # flat in the rate
    posterior /= posterior.sum()
    holder = (posterior * _CURVES).sum(axis=(0, 1))
    carrier = (posterior * _RATES * _CURVES).sum(axis=(0, 1))
    return holder, (holder - carrier) / (1 - carrier), float((posterior * _RATES).sum())
