"""Mastodon's public and hashtag streams, over a WebSocket or as server-sent events."""

from collections import deque
from collections.abc import Generator
from typing import Any

from wadai.core.errors import WadaiError
from wadai.read.options import ReadOptions
from wadai.read.platforms import mastodon
from wadai.read.streams.arrival import Cursor
from wadai.read.streams.network import Refused, Server
from wadai.read.streams.timeline import Timeline

_ROOT = "/api/v1/streaming"
_STREAMS = ("public", "public:local", "public:remote", "hashtag", "hashtag:local")


class Mastodon(Timeline):
    PATH = _ROOT + "(/.*)?"
    PLATFORM = mastodon.STATUSES
    TIME_KEY = "created_at"

    def __init__(self, server: Server, options: ReadOptions, cursor: Cursor | None) -> None:
        super().__init__(server, options, cursor)
        asked, inner = dict(server.query), server.path.removeprefix(_ROOT)[1:].replace("/", ":")
        self._tag = asked.get("tag", "").lstrip("#")
        self._stream = inner or asked.get("stream") or ("hashtag" if self._tag else "public")
        if self._stream not in _STREAMS or ("hashtag" in self._stream) != bool(self._tag):
            raise WadaiError(
                "Only Mastodon's public streams can be followed; end the address with "
                "?stream=public, public:local or public:remote, or with ?tag=WORD."
            )

    def _open(self) -> Generator[list[Any], None, None]:
        tag = [("tag", self._tag)] if self._tag else []
        if self._server.is_http:
            yield from self._server.events(f"{_ROOT}/{self._stream.replace(':', '/')}", tag)
        else:
            yield from self._server.messages([("stream", self._stream), *tag], deque())

    def _page(self, after: str) -> bytes:
        reach = self._stream.partition(":")[2]
        query = [
            ("limit", "40"),
            *[("min_id", after)] * bool(after),
            *[(reach, "true")] * bool(reach),
        ]
        timeline = f"tag/{self._tag}" if self._tag else "public"
        return self._server.fetch(f"/api/v1/timelines/{timeline}", query)

    def _take_event(self, message: bytes | tuple[str, bytes]) -> None:
        if isinstance(message, tuple):
            name, payload = message
        else:
            event = self._decode(message)
            if "error" in event:
                raise Refused(401 if event.get("status") == 401 else 400)
            name, payload = event["event"], event.get("payload", "").encode()
        if name in ("update", "status.update"):
            self._take_post(self._decode(payload), is_edit=name != "update")
        elif name == "delete":  # by the server's number, while a post's id is its uri
            self._delete(self._seen.get(payload.decode().strip('" ')))
