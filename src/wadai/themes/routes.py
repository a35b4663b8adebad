"""The two routes from a corpus to volumes. Each fits a model, and returns what assigns posts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, cast

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints, distinct
from wadai.core.workers import Workers
from wadai.models.btm.topics import BitermTopics
from wadai.settings import Settings
from wadai.text.corpus import Corpus
from wadai.themes.texts import assign_posts, choose_n_themes, fit_themes, model_word_ids
from wadai.themes.volumes import Assignment


@dataclass(frozen=True)
class ThemeTask:
    """What a route is given. Posts from `first_new` on are new to `model`, if there is one."""

    corpus: Corpus
    settings: Settings
    post_bins: Ints  # −1 for a post whose bin's volumes are not wanted
    in_event: Bools  # such posts are left to their events
    model: Any
    first_new: int
    model_file: Path  # where the fitted model goes, for workers to read
    workers: Workers

    def estimator(self, n_topics: int) -> Any:
        model = self.model or job_model_class(self.settings.model)(
            n_topics, random_state=self.settings.seed
        )
        model.n_jobs = self.workers.count
        return model

    def save(self, model: Any) -> None:
        model.n_jobs = None
        model.save(self.model_file)


class Themes(NamedTuple):
    model: Any
    settings: Settings  # with what the route chose from the data
    assign: Callable[[Ints], Assignment]  # some posts' topics, and the volumes of their bins


def job_model_class(name: str) -> Any:
    """Return the class that the job fits and loads."""
    if name == "btm":
        return BitermTopics
    from wadai.models.lda.topics import DirichletTopics

    return DirichletTopics


def model_class(name: str) -> Any:
    """Return the class that users get, which adds scikit-learn to the job's."""
    from wadai.models.btm.model import BTM
    from wadai.models.lda.model import SparseLDA

    return BTM if name == "btm" else SparseLDA


def fit_route(task: ThemeTask) -> Themes:
    """Fit the chosen model, or go on with the fitted one, and save it."""
    return (_fit_texts if task.settings.model == "btm" else _fit_pools)(task)


def _fit_texts(task: ThemeTask) -> Themes:
    """BTM over distinct texts."""
    corpus = task.corpus
    n_topics = task.settings.topics or choose_n_themes(corpus.n_texts)
    # Texts are numbered as they first appear, so the new ones come last.
    first_text = int(corpus.text[: task.first_new].max(initial=-1)) + 1
    ordinary = np.arange(corpus.n_texts) >= first_text
    n_new = np.sum(ordinary)
    # News is left out, so that it takes no theme, unless there is little else.
    ordinary[corpus.text[task.in_event]] = False
    if task.model is None and np.sum(ordinary) < max(100, n_new / 20):
        ordinary[:] = True
    model = task.estimator(n_topics)
    fit_themes(corpus, np.flatnonzero(ordinary), model)
    task.save(model)

    def assign(posts: Ints) -> Assignment:
        return assign_posts(corpus, task.model_file, posts, task.post_bins, task.workers)

    return Themes(model, replace(task.settings, topics=n_topics), assign)


def _fit_pools(task: ThemeTask) -> Themes:
    """SparseLDA over pools of posts with one hashtag in one bin."""
    from wadai.themes.pools import (
        assign_pools,
        find_pools,
        pool_counts,
        pool_posts,
        pool_vocabulary,
    )

    corpus, settings = task.corpus, task.settings
    counting = cast(Literal["shared", "full"], settings.hashtag_counting)
    repeats: Literal["once", "all"] = "all" if counting == "full" else "once"
    # The first pools must be enough to fit topics to. An update may bring none.
    pool = pool_posts if task.model is None else find_pools
    pools = pool(corpus, task.post_bins, min_posts=settings.min_pool_posts, counting=counting)
    n_topics = settings.topics or pools.default_topics()
    known = model_word_ids(corpus, task.model.vocabulary_ if task.model else [])
    grown = distinct(pools.members[task.first_new :].indices)
    words = pool_vocabulary(corpus, pools, known) if len(grown) else known
    counts = pool_counts(corpus, pools, words, repeats=repeats)
    model = task.estimator(n_topics)
    if len(grown):
        model.vocabulary_ = None
        if task.first_new:
            # The model has already counted a pool's earlier posts.
            is_new = np.arange(corpus.n_posts)[:, None] >= task.first_new
            added = replace(pools, members=(pools.members * is_new).tocsr())
            added.members.eliminate_zeros()
            model.partial_fit(pool_counts(corpus, added, words, repeats=repeats)[grown])
        else:
            if settings.lda_inference == "stochastic":
                vars(model).update(n_sweeps=0, n_steps=1000, batch_size=1000, max_length=None)
            model.fit(counts)
        model.vocabulary_ = corpus.vocabulary.gather(words).to_list()
    task.save(model)

    def assign(posts: Ints) -> Assignment:
        model.n_jobs = task.workers.count
        left, left_counts = pools, counts
        if task.in_event.any():
            bins = np.where(task.in_event, -1, task.post_bins)
            left = find_pools(corpus, bins, min_posts=pools.min_posts, counting=counting)
            left_counts = pool_counts(corpus, left, words, repeats=repeats)
        found = assign_pools(model, corpus, left, words, left_counts)
        weight = np.where(found.topic < 0, np.float32(1), found.weight)
        hashtags = found.hashtags.with_columns(pl.col("hashtag").str.strip_prefix("#"))
        return Assignment(found.topic[posts], weight[posts], found.volumes, hashtags)

    chosen = replace(settings, topics=n_topics, min_pool_posts=pools.min_posts)
    return Themes(model, chosen, assign)
