"""The codebook's model: a weight for each word and category, learnt from where the seeds are."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

from wadai.codebook import evidence, partition
from wadai.codebook import parameters as p
from wadai.codebook.definition import Codebook
from wadai.codebook.texts import Lexicon, Texts
from wadai.core.arrays import Bools, Floats, Ints, Sparse
from wadai.core.workers import Workers
from wadai.text.tokenizer import Tokenizer


def by_category(codebook: Codebook, of_seeds: Sequence[Ints]) -> list[Sequence[Ints]]:
    """Cut a list with an item for each of `codebook.queries` into one for each category."""
    ends = accumulate((len(category.seeds) for category in codebook.categories), initial=0)
    return [of_seeds[start:stop] for start, stop in pairwise(ends)]


def count_seeds(codebook: Codebook, hits: Sequence[Ints], n_rows: int) -> Sparse:
    """Return rows × categories: how many of the seeds found each row."""
    found = [np.concatenate(own) for own in by_category(codebook, hits)]
    places = np.concatenate(found), np.repeat(np.arange(len(found)), [*map(len, found)])
    cells = np.ones(len(places[0]), np.float32), places
    return sparse.csr_array(cells, shape=(n_rows, len(found)))


def renumbered(matrix: Sparse, columns: Ints, width: int) -> Sparse:
    """Give each word its column, and keep the words' order."""
    cells = matrix.data, columns[matrix.indices], matrix.indptr
    return sparse.csr_array(cells, shape=(matrix.shape[0], width))


@dataclass(frozen=True)
class Model:
    """Row i of `weights` is for word `words[i]`. A last row of zeros is for all other words."""

    words: Ints
    weights: Floats  # words × categories
    curves: list[evidence.Curve] | None  # None if the codebook is exhaustive
    columns: Ints  # each word's row of `weights`

    def reduce(self, matrix: Sparse) -> Sparse:
        """Return a matrix of `Texts` with a column for each row of `weights`."""
        return renumbered(matrix, self.columns, len(self.weights))

    def scores(self, reduced: Sparse) -> Floats:
        scores: Floats = reduced @ self.weights
        return scores if self.curves is None else scores * evidence.length_scale(reduced)[:, None]

    def probabilities(self, scores: Floats, seeds: Floats) -> Floats:
        """Return texts × categories, from the texts' `scores` and how many seeds they have."""
        if self.curves is None:
            return partition.softmax(scores + p.SEED_EVIDENCE * seeds)
        learnt = [curve(own) for curve, own in zip(self.curves, scores.T, strict=True)]
        return np.where(seeds > 0, 1, np.stack(learnt, axis=1)).astype(np.float32)

    def members(self, probabilities: Floats) -> Bools:
        if self.curves is None:
            return np.asarray(probabilities.argmax(axis=1)[:, None] == range(self.weights.shape[1]))
        return probabilities >= 0.5


class Seeded(NamedTuple):
    """A category's texts that have a seed, as rows of `Lesson.matrix`."""

    texts: Ints
    context: Sparse  # a row for each
    hashtags: Ints  # the columns that spell a seed, and count as one
    barred: Bools


class Lesson:
    """The texts that a model is learnt from, with the seeds' places among them."""

    def __init__(
        self,
        codebook: Codebook,
        texts: Texts,
        among: Ints,
        hits: Sequence[Ints],
        tokenizer: Tokenizer,
    ) -> None:
        """`among` are the texts that count, and `hits` those that each of the seeds finds."""
        most = p.PARTITION_TEXTS if codebook.exhaustive else p.MOST_TEXTS
        sample = among[np.linspace(0, len(among) - 1, min(len(among), most)).astype(np.int64)]
        row = np.full(len(texts.offsets) - 1, -1, np.int32)
        row[sample] = np.arange(len(sample))
        self.codebook, self.hits = codebook, [row[found][row[found] >= 0] for found in hits]

        matrix = texts.matrix(sample)
        uses = np.bincount(matrix.indices, minlength=matrix.shape[1])
        self.words = np.flatnonzero(uses)
        self.columns = np.full(len(uses), len(self.words), np.int32)
        self.columns[self.words] = np.arange(len(self.words))
        self.matrix = renumbered(matrix, self.columns, len(self.words))
        self.uses, self.vocabulary = uses[self.words], texts.vocabulary.gather(self.words)
        self._lexicon = Lexicon(self.vocabulary, codebook.categories, tokenizer)

    @cached_property
    def seeded(self) -> list[Seeded]:
        found = []
        hits = by_category(self.codebook, self.hits)
        for category, own in zip(self.codebook.categories, hits, strict=True):
            texts, barred = np.unique(np.concatenate(own)), self._lexicon.barred(category)
            tags = self._lexicon.hashtags(category)
            tags = evidence.spelled_hashtags(self.matrix, self.uses, texts, tags[~barred[tags]])
            seed_words = self._lexicon.of_seeds(category).copy()
            if len(tags):
                is_tag = np.bincount(tags, minlength=len(self.uses)).astype(np.float32)
                texts = np.union1d(texts, np.flatnonzero(self.matrix @ is_tag))
                seed_words[tags] = True
            context = evidence.contexts(self.matrix[texts], self.uses, seed_words)
            found.append(Seeded(texts, context, tags, barred))
        return found

    def learn(self, workers: Workers) -> Model:
        def one(own: Seeded) -> tuple[Floats, evidence.Curve]:
            given = own.texts, own.context, own.barred, own.hashtags
            return evidence.learn(self.matrix, self.uses, *given)

        if self.codebook.exhaustive:
            seeds = count_seeds(self.codebook, self.hits, self.matrix.shape[0]).toarray()
            barred = np.stack([*map(self._lexicon.barred, self.codebook.categories)], axis=1)
            weights, curves = partition.learn(self.matrix, self.vocabulary, seeds, barred), None
        else:
            learnt = list(workers.here.map(one, self.seeded))
            weights = np.stack([own for own, _ in learnt], axis=1)
            curves = [curve for _, curve in learnt]
        return Model(self.words, np.pad(weights, ((0, 1), (0, 0))), curves, self.columns)
