"""JSON lines and JSON documents of any size, as a stream of records with line numbers."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, TypedDict

import numpy as np
from msgspec import DecodeError, Raw
from msgspec.json import Decoder, decode

from wadai.core.arrays import Ints
from wadai.read import limits
from wadai.read.batch import Batch, Effort, too_damaged
from wadai.read.formats.blocks import NOT_TEXT, Block, TextFile, whole_lines
from wadai.read.log import DAMAGED

# X's archive files are scripts that assign one list.
_DOCUMENT = re.compile(rb"\s*(?:(?:window\.YTD\.[\w.]+\s*=\s*)?\[\s*[\[{\]]|\{\s*[\"}])")
_UNPARSED = (DecodeError, ValueError, RecursionError)
_WANTED_DEPTH = 12
_SCREEN_BYTES = 2**18  # stays in the processor's cache


class Wanted(NamedTuple):
    """The keys that a reader uses, at whatever depth. Passing over the rest is much faster."""

    objects: tuple[str, ...]  # whose own keys are picked in turn
    values: tuple[str, ...]  # kept whole


def is_json(start: bytes) -> bool:
    return bool(_DOCUMENT.match(start)) or _is_lines(start)


def _is_lines(start: bytes) -> bool:
    lines = [line for line in start.split(b"\n", 20)[:20] if line.strip()]
    whole = sum(line.startswith(b"{") and _is_object(line) for line in lines)
    return whole > 0 and 2 * whole >= len(lines) - 1 and not re.match(rb"\s*\[|window", start)


def _is_object(line: bytes) -> bool:
    try:
        return bool(decode(line, type=Raw))
    except _UNPARSED:
        return isinstance(_loads(line), dict)


def whole_records(data: bytes) -> tuple[list[Any], bool]:
    """Return a small file's records, and whether they are lines; none, if any is damaged."""
    if data.count(b"[") + data.count(b"{") > limits.NESTING and _may_nest(data):
        return [], False
    with suppress(*_UNPARSED):
        if _is_lines(data):
            return [decode(line) for line in data.split(b"\n") if line.strip()], True
        return [decode(data)], False
    return [], False


