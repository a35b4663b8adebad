"""Groups of texts that are one text, give or take numbers, emoji, links or a few words.

A text is read as its words in order, function words too, without marks or anything with a digit.
It joins the earliest group whose first text it nearly repeats. Comparing with that text alone keeps
groups from drifting along chains of small changes, and from changing when texts are added.
MinHash bands over pairs of neighbouring words propose the few groups that are worth comparing.
"""

from itertools import pairwise

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints
from wadai.core.kernels import kernel
from wadai.core.workers import Workers
from wadai.text.corpus import Corpus
from wadai.text.pieces import INNER
from wadai.text.tokens import encode

# A content word weighs 2, and a function word or a hashtag 1. Near-copies have in common, in order:
LEAST_SHARED = 10  # Halved, "Earthquake in Tokyo" is a copy; doubled, one-line slogans are missed.
SHARED_PART = (
    0.7  # of the longer text. Two variants of a line, each with a word swapped, just pass.
)
N_BANDS = 8  # Halved, small groups of short texts fall apart; doubled, only the cost grows.
LONGEST = 128  # words of a text that are read
_BLOCK = 1 << 16  # texts
_MULTIPLIERS = np.random.SeedSequence(0).generate_state(2 * N_BANDS) | np.uint32(1)


def near_copies(corpus: Corpus, workers: Workers) -> Ints:
    """Return each distinct text's group of near-copies, numbered by the group's first text."""
    pieces, n_texts, known = corpus.pieces, corpus.n_texts, corpus.known_copies
    if len(known) == n_texts:
        return np.array(known)
    texts = pieces.offsets, pieces.ids, _word_codes(pieces.table)
    blocks = list(pairwise([*range(0, n_texts, _BLOCK), n_texts]))
    bands = np.empty((N_BANDS, n_texts), np.int32)
    workers.run(lambda block: _hash_bands(*block, *texts, _MULTIPLIERS, bands), blocks)
    n_slots = 1 << (3 * n_texts // 2).bit_length()
    workers.run(lambda band: _link(band.copy(), np.full(n_slots, -1, np.int32), band), bands)
    groups = np.arange(n_texts, dtype=np.int32)
    groups[: len(known)] = known
    uses = np.zeros(2 * len(pieces.table) + 2, np.uint8)
    for block in pairwise([*range(len(known), n_texts, _BLOCK), n_texts]):
        _join_groups(*block, *texts, bands, uses, groups)
    return groups


def is_distinctive(corpus: Corpus, texts: Ints) -> Bools:
    """Say which of some texts are long enough that two people would seldom both think of them."""
    pieces = corpus.pieces.take(texts)
    used, ids = np.unique(pieces.ids, return_inverse=True)
    codes = _word_codes(pieces.table[used])
    running = np.append(0, np.cumsum(((codes > 0) + (codes & 1))[ids]))
    return np.asarray(np.diff(running[pieces.offsets]) >= LEAST_SHARED)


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
        code = out[n_words] = codes[np.uint32(ids[place])]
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
def _link(keys: Ints, slots: Ints, previous: Ints) -> None:
    """Find the last text before each with its key, or −1. `slots` is an empty hash table."""
    for text in range(keys.size):
        if keys[text] >= 0:
            slot = keys[text] & (slots.size - 1)
            while slots[slot] >= 0 and keys[slots[slot]] != keys[text]:
                slot = (slot + 1) & (slots.size - 1)
            previous[text], slots[slot] = slots[slot], text


@kernel
def _join_groups(
    start: int,
    stop: int,
    offsets: Ints,
    ids: Ints,
    codes: Ints,
    previous: Ints,
    uses: Ints,
    groups: Ints,
) -> None:
    """Put each text in the earliest proposed group that it fits. `uses` is 0 before and after."""
    own, other = np.empty(LONGEST, np.int32), np.empty(LONGEST, np.int32)
    row, proposed = np.empty(LONGEST + 1, np.int32), np.empty(len(previous), np.int32)
    for text in range(start, stop):
        n_own = own_weight = 0
        for band in range(len(previous)):
            proposed[band] = groups[previous[band, text]] if previous[band, text] >= 0 else text
        first = -1
        while groups[text] == text:
            tried, first = first, text
            for group in proposed:
                first = min(first, int(group) if group > tried else text)
            if first == text:
                break
            if not n_own:
                n_own, own_weight = _read(text, offsets, ids, codes, own)
                for i in range(n_own):
                    uses[own[i]] = 1
            n_other, weight = _read(first, offsets, ids, codes, other)
            needed, in_any_order = max(LEAST_SHARED, SHARED_PART * max(weight, own_weight)), 0
            for i in range(n_other):
                in_any_order += uses[other[i]] * (1 + (other[i] & 1))
            if in_any_order >= needed and _shared(own[:n_own], other[:n_other], row) >= needed:
                groups[text] = first
        for i in range(n_own):
            uses[own[i]] = 0


@kernel
def _shared(one: Ints, other: Ints, row: Ints) -> int:
    """Return the weight of the heaviest common subsequence of two texts' words."""
    start, end, other_end, weight = 0, one.size, other.size, 0
    while start < min(end, other_end) and one[start] == other[start]:
        weight += 1 + (one[start] & 1)
        start += 1
    while start < min(end, other_end) and one[end - 1] == other[other_end - 1]:
        end, other_end = end - 1, other_end - 1
        weight += 1 + (one[end] & 1)
    for j in range(start, other_end + 1):
        row[j] = 0
    for i in range(start, end):
        diagonal = 0
        for j in range(start, other_end):
            matched = diagonal + 1 + (one[i] & 1) if one[i] == other[j] else 0
            diagonal = row[j + 1]
            row[j + 1] = max(matched, diagonal, row[j])
    return int(weight + row[other_end])
