"""The loops over every byte, or every piece, of the texts."""

import numpy as np
from numpy.typing import DTypeLike

from wadai.core.arrays import Array, Ints
from wadai.core.kernels import kernel

_MOST_PATHS = 64  # one for each way to divide the same pieces into atoms; two is rare
_BASIS, _PRIME = -0x340D631B7BDDDCDB, 0x100000001B3  # of the FNV hash
_CLOSING = sum(1 << mark for mark in b".,!?:;")


def frozen(array: Array, dtype: DTypeLike) -> Array:
    """Return a read-only view, as mapped arrays are, so that a kernel is compiled only once."""
    view = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


@kernel
def find_runs(
    offsets: Ints,
    ids: Ints,
    rows: Ints,
    first_step: Ints,
    later_steps: Ints,
    keys: Ints,
    actions: Ints,
    found: Ints,
) -> int:
    """Run an automaton from each piece of `rows`; return the number of phrases that it ends.

    Step s applies in state `keys[s] // width` to piece `keys[s] % width`. It leads to the state
    `actions[s]`, or ends the phrase `~actions[s]`. `keys` ascend, and end with a sentinel. A key's
    first step is in `first_step` for state 0, and else in the hash table `later_steps`.
    `found` gets (phrase, start, stop, place in `rows`) for as many as it has room for.
    """
    width, n_found = len(first_step), 0
    waiting = np.empty((_MOST_PATHS, 2), np.int64)
    for place in range(len(rows)):
        end = offsets[rows[place] + 1]
        for start in range(offsets[rows[place]], end):
            step = int(first_step[np.uint32(ids[np.uint64(start)])])
            if step < 0:
                continue
            key, stop, n_waiting = keys[step], start + 1, 0
            while True:
                while keys[step] == key:
                    if actions[step] < 0:
                        if n_found < len(found):
                            found[n_found, 0], found[n_found, 1] = ~actions[step], start
                            found[n_found, 2], found[n_found, 3] = stop, place
                        n_found += 1
                    elif stop < end and n_waiting < _MOST_PATHS:
                        waiting[n_waiting, 0] = actions[step] * width + ids[stop]
                        waiting[n_waiting, 1] = stop + 1
                        n_waiting += 1
                    step += 1
                if n_waiting == 0:
                    break
                n_waiting -= 1
                key, stop = waiting[n_waiting, 0], waiting[n_waiting, 1]
                step = max(later_steps[_slot(later_steps, keys, np.int64(key))] - 1, 0)
    return n_found


@kernel
def index_keys(slots: Ints, keys: Ints) -> None:
    """Make a hash table of some keys. Of equal ones it finds the first."""
    for place in range(len(keys) - 1, -1, -1):
        slots[_slot(slots, keys, keys[place])] = place + 1


@kernel
def put_names_in(
    offsets: Ints,
    ids: Ints,
    standing: Array,
    heads: Ints,
    runs: Ints,
    bounds: Ints,
    words: Ints,
    uses: Ints,
) -> None:
    """Write each row's `words` and count their `uses`: its pieces, and its names before them.

    A piece's `standing` is 0 if it is no word, 1 if it is one only outside names, and else 2.
    It is 3 if the word is a compound that has `heads[piece]` beside it.
    `runs` has a name's word, start and stop, in order of place, and ends with a sentinel.
    """
    n_words, run, reach = 0, 0, 0
    for row in range(len(offsets) - 1):
        for place in range(offsets[row], offsets[row + 1]):
            if place == runs[run, 1]:
                words[n_words], reach = runs[run, 0], runs[run, 2]
                n_words, run = n_words + 1, run + 1
            piece = np.uint32(ids[np.uint64(place)])
            words[np.uint64(n_words)] = piece
            n_words += standing[piece] > (place < reach)
            if standing[piece] == 3:
                words[n_words], n_words = heads[piece], n_words + 1
        bounds[row + 1] = n_words
    for i in range(n_words):
        uses[np.uint32(words[i])] += 1


