"""A corpus without some of its posts, and without all that only they brought to it."""

from pathlib import Path

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Bools, Ints
from wadai.core.npy import ArrayWriter
from wadai.text.corpus import Corpus
from wadai.text.tokens import encode, offsets_of, take_rows

_BLOCK = 200_000  # texts


def write_kept(corpus: Corpus, keep: Bools, accounts: pl.Series, folder: Path) -> Corpus:
    """Write the corpus of the posts to `keep`, with texts, pieces, words and accounts renumbered.

    `accounts` names each account; those that it gives one name become one. Spellings are left for
    `build_corpus` to count again, as the commonest may have been a deleted post's.
    """
    folder.mkdir(parents=True)
    texts, pieces = _used(corpus.text[keep], corpus.n_texts), corpus.pieces
    words = _write_ids(
        corpus.offsets, corpus.words, texts, len(corpus.vocabulary), folder / "words"
    )
    held = _write_ids(pieces.offsets, pieces.ids, texts, len(pieces.table), folder / "piece_ids")
    pieces.table.filter(held).write_parquet(folder / "pieces.parquet")

    names, same = encode(accounts)
    account = np.append(same, np.int32(-1))[corpus.account[keep]]
    authors = _used(account[account >= 0], len(names))
    arrays: dict[str, Array] = {
        "offsets": offsets_of(np.diff(corpus.offsets)[texts]),
        "piece_offsets": offsets_of(np.diff(pieces.offsets)[texts]),
        "fingerprints": corpus.fingerprints[texts],
        "text": _numbers(texts)[corpus.text[keep]],
        "time": corpus.time[keep],
        "account": np.append(_numbers(authors), np.int32(-1))[account],
        "is_repost": corpus.is_repost[keep],
    }
    for name, array in arrays.items():
        with ArrayWriter(folder / f"{name}.npy", array.dtype) as file:
            file.add(array)
    lists = {"vocabulary": corpus.vocabulary.filter(words), "accounts": names.filter(authors)}
    for name, strings in lists.items():
        strings.to_frame(name).write_parquet(folder / f"{name}.parquet")
    return Corpus.open(folder)


def _write_ids(offsets: Ints, ids: Ints, texts: Bools, count: int, stem: Path) -> Bools:
    """Write the renumbered ids of some texts, and say which of the `count` ids they use."""
    blocks = np.array_split(np.flatnonzero(texts), 1 + len(texts) // _BLOCK)
    used = np.zeros(count, bool)
    for block in blocks:
        used[take_rows(offsets, ids, block)[1]] = True
    numbers = _numbers(used)
    with ArrayWriter(stem.with_suffix(".npy"), ids.dtype) as file:
        for block in blocks:
            file.add(numbers[take_rows(offsets, ids, block)[1]])
    return used


def _used(ids: Ints, count: int) -> Bools:
    used = np.zeros(count, bool)
    used[ids] = True
    return used


def _numbers(used: Bools) -> Ints:
    return np.cumsum(used, dtype=np.int32) - 1
