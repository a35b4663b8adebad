"""Tables that need no parsing here: Parquet files and frames in memory."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from wadai.core.errors import WadaiError
from wadai.core.objects import frame_from_pandas
from wadai.core.parquet import scan
from wadai.read import limits
from wadai.read.batch import Batch, Effort
from wadai.read.sources import Input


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
        return scan(self._rows.path) if isinstance(self._rows, Input) else self._rows.lazy()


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
    rows = frame if isinstance(frame, pl.DataFrame) else frame_from_pandas(frame)
    return FrameTable("the frame", "frame", rows)


@contextmanager
def explained(name: str) -> Iterator[None]:
    try:
        yield
    except (WadaiError, MemoryError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # the libraries share no base
        cause = str(error).strip().partition("\n")[0][:100]
        raise WadaiError(f"{name} is damaged ({cause}); fetch or export it again.") from None
