"""The job's stage about the user's categories. It learns anew each time, and keeps no model."""

from dataclasses import replace

import numpy as np
import polars as pl

from wadai.accounts.campaigns import find_campaigns
from wadai.accounts.columns import groupings
from wadai.accounts.stored import StoredPosts
from wadai.codebook.definition import Codebook
from wadai.codebook.measure import measure_categories
from wadai.codebook.validation import validate_categories
from wadai.core.arrays import Bools, Ints
from wadai.core.bins import Timeline
from wadai.core.workers import Workers
from wadai.job.samples import Samples
from wadai.job.spread import Labels, find_spread
from wadai.job.state import State
from wadai.store.categories import write_category_tables
from wadai.store.layout import Store
from wadai.text.corpus import Corpus
from wadai.text.near_copies import near_copies
from wadai.text.query.search import Search
from wadai.text.tokenizer import Tokenizer


def write_categories(
    old: State,
    search: Search,
    timeline: Timeline,
    story: Ints,
    stories: pl.DataFrame,
    store: Store,
    workers: Workers,
) -> pl.DataFrame | None:
    """Write all about categories into the draft `store`, and return each member's `row`.

    `search` is of the whole corpus, `story` is each post's story or −1, and `stories` their table.
    """
    codebook, corpus = old.codebook, search.corpus
    if codebook is None:
        return None
    assert corpus
    stored, tokenizer = StoredPosts(store.parts, workers), Tokenizer(**old.settings.tokenizer)
    groups = groupings(corpus.accounts, old.users)
    tables, verdicts = measure_categories(
        codebook, corpus, search, stored, timeline, groups, story, stories, tokenizer, workers
    )
    write_category_tables(store, tables | {"verdicts": verdicts})
    samples = Samples.read(old.store, old.labels, corpus.n_posts)
    write_validation(samples, codebook, verdicts, corpus, timeline.post_bins >= 0, old.users, store)
    return verdicts.filter("member").select("row", "category")


def write_validation(
    samples: Samples,
    codebook: Codebook,
    verdicts: pl.DataFrame,
    corpus: Corpus,
    counted: Bools,
    users: pl.DataFrame | None,
    store: Store,
) -> None:
    """Keep the samples in the draft `store`, and judge the categories by any codes."""
    samples.write(store)
    if coded := samples.coded(counted, codebook):
        groups = groupings(corpus.accounts, users)
        tables = validate_categories(codebook.names, verdicts, coded, corpus.account, groups)
        write_category_tables(store, tables)


def reworded(
    old: State, members: pl.DataFrame, timeline: Timeline, workers: Workers
) -> pl.DataFrame:
    """Return a finished result's table of wording, with new rows for its categories."""
    assert old.store and old.corpus
    corpus, settings = old.corpus, replace(old.settings, keywords=[])
    stored, copy_of = StoredPosts(old.store.parts, workers), near_copies(corpus, workers)
    campaigns = find_campaigns(corpus, copy_of, np.zeros(corpus.n_posts, bool), stored, settings.tz)
    none = np.full(corpus.n_posts, -1, np.int32)
    labels = Labels(none, none, none, none, categories=members)
    spread = find_spread(
        corpus, stored, labels, timeline, copy_of, campaigns, old.users, settings, workers
    )
    others = old.store.table("wording").filter(pl.col("category").is_null())
    return pl.concat([others, spread.tables["wording"]], how="vertical_relaxed")
