"""CSV files that a spreadsheet opens safely."""

from pathlib import Path

import polars as pl
import polars.selectors as cs

ISO_TIME = "%Y-%m-%dT%H:%M:%S%:z"


def write_csv(table: pl.DataFrame, path: Path) -> None:
    """Write UTF-8 with the mark that Excel needs; text that could be a formula gets a `'`."""
    safe = table.with_columns(cs.string().str.replace(r"^(\s*[=+\-@＝＋－＠]|[\t\r])", "'$1"))
    safe.write_csv(path, include_bom=True, datetime_format=ISO_TIME)
