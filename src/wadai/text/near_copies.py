"""Groups of texts that are one text, give or take numbers, emoji, links or a few words.

A text is read as its words in order, function words too, without marks or anything with a digit.
It joins the earliest group whose first text it nearly repeats. Comparing with that text alone keeps
groups from drifting along chains of small changes, and from changing when texts are added.
MinHash bands over pairs of neighbouring words propose the few groups that are worth comparing.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints
from wadai.core.kernels import kernel
from wadai.core.prefetch import prefetch
from wadai.core.workers import Workers
from wadai.text.kernels import frozen
from wadai.text.pieces import INNER, Pieces
from wadai.text.tokens import by_first_use, encode, offsets_of

if TYPE_CHECKING:
    from wadai.text.corpus import Corpus

# A content word weighs 2, and a function word or a hashtag 1. Near-copies have in common, in order:
LEAST_SHARED = 10  # Halved, "Earthquake in Tokyo" is a copy; doubled, one-line slogans are missed.
SHARED_PART = (
    0.7  # of the longer text. Two variants of a line, each with a word swapped, just pass.
)
N_BANDS = 8  # Halved, small groups of short texts fall apart; doubled, only the cost grows.
LONGEST = 128  # words of a text that are read
_IN_MEMORY = 16  # blocks of pieces. Each time, the first texts of earlier groups are read again
_STEP = 1 << 18  # texts to a call, since Ctrl-C waits for it
_MULTIPLIERS = np.random.SeedSequence(0).generate_state(2 * N_BANDS) | np.uint32(1)


def near_copies(corpus: "Corpus", workers: Workers) -> Ints:
    """Return each distinct text's group of near-copies, numbered by the group's first text."""
    return group_texts(corpus.pieces, corpus.known_copies, workers)


def group_texts(pieces: Pieces, known: Ints, workers: Workers) -> Ints:
    """Return the groups of all texts, given those of the first ones."""
    if len(known) == pieces.n_rows:
        return known
    codes = _word_codes(pieces.table)
    previous = _previous_in_bands(pieces, codes, len(known), workers)
    groups = np.arange(pieces.n_rows, dtype=np.int32)
    groups[: len(known)] = known
    space = _space(2 * len(codes) + 2)
    for start, stop in pieces.spans(len(known), _IN_MEMORY):
        # Read in place, the earlier texts that are compared would bring the whole file into memory.
        firsts = _earlier_groups(previous[:, start:stop], groups[:start], workers)
        earlier, rows = pieces.take_spread(firsts), np.zeros(start, np.int32)
        rows[firsts] = np.arange(len(firsts))
        apart = rows, frozen(earlier.offsets, np.int64), frozen(earlier.ids, np.int32)
        texts = previous, pieces.offsets, pieces.ids, *apart, codes
        for low in range(start, stop, _STEP):
            _join_groups(low, min(low + _STEP, stop), *texts, *space, groups)
    return groups


def is_distinctive(pieces: Pieces, texts: Ints) -> Bools:
    """Say which ascending texts are so long that two people would seldom both think of them."""
    pieces = pieces.take_spread(texts)
    used, ids = by_first_use(pieces.ids, len(pieces.table))
    codes = _word_codes(pieces.table[used])
    running = offsets_of(((codes > 0) + (codes & 1))[ids])
    return np.asarray(np.diff(running[pieces.offsets]) >= LEAST_SHARED)


def _previous_in_bands(pieces: Pieces, codes: Ints, first: int, workers: Workers) -> Ints:
    """Return bands × texts: from `first` on, the last text before each with its key, or −1."""
    bands, texts = np.empty((N_BANDS, pieces.n_rows), np.int32), (pieces.offsets, pieces.ids)
    workers.run(lambda span: _hash_bands(*span, *texts, codes, _MULTIPLIERS, bands), pieces.spans())
    n_slots = 3 * (pieces.n_rows - first) // 2 + min(pieces.n_rows, 1 << 16)
    workers.run(lambda band: _link(band, first, np.full((n_slots, 2), -1, np.int32)), bands)
    return bands


def _earlier_groups(previous: Ints, groups: Ints, workers: Workers) -> Ints:
    """Return the distinct `groups` of those `previous` texts that have one already."""
    is_proposed = np.zeros(len(groups), bool)

    def mark(band: Ints) -> None:
        is_proposed[groups.take(band[band.view(np.uint32) < len(groups)])] = True

    workers.run(mark, previous)
    return np.flatnonzero(is_proposed)


def _space(n_codes: int) -> tuple[Ints, Ints, Ints]:
    """Return the `slots`, `masks` and `carries` in which `_mark` and `_shared` work."""
    masks = np.zeros((2 * LONGEST // 64, LONGEST + 1), np.uint64)
    return np.zeros(n_codes, np.uint8), masks, np.empty(2 * LONGEST, np.uint64)


def _word_codes(table: pl.DataFrame) -> Ints:
    """Return a number for each piece's word, odd for a content word, or 0 if it is not read."""
    spelling = pl.coalesce("word", "text")
    # The hashtags that follow a text with their signs have stood in it already.
    is_read = spelling.str.contains(r"\p{L}") & ~spelling.str.contains(r"^#|\d")
    is_read &= (pl.col("role") & INNER) == 0
    words, read, content = table.select(
        spelling, read=is_read, content=pl.col("word").is_not_null()
    )
    codes = 2 * (encode(words)[1] + 1) + content.to_numpy()
    return np.where(read.to_numpy(), codes, 0).astype(np.int32)


