"""Selected posts in an order, with their copies folded, and the words that set them apart."""

from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from wadai.accounts.links import find_links, first_copies
from wadai.accounts.reach import count_responses
from wadai.accounts.stored import StoredPosts
from wadai.core.arrays import Array, Floats, Ints
from wadai.core.errors import WadaiError
from wadai.core.kernels import kernel
from wadai.store.selection import Posts, Selection

ORDERS = ("oldest", "newest", "reach", "typical")
SAMPLE = 10_000  # distinct texts whose words stand for a selection, or for all the posts
FEWEST_USES = 3
_STRIDE = 16


class Ordering:
    def __init__(self, posts: Posts) -> None:
        self.posts = posts
        self._keys = lru_cache(2)(self._make_keys)

    def length(self, selection: Selection, order: str, *, fold: bool) -> int:
        return len(self._keys(selection, order, fold)[0])

    def page(
        self,
        selection: Selection,
        order: str,
        *,
        fold: bool,
        start: int = 0,
        stop: int | None = None,
    ) -> pl.DataFrame:
        """Return `row` for some places in an order; with `fold`, `wording` and `copies` too."""
        table, keys = self._keys(selection, order, fold)
        if stop is None or not 0 < stop < len(sample := keys[::_STRIDE]):
            return table[np.argsort(keys, kind="stable")[start:stop]]
        # The sample has `stop` keys up to this one, so nothing after it need be sorted.
        early = np.flatnonzero(keys <= np.partition(sample, stop - 1)[stop - 1])
        return table[early[np.argsort(keys[early], kind="stable")[start:stop]]]

    def telling_words(self, selection: Selection) -> Floats:
        """Weigh each word by how much more the selected posts use it than posts in general."""
        uses = self._uses(self.posts.corpus.text[self.posts.rows(selection)])
        share, usual = (some / max(some.sum(), 1) for some in (uses, self._usual + 1))
        return np.where(uses >= FEWEST_USES, share * np.log1p(share / usual), 0)

    def _make_keys(
        self, selection: Selection, order: str, fold: bool
    ) -> tuple[pl.DataFrame, Array]:
        if order not in ORDERS:
            raise WadaiError(f"--order cannot be {order!r}; choose from {', '.join(ORDERS)}.")
        corpus, rows = self.posts.corpus, self.posts.rows(selection)
        table = pl.DataFrame({"row": rows})
        if fold:
            table = (
                table.with_columns(wording=self.posts.copy_of[corpus.text[rows]])
                .sort(pl.Series(corpus.time[rows]), maintain_order=True)
                .group_by("wording", maintain_order=True)
                .agg(pl.first("row"), copies=pl.len())
            )
            rows = table["row"].to_numpy()
        if order == "reach":
            return table, -self._reach[rows]
        if order == "typical":
            return table, -self._typicality(selection, corpus.text[rows])
        return table, corpus.time[rows] if order == "oldest" else -corpus.time[rows]

    def _typicality(self, selection: Selection, texts: Ints) -> Floats:
        corpus, scores = self.posts.corpus, np.empty(len(texts))
        weights = np.sqrt(self.telling_words(selection))
        _score(texts, corpus.offsets, corpus.words, weights, scores)
        return scores

    @cached_property
    def _reach(self) -> Ints:
        """Reposts plus replies, and then likes, as for a story's top posts."""
        corpus, stored = self.posts.corpus, StoredPosts(self.posts.store.parts, self.posts.workers)
        links = find_links(corpus, first_copies(corpus, self.posts.copy_of), stored)
        counts = count_responses(corpus, links, stored).cast(pl.Int64)
        return ((counts["reposts"] + counts["replies"]) * 2**31 + counts["likes"]).to_numpy()

    @cached_property
    def _usual(self) -> Floats:
        return self._uses(self.posts.corpus.text)

    def _uses(self, texts: Ints) -> Floats:
        sample = np.unique(texts[:: 1 + len(texts) // SAMPLE])
        return np.asarray(self.posts.corpus.counts(sample).sign().sum(axis=0), np.float64)


@kernel
def _score(texts: Ints, offsets: Ints, words: Ints, weights: Floats, scores: Floats) -> None:
    """Add up each text's distinct words, so that neither a lone word nor a long list wins."""
    latest = np.full(weights.size, -1, np.int64)
    for i, text in enumerate(texts):
        total, distinct = 0.0, 0
        for word in words[offsets[text] : offsets[text + 1]]:
            if latest[word] != i:
                latest[word] = i
                total += weights[word]
                distinct += 1
        scores[i] = total / np.sqrt(distinct + 5)
