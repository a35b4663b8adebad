"""Posts as arrays on disk: each distinct text's words, and each post's text, time and account."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl

from wadai.core import progress
from wadai.core.arrays import Array, Bools, Ints, Sparse
from wadai.core.beside import beside
from wadai.core.errors import WadaiError
from wadai.core.npy import ArrayWriter, read_blocks, read_mapped, release
from wadai.core.parquet import count_rows
from wadai.core.workers import Workers
from wadai.text.near_copies import group_texts
from wadai.text.numbering import KeyNumbering, Numbering
from wadai.text.pieces import OPAQUE, SCHEMA, Pieces, pack, piece_table, unpack
from wadai.text.tasks import Slice, cut_packed, scan_part
from wadai.text.tokenizer import Mapper, Tokenizer, choose_map
from wadai.text.tokens import take_rows
from wadai.text.vocabulary import Learnt, Vocabulary, WordChooser, count_teaching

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
_PIECES = {"piece_offsets": np.int64, "piece_ids": np.int32}
_PARTS = pl.Schema({"name": pl.Int32, "part": pl.Int32})
_LEARNT = ("learnt_names", "learnt_pieces")
_COPIES = "near_copies.npy"
_WORDS = ("offsets", "words")  # made anew from the pieces whenever names are learnt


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

    @cached_property
    def spellings(self) -> pl.Series:
        """Each word of the vocabulary as people most often wrote it, with _ for a space."""
        path = self.folder / "spellings.parquet"
        return pl.read_parquet(path.read_bytes())["spellings"] if path.exists() else self.vocabulary

    @cached_property
    def parts(self) -> pl.DataFrame:
        """The ids of each learnt `name` and of each `part` that its texts hold as a word too."""
        path = self.folder / "parts.parquet"
        return pl.read_parquet(path.read_bytes()) if path.exists() else _PARTS.to_frame()

    @cached_property
    def is_joined(self) -> Bools:
        """Which words are names that only repeat their `parts`, and so are no further evidence."""
        return np.bincount(self.parts["name"].to_numpy(), minlength=len(self.vocabulary)) > 0

    @cached_property
    def pieces(self) -> Pieces:
        """Each distinct text's pieces. The first version stored its words alone."""
        path = self.folder / "pieces.parquet"
        if not path.exists():
            table = piece_table(self.vocabulary, self.vocabulary, OPAQUE)
            return Pieces(table, self.offsets, self.words)
        return Pieces(pl.read_parquet(path.read_bytes()), *_mapped(self.folder, _PIECES))

    @property
    def known_copies(self) -> Ints:
        """Each text's group of near-copies; none from the first version, or just after erasing."""
        path = self.folder / _COPIES
        return np.load(path) if path.exists() else np.zeros(0, np.int32)

    @property
    def learnt(self) -> Learnt | None:
        """What the words were chosen by; None from the first version, or just after erasing."""
        paths = [self.folder / f"{name}.parquet" for name in _LEARNT]
        if not all(path.exists() for path in paths):
            return None
        return Learnt(*(pl.read_parquet(path.read_bytes()) for path in paths))

    def spell(self, words: pl.Series) -> pl.Series:
        """Return the spellings of some words of the vocabulary. Other strings stay as they are."""
        return words.replace(self.vocabulary, self.spellings)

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
        fields: dict[str, Any] = dict(zip(_ARRAYS, _mapped(folder, _ARRAYS), strict=True))
        for name in _NAMES:
            fields[name] = pl.read_parquet((folder / f"{name}.parquet").read_bytes())[name]
        return cls(folder, **fields)

    def _check(self) -> None:
        def within(name: str, low: int, high: int) -> bool:
            path = self.folder / f"{name}.npy"
            return all(low <= block.min() and block.max() < high for block in read_blocks(path))

        def spans(offsets: Ints, items: Ints) -> bool:
            ends = len(offsets) == self.n_texts + 1 and (offsets[0], offsets[-1]) == (0, len(items))
            return bool(ends and (offsets[1:] >= offsets[:-1]).all())

        arrays = [(getattr(self, name), dtype) for name, dtype in _ARRAYS.items()]
        names, pieces = (self.vocabulary, self.spellings, self.accounts), self.pieces
        copies = self.known_copies
        arrays += [
            (copies, np.int32),
            *zip((pieces.offsets, pieces.ids), _PIECES.values(), strict=True),
        ]
        if not (
            all(array.dtype == dtype and array.ndim == 1 for array, dtype in arrays)
            and all(column.dtype == pl.String and not column.has_nulls() for column in names)
            and len(self.text) == len(self.time) == len(self.account) == len(self.is_repost)
            and len(self.fingerprints) == self.n_texts
            and len(self.spellings) == len(self.vocabulary)
            and self.parts.schema == _PARTS
            and np.isin(self.parts.to_numpy(), np.arange(len(self.vocabulary))).all()
            and spans(self.offsets, self.words)
            and spans(pieces.offsets, pieces.ids)
            and pieces.table.schema == SCHEMA
            and (pieces.ids is self.words or within("piece_ids", 0, len(pieces.table)))
            and len(copies) <= self.n_texts
            and (copies.view(np.uint32) <= np.arange(len(copies), dtype=np.uint32)).all()
            and within("words", 0, len(self.vocabulary))
            and within("text", 0, self.n_texts)
            and within("account", -1, len(self.accounts))
        ):
            raise ValueError("the sizes or ids of the arrays disagree")
        release(self.offsets, pieces.offsets)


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
    table = _write_pieces(parts, tokenizer, workers, folder, previous)
    # Each step lets go of the pages that it has read, so each has a mapping of its own.
    pieces, same = (Pieces(table, *_mapped(folder, _PIECES)) for _ in range(2))
    known = previous.known_copies if previous else np.zeros(0, np.int32)
    copies = beside(workers.here, group_texts, same, known, workers.here)
    _write_words(pieces, tokenizer, workers.here, folder, previous)
    with ArrayWriter(folder / _COPIES, np.int32) as file:
        file.add(copies())
    return Corpus._unchecked(folder)


