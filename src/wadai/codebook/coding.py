"""The sheet on which people code a sample, and reading their marks from it."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.codebook.sheets import Sheet, guarded, read_sheets
from wadai.core.arrays import Bools
from wadai.core.errors import WadaiError
from wadai.core.spreadsheet import write_csv
from wadai.read.options import listed
from wadai.read.sources import Source

KEY, NONE, CODER = "key", "none of these", "coder"
FORMATS = (".xlsx", ".csv")
CODES = pl.Schema(
    {"number": pl.Int64, "coder": pl.Int64, "category": pl.String, "value": pl.Boolean}
)
_KEY = re.compile(r"([a-z]{5})-(\d{1,9})")  # which no spreadsheet takes for a number or a date
_YES = {"1", "x", "y", "yes", "true", "t", "wahr", "vrai", "ja", "oui", "はい"}
_YES |= set("○〇◯●✓✔☑✅レ")
_NO = {"0", "n", "no", "false", "f", "falsch", "faux", "nein", "non", "いいえ"}
_NO |= set("-×✕✗☐")
_UNSURE = {"?", "na", "n/a", "#n/a"}
_SECOND_CODER = re.compile(r"(.+?)[ _.(\[-]*(?:coder|rater)?[ _]*(\d+|(?<=[ _.(-])[a-z])[)\]]?")


class Coded(NamedTuple):
    sample: str  # its name
    codes: pl.DataFrame  # as `CODES`
    notes: list[str]


def heading(category: str) -> str:
    """Return the name of a category's column, which must differ from the sheet's own."""
    is_taken = _folded(category) in (KEY, "id", "text", NONE, CODER)
    return f"{category} (category)" if is_taken else category


def write_sheet(sample: str, posts: pl.DataFrame, names: Sequence[str], path: Path) -> pl.DataFrame:
    """Write the posts' `id` and `text`, and empty columns to mark. Nothing shows our answer."""
    keys = pl.format(sample + "-{}", (pl.row_index() + 1).cast(pl.String).str.zfill(4))
    empty = [pl.Series(name, dtype=pl.String).clear(len(posts)) for name in map(heading, names)]
    empty.append(empty[0].alias(NONE))
    sheet = posts.select(keys.alias(KEY), "id", "text").hstack(empty)
    if path.suffix.lower() == ".csv":
        write_csv(sheet.rename(guarded), path)
    else:
        path.write_bytes(_workbook(sheet))
    return sheet


def _workbook(sheet: pl.DataFrame) -> bytes:
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        page = book.add_worksheet("sample")
        top = book.add_format({"valign": "top", "text_wrap": True})
        bold = book.add_format({"bold": True, "text_wrap": True, "bottom": 1})
        page.set_column(0, sheet.width - 1, 12, top)
        page.set_column(1, 1, 12, book.add_format({"valign": "top"}))
        page.set_column(2, 2, 80, top)
        page.freeze_panes(1, 0)
        for row, cells in enumerate([sheet.columns, *sheet.select(pl.nth(0, 1, 2)).rows()]):
            for column, cell in enumerate(cells):  # as strings, so that none is a formula or link
                page.write_string(row, column, cell or "", None if row else bold)
    return data.getvalue()


def read_codes(source: Source, names: Sequence[str]) -> Coded:
    """Read the marks of one or more coders: in files, sheets, columns or rows of their own."""
    sheets = [sheet for sheet in read_sheets(source, _score) if _score(sheet.header)]
    if not sheets:
        raise WadaiError(
            f"There is no column named {KEY}; give the sheet from `wadai sample`, with that column."
        )
    samples, notes, tables = set[str](), list[str](), list[pl.DataFrame]()
    for sheet in sheets:
        rows = dict(_keyed(sheet))
        samples |= {sample for sample, _, _ in rows.values()}
        for columns in _coders_columns(sheet, names):
            for coder in dict.fromkeys(coder for _, _, coder in rows.values()):
                own = {row: number for row, (_, number, by) in rows.items() if by == coder}
                if len(codes := _codes(sheet, own, columns, notes)):
                    tables.append(codes.with_columns(coder=len(tables)))
    if len(samples) > 1:
        raise WadaiError("These rows are of different samples; validate one sample at a time.")
    if not tables:
        raise WadaiError(
            f"{sheets[0].name} has no marks; put 1 under each category that a post is in, and save."
        )
    codes = pl.concat(tables).select(CODES.names()).cast(CODES)
    if missing := [name for name in names if name not in codes["category"]]:
        notes.append(f"Not validated, as no column has their codes: {listed(missing)}.")
    return Coded(samples.pop(), codes, notes)


def _folded(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).replace("\ufe0f", "").casefold().split())


def _mark(cell: str) -> str:
    """A spreadsheet may show 1 as 1.00."""
    return re.sub(r"^([01])(?:[.,]0+)?(?:e\+0+)?$", r"\1", _folded(cell))


