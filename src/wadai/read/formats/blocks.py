"""A text file as blocks of UTF-8 that end where a record ends."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from wadai.core.errors import WadaiError
from wadai.read import limits
from wadai.read.sources import Input

NOT_TEXT = "bytes that are not text in the file's encoding (see --encoding)"


@dataclass
class Block:
    data: bytes
    line: int  # of the first byte
    place: tuple[Path, int, int] | None = None  # file, offset and size, if the bytes lie on disk
    depth: int = 0  # of JSON: the brackets that are open at the start
    last: bool = True
    cut_short: bool = False  # the compressed data broke off

    def light(self) -> "Block":
        """Return a block that is cheap to send to a worker."""
        return replace(self, data=b"") if self.place else self

    def load(self) -> bytes:
        if self.data or not self.place:
            return self.data
        path, offset, size = self.place
        with path.open("rb") as file:
            file.seek(offset)
            return file.read(size)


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
        """Yield at least one block; `cut` says how many of some bytes are whole records."""
        size = size or limits.BLOCK_BYTES
        decoder = codecs.getincrementaldecoder(self.encoding)("replace")
        with self.file.open() as stream:
            on_disk = stream.plain and self.encoding == "utf-8" and not self._returns_end_lines
            rest, line, last = b"", 1, False
            while not last:
                wanted, first = max(size, len(rest) // 2), stream.position == 0
                data = stream.read(wanted)
                last = len(data) < wanted
                data = self._recode(data, decoder, last)
                data = data.removeprefix(codecs.BOM_UTF8) if first else rest + data
                end = len(data) if last else cut(data)
                if len(data) > limits.RECORD_BYTES and not cut(data[: limits.RECORD_BYTES]):
                    megabytes = limits.RECORD_BYTES // 2**20
                    raise limits.refusal(self.name, line, f"starts a record of over {megabytes} MB")
                place = (self.file.path, stream.position - len(data), end) if on_disk else None
                data, rest = data[:end], data[end:]
                if data or last:
                    yield Block(data, line, place, last=last, cut_short=stream.cut_short)
                line += count_lines(data)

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


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == 10))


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
