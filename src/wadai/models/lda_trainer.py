"""The two ways in which SparseLDA learns its topics, and how it learns its priors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from wadai.arrays import Floats, Ints, Sparse
from wadai.models.lda_chain import Chain, Priors, WordTopics
from wadai.workers import Workers

LEARN_EVERY = 5  # sweeps
MOST_SAMPLES = 30
# A topic that no document uses keeps this many imagined uses, so that it can come back.
SPARE_USES = 0.1
# Stochastic steps drop a count that has decayed to this share of β, which keeps λ − β sparse.
FORGOTTEN = 0.5


@dataclass
class Trainer:
    topics: WordTopics
    priors: Priors
    learn_alpha: bool
    learn_beta: bool
    random: np.random.Generator
    workers: Workers

    def gibbs(
        self, tokens: Sparse, n_sweeps: int, start: Ints | None, advance: Callable[[float], None]
    ) -> None:
        """Add the documents to the topics, by the mean of samples of a collapsed Gibbs chain.

        `start` gives each document's first topic; without it, tokens start from the topics so far.
        """
        known, chain = self.topics, self._chain(tokens)
        if start is None:
            chain.sweep(known, self.priors)
        else:
            chain.assign_documents(start)
        apart = max(2, n_sweeps // (2 * MOST_SAMPLES))
        sampled = range(n_sweeps, n_sweeps // 2, -apart)
        present = chain.add_to(known)
        for sweep in range(1, n_sweeps + 1):
            chain.sweep(present, self.priors, own=1)
            del present
            present = chain.add_to(known)
            if sweep in sampled:
                self.topics = chain.add_to(self.topics, 1 / len(sampled))
            if sweep % LEARN_EVERY == 0 and self.learn_alpha:
                self.priors.topics = likelier_alpha(self.priors.topics, chain, SPARE_USES)
            if sweep % LEARN_EVERY == 0 and self.learn_beta:
                self.priors.words = likelier_beta(self.priors.words, present)
            advance(1)

    def step(self, batch: Sparse, n_documents: int, size: float, n_sweeps: int) -> None:
        """Take one step of sparse stochastic inference (Mimno et al., 2012).

            λ_kw ← (1 − ν) λ_kw + ν (β + (D / |S|) Σ_d E[n_dkw])

        The topics hold λ − β. E[n_dkw] is the mean over the later half of the sweeps.
        """
        chain, scale = self._chain(batch), n_documents / batch.shape[0]
        samples = np.empty((max(1, n_sweeps // 2), len(chain.assigned)), np.uint32)
        for sweep in range(n_sweeps):
            chain.sweep(self.topics, self.priors)
            samples[sweep % len(samples)] = chain.assigned
        least = min(FORGOTTEN * self.priors.words, size * scale / len(samples) / 2)
        self.topics = chain.add_to(
            self.topics, size * scale, keep=1 - size, samples=samples, least=least
        )
        if self.learn_alpha:
            alpha = self.priors.topics
            self.priors.topics = (1 - size) * alpha + size * likelier_alpha(
                alpha, chain, SPARE_USES / scale
            )

    def _chain(self, tokens: Sparse) -> Chain:
        keys = self.random.integers(2**63, size=tokens.shape[0])
        return Chain(tokens, len(self.priors.topics), keys, self.workers)


def likelier_alpha(alpha: Floats, chain: Chain, spare_uses: float) -> Floats:
    """Take one step of Minka's fixed point for an asymmetric α (Wallach et al., 2009)."""
    counts = chain.document_topics()
    prior = alpha[counts.indices]
    uses = alpha * np.bincount(
        counts.indices, digamma(counts.data + prior) - digamma(prior), len(alpha)
    )
    exposure = (digamma(chain.lengths + alpha.sum()) - digamma(alpha.sum())).sum()
    if not exposure:
        return alpha
    return np.asarray((uses + spare_uses) / exposure)


def likelier_beta(beta: float, topics: WordTopics) -> float:
    """Return a symmetric β nearer the likeliest one for whole counts, by the same fixed point."""
    cells = np.bincount(topics.to_matrix().data.astype(np.int64))
    sizes, n_words = np.flatnonzero(cells), len(topics.starts)
    for _ in range(5):
        uses = (cells[sizes] * (digamma(sizes + beta) - digamma(beta))).sum()
        beta *= (
            uses
            / n_words
            / (digamma(topics.totals + n_words * beta) - digamma(n_words * beta)).sum()
        )
    return float(np.clip(beta, 1e-4, 1))
