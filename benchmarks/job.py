"""The whole job through the command, timed from outside: on the Congress posts, and at scale.

python benchmarks/job.py [congress] [update] [start] [growth] [kills] [week] [week_lda]
"""

import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from datetime import date
from pathlib import Path

import polars as pl
from common import DATA, RESULTS, WADAI, measure
from events import DAY, ZONE, congress

import wadai
from wadai.synthetic import generate

SCRATCH = tempfile.TemporaryDirectory()
HERE = Path(SCRATCH.name)
OUT = HERE / "out"
COLUMNS = "id", "time", "user", "text"


def timed(name, *arguments, **options):
    usage = measure([*WADAI, *arguments, *["--replace"] * ("run" in arguments)], **options)
    print(f"{name}: {usage.seconds:.2f} s, {usage.cpu_seconds:.1f} CPU s, {usage.peak_mb:,.0f} MB")
    if OUT in arguments:
        print("   ", json.loads((OUT / "run.json").read_bytes())["seconds"], flush=True)
    return usage


def saved(posts, name="posts.parquet"):
    posts.write_parquet(HERE / name)
    return HERE / name


def whole_congress():
    timed("all posts", "run", DATA / "congress_posts.parquet", "--tz", ZONE, "-o", OUT)
    spring = saved(congress(date(2021, 1, 1), date(2021, 4, 30)))
    timed("January to April 2021", "run", spring, "--tz", ZONE, "-o", OUT)


def update():
    posts, last = congress(), date(2021, 6, 29)
    wadai.analyze(posts.filter(last > DAY), OUT, tz=ZONE, replace=True)
    timed("one more day", "update", OUT, saved(posts.filter(last == DAY)))


def start():
    small = saved(generate(1000).posts.select(COLUMNS))
    timed("--help", "--help")
    empty_cache = os.environ | {"NUMBA_CACHE_DIR": str(HERE / "cache")}
    timed("1,000 posts, first run", "run", small, "-o", OUT, env=empty_cache)
    timed("1,000 posts, cached", "run", small, "-o", OUT, env=empty_cache)
    for wait in (1, 3, 5, 7, 9):
        command = [*WADAI, "run", DATA / "congress_posts.parquet", "-o", OUT, "--topics", "1000"]
        process = subprocess.Popen(
            command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        time.sleep(wait)
        sent = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.wait()
        print(f"Ctrl-C after {wait} s is answered in {time.perf_counter() - sent:.2f} s")


def japanese_week(n_posts):
    """Return a generated week and its files, which are kept between runs."""
    stream, folder = generate(n_posts, days=7, japanese=1), RESULTS / f"week-{n_posts}"
    if not folder.exists():
        stream.write_parquet(folder)
    return stream, folder


def growth():
    small, large = (
        timed(f"{n:,} posts", "run", japanese_week(n)[1], "-o", OUT) for n in (400_000, 4_000_000)
    )
    print(f"time {large.seconds / small.seconds:.1f}x, memory {large.peak_mb / small.peak_mb:.2f}x")


def week(*options):
    stream, folder = japanese_week(26_600_000)
    timed("26.6 million posts", "run", folder, "--tz", "Asia/Tokyo", "-o", OUT, *options)
    result, found = wadai.load(OUT), 0
    for event in stream.events.to_dicts():
        named = pl.col("words").str.split(" ").list.set_intersection(event["words"]).list.len() >= 2
        found += not result.bursts.filter(
            named, (pl.col("start").dt.epoch("s") - event["start"].timestamp()).abs() <= 86_400
        ).is_empty()
    print(
        f"{found} of {len(stream.events)} planted events, among {len(result.bursts):,} bursts;",
        result.run["counts"],
    )
    print(
        result.bursts.select("rank", "kind", "posts", "copied_share", "label").gather_every(
            max(1, len(result.bursts) // 9)
        )
    )


def week_lda():
    week("--model", "hashtag-lda", "--topics", "10000")


def kills():
    """Kill runs and updates at random moments, and check the folder after each."""
    posts = generate(3000).posts.select(COLUMNS)
    first, more = saved(posts[:2500]), saved(posts[2500:], "more.parquet")
    wadai.analyze(first, OUT, replace=True)
    chance, outcomes = random.Random(0), []
    for number in range(50):
        if number % 2:
            wadai.analyze(first, OUT, replace=True)
        before = wadai.load(OUT).run["counts"]["posts"]
        arguments, after = (
            (["update", OUT, more], 3000)
            if number % 2
            else (["run", more, "-o", OUT, "--replace"], 500)
        )
        started, previous = time.time(), (OUT / "run.json").stat().st_mtime
        process = subprocess.Popen([*WADAI, *arguments], stdout=subprocess.DEVNULL)
        # Imports take most of so small a job, so count from when it starts to write; and kill
        # every other pair near the commit, where the risk is.
        draft = OUT / ".wadai" / "draft" / "new"
        near_commit = number % 4 >= 2
        awaited = draft / ("report.html" if near_commit else "store")
        while process.poll() is None and not (
            awaited.exists() and started < awaited.stat().st_mtime
        ):
            time.sleep(0.0005)
        time.sleep(chance.uniform(0, 0.02 if near_commit else 0.7))
        process.kill()
        process.wait()
        result = wadai.load(OUT)
        n_posts = result.run["counts"]["posts"]
        sizes = {n_posts, len(result.posts.collect()), round(result.volumes["posts"].sum())}
        whole = sizes in ({before}, {after}) and len(pl.read_csv(OUT / "topics.csv")) == len(
            result.topics
        )
        whole &= (OUT / "report.html").read_text("utf-8").rstrip().endswith("</html>")
        replaced = (OUT / "run.json").stat().st_mtime > previous
        outcomes.append("DAMAGED" if not whole else "new result" if replaced else "old result")
    print({outcome: outcomes.count(outcome) for outcome in set(outcomes)})


if __name__ == "__main__":
    parts = {"congress": whole_congress} | {
        part.__name__: part for part in (update, start, growth, kills, week, week_lda)
    }
    for name in [name for name in parts if name in sys.argv] or parts:
        parts[name]()
