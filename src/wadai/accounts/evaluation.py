"""Predictions against true labels: precision, recall and F for each keyword."""

import polars as pl

from wadai.accounts.keywords import Keyword
from wadai.accounts.names import account_key
from wadai.core.errors import WadaiError
from wadai.read.sources import Source
from wadai.read.users import read_users

_TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True)
_TRUTHS |= dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False)


def read_labels(source: Source, keywords: list[Keyword]) -> pl.DataFrame:
    """Return `key`, `keyword` and `label`, from columns named for a keyword or its synonym."""
    if not keywords:
        raise WadaiError("Labels score keywords, and none was given; add --keyword.")
    table = read_users(source)
    columns = {name.strip().casefold(): name for name in table.columns[2:]}
    found = []
    for keyword in keywords:
        names = (name for name in (keyword.name.casefold(), *keyword.forms) if name in columns)
        if (name := next(names, None)) is None:
            continue
        cells = table.select(key=account_key(pl.col("user")), cell=columns[name]).drop_nulls()
        values = cells["cell"].str.to_lowercase()
        for odd in values.filter(~values.is_in(list(_TRUTHS))).head(1):
            raise WadaiError(
                f"The labels of {keyword.name!r} include {odd!r}; "
                "write true or false, or leave the cell empty."
            )
        label = values.replace_strict(_TRUTHS, return_dtype=pl.Boolean)
        found.append(cells.select("key", keyword=pl.lit(keyword.name), label=label))
    if not found:
        raise WadaiError(
            f"The labels have no column for any keyword; add one named {keywords[0].name!r} "
            "that holds true or false."
        )
    return pl.concat(found).unique(["key", "keyword"], keep="last", maintain_order=True)


def evaluate(method: str, table: pl.DataFrame, labels: pl.DataFrame) -> pl.DataFrame:
    """Score a table of attributes on those of its accounts that have a label."""
    rows = table.with_columns(key=account_key(pl.col("user")))
    rows = rows.join(labels, on=["key", "keyword"], maintain_order="left")
    if rows.is_empty():
        raise WadaiError("No labelled account is among the accounts; use the same names in both.")
    hits = (pl.col("predicted") & pl.col("label")).sum()
    predicted, true = pl.sum("predicted"), pl.sum("label")
    return (
        rows.group_by("keyword", maintain_order=True)
        .agg(precision=hits / predicted, recall=hits / true, f1=2 * hits / (predicted + true))
        .fill_nan(0)
        .select(pl.lit(method).alias("method"), "keyword", pl.col(pl.Float64).round(4))
    )
