"""JSON lines and JSON documents of any size, as a stream of records with line numbers."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple, TypedDict

import numpy as np
from msgspec import DecodeError, Raw, defstruct
from msgspec.json import Decoder, decode

from wadai.read import limits
from wadai.read.batch import Batch, Effort, too_damaged
from wadai.read.formats.blocks import NOT_TEXT, Block, TextFile, count_lines, gathered, whole_lines
from wadai.read.formats.brackets import brackets, nesting, spans, too_deep
from wadai.read.log import DAMAGED

# X's archive files are scripts that assign one list.
_DOCUMENT = re.compile(rb"\s*(?:(?:window\.YTD\.[\w.]+\s*=\s*)?\[\s*[\[{\]]|\{\s*[\"}])")
_CONTROL = re.compile(rb"\\(?:\\|x([01][0-9A-F]))")  # as Telegram escapes control characters
_UNPARSED = (DecodeError, ValueError, RecursionError)
_WANTED_DEPTH = 12
_TOO_DEEP = f"nests over {limits.NESTING:,} deep"

Columns = dict[str, list[Any]]


class Wanted(NamedTuple):
    """The keys that a reader uses, at whatever depth. Passing over the rest is much faster."""

    objects: tuple[str, ...]  # whose own keys are picked in turn
    values: tuple[str, ...]  # kept whole


def is_json(start: bytes) -> bool:
    return bool(_DOCUMENT.match(start)) or _is_lines(start)


def _is_lines(start: bytes) -> bool:
    lines = [line for line in start.split(b"\n", 20)[:20] if line.strip()]
    whole = [line.startswith(b"{") and is_object(line) for line in lines]
    if not any(whole) or re.match(rb"\s*\[|window", start):
        return False
    # A wrapper's list may have a record on each line.
    opens = not whole[0] and lines[0].startswith(b"{")
    is_wrapped = opens and any(line.rstrip().endswith(b",") for line in lines[1:3])
    return 2 * sum(whole) >= len(lines) - 1 and not is_wrapped


def is_object(line: bytes) -> bool:
    try:
        return bool(decode(line, type=Raw))
    except _UNPARSED:
        return isinstance(_loads(line), dict)


def whole_records(data: bytes) -> tuple[list[Any], bool]:
    """Return a small file's records, and whether they are lines; none, if any is damaged."""
    if data.count(b"[") + data.count(b"{") > limits.NESTING and nesting(data) > limits.NESTING:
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
        self.opening, self.is_lines = start[:100], _is_lines(start)
        if start.lstrip().startswith(b"{") and not self.is_lines:  # the lines may be long
            start = next(text.blocks(len)).load()
            self.is_lines = _is_lines(start)
        self._level, self.envelope = (0, {}) if self.is_lines else _open_list(start)

    def head(self) -> list[Any]:
        records = self.records(next(self.pieces(limits.HEAD_BYTES)), Batch())
        return [record for _, record in records]

    def pieces(self, size: int | None = None) -> Iterator[Block]:
        if self.is_lines:
            blocks = self.text.blocks(whole_lines, size)
            yield from blocks if size else gathered(blocks)
            return
        depth = 0

        def whole_objects(data: bytes) -> int:
            ends = spans(data, depth, self._level)[1]
            return int(ends[-1]) if ends.size else 0

        for block in self.text.blocks(whole_objects, size):
            yield replace(block, depth=depth)
            depth = self._level

    def records(
        self, piece: Block, batch: Batch, wanted: Wanted | None = None
    ) -> Iterator[tuple[int, Any]]:
        parse = _decoder(wanted).decode
        lines = chain.from_iterable(map(io.BytesIO, self._runs(piece)))
        texts = enumerate(lines, piece.line) if self.is_lines else self._items(piece, batch)
        for line, text in texts:
            if batch.damage and batch.skipped[DAMAGED] > limits.DAMAGED_IN_BLOCK:
                raise too_damaged(self.name, batch)
            if text.isspace():
                continue
            try:
                record = parse(text)
            except _UNPARSED:
                if (record := _loads(text)) is None:
                    readable = text.decode(errors="ignore").encode() == text
                    batch.damaged(line, "not valid JSON" if readable else NOT_TEXT)
                    continue
            yield line, record

    def columns(self, piece: Block, keys: tuple[str, ...], wanted: Wanted) -> Columns | None:
        """Parse a piece in one call, if each of its lines is an object with the first key."""
        if not self.is_lines:
            return None
        rows, parse = [], _row_decoder(keys, wanted).decode_lines
        for run in self._runs(piece):
            try:
                rows += (parsed := parse(run))
            except _UNPARSED:
                return None
            if len(parsed) != count_lines(run) + (not run.endswith(b"\n")):
                return None
        return {key: list(map(attrgetter(f"f{n}"), rows)) for n, key in enumerate(keys)}

    def _runs(self, piece: Block) -> Iterator[bytes]:
        """Yield a piece's lines, some at a time, within the limit on nesting."""
        offset = 0
        for run in piece.runs_of_lines():
            if (start := too_deep(run)) is not None:
                line = piece.line + count_lines(piece.load()[: offset + start])
                raise limits.refusal(self.name, line, _TOO_DEEP)
            offset += len(run)
            yield run

    def _items(self, piece: Block, batch: Batch) -> Iterator[tuple[int, bytes]]:
        data = piece.load()
        starts, ends, depths = spans(data, piece.depth, self._level)
        if depths.max(initial=0) > limits.NESTING:
            raise limits.refusal(self.name, piece.line, _TOO_DEEP)
        pairs = zip(starts.tolist(), ends.tolist(), strict=False)
        items = [(start, end) for start, end in pairs if data[end - 1] == data[start] + 2]  # {} []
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
            final = depths[-1] if depths.size else piece.depth
            closed = final == depths.min(initial=0) == 0
            left = data.find(b'"', done) >= 0 and not (wrapped and closed)
            pass_over(len(data), left)
            if not closed and not left:
                batch.remarks["its JSON ends early, so later posts may be missing"] += 1


