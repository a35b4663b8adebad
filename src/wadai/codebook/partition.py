"""All categories against each other, where every text is in exactly one.

This is naive Bayes with expectation maximisation, but a word counts by how unevenly it is spread,
and a text is judged by counts that leave it out.
"""

import numpy as np
import polars as pl
from scipy import sparse

from wadai.codebook import parameters as p
from wadai.codebook.kernels import add_evidence
from wadai.core.arrays import Bools, Floats, Sparse
from wadai.core.matrices import canonical


def softmax(log_odds: Floats) -> Floats:
    odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def learn(matrix: Sparse, vocabulary: pl.Series, seeds: Floats, barred: Bools) -> Floats:
    """Return the log odds that each word gives: words × categories, as `barred` is.

    `seeds` (texts × categories) counts the seeds that each text has.
    """
    width, n_categories = barred.shape
    made_of = sparse.hstack([sparse.eye_array(width, dtype=np.float32), _parts(vocabulary)], "csr")
    features = matrix @ made_of
    # A feature of one text links it to no other.
    shared = np.flatnonzero(np.bincount(features.indices, minlength=made_of.shape[1]) > 1)
    features, made_of = canonical(features[:, shared] > 0), made_of[:, shared]
    importance = (p.WORD_EVIDENCE * np.where(shared < width, 1, p.PART_OF_WORD)).astype(np.float32)
    is_barred = np.zeros((len(shared), n_categories), bool)
    is_barred[shared < width] = barred[shared[shared < width]]

    def evidence(of: Sparse, own: Floats, shares: Floats) -> Floats:
        counts = features.T @ shares
        sizes = (counts.sum(axis=0) + 1) / (counts.sum() + n_categories)
        counts = np.where(is_barred, 0, counts) + p.PARTITION_PRIOR * sizes
        log_odds = np.zeros((of.shape[0], n_categories), np.float32)
        own, counts, sizes = (np.ascontiguousarray(a, np.float32) for a in (own, counts, sizes))
        given = of.indptr, of.indices, importance, own, counts, sizes
        add_evidence(*given, p.FLOOR, p.UNEVENNESS, log_odds)
        return log_odds

    seeds = seeds.astype(np.float32)
    shares = seeds / seeds.sum(axis=1, keepdims=True).clip(1)
    # A category whose seeds match nothing has nothing to learn from.
    bonus = np.where(seeds.any(axis=0) | ~seeds.any(), p.SEED_EVIDENCE * seeds, -np.inf)
    for _ in range(p.PARTITION_ROUNDS if seeds.any() else 0):
        shares = softmax(evidence(features, shares, shares) + bonus)
    each = canonical(sparse.eye_array(len(shared)))
    weights = made_of @ evidence(each, np.zeros((len(shared), n_categories)), shares)
    return np.asarray(np.where(barred, np.minimum(weights, 0), weights), np.float32)


def _parts(vocabulary: pl.Series) -> Sparse:
    """Return words × parts: each word's kanji, and its runs of three katakana."""
    word = pl.col("word")
    threes = (word.str.slice(skipped).str.extract_all(r"[ァ-ー]{3}") for skipped in range(3))
    parts = (
        vocabulary.to_frame("word")
        .with_row_index()
        .select("index", part=pl.concat_list(word.str.extract_all(r"\p{Han}"), *threes))
        .explode("part")
        .drop_nulls()
        .select("index", pl.col("part").rank("dense") - 1)
    )
    rows, columns = (parts[name].to_numpy().astype(np.int32) for name in parts.columns)
    shape = len(vocabulary), int(columns.max(initial=-1)) + 1
    return canonical(sparse.coo_array((np.ones(len(rows)), (rows, columns)), shape=shape) > 0)
