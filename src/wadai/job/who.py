"""The job's stage about accounts: inferred attributes, and the splits by group."""

from typing import Any, NamedTuple

import polars as pl

from wadai.accounts.groups import burst_groups, theme_groups
from wadai.core.workers import Workers
from wadai.describe.bursts import Bursts
from wadai.job.revision import Revision
from wadai.settings import Settings
from wadai.store.layout import Store
from wadai.text.corpus import Corpus
from wadai.text.tokenizer import Tokenizer
from wadai.themes.volumes import Assignment


class Splits(NamedTuple):
    by_burst: pl.DataFrame
    by_theme: pl.DataFrame
    notes: list[str]  # on how far to trust each keyword


def split_by_group(
    corpus: Corpus,
    store: Store,
    revision: Revision,
    assignment: Assignment,
    bursts: Bursts,
    settings: Settings,
    workers: Workers,
) -> Splits:
    users, members, notes = revision.old.users, None, []
    if settings.keywords:
        from wadai.accounts.attributes import keyword_sentences
        from wadai.accounts.inference import attribute_members

        tokenizer = Tokenizer(**settings.tokenizer)
        members, verdicts = attribute_members(
            corpus, store.parts, users, settings.keywords, tokenizer, workers, settings.seed
        )
        notes = keyword_sentences(verdicts)
    who: dict[str, Any] = {"account": corpus.account, "bins": revision.timeline.post_bins}
    who |= {"accounts": corpus.accounts, "users": users}
    by_burst = burst_groups(
        burst=bursts.post_rank,
        time=corpus.time,
        clear=bursts.clear,
        members=members,
        tz=settings.tz,
        **who,
    )
    by_theme = theme_groups(topic=assignment.topic, n_themes=settings.topics or 0, **who)
    return Splits(by_burst, by_theme, notes)
