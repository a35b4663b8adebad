"""What a job starts from: nothing, or the result that it is to update."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from wadai.arrays import Bools, Ints
from wadai.settings import Settings
from wadai.store import Store
from wadai.text.corpus import Corpus
from wadai.trends.bins import Bins
from wadai.trends.events import Events
from wadai.trends.routes import ROUTES
from wadai.trends.volumes import Assignment, with_times


def _no_posts() -> Bools:
    return np.zeros(0, bool)


@dataclass
class State:
    settings: Settings
    users: pl.DataFrame | None = None
    store: Store | None = None
    run: dict[str, Any] = field(default_factory=dict)
    corpus: Corpus | None = None
    model: Any = None
    events: Events = field(default_factory=lambda: Events.none(0))
    withdrawn: Bools = field(default_factory=_no_posts)  # deleted or replaced after being read
    counted: Bools = field(default_factory=_no_posts)  # in a bin: neither withdrawn nor strays

    @classmethod
    def read(cls, store: Store) -> Self:
        run = store.read_run()
        with store.reading("run.json"):
            settings = Settings(**run["settings"])
        state = cls(
            settings,
            store.table("users") if store.has_table("users") else None,
            store,
            run,
            Corpus.open(store.corpus_folder),
            ROUTES[settings.model].estimator().load(store.model_file),
            Events(store.table("events"), store.array("event"), store.array("event_share")),
            store.array("withdrawn"),
            store.array("counted"),
        )
        with store.reading("corpus"):
            if state.corpus and state.corpus.n_posts != state.n_posts:
                raise ValueError("the corpus does not match the posts")
        return state

    def write(self, store: Store, assignment: Assignment, post_rank: Ints, bins: Bins) -> None:
        """Write what `read` and `patch` need, but for the model, the corpus and run.json."""
        arrays = {
            "event": self.events.topic,
            "event_share": self.events.share,
            "withdrawn": self.withdrawn,
            "counted": self.counted,
            "topic": assignment.topic,
            "weight": assignment.weight,
            "burst": post_rank,
        }
        for name, array in arrays.items():
            store.write_array(name, array)
        store.write_table("events", self.events.table)
        store.write_table("volumes", with_times(assignment.volumes, bins))
        if assignment.hashtags is not None:
            store.write_table("hashtags", with_times(assignment.hashtags, bins))
        if self.users is not None:
            store.write_table("users", self.users)

    @property
    def n_posts(self) -> int:
        return len(self.counted)

    @property
    def chosen(self) -> list[str]:
        """The settings that the first run left to the data."""
        open_now = [name for name in ("topics", "bin") if getattr(self.settings, name) is None]
        return list(self.run.get("chosen", open_now))

    def table(self, name: str) -> pl.DataFrame | None:
        return self.store.table(name) if self.store else None

    def patch(
        self, fresh: Assignment, posts: Ints, n_posts: int, bins: Bins, start: int
    ) -> Assignment:
        """Lay `fresh`, which is of `posts` and of the bins from `start`, over what is stored."""
        store = self.store
        if store is None:
            return fresh
        topic, weight = (
            np.pad(store.array(name), (0, n_posts - self.n_posts)) for name in ("topic", "weight")
        )
        topic[posts], weight[posts] = fresh.topic, fresh.weight

        def patched(name: str, table: pl.DataFrame) -> pl.DataFrame:
            stored = store.table(name)
            at = bins.locate(stored["time"].dt.epoch("us").to_numpy())
            kept = stored.with_columns(bin=at).filter(pl.col("bin").is_between(0, start - 1))
            return pl.concat([kept.select(table.columns), table]).sort(
                "topic", "bin", maintain_order=True
            )

        hashtags = None if fresh.hashtags is None else patched("hashtags", fresh.hashtags)
        return Assignment(topic, weight, patched("volumes", fresh.volumes), hashtags)
