"""Deletions that come from the user or from a replaced result, and not from a file of posts."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

from wadai.accounts.names import account_key
from wadai.core.errors import WadaiError
from wadai.job.migration import migrate
from wadai.job.state import State
from wadai.read.deletions import Deletions
from wadai.read.identity import ISSUED
from wadai.read.parts import read_part
from wadai.store.layout import Store
from wadai.text.corpus import Corpus


def ask_to_forget(state: State, names: list[str], ids: list[str]) -> None:
    """Mark the posts of some accounts, and some posts, as unwanted.

    A name or id that is neither held nor forgotten already is refused: it is likely a misspelling.
    """
    assert state.store and state.corpus
    authors = state.corpus.accounts
    asked = Deletions()
    asked.add_accounts(names)
    is_asked = asked.has_accounts(authors)
    listed = [authors.filter(is_asked), *([] if state.users is None else [state.users["user"]])]
    state.deletions.add_accounts(
        name for some in listed for name in some.filter(asked.has_accounts(some))
    )
    given = pl.Series(names, dtype=pl.String)
    for name in given.filter(~state.deletions.has_accounts(given)):
        raise WadaiError(
            f"There is no account {name!r}; give a name from the column user of posts.parquet."
        )

    wanted = pl.col("id").is_in(ids)
    held = [read_part(part, ["id"]).select(wanted.alias("is"), "id") for part in state.store.parts]
    found = pl.concat(posts.filter("is") for posts in held)
    # A row number is not remembered, as the next file will use it for another post.
    state.deletions.add_ids(found.filter(ISSUED)["id"])
    given = pl.Series(ids, dtype=pl.String)
    given = given.filter(~given.is_in(found["id"].implode()))
    for post in given.filter(~state.deletions.has_ids(given)):
        raise WadaiError(
            f"The result has no post {post!r}; give an id from the column id of posts.parquet."
        )
    by_id = pl.concat(posts["is"] for posts in held).to_numpy()
    by_account = np.append(is_asked, False)[state.corpus.account]
    state.unwanted = np.union1d(state.unwanted, np.flatnonzero(by_id | by_account))


def drop_accounts(table: Path, state: State, draft: Store) -> None:
    """Copy a CSV file about accounts into a finished draft, without those that the job erased."""
    assert state.corpus
    rows = pl.read_csv(table.read_bytes(), infer_schema=False)
    user = rows["user"].str.strip_prefix("'")  # a guard against spreadsheet formulas
    listed, before, after = map(
        account_key, (user, state.corpus.accounts, Corpus.open(draft.corpus_folder).accounts)
    )
    has_left = listed.is_in(before.implode()) & ~listed.is_in(after.implode())
    kept = rows.filter(~has_left, ~state.deletions.has_accounts(user))
    kept.write_csv(draft.folder / table.name, include_bom=True)


def deletions_in(store: Store) -> Deletions:
    """Return what was deleted from a result that is being replaced, so that it stays deleted."""
    if store.has_table("deletions"):
        try:
            store.verify(lambda name: name == "store/deletions.parquet")
        except WadaiError:
            raise WadaiError(
                f"{store.folder / 'store' / 'deletions.parquet'} is damaged, so deleted posts "
                "could return; restore it from a copy, or delete it."
            ) from None
        return store.deletions()
    with suppress(WadaiError):  # replacing is the remedy for a damaged result
        return migrate(State.read(store)).deletions
    return Deletions()