@lru_cache(32)
def _decoder(wanted: Wanted | None) -> Decoder[Any]:
    return Decoder() if wanted is None else Decoder(_shape(wanted))


@lru_cache(32)
def _row_decoder(keys: tuple[str, ...], wanted: Wanted) -> Decoder[Any]:
    picked = set(wanted.objects) - set(wanted.values)
    names = {f"f{number}": key for number, key in enumerate(keys)}
    first, *others = [(f, _shape(wanted) if key in picked else Any) for f, key in names.items()]
    fields: list[Any] = [first, *((*field, None) for field in others)]
    return Decoder(defstruct("Row", fields, rename=names, gc=False))


@lru_cache(32)
def _shape(wanted: Wanted) -> Any:
    shape: Any = Any
    make: Any = TypedDict
    for _ in range(_WANTED_DEPTH):
        keys = dict.fromkeys(wanted.objects, shape) | dict.fromkeys(wanted.values, Any)
        picked = make("Picked", keys, total=False)
        shape = picked | list[Any] | str | int | float | bool | None
    return shape


def lenient_decode(text: bytes) -> Any:
    """Return a message's JSON, or None."""
    try:
        return decode(text)
    except _UNPARSED:
        return _loads(text)


def _loads(text: bytes) -> Any:
    """Parse leniently: NaN, raw tabs, \\x1B, a last comma, and the halved emoji of cut posts."""
    try:
        text = _CONTROL.sub(lambda mark: rb"\u00" + mark[1] if mark[1] else mark[0], text)
        line = text.decode().strip("\ufeff\x1a\x1e,\r\n ")
        record = json.loads(line, strict=False, parse_constant=lambda _: None)
        return decode(json.dumps(record, ensure_ascii=False).encode(errors="replace"))
    except _UNPARSED:
        return None


def _open_list(data: bytes) -> tuple[int, dict[str, Any]]:
    """Return the depth inside the outermost list that `data` does not close (or else 0), and
    the object that holds that list, as far as it goes before it."""
    if data.lstrip().startswith(b"["):
        return 1, {}
    places, codes, depths = brackets(data)
    if codes[:1].tolist() == [ord("[")]:
        return 1, {}
    still_open = depths <= np.minimum.accumulate(depths[::-1])[::-1]
    lists = np.flatnonzero(still_open & (codes == ord("[")))
    if (depths <= 0).any() or not lists.size:
        return 0, {}
    level = int(depths[lists[0]])
    envelope = _loads(data[: places[lists[0]]] + b"[]" + b"}" * (level - 1))
    return level, envelope if isinstance(envelope, dict) else {}