@kernel
def _read(text: int, offsets: Ints, ids: Ints, codes: Ints, out: Ints) -> tuple[int, int]:
    """Put a text's words in `out`. Return their number and their weight."""
    n_words = weight = 0
    for place in range(offsets[text], offsets[text + 1]):
        code = out[np.uint64(n_words)] = codes[np.uint32(ids[np.uint64(place)])]
        n_words += code > 0
        weight += code & 1
        if n_words == out.size:
            break
    return n_words, n_words + weight


@kernel
def _hash_bands(
    start: int, stop: int, offsets: Ints, ids: Ints, codes: Ints, multipliers: Ints, bands: Ints
) -> None:
    """Give each text a key in each band, from two MinHashes; −1 if it is too short to be a copy."""
    words, pairs = np.empty(LONGEST, np.int32), np.empty(LONGEST, np.uint32)
    for text in range(start, stop):
        n_words, weight = _read(text, offsets, ids, codes, words)
        for i in range(n_words - 1):
            mixed = (words[i] * 0x2545F4914F6CDD1D + words[i + 1]) * 0x5851F42D4C957F2D
            pairs[i] = mixed >> 32
        for band in range(len(bands)):
            first = second = np.uint32(0xFFFFFFFF)
            for i in range(n_words - 1):
                first = min(first, np.uint32(pairs[i] * multipliers[2 * band]))
                second = min(second, np.uint32(pairs[i] * multipliers[2 * band + 1]))
            key = (np.int64(first) << 32 | np.int64(second)) * 0x5851F42D4C957F2D >> 33
            bands[band, text] = key & 0x7FFFFFFF if weight >= LEAST_SHARED else -1


@kernel
def _link(band: Ints, first: int, table: Ints) -> None:
    """Replace the key of each text from `first` on with the last text before it with that key.

    Going backwards, the hash `table` holds each such key, and the text that waits for one, or −1.
    """
    for text in range(len(band) - 1, -1, -1):
        prefetch(table, 2 * (max(band[max(text - 16, 0)], 0) * len(table) >> 31))
        key, band[text] = band[text], -1
        if key >= 0:
            slot = key * len(table) >> 31
            while table[slot, 0] != key and table[slot, 0] >= 0:
                slot = slot + 1 if slot + 1 < len(table) else 0
            if table[slot, 1] >= 0:
                band[table[slot, 1]], table[slot, 1] = text, -1
            if text >= first:
                table[slot, 0], table[slot, 1] = key, text


