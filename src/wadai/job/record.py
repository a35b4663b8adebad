"""What run.json says of a job: its counts, its notes and its timings."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np

from wadai import __version__
from wadai.core.arrays import Bools
from wadai.core.bins import as_times
from wadai.job.memory import give_back
from wadai.job.revision import Revision
from wadai.read.log import ReadLog
from wadai.settings import Settings
from wadai.text.corpus import Corpus
from wadai.themes.volumes import UNASSIGNED, Assignment


class Stages:
    """Times each stage, and then gives back the memory that it used."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        give_back()
        self.seconds[stage] = round(time.perf_counter() - start, 2)


def run_record(
    revision: Revision,
    corpus: Corpus,
    settings: Settings,
    n_words: int,
    assignment: Assignment,
    unused: dict[str, int],
    log: ReadLog,
    notes: list[str],
) -> dict[str, Any]:
    """Return run.json, whose counts and inputs run over the first run and all its updates."""
    old, bins = revision.old, revision.timeline.bins
    counts = {
        "posts": corpus.n_posts,
        "accounts": len(corpus.accounts),
        "unassigned": int(np.sum(assignment.topic == UNASSIGNED)),
        "words": n_words,
    }
    notes = [*notes, *_warnings(corpus, ~revision.counted)]
    before = old.run.get("counts", {})
    skipped = Counter(before.get("skipped", {})) + log.skipped
    read = before.get("read", 0) + log.read
    if withdrawn := read - counts["posts"] - skipped.total():
        skipped["deleted or edited later"] += withdrawn
    first, last = (
        moment.isoformat() for moment in as_times(np.array([bins.first, bins.last]), bins.tz)
    )
    return {
        "wadai_version": __version__,
        "settings": asdict(settings),
        "chosen": old.chosen,
        "updates": old.run.get("updates", -1) + (not old.only_corrected),
        "unused": unused,
        "inputs": old.run.get("inputs", []) + log.inputs,
        "counts": {
            "read": read,
            "added": log.posts,
            "erased": before.get("posts", 0) + log.posts - corpus.n_posts,
            **counts,
            "skipped": dict(skipped.most_common()),
        },
        "notes": old.run["notes"] if old.only_corrected else log.notes + notes,
        "gaps": old.run.get("gaps", []),  # in which a watch missed posts
        "first": first,
        "last": last,
    }


def _warnings(corpus: Corpus, strays: Bools) -> Iterator[str]:
    if strays.any():
        example = as_times(corpus.time[strays][:1], "UTC").dt.date()[0]
        yield (
            f"{np.sum(strays):,} of the posts are dated far from all the others (such as "
            f"{example}); they are in posts.parquet, but in no time bin."
        )
    if corpus.accounts.is_empty():
        yield (
            "The posts name no authors, so one busy account can make a burst; if a column holds "
            "them, name it with --user-column."
        )
