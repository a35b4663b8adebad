"""Opening Parquet files, whatever characters their paths hold, and reading a few rows."""

from functools import lru_cache
from pathlib import Path

import polars as pl

from wadai.core.arrays import Ints


def scan(files: Path | list[Path]) -> pl.LazyFrame:
    """Left to itself, Polars takes `[1]` in a path for a glob and `year=2024` for a column.

    Several files have the columns of the first: parts that version 0.1 stored have fewer.
    """
    return pl.scan_parquet(
        files, glob=False, hive_partitioning=False, extra_columns="ignore", missing_columns="insert"
    )


def count_rows(file: Path) -> int:
    status = file.stat()
    return _count_rows(file, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=4096)
def _count_rows(file: Path, version: tuple[int, ...]) -> int:
    return int(scan(file).select(pl.len()).collect().item())


def at_rows(file: pl.LazyFrame, rows: Ints) -> pl.LazyFrame:
    """Keep some distinct rows, in the file's order. Unlike a gather, this skips the others."""
    wanted = pl.Series(rows, dtype=pl.get_index_type()).implode()
    return file.with_row_index("_row").filter(pl.col("_row").is_in(wanted)).drop("_row")


def detached(table: pl.DataFrame) -> pl.DataFrame:
    """Copy a table's strings: each keeps in memory the whole page that it was read from."""
    return pl.read_ipc(table.write_ipc(None).getvalue())
