"""One category against all other texts: which words foretell its seeds, and how surely.

A text with a seed is in the category. The others are judged by their words, and the seeds check
that judgement: of the texts with a given score, enough must have a seed. So a category cannot
drift to where its seeds are rare, however many rounds it learns for.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from wadai.codebook import parameters as p
from wadai.codebook.texts import rows_of
from wadai.core.arrays import Bools, Floats, Ints, Sparse

SUREST = 0.99  # only a seed gives a probability of 1
_DECISIVE = 1e6  # a weight that no other words reach together


class Curve(NamedTuple):
    """From a text's score to the probability that it is in the category."""

    scores: Floats
    probabilities: Floats

    def __call__(self, scores: Floats) -> Floats:
        return np.asarray(np.interp(scores, self.scores, self.probabilities))

    def lowest(self, probability: float) -> float:
        """Return the lowest score with this probability, which must be from 0 to `SUREST`."""
        above = int(np.searchsorted(self.probabilities, probability))
        ends = slice(max(above - 1, 0), above + 1)
        return float(np.interp(probability, self.probabilities[ends], self.scores[ends]))


def length_scale(matrix: Sparse) -> Floats:
    """Return what each text's sum of weights is multiplied by."""
    return np.asarray(1 / np.sqrt(np.diff(matrix.indptr) + p.EXTRA_WORDS), np.float32)


def spelled_hashtags(matrix: Sparse, uses: Ints, seeded: Ints, hashtags: Ints) -> Ints:
    """Drop the hashtags that spell a seed by chance: common ones that are seldom beside a seed."""
    beside = np.bincount(matrix[seeded].indices, minlength=len(uses))[hashtags]
    usual = len(seeded) / matrix.shape[0]
    is_telling = beside > uses[hashtags] * min(2 * usual, (1 + usual) / 2)
    kept: Ints = hashtags[is_telling | (uses[hashtags] < p.FEWEST_FOR_PART)]
    return kept


def contexts(seeded: Sparse, uses: Ints, seed_words: Bools) -> Sparse:
    """Return seeded texts as they would be without a seed: less its words and set phrases.

    "Violence" is common after "gun", which says nothing of a text that has "violence" alone.
    """
    words, rows, (n_texts, width) = seeded.indices, rows_of(seeded), seeded.shape
    never_alone = (np.bincount(words, minlength=width) == uses) & (uses >= p.FEWEST_FOR_PART)
    is_seed = (seed_words | never_alone)[words]
    beside, same_text = np.zeros(len(words), bool), rows[1:] == rows[:-1]
    beside[1:] |= is_seed[:-1] & same_text
    beside[:-1] |= is_seed[1:] & same_text
    beside &= ~is_seed
    chance = np.bincount(rows, beside, n_texts) / np.bincount(rows, ~is_seed, n_texts).clip(1)
    seen, expected = (np.bincount(words, one, width) for one in (beside, chance[rows] * ~is_seed))
    is_bound = (seen >= 3) & (seen > 2 * expected)
    kept = np.flatnonzero(~is_seed & ~(beside & is_bound[words]))
    cells = seeded.data[kept], words[kept], np.searchsorted(kept, seeded.indptr)
    return sparse.csr_array(cells, shape=seeded.shape)


def learn(
    matrix: Sparse, uses: Ints, seeded: Ints, context: Sparse, barred: Bools, hashtags: Ints
) -> tuple[Floats, Curve]:
    """Return each word's weight, and the curve. `context` has a row for each `seeded` text."""
    width, scale = matrix.shape[1], length_scale(matrix)
    usual = len(seeded) / matrix.shape[0]
    with_seed = np.bincount(context.indices, minlength=width)
    seen = uses - np.bincount(matrix[seeded].indices, minlength=width) + with_seed

    others = (seen - 1).clip(0)
    by_chance = usual * others + p.CHANCE * np.sqrt(usual * (1 - usual) * others)

    def strength(inside: Ints) -> Floats:
        """Rate words from 0 to 1 by the other texts that have them, so many of them `inside`."""
        excess = (inside - by_chance) / (others + p.PRIOR_TEXTS) / max(1 - usual, 1e-9)
        return np.where(barred, 0, excess.clip(0, 1)).astype(np.float32)

    loyal = _loyalty(matrix, seeded, context, strength(with_seed), strength(with_seed - 1))
    trust = np.sqrt(((loyal - p.LEAST_LOYALTY) / (1 - p.LEAST_LOYALTY)).clip(0))

    def weigh(inside: Ints) -> Floats:
        return np.asarray(strength(inside) ** p.SHARPNESS * trust)

    inside = with_seed
    for _ in range(p.ROUNDS):
        weights = weigh(inside)
        scores = matrix @ weights * scale
        scores[seeded] = 0
        # A seeded text must not be scored by counts that it is a part of.
        own = context @ weigh(inside - 1) * scale[seeded]
        curve = _calibrate(own, scores, usual)
        least = curve.lowest(0.5)
        found = np.flatnonzero(scores >= least)
        inside = with_seed + _confirmed(matrix[found], weights, scores[found], least)
    weights[hashtags] = _DECISIVE
    return weights, curve


