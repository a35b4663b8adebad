"""Streams that cannot replay, but whose server lists the posts after a given one."""

import re
import time
from abc import abstractmethod
from collections.abc import Generator
from contextlib import closing
from datetime import datetime
from typing import Any

from wadai.read.formats.jsonfile import lenient_decode
from wadai.read.formats.layers import MISSHAPEN
from wadai.read.formats.records import Post, Record
from wadai.read.log import DELETED
from wadai.read.options import ReadOptions
from wadai.read.streams.arrival import Cursor
from wadai.read.streams.feed import Feed
from wadai.read.streams.network import UNNOTICED_SECONDS, Broken, Server

_MOST_PAGES = 50  # after one outage; Mastodon allows 300 requests in five minutes
_AHEAD = 60.0  # seconds; the id of a post dated later is no place to resume from


class Timeline(Feed):
    """A post that a page lists is handled as a message too, a dict."""

    SILENCE_SECONDS = 300.0
    TIME_KEY: str

    def __init__(self, server: Server, options: ReadOptions, cursor: Cursor | None) -> None:
        super().__init__(server, options, cursor)
        server.take_token()
        self._newest: str = self._resumed.get("newest", "")  # the server's own id
        self._heard: float | None = self._resumed.get("time")  # nothing before this is missing
        self._is_live = False

    @abstractmethod
    def _open(self) -> Generator[list[Any], None, None]: ...

    @abstractmethod
    def _page(self, after: str) -> bytes:
        """Return the posts that follow an id, or with none the latest."""

    @abstractmethod
    def _take_event(self, message: Any) -> None: ...

    def _position(self) -> Cursor:
        return {"newest": self._newest, "time": self._heard}

    def _connect(self) -> Generator[list[Any], None, None]:
        self._is_live = False
        with closing(self._open()) as turns:
            first, opened = next(turns), time.time()  # from here on, the connection holds them
            is_whole = self._heard is None or (yield from self._catch_up())
            with self._changed:
                if not is_whole:
                    self._missed(self._heard or opened, opened)
                self._heard, self._is_live = opened, True
            yield first
            for messages in turns:
                yield messages
                self._clock = time.time()
                self._heard = max(self._heard, self._clock - UNNOTICED_SECONDS)

    def _catch_up(self) -> Generator[list[Any], None, bool]:
        """Yield the posts since the newest, oldest first; return whether that was all of them."""
        for _ in range(_MOST_PAGES if self._newest else 0):
            after = self._newest
            try:
                page = lenient_decode(self._page(after))
                if page == []:  # as every page is, where a server has turned its timeline off
                    return bool(lenient_decode(self._page("")))
                page.sort(key=lambda post: _rank(post["id"]))
            except (Broken, *MISSHAPEN):
                break
            yield page
            if self._newest == after:
                break
        return False

    def _take(self, message: Any) -> None:
        if isinstance(message, dict):
            self._take_post(message)
        else:
            self._take_event(message)
            self._heard = time.time()

    def _take_post(self, record: Record, is_edit: bool = False) -> list[Post]:
        number = record["id"]
        written = datetime.fromisoformat(record[self.TIME_KEY]).timestamp()
        if _rank(number) > _rank(self._newest) and written < time.time() + _AHEAD:
            self._newest = number
            if not self._is_live:
                self._heard = self._clock = max(self._heard or 0, written)
        if self._seen.get(number) and not is_edit:
            return []
        for post in (posts := self._add([record])):
            post.replaces = is_edit
            self._seen.add(number, post.id)
        return posts

    def _delete(self, post_id: Any) -> None:
        if post_id:
            self._gathered.batch.withdraw(post_id, DELETED)


def _rank(number: str) -> tuple[int, str]:
    """Ids rise with time, as numbers or as text of one length."""
    if not re.fullmatch("[0-9a-zA-Z]{0,40}", number):
        raise ValueError(number)
    return len(number), number
