"""Small tables that people fill in by hand, as rows of text."""

import csv
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read.batch import Batch
from wadai.read.detect import open_input
from wadai.read.formats.delimited import CsvTable
from wadai.read.formats.frames import Table
from wadai.read.formats.header import Score, find_header
from wadai.read.formats.jsonfile import JsonFile
from wadai.read.options import normalise_options
from wadai.read.sources import Source, find_inputs

_FORMULA_SIGNS = tuple("=+-@＝＋－＠")


class Sheet(NamedTuple):
    name: str
    header: list[str]
    rows: dict[int, list[str]]  # by the number that a spreadsheet shows; none shorter than header


def read_sheets(source: Source, score: Score) -> list[Sheet]:
    """Read CSV files, workbooks or frames. `score` rates a row as the header, from 0 to 2."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        return [
            _sheet(table, score)
            for item in find_inputs(source, Path(name), [])
            for table in open_input(item, normalise_options({}), Path(name), score)
        ]


def _sheet(table: Table | JsonFile, score: Score) -> Sheet:
    if isinstance(table, JsonFile):
        raise WadaiError(f"{table.name} is JSON; give a table, as CSV or an Excel workbook.")
    if isinstance(table, CsvTable):
        # Unlike a row of posts, a typed row may have more cells than its header.
        cells = _csv_rows(table)
        _, header, above = find_header(cells, score)
        rows = dict(enumerate(cells[above:], above + 1))
    else:
        header, rows = table.names, dict(_frame_rows(table))
    padding = [""] * len(header)
    filled = {
        number: [_typed(cell) for cell in row] + padding[len(row) :]
        for number, row in rows.items()
        if "".join(row).strip()
    }
    return Sheet(table.name, [_typed(name) for name in header], filled)


def _csv_rows(table: CsvTable) -> list[list[str]]:
    data = b"".join(block.load() for block in table.text.blocks(len))
    try:
        text = data.decode().removesuffix("\x1a")
        return list(csv.reader(io.StringIO(text, newline=""), delimiter=table.separator))
    except (UnicodeError, csv.Error) as error:
        raise WadaiError(
            f"{table.name} cannot be read as CSV ({error}); save it as an Excel workbook."
        ) from None


def _frame_rows(table: Table) -> Iterator[tuple[int, list[str]]]:
    for piece in table.pieces():
        frame = table.load(piece, table.names, Batch())
        if any(kind in (pl.Object, pl.Binary) for kind in frame.dtypes):
            raise WadaiError(f"{table.name} has a column that is not text; convert or drop it.")
        for *cells, number in frame.iter_rows():
            yield number, [_text(cell) for cell in cells]


def _text(cell: object) -> str:
    if isinstance(cell, list):
        return ", ".join(map(_text, cell))
    return "" if cell is None or cell != cell else str(cell)  # pandas has NaN for an empty cell


def guarded(heading: str) -> str:
    """Keep a spreadsheet from running a heading as a formula."""
    return "'" * heading.startswith(_FORMULA_SIGNS) + heading


def _typed(cell: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from running a cell as a formula."""
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and cell[1:2] in _FORMULA_SIGNS else cell
