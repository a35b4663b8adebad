"""Files as if they were live: their posts in time order, as fast as they are asked for."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from wadai.core.parquet import scan
from wadai.core.workers import Workers
from wadai.read.batch import Batch, Reader
from wadai.read.detect import find_readers
from wadai.read.log import DAMAGED
from wadai.read.options import ReadOptions
from wadai.read.sources import Source, find_inputs
from wadai.read.spool import spool_posts
from wadai.read.streams import arrival
from wadai.read.streams.arrival import Arrival, Cursor, Stream

_MICROSECONDS = pl.col("time").dt.epoch("us")


class _Overheard:
    """A reader whose deletions are kept, since they may name posts that only the result holds."""

    def __init__(self, reader: Reader, notices: list[Arrival]) -> None:
        self._reader, self._notices = reader, notices
        self.effort = replace(reader.effort, in_memory=True)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reader, name)

    def read(self, piece: Any, batch: Batch) -> pl.DataFrame:
        rows = self._reader.read(piece, batch)
        heard = Batch(withdrawn=batch.withdrawn, closed_accounts=batch.closed_accounts)
        self._notices.append(Arrival(self._reader.name, batch=heard))
        return rows


class Replay(Stream):
    """The files are read and sorted as this is made, so their deleted posts never arrive."""

    def __init__(self, source: Source, options: ReadOptions, cursor: Cursor | None) -> None:
        is_path = isinstance(source, str | Path) and source != "-"
        name = str(source) if is_path else "the replay"
        # Other sources cannot be told apart, so they are replayed from the start.
        super().__init__(
            name, f"replay {Path(name).absolute()}", options, cursor if is_path else None
        )
        self._last: int | None = self._resumed.get("time_us")
        try:
            self._first = self._sort(source)
        except BaseException:
            self.close()
            raise
        self._slices = self._sliced()
        self._next = next(self._slices, None)

    def _sort(self, source: Source) -> list[Arrival]:
        """Write the posts in time order; return what else the files said."""
        folder, notes, notices = self._scratch / "read", list[str](), list[Arrival]()
        folder.mkdir()
        readers = find_readers(
            list(find_inputs(source, folder, notes)), self._options, folder, notes
        )
        with Workers() as workers:
            overheard = [_Overheard(reader, notices) for reader in readers]
            spool = spool_posts(overheard, folder, self._options, workers)
        posts = scan(spool.parts)
        posts = posts if self._last is None else posts.filter(self._last < _MICROSECONDS)
        with (self._scratch / "sorted").open("wb") as file:
            posts.sort("time", maintain_order=True).sink_parquet(
                file, compression="lz4", row_group_size=arrival.MOST_POSTS
            )
        shutil.rmtree(folder)
        skipped = spool.log.skipped
        skipped[arrival.UNREADABLE] = skipped.pop(DAMAGED, 0)
        counts = Batch(skipped=+skipped if self._last is None else type(skipped)())
        return [*notices, Arrival(self.name, batch=counts, notes=notes + spool.log.notes)]

    def _sliced(self) -> Iterator[pl.DataFrame]:
        """An instant is never split, so that a time is enough for a cursor."""
        posts, start = scan(self._scratch / "sorted"), 0
        while (rows := posts.slice(start, arrival.MOST_POSTS).collect()).height:
            time = pl.col("time")
            earlier = rows.filter(time < time.max())
            if rows.height == arrival.MOST_POSTS:
                rows = (
                    earlier if earlier.height else posts.filter(time == rows["time"][0]).collect()
                )
            start += rows.height
            yield rows.with_columns(replaces=False, generated=False)

    def poll(self, seconds: float) -> Arrival:
        found, self._first = Arrival.joined([*self._first, Arrival(self.name)]), []
        if self._next is not None:
            found.posts, self._next = self._next, next(self._slices, None)
            self._last = found.posts.select(_MICROSECONDS.last()).item()
        found.clock = None if self._last is None else arrival.moment(self._last / 1e6)
        found.cursor, found.ended = self._mark | {"time_us": self._last}, self._next is None
        return found
