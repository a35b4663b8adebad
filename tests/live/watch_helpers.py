"""Invented streams timed to the minute, and ways to watch them."""

import json
import threading
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
from invented import MONDAY, THEMES

import wadai
from wadai.live import parameters
from wadai.live.desk import Desk
from wadai.live.lookout import MICROSECONDS, Lookout
from wadai.read.posts import POST_SCHEMA
from wadai.text.tokenizer import Tokenizer

FLOOD = "flood levee evacuation riverbank sandbags"
STRIKE = "walkout picket union dockers wages"
HOUR = 60


def about(words, n, start, minutes, *, users=None, seed=0):
    """Return `n` posts, each worded differently, at random over some minutes from `start`."""
    random = np.random.default_rng([seed, n, int(start), *words.encode()])
    return pl.DataFrame(
        {
            "minute": start + minutes * random.random(n),
            "user": random.choice(users or [f"user{i}" for i in range(5000)], n),
            "text": [
                " ".join([*random.choice(words.split(), 4, replace=False), str(number)])
                for number in random.integers(10**6, size=n)
            ],
        }
    )


def stream(*events, hours=12, hourly=200, seed=0, start=MONDAY):
    """Return steady themes and some events as finished posts, in order of time."""
    themes = [about(words, hours * hourly // 5, 0, hours * HOUR, seed=seed) for words in THEMES]
    posts = pl.concat([*themes, *events], how="diagonal").sort("minute")
    posts = posts.with_columns(
        id=pl.format("post-{}", pl.row_index()),
        time=start + pl.duration(seconds=(60 * pl.col("minute")).cast(pl.Int64)),
        is_repost=False,
    )
    return pl.concat([POST_SCHEMA.to_frame(), posts.drop("minute")], how="diagonal")


def ending_now(*events, hours=3):
    """Return a stream whose last minute is the present one."""
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=hours)
    return plain(stream(*events, hours=hours, start=start))


def plain(posts):
    return posts.select("id", "time", "user", "text")


def minute(moment):
    return (moment - MONDAY).total_seconds() / 60


def lookout(folder, subjects=None, caution=parameters.CAUTION):
    (folder / "watch").mkdir(parents=True)
    return Lookout(folder, Tokenizer(), subjects or {}, "UTC", caution, Desk(), 0)


def see(watcher, posts, size=10**6):
    slices = posts.with_columns(clock=MICROSECONDS).iter_slices(size)
    return [alert for some in slices for alert in watcher.see(watcher.memory.unseen(some), None)]


def logged(folder):
    return [json.loads(line) for line in (folder / "alerts.jsonl").read_bytes().splitlines()]


def stored(folder):
    return pl.read_parquet(folder / "posts.parquet")


def append(path, posts):
    with path.open("ab") as file:
        posts.write_ndjson(file)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_read(folder, path):
    """Say whether a watch has committed all of a file."""
    state = folder / "watch" / "state.json"
    files = json.loads(state.read_bytes())["cursor"]["files"] if state.exists() else {}
    return path.name in files and files[path.name][2] == path.stat().st_size


@contextmanager
def watching(folder, source, **options):
    """Watch in a thread, and yield the list that its alerts go to."""
    alerts, errors, stop = [], [], threading.Event()

    def run():
        try:
            wadai.watch(folder, source, on_alert=alerts.append, stop=stop, n_jobs=1, **options)
        except BaseException as error:
            errors.append(error)
            raise

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield alerts
    finally:
        stop.set()
        thread.join()
    assert not errors
