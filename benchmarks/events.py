"""How well the default job finds news, on real streams.

python benchmarks/events.py [PART]...

The parts are recall, sample, routes, shuffled, crisis, planted, seeds and replay.
"""

import subprocess
import sys
import tempfile
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from common import DATA

import wadai

ZONE = "America/New_York"
DAY = pl.col("time").dt.convert_time_zone(ZONE).dt.date()
SCRATCH = tempfile.TemporaryDirectory()


def congress(first=date.min, last=date.max):
    return pl.read_parquet(DATA / "congress_posts.parquet").filter(DAY.is_between(first, last))


def score(result):
    scorer = DATA.parent / "tools" / "score_events.py"
    files = result.folder / "bursts.csv", DATA / "congress_events.csv"
    subprocess.run([sys.executable, scorer, *files, "--top", "600"], check=True)


def recall():
    result = wadai.analyze(congress(), tz=ZONE)
    score(result)
    words = result.topics.filter(kind="theme")["words"].str.split(" ").explode()
    print(f"{words.n_unique() / len(words):.0%} of the themes' top ten words are distinct")


def sample():
    """Print 100 of the top 600 bursts, to be read and judged as one story or not."""
    result = wadai.analyze(congress(), tz=ZONE)
    for burst in result.bursts.head(600).sample(100, seed=0).sort("rank").to_dicts():
        print(burst["rank"], burst["start"].date(), burst["posts"], burst["words"])
        for text in result.burst_posts(burst["rank"]).sample(3, seed=0)["text"]:
            print("     ", " ".join(text.split())[:110])


def routes():
    published = {
        "detector": "sigma",
        "min_pool_posts": 10,
        "hashtag_counting": "full",
        "lda_inference": "stochastic",
    }
    for settings in (
        {"events": False},
        {"model": "hashtag-lda"},
        {"model": "hashtag-lda", **published},
    ):
        print(settings, flush=True)
        score(wadai.analyze(congress(), tz=ZONE, **settings))


def shuffled():
    for seed in range(3):
        posts = congress().with_columns(pl.col("time").shuffle(seed))
        print(f"shuffled times: {len(wadai.analyze(posts, tz=ZONE).bursts)} bursts")


def crisis():
    posts = pl.read_parquet(DATA / "crisis_posts.parquet").with_row_index("id").cast({"id": str})
    result = wadai.analyze(posts.select("id", "time", "text"))
    purest = (
        result.posts.collect()
        .join(posts.select("id", "collection"), on="id")
        .group_by(pl.col("burst").alias("rank"), "collection")
        .len()
        .join(result.bursts, on="rank")
        .filter(pl.col("len") >= 0.8 * pl.col("posts"))
    )
    events = pl.read_csv(DATA / "crisis_events.csv", try_parse_dates=True)
    covers = pl.col("busiest_day").is_between(pl.col("start").dt.date(), pl.col("end").dt.date())
    found = set(events.join(purest, on="collection").filter(covers)["collection"])
    print(f"{len(found)} of {len(events)} crises, in {len(result.bursts)} bursts;", end=" ")
    print("missed:", *sorted(set(events["collection"]) - found))


def planted():
    """Plant events in a real stream: real posts, each given a few of a story's eight words."""
    stream, random = congress(date(2020, 9, 1), date(2021, 4, 30)), np.random.default_rng(0)
    users = stream["user"].unique().sort()
    rare = stream["text"].str.extract_all(r"\b[a-z]{6,}\b").explode().value_counts()
    rare = rare.filter(pl.col("count").is_between(20, 60))["text"].sort().shuffle(0).to_list()
    styles = [
        (size, kind) for size in (20, 50, 200, 1000, 5000) for kind in ("new", "known", "faint")
    ]
    parts, starts = [stream], []
    for number, (size, kind) in enumerate(styles):
        coined = ["".join(random.choice(list("bdgkmnprstvz"), 7)) for _ in range(8)]
        words = [rare.pop() for _ in range(8)] if kind == "known" else coined
        start = datetime(2020, 10, 5, 9, tzinfo=ZoneInfo(ZONE)) + timedelta(days=13 * number)
        hours = random.exponential(6 if size < 200 else 20, size)
        odds, each = 1 / np.arange(1, 9) / sum(1 / np.arange(1, 9)), 2 if kind == "faint" else 4
        texts = [
            f"{text} {' '.join(random.choice(words, each, replace=False, p=odds))}"
            for text in stream["text"].gather(random.integers(len(stream), size=size))
        ]
        event = {
            "id": [f"planted{number}-{i}" for i in range(size)],
            "time": [start.astimezone(UTC) + timedelta(hours=hour) for hour in hours],
            "user": users.gather(random.integers(len(users), size=size)),
            "text": texts,
        }
        parts.append(pl.DataFrame(event))
        starts.append(start.date())
    result = wadai.analyze(pl.concat(parts), tz=ZONE)
    posts = result.posts.collect()
    for number, (size, kind) in enumerate(styles):
        own = posts.filter(pl.col("id").str.starts_with(f"planted{number}-"))["burst"].drop_nulls()
        burst = result.bursts.row(own.mode().min() - 1, named=True) if len(own) else None
        found = "missed"
        if burst:
            late = (burst["start"].date() - starts[number]).days
            found = f"{burst['posts'] / size - 1:+.1%}, start off by {late} days"
        print(f"{size:5} posts, {kind:5} words: {found}")


def seeds():
    first, second = (
        wadai.analyze(congress(), tz=ZONE, seed=seed).bursts.head(100) for seed in (0, 1)
    )
    print(len(first.join(second, on=["start", "end", "words"])), "of the top 100 return")


def replay():
    folder, day = Path(SCRATCH.name) / "replay", date(2021, 1, 1)
    posts = congress()
    wadai.analyze(posts.filter(day > DAY), folder, tz=ZONE)
    alerts = []
    while day <= date(2021, 4, 30):
        result = wadai.update(folder, posts.filter(day == DAY))
        alerts.append(result.new_bursts.select("words", day=day))
        day += timedelta(days=1)
    alerts = pl.concat(alerts).with_columns(pl.col("words").str.extract_all(r"[^\W_]+"))
    events = pl.read_csv(DATA / "congress_events.csv", try_parse_dates=True)
    events = events.filter(pl.col("date").is_between(date(2021, 1, 1), date(2021, 4, 30)))
    missed = [
        name
        for when, name, words in events.rows()
        if not any(
            abs((day - when).days) <= 1 and set(words.split()) & set(said)
            for said, day in alerts.rows()
        )
    ]
    print(f"{len(events) - len(missed)} of {len(events)} events were printed as new within a day,")
    print(f"among {len(alerts)} alerts; missed:", *missed)


if __name__ == "__main__":
    parts = [recall, sample, routes, shuffled, crisis, planted, seeds, replay]
    for part in [part for part in parts if part.__name__ in sys.argv] or parts:
        part()
