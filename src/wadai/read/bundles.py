"""Many small files of one shape, read as one: a file costs as much as thousands of its posts."""

import csv
import io
import tempfile
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read import identity, limits
from wadai.read.batch import Batch, Reader, Seams
from wadai.read.formats.blocks import TextFile
from wadai.read.formats.delimited import SEPARATORS
from wadai.read.formats.frames import explained
from wadai.read.formats.header import Score
from wadai.read.formats.jsonfile import is_json, whole_records
from wadai.read.log import DUPLICATE
from wadai.read.sources import Input
from wadai.read.times import to_utc

_FEWEST_FILES = 20
_BUNDLE_BYTES = 4 * 2**20


@dataclass
class Joined(Input):
    """Files end to end, in UTF-8, with one header."""

    seams: Seams = field(default_factory=Seams)


class _Small(NamedTuple):
    """A file that can be joined to others of its shape without damage running on into them."""

    file: Input
    shape: Hashable
    header: bytes
    rows: bytes | pl.DataFrame


def bundled(
    inputs: list[Any],
    encoding: str | None,
    score: Score,
    json_shape: Callable[[list[Any]], Hashable],
    scratch: Path,
) -> list[Any]:
    """Put a Joined in the place of the first of its files, and leave the others out."""
    if len(inputs) < _FEWEST_FILES:
        return inputs
    places: list[list[Any]] = []
    runs: dict[Hashable, tuple[list[Any], list[_Small], float]] = {}
    for item in inputs:
        small = None
        if isinstance(item, Input):
            with suppress(WadaiError, csv.Error, UnicodeError):  # read alone, it will be explained
                small = _small(item, encoding, score, json_shape)
        if small is None:
            places.append([item])
            continue
        # What lies beside an export's files applies to one folder of them.
        beside = [(item.folder, other.name) for other in item.companions.values()]
        key = small.shape, *beside
        place, run, size = runs.pop(key, ([], [], 0))
        places += [] if run else [place]
        run.append(small)
        size += len(small.rows) if isinstance(small.rows, bytes) else small.rows.estimated_size()
        if size < _BUNDLE_BYTES:
            runs[key] = place, run, size
        else:
            place.append(_joined(run, scratch))
    for place, run, _ in runs.values():
        place.append(_joined(run, scratch) if run[1:] else run[0].file)
    return [item for place in places for item in place]


def _small(
    file: Input, encoding: str | None, score: Score, json_shape: Callable[[list[Any]], Hashable]
) -> _Small | None:
    with file.open() as stream:
        raw = stream.read(limits.HEAD_BYTES)
    if not 0 < len(raw) < limits.HEAD_BYTES or stream.cut_short or raw.startswith(b"PK"):
        return None
    if raw.startswith(b"PAR1"):
        with explained(file.name):
            rows = pl.read_parquet(raw, parallel="none")
        return _Small(file, tuple(rows.schema.items()), b"", rows)
    data = TextFile(file, encoding).start().rstrip(b"\r\n") + b"\n"
    if is_json(data):
        records, is_lines = whole_records(data)
        shape = json_shape(records)
        return _Small(file, (shape, is_lines, data.lstrip()[:1]), b"", data) if shape else None
    header, _, body = data.partition(b"\n")
    separator = max(SEPARATORS, key=header.decode().count)
    names, *cells = csv.reader(io.StringIO(data.decode()), delimiter=separator, strict=True)
    is_whole = header.count(b'"') % 2 == 0 and all(len(row) == len(names) for row in cells)
    return _Small(file, header, header + b"\n", body) if is_whole and score(names) == 2 else None


def _joined(run: list[_Small], scratch: Path) -> Joined:
    first = run[0].file
    path = Path(tempfile.mkdtemp(dir=scratch), first.folder, "files")
    path.parent.mkdir(exist_ok=True)
    seams, lines = Seams(above=run[0].header.count(b"\n")), 0
    for small in run:
        seams.names.append(small.file.name)
        seams.offsets.append(lines)
        lines += small.rows.count(b"\n") if isinstance(small.rows, bytes) else small.rows.height
    contents: list[Any] = [small.rows for small in run]
    with path.open("wb") as file:
        if isinstance(contents[0], bytes):
            file.writelines([run[0].header, *contents])
        else:
            pl.concat(contents, rechunk=True).write_parquet(file, compression="lz4")
    name = f"{first.name} and {len(run) - 1:,} more like it"
    named = any(small.file.named for small in run)
    return Joined(name, path, None, named, first.companions, "utf-8", seams)


class BundleReader:
    """Reads a Joined as its files would have been read, one by one."""

    def __init__(self, reader: Reader, seams: Seams) -> None:
        self.reader, self._seams = reader, seams
        self.name, self.format, self.columns = reader.name, reader.format, reader.columns
        self.zone, self.date_order = reader.zone, reader.date_order
        self.effort = replace(reader.effort, one_task=True)

    def pieces(self) -> Iterator[int]:
        yield 0

    def read(self, piece: int, batch: Batch) -> pl.DataFrame:
        batch.seams = self._seams
        rows = pl.concat([self.reader.read(one, batch) for one in self.reader.pieces()])
        # Equal rows are separate posts within a file, and one post between files.
        source = pl.lit(pl.Series(self._seams.offsets)).search_sorted(
            pl.col("line") - self._seams.above
        )
        posts = rows.with_row_index("row").with_columns(
            pl.col("text").fill_null(""),
            time=to_utc(rows["time"], self.zone, self.date_order),
            source=source.cast(pl.Int64),
        )
        content = pl.struct("time", "user", "text").hash()
        made = pl.format("w{}-{}", content, pl.int_range(pl.len()).over("source", content))
        posts = posts.filter(~pl.col("replaces"), pl.col("time").is_not_null())
        posts = posts.with_columns(pl.col("id").fill_null(made))
        repeats = identity.repeats(identity.keys(posts).with_columns(posts["row"], posts["source"]))
        return batch.keep(rows, ~pl.int_range(pl.len()).is_in(repeats["row"].to_list()), DUPLICATE)
