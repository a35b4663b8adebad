"""Spherical k-means of documents: a start that saves a topic model most of its passes."""

import numpy as np
from scipy import sparse

from wadai.core.arrays import Floats, Ints, Sparse
from wadai.core.kernels import kernel
from wadai.models.lanes import LANES, load, padded_zeros, splat, store

# The first seeds decide too much, above all when few. So find spare clusters, and merge.
FEWEST_CLUSTERS = 64
MOST_SPARE = 50
MOST_TO_MERGE = 400  # merging is quadratic, and so many seeds even out
ROUNDS = 5


def cluster_documents(
    counts: Sparse, n_clusters: int, random: np.random.Generator, n_found: int = 0
) -> Ints:
    """Return each document's cluster, by the cosine of TF-IDF vectors; −1 if it has no words.

    `n_found` clusters are found and then merged; by default there are some to spare.
    """
    lengths = np.diff(counts.indptr)
    documents = np.flatnonzero(lengths)
    labels = np.full(len(lengths), -1)
    if len(documents) <= n_clusters:
        labels[documents] = np.arange(len(documents))
        return labels
    holders = np.bincount(counts.indices, minlength=counts.shape[1])
    # A word of one document links it to no other.
    rarity = np.where(holders > 1, 1 + np.log(len(documents) / np.maximum(holders, 1)), 1e-3)
    values = np.log1p(counts.data) * rarity[counts.indices]
    norms = np.sqrt(np.add.reduceat(values**2, counts.indptr[documents]))
    values = (values / np.repeat(norms, lengths[documents])).astype(np.float32)

    n_spare = min(n_clusters // 2, MOST_SPARE, max(0, MOST_TO_MERGE - n_clusters))
    n_found = min(len(documents), n_found or max(n_clusters + n_spare, FEWEST_CLUSTERS))
    sums, squares = padded_zeros(counts.shape[1], n_found), np.zeros(n_found, np.float32)
    sizes = np.zeros(n_found, np.int64)
    vectors = counts.indptr.astype(np.int64), counts.indices.astype(np.int32), values
    for _ in range(ROUNDS):
        order = random.permutation(documents)
        _reassign(order, *vectors, sums, squares, sizes, labels, padded_zeros(1, n_found))
    if n_found > n_clusters:
        labels[documents] = _merge(sums[:, :n_found], sizes, n_clusters)[labels[documents]]
    return labels


def cluster_word_counts(counts: Sparse, labels: Ints, weights: Floats, n_clusters: int) -> Floats:
    """Return words × clusters: the weighted sum of each cluster's documents."""
    members = np.flatnonzero(labels >= 0)
    shape = len(labels), n_clusters
    membership = sparse.csr_array((weights[members], (members, labels[members])), shape=shape)
    return np.asarray((counts.T @ membership).toarray())


@kernel
def _reassign(
    order: Ints,
    starts: Ints,
    words: Ints,
    values: Floats,
    sums: Floats,
    squares: Floats,
    sizes: Ints,
    labels: Ints,
    dots: Floats,
) -> None:
    """Move each unit vector in turn to the nearest cluster, judged without the vector itself.

    `sums` (words × clusters) adds up the members and `squares` is its columns' squared lengths.
    Short texts would otherwise be held where they started, by their own rare words.
    """
    seeded = 0
    for k in range(sizes.size):
        seeded += sizes[k] > 0
    for document in order:
        start, stop, old = starts[document], starts[document + 1], labels[document]
        if old >= 0 and sizes[old] == 1:
            continue
        for k in range(0, sums.shape[1], LANES):
            dot = splat(0)
            for entry in range(start, stop):
                dot = dot + splat(values[entry]) * load(sums, words[entry], k)
            store(dots, 0, k, dot)
        if old >= 0:
            dots[0, old] -= 1
            squares[old] = max(squares[old] - 2 * dots[0, old] - 1, 1)
            sizes[old] -= 1
        if seeded < sizes.size:
            new = seeded
            seeded += 1
        else:
            new, best = document % sizes.size, np.float32(0)
            for k in range(sizes.size):
                if dots[0, k] * dots[0, k] > best * squares[k]:
                    new, best = k, dots[0, k] * dots[0, k] / squares[k]
        squares[new] += 2 * dots[0, new] + 1
        sizes[new] += 1
        labels[document] = new
        if new != old:
            for entry in range(start, stop):
                sums[words[entry], new] += values[entry]
                if old >= 0:
                    sums[words[entry], old] -= values[entry]


def _merge(sums: Floats, sizes: Ints, n_clusters: int) -> Ints:
    """Join the pair of clusters that loses least cosine until `n_clusters` remain; number them."""
    # A sparse product keeps BLAS, whose sums depend on its number of threads, out of the result.
    places = np.nonzero(sums > 1e-4)
    filled = sparse.csr_array((sums[places].astype(np.float64), places), shape=sums.shape)
    products = (filled.T @ filled).toarray()
    scale = sizes / np.sqrt(products.diagonal())
    products *= np.outer(scale, scale)
    joined, barred = np.arange(len(sizes)), np.eye(len(sizes), dtype=bool)
    for _ in range(len(sizes) - n_clusters):
        squares = products.diagonal()
        together = np.sqrt(np.add.outer(squares, squares) + 2 * products)
        loss = np.where(barred, np.inf, np.add.outer(np.sqrt(squares), np.sqrt(squares)) - together)
        kept, gone = np.unravel_index(loss.argmin(), loss.shape)
        products[kept] += products[gone]
        products[:, kept] += products[:, gone]
        barred[gone] = barred[:, gone] = True
        joined[joined == gone] = kept
    return np.unique(joined, return_inverse=True)[1]
