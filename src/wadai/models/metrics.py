"""Measures of topic quality that hold for any model."""

import numpy as np
from scipy import sparse

from wadai.core.arrays import Floats, Ints, Sparse


def npmi_coherence(top_words: Ints, counts: Sparse) -> Floats:
    """Return each topic's mean NPMI over pairs of its `top_words` (topics × n) in `counts`.

    A pair that shares no document scores −1, and one that is in every document 1.
    """
    if top_words.shape[1] < 2:
        return np.zeros(len(top_words))
    used, places = np.unique(top_words, return_inverse=True)
    present = (sparse.csr_array(counts, copy=True)[:, used] > 0).astype(np.float64)
    together = (present.T @ present).tocsr() / counts.shape[0]
    first, second = (places[:, side].ravel() for side in np.triu_indices(top_words.shape[1], 1))
    joint, alone = np.asarray(together[first, second]).ravel(), together.diagonal()
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(joint / (alone[first] * alone[second])) / -np.log(joint)
    npmi = np.select([joint == 0, joint >= 1], [-1.0, 1.0], npmi)
    return np.asarray(npmi.reshape(len(top_words), -1).mean(axis=1))
