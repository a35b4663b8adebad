"""Posts from the newest bytes of JSON lines or of CSV, whose format its first bytes settled."""

import codecs
from collections import Counter

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read import limits
from wadai.read.batch import RAW_SCHEMA, Batch, Reader
from wadai.read.formats.blocks import Block, count_lines, whole_lines
from wadai.read.formats.delimited import CsvTable
from wadai.read.formats.jsonfile import JsonFile, is_object
from wadai.read.formats.records import PlatformReader
from wadai.read.formats.tabular import TableReader
from wadai.read.options import ReadOptions
from wadai.read.streams.arrival import UNREADABLE, Arrival

CHUNK_BYTES = 4 * 2**20  # read at a time, unless one record is longer
TELLING_LINES = 20  # a format that so many lines do not show is the user's mistake
_MOST_HALVINGS = 50  # in search of the records that a reader refuses


def too_long(name: str) -> Arrival:
    note = f"{name}: a record of over {limits.RECORD_BYTES // 2**20} MB was skipped."
    return Arrival(name, batch=Batch(skipped=Counter({UNREADABLE: 1})), notes=[note])


class LineParser:
    def __init__(self, reader: Reader, file: CsvTable | JsonFile, options: ReadOptions) -> None:
        self._reader, self._file, self._options = reader, file, options

    @classmethod
    def of(cls, readers: list[Reader], options: ReadOptions) -> "LineParser | None":
        """Return None for an input that cannot be read from the middle."""
        reader, file = readers[0] if len(readers) == 1 else None, None
        if isinstance(reader, TableReader):
            reader.checks_texts = False  # a few new posts may all be pictures
            file = getattr(reader.table, "file", reader.table)
        elif isinstance(reader, PlatformReader):
            file = reader.file
        if reader and (
            isinstance(file, CsvTable) or (isinstance(file, JsonFile) and file.is_lines)
        ):
            return cls(reader, file, options) if file.text.is_appendable else None
        return None

    def cut(self, data: bytes, is_finished: bool = False) -> int:
        """Return how many of some bytes are whole records. Only JSON shows where one ends."""
        if isinstance(self._file, CsvTable):
            return len(data) if is_finished else self._file.cut(data)
        end = whole_lines(data)
        return len(data) if data.endswith(b"}") and is_object(data[end:]) else end

    def parse(self, data: bytes, line: int) -> Arrival:
        """Read whole records. One that a file would be refused for costs only itself."""
        data = data.removeprefix(codecs.BOM_UTF8)
        if (encoding := self._file.text.encoding) != "utf-8":
            data = data.decode(encoding, "replace").encode().replace("\ufffd".encode(), b"\xff")
        arrivals, blocks, halvings = [], [Block(data, line)], 0
        while blocks:
            block, batch = blocks.pop(), Batch()
            try:
                rows = self._reader.read(block, batch)
            except WadaiError as error:
                half = block.data[: len(block.data) // 2]
                middle = self.cut(half) or block.data.find(b"\n", len(half)) + 1
                if 0 < middle < len(block.data) and (halvings := halvings + 1) <= _MOST_HALVINGS:
                    first, rest = block.data[:middle], block.data[middle:]
                    blocks += Block(rest, block.line + count_lines(first)), Block(first, block.line)
                    continue
                rows, batch = pl.DataFrame(schema=RAW_SCHEMA), Batch()
                batch.damaged(block.line, str(error).rstrip("."), count_lines(block.data) or 1)
            arrivals.append(Arrival.of(rows, self._reader, batch, self._options))
        return Arrival.joined(arrivals)
