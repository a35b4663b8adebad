"""Telling routine from news: whether a burst's words come back by the clock or the calendar."""

import polars as pl

from wadai.trends.bins import DAY, bin_length

LEADING_WORDS = 5
# For each rhythm: the lags in days at which a twin is sought, and how many twins it takes.
_RHYTHMS = {
    "daily": ([-3, -2, -1, 1, 2, 3], 2),
    "weekly": ([-28, -21, -14, -7, 7, 14, 21, 28], 2),
    # A date, or a weekday such as the third Monday of January.
    "yearly": ([sign * lag for sign in (-1, 1) for lag in (364, 365, 366, 371)], 1),
}


def find_recurrence(bursts: pl.DataFrame, size: str) -> pl.Series:
    """Return "daily", "weekly", "yearly" or null for each burst, from its `peak` and `words`.

    Two bursts are twins if two of their leading words are the same, or the very first is.
    """
    length, local = bin_length(size), pl.col("peak").dt.replace_time_zone(None)
    words = (
        bursts.select(
            pl.row_index("burst"),
            day=local.dt.date().cast(pl.Int32),
            hour=local.dt.hour().cast(pl.Int32),
            word=pl.col("words").str.split(" ").list.head(LEADING_WORDS),
        )
        .explode("word")
        .with_columns(leads=pl.col("burst").is_first_distinct())
    )
    recurs = pl.Series("recurs", [None] * len(bursts), pl.String)
    for rhythm, (lags, needed) in reversed(_RHYTHMS.items()):
        if rhythm != "yearly" and length >= lags[len(lags) // 2] * DAY:
            continue
        twins = (
            words.join(pl.DataFrame({"lag": lags}, {"lag": pl.Int32}), how="cross")
            .with_columns(pl.col("day") + pl.col("lag"))
            .join(words, on=["word", "day"], suffix="_twin")
            .filter(
                (pl.col("hour") - pl.col("hour_twin")).abs() <= (24 if rhythm == "yearly" else 2)
            )
            .group_by("burst", "burst_twin", "lag")
            .agg(alike=(pl.len() >= 2) | (pl.col("leads") & pl.col("leads_twin")).any())
            .filter("alike")
            .group_by("burst")
            .agg(pl.col("lag").n_unique())
            .filter(pl.col("lag") >= needed)
        )
        recurs.scatter(twins["burst"].sort(), rhythm)
    return recurs
