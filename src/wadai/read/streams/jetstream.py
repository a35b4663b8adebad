"""Bluesky's Jetstream, versions 1 and 2. Both resume from a time, inclusive."""

import time
from collections import deque
from collections.abc import Generator

from xxhash import xxh3_64_hexdigest

from wadai.read.options import ReadOptions
from wadai.read.platforms import bluesky
from wadai.read.streams.arrival import Cursor
from wadai.read.streams.feed import Feed
from wadai.read.streams.network import MESSAGE_BYTES, Broken, Refused, Server, TooLong

_EARLIEST = 10**15  # microseconds; a smaller cursor would be taken for a sequence number
_AHEAD = 86400 * 10**6  # a later time is nonsense, and no place to resume from
_SLACK = 10 * 10**6  # a replay that starts later than this has left something out
_MOST_TIES = 1000


class Jetstream(Feed):
    PATH = r".*/(subscribe|xrpc/network\.bsky\.jetstream\.subscribeEvents)"
    PLATFORM = bluesky.JETSTREAM
    SILENCE_SECONDS = 30.0

    def __init__(self, server: Server, options: ReadOptions, cursor: Cursor | None) -> None:
        super().__init__(server, options, cursor)
        self._time: int = self._resumed.get("time_us", 0)
        self._ties: list[str] = list(self._resumed.get("ties", ()))  # the events of that instant
        for key in self._ties:
            self._seen.add(key)
        self._floor = self._skip = 0  # where this connection began; what it leaps over
        self._is_first = self._is_cut = self._is_too_old = False

    def _position(self) -> Cursor:
        return {"time_us": self._time, "ties": list(self._ties)}

    def _connect(self) -> Generator[list[bytes], None, None]:
        is_old = self._server.path.endswith("/subscribe")
        key, query = "wantedCollections" if is_old else "collections", self._server.query
        if key not in dict(query):
            query = [*query, *((key, collection) for collection in bluesky.COLLECTIONS)]
        self._floor, self._is_first = self._time + self._skip, bool(self._time)
        if self._time:
            query = [pair for pair in query if pair[0] != "cursor"]
            query += [] if self._is_too_old else [("cursor", str(self._floor))]
        query = [*query, ("maxMessageSizeBytes", str(MESSAGE_BYTES))]
        yield from self._server.messages(query, deque(), None if is_old else "xrpc.v1.json")

    def _recover(self, error: Broken) -> bool:
        if isinstance(error, TooLong) and self._time:
            # It would come again. Its time is unknown, so leap further each time.
            self._skip, self._is_cut = min(max(1000, 10 * self._skip), _AHEAD), True
            return self._skip < _AHEAD
        if isinstance(error, Refused) and b"CursorTooOld" in error.body and self._time:
            was_asked, self._is_too_old, self._is_cut = not self._is_too_old, True, True
            return was_asked
        return False

    def _take(self, message: bytes) -> None:
        record = self._decode(message)
        if record.get("$type") == "error":
            raise Broken("it ended the stream with an error")
        event = record.get("payload", record)
        if event.get("$type", "").endswith("#info"):
            self._is_cut |= event["name"] == "OutdatedCursor"
            return
        witnessed, key = bluesky.witnessed(event), xxh3_64_hexdigest(message)
        is_possible = _EARLIEST <= witnessed < time.time() * 1e6 + _AHEAD
        if is_possible and self._is_first:
            if self._is_cut or witnessed > self._time + _SLACK:
                self._missed(self._time / 1e6, witnessed / 1e6)
            self._is_first = self._is_cut = self._is_too_old = False
        if self._seen.get(key) or (is_possible and witnessed < self._floor):
            return
        self._seen.add(key)
        self._add([record])
        if is_possible:
            self._ties = [*self._ties[-_MOST_TIES:], key] if witnessed == self._time else [key]
            self._time, self._clock, self._skip = witnessed, witnessed / 1e6, 0
