"""Moving the journal into the result, by an ordinary update."""

import os
import shutil
import sys
import threading
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl
from filelock import FileLock

from wadai.codebook.definition import Codebook
from wadai.core.arrays import Ints
from wadai.core.errors import WadaiError
from wadai.core.parquet import scan
from wadai.core.workers import Workers
from wadai.job.flow import run_job
from wadai.job.state import State
from wadai.live.alerts import FILE as ALERTS
from wadai.live.alerts import AlertLog
from wadai.live.files import GAPS, OWN, take_story_numbers
from wadai.live.journal import Backlog, Journal
from wadai.live.regrowing import has_outgrown_themes, stories_by_post, without_posts
from wadai.live.revising import revising
from wadai.live.trimming import trim
from wadai.read.merge import News
from wadai.settings import Settings
from wadai.store.layout import Store
from wadai.stories.news import inherit


class Order(msgspec.Struct):
    """All that an update needs to know, as it may run in a process of its own."""

    folder: str
    source: str
    settings: dict[str, Any]  # for a first run; of an update's, only `track` is changed
    codebook: Codebook | None  # for a result that has none
    keep: int | None
    n_jobs: int | None
    language: str | None = None  # for the pages, in place of the result's


@dataclass
class Watched(State):
    """A result whose new stories take the numbers that their alerts gave them."""

    folder: Path = Path()
    draft: Path = Path()
    claims: dict[str, int] = field(default_factory=dict)  # posts' ids, and their stories

    def number_stories(self, story: Ints, earlier: Ints, unused: int) -> Ints:
        alerts = [alert for alert in AlertLog(self.folder) if alert.story]
        claims = {post.id: alert.story for alert in alerts for post in alert.sources} | self.claims
        claimed = pl.col("id").replace_strict(claims, default=-1, return_dtype=pl.Int32)
        alerted = scan(Store(self.draft).parts).select(claimed).collect()["id"].to_numpy()
        unused = take_story_numbers(self.folder, 0)
        numbers = inherit(story, np.where(earlier >= 0, earlier, alerted), unused)
        n_new = max(int(numbers.max()) + 1 - unused, 0)
        first = take_story_numbers(self.folder, n_new)
        return np.where(numbers >= unused, numbers + (first - unused), numbers)


def updating(folder: Path) -> FileLock:
    """Whoever holds this finds each post in the journal or in the result, where it will stay."""
    return FileLock(folder / OWN / "update.lock")


def store_journal(order: Order) -> None:
    folder = Path(order.folder)
    journal, log = Journal(folder), AlertLog(folder)
    with updating(folder), Workers(order.n_jobs) as workers:
        standing = journal.standing()
        since = standing.newest - order.keep if order.keep and standing.newest else None
        if since is not None:
            journal.expire(since)
        files, notices = journal.files("parquet", standing.entries), News()
        backlog = Backlog(
            order.source, batch=journal.notices(standing.entries), files=files, since=since
        )
        notices.add(backlog.batch)
        log.scrub(notices.deletions.has_links)  # at once, and even if the update fails
        is_first = not (folder / "run.json").exists()
        if not files and (is_first or not journal.files("json", standing.entries)):
            return
        if gaps := len(standing.gaps):
            backlog.batch.remarks["gaps.csv lists {} spans whose posts were missed"] = gaps
        first = State(Settings(**order.settings)) if is_first else None
        with revising(folder, first) as (old, draft):
            old.settings = replace(old.settings, track=order.settings["track"])
            old.codebook = old.codebook or order.codebook
            old.edits = replace(old.edits, language=order.language or old.edits.language)
            if old.store and standing.began_result and has_outgrown_themes(old):
                backlog.files, claims = old.store.parts + files, stories_by_post(old)
                start = without_posts(old)
            else:
                start, claims = trim(old, since, draft), {}
            state = Watched(**vars(start), folder=folder, draft=draft.folder, claims=claims)
            if standing.gaps:
                state.run = state.run | {"gaps": msgspec.to_builtins(standing.gaps)}
            run_job([backlog], {"tz": state.settings.tz}, state, draft, workers)
            _amend_record(draft, take_story_numbers(folder, 0))
            start.corpus = state.corpus = None  # Windows cannot move a mapped file
        for path in journal.files("*", standing.entries):
            path.unlink()


def store_leftovers(folder: Path, n_jobs: int | None) -> None:
    """Store what a watch has committed and not yet stored, so that erasing can reach it."""
    if Journal(folder).files("*"):
        settings = Store(folder).read_run()["settings"]
        store_journal(Order(str(folder), "the watch", settings, None, None, n_jobs))


def drop_watch(folder: Path) -> None:
    """Remove the alerts and the cursor of a result that has been replaced."""
    if (folder / OWN / "state.json").exists():
        for name in (ALERTS, GAPS):
            (folder / name).unlink(missing_ok=True)
        shutil.rmtree(folder / OWN)


def _amend_record(draft: Store, unused: int) -> None:
    """Keep alerts' numbers taken, and list a source once, however many updates it has had."""
    run = draft.read_run()
    run["unused"]["story"] = unused
    *earlier, last = run["inputs"]
    if earlier and earlier[-1] | {"posts": 0} == last | {"posts": 0}:
        earlier[-1]["posts"] += run["inputs"].pop()["posts"]
    draft.write_run(run)


def _main() -> None:
    """Take an order from the watch, and end with the watch: it holds standard input open."""
    order = msgspec.json.decode(sys.stdin.buffer.readline(), type=Order)
    threading.Thread(target=lambda: os._exit(not os.read(0, 1)), daemon=True).start()
    try:
        store_journal(order)
    except (WadaiError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    _main()
