"""Choosing the number of topics, for any of the topic models."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from wadai.core import progress
from wadai.core.arrays import Sparse
from wadai.core.errors import WadaiError
from wadai.models.base import TopicModel
from wadai.models.btm.model import BTM
from wadai.models.lda.chain import word_keys

TOP_WORDS = 10


@dataclass(frozen=True)
class TopicSelection:
    """`table` has `n_topics`, held-out `score` and `perplexity`, `coherence` and `diversity`."""

    table: pl.DataFrame
    recommended: int
    reason: str

    def plot(self) -> Any:
        """Return a Plotly figure, which shows in a notebook; `write_html(path)` saves it."""
        from wadai.report.notebook import line_chart

        titles = {
            "perplexity": "Perplexity (lower is better)",
            "coherence": "Coherence (NPMI)",
            "diversity": "Distinct top words",
        }
        series = {title: self.table[column].to_list() for column, title in titles.items()}
        candidates = self.table["n_topics"].to_list()
        return line_chart(candidates, series, x_title="Topics", marked=self.recommended, log_x=True)

    def __repr__(self) -> str:
        return f"{self.table}\n{self.reason}"


def select_topics(
    documents: Any,
    candidates: Iterable[int] = (5, 10, 20, 50, 100, 200),
    model: TopicModel | None = None,
    *,
    held_out: float = 0.2,
    tolerance: float = 0.02,
    random_state: int = 0,
    verbose: bool = False,
) -> TopicSelection:
    """Fit `model` (by default a BTM) with each candidate number of topics, and compare the fits.

    `documents` is a count matrix or lists of tokens, and the share `held_out` of them is kept for
    scoring. The recommendation is the fewest topics whose perplexity is within `tolerance` of the
    best, since further topics that predict no better only split the same themes.
    """
    candidates = list(candidates) if isinstance(candidates, Iterable) else []
    if not candidates or not all(isinstance(n, Integral) and n >= 1 for n in candidates):
        raise WadaiError("The candidates must be whole numbers from 1, such as [10, 20, 50].")
    if not (0 < held_out < 1 and tolerance >= 0):
        raise WadaiError("held_out must be a share between 0 and 1, and tolerance 0 or more.")
    if not isinstance(model, TopicModel | None):
        raise WadaiError("model must be a model object, such as wadai.BTM() or wadai.SparseLDA().")
    template = BTM() if model is None else clone(model)
    if template.random_state is None:
        template.random_state = random_state
    counts, fitted, scored = _split(clone(template).learn_words(documents), held_out, random_state)

    rows, sizes = [], sorted({int(n) for n in candidates})
    with (
        progress.shown(verbose),
        progress.task("Comparing numbers of topics", len(sizes)) as advance,
    ):
        for n_topics in sizes:
            fit = clone(template).set_params(n_topics=n_topics).fit(fitted)
            score, words = fit.score(scored), fit.top_words(TOP_WORDS)["words"].explode()
            coherence = fit.coherence(counts, TOP_WORDS).mean()
            rows.append((n_topics, score, np.exp(-score), coherence, words.n_unique() / len(words)))
            advance(1)
    table = pl.DataFrame(
        rows, ["n_topics", "score", "perplexity", "coherence", "diversity"], orient="row"
    )
    near_best = table.filter(pl.col("perplexity") <= (1 + tolerance) * pl.col("perplexity").min())
    choice = int(near_best["n_topics"][0])
    margin = f"{tolerance * 100:g}%"
    reason = f"Use {choice} topics, the fewest within {margin} of the best held-out perplexity."
    if choice == sizes[-1]:
        reason += " It is the largest number tried, so more may do better."
    return TopicSelection(table, choice, reason)


def _split(counts: Sparse, held_out: float, seed: int) -> tuple[Sparse, Sparse, Sparse]:
    """Return all, the fitted and the held-out documents, over the words of the fitted ones.

    Copies of a document stay on one side. Otherwise reposts would reward learning posts by heart.
    """
    counts = counts[np.flatnonzero(np.diff(counts.indptr))]
    hashes = counts.ceil().astype(np.int64) @ word_keys(counts.shape[1], seed)
    distinct, ranks = np.unique(hashes, return_inverse=True)
    held = np.random.default_rng(seed).permutation(len(distinct))[ranks] < int(
        held_out * len(distinct)
    )
    counts = counts[:, np.unique(counts[np.flatnonzero(~held)].indices)]
    scored = counts[np.flatnonzero(held)]
    if not scored.nnz:
        raise WadaiError("There are too few documents to hold some out for scoring; pass more.")
    return counts, counts[np.flatnonzero(~held)], scored
