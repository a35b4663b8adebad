"""What a job starts from: nothing, or the result that it is to update."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from wadai.core.arrays import Bools
from wadai.settings import Settings
from wadai.store.layout import Store
from wadai.stories.events import Events
from wadai.text.corpus import Corpus
from wadai.themes.routes import model_class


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
            model_class(settings.model).load(store.model_file),
            Events(store.table("events"), store.array("event"), store.array("event_share")),
            store.array("withdrawn"),
            store.array("counted"),
        )
        with store.reading("corpus"):
            if state.corpus and state.corpus.n_posts != state.n_posts:
                raise ValueError("the corpus does not match the posts")
        return state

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
