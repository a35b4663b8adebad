"""Tables whose rows last from a `start` to an `end`, both included."""

import polars as pl


def overlaps(spans: pl.DataFrame, others: pl.DataFrame, on: str, slack: int = 0) -> pl.Series:
    """Say of each span whether one of `others` with the same `on` overlaps it.

    With `slack`, spans that many bins apart overlap too.
    """
    columns = on, pl.col("start", "end").to_physical()
    pairs = spans.select(pl.row_index("row"), *columns).join(others.select(*columns), on=on)
    rows = pairs.filter(
        pl.col("start") <= pl.col("end_right") + slack,
        pl.col("start_right") <= pl.col("end") + slack,
    )["row"]
    return spans.select(pl.row_index().is_in(rows.implode())).to_series()
