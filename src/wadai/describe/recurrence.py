"""Telling routine from news: whether a burst's words come back by the clock or the calendar."""

import polars as pl

from wadai.core.bins import DAY, bin_length

LEADING_WORDS = 5
# For each rhythm: the days away from a burst on which a twin may peak, and the twins it takes.
_RHYTHMS = {
    "yearly": (range(344, 387), 1),
    "weekly": (range(7, 29, 7), 2),
    "daily": (range(1, 4), 2),
}


def find_recurrence(bursts: pl.DataFrame, size: str) -> pl.Series:
    """Return "daily", "weekly", "yearly" or null for each burst, by `peak`, `posts` and `words`."""
    local = pl.col("peak").dt.replace_time_zone(None)
    words = bursts.select(
        pl.row_index("burst"),
        "posts",
        day=local.dt.date().cast(pl.Int32),
        hour=local.dt.hour().cast(pl.Int32),
        word=pl.col("words").str.split(" ").list.head(LEADING_WORDS),
    ).explode("word")
    days_apart, shared = pl.col("lag").abs(), pl.col("shared")
    recurs = pl.Series("recurs", [None] * len(bursts), pl.String)
    for rhythm, (lags, needed) in _RHYTHMS.items():
        if bin_length(size) >= lags[0] * DAY:
            continue
        if rhythm == "yearly":
            # Feasts move by weeks, and must be more alike. What dwarfs its twin is news.
            alike = shared >= pl.when(days_apart.is_between(364, 371)).then(2).otherwise(3)
            alike &= pl.col("posts_twin") >= 0.5 * pl.col("posts")
        else:
            alike = (shared >= 2) & ((pl.col("hour") - pl.col("hour_twin")).abs() <= 2)
        both_ways = pl.DataFrame({"lag": [*lags, *(-lag for lag in lags)]}, {"lag": pl.Int32})
        twins = (
            words.join(both_ways, how="cross")
            .with_columns(pl.col("day") + pl.col("lag"))
            .join(words, on=["word", "day"], suffix="_twin")
            .group_by("burst", "burst_twin", "lag", "hour", "hour_twin", "posts", "posts_twin")
            .len("shared")
            .filter(alike)
            .group_by("burst")
            .agg(pl.col("lag").n_unique())
            .filter(pl.col("lag") >= needed)
        )
        recurs.scatter(twins["burst"].sort(), rhythm)
    return recurs
