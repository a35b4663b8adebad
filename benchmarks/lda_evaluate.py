"""One evaluator for every library: perplexity by document completion, in plain NumPy."""

import numpy as np
from common import word_ids

ROUNDS = 20


def completion_perplexity(fit, held_out):
    """Infer each document's topics from a random half of its words, and score the other half.

    Inference is EM over all the topics, with the model's own α and its topics held fixed.
    """
    peaks = fit.peaks.T.tocsr().astype(np.float32)
    floor, alpha = fit.floor.astype(np.float32), fit.alpha.astype(np.float32)
    random, log_likelihood, n_words = np.random.default_rng(0), 0.0, 0
    for words in word_ids(held_out):
        words = random.permutation(words)
        seen, repeats = np.unique(words[::2], return_counts=True)
        phi, repeats = peaks[seen].toarray() + floor, repeats.astype(np.float32)
        weights = np.full_like(alpha, 1 / len(alpha))
        for _ in range(ROUNDS):
            weights = alpha + weights * ((repeats / (phi @ weights)) @ phi)
        theta = weights / weights.sum()
        log_likelihood += np.log(peaks[words[1::2]] @ theta + floor @ theta).sum(dtype=float)
        n_words += len(words[1::2])
    return float(np.exp(-log_likelihood / n_words))
