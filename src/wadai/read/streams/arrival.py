"""What every source gives, and the one question that it answers."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl
from xxhash import xxh3_64_hexdigest

from wadai.read import filters, limits
from wadai.read.batch import Batch, Effort, Reader
from wadai.read.log import DAMAGED
from wadai.read.options import ReadOptions
from wadai.read.posts import FINISHED, POST_SCHEMA, finish

Cursor = dict[str, Any]  # JSON can hold it. It is stored, so it has no post, account or token
MOST_POSTS = 50_000  # about, in one arrival
UNREADABLE = "unreadable"  # damage that, unlike a file's, never stops the reading
_NO_POSTS = pl.Schema(POST_SCHEMA | {"replaces": pl.Boolean(), "generated": pl.Boolean()})


class Gap(NamedTuple):
    """A span whose posts were missed, in whole or in part."""

    start: datetime
    end: datetime


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


@dataclass
class Arrival:
    """Finished and filtered posts, and news of others. It is a Reader, so it can be spooled."""

    name: str
    posts: pl.DataFrame = field(default_factory=_NO_POSTS.to_frame)
    batch: Batch = field(default_factory=Batch)
    notes: list[str] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    cursor: Cursor = field(default_factory=dict)  # where to go on from, once all this is stored
    clock: datetime | None = None  # how far the source has come; it stops during an outage
    behind: bool = False  # more is waiting
    ended: bool = False

    format: str = FINISHED
    zone: str = "UTC"
    date_order: str | None = None
    effort: Effort = Effort(in_memory=True)  # noqa: RUF009 (it is frozen)
    columns: dict[str, str] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.posts.height or self.batch.withdrawn or self.batch.closed_accounts)

    @classmethod
    def of(cls, rows: pl.DataFrame, reader: Reader, batch: Batch, options: ReadOptions) -> Self:
        """Finish and filter a reader's raw rows."""
        too_long = (rows["text"].str.len_bytes() > limits.POST_BYTES).fill_null(False)
        for line in rows["line"].filter(too_long):
            batch.damaged(line, "a post of over 1 MB")
        arrival = cls(reader.name, batch=batch)
        if not too_long.all():
            arrival.posts = finish(rows.filter(~too_long), reader, batch)
            for reason, condition in filters.conditions(options).items():
                arrival.posts = batch.keep(arrival.posts, condition, reason)
        if count := batch.skipped.pop(DAMAGED, 0):
            batch.skipped[UNREADABLE] += count
            line, why = batch.damage[0]
            first = f"at line {line:,}: {why}" if line else why
            arrival.notes.append(
                f"{reader.name}: {count:,} records were skipped, the first {first}."
            )
        for remark, count in (+batch.remarks).items():
            arrival.notes.append(f"{reader.name}: {remark.format(f'{count:,}')}.")
        return arrival

    @staticmethod
    def joined(arrivals: Sequence["Arrival"]) -> "Arrival":
        """Return successive arrivals as one, which has the last one's cursor and clock."""
        batch = Batch()
        for arrival in arrivals:
            pass_on(arrival.batch, batch)
        return replace(
            arrivals[-1],
            posts=pl.concat([arrival.posts for arrival in arrivals], how="diagonal"),
            batch=batch,
            notes=[note for arrival in arrivals for note in arrival.notes],
            gaps=[gap for arrival in arrivals for gap in arrival.gaps],
        )

    def pieces(self) -> Iterator[int]:
        yield 0

    def read(self, piece: int, batch: Batch) -> pl.DataFrame:
        pass_on(self.batch, batch)
        given = pl.when(~pl.col("generated")).then("id")  # merging numbers those that repeat
        return self.posts.with_columns(given, escaped=False, line=pl.int_range(pl.len()) + 1)


def pass_on(batch: Batch, to: Batch) -> None:
    """Add one batch's counts and its news of other posts to another's."""
    to.skipped += batch.skipped
    to.closed_accounts += batch.closed_accounts
    to.bios |= batch.bios
    for reason, ids in batch.withdrawn.items():
        to.withdrawn.setdefault(reason, []).extend(ids)


class Stream(ABC):
    """`name` may be shown and stored. `identity` tells this source's cursors from others'."""

    def __init__(
        self, name: str, identity: str, options: ReadOptions, cursor: Cursor | None
    ) -> None:
        self.name, self._options = name, options
        self._mark = {"source": xxh3_64_hexdigest(identity.encode(errors="replace"))}
        self._resumed = cursor if cursor and cursor.get("source") == self._mark["source"] else {}

    @abstractmethod
    def poll(self, seconds: float) -> Arrival:
        """Gather what arrives for `seconds`, or until there are about MOST_POSTS or no more."""

    @cached_property
    def _folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="wadai-", ignore_cleanup_errors=True)

    @property
    def _scratch(self) -> Path:
        return Path(self._folder.name)

    def close(self) -> None:
        self._folder.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
