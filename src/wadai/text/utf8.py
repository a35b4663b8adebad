"""Strings as one array of bytes, for kernels, and back."""

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Ints
from wadai.text.kernels import split_at_spaces
from wadai.text.numbering import number
from wadai.text.tokens import Tokens, offsets_of, take_spans


def as_bytes(strings: pl.Series) -> tuple[Array, Ints]:
    """Return the strings' bytes, with one to spare, and where each string starts."""
    joined = pl.concat([strings, pl.Series([" "])]).str.join("").cast(pl.Binary).item()
    return np.frombuffer(joined, np.uint8), offsets_of(strings.str.len_bytes().to_numpy())


def as_strings(text: Array, starts: Ints, stops: Ints, lowered: Array | int = 0) -> pl.Series:
    """Return spans that hold no space. Those that are `lowered` start with an ASCII letter."""
    offsets, joined = take_spans(starts, stops + 1, text, np.arange(len(starts)))
    joined[offsets[1:] - 1] = ord(" ")
    joined[offsets[:-1]] |= np.uint8(32 * lowered)
    return pl.Series([joined.tobytes()]).cast(pl.String).str.split(" ").explode().head(len(starts))


def split(texts: pl.Series, simplify: bool) -> Tokens:
    """Return the strings between blanks. To `simplify` is to read `Rain,` as `rain` and `,`."""
    text, offsets = as_bytes(texts)
    bounds = np.zeros(len(offsets), np.int64)
    keys, spans = np.empty(len(text), np.int64), np.empty((len(text), 3), np.uint32)
    split_at_spaces(text, offsets, simplify, bounds, keys, spans)
    ids, firsts = number(keys[: bounds[-1]])
    return Tokens(as_strings(text, *spans[firsts].T), bounds, ids)
