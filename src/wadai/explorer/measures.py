"""What the explorer says of any selection: its counts over time, bursts, groups and words."""

from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import polars as pl

from wadai.core.arrays import Floats, Ints
from wadai.core.bins import SECOND, Bins, Timeline
from wadai.describe.ranking import span_times
from wadai.describe.spans import count_series
from wadai.detect.choice import find_bursts
from wadai.detect.series import Counts
from wadai.read.limits import PART_POSTS
from wadai.report.data import bins_of
from wadai.report.details import MOST_GROUPS
from wadai.report.view import View
from wadai.store.ordering import Ordering
from wadai.store.selection import Posts, Selection
from wadai.text.query.syntax import Query, Term, parse

N_WORDS = 30
N_STORIES = 8


class Measures:
    def __init__(self, view: View) -> None:
        self.view, self.posts = view, Posts(view.result)
        self.ordering = Ordering(self.posts)
        self.series = lru_cache(32)(self._series)
        self._by_account = lru_cache(8)(self._count_by_account)

    def warm(self) -> None:
        """Read, check and compile all that the first list of posts and the first query need."""
        self.posts.read(np.arange(0, self.posts.corpus.n_posts, PART_POSTS // 2))
        self.series("wadai")
        self.ordering.page(Selection(query="wadai"), "typical", fold=False)

    def counts(self, selection: Selection, edges: list[int]) -> list[int]:
        """Count the selected posts between each edge, in seconds, and the next."""
        times = self.posts.corpus.time[self.posts.rows(selection)]
        bounds = np.array(edges, np.int64) * SECOND
        times = times[(bounds[0] <= times) & (times < bounds[-1])]
        counts: list[int] = np.histogram(times, bounds)[0].tolist()
        return counts

    def accounts(self, selection: Selection) -> int:
        return int(np.count_nonzero(self._by_account(selection)[:-1]))

    def summary(self, selection: Selection) -> dict[str, object]:
        rows, weights = self.posts.rows(selection), self.ordering.telling_words(selection)
        best = np.argsort(-weights, kind="stable")[: 2 * N_WORDS]
        best, corpus = best[weights[best] > 0], self.posts.corpus
        terms = [term.lower().split() for term in sought(selection.query)]
        asked = {word for words in terms for word in (*words, "_".join(words))}
        forms = zip(corpus.spellings.gather(best), corpus.vocabulary.gather(best), strict=True)
        sizes = np.bincount(self.posts.label("story")[rows] + 1)[1:]
        stories = pl.DataFrame({"story": np.arange(len(sizes)), "posts": sizes})
        stories = stories.filter(pl.col("posts") > 0).sort(-pl.col("posts"), "story")
        return {
            "posts": len(rows),
            "accounts": self.accounts(selection),
            "words": [word for word, key in forms if asked.isdisjoint((word, key))][:N_WORDS],
            "stories": stories.head(N_STORIES),
            "groups": self._groups(selection),
            "bursts": self.series(selection.query)["bursts"],
        }

    def _series(self, query: str | None) -> dict[str, object]:
        """Test a query's posts in the run's bins, as if the run had tracked it."""
        corpus, bins, settings = self.posts.corpus, self._bins, self.view.result.run["settings"]
        rows = self.posts.rows(Selection(query=query))
        rows = rows[self.posts.label("counted")[rows]]
        totals = self.view.result.totals.sort("time")["posts"].to_numpy()
        timeline = Timeline(bins, bins.locate(corpus.time[rows]), totals)
        posts: Floats = np.zeros((1, len(bins)))
        accounts = posts
        if len(rows):
            posts, accounts = count_series(timeline, np.zeros_like(rows), 1, corpus.account[rows])
        found = find_bursts(
            Counts(
                posts=posts,
                accounts=accounts,
                totals=totals,
                times=bins.times,
                covered=bins.covered,
            ),
            settings["detector"],
            false_discovery_rate=settings["false_discovery_rate"],
            min_posts=settings["min_burst_posts"],
        )
        curves = {"posts": posts, "expected": found.expected, "upper": found.upper}
        series = {name: np.nan_to_num(curve).round(2).tolist() for name, curve in curves.items()}
        return {
            "series": series | {"start": [int(bins.edges[0] // SECOND)]},
            "bursts": span_times(found.bursts, bins).select(
                "start", "peak", "end", pl.col("posts").cast(pl.Int64), "ratio"
            ),
        }

    @cached_property
    def _bins(self) -> Bins:
        return bins_of(self.view)

    def _count_by_account(self, selection: Selection) -> Ints:
        """Count the selected posts by account, with those of none last."""
        corpus = self.posts.corpus
        authors = corpus.account[self.posts.rows(selection)]
        return np.roll(np.bincount(authors + 1, minlength=len(corpus.accounts) + 1), -1)

    def _groups(self, selection: Selection) -> pl.DataFrame | None:
        """Compare each group's share of the selection with its share of all the span's posts."""
        if not self.posts.columns:
            return None
        own, every = self._by_account(selection), self._by_account(replace(selection, query=None))
        tables = []
        for column in self.posts.columns:
            posts, accounts, usual = (
                np.bincount(column.codes + 1, weights, len(column.groups) + 1)[1:].astype(np.int64)
                for weights in (own, own > 0, every)
            )
            table = pl.DataFrame({"group": column.groups, "posts": posts, "accounts": accounts})
            table = table.with_columns(
                column=pl.lit(column.column),
                share=posts / max(posts.sum(), 1),
                usual_share=usual / max(usual.sum(), 1),
            )
            tables.append(table.filter(posts > 0).sort(-pl.col("posts"), "group").head(MOST_GROUPS))
        return pl.concat(tables)


def sought(query: str | None) -> list[str]:
    """Return the words and phrases that a query looks for, and not those that it shuns."""

    def terms(tree: Query) -> list[str]:
        if isinstance(tree, Term):
            return (
                []
                if tree.kind in ("from", "repost")
                else [tree.text + "*" * (tree.kind == "prefix")]
            )
        return (
            [] if tree.operator == "not" else [text for part in tree.parts for text in terms(part)]
        )

    return terms(parse(query)) if query else []
