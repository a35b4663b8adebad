"""Texts cut into pieces: words, and also the particles, numbers and marks between them.

Words are for the models. The other pieces let names be learnt across a particle (鬼滅の刃), and
let a query find any phrase without cutting a word in two.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from typing import Self

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Bools, Ints
from wadai.core.npy import release
from wadai.text.tokens import Tokens, by_first_use, offsets_of, stack_rows, take_rows, take_spans

# A piece's role is a sum of these.
OPENS, CLOSES, LINKS = 1, 2, 4  # where it may stand in a name: first, last, or only within
NOMINAL = OPENS | CLOSES
INNER = 8  # it continues the word of the piece before it
FILLER = 16  # its word says too little to be counted, but a query may find it
OPAQUE = 32  # the user's settings cut it, and not the rules by which a query reads a text
GIVEN = 64  # it came from a column of the posts, and its word is used as it is
LOOSE = 128  # it may be in a name whose pieces hardly ever part: 痛い|ニュース, おせ|ち

BLOCK = 1 << 21  # pieces at a time
SCHEMA = pl.Schema({"text": pl.String, "word": pl.String, "role": pl.UInt8})
UNSPACED = r"\p{Han}\p{Katakana}ー\p{Hiragana}\p{Hangul}\p{Thai}"
SPACED_RUN = rf"[\p{{L}}\p{{M}}\p{{N}}--{UNSPACED}]+"
ATOM = rf"[0-9]+(?:[.,:][0-9]+)+|[a-z]+n't|{SPACED_RUN}|\S"  # what no query may cut

Cutter = Callable[[pl.Series], "Pieces"]


def piece_table(text: pl.Series, word: pl.Series | None, role: int | Array) -> pl.DataFrame:
    word = pl.Series(dtype=pl.String).clear(len(text)) if word is None else word
    return pl.DataFrame([text, word, pl.Series(np.full(len(text), role, np.uint8))], SCHEMA)


@dataclass(frozen=True)
class Pieces:
    """Row i holds the pieces `table[ids[offsets[i]:offsets[i + 1]]]`.

    A piece has its normalised `text`, the `word` that it starts, if any, and a `role`. That word
    is still as it was written: "floods" has not yet been merged with "flood".
    """

    table: pl.DataFrame
    offsets: Ints
    ids: Ints

    @classmethod
    def each(cls, text: pl.Series, word: pl.Series | None, role: int | Array) -> Self:
        """Return rows of one piece each."""
        places = np.arange(len(text) + 1)
        return cls(piece_table(text, word, role), places, places[:-1].astype(np.int32))

    @classmethod
    def of_words(cls, texts: pl.Series, word: pl.Series | None, role: int | Array) -> Self:
        """Return a row for each list in `texts`, whose pieces together spell one `word`."""
        offsets = offsets_of(texts.list.len().to_numpy())
        rows = np.repeat(np.arange(len(texts)), np.diff(offsets))
        is_first = np.arange(len(rows)) == offsets[rows]
        roles = np.broadcast_to(role, len(texts))[rows] | np.where(is_first, 0, INNER)
        words = (
            None if word is None else word.gather(pl.Series(rows).set(pl.Series(~is_first), None))
        )
        table = piece_table(texts.explode(empty_as_null=False), words, roles)
        return cls(table, offsets, np.arange(len(rows), dtype=np.int32))

    @classmethod
    def opaque(cls, words: pl.Series) -> Self:
        """Return words that came whole, from the user or from a filter that keeps nothing else."""
        return cls.each(words, words, OPAQUE)

    @classmethod
    def stack(cls, some: Sequence["Pieces"]) -> Self:
        """Return the rows of each in turn."""
        first_ids = offsets_of(np.array([len(one.table) for one in some])).tolist()
        rows = ((one.offsets, one.ids + first) for one, first in zip(some, first_ids, strict=False))
        return cls(pl.concat([one.table for one in some], rechunk=True), *stack_rows(rows))

    @property
    def n_rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def roles(self) -> Array:
        return self.table["role"].to_numpy()

    @property
    def counted(self) -> pl.Series:
        """The word of each piece of the table, or null if it has none that is counted."""
        return self.table["word"].set(pl.Series(self.has(FILLER)), None)

    def has(self, role: int) -> Bools:
        """Say which rows of the table have any of these roles."""
        return np.asarray(self.roles & role > 0)

    def rows_with(self, role: int) -> Bools:
        """Say which rows have a piece with any of these roles."""
        wanted, found = self.has(role), np.zeros(self.n_rows, bool)
        first = 0
        for block in self.blocks() if wanted.any() else ():
            found[first + block.rows_at(np.flatnonzero(wanted.take(block.ids)))] = True
            first += block.n_rows
        return found

    def rows_at(self, places: Ints) -> Ints:
        return np.searchsorted(self.offsets, places, side="right") - 1

    def take(self, rows: Ints) -> "Pieces":
        return Pieces(self.table, *take_rows(self.offsets, self.ids, rows))

    def between(self, start: int, stop: int) -> "Pieces":
        offsets = self.offsets[start : stop + 1]
        return Pieces(self.table, offsets - offsets[0], self.ids[offsets[0] : offsets[-1]])

    def spans(self, start: int = 0, blocks: int = 1) -> Iterator[tuple[int, int]]:
        """Divide the rows from `start` on, so many `blocks` at a time, and let their memory go."""
        size = blocks * BLOCK
        places = np.arange(self.offsets[start] + size, len(self.ids), size)
        bounds = {start, *np.searchsorted(self.offsets, places).tolist(), self.n_rows}
        for span in pairwise(sorted(bounds)):
            yield span
            release(self.offsets, self.ids)

    def blocks(self, start: int = 0) -> Iterator["Pieces"]:
        """Yield the rows from `start` on, some at a time."""
        return starmap(self.between, self.spans(start))

    def take_spread(self, rows: Ints) -> "Pieces":
        """As `take`, for ascending rows from all over a mapped file, without holding its pages."""
        bounds = (np.searchsorted(rows, np.array(span, rows.dtype)) for span in self.spans())
        taken = (take_rows(self.offsets, self.ids, rows[a:b]) for a, b in bounds if a < b)
        return Pieces(self.table, *stack_rows(taken))

    def append(self, after: "Pieces") -> "Pieces":
        """Return each row followed by the same row of `after`."""
        places = np.repeat(self.offsets[1:], np.diff(after.offsets))
        ids = np.insert(self.ids, places, after.ids + len(self.table))
        table = pl.concat([self.table, after.table], rechunk=True)
        return Pieces(table, self.offsets + after.offsets, ids)

    def marked_opaque(self, rows: Bools) -> "Pieces":
        """End some rows with an empty piece that says that a query would cut them otherwise."""
        if not rows.any():
            return self
        mark = piece_table(pl.Series([""]), None, OPAQUE)
        return self.append(Pieces(mark, offsets_of(rows), np.zeros(rows.sum(), np.int32)))

    def changed(self, places: Ints, **columns: pl.Expr | pl.Series) -> "Pieces":
        """Give the pieces at `places` other columns, and leave their other uses alone."""
        if not len(places):
            return self
        ids = self.ids.copy()
        ids[places] = len(self.table) + np.arange(len(places))
        added = self.table[self.ids[places]].with_columns(**columns).cast(SCHEMA)
        return Pieces(pl.concat([self.table, added], rechunk=True), self.offsets, ids)

    def with_columns(self, **columns: pl.Expr | pl.Series) -> "Pieces":
        return replace(self, table=self.table.with_columns(**columns).cast(SCHEMA))

    def words(self) -> Tokens:
        """Return each row's words."""
        word = self.counted
        return Tokens(word.fill_null(""), self.offsets, self.ids).without(word.is_null().to_numpy())

    def packed(self) -> Tokens:
        """Return the pieces that the rows hold as strings, in order of first appearance."""
        used, places = by_first_use(self.ids, len(self.table))
        return Tokens(pack(self.table[used]), self.offsets, places)

    def compact(self) -> "Pieces":
        """Store each piece that a row holds once, in order of first appearance."""
        packed = self.packed()
        stored = packed.respell(packed.strings)
        return Pieces(unpack(stored.strings), self.offsets, stored.ids)


