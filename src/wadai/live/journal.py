"""What has arrived but is not in the result yet, and where the watch stood when it did.

Replacing the state's file commits an arrival with its cursor and its alerts. Files with a later
number than the state's were never committed, and the source will give their posts again.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from wadai.core.errors import WadaiError
from wadai.core.parquet import scan
from wadai.live.alerts import Alert
from wadai.live.desk import Desk
from wadai.live.files import OWN, replace_file
from wadai.read.batch import Batch
from wadai.read.streams.arrival import MOST_POSTS, Arrival, pass_on

EXPIRED = "older than --keep"


class Standing(msgspec.Struct):
    """Where a watch stands."""

    cursor: dict[str, Any] | None = None
    began_result: bool = False  # and did not find one in the folder
    entries: int = 0  # of the journal, so far
    clock: int | None = None  # of the last post that was judged
    newest: int | None = None  # the time from which --keep is counted
    desk: Desk = msgspec.field(default_factory=Desk)
    alerts: int = 0
    outbox: list[Alert] = []  # raised, but perhaps not yet in alerts.jsonl
    gaps: list[tuple[datetime, datetime]] = []


class Notices(msgspec.Struct):
    """The part of a `Batch` that is kept."""

    skipped: dict[str, int]
    withdrawn: dict[str, list[str]]
    closed_accounts: list[str]
    bios: dict[str, str]


@dataclass(frozen=True)
class Journal:
    folder: Path

    @property
    def _entries(self) -> Path:
        return self.folder / OWN / "journal"

    @property
    def _state(self) -> Path:
        return self.folder / OWN / "state.json"

    def standing(self) -> Standing:
        if not self._state.exists():
            return Standing()
        try:
            return msgspec.json.decode(self._state.read_bytes(), type=Standing)
        except msgspec.DecodeError:
            raise WadaiError(
                f"{self._state} is damaged; restore it from a copy, or delete it to go on "
                "without the source's cursor."
            ) from None

    def resume(self) -> Standing:
        """Return the last standing, and drop what was written after it."""
        self._entries.mkdir(parents=True, exist_ok=True)
        standing = self.standing()
        if not self._state.exists():
            standing.entries = max(map(_number, self.files("*")), default=0)
            standing.began_result = not (self.folder / "run.json").exists()
        for path in {*self._entries.iterdir()} - {*self.files("*", standing.entries)}:
            path.unlink()
        return standing

    def add(self, arrival: Arrival, standing: Standing) -> None:
        standing.entries += 1
        stem, batch = self._entries / f"{standing.entries:012d}", arrival.batch
        if len(arrival.posts):
            newest = arrival.posts["time"].dt.epoch("us").max()
            arrival.posts.write_parquet(file := BytesIO(), compression="lz4", statistics=False)
            replace_file(stem.with_suffix(f".{newest!r}.parquet"), file.getvalue())
        notices = Notices(dict(+batch.skipped), batch.withdrawn, batch.closed_accounts, batch.bios)
        if any(msgspec.structs.astuple(notices)):
            replace_file(stem.with_suffix(".json"), msgspec.json.encode(notices))

    def commit(self, standing: Standing) -> None:
        replace_file(self._state, msgspec.json.encode(standing))

    def files(self, kind: str, last: float = float("inf")) -> list[Path]:
        paths = sorted(self._entries.glob(f"[0-9]*.{kind}"))
        return [path for path in paths if _number(path) <= last]

    def notices(self, last: int) -> Batch:
        batch = Batch()
        for path in self.files("json", last):
            kept = msgspec.structs.asdict(msgspec.json.decode(path.read_bytes(), type=Notices))
            pass_on(Batch(skipped=Counter(kept.pop("skipped")), **kept), batch)
        return batch

    def expire(self, since: int) -> None:
        for path in self.files("parquet"):
            if int(path.name.split(".")[1]) < since:
                path.unlink()


@dataclass
class Backlog(Arrival):
    """The journal as one input, which is read some files at a time."""

    files: list[Path] = field(default_factory=list)
    since: int | None = None

    def pieces(self) -> Iterator[Any]:
        yield []  # which has the notices
        piece, size = list[Path](), 0
        for file in self.files:
            piece.append(file)
            size += scan(file).select(pl.len()).collect().item()
            if size >= MOST_POSTS or file == self.files[-1]:
                yield piece
                piece, size = [], 0

    def read(self, piece: Any, batch: Batch) -> pl.DataFrame:
        if not piece:
            batch.remarks += self.batch.remarks
            return super().read(0, batch)
        posts = pl.concat([self.posts, *(scan(file).collect() for file in piece)], how="diagonal")
        posts = posts.with_columns(pl.col("replaces", "generated").fill_null(False))  # in a part
        if self.since is not None:
            posts = batch.keep(posts, pl.col("time").dt.epoch("us") >= self.since, EXPIRED)
        return Arrival(self.name, posts).read(0, batch)


def _number(path: Path) -> int:
    return int(path.name.split(".")[0])
