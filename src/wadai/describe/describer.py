"""All that the tables say of any labelled sets of posts: stories, bursts or moments."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints, distinct, in_order, mask_of
from wadai.core.best import best_of_groups
from wadai.core.bins import DAY, MINUTE, SECOND, Timeline, as_times, usual_span
from wadai.core.workers import Workers
from wadai.describe.headlines import choose_headlines
from wadai.describe.labels import label
from wadai.describe.levels import measure_levels, series_around
from wadai.describe.portraits import portray, typical_sayings
from wadai.stories.onsets import find_onsets
from wadai.stories.queries import usual_shares
from wadai.stories.rules import Groups
from wadai.stories.stream import Stream

N_EXAMPLES = 4
N_VOICES = 10
SHOWN = ("id", "time", "user", "text", "url")


class Described(NamedTuple):
    """Tables with the column `key`, which holds the labels that were given."""

    table: pl.DataFrame
    examples: pl.DataFrame  # each set's first post and examples
    voices: pl.DataFrame  # its most active accounts
    series: pl.DataFrame
    named: Bools  # by post: it matches its set's query, and is not before the onset


@dataclass(frozen=True)
class Describer:
    stream: Stream
    timeline: Timeline
    is_reply: Bools
    in_campaign: Bools
    read: Callable[[Ints], pl.DataFrame]  # the `SHOWN` columns of some posts
    workers: Workers

    def __call__(self, labels: Ints, window: int = DAY, *, dated: bool = False) -> Described:
        """Describe each label's posts. Unless they are `dated`, some may precede the onset."""
        stream, corpus = self.stream, self.stream.corpus
        rows, keys, group, groups = self._sets(labels)
        portraits = portray(stream, groups, window, self.workers)
        named, onsets = portraits.named, portraits.named.spans[:, 0]
        if not dated:
            onsets = find_onsets(
                named, usual_shares(stream, portraits.queries, stream.earlier(groups.spans))
            )
        is_named = mask_of(named.members[named.members >= onsets[named.labels]], len(stream))
        posts = pl.DataFrame(
            {
                "group": group,
                "row": rows,
                "place": stream.place[rows],
                "time": corpus.time[rows],
                "bin": self.timeline.post_bins[rows],
                "wording": stream.wording(rows),
                "is_repost": corpus.is_repost[rows],
                "is_reply": self.is_reply[rows],
                "in_campaign": self.in_campaign[rows],
            }
        )
        cells = posts.group_by("group", "bin").len("posts").sort("group", "bin")
        voices = _voices(group, corpus.account[rows])
        typical = portraits.typical.filter(
            portraits.typical["place"].to_numpy() >= onsets[portraits.typical["group"]]
        )
        firsts = pl.DataFrame({"group": np.arange(len(keys)), "place": onsets.astype(np.int32)})
        chosen = self._read(pl.concat([firsts, typical]), posts)
        firsts, typical = chosen.head(len(keys)), chosen.slice(len(keys))
        examples = typical.filter(pl.int_range(pl.len()).over("group") < N_EXAMPLES)
        headlines = choose_headlines(pl.concat([typical, firsts]), portraits.table)
        table = (
            pl.concat(
                [
                    portraits.table,
                    _counts(posts, cells, voices),
                    measure_levels(stream, groups, portraits.queries, self.timeline.bins),
                    firsts.select(first_post="id", onset=pl.col("time").dt.truncate("1m")),
                ],
                how="horizontal",
            )
            .join(headlines, on="group", how="left", maintain_order="left")
            .with_columns(
                label=labels_from(portraits.table, typical),
                ongoing=pl.col("end") >= self.timeline.bins.nearest(usual_span(stream.time)[1]),
            )
        )
        last = table["last"].to_numpy() // MINUTE * MINUTE + MINUTE - SECOND
        tables = (
            table.with_columns(last=as_times(last, stream.tz)),
            pl.concat(
                [
                    firsts.with_columns(role=pl.lit("first")),
                    examples.with_columns(role=pl.lit("example")),
                ]
            ),
            voices.select("group", user=corpus.accounts.gather(voices["account"]), posts="posts"),
            series_around(stream, table, cells, portraits.queries, self.timeline),
        )
        table, examples, voices, series = (
            some.with_columns(key=pl.Series(keys).gather(some["group"])).drop("group")
            for some in tables
        )
        naming = mask_of(rows[is_named[stream.place[rows]]], corpus.n_posts)
        return Described(table, examples, voices, series, naming)

    def examples(self, labels: Ints, words: Ints) -> pl.DataFrame:
        """Return `key` and typical posts for labels that are rows of `words`."""
        rows, keys, group, groups = self._sets(labels)
        typical = typical_sayings(self.stream, groups, words[keys])
        typical = typical.filter(pl.int_range(pl.len()).over("group") < N_EXAMPLES)
        posts = pl.DataFrame({"group": group, "row": rows, "place": self.stream.place[rows]})
        chosen = self._read(typical, posts)
        return chosen.with_columns(key=pl.Series(keys).gather(chosen["group"])).drop("group")

    def _sets(self, labels: Ints) -> tuple[Ints, Ints, Ints, Groups]:
        """Return the labelled posts by time, the labels, each post's group, and the sayings."""
        rows: Ints = np.flatnonzero((labels >= 0) & (self.stream.place >= 0)).astype(np.int32)
        rows = in_order(self.stream.corpus.time, rows)
        keys = np.flatnonzero(np.bincount(labels[rows])).astype(np.int32)
        group = np.searchsorted(keys, labels[rows])
        pairs = distinct(group << 32 | self.stream.place[rows])
        ends = np.searchsorted(pairs, np.arange(len(keys) + 1) << 32)
        return rows, keys, group, Groups(ends, pairs.astype(np.int32))

    def _read(self, sayings: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
        """Return `group` and the first of each saying's posts that is in that group."""
        on = ["group", "place"]
        firsts = posts.join(sayings, on=on, how="semi", maintain_order="left")
        firsts = firsts.unique(on, keep="first")
        rows = sayings.join(firsts, on=on, maintain_order="left")
        return rows.select("group").hstack(self.read(rows["row"].to_numpy()))


def labels_from(words: pl.DataFrame, examples: pl.DataFrame, key: str = "group") -> pl.Series:
    """Label each row from its `words`, and from the examples that share its `key`."""
    texts = examples.group_by(key).agg(pl.col("text").head(N_EXAMPLES))
    rows = words.join(texts, on=key, how="left", maintain_order="left")["words", "text"].rows()
    return pl.Series([label(some.split(), said or ()) for some, said in rows], dtype=pl.String)


def _voices(group: Ints, account: Ints) -> pl.DataFrame:
    """Return each group's most active accounts, with their `posts` and its number of `accounts`."""
    pairs, posts = np.unique((group << 32 | account)[account >= 0], return_counts=True)
    group, accounts = pairs >> 32, np.bincount(pairs >> 32)
    best = best_of_groups(group, posts, N_VOICES)
    columns = group[best], (pairs[best] & 0xFFFFFFFF), posts[best], accounts[group[best]]
    return pl.DataFrame(columns, ["group", "account", "posts", "accounts"], orient="col")


def _counts(posts: pl.DataFrame, cells: pl.DataFrame, voices: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each group: its sizes, its bins, and the shares that lower its rank."""
    at, n = pl.col("bin").cast(pl.Int64), pl.col("posts")
    sizes = posts.group_by("group").agg(
        posts=pl.len().cast(pl.Int64),
        last=pl.col("time").max(),
        copied_share=1 - pl.col("wording").filter(~pl.col("is_repost")).n_unique() / pl.len(),
        reply_share=pl.col("is_reply").mean(),
        campaign_share=pl.col("in_campaign").mean(),
    )
    bins = cells.group_by("group").agg(start=at.first(), peak=at.get(n.arg_max()), end=at.last())
    loudest = voices.group_by("group").agg(pl.col("accounts").first(), loudest_share=n.first())
    table = sizes.join(bins, on="group").join(loudest, on="group", how="left").sort("group")
    return table.with_columns(pl.col("loudest_share") / n).drop("group")
