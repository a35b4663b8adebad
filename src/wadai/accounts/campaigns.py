"""Campaigns: many accounts posting one text, or nearly, as their own. Their intent is unknown."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.accounts.sets import run_starts
from wadai.accounts.stored import StoredPosts
from wadai.core.arrays import Bools, Ints
from wadai.core.bins import DAY, MINUTE, as_times
from wadai.text.corpus import Corpus
from wadai.text.entities import URL
from wadai.text.near_copies import is_distinctive

FEWEST_ACCOUNTS = 10
LONGEST_PAUSE = 7 * DAY  # after which the same text is another campaign
# People who share a headline mostly leave it as it is. Posts that nearly all differ were varied.
VARIED_SHARE, FEWEST_VARIED = 0.9, 20

# A repost by hand names its source, and a quotation opens with its mark.
_CREDITED = r"""(?-u:\b)[RMQ]T\W{0,3}@|["“]@\w+:|^(?:@\w+\s+)*["“「『«]"""
# A form letter speaks for its sender or to its reader, and a headline seldom does.
_PERSONAL = r"(?-u:\b)(?:I|[Mm][ey]|[Ww]e|us|[Oo]ur|[Yy]our?|[Pp]lease)(?-u:\b)"
_PERSONAL += "|私[はがもた達]|僕|あなた|ください|ましょう|我们"
_BLOCK = 100_000  # texts


class Campaigns(NamedTuple):
    table: pl.DataFrame  # the largest first, numbered from 1
    shared_links: pl.DataFrame  # the same for headlines that were shared with a link
    accounts: pl.DataFrame  # a row for each campaign and account
    post_campaign: Ints  # −1 for none

    def share_of(self, label: Ints) -> pl.DataFrame:
        """Return each `label`, such as a story, with the share of its posts in campaigns."""
        posts = np.bincount(label + 1, minlength=1)[1:]
        copies = np.bincount(label[self.post_campaign >= 0] + 1, minlength=len(posts) + 1)[1:]
        used = np.flatnonzero(posts)
        shares = (copies[used] / posts[used]).round(3)
        return pl.DataFrame({"label": used.astype(np.int32), "campaign_share": shares})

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
    posts = _waves(_much_copied(corpus, copy_of, counted))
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
    is_varied = (size >= FEWEST_VARIED) & (pl.n_unique("variant") >= VARIED_SHARE * size)
    waves = (
        posts.group_by("wave")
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
    firsts = stored.pick(waves["row"].to_numpy(), "text", pl.col("id").alias("first_post"))
    waves = waves.hstack(firsts).with_columns(
        campaign=(pl.int_range(pl.len(), dtype=pl.Int32) + 1).over("is_link"),
        **{name: as_times(waves[name].to_numpy(), tz) for name in ("onset", "end")},
    )
    columns = "text", "onset", "end", "posts", "accounts", "variants", "half_minutes", "link_share"
    links, waves = waves.filter("is_link"), waves.filter(~pl.col("is_link"))
    posts = posts.join(waves.select("wave", "campaign"), "wave")
    post_campaign = np.full(corpus.n_posts, -1, np.int32)
    post_campaign[posts["row"].to_numpy()] = posts["campaign"].to_numpy()
    return Campaigns(
        waves.select("campaign", *columns, "first_post"),
        links.select(*columns, "first_post"),
        _accounts(posts, corpus.accounts, tz),
        post_campaign,
    )


def _much_copied(corpus: Corpus, copy_of: Ints, counted: Bools) -> pl.DataFrame:
    """Return the posts of each distinctive text that was posted often, by `copy_of` and time."""
    rows = np.flatnonzero(counted & ~corpus.is_repost & (corpus.account >= 0))
    group = copy_of[corpus.text[rows]]
    is_wanted = np.bincount(group, minlength=corpus.n_texts) >= FEWEST_ACCOUNTS
    often = np.flatnonzero(is_wanted)
    for start in range(0, len(often), _BLOCK):
        texts = often[start : start + _BLOCK]
        is_wanted[texts] = is_distinctive(corpus, texts)
    rows, group = rows[is_wanted[group]], group[is_wanted[group]]
    posts = {
        "row": rows,
        "copy_of": group,
        "time": corpus.time[rows],
        "account": corpus.account[rows],
    }
    return pl.DataFrame(posts).sort("copy_of", "time", "row")


def _waves(posts: pl.DataFrame) -> pl.DataFrame:
    """Number each run of one text's posts that has no long pause; keep those of enough accounts."""
    time = posts["time"].to_numpy()
    pauses = np.cumsum(np.diff(time, prepend=time[:1]) > LONGEST_PAUSE)
    starts = run_starts(posts["copy_of"].to_numpy(), pauses)
    posts = posts.with_columns(wave=np.repeat(starts, np.diff(starts, append=len(time))))
    return posts.filter(pl.n_unique("account").over("wave") >= FEWEST_ACCOUNTS)


def _accounts(posts: pl.DataFrame, names: pl.Series, tz: str) -> pl.DataFrame:
    rows = posts.group_by("campaign", "account").agg(pl.min("time"), posts=pl.len().cast(pl.Int64))
    rows = rows.sort("campaign", "time", "account")
    first_time = as_times(rows["time"].to_numpy(), tz)
    return rows.select(
        "campaign", user=names.gather(rows["account"]), posts="posts", first_time=first_time
    )