@kernel
def _join_groups(
    start: int,
    stop: int,
    previous: Ints,
    offsets: Ints,
    ids: Ints,
    rows: Ints,
    earlier_offsets: Ints,
    earlier_ids: Ints,
    codes: Ints,
    slots: Ints,
    masks: Ints,
    carries: Ints,
    groups: Ints,
) -> None:
    """Put each text in the earliest group of its `previous` texts that it fits.

    A text that has one of the `rows` is read from that row of the earlier pieces.
    """
    own, other = np.empty(LONGEST, np.int32), np.empty(LONGEST, np.int32)
    proposed = np.empty(N_BANDS, np.int32)
    for text in range(start, stop):
        for band in range(N_BANDS):
            prefetch(groups, previous[band, min(text + 8, stop - 1)])
            proposed[band] = groups[previous[band, text] if previous[band, text] >= 0 else text]
        for group in proposed:  # most of the time goes in waiting for these
            if group < len(rows):
                prefetch(earlier_ids, earlier_offsets[rows[group]])
            else:
                prefetch(ids, offsets[group])
        first, n_own, own_weight = -1, 0, 0
        while groups[text] == text:
            tried, first = first, text
            for group in proposed:
                first = min(first, int(group) if group > tried else text)
            if first == text:
                break
            if not n_own:
                n_own, own_weight = _read(text, offsets, ids, codes, own)
                _mark(own, n_own, slots, masks)
            if first < len(rows):
                row: Any = np.int64(rows[first])
                n_other, weight = _read(row, earlier_offsets, earlier_ids, codes, other)
            else:
                n_other, weight = _read(first, offsets, ids, codes, other)
            needed, in_any_order = max(LEAST_SHARED, SHARED_PART * max(weight, own_weight)), 0
            for i in range(n_other):
                in_any_order += (slots[np.uint32(other[i])] > 0) << (other[i] & 1)
            if (
                in_any_order >= needed
                and _shared(other, n_other, slots, masks, own_weight, carries) >= needed
            ):
                groups[text] = first
        for i in range(n_own):
            slots[np.uint32(own[i])] = 0


@kernel
def _mark(words: Ints, n_words: int, slots: Ints, masks: Ints) -> None:
    """Give a text a row of bits, with two for a content word; `masks[:, slots[word]]` has a word's.

    `slots` must be 0 before.
    """
    bit = 0
    for i in range(n_words):
        word = np.uint32(words[i])
        slot = slots[word] = slots[word] if slots[word] else np.uint8(i + 1)
        for part in range(len(masks)):
            masks[part, i + 1] = 0
        last = bit + (words[i] & 1)
        masks[np.uint64(bit >> 6), slot] |= np.uint64(1 << (bit & 63))
        masks[np.uint64(last >> 6), slot] |= np.uint64(1 << (last & 63))
        bit = last + 1


@kernel
def _shared(words: Ints, n_words: int, slots: Ints, masks: Ints, n_bits: int, carries: Ints) -> int:
    """Return the weight of the heaviest common subsequence of `words` and the marked text.

    That is the length of the longest, if each content word is written twice. In a row of the usual
    table for it, each 0 of `flat` is a step up, and one addition gives the next row.
    """
    shared = 0
    for part in range((n_bits + 63) >> 6):
        flat = ~np.uint64(0)
        for i in range(n_words):
            mask = masks[part, slots[np.uint32(words[i])]]
            for row in range(2):
                matched = flat & mask
                total = flat + matched + (carries[2 * i + row] if part else np.uint64(0))
                carries[2 * i + row] = (matched | flat & ~total) >> np.uint64(63)
                flat, mask = total | flat ^ matched, mask * np.uint64(words[i] & 1)
        steps = ~flat
        while steps:
            steps, shared = steps & steps - np.uint64(1), shared + 1
    return shared
