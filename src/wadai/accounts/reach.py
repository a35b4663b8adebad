"""The posts and accounts that carried a story or a moment: those that others repost and answer."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.accounts.links import Links
from wadai.accounts.sets import PostSets
from wadai.accounts.stored import StoredPosts
from wadai.core.workers import Workers
from wadai.read.batch import COUNTS
from wadai.text.corpus import Corpus

N_POSTS = 5
N_ACCOUNTS = 10

_REACH = pl.col("reposts") + pl.col("replies")


class Carriers(NamedTuple):
    """Each table has the sets' `label`, and a `place` from 1."""

    posts: pl.DataFrame  # with each post's `row`
    accounts: pl.DataFrame
    posters: pl.DataFrame  # the accounts that merely posted most


def count_responses(corpus: Corpus, links: Links, stored: StoredPosts) -> pl.DataFrame:
    """Return each post's `author`, `reposts`, `replies` by others, `likes` and `followers`.

    Reposts are the platform's count, or those collected if they are more. A repost earns nothing,
    unless it stands for an original that is missing, whose author is then unknown.
    """
    given = stored.select(pl.col(COUNTS).clip(0, 2**31 - 1).cast(pl.Int32))
    reposts, likes = (
        given[name].fill_null(0).to_numpy(writable=True) for name in ("reposts", "likes")
    )
    rows = np.flatnonzero(links.original >= 0)
    for counts in reposts, likes:  # a repost shows its original's counts, as they were by then
        np.maximum.at(counts, links.original[rows], counts[rows])
    collected, replies = np.zeros((2, corpus.n_posts), np.int32)
    np.add.at(collected, links.original[rows], np.int32(1))
    earns = ~links.is_repost | (collected > 0)
    rows = np.flatnonzero(links.parent >= 0)
    writer = corpus.account[rows]
    rows = rows[(writer < 0) | (writer != corpus.account[links.parent[rows]])]
    np.add.at(replies, links.parent[rows], np.int32(1))
    return pl.DataFrame(
        {
            "author": np.where(links.is_repost, -1, corpus.account),
            "reposts": np.maximum(reposts, collected, dtype=np.int32) * earns,
            "replies": replies,
            "likes": likes * earns,
            "followers": given["followers"],
        }
    )


def find_carriers(
    sets: PostSets, corpus: Corpus, responses: pl.DataFrame, workers: Workers
) -> Carriers:
    """Rank each set's posts and accounts by reposts plus replies, and then by likes."""
    counts, account = pl.col("reposts", "replies", "likes"), pl.col("account")

    def rank(batch: PostSets) -> Carriers:
        posts = responses[batch.posts].with_columns(
            counts.cast(pl.Int64),
            label=batch.labels[batch.set_of_posts()],
            row=batch.posts,
            account=corpus.account[batch.posts],
        )
        posts = posts.with_columns(everyone=_REACH.sum().over("label"))
        accounts = (
            posts.filter(account >= 0)
            .with_columns(counts * (pl.col("author") >= 0))
            .group_by("label", "account")
            .agg(pl.len().alias("posts"), counts.sum(), pl.max("followers"), pl.first("everyone"))
            .with_columns(share=(_REACH / pl.col("everyone")).fill_nan(None).round(4))
        )
        was_noticed, order = _REACH + pl.col("likes") > 0, (-_REACH, -pl.col("likes"))
        carried, posted = (
            table.select(
                "label",
                "place",
                pl.lit(corpus.accounts).gather(account).alias("user"),
                pl.col("posts", "reposts", "replies", "likes", "followers").cast(pl.Int64),
                "share",
            )
            for table in (
                _best(accounts.filter(was_noticed), N_ACCOUNTS, *order, account),
                _best(accounts, N_ACCOUNTS, -pl.col("posts").cast(pl.Int64), account),
            )
        )
        posts = _best(posts.filter(was_noticed), N_POSTS, *order, pl.col("row"))
        posts = posts.select("label", "place", "row", "author", counts)
        return Carriers(posts, carried, posted)

    return Carriers(*map(pl.concat, zip(*workers.here.map(rank, sets.batches()), strict=True)))


def _best(rows: pl.DataFrame, n: int, *order: pl.Expr) -> pl.DataFrame:
    place = pl.int_range(1, pl.len() + 1, dtype=pl.Int32).over("label")
    return rows.sort("label", *order).with_columns(place=place).filter(pl.col("place") <= n)
