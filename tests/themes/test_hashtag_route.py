"""Bursts on the hashtag route, where a hashtag has no volume until its pool is large enough."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

import wadai

DAYS, HASHTAGS, NEWS_DAY = 60, 30, 40


def test_a_steady_hashtag_that_sometimes_fills_a_pool_is_no_burst():
    random = np.random.default_rng(0)
    sizes = random.poisson(5, (DAYS, HASHTAGS))
    sizes[:, 0] = 150
    sizes[NEWS_DAY, 1] = 60
    days, tags = np.divmod(np.repeat(np.arange(sizes.size), sizes.ravel()), HASHTAGS)
    posts = pl.DataFrame(
        {
            "time": [datetime(2025, 1, 1, 12) + timedelta(int(day)) for day in days],
            "user": [f"user{n}" for n in range(len(days))],
            "text": [
                " ".join([f"#tag{tag}", *(f"w{tag}x{i}" for i in random.integers(30, size=6))])
                for tag in tags
            ],
        }
    )
    result = wadai.analyze(posts, model="hashtag-lda", bin="1d", min_pool_posts=10, events=False)
    assert (sizes[:, 2:] >= 10).sum() > 30
    assert result.bursts.select(pl.col("start").dt.ordinal_day() - 1, "posts").rows() == [
        (NEWS_DAY, 60)
    ]
    assert result.bursts["hashtags"][0].split()[0].lstrip("#") == "tag1"
    assert 8 < result.bursts["ratio"][0] < 18
