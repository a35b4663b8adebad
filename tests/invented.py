"""Small invented streams with known answers, for the tests of the whole job."""

from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

MONDAY = datetime(2025, 3, 3, tzinfo=UTC)
THEMES = [
    "coffee toast breakfast kitchen butter jam cereal kettle",
    "train station ticket platform delay commute carriage tunnel",
    "football goal striker keeper league stadium referee penalty",
    "garden roses soil seeds shovel hedge compost tulips",
    "guitar concert album chorus drummer melody stage encore",
]
FLOOD = "flood levee evacuation riverbank sandbags #floodwatch"
STRIKE = "walkout picket union dockers wages #portstrike"


def posts_about(words, n, day, *, days=1, users=None, seed=0):
    """Return `n` posts of four of `words`, spread evenly at random over some days."""
    random = np.random.default_rng([seed, n, int(day * 24), *words.encode()])
    return pl.DataFrame(
        {
            "time": [MONDAY + timedelta(days=day + days * d) for d in random.random(n)],
            "user": random.choice(users or [f"user{i}" for i in range(2000)], n),
            "text": [" ".join(random.choice(words.split(), 4, replace=False)) for _ in range(n)],
        }
    )


def stream(*events, days=28, daily=100):
    """Return five steady themes and the given posts, with ids, in order of time."""
    themes = [posts_about(words, days * daily // 5, 0, days=days) for words in THEMES]
    posts = pl.concat([*themes, *events]).sort("time")
    return posts.with_columns(id=pl.format("post-{}", pl.row_index()))


def day_of(moment):
    return (moment - MONDAY).days
