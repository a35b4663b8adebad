"""From scores to probabilities without labels, and whether to trust them.

Carriers, the accounts whose bio has the keyword, are a sample of the attribute's holders. So the
share of carriers rises with the score and levels off where everyone is a holder:

    P(carrier | score) = rate · P(holder | score),   P(holder | score) = σ(slope · (score − middle))
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp, softmax

from wadai.core.arrays import Bools, Floats, Ints

RELIABLE = "reliable"
FEWEST_CARRIERS = 5
CARRIERS_PER_BAND = 40
BAND_EDGES = 16, 64, 256, 1024  # posts
LEAST_TRUST = 0.9
LEAST_Z = 3.0  # standard errors above a coin toss
LEAST_RATE = 0.05  # a word that fewer of a group use names some part of it, not the group
# This far above a coin toss, the level at which carriers stop rising is measured and not guessed.
# A group may then be twice as large for its rate, and needs less trust: at one AUC, a larger group
# has fewer strangers among its picks.
SURE_Z, SURE_ALLOWANCE, SURE_EASE = 6.0, 2, 0.25
_WEAK = "those who declare it cannot be told from the rest"

# Scores are scaled so that the median carrier has 1 and the median of the rest 0. With a handful of
# carriers no single curve is well determined, so all of these are averaged by their likelihood.
_LEVELS = np.linspace(-1, 3, 121)
_MIDDLES = np.concatenate([np.linspace(0.1, 1.2, 23), [1.4, 1.7, 2, 2.5]])[:, None, None]
_SLOPES = np.geomspace(2, 32, 9)[:, None]
_CURVES = expit(_SLOPES * (_LEVELS - _MIDDLES)).reshape(-1, len(_LEVELS))
# Where scores say little, as for quiet accounts, the curve is nearly flat at the holders' share.
_FLAT = expit(np.array([0.5, 1, 2])[:, None, None] * _LEVELS + np.arange(-6, 1, 0.5)[:, None])
_CURVES = np.vstack([_CURVES, *_FLAT])
_RATES = expit(np.linspace(-7, 3.8, 55))[:, None]
_STRAYS = 0.02  # the share of carriers whose posts show nothing of the attribute


@dataclass(frozen=True)
class Verdict:
    text: str
    trust: float | None = None  # the chance that a carrier outscores an account that is no holder
    recall: float | None = None  # the share of carriers that would have been found without the word
    probabilities: Floats | None = None  # None where nothing may be inferred


def judge(
    scores: Floats, carriers: Bools, compared: Bools, japanese: Bools, posts: Ints
) -> Verdict:
    """Weigh one keyword's scores, which for carriers must be out of sample.

    `compared` are the carriers and the accounts that count as not declaring it.

    Ten posts say less than a thousand, so each band of accounts by their number of `posts` has its
    own curve. All share one rate, and so the quiet are scored once the active can be told apart.
    """
    rest, band = compared & ~carriers, _bands(posts, carriers)
    weights = _rivals(carriers, rest, japanese)
    if np.count_nonzero(weights) < FEWEST_CARRIERS:
        return Verdict(f"too few accounts lack it; {FEWEST_CARRIERS} are needed")
    low, high = np.median(scores[weights > 0]), np.median(scores[carriers])
    if high <= low:
        return Verdict(_WEAK, _auc(scores, carriers, weights))
    levels = np.clip((scores - low) / (high - low), _LEVELS[0], _LEVELS[-1])
    holder, silent_holder, rate = _calibrate(levels, carriers, compared, band)
    probabilities = np.where(rest, silent_holder, holder)
    for quietest in range(band.max() + 1):
        rows = band >= quietest
        rivals = _rivals(carriers[rows], rest[rows], japanese[rows])
        verdict = _trust(scores[rows], carriers[rows], rivals, probabilities[rows], rate)
        if verdict.text == RELIABLE:
            recall = float(np.mean(silent_holder[carriers] > 0.5))
            return Verdict(RELIABLE, verdict.trust, recall, probabilities)
    return verdict


def _bands(posts: Ints, carriers: Bools) -> Ints:
    """Return each account's band, from 0 for the quietest. Each has carriers enough for a curve."""
    edges: list[int] = []
    for edge in BAND_EDGES:
        above = posts[carriers & (posts >= max(edges, default=0))] >= edge
        if min(above.sum(), (~above).sum()) >= CARRIERS_PER_BAND:
            edges.append(edge)
    return np.searchsorted(edges, posts, side="right")


