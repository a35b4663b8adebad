"""The chain against a posterior that is enumerated from the models' joint distributions."""

from collections import Counter
from itertools import product
from math import exp, lgamma

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from wadai.core.matrices import canonical
from wadai.core.workers import Workers
from wadai.models.lanes import padded_zeros
from wadai.models.tagged import sampler as tag_sampler
from wadai.models.tagged.kernels import CDTM, CORR_LDA, NATM, draw_words, tabulate_factors
from wadai.models.tagged.sampler import Priors, TagChain

K = 2
WORDS = [(0, 0), (0, 0), (0, 1), (1, 1), (1, 2)]  # (document, word)
TAGS = [(0, 0), (0, 1), (1, 0)]
PRIORS = Priors(alpha=0.7, beta=0.4, gamma=0.3, eta=1.5)


def polya(pairs, size, prior):
    """P(the second members, given the first), each group with a Dirichlet integrated out."""
    log = sum(lgamma(n + prior) - lgamma(prior) for n in Counter(pairs).values())
    groups = Counter(group for group, _ in pairs).values()
    return exp(log - sum(lgamma(n + size * prior) - lgamma(size * prior) for n in groups))


def joint(model, word_topics, tag_states):
    in_documents = [(u, k) for (u, _), k in zip(WORDS, word_topics, strict=True)]
    weight = polya(in_documents, K, PRIORS.alpha)
    weight *= polya([(k, w) for (_, w), k in zip(WORDS, word_topics, strict=True)], 3, PRIORS.beta)
    tags = list(zip(TAGS, tag_states, strict=True))
    weight *= polya([(k, p) for (_, p), (_, k) in tags], 2, PRIORS.gamma)
    if model != CORR_LDA:
        weight *= polya([(0, relevant) for relevant, _ in tag_states], 2, PRIORS.eta)
    for (u, _), (relevant, k) in tags:
        if relevant:
            weight *= in_documents.count((u, k)) / sum(v == u for v, _ in WORDS)
        elif model == CDTM:
            weight /= K
    return weight


def views(word_topics, tag_states):
    """Three coarse views of a state, which swapping the two topics leaves alone."""
    words = tuple(k == word_topics[0] for k in word_topics)
    tags = tuple((r, k if k == K else k == word_topics[0]) for r, k in tag_states)
    return ("words", words), ("tags", tags), ("both", words[3:], tags[2])


def matrix(cells):
    return canonical(sparse.coo_array((np.ones(len(cells)), np.array(cells).T)))


@pytest.mark.parametrize("model", [CORR_LDA, NATM, CDTM])
def test_sampled_frequencies_match_the_enumerated_posterior(model):
    noisy = {CORR_LDA: [], NATM: [(False, K)], CDTM: [(False, 0), (False, 1)]}[model]
    exact = Counter()
    for word_topics in product(range(K), repeat=len(WORDS)):
        for tag_states in product([(True, 0), (True, 1), *noisy], repeat=len(TAGS)):
            for view in views(word_topics, tag_states):
                exact[view] += joint(model, word_topics, tag_states)

    chain, sampled, sweeps = TagChain(model, matrix(WORDS), matrix(TAGS), K, PRIORS, 0), [], 80_000
    chain.start_tags()
    with Workers(1) as workers:
        for _ in range(sweeps):
            chain.sweep_words(workers)
            chain.sweep_tags()
            states = zip(chain.relevant.tolist(), chain.tag_topic.tolist(), strict=True)
            sampled += views(chain.word_topic.tolist(), list(states))

    seen, scale = Counter(sampled), exact.total() / 3
    assert all(exact[view] > 0 for view in seen)
    assert_allclose(
        [seen[view] / sweeps for view in exact], [p / scale for p in exact.values()], atol=0.012
    )


@pytest.mark.parametrize("model", [CORR_LDA, NATM, CDTM])
def test_stripes_keep_the_counts_on_any_number_of_threads(model, monkeypatch):
    monkeypatch.setattr(tag_sampler, "WORDS_PER_TASK", 100)
    monkeypatch.setattr(tag_sampler, "WORDS_PER_SEAT", 2000)
    random = np.random.default_rng(0)
    counts, tags = random.poisson(2, (40, 90)), random.poisson(0.4, (40, 9))
    counts[7] = tags[7] = counts[:, -1] = 0
    chains = []
    for n_jobs in 1, 3:
        chain = TagChain(model, canonical(counts), canonical(tags), 7, PRIORS, 1)
        first = chain.word_topic.copy()
        chain.start_tags()
        with Workers(n_jobs) as workers:
            for _ in range(20):
                chain.sweep_words(workers)
                chain.sweep_tags()
        chains.append(chain)
    assert len(chain._rows) == 4
    assert_array_equal(chain._bounds[[0, -1]], [chain.offsets[:-1], chain.offsets[1:]])
    assert_array_equal(chains[0].word_topic, chain.word_topic)
    assert_array_equal(chains[0].tag_topic, chain.tag_topic)
    assert np.mean(first != chain.word_topic) > 0.8

    def count(rows, columns, like):
        return sparse.coo_array((np.ones(len(rows)), (rows, columns)), like.shape).toarray()

    documents, relevant = np.repeat(np.arange(40), counts.sum(axis=1)), chain.relevant
    for kept, rows, columns in [
        (chain.document_topics, documents, chain.word_topic),
        (chain.word_topics, chain.words, chain.word_topic),
        (chain.tag_topics, chain.tags, chain.tag_topic),
        (chain.pins, chain.tag_document[relevant], chain.tag_topic[relevant]),
    ]:
        assert_array_equal(kept, count(rows, columns, kept))
    assert_array_equal(chain._totals[0, :7], chain.word_topics.sum(axis=0))
    assert (chain.document_topics[chain.pins > 0] > 0).all()


@pytest.mark.parametrize("n_topics", [3, 16, 37])
def test_words_side_by_side_are_drawn_from_the_counts_without_them(n_topics):
    random, n_draws = np.random.default_rng(n_topics), 2000
    words, old = np.array([0, 1], np.uint32), np.array([2, 0], np.uint16)
    documents = random.integers(1, 9, (2, n_topics), np.int32)
    pins = random.integers(0, 4, (2, n_topics), np.int32)
    by_word = padded_zeros(3, n_topics).view(np.int32)
    by_word[:, :n_topics] = random.integers(0, 9, (3, n_topics))
    rows = by_word[:, :n_topics]
    weights = (documents + 0.7) * (1 + 1 / documents) ** pins
    weights *= (rows[:2] + 0.4) / (rows.sum(axis=0) + 3 * 0.4)
    documents[[0, 1], old] += 1
    by_word[words, old] += 1
    tabulated = np.empty((3, 6), np.float32)  # the other factors are worked out
    tabulate_factors(0.7, tabulated)

    seen = np.zeros((2, n_topics))
    for uniform in (np.arange(n_draws, dtype=np.float32) + 0.5) / n_draws:
        topics, totals = old.copy(), by_word.sum(axis=0, dtype=np.int32, keepdims=True)
        counts = documents.copy(), pins, by_word.copy(), totals
        spans, uniforms = (np.array([0, 1]), np.array([1, 2])), np.full(2, uniform)
        draw_words(words, topics, *spans, *counts, tabulated, 0.7, 0.4, uniforms, 2)
        seen[[0, 1], topics] += 1 / n_draws
    assert_allclose(seen, weights / weights.sum(axis=1, keepdims=True), atol=1.1 / n_draws)
