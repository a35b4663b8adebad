"""Taking deleted posts out of what a job starts from, so that nothing later can hold them."""

from dataclasses import replace

import numpy as np
import polars as pl

from wadai.accounts.columns import grouping_columns
from wadai.core.errors import WadaiError
from wadai.job.state import State
from wadai.read.identity import ACCOUNT, respellings
from wadai.read.merge import Retouch, Withdrawal
from wadai.read.parts import scan_posts, write_part
from wadai.store.layout import Store
from wadai.text.erasure import write_kept


def erase(old: State, withdrawn: Withdrawal, store: Store) -> State:
    """Return `old` as if it had never read some posts, and remove them from the draft `store`.

    Accounts whose names differ only in case, which format 1 kept apart, become one here too.
    """
    if old.corpus is None:
        return old
    spellings = respellings(old.corpus.accounts) if old.is_migrating else {}
    _rewrite_posts(store, withdrawn, spellings)
    if not len(rows := withdrawn.rows) and not spellings:
        return old
    if not store.parts:
        raise WadaiError("That would leave no posts in the result; delete its folder instead.")
    keep = np.ones(old.n_posts, bool)
    keep[rows] = False
    corpus = write_kept(
        old.corpus, keep, old.corpus.accounts.replace(spellings), store.scratch / "corpus"
    )
    old.model.keep_words(corpus.vocabulary)
    return replace(
        old,
        corpus=corpus,
        labels={name: array[keep] for name, array in old.labels.items()},
        erased_from=int(old.corpus.time[rows].min()) if len(rows) else None,
        departed=old.corpus.accounts.filter(~old.corpus.accounts.is_in(corpus.accounts.implode())),
    )


def _rewrite_posts(store: Store, withdrawn: Withdrawal, spellings: dict[str, str]) -> None:
    dropped = dict(store.by_part(withdrawn.rows))
    for part in store.parts:
        retouch = Retouch(spellings, withdrawn.severed.get(part, []))
        if retouch or part in dropped:
            is_dropped = pl.row_index().is_in(dropped.get(part, withdrawn.rows[:0]).tolist())
            posts = scan_posts(part).collect().filter(~is_dropped)
            if len(posts):
                write_part(retouch.apply(posts), part)
            else:
                part.unlink()


def users_to_keep(old: State, authors: pl.Series) -> pl.DataFrame | None:
    """Return the users table without deleted accounts, or the columns that nothing uses."""
    if old.users is None:
        return None
    departed, present = (
        names.to_frame("user").select(ACCOUNT).to_series().implode()
        for names in (old.departed, authors)
    )
    users = old.users.filter(~old.deletions.has_accounts(old.users["user"]))
    users = users.filter(~ACCOUNT.is_in(departed) | ACCOUNT.is_in(present))
    used = {"user", *["bio"] * bool(old.settings.keywords)}
    # A column may come to group the authors only once more of them have posted.
    used |= {*grouping_columns(authors, users), *grouping_columns(users["user"], users)}
    return users.select(name for name in users.columns if name in used)
