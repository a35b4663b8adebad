"""The one Gibbs chain behind Corr-LDA, NATM and CDTM."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from wadai.core.arrays import Ints, Sparse
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.models.lanes import padded_zeros
from wadai.models.tagged.kernels import (
    CORR_LDA,
    NATM,
    count_words,
    draw_tags,
    draw_words,
    tabulate_factors,
)

WORDS_PER_TASK = 50_000  # at least, so that handing out a task costs little beside it
WORDS_PER_VISIT = 32  # likewise for setting up a document
MOST_STRIPES = 16
WORDS_PER_SEAT, MOST_SEATS = 10_000, 16  # a thread draws words of this many documents at once
MOST_TABULATED = 64, 2**15  # pins and words of one topic in a document; more are worked out
TAGS_PER_CALL = 1_000_000


@dataclass(frozen=True)
class Priors:
    alpha: float  # of a document's topics
    beta: float  # of a topic's words
    gamma: float  # of a topic's tags
    eta: float  # of the share of relevant tags


class TagChain:
    """The state of a collapsed Gibbs sampler over whole-number `counts` of words and `tags`.

    A large corpus is cut into S stripes of documents and S of words, by its size alone. The S cells
    of a diagonal share no document and no word, so threads draw them at once; only the topics'
    totals lag until the diagonal ends. A small corpus is one cell with one seat (see `draw_words`),
    and is sampled exactly.
    """

    def __init__(
        self, model: int, counts: Sparse, tags: Sparse, n_topics: int, priors: Priors, seed: int
    ) -> None:
        self.model, self.priors = model, priors
        self._random = np.random.default_rng(seed)
        n_documents, n_words = counts.shape
        self.words, self.offsets = _spell_out(counts)
        self.word_topic = self._random.integers(n_topics, size=len(self.words), dtype=np.uint16)
        self.document_topics = np.zeros((n_documents, n_topics), np.int32)
        self._padded = padded_zeros(n_words, n_topics).view(np.int32)
        self.word_topics = self._padded[:, :n_topics]
        count_words(self.words, self.word_topic, self.offsets, self.document_topics, self._padded)
        self._totals = self._padded.sum(axis=0, dtype=np.int32, keepdims=True)
        self._rows, self._bounds = _stripes(counts, self.offsets)
        self._streams = self._random.spawn(len(self._rows))

        self.tags, tag_offsets = _spell_out(tags)
        self.tag_document = np.repeat(np.arange(n_documents), np.diff(tag_offsets))
        self.tag_topics = np.zeros((tags.shape[1], n_topics + 1), np.int32)
        self.pins = np.zeros_like(self.document_topics)
        self.tag_scores, self.tag_relevance = np.zeros((2, len(self.tags)))
        most = [np.diff(ends).max() + 1 for ends in (tag_offsets, self.offsets)]
        self._factors = np.empty(np.minimum(most, MOST_TABULATED), np.float32)
        tabulate_factors(priors.alpha, self._factors)

    def start_tags(self) -> None:
        """Give each tag the topic of one of its document's words, or by a coin toss noise."""
        documents = self.tag_document
        words = self._random.integers(self.offsets[documents], self.offsets[documents + 1])
        self.tag_topic = self.word_topic[words].astype(np.int64)
        self.relevant = (self._random.random(len(words)) < 0.5) | (self.model == CORR_LDA)
        if self.model == NATM:
            self.tag_topic[~self.relevant] = self.pins.shape[1]
        np.add.at(self.tag_topics, (self.tags, self.tag_topic), 1)
        np.add.at(self.pins, (documents[self.relevant], self.tag_topic[self.relevant]), 1)
        self._tag_totals = self.tag_topics.sum(axis=0) + len(self.tag_topics) * self.priors.gamma
        self._switches = np.bincount(self.relevant, minlength=2) + self.priors.eta

    def sweep_words(self, workers: Workers) -> None:
        stripes = range(len(self._rows))
        for diagonal in stripes:
            changes = list(workers.map(partial(self._draw_cell, diagonal), stripes))
            self._totals += sum(changes)

    def sweep_tags(self) -> None:
        for start in range(0, len(self.tags), TAGS_PER_CALL):
            part = slice(start, start + TAGS_PER_CALL)
            draw_tags(
                self.model,
                self.tags[part],
                self.tag_document[part],
                self.tag_topic[part],
                self.relevant[part],
                self.document_topics,
                self.pins,
                self.tag_topics,
                self._tag_totals,
                self._switches,
                self.priors.gamma,
                self._random.random(len(self.tags[part])),
                self.tag_scores[part],
                self.tag_relevance[part],
            )

    def _draw_cell(self, diagonal: int, stripe: int) -> Ints:
        """Draw the words of one cell; return the change in the topics' totals."""
        rows, column = self._rows[stripe], (stripe + diagonal) % len(self._rows)
        starts, stops = self._bounds[column, rows], self._bounds[column + 1, rows]
        totals = self._totals.copy()
        draw_words(
            self.words,
            self.word_topic,
            starts,
            stops,
            self.document_topics[rows],
            self.pins[rows],
            self._padded,
            totals,
            self._factors,
            self.priors.alpha,
            self.priors.beta,
            self._streams[stripe].random((stops - starts).sum(), np.float32),
            min(max(len(self.words) // WORDS_PER_SEAT, 1), MOST_SEATS),
        )
        return np.asarray(totals - self._totals)


def _spell_out(counts: Sparse) -> tuple[Ints, Ints]:
    """Return every occurrence's column, and where each row's occurrences start."""
    if counts.data.sum(dtype=np.float64) >= 2**31:
        raise WadaiError("The documents hold over 2^31 words or tags; fit on a sample of them.")
    repeats = counts.data.astype(np.int32)
    ends = np.concatenate([[0], np.cumsum(repeats, dtype=np.int64)])
    return np.repeat(counts.indices.astype(np.uint32), repeats), ends[counts.indptr]


def _stripes(counts: Sparse, offsets: Ints) -> tuple[list[slice], Ints]:
    """Return the stripes of documents, and where each stripe of words starts in each document."""
    total, n_documents = int(offsets[-1]), counts.shape[0]
    room = min((total / WORDS_PER_TASK) ** 0.5, max(2, total / n_documents / WORDS_PER_VISIT))
    n = 2 ** int(np.log2(np.clip(room, 1, MOST_STRIPES)))
    cuts = [0, *np.searchsorted(offsets, np.arange(1, n) * total / n), n_documents]
    frequencies = np.bincount(counts.indices, counts.data, counts.shape[1])
    stripe = (np.cumsum(frequencies) - frequencies) * n // (total + 1)
    before = counts @ (stripe[:, None] < np.arange(n + 1)).astype(np.float64)
    bounds = np.ascontiguousarray(before.T, np.int64) + offsets[:-1]
    return [slice(cuts[i], cuts[i + 1]) for i in range(n)], bounds
