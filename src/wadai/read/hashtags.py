"""The hashtag rule of Instagram, Threads, Facebook, TikTok and YouTube, which differs from X's.

A tag may touch the word or the tag before it, so `今日は#花火#夏` has two, and may be all digits.
"""

import polars as pl

SITES = r"^https?://(?:\w+\.)?(?:instagram|threads|facebook|tiktok|youtube)\.(?:com|net)/"
# Links and character references are matched too, so that a # inside them is passed over.
_CANDIDATE = r"https?://[!-~]+|&#\w+;|[#＃][\p{L}\p{Nd}_][\p{L}\p{M}\p{Nd}_]*"


def with_adjoining(rows: pl.DataFrame, applies: pl.Series) -> pl.DataFrame:
    """Find the hashtags of the rows that the rule applies to, where none were supplied."""
    if not applies.any():
        return rows
    found = pl.when(applies, pl.col("hashtags").is_null()).then("text").str.extract_all(_CANDIDATE)
    tags = found.list.filter(pl.element().str.contains("^[#＃]"))
    return rows.with_columns(pl.col("hashtags").fill_null(tags))
