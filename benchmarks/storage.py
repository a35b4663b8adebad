"""Stored results under kills and damage, and what their safeguards cost.

python benchmarks/storage.py FOLDER [times] [kills] [damage] [histories]

FOLDER is a result of format 1, such as wadai 0.1.0 makes of the Congress posts. It is only copied.
"""

import json
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import polars as pl
from common import WADAI

import wadai
from wadai.store.layout import Store

SCRATCH = tempfile.TemporaryDirectory()
HERE = Path(SCRATCH.name)
OUT, MORE, NOTICES = HERE / "out", HERE / "more.parquet", HERE / "deletions.jsonl"
UPDATE = [*WADAI, "update", OUT, MORE, NOTICES]
NAME = "A name of my own"


def copy(source, target=OUT):
    shutil.rmtree(target, ignore_errors=True)
    return shutil.copytree(source, target)


def held(folder=OUT):
    return wadai.load(folder).posts.select("id", "time", "user").collect()


def prepare(source):
    """Return the folder with edits in both formats, and write an update that adds and deletes."""
    old = copy(source, HERE / "format-1")
    (old / "report.json").write_text(json.dumps({"names": {"0": NAME}, "hidden": [1]}))
    posts = pl.read_parquet(Store(old).parts).sort("time").tail(2000)
    later = pl.col("time") + pl.duration(days=1)
    posts.tail(500).select(later, "user", "text", id="new-" + pl.col("id")).write_parquet(MORE)
    notices = ({"delete": {"status": {"id_str": post}}} for post in posts["id"].head(20))
    NOTICES.write_text("".join(json.dumps(notice) + "\n" for notice in notices))
    new = copy(old, HERE / "format-2")
    wadai.update(new, posts.head(1))
    assert held(new).equals(held(old))
    return old, new


def times(old, new):
    author = held(new)["user"][0]
    for name, source, call in (
        ("open", new, lambda: wadai.load(OUT)),
        ("update of format 1", old, lambda: wadai.update(OUT, MORE)),
        ("update", new, lambda: wadai.update(OUT, MORE)),
        ("update with deletions", new, lambda: wadai.update(OUT, [MORE, NOTICES])),
        ("forget an account", new, lambda: wadai.forget(OUT, users=author)),
        ("private page", new, lambda: wadai.build_report(OUT, private=True)),
    ):
        copy(source)
        start, cpu = time.perf_counter(), time.process_time()
        call()
        print(f"{name}: {time.perf_counter() - start:.2f} s, {time.process_time() - cpu:.2f} CPU s")


def kills(old, new):
    """Kill updates, half of them migrations: as they write, or within moments of the commit."""
    before, chance, outcomes = held(old), random.Random(0), Counter()
    copy(new)
    after = wadai.update(OUT, [MORE, NOTICES]).posts.select(before.columns).collect()
    draft = OUT / ".wadai" / "draft"
    moments = [(draft / "new", 2), (draft / "plan.json", 0.3), (draft.with_name("commit"), 0.003)]
    for number in range(50):
        source, (awaited, longest) = (old, new)[number % 2], moments[number % 3]
        copy(source)
        with subprocess.Popen(UPDATE, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not awaited.exists():
                time.sleep(0.0005)
            time.sleep(chance.uniform(0, longest))
            process.kill()
        posts = held()
        Store(OUT).verify()
        state = "old" if posts.equals(before) else "new" if posts.equals(after) else "LOST"
        is_whole = NAME in (OUT / "report.json").read_text() and not list(OUT.glob("*.kept-*"))
        if number % 10 < 2:
            wadai.update(OUT, [MORE, NOTICES])
            is_whole &= held().equals(after)
        outcomes[source.name, state if is_whole else "LOST", process.returncode] += 1
        print(number, dict(outcomes), flush=True)


def damage(old, new):
    """Cut each stored file by half, then zero 64 bytes of it, and try an update."""
    copy(new)
    files, named = [OUT / "run.json", OUT / "wadai-files.json", *OUT.glob("store/**/*.*")], 0
    for path in files:
        whole = path.read_bytes()
        at = len(whole[: len(whole) // 2].rstrip(b"\0")) - 1
        for damaged in (whole[:at], whole[:at] + bytes(64) + whole[at + 64 :]):
            path.write_bytes(damaged)
            try:
                wadai.update(OUT, MORE)
            except wadai.WadaiError as error:
                named += path.relative_to(OUT).as_posix() in str(error)
        path.write_bytes(whole)
    print(f"{named} of {2 * len(files)} damaged files were refused by name")


def histories(old, new):
    """The tests' random histories, with many more seeds."""
    sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
    from store.test_any_history import N_STEPS, check_history

    for seed in range(40):
        with tempfile.TemporaryDirectory() as folder:
            check_history(seed, Path(folder))
    print(f"40 histories of {N_STEPS} steps agree with the model")


if __name__ == "__main__":
    folders = prepare(Path(sys.argv[1]))
    parts = {part.__name__: part for part in (times, damage, histories, kills)}
    for part in [part for part in parts if part in sys.argv] or parts:
        parts[part](*folders)
