"""A finished analysis: its tables, its posts, its charts and its folder."""

import shutil
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wadai.errors import WadaiError
from wadai.folder import carry, readable, writing
from wadai.read.parquet import scan
from wadai.store import ENTRIES, Store

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from wadai.models.base import TopicModel


class Result:
    """The result of `analyze`, `update` or `load`. docs/results.md describes every table.

    The tables are read at once. `posts`, `model` and `burst_posts` read from `folder` when asked.
    """

    def __init__(self, folder: Path, temporary: object = None) -> None:
        self.folder, self._store = folder, Store(folder)
        self._temporary = temporary  # a folder that lasts as long as this object
        self.run: dict[str, Any] = self._store.read_run()
        self.bursts = self._store.table("bursts")
        self.topics = self._store.table("topics")
        self.volumes = self._store.table("volumes")
        self.totals = self._store.table("totals")
        self.series = self._store.table("series")
        self.examples = self._store.table("examples")
        self.voices = self._store.table("voices")
        self.groups = self._store.table("groups")
        self.theme_groups = self._store.table("theme_groups")
        self.tracked = self._store.table("tracked")
        self.tracked_bursts = self._store.table("tracked_bursts")

    @property
    def posts(self) -> pl.LazyFrame:
        """Every post's id, time, user, topic, weight and burst; `.collect()` reads them."""
        posts = scan(self.folder / "posts.parquet")
        return posts.collect().lazy() if self._temporary else posts  # it may outlive the folder

    @property
    def new_bursts(self) -> pl.DataFrame:
        """The bursts that the last update added; after a first run, all of them."""
        return self.bursts.filter("new")

    @cached_property
    def model(self) -> "TopicModel":
        """The fitted BTM or SparseLDA. Its topics are the themes, under the same numbers."""
        from wadai.trends.routes import ROUTES

        estimator: type[TopicModel] = ROUTES[self.run["settings"]["model"]].estimator()
        return estimator.load(self._store.model_file)

    def burst_posts(self, rank: int) -> pl.DataFrame:
        """Return all the posts of a burst, earliest first, with how surely each belongs."""
        if not 1 <= rank <= len(self.bursts):
            raise WadaiError(f"There is no burst {rank}; this result has {len(self.bursts)}.")
        self._check_unchanged()
        rows = np.flatnonzero(self._store.array("burst") == rank)
        posts = self._store.rows(rows).with_columns(weight=self._store.array("weight")[rows])
        local = pl.col("time").dt.convert_time_zone(self.run["settings"]["tz"])
        return posts.with_columns(local).sort("time", maintain_order=True)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the result into `folder`, in place of any earlier one. Other files there stay."""
        self._check_unchanged()
        with writing(Path(folder), ENTRIES) as draft:
            carry(self.folder / "store", draft / "store")
            for name in set(ENTRIES) - {"store"}:
                if (self.folder / name).exists():
                    shutil.copyfile(self.folder / name, draft / name)

    def plot_timeline(self) -> "Figure":
        """Chart the posts over time, with the top bursts labelled."""
        from wadai.report.notebook import timeline_chart

        return timeline_chart(self)

    def plot_topics(self, topics: Sequence[int] | None = None) -> "Figure":
        """Chart some topics over time; by default the largest themes."""
        from wadai.report.notebook import topic_chart

        return topic_chart(self, topics)

    def plot_burst(self, rank: int = 1) -> "Figure":
        """Chart a burst against its usual band."""
        from wadai.report.notebook import burst_chart

        return burst_chart(self, rank)

    def _check_unchanged(self) -> None:
        if Store(readable(self.folder)).read_run() != self.run:
            raise WadaiError(
                f"{self.folder} has changed since it was opened; open it with wadai.load."
            )

    def __repr__(self) -> str:
        posts, topics = self.run["counts"]["posts"], len(self.topics)
        return f"<wadai.Result: {posts:,} posts, {topics:,} topics, {len(self.bursts):,} bursts>"

    def _repr_html_(self) -> str:
        from wadai.report import summary_html

        return summary_html(self)


def load(folder: str | PathLike[str]) -> Result:
    """Open a result folder. Nothing in it is run as code."""
    return Result(readable(Path(folder).expanduser().absolute()))
