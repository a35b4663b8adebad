"""Python values and pandas frames to Polars, without pyarrow, which pandas does not bring."""

import reprlib
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from typing import Any

import polars as pl


def frame_from_pandas(frame: Any) -> pl.DataFrame:
    """Convert a frame or a Series. An index with a name, or of times, becomes columns too."""
    frame = frame.to_frame() if frame.ndim == 1 else frame
    columns = list(frame.items())
    if frame.index.nlevels > 1 or frame.index.name or frame.index.dtype.kind == "M":
        columns += [(name or "time", column) for name, column in frame.index.to_frame().items()]
    names = header_names([str(name) for name, _ in columns])
    return pl.DataFrame(dict(zip(names, (column_from_pandas(c) for _, c in columns), strict=True)))


def column_from_pandas(column: Any) -> pl.Series:
    """Keep numbers, dates and times; anything else becomes strings, or lists of them."""
    if zone := getattr(column.dtype, "tz", None):
        times = column_from_pandas(column.dt.tz_convert(None)).dt.replace_time_zone("UTC")
        with suppress(pl.exceptions.PolarsError):  # in a zone that Polars lacks, they stay in UTC
            times = times.dt.convert_time_zone(str(zone).removeprefix("UTC") or "UTC")
        return times
    values = column.to_numpy()
    if values.dtype.kind == "M":
        return pl.Series(values.astype("datetime64[us]"))
    # Whole numbers with gaps come out as floats, which would round long ids.
    if values.dtype.kind in "biu" or values.dtype.kind == column.dtype.kind == "f":
        return pl.Series(values, nan_to_null=True)
    objects = column.astype(object).where(column.notna(), None).tolist()
    if objects and all(type(value) is date for value in objects):
        return pl.Series(objects)
    return from_objects(objects)


def from_objects(values: list[Any]) -> pl.Series:
    """Make a column of strings, or of lists of strings, from whatever Python values."""
    sample = next((value for value in values if value is not None), "")
    if isinstance(sample, str):
        try:
            return pl.Series(values, dtype=pl.String)
        except (TypeError, UnicodeError):
            pass
    if type(sample) in (int, bool) and set(map(type, values)) <= {type(sample), type(None)}:
        with suppress(TypeError, OverflowError):
            return pl.Series(values).cast(pl.String)
    listed = isinstance(sample, list | tuple) or getattr(sample, "ndim", 0) == 1
    if listed and not any(map(_is_rich_text, values)):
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


def _is_rich_text(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and set(map(type, value)) == {str, dict}


def rich_text(pieces: str | list[Any]) -> str:
    """Join a text that is a list of strings and of marked pieces, as Telegram writes it."""
    if isinstance(pieces, str):
        return pieces
    return "".join([piece["text"] if isinstance(piece, dict) else piece for piece in pieces])


def _text(value: Any) -> str:
    if isinstance(value, list):
        with suppress(KeyError, TypeError):
            value = rich_text(value) if dict in map(type, value) else " ".join(value)
    elif isinstance(value, dict):  # a hashtag or a user, as the platforms write them
        keys = ("tag", "text", "screen_name", "username", "handle", "name")
        value = next((value[key] for key in keys if key in value), value)
    text = reprlib.repr(value) if isinstance(value, dict | list) else str(value)
    return text.encode(errors="replace").decode()


def header_names(cells: list[str]) -> list[str]:
    """Give every column a name of its own."""
    names: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        name = cell.strip().lstrip("\ufeff") or f"column {number}"
        names[f"{name} [{number}]" if name in names or name == "_line" else name] = None
    return list(names)
