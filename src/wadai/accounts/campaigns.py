"""Campaigns: many accounts posting one text, or nearly, as their own. Their intent is unknown."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.accounts.sets import run_starts
from wadai.accounts.stored import StoredPosts
from wadai.core.arrays import Bools, Ints, distinct, in_order, sorted_pairs
from wadai.core.bins import DAY, MINUTE, as_times
from wadai.text.corpus import Corpus
from wadai.text.entities import URL
from wadai.text.near_copies import is_distinctive
from wadai.text.tokens import take_rows

FEWEST_ACCOUNTS = 10
LONGEST_PAUSE = 7 * DAY  # after which the same text is another campaign
# A content word is free if under FIXED of the posts have it. A mean post may have this many free
# words, or this share.
FIXED, FREE_WORDS, FREE_SHARE = 0.7, 2, 0.25
POSTS_READ = 100  # of a wave, to measure that
# Many who share a headline leave it as it is. A text was varied if its commonest form is rare.
COMMONEST_SHARE, FEWEST_VARIED = 0.1, 20

# A repost by hand names its source, and a quotation opens with its mark.
_CREDITED = r"""(?-u:\b)[RMQ]T\W{0,3}@|["“]@\w+:|^(?:@\w+\s+)*["“「『«]"""
# A form letter speaks for its sender or to its reader, and a headline seldom does.
_PERSONAL = r"(?-u:\b)(?:I|[Mm][ey]|[Ww]e|us|[Oo]ur|[Yy]our?|[Pp]lease)(?-u:\b)"
_PERSONAL += "|私[はがもた達]|僕|あなた|ください|ましょう|我们"
_BLOCK = 250_000  # posts


class Campaigns(NamedTuple):
    table: pl.DataFrame  # the largest first, numbered from 1, with the `row` of its first post
    shared_links: pl.DataFrame  # the same for headlines that were shared with a link
    accounts: pl.DataFrame  # a row for each campaign and account
    post_campaign: Ints  # −1 for none

    def with_stories(self, story: Ints) -> pl.DataFrame:
        """Return `table` with the `story` that holds most of each campaign's posts, if one does."""
        posts = np.flatnonzero(self.post_campaign >= 0)
        pairs = pl.DataFrame({"campaign": self.post_campaign[posts], "story": story[posts]})
        most = (
            pairs.group_by(pl.all())
            .len()
            .filter(2 * pl.col("len") > pl.sum("len").over("campaign"), pl.col("story") >= 0)
        )
        stories = most.select("campaign", pl.col("story").cast(pl.Int32))
        return self.table.join(stories, "campaign", "left", maintain_order="left")


