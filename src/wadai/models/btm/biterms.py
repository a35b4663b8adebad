"""Counting the biterms of documents: all that the Biterm Topic Model ever sees of them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from wadai.core.arrays import Floats, Ints, Sparse
from wadai.core.matrices import even_spans
from wadai.core.workers import Workers
from wadai.models.btm.kernels import LONGEST_HAND, count_partners, index_words, size_words


class Block(NamedTuple):
    """Consecutive rows of the symmetric words × words count matrix: one thread's task."""

    first_word: int
    ends: Ints
    partners: Ints
    counts: Floats


def pairs_by_document(counts: Sparse) -> Ints:
    """Return how many pairs of different words each document has, at most."""
    lengths = np.diff(counts.indptr).astype(np.int64)
    return np.asarray(lengths * (np.minimum(lengths, LONGEST_HAND) - 1) // 2)


@dataclass(frozen=True)
class Biterms:
    """Distinct biterms and their counts. Each stands in the rows of both its words."""

    blocks: list[Block]
    total: float

    @classmethod
    def of_documents(cls, counts: Sparse, n_topics: int, workers: Workers) -> Self:
        n_words = counts.shape[1]
        documents = counts.indptr, counts.indices, counts.data
        n_holders, reach = np.zeros((2, n_words), np.int64)
        size_words(*documents[:2], n_holders, reach)
        places, most_partners = np.append(0, np.cumsum(n_holders)), np.minimum(reach, n_words)
        index = places, np.empty(counts.nnz, np.int32), np.empty(counts.nnz, np.int32)
        workers.run(
            lambda span: index_words(*span, *documents[:2], places.copy(), *index[1:]),
            even_spans(n_holders, 200_000, most=workers.count),
        )

        def count(span: tuple[int, int]) -> Block:
            room = most_partners[slice(*span)].sum() + 1
            ends = np.zeros(span[1] - span[0] + 1, np.int64)
            partners, tallies = np.empty(room, np.int32), np.empty(room, np.float32)
            count_partners(*span, *index, *documents, np.zeros(n_words), ends, partners, tallies)
            return Block(span[0], ends, partners[: ends[-1]].copy(), tallies[: ends[-1]].copy())

        # Partners repeat more, the commoner the word: this estimates how many are distinct.
        distinct = (reach * n_words / (n_words + 3 * reach)).astype(np.int64)
        return cls._of_blocks(list(workers.map(count, _word_spans(distinct, n_topics))))

    @classmethod
    def of_pairs(
        cls, firsts: Ints, seconds: Ints, counts: Floats, n_words: int, n_topics: int
    ) -> Self:
        places = np.concatenate([firsts, seconds]), np.concatenate([seconds, firsts])
        tallies = np.tile(counts.astype(np.float32), 2)
        matrix = sparse.csr_array((tallies, places), shape=(n_words, n_words))
        ends, partners = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        spans = _word_spans(np.diff(ends), n_topics)
        blocks = []
        for first, last in spans:
            part = slice(ends[first], ends[last])
            own_ends = ends[first : last + 1] - ends[first]
            blocks.append(Block(first, own_ends, partners[part], matrix.data[part]))
        return cls._of_blocks(blocks)

    @classmethod
    def _of_blocks(cls, blocks: list[Block]) -> Self:
        return cls(blocks, sum(float(block.counts.sum(dtype=np.float64)) for block in blocks) / 2)

    def pairs(self) -> tuple[Ints, Ints, Floats]:
        """Return each distinct biterm once: its lower word, its higher word and its count."""
        lengths = np.concatenate([np.diff(block.ends) for block in self.blocks])
        firsts = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        seconds = np.concatenate([block.partners for block in self.blocks])
        counts = np.concatenate([block.counts for block in self.blocks])
        once = firsts < seconds
        return firsts[once], seconds[once], counts[once].astype(np.float64)


def _word_spans(partners: Ints, n_topics: int) -> list[tuple[int, int]]:
    """Cut the words into tasks that repay a thread's waking, by size alone so results repeat."""
    return even_spans((partners + 4) * (n_topics + 32), 8e6, most=64)
