"""The compiled files of ipadic, MeCab's dictionary of Japanese, as mapped arrays."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wadai.core.arrays import Array, Ints

_HEADER = 72  # bytes; the sizes of the three sections are its seventh to ninth numbers
_CELL = np.dtype([("base", "<i4"), ("check", "<i4")])
_ENTRY = np.dtype(
    [
        ("left", "<u2"),
        ("right", "<u2"),
        ("pos", "<u2"),
        ("cost", "<i2"),
        ("features", "<u4"),
        ("unused", "<u4"),
    ]
)


class Lexicon(NamedTuple):
    trie: Array  # a double array over the words' bytes
    entries: Array
    features: Array  # bytes

    def look_up(self, key: bytes) -> int:
        """Return the first entry of a key that is there, times 256, plus how many it has."""
        state = self.trie["base"][0]
        for byte in key:
            state = self.trie["base"][state + byte + 1]
        return int(~self.trie["base"][state])

    def base_forms(self, entries: Ints) -> list[str]:
        starts = self.entries["features"][entries].tolist()
        features = self.features.data
        return [bytes(features[i : i + 255]).split(b",", 7)[6].decode() for i in starts]


class Dictionary(NamedTuple):
    known: Lexicon
    unknown: Lexicon
    unknown_of_kind: Ints  # the entries for each kind of character, as `look_up` gives them
    characters: Ints
    connection: Ints  # the cost of a word's left context after another's right context


@cache
def open_dictionary() -> Dictionary:
    import ipadic

    known, unknown, table, matrix = (
        np.asarray(np.memmap(Path(ipadic.DICDIR, name), np.uint8, "r"))
        for name in ("sys.dic", "unk.dic", "char.bin", "matrix.bin")
    )
    names_end = 4 + 32 * int(table[:4].view("<u4")[0])
    kinds = list(map(_lexicon(unknown).look_up, table[4:names_end].view("S32")))
    costs = matrix.view("<i2")
    return Dictionary(
        _lexicon(known),
        _lexicon(unknown),
        np.array(kinds, np.int64),
        table[names_end:].view("<u4"),
        costs[2:].reshape(costs[1], costs[0]),
    )


def _lexicon(file: Array) -> Lexicon:
    sizes = file[24:32].view("<u4").tolist()
    trie, entries, features = np.split(file[_HEADER:], np.cumsum(sizes))
    return Lexicon(trie.view(_CELL), entries.view(_ENTRY), features)
