"""Taking deleted posts out of parts, with their copies, their reposts and the links to them."""

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.read.batch import LINKS
from wadai.read.deletions import Deletions, repost_keys, text_keys
from wadai.read.identity import COLUMNS
from wadai.read.log import DELETED, EDITED
from wadai.read.sieve import Sieve


def drop_deleted(
    old: list[Sieve], new: list[Sieve], notices: Deletions, unwanted: Ints, remembered: Deletions
) -> None:
    """Drop deleted posts and every copy of them, and add them to `remembered`.

    `unwanted` are rows of the old parts, end to end.
    """
    remembered.update(notices)
    found, times = Deletions(), []

    def delete(sieve: Sieve, posts: pl.DataFrame, reason: str) -> None:
        if len(posts):
            sieve.drop(posts["row"], reason)
            found.add_posts(posts, reason)
            times.append(posts["time"])

    start = 0
    for sieve in old if len(unwanted) else ():
        asked = np.isin(np.arange(start, start := start + len(sieve.keep)), unwanted)
        if asked.any():
            delete(sieve, sieve.kept(COLUMNS, asked), DELETED)
    for sieves, deletions in ((old, notices), (new, remembered)):
        for sieve in sieves if deletions else ():
            posts = sieve.kept(COLUMNS)
            for reason, matches in deletions.find(posts):
                delete(sieve, posts.filter(matches), reason)
    if times:  # another file may have had the same posts under other ids
        then = pl.col("time").is_in(pl.concat(times).implode())
        for sieve in old + new:
            if len(sieve.kept(["time"]).filter(then)):
                posts = sieve.kept(COLUMNS).filter(then)
                for reason, matches in found.find(posts):
                    if reason != EDITED:
                        sieve.drop(posts["row"].filter(matches), reason)
    remembered.update(found)
    if remembered.has("text"):
        _drop_reposts(old * found.has("text") + new, old + new, remembered)
    if remembered:
        _cut_links(old * bool(found or notices) + new, old + new, remembered)


def _cut_links(sieves: list[Sieve], everyone: list[Sieve], deletions: Deletions) -> None:
    """Drop the reposts that link to a deleted post, and have its replies lose their link.

    Files reuse ids, so a link stands while any post that stays has its id.
    """
    linking = []
    for sieve in sieves:
        posts = sieve.kept(list(LINKS)).unpivot(index="row").drop_nulls()
        linking.append(posts.filter(deletions.has_links(posts["value"])))
    if not any(map(len, linking)):
        return
    gone = pl.concat(linking)["value"].unique()
    for sieve in everyone:
        gone = gone.filter(~gone.is_in(sieve.kept(["id"])["id"].implode()))
    for sieve, posts in zip(sieves, linking, strict=True):
        cut = posts.filter(pl.col("value").is_in(gone.implode()))
        sieve.drop(cut.filter(variable="repost_of")["row"], DELETED)
        sieve.severed = cut.filter(variable="reply_to")["value"].unique().to_list()


def _drop_reposts(sieves: list[Sieve], everyone: list[Sieve], deletions: Deletions) -> None:
    """Drop the reposts of deleted texts, unless a post that stays has the same text."""
    copies = []
    for sieve in sieves:
        reposts = sieve.kept(["text", "is_repost"]).filter("is_repost")
        reposts = reposts.select("row", key=repost_keys(reposts["text"]))
        copies.append(reposts.filter(deletions.has_texts(reposts["key"])))
    if not any(map(len, copies)):
        return
    orphans = pl.concat(copies)["key"].unique()
    for sieve in everyone:
        originals = sieve.kept(["text", "is_repost"]).filter(~pl.col("is_repost"))
        orphans = orphans.filter(~orphans.is_in(text_keys(originals["text"]).implode()))
    for sieve, reposts in zip(sieves, copies, strict=True):
        sieve.drop(reposts.filter(pl.col("key").is_in(orphans.implode()))["row"], DELETED)