class JsonFile:
    """In a document, the records are the outermost objects. If the first of those is too big
    for one block, they are the objects in the list that is open at the block's end, and
    `envelope` is the document up to that list."""

    def __init__(self, text: TextFile) -> None:
        self.text, self.name = text, text.name
        self.effort = Effort(one_task=text.one_task, json_bytes=text.size)
        start = text.start()
        self.opening, self._lines = start[:100], _is_lines(start)
        if start.lstrip().startswith(b"{") and not self._lines:  # the lines may be long
            start = next(text.blocks(len)).data
            self._lines = _is_lines(start)
        self._level, self.envelope = (0, {}) if self._lines else _open_list(start)

    def head(self) -> list[Any]:
        records = self.records(next(self.pieces(limits.HEAD_BYTES)), Batch())
        return [record for _, record in records]

    def pieces(self, size: int | None = None) -> Iterator[Block]:
        depth = 0

        def whole_objects(data: bytes) -> int:
            ends = _spans(data, depth, self._level)[1]
            return int(ends[-1]) if ends.size else 0

        for block in self.text.blocks(whole_lines if self._lines else whole_objects, size):
            yield replace(block.light(), depth=depth)
            depth = self._level

    def records(
        self, piece: Block, batch: Batch, wanted: Wanted | None = None
    ) -> Iterator[tuple[int, Any]]:
        data, parse = piece.load(), _decoder(wanted).decode
        if self._lines:
            for line, text in enumerate(io.BytesIO(data), piece.line) if _may_nest(data) else ():
                if text.count(b"[") + text.count(b"{") > limits.NESTING:
                    self._check_nesting(line, _brackets(text, 0)[2].max(initial=0))
            texts: Iterator[tuple[int, bytes]] = enumerate(io.BytesIO(data), piece.line)
        else:
            texts = self._items(piece, data, batch)
        for line, text in texts:
            if batch.damage and batch.skipped[DAMAGED] > limits.DAMAGED_IN_BLOCK:
                raise too_damaged(self.name, batch)
            if text.isspace():
                continue
            try:
                record = parse(text)
            except _UNPARSED:
                if len(text) > limits.NESTING:
                    self._check_nesting(line, _brackets(text, 0)[2].max(initial=0))
                if (record := _loads(text)) is None:
                    readable = text.decode(errors="ignore").encode() == text
                    batch.damaged(line, "not valid JSON" if readable else NOT_TEXT)
                    continue
            yield line, record

    def _items(self, piece: Block, data: bytes, batch: Batch) -> Iterator[tuple[int, bytes]]:
        starts, ends, depths = _spans(data, piece.depth, self._level)
        self._check_nesting(piece.line, depths.max(initial=0))
        spans = zip(starts.tolist(), ends.tolist(), strict=False)
        items = [(start, end) for start, end in spans if data[end - 1] == data[start] + 2]  # {} []
        typical = int(np.median([end - start for start, end in items] or [len(data) + 1]))
        line, done = piece.line, 0

        def pass_over(stop: int, damaged: bool) -> None:
            # One lost quote or bracket can hide many records, so count those by their size.
            if damaged:
                at = line + data.count(b"\n", done, max(data.find(b'"', done, stop), done))
                batch.damaged(at, "JSON that breaks off", max(1, (stop - done) // typical))

        wrapped = self._level > 1  # then the wrapper's other fields lie around the records
        for start, end in items:
            pass_over(start, not wrapped and data.find(b'"', done, start) >= 0)
            line += data.count(b"\n", done, start)
            yield line, data[start:end]
            line, done = line + data.count(b"\n", start, end), end
        if piece.last:
            closed = (depths[-1] if depths.size else piece.depth) == 0 and depths.min(
                initial=0
            ) == 0
            left = data.find(b'"', done) >= 0 and not (wrapped and closed)
            pass_over(len(data), left)
            if not closed and not left:
                batch.remarks["its JSON ends early, so later posts may be missing"] += 1

    def _check_nesting(self, line: int, depth: int) -> None:
        if depth > limits.NESTING:
            raise limits.refusal(self.name, line, f"nests over {limits.NESTING:,} deep")


@lru_cache(32)
def _decoder(wanted: Wanted | None) -> Decoder[Any]:
    if wanted is None:
        return Decoder()
    shape: Any = Any
    make: Any = TypedDict
    for _ in range(_WANTED_DEPTH):
        keys = dict.fromkeys(wanted.objects, shape) | dict.fromkeys(wanted.values, Any)
        picked = make("Picked", keys, total=False)
        shape = picked | list[Any] | str | int | float | bool | None
    return Decoder(shape)


def _may_nest(data: bytes) -> bool:
    """Say quickly whether brackets pile up anywhere, counting those in strings too."""
    codes, steps = np.frombuffer(data, np.uint8), [np.zeros(1, np.int8)]
    for start in range(0, codes.size, _SCREEN_BYTES):
        folded = codes[start : start + _SCREEN_BYTES] | 32  # [ and ] become { and }
        brackets = folded[np.flatnonzero((folded == ord("{")) | (folded == ord("}")))]
        steps.append(ord("|") - brackets.view(np.int8))  # | lies between { and }
    depths = np.cumsum(np.concatenate(steps), dtype=np.int32)
    return bool((depths - np.minimum.accumulate(depths)).max() > limits.NESTING // 2)


def _loads(text: bytes) -> Any:
    """Parse leniently: NaN, raw tabs, a comma at the end, and the halved emoji of cut posts."""
    try:
        line = text.decode().strip("\ufeff\x1a\x1e,\r\n ")
        record = json.loads(line, strict=False, parse_constant=lambda _: None)
        return decode(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
    except _UNPARSED:
        return None


def _brackets(data: bytes, depth: int) -> tuple[Ints, Ints, Ints]:
    """Return the places of the brackets outside strings, their bytes, and the depth after each."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    before = np.maximum(quotes - 1, 0)
    escaped = codes[before] == ord("\\")
    if (codes[before[escaped] - 1] == ord("\\")).any():  # the backslash may itself be escaped
        escaped = np.frombuffer(data.replace(b"\\\\", b"__"), np.uint8)[before] == ord("\\")
    folded = codes | 32  # [ and ] become { and }
    places = np.flatnonzero((folded == ord("{")) | (folded == ord("}")))
    places = places[np.searchsorted(quotes[~escaped], places) % 2 == 0]
    steps = np.where(folded[places] == ord("{"), np.int8(1), np.int8(-1))
    return places, codes[places], depth + np.cumsum(steps, dtype=np.int32)


def _spans(data: bytes, depth: int, level: int) -> tuple[Ints, Ints, Ints]:
    """Return where the items at a level start and end, and the depth after each bracket."""
    places, codes, depths = _brackets(data, depth)
    opening = (codes | 32) == ord("{")
    return places[opening & (depths == level + 1)], places[~opening & (depths == level)] + 1, depths


def _open_list(data: bytes) -> tuple[int, dict[str, Any]]:
    """Return the depth inside the outermost list that `data` does not close (or else 0), and
    the object that holds that list, as far as it goes before it."""
    if data.lstrip().startswith(b"["):
        return 1, {}
    places, codes, depths = _brackets(data, 0)
    if codes[:1].tolist() == [ord("[")]:
        return 1, {}
    still_open = depths <= np.minimum.accumulate(depths[::-1])[::-1]
    lists = np.flatnonzero(still_open & (codes == ord("[")))
    if (depths <= 0).any() or not lists.size:
        return 0, {}
    level = int(depths[lists[0]])
    envelope = _loads(data[: places[lists[0]]] + b"[]" + b"}" * (level - 1))
    return level, envelope if isinstance(envelope, dict) else {}
