"""CSV and its relatives. NumPy finds the rows and their damage; Polars parses them."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from wadai.arrays import Ints
from wadai.read import limits
from wadai.read.batch import SHOWN_DAMAGE, Batch
from wadai.read.blocks import NOT_TEXT, Block, TextFile
from wadai.read.frames import HEADER_ROWS, header_names, header_row
from wadai.read.log import DAMAGED

_SEPARATORS = ",\t;|"
_QUOTE, _RETURN, _NEWLINE = b'"\r\n'
_STRAY = "\ufdd0"  # a non-character; stands in for a quote that is part of the text


class CsvTable:
    format = "csv"
    json_bytes = 0
    local = False

    def __init__(self, text: TextFile, score: Callable[[list[str]], int]) -> None:
        """`score` rates a row as the header."""
        self.text, self.name = text, text.name
        start = text.start().decode(errors="replace")
        tried = {separator: _first_rows(start, separator) for separator in _SEPARATORS}
        found = {key: header_row([row for row, _ in rows], score) for key, rows in tried.items()}
        self.separator = max(found, key=lambda key: found[key][1])
        rows = tried[self.separator]
        header, self._header_line = rows[found[self.separator][0]] if rows else ([], 0)
        self.names = header_names(header)
        self._backslashes = False
        if '\\"' in start:  # as MySQL and Spark escape a quote
            data = start.encode()
            self._backslashes = not self._regular(data) and self._regular(_doubled(data))

    def head(self) -> pl.DataFrame:
        return self.load(self.text.head(self._cut), self.names, Batch())

    def pieces(self) -> Iterator[Block]:
        return (block.light() for block in self.text.blocks(self._cut))

    def load(self, block: Block, names: Sequence[str], batch: Batch) -> pl.DataFrame:
        data = block.load().removesuffix(b"\x1a")  # the end mark of DOS
        unfinished = not data.endswith(b"\n")
        data = _doubled(data) if self._backslashes else data
        data += b"\n" * unfinished
        if repaired := not self._regular(data, whole=True):
            data = self._hide_strays(data, whole=True)
        codes = np.frombuffer(data, np.uint8)
        quotes, newlines = _where(codes, _QUOTE), _where(codes, _NEWLINE)
        ends = _outside(newlines, quotes)
        starts = np.r_[0, ends[:-1] + 1]
        lines = block.line + np.searchsorted(newlines, starts)
        separators = _outside(_where(codes, ord(self.separator)), quotes)
        before = np.searchsorted(separators, np.r_[0, ends])
        cells = np.diff(before) + 1
        stops = ends - (codes[ends - 1] == _RETURN)

        width = len(self.names)
        wanted = (lines > self._header_line) & (stops - starts >= cells)
        # A short row is whole if it ends after the cells that are read; a long one, if the
        # cells beyond the header are empty.
        ragged = cells <= max(map(self.names.index, names))
        long = np.flatnonzero(cells > width)
        ragged[long] = stops[long] - separators[before[long] + width - 1] > cells[long] - width
        damage = {"more or fewer cells than the header": ragged}
        if unfinished:
            last = data[starts[-1] :]
            opened = re.search(self._pattern(rb"(?:^|;)%s(?:(?!%s).)*$", _STRAY, _STRAY), last)
            cut = bool(opened) or cells[-1] < width or block.cut_short
            damage["a half-written last row"] = (ends == ends[-1]) & cut
        if not _is_utf8(data):
            spans = zip(starts.tolist(), ends.tolist(), strict=True)
            damage[NOT_TEXT] = np.array([not _is_utf8(data[a:b]) for a, b in spans])
        for why, found in reversed(damage.items()):
            bad = np.flatnonzero(found & wanted)
            bad = [row for row in bad if data[starts[row] : ends[row]].strip(b' \t\r",;|')]
            for row in bad[:SHOWN_DAMAGE]:
                batch.damaged(lines[row], why)
            batch.skipped[DAMAGED] += len(bad[SHOWN_DAMAGE:])
            wanted &= ~found

        edges = np.flatnonzero(np.diff(np.r_[False, wanted, False])).reshape(-1, 2)
        view = memoryview(data)
        header = self.separator.join(map(str, range(width))).encode() + b"\n"
        rows = pl.read_csv(
            b"".join([header, *(view[starts[a] : ends[b - 1] + 1] for a, b in edges)]),
            columns=[str(self.names.index(name)) for name in names],
            separator=self.separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
        rows = rows.rename(lambda number: self.names[int(number)])
        if repaired:
            rows = rows.select(pl.all().str.replace_all(_STRAY, '"', literal=True))
        return rows.with_columns(_line=lines[wanted])

    def _cut(self, data: bytes) -> int:
        """Return the end of the last whole row."""
        masked = data.replace(b"\\\\", b"__").replace(b'\\"', b"__") if self._backslashes else data
        if not self._regular(masked):
            masked = self._hide_strays(masked, whole=False, stand_in="_")
        codes = np.frombuffer(masked, np.uint8)
        ends = _outside(_where(codes, _NEWLINE), _where(codes, _QUOTE))
        return int(ends[-1]) + 1 if ends.size else 0

    def _regular(self, data: bytes, whole: bool = False) -> bool:
        """Say whether every quote opens a cell, closes one, or is doubled inside one."""
        codes = np.frombuffer(data, np.uint8)
        quotes = _where(codes, _QUOTE)
        if not quotes.size:
            return True
        if quotes.size % 2 and (whole or codes.size - quotes[-1] > limits.POST_BYTES):
            return False
        fits = np.zeros(256, bool)
        fits[[_QUOTE, _NEWLINE, ord(self.separator)]] = True
        after = codes.take(quotes[1::2] + 1, mode="clip")
        crlf = after == _RETURN
        after[crlf] = codes.take(quotes[1::2][crlf] + 2, mode="clip")
        return bool(fits[codes[np.maximum(quotes[::2] - 1, 0)]].all() and fits[after].all())

    def _hide_strays(self, data: bytes, whole: bool, stand_in: str = _STRAY) -> bytes:
        """Replace the quotes that enclose no cell, as in a TSV that was written unquoted."""
        open_ended = b"" if whole else rb'|(?:[^"]|""){0,%d}+"?\r?\Z' % limits.POST_BYTES
        cell = rb'"(?<![^;\n]")(?:(?:[^"]++|"")*+"(?=;|\r?\n)' + open_ended + b")"
        spaced = rb'(?<=;) ++("(?:[^"]++|"")*+") *+(?=;|\r?\n)'  # a, "b"

        def mend(match: re.Match[bytes]) -> bytes:
            if match[2]:
                return match[2] if whole else match[0]
            return match[1] or stand_in.encode()

        return re.sub(self._pattern(b"(" + cell + b")|" + spaced + b'|"'), mend, data)

    def _pattern(self, pattern: bytes, *values: str) -> bytes:
        """Put this table's separator for each ; of a pattern."""
        pattern = pattern.replace(b";", re.escape(self.separator).encode())
        return pattern % tuple(value.encode() for value in values) if values else pattern


def _first_rows(text: str, separator: str) -> list[tuple[list[str], int]]:
    """Return the first rows, each with the line on which it ends."""
    lines = (line.replace("\r", "") for line in io.StringIO(text, newline="\n"))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows: list[tuple[list[str], int]] = []
    with suppress(csv.Error):
        for _, row in zip(range(HEADER_ROWS), reader, strict=False):
            rows.append((row, reader.line_num))
    return rows


def _where(codes: Ints, code: int) -> Ints:
    return np.flatnonzero(codes == code)


def _outside(places: Ints, quotes: Ints) -> Ints:
    return places[np.searchsorted(quotes, places) % 2 == 0] if quotes.size else places


def _doubled(data: bytes) -> bytes:
    return re.sub(rb'\\([\\"])', lambda match: match[1].replace(b'"', b'""'), data)


def _is_utf8(data: bytes) -> bool:
    try:
        pl.Series([data]).cast(pl.String) if len(data) > 2**16 else data.decode()
    except (UnicodeError, pl.exceptions.PolarsError):
        return False
    return True
