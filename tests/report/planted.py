"""One small result with everything that the page shows, made once for each process."""

import copy
import shutil
import tempfile
from functools import cache
from pathlib import Path

import polars as pl
from invented import FLOOD, STRIKE, posts_about, stream

import wadai

ZONE = "America/New_York"  # whose clocks go forward on day 6
MARKUP = "</script><img/src=x/onerror=alert(1)>{{7*7}}"
FORMULA = "=1+1"
LETTER = "Tell the council to keep our library open on Sundays for every family"
QUAKE = "地震 津波 避難 震度 ニュース"
TEA = [f"user{i}" for i in range(0, 2000, 2)]
_scratch = tempfile.TemporaryDirectory()


def posts():
    flood = posts_about(FLOOD, 300, 15, days=2).with_columns(
        # A word that its posts say often, though it is none of the story's top words.
        pl.col("text")
        + pl.when(pl.row_index() % 25 == 0).then(pl.lit(" tulips")).otherwise(pl.lit(""))
    )
    hostile = posts_about(STRIKE, 120, 20, users=[*TEA[:200], *[MARKUP] * 16, *[FORMULA] * 8])
    letter = posts_about(FLOOD, 40, 24, days=0.05).with_columns(text=pl.lit(LETTER))
    events = [flood, hostile.with_columns(pl.col("text") + f" {MARKUP}"), letter]
    events += [
        posts_about(QUAKE, 80, 12, days=0.25),
        posts_about("comet tail sky telescope nucleus", 40, 6),
    ]
    return stream(*events, daily=60).with_columns(
        url=pl.lit("javascript:alert(1)"), reposts=pl.row_index() % 7
    )


@cache
def planted():
    users = pl.DataFrame(
        {"user": [f"user{i}" for i in range(2000)], "drink": ["Tea", MARKUP] * 1000}
    )
    codebook = {"water": "flood, levee", "sport": "football, goal"}
    options = {
        "users": users,
        "track": ["levee", "coffee toast"],
        "codebook": codebook,
        "topics": 5,
    }
    return wadai.analyze(
        posts(), Path(_scratch.name, "out"), tz=ZONE, language="en", n_jobs=1, **options
    )


def copy_of(folder):
    return Path(shutil.copytree(planted().folder, folder / "out"))


def with_gap():
    """As though a watch had missed the posts from 18:00 on 25 March to the end of the 27th."""
    result = copy.copy(planted())
    result.run = result.run | {"gaps": [["2025-03-25T22:00:00Z", "2025-03-28T04:00:00Z"]]}
    result._check_unchanged = lambda: None
    return result


def story_of(word, result=None):
    """Return the row of the largest story that has a word."""
    stories = (result or planted()).stories.filter(pl.col("words").str.contains(word))
    return stories.sort("posts").row(-1, named=True)
