"""The watch: its alerts on real posts, its pace, its memory, and what kills do to it.

python benchmarks/watch.py [alerts] [pace] [lag] [memory] [kills]

`alerts` needs the corpora and the scorer beside them. The others use invented posts.
"""

import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from common import DATA, WADAI, measure

import wadai
from wadai.live import loop
from wadai.synthetic import generate

RATE = 15_000  # posts a second
ONE_SECOND = timedelta(seconds=1)
COLUMNS = "id", "time", "user", "text"
CORPORA = {
    "congress": ("congress_posts", "America/New_York"),
    "sydney": ("sydney_siege", "Australia/Sydney"),
}


def logged(folder):
    return [json.loads(line) for line in (folder / "alerts.jsonl").read_bytes().splitlines()]


def alerts_alone(folder, posts, tz):
    """Replay without the last update of the folder, which alerts do not depend on."""
    storing, loop.store_journal = loop.store_journal, lambda order: None
    wadai.watch(folder, posts, replay=True, tz=tz)
    loop.store_journal = storing
    return logged(folder)


def alerts(scratch):
    for name, (file, tz) in CORPORA.items():
        path, folder = DATA / f"{file}.parquet", scratch / name
        usage = measure([*WADAI, "watch", folder, path, "--replay", "--tz", tz])
        posts, raised = pl.read_parquet(path).sort("time", maintain_order=True), logged(folder)
        days = (posts["time"][-1] - posts["time"][0]) / timedelta(days=1)
        print(f"{name}: {len(raised)} alerts, {len(raised) / days:.1f} a day; {usage}", flush=True)
        scorer, known = DATA.parent / "tools" / "score_moments.py", DATA / f"{name}_moments.csv"
        subprocess.run([sys.executable, scorer, folder / "alerts.jsonl", known], check=True)

        ours, single = wadai.load(folder), wadai.analyze(path, tz=tz)
        print(f"  of a single run's top stories, the folder has {same_stories(single, ours)}")
        story_of = dict(ours.posts.select("id", "story").collect().rows())
        held = [{story_of[post["id"]] for post in alert["sources"]} for alert in raised]
        agreeing = sum(alert["story"] in own for alert, own in zip(raised, held, strict=True))
        print(f"  {agreeing} alerts have their posts' story; {held.count({None})} are in none")

        cut = alerts_alone(scratch / f"{name}-cut", posts.head(len(posts) * 3 // 5), tz)
        print(f"  cut short: the {len(cut)} alerts are unchanged: {cut == raised[: len(cut)]}")
        shuffled = posts.with_columns(pl.col("time").shuffle(0))
        print(f"  shuffled: {len(alerts_alone(scratch / f'{name}-shuffled', shuffled, tz))} alerts")


def same_stories(single, ours):
    """Count the top 100 stories that share most of their posts, both ways, with one of ours."""
    one, other = (r.posts.select("id", "story").drop_nulls().collect() for r in (single, ours))
    one, other = (posts.with_columns(size=pl.len().over("story")) for posts in (one, other))
    pairs = one.join(other, on="id").group_by("story", "size", "story_right", "size_right").len()
    found = pairs.filter(2 * pl.col("len") > pl.max_horizontal("size", "size_right"))["story"]
    top = single.stories.sort("rank").head(100)["story"]
    return f"{top.is_in(found.implode()).sum()} of {len(top)}"


def news(number, n=40):
    """Return posts on a story whose words no other post has."""
    letters = "".join("bcdfghjklm"[int(digit)] for digit in f"{number:03}")
    words = [f"zo{letters}{vowel}x" for vowel in "aeiou"]
    rng = random.Random(number)
    texts = [f"{' '.join(rng.sample(words, 4))} {i}" for i in range(n)]
    return pl.DataFrame({"user": [f"witness{i}" for i in range(n)], "text": texts}), words


def quiet_posts(n, japanese):
    posts = generate(n, japanese=japanese, n_events=1).posts.filter(pl.col("event").is_null())
    return posts.select("user", "text").sample(n, with_replacement=True, seed=0)


class Feed:
    """A file of JSON lines that posts are appended to."""

    def __init__(self, path):
        self.path, self.n_posts = path, 0
        path.touch()

    def write(self, posts, ago=timedelta(0)):
        """Give the posts times from so long `ago` until now."""
        share = 1 - pl.int_range(pl.len()) / pl.len()
        posts = posts.with_columns(
            id=pl.int_range(pl.len()) + 10**17 + self.n_posts, time=datetime.now(UTC) - ago * share
        )
        with self.path.open("ab") as file:
            posts.select(COLUMNS).cast({"id": pl.String}).write_ndjson(file)
        self.n_posts += len(posts)

    def wait_until_read(self, folder):
        while True:
            state = folder / "watch" / "state.json"
            files = json.loads(state.read_bytes())["cursor"]["files"] if state.exists() else {}
            if files.get(self.path.name, [0] * 3)[2] == self.path.stat().st_size:
                return
            time.sleep(0.1)


def start(folder, feed, *options):
    command = [*WADAI, "watch", folder, feed.path, *options]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)


def pace(scratch, seconds=30):
    """Fill the watch's memory, then write RATE posts a second with a story every five."""
    for language, japanese in (("English", 0), ("Japanese", 1)):
        folder, feed = scratch / language, Feed(scratch / f"{language}.jsonl")
        posts, written, told = quiet_posts(600_000 + RATE * seconds, japanese), {}, {}
        feed.write(posts.head(600_000), timedelta(minutes=10))
        process = start(folder, feed)
        reader = threading.Thread(target=note_times, args=(process.stdout, told))
        reader.start()
        feed.wait_until_read(folder)
        began, cpu = time.monotonic(), sum(process.cpu_times()[:2])
        for tenth, some in enumerate(posts.slice(600_000).iter_slices(RATE // 10)):
            time.sleep(max(0, began + tenth / 10 - time.monotonic()))
            story, words = news(tenth)
            feed.write(pl.concat([some, story]) if tenth % 50 == 25 else some)
            written |= {words[0]: time.monotonic()} if tenth % 50 == 25 else {}
        ended = time.monotonic()
        feed.wait_until_read(folder)
        behind, cpu = time.monotonic() - ended, sum(process.cpu_times()[:2]) - cpu
        memory = process.memory_info().rss / 2**20
        process.kill()
        reader.join()
        delays = [told[word] - then for word, then in written.items() if word in told]
        print(
            f"{language}: {RATE * seconds / (ended - began):,.0f} posts a second written, the last "
            f"committed {behind:.1f} s later; {cpu / (ended - began):.0%} of a core, {memory:.0f} "
            f"MB; {len(delays)} of {len(written)} stories told, after {np.median(delays):.1f} s "
            f"(median) and {max(delays):.1f} s at most",
            flush=True,
        )


def lag(scratch, seconds=240):
    """Write RATE posts a second, and note how far behind them each update leaves the folder."""
    for language, japanese in (("English", 0), ("Japanese", 1)):
        folder, feed = scratch / language, Feed(scratch / f"{language}.jsonl")
        posts, lags = quiet_posts(RATE * seconds, japanese), {}
        process, began = start(folder, feed, "--keep", "2m"), time.monotonic()
        threading.Thread(target=process.stdout.read, daemon=True).start()
        for second, some in enumerate(posts.iter_slices(RATE)):
            time.sleep(max(0, began + second - time.monotonic()))
            feed.write(pl.concat([some, news(second)[0]]) if second % 10 == 5 else some, ONE_SECOND)
            with suppress(OSError):
                last = datetime.fromisoformat(
                    json.loads((folder / "run.json").read_bytes())["last"]
                )
                lags.setdefault(last, f"{(datetime.now(UTC) - last).seconds} s at {second} s")
        process.kill()
        feed.path.unlink()
        print(
            f"{language}: updates left the folder behind by", ", ".join(lags.values()), flush=True
        )


def note_times(lines, told):
    for line in lines:
        for word in line.split():
            told.setdefault(word, time.monotonic())


def memory(scratch, n_posts=3_000_000, days=30):
    """Replay a month with --keep 1d, and note the watch's memory as each day is committed."""
    generate(n_posts, days=days).write_parquet(scratch / "month")
    folder, peaks = scratch / "kept", {}
    command = [*WADAI, "watch", folder, scratch / "month", "--replay", "--keep", "1d"]
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    state = folder / "watch" / "state.json"
    while process.poll() is None:
        if state.exists() and not (folder / ".wadai").exists():  # until the last update
            day = json.loads(state.read_bytes())["clock"] // (86_400 * 10**6)
            peaks[day] = max(peaks.get(day, 0), process.memory_info().rss / 2**20)
        time.sleep(0.1)
    fifths = np.array_split([*peaks.values()], 6)
    print("MB at most, in each five days:", *(f"{some.max():.0f}" for some in fifths))
    print(f"{wadai.load(folder).run['counts']['posts']:,} of {n_posts:,} posts are stored")


def kills(scratch, n_kills=30):
    """Kill the command at random while posts and a story come, and start it again."""
    folder, feed, rng = scratch / "killed", Feed(scratch / "killed.jsonl"), random.Random(0)
    quiet = quiet_posts(40_000, 0.4).iter_slices(100)
    feed.write(pl.concat(next(quiet) for _ in range(200)), timedelta(hours=2))
    for number in count():
        command = [*WADAI, "watch", folder, feed.path]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        while not process.stderr.readline().startswith(b"Watching"):
            assert process.poll() is None
        if number == n_kills:
            break
        feed.write(pl.concat([next(quiet), news(number, 15)[0], next(quiet)]))
        # Most kills fall about a commit, and some in an update of the folder.
        time.sleep(rng.uniform(5, 9) if number % 6 == 5 else rng.uniform(0.8, 1.6))
        process.kill()
        process.wait()
    feed.wait_until_read(folder)
    process.terminate()
    process.wait()
    ids, raised = pl.read_parquet(folder / "posts.parquet")["id"], logged(folder)
    told = [sum(news(n)[1][0] in a["words"] for a in raised) for n in range(n_kills)]
    print(
        f"{n_kills} kills: {feed.n_posts:,} posts written, {len(ids):,} stored, {ids.n_unique():,} "
        f"distinct; of {n_kills} stories, {told.count(1)} told once and {told.count(0)} never"
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("alerts", "pace", "lag", "memory", "kills"):
        with tempfile.TemporaryDirectory() as name:
            globals()[part](Path(name))
