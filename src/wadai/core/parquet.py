"""Opening Parquet files, whatever characters their paths hold."""

from pathlib import Path

import polars as pl


def scan(files: Path | list[Path]) -> pl.LazyFrame:
    """Left to itself, Polars takes `[1]` in a path for a glob and `year=2024` for a column.

    Several files have the columns of the first: parts that version 0.1 stored have fewer.
    """
    return pl.scan_parquet(
        files, glob=False, hive_partitioning=False, extra_columns="ignore", missing_columns="insert"
    )
