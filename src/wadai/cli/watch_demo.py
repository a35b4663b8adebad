"""`wadai demo --live`: invented posts are written to a file as time passes, and it is watched."""

import sys
import tempfile
import threading
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import polars as pl

from wadai.api.analysis import analyze
from wadai.api.watch import watch
from wadai.cli.watch import print_alert, print_ending
from wadai.live.files import OWN
from wadai.report.language import choose_language
from wadai.synthetic import generate

SECONDS, N_EVENTS, EVENT_POSTS, OTHER_POSTS = 18, 3, 30, 10  # the last is for each second
HISTORY = timedelta(hours=3)


def demo_live(output: Path, replace: bool, language: str | None) -> None:
    posts = generate(12_000, reposts=0).posts.sample(fraction=1, shuffle=True, seed=0)
    quiet, n_live = posts.filter(pl.col("event").is_null()), SECONDS * OTHER_POSTS
    share = pl.int_range(pl.len()) / pl.len()
    history = quiet.slice(n_live).with_columns(time=datetime.now(UTC) - HISTORY * (1 - share))
    print("Analysing three hours of invented posts; then more come, with news.", file=sys.stderr)
    history, spoken = history["id", "time", "user", "text"], choose_language(language)
    folder = analyze(history, output, replace=replace, language=language).folder

    events = posts.drop_nulls("event").partition_by("event")[:N_EVENTS]
    timed = [quiet.head(n_live).with_columns(second=SECONDS * share)] + [
        event.head(EVENT_POSTS).with_columns(second=SECONDS * (n + share) / N_EVENTS)
        for n, event in enumerate(events)
    ]
    with tempfile.TemporaryDirectory(prefix="wadai-") as scratch:
        feed, stop = Path(scratch, "posts.jsonl"), threading.Event()
        feed.touch()
        writer = threading.Thread(target=_write, args=(pl.concat(timed), feed, folder, stop))
        writer.start()
        try:
            tell = partial(print_alert, spoken)
            result = watch(folder, feed, on_alert=tell, stop=stop, verbose=True)
        finally:
            stop.set()
            writer.join()
    print_ending(spoken, result, output)


def _write(posts: pl.DataFrame, feed: Path, folder: Path, stop: threading.Event) -> None:
    while not (folder / OWN / "state.json").exists() and not stop.wait(0.1):
        pass  # the watch has not begun
    for second in range(SECONDS + 3):
        due = posts.filter(pl.col("second").floor() == second)
        with feed.open("ab") as file:
            due.select("id", "user", "text", time=datetime.now(UTC)).write_ndjson(file)
        if stop.wait(1):
            return
    stop.set()