def _loyalty(
    matrix: Sparse, seeded: Ints, context: Sparse, strength: Floats, own_strength: Floats
) -> Floats:
    """Estimate, for each word, how many of its texts without a seed are on the subject.

    The rest of such a text is judged: 0 if it is like any text, and 1 if like a seeded one.
    "Humanitarian" often comes with "border", but without it, it has other company.
    """
    is_other = np.ones(matrix.shape[0], np.float32)
    is_other[seeded] = 0
    hint, per_word = np.sqrt(strength), is_other / _softened(matrix)  # weak words count too
    likeness = matrix @ hint * per_word
    usual = likeness.sum() / max(is_other.sum(), 1)
    inside = (context @ np.sqrt(own_strength) / _softened(context)).sum() / max(len(seeded), 1)
    n_texts, total, own = (matrix.T @ np.stack([is_other, likeness, per_word], axis=1)).T
    loyal = (total - hint * own - n_texts * usual) / max(inside - usual, 1e-9)
    shrunk = (loyal + p.LOYALTY_PRIOR / 2) / (n_texts + p.LOYALTY_PRIOR)
    return np.asarray(shrunk.clip(0, 1), np.float32)


def _softened(matrix: Sparse) -> Floats:
    return np.asarray(np.diff(matrix.indptr) + p.EXTRA_WORDS / 2, np.float32)


def _confirmed(found: Sparse, weights: Floats, scores: Floats, least: float) -> Ints:
    """Count, for each word, the texts that would have been found without it.

    Counting the others too would let a word that is only sometimes on the subject prove itself.
    """
    rows = rows_of(found)
    without = scores[rows] - weights[found.indices] * length_scale(found)[rows]
    return np.bincount(found.indices[without >= least], minlength=len(weights))


def _calibrate(seeded: Floats, others: Floats, usual: float) -> Curve:
    """Measure the share of texts with a seed in bands of scores. It is made to rise with them."""
    knots, rates = [0.0], [0.0]
    ranked = np.sort(seeded[seeded > 0])
    if n_bands := min(p.MOST_BANDS, len(ranked) // p.SEEDED_IN_BAND):
        edges = np.unique(ranked[np.arange(n_bands) * len(ranked) // n_bands])
        scores = np.concatenate([ranked, others[others >= edges[0]]])
        band = np.searchsorted(edges, scores, side="right") - 1
        sizes = np.bincount(band)
        rate = rising(np.bincount(band[: len(ranked)]) / sizes, sizes)
        knots += (np.bincount(band, scores) / sizes).tolist()
        rates += ((rate - usual) / max(1 - usual, 1e-9) / p.SEED_REACH).clip(0, SUREST).tolist()
    beyond = _DECISIVE**0.5
    return Curve(np.array([*knots, beyond / 2, beyond]), np.array([*rates, rates[-1], SUREST]))


def rising(values: Floats, weights: Ints) -> Floats:
    """Return the nearest sequence that never falls (isotonic regression), for a few values."""
    total, weight = (np.append(0, np.cumsum(one)) for one in (values * weights, weights))
    with np.errstate(invalid="ignore"):
        means = (total[None, :] - total[:, None]) / (weight[None, :] - weight[:, None])
    return np.array([means[: i + 1, i + 1 :].min(axis=1).max() for i in range(len(values))])
