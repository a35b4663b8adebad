"""Latent Dirichlet allocation with sparse topics, for up to tens of thousands of them."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from scipy import sparse

from wadai.core import progress
from wadai.core.arrays import Floats, Ints, Sparse
from wadai.core.errors import WadaiError
from wadai.core.matrices import even_spans
from wadai.core.workers import Workers
from wadai.models.lda.chain import (
    Chain,
    Priors,
    WordTopics,
    document_lengths,
    whole_counts,
    word_keys,
)
from wadai.models.lda.start import largest_in_rows
from wadai.models.lda.trainer import Trainer
from wadai.models.schedule import check_schedule, step_size
from wadai.models.topics import Topics

ALPHA_SUM, FIRST_BETA = 5.0, 0.01
# Gibbs sampling holds every token, so the longest documents of a larger corpus are thinned.
MOST_TOKENS, SHORTEST_THINNED = 30_000_000, 50
# By default there are about this many draws in all.
DRAWS, FEWEST_SWEEPS, MOST_SWEEPS = 400_000_000, 40, 160
BURN_IN, SAMPLES = 4, 12  # sweeps that find a document's topics, after warming up
TOKENS_A_CHAIN = 10_000_000
TOKENS_FOR_THREADS = 50_000


class DirichletTopics(Topics):
    """The model that the job fits. `SparseLDA` is its estimator, and explains the settings."""

    saved_as = "SparseLDA"

    def __init__(
        self,
        n_topics: int = 20,
        *,
        alpha: float | None = None,
        beta: float | None = None,
        learn_alpha: bool = True,
        n_sweeps: int | None = None,
        n_steps: int = 0,
        batch_size: int = 1000,
        batch_sweeps: int = 3,
        step_offset: float | None = None,
        step_decay: float = 0.8,
        max_length: int | None = 20_000,
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_topics = n_topics
        self.alpha = alpha
        self.beta = beta
        self.learn_alpha = learn_alpha
        self.n_sweeps = n_sweeps
        self.n_steps = n_steps
        self.batch_size = batch_size
        self.batch_sweeps = batch_sweeps
        self.step_offset = step_offset
        self.step_decay = step_decay
        self.max_length = max_length
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the topics to a documents × words count matrix, or to lists of tokens."""
        stages = [name for name in ("n_sweeps", "n_steps") if getattr(self, name) != 0]
        self._check_whole("n_topics", "batch_size", "batch_sweeps", "max_length", *stages)
        self._check_positive("alpha", "beta")
        check_schedule(1 if self.step_offset is None else self.step_offset, self.step_decay)
        if self.n_sweeps == 0 and not self.n_steps:
            raise WadaiError("n_sweeps and n_steps are both 0, which learns nothing; raise one.")
        counts = self.learn_words(X)
        if not counts.nnz:
            raise WadaiError("The documents hold no words; pass at least one that does.")
        self.seed_ = self._new_seed()
        alpha = np.full(self.n_topics, float(self.alpha or ALPHA_SUM / self.n_topics))
        with self._workers(counts) as workers, progress.shown(self.verbose):
            trainer = Trainer(
                WordTopics.empty(counts.shape[1], self.n_topics),
                Priors(alpha, float(self.beta or FIRST_BETA)),
                learn_alpha=self.learn_alpha,
                learn_beta=self.beta is None,
                random=np.random.default_rng(self.seed_),
                workers=workers,
            )
            self._sweep_all(trainer, self._held_tokens(counts))
            if self.n_steps:
                self._step_through(trainer, counts)
        self._keep(trainer, np.argsort(-trainer.topics.totals, kind="stable"))
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from more documents. Topics keep their numbers, and new words are added.

        New words are unseen tokens, or further columns at the right of the matrix.
        """
        if not self._is_fitted:
            return self.fit(X)
        counts = self._counts(X, "extend")
        known = self.word_topic_counts_.copy()
        known.resize(counts.shape[1], known.shape[1])
        with (
            self._workers(counts) as workers,
            progress.shown(self.verbose),
            progress.task("Fitting topics", 1) as advance,
        ):
            random = np.random.default_rng([self.seed_, known.nnz])
            trainer = Trainer(
                WordTopics.from_matrix(known), self._priors, False, False, random, workers
            )
            trainer.absorb(self._held_tokens(counts), advance)
        self._keep(trainer, np.arange(known.shape[1]))
        return self

    def transform(self, X: Any) -> Floats:
        """Return P(topic | document), documents × topics. With no known word, it is the prior."""
        mixtures = self._document_topics(self.count_words(X)).toarray()
        mixtures += self.alpha_
        mixtures /= mixtures.sum(axis=1, keepdims=True)
        return np.asarray(mixtures)

    def topic_shares(self, X: Any) -> Sparse:
        """Return n_dk / N_d, without the prior, as a sparse matrix: `transform` for a large K.

        Topics that explain under half a word are left out. A row with no known word is empty.
        """
        shares = self._document_topics(self.count_words(X), least=0.5)
        shares.data /= np.repeat(document_lengths(shares), np.diff(shares.indptr))
        return shares

    def word_sharer(self) -> Callable[[Sparse, Sparse], Sparse]:
        """Return a function of sparse counts and known mixtures θ, both with a row a document.

        It gives each document's expected number of words in each topic of its mixture.
        """
        topics = WordTopics.from_matrix(self.word_topic_counts_)
        return lambda counts, mixtures: topics.explain(counts.tocsc(), mixtures, self.beta_)[1]

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-likelihood of a word, given the other half of its document."""
        tokens = whole_counts(self.count_words(X), self.max_length)
        if not tokens.nnz:
            raise WadaiError("No document has a known word; score documents like those fitted.")
        topics = WordTopics.from_matrix(self.word_topic_counts_)
        scaled = self.alpha_ / self._masses
        from_prior = self.word_topic_counts_ @ scaled + self.beta_ * scaled.sum()
        halves, total = split_halves(tokens), 0.0
        for seen, unseen in (halves, halves[::-1]):
            mixtures, cells = self._document_topics(seen), unseen.tocsc()
            masses = topics.explain(cells, mixtures, self.beta_)[0]
            masses += np.repeat(from_prior, np.diff(cells.indptr))
            masses /= (document_lengths(mixtures) + self.alpha_.sum())[cells.indices]
            total += (cells.data * np.log(masses)).sum()
        return float(total / document_lengths(tokens).sum())

    @property
    def components_(self) -> Floats:
        smoothed = self.word_topic_counts_.T.astype(np.float64).toarray(order="C")
        smoothed += self.beta_
        smoothed /= self._masses[:, None]
        return np.asarray(smoothed)

    @property
    def _masses(self) -> Floats:
        """Σ_w λ_kw for each topic."""
        counts = self.word_topic_counts_
        totals = np.bincount(counts.indices, counts.data, counts.shape[1])
        return np.asarray(totals + counts.shape[0] * self.beta_)

    @property
    def _priors(self) -> Priors:
        return Priors(np.array(self.alpha_), self.beta_)

    def top_word_ids(self, n: int) -> tuple[Ints, Floats]:
        by_topic = self.word_topic_counts_.T.tocsr()
        # Every topic gets the first n words, in case it has fewer of its own.
        filler = sparse.csr_array(np.full((by_topic.shape[0], n), 1e-30, np.float32))
        filler.resize(by_topic.shape)
        best = largest_in_rows(by_topic + filler, n)
        ids, counts = best.indices.reshape(-1, n), best.data.reshape(-1, n).astype(np.float64)
        return ids, (counts + self.beta_) / self._masses[:, None]

    def _workers(self, counts: Sparse) -> Workers:
        small = counts.data.sum(dtype=np.float64) < TOKENS_FOR_THREADS
        return Workers(1 if small and self.n_jobs != 0 else self.n_jobs)

    def _held_tokens(self, counts: Sparse) -> Sparse:
        """Return the tokens that Gibbs sampling holds."""
        lengths = np.sort(document_lengths(counts))
        # Thinning from the ith document on leaves this many words for each.
        room = (MOST_TOKENS - (np.cumsum(lengths) - lengths)) / np.arange(len(lengths), 0, -1)
        longest = int(min(self.max_length or np.inf, max(room.max(), SHORTEST_THINNED)))
        parts = [
            whole_counts(counts[a:b], longest) for a, b in even_spans(np.diff(counts.indptr), 1e7)
        ]
        for part in parts:
            part.eliminate_zeros()
        return sparse.vstack(parts, format="csr")

    def _sweep_all(self, trainer: Trainer, tokens: Sparse) -> None:
        default = int(np.clip(DRAWS / document_lengths(tokens).sum(), FEWEST_SWEEPS, MOST_SWEEPS))
        n_sweeps = default if self.n_sweeps is None else self.n_sweeps
        with progress.task("Fitting topics", n_sweeps) as advance:
            trainer.gibbs(tokens, n_sweeps, advance)

    def _step_through(self, trainer: Trainer, counts: Sparse) -> None:
        documents = np.flatnonzero(np.diff(counts.indptr))
        n_drawn = min(self.batch_size, len(documents))
        # A small topic is in few batches, and large steps forget it between two of them.
        first_step = n_drawn / len(documents) / 2
        offset = self.step_offset or first_step ** (-1 / max(self.step_decay, 0.1))
        with progress.task("Fitting topics", self.n_steps) as advance:
            for step in range(self.n_steps):
                batch = counts[trainer.random.choice(documents, n_drawn, replace=False)]
                size = float(step_size(float(step), offset, self.step_decay))
                trainer.step(
                    whole_counts(batch, self.max_length), len(documents), size, self.batch_sweeps
                )
                advance(1)

    def _keep(self, trainer: Trainer, order: Ints) -> None:
        counts = trainer.topics.to_matrix()
        counts.indices = np.argsort(order).astype(counts.indices.dtype)[counts.indices]
        counts.has_sorted_indices = False
        counts.sort_indices()
        self.word_topic_counts_: Sparse = counts
        self.alpha_: Floats = trainer.priors.topics[order]
        self.beta_: float = trainer.priors.words
        weights = trainer.topics.totals[order] + self.alpha_
        self.topic_weights_ = weights / weights.sum()

    def _document_topics(self, counts: Sparse, least: float = 0.0) -> Sparse:
        """Return E[n_dk], sparse, with the topics held fixed.

        A document's random numbers follow from its words, so its row does not depend on the others.
        """
        topics, priors = WordTopics.from_matrix(self.word_topic_counts_), self._priors
        keys, parts = word_keys(counts.shape[1], self.seed_), []
        lengths = np.minimum(document_lengths(counts), self.max_length or np.inf).astype(np.int64)
        with (
            self._workers(counts) as workers,
            progress.shown(self.verbose),
            progress.task("Finding documents' topics", len(lengths)) as advance,
        ):
            for first, end in even_spans(lengths, TOKENS_A_CHAIN):
                tokens = whole_counts(counts[first:end], self.max_length)
                chain = Chain(tokens, len(self.alpha_), tokens.astype(np.int64) @ keys, workers)
                sums = sparse.csr_array((end - first, len(self.alpha_)), dtype=np.float32)
                chain.warm_up(topics, priors)
                for sweep in range(BURN_IN + SAMPLES):
                    chain.sweep(topics, priors)
                    if sweep >= BURN_IN:
                        sums += chain.document_topics()
                sums.sort_indices()
                sums.data /= SAMPLES
                if least:
                    largest = np.repeat(sums.max(axis=1).toarray().ravel(), np.diff(sums.indptr))
                    sums.data[sums.data < np.minimum(least, largest)] = 0
                    sums.eliminate_zeros()
                parts.append(sums)
                advance(end - first)
        return sparse.vstack(parts, format="csr")


def split_halves(tokens: Sparse) -> tuple[Sparse, Sparse]:
    """Toss a coin for each token. The coins follow from the document's words, not from its row."""
    keys, repeats = word_keys(tokens.shape[1], 0), tokens.data.astype(np.int64)
    hashes = np.repeat(tokens.astype(np.int64) @ keys | 1, np.diff(tokens.indptr))
    coins = (hashes * keys[tokens.indices]).view(np.uint64)
    tossed = np.minimum(repeats, 48)
    heads = np.bitwise_count(coins >> (64 - tossed).astype(np.uint64)) + (repeats - tossed) // 2
    first = sparse.csr_array(
        (heads.astype(np.float32), tokens.indices, tokens.indptr), tokens.shape
    )
    return first, tokens - first
