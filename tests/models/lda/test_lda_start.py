"""Where the fit starts, and where a document's sampler starts."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import xlogy

from wadai.core.matrices import canonical
from wadai.core.workers import Workers
from wadai.models.lda import start as lda_start
from wadai.models.lda.chain import Chain, Priors, WordTopics
from wadai.models.lda.merge import merge_groups
from wadai.models.lda.model import SparseLDA


def partition(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels))


def slow_merge(counts, n_groups):
    def likelihood(group):
        words = counts[:, group].sum(axis=1)
        return xlogy(words, words / words.sum()).sum()

    groups = [[column] for column in range(counts.shape[1])]
    while len(groups) > n_groups:
        a, b = min(
            combinations(groups, 2),
            key=lambda pair: sum(map(likelihood, pair)) - likelihood(pair[0] + pair[1]),
        )
        groups = [group for group in groups if group not in (a, b)] + [sorted(a + b)]
    return sorted(groups)


@pytest.mark.parametrize("scale", [3, 100_000])
@pytest.mark.parametrize("n_groups", [1, 3, 9, 20])
def test_merging_matches_a_search_of_all_pairs(scale, n_groups):
    random = np.random.default_rng(n_groups)
    counts = random.poisson(scale * random.gamma(0.4, size=(40, 20)) * random.uniform(1, 5, 20))
    assert partition(merge_groups(counts, n_groups)) == slow_merge(counts, n_groups)


def test_empty_groups_are_merged_away_first():
    labels = merge_groups(np.array([[0, 5, 0, 0, 0], [0, 0, 0, 7, 0]]), 2)
    assert labels[1] != labels[3]


@pytest.mark.parametrize("documents_a_topic", [4, 30])
def test_long_documents_start_in_the_topic_of_their_subject(documents_a_topic, monkeypatch):
    monkeypatch.setattr(lda_start, "ROUNDS", 4)  # so that a round has many seeds
    random = np.random.default_rng(0)
    subjects = random.permutation(np.repeat(np.arange(40), documents_a_topic))
    rates = np.kron(np.eye(40), np.full(10, 6.0))[subjects] + 0.02
    counts = canonical(np.vstack([random.poisson(rates), np.zeros(400)]))
    assert partition(lda_start.first_topics(counts, 40, random)[:-1]) == partition(subjects)


def test_warming_up_finds_a_topic_that_the_first_words_would_shut_out():
    # Topic 0 has word 0 and a little of word 1, which is better explained by topic 1.
    topics = WordTopics.from_matrix(canonical([[9500, 0], [500, 10_000]]))
    priors, tokens = Priors(np.full(2, 1e-4), 0.01), canonical(np.tile([3000, 2000], (50, 1)))
    shares = []
    for warm in (False, True):
        chain = Chain(tokens, 2, np.arange(50), Workers(1))
        if warm:
            chain.warm_up(topics, priors)
            assert 0 < chain.document_topics().sum() < tokens.sum() / 10
        for _ in range(3):
            chain.sweep(topics, priors)
        assert_allclose(chain.document_topics().sum(axis=1), 5000)
        shares.append(chain.document_topics().toarray()[:, 1].mean() / 5000)
    assert shares[0] < 0.05
    assert shares[1] == pytest.approx(1 - 0.6 / 0.95, abs=0.02)


def test_transform_gives_a_long_document_its_true_mixture():
    pure = np.repeat([[190, 10], [0, 200]], 10, axis=0)
    model = SparseLDA(2, alpha=1e-4, learn_alpha=False, random_state=0).fit(pure)
    second = model.components_[:, 1].argmax()
    assert model.transform([[3000, 2000]])[0, second] == pytest.approx(1 - 0.6 / 0.95, abs=0.02)
