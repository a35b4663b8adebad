"""Series and bursts for words that the user names."""

import numpy as np
import polars as pl

from wadai.core.arrays import Ints, distinct
from wadai.core.bins import Timeline
from wadai.describe.ranking import Q_VALUE, span_times
from wadai.describe.spans import count_series, detect_series, span_of_posts
from wadai.settings import Settings
from wadai.text.query.search import Search
from wadai.text.query.syntax import parse_subject


def track_words(
    search: Search, account: Ints, timeline: Timeline, settings: Settings
) -> dict[str, pl.DataFrame]:
    """Return each tracked word's series and bursts. A post counts as `--query` would find it."""
    words, n_bins = pl.Series("word", settings.track, pl.String), len(timeline.bins)
    holders = list(search.matches(map(parse_subject, settings.track))) if settings.track else []

    def series_of(k: int) -> Ints:
        """Each post's series: the word's number if the post has it, and else −1."""
        return np.where(holders[k], np.int32(k), np.int32(-1))

    posts, authors = np.zeros((2, len(words), n_bins))
    for k in range(len(words)):
        posts[k], authors[k] = (
            counts[k] for counts in count_series(timeline, series_of(k), k + 1, account)
        )
    found = detect_series(timeline, posts, authors, settings)
    series = pl.DataFrame(
        {
            "word": words.gather(np.repeat(np.arange(len(words)), n_bins)),
            "time": timeline.bins.times.gather(np.tile(np.arange(n_bins), len(words))),
            "posts": posts.ravel().astype(np.int64),
            "expected": found.expected.ravel().round(2),
            "upper": found.upper.ravel().round(2),
        }
    )
    spans = found.bursts.rename({"series": "topic"})
    accounts = np.zeros(len(spans), np.int64)
    for k in spans["topic"].unique():
        rows = span_of_posts(spans, series_of(k), timeline)
        known = (rows >= 0) & (account >= 0)
        pairs = distinct(rows[known].astype(np.int64) << 32 | account[known])
        accounts += np.bincount(pairs >> 32, minlength=len(spans))
    bursts = span_times(spans, timeline.bins).select(
        words.gather(spans["topic"]),
        *("start", "peak", "end"),
        pl.col("posts").cast(pl.Int64),
        pl.col("expected", "ratio").round_sig_figs(4),
        pl.Series("accounts", accounts).replace(0, None),
        Q_VALUE,
    )
    return {"tracked": series, "tracked_bursts": bursts}
