"""The state of SparseLDA's sampler: topic-word counts, and a batch of documents' tokens."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from wadai.core.arrays import Array, Floats, Ints, Sparse
from wadai.core.matrices import even_spans
from wadai.core.workers import Workers
from wadai.models.lda import kernels

TOKENS_A_TASK = 3_000_000
CELLS_A_TASK = 250_000
WARMING_TOKENS, WARMING_SWEEPS, WARMING_ALPHA = 200, 4, 1.0


@dataclass
class Priors:
    topics: Floats  # α, one for each topic
    words: float  # β


@dataclass
class WordTopics:
    """Sparse words × topics counts. Rows are unsorted, and may have gaps between them."""

    starts: Array
    ends: Array
    topics: Array
    counts: Array
    totals: Floats

    @classmethod
    def empty(cls, n_words: int, n_topics: int) -> Self:
        return cls.from_matrix(sparse.csr_array((n_words, n_topics)))

    @classmethod
    def from_matrix(cls, matrix: Sparse) -> Self:
        offsets, topics, counts = _parts(matrix)
        totals = np.bincount(matrix.indices, counts, matrix.shape[1]).astype(np.float64)
        return cls(offsets[:-1], offsets[1:], topics, counts, totals)

    def to_matrix(self) -> Sparse:
        sizes = self.ends - self.starts
        return _compact(self.starts, sizes, self.topics, self.counts, len(self.totals))

    def phi(self, word_prior: float) -> tuple[Array, Array, Array, Array, Floats, float]:
        """Return the arguments from which a kernel finds φ."""
        masses = self.totals + len(self.starts) * word_prior
        return self.starts, self.ends, self.topics, self.counts, masses, float(word_prior)

    def explain(
        self, by_word: Sparse, mixtures: Sparse, word_prior: float
    ) -> tuple[Floats, Sparse]:
        """Return Σ_k θ_dk φ_kw for each cell of CSC counts, and documents' words by topic."""
        masses, shares = np.empty(by_word.nnz), mixtures.astype(np.float32)
        arguments = *_parts(by_word), *_parts(shares), *self.phi(word_prior)
        shares.data = np.zeros_like(shares.data)
        kernels.explain(*arguments, masses, shares.data)
        return masses, shares


def whole_counts(counts: Sparse, max_length: int | Array | None) -> Sparse:
    """Round counts up to whole tokens, and thin each document evenly to at most `max_length`.

    That is one number for all documents, or one for each.
    """
    tokens = sparse.csr_array((np.ceil(counts.data), counts.indices, counts.indptr), counts.shape)
    lengths = document_lengths(tokens)
    most = np.broadcast_to(np.inf if max_length is None else max_length, lengths.shape)
    for row in np.flatnonzero(lengths > most):
        cells = tokens.data[tokens.indptr[row] : tokens.indptr[row + 1]]
        # Where the sample starts varies with the document, or it would favour the same words.
        reached = np.cumsum(cells, dtype=np.float64) * (most[row] / lengths[row])
        cells[:] = np.diff(np.floor(reached + 0.01 + lengths[row] * 0.618034 % 0.98), prepend=0)
    return tokens


def document_lengths(counts: Sparse) -> Floats:
    lengths, used = np.zeros(counts.shape[0]), np.flatnonzero(np.diff(counts.indptr))
    lengths[used] = np.add.reduceat(counts.data, counts.indptr[used], dtype=np.float64)
    return lengths


def word_keys(n_words: int, seed: int) -> Ints:
    """Return a random number for each word. A document's sum of them is its hash."""
    return np.random.default_rng(seed).integers(-(2**63), 2**63, n_words)


