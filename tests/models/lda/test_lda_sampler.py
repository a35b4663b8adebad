"""The sampler and the published step, against enumeration and dense arithmetic."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import gammaln

from wadai.core.matrices import canonical
from wadai.core.workers import Workers
from wadai.models.lda.chain import Chain, Priors, WordTopics, whole_counts
from wadai.models.lda.trainer import Trainer, likelier_alpha, likelier_beta

LEARNT = np.array([[3, 0, 1], [0, 2, 0], [0.5, 4, 0], [0, 0, 0]])  # λ − β, words × topics
PRIORS = Priors(np.array([0.2, 0.5, 1.1]), 0.3)
COPIES = 60_000


def chain_of(counts, n_topics, n_jobs=1):
    keys = np.random.default_rng(0).integers(2**63, size=np.shape(counts)[0])
    return Chain(canonical(counts), n_topics, keys, Workers(n_jobs))


def table(counts):
    return WordTopics.from_matrix(canonical(counts))


def phi_of(counts, beta):
    return (counts + beta) / (counts + beta).sum(axis=0)


def tokens_by_document(chain):
    return chain.assigned[np.argsort(chain.documents, kind="stable")].reshape(
        len(chain.lengths), -1
    )


def assert_drawn_from(states, weights):
    seen, total = Counter(map(tuple, states.tolist())), sum(weights.values())
    expected = {state: len(states) * weight / total for state, weight in weights.items()}
    chi_square = sum((seen[state] - n) ** 2 / n for state, n in expected.items())
    assert chi_square < len(weights) + 4 * np.sqrt(2 * len(weights))


def test_the_sampler_agrees_with_the_enumerated_posterior():
    words, phi = [0, 0, 1, 2, 3], phi_of(LEARNT, PRIORS.words)
    posterior = {
        z: phi[words, z].prod() * np.exp(gammaln(PRIORS.topics + np.bincount(z, minlength=3)).sum())
        for z in product(range(3), repeat=len(words))
    }
    chain = chain_of(np.tile(np.bincount(words), (COPIES, 1)), 3)
    for _ in range(25):
        chain.sweep(table(LEARNT), PRIORS)
    assert_drawn_from(tokens_by_document(chain), posterior)


@pytest.mark.parametrize("start", range(3))
def test_a_collapsed_sweep_leaves_the_token_out_of_its_own_topic(start):
    words, counts = [0, 0, 2], LEARNT.copy()
    np.add.at(counts, (words, start), 1)
    chances = {}
    for drawn in product(range(3), repeat=len(words)):
        chances[drawn], state = 1.0, [start] * len(words)
        for i, word in enumerate(words):
            without = counts.copy()
            without[word, start] -= 1
            others = np.bincount(state[:i] + state[i + 1 :], minlength=3)
            weights = (PRIORS.topics + others) * phi_of(without, PRIORS.words)[word]
            chances[drawn] *= weights[drawn[i]] / weights.sum()
            state[i] = drawn[i]
    chain = chain_of(np.tile([2, 0, 1, 0], (COPIES, 1)), 3)
    chain.assign_documents(np.full(COPIES, start))
    chain.sweep(table(counts), PRIORS, own=1)
    assert_drawn_from(tokens_by_document(chain), chances)


@pytest.mark.parametrize("n_topics", [1, 4, 300])
def test_counts_are_conserved_on_any_number_of_threads(n_topics):
    counts = np.random.default_rng(0).poisson(np.geomspace(0.01, 9, 40)[:, None], (40, 25))
    chains = [chain_of(counts, n_topics, n_jobs) for n_jobs in (1, 3)]
    for chain in chains:
        topics = empty = WordTopics.empty(25, n_topics)
        for _ in range(5):
            chain.sweep(topics, Priors(np.full(n_topics, 0.1), 0.1), own=1)
            topics = chain.add_to(empty)
        by_document, by_word = np.zeros((40, n_topics)), np.zeros((25, n_topics))
        np.add.at(by_document, (chain.documents, chain.assigned), 1)
        np.add.at(by_word, (np.repeat(np.arange(25), counts.sum(axis=0)), chain.assigned), 1)
        assert_array_equal(chain.document_topics().toarray(), by_document)
        assert_array_equal(by_document.sum(axis=1), counts.sum(axis=1))
        assert_array_equal(topics.to_matrix().toarray(), by_word)
        assert_array_equal(topics.totals, by_word.sum(axis=0))
    assert_array_equal(chains[0].assigned, chains[1].assigned)


def test_a_step_is_the_published_update():
    # A document of one word has E[n_dkw] ∝ α_k φ_kw.
    batch = canonical(np.tile(np.eye(4), (COPIES // 4, 1)))
    expected = PRIORS.topics * phi_of(LEARNT, PRIORS.words)
    expected *= COPIES / 4 / expected.sum(axis=1, keepdims=True)
    trainer = Trainer(
        table(LEARNT * 1e4),
        Priors(PRIORS.topics, 3e3),
        False,
        False,
        np.random.default_rng(0),
        Workers(1),
    )
    trainer.step(batch, n_documents=3 * COPIES, size=0.25, n_sweeps=4)
    assert_allclose(
        trainer.topics.to_matrix().toarray(), 0.75 * LEARNT * 1e4 + 0.25 * 3 * expected, rtol=0.03
    )


def test_explain_matches_dense_arithmetic():
    counts, theta = (
        np.array([[2, 0, 1, 1], [0, 3, 0, 0]]),
        np.array([[0.7, 0, 0.3], [0.1, 0.6, 0.3]]),
    )
    phi, cells = phi_of(LEARNT, 0.3), sparse.csc_array(counts)
    masses, shares = table(LEARNT).explain(cells, canonical(theta), 0.3)
    assert_allclose(masses, (phi @ theta.T)[counts.T > 0], rtol=1e-6)
    assert_allclose(shares.toarray(), theta * ((counts / (theta @ phi.T)) @ phi), rtol=1e-6)


def test_the_priors_that_made_the_counts_are_recovered():
    random, alpha = np.random.default_rng(0), np.array([0.1, 0.4, 1.5])
    counts = random.multinomial(30, random.dirichlet(alpha, 3000))
    chain, learnt = chain_of(counts, 3), np.ones(3)
    chain.sweep(table(np.eye(3) * 1e9), Priors(learnt, 1e-4))
    for _ in range(200):
        learnt = likelier_alpha(learnt, chain, 0.1)
    assert_allclose(learnt, alpha, rtol=0.1)

    topics, beta = table(random.multinomial(500, random.dirichlet(np.full(200, 0.07), 50)).T), 0.01
    for _ in range(10):
        beta = likelier_beta(beta, topics)
    assert beta == pytest.approx(0.07, rel=0.1)


def test_thinning_keeps_proportions_and_spares_short_documents():
    counts = canonical(np.array([[2**33, 2**32, 0, 2**32], [3, 0, 0.2, 1]]))
    assert whole_counts(counts, 100).toarray().tolist() == [[50, 25, 0, 25], [3, 0, 1, 1]]
