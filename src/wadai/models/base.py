"""What makes a topic model a scikit-learn estimator, with its checks of the input."""

from typing import Any

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from wadai.core.arrays import Sparse
from wadai.core.errors import WadaiError
from wadai.core.matrices import canonical
from wadai.models.counts import as_token_lists, count_tokens, extend_vocabulary
from wadai.models.topics import Topics, Words


class TopicModel(Topics, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator over documents × words counts, or over lists of tokens."""

    def _counts(self, X: Any, words: Words) -> Sparse:
        """Return `X` as a canonical matrix, and learn, extend or keep the model's words."""
        if words == "learn":
            self.vocabulary_ = None
        else:
            check_is_fitted(self)
        token_lists = as_token_lists(X)
        if token_lists is not None:
            if words != "keep" and (words == "learn" or self.vocabulary_ is not None):
                self.vocabulary_ = extend_vocabulary(self.vocabulary_ or [], token_lists)
                self.n_features_in_ = len(self.vocabulary_)
            if self.vocabulary_ is None:
                raise WadaiError("This model was fitted on a count matrix; pass a matrix here too.")
            if not self.vocabulary_:
                raise WadaiError("The documents hold no words; pass at least one that does.")
            return count_tokens(token_lists, self.vocabulary_)
        if words == "extend" and self.vocabulary_ is None:
            width = check_array(X, accept_sparse="csr", estimator=self).shape[1]
            self.n_features_in_ = max(self.n_features_in_, width)
        matrix = validate_data(self, X, accept_sparse="csr", reset=words == "learn")
        check_non_negative(matrix, type(self).__name__)
        return canonical(matrix)

    def _check_fitted(self) -> None:
        check_is_fitted(self)

    def _new_seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31))

    @property
    def _n_features_out(self) -> int:
        return len(self.topic_weights_)

    def __sklearn_is_fitted__(self) -> bool:
        return self._is_fitted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
