"""Topic models of documents with tags: Corr-LDA, NATM and CDTM."""

from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, check_non_negative

from wadai.core import progress
from wadai.core.arrays import Array, Floats, Ints, Sparse
from wadai.core.errors import WadaiError
from wadai.core.matrices import canonical
from wadai.core.workers import Workers
from wadai.models.base import TopicModel
from wadai.models.counts import as_token_lists, count_tokens, extend_vocabulary
from wadai.models.lda.topics import split_halves
from wadai.models.tagged import kernels
from wadai.models.tagged.sampler import Priors, TagChain

MOST_TOPICS = 2**16  # a word's topic is kept in two bytes
CELLS_PER_TASK = 100_000


class TagModel(TopicModel):
    """A collapsed Gibbs model in which a document's tags come from the topics of its words.

    Parameters
    ----------
    n_topics : The number of topics, K.
    alpha, beta : The prior counts of each topic in a document, and of each word in a topic.
    gamma : The prior count of each tag in a topic; by default 0.01, or 0.1 in CDTM.
    eta : The prior count of relevant tags, and of noisy ones.
    n_sweeps : Gibbs sweeps. The first third leaves the tags out and the last third is averaged.
    random_state : The seed. It gives the same model on any number of threads.
    n_jobs : Threads; by default all cores.

    Attributes
    ----------
    components_, tag_components_ : Topics × words, and topics × tags.
    document_topics_ : Documents × topics, for the documents that were fitted.
    tag_scores_ : Sparse, documents × tags: the probability of each given tag when it is left out.
    tag_relevance_ : Likewise, the probability that it is not noise.
    """

    _model: ClassVar[int]
    _usual_gamma: ClassVar[float] = 0.01
    tag_vocabulary_: list[str] | None  # None when the tags were a matrix

    def __init_subclass__(cls, **options: Any) -> None:
        """Show the shared settings in each model's own help."""
        super().__init_subclass__(**options)
        shared = (TagModel.__doc__ or "").partition("\n")[2]
        cls.__doc__ = f"{cls.__doc__ or ''}\n{shared}"

    def __init__(
        self,
        n_topics: int = 100,
        *,
        alpha: float = 0.1,
        beta: float = 0.01,
        gamma: float | None = None,
        eta: float = 1.0,
        n_sweeps: int = 150,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_topics = n_topics
        self.alpha = alpha
        self.beta = beta
        self.gamma = gamma
        self.eta = eta
        self.n_sweeps = n_sweeps
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, *, tags: Any = None) -> Self:
        """Fit to documents `X` and their `tags`: a list of tags for each, or a matrix of counts.

        Counts are rounded to whole numbers, and the tags of a document without words are ignored.
        Without tags, the model is plain LDA.
        """
        self._check_whole("n_topics", "n_sweeps")
        self._check_positive("alpha", "beta", "gamma", "eta")
        if self.n_topics > MOST_TOPICS:
            raise WadaiError(f"n_topics can be at most {MOST_TOPICS}, not {self.n_topics}.")
        if tags is None and isinstance(y, list) and y and isinstance(y[0], list):
            raise WadaiError("Tags given in second place would be ignored; use fit(X, tags=tags).")
        counts = _rounded(self.learn_words(X))
        has_words = sparse.diags_array(np.diff(counts.indptr) > 0, dtype=np.float32)
        tag_counts = _rounded(has_words @ self._tag_counts(tags, counts.shape[0]))
        gamma = self.gamma or self._usual_gamma
        priors = Priors(float(self.alpha), float(self.beta), float(gamma), float(self.eta))
        chain = TagChain(self._model, counts, tag_counts, self.n_topics, priors, self._new_seed())
        documents, words, tag_topics, scores, relevance = self._mean_state(chain)

        self.topic_weights_ = _shares(words.sum(axis=0, dtype=np.float64) + priors.alpha)
        self.components_ = _shares(words.T + priors.beta)
        self.tag_components_ = _shares(tag_topics.T[: self.n_topics] + priors.gamma)
        self.document_topics_ = self._document_shares(documents)
        self.tag_scores_, self.tag_relevance_ = tag_counts.copy(), tag_counts.copy()
        cell = np.repeat(np.arange(tag_counts.nnz), tag_counts.data.astype(np.int64))
        self.tag_scores_.data = np.bincount(cell, scores) / tag_counts.data
        self.tag_relevance_.data = np.bincount(cell, relevance) / tag_counts.data
        return self

    def transform(self, X: Any) -> Floats:
        """Return each topic's share of each document's words; `topic_weights_` if it has none."""
        return self._document_shares(self._fold_in(self.count_words(X)))

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean log-likelihood of a word, given the other half of its document."""
        tokens = self.count_words(X).ceil()
        if not (tokens.sum(axis=1) > 1).any():
            raise WadaiError("No document has two known words; score longer documents.")
        halves, total = split_halves(tokens), 0.0
        for seen, unseen in (halves, halves[::-1]):
            shares, cells = _shares(self._fold_in(canonical(seen)) + self.alpha), unseen.tocoo()
            likelihood = np.zeros(cells.nnz)
            for share, words in zip(shares.T, self.components_, strict=True):
                likelihood += share[cells.row] * words[cells.col]
            total += cells.data @ np.log(likelihood)
        return float(total / tokens.data.sum(dtype=np.float64))

    def tag_probabilities(self, X: Any) -> Floats:
        """Return documents × tags: the probability of a relevant tag, given the words alone."""
        return np.asarray(self.transform(X) @ self.tag_components_)

    def predict_tags(self, X: Any, n: int = 5) -> pl.DataFrame:
        """Return a table of `document`, its `n` likeliest `tags` and their `probabilities`."""
        shares = self.transform(X)
        step = max(1, 100 * CELLS_PER_TASK // max(1, self.tag_components_.shape[1]))
        starts = range(0, max(1, len(shares)), step)
        tables = [self._likeliest(shares[i : i + step] @ self.tag_components_, n) for i in starts]
        return pl.concat(tables, how="vertical_relaxed").with_row_index("document")

    def top_tags(self, n: int = 10) -> pl.DataFrame:
        """Return a table of `topic`, its `n` likeliest `tags` and their `probabilities`."""
        check_is_fitted(self)
        return self._likeliest(self.tag_components_, n).with_row_index("topic")

    def noise_tags(self) -> pl.DataFrame:
        """Return each `tag`, its `documents`, its `noise` and its `lift`, the lowest lift first.

        `noise` is the share of its uses that the model's switch calls noise. NATM switches off tags
        that fit no topic, CDTM those that fit a topic that the document lacks, and Corr-LDA none.
        `lift` is how many times likelier a document's words make the tag: near 1, it is noise.
        """
        check_is_fitted(self)
        uses = np.bincount(self.tag_scores_.indices, minlength=self.tag_scores_.shape[1])
        table = pl.DataFrame(
            {
                "tag": self._tag_names(),
                "documents": uses,
                "noise": 1 - self.tag_relevance_.sum(axis=0) / np.maximum(uses, 1),
                "lift": self.tag_scores_.sum(axis=0) * uses.sum() / np.maximum(uses, 1) ** 2,
            }
        )
        return table.filter(uses > 0).sort("lift", maintain_order=True)

    def _keep_word_ids(self, ids: Ints) -> None:
        self.components_ = _shares(self.components_[:, ids])

    def _tag_counts(self, tags: Any, n_documents: int) -> Sparse:
        if isinstance(tags, list) and tags and isinstance(tags[0], str):
            raise WadaiError("The tags are plain strings; give a list of tags for each document.")
        tag_lists = as_token_lists([[]] * n_documents if tags is None else tags)
        if tag_lists is None:
            self.tag_vocabulary_ = None
            matrix = check_array(tags, accept_sparse="csr", input_name="tags")
            check_non_negative(matrix, type(self).__name__)
        else:
            self.tag_vocabulary_ = extend_vocabulary([], tag_lists)
            matrix = count_tokens(tag_lists, self.tag_vocabulary_)
        if matrix.shape[0] != n_documents:
            raise WadaiError(
                f"There are {n_documents} documents but {matrix.shape[0]} rows of tags; "
                "give one row for each document, empty if it has no tags."
            )
        return canonical(matrix)

    def _mean_state(self, chain: TagChain) -> list[Floats]:
        """Run the chain; return its counts and the tags' measures, averaged over the last third."""
        state: tuple[Array, ...] = (
            chain.document_topics,
            chain.word_topics,
            chain.tag_topics,
            chain.tag_scores,
            chain.tag_relevance,
        )
        sums: list[Floats] = [np.zeros(part.shape) for part in state]
        tags_from, mean_from = self.n_sweeps // 3, 2 * self.n_sweeps // 3
        with Workers(self.n_jobs) as workers, progress.task("Sampling", self.n_sweeps) as advance:
            for sweep in range(self.n_sweeps):
                chain.sweep_words(workers)
                if sweep == tags_from:
                    chain.start_tags()
                if sweep >= tags_from:
                    chain.sweep_tags()
                if sweep >= mean_from:
                    for total, part in zip(sums, state, strict=True):
                        total += part
                advance(1)
        return [total / (self.n_sweeps - mean_from) for total in sums]

    def _fold_in(self, counts: Sparse) -> Floats:
        """Return each document's expected number of words on each topic."""
        expected = np.zeros((counts.shape[0], len(self.components_)), np.float32)
        word_topics, alpha = np.ascontiguousarray(self.components_.T), float(self.alpha)
        starts = np.unique(counts.indptr[:-1] // CELLS_PER_TASK, return_index=True)[1]

        def fill(rows: tuple[int, int]) -> None:
            offsets, out = counts.indptr[rows[0] : rows[1] + 1], expected[rows[0] : rows[1]]
            kernels.fold_in(offsets, counts.indices, counts.data, word_topics, alpha, out)

        with Workers(self.n_jobs) as workers:
            workers.run(fill, zip(starts, [*starts[1:], len(expected)], strict=False))
        return expected

    def _document_shares(self, counts: Floats) -> Floats:
        return _shares(np.where(counts.any(axis=1, keepdims=True), counts, self.topic_weights_))

    def _tag_names(self) -> pl.Series:
        if self.tag_vocabulary_ is None:
            return pl.Series(np.arange(self.tag_components_.shape[1]))
        return pl.Series(self.tag_vocabulary_, dtype=pl.String)

    def _likeliest(self, probabilities: Floats, n: int) -> pl.DataFrame:
        if not probabilities.shape[1]:
            raise WadaiError("This model was fitted without tags; fit it again with tags=.")
        best = np.argsort(-probabilities, axis=1, kind="stable")[:, :n]
        return pl.DataFrame(
            {
                "tags": self._tag_names().to_numpy()[best].tolist(),
                "probabilities": np.take_along_axis(probabilities, best, 1).tolist(),
            }
        )


class CorrLDA(TagModel):
    """Correspondence LDA (Blei and Jordan, 2003): each tag has the topic of one of the words."""

    _model = kernels.CORR_LDA


class NATM(TagModel):
    """The Noisy Annotation Topic Model (Iwata et al., 2009): a tag may come from a noise topic."""

    _model = kernels.NATM


class CDTM(TagModel):
    """The Contents Description Topic Model: a noisy tag comes from a topic chosen at random."""

    _model = kernels.CDTM
    _usual_gamma = 0.1


def _rounded(counts: Sparse) -> Sparse:
    return canonical(counts.rint())


def _shares(weights: Floats) -> Floats:
    """Return C-ordered float32 rows that add up to one."""
    return np.ascontiguousarray(weights / weights.sum(axis=-1, keepdims=True), np.float32)
