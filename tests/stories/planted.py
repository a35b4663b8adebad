"""Invented streams with known stories."""

from itertools import product

import numpy as np
import polars as pl

from wadai.core.bins import DAY, as_times

START = 19_723 * DAY  # Monday, 1 January 2024
_SYLLABLES = [c + v for c in "bdfgklmnprtvz" for v in "aiou"]
WORDS = np.array(["".join(parts) + "k" for parts in product(_SYLLABLES, repeat=2)])
FLOOD = "flood river levee evacuation rainfall sandbag rescue"
COMET = "comet telescope astronomer tail orbit skywatch perihelion"
STRIKE = "strike union picket wage walkout ballot railway"


def frame(texts, days, users):
    times = as_times(START + (np.asarray(days) * DAY).astype(np.int64), "UTC")
    return pl.DataFrame({"time": times, "text": list(texts), "user": [f"user{n}x" for n in users]})


def filler(random, n, length):
    """Return rows of everyday words, each row from one of ten subjects."""
    ranks = random.zipf(1.3, (n, length)) % 200
    return WORDS[ranks + 200 * random.integers(10, size=(n, 1))]


def chatter(days, a_day=150, seed=0, accounts=3000, since=0):
    random, n = np.random.default_rng(seed), int(days * a_day)
    texts = map(" ".join, filler(random, n, 7))
    return frame(texts, since + days * random.random(n), random.integers(accounts, size=n))


def story(words, days, seed=1, accounts=3000):
    """Return a post at each of some times, with the first of `words` and three of the others."""
    random, (name, *others) = np.random.default_rng(seed), words.split()
    texts = [
        " ".join([name, *random.choice(others, 3, replace=False), *rest])
        for rest in filler(random, len(days), 3)
    ]
    return frame(texts, days, random.integers(accounts, size=len(days)))


def decaying(n, day, half_life, seed=2):
    return day + np.random.default_rng(seed).exponential(half_life / np.log(2), n)


def evenly(n, since, until, seed=3):
    return np.random.default_rng(seed).uniform(since, until, n)


def steady_topics(dispersion, days, seed=0, mean=12):
    """Return 50 topics of 15 words each, whose daily counts are negative binomial."""
    random = np.random.default_rng(seed)
    sizes = random.negative_binomial(1 / dispersion, 1 / (1 + dispersion * mean), days * 50)
    day, topic = np.divmod(np.repeat(np.arange(len(sizes)), sizes), 50)
    words = np.argsort(random.random((len(day), 15)))[:, :6] + 15 * topic[:, None]
    users = random.integers(5000, size=len(day))
    return frame(map(" ".join, WORDS[words]), day + random.random(len(day)), users)


def stream(*parts):
    posts = pl.concat(parts, how="diagonal").sort("time")
    return posts.with_columns(id=pl.format("post-{}", pl.int_range(pl.len())))


def day_of(time):
    return (time.timestamp() * 1e6 - START) / DAY


def about(table, word):
    """Return the one row whose words include `word`."""
    rows = table.filter(pl.col("words").str.split(" ").list.contains(word))
    assert len(rows) == 1, table.select("words", "posts")
    return rows.row(0, named=True)