def find_campaigns(
    corpus: Corpus, copy_of: Ints, counted: Bools, stored: StoredPosts, tz: str
) -> Campaigns:
    """Find campaigns among the `counted` posts. `copy_of` is each text's group of near-copies."""
    blocks = _much_copied(corpus, copy_of, counted)
    posts = pl.concat(_of_one_text(_waves(block), corpus) for block in blocks)
    text = pl.col("text")
    signs = stored.pick(
        posts["row"].to_numpy(),
        text.str.contains(_CREDITED).alias("credited"),
        text.str.contains(URL).alias("linked"),
        text.str.contains(_PERSONAL).alias("personal"),
        text.str.replace_all(rf"\s*{URL}\s*", "").hash().alias("variant"),
    )
    posts = _waves(posts.hstack(signs).filter(~pl.col("credited")))

    time, size = pl.col("time"), pl.len().cast(pl.Int64)
    is_varied = (size >= FEWEST_VARIED) & (pl.max("alike") <= COMMONEST_SHARE * size)
    waves = (
        posts.with_columns(alike=pl.len().over("wave", "variant"))
        .group_by("wave")
        .agg(
            row=pl.first("row"),
            onset=time.first(),
            end=time.last(),
            posts=size,
            accounts=pl.n_unique("account").cast(pl.Int64),
            variants=pl.n_unique("variant").cast(pl.Int64),
            half_minutes=((time.get(3 * size // 4) - time.get(size // 4)) / MINUTE).round(1),
            link_share=pl.mean("linked").round(3),
            is_link=(pl.mean("linked") > 0.5) & (pl.mean("personal") <= 0.5) & ~is_varied,
        )
        .sort(-pl.col("accounts"), "onset", "row")
    )
    waves = waves.with_columns(
        campaign=(pl.int_range(pl.len(), dtype=pl.Int32) + 1).over("is_link"),
        **{name: as_times(waves[name].to_numpy(), tz) for name in ("onset", "end")},
    )
    columns = "onset", "end", "posts", "accounts", "variants", "half_minutes", "link_share"
    links, waves = waves.filter("is_link"), waves.filter(~pl.col("is_link"))
    posts = posts.join(waves.select("wave", "campaign"), "wave")
    post_campaign = np.full(corpus.n_posts, -1, np.int32)
    post_campaign[posts["row"].to_numpy()] = posts["campaign"].to_numpy()
    return Campaigns(
        waves.select("campaign", *columns, "row"),
        links.select(*columns, "row"),
        _accounts(posts, corpus.accounts, tz),
        post_campaign,
    )


def _much_copied(corpus: Corpus, copy_of: Ints, counted: Bools) -> Iterator[pl.DataFrame]:
    """Yield the posts of some distinctive texts that were posted often, by `copy_of` and time."""
    groups, rows = _in_large_groups(corpus, copy_of, counted)
    often = groups[run_starts(groups)]
    is_wanted = np.zeros(corpus.n_texts, bool)
    is_wanted[often] = is_distinctive(corpus.pieces, often)
    cuts = distinct(np.searchsorted(groups, groups[_BLOCK::_BLOCK]))
    for group, row in zip(np.split(groups, cuts), np.split(rows, cuts), strict=True):
        group, row = group[is_wanted[group]], row[is_wanted[group]].astype(np.int64)
        yield pl.DataFrame(
            {"row": row, "copy_of": group, "time": corpus.time[row], "account": corpus.account[row]}
        )


def _in_large_groups(corpus: Corpus, copy_of: Ints, counted: Bools) -> tuple[Ints, Ints]:
    """Return the groups and rows of the own posts of groups that have enough, in that order."""
    is_own, group = counted & ~corpus.is_repost & (corpus.account >= 0), copy_of[corpus.text]
    is_large = np.bincount(group[is_own], minlength=corpus.n_texts) >= FEWEST_ACCOUNTS
    rows = in_order(corpus.time, np.flatnonzero(is_own & is_large[group]).astype(np.int32))
    groups, places = sorted_pairs(group[rows], np.arange(len(rows), dtype=np.int32))
    return groups, rows[places]


def _waves(posts: pl.DataFrame) -> pl.DataFrame:
    """Number each run of one text's posts that has no long pause; keep those of enough accounts."""
    time = posts["time"].to_numpy()
    pauses = np.cumsum(np.diff(time, prepend=time[:1]) > LONGEST_PAUSE)
    starts = run_starts(posts["copy_of"].to_numpy(), pauses)
    wave = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(time)))
    pairs = sorted_pairs(wave, posts["account"].to_numpy())
    accounts = np.bincount(pairs[0][run_starts(*pairs)])
    return posts.with_columns(wave=wave).filter(accounts[wave] >= FEWEST_ACCOUNTS)


def _of_one_text(posts: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
    """Leave out the waves that are a turn of phrase, which each post fills with other words."""
    starts = run_starts(posts["wave"].to_numpy())
    sizes = np.diff(starts, append=len(posts))
    n_read = np.minimum(sizes, POSTS_READ)
    wave = np.repeat(np.arange(len(n_read)), n_read)
    place = np.arange(len(wave)) - (n_read.cumsum() - n_read)[wave]
    rows = posts["row"].to_numpy()[starts[wave] + place * sizes[wave] // n_read[wave]]
    offsets, words = take_rows(corpus.offsets, corpus.words, corpus.text[rows])
    words, post = sorted_pairs(words, np.repeat(np.arange(len(rows)), np.diff(offsets)))
    held = run_starts(words, post)
    words, owners = words[held], wave[post[held]]
    firsts = run_starts(words, owners)
    shares = np.diff(firsts, append=len(words)) / n_read[owners[firsts]]
    length, free = (
        np.bincount(owners[firsts], s, len(n_read)) for s in (shares, shares * (shares < FIXED))
    )
    return posts.filter(np.repeat(free <= np.maximum(FREE_WORDS, FREE_SHARE * length), sizes))


def _accounts(posts: pl.DataFrame, names: pl.Series, tz: str) -> pl.DataFrame:
    rows = posts.group_by("campaign", "account").agg(pl.min("time"), posts=pl.len().cast(pl.Int64))
    rows = rows.sort("campaign", "time", "account")
    first_time = as_times(rows["time"].to_numpy(), tz)
    return rows.select(
        "campaign", user=names.gather(rows["account"]), posts="posts", first_time=first_time
    )
