"""Seeded random streams and settings: the job gives a sound result or a clear error."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from invented import FLOOD, MONDAY, THEMES

import wadai

WORDS = [
    *" ".join([*THEMES[:2], FLOOD]).split(),
    "地震",
    "台風",
    "#速報",
    "the",
    "😀",
    "http://t.co/x",
]


def random_posts(random):
    n = random.choice([1, 2, 5, 40, 400])
    hours = random.random(n) ** random.choice([1, 4]) * random.choice([0, 0.01, 5, 200, 20_000])
    users = [None, *(f"u{i}" for i in range(random.choice([0, 1, 50])))]
    texts = [" ".join(random.choice(WORDS, random.integers(7))) for _ in range(n)]
    if random.random() < 0.5:  # an event, at the start, in the middle or at the end
        hours = np.append(hours, np.full(30, random.choice([0, np.median(hours), hours.max()])))
        texts += [f"comet telescope #comet {random.choice(WORDS)}" for _ in range(30)]
    times = [MONDAY + timedelta(hours=hour) for hour in hours]
    authors = pl.Series(
        [users[i] for i in random.integers(len(users), size=len(times))], dtype=pl.String
    )
    return pl.DataFrame({"time": times, "user": authors, "text": texts})


@pytest.mark.parametrize("seed", range(40))
def test_runs_and_updates_add_up(seed, tmp_path):
    random = np.random.default_rng(seed)
    choices = {
        "topics": [None, 1, 30],
        "bin": [None, None, "1h", "1d", "1w", "1mo", "1y"],
        "tz": ["UTC", "Asia/Tokyo", "America/New_York"],
        "model": ["btm", "btm", "btm", "hashtag-lda"],
        "detector": ["auto", "auto", "sigma", "sigma-others", "kleinberg"],
        "track": [[], ["comet", "#速報"]],
        "users": [None, pl.DataFrame({"user": ["u0", "u1", "u2"], "party": ["a", "b", "a"]})],
    }
    settings = {name: options[random.integers(len(options))] for name, options in choices.items()}
    first, more = random_posts(random), random_posts(random)
    try:
        results = [wadai.analyze(first, tmp_path, **settings)]
    except wadai.WadaiError as error:
        assert "two usable words" in str(error) or "too few hashtags" in str(error)
        return
    results.append(wadai.update(tmp_path, more))
    for result in results:
        sums = result.volumes.group_by("time").agg(pl.sum("posts").round(2)).sort("time")
        assert sums.rows() == result.totals.filter(pl.col("posts") > 0).rows()
        assert result.bursts["rank"].to_list() == list(range(1, len(result.bursts) + 1))
        assert set(result.volumes["topic"]) <= {-1, *result.topics["topic"]}
        assert result.topics["topic"].to_list() == list(range(len(result.topics)))
    assert results[1].posts.collect()["burst"].count() == results[1].bursts["posts"].sum()
