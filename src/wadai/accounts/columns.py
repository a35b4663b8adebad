"""The columns of a users table as groups of accounts, and how much of the posts they cover."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from wadai.accounts.names import account_key
from wadai.core.arrays import Ints

MOST_GROUPS = 1000
MOST_NUMBERED_GROUPS = 20  # more different numbers than this are a measure, such as followers

COVERAGE_SCHEMA = pl.Schema(
    {"column": pl.String, "groups": pl.Int64, "accounts": pl.Int64}
    | {"account_share": pl.Float64, "post_share": pl.Float64, "skipped": pl.String}
)


@dataclass(frozen=True)
class Grouping:
    """One way to divide the accounts. `codes[account]` is a place in `groups`, or −1."""

    column: str
    groups: pl.Series
    codes: Ints  # with a last item of −1, so that an unknown account has no group

    @classmethod
    def of(cls, values: pl.Series) -> "Grouping":
        codes = (values.rank("dense").cast(pl.Int32) - 1).fill_null(-1).to_numpy()
        return cls(values.name, values.drop_nulls().unique().sort(), np.append(codes, np.int32(-1)))


def groupings(accounts: pl.Series, users: pl.DataFrame | None) -> list[Grouping]:
    """Return the columns of `users` that can divide these accounts."""
    if users is None:
        return []
    columns = _values(accounts, users).drop("user", "bio", strict=False)
    return [Grouping.of(values) for values in columns if not _why_skipped(values)]


def grouping_columns(accounts: pl.Series, users: pl.DataFrame) -> list[str]:
    return [grouping.column for grouping in groupings(accounts, users)]


def coverage(
    accounts: pl.Series, account: Ints, users: pl.DataFrame | None
) -> tuple[pl.DataFrame, list[str]]:
    """Return a row for each column of `users`, and notes on all that the splits leave out."""
    if users is None:
        return COVERAGE_SCHEMA.to_frame(), []
    written, table = np.bincount(account + 1, minlength=len(accounts) + 1), _values(accounts, users)

    def row(values: pl.Series) -> tuple[object, ...]:
        known = values.is_not_null().to_numpy()
        shares = known.sum() / max(1, len(known)), written[1:][known].sum() / max(1, len(account))
        return values.name, values.drop_nulls().n_unique(), known.sum(), *shares

    def covers(n_accounts: int, post_share: float) -> str:
        return (
            f"{n_accounts:,} of the {len(accounts):,} accounts, with {post_share:.0%} of the posts"
        )

    rows = [
        (*row(column), _why_skipped(column)) for column in table.drop("user", "bio", strict=False)
    ]
    columns = pl.DataFrame(rows, COVERAGE_SCHEMA, orient="row")
    matched = pl.DataFrame([(*row(table["user"]), None)], COVERAGE_SCHEMA, orient="row")
    n_matched, share = matched.select("accounts", "post_share").row(0)
    notes = []
    if n_matched < len(accounts) or not n_matched:
        notes.append(f"The users table has {covers(n_matched, share)}; splits leave out the rest.")
    for name, _, n_accounts, _, share, skipped in columns.rows() if n_matched else []:
        if skipped:
            notes.append(f"The users' column {name!r} was skipped: {skipped}.")
        elif n_accounts < n_matched:
            notes.append(f"The users' column {name!r} covers {covers(n_accounts, share)}.")
    if columns["skipped"].null_count() == 0:
        notes.append("No column of the users table can group accounts; add one such as party.")
    return columns.with_columns(pl.col(pl.Float64).round(4)), notes


def _values(accounts: pl.Series, users: pl.DataFrame) -> pl.DataFrame:
    """Return each account's row of `users` as text: all null if it has none."""
    users = users.with_columns(account_key(users["user"])).unique("user", keep="first")
    listed = users.select("user", row=pl.row_index())
    rows = (
        account_key(accounts).to_frame("user").join(listed, "user", "left", maintain_order="left")
    )
    plain = [
        name for name, kind in users.schema.items() if not kind.is_nested() and kind != pl.Binary
    ]
    text = pl.nth([users.columns.index(name) for name in plain]).cast(pl.String).str.strip_chars()
    return users.select(text.replace("", None).gather(rows["row"]))


def _why_skipped(values: pl.Series) -> str | None:
    given = values.drop_nulls()
    n_groups, are_numbers = given.n_unique(), not given.cast(pl.Float64, strict=False).has_nulls()
    if n_groups < 2:
        return "it has only one value" if n_groups else "no account has a value in it"
    if are_numbers and n_groups > MOST_NUMBERED_GROUPS:
        return f"it holds {n_groups:,} different numbers, so cut it into bands"
    if 2 * given.is_duplicated().sum() < len(given):
        return "most accounts have a value of their own"
    return f"it has over {MOST_GROUPS:,} values" if n_groups > MOST_GROUPS else None
