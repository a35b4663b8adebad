"""Which post each reply answers, and which each repost passes on."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.accounts.stored import StoredPosts
from wadai.core.arrays import Bools, Ints
from wadai.core.kernels import kernel
from wadai.text.corpus import Corpus
from wadai.text.kernels import frozen

FEWEST_WORDS = 3  # of a text that is to show whose post a repost repeats


class Links(NamedTuple):
    """For each post, other posts' places in the corpus, or −1."""

    parent: Ints
    original: Ints  # where the original was not collected, its first repost stands for it
    is_repost: Bools  # not so an "RT" by hand that answers or is answered: its counts are its own


def first_copies(corpus: Corpus, copy_of: Ints) -> Ints:
    """Return, for each post, the earliest of its text and near-copies; at a tie, not a repost."""
    return _earliest(copy_of[corpus.text], corpus.n_texts, corpus.time, corpus.is_repost)


def find_links(corpus: Corpus, first_copy: Ints, stored: StoredPosts) -> Links:
    """Follow ids. A repost without one repeats the first post of its text, if that is long."""
    parent, original = np.full((2, corpus.n_posts), -1, np.int32)
    reposts: Ints = np.flatnonzero(corpus.is_repost)
    texts = corpus.text[reposts]
    reposts = reposts[corpus.offsets[texts + 1] - corpus.offsets[texts] >= FEWEST_WORDS]
    original[reposts] = first_copy[reposts]
    links = [pl.col("reply_to"), pl.col("repost_of")]
    if not stored.select(*(link.count() for link in links)).to_numpy().any():
        return Links(parent, original, corpus.is_repost)

    named = stored.select(*(pl.when(link.is_not_null()).then(link.hash()) for link in links))
    ids = stored.select(pl.col("id").hash()).to_series().to_numpy()
    order = np.argsort(ids, kind="stable").astype(np.int32)
    ids = ids[order]

    def follow(column: pl.Series) -> tuple[Ints, Ints, Ints]:
        rows = column.is_not_null().arg_true().to_numpy()
        wanted = column.drop_nulls().to_numpy()
        distinct, same = np.unique(wanted, return_inverse=True)
        places = np.searchsorted(ids, distinct).clip(max=len(ids) - 1)
        return rows, np.where(ids[places] == distinct, order[places], -1)[same], same

    rows, found, _ = follow(named["reply_to"])
    is_repost, in_thread = corpus.is_repost.copy(), np.concatenate([rows, found[found >= 0]])
    parent[rows], original[in_thread], is_repost[in_thread] = found, -1, False
    rows, found, same = follow(named["repost_of"])
    original[rows] = np.where(
        found >= 0, found, rows[_earliest(same, len(rows), corpus.time[rows])]
    )
    parent[rows], is_repost[rows] = -1, True  # a repost of a reply may carry its link
    return Links(parent, original, is_repost)


def _earliest(group: Ints, n_groups: int, time: Ints, yields: Bools | None = None) -> Ints:
    """Return each item's group's earliest; at a tie, not one that `yields`."""
    first = np.full(n_groups, -1, np.int32)
    yields = np.zeros(len(group), bool) if yields is None else yields
    _find_first(frozen(group, np.int32), frozen(time, np.int64), frozen(yields, bool), first)
    return first[group]


@kernel
def _find_first(group: Ints, time: Ints, yields: Bools, first: Ints) -> None:
    for item, own in enumerate(group):
        best = first[own]
        if best < 0 or 2 * time[item] + yields[item] < 2 * time[best] + yields[best]:
            first[own] = item