def _score(header: list[str]) -> int:
    return 2 * (KEY in map(_folded, header))


def _keyed(sheet: Sheet) -> Iterator[tuple[int, tuple[str, int, tuple[str, int]]]]:
    """Yield each row with its sample, number and coder. A key that comes again is coded again."""
    header, seen = [*map(_folded, sheet.header)], Counter[tuple[str, str]]()
    for row, cells in sheet.rows.items():
        key = _folded(cells[header.index(KEY)])
        if key in ("", KEY, "total", "sum", "合計"):
            continue
        if not (parts := _KEY.fullmatch(key)):
            raise WadaiError(
                f"Row {row} of {sheet.name} has the key {key[:40]!r}, which is none of a sample's; "
                "mend it, or delete the row."
            )
        coder = _folded(cells[header.index(CODER)]) if CODER in header else ""
        seen[key, coder] += 1
        yield row, (parts[1], int(parts[2]), (coder, seen[key, coder]))


def _coders_columns(sheet: Sheet, names: Sequence[str]) -> list[dict[str | None, int]]:
    """Return each coder's column for each category, and for None. "guns 2" is a second coder's."""
    wanted: dict[str, str | None] = {_folded(heading(name)): name for name in names} | {NONE: None}
    coders: list[dict[str | None, int]] = []
    for place, name in enumerate(map(_folded, sheet.header)):
        again = _SECOND_CODER.fullmatch(name)
        name = again[1] if again and name not in wanted else name
        if name in wanted:
            if all(wanted[name] in columns for columns in coders):
                coders.append({})
            next(one for one in coders if wanted[name] not in one)[wanted[name]] = place
    if not any(any(columns) for columns in coders):
        raise WadaiError(
            f"{sheet.name} has no column for any category; name its columns {listed(names)}."
        )
    return coders


def _codes(
    sheet: Sheet, numbers: dict[int, int], columns: dict[str | None, int], notes: list[str]
) -> pl.DataFrame:
    """Return one coder's codes. `numbers` has the post of each of their rows."""
    rows = sorted(numbers, key=numbers.__getitem__)  # as drawn, however the sheet was sorted
    cells = np.array([[_mark(sheet.rows[row][at]) for at in columns.values()] for row in rows])
    # Beside circles, as in Japan, a cross means no.
    no = _NO | {"x"} if np.isin(cells, [*"○〇◯"]).any() else _NO
    is_no, is_unsure = np.isin(cells, [*no]), np.isin(cells, [*_UNSURE])
    is_yes, is_empty = np.isin(cells, [*_YES]) & ~is_no, cells == ""
    for row, column in np.argwhere(~(is_yes | is_no | is_unsure | is_empty))[:1]:
        raise WadaiError(
            f"Row {rows[row]} of {sheet.name} has {str(cells[row, column])[:40]!r} under "
            f"{[*columns][column] or NONE}; put 1 for yes, 0 or nothing for no, or ? if unsure."
        )
    is_category = np.array([name is not None for name in columns])
    is_in = is_yes[:, is_category].any(axis=1)
    for row in np.flatnonzero(is_in & is_yes[:, ~is_category].any(axis=1))[:1]:
        raise WadaiError(
            f"Row {rows[row]} of {sheet.name} is marked both in a category and under {NONE}; "
            "clear one."
        )
    is_marked = ~is_empty.all(axis=1)
    is_coded = _coded_rows(is_marked, int((is_marked & ~is_in).sum()))
    if blank := int((is_coded & ~is_marked).sum()):
        notes.append(f"In {sheet.name}, {blank:,} rows without a mark count as in no category.")
    if is_coded.any() and (left := int((~is_coded).sum())):
        notes.append(f"In {sheet.name}, {left:,} rows without a mark count as not yet coded.")
    row, column = np.nonzero(is_coded[:, None] & is_category & ~is_unsure)
    names = pl.Series([*columns], dtype=pl.String).gather(column)
    number = np.array([numbers[row] for row in rows])[row]
    return pl.DataFrame({"number": number, "category": names, "value": is_yes[row, column]})


def _coded_rows(is_marked: Bools, n_nones: int) -> Bools:
    """Say which rows the coder has read, given how many they marked as in no category.

    A coder who mostly marks those has skipped the empty rows. One who leaves them empty has read
    from their first mark to their last, and to an end that is no further than a usual gap.
    """
    marks = np.flatnonzero(is_marked)
    if not len(marks) or n_nones > marks[-1] - marks[0] + 1 - len(marks):
        return is_marked
    reach, places = 2 * np.diff(marks).max(initial=1), np.arange(len(is_marked))
    first = 0 if marks[0] <= reach else marks[0]
    last = len(places) if len(places) - marks[-1] <= reach else marks[-1]
    return np.asarray((first <= places) & (places <= last))
