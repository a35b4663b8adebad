"""Across all parts: merge duplicates, honour deletions and edits, and write the final parts.

A post is held in memory as one 64-bit key.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Bools, Ints
from wadai.read import limits
from wadai.read.batch import Batch
from wadai.read.log import ALREADY_SEEN, DELETED, DUPLICATE, EDITED, ReadLog
from wadai.read.parts import Part, read_part, write_part

_UNIQUE_ID_BYTES = 15


@dataclass
class News:
    """What records said about other posts. Ids and accounts are held as hashes."""

    withdrawn: dict[str, list[Array]] = field(default_factory=dict)
    closed_accounts: list[Array] = field(default_factory=list)
    bios: list[pl.DataFrame] = field(default_factory=list)

    def add(self, batch: Batch) -> None:
        for reason, ids in batch.withdrawn.items():
            self.withdrawn.setdefault(reason, []).append(_hashes(pl.Series(ids)))
        if batch.closed_accounts:
            self.closed_accounts.append(_hashes(pl.Series(batch.closed_accounts)))
        if batch.bios:
            self.bios.append(pl.DataFrame({"user": list(batch.bios), "bio": batch.bios.values()}))


@dataclass
class Change:
    """What must be done to a part."""

    part: Part
    copies: tuple[Ints, Ints] | None = None  # rows whose made id needs a number, and the numbers
    keep: Array | None = None  # packed bits
    posts: int = 0

    def load(self, columns: list[str] | None = None) -> pl.DataFrame:
        posts = read_part(self.part.path, columns)
        if self.copies:
            rows, numbers = self.copies
            numbered = posts["id"].gather(rows) + "-" + pl.Series(numbers).cast(pl.String)
            posts = posts.with_columns(posts["id"].scatter(rows, numbered))
        return posts if self.keep is None else posts.filter(_bits(self.keep, posts.height))


@dataclass
class Rewrite:
    changes: list[Change]
    target: Path
    bios: Path | None

    @property
    def needed(self) -> bool:
        first = self.changes[0]
        return bool(self.changes[1:] or self.bios or first.copies or first.keep is not None)


def rewrite(task: Rewrite) -> None:
    posts = pl.concat(change.load() for change in task.changes)
    if task.bios:
        bios = posts.select("user").join(
            read_part(task.bios), on="user", how="left", maintain_order="left"
        )
        posts = posts.with_columns(pl.col("bio").fill_null(bios["bio"]))
    write_part(posts, task.target)


def merge(
    parts: list[Part], known: Sequence[Path], news: News, log: ReadLog
) -> tuple[list[Change], Ints]:
    """Return the changes to the new parts, and the rows of the known ones that are withdrawn."""
    changes = [Change(part) for part in parts]
    _number_copies(changes)
    gone = {reason: np.sort(np.concatenate(ids)) for reason, ids in news.withdrawn.items()}
    closed = np.sort(np.concatenate([np.empty(0, np.uint64), *news.closed_accounts]))
    edits = _Edits(changes)
    columns = ["id", "time", *["user"] * bool(closed.size)]

    def reasons(posts: pl.DataFrame) -> Iterator[tuple[str, Bools]]:
        for reason, ids in gone.items():
            yield reason, _find(ids, _hashes(posts["id"])) >= 0
        if closed.size:
            yield DELETED, _find(closed, _hashes(posts["user"])) >= 0

    old_keys, withdrawn, offset = [], [np.empty(0, np.int64)], 0
    for path in known:
        posts = read_part(path, columns)
        outdated = edits.outdates(posts, path)
        old_keys.append(_keys(posts)[~outdated])
        for _, found in reasons(posts):
            outdated |= found
        withdrawn.append(offset + np.flatnonzero(outdated))
        offset += posts.height

    keys, alive = [], []
    for number, change in enumerate(changes):
        posts = change.load(columns)
        keep = np.ones(posts.height, bool)
        for reason, found in (*reasons(posts), (EDITED, edits.superseded(posts, number))):
            log.skipped[reason] += int((keep & found).sum())
            keep &= ~found
        keys.append(_keys(posts)[keep])
        alive.append(np.packbits(keep))

    counter = _Occurrences([*old_keys, *keys])
    for part_keys in old_keys:
        counter.count(part_keys)
    old = counter.seen > 0
    for change, part_keys, bits in zip(changes, keys, alive, strict=True):
        places, earlier = counter.count(part_keys)
        already = int(old[places[places >= 0]].sum())
        log.skipped[ALREADY_SEEN] += already
        log.skipped[DUPLICATE] += int((earlier > 0).sum()) - already
        keep = _bits(bits, change.part.posts)
        keep[keep.copy()] = earlier == 0
        change.posts = int(keep.sum())
        change.keep = None if keep.all() else np.packbits(keep)
        log.inputs[change.part.input]["posts"] += change.posts
    return [change for change in changes if change.posts], np.concatenate(withdrawn)


def group(changes: list[Change]) -> Iterator[list[Change]]:
    """Join runs of small parts; leave the others, which then need no rewriting."""
    run: list[Change] = []
    posts = size = 0
    for change in changes:
        posts, size = posts + change.posts, size + change.part.text_bytes
        small = run and max(change.posts, run[-1].posts) < limits.ROW_GROUP_POSTS
        if run and not (small and posts <= limits.PART_POSTS and size <= limits.PART_TEXT_BYTES):
            yield run
            run, posts, size = [], change.posts, change.part.text_bytes
        run.append(change)
    if run:
        yield run


def _number_copies(changes: list[Change]) -> None:
    """Identical id-less rows of one input are separate posts: give the later ones a number."""
    inputs: dict[int, list[Change]] = {}
    for change in changes:
        if change.part.generated.any():
            inputs.setdefault(change.part.input, []).append(change)
    for same in inputs.values():
        made = [_hashes(c.load(["id"])["id"])[_bits(c.part.generated, c.part.posts)] for c in same]
        counter = _Occurrences(made)
        for change, keys in zip(same, made, strict=True):
            _, earlier = counter.count(keys)
            if earlier.any():
                rows = np.flatnonzero(_bits(change.part.generated, change.part.posts))
                change.copies = rows[earlier > 0].astype(np.uint32), earlier[earlier > 0] + 1


class _Occurrences:
    """Counts how often each key has come before, holding only the keys that repeat."""

    def __init__(self, keys: Iterable[Array]) -> None:
        ordered = np.concatenate([np.empty(0, np.uint64), *keys])
        ordered.sort()
        second = ordered[1:] == ordered[:-1]
        second[1:] &= ~second[:-1]
        self._repeated = ordered[1:][second]
        self.seen = np.zeros(self._repeated.size, np.uint32)

    def count(self, keys: Array) -> tuple[Ints, Ints]:
        """Return each key's place in `seen` (or -1), and how often it has been counted."""
        places = _find(self._repeated, keys)
        earlier = np.zeros(keys.size, np.uint32)
        if (rows := np.flatnonzero(places >= 0)).size:
            ranks = pl.DataFrame({"at": places[rows]}).select(pl.int_range(pl.len()).over("at"))
            earlier[rows] = self.seen[places[rows]] + ranks.to_series().to_numpy()
            np.add.at(self.seen, places[rows], np.uint32(1))
        return places, earlier


