"""What a job must redo of the result that it starts from. For a first run, that is everything."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints
from wadai.core.bins import Timeline, plausible
from wadai.job.state import State
from wadai.settings import Settings
from wadai.store.layout import Store
from wadai.stories.events import Events
from wadai.text.corpus import Corpus
from wadai.themes.volumes import Assignment, with_times


@dataclass(frozen=True)
class Revision:
    old: State
    settings: Settings  # with the sizes of bins chosen
    timeline: Timeline
    counted: Bools  # in a bin: not strays
    changed: int  # what is stored of the time before this still holds

    @classmethod
    def of(cls, old: State, corpus: Corpus) -> Self:
        counted = plausible(corpus.time, np.ones(corpus.n_posts, bool))
        settings = old.settings.with_bins(corpus.time[counted], old.chosen)
        timeline = Timeline.of(corpus.time, counted, str(settings.bin), settings.tz)
        differs = counted != old.label("counted", corpus.n_posts)
        changed = int(corpus.time.min(where=differs, initial=timeline.bins.last))
        if old.erased_from is not None:
            changed = min(changed, old.erased_from)
        if (settings.bin, settings.event_bin) != (old.settings.bin, old.settings.event_bin):
            changed = timeline.bins.first
        return cls(old, settings, timeline, counted, changed)

    def back_to(self, time: int) -> Self:
        return replace(self, changed=time)

    @property
    def first_bin(self) -> int:
        return self.timeline.bins.nearest(self.changed)

    @property
    def open_bins(self) -> Ints:
        """Each post's bin if that bin's volumes must be made again, and else −1."""
        return self.timeline.since(self.first_bin)

    @property
    def open_posts(self) -> Ints:
        """The posts of those bins, and any other new ones."""
        is_open = self.timeline.post_bins >= self.first_bin
        is_open[self.old.n_posts :] = True
        return np.flatnonzero(is_open).astype(np.int32)

    @property
    def anchors(self) -> Ints:
        return self.old.label("anchor", len(self.counted), fill=-1)

    def patch(self, fresh: Assignment) -> Assignment:
        """Lay `fresh`, which is of the open posts and bins, over what is stored."""
        store, posts = self.old.store, self.open_posts
        if store is None:
            return fresh
        topic, weight = (self.old.label(name, len(self.counted)) for name in ("topic", "weight"))
        topic[posts], weight[posts] = fresh.topic, fresh.weight

        def patched(name: str, table: pl.DataFrame) -> pl.DataFrame:
            stored = store.table(name)
            at = self.timeline.bins.locate(stored["time"].dt.epoch("us").to_numpy())
            kept = stored.with_columns(bin=at).filter(
                pl.col("bin").is_between(0, self.first_bin - 1)
            )
            return pl.concat([kept.select(table.columns), table]).sort(
                "topic", "bin", maintain_order=True
            )

        hashtags = None if fresh.hashtags is None else patched("hashtags", fresh.hashtags)
        return Assignment(topic, weight, patched("volumes", fresh.volumes), hashtags)

    def write(self, store: Store, events: Events, assignment: Assignment, post_rank: Ints) -> None:
        """Write what the next revision starts from, but for the model, the corpus and run.json."""
        bins = self.timeline.bins
        arrays = {
            "event": events.topic,
            "event_share": events.share,
            # The event that a post was last in, so that edits outlast a spell in none.
            "anchor": np.where(events.sure, events.topic, self.anchors),
            "counted": self.counted,
            "topic": assignment.topic,
            "weight": assignment.weight,
            "burst": post_rank,
        }
        for name, array in arrays.items():
            store.write_array(name, array)
        store.write_table("events", events.table)
        store.write_table("volumes", with_times(assignment.volumes, bins))
        if assignment.hashtags is not None:
            store.write_table("hashtags", with_times(assignment.hashtags, bins))
        store.write_table("deletions", self.old.deletions.table())
        if self.old.users is not None:
            store.write_table("users", self.old.users)
