"""The two ways in which SparseLDA learns its topics, and how it learns its priors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma

from wadai.core.arrays import Floats, Sparse
from wadai.core.workers import Workers
from wadai.models.lda.chain import Chain, Priors, WordTopics
from wadai.models.lda.start import are_short, first_topics

LEARNINGS, LEARN_EVERY = 30, 2  # how often a fit updates the priors, and the least sweeps between
FIRST_OWN = 4.0
SETTLING, FIRST_SETTLING_STEP, LAST_SETTLING_STEP = 0.6, 0.6, 0.08
ABSORBING_SWEEPS, ABSORBING_SAMPLES = 20, 5
# A topic that no document uses keeps this many imagined uses, so that it can come back.
SPARE_USES = 0.1
# Steps drop a count that has decayed to this share of β, which keeps λ − β sparse.
FORGOTTEN = 0.5


@dataclass
class Trainer:
    topics: WordTopics
    priors: Priors
    learn_alpha: bool
    learn_beta: bool
    random: np.random.Generator
    workers: Workers

    def gibbs(self, tokens: Sparse, n_sweeps: int, advance: Callable[[float], None]) -> None:
        """Start the topics from groups of documents, and fit them by collapsed Gibbs sampling.

        The last sweeps settle: the topics become a running mean of the samples, ever slower to
        move, which takes the noise of a single sample out of both the chain and the result.
        """
        chain, n_settling = self._chain(tokens), int(SETTLING * n_sweeps)
        n_free = n_sweeps - n_settling
        learn_every = max(LEARN_EVERY, n_free // LEARNINGS)
        chain.assign_documents(first_topics(tokens, chain.n_topics, self.random))
        self.topics = chain.add_to(self.topics)
        # Taking a token out several times over stops rare words pinning long documents.
        owns = np.geomspace(1 if are_short(tokens) else FIRST_OWN, 1, n_free)
        for done, own in enumerate(owns, 1):
            chain.sweep(self.topics, self.priors, own)
            self.topics = chain.add_to(self.topics, keep=0)
            if done % learn_every == 0 and self.learn_alpha:
                self.priors.topics = likelier_alpha(self.priors.topics, chain, SPARE_USES)
            if done % learn_every == 0 and self.learn_beta:
                self.priors.words = likelier_beta(self.priors.words, self.topics)
            advance(1)
        for size in np.geomspace(FIRST_SETTLING_STEP, LAST_SETTLING_STEP, n_settling):
            chain.sweep(self.topics, self.priors, own=1)
            least = FORGOTTEN * min(self.priors.words, size)
            self.topics = chain.add_to(self.topics, size, keep=1 - size, least=least)
            advance(1)

    def absorb(self, tokens: Sparse, advance: Callable[[float], None]) -> None:
        """Add new documents' expected counts to the topics, sampling with the old counts fixed."""
        chain, present = self._chain(tokens), self.topics
        samples = np.empty((ABSORBING_SAMPLES, len(chain.assigned)), np.uint32)
        for sweep in range(ABSORBING_SWEEPS):
            chain.sweep(present, self.priors, own=1)
            samples[sweep % len(samples)] = chain.assigned
            present = chain.add_to(self.topics)
            advance(1 / ABSORBING_SWEEPS)
        self.topics = chain.add_to(self.topics, samples=samples)

    def step(self, batch: Sparse, n_documents: int, size: float, n_sweeps: int) -> None:
        """Take one step of sparse stochastic inference (Mimno et al., 2012).

            λ_kw ← (1 − ν) λ_kw + ν (β + (D / |S|) Σ_d E[n_dkw])

        The topics hold λ − β. E[n_dkw] is the mean over the later half of the sweeps.
        """
        chain, scale = self._chain(batch), n_documents / batch.shape[0]
        samples = np.empty((max(1, n_sweeps // 2), len(chain.assigned)), np.uint32)
        chain.warm_up(self.topics, self.priors)
        for sweep in range(n_sweeps):
            chain.sweep(self.topics, self.priors)
            samples[sweep % len(samples)] = chain.assigned
        least = FORGOTTEN * min(self.priors.words, size * scale / len(samples))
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