class _Edits:
    """Edits that keep their post's id. The last one replaces every other version."""

    def __init__(self, changes: list[Change]) -> None:
        found = [
            change.load(["id", "text"])[change.part.replacing].with_columns(
                part=number, row=change.part.replacing
            )
            for number, change in enumerate(changes)
            if change.part.replacing.size
        ]
        self._last = pl.concat(found).unique("id", keep="last") if found else None

    def superseded(self, posts: pl.DataFrame, number: int) -> Bools:
        if self._last is None:
            return np.zeros(posts.height, bool)
        older = posts["id"].is_in(self._last["id"].implode()).to_numpy().copy()
        older[self._last.filter(part=number)["row"].to_numpy()] = False
        return older

    def outdates(self, posts: pl.DataFrame, path: Path) -> Bools:
        """Mark the known posts that an edit changes; one that was applied before changes none."""
        older = self.superseded(posts, -1)
        if self._last is not None and older.any():
            versions = self._last.select(pl.struct("id", "text").implode()).to_series()
            same = read_part(path, ["id", "text"]).select(pl.struct("id", "text").is_in(versions))
            older &= ~same.to_series().to_numpy()
        return older


def _keys(posts: pl.DataFrame) -> Array:
    """A short id may be a row number that other files use too, so its time counts as well."""
    post_id = pl.col("id")
    short = post_id.str.len_bytes() < _UNIQUE_ID_BYTES
    time = pl.when(short).then(pl.col("time").dt.epoch("s")).otherwise(0)
    return posts.select(post_id.hash() ^ time.hash(1)).to_series().to_numpy().copy()


def _hashes(texts: pl.Series) -> Array:
    return texts.hash().to_numpy()


def _find(ordered: Array, values: Array) -> Ints:
    """Return each value's place in a sorted array, or -1."""
    if not ordered.size:
        return np.full(values.size, -1)
    places = np.searchsorted(ordered, values).clip(max=ordered.size - 1)
    return np.where(ordered[places] == values, places, -1)


def _bits(packed: Array, count: int) -> Bools:
    return np.unpackbits(packed, count=count).view(bool)
