"""Tables that need no parsing here: Parquet files and frames in memory."""

import reprlib
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from wadai.errors import WadaiError
from wadai.read import limits
from wadai.read.batch import Batch, Effort
from wadai.read.sources import Input

HEADER_ROWS = 50  # a title may lie above the header


class Table(Protocol):
    """Named columns, read a piece at a time. Rows come with their number in `_line`."""

    name: str
    format: str
    names: list[str]
    effort: Effort

    def head(self) -> pl.DataFrame: ...

    def pieces(self) -> Iterator[Any]: ...

    def load(self, piece: Any, names: Sequence[str], batch: Batch) -> pl.DataFrame:
        """Return some columns. A row that ends before the first two of them is damaged."""


class FrameTable:
    """A Polars frame, or a Parquet file if `rows` is an Input. A struct's fields are columns."""

    def __init__(
        self, name: str, format: str, rows: pl.DataFrame | Input, first_line: int = 1
    ) -> None:
        self.name, self.format, self._rows, self._first_line = name, format, rows, first_line
        self.effort = Effort(in_memory=not isinstance(rows, Input))
        with explained(name):
            self._fields = dict(_fields(self._scan().collect_schema()))
            self._height: int = self._scan().select(pl.len()).collect().item()
        self.names = list(self._fields)

    def head(self) -> pl.DataFrame:
        return self.load((0, limits.HEAD_ROWS), self.names, Batch())

    def pieces(self) -> Iterator[tuple[int, int]]:
        return ((start, limits.PART_POSTS) for start in range(0, self._height, limits.PART_POSTS))

    def load(self, piece: tuple[int, int], names: Sequence[str], batch: Batch) -> pl.DataFrame:
        columns = [_field(self._fields[name]).alias(name) for name in names]
        with explained(self.name):
            rows = self._scan().slice(*piece).select(columns).collect()
        return rows.with_columns(_line=pl.int_range(pl.len()) + piece[0] + self._first_line)

    def _scan(self) -> pl.LazyFrame:
        if isinstance(self._rows, Input):
            return pl.scan_parquet(self._rows.path, glob=False, hive_partitioning=False)
        return self._rows.lazy()


def _fields(schema: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[str, tuple[Any, ...]]]:
    for number, (name, dtype) in enumerate(schema.items()):
        if isinstance(dtype, pl.Struct):
            for inner, place in _fields(dtype.to_schema(), (*path, number)):
                yield f"{name}.{inner}", place
        else:
            yield name, (*path, number)


def _field(path: tuple[int, ...]) -> pl.Expr:
    """Columns go by position, since Polars reads some names as patterns."""
    column = pl.nth(path[0])
    for number in path[1:]:
        column = column.struct[number]
    return column


def frame_table(frame: Any, scratch: Path) -> FrameTable:
    if isinstance(frame, pl.LazyFrame):  # which may not fit in memory
        file = Input("the frame", scratch / uuid.uuid4().hex)
        frame.sink_parquet(file.path, compression="lz4")
        return FrameTable(file.name, "frame", file)
    if not isinstance(frame, pl.DataFrame):
        frame = frame.to_frame() if frame.ndim == 1 else frame
        columns = list(frame.items())
        if frame.index.nlevels > 1 or frame.index.name or frame.index.dtype.kind == "M":
            index = frame.index.to_frame()
            columns += [(name or "time", column) for name, column in index.items()]
        names = header_names([str(name) for name, _ in columns])
        frame = pl.DataFrame(dict(zip(names, (_from_pandas(c) for _, c in columns), strict=True)))
    return FrameTable("the frame", "frame", frame)


def _from_pandas(column: Any) -> pl.Series:
    """Convert without pyarrow, which pandas does not bring, and allow for mixed objects."""
    if getattr(column.dtype, "tz", None):
        return _from_pandas(column.dt.tz_convert(None)).dt.replace_time_zone("UTC")
    if type(column.dtype).__module__.startswith("numpy") and column.dtype.kind in "Mbfiu":
        values = column.to_numpy()
        values = values.astype("datetime64[us]") if values.dtype.kind == "M" else values
        return pl.Series(values, nan_to_null=True)
    return from_objects(column.astype(object).where(column.notna(), None).tolist())


def from_objects(values: list[Any]) -> pl.Series:
    """Make a column of strings, or of lists of strings, from whatever Python values."""
    sample = next((value for value in values if value is not None), "")
    if isinstance(sample, str):
        try:
            return pl.Series(values, dtype=pl.String)
        except (TypeError, UnicodeError):
            pass
    if isinstance(sample, list | tuple) or getattr(sample, "ndim", 0) == 1:
        return string_lists([_items(value) for value in values])
    return pl.Series([None if value is None else _text(value) for value in values], dtype=pl.String)


def string_lists(lists: Sequence[Sequence[str] | None]) -> pl.Series:
    """Build a list column from one flat column: Polars would make a Series of each list."""
    flat = pl.Series([item for items in lists if items for item in items], dtype=pl.String)
    sizes = pl.Series([None if items is None else len(items) for items in lists], dtype=pl.Int64)
    rows = pl.DataFrame({"size": sizes}).with_row_index()
    owners = rows.select(pl.col("index").repeat_by(pl.col("size").fill_null(0)).explode())
    grouped = owners.with_columns(item=flat).group_by("index").agg("item")
    joined = rows.join(grouped, on="index", how="left", maintain_order="left")
    return joined.select(pl.when(pl.col("size") >= 0).then(pl.col("item").fill_null([])))["item"]


def _items(value: Any) -> list[str] | None:
    if value is None:
        return None
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        return _text(value).split()
    return [_text(item) for item in value if item is not None]


def _text(value: Any) -> str:
    if isinstance(value, dict):  # a hashtag or a user, as the platforms write them
        keys = ("tag", "text", "screen_name", "username", "handle", "name")
        value = next((value[key] for key in keys if key in value), value)
    text = reprlib.repr(value) if isinstance(value, dict | list) else str(value)
    return text.encode(errors="replace").decode()


def header_row(
    rows: list[list[str]], score: Callable[[list[str]], int]
) -> tuple[int, tuple[int, int]]:
    """Return the likeliest header's number and rating: the best score, or else the widest."""
    ratings = [(score(row), sum(bool(cell.strip()) for cell in row)) for row in rows] or [(0, 0)]
    best = max(rating[0] for rating in ratings)
    number = max(range(len(ratings)), key=lambda n: (ratings[n][0], 0 if best else ratings[n][1]))
    return number, ratings[number]


def header_names(cells: list[str]) -> list[str]:
    """Give every column a name of its own."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip().lstrip("\ufeff") or f"column {number}"
        names[f"{name} [{number}]" if name in names or name == "_line" else name] = None
    return list(names)


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except (WadaiError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # the libraries share no base
        cause = str(error).strip().partition("\n")[0][:100]
        raise WadaiError(f"{name} is damaged ({cause}); fetch or export it again.") from None
