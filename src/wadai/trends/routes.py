"""The two routes from a corpus to topic volumes, behind one interface."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
import polars as pl

from wadai.arrays import Ints
from wadai.settings import Settings
from wadai.text.corpus import Corpus
from wadai.trends.events import Events
from wadai.trends.themes import assign_posts, choose_n_themes, fit_themes, model_word_ids
from wadai.trends.volumes import Assignment
from wadai.workers import Workers


@dataclass
class Route:
    """Fits a model, or goes on with a fitted one, and assigns posts with it.

    `choose_topics`, `fit` and `assign` are called in that order. Posts from `first_new` on are new
    to the model.
    """

    corpus: Corpus
    settings: Settings
    workers: Workers
    model: Any = None

    @staticmethod
    def estimator() -> Any:
        raise NotImplementedError

    def choose_topics(self, post_bins: Ints) -> Settings:
        """Return the settings, with the number of topics chosen if it was left open."""
        raise NotImplementedError

    def fit(self, events: Events, first_new: int) -> None:
        raise NotImplementedError

    def assign(self, posts: Ints, post_bins: Ints, events: Events, model_file: Path) -> Assignment:
        """Return the topics of `posts`, and the volumes of their bins."""
        raise NotImplementedError

    def _prepare_model(self) -> None:
        if self.model is None:
            self.model = self.estimator()(self.settings.topics, random_state=self.settings.seed)
        self.model.set_params(n_jobs=self.workers.count)


class ThemeRoute(Route):
    """BTM over distinct texts."""

    @staticmethod
    def estimator() -> Any:
        from wadai.models.btm import BTM

        return BTM

    def choose_topics(self, post_bins: Ints) -> Settings:
        n_topics = self.settings.topics or choose_n_themes(self.corpus.n_texts)
        self.settings = replace(self.settings, topics=n_topics)
        return self.settings

    def fit(self, events: Events, first_new: int) -> None:
        # Texts are numbered as they first appear, so the new ones come last.
        first_text = int(self.corpus.text[:first_new].max(initial=-1)) + 1
        ordinary = np.arange(self.corpus.n_texts) >= first_text
        n_new = np.sum(ordinary)
        # News is left out, so that it takes no theme, unless there is little else.
        ordinary[self.corpus.text[events.share >= 0.5]] = False
        if self.model is None and np.sum(ordinary) < max(100, n_new / 20):
            ordinary[:] = True
        self._prepare_model()
        fit_themes(self.corpus, np.flatnonzero(ordinary), self.model)

    def assign(self, posts: Ints, post_bins: Ints, events: Events, model_file: Path) -> Assignment:
        return assign_posts(self.corpus, model_file, posts, post_bins, events, self.workers)


class PoolRoute(Route):
    """SparseLDA over pools of posts with one hashtag in one bin."""

    @staticmethod
    def estimator() -> Any:
        from wadai.models.lda import SparseLDA

        return SparseLDA

    def choose_topics(self, post_bins: Ints) -> Settings:
        from wadai.trends.pools import find_pools, pool_posts

        settings = self.settings
        counting = cast(Literal["shared", "full"], settings.hashtag_counting)
        # The first pools must be enough to fit topics to. An update may bring none.
        pool = pool_posts if self.model is None else find_pools
        self._pools = pool(
            self.corpus, post_bins, min_posts=settings.min_pool_posts, counting=counting
        )
        n_topics = settings.topics or self._pools.default_topics()
        self.settings = replace(settings, topics=n_topics, min_pool_posts=self._pools.min_posts)
        return self.settings

    def fit(self, events: Events, first_new: int) -> None:
        from wadai.trends.pools import pool_counts, pool_vocabulary

        known = model_word_ids(self.corpus, self.model.vocabulary_ if self.model else [])
        self._words = pool_vocabulary(self.corpus, self._pools, known)
        repeats: Any = "all" if self.settings.hashtag_counting == "full" else "once"
        self._counts = pool_counts(self.corpus, self._pools, self._words, repeats=repeats)
        grown = np.unique(self._pools.members[first_new:].indices)
        self._prepare_model()
        if not len(grown):
            self._words, self._counts = known, self._counts[:, : len(known)]
            return
        self.model.vocabulary_ = None
        if first_new:
            # The model has already counted a pool's earlier posts.
            is_new = np.arange(self.corpus.n_posts)[:, None] >= first_new
            added = replace(self._pools, members=(self._pools.members * is_new).tocsr())
            added.members.eliminate_zeros()
            counts = pool_counts(self.corpus, added, self._words, repeats=repeats)
            self.model.partial_fit(counts[grown])
        else:
            if self.settings.lda_inference == "stochastic":
                self.model.set_params(n_sweeps=0, n_steps=1000, batch_size=1000, max_length=None)
            self.model.fit(self._counts)
        self.model.vocabulary_ = self.corpus.vocabulary.gather(self._words).to_list()

    def assign(self, posts: Ints, post_bins: Ints, events: Events, model_file: Path) -> Assignment:
        from wadai.trends.pools import assign_pools

        self.model.set_params(n_jobs=self.workers.count)
        found = assign_pools(self.model, self.corpus, self._pools, self._words, self._counts)
        weight = np.where(found.topic < 0, np.float32(1), found.weight)
        hashtags = found.hashtags.with_columns(pl.col("hashtag").str.strip_prefix("#"))
        return Assignment(found.topic[posts], weight[posts], found.volumes, hashtags)


ROUTES: dict[str, type[Route]] = {"btm": ThemeRoute, "hashtag-lda": PoolRoute}
