"""Where SparseLDA's chain starts: a first topic for each document."""

import numpy as np
from scipy import sparse

from wadai.core.arrays import Ints, Sparse
from wadai.models.kmeans import cluster_documents, cluster_word_counts
from wadai.models.lda.chain import document_lengths
from wadai.models.lda.merge import merge_groups

SHORT_DOCUMENT = 40  # words
LARGEST_KMEANS = 50_000_000  # words × topics, which k-means holds densely
CROWDED_TOPIC = 20  # documents
CLUSTERS_A_TOPIC, MOST_SPARE = 6, 500
KEYWORDS, ROUNDS = 20, 200


def are_short(tokens: Sparse) -> bool:
    lengths = document_lengths(tokens)
    return bool(lengths[lengths > 0].mean() < SHORT_DOCUMENT)


def first_topics(tokens: Sparse, n_topics: int, random: np.random.Generator) -> Ints:
    """Group the documents, by k-means where its dense table fits, and otherwise around seeds."""
    n_documents, most_clusters = tokens.shape[0], LARGEST_KMEANS // tokens.shape[1]
    short = are_short(tokens)
    if short and n_topics <= most_clusters:
        return np.maximum(cluster_documents(tokens, n_topics, random), 0)
    n_clusters = min(CLUSTERS_A_TOPIC * n_topics, n_topics + MOST_SPARE, most_clusters)
    # With few documents a topic, merging by likelihood would give up small subjects.
    if n_documents >= CROWDED_TOPIC * n_topics and n_clusters >= 2 * n_topics:
        clusters = cluster_documents(tokens, n_clusters, random, n_clusters)
        weights = np.ones(n_documents, np.float32)
        counts = cluster_word_counts(tokens, clusters, weights, n_clusters)
        return merge_groups(counts, n_topics)[clusters]
    topics: Ints = random.permutation(n_documents) % n_topics
    if short or n_documents > 2 * n_topics:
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
        part.data = np.sqrt(part.data) * rarity[part.indices].astype(np.float32)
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
    by_word, jitter = vectors.T.tocsr(), 0.05 * random.random(len(topics))
    for new in np.array_split(np.arange(n_topics), min(ROUNDS, n_topics)):
        ranks = nearness + jitter
        drawn = np.argpartition(ranks, min(4 * len(new), len(ranks) - 1))[: 4 * len(new)]
        drawn = drawn[np.argsort(ranks[drawn], kind="stable")]
        # Seeds of one round must also be unlike each other.
        alike = np.tril((vectors[drawn] @ vectors[drawn].T).toarray(), -1).max(axis=1)
        seeds = drawn[np.argsort(np.maximum(ranks[drawn], alike), kind="stable")[: len(new)]]
        pairs = (vectors[seeds] @ by_word).tocoo()
        np.maximum.at(nearness, pairs.col, pairs.data)
        nearest = pairs.data == nearness[pairs.col]
        documents, places = np.unique(pairs.col[nearest], return_index=True)
        topics[documents] = new[pairs.row[nearest][places]]
