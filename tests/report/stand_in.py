"""A small hand-made result, with every table that the report reads."""

from datetime import datetime, timedelta
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

ZONE = "Asia/Tokyo"
START = datetime(2025, 3, 3, tzinfo=ZoneInfo(ZONE))
DAYS = 40
STORIES = [
    ("harbour fire", "harbour fire smoke warehouse", "HarbourFire breaking"),
    ("バス 運休", "バス 運休 大雪", "大雪"),
    ("quiz night", "quiz night pub", ""),
]


def day(number):
    return START + timedelta(days=int(number))


def make_result(n_bursts=3, text=None):
    """Bursts peak on days 10, 20, 30 and so on. `text` replaces everything that users wrote."""
    ranks = range(1, n_bursts + 1)
    peaks = {rank: (10 * rank + rank // 4) % (DAYS - 1) for rank in ranks}
    times = [day(number) for number in range(DAYS)]

    def wrote(usual):
        return usual if text is None else text

    def burst(rank):
        label, words, hashtags = STORIES[(rank - 1) % 3]
        start = day(peaks[rank])
        return {
            **{"rank": rank, "topic": 1 if rank == 3 else rank + 1, "label": wrote(label)},
            **{"kind": "theme" if rank == 3 else "event", "start": start, "peak": start},
            **{"end": start + timedelta(days=1, seconds=-1), "posts": 412, "expected": 10.8},
            **{"ratio": 412 / 10.8, "accounts": 233, "q_value": 1e-9, "words": wrote(words)},
            **{"hashtags": wrote(hashtags), "hashtag_posts": "120 31", "ongoing": rank == 3},
            **{"loudest_share": 0.45 if rank == 2 else 0.02, "copied_share": 0.1},
            **{"recurs": "weekly" if rank == 3 else None, "first_post": f"id-{rank}"},
        }

    def post(rank, topic, role, number):
        return {
            **{"rank": rank, "topic": topic, "role": role, "id": f"id-{rank}-{number}"},
            **{"time": day(peaks.get(rank, 0)) + timedelta(hours=9 + number)},
            **{"user": wrote(f"account_{number}"), "url": wrote(f"https://posts.invalid/{number}")},
            **{"text": wrote(f"Invented post {number} about the news of the day.")},
        }

    def split(rank, group, share):
        return {
            **{"rank": rank, "column": wrote("party"), "group": group, "inferred": False},
            **{"accounts": round(233 * share), "posts": round(412 * share), "share": share},
            **{
                "usual_share": 0.5,
                "ratio": 2 * share,
                "led": share > 0.7,
                "was_first": share < 0.5,
            },
            **{"first_post": day(peaks[rank]) + timedelta(hours=9 + (share > 0.5))},
        }

    def table(make, rows):
        """Rows made with rank 1 give the columns their types when there are no bursts."""
        peaks.setdefault(1, 10)
        made = pl.DataFrame([*make(1), *rows], infer_schema_length=None)
        return made.slice(len(make(1)))

    def per_burst(make):
        return table(make, [row for rank in ranks for row in make(rank)])

    def series(rank):
        window = range(max(peaks[rank] - 9, 0), min(peaks[rank] + 10, DAYS))
        return [
            {"rank": rank, "time": day(at), "posts": 412.0 if at == peaks[rank] else 8.0 + at % 6}
            | {"expected": 10.8, "upper": 24.0}
            for at in window
        ]

    bursts = per_burst(lambda rank: [burst(rank)]).cast({"recurs": pl.String})
    themes = pl.DataFrame(
        {"topic": [0, 1], "kind": "theme", "label": [wrote("coffee morning"), "pub evening"]}
        | {"posts": [12000, 9000], "words": [wrote("coffee morning toast"), "pub evening quiz"]}
    )
    events = bursts.filter(kind="event").select(themes.columns)
    totals = 600 + 412 * np.isin(np.arange(DAYS), [peaks[rank] for rank in ranks])
    theme_posts = pl.DataFrame([post(None, topic, "example", 7) for topic in (0, 1)])
    examples = per_burst(
        lambda rank: [post(rank, rank + 1, "example" if n else "first", n) for n in range(4)]
    )
    curve = pl.DataFrame(series(1)).drop("rank")
    return SimpleNamespace(
        run={
            "format_version": 1,
            "wadai_version": "0.1.0",
            "settings": {"model": "btm", "detector": "auto", "topics": 2, "bin": "1d", "tz": ZONE}
            | {"seed": 0, "events": True, "false_discovery_rate": 0.05, "reading": {}},
            "chosen": ["bin"],
            "inputs": [
                {"name": "/home/somebody/secret-study.csv", "format": "csv", "posts": 25000}
            ],
            "counts": {"read": 25012, "posts": 25000, "accounts": 900, "unassigned": 40}
            | {"words": 3000, "skipped": {"duplicate": 12}},
            "notes": ["secret-study.csv has times without a zone."],
            "first": times[0].isoformat(),
            "last": times[-1].isoformat(),
            "seconds": {},
        },
        account_names=lambda: examples["user"].unique(),
        bursts=bursts,
        topics=pl.concat([themes, events]),
        totals=pl.DataFrame({"time": times, "posts": totals}),
        volumes=pl.DataFrame(
            {"topic": [0] * DAYS + [1] * DAYS, "time": times * 2}
            | {"posts": [300.0] * DAYS + [225.0] * DAYS}
        ),
        series=per_burst(series),
        examples=pl.concat([examples, theme_posts], how="vertical_relaxed"),
        voices=per_burst(
            lambda rank: [
                {"rank": rank, "user": wrote(f"voice_{n}"), "posts": 9 - n} for n in range(4)
            ]
        ),
        groups=per_burst(
            lambda rank: [
                split(rank, wrote("Tea"), 0.8 if rank == 2 else 0.4),
                split(rank, "Coffee", 0.2 if rank == 2 else 0.6),
            ]
        ),
        theme_groups=pl.DataFrame(
            {"topic": [0, 0, 1, 1], "column": wrote("party"), "group": [wrote("Tea"), "Coffee"] * 2}
            | {
                "accounts": [300] * 4,
                "posts": [3000, 9000, 8100, 900],
                "share": [0.25, 0.75, 0.9, 0.1],
            }
            | {"usual_share": [0.8, 0.2, 0.3, 0.7], "label": "as first labelled"}
        ),
        tracked=curve.with_columns(word=pl.lit(wrote("smoke"))),
        tracked_bursts=bursts.head(1).with_columns(word=pl.lit(wrote("smoke"))),
    )
