"""The tables and files of a result, made from what the job found."""

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.core.bins import SECOND
from wadai.core.spans import overlaps
from wadai.describe.bursts import Bursts
from wadai.describe.themes import ThemeTables
from wadai.job.revision import Revision
from wadai.job.state import State
from wadai.store.export import export_tables
from wadai.store.layout import Store
from wadai.themes.volumes import with_times

BURST_COLUMNS = (
    *("rank", "topic", "kind", "label", "start", "peak", "end", "posts", "expected", "ratio"),
    *("accounts", "q_value", "words", "hashtags", "hashtag_posts", "loudest_share", "copied_share"),
    *("recurs", "ongoing", "new", "first_post", "story", "onset", "headline", "query"),
    *("campaign_share", "campaign"),
)


def write_tables(
    store: Store,
    revision: Revision,
    themes: ThemeTables,
    volumes: pl.DataFrame,
    times: Ints,
    bursts: Bursts,
    ready: dict[str, pl.DataFrame],
) -> None:
    """Write every table that users read: those that are `ready`, and those of topics and bursts."""
    old, timeline, stories = revision.old, revision.timeline, ready["stories"]
    topics = _topic_table(themes.table, bursts.events, stories, volumes, old.table("topics"))
    stories, table = _marked_new(stories, bursts.table, old, times)
    table = table.select(BURST_COLUMNS)
    # The splits say what their bursts and themes are, to spare readers a look-up.
    of_bursts, of_topics = table.select("rank", "label", "start"), topics.select("topic", "label")
    examples = pl.concat([bursts.examples, themes.examples], how="diagonal")
    tables = ready | {
        "stories": stories,
        "bursts": table,
        "topics": topics,
        "series": bursts.series,
        "theme_series": with_times(_theme_series(volumes, topics), timeline.bins),
        "examples": examples.select("rank", "topic", "role", pl.exclude("rank", "topic", "role")),
        "voices": bursts.voices,
        "groups": of_bursts.join(ready["groups"], on="rank", maintain_order="left_right"),
        "theme_groups": of_topics.join(
            ready["theme_groups"], on="topic", maintain_order="left_right"
        ),
        "totals": pl.DataFrame({"time": timeline.bins.times, "posts": timeline.totals}),
    }
    export_tables(store, tables)


def _marked_new(
    stories: pl.DataFrame, bursts: pl.DataFrame, old: State, times: Ints
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Mark what the added posts brought. What ended before them is no news, even if just found."""
    story, earlier = pl.col("story"), old.table("bursts")
    unused = old.run.get("unused", {}).get("story", 1)
    if old.store and old.only_corrected and not old.is_migrating:  # what was new still is
        before, stale = old.store.table("stories"), ~pl.col("new")
        first_new = min(before.filter("new")["story"], default=unused)
        new_story = (story >= first_new) & ~story.is_in(before.filter(stale)["story"].implode())
        new_burst = ~overlaps(bursts, old.store.table("bursts").filter(stale), "topic")
        return stories.with_columns(new=new_story), bursts.with_columns(new=new_burst)
    since = int(times[old.n_posts :].min(initial=np.iinfo(np.int64).max))
    recent = pl.col("end").dt.epoch("s") >= since // SECOND
    known = overlaps(bursts, bursts.clear() if earlier is None else earlier, "topic")
    return stories.with_columns(new=recent & (story >= unused)), bursts.with_columns(
        new=recent & ~known
    )


def _topic_table(
    themes: pl.DataFrame,
    events: pl.DataFrame,
    stories: pl.DataFrame,
    volumes: pl.DataFrame,
    earlier: pl.DataFrame | None,
) -> pl.DataFrame:
    """Return themes and events. An earlier event that has lost its posts keeps only its number."""
    themes = themes.with_columns(kind=pl.lit("theme"), theme="topic")
    events = events.drop("q_value").join(stories.select("story", "theme"), on="story")
    known = (
        []
        if earlier is None
        else [earlier.select("topic", "kind", label=pl.lit(""), words=pl.lit(""))]
    )
    sizes = volumes.group_by("topic").agg(
        posts=pl.col("count").sum(), volume=pl.col("posts").sort().cum_sum().last().round(1)
    )
    return (
        pl.concat([themes, events.with_columns(kind=pl.lit("event")), *known], how="diagonal")
        .unique("topic", keep="first")
        .join(sizes, on="topic", how="left")
        .with_columns(pl.col("posts", "volume").fill_null(0))
        .select("topic", "kind", "label", "posts", "words", "volume", "story", "theme")
        .sort("topic")
    )


def _theme_series(volumes: pl.DataFrame, topics: pl.DataFrame) -> pl.DataFrame:
    """Return each theme's own posts by bin, and those of its stories' bursts."""
    count, own = pl.col("count"), pl.col("topic") == pl.col("theme")
    return (
        volumes.join(topics.select("topic", "theme").drop_nulls(), on="topic")
        .group_by("theme", "bin")
        .agg(posts=count.filter(own).sum(), story_posts=count.filter(~own).sum())
        .sort("theme", "bin")
    )
