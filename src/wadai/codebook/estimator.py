"""The codebook's model as a scikit-learn estimator over texts. `wadai run` does not import this."""

from typing import Any, Self

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from wadai.codebook.definition import Codebook
from wadai.codebook.model import Lesson, count_seeds, renumbered
from wadai.codebook.reading import CodebookSource, read_codebook
from wadai.codebook.seeds import seed_table
from wadai.codebook.texts import Texts
from wadai.core.arrays import Array, Floats, Ints
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.text import entities
from wadai.text.query.search import Search
from wadai.text.tokenizer import Tokenizer, as_texts
from wadai.text.tokens import Tokens


class Categorizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns a codebook's categories from texts, with a few seed terms for each and no labels.

    Parameters
    ----------
    codebook : A file, a frame with `category` and `words`, or a dictionary from names to terms.
    exhaustive : Whether every text is in exactly one category. By default a text may be in
        several, or in none.
    n_jobs : The cores to use; by default all.

    Attributes
    ----------
    classes_ : The categories' names, in the codebook's order.
    vocabulary_ : The words of the texts.
    coef_ : Categories × words: how much each word speaks for each category.
    seeds_ : A table of how many texts each seed finds, and which seeds may mislead.
    """

    def __init__(
        self, codebook: CodebookSource, *, exhaustive: bool = False, n_jobs: int | None = None
    ) -> None:
        self.codebook = codebook
        self.exhaustive = exhaustive
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from a list or column of texts. `y` is not used."""
        codebook = read_codebook(self.codebook, exhaustive=self.exhaustive)
        tokens, hits = _read(as_texts(X).unique(maintain_order=True), codebook)
        if not len(tokens.ids):
            raise WadaiError("The texts hold no words; pass at least one that does.")
        texts = Texts(tokens.strings, tokens.offsets, tokens.ids)
        lesson = Lesson(codebook, texts, np.arange(len(tokens.offsets) - 1), hits, Tokenizer())
        with Workers(self.n_jobs) as workers:
            self._model, self._codebook = lesson.learn(workers), codebook
        self.classes_ = np.array(codebook.names, dtype=object)
        self.vocabulary_: list[str] = lesson.vocabulary.to_list()
        self.coef_: Floats = self._model.weights[:-1].T
        self.seeds_ = seed_table(lesson, hits, lesson.vocabulary)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return texts × categories. A row adds up to one only if the codebook is `exhaustive`."""
        check_is_fitted(self)
        column = as_texts(X)
        tokens, hits = _read(column, self._codebook)
        places = range(len(self.vocabulary_))
        columns = tokens.strings.replace_strict(
            self.vocabulary_, places, default=len(places), return_dtype=pl.Int32
        )
        matrix = Texts(tokens.strings, tokens.offsets, tokens.ids).matrix(np.arange(len(column)))
        scores = self._model.scores(
            renumbered(matrix, columns.cast(pl.Int32).to_numpy(), len(places) + 1)
        )
        seeds = count_seeds(self._codebook, hits, len(column)).toarray()
        return self._model.probabilities(scores, seeds)

    def predict(self, X: Any) -> Array:
        """Return texts × categories of 0 and 1; or if `exhaustive`, each text's category."""
        probabilities = self.predict_proba(X)
        members = self._model.members(probabilities)
        return self.classes_[members.argmax(axis=1)] if self._codebook.exhaustive else members * 1

    def transform(self, X: Any) -> Floats:
        """The same as `predict_proba`, for a pipeline's next step."""
        return self.predict_proba(X)

    def top_words(self, n: int = 10) -> pl.DataFrame:
        """Return each `category` with the `n` `words` that speak most for it, best first."""
        check_is_fitted(self)
        best = np.argsort(-self.coef_, axis=1, kind="stable")[:, :n]
        words = [
            [self.vocabulary_[word] for word in own if weights[word] > 0]
            for own, weights in zip(best, self.coef_, strict=True)
        ]
        listed = pl.Series(words, dtype=pl.List(pl.String))
        return pl.DataFrame({"category": self._codebook.names, "words": listed})

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the categories' names."""
        check_is_fitted(self)
        return self.classes_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        return tags


def _read(texts: pl.Series, codebook: Codebook) -> tuple[Tokens, list[Ints]]:
    """Return the texts' words, and the texts that each seed finds."""
    tokenizer = Tokenizer()
    tokenizer.check_languages(texts)
    posts = pl.DataFrame({"text": texts.fill_null("")}).with_columns(
        hashtags=entities.hashtags(pl.col("text")),
        user=pl.lit(None, pl.String),
        is_repost=pl.col("text").str.contains(entities.REPOST_PREFIX),
    )
    search = Search.of_posts(posts)
    merged = search.pieces.with_columns(word=tokenizer.merge(search.pieces.table["word"]))
    return merged.words().compact(), list(search.texts(codebook.queries))
