"""Posts as arrays on disk: each distinct text's words, and each post's text, time and account."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from wadai.core import progress
from wadai.core.arrays import Array, Bools, Ints, Sparse
from wadai.core.errors import WadaiError
from wadai.core.npy import ArrayWriter, read_blocks
from wadai.core.workers import Workers
from wadai.text.numbering import Numbering, first_occurrences
from wadai.text.tasks import Slice, scan_part, split_slice
from wadai.text.tokenizer import Tokenizer, choose_map
from wadai.text.tokens import take_rows

_ARRAYS = {
    "offsets": np.int64,
    "words": np.int32,
    "fingerprints": np.uint64,
    "text": np.int32,
    "time": np.int64,
    "account": np.int32,
    "is_repost": np.bool_,
}
_NAMES = ("vocabulary", "accounts")


@dataclass(frozen=True, eq=False)
class Corpus:
    """Read-only, memory-mapped arrays. No id changes when posts are added.

    Posts that differ only in URLs, mentions or the repost marker share one distinct text. Texts,
    words and accounts are numbered by first appearance.
    """

    folder: Path
    vocabulary: pl.Series  # a word's id is its position
    offsets: Ints  # distinct text i has the words words[offsets[i]:offsets[i + 1]]
    words: Ints
    fingerprints: Ints  # a hash of each distinct text, by which later copies are recognised
    text: Ints  # each post's distinct text
    time: Ints  # microseconds, UTC
    account: Ints  # −1 if unknown
    is_repost: Bools
    accounts: pl.Series  # an account's id is its position

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Open a corpus and check it, since kernels trust its ids."""
        try:
            corpus = cls._unchecked(Path(folder))
            corpus._check()
        except (OSError, ValueError, EOFError, pl.exceptions.PolarsError) as error:
            raise WadaiError(
                f"The words in {folder} are missing or damaged; run the analysis again."
            ) from error
        return corpus

    @property
    def n_texts(self) -> int:
        return len(self.offsets) - 1

    @property
    def spellings(self) -> pl.Series:
        """Each word of the vocabulary as it is shown to people."""
        return self.vocabulary

    @property
    def n_posts(self) -> int:
        return len(self.text)

    def counts(self, texts: Ints, columns: Ints | None = None) -> Sparse:
        """Count the words of some distinct texts. `columns` gives each word's column, or −1."""
        from scipy import sparse

        from wadai.core.matrices import canonical

        offsets, words = take_rows(self.offsets, self.words, np.asarray(texts, np.int64))
        width = len(self.vocabulary)
        if columns is not None:
            words, width = columns[words], int(columns.max(initial=-1)) + 1
            kept = np.flatnonzero(words >= 0)
            offsets, words = np.searchsorted(kept, offsets), words[kept]
        cells = np.ones(len(words), np.float32), words, offsets
        return canonical(sparse.csr_array(cells, shape=(len(offsets) - 1, width)))

    def __reduce__(self) -> tuple[object, ...]:
        # A worker that shares the file system maps the files, rather than receive a copy.
        return self._unchecked, (self.folder.resolve(),)

    @classmethod
    def _unchecked(cls, folder: Path) -> Self:
        fields: dict[str, Any] = {}
        for name in _ARRAYS:
            fields[name] = np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
        for name in _NAMES:
            fields[name] = pl.read_parquet((folder / f"{name}.parquet").read_bytes())[name]
        return cls(folder, **fields)

    def _check(self) -> None:
        def within(name: str, low: int, high: int) -> bool:
            blocks = read_blocks(self.folder / f"{name}.npy")
            return all(low <= block.min() and block.max() < high for block in blocks)

        arrays = [(getattr(self, name), dtype) for name, dtype in _ARRAYS.items()]
        names = self.vocabulary, self.accounts
        if not (
            all(array.dtype == dtype and array.ndim == 1 for array, dtype in arrays)
            and all(column.dtype == pl.String and not column.has_nulls() for column in names)
            and len(self.text) == len(self.time) == len(self.account) == len(self.is_repost)
            and len(self.fingerprints) == self.n_texts
            and (self.offsets[0], self.offsets[-1]) == (0, len(self.words))
            and (self.offsets[1:] >= self.offsets[:-1]).all()
            and within("words", 0, len(self.vocabulary))
            and within("text", 0, self.n_texts)
            and within("account", -1, len(self.accounts))
        ):
            raise ValueError("the sizes or ids of the arrays disagree")


