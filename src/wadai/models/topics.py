"""What every topic model shares: its tables and its storage.

Importing scikit-learn takes longer than a small job, so what needs it is apart, in `base`.
"""

from collections.abc import Iterable
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl

from wadai.core.arrays import Floats, Ints, Sparse
from wadai.core.errors import WadaiError
from wadai.core.matrices import canonical
from wadai.models.metrics import npmi_coherence
from wadai.models.storage import read_model, write_model

Words = Literal["learn", "extend", "keep"]


class Topics:
    """A topic model over documents × words counts, of which it checks only the width.

    A subclass fits `components_` (topics × words) and `topic_weights_`. All its attributes are
    saved, so they must be arrays, CSR matrices or JSON values.
    """

    saved_as: ClassVar[str] = ""  # the kind that its files name; by default the class's name
    n_topics: int
    random_state: Any
    components_: Any
    word_topic_counts_: Any
    topic_weights_: Floats
    vocabulary_: list[str] | None  # None when fitted on a matrix
    n_features_in_: int

    def top_words(self, n: int = 10, vocabulary: Any = None) -> pl.DataFrame:
        """Return a table of `topic`, `weight`, its `n` likeliest `words` and their `probabilities`.

        A model fitted on a matrix gives column numbers, unless `vocabulary` names the columns.
        """
        self._check_fitted()
        ids, probabilities = self.top_word_ids(min(n, self.n_features_in_))
        names = self.vocabulary_ if vocabulary is None else vocabulary
        words = ids if names is None else np.array(list(names), dtype=object)[ids]
        return pl.DataFrame(
            {
                "topic": np.arange(len(ids)),
                "weight": self.topic_weights_,
                "words": words.tolist(),
                "probabilities": probabilities.tolist(),
            }
        )

    def coherence(self, X: Any, n: int = 10) -> Floats:
        """Return each topic's NPMI coherence, from −1 to 1, of its top `n` words in `X`."""
        counts = self.count_words(X)
        return npmi_coherence(self.top_word_ids(min(n, self.n_features_in_))[0], counts)

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-likelihood of a word of `X`. Higher is better."""
        raise NotImplementedError

    def perplexity(self, X: Any) -> float:
        """Return the perplexity of a word of `X`. Lower is better."""
        return float(np.exp(-self.score(X)))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file of arrays and JSON."""
        self._check_fitted()
        write_model(Path(path), self.saved_as or type(self).__name__, self.__dict__)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a saved model. Nothing in the file is run as code."""
        model = cls()
        model.__dict__.update(read_model(Path(path), cls.saved_as or cls.__name__))
        return model

    def keep_words(self, words: Iterable[str]) -> None:
        """Forget every other word of `vocabulary_`, and its counts. Topics keep their numbers."""
        self._check_fitted()
        if self.vocabulary_ is None:
            raise WadaiError("This model was fitted on a count matrix, so it knows no words.")
        wanted = set(words)
        ids = np.flatnonzero([word in wanted for word in self.vocabulary_])
        self.vocabulary_ = [self.vocabulary_[word] for word in ids]
        self.n_features_in_ = len(ids)
        self._keep_word_ids(ids)

    def top_word_ids(self, n: int) -> tuple[Ints, Floats]:
        """Return the ids and probabilities (topics × n) of the likeliest words, best first."""
        topic_words = self.components_
        ids = np.sort([np.argpartition(-words, n - 1)[:n].copy() for words in topic_words], axis=1)
        order = np.argsort(-np.take_along_axis(topic_words, ids, 1), axis=1, kind="stable")
        ids = np.take_along_axis(ids, order, 1)
        return ids, np.take_along_axis(topic_words, ids, 1)

    def count_words(self, X: Any) -> Sparse:
        """Return the documents as a count matrix over this model's words."""
        return self._counts(X, "keep")

    def learn_words(self, X: Any) -> Sparse:
        """Take the model's words from `X`, as `fit` does first, and return its count matrix."""
        return self._counts(X, "learn")

    def _keep_word_ids(self, ids: Ints) -> None:
        self.word_topic_counts_ = self.word_topic_counts_[ids]

    def _counts(self, X: Any, words: Words) -> Sparse:
        """Return the matrix `X` in canonical form, and learn or extend the number of words."""
        width = X.shape[1]
        if words == "learn" or (words == "extend" and width > self.n_features_in_):
            self.n_features_in_ = width
        if width != self.n_features_in_:  # kernels would read past the model's words
            raise WadaiError(
                f"The model has {self.n_features_in_:,} words and the counts have {width:,}; "
                "fit it again."
            )
        return canonical(X)

    def _check_fitted(self) -> None:
        """For the estimators to fill in: the job only asks models that it has fitted."""

    def _new_seed(self) -> int:
        return int(np.random.RandomState(self.random_state).randint(2**31))

    def _check_whole(self, *names: str) -> None:
        """Check that these settings are None or whole numbers from 1."""
        for name in names:
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= 1):
                raise WadaiError(f"{name} must be a whole number from 1, not {value!r}.")

    def _check_positive(self, *names: str) -> None:
        """Check that these settings are None or numbers above 0."""
        for name in names:
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and 0 < float(value) < np.inf):
                raise WadaiError(f"{name} must be a number above 0, not {value!r}.")

    @property
    def _is_fitted(self) -> bool:
        return hasattr(self, "topic_weights_")
