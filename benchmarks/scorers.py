"""Scores of a result against labelled posts, dated events and events timed to the minute."""

import re
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

LEVELS = ("story", "burst", "moment")


def labelled_scores(result, truth):
    """Return the events' mean best F1 at any level; ARI and AMI by day; the worst stray share."""
    posts = truth.select("id", "block", pl.col("event").cast(int)).join(
        result.posts.collect(), on="id"
    )
    sizes = dict(posts.filter(pl.col("event") >= 0)["event"].value_counts().rows())
    best, strays = dict.fromkeys(sizes, 0.0), []
    for level in LEVELS:
        found = posts.drop_nulls(level).with_columns(size=pl.len().over(level))
        strays.append((found["event"] < 0).mean() or 0)
        for event, _, size, shared in (
            found.filter(pl.col("event") >= 0).group_by("event", level, "size").len().rows()
        ):
            best[event] = max(best[event], 2 * shared / (size + sizes[event]))
    days = posts.filter(pl.col("event") >= 0).partition_by("block")
    ari, ami = (
        np.mean([score(day["event"], day["topic"]) for day in days])
        for score in (adjusted_rand_score, adjusted_mutual_info_score)
    )
    return {"F1": np.mean(list(best.values())), "ARI": ari, "AMI": ami, "stray": max(strays)}


def shares_a_word(words, wanted):
    return not set(re.findall(r"[^\W_]+", words.lower())).isdisjoint(
        wanted.replace("#", "").split()
    )


def missed_events(bursts, events):
    """Return the events with no burst that starts or peaks from a day before to two days after."""
    rows = bursts.select(pl.col("start", "peak").dt.date(), "words").rows()
    return [
        name
        for day, name, wanted in events.select("date", "event", "words").rows()
        if not any(
            any(-1 <= (own - day).days <= 2 for own in dates) and shares_a_word(words, wanted)
            for *dates, words in rows
        )
    ]


def missed_moments(result, events):
    """Return the events with no onset from 30 minutes before the third account to the twentieth."""
    rows = pl.concat(
        table.select("onset", "words") for table in (result.moments, result.bursts)
    ).rows()
    return [
        name
        for name, wanted, *times in events.rows()
        for third, twentieth in [map(datetime.fromisoformat, times)]
        if not any(
            third - timedelta(minutes=30) <= onset <= twentieth and shares_a_word(words, wanted)
            for onset, words in rows
        )
    ]
