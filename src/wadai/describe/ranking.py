"""The order of stories and of bursts, and the numbers as the tables give them."""

import polars as pl

from wadai.core import parameters
from wadai.core.bins import DAY, SECOND, Bins, as_times
from wadai.describe.recurrence import find_recurrence

Q_VALUE = pl.col("q_value").clip(1e-15).round_sig_figs(2)  # no model holds further into its tail


def span_times(spans: pl.DataFrame, bins: Bins) -> pl.DataFrame:
    """Turn the bin numbers `start`, `peak` and `end` into times; `end` is its bin's last second."""
    return spans.with_columns(
        start=bins.times.gather(spans["start"]),
        peak=bins.times.gather(spans["peak"]),
        end=as_times(bins.edges[1:] - SECOND, bins.tz).gather(spans["end"]),
    )


def rank(described: pl.DataFrame, bins: Bins) -> pl.DataFrame:
    """Put first what many accounts wrote in their own words, far above the usual, just once."""
    table = span_times(described, bins)
    table = table.with_columns(find_recurrence(table, bins.size))
    echoes = pl.max_horizontal("copied_share", "campaign_share", "reply_share")
    # A story is as large as its whole and its busiest day together.
    size = (pl.col("posts") * pl.col("busiest")).sqrt() * (1 - (1 - parameters.ECHO) * echoes)
    # People come back to news, and post a greeting once.
    support = pl.min_horizontal(size, (size * pl.col("accounts")).sqrt(), 3 * pl.col("accounts"))
    # Past a point, a larger ratio says only that the words are new.
    rise = (
        pl.max_horizontal("ratio", pl.col("busiest") / DAY / pl.col("level"))
        .fill_null(30)
        .clip(1, 30)
    )
    routine = pl.when(pl.col("recurs").is_null()).then(1).otherwise(parameters.ROUTINE)
    score = support * (rise.log() - 1 + 1 / rise) * routine
    return (
        table.sort(-score, "onset", "first_post")
        .with_row_index("rank", 1)
        .with_columns(
            pl.col("rank").cast(pl.Int32),
            pl.col("loudest_share", "copied_share", "campaign_share").round(3),
            pl.col("half_life_hours").round_sig_figs(3),
            expected=(pl.col("posts") / pl.col("ratio")).round_sig_figs(4),
            ratio=pl.col("ratio").round_sig_figs(4),
            q_value=Q_VALUE,
            campaign=pl.col("campaign_share") >= 0.5,
        )
    )