def cut_tokens(tokens: Tokens, *cases: tuple[Bools, Cutter], otherwise: Cutter) -> Pieces:
    """Cut each of the tokens' strings by the first case that holds for it."""
    left, order = np.ones(len(tokens.strings), bool), np.zeros(len(tokens.strings), np.intp)
    parts: list[Pieces] = []
    for wanted, cut in (*cases, (left, otherwise)):
        chosen = np.flatnonzero(wanted & left)
        left[chosen] = False
        if len(chosen):
            order[chosen] = sum(part.n_rows for part in parts) + np.arange(len(chosen))
            parts.append(cut(tokens.strings.gather(chosen)))
    if not parts:
        return Pieces(SCHEMA.to_frame(), tokens.offsets, tokens.ids)
    every = Pieces.stack(parts) if parts[1:] else parts[0]
    spans = every.offsets[order], every.offsets[order + 1], every.ids
    return Pieces(every.table, *take_spans(*spans, tokens.ids, tokens.offsets))


def wordless(strings: pl.Series) -> Pieces:
    """Cut strings that a query may find, but that hold no word."""
    return Pieces.of_words(strings.str.extract_all(ATOM), None, 0)


def pack(table: pl.DataFrame) -> pl.Series:
    """Return each piece as one string, which tells it from all others."""
    fields = "role", pl.col("word").fill_null(""), "text"
    return table.select(pl.concat_str(fields, separator=" ")).to_series()


def unpack(packed: pl.Series) -> pl.DataFrame:
    role, word, text = packed.str.splitn(" ", 3).struct.unnest()
    return pl.DataFrame([text, word.replace("", None), role.cast(pl.UInt8)], SCHEMA)