def _write_pieces(
    parts: Sequence[Path],
    tokenizer: Tokenizer,
    workers: Workers,
    folder: Path,
    previous: Corpus | None,
) -> pl.DataFrame:
    """Write the posts' arrays, and the pieces of the texts that are new. Return their table."""
    n_posts = sum(map(count_rows, parts))
    known = Numbering(pack(previous.pieces.table) if previous else None)
    accounts = Numbering(previous.accounts if previous else None)
    # Polars may change its hash. The worst that follows is an old text stored a second time.
    texts = KeyNumbering(previous.fingerprints if previous else np.zeros(0, np.uint64), n_posts)

    def new_texts() -> Iterator[tuple[Mapper, Slice]]:
        for posts in workers.map(partial(scan_part, tokenizer), parts):
            text, firsts = texts.number(posts.fingerprints)
            files["text"].add(text)
            files["fingerprints"].add(posts.fingerprints[firsts])
            files["time"].add(posts.time)
            files["is_repost"].add(posts.is_repost)
            files["account"].add(np.append(accounts.number(posts.users), -1)[posts.user])
            advance(len(text) - len(firsts))
            mapper = choose_map(workers, posts.mean_text.locking_bytes * n_posts)
            n_chunks = -(-len(firsts) // posts.mean_text.chunk_size(n_posts))
            for rows in np.array_split(firsts, n_chunks) if n_chunks else ():
                yield mapper, replace(posts.whole, rows=rows)

    names = [name for name in _ARRAYS | _PIECES if name not in _WORDS]
    with (
        _writing(names, folder, previous, workers.here) as files,
        progress.task("Finding words", n_posts) as advance,
    ):
        for mapper, chunks in groupby(new_texts(), itemgetter(0)):
            for cut in mapper(partial(cut_packed, tokenizer), map(itemgetter(1), chunks)):
                files["piece_offsets"].add(cut.offsets[1:] + files["piece_ids"].length)
                files["piece_ids"].add(known.number(cut.strings).take(cut.ids))
                advance(len(cut.offsets) - 1)
    table = unpack(known.names)
    _save(table, folder / "pieces")
    _save(accounts.names.to_frame("accounts"), folder / "accounts")
    return table


def _write_words(
    pieces: Pieces, tokenizer: Tokenizer, workers: Workers, folder: Path, previous: Corpus | None
) -> None:
    """Write the words of the new texts, or of all if names must be learnt again."""
    learnt, kept = None, None
    if previous and count_teaching(previous.pieces) == count_teaching(pieces):
        learnt = previous.learnt
        kept = previous if learnt else None
    start = kept.n_texts if kept else 0
    with (
        progress.task("Learning names", pieces.n_rows - start) as advance,
        _writing(_WORDS, folder, kept, workers) as files,
    ):
        chooser = WordChooser(pieces, tokenizer, learnt)
        vocabulary = Vocabulary(chooser, previous.vocabulary if previous else None)
        for chosen in workers.map(chooser, pieces.blocks(start)):
            files["offsets"].add(chosen.offsets[1:] + files["words"].length)
            files["words"].add(vocabulary.number(chosen))
            advance(len(chosen.offsets) - 1)
    _save(vocabulary.parts, folder / "parts")
    for name, column in ("vocabulary", vocabulary.words), ("spellings", vocabulary.spellings):
        _save(column.to_frame(name), folder / name)
    for name, table in zip(_LEARNT, vocabulary.learnt, strict=True):
        _save(table, folder / name)


@contextmanager
def _writing(
    names: Sequence[str], folder: Path, previous: Corpus | None, workers: Workers
) -> Iterator[dict[str, ArrayWriter]]:
    """Yield the files of some arrays, which begin with those of `previous`."""
    has_pieces = previous and previous.pieces.ids is not previous.words
    stand_ins = {} if has_pieces else dict(zip(_PIECES, _WORDS, strict=True))

    def begin(name: str) -> ArrayWriter:
        after = previous.folder / f"{stand_ins.get(name, name)}.npy" if previous else None
        file = ArrayWriter(folder / f"{name}.npy", (_ARRAYS | _PIECES)[name], after)
        if name.endswith("offsets") and not previous:
            file.add(np.zeros(1))
        return file

    with ExitStack() as stack:
        yield dict(zip(names, map(stack.enter_context, workers.map(begin, names)), strict=True))


def _save(table: pl.DataFrame, stem: Path) -> None:
    table.write_parquet(stem.with_suffix(".parquet"), compression="lz4", statistics=False)


def _mapped(folder: Path, names: Iterable[str]) -> list[Array]:
    return [read_mapped(folder / f"{name}.npy") for name in names]
