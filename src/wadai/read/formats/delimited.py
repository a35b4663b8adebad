"""CSV and its relatives. NumPy finds the rows and their damage; Polars parses them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints
from wadai.core.objects import header_names
from wadai.read import limits
from wadai.read.batch import Batch, Effort, too_damaged
from wadai.read.formats.blocks import NOT_TEXT, Block, TextFile, places_of
from wadai.read.formats.frames import explained
from wadai.read.formats.header import Header, Score, find_header

SEPARATORS = ",\t;|"
_QUOTE, _RETURN, _NEWLINE = b'"\r\n'
_STRAY = "\ufdd0"  # a non-character; stands in for a quote that is part of the text


class CsvTable:
    format = "csv"

    def __init__(self, text: TextFile, score: Score) -> None:
        self.text, self.name, self.effort = text, text.name, Effort(one_task=text.one_task)
        data = text.start()
        start = data.decode(errors="replace")
        found = {
            key: _header(start, key, score) for key in SEPARATORS if key == "," or key in start
        }
        self.separator = max(found, key=lambda key: found[key].rating)
        _, header, self._header_line = found[self.separator]
        self.names = header_names(header)
        self._padded = len(header) > 1 and all(cell.startswith(" ") for cell in header[1:])
        if self._padded:
            self.names = header_names([cell.strip(' "') for cell in header])
        # MySQL and Spark escape a quote with a backslash.
        self._backslashes = not self._regular(data) and self._regular(_doubled(data))

    def head(self) -> pl.DataFrame:
        return self.load(self.text.head(self.cut), self.names, Batch())

    def pieces(self) -> Iterator[Block]:
        return self.text.blocks(self.cut)

    def load(self, block: Block, names: Sequence[str], batch: Batch) -> pl.DataFrame:
        data = block.load().removesuffix(b"\x1a")  # the end mark of DOS
        data = _doubled(data) if self._backslashes else data
        if _RETURN in data and 1 in np.diff(places_of(data, _RETURN)):
            data = data.replace(b"\r\r\n", b"\r\n")  # as Python's csv module writes on Windows
        unfinished = not data.endswith(b"\n")
        cut = unfinished and self._ends_in_cell(data)
        data += b'"' * cut + b"\n" * unfinished
        if repaired := not self._regular(data, whole=True):
            data = self._hide_strays(data, whole=True)
        rows = _Rows(data, self.separator)
        lines = block.line + rows.lines
        wanted = (lines > self._header_line) & ~rows.blank()

        width = len(self.names)
        needed = 1 + max(map(self.names.index, names[:2]))
        damage = {}
        if unfinished and (cut or block.cut_short or rows.cells[-1] < width):
            damage["a half-written last row"] = lines == lines[-1]
        if not _is_utf8(data):
            damage[NOT_TEXT] = np.array([not _is_utf8(rows[n : n + 1]) for n in range(len(lines))])
        damage["more or fewer cells than the header"] = (rows.cells < needed) | rows.overlong(width)
        for why, found in damage.items():
            bad = np.flatnonzero(found & wanted)
            for row in bad[: limits.DAMAGED_IN_BLOCK].tolist():
                if bytes(rows[row : row + 1]).strip(b' \t\r\n",;|'):
                    batch.damaged(lines[row], why)
            if len(bad) > limits.DAMAGED_IN_BLOCK and batch.damage:
                raise too_damaged(self.name, batch)
            wanted &= ~found

        runs = np.flatnonzero(np.diff(np.r_[False, wanted, False])).reshape(-1, 2).tolist()
        header = self.separator.join(map(str, range(width))).encode() + b"\n"
        with explained(self.name):
            cells = pl.read_csv(
                b"".join([header, *(rows[first:stop] for first, stop in runs)]),
                columns=[str(self.names.index(name)) for name in names],
                separator=self.separator,
                infer_schema=False,
                truncate_ragged_lines=True,
            )
            if repaired:
                cells = cells.select(pl.all().str.replace_all(_STRAY, '"', literal=True))
            if self._padded:
                cells = cells.select(pl.all().str.strip_chars(" "))
            cells = cells.rename(lambda number: self.names[int(number)])
            return cells.with_columns(_line=lines[wanted])

    def cut(self, data: bytes) -> int:
        """Return the end of the last whole row."""
        masked = data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if self._backslashes else data
        if not self._regular(masked):
            masked = self._hide_strays(masked, whole=False)
        ends = _outside(places_of(masked, _NEWLINE), places_of(masked, _QUOTE))
        return int(ends[-1]) + 1 if ends.size else 0

    def _ends_in_cell(self, data: bytes) -> bool:
        """Say whether a file broke off inside quotes, rather than having whole rows after one."""
        if data.count(b'"') % 2 == 0 or not self._regular(data):
            return False
        later_lines = data[data.rfind(b'"') :].split(b"\n")[1:]
        separator = self.separator.encode()
        return not any(line.count(separator) == len(self.names) - 1 for line in later_lines)

    def _regular(self, data: bytes, whole: bool = False) -> bool:
        """Say whether every quote opens a cell, closes one, or is doubled inside one."""
        codes = np.frombuffer(data, np.uint8)
        quotes = places_of(data, _QUOTE)
        if not quotes.size:
            return True
        if quotes.size % 2 and (whole or codes.size - quotes[-1] > limits.POST_BYTES):
            return False
        fits = np.zeros(256, bool)
        fits[[_QUOTE, _NEWLINE, ord(self.separator)]] = True
        before, after = codes[np.maximum(quotes[::2] - 1, 0)], quotes[1::2] + 1
        for _ in range(1 if whole else 2):
            after = after + (codes.take(after, mode="clip") == _RETURN)
        return bool(fits[before].all() and fits[codes[after[after < codes.size]]].all())

    def _hide_strays(self, data: bytes, whole: bool) -> bytes:
        """Replace the quotes that enclose no cell, as in a TSV that was written unquoted.

        Data that is not whole may end inside a cell, and keeps its length.
        """
        separator = re.escape(self.separator).encode()
        quoted = rb'"(?:[^"]++|"")*+"(?= *+(?:%s|\r*+\n))' % separator
        if not whole:
            quoted += rb'|"(?:[^"]|""){0,%d}+"? *+\r*+\Z' % limits.POST_BYTES
        stand_in = _STRAY.encode() if whole else b"_"
        pattern = rb'(?<![^%s\n]) *+(%s) *+|"' % (separator, quoted)
        return re.sub(pattern, lambda cell: cell[int(whole)] if cell[1] else stand_in, data)


class _Rows:
    """Where the rows and cells lie in regular CSV that ends with a newline."""

    def __init__(self, data: bytes, separator: str) -> None:
        self._data = memoryview(data)
        codes = np.frombuffer(data, np.uint8)
        quotes, newlines = places_of(data, _QUOTE), places_of(data, _NEWLINE)
        ends = _outside(newlines, quotes)
        self._starts: Ints = np.r_[0, ends + 1]
        self._stops = ends - (codes[ends - 1] == _RETURN)
        self._separators = _outside(places_of(data, ord(separator)), quotes)
        self._first_separator: Ints = np.asarray(self._separators.searchsorted(self._starts))
        self.cells: Ints = np.diff(self._first_separator) + 1
        self.lines: Ints = np.searchsorted(newlines, self._starts[:-1])

    def __getitem__(self, rows: slice) -> memoryview:
        return self._data[self._starts[rows.start] : self._starts[rows.stop]]

    def blank(self) -> Bools:
        return np.asarray(self._stops - self._starts[:-1] < self.cells)

    def overlong(self, width: int) -> Bools:
        """Mark the rows with something in the cells beyond `width`."""
        marked = self.cells > width
        rest = (
            self._stops[marked] - self._separators[self._first_separator[:-1][marked] + width - 1]
        )
        marked[marked.copy()] = rest > self.cells[marked] - width
        return marked


def _header(text: str, separator: str, score: Score) -> Header:
    """Count the lines above the data, since a row may take several."""
    lines = (line.replace("\r", "") for line in io.StringIO(text, newline="\n"))
    reader, ends = csv.reader(lines, delimiter=separator), [0]

    def rows() -> Iterator[list[str]]:
        with suppress(csv.Error):
            for row in reader:
                ends.append(reader.line_num)
                yield row

    header = find_header(rows(), score)
    return header._replace(rows_above=ends[header.rows_above])


def _outside(places: Ints, quotes: Ints) -> Ints:
    return places[np.searchsorted(quotes, places) % 2 == 0] if quotes.size else places


def _doubled(data: bytes) -> bytes:
    return re.sub(rb'\\([\\"])', lambda match: match[1].replace(b'"', b'""'), data)


def _is_utf8(data: bytes | memoryview) -> bool:
    try:
        # Polars checks a block many times faster than Python decodes it.
        pl.Series([data]).cast(pl.String) if isinstance(data, bytes) else str(data, "utf-8")
    except (UnicodeError, pl.exceptions.PolarsError):
        return False
    return True
