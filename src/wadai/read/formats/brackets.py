"""Where the brackets of JSON lie, found without parsing it."""

import numpy as np

from wadai.core.arrays import Array, Ints
from wadai.read import limits

_QUOTE, _BACKSLASH, _OPEN, _CLOSE = b'"\\{}'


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
    return places, codes, depth + _depths(codes)


def spans(data: bytes, depth: int, level: int) -> tuple[Ints, Ints, Ints]:
    """Return where the items at a level start and end, and the depth after each bracket."""
    places, codes, depths = brackets(data, depth)
    opening = (codes | 32) == _OPEN
    return places[opening & (depths == level + 1)], places[~opening & (depths == level)] + 1, depths


def may_nest(data: bytes) -> bool:
    """Say quickly whether brackets pile up anywhere, counting those in strings too."""
    depths = np.r_[0, _depths(np.frombuffer(data, np.uint8)[_all_brackets(data)])]
    return bool((depths - np.minimum.accumulate(depths)).max() > limits.NESTING // 2)


def _all_brackets(data: bytes) -> Ints:
    codes, found = np.frombuffer(data, np.uint8), [np.zeros(0, np.int64)]
    for start in range(0, codes.size, limits.CACHED_BYTES):
        folded = codes[start : start + limits.CACHED_BYTES] | 32  # [ and ] become { and }
        found.append(start + np.flatnonzero((folded == _OPEN) | (folded == _CLOSE)))
    return np.concatenate(found)


def _depths(codes: Ints) -> Ints:
    return np.cumsum(ord("|") - (codes | 32).view(np.int8), dtype=np.int32)  # | is between { and }


def _bits(data: bytes, code: int) -> Array:
    """Return words of 64 bits, each of which says whether a byte is `code`."""
    codes, bits = np.frombuffer(data, np.uint8), np.zeros(8 * (len(data) // 64 + 1), np.uint8)
    for start in range(0, codes.size, limits.CACHED_BYTES):
        packed = np.packbits(codes[start : start + limits.CACHED_BYTES] == code, bitorder="little")
        bits[start // 8 :][: packed.size] = packed
    return bits.view("<u8")


def _shifted(bits: Array) -> Array:
    """Move each mark on to the next byte."""
    moved = bits << np.uint64(1)
    moved[1:] |= bits[:-1] >> np.uint64(63)
    return moved
