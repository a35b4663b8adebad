"""Posts in, alerts out. Nothing here waits for the folder."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from wadai.core import parameters as finder
from wadai.core.arrays import Ints
from wadai.core.bins import DAY, MINUTE, SECOND, as_times
from wadai.core.parquet import scan
from wadai.live import parameters
from wadai.live.alerts import Alert
from wadai.live.desk import Desk, Find
from wadai.live.files import take_story_numbers
from wadai.live.memory import Memory, Recent, worth_holding
from wadai.live.telling import tell
from wadai.read.parts import scan_posts
from wadai.read.posts import POST_SCHEMA
from wadai.read.streams.arrival import MOST_POSTS
from wadai.text.query.search import Search
from wadai.text.query.syntax import Query
from wadai.text.tokenizer import Tokenizer

MICROSECONDS = pl.col("time").dt.epoch("us")
Subjects = dict[tuple[str, str], Query]  # by the field of an Alert that names it, and its name


@dataclass
class Lookout:
    folder: Path
    tokenizer: Tokenizer
    subjects: Subjects
    tz: str
    caution: float
    desk: Desk
    n_alerts: int

    def __post_init__(self) -> None:
        names = pl.Series([" ".join(name) for name in self.subjects], dtype=pl.String)
        self.memory = Memory(self.tokenizer, names, self.tz)

    def recall(self, files: list[Path], since: int | None, until: int) -> None:
        """Fill the memory from stored posts. What rose after `since` is taken as known."""
        times = [scan(file).select(MICROSECONDS).collect()["time"].to_numpy() for file in files]
        clock = np.concatenate([np.zeros(0, np.int64), *times])
        order = np.argsort(clock, kind="stable")
        order = order[clock[order] <= until]
        if not len(order):
            return
        order = order[clock[order] <= latest(clock[order], DAY)]
        serial, kept = np.full(len(clock), -1), np.arange(len(order))
        kept = kept[worth_holding(clock[order], kept, len(order))]
        serial[order[kept]] = kept
        serials = np.split(serial, np.cumsum([*map(len, times)])[:-1])
        parts = [
            scan_posts(file).with_columns(serial=own).filter(own >= 0).drop("bio").collect()
            for file, own in zip(files, serials, strict=True)
            if (own >= 0).any()
        ]
        held = self.memory.unseen(
            pl.concat(parts, how="diagonal").sort("serial").with_columns(clock=MICROSECONDS)
        )
        judged = max(held["clock"][-1] - parameters.OPEN, (since or 0) + parameters.EARLY)
        for (is_judged,), some in held.group_by(pl.col("clock") <= judged, maintain_order=True):
            for recent in chain.from_iterable(map(self._add, some.iter_slices(MOST_POSTS))):
                if not is_judged:
                    self.desk.decide(recent, self.caution)

    def warm_up(self) -> None:
        """Load or compile the kernels now, so that the first alert does not wait for them."""
        minutes = np.append(np.arange(200), np.full(20, 200))
        texts = [f"{'word' if minute < 200 else 'news'} {n}" for n, minute in enumerate(minutes)]
        posts = pl.DataFrame({"clock": minutes * MINUTE, "text": texts})
        posts = posts.with_columns(time=as_times(minutes * MINUTE, "UTC"), id="text")
        posts = pl.concat([POST_SCHEMA.to_frame(), posts], how="diagonal")
        memory = Memory(self.tokenizer, pl.Series(dtype=pl.String), "UTC")
        recent = memory.add(memory.unseen(posts), np.zeros((0, len(posts)), bool))
        Desk().decide(recent, parameters.CAUTION)

    def see(self, posts: pl.DataFrame, now: datetime | None) -> list[Alert]:
        """Take `unseen` posts with their `clock`. In a replay, they alone say what time it is."""
        if self.memory.clock is not None:
            posts = posts.filter(pl.col("clock") >= self.memory.clock - parameters.LATE)
        oldest = -np.inf if now is None else now.timestamp() * SECOND - parameters.STALE
        alerts: list[Alert] = []
        for recent in self._add(posts.sort("clock", maintain_order=True)):
            finds = self.desk.decide(recent, self.caution)
            if finds := [f for f in finds if recent.time[f.gathered.members[-1]] >= oldest]:
                alerts += self._raise(finds, recent, now)
        return alerts

    def _add(self, posts: pl.DataFrame) -> Iterator[Recent]:
        """Add a history's length of days at a time, since each day costs its bins."""
        days = pl.col("clock").floordiv(DAY).rle_id() // finder.HISTORY
        for _, some in posts.group_by(days, maintain_order=True):
            about = Search.of_posts(some).matches(self.subjects.values()) if self.subjects else ()
            yield self.memory.add(some, np.array([*about], bool).reshape(-1, len(some)))

    def _raise(self, finds: list[Find], recent: Recent, now: datetime | None) -> Iterator[Alert]:
        names, stored = list(self.subjects), self._stored_stories(finds, recent)
        ends = np.array([find.gathered.members[[0, -1]] for find in finds])
        times = iter(as_times(recent.time[ends].ravel() // SECOND * SECOND, self.tz))
        for find, told, number in zip(
            finds, tell(finds, recent, self.tokenizer), stored, strict=True
        ):
            onset, decided, story, is_new = next(times), next(times), find.story, find.is_first
            if find.subject is not None:
                field, name = names[find.subject]
                told[field] = name
            elif story:
                others = (other.number for other in self.desk.stories.values())
                is_new &= number is None or number not in others
                story.number = number or story.number or take_story_numbers(self.folder, 1)
            self.n_alerts += 1
            yield Alert(
                alert=self.n_alerts,
                time=now.astimezone(decided.tzinfo).replace(microsecond=0) if now else decided,
                kind="new" if is_new else "escalation",
                story=number or (story.number if story else None),
                onset=onset,
                **told,
            )

    def _stored_stories(self, finds: list[Find], recent: Recent) -> list[int | None]:
        """Return the story in which the folder has most of each find's posts that it holds."""
        places = [np.append(find.earlier, find.gathered.members) for find in finds]
        ids = [recent.read(own)["id"] for own in places]
        since = int(recent.time[np.concatenate(places).min()]) - parameters.LATE
        stored = pl.DataFrame(schema={"id": pl.String, "story": pl.Int32})
        with suppress(OSError, pl.exceptions.PolarsError):  # there is none yet, or it is the user's
            posts = scan(self.folder / "posts.parquet")
            is_recent = pl.col("time") >= as_times(np.array([since]), self.tz)[0]
            wanted = pl.col("id").is_in(pl.concat(ids).implode())
            stored = posts.filter(is_recent, wanted).select("id", "story").collect()
        if stored.is_empty():
            return [None] * len(finds)
        own = (stored.filter(pl.col("id").is_in(some.implode()))["story"] for some in ids)
        return [stories.mode().sort().first() for stories in own]  # type: ignore[misc]


def latest(times: Ints, reach: int) -> int:
    """Return the last of some sorted times, but not of a few that are far beyond the others."""
    trusted = times[-min(finder.NEIGHBOURS, (len(times) + 1) // 2)]
    return int(times[np.searchsorted(times, trusted + reach, "right") - 1])