def _rivals(carriers: Bools, rest: Bools, japanese: Bools) -> Floats:
    """Weigh the rest so that carriers meet writers of their own language, which is no evidence."""
    weights = np.zeros(len(rest))
    for language in japanese, ~japanese:
        weights[rest & language] = carriers[language].sum() / (rest[language].sum() or 1)
    return weights


def _auc(scores: Floats, carriers: Bools, weights: Floats) -> float:
    """Return the chance that a carrier outscores an account drawn by `weights`; a tie is half."""
    own = np.sort(scores[carriers])
    beaten = (own.searchsorted(scores, "left") + own.searchsorted(scores, "right")) / (2 * len(own))
    return 1 - float(np.average(beaten, weights=weights))


def _trust(
    scores: Floats, carriers: Bools, weights: Floats, chances: Floats, rate: float
) -> Verdict:
    if np.count_nonzero(weights) < FEWEST_CARRIERS:
        return Verdict(_WEAK)
    auc = _auc(scores, carriers, weights)
    error = np.sqrt((1 / carriers.sum() + 1 / np.count_nonzero(weights)) / 12)
    if auc < 0.5 + LEAST_Z * error:
        return Verdict(
            "too few accounts declare it to be sure" if auc >= LEAST_TRUST else _WEAK, auc
        )
    # Holders among the rest tie with carriers and hold the AUC down. The allowance for them is
    # bounded by the rate, so that claiming a large group takes a word that many in it use.
    allowance, ease = (SURE_ALLOWANCE, SURE_EASE) if auc >= 0.5 + SURE_Z * error else (1, 0)
    hidden = min(float(np.average(chances, weights=weights)), allowance * rate)
    trust = min(1.0, (auc - hidden / 2) / (1 - hidden))
    if trust < LEAST_TRUST - ease * hidden:
        return Verdict(_WEAK, trust)
    if rate < LEAST_RATE:
        return Verdict("too few of the accounts that post alike declare it", trust)
    return Verdict(RELIABLE, trust)


def _calibrate(
    levels: Floats, carriers: Bools, compared: Bools, band: Ints
) -> tuple[Floats, Floats, float]:
    """Return each account's P(holder), the same given a bio without the keyword, and the rate."""
    steps = np.rint(np.interp(levels, _LEVELS, np.arange(len(_LEVELS)))).astype(np.int64)
    chance = _RATES[:, :, None] * _CURVES + _STRAYS * carriers[compared].mean()
    log_hit, log_miss = np.log(chance), np.log1p(-chance)
    bands = [band == number for number in range(band.max() + 1)]
    fits = np.array(  # bands × rates × curves
        [
            log_hit @ np.bincount(steps[rows & carriers], minlength=len(_LEVELS))
            + log_miss @ np.bincount(steps[rows & compared & ~carriers], minlength=len(_LEVELS))
            for rows in bands
        ]
    )
    flat_in_the_rate = np.log(_RATES * (1 - _RATES))
    rates = softmax(logsumexp(fits, axis=2, keepdims=True).sum(axis=0) + flat_in_the_rate)
    holder, carrier = np.zeros((2, len(levels)))
    for rows, posterior in zip(bands, rates * softmax(fits, axis=2), strict=True):
        holder[rows] = np.interp(levels[rows], _LEVELS, posterior.sum(axis=0) @ _CURVES)
        carrier[rows] = np.interp(levels[rows], _LEVELS, (posterior * _RATES).sum(axis=0) @ _CURVES)
    return holder, (holder - carrier) / (1 - carrier), float((rates * _RATES).sum())