@kernel
def count_items(starts: Ints, stops: Ints, rows: Ints, groups: Ints, offsets: Ints) -> None:
    """Write where each group starts, if `rows[groups[i]:groups[i + 1]]` give it their items."""
    total = 0
    for group in range(len(groups) - 1):
        for i in range(groups[group], groups[group + 1]):
            row = np.uint32(rows[np.uint64(i)])
            total += stops[row] - starts[row]
        offsets[group + 1] = total


@kernel
def copy_items(starts: Ints, stops: Ints, rows: Ints, items: Array, taken: Array) -> None:
    """Write each `items[starts[row]:stops[row]]` in turn."""
    n_taken = 0
    for i in range(len(rows)):
        place, stop = starts[np.uint32(rows[i])], stops[np.uint32(rows[i])]
        while place < stop:
            taken[np.uint64(n_taken)] = items[np.uint64(place)]
            place, n_taken = place + 1, n_taken + 1


@kernel
def number_by_first_use(ids: Ints, numbers: Ints, used: Ints, renumbered: Ints) -> int:
    """List in `used` the ids whose `numbers` are still −1, and number them in that order."""
    n_used = 0
    for i in range(len(ids)):
        old = np.uint32(ids[i])
        if numbers[old] < 0:
            numbers[old], used[n_used] = n_used, old
            n_used += 1
        renumbered[i] = numbers[old]
    return n_used


@kernel
def _slot(slots: Ints, keys: Ints, key: np.int64) -> np.uint64:
    """Return where `key` is or would go in a hash table, whose slots hold 1 + a place in `keys`."""
    last = np.uint64(len(slots) - 1)
    slot = np.uint64(key * 0x2545F4914F6CDD1D >> 32) & last
    while slots[slot] and keys[np.uint32(slots[slot] - 1)] != key:
        slot = (slot + np.uint64(1)) & last
    return slot


@kernel
def number_keys(
    wanted: Ints, start: int, slots: Ints, keys: Ints, n_keys: int, numbers: Ints, firsts: Ints
) -> tuple[int, int]:
    """Find or add the `wanted` keys, until `keys` is full. Return how far it came, and `n_keys`."""
    n_new = 0
    for i in range(start, len(wanted)):
        key = wanted[np.uint64(i)]
        slot = _slot(slots, keys, key)
        if not slots[slot]:
            if n_keys == len(keys):
                return i, n_keys
            keys[n_keys], firsts[n_new], slots[slot] = key, i, n_keys + 1
            n_keys, n_new = n_keys + 1, n_new + 1
        numbers[np.uint64(i)] = slots[slot] - 1
    return len(wanted), n_keys


@kernel
def split_at_spaces(simplify: bool, text: Array, offsets: Ints, bounds: Ints, found: Ints) -> None:
    """Find the strings between spaces or controls, for `cut_bytes`. A key is a 64-bit hash.

    To `simplify` is to read `Rain,` as `rain` and `,`. The detail of such a word is 1.
    """
    n_strings = 0
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        while start < end:
            byte = np.int64(text[np.uint64(start)])
            if byte <= 32:
                start += 1
                continue
            stop, key, is_simple = start + 1, (_BASIS ^ byte) * _PRIME, False
            if simplify and 97 <= byte | 32 <= 122:
                key = (_BASIS ^ (byte | 32)) * _PRIME
                while stop < end and 97 <= text[np.uint64(stop)] <= 122:
                    key, stop = (key ^ text[np.uint64(stop)]) * _PRIME, stop + 1
                after = stop + (stop < end and text[stop] < 64 and _CLOSING >> text[stop] & 1 > 0)
                is_simple = after == end or text[np.uint64(after)] <= 32
                if not is_simple:
                    stop, key = start + 1, (_BASIS ^ byte) * _PRIME
            while not is_simple and stop < end and text[np.uint64(stop)] > 32:
                key, stop = (key ^ text[np.uint64(stop)]) * _PRIME, stop + 1
            at = np.uint64(n_strings)
            found[at, 0], found[at, 1], found[at, 2], found[at, 3] = key, is_simple, start, stop
            n_strings, start = n_strings + 1, stop
        bounds[row + 1] = n_strings
