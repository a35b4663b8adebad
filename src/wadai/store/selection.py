"""The one way to select a result's posts: for `wadai posts`, the explorer and the report."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from wadai.accounts.columns import Grouping, groupings
from wadai.accounts.names import account_key
from wadai.core.arrays import Array, Bools, Ints
from wadai.core.bins import as_times
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.read.filters import conditions
from wadai.read.options import ReadOptions, suggestion
from wadai.read.parts import scan_posts
from wadai.store.contents import StoredResult
from wadai.store.layout import Store
from wadai.store.posts import LABELS, label_array
from wadai.text.corpus import Corpus
from wadai.text.near_copies import near_copies
from wadai.text.query.search import Search

FEW = 8  # posts of a part that are quicker to read one by one


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Conditions that a post must all meet. `wadai.select_posts` describes each."""

    story: int | None = None
    burst: int | None = None
    moment: int | None = None
    theme: int | None = None
    theme_stories: int | None = None
    category: str | None = None
    campaign: int | None = None
    in_story: bool = False
    group: str | None = None
    user: str | None = None
    query: str | None = None
    since: str | None = None
    until: str | None = None
    copies: int | None = None


class Posts:
    """A result's posts. What is read of them is kept, so keep one of these for many selections."""

    def __init__(self, result: StoredResult) -> None:
        self.result, self.store = result, Store(result.folder)
        self.zone: str = result.run["settings"]["tz"]
        self.workers = Workers()
        self.label: Callable[[str], Array] = cache(lambda name: label_array(self.store, name))
        self.rows: Callable[[Selection], Ints] = lru_cache(4)(self._rows)
        self._matches = lru_cache(8)(self._find)
        self._scan = cache(self._verified)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        vars(self).clear()  # Windows cannot move a file that is still mapped

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus.open(self.store.corpus_folder)

    @cached_property
    def search(self) -> Search:
        self.store.verify(lambda name: name.startswith("store/corpus/"))
        return Search.of_corpus(self.corpus, self.store.parts, self.workers)

    @cached_property
    def copy_of(self) -> Ints:
        """Number the distinct texts so that near-copies are alike."""
        return near_copies(self.corpus, self.workers)

    @cached_property
    def columns(self) -> list[Grouping]:
        users = self.store.table("users") if self.store.has_table("users") else None
        return groupings(self.corpus.accounts, users)

    def read(self, rows: Ints) -> pl.DataFrame:
        """Return some posts, in the order of `rows`, as they were read and with their labels."""
        wanted, places = np.unique(rows, return_inverse=True)
        cuts, parts = np.searchsorted(wanted, self._starts), self.store.parts
        scans = [scan_posts(parts[0]).clear()]
        for i in np.flatnonzero(np.diff(cuts)):
            own, part = wanted[cuts[i] : cuts[i + 1]] - self._starts[i], self._scan(parts[i])
            if len(own) <= FEW:
                scans += [part.slice(row, 1) for row in own.tolist()]
            else:
                first, n = int(own[0]), int(own[-1] - own[0]) + 1
                scans.append(part.slice(first, n).select(pl.all().gather(own - first)))
        with self.store.reading("store/posts"):
            posts = pl.concat(self.workers.map(pl.LazyFrame.collect, scans), how="diagonal")
        labels = pl.DataFrame({name: self.label(name)[rows] for name in LABELS})
        return (
            posts[places]
            .hstack(labels)
            .with_columns(
                pl.col("time").dt.convert_time_zone(self.zone),
                pl.col("burst").replace(0, None),
                pl.col("story", "moment", "campaign").replace(-1, None),
            )
        )

    @cached_property
    def _starts(self) -> Ints:
        sizes = pl.concat(scan_posts(part).select(pl.len()) for part in self.store.parts)
        return np.cumsum([0, *sizes.collect().to_series()])

    def _verified(self, part: Path) -> pl.LazyFrame:
        self.store.verify(lambda name: self.store.folder / name == part)
        return scan_posts(part)

    def _find(self, query: str) -> Bools:
        return next(self.search.matches([query]))

    def _rows(self, selection: Selection) -> Ints:
        """Return the selected posts, in the order read."""
        self._check(selection)
        kept = np.ones(self.corpus.n_posts, bool)
        for condition in self._conditions(selection):
            kept &= condition
        return np.flatnonzero(kept).astype(np.int32)

    def _conditions(self, asked: Selection) -> Iterator[Bools]:
        corpus = self.corpus
        if self._withdrawn is not None:
            yield ~self._withdrawn
        for name in ("story", "burst", "moment", "campaign"):
            if (number := getattr(asked, name)) is not None:
                yield self.label(name) == number
        if asked.theme is not None:
            yield (self.label("topic") == asked.theme) & self.label("counted")
        if asked.theme_stories is not None:
            events = self.result.topics.filter(kind="event", theme=asked.theme_stories)["topic"]
            yield np.isin(self.label("topic"), events.to_numpy())
        if asked.category is not None:
            yield self._in_category(asked.category)
        if asked.in_story:
            yield self.label("story") >= 0
        if asked.group is not None:
            yield self._members(asked.group)[corpus.account]
        if asked.user is not None:
            named = self._account_keys == account_key(pl.Series([asked.user]))[0]
            if not named.any():
                raise WadaiError(
                    f"There is no account {asked.user!r}; posts.parquet has the names."
                )
            yield np.append(named, False)[corpus.account]
        if asked.copies is not None:
            yield (self.copy_of == asked.copies)[corpus.text]
        span = ReadOptions(tz=self.zone, since=asked.since, until=asked.until)
        for within in conditions(span).values():
            yield as_times(corpus.time, "UTC").to_frame().select(within).to_series().to_numpy()
        if asked.query is not None:
            yield self._matches(asked.query)

    @cached_property
    def _withdrawn(self) -> Bools | None:
        """Format 1 kept the rows of deleted posts."""
        return self.label("withdrawn") if "withdrawn" in self.store.array_names else None

    @cached_property
    def _account_keys(self) -> pl.Series:
        return account_key(self.corpus.accounts)

    def _in_category(self, category: str) -> Bools:
        if category not in (names := self.result.codebook["category"].to_list()):
            hint = suggestion(category, names) if names else "the result has no codebook"
            raise WadaiError(f"There is no category {category!r}; {hint}.")
        inside = np.zeros(self.corpus.n_posts, bool)
        inside[self._categories.filter(category=category)["row"].to_numpy()] = True
        return inside

    @cached_property
    def _categories(self) -> pl.DataFrame:
        return self.store.table("verdicts").filter("member").select("row", "category")

    def _members(self, group: str) -> Bools:
        """Say which accounts are in a group, given as `column=value`."""
        for column in self.columns:
            names = (column.column + "=" + column.groups).to_list()
            if group in names:
                return np.asarray(column.codes == names.index(group))
        known = [f"{column.column}={name}" for column in self.columns for name in column.groups]
        hint = suggestion(group, known) if known else "groups come from `wadai run --users`"
        raise WadaiError(f"There is no group {group!r}; {hint}.")

    def _check(self, asked: Selection) -> None:
        result, themes = self.result, self.result.topics.filter(kind="theme")
        for name, number, table, column, file in (
            ("story", asked.story, result.stories, "story", "stories"),
            ("burst", asked.burst, result.bursts, "rank", "bursts"),
            ("moment", asked.moment, result.moments, "moment", "moments"),
            ("campaign", asked.campaign, result.campaigns, "campaign", "campaigns"),
            ("theme", asked.theme, themes, "topic", "topics"),
            ("theme", asked.theme_stories, themes, "topic", "topics"),
        ):
            if number is not None and number not in (table[column].to_list() if len(table) else ()):
                raise WadaiError(
                    f"There is no {name} {number}; use one from the column {column} of {file}.csv."
                )
