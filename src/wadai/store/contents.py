"""What a result folder holds: its tables, its posts and its model."""

import shutil
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wadai.codebook.tables import SCHEMAS
from wadai.core.errors import WadaiError
from wadai.core.folder import carry, readable
from wadai.store.categories import category_table
from wadai.store.first_format import as_current
from wadai.store.layout import BULK, ENTRIES, Store
from wadai.store.mentions import account_names
from wadai.store.ownership import refuse_to_lose_work, writing_result
from wadai.store.posts import EXPORTED, label_array, labelled_posts, pick_posts

if TYPE_CHECKING:
    from wadai.models.base import TopicModel


class StoredResult:
    """A result without its charts, which is all that a report needs.

    The tables are read at once. `posts`, `model` and `burst_posts` read from `folder` when asked.
    """

    stories: pl.DataFrame
    bursts: pl.DataFrame
    moments: pl.DataFrame
    topics: pl.DataFrame
    volumes: pl.DataFrame
    totals: pl.DataFrame
    story_series: pl.DataFrame
    series: pl.DataFrame
    theme_series: pl.DataFrame
    story_examples: pl.DataFrame
    examples: pl.DataFrame
    voices: pl.DataFrame
    story_groups: pl.DataFrame
    groups: pl.DataFrame
    theme_groups: pl.DataFrame
    group_curves: pl.DataFrame
    wording: pl.DataFrame
    coverage: pl.DataFrame
    carriers: pl.DataFrame
    top_posts: pl.DataFrame
    posters: pl.DataFrame
    campaigns: pl.DataFrame
    campaign_accounts: pl.DataFrame
    shared_links: pl.DataFrame
    tracked: pl.DataFrame
    tracked_bursts: pl.DataFrame
    codebook: pl.DataFrame
    categories: pl.DataFrame
    category_totals: pl.DataFrame
    category_words: pl.DataFrame
    category_seeds: pl.DataFrame
    category_stories: pl.DataFrame
    validation: pl.DataFrame
    corrected_shares: pl.DataFrame

    def __init__(self, folder: Path, temporary: object = None) -> None:
        self.folder, self._store = folder, Store(folder)
        self._temporary = temporary  # a folder that lasts as long as this object
        self.run: dict[str, Any] = self._store.read_run()
        self._store.verify(lambda name: not name.startswith(BULK))
        names = StoredResult.__annotations__
        tables = {name: self._store.table(name) for name in names if self._store.has_table(name)}
        if self.run["format_version"] == 1:
            tables = as_current(tables)
        for name in names:
            setattr(self, name, tables.get(name, pl.DataFrame(schema=SCHEMAS.get(name))))

    @property
    def posts(self) -> pl.LazyFrame:
        """Every post's id, time, user and labels; `.collect()` reads them."""
        self._check_unchanged()
        posts = labelled_posts(self._store, self.run["settings"]["tz"]).select(EXPORTED)
        return posts.collect().lazy() if self._temporary else posts  # it may outlive the folder

    @property
    def post_categories(self) -> pl.DataFrame:
        """A row for each post and category that it is in, with its probability."""
        self._check_unchanged()
        return category_table(self._store, "post_categories")

    @property
    def new_bursts(self) -> pl.DataFrame:
        """The bursts that the last update added; after a first run, all of them."""
        return self.bursts.filter("new")

    @cached_property
    def model(self) -> "TopicModel":
        """The fitted BTM or SparseLDA. Its topics are the themes, under the same numbers."""
        from wadai.themes.routes import model_class

        estimator: type[TopicModel] = model_class(self.run["settings"]["model"])
        return estimator.load(self._store.model_file)

    def burst_posts(self, rank: int) -> pl.DataFrame:
        """Return all the posts of a burst, earliest first, with how surely each belongs."""
        if not 1 <= rank <= len(self.bursts):
            raise WadaiError(f"There is no burst {rank}; this result has {len(self.bursts)}.")
        return self._posts_of("burst", rank)

    def story_posts(self, story: int) -> pl.DataFrame:
        """Return all the posts of a story, earliest first. `story` is its id, and not its rank."""
        if story not in self.stories["story"]:
            raise WadaiError(f"There is no story {story}; `stories` has their ids.")
        return self._posts_of("story", story)

    def _posts_of(self, label: str, number: int) -> pl.DataFrame:
        self._check_unchanged()
        rows = np.flatnonzero(label_array(self._store, label) == number)
        posts = pick_posts(self._store, self.run["settings"]["tz"], rows)
        return posts.sort("time", maintain_order=True)

    def account_names(self) -> pl.Series:
        """Return the name of every author and mentioned account: all that a private page lacks."""
        self._check_unchanged()
        self._store.verify()
        return account_names(self._store)

    def save(self, folder: str | PathLike[str], *, replace: bool = False) -> None:
        """Write the result into `folder`, in place of any earlier one. Other files there stay.

        An earlier result that has updates, topic names or hidden topics needs `replace`.
        """
        self._check_unchanged()
        self._store.verify()
        target = Path(folder).expanduser()
        if target.exists() and target.samefile(self.folder):
            return
        with writing_result(target) as draft:
            if not replace:
                refuse_to_lose_work(target)
            carry(self.folder / "store", draft / "store")
            for name in set(ENTRIES) - {"store"}:
                if (self.folder / name).exists():
                    shutil.copyfile(self.folder / name, draft / name)

    def _check_unchanged(self) -> None:
        if Store(readable(self.folder)).read_run() != self.run:
            raise WadaiError(
                f"{self.folder} has changed since it was opened; open it with wadai.load."
            )

    def __repr__(self) -> str:
        posts, stories = self.run["counts"]["posts"], len(self.stories)
        return f"<wadai.Result: {posts:,} posts, {stories:,} stories, {len(self.bursts):,} bursts>"


def locate(folder: str | PathLike[str]) -> Path:
    """Return a result's folder in full, ready to be read."""
    return readable(Path(folder).expanduser().absolute())