class Chain:
    """A Markov chain over the topics of some documents' tokens, which start unassigned.

    `keys` has a seed for each document.
    """

    def __init__(self, tokens: Sparse, n_topics: int, keys: Ints, workers: Workers) -> None:
        self.n_topics, self.workers = n_topics, workers
        self.lengths = document_lengths(tokens).astype(np.int64)
        by_word = tokens.tocsc()
        repeats = by_word.data.astype(np.int64)
        self.token_starts = _offsets(repeats)[by_word.indptr]
        self.documents = np.repeat(by_word.indices.astype(np.uint32), repeats)
        self.assigned = np.full(len(self.documents), n_topics, np.uint32)
        self.hints = np.zeros(len(self.documents), np.uint16)

        # At least one spare place, as a token joins its new topic before it leaves the old one.
        blocks = np.minimum(self.lengths, n_topics) // kernels.BLOCK + 1
        self.list_starts = _offsets(blocks * kernels.BLOCK)
        self.list_sizes = np.zeros(len(self.lengths), np.uint64)
        self.list_topics = np.zeros(self.list_starts[-1], np.uint32)
        self.list_counts = np.zeros(self.list_starts[-1], np.float32)
        self.random_states = keys.astype(np.uint64)
        self.joining = np.ones(len(self.lengths))
        n_tasks = workers.count * (1 + len(self.documents) // (workers.count * TOKENS_A_TASK))
        self._spans = even_spans(self.lengths, 1, n_tasks)

    def assign_documents(self, topics: Ints) -> None:
        """Put all the tokens of each document in one topic."""
        self.assigned[:] = topics[self.documents]
        self.list_sizes[:] = self.lengths > 0
        self.list_topics[self.list_starts[:-1]] = topics
        self.list_counts[self.list_starts[:-1]] = self.lengths

    def warm_up(self, topics: WordTopics, priors: Priors) -> None:
        """Find each document's topics from a sample of its tokens; the next sweep adds the rest.

        Under a small α the first words would decide, as a topic can hardly enter a document later.
        So α starts large, which lets in every likely topic, and shrinks while they compete.
        """
        self.joining = WARMING_TOKENS / np.maximum(self.lengths, 1)
        for boost in np.geomspace(max(WARMING_ALPHA / priors.topics.mean(), 1), 1, WARMING_SWEEPS):
            self.sweep(topics, Priors(priors.topics * boost, priors.words))
            self.joining[:] = 0
        self.joining[:] = 1

    def sweep(self, topics: WordTopics, priors: Priors, own: float = 0.0) -> None:
        """Draw every token's topic. `own` is the weight with which `topics` counts this chain."""
        arguments: tuple[Any, ...] = (
            *(self.token_starts, self.documents, self.assigned, self.hints),
            *(self.list_starts, self.list_sizes, self.list_topics, self.list_counts),
            *(
                self.random_states,
                self.joining,
                float(own),
                *topics.phi(priors.words),
                priors.topics,
            ),
        )
        self.workers.run(lambda span: kernels.sweep(*span, *arguments), self._spans)

    def document_topics(self) -> Sparse:
        """Return documents × topics counts of the tokens as they are now assigned."""
        lists = self.list_starts[:-1], self.list_sizes, self.list_topics, self.list_counts
        return _compact(*lists, self.n_topics)

    def add_to(
        self,
        old: WordTopics,
        weight: float = 1.0,
        *,
        keep: float = 1.0,
        samples: Array | None = None,
        least: float = 0.0,
    ) -> WordTopics:
        """Return `keep` × `old` + `weight` × the present counts, or the mean ones of `samples`."""
        samples = self.assigned[None] if samples is None else samples
        cells = np.diff(self.token_starts) * np.uint64(len(samples))
        if keep:
            cells += old.ends - old.starts
        starts = _offsets(np.minimum(cells, np.uint64(self.n_topics)))
        topics, counts = np.empty(starts[-1], np.uint32), np.empty(starts[-1], np.float32)
        new = starts[:-1], np.empty_like(old.ends), topics, counts
        arguments: tuple[Any, ...] = (
            *(old.starts, old.ends, old.topics, old.counts, float(keep)),
            *(self.token_starts, samples, float(weight) / len(samples), float(least), *new),
        )

        def blend(span: tuple[int, int]) -> Floats:
            totals = np.zeros(self.n_topics)
            everything: tuple[Any, ...] = (*span, *arguments, totals)
            kernels.blend(*everything)
            return totals

        # Cut by size alone, so that the totals are summed in one order on any number of threads.
        spans = even_spans(cells.view(np.int64), CELLS_A_TASK, 32)
        return WordTopics(*new, np.sum(list(self.workers.map(blend, spans)), axis=0))


def _offsets(sizes: Array) -> Array:
    offsets = np.zeros(len(sizes) + 1, np.uint64)
    np.cumsum(sizes.view(np.uint64), out=offsets[1:])
    return offsets


def _parts(matrix: Sparse) -> tuple[Array, Array, Array]:
    """Return a compressed matrix's arrays, in the one set of types that the kernels take."""
    values = np.require(matrix.data, np.float32, ["C", "W"])
    return matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), values


def _compact(starts: Array, sizes: Array, columns: Array, values: Array, width: int) -> Sparse:
    """Return rows that lie apart as a CSR matrix, with its columns unsorted."""
    offsets = _offsets(sizes).view(np.int64)
    places = np.repeat(starts.view(np.int64) - offsets[:-1], sizes.view(np.int64))
    places += np.arange(len(places))
    parts = values[places], columns[places].view(np.int32), offsets
    return sparse.csr_array(parts, shape=(len(starts), width))
