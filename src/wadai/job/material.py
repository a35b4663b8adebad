"""What several stages of a job draw on: the posts, their copies, and ways to read them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from wadai.accounts.campaigns import Campaigns, find_campaigns
from wadai.accounts.stored import StoredPosts
from wadai.core.arrays import Ints
from wadai.core.beside import beside
from wadai.core.bins import Timeline
from wadai.core.workers import Workers
from wadai.describe.bursts import Bursts
from wadai.describe.describer import SHOWN, Describer
from wadai.describe.stories import Stories
from wadai.job.memory import check_memory
from wadai.job.revision import Revision
from wadai.job.spread import Labels, Spread, find_spread
from wadai.settings import Settings
from wadai.store.layout import Store
from wadai.stories.news import News
from wadai.stories.stream import Stream
from wadai.text.corpus import Corpus
from wadai.text.near_copies import near_copies
from wadai.themes.volumes import Assignment

_IS_REPLY = pl.col("reply_to").is_not_null() | pl.col("text").str.starts_with("@")


@dataclass(frozen=True)
class Material:
    corpus: Corpus
    stored: StoredPosts
    copy_of: Ints
    campaigns: Campaigns
    timeline: Timeline
    workers: Workers

    @classmethod
    def of(
        cls, corpus: Corpus, store: Store, revision: Revision, workers: Workers
    ) -> tuple[Self, Describer]:
        """Return the describer apart, so that the job can let go of its large index."""
        timeline, tz = revision.timeline, revision.settings.tz
        check_memory(revision.settings, corpus.n_posts, len(timeline.bins))
        stored = StoredPosts(store.parts, workers)
        replies = beside(workers, stored.select, _IS_REPLY)
        copy_of = near_copies(corpus, workers)
        found = beside(workers, find_campaigns, corpus, copy_of, revision.counted, stored, tz)

        def read(rows: Ints) -> pl.DataFrame:
            return stored.pick(rows, *SHOWN).with_columns(pl.col("time").dt.convert_time_zone(tz))

        stream = Stream(corpus, revision.counted, copy_of, tz)
        is_reply, campaigns = replies().to_series().fill_null(False).to_numpy(), found()
        describer = Describer(
            stream, timeline, is_reply, campaigns.post_campaign >= 0, read, workers
        )
        return cls(corpus, stored, copy_of, campaigns, timeline, workers), describer

    def spread(
        self,
        news: News,
        assignment: Assignment,
        bursts: Bursts,
        stories: Stories,
        categories: pl.DataFrame | None,
        users: pl.DataFrame | None,
        settings: Settings,
    ) -> Spread:
        """Make the tables about accounts."""
        burst = np.where(bursts.post_rank > 0, bursts.post_rank, -1)
        theme = np.where(news.event >= 0, -1, assignment.topic)
        named = bursts.named | stories.named
        labels = Labels(news.story, burst, news.moment, theme, named, categories)
        found = self.timeline, self.copy_of, self.campaigns
        return find_spread(self.corpus, self.stored, labels, *found, users, settings, self.workers)
