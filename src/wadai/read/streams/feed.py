"""What all services share: a thread that stays connected, and the posts that it has gathered."""

import random
import threading
import time
from abc import abstractmethod
from collections.abc import Generator, Hashable, Iterable
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from wadai.core.errors import WadaiError
from wadai.read.batch import Batch
from wadai.read.formats.jsonfile import lenient_decode
from wadai.read.formats.layers import MISSHAPEN
from wadai.read.formats.records import Platform, Post, frame_of, posts_of
from wadai.read.options import ReadOptions
from wadai.read.streams import arrival
from wadai.read.streams.arrival import Arrival, Cursor, Gap, Stream, moment
from wadai.read.streams.network import Broken, Refused, Server

_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_ASKED_WAIT = 0.5, 60.0, 900.0  # seconds
_MOST_BYTES = 64 * 2**20  # of messages, in one arrival
_MISTAKES = (301, 302, 303, 307, 308, 400, 401, 403, 404, 410)  # if the first answer is one
_REMEMBERED = 100_000


class LatestKeys:
    """A mapping that forgets all but its last 100,000 to 200,000 keys."""

    def __init__(self) -> None:
        self._new: dict[Hashable, Any] = {}
        self._old: dict[Hashable, Any] = {}

    def get(self, key: Hashable) -> Any:
        return self._new.get(key) or self._old.get(key)

    def add(self, key: Hashable, value: Any = True) -> None:
        if len(self._new) >= _REMEMBERED:
            self._old, self._new = self._new, {}
        self._new[key] = value


@dataclass
class _Gathered:
    posts: list[Post] = field(default_factory=list)
    batch: Batch = field(default_factory=Batch)
    gaps: list[Gap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    size: int = 0

    @property
    def is_full(self) -> bool:
        return len(self.posts) >= arrival.MOST_POSTS or self.size >= _MOST_BYTES


class Feed(Stream):
    """A service yields messages from `_connect`, and `_take` handles each under the lock, so a
    cursor always goes with exactly the posts before it. While those are not fetched, it waits."""

    PATH: ClassVar[str]
    PLATFORM: ClassVar[Platform]
    SILENCE_SECONDS: ClassVar[float]  # after which a connection is taken to have stalled

    def __init__(self, server: Server, options: ReadOptions, cursor: Cursor | None) -> None:
        name = server.url("http" if server.is_http else "ws", server.path)
        asked = [pair for pair in server.query if pair[0] != "cursor"]
        super().__init__(name, server.url("ws", server.path, asked), options, cursor)
        self.format, self.zone, self.date_order = self.PLATFORM.name, "UTC", None
        self._server, self._gathered, self._seen = server, _Gathered(), LatestKeys()
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._failure: BaseException | None = None
        self._clock: float | None = None
        self._has_connected, self._wait = False, _FIRST_WAIT
        self._thread = threading.Thread(target=self._run, daemon=True)

    @abstractmethod
    def _connect(self) -> Generator[list[Any], None, None]:
        """Yield lists of messages, often, from where the last left off, until Broken."""

    @abstractmethod
    def _take(self, message: Any) -> None:
        """Handle one message. If it is misshapen, whatever that raises counts it as damaged."""

    @abstractmethod
    def _position(self) -> Cursor: ...

    def _recover(self, error: Broken) -> bool:
        """Say whether the next connection has been changed so as to get past an error."""
        return isinstance(error, Refused) and self._server.moves_to(error.location)

    def start(self) -> Self:
        self._thread.start()
        return self

    def close(self) -> None:
        self._closed.set()
        with self._changed:
            self._changed.notify_all()
        self._thread.join(0.5)  # one that waits for the server ends when that times out

    def poll(self, seconds: float) -> Arrival:
        with self._changed:
            self._changed.wait_for(lambda: self._gathered.is_full or self._failure, seconds)
            gathered, self._gathered = self._gathered, _Gathered()
            cursor, clock = self._mark | self._position(), self._clock
            self._changed.notify_all()
            if self._failure and not gathered.size:
                raise self._failure
        rows = frame_of(gathered.posts, self.format, gathered.batch)
        found = Arrival.of(rows, self, gathered.batch, self._options)  # type: ignore[arg-type]
        found.notes, found.gaps = gathered.notes + found.notes, gathered.gaps
        found.cursor, found.behind = cursor, gathered.is_full
        found.clock = None if clock is None else moment(clock)
        return found

    def _run(self) -> None:
        try:
            while not self._closed.is_set():
                try:
                    self._listen()
                except Broken as error:
                    self._closed.wait(self._pause_after(error))
        except BaseException as error:
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _listen(self) -> None:
        heard = time.monotonic()
        with closing(self._connect()) as turns:
            for messages in turns:
                with self._changed:
                    for message in messages:
                        try:
                            self._take(message)
                        except MISSHAPEN:
                            self._gathered.batch.damaged(0, f"not a whole {self.format} message")
                    if self._gathered.is_full:
                        self._changed.notify_all()
                    self._changed.wait_for(
                        lambda: not self._gathered.is_full or self._closed.is_set()
                    )
                self._has_connected = True
                heard = time.monotonic() if messages else heard
                if self._closed.is_set():
                    return
                if time.monotonic() - heard > self.SILENCE_SECONDS:
                    raise Broken("it fell silent")

    def _pause_after(self, error: Broken) -> float:
        with self._changed:
            if self._recover(error):
                return _FIRST_WAIT
            if isinstance(error, Refused) and error.status in _MISTAKES and not self._has_connected:
                raise self._mistake(error)
            wait = self._wait * random.uniform(0.75, 1)  # so that clients do not return together
            wait = max(wait, min(getattr(error, "wait", 0), _LONGEST_ASKED_WAIT))
            self._wait = min(2 * self._wait, _LONGEST_WAIT)
            self._gathered.notes.append(f"{self.name}: {error}; trying again in {wait:.0f} s.")
            del self._gathered.notes[:-20]
            return wait

    def _mistake(self, error: Refused) -> WadaiError:
        remedy = "check the address"
        if error.status < 400:
            remedy = "it has moved, and only an address that you give is followed"
        elif error.status in (401, 403) and self._server.takes_token:
            remedy = f"set {self._server.variable} to a token that may read public posts"
        return WadaiError(f"{self.name} answered {error.status}; {remedy}.")

    def _decode(self, message: bytes) -> Any:
        self._gathered.size += len(message)
        return lenient_decode(message)

    def _add(self, records: Iterable[Any]) -> list[Post]:
        """Gather the posts of records that are new, and return them."""
        numbered = ((0, record) for record in records)
        posts = posts_of(numbered, self.PLATFORM, None, self._gathered.batch)
        self._gathered.posts += posts
        self._wait = _FIRST_WAIT
        return posts

    def _missed(self, start: float, end: float) -> None:
        if start < end:
            self._gathered.gaps.append(Gap(moment(start), moment(end)))
