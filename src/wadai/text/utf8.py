"""Cutting texts with kernels, which read them as one array of bytes."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Ints
from wadai.text.kernels import split_at_spaces
from wadai.text.numbering import KeyNumbering
from wadai.text.tokens import Tokens, offsets_of, stack_rows, take_spans

_BATCH = 1 << 20  # bytes. The same small arrays serve each batch: fresh memory is slow


def cut_bytes(
    texts: pl.Series, find: Callable[[Array, Ints, Ints, Ints], None]
) -> tuple[Tokens, Ints]:
    """Return the strings that `find` cuts the texts into, and the detail that it gives of each.

    `find(text, offsets, bounds, found)` reads text i from `text[offsets[i]:offsets[i + 1]]`. It
    writes (key, detail, start, stop) to `found[bounds[i]:bounds[i + 1]]`, for spans without spaces.
    """
    starts = offsets_of(texts.str.len_bytes().to_numpy())
    cuts = [0, *np.flatnonzero(np.diff(starts[:-1] // _BATCH)) + 1, len(texts)]
    found = np.empty((np.diff(starts[cuts]).max(), 4), np.int64)
    numbering, rows, spelt, details = KeyNumbering(likely=len(texts)), [], [], []
    for low, high in pairwise(cuts):
        joined = texts[low:high].str.join("").cast(pl.Binary).item()
        text, bounds = np.frombuffer(joined + b" ", np.uint8), np.zeros(high - low + 1, np.int64)
        find(text, starts[low : high + 1] - starts[low], bounds, found)
        ids, firsts = numbering.number(found[: bounds[-1], 0])
        _, detail, start, stop = found[firsts].T
        ends, letters = take_spans(start, stop + 1, text, np.arange(len(firsts)))
        letters[ends[1:] - 1] = ord(" ")
        rows.append((bounds, ids))
        spelt.append(letters.data)
        details.append(detail)
    detail = np.concatenate(details)
    strings = (
        pl.Series([b"".join(spelt)]).cast(pl.String).str.split(" ").explode().head(len(detail))
    )
    return Tokens(strings, *stack_rows(rows)), detail


def split(texts: pl.Series, simplify: bool) -> Tokens:
    """Return the strings between blanks. To `simplify` is to read `Rain,` as `rain` and `,`."""
    tokens, is_simple = cut_bytes(texts, partial(split_at_spaces, simplify))
    simple = np.flatnonzero(is_simple)
    strings = tokens.strings.scatter(simple, tokens.strings.gather(simple).str.to_lowercase())
    return replace(tokens, strings=strings)
