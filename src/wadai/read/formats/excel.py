"""The sheets of a workbook as tables."""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

import polars as pl

from wadai.core.errors import WadaiError
from wadai.core.objects import header_names
from wadai.read import limits
from wadai.read.formats.frames import FrameTable, explained
from wadai.read.formats.header import HEADER_ROWS, Score, find_header
from wadai.read.sources import Input

_SHEET = re.compile(r"xl/worksheets/[^/]*\.xml")
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,4})(\d{1,9})"[^<>]*(?<!/)>')


def sheet_tables(file: Input, score: Score) -> Iterator[FrameTable]:
    """Yield each sheet, from its header down, as text."""
    import fastexcel

    with explained(file.name):
        _check_extent(file)
        book = fastexcel.read_excel(file.path.read_bytes())
        for number, title in enumerate(book.sheet_names):
            sheet = book.load_sheet(number, header_row=None, skip_rows=0, dtypes="string")
            cells = sheet.to_polars()
            if cells.is_empty():
                continue
            top = [[cell or "" for cell in row] for row in cells.head(HEADER_ROWS).rows()]
            _, header, above = find_header(top, score)
            for column in sheet.selected_columns:
                if (is_long := cells[column.name].str.contains(r"^\d{16,}$")).any():
                    rounded = is_long & _is_number(book, number, column.absolute_index)
                    as_floats = pl.col(column.name).cast(pl.Float64, strict=False).cast(pl.String)
                    marked = pl.when(rounded).then(as_floats).otherwise(pl.col(column.name))
                    cells = cells.with_columns(marked)
            rows = cells[above:]
            rows.columns = header_names(header)
            name = f"{file.name} (sheet {title})" if len(book.sheet_names) > 1 else file.name
            yield FrameTable(name, "excel", rows, above + 1)


def _is_number(book: Any, sheet: int, column: int) -> pl.Series:
    """A long number in a numeric cell has lost its last digits, which only its type shows: as a
    truth value, a number is true and a text is null."""
    cells = book.load_sheet(
        sheet, header_row=None, skip_rows=0, use_columns=[column], dtypes="boolean"
    )
    return pl.DataFrame(cells.to_polars()).to_series().is_not_null()


def _check_extent(file: Input) -> None:
    """A sheet is loaded as a full grid, so one far-off cell could take all the memory."""
    if not zipfile.is_zipfile(file.path):
        return
    with zipfile.ZipFile(file.path) as book:
        for name in filter(_SHEET.fullmatch, book.namelist()):
            letters, height = set(), 0
            for cell in _FILLED_CELL.finditer(book.read(name)):
                letters.add(cell[1])
                height = max(height, int(cell[2]))
            widest = max(letters, key=lambda found: (len(found), found), default=b"")
            width = sum((code - 64) * 26**power for power, code in enumerate(widest[::-1]))
            if width * height > limits.SHEET_CELLS:
                raise WadaiError(
                    f"{file.name} has a sheet that spans over {limits.SHEET_CELLS:,} cells; "
                    "delete its far-off cells, or save it as CSV."
                )
