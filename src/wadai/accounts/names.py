"""Matching the names of accounts between tables."""

from typing import TypeVar

import polars as pl

Names = TypeVar("Names", pl.Expr, pl.Series)


def account_key(names: Names) -> Names:
    """One spelling for @Name, Name and name."""
    return names.cast(pl.String).str.strip_chars().str.strip_prefix("@").str.to_lowercase()
