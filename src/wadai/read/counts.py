"""Counts of reposts, likes and followers, as numbers and as pages show them."""

import polars as pl

_UNITS = {"k": 1e3, "m": 1e6, "b": 1e9, "千": 1e3, "万": 1e4, "億": 1e8}


def to_counts(cells: pl.Series) -> pl.Series:
    """Read 1234, 1234.0, "1,234", "1.2K" and "3万"; anything else is null."""
    if cells.dtype.is_nested() or not cells.count():
        return pl.Series(dtype=pl.Int64).clear(len(cells))
    plain = (cells if cells.dtype.is_numeric() else cells.cast(pl.String)).cast(
        pl.Int64, strict=False
    )
    if cells.dtype.is_numeric() or plain.count() == cells.count():
        return plain
    text = pl.first().cast(pl.String).str.normalize("NFKC").str.to_lowercase().str.strip_chars()
    grouped = text.str.contains(r"^-?\d{1,3}([,.' ]\d{3})+$")
    digits = pl.when(grouped).then(text.str.replace_all(r"[,.' ]", ""))
    number = digits.otherwise(text.str.strip_chars_end(" " + "".join(_UNITS)))
    unit = text.str.tail(1).replace_strict(_UNITS, default=1.0)
    value = number.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False) * unit
    return cells.to_frame().select(value.round().cast(pl.Int64, strict=False)).to_series()
