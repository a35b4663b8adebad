"""The watch, top to bottom: take what arrived, judge it, commit it, and only then tell."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from filelock import FileLock, Timeout

from wadai.codebook.definition import Codebook
from wadai.core import parameters as finder
from wadai.core import progress
from wadai.core.bins import SECOND
from wadai.core.errors import WadaiError
from wadai.core.folder import readable
from wadai.core.spreadsheet import ISO_TIME
from wadai.live import parameters
from wadai.live.alerts import FILE, Alert, AlertLog
from wadai.live.files import GAPS, OWN, replace_file
from wadai.live.journal import Journal
from wadai.live.keeper import Keeper
from wadai.live.lookout import MICROSECONDS, Lookout, Subjects, latest
from wadai.live.notifying import Notifier, forget_others
from wadai.live.storing import Order, store_journal, updating
from wadai.read.batch import Batch
from wadai.read.deletions import Deletions
from wadai.read.streams import Arrival, Cursor, Stream
from wadai.report.language import choose_language
from wadai.settings import Settings
from wadai.store.edits import Edits
from wadai.store.layout import ENTRIES, Store
from wadai.text.tokenizer import Tokenizer


def language_for(folder: Path, given: str | None) -> str:
    """Alerts are in the language that is given, or else in the result's, or the locale's."""
    return choose_language(given or Edits.read(readable(folder)).language)


@dataclass
class Watch:
    folder: Path
    open_stream: Callable[[Cursor | None], Stream]
    settings: Settings
    codebook: Codebook | None
    subjects: Subjects
    services: list[Any]
    language: str | None
    replay: bool
    caution: float
    keep: int | None
    n_jobs: int | None
    verbose: bool
    _said: set[str] = field(default_factory=set)

    def run(self, on_alert: Callable[[Alert], object], stop: threading.Event) -> None:
        """Watch until the source ends or the user stops it; then bring the folder up to date."""
        self._journal, self._log = Journal(self.folder), AlertLog(self.folder)
        with ExitStack() as stack:
            with progress.shown(self.verbose):
                stream = self._open(stack)
                recovered = self._resume()
            forget_others(self.folder, len(self.services))
            language = language_for(self.folder, self.language)
            notifiers = [
                stack.enter_context(Notifier(service, number, self.folder, language, self.say))
                for number, service in enumerate(self.services, 1)
            ]
            settings = asdict(self.settings), self.codebook
            order = Order(
                str(self.folder), stream.name, *settings, self.keep, self.n_jobs, self.language
            )
            self.say(f"{'Replaying' if self.replay else 'Watching'} {stream.name}.")
            try:
                for alert in recovered:
                    on_alert(alert)
                with Keeper(order) as keeper:
                    for alert in self._follow(stream, keeper, stop):
                        for notifier in notifiers:
                            notifier.send(alert)
                        on_alert(alert)
            except KeyboardInterrupt:
                self.say("Storing the last posts; Ctrl-C again leaves them to the next watch.")
            with progress.shown(self.verbose):
                store_journal(order)

    def say(self, note: str) -> None:
        if self.verbose:
            print("".join(filter(str.isprintable, note)), file=sys.stderr, flush=True)

    def _open(self, stack: ExitStack) -> Stream:
        self._refuse_strangers()
        if is_known := (self.folder / OWN).exists():
            stack.enter_context(self._alone())
        stream = stack.enter_context(self.open_stream(self._journal.standing().cursor))
        if not is_known:  # only now, so that a mistaken source leaves no trace
            stack.enter_context(self._alone())
        return stream

    def _refuse_strangers(self) -> None:
        """Refuse now what a first update would, rather than gather posts for it."""
        if self.folder.is_file():
            raise WadaiError(f"{self.folder} is a file; name a folder for the result.")
        if not any((self.folder / own).exists() for own in ("run.json", f"{OWN}/journal")):
            for path in filter(Path.exists, map(self.folder.joinpath, (FILE, GAPS, *ENTRIES))):
                raise WadaiError(
                    f"{path} was not written by wadai; move it, or choose another folder."
                )

    def _alone(self) -> Any:
        try:
            return FileLock(self.folder / OWN / "watch.lock").acquire(timeout=0)
        except Timeout:
            raise WadaiError(
                f"Another wadai is watching {self.folder}; stop it, or choose another folder."
            ) from None

    def _resume(self) -> list[Alert]:
        """Go on from the last commit, and return its alerts that a kill kept from being told."""
        with updating(self.folder):
            self._standing = standing = self._journal.resume()
            self._log.mend()
            last = max((alert.alert for alert in self._log), default=0)
            tokenizer, tz = Tokenizer(**self.settings.tokenizer), self.settings.tz
            judging = self.caution, standing.desk, max(standing.alerts, last)
            self._lookout = Lookout(self.folder, tokenizer, self.subjects, tz, *judging)
            files = Store(readable(self.folder)).parts + self._journal.files("parquet")
            now = int(datetime.now(UTC).timestamp() * SECOND)
            self._lookout.warm_up()
            self._lookout.recall(files, standing.clock, now + parameters.EARLY)
            self._closed, self._result, self._last_times = Deletions(), 0, np.zeros(0, np.int64)
            self._withdraw(self._journal.notices(standing.entries))
        if standing.gaps:
            self._write_gaps()
        standing.outbox = [alert for alert in standing.outbox if alert.alert > last]
        return self._publish()

    def _follow(self, stream: Stream, keeper: Keeper, stop: threading.Event) -> Iterator[Alert]:
        if self._journal.files("*"):
            keeper.expect(urgent=True)
        idle, committed = Arrival(stream.name), -math.inf
        while not stop.is_set():
            arrival, alerts = stream.poll(parameters.TICK), []
            while arrival.notes:
                self.say(arrival.notes.pop(0))
            idle = arrival = Arrival.joined([idle, arrival])
            is_long = time.monotonic() - committed >= parameters.UNHURRIED_REST
            if arrival or arrival.gaps or arrival.ended or is_long:  # else it only moves the cursor
                idle, committed = Arrival(stream.name), time.monotonic()
                yield from (alerts := self._take(arrival))
            if arrival.ended:
                return
            if self.replay:  # updates at the machine's pace would make its stories' numbers vary
                if self.keep and self._standing.newest:
                    self._journal.expire(self._standing.newest - self.keep)
                continue
            if arrival:
                deletes = arrival.batch.withdrawn or arrival.batch.closed_accounts
                keeper.expect(urgent=bool(alerts or deletes or not self._result))
            if failure := keeper.tend():
                self.say(failure)

    def _take(self, arrival: Arrival) -> list[Alert]:
        standing, lookout = self._standing, self._lookout
        now = None if self.replay else datetime.now(UTC)
        posts = self._dated(
            lookout.memory.unseen(arrival.posts.filter(~pl.col("replaces"))), arrival
        )
        arrival.posts = self._dated(arrival.posts, arrival).drop("clock")
        posts = posts.filter(~self._withdraw(arrival.batch).has_ids(posts["id"]))
        posts = posts.filter(~self._closed.has_accounts(posts["user"]))
        standing.outbox = lookout.see(posts, now)
        standing.alerts, standing.clock = lookout.n_alerts, lookout.memory.clock
        standing.cursor = arrival.cursor
        if len(posts):
            times = np.sort(np.append(self._last_times, posts["clock"]))
            self._last_times = times[-2 * finder.NEIGHBOURS :]
            newest = latest(self._last_times, self.keep or 0)
            standing.newest = max(newest, standing.newest or newest)
            if now and times[-1] < now.timestamp() * SECOND - parameters.STALE:
                self._say_once(
                    "Posts over an hour old are stored, but only --replay alerts on them."
                )
        for gap in arrival.gaps:
            start, end = (moment.astimezone(ZoneInfo(self.settings.tz)) for moment in gap)
            self.say(f"Posts from {start:%F %T} to {end:%F %T %Z} were missed.")
            standing.gaps.append(gap)
        self._journal.add(arrival, standing)
        self._journal.commit(standing)
        if arrival.gaps:
            self._write_gaps()
        return self._publish()

    def _dated(self, posts: pl.DataFrame, arrival: Arrival) -> pl.DataFrame:
        """Give posts their `clock`. None was written after it came, whatever its date says."""
        if self.replay:
            return posts.with_columns(clock=MICROSECONDS)
        now = arrival.clock or datetime.now(UTC)
        is_future = int(now.timestamp() * SECOND) + parameters.EARLY < MICROSECONDS
        if posts.select(is_future.any()).item():
            self._say_once("Posts dated in the future get the time when they came; check --tz.")
        posts = posts.with_columns(time=pl.when(is_future).then(now).otherwise("time"))
        return posts.with_columns(clock=MICROSECONDS.clip(None, int(now.timestamp() * SECOND)))

    def _withdraw(self, batch: Batch) -> Deletions:
        """Take deleted posts out of the memory, those that `wadai forget` erased too."""
        memory, notices = self._lookout.memory, Deletions()
        run = self.folder / "run.json"
        if run.exists() and self._result != (changed := run.stat().st_mtime_ns):
            self._result, erased = changed, Store(readable(self.folder)).deletions()
            memory.forget(erased.has_links(memory.ids))
            self._closed.update(Deletions.of(erased.table().filter(kind="account")))
        ids = [post for some in batch.withdrawn.values() for post in some]
        if ids or batch.closed_accounts:
            memory.withdraw(ids, batch.closed_accounts)
            notices.add_ids(ids)
            self._closed.add_accounts(batch.closed_accounts)
        return notices

    def _publish(self) -> list[Alert]:
        alerts, self._standing.outbox = self._standing.outbox, []
        if alerts:
            self._log.append(alerts)
            self._journal.commit(self._standing)
        return alerts

    def _write_gaps(self) -> None:
        gaps = pl.DataFrame(self._standing.gaps, ["start", "end"], orient="row")
        local = gaps.select(pl.all().dt.convert_time_zone(self.settings.tz))
        replace_file(self.folder / GAPS, local.write_csv(datetime_format=ISO_TIME).encode())

    def _say_once(self, note: str) -> None:
        if note not in self._said:
            self._said.add(note)
            self.say(note)
