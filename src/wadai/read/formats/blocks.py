"""A text file as blocks of UTF-8 that end where a record ends."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from wadai.core.arrays import Array, Ints
from wadai.core.errors import WadaiError
from wadai.read import limits
from wadai.read.sources import Input

NEWLINE = ord("\n")
NOT_TEXT = "bytes that are not text in the file's encoding (see --encoding)"


@dataclass
class Block:
    data: bytes
    line: int  # of the first byte
    place: tuple[Path, int, int] | None = None  # file, offset and size, instead of the bytes
    depth: int = 0  # of JSON: the brackets that are open at the start
    last: bool = True
    cut_short: bool = False  # the compressed data broke off

    def load(self) -> bytes:
        if not self.place:
            return self.data
        path, offset, size = self.place
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(size)

    def runs_of_lines(self) -> Iterator[bytes]:
        """Load a little at a time, so that several passes find it in the processor's cache."""
        path, offset, left = self.place or (None, 0, len(self.data))
        with path.open("rb") if path else io.BytesIO(self.data) as file:
            file.seek(offset)
            while run := file.read(min(left, 4 * limits.CACHED_BYTES)):
                run += file.readline(left - len(run))
                left -= len(run)
                yield run


class TextFile:
    """An input with its encoding settled."""

    def __init__(self, file: Input, encoding: str | None) -> None:
        self.file, self.name = file, file.name
        with file.open() as stream:
            sample = stream.read(4 * limits.HEAD_BYTES)
        self.size = stream.stored_size * (1 if stream.plain else 8)  # about
        self.one_task = not stream.plain and stream.stored_size <= limits.ONE_TASK_BYTES
        self.encoding = codecs.lookup(encoding or _encoding(file.name, sample)).name
        if self.encoding in ("shift_jis", "utf-8-sig"):  # as people mean them
            self.encoding = {"shift_jis": "cp932", "utf-8-sig": "utf-8"}[self.encoding]
        self._returns_end_lines = False
        start = self.start()
        self._returns_end_lines = bool(re.match(rb"[^\r\n]*\r+[^\r\n]", start))  # as old Macs did
        is_wide = self.encoding.startswith(("utf-16", "utf-32"))
        self.is_appendable = stream.plain and not is_wide and not self._returns_end_lines

    def start(self) -> bytes:
        """Return the first bytes, which may end within a record."""
        return self.head(len).data

    def head(self, cut: Callable[[bytes], int]) -> Block:
        return next(self.blocks(cut, limits.HEAD_BYTES))

    def blocks(self, cut: Callable[[bytes], int], size: int | None = None) -> Iterator[Block]:
        """Yield at least one block; `cut` says how many of some bytes are whole records.

        Blocks of the usual size stay on disk if they can, as copying costs more than finding them.
        """
        decoder = codecs.getincrementaldecoder(self.encoding)("replace")
        with self.file.open() as stream:
            is_verbatim = stream.plain and self.encoding == "utf-8" and not self._returns_end_lines
            rest, line, last = b"", 1, False
            while not last:
                wanted = max(size or limits.BLOCK_BYTES, len(rest) // 2)
                if is_verbatim:
                    stream.step_back(len(rest))
                    wanted, rest = wanted + len(rest), b""
                first = stream.position == 0
                data = stream.read(wanted)
                last = len(data) < wanted
                data = self._recode(data, decoder, last)
                data = data.removeprefix(codecs.BOM_UTF8) if first else rest + data
                end = len(data) if last else cut(data)
                if len(data) > limits.RECORD_BYTES and not cut(data[: limits.RECORD_BYTES]):
                    megabytes = limits.RECORD_BYTES // 2**20
                    raise limits.refusal(self.name, line, f"starts a record of over {megabytes} MB")
                if end and is_verbatim and not size:
                    place = self.file.path, stream.position - len(data), end
                    yield Block(b"", line, place, last=last)
                elif end or last:
                    yield Block(data[:end], line, last=last, cut_short=stream.cut_short)
                line += count_lines(memoryview(data)[:end])
                rest, data = data[end:], b""  # so that the next block reuses this one's memory

    def _recode(self, data: bytes, decoder: codecs.IncrementalDecoder, last: bool) -> bytes:
        if self.encoding != "utf-8":
            try:
                data = decoder.decode(data, last).encode(errors="replace")
            except UnicodeError:
                raise WadaiError(
                    f"{self.name} is not {self.encoding}; name its encoding with --encoding."
                ) from None
            if not self.encoding.startswith("utf"):  # so that the line counts as damaged
                data = data.replace("\ufffd".encode(), b"\xff")
        return data.replace(b"\r", b"\n") if self._returns_end_lines else data


def gathered(blocks: Iterator[Block]) -> Iterator[Block]:
    """Join blocks on disk that have few lines, as each costs as much as a thousand records."""
    held = next(blocks)
    for block in blocks:
        if held.place and block.place and block.line - held.line < limits.BLOCK_LINES:
            path, offset, size = held.place
            if (size := size + block.place[2]) <= limits.RECORD_BYTES:
                held = replace(block, line=held.line, place=(path, offset, size))
                continue
        yield held
        held = block
    yield held


def in_steps(data: bytes | memoryview) -> Iterator[tuple[int, Array]]:
    """Yield at least one run of bytes that fits the processor's cache, after its offset."""
    codes = np.frombuffer(data, np.uint8)
    for start in range(0, codes.size or 1, limits.CACHED_BYTES):
        yield start, codes[start : start + limits.CACHED_BYTES]


def places_of(data: bytes, code: int) -> Ints:
    return np.concatenate([start + np.flatnonzero(run == code) for start, run in in_steps(data)])


def count_lines(data: bytes | memoryview) -> int:
    return sum(int(np.count_nonzero(run == NEWLINE)) for _, run in in_steps(data))


def whole_lines(data: bytes) -> int:
    return data.rfind(b"\n") + 1


def _encoding(name: str, sample: bytes) -> str:
    from charset_normalizer import from_bytes

    end = whole_lines(sample) or len(sample)  # a character cut in two would rule its encoding out
    end += end % 2 * sample.startswith(codecs.BOM_LE)
    candidates = ["utf_8", "utf_16", "cp932", "cp1252"]
    # Posts are full of symbols, which the default threshold takes for garbled text.
    fits = from_bytes(sample[:end], cp_isolation=candidates, threshold=1)
    best = min(fits, key=lambda fit: fit.encoding != "utf_8", default=None)  # never valid by chance
    if best is None:
        raise WadaiError(
            f"{name} is not whole text in UTF-8, UTF-16, CP932 or Windows-1252; "
            "name its encoding with --encoding."
        )
    return best.encoding
