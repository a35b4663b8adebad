"""Where SparseLDA's chain starts: a first topic for each document."""

import numpy as np
from scipy import sparse

from wadai.arrays import Ints, Sparse
from wadai.models.kmeans import cluster_documents
from wadai.models.lda_chain import document_lengths

SHORT_DOCUMENT = 40  # words
LARGEST_KMEANS = 50_000_000  # words × topics, which k-means holds densely
CROWDED_TOPIC = 50  # documents
KEYWORDS, ROUNDS = 12, 200


def are_short(tokens: Sparse) -> bool:
    lengths = document_lengths(tokens)
    return bool(lengths[lengths > 0].mean() < SHORT_DOCUMENT)


def first_topics(tokens: Sparse, n_topics: int, random: np.random.Generator) -> Ints:
    """Group the documents. Many long ones do best at random, as they then share their topics."""
    short = are_short(tokens)
    if short and tokens.shape[1] * n_topics < LARGEST_KMEANS:
        return np.maximum(cluster_documents(tokens, n_topics, random), 0)
    topics: Ints = random.permutation(tokens.shape[0]) % n_topics
    if short or 2 * n_topics < tokens.shape[0] < CROWDED_TOPIC * n_topics:
        _gather_at_seeds(_keywords(tokens), topics, n_topics, random)
    return topics


def largest_in_rows(matrix: Sparse, n: int) -> Sparse:
    """Keep the `n` largest entries of each row of a positive float32 CSR matrix, largest first."""
    sizes = np.diff(matrix.indptr)
    rows = np.repeat(np.arange(len(sizes), dtype=np.int64), sizes)
    # Positive floats are in the order of their bits, so one integer sorts by row and value.
    order = np.argsort((rows << 32) - matrix.data.view(np.int32), kind="stable")
    kept = order[np.arange(len(order)) - matrix.indptr[rows] < n]
    offsets = np.append(0, np.cumsum(np.minimum(sizes, n)))
    return sparse.csr_array((matrix.data[kept], matrix.indices[kept], offsets), shape=matrix.shape)


def _keywords(tokens: Sparse) -> Sparse:
    """Return each document's few most telling words, as unit TF-IDF vectors."""
    holders = np.bincount(tokens.indices, minlength=tokens.shape[1])
    # A word of one document links it to no other.
    rarity = np.where(holders > 1, np.log1p(tokens.shape[0] / np.maximum(holders, 1)), 1e-3)
    parts = []
    for first in range(0, tokens.shape[0], 5000):
        part = tokens[first : first + 5000]
        part.data = part.data * rarity[part.indices].astype(np.float32)
        parts.append(largest_in_rows(part, KEYWORDS))
    vectors = sparse.vstack(parts, format="csr")
    vectors.data /= np.repeat(np.sqrt(document_lengths(vectors**2)), np.diff(vectors.indptr))
    return vectors


def _gather_at_seeds(
    vectors: Sparse, topics: Ints, n_topics: int, random: np.random.Generator
) -> None:
    """Seed each topic with a document unlike the earlier seeds; the others join the nearest.

    With few documents a topic, a random start leaves some subjects two topics and others none.
    """
    nearness = np.where(np.diff(vectors.indptr) > 0, 0.0, 1.0)
    by_word = vectors.T.tocsr()
    for new in np.array_split(np.arange(n_topics), min(ROUNDS, n_topics)):
        ranks = nearness + 0.05 * random.random(len(topics))
        seeds = np.flatnonzero(ranks <= np.quantile(ranks, min(1, len(new) / len(ranks))))[
            : len(new)
        ]
        pairs = (vectors[seeds] @ by_word).tocoo()
        np.maximum.at(nearness, pairs.col, pairs.data)
        nearest = pairs.data == nearness[pairs.col]
        documents, places = np.unique(pairs.col[nearest], return_index=True)
        topics[documents] = new[pairs.row[nearest][places]]
