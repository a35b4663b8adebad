"""Misskey's local and global timelines."""

from collections import deque
from collections.abc import Generator
from typing import Any

from wadai.core.errors import WadaiError
from wadai.read.formats.records import Post, Record
from wadai.read.options import ReadOptions
from wadai.read.platforms import misskey
from wadai.read.streams.arrival import Cursor
from wadai.read.streams.network import Server
from wadai.read.streams.timeline import Timeline

_CHANNELS = {"localTimeline": "local-timeline", "globalTimeline": "global-timeline"}
_WATCHED_NOTES = 1000  # a deletion is told only to those who have asked about that note


class Misskey(Timeline):
    PATH = "/streaming"
    PLATFORM = misskey.NOTES
    TIME_KEY = "createdAt"

    def __init__(self, server: Server, options: ReadOptions, cursor: Cursor | None) -> None:
        super().__init__(server, options, cursor)
        self._channel = dict(server.query).get("channel", "localTimeline")
        if self._channel not in _CHANNELS:
            raise WadaiError(
                "Only Misskey's public timelines can be followed; end the address with "
                "?channel=localTimeline or ?channel=globalTimeline."
            )
        self._watched: deque[str] = deque()
        self._outgoing: deque[Any] = deque(maxlen=8 * _WATCHED_NOTES)

    def _open(self) -> Generator[list[Any], None, None]:
        self._outgoing.clear()
        self._send("connect", channel=self._channel, id="wadai", params={})
        for note in self._watched:
            self._send("subNote", id=note)
        yield from self._server.messages((), self._outgoing)

    def _send(self, kind: str, **body: Any) -> None:
        self._outgoing.append({"type": kind, "body": body})

    def _page(self, after: str) -> bytes:
        path = f"/api/notes/{_CHANNELS[self._channel]}"
        return self._server.fetch(path, body={"limit": 100} | ({"sinceId": after} if after else {}))

    def _take_event(self, message: bytes) -> None:
        event = self._decode(message)
        if event["type"] == "channel" and event["body"]["type"] == "note":
            self._take_post(event["body"]["body"])
        elif event["type"] == "noteUpdated" and event["body"]["type"] == "deleted":
            self._delete(event["body"]["id"])

    def _take_post(self, record: Record, is_edit: bool = False) -> list[Post]:
        if posts := super()._take_post(record):
            self._watched.append(record["id"])
            self._send("subNote", id=record["id"])
            if len(self._watched) > _WATCHED_NOTES:
                self._send("unsubNote", id=self._watched.popleft())
        return posts
