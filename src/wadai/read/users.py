"""A table of accounts."""

import tempfile
import warnings
from pathlib import Path

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read import columns
from wadai.read.batch import Batch
from wadai.read.detect import json_table, open_input
from wadai.read.formats.frames import Table
from wadai.read.formats.jsonfile import JsonFile
from wadai.read.options import listed, normalise_options
from wadai.read.sources import Source, find_inputs

_USER = "user " + columns.USUAL_NAMES["user"]
_BIO = columns.USUAL_NAMES["bio"] + " description profile"


def read_users(source: Source, encoding: str | None = None) -> pl.DataFrame:
    """Read a table with one row for each `user`: its `bio`, and its other columns as strings."""
    options, notes = normalise_options({"encoding": encoding}), list[str]()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        tables = [
            json_table(found, found.head(), _score) if isinstance(found, JsonFile) else found
            for item in find_inputs(source, scratch, notes)
            for found in open_input(item, options, scratch, _score)
        ]
        if not tables:
            raise WadaiError("The users table is empty; give one with the columns user and bio.")
        usable = [table for table in tables if _score(table.names)]
        if not usable:
            raise WadaiError(
                f"{tables[0].name} has no column known as the user; "
                f"rename one of {listed(tables[0].names)} to user."
            )
        notes += [f"Not read: {t.name} has no user column." for t in tables if t not in usable]
        rows = pl.concat([_accounts(table, notes) for table in usable], how="diagonal")
    users = rows.filter(pl.col("user") != "").unique(maintain_order=True)
    single = users.unique("user", keep="last", maintain_order=True)
    if differing := users.height - single.height:
        notes.append(f"{differing:,} rows of the users table repeat a user; the last one counts.")
    if notes:
        warnings.warn("\n".join(notes), stacklevel=2)
    return single


def _score(names: list[str]) -> int:
    return bool(columns.find(names, _USER)) * (1 + (len(list(filter(None, names))) > 1))


def _accounts(table: Table, notes: list[str]) -> pl.DataFrame:
    batch = Batch()
    pieces = [table.load(piece, table.names, batch) for piece in table.pieces()] or [table.head()]
    notes += [f"{table.name}, line {line:,}, was skipped: {why}." for line, why in batch.damage]
    rows = pl.concat(pl.DataFrame(map(_strings, piece.drop("_line"))) for piece in pieces)
    user, bio = columns.find(table.names, _USER), columns.find(table.names, _BIO)
    return pl.DataFrame(
        {
            "user": rows[str(user)].str.strip_chars_start("@＠"),
            "bio": rows[bio] if bio else rows[str(user)].clear(rows.height),
            **{name: rows[name] for name in table.names if name not in (user, bio)},
        }
    )


def _strings(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        values = column.to_list()
        return pl.Series(column.name, [None if v is None else str(v) for v in values], pl.String)
    text = column.cast(pl.String).str.strip_chars()
    return (text.str.strip_suffix(".0") if column.dtype.is_float() else text).replace("", None)
