"""Texts as the sets of their words, and the words that a codebook's terms stand for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from wadai.codebook.definition import Category, wanted_terms
from wadai.codebook.kernels import distinct_words
from wadai.codebook.parameters import SHORTEST_IN_HASHTAG
from wadai.core.arrays import Bools, Ints, Sparse
from wadai.text.corpus import Corpus
from wadai.text.kernels import frozen
from wadai.text.query.syntax import Term, parse_subject
from wadai.text.tokenizer import Tokenizer
from wadai.text.tokens import offsets_of


@dataclass(frozen=True)
class Texts:
    """Text i has the words `vocabulary[words[offsets[i]:offsets[i + 1]]]`, as in a `Corpus`."""

    vocabulary: pl.Series
    offsets: Ints
    words: Ints
    parts: pl.DataFrame | None = None  # each learnt `name` with each `part`

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        return cls(corpus.vocabulary, corpus.offsets, corpus.words, corpus.parts)

    def matrix(self, texts: Ints) -> Sparse:
        """Return texts × words, with a row's words in their order in the text, each once.

        A learnt name stands without its parts, or it would count as evidence three times.
        """
        texts = np.asarray(texts, np.int64)
        bounds = np.zeros(len(texts) + 1, np.int32)
        words = np.empty(int((self.offsets[texts + 1] - self.offsets[texts]).sum()), np.int32)
        given = frozen(self.offsets, np.int64), frozen(self.words, np.int32)
        distinct_words(*given, texts, *self._parts, bounds, words)
        cells = np.ones(bounds[-1], np.float32), words[: bounds[-1]], bounds
        return sparse.csr_array(cells, shape=(len(texts), len(self.vocabulary)))

    @cached_property
    def _parts(self) -> tuple[Ints, Ints]:
        pairs = np.zeros((0, 2), int) if self.parts is None else self.parts.sort("name").to_numpy()
        n_parts = np.bincount(pairs[:, 0], minlength=len(self.vocabulary))
        return offsets_of(n_parts), pairs[:, 1].astype(np.int32)


def rows_of(matrix: Sparse) -> Ints:
    """Return the row of each stored cell."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


class Lexicon:
    """Finds the words of a vocabulary that some categories' terms are made of."""

    def __init__(
        self, vocabulary: pl.Series, categories: tuple[Category, ...], tokenizer: Tokenizer
    ) -> None:
        self._vocabulary, self._categories, self._tokenizer = vocabulary, categories, tokenizer

    @cached_property
    def _words(self) -> dict[str, list[str]]:
        typed = (term for one in self._categories for term in one.seeds + one.barred)
        texts = list({term.text: 0 for one in typed for term in wanted_terms(parse_subject(one))})
        return dict(zip(texts, self._tokenizer(texts).to_list(), strict=True))

    @cached_property
    def _tags(self) -> pl.DataFrame:
        words = self._vocabulary.to_frame("word").with_row_index()
        return words.filter(pl.col("word").str.starts_with("#"))

    def of_seeds(self, category: Category) -> Bools:
        terms = [term for seed in category.seeds for term in wanted_terms(parse_subject(seed))]
        words = [word for term in terms for word in self._words[term.text]]
        return self._among(words) | self._starting(terms)

    def barred(self, category: Category) -> Bools:
        """A barred word bars its hashtag, and the names that it is in. A name bars only itself."""
        terms = [term for barred in category.barred for term in wanted_terms(parse_subject(barred))]
        found = self._starting(terms)
        for term in (term for term in terms if term.kind != "prefix"):
            words, typed = self._words[term.text], term.text.lower().split()
            joined = ["_".join(words), "".join(words), "_".join(typed), "".join(typed)]
            whole = self._among(joined)
            found |= whole if whole.any() else self._among(words)
            found |= self._among(["#" + "".join(typed)])
            if words:
                in_name = f"(?:^|_){pl.escape_regex(joined[0])}(?:_|$)"
                found |= self._vocabulary.str.contains(in_name).to_numpy()
        return found

    def hashtags(self, category: Category) -> Ints:
        """Return the hashtags that have a plain seed inside them, as #ActOnClimate has."""
        queries = map(parse_subject, category.seeds)
        plain = [q.text for q in queries if isinstance(q, Term) and q.kind in ("word", "phrase")]
        spelled = ["".join(filter(str.isalnum, seed.lower())) for seed in plain if seed[0] != "#"]
        long = [seed for seed in spelled if len(seed) >= SHORTEST_IN_HASHTAG]
        tags = self._tags.filter(pl.col("word").str.contains_any(long) if long else False)
        return tags["index"].to_numpy().astype(np.int64)

    def _among(self, words: list[str]) -> Bools:
        return self._vocabulary.is_in(pl.Series(words, dtype=pl.String).implode()).to_numpy()

    def _starting(self, terms: list[Term]) -> Bools:
        found = np.zeros(len(self._vocabulary), bool)
        for term in (term for term in terms if term.kind == "prefix"):
            found |= self._vocabulary.str.starts_with(
                term.text.lower().replace(" ", "_")
            ).to_numpy()
        return found
