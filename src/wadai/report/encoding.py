"""Tables as JSON that is safe inside a page: by column, with times as seconds since 1970.

JSON stays in bytes, as one emoji makes a Python string four times as large and as slow to copy.
"""

from typing import TypeVar

import msgspec
import polars as pl
import polars.selectors as cs

MOST_CHARACTERS = 700  # of one post

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


def to_json(value: object) -> bytes:
    return msgspec.json.encode(value, enc_hook=_by_column).replace(b"<", rb"\u003c")


def _by_column(table: pl.DataFrame) -> msgspec.Raw:
    columns = plain(table).select(pl.all().implode())
    return msgspec.Raw(columns.select(encoded(pl.all())).item())


def valid(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="replace").decode()


def plain(table: Frame) -> Frame:
    return table.with_columns(
        cs.datetime().dt.epoch("s"), cs.float().cast(pl.Float64).round_sig_figs(4)
    )


def encoded(columns: pl.Expr) -> pl.Expr:
    return pl.struct(columns).struct.json_encode().cast(pl.Binary)


def clipped(column: str) -> pl.Expr:
    text = pl.col(column)
    long = text.str.len_chars() > MOST_CHARACTERS
    return pl.when(long).then(text.str.head(MOST_CHARACTERS) + "…").otherwise(text)
