"""A result as its reader asked to see it: with her names, and without what she has hidden."""

from collections.abc import Collection
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl

from wadai.core.errors import WadaiError
from wadai.store.contents import StoredResult
from wadai.store.edits import Edits

MOST_SHARES = 200  # points in a theme's chart


def check_topics(result: StoredResult, topics: Collection[int]) -> None:
    if unknown := set(topics) - set(result.topics["topic"]):
        raise WadaiError(
            f"This result has no topic {min(unknown)} to rename, hide or show; use numbers from "
            "topics.csv, in the options and in report.json."
        )


class View:
    def __init__(self, result: StoredResult, edits: Edits | None = None) -> None:
        self.result, self.edits = result, edits or Edits()
        names, hidden = self.edits.names, sorted(self.edits.hidden)
        check_topics(result, [*names, *hidden])
        self.width: str = result.run["settings"]["bin"]
        self.zone: str = result.run["settings"]["tz"]
        self.gaps = [  # in which a watch missed posts
            [datetime.fromisoformat(end).astimezone(ZoneInfo(self.zone)) for end in gap]
            for gap in result.run.get("gaps", [])
        ]

        is_hidden, is_theme = pl.col("topic").is_in(hidden), pl.col("kind") == "theme"
        name = pl.col("topic").replace_strict(names, default=None, return_dtype=pl.String)
        self.topics = result.topics.filter(~is_hidden).with_columns(
            label=name.fill_null(pl.col("label"))
        )
        self.themes = self.topics.filter(is_theme).sort("posts", "topic", descending=[True, False])

        # A story is named or hidden by a correction, or with the event that is most of its bursts.
        unmarked = pl.DataFrame(schema={"name": pl.String, "hidden": pl.Boolean})
        stories = pl.concat([result.stories, unmarked], how="diagonal")
        self.named_stories = stories["name"].count()
        posts = pl.col("posts")
        of_events = result.topics.group_by("story").agg(
            event_name=name.filter(2 * posts > posts.sum()).first(),
            event_hidden=2 * posts.filter(is_hidden).sum() > posts.sum(),
        )
        stories = stories.join(of_events, on="story", how="left").sort("rank")
        shown = ~pl.any_horizontal("hidden", "event_hidden").fill_null(False)
        self.hidden_stories = stories.filter("hidden")
        self.stories = stories.filter(shown).with_columns(name=pl.coalesce("name", "event_name"))
        in_view = pl.col("story").is_in(self.stories["story"].implode()).fill_null(True)
        self.moments = result.moments.filter(in_view)
        self.campaigns = result.campaigns.filter(in_view if len(result.campaigns) else False)
        # A theme bursts for a new reason each time, so its bursts keep their own labels.
        self.bursts = (
            result.bursts.filter(~is_hidden, in_view)
            .sort("rank")
            .with_columns(name=pl.when(~is_theme).then(name))
        )

    def timeline(self) -> pl.DataFrame:
        """Return each bin's `time`, its `posts`, and those of them `inside` a story."""
        totals = self.result.totals.sort("time")
        bins = totals["time"]
        spans = self.result.stories.select(
            "story",
            "end",
            start=bins.gather(bins.search_sorted(self.result.stories["onset"], "right") - 1),
        )
        inside = (
            self.result.story_series.join(spans, on="story")
            .filter(pl.col("time").is_between("start", "end"))
            .group_by("time")
            .agg(inside=pl.sum("posts"))
        )
        return totals.join(inside, on="time", how="left", maintain_order="left").with_columns(
            pl.min_horizontal(pl.col("inside").fill_null(0), "posts").round().cast(pl.Int64)
        )

    def shares(self, topics: pl.Series) -> tuple[str, pl.DataFrame]:
        """Return a width that keeps a chart legible, and each topic's `share` at every `time`."""
        totals, width, period = self.result.totals, self.width, pl.col("time")
        for wider in ("1d", "1w", "1mo", "1y"):
            periods = totals.select(period.n_unique()).item()
            merged = totals.select(pl.col("time").dt.truncate(wider).n_unique()).item()
            if periods > MOST_SHARES and 5 <= merged < periods:
                width, period = wider, pl.col("time").dt.truncate(wider)
        volumes = (
            self.result.volumes.filter(pl.col("topic").is_in(topics.implode()))
            .group_by(pl.col("topic").cast(topics.dtype), period)
            .agg(pl.col("posts").cast(pl.Float64).sum())
        )
        return width, (
            topics.to_frame("topic")
            .join(totals.group_by(period).agg(total=pl.sum("posts")), how="cross")
            .join(volumes, on=["topic", "time"], how="left")
            .select(
                "topic",
                "time",
                share=pl.when(pl.col("total") > 0).then(
                    pl.col("posts").fill_null(0) / pl.col("total")
                ),
            )
            .sort("topic", "time")
        )
