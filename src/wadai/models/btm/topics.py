"""The Biterm Topic Model, for texts too short to have a topic mixture of their own."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from wadai.core import progress
from wadai.core.arrays import Floats, Sparse
from wadai.core.errors import WadaiError
from wadai.core.matrices import even_spans
from wadai.core.workers import Workers
from wadai.models.btm.biterms import Biterms, pairs_by_document
from wadai.models.btm.kernels import LONGEST_HAND, document_topics, log_likelihood
from wadai.models.btm.trainer import Trainer, draw_segments
from wadai.models.kmeans import cluster_documents, cluster_word_counts
from wadai.models.lanes import padded_zeros
from wadai.models.schedule import check_schedule, step_size
from wadai.models.topics import Topics

# The default schedule: whole passes over a batch that grows fourfold up to a size that memory
# holds. Topics settle in the cheap passes, and the large batches fill in the rare words.
FIRST_BATCH_DOCUMENTS = 20_000
DOCUMENTS_PER_TOPIC = 100
LARGEST_BATCH_PAIRS = 60_000_000
PASSES = 40
FEWEST_PASSES = 12
ENOUGH_BITERMS_A_WORD = 15
PASSES_ON_NEW_DOCUMENTS = 3


class BitermTopics(Topics):
    """The model that the job fits. `BTM` is its estimator, and explains the settings."""

    saved_as = "BTM"

    def __init__(
        self,
        n_topics: int = 20,
        *,
        alpha: float | None = None,
        beta: float = 0.05,
        learn_alpha: bool = True,
        n_passes: int | None = None,
        batch_size: int | None = None,
        segment_size: int | None = None,
        step_offset: float | None = None,
        step_decay: float = 0.75,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_topics = n_topics
        self.alpha = alpha
        self.beta = beta
        self.learn_alpha = learn_alpha
        self.n_passes = n_passes
        self.batch_size = batch_size
        self.segment_size = segment_size
        self.step_offset = step_offset
        self.step_decay = step_decay
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the topics to a documents × words count matrix, or to lists of tokens."""
        self._check_whole("n_topics", "n_passes", "batch_size", "segment_size")
        self._check_positive("alpha", "beta")
        check_schedule(1 if self.step_offset is None else self.step_offset, self.step_decay)
        if self.segment_size and not self.batch_size:
            raise WadaiError("segment_size cuts up a drawn batch; give batch_size too.")
        counts = self.learn_words(X)
        random = np.random.default_rng(self._new_seed())
        pairs = pairs_by_document(counts)
        order = random.permutation(np.flatnonzero(pairs))
        if not len(order):
            raise WadaiError(
                f"No document has two different words (n_features = {counts.shape[1]}), so there "
                "are no biterms to fit; pass longer documents."
            )
        n_first = max(FIRST_BATCH_DOCUMENTS, DOCUMENTS_PER_TOPIC * self.n_topics)
        with (
            Workers(self.n_jobs) as workers,
            progress.shown(self.verbose),
            progress.task("Fitting topics", 1) as advance,
        ):
            trainer = self._start(counts[order[:n_first]], random, workers)
            if self.batch_size:
                self._fit_drawn_batches(trainer, counts, random, advance)
            else:
                self._fit_growing_batches(trainer, counts, order, n_first, advance)
        self._keep(trainer, np.argsort(-trainer.sizes, kind="stable"))
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from more documents. Topics keep their numbers, and new words are added.

        New words are unseen tokens, or further columns at the right of the matrix.
        """
        if not self._is_fitted:
            return self.fit(X)
        counts = self._counts(X, "extend")
        n_new_words = counts.shape[1] - len(self.word_topic_counts_)
        word_topics = np.pad(self.word_topic_counts_, ((0, n_new_words), (0, 0)))
        with Workers(self.n_jobs) as workers:
            trainer = Trainer(word_topics, self.alpha_, float(self.beta), workers)
            self._absorb(trainer, counts, lambda done: None)
        self._keep(trainer, np.arange(trainer.n_topics))
        return self

    def transform(self, X: Any) -> Floats:
        """Return P(topic | document), documents × topics. A row with no known word is zeros."""
        counts = self.count_words(X)
        rows, factors, weights = self._kernel_tables()
        n_topics = len(self.topic_weights_)
        out = np.empty((counts.shape[0], n_topics), np.float32)

        def fill(span: tuple[int, int]) -> None:
            documents = counts.indptr[span[0] : span[1] + 1], counts.indices, counts.data
            work = padded_zeros(3, n_topics)
            document_topics(*documents, rows, factors, weights, work, out[slice(*span)])

        with Workers(self.n_jobs) as workers:
            workers.run(fill, even_spans((pairs_by_document(counts) + 8) * (n_topics + 32), 5e7))
        return out

    def score(self, X: Any, y: Any = None) -> float:
        """Return the log-likelihood of the biterms of `X`, for each word. Higher is better."""
        counts = self.count_words(X)
        if not pairs_by_document(counts).any():
            raise WadaiError("No document has two known words; score longer documents.")
        rows, factors, _ = self._kernel_tables()
        with Workers(self.n_jobs) as workers:
            biterms = Biterms.of_documents(counts, len(self.topic_weights_), workers)
            parts = workers.map(lambda block: log_likelihood(*block, rows, factors), biterms.blocks)
            # Each biterm stands in two rows and has two words.
            return sum(parts) / (4 * biterms.total)

    @property
    def components_(self) -> Floats:
        smoothed = self.word_topic_counts_.T.astype(np.float64, order="C") + self.beta
        return np.asarray(smoothed / smoothed.sum(axis=1, keepdims=True))

    def _start(self, counts: Sparse, random: np.random.Generator, workers: Workers) -> Trainer:
        labels = cluster_documents(counts, self.n_topics, random)
        partners = np.minimum(counts.sum(axis=1), LONGEST_HAND)
        word_topics = cluster_word_counts(counts, labels, partners, self.n_topics)
        alpha = np.full(self.n_topics, float(self.alpha or 50 / self.n_topics))
        return Trainer(word_topics, alpha, float(self.beta), workers)

    def _fit_growing_batches(
        self,
        trainer: Trainer,
        counts: Sparse,
        order: Any,
        n_first: int,
        advance: Callable[[float], None],
    ) -> None:
        reached = np.cumsum(pairs_by_document(counts)[order])
        sizes = [max(1, int(np.searchsorted(reached, LARGEST_BATCH_PAIRS, side="right")))]
        while sizes[0] > 2 * n_first:
            sizes.insert(0, max(n_first, sizes[0] // 4))
        # Where words have few biterms, a topic needs more passes to spread from one to the next.
        sparseness = min(5, max(1, ENOUGH_BITERMS_A_WORD * trainer.n_words / reached[-1]))
        first = round(PASSES * sparseness)
        passes = [
            self.n_passes or max(FEWEST_PASSES, first >> stage) for stage in range(len(sizes))
        ]
        rest = order[sizes[-1] :]
        work = np.dot(sizes, passes) + len(rest) * PASSES_ON_NEW_DOCUMENTS
        for size, n_passes in zip(sizes, passes, strict=True):
            batch = counts if size == len(order) else counts[np.sort(order[:size])]
            biterms = Biterms.of_documents(batch, self.n_topics, trainer.workers)
            for done in range(n_passes):
                if self.learn_alpha and size == sizes[-1] and done == n_passes // 2 + 1:
                    trainer.learn_alpha()
                trainer.step(biterms, 1.0, biterms.total)
                advance(size / work)
            del biterms
        if len(rest):
            self._absorb(trainer, counts[rest], lambda done: advance(done / work))

    def _fit_drawn_batches(
        self,
        trainer: Trainer,
        counts: Sparse,
        random: np.random.Generator,
        advance: Callable[[float], None],
    ) -> None:
        biterms = Biterms.of_documents(counts, self.n_topics, trainer.workers)
        pairs, batch_size = biterms.pairs(), int(self.batch_size or 1)
        reached = np.cumsum(pairs[2])
        trainer.rescale(biterms.total)
        n_batches = max(1, round((self.n_passes or PASSES) * biterms.total / batch_size))
        at_once = max(1, 50_000_000 // (self.n_topics + 32) // batch_size)
        offset, n_steps = self._offset(min(batch_size, self.segment_size or batch_size)), 0
        for done in range(0, n_batches, at_once):
            n_drawn = min(at_once, n_batches - done)
            drawn, bounds = draw_segments(
                pairs, reached, n_drawn, batch_size, self.segment_size, random
            )
            steps = n_steps + np.arange(len(bounds) - 1)
            trainer.step_segments(
                drawn, bounds, step_size(steps, offset, self.step_decay), biterms.total
            )
            n_steps += len(steps)
            if self.learn_alpha and done <= n_batches // 2 < done + at_once:
                trainer.learn_alpha()
            advance(n_drawn / n_batches)

    def _absorb(self, trainer: Trainer, counts: Sparse, advance: Callable[[float], None]) -> None:
        """Add unseen documents, as if all so far had come in batches of their size."""
        for span in even_spans(pairs_by_document(counts) + 1, LARGEST_BATCH_PAIRS / 2):
            biterms = Biterms.of_documents(counts[slice(*span)], trainer.n_topics, trainer.workers)
            if not biterms.total:
                continue
            seen = trainer.sizes.sum()
            trainer.rescale(seen + biterms.total)
            origin = trainer.rows.copy()
            size = float(
                step_size(seen / biterms.total, self._offset(biterms.total), self.step_decay)
            )
            for _ in range(PASSES_ON_NEW_DOCUMENTS):
                trainer.step(biterms, size, seen + biterms.total, origin)
                advance(span[1] - span[0])

    def _offset(self, biterms_in_step: float) -> float:
        return self.step_offset or 1 + 1000 / biterms_in_step

    def _keep(self, trainer: Trainer, order: Any) -> None:
        self.word_topic_counts_: Floats = trainer.word_topics.take(order, axis=1)
        self.alpha_: Floats = trainer.alpha[order]
        weights = trainer.sizes[order] + self.alpha_
        self.topic_weights_ = weights / weights.sum()

    def _kernel_tables(self) -> tuple[Floats, Floats, Floats]:
        """Return N_wk + β, and what turns two of its rows, or one, into joint probabilities."""
        n_words, n_topics = self.word_topic_counts_.shape
        rows, tables = padded_zeros(n_words, n_topics), padded_zeros(2, n_topics)
        np.add(self.word_topic_counts_, np.float32(self.beta), out=rows[:, :n_topics])
        masses = rows[:, :n_topics].sum(axis=0, dtype=np.float64)
        tables[:, :n_topics] = self.topic_weights_ / masses**2, self.topic_weights_ / masses
        return rows, tables[:1], tables[1:]
