"""An alert, and the file that has a line for each."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Literal

import msgspec
import polars as pl
from filelock import FileLock

from wadai.core.arrays import Bools
from wadai.live.files import OWN, replace_file
from wadai.report.language import Say
from wadai.store.layout import Store

FILE = "alerts.jsonl"


class Source(msgspec.Struct):
    """A post that an alert was written from, and those of the alert's words that it has."""

    id: str
    words: str


class Alert(msgspec.Struct, kw_only=True):
    """News of a story, as a line of alerts.jsonl has it. docs/watch.md describes each field."""

    alert: int
    time: datetime
    kind: Literal["new", "escalation"]
    story: int | None
    onset: datetime
    headline: str
    words: str
    posts: int
    accounts: int
    track: str | None = None
    category: str | None = None
    url: str | None = None
    sources: list[Source] = []

    def summary(self, language: str = "en") -> tuple[str, str]:
        """Return a title, and a phrase on the size, in "en" or "ja"."""
        say = Say(language)
        about = self.track or self.category or say("story {id}", id=str(self.story))
        new, escalation = say("New: {what}", what=about), say("Escalation: {what}", what=about)
        size = say.posts(self.posts, self.accounts)
        since = say("{size} since {time}", size=size, time=f"{self.onset:%H:%M}")
        return new if self.kind == "new" else escalation, since

    def without(self, gone: set[str]) -> "Alert":
        """Take out what only some posts gave. The headline is from the first of the `sources`."""
        sources = [source for source in self.sources if source.id not in gone]
        held = {word for source in sources for word in source.words.split()}
        words = " ".join(word for word in self.words.split() if word in held)
        left = msgspec.structs.replace(self, sources=sources, words=words)
        if self.headline == self.words or sources[:1] != self.sources[:1]:
            left.headline, left.url = words, None
        return left


_SCHEMA = pl.Schema(
    dict.fromkeys(Alert.__struct_fields__, pl.String())
    | dict.fromkeys(("alert", "posts", "accounts"), pl.Int64())
    | {"story": pl.Int32(), "sources": pl.List(pl.Struct({"id": pl.String, "words": pl.String}))}
)


class AlertLog:
    def __init__(self, folder: Path) -> None:
        self._path, self._lock = folder / FILE, FileLock(folder / OWN / "alerts.lock")

    def __iter__(self) -> Iterator[Alert]:
        if self._path.exists():
            with self._path.open("rb") as file:
                yield from filter(None, map(_parse, file))

    def table(self, tz: str) -> pl.DataFrame:
        rows = [msgspec.to_builtins(alert) for alert in self]
        times = pl.col("time", "onset").str.to_datetime("%+", time_unit="us")
        return pl.DataFrame(rows, _SCHEMA).with_columns(times.dt.convert_time_zone(tz))

    def append(self, alerts: list[Alert]) -> None:
        with self._appending() as file:
            file.write(msgspec.json.Encoder().encode_lines(alerts))

    def mend(self) -> None:
        """Drop the half line that a kill may have left."""
        with self._appending() as file:
            file.seek(0)
            file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))

    def scrub(self, is_deleted: Callable[[pl.Series], Bools]) -> None:
        """Rewrite the lines that draw on deleted posts."""
        ids = pl.Series([post.id for alert in self for post in alert.sources], dtype=pl.String)
        if not (gone := set(ids.filter(is_deleted(ids)))):
            return

        def scrubbed(line: bytes) -> bytes:
            if (alert := _parse(line)) is None or gone.isdisjoint(s.id for s in alert.sources):
                return line
            return msgspec.json.encode(alert.without(gone)) + b"\n"

        with self._lock:
            lines = self._path.read_bytes().splitlines(keepends=True)
            replace_file(self._path, b"".join(map(scrubbed, lines)))

    @contextmanager
    def _appending(self) -> Iterator[BinaryIO]:
        with self._lock, self._path.open("a+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())


def scrub_alerts(folder: Path) -> None:
    """Take out of alerts.jsonl what came from posts that the result has erased."""
    if (folder / OWN).is_dir():
        AlertLog(folder).scrub(Store(folder).deletions().has_links)


def _parse(line: bytes) -> Alert | None:
    with suppress(msgspec.DecodeError):  # a line of the user's own
        return msgspec.json.decode(line, type=Alert)
    return None
