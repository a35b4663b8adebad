"""The tables of stories and of their moments."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from wadai.core.arrays import Bools, Ints
from wadai.core.beside import beside
from wadai.describe.describer import Describer
from wadai.describe.ranking import rank
from wadai.stories.finder import MOMENT
from wadai.stories.news import News
from wadai.text.corpus import Corpus
from wadai.text.query.search import Search
from wadai.themes.texts import word_columns
from wadai.themes.volumes import with_times

STORY_COLUMNS = (
    *("story", "rank", "headline", "label", "words", "onset", "peak", "end", "posts", "expected"),
    *("ratio", "accounts", "half_life_hours", "first_post", "query", "query_posts", "theme"),
    *("bursts", "moments", "q_value", "hashtags", "hashtag_posts", "loudest_share"),
    *("copied_share", "campaign_share", "campaign", "recurs", "ongoing"),
)
MOMENT_COLUMNS = (
    *("moment", "story", "onset", "end", "posts", "accounts", "words", "headline", "label"),
    "first_post",
)
POSTS_FOR_THEME = 200


class Stories(NamedTuple):
    tables: dict[str, pl.DataFrame]
    named: Bools  # the posts that name their story


def describe_stories(news: News, describe: Describer, model: Any, search: Search) -> Stories:
    inside = np.flatnonzero(news.story >= 0)
    posts = pl.DataFrame({name: getattr(news, name)[inside] for name in vars(news)})
    event, moment = pl.col("event"), pl.col("moment")
    parts = posts.group_by(key="story").agg(
        bursts=event.filter(event >= 0).n_unique().cast(pl.Int64),
        moments=moment.filter(moment >= 0).n_unique().cast(pl.Int64),
        q_value=pl.col("q_value").min().cast(pl.Float64),
    )
    turns = beside(describe.workers, describe, news.moment, MOMENT, dated=True)
    stories = describe(news.story, dated=True)
    table = stories.table.with_columns(
        theme=_nearest_themes(describe.stream.corpus, news.story, model)
    )
    table = rank(table.join(parts, on="key"), describe.timeline.bins)
    table = table.with_columns(
        story="key",
        end="last",
        query_posts=_plain_counts(table, search),
        half_life_hours=pl.when(~pl.col("ongoing")).then("half_life_hours"),
    )
    owners = posts.filter(moment >= 0).select("story", key="moment").unique()
    moments = turns().table.join(owners, on="key")
    moments = moments.with_columns(moment="key", end="last").sort("onset", "moment")

    def by_story(some: pl.DataFrame) -> pl.DataFrame:
        return some.sort("key", maintain_order=True).select(
            pl.col("key").alias("story"), pl.exclude("key")
        )

    tables = {
        "stories": table.select(STORY_COLUMNS),
        "moments": moments.select(MOMENT_COLUMNS),
        "story_examples": by_story(stories.examples),
        "story_series": with_times(by_story(stories.series), describe.timeline.bins),
    }
    return Stories(tables, stories.named)


def _plain_counts(table: pl.DataFrame, search: Search) -> pl.Series:
    """Count the posts that each query finds from `onset` to the end of the second `last`."""
    asked = table.with_row_index().filter(pl.col("query") != "")
    since, last = (asked[name].dt.epoch("us").to_numpy() for name in ("onset", "last"))
    counts = table["posts"].to_numpy().copy()  # for a rise of the whole stream, which has no query
    if len(asked):
        counts[asked["index"]] = search.count(asked["query"].to_list(), since, last + 1_000_000)
    return pl.Series(counts)


def _nearest_themes(corpus: Corpus, story: Ints, model: Any) -> pl.Series:
    """Return, in order of story, the theme that its posts' words most belong to; null for none."""
    inside = np.flatnonzero(story >= 0)
    inside = inside[np.argsort(story[inside], kind="stable")]
    _, firsts, sizes = np.unique(story[inside], return_index=True, return_counts=True)
    group = np.repeat(np.arange(len(sizes)), sizes)
    sampled = (np.arange(len(inside)) - firsts[group]) % (1 + sizes // POSTS_FOR_THEME)[group] == 0
    counts = corpus.counts(corpus.text[inside[sampled]], word_columns(corpus, model.vocabulary_))
    n = counts.shape[0]
    members = sparse.csr_array(
        (np.ones(n, np.float32), (group[sampled], np.arange(n))), (len(sizes), n)
    )
    in_themes = model.word_topic_counts_
    uses = np.asarray(in_themes.sum(axis=1)).ravel() + 1
    votes = (members @ counts).multiply(1 / uses).tocsr().astype(np.float32) @ in_themes
    votes = votes.toarray() if sparse.issparse(votes) else votes
    return pl.Series(votes.argmax(axis=1), dtype=pl.Int32).set(pl.Series(~votes.any(axis=1)), None)
