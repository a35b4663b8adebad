"""Reading a result of format 1, which had no stories: each of its events is shown as one."""

import numpy as np
import polars as pl

from wadai.core.arrays import Ints


def story_labels(bursts: pl.DataFrame, post_rank: Ints) -> Ints:
    """Return each post's story, or −1, from its burst's rank."""
    return np.append(-1, _with_stories(bursts)["story"].fill_null(-1)).astype(np.int32)[post_rank]


def as_current(tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Return the tables with the columns of today. What format 1 did not measure is null."""
    from wadai.describe.stories import MOMENT_COLUMNS, STORY_COLUMNS  # slow to import

    unknown = {"headline": pl.String, "query": pl.String, "campaign_share": pl.Float64}
    bursts = _with_stories(tables["bursts"]).with_columns(
        **{name: pl.lit(None, dtype) for name, dtype in unknown.items()},
        onset="start",
        campaign=False,
    )
    events = bursts.drop_nulls("story").unique("story", keep="first", maintain_order=True)
    stories = events.with_columns(
        rank=pl.int_range(1, pl.len() + 1, dtype=pl.Int32),
        half_life_hours=pl.lit(None, pl.Float64),
        query_posts=pl.lit(None, pl.Int64),
        theme=pl.lit(None, pl.Int32),
        bursts=pl.lit(1, pl.Int64),
        moments=pl.lit(0, pl.Int64),
    )

    def by_story(name: str) -> pl.DataFrame:
        return (
            events.select("rank", "story")
            .join(tables[name], on="rank", maintain_order="left_right")
            .drop("rank")
        )

    topics = tables["topics"].join(
        events.select("topic", "story"), on="topic", how="left", maintain_order="left"
    )
    is_theme, volumes = pl.col("kind") == "theme", tables["volumes"]
    themes = volumes.join(topics.filter(is_theme), on="topic", how="semi", maintain_order="left")
    tables = tables | {"groups": tables["groups"].rename({"first_post": "first_time"})}
    return tables | {
        "bursts": bursts,
        "stories": stories.select(*STORY_COLUMNS, "new"),
        "moments": stories.clear().with_columns(moment="story").select(MOMENT_COLUMNS),
        "story_series": by_story("series"),
        "story_examples": by_story("examples").drop("topic"),
        "story_groups": by_story("groups").drop("label", "start"),
        "topics": topics.with_columns(volume="posts", theme=pl.when(is_theme).then("topic")),
        "volumes": volumes.with_columns(volume="posts"),
        "theme_series": themes.rename({"topic": "theme"}).with_columns(story_posts=0),
        "theme_groups": tables["theme_groups"].with_columns(favoured=False),
    }


def _with_stories(bursts: pl.DataFrame) -> pl.DataFrame:
    topic = pl.when(pl.col("kind") == "event").then("topic")
    return bursts.with_columns(story=topic.rank("dense").cast(pl.Int32))
