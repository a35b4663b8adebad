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
    """Write the corpus of the posts to `keep`. Texts, words and accounts are numbered anew.

    `accounts` names each account; those that it gives one name become one.
    """
    folder.mkdir(parents=True)
    texts = _used(corpus.text[keep], corpus.n_texts)
    blocks = np.array_split(np.flatnonzero(texts), 1 + corpus.n_texts // _BLOCK)
    words = np.zeros(len(corpus.vocabulary), bool)
    for block in blocks:
        words[take_rows(corpus.offsets, corpus.words, block)[1]] = True
    with ArrayWriter(folder / "words.npy", corpus.words.dtype) as file:
        numbers = _numbers(words)
        for block in blocks:
            file.add(numbers[take_rows(corpus.offsets, corpus.words, block)[1]])

    names, same = encode(accounts)
    account = np.append(same, np.int32(-1))[corpus.account[keep]]
    authors = _used(account[account >= 0], len(names))
    arrays: dict[str, Array] = {
        "offsets": offsets_of(np.diff(corpus.offsets)[texts]),
        "fingerprints": corpus.fingerprints[texts],
        "text": _numbers(texts)[corpus.text[keep]],
        "time": corpus.time[keep],
        "account": np.append(_numbers(authors), -1)[account],
        "is_repost": corpus.is_repost[keep],
    }
    for name, array in arrays.items():
        with ArrayWriter(folder / f"{name}.npy", getattr(corpus, name).dtype) as file:
            file.add(array)
    lists = {"vocabulary": corpus.vocabulary.filter(words), "accounts": names.filter(authors)}
    for name, strings in lists.items():
        strings.to_frame(name).write_parquet(folder / f"{name}.parquet")
    return Corpus.open(folder)


def _used(ids: Ints, count: int) -> Bools:
    used = np.zeros(count, bool)
    used[ids] = True
    return used


def _numbers(used: Bools) -> Ints:
    return np.cumsum(used, dtype=np.int32) - 1
