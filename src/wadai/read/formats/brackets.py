"""Where the brackets of JSON lie, found without parsing it."""

from collections.abc import Iterator

import numpy as np

from wadai.core.arrays import Array, Ints
from wadai.read import limits
from wadai.read.formats.blocks import NEWLINE, in_steps

_QUOTE, _BACKSLASH, _OPEN, _CLOSE = b'"\\{}'
_CURLY = 32  # the bit that turns [ and ] into { and }


def brackets(data: bytes, depth: int = 0) -> tuple[Ints, Ints, Ints]:
    """Return the places of the brackets outside strings, their bytes, and the depth after each."""
    quotes, backslashes = _bits(data, _QUOTE), _bits(data, _BACKSLASH)
    escaped = _shifted(backslashes)
    if (quotes & escaped & _shifted(escaped)).any():  # the backslash may itself be escaped
        escaped = _shifted(_bits(data.replace(b"\\\\", b"__"), _BACKSLASH))
    # Each bit becomes the parity of the quotes up to it, as in simdjson.
    inside: Array = quotes & ~escaped
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << np.uint64(shift)
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> np.uint64(63))
    places = _all_brackets(data)
    places = places[(inside.view(np.uint8)[places >> 3] >> (places & 7)) & 1 == 0]
    codes = np.frombuffer(data, np.uint8)[places]
    steps = ord("|") - (codes | _CURLY).view(np.int8)  # | is between { and }
    return places, codes, depth + np.cumsum(steps, dtype=np.int32)


def spans(data: bytes, depth: int, level: int) -> tuple[Ints, Ints, Ints]:
    """Return where the items at a level start and end, and the depth after each bracket."""
    places, codes, depths = brackets(data, depth)
    opening = (codes | _CURLY) == _OPEN
    return places[opening & (depths == level + 1)], places[~opening & (depths == level)] + 1, depths


def too_deep(data: bytes) -> int | None:
    """Return where the first line that nests past the limit starts."""
    lines = dict(_crowded_lines(data))
    if not lines:
        return None
    # One pass serves for all, unless a damaged line leaves a string open for the next.
    places, _, depths = brackets(b"".join(lines.values()))
    starts = np.cumsum([0, *map(len, lines.values())])[:-1]
    climbs = depths - np.minimum.accumulate(depths).clip(max=0)
    if np.isin(starts, places).all() and climbs.max() <= limits.NESTING:
        return None
    return next((start for start, line in lines.items() if nesting(line) > limits.NESTING), None)


def nesting(data: bytes) -> int:
    return int(brackets(data)[2].max(initial=0))


def _crowded_lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield the lines that may open more brackets than the limit, each after its offset."""
    opened = np.r_[0, np.bitwise_count(_bits(data, _OPEN, _CURLY)).cumsum(dtype=np.int64)]
    ends = np.r_[np.flatnonzero(_bits(data, NEWLINE)), len(data) // 64]  # in words
    starts = np.r_[0, ends[:-1]]
    for word in ends[opened[ends + 1] - opened[starts] > limits.NESTING].tolist():
        start = data.rfind(b"\n", 0, 64 * word) + 1
        yield start, data[start : data.find(b"\n", start) + 1 or None]


def _all_brackets(data: bytes) -> Ints:
    runs = ((start, run | _CURLY) for start, run in in_steps(data))
    return np.concatenate([n + np.flatnonzero((run == _OPEN) | (run == _CLOSE)) for n, run in runs])


def _bits(data: bytes, code: int, ignored: int = 0) -> Array:
    """Return words of 64 bits, each of which says whether a byte is `code`, but for some bits."""
    bits = np.zeros(8 * (len(data) // 64 + 1), np.uint8)
    for start, run in in_steps(data):
        packed = np.packbits((run | ignored if ignored else run) == code, bitorder="little")
        bits[start // 8 :][: packed.size] = packed
    return bits.view("<u8")


def _shifted(bits: Array) -> Array:
    """Move each mark on to the next byte."""
    moved = bits << np.uint64(1)
    moved[1:] |= bits[:-1] >> np.uint64(63)
    return moved
