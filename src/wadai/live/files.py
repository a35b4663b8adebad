"""The watch's own files, in the subfolder `watch` of a result."""

import os
from pathlib import Path

from filelock import FileLock

from wadai.store.layout import Store

OWN = "watch"
GAPS = "gaps.csv"


def replace_file(path: Path, content: bytes) -> None:
    """Write all of a file or, if killed, none of it."""
    draft = path.with_name(f".{path.name}.draft")
    with draft.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


def take_story_numbers(folder: Path, count: int) -> int:
    """Return the first of some unused numbers. Alerts and updates take them at the same time."""
    path = folder / OWN / "next-story"
    with FileLock(folder / OWN / "next-story.lock"):
        run = Store(folder).read_run() if (folder / "run.json").exists() else {}
        first = int(path.read_bytes()) if path.exists() else 1
        first = max(first, run.get("unused", {}).get("story", 1))
        replace_file(path, b"%d" % (first + count))
    return first
