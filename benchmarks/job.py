"""The whole job through the command, timed from outside: on the Congress posts, and at scale.

python benchmarks/job.py [congress] [start] [cold] [update] [growth] [interrupts] [kills] [week]
    [week_lda] [hundred] [--beside CHECKOUT] [--repeat N]

With no part named, the first four run. `--beside` also times another checkout of wadai, such as
the release, in turns with this one. Each time is the least of N, after a run that fills the caches.
"""

import argparse
import compileall
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from datetime import date, timedelta
from pathlib import Path

import polars as pl
from common import DATA, RESULTS, ROOT, WADAI, measure

import wadai
from wadai.synthetic import generate

SCRATCH = tempfile.TemporaryDirectory()
HERE = Path(SCRATCH.name)
OUT = HERE / "out"
COLUMNS = "id", "time", "user", "text"
CONGRESS, ZONE = DATA / "congress_posts.parquet", "America/New_York"
# Each checkout's source and result folder. This one comes last.
SOURCES, FOLDERS = {"this": ROOT / "src"}, {"beside": HERE / "beside", "this": OUT}
repeats = 1


def command(checkout, *arguments, **environment):
    """Run one checkout's command, with its own result folder in the place of OUT."""
    arguments = [FOLDERS[checkout] if argument == OUT else argument for argument in arguments]
    environment = os.environ | environment | {"PYTHONPATH": str(SOURCES[checkout])}
    return measure([*WADAI, *arguments], env=environment)


def clear(checkout):
    shutil.rmtree(FOLDERS[checkout], ignore_errors=True)


def timed(name, *arguments, before=clear, times=None, environment=dict):
    """Print each checkout's best time, and return this one's."""
    usages = {checkout: [] for checkout in SOURCES}
    for _ in range(times or repeats):
        for checkout, own in usages.items():
            before(checkout)
            own.append(command(checkout, *arguments, **environment()))
    best = {checkout: min(own, key=lambda one: one.seconds) for checkout, own in usages.items()}
    print(name)
    for checkout, one in best.items():
        print(
            f"  {checkout}: {one.seconds:.2f} s, {one.cpu_seconds:.2f} CPU s, {one.peak_mb:,.0f} MB"
        )
        if OUT in arguments:
            print("   ", json.loads((FOLDERS[checkout] / "run.json").read_bytes())["seconds"])
    if other := best.get("beside"):
        speed, memory = other.seconds / best["this"].seconds, best["this"].peak_mb / other.peak_mb
        print(f"  {speed:.2f} times as fast, in {memory:.2f} times the memory", flush=True)
    return best["this"]


def fill_caches():
    """Compile the modules, as installing does, and the kernels."""
    posts = generate(20_000).posts.select(COLUMNS)
    first, more = saved(posts[:19_000]), saved(posts[19_000:], "more.parquet")
    for checkout, source in SOURCES.items():
        compileall.compile_dir(source, quiet=1)
        command(checkout, "run", first, "-o", OUT)
        command(checkout, "update", OUT, more)


def saved(posts, name="posts.parquet"):
    posts.write_parquet(HERE / name)
    return HERE / name


def congress():
    timed("Congress, all posts", "run", CONGRESS, "--tz", ZONE, "-o", OUT)
    days = pl.col("time").dt.convert_time_zone(ZONE).dt.date()
    spring = pl.read_parquet(CONGRESS).filter(days.is_between(date(2021, 1, 1), date(2021, 4, 30)))
    timed("January to April 2021", "run", saved(spring), "--tz", ZONE, "-o", OUT)


def start():
    timed("--help", "--help", times=5)
    timed("1,000 posts", "run", saved(generate(1000).posts.select(COLUMNS)), "-o", OUT, times=5)


def cold():
    def empty_cache():
        return {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=HERE)}

    small = saved(generate(1000).posts.select(COLUMNS))
    timed("1,000 posts, compiling", "run", small, "-o", OUT, times=1, environment=empty_cache)


def update():
    """Add a day of 10,000 posts to 4 such days, and to 400."""

    def restore(checkout):
        clear(checkout)
        shutil.copytree(HERE / f"{checkout}-before", FOLDERS[checkout])

    seconds = []
    for days in (4, 400):
        posts = pl.scan_parquet(generated(10_000 * (days + 1), days + 1)[1]).select(COLUMNS)
        is_old = pl.col("time") <= posts.select(pl.max("time")).collect().item() - timedelta(1)
        posts.filter(is_old).sink_parquet(old := HERE / "old.parquet")
        day = saved(posts.filter(~is_old).collect())
        for checkout in SOURCES:
            shutil.rmtree(HERE / f"{checkout}-before", ignore_errors=True)
            command(checkout, "run", old, "-o", HERE / f"{checkout}-before")
        name = f"a day added to {10_000 * days:,} posts"
        seconds.append(timed(name, "update", OUT, day, before=restore).seconds)
    print(f"a hundred times the posts make it cost {seconds[1] / seconds[0]:.1f} times as much")


def interrupts():
    for wait in (1, 3, 5, 7, 9):
        line = [*WADAI, "run", CONGRESS, "-o", HERE / "stopped", "--topics", "1000"]
        process = subprocess.Popen(
            line, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        time.sleep(wait)
        sent = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.wait()
        print(f"Ctrl-C after {wait} s is answered in {time.perf_counter() - sent:.2f} s")


def generated(n_posts, days, **options):
    """Return a generated stream and its files, which are kept between runs."""
    stream = generate(n_posts, days=days, **options)
    folder = RESULTS / "-".join(["stream", str(n_posts), str(days), *options])
    if not folder.exists():
        stream.write_parquet(folder)
    return stream, folder


def growth():
    """Ten times the posts, over ten times the days."""
    small, large = (
        timed(f"{n:,} posts", "run", generated(n, days, japanese=1)[1], "-o", OUT)
        for n, days in ((400_000, 7), (4_000_000, 70))
    )
    print(f"time {large.seconds / small.seconds:.1f}x, memory {large.peak_mb / small.peak_mb:.2f}x")


def week(*options):
    stream, folder = generated(26_600_000, 7, japanese=1)
    timed("26.6 million posts", "run", folder, "--tz", "Asia/Tokyo", "-o", OUT, *options, times=1)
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


def hundred():
    folder = generated(100_000_000, 280)[1]
    timed("100 million posts", "run", folder, "-o", OUT, times=1)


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
    every = congress, start, cold, update, growth, interrupts, kills, week, week_lda, hundred
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*", type=parts.__getitem__, default=every[:4])
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--repeat", type=int, default=repeats)
    asked = parser.parse_args()
    if asked.beside:
        SOURCES = {"beside": (asked.beside / "src").resolve(strict=True)} | SOURCES
    repeats = asked.repeat
    fill_caches()
    for part in asked.parts:
        part()
