"""Standard input, or a named pipe."""

import os
import queue
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from wadai.core.errors import WadaiError
from wadai.read import limits
from wadai.read.detect import find_readers
from wadai.read.formats.blocks import count_lines, whole_lines
from wadai.read.options import ReadOptions
from wadai.read.sources import Input
from wadai.read.streams.arrival import MOST_POSTS, Arrival, Cursor, Gap, Stream, moment
from wadai.read.streams.lines import CHUNK_BYTES, TELLING_LINES, LineParser, too_long

_READ_BYTES = 2**16


class PipedStream(Stream):
    def __init__(self, pipe: Path | None, options: ReadOptions, cursor: Cursor | None) -> None:
        super().__init__(str(pipe or "standard input"), str(pipe or "-"), options, cursor)
        # A pipe cannot be asked for what it carried while nobody read it.
        stopped = self._resumed.get("time")
        self._gaps = [Gap(moment(stopped), moment(time.time()))] if stopped else []
        self._head, self._rest, self._line = b"", b"", 1
        self._parser: LineParser | None = None
        self._ended, self._closed = False, threading.Event()
        # When this is full, the writer waits.
        self._reads: queue.Queue[bytes] = queue.Queue(4 * CHUNK_BYTES // _READ_BYTES)
        source = pipe or sys.stdin.fileno()
        threading.Thread(target=self._pump, args=[source], daemon=True).start()

    def _pump(self, source: Path | int) -> None:
        with suppress(OSError):
            number = source if isinstance(source, int) else os.open(source, os.O_RDONLY)
            while not self._closed.is_set() and (data := os.read(number, _READ_BYTES)):
                self._reads.put(data)
            if number != source:
                os.close(number)
        self._reads.put(b"")

    def close(self) -> None:
        self._closed.set()
        super().close()

    def poll(self, seconds: float) -> Arrival:
        deadline, found, posts = time.monotonic() + seconds, [], 0
        while not self._ended:
            self._rest += self._gather(deadline)
            found += self._parse()
            posts = sum(arrival.posts.height for arrival in found)
            if time.monotonic() >= deadline or posts >= MOST_POSTS:
                break
        now, gaps, self._gaps = time.time(), self._gaps, []
        last = Arrival(self.name, gaps=gaps, cursor=self._mark | {"time": now}, clock=moment(now))
        last.behind, last.ended = self._reads.full() or posts >= MOST_POSTS, self._ended
        return Arrival.joined([*found, last])

    def _gather(self, deadline: float) -> bytes:
        reads, size = [], 0
        with suppress(queue.Empty):
            while size < CHUNK_BYTES and not self._ended:
                reads.append(self._reads.get(timeout=max(0, deadline - time.monotonic())))
                size, self._ended = size + len(reads[-1]), not reads[-1]
        return b"".join(reads)

    def _parse(self) -> list[Arrival]:
        lines = self._rest if self._ended else self._rest[: whole_lines(self._rest)]
        if lines.strip() and len(self._head) < limits.HEAD_BYTES:
            self._recognise(self._head + lines)
        end = self._parser and (len(self._rest) if self._ended else self._parser.cut(self._rest))
        if self._parser and end:
            data, self._rest = self._rest[:end], self._rest[end:]
            self._head += data if len(self._head) < limits.HEAD_BYTES else b""
            line, self._line = self._line, self._line + count_lines(data)
            return [self._parser.parse(data, line)]
        if len(self._rest) < limits.RECORD_BYTES:
            return []
        self._rest = self._rest.partition(b"\n")[2]
        return [too_long(self.name)]

    def _recognise(self, head: bytes) -> None:
        """Columns are chosen by the first rows, so they are chosen again as those come."""
        (path := self._scratch / "head").write_bytes(head)
        try:
            readers = find_readers([Input(self.name, path)], self._options, self._scratch, [])
            if not (parser := LineParser.of(readers, self._options)):
                raise WadaiError(
                    f"Only plain JSON lines or CSV can be followed on {self.name}; "
                    "unpack or convert the posts first, or give --replay."
                )
            self._parser = parser
        except WadaiError:
            if not self._parser and (self._ended or count_lines(head) >= TELLING_LINES):
                raise
