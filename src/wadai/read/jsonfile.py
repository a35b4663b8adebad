"""JSON lines and JSON documents of any size, as a stream of records with line numbers."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from wadai.arrays import Ints
from wadai.read import limits
from wadai.read.batch import Batch
from wadai.read.blocks import NOT_TEXT, Block, TextFile, whole_lines

# X's archive files are scripts that assign one list.
_DOCUMENT = re.compile(rb"\s*(?:(?:window\.YTD\.[\w.]+\s*=\s*)?\[\s*[\[{\]]|\{\s*[\"}])")


@dataclass
class Piece:
    block: Block
    depth: int  # how many brackets are open where the block starts


def is_json(start: bytes) -> bool:
    return bool(_DOCUMENT.match(start)) or _is_lines(start)


def _is_lines(start: bytes) -> bool:
    lines = [line.strip(b"\r\x1e") for line in start.split(b"\n", 20)[:20] if line.strip()]
    whole = sum(line.startswith(b'{"') and isinstance(_loads(line), dict) for line in lines)
    return whole > 0 and 2 * whole >= len(lines) - 1 and not re.match(rb"\s*\[|window", start)


class JsonFile:
    """In a document, the records are the outermost objects; if the first of those is too big
    for one block, they are the objects in its longest list."""

    def __init__(self, text: TextFile) -> None:
        self.text, self.name = text, text.name
        self._lines = _is_lines(text.start())
        with text.file.open() as stream:
            self.size = stream.stored_size * (1 if stream.plain else 8)
        self._level = 0
        if not self._lines:
            self._level = _record_level(text.start())
            if self._level and text.start().lstrip().startswith(b"{"):
                self._level = _record_level(next(text.blocks(len)).data)

    def head(self) -> list[Any]:
        records = self.records(next(self.pieces(limits.HEAD_BYTES)), Batch())
        return [record for _, record in records]

    def pieces(self, size: int | None = None) -> Iterator[Piece]:
        depth = 0

        def whole_objects(data: bytes) -> int:
            ends = _spans(data, depth, self._level)[1]
            return int(ends[-1]) if ends.size else 0

        for block in self.text.blocks(whole_lines if self._lines else whole_objects, size):
            yield Piece(block.light(), depth)
            depth = self._level

    def records(self, piece: Piece, batch: Batch) -> Iterator[tuple[int, Any]]:
        data, first = piece.block.load(), piece.block.line
        texts = (
            enumerate(data.split(b"\n"), first) if self._lines else self._items(piece, data, batch)
        )
        for line, text in texts:
            try:
                record = orjson.loads(text)
            except orjson.JSONDecodeError:
                if not (text := text.strip(b" \t\r\x1e\x1a").removeprefix(b"\xef\xbb\xbf")):
                    continue
                if _brackets(text, 0)[2].max(initial=0) > limits.NESTING:
                    excess = f"nests over {limits.NESTING:,} deep"
                    raise limits.refusal(self.name, line, excess) from None
                if (record := _loads(text)) is None:
                    readable = text.decode(errors="ignore").encode() == text
                    batch.damaged(line, "not valid JSON" if readable else NOT_TEXT)
                    continue
            yield line, record

    def _items(self, piece: Piece, data: bytes, batch: Batch) -> Iterator[tuple[int, bytes]]:
        starts, ends, deepest, unclosed = _spans(data, piece.depth, self._level)
        newlines = np.flatnonzero(np.frombuffer(data, np.uint8) == 10)
        lines = (piece.block.line + np.searchsorted(newlines, starts)).tolist()
        if deepest > limits.NESTING:
            raise limits.refusal(self.name, piece.block.line, f"nests over {limits.NESTING:,} deep")
        for line, start, end in zip(lines, starts.tolist(), ends.tolist(), strict=False):
            yield line, data[start:end]
        # One lost quote or bracket hides all that follows, so count that by its size.
        done = int(ends[-1]) if ends.size else 0
        if len(starts) > len(ends) or b"{" in data[done:] and not unclosed:
            hidden = (len(data) - done) * len(ends) // max(done, 1)
            line = (
                lines[-1]
                if len(starts) > len(ends)
                else piece.block.line + data.count(b"\n", 0, done)
            )
            if len(starts) > len(ends) or self._level < 2:
                batch.damaged(line, "JSON that breaks off from here on", max(1, hidden))
        elif unclosed and len(data) > done:
            batch.remarks["its JSON ends early, so later posts may be missing"] += 1


def _loads(text: bytes) -> Any:
    """Parse leniently: NaN, raw tabs, a trailing comma, and the halved emoji of cut posts."""
    try:
        record = json.loads(
            text.decode().rstrip(",\r "), strict=False, parse_constant=lambda _: None
        )
        return orjson.loads(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
    except (ValueError, RecursionError):
        return None


def _brackets(data: bytes, depth: int) -> tuple[Ints, Ints, Ints]:
    """Return the places of the brackets outside strings, their bytes, and the depth after each."""
    codes = np.frombuffer(data.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    folded = codes | 32  # [ and ] become { and }
    places = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
    places = places[np.searchsorted(np.flatnonzero(codes == ord('"')), places) % 2 == 0]
    steps = np.where(folded[places] == ord("{"), np.int8(1), np.int8(-1))
    return places, codes[places], depth + np.cumsum(steps, dtype=np.int32)


def _spans(data: bytes, depth: int, level: int) -> tuple[Ints, Ints, int, bool]:
    """Return where the objects at a level start and end, the deepest nesting, and whether a
    bracket stays open."""
    places, codes, depths = _brackets(data, depth)
    opening = (codes | 32) == ord("{")
    starts = places[opening & (depths == level + 1)]
    ends = places[~opening & (depths == level)] + 1
    return starts, ends, int(depths.max(initial=0)), bool(depths[-1] if depths.size else depth)


def _record_level(data: bytes) -> int:
    """Return the depth inside the outermost list that `data` does not close, or else 0."""
    _, codes, depths = _brackets(data, 0)
    if codes[:1].tolist() == [ord("[")]:
        return 1
    if (depths <= 0).any():
        return 0
    still_open = depths <= np.minimum.accumulate(depths[::-1])[::-1]
    lists = depths[still_open & (codes == ord("["))]
    return int(lists[0]) if lists.size else 0
