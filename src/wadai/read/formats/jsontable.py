"""JSON records as the rows of a table."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import polars as pl

from wadai.core.objects import from_objects
from wadai.read import limits
from wadai.read.batch import Batch
from wadai.read.formats.blocks import Block
from wadai.read.formats.jsonfile import JsonFile, Wanted
from wadai.read.formats.layers import Path, Record, unwrapped
from wadai.read.log import NOT_A_POST

_MOST_INNER_FIELDS = 200  # an object with more is a lookup table
_MOST_FIELDS = 5_000


class JsonTable:
    """A nested object's fields are columns, such as `user.profile.name`."""

    format = "json"

    def __init__(self, file: JsonFile, path: Path, head: list[Record]) -> None:
        self.file, self.path, self.name, self.effort = file, path, file.name, file.effort
        self._fields = fields(head)
        self.names = list(self._fields)

    def head(self) -> pl.DataFrame:
        return self.load(next(self.file.pieces(limits.HEAD_BYTES)), self.names[:500], Batch())

    def pieces(self) -> Iterator[Block]:
        return self.file.pieces()

    def load(self, piece: Block, names: Sequence[str], batch: Batch) -> pl.DataFrame:
        return self.frame(*self.extract(piece, names, batch), names)

    def extract(
        self, piece: Block, names: Sequence[str], batch: Batch
    ) -> tuple[list[Record], list[int]]:
        """Return the records that have any of some fields, and their lines."""
        paths = list(map(self._path, names))
        outermost = {path[0] for path in paths}
        objects = {key for path in paths for key in path[:-1]}
        wanted = Wanted(tuple(sorted(objects)), tuple(sorted({path[-1] for path in paths})))
        records, lines = [], []
        for line, record in unwrapped(self.file, piece, self.path, batch, wanted):
            if not isinstance(record, dict):
                batch.damaged(line, "not a JSON object")
            elif outermost.isdisjoint(record):
                batch.skipped[NOT_A_POST] += 1
            else:
                records.append(record)
                lines.append(line)
        return records, lines

    def frame(self, records: list[Record], lines: list[int], names: Sequence[str]) -> pl.DataFrame:
        rows = {name: from_objects(_values(records, self._path(name))) for name in names}
        return pl.DataFrame({**rows, "_line": pl.Series(lines, dtype=pl.Int64)})

    def _path(self, name: str) -> Path:
        """A field may be asked for that only later records have."""
        return self._fields.get(name) or tuple(name.split("."))


def _values(records: list[Record], path: Path) -> list[Any]:
    values = [record.get(path[0]) for record in records]
    for key in path[1:]:
        # An author may be an object in one record and only a name in the next.
        is_name = key.lower().endswith(("name", "handle", "text"))
        values = [v.get(key) if isinstance(v, dict) else v if is_name else None for v in values]
    return values


def fields(records: list[Record]) -> dict[str, Path]:
    """Name each field of some records, at any depth."""
    found: dict[Path, None] = {}
    level: list[tuple[Path, list[Record]]] = [((), records[: limits.HEAD_ROWS])]
    for path, objects in level:
        inner: dict[str, list[Record]] = {}
        keys: dict[str, Any] = {}
        for item in objects:
            keys |= item
            for key, value in item.items():
                if isinstance(value, dict) and value:
                    inner.setdefault(key, []).append(value)
        for key in islice(keys, _MOST_INNER_FIELDS if path else None):
            if key not in inner:
                found[*path, key] = None
            elif len(found) + len(level) < _MOST_FIELDS:
                level.append(((*path, key), inner[key]))
    return {".".join(path): path for path in found}
