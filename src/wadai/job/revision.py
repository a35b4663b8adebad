"""What a job must redo of the result that it starts from. For a first run, that is everything."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints
from wadai.core.bins import Timeline, plausible
from wadai.job.state import State
from wadai.settings import Settings
from wadai.store.export import export_posts
from wadai.store.layout import Store
from wadai.stories.news import News
from wadai.text.corpus import Corpus
from wadai.themes.volumes import Assignment, with_times


@dataclass(frozen=True)
class Revision:
    """Stories are found anew each time. Themes' volumes are made again only in the `open` bins."""

    old: State
    settings: Settings  # with the size of bins chosen
    timeline: Timeline
    counted: Bools  # in a bin: not strays
    open: Bools  # by bin

    @classmethod
    def of(cls, old: State, corpus: Corpus) -> Self:
        counted = plausible(corpus.time, np.ones(corpus.n_posts, bool))
        settings = old.settings.with_bins(corpus.time[counted], old.chosen)
        timeline = Timeline.of(corpus.time, counted, str(settings.bin), settings.tz)
        is_open = np.full(len(timeline.bins), settings.bin != old.settings.bin or old.is_migrating)
        differs = counted != old.label("counted", corpus.n_posts)
        is_open[timeline.bins.locate(corpus.time[differs]).clip(0, len(is_open) - 1)] = True
        if old.erased_from is not None:
            is_open[timeline.bins.nearest(old.erased_from) :] = True
        return cls(old, settings, timeline, counted, is_open)

    def reopen(self, news: News) -> Self:
        """Open the bins in which a post has joined or left the events."""
        if self.open.all():
            return self
        moved = (news.event >= 0) != (self._earlier("event") >= 0)
        is_open = self.open.copy()
        is_open[self.timeline.post_bins[moved & self.counted]] = True
        return replace(self, open=is_open)

    def number(self, news: News, n_themes: int) -> News:
        """Give stories, events and moments the numbers that they had, or ones never used."""
        unused = self._unused(n_themes)
        earlier = {name: self._earlier(name.replace("event", "anchor")) for name in unused}
        story = self.old.number_stories(news.story, earlier["story"], unused.pop("story"))
        return replace(news.numbered(earlier, unused), story=story)

    def unused(self, numbered: News, n_themes: int) -> dict[str, int]:
        """Return the numbers that the next new story, event and moment get."""
        before = self._unused(n_themes).items()
        return {name: max(n, int(getattr(numbered, name).max()) + 1) for name, n in before}

    @property
    def open_bins(self) -> Ints:
        """Each post's bin if that bin is open, and else −1."""
        return np.where(
            np.append(self.open, False)[self.timeline.post_bins], self.timeline.post_bins, -1
        )

    @property
    def anchors(self) -> Ints:
        return self._earlier("anchor")

    def patch(self, assign: Callable[[Ints], Assignment], news: News) -> Assignment:
        """Give themes to the open bins' posts and any strays, and lay that over what is stored."""
        is_open = np.append(self.open, True)[self.timeline.post_bins]
        posts = np.flatnonzero(is_open & (news.event < 0)).astype(np.int32)
        fresh, store, n_posts = assign(posts), self.old.store, len(self.counted)
        topic, weight = self.old.label("topic", n_posts), self.old.label("weight", n_posts)
        weight = weight.astype(np.float32, copy=False)
        topic[posts], weight[posts] = fresh.topic, fresh.weight

        def patched(name: str, table: pl.DataFrame) -> pl.DataFrame:
            if store is None or self.open.all():
                return table
            stored = store.table(name)
            if "volume" in stored.columns:
                stored = stored.with_columns(posts="volume").filter(pl.col("volume") > 0)
            at = self.timeline.bins.locate(stored["time"].dt.epoch("us").to_numpy())
            is_theme = pl.col("topic") < (self.settings.topics or 0)
            kept = stored.with_columns(bin=at).filter(~np.append(self.open, True)[at], is_theme)
            both = pl.concat([kept.select(table.columns).cast(table.schema), table])
            return both.sort("topic", "bin", maintain_order=True)

        hashtags = None if fresh.hashtags is None else patched("hashtags", fresh.hashtags)
        return Assignment(topic, weight, patched("volumes", fresh.volumes), hashtags)

    def write(
        self, store: Store, news: News, assignment: Assignment, post_rank: Ints, campaign: Ints
    ) -> None:
        """Write the posts' labels, and the rest of what the next revision starts from."""
        bins = self.timeline.bins
        arrays = {
            "story": news.story,
            "event": news.event,
            "moment": news.moment,
            # The event that a post was last in, so that numbers and edits outlast a spell in none.
            "anchor": np.where(news.event >= 0, news.event, self.anchors),
            "campaign": campaign,
            "counted": self.counted,
            "topic": assignment.topic,
            "weight": assignment.weight,
            "burst": post_rank,
        }
        for name, array in arrays.items():
            store.write_array(name, array)
        volumes = assignment.volumes.select("topic", "bin", posts="count", volume="posts")
        store.write_table("volumes", with_times(volumes, bins))
        if assignment.hashtags is not None:
            store.write_table("hashtags", with_times(assignment.hashtags, bins))
        store.write_table("deletions", self.old.deletions.table())
        if self.old.users is not None:
            store.write_table("users", self.old.users)
        export_posts(store, bins.tz, arrays)

    def _unused(self, n_themes: int) -> dict[str, int]:
        return {"story": 1, "event": n_themes, "moment": 1, **self.old.run.get("unused", {})}

    def _earlier(self, name: str) -> Ints:
        if name not in self.old.labels:
            return np.broadcast_to(np.int32(-1), len(self.counted))
        return self.old.label(name, len(self.counted), fill=-1)
