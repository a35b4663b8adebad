"""Finding records inside the wrappers that APIs and pandas put around them."""

from collections.abc import Iterator
from typing import Any

from wadai.read import limits
from wadai.read.batch import Batch
from wadai.read.formats.blocks import Block
from wadai.read.formats.jsonfile import JsonFile, Wanted
from wadai.read.log import NOT_A_POST

Record = dict[str, Any]
Path = tuple[str, ...]

# What a record of the wrong shape raises in a format's code.
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)
_WRAPPERS = ("data", "tweet", "post", "status", "_source", "hits", "result", "response", "doc")
# Steps of a path that stand for the ways in which pandas writes a table.
_BY_COLUMN, _BY_ROW, _SPLIT = "\0columns", "\0index", "\0split"


def layers(records: list[Any]) -> Iterator[tuple[Path, list[Record]]]:
    """Yield the records, then what they may be wrappers of, outermost first."""
    queue: list[tuple[Path, list[Any]]] = [((), records)]
    for path, items in queue:
        items = [item for item in _flat(items) if isinstance(item, dict)][: limits.HEAD_ROWS]
        if not items:
            continue
        yield path, items
        steps: dict[str, None] = {}
        for item in items[:20]:
            steps |= {k: None for k, v in item.items() if isinstance(v, list) or k in _WRAPPERS}
            kinds = {type(value) for value in item.values()}
            if {"columns", "data"} <= item.keys():
                steps[_SPLIT] = None
            elif kinds in ({dict}, {list}) and len(items) == 1:
                steps |= {_BY_COLUMN: None, _BY_ROW: None}
        if len(path) < 4 and len(queue) < 200:
            for step in list(steps)[:50]:
                queue.append(((*path, step), [row for i in items for row in _step(i, step) or ()]))


def is_by_position(path: Path) -> bool:
    """Say whether a path leads into a table as pandas writes one, which must be alone in a file."""
    return not {_BY_COLUMN, _BY_ROW}.isdisjoint(path)


def unwrapped(
    file: JsonFile, piece: Block, path: Path, batch: Batch, wanted: Wanted | None
) -> Iterator[tuple[int, Any]]:
    def walk(record: Any, path: Path) -> Iterator[Any]:
        for item in _flat([record]):
            if not path:
                yield item
            elif (inner := _step(item, path[0])) is None:
                batch.skipped[NOT_A_POST] += 1
            else:
                yield from walk(inner, path[1:])

    for line, record in file.records(piece, batch, None if path else wanted):
        if path or isinstance(record, list):
            yield from ((line, item) for item in walk(record, path))
        else:
            yield line, record


def _flat(items: list[Any]) -> Iterator[Any]:
    for item in items:
        yield from item if isinstance(item, list) else (item,)


def _step(record: Any, step: str) -> list[Any] | None:
    """Return what lies one step inside a record, or None if there is no such step."""
    try:
        if step == _SPLIT:
            return [dict(zip(map(str, record["columns"]), r, strict=True)) for r in record["data"]]
        if step == _BY_ROW:
            return list(record.values())
        if step == _BY_COLUMN:
            rows: dict[Any, Record] = {}
            for name, column in record.items():
                for row, value in column.items() if isinstance(column, dict) else enumerate(column):
                    rows.setdefault(row, {})[name] = value
            return list(rows.values())
        return list(_flat([record[step]]))
    except MISSHAPEN:
        return None
