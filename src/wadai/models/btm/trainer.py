"""SCVB0's expected counts, and the steps that move them (Awaya et al. 2016)."""

from itertools import pairwise

import numpy as np
from scipy.special import digamma

from wadai.core.arrays import Floats, Ints
from wadai.core.workers import Workers
from wadai.models.btm.biterms import Biterms, Block
from wadai.models.btm.kernels import small_steps, step_words, topic_factors
from wadai.models.lanes import padded_zeros

Pairs = tuple[Ints, Ints, Floats]

# The fixed-point iteration for α has no finite limit under a single θ.
ALPHA_STEPS = 5


class Trainer:
    """Holds N_wk + β (`rows`), N_k (`sizes`) and α, for a corpus of `n_biterms`."""

    sizes: Floats

    def __init__(self, word_topics: Floats, alpha: Floats, beta: float, workers: Workers) -> None:
        self.n_words, self.n_topics = word_topics.shape
        self.alpha, self.beta, self.workers = alpha, beta, workers
        self.rows, self._spare = (padded_zeros(*word_topics.shape) for _ in range(2))
        self._set(word_topics)

    @property
    def word_topics(self) -> Floats:
        return np.asarray(np.maximum(self.rows[:, : self.n_topics] - np.float32(self.beta), 0))

    def step(
        self, segment: Biterms, size: float, n_biterms: float, origin: Floats | None = None
    ) -> None:
        """N ← (1 − ν) N + ν (|B| / |S|) Σ n_b r_b, with ν = `size`, on all cores.

        Given the `origin`, a copy of earlier `rows`, take that step again with better r_b.
        """
        factors = padded_zeros(1, self.n_topics)
        topic_factors(self.sizes, self.alpha, self.n_words * self.beta, factors[0])
        rows, out = self.rows, self._spare
        base = rows if origin is None else origin
        blend = 1.0 - size, size * n_biterms / segment.total, size * self.beta

        def step_block(block: Block) -> Floats:
            sums, work = np.zeros(rows.shape[1]), padded_zeros(2, self.n_topics)
            step_words(*block, rows, factors, base, *blend, out, work, sums)
            return sums

        run = self.workers.map if len(segment.blocks) > 1 else map
        sums = np.sum(list(run(step_block, segment.blocks)), axis=0)[: self.n_topics]
        self.sizes = np.maximum(sums - self.n_words * self.beta, 0) / 2
        self.rows, self._spare = out, rows

    def step_segments(self, pairs: Pairs, bounds: Ints, sizes: Floats, n_biterms: float) -> None:
        """Take a step for each segment `bounds[s] : bounds[s + 1]` of a list of biterms."""
        firsts, seconds, counts = pairs
        longest = int(np.diff(bounds).max())
        if longest > self.n_words:
            for (start, stop), size in zip(pairwise(bounds), sizes, strict=True):
                part = slice(start, stop)
                segment = Biterms.of_pairs(
                    firsts[part], seconds[part], counts[part], self.n_words, self.n_topics
                )
                self.step(segment, float(size), n_biterms)
            return
        # Most words are in no such short segment, so visiting them all would be the whole cost.
        word_topics, shares = (
            self.word_topics.astype(np.float64),
            np.empty((longest + 1, self.n_topics)),
        )
        state = self.alpha, self.beta, word_topics, self.sizes, shares
        scale = small_steps(bounds, firsts, seconds, counts, sizes, n_biterms, *state)
        self._set(scale * word_topics)

    def rescale(self, n_biterms: float) -> None:
        """Make the counts those of a corpus of `n_biterms`, with the same topics."""
        self._set(self.word_topics * np.float32(n_biterms / self.sizes.sum()))

    def learn_alpha(self) -> None:
        for _ in range(ALPHA_STEPS):
            alpha, mass = self.alpha, self.alpha.sum()
            gain = digamma(self.sizes + alpha) - digamma(alpha)
            gain /= digamma(self.sizes.sum() + mass) - digamma(mass)
            self.alpha = np.maximum(alpha * gain, 1e-4)

    def _set(self, word_topics: Floats) -> None:
        self.rows[:, : self.n_topics] = word_topics + self.beta
        self.sizes = word_topics.sum(axis=0, dtype=np.float64) / 2


def draw_segments(
    pairs: Pairs,
    reached: Floats,
    n_batches: int,
    batch_size: int,
    segment_size: int | None,
    random: np.random.Generator,
) -> tuple[Pairs, Ints]:
    """Draw batches from all biterms, count each batch's duplicates, and cut it into segments.

    `reached` is the running sum of the pairs' counts. Returns the segments' pairs and bounds.
    """
    n_distinct = len(reached)
    places = np.sort(random.random(n_batches * batch_size)) * reached[-1]
    drawn = np.searchsorted(reached, places, side="right").clip(max=n_distinct - 1)
    batches = random.permutation(len(drawn)) // batch_size
    keys, counts = np.unique(batches * n_distinct + drawn, return_counts=True)
    batches, drawn = np.divmod(keys, n_distinct)
    within = np.arange(len(keys)) - np.searchsorted(batches, np.arange(n_batches))[batches]
    if segment_size is not None:
        shuffled = np.argsort(batches + random.random(len(keys)))
        drawn, counts, within = drawn[shuffled], counts[shuffled], within % segment_size
    bounds = np.append(np.flatnonzero(within == 0), len(keys))
    return (pairs[0][drawn], pairs[1][drawn], counts.astype(np.float64)), bounds
