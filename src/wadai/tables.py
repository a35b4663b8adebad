"""The tables and files of a result, made from what the job found."""

from typing import Any

import numpy as np
import polars as pl

from wadai.arrays import Bools, Ints
from wadai.read.parquet import scan
from wadai.spreadsheet import write_csv
from wadai.state import State
from wadai.store import Store
from wadai.trends.activity import Activity
from wadai.trends.bursts import Bursts
from wadai.trends.labels import label
from wadai.trends.portraits import N_EXAMPLES, N_WORDS, Portraitist
from wadai.trends.tally import group_posts
from wadai.trends.themes import model_word_ids
from wadai.trends.volumes import Assignment

BURST_COLUMNS = (
    *("rank", "topic", "kind", "label", "start", "peak", "end", "posts", "expected", "ratio"),
    *("accounts", "q_value", "words", "hashtags", "hashtag_posts", "loudest_share", "copied_share"),
    *("recurs", "ongoing", "new", "first_post"),
)
POSTS_FOR_EXAMPLES = 100_000


def describe(
    store: Store, bursts: Bursts, model: Any, assignment: Assignment, activity: Activity, old: State
) -> dict[str, pl.DataFrame]:
    """Return the tables about bursts and topics, by name."""
    corpus, top = activity.corpus, _theme_words(model, activity)
    examples = _example_table(store, bursts, top, assignment, activity)
    topics = _topic_table(
        top, corpus.vocabulary, bursts, examples, assignment.volumes, old.table("topics")
    )
    return {
        "bursts": _burst_table(bursts, examples, old.table("bursts")),
        "topics": topics,
        "series": bursts.series,
        "examples": examples,
        "voices": _voice_table(bursts, corpus.accounts),
    }


def name_groups(
    by_burst: pl.DataFrame, by_theme: pl.DataFrame, described: dict[str, pl.DataFrame]
) -> dict[str, pl.DataFrame]:
    """Add to the splits by group what their bursts and themes are, to spare readers a look-up."""
    bursts, topics = (
        described["bursts"].select("rank", "label", "start"),
        described["topics"].select("topic", "label"),
    )
    return {
        "groups": bursts.join(by_burst, on="rank", maintain_order="left_right"),
        "theme_groups": topics.join(by_theme, on="topic", maintain_order="left_right"),
    }


def _theme_words(model: Any, activity: Activity) -> list[Ints]:
    """Return, of each theme's likeliest words, those that most set it apart."""
    ids = model_word_ids(activity.corpus, model.vocabulary_)
    columns, within = model._top_word_ids(min(5 * N_WORDS, len(ids)))
    overall = activity.total_voices()[ids] + 1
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
    """Return themes and events. An earlier event that has lost its posts keeps its row."""
    words = [names.gather(ids).to_list() for ids in top]
    themes = pl.DataFrame(
        {
            "topic": np.arange(len(top), dtype=np.int32),
            "kind": "theme",
            "words": [" ".join(some) for some in words],
        }
    )
    events = bursts.events.select("topic", pl.lit("event").alias("kind"), "words")
    known = [] if earlier is None else [earlier]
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
    corpus, portray = activity.corpus, Portraitist(activity, assignment.weight)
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
    posts = store.rows(examples["row"].to_numpy(), ["id", "time", "user", "text", "url"])
    local = pl.col("time").dt.convert_time_zone(activity.bins.tz)
    return (
        examples.drop("row")
        .hstack(posts.with_columns(local))
        .sort("rank", nulls_last=True, maintain_order=True)
    )


def _burst_table(
    bursts: Bursts, examples: pl.DataFrame, earlier: pl.DataFrame | None
) -> pl.DataFrame:
    """Return the public columns. A burst is `new` unless its topic had one that it overlaps."""
    table = bursts.table
    seen = table.join(table.clear() if earlier is None else earlier, on="topic").filter(
        pl.col("start") <= pl.col("end_right"), pl.col("start_right") <= pl.col("end")
    )
    return table.with_columns(
        label=_labels(table, examples, "rank"),
        new=~pl.col("rank").is_in(seen["rank"].implode()),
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


def write_posts(
    store: Store, assignment: Assignment, post_rank: Ints, withdrawn: Bools, tz: str
) -> None:
    """Write posts.parquet, a part at a time."""
    read = pl.concat(scan(part).select("id", "time", "user") for part in store.parts)
    found = {
        "topic": assignment.topic,
        "weight": assignment.weight,
        "burst": post_rank,
        "gone": withdrawn,
    }
    posts = (
        pl.concat([read, pl.LazyFrame(found)], how="horizontal")
        .filter(~pl.col("gone"))
        .drop("gone")
        .with_columns(pl.col("time").dt.convert_time_zone(tz), pl.col("burst").replace(0, None))
    )
    with (store.folder / "posts.parquet").open("wb") as file:
        posts.sink_parquet(file, compression_level=1)


def write_tables(store: Store, tables: dict[str, pl.DataFrame]) -> None:
    """Keep every table with its types, and write those that users open as CSV too."""
    for name, table in tables.items():
        store.write_table(name, table)
    # The others are there only if they were asked for.
    asked = [name for name in ("groups", "theme_groups", "tracked") if len(tables[name])]
    for name in ("bursts", "topics", *asked, *["tracked_bursts"] * ("tracked" in asked)):
        write_csv(tables[name], store.folder / f"{name}.csv")
