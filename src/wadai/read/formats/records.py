"""Posts from JSON records: by a platform's format, or as the rows of a table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from wadai.core.errors import WadaiError
from wadai.core.objects import from_objects, string_lists
from wadai.read import limits
from wadai.read.batch import RAW_SCHEMA, Batch
from wadai.read.formats.blocks import Block
from wadai.read.formats.jsonfile import JsonFile
from wadai.read.log import DAMAGED, NOT_A_POST

Record = dict[str, Any]
Path = tuple[str, ...]

# What a record of the wrong shape raises in a format's code.
MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)
_WRAPPERS = ("data", "tweet", "post", "status", "_source", "hits", "result", "response", "doc")
# Steps of a path that stand for the ways in which pandas writes a table.
_BY_COLUMN, _BY_ROW, _SPLIT = "\0columns", "\0index", "\0split"


class Post(NamedTuple):
    """A row of RAW_SCHEMA."""

    id: str | None
    time: str
    user: str | None
    text: str | None
    hashtags: list[str] | None = None
    is_repost: bool | None = False
    bio: str | None = None
    lang: str | None = None
    url: str | None = None
    escaped: bool = False
    replaces: bool = False


@dataclass(frozen=True)
class Platform:
    """A format of JSON records. `posts` yields a record's posts, or a reason for skipping it.

    It takes the record, the Batch, and what `context` made of the archive's other files.
    """

    name: str
    recognises: Callable[[Record], object]
    posts: Callable[[Record, Batch, Any], Iterable[Post | str]]
    context: Callable[[dict[str, list[Any]]], Any] | None = None


class Unsupported(Exception):
    """A format met records that it knows of and cannot read. The argument names them."""


def titled(title: str | None, body: str | None) -> str:
    """Put a content warning or a title before the body."""
    return f"{title}\n\n{body}" if title and body else title or body or ""


class PlatformReader:
    date_order: str | None = None
    zone = "UTC"

    def __init__(self, file: JsonFile, path: Path, platform: Platform, context: Any) -> None:
        self.file, self.name, self.effort = file, file.name, file.effort
        self.path, self.platform, self.context = path, platform, context
        self.format = platform.name
        self.columns: dict[str, str] = {}

    def pieces(self) -> Iterator[Block]:
        return self.file.pieces()

    def read(self, piece: Block, batch: Batch) -> pl.DataFrame:
        posts, lines = [], []
        misshapen = f"not a whole {self.format} record"
        for line, record in _unwrapped(self.file, piece, self.path, batch):
            try:
                for post in self.platform.posts(record, batch, self.context):
                    if not isinstance(post, str):
                        posts.append(post)
                        lines.append(line)
                    elif post == DAMAGED:
                        batch.damaged(line, misshapen)
                    else:
                        batch.skipped[post] += 1
            except MISSHAPEN:
                batch.damaged(line, misshapen)
            except Unsupported as error:
                raise WadaiError(
                    f"{self.name} holds {error}, which wadai cannot read; "
                    "export them as a CSV with a time and a text."
                ) from None
        try:
            return _frame(posts, lines)
        except TypeError:
            sound = [_is_sound(post) for post in posts]
            for line in (line for line, ok in zip(lines, sound, strict=True) if not ok):
                batch.damaged(line, misshapen)
            kept = [number for number, ok in enumerate(sound) if ok]
            return _frame([posts[n] for n in kept], [lines[n] for n in kept])


def _frame(posts: list[Post], lines: list[int]) -> pl.DataFrame:
    if not posts:
        return RAW_SCHEMA.to_frame()
    found = {}
    for (name, dtype), values in zip(RAW_SCHEMA.items(), [*zip(*posts), lines], strict=True):  # noqa: B905
        if dtype == pl.String and not set(map(type, values)) <= {str, type(None)}:
            raise TypeError(name)
        found[name] = string_lists(values) if name == "hashtags" else pl.Series(values, dtype=dtype)
    return pl.DataFrame(found)


def _is_sound(post: Post) -> bool:
    texts = (*post[:4], post.bio, post.lang, post.url, *(post.hashtags or ()))
    return all(isinstance(text, str | None) for text in texts)


class JsonTable:
    """Records as rows. A nested object's fields are columns, such as `user.name`."""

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
        cells: dict[str, list[Any]] = {name: [] for name in names}
        wanted = [(cells[name].append, *self._fields[name]) for name in names]
        lines = []
        for line, record in _unwrapped(self.file, piece, self.path, batch):
            if not isinstance(record, dict):
                batch.damaged(line, "not a JSON object")
            elif record.keys().isdisjoint(key for _, key, _ in wanted):
                batch.skipped[NOT_A_POST] += 1
            else:
                lines.append(line)
                for add, key, inner in wanted:
                    value = record.get(key)
                    add(value.get(inner) if inner and isinstance(value, dict) else value)
        rows = {name: from_objects(values) for name, values in cells.items()}
        return pl.DataFrame({**rows, "_line": pl.Series(lines, dtype=pl.Int64)})


def fields(records: list[Record]) -> dict[str, tuple[str, str | None]]:
    """Name each field of some records, to two levels."""
    found: dict[str, tuple[str, str | None]] = {}
    for record in records[: limits.HEAD_ROWS]:
        for key, value in record.items():
            if isinstance(value, dict):
                found.update((f"{key}.{inner}", (key, inner)) for inner in list(value)[:200])
            elif key not in found:
                found[key] = (key, None)
    nested = {key for key, inner in found.values() if inner}
    return {name: at for name, at in found.items() if at[1] or name not in nested}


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


def _unwrapped(file: JsonFile, piece: Block, path: Path, batch: Batch) -> Iterator[tuple[int, Any]]:
    def walk(record: Any, path: Path) -> Iterator[Any]:
        for item in _flat([record]):
            if not path:
                yield item
            elif (inner := _step(item, path[0])) is None:
                batch.skipped[NOT_A_POST] += 1
            else:
                yield from walk(inner, path[1:])

    for line, record in file.records(piece, batch):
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
