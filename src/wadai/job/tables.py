"""The tables and files of a result, made from what the job found."""

from typing import Any

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.core.spans import overlaps
from wadai.describe.bursts import Bursts
from wadai.describe.labels import label
from wadai.describe.portraits import N_EXAMPLES, N_WORDS, PostDescriber
from wadai.job.revision import Revision
from wadai.job.who import Splits
from wadai.store.export import export
from wadai.store.layout import Store
from wadai.store.posts import pick_posts
from wadai.stories.activity import Activity
from wadai.stories.tally import group_posts
from wadai.themes.routes import Themes
from wadai.themes.texts import model_word_ids
from wadai.themes.volumes import Assignment

BURST_COLUMNS = (
    *("rank", "topic", "kind", "label", "start", "peak", "end", "posts", "expected", "ratio"),
    *("accounts", "q_value", "words", "hashtags", "hashtag_posts", "loudest_share", "copied_share"),
    *("recurs", "ongoing", "new", "first_post"),
)
POSTS_FOR_EXAMPLES = 100_000
_SHOWN = ("id", "time", "user", "text", "url")


def write_tables(
    store: Store,
    revision: Revision,
    themes: Themes,
    assignment: Assignment,
    activity: Activity,
    bursts: Bursts,
    tracked: tuple[pl.DataFrame, pl.DataFrame],
    splits: Splits,
) -> None:
    """Make every table that users read, from what the job found and the stored posts' labels."""
    old, timeline = revision.old, revision.timeline
    corpus, top = activity.corpus, _theme_words(themes.model, activity)
    examples = _example_table(store, bursts, top, assignment, activity)
    topics = _topic_table(
        top, corpus.vocabulary, bursts, examples, assignment.volumes, old.table("topics")
    )
    table = _burst_table(bursts, examples, old.table("bursts"))
    # The splits say what their bursts and themes are, to spare readers a look-up.
    of_bursts, of_topics = table.select("rank", "label", "start"), topics.select("topic", "label")
    tables = {
        "bursts": table,
        "topics": topics,
        "series": bursts.series,
        "examples": examples,
        "voices": _voice_table(bursts, corpus.accounts),
        "groups": of_bursts.join(splits.by_burst, on="rank", maintain_order="left_right"),
        "theme_groups": of_topics.join(splits.by_theme, on="topic", maintain_order="left_right"),
        "totals": pl.DataFrame({"time": timeline.bins.times, "posts": timeline.totals}),
        "tracked": tracked[0],
        "tracked_bursts": tracked[1],
    }
    export(store, tables, timeline.bins.tz)


def _theme_words(model: Any, activity: Activity) -> list[Ints]:
    """Return, of each theme's likeliest words, those that most set it apart."""
    ids = model_word_ids(activity.corpus, model.vocabulary_)
    columns, within = model.top_word_ids(min(5 * N_WORDS, len(ids)))
    overall = activity.total_support()[ids] + 1
    telling = within * np.log1p(within / (overall / overall.sum())[columns] / 10)
    best = np.argsort(-telling, axis=1, kind="stable")[:, :N_WORDS]
    columns = np.take_along_axis(columns, best, axis=1)
    # A theme with few words is filled up with others that have only their prior count in it.
    used = model.word_topic_counts_[columns.ravel(), np.arange(columns.size) // columns.shape[1]]
    return [
        ids[row[own]] for row, own in zip(columns, used.reshape(columns.shape) > 0.1, strict=True)
    ]


def _topic_table(
    top: list[Ints],
    names: pl.Series,
    bursts: Bursts,
    examples: pl.DataFrame,
    volumes: pl.DataFrame,
    earlier: pl.DataFrame | None,
) -> pl.DataFrame:
    """Return themes and events. An earlier event that has lost its posts keeps only its number."""
    words = [names.gather(ids).to_list() for ids in top]
    themes = pl.DataFrame(
        {
            "topic": np.arange(len(top), dtype=np.int32),
            "kind": "theme",
            "words": [" ".join(some) for some in words],
        }
    )
    events = bursts.events.select("topic", pl.lit("event").alias("kind"), "words")
    blank = {"label": pl.lit(""), "words": pl.lit("")}
    known = [] if earlier is None else [earlier.with_columns(**blank)]
    found = pl.concat([themes, events])
    found = found.with_columns(label=_labels(found, examples, "topic"))
    sizes = volumes.group_by("topic").agg(pl.col("posts").sort().cum_sum().last().round(1))
    return (
        pl.concat([found, *(table.select(found.columns) for table in known)])
        .unique("topic", keep="first")
        .join(sizes, on="topic", how="left")
        .select("topic", "kind", "label", pl.col("posts").fill_null(0), "words")
        .sort("topic")
    )


def _example_table(
    store: Store, bursts: Bursts, top: list[Ints], assignment: Assignment, activity: Activity
) -> pl.DataFrame:
    """Return each burst's first post and examples, and each theme's examples."""
    corpus, portray = activity.corpus, PostDescriber(activity, assignment.weight)
    sample = np.sort(activity.order[:: 1 + len(activity.order) // POSTS_FOR_EXAMPLES])
    themes = np.where(assignment.topic[sample] < len(top), assignment.topic[sample], -1)
    order, starts = group_posts(themes, corpus.account[sample], len(top))
    of_themes = [
        (None, topic, "example", row)
        for topic in np.flatnonzero(np.diff(starts)).tolist()
        for row in portray.examples(sample[order[starts[topic] : starts[topic + 1]]], top[topic])
    ]
    firsts = bursts.table.select("rank", "topic", role=pl.lit("first"), row="first_row")
    others = bursts.table.select(
        "rank", "topic", role=pl.lit("example"), row="example_rows"
    ).explode("row")
    examples = pl.concat(
        [firsts, others.drop_nulls(), pl.DataFrame(of_themes, firsts.schema, orient="row")]
    )
    posts = pick_posts(store, activity.bins.tz, examples["row"].to_numpy(), _SHOWN)
    return examples.drop("row").hstack(posts).sort("rank", nulls_last=True, maintain_order=True)


def _burst_table(
    bursts: Bursts, examples: pl.DataFrame, earlier: pl.DataFrame | None
) -> pl.DataFrame:
    """Return the public columns. A burst is `new` unless its topic had one that it overlaps."""
    table = bursts.table
    return table.with_columns(
        label=_labels(table, examples, "rank"),
        new=~overlaps(table, table.clear() if earlier is None else earlier, "topic"),
        first_post=examples.filter(role="first")["id"],
    ).select(BURST_COLUMNS)


def _labels(table: pl.DataFrame, examples: pl.DataFrame, key: str) -> pl.Series:
    """Label each row from its `words`, and from the examples that share its `key`."""
    texts = examples.filter(role="example").group_by(key).agg(pl.col("text").head(N_EXAMPLES))
    rows = (
        table.join(texts, on=key, how="left", maintain_order="left").select("words", "text").rows()
    )
    return pl.Series([label(words.split(), said or ()) for words, said in rows], dtype=pl.String)


def _voice_table(bursts: Bursts, accounts: pl.Series) -> pl.DataFrame:
    voices = (
        bursts.table.select("rank", user="voices", posts="voice_posts")
        .explode("user", "posts")
        .drop_nulls()
    )
    return voices.with_columns(user=accounts.gather(voices["user"]))
