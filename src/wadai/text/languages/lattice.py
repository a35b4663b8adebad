"""MeCab's analysis, as kernels over MeCab's dictionary files.

A node is a word that may start at some place. It keeps the cheapest path that leads to it: the
sum of its words' costs, and of the costs of each pair of neighbours. MeCab's own bindings hold the
GIL, and give strings that must be parsed again; this gives the same morphemes, on any thread.
"""

import numpy as np

from wadai.core.arrays import Array, Ints
from wadai.core.kernels import kernel

# Node 0 starts the text, and also ends each list of the nodes that stop at one place.
NODE = np.dtype(
    [("total", "i8"), ("entry", "i4")]
    + [(name, "u4") for name in ("right", "start", "stop", "before", "next")]
)
PLACE = np.dtype([("byte", "u4"), ("kind", "u4"), ("last_ending", "u4")])
MOST_AT_A_PLACE = 1 << 12  # nodes that start or stop at one character
_LONGEST_RUN = 25  # characters of one kind that may be one unknown word
_KINDS = (1 << 18) - 1  # a character's first bits. Then: main kind, length, group, invoke


@kernel
def best_paths(
    text: Array,
    offsets: Ints,
    trie: Array,
    entries: Array,
    unknown: Array,
    unknown_of_kind: Ints,
    characters: Ints,
    connection: Ints,
    places: Array,
    nodes: Array,
    near: Ints,
    bounds: Ints,
    found: Ints,
) -> bool:
    """Write the cheapest path through each text into `found`, as (key, entry, start, stop).

    Text i is the UTF-8 `text[offsets[i]:offsets[i + 1]]`, and its path is
    `found[bounds[i]:bounds[i + 1]]`. An entry below zero is `unknown[~entry]`. Morphemes with one
    entry and spelling share a key. `places`, `nodes` and the three rows of `near` are working
    space. Return False if `nodes` is too small.
    """
    totals, rights, starters = near[0], near[1], near[2]
    space, n_found = characters[32] & _KINDS, 0
    for row in range(len(offsets) - 1):
        length, byte = 0, offsets[row]
        while byte < offsets[row + 1]:
            code, size = np.int64(text[byte]), 1
            if code >= 0xF0:
                code, size = np.int64(0), 4
            elif code >= 0xE0:
                code = (code & 15) << 12 | (text[byte + 1] & 63) << 6 | text[byte + 2] & 63
                size = 3
            elif code >= 0x80:
                code, size = (code & 31) << 6 | text[byte + 1] & 63, 2
            here = places[length]
            here["byte"], here["last_ending"] = byte, 0
            here["kind"] = characters[code if code < len(characters) else 0]
            length, byte = length + 1, byte + size
        places[length]["byte"], places[length]["last_ending"] = byte, 0
        n_nodes, best = 1, 0

        for place in range(length + 1):
            ender, n_enders = places[place]["last_ending"], 0
            if place == 0:
                totals[0], rights[0], n_enders = 0, 0, 1
            while ender:
                # The node is in the low bits, so that of equal totals the latest wins, as in MeCab.
                node = nodes[ender]
                totals[n_enders], rights[n_enders] = (node["total"] << 28) - ender, node["right"]
                n_enders, ender = n_enders + 1, node["next"]
            if n_enders == 0:
                continue
            start = place
            while start < length and places[start]["kind"] & space:
                start += 1

            # A starter is its entry, and in the low bits its length.
            n_starters, state = 0, trie[0]["base"]
            for stop in range(start + 1, length + 1):
                for byte in range(places[stop - 1]["byte"], places[stop]["byte"]):
                    cell = trie[np.uint64(state + text[np.uint64(byte)] + 1)]
                    state = cell["base"] if cell["check"] == state else -1
                    if state < 0:
                        break
                if state < 0:
                    break
                cell = trie[np.uint64(state)]
                if cell["check"] == state and cell["base"] < 0:
                    value = ~cell["base"]
                    for entry in range(value >> 8, (value >> 8) + (value & 255)):
                        starters[np.uint64(n_starters)] = entry << 16 | stop - start
                        n_starters += 1
            if start == length:
                starters[0], n_starters = 0, 1  # the end of the text
            elif n_starters == 0 or places[start]["kind"] >> 31:
                kind, run, size = places[start]["kind"], 0, 0
                if kind >> 30 & 1:
                    run, most = 1, min(length - start, _LONGEST_RUN + 1)
                    while run < most and (
                        places[start + run]["kind"] & places[start + run - 1]["kind"] & _KINDS
                    ):
                        run += 1
                longest, value = kind >> 26 & 15, unknown_of_kind[kind >> 18 & 255]
                for turn in range(longest + 2):  # the whole run, each length, and a last resort
                    if turn == 0:
                        size = run if run <= _LONGEST_RUN else 0
                    elif turn > longest:
                        size = int(n_starters == 0)
                    elif turn > 1 and not (
                        size
                        and start + size < length
                        and kind & places[start + size]["kind"] & _KINDS
                    ):
                        size = 0
                    else:
                        size = turn if turn != run else 0
                    for entry in range(value >> 8, (value >> 8) + (value & 255) * (size > 0)):
                        starters[np.uint64(n_starters)] = ~entry << 16 | size
                        n_starters += 1

            if n_nodes + n_starters > len(nodes):
                return False
            for starter in range(n_starters - 1, -1, -1):
                entry, size = (
                    starters[np.uint64(starter)] >> 16,
                    starters[np.uint64(starter)] & 0xFFFF,
                )
                word = entries[np.uint64(entry)] if entry >= 0 else unknown[np.uint64(~entry)]
                left, least = np.uint64(word["left"] if size else 0), 1 << 62
                for k in range(n_enders):
                    least = min(least, totals[k] + (connection[left, np.uint64(rights[k])] << 28))
                best = -least & (1 << 28) - 1
                if size:
                    node, end = nodes[np.uint64(n_nodes)], places[np.uint64(start + size)]
                    node["total"], node["before"] = (least + best >> 28) + word["cost"], best
                    node["entry"], node["right"] = entry, word["right"]
                    node["start"], node["stop"] = start, start + size
                    node["next"], end["last_ending"] = end["last_ending"], n_nodes
                    n_nodes += 1

        last = best
        while last:
            last, n_found = nodes[last]["before"], n_found + 1
        bounds[row + 1] = n_found
        for at in range(n_found - 1, bounds[row] - 1, -1):
            node = nodes[best]
            key = found[at, 1] = node["entry"]
            found[at, 2], found[at, 3] = places[node["start"]]["byte"], places[node["stop"]]["byte"]
            if key < 0:
                for byte in range(found[at, 2], found[at, 3]):
                    key = key * 0x100000001B3 ^ text[byte]
            found[at, 0], best = key, node["before"]
    return True
