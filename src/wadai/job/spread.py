"""The job's stage about accounts: who spread each story, in which words, and what was copied."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.accounts.campaigns import Campaigns
from wadai.accounts.columns import coverage, groupings
from wadai.accounts.curves import group_curves
from wadai.accounts.links import find_links, first_copies
from wadai.accounts.reach import Carriers, count_responses, find_carriers
from wadai.accounts.sets import PostSets, SetMaker
from wadai.accounts.splits import Splitter
from wadai.accounts.stored import StoredPosts
from wadai.accounts.terms import Terms
from wadai.accounts.wording import SCHEMA, find_wording
from wadai.core.arrays import Bools, Ints
from wadai.core.bins import Timeline
from wadai.core.workers import Workers
from wadai.settings import Settings
from wadai.text.corpus import Corpus
from wadai.text.tokenizer import Tokenizer


class Labels(NamedTuple):
    """Each post's labels, with −1 for none. The tables show them as they are given."""

    story: Ints
    burst: Ints  # its rank
    moment: Ints
    theme: Ints
    clear: Bools | None = None  # whether a post names its story, as a group's first must
    categories: pl.DataFrame | None = None  # `row` and `category`; a post may have several


class Spread(NamedTuple):
    tables: dict[str, pl.DataFrame]
    notes: list[str]


def find_spread(
    corpus: Corpus,
    stored: StoredPosts,
    labels: Labels,
    timeline: Timeline,
    copy_of: Ints,
    campaigns: Campaigns,
    users: pl.DataFrame | None,
    settings: Settings,
    workers: Workers,
) -> Spread:
    """Make every table about accounts. docs/accounts.md describes them."""
    account, tz, counted = corpus.account, settings.tz, timeline.post_bins >= 0
    tokenizer, gather = Tokenizer(**settings.tokenizer), SetMaker(account, counted)
    columns, (covered, notes) = (
        groupings(corpus.accounts, users),
        coverage(corpus.accounts, account, users),
    )
    members = None
    if settings.keywords:
        from wadai.accounts.attributes import keyword_sentences
        from wadai.accounts.inference import attribute_members

        members, verdicts = attribute_members(
            corpus, stored.paths, users, settings.keywords, tokenizer, workers, settings.seed
        )
        notes += keyword_sentences(verdicts)

    def to_split(label: Ints) -> PostSets:
        return gather(label if columns or settings.keywords else np.full_like(label, -1))

    stories, themes, first_copy = (
        gather(labels.story),
        to_split(labels.theme),
        first_copies(corpus, copy_of),
    )
    split = Splitter(
        account, timeline.post_bins, corpus.time, corpus.accounts, columns, members, workers
    )
    tables = {
        "coverage": covered,
        "story_groups": split.in_time(stories, "story", tz, labels.clear),
        "groups": split.in_time(to_split(labels.burst), "rank", tz, labels.clear),
        "theme_groups": split.by_theme(themes),
        "group_curves": group_curves(stories, account, corpus.time, columns, tz, workers),
        "campaigns": campaigns.with_stories(labels.story),
        "campaign_accounts": campaigns.accounts,
        "shared_links": campaigns.shared_links,
    }

    names = pl.Series(dtype=pl.String)
    wordings = dict.fromkeys(("story", "theme", "category"), SCHEMA.to_frame())
    if columns:
        sets = {"story": stories, "theme": themes}
        if labels.categories is not None:
            names = labels.categories["category"].cast(pl.String).unique().sort()
            places = labels.categories["category"].cast(pl.String).rank("dense").to_numpy() - 1
            sets["category"] = gather(places, labels.categories["row"].to_numpy())
        terms, own = Terms(corpus, tokenizer), first_copy == np.arange(corpus.n_posts)
        wordings |= {
            kind: find_wording(some, columns, terms, own, workers) for kind, some in sets.items()
        }
    wording = _keyed(wordings).with_columns(category=pl.lit(names).gather(pl.col("category")))

    responses = count_responses(corpus, find_links(corpus, first_copy, stored), stored)
    of_stories = find_carriers(stories, corpus, responses, workers)
    of_moments = find_carriers(gather(labels.moment), corpus, responses, workers)
    pairs = zip(of_stories, of_moments, strict=True)
    carriers = Carriers(*(_keyed({"story": one, "moment": other}) for one, other in pairs))
    tables |= {"carriers": carriers.accounts, "posters": carriers.posters}
    return Spread(tables | _with_posts(wording, carriers.posts, stored, tz), notes)


def _keyed(tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Stack tables. Each one's `label` gets a column of its own, which is empty in the others."""
    stacked = pl.concat(
        [table.rename({"label": key}) for key, table in tables.items()], how="diagonal"
    )
    return stacked.select(*tables, pl.exclude(list(tables)))


def _with_posts(
    wording: pl.DataFrame, top: pl.DataFrame, stored: StoredPosts, tz: str
) -> dict[str, pl.DataFrame]:
    """Put the posts in the place of their rows, with one pass over the files."""
    rows = np.concatenate([wording["row"], top["row"]])
    local = pl.col("time").dt.convert_time_zone(tz)
    posts = stored.pick(rows, "id", local, "user", "text", "url", "followers")
    typical = posts.head(len(wording)).select(typical_post="id", typical_text="text")
    # A repost that stands for its original was not written by the account that posted it.
    by_author = pl.when(pl.col("author") >= 0).then(pl.col("user", "followers"))
    top = top.hstack(posts.slice(len(wording))).with_columns(by_author)
    shown = "id", "time", "user", "text", "url", "reposts", "replies", "likes", "followers"
    return {
        "wording": wording.drop("row").hstack(typical),
        "top_posts": top.select("story", "moment", "place", *shown),
    }
