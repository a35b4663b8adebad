"""The job's stage about accounts: who spread each story, in which words, and what was copied."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.accounts.campaigns import Campaigns
from wadai.accounts.columns import coverage, groupings
from wadai.accounts.curves import group_curves
from wadai.accounts.links import find_links, first_copies
from wadai.accounts.reach import count_responses, find_carriers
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
from wadai.text.tokens import encode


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
    account, names, bins, tz = corpus.account, corpus.accounts, timeline.post_bins, settings.tz
    tokenizer, columns = Tokenizer(**settings.tokenizer), groupings(names, users)
    covered, notes = coverage(names, account, users)
    members = None
    if settings.keywords:
        from wadai.accounts.attributes import keyword_sentences
        from wadai.accounts.inference import attribute_members

        members, verdicts = attribute_members(
            corpus, stored.paths, users, settings.keywords, tokenizer, workers, settings.seed
        )
        notes += keyword_sentences(verdicts)

    gather, is_split = SetMaker(account, bins >= 0), bool(columns or settings.keywords)
    none = np.broadcast_to(np.int32(-1), len(account))
    bursts, themes = (label if is_split else none for label in (labels.burst, labels.theme))
    stories, by_burst, by_theme, moments = workers.here.map(
        gather, (labels.story, bursts, themes, labels.moment)
    )
    split = Splitter(account, bins, corpus.time, names, columns, members, workers)
    first_copy = first_copies(corpus, copy_of)
    subjects = {"story": stories, "theme": by_theme}
    subjects["category"], categories = _by_category(labels.categories, gather)
    wordings = dict.fromkeys(subjects, SCHEMA.to_frame())
    if columns:
        terms, own = Terms(corpus, tokenizer), first_copy == np.arange(corpus.n_posts)
        wordings = dict(
            zip(
                subjects,
                find_wording(list(subjects.values()), columns, terms, own, workers),
                strict=True,
            )
        )
    wording = _keyed(wordings).with_columns(category=pl.lit(categories).gather(pl.col("category")))

    responses = count_responses(corpus, find_links(corpus, first_copy, stored), stored)
    ranked = (find_carriers(sets, corpus, responses, workers) for sets in (stories, moments))
    top_posts, carriers, posters = (
        _keyed({"story": of_stories, "moment": of_moments})
        for of_stories, of_moments in zip(*ranked, strict=True)
    )
    tables = {
        "coverage": covered,
        "story_groups": split.in_time(stories, "story", tz, labels.clear),
        "groups": split.in_time(by_burst, "rank", tz, labels.clear),
        "theme_groups": split.by_theme(by_theme),
        "group_curves": group_curves(stories, account, corpus.time, columns, tz, workers),
        "carriers": carriers,
        "posters": posters,
        "campaign_accounts": campaigns.accounts,
    }
    copied = campaigns.with_stories(labels.story), campaigns.shared_links
    return Spread(tables | _with_posts(wording, top_posts, *copied, stored, tz), notes)


def _by_category(rows: pl.DataFrame | None, gather: SetMaker) -> tuple[PostSets, pl.Series]:
    """Return the categories' posts, labelled by places in the categories' names."""
    rows = pl.DataFrame(schema={"row": pl.Int32, "category": pl.String}) if rows is None else rows
    names, places = encode(rows["category"].cast(pl.String))
    return gather(places, rows["row"].to_numpy()), names


def _keyed(tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Stack tables. Each one's `label` gets a column of its own, which is empty in the others."""
    stacked = pl.concat(
        [table.rename({"label": key}) for key, table in tables.items()], how="diagonal"
    )
    return stacked.select(*tables, pl.exclude(list(tables)))


def _with_posts(
    wording: pl.DataFrame,
    top: pl.DataFrame,
    campaigns: pl.DataFrame,
    shared_links: pl.DataFrame,
    stored: StoredPosts,
    tz: str,
) -> dict[str, pl.DataFrame]:
    """Put the posts in the place of their rows, with one pass over the files."""
    rows = [table["row"].to_numpy() for table in (wording, top, campaigns, shared_links)]
    local = pl.col("time").dt.convert_time_zone(tz)
    posts = stored.pick(np.concatenate(rows), "id", local, "user", "text", "url", "followers")
    typical, carried, *firsts = (posts[a:b] for a, b in pairwise(np.cumsum([0, *map(len, rows)])))
    # A repost that stands for its original was not written by the account that posted it.
    by_author = pl.when(pl.col("author") >= 0).then(pl.col("user", "followers"))
    shown = "id", "time", "user", "text", "url", "reposts", "replies", "likes", "followers"
    campaigns, shared_links = (
        table.with_columns(first["text"], row=first["id"]).rename({"row": "first_post"})
        for table, first in zip((campaigns, shared_links), firsts, strict=True)
    )
    return {
        "wording": wording.drop("row").with_columns(
            typical_post=typical["id"], typical_text=typical["text"]
        ),
        "top_posts": top.hstack(carried)
        .with_columns(by_author)
        .select("story", "moment", "place", *shown),
        "campaigns": campaigns.select("campaign", "text", pl.exclude("campaign", "text")),
        "shared_links": shared_links.select("text", pl.exclude("text")),
    }