def build_corpus(
    parts: Sequence[Path],
    tokenizer: Tokenizer,
    workers: Workers,
    folder: Path,
    previous: Corpus | None = None,
) -> Corpus:
    """Write the corpus of `previous`, if any, and then of the posts in `parts`, into `folder`."""
    tokenizer = Tokenizer(**tokenizer.settings)  # bad settings fail here, not in a worker
    folder.mkdir(parents=True, exist_ok=True)
    if previous and folder.samefile(previous.folder):
        raise WadaiError("A corpus cannot be extended in place; give a new folder.")
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(ArrayWriter(folder / f"{name}.npy", dtype))
            for name, dtype in _ARRAYS.items()
        }
        if previous:
            for name, file in files.items():
                for block in read_blocks(previous.folder / f"{name}.npy"):
                    file.add(block)
        else:
            files["offsets"].add(np.zeros(1))
        accounts = Numbering(previous.accounts if previous else None)
        vocabulary = Numbering(previous.vocabulary if previous else None)

        slices, japanese_bytes = _write_posts(parts, workers, previous, accounts, files)
        n_texts = sum(len(piece.rows) for piece in slices)
        mapper = choose_map(workers, japanese_bytes)
        with progress.task("Finding words", n_texts) as advance:
            for tokens in mapper(partial(split_slice, tokenizer), slices):
                files["offsets"].add(tokens.offsets[1:] + files["words"].length)
                files["words"].add(vocabulary.number(tokens.strings)[tokens.ids])
                advance(len(tokens.offsets) - 1)
    for name, numbering in zip(_NAMES, (vocabulary, accounts), strict=True):
        numbering.names.to_frame(name).write_parquet(folder / f"{name}.parquet")
    return Corpus.open(folder)


def _write_posts(
    parts: Sequence[Path],
    workers: Workers,
    previous: Corpus | None,
    accounts: Numbering,
    files: dict[str, ArrayWriter],
) -> tuple[list[Slice], float]:
    """Write the arrays about posts. Return where the new texts are, and their bytes of Japanese."""
    # Polars may change its hash. The worst that follows is an old text stored a second time.
    hashes: list[Array] = [previous.fingerprints if previous else np.zeros(0, np.uint64)]
    mean_texts = []
    with progress.task("Finding copies", len(parts)) as advance:
        for scan in workers.map(scan_part, parts):
            hashes.append(scan.fingerprints)
            mean_texts.append(scan.mean_text)
            files["time"].add(scan.time)
            files["is_repost"].add(scan.is_repost)
            files["account"].add(np.append(accounts.number(scan.users), -1)[scan.user])
            advance(1)
    bounds = np.cumsum([len(block) for block in hashes]).tolist()
    keys = np.concatenate(hashes)
    del hashes
    first = first_occurrences(keys, workers)

    ids = np.arange(len(keys), dtype=np.int32)
    n_texts, japanese_bytes = bounds[0], 0.0
    slices = []
    for part, mean, (start, stop) in zip(parts, mean_texts, pairwise(bounds), strict=True):
        rows = np.flatnonzero(first[start:stop] == ids[start:stop]).astype(np.int32)
        ids[start:stop][rows] = np.arange(n_texts, n_texts + len(rows))
        files["text"].add(ids[first[start:stop]])
        files["fingerprints"].add(keys[start:stop][rows])
        if len(rows):
            n_chunks = -(-len(rows) // mean.in_chunk)
            slices += [Slice(part, some) for some in np.array_split(rows, n_chunks)]
        n_texts += len(rows)
        japanese_bytes += mean.japanese_bytes * len(rows)
    return slices, japanese_bytes
