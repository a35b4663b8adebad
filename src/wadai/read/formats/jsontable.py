"""JSON records as the rows of a table."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import polars as pl

from wadai.core.objects import from_objects
from wadai.read import limits
from wadai.read.batch import Batch
from wadai.read.formats.blocks import Block
from wadai.read.formats.jsonfile import Columns, JsonFile, Wanted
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
        paths = list(map(self._path, names))
        keys = tuple(dict.fromkeys(path[0] for path in paths))
        objects = {key for path in paths for key in path[:-1]}
        wanted = Wanted(tuple(sorted(objects)), tuple(sorted({path[-1] for path in paths})))
        if keys and not self.path and (columns := self.file.columns(piece, keys, wanted)):
            lines = pl.int_range(len(columns[keys[0]]), eager=True) + piece.line
        else:
            columns, lines = self._one_by_one(piece, keys, wanted, batch)
        rows = (_column(columns[path[0]], path[1:]) for path in paths)
        return pl.DataFrame({**dict(zip(names, rows, strict=True)), "_line": lines})

    def _one_by_one(
        self, piece: Block, keys: tuple[str, ...], wanted: Wanted, batch: Batch
    ) -> tuple[Columns, pl.Series]:
        """Return the values and the lines of the records that have any of some keys."""
        records, lines, any_key = [], [], set(keys)
        for line, record in unwrapped(self.file, piece, self.path, batch, wanted):
            if not isinstance(record, dict):
                batch.damaged(line, "not a JSON object")
            elif any_key.isdisjoint(record):
                batch.skipped[NOT_A_POST] += 1
            else:
                records.append(record)
                lines.append(line)
        columns = {key: [record.get(key) for record in records] for key in keys}
        return columns, pl.Series(lines, dtype=pl.Int64)

    def _path(self, name: str) -> Path:
        """A field may be asked for that only later records have."""
        return self._fields.get(name) or tuple(name.split("."))


def _column(values: list[Any], path: Path) -> pl.Series:
    if not any(values) and values.count(None) == len(values):
        return pl.Series(dtype=pl.String).clear(len(values))
    if not path:
        return from_objects(values)
    # An author may be an object in one record and only a name in the next.
    key, is_name = path[0], path[0].lower().endswith(("name", "handle", "text"))
    if not is_name and dict not in map(type, values):
        return _column([None] * len(values), ())
    inner = [v.get(key) if type(v) is dict else v if is_name else None for v in values]
    return _column(inner, path[1:])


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
