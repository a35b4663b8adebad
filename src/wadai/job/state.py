"""What a job starts from: nothing, or the result that it is to update."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from wadai.codebook.definition import Codebook
from wadai.core.arrays import Array, Ints
from wadai.read.deletions import Deletions
from wadai.report.build import PAGES, own_pages
from wadai.settings import Settings
from wadai.store.categories import stored_codebook
from wadai.store.edits import Edits
from wadai.store.layout import FORMAT_VERSION, Store
from wadai.stories.news import inherit
from wadai.text.corpus import Corpus
from wadai.themes.routes import job_model_class


@dataclass
class State:
    settings: Settings
    users: pl.DataFrame | None = None
    store: Store | None = None
    run: dict[str, Any] = field(default_factory=dict)
    corpus: Corpus | None = None
    model: Any = None
    # Every stored array with an item for each post. Erasing shortens these, and not the files.
    labels: dict[str, Array] = field(default_factory=dict)
    edits: Edits = field(default_factory=Edits)
    pages: dict[str, bool] = field(default_factory=lambda: {PAGES[False]: False})  # if private
    deletions: Deletions = field(default_factory=Deletions)
    unwanted: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # rows to erase
    erased_from: int | None = None  # the time of the earliest post that this job has erased
    departed: pl.Series = field(default_factory=lambda: pl.Series(dtype=pl.String))  # their authors
    codebook: Codebook | None = None
    only_corrected: bool = False  # so the posts, their words and the finder's labels stand

    @classmethod
    def read(cls, store: Store) -> Self:
        run = store.read_run()
        store.verify()
        with store.reading("run.json"):
            settings = Settings(**{k: v for k, v in run["settings"].items() if k != "event_bin"})
        state = cls(
            settings,
            store.table("users") if store.has_table("users") else None,
            store,
            run,
            Corpus.open(store.corpus_folder),
            job_model_class(settings.model).load(store.model_file),
            {name: store.array(name) for name in store.array_names},
            Edits.read(store.folder),
            own_pages(store.folder),
            store.deletions(),
            codebook=stored_codebook(store),
        )
        with store.reading("store/corpus"):
            if len(state.labels["counted"]) != state.n_posts:
                raise ValueError("the corpus does not match the posts")
        return state

    @property
    def n_posts(self) -> int:
        return self.corpus.n_posts if self.corpus else 0

    @property
    def is_migrating(self) -> bool:
        return bool(self.run.get("format_version", FORMAT_VERSION) < FORMAT_VERSION)

    @property
    def chosen(self) -> list[str]:
        """The settings that the first run left to the data."""
        open_now = [name for name in ("topics", "bin") if getattr(self.settings, name) is None]
        return list(self.run.get("chosen", open_now))

    def label(self, name: str, n_posts: int, fill: int = 0) -> Array:
        """Return a copy of one of the `labels`, lengthened with `fill` for the new posts."""
        stored = self.labels.get(name, np.zeros(0, np.int32))
        return np.pad(stored, (0, n_posts - len(stored)), constant_values=fill)

    def number_stories(self, story: Ints, earlier: Ints, unused: int) -> Ints:
        """Give stories the numbers that they had. A watch has its alerts' numbers to add."""
        return inherit(story, earlier, unused)

    def table(self, name: str) -> pl.DataFrame | None:
        return self.store.table(name) if self.store else None
