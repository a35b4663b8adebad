"""From a codebook and a corpus to every table about categories."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.accounts.columns import Grouping
from wadai.accounts.stored import StoredPosts
from wadai.codebook.definition import Codebook
from wadai.codebook.model import Lesson, Model, count_seeds
from wadai.codebook.parameters import NEAR
from wadai.codebook.seeds import seed_table
from wadai.codebook.shares import category_shares
from wadai.codebook.tables import typed
from wadai.codebook.texts import Texts, rows_of
from wadai.core.arrays import Floats, Ints, Sparse
from wadai.core.bins import Timeline
from wadai.core.workers import Workers
from wadai.text.corpus import Corpus
from wadai.text.query.search import Search
from wadai.text.query.syntax import plain_term
from wadai.text.tokenizer import Tokenizer

MOST_WORDS = 100  # listed for a category
# A story is a category's if so much of it is, and more than of all posts.
OF_A_STORY = 0.25
_BLOCK_CELLS = 2_000_000  # posts × categories in a task


class Measured(NamedTuple):
    tables: dict[str, pl.DataFrame]
    # Each post in or near a category: `row`, `category`, `probability`, `member` and `seeded`.
    verdicts: pl.DataFrame


def measure_categories(
    codebook: Codebook,
    corpus: Corpus,
    search: Search,
    stored: StoredPosts,
    timeline: Timeline,
    groupings: Sequence[Grouping],
    story: Ints,
    headlines: pl.DataFrame,
    tokenizer: Tokenizer,
    workers: Workers,
) -> Measured:
    """Learn from the posts that are in the timeline's bins, and from no others.

    `story` is each post's story, or −1, and `headlines` has each `story` with its `headline`.
    """
    counted = timeline.post_bins >= 0
    hits = [np.flatnonzero(found & counted) for found in search.matches(codebook.queries)]
    texts = Texts.of(corpus)
    among = np.flatnonzero(np.bincount(corpus.text[counted]))
    lesson = Lesson(codebook, texts, among, [np.unique(corpus.text[h]) for h in hits], tokenizer)
    judge = partial(
        _judge, lesson.learn(workers), texts, corpus.text, count_seeds(codebook, hits, len(counted))
    )
    rows = np.flatnonzero(counted)
    blocks = np.array_split(rows, 1 + len(rows) * len(codebook.names) // _BLOCK_CELLS)
    verdicts = pl.concat(workers.here.map(judge, blocks))

    members, spellings = verdicts.filter("member"), corpus.spellings.gather(lesson.words)
    named = pl.lit(pl.Series(codebook.names)).gather(pl.col("category")).alias("category")
    words = _learnt_words(members, spellings, stored).with_columns(named)
    stories = _stories(members, story, story[counted]).with_columns(named)
    known = headlines.select(pl.col("story").cast(stories["story"].dtype), "headline")
    stories = stories.join(known, "story", "left", maintain_order="left")
    listed = members.with_columns(named, stored.pick(members["row"].to_numpy(), "id")["id"])
    tables = {
        "codebook": codebook.to_table(),
        **category_shares(codebook.names, members, corpus.account, timeline, groupings),
        "post_categories": typed("post_categories", listed),
        "category_words": typed("category_words", words),
        "category_seeds": seed_table(lesson, hits, spellings),
        "category_stories": typed("category_stories", stories),
    }
    return Measured(tables, verdicts.drop("word").with_columns(named))


def _judge(model: Model, texts: Texts, text: Ints, seeds: Sparse, rows: Ints) -> pl.DataFrame:
    distinct, own = np.unique(text[rows], return_inverse=True)
    matrix, n_seeds = model.reduce(texts.matrix(distinct)), seeds[rows].toarray()
    probabilities = model.probabilities(model.scores(matrix)[own], n_seeds)
    is_member = model.members(probabilities)
    post, category = pairs = np.nonzero(is_member | (probabilities >= NEAR))
    member, seeded = is_member[pairs], n_seeds[pairs] > 0
    word, learnt = np.full(len(post), -1), np.flatnonzero(member & ~seeded)
    word[learnt] = _strongest(matrix[own[post[learnt]]], category[learnt], model.weights)
    columns = {"row": rows[post].astype(np.int32), "category": category.astype(np.int32)}
    verdict = {"probability": probabilities[pairs], "member": member, "seeded": seeded}
    return pl.DataFrame(columns | verdict | {"word": word})


def _strongest(matrix: Sparse, category: Ints, weights: Floats) -> Ints:
    """Return each row's word that speaks most for its category, or −1 if none does."""
    rows = rows_of(matrix)
    weight, most = weights[matrix.indices, category[rows]], np.zeros(len(category), np.float32)
    np.maximum.at(most, rows, weight)
    best, word = np.flatnonzero((weight == most[rows]) & (weight > 0)), np.full(len(category), -1)
    np.maximum.at(word, rows[best], matrix.indices[best])
    return word


def _learnt_words(members: pl.DataFrame, spellings: pl.Series, stored: StoredPosts) -> pl.DataFrame:
    """Count the posts that each word brought in, and show a middling one."""
    middling = pl.col("row").sort_by("probability", "row").get(pl.len() // 2)
    words = (
        members.filter(pl.col("word") >= 0)
        .group_by("category", "word")
        .agg(middling, added=pl.len())
        .sort("category", "added", "word", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("category") < MOST_WORDS)
    )
    shown = pl.Series(
        [plain_term(word) for word in spellings.gather(words["word"])], dtype=pl.String
    )
    return words.with_columns(
        word=shown, example=stored.pick(words["row"].to_numpy(), "text")["text"]
    )


def _stories(members: pl.DataFrame, story: Ints, counted: Ints) -> pl.DataFrame:
    """`counted` is the story of each post that counts."""
    usual = pl.col("total") / len(counted)
    sizes = pl.Series("story", counted[counted >= 0]).value_counts(name="of_story")
    return (
        members.select(
            "category", story=story[members["row"].to_numpy()], total=pl.len().over("category")
        )
        .group_by("category", "story", "total")
        .len("posts")
        .join(sizes, "story")
        .with_columns(
            story_share=pl.col("posts") / pl.col("of_story"),
            category_share=pl.col("posts") / pl.col("total"),
        )
        .filter(pl.col("story_share") >= OF_A_STORY, pl.col("story_share") > usual)
        .sort("category", "posts", "story", descending=[False, True, False])
    )
