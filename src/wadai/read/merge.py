"""Across all parts: merge duplicates, honour deletions and edits, and write the final parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Bools, Ints
from wadai.core.parquet import count_rows
from wadai.read import identity, limits
from wadai.read.batch import Batch
from wadai.read.deletions import Deletions
from wadai.read.identity import COLUMNS, KNOWN
from wadai.read.log import EDITED, ReadLog
from wadai.read.parts import Part, read_part, scan_posts, write_part
from wadai.read.purge import drop_deleted
from wadai.read.repeats import Occurrences, drop_repeats, hashes, within_reach
from wadai.read.sieve import Sieve


@dataclass
class Known:
    """What an earlier result brings to a reading."""

    parts: Sequence[Path] = ()
    deletions: Deletions = field(default_factory=Deletions)  # reading adds to them
    unwanted: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # rows to delete
    accounts: pl.Series | None = None  # the parts' authors, to spare reading them


@dataclass
class News:
    """What records said about other posts."""

    deletions: Deletions = field(default_factory=Deletions)
    bios: list[pl.DataFrame] = field(default_factory=list)

    def add(self, batch: Batch) -> None:
        for reason, ids in batch.withdrawn.items():
            self.deletions.add_ids(ids, reason)
        self.deletions.add_accounts(batch.closed_accounts)
        if batch.bios:
            self.bios.append(pl.DataFrame({"user": list(batch.bios), "bio": batch.bios.values()}))


@dataclass(frozen=True)
class Retouch:
    """What changes in the posts that stay."""

    spellings: dict[str, str] = field(default_factory=dict)  # of accounts that have an earlier one
    severed: list[str] = field(default_factory=list)  # the ids of deleted posts that they reply to

    def __bool__(self) -> bool:
        return bool(self.spellings or self.severed)

    def apply(self, posts: pl.DataFrame) -> pl.DataFrame:
        if self.spellings:
            posts = posts.with_columns(pl.col("user").replace(self.spellings))
        if self.severed:
            parent = pl.col("reply_to")
            posts = posts.with_columns(pl.when(~parent.is_in(self.severed)).then(parent))
        return posts


@dataclass
class Withdrawal:
    """What a reading takes out of the known parts."""

    rows: Ints  # of the parts end to end: the posts that were deleted or replaced
    severed: dict[Path, list[str]]  # the ids of deleted posts that each part's posts reply to


@dataclass
class Change:
    """What must be done to a part."""

    part: Part
    copies: tuple[Ints, Ints] | None = None  # rows whose made id needs a number, and the numbers
    keep: Array | None = None  # packed bits
    retouch: Retouch = field(default_factory=Retouch)
    posts: int = 0

    def load(self, columns: list[str] | None = None) -> pl.DataFrame:
        posts = read_part(self.part.path, columns)
        if self.copies and "id" in posts:
            rows, numbers = self.copies
            numbered = posts["id"].gather(rows) + "-" + pl.Series(numbers).cast(pl.String)
            posts = posts.with_columns(posts["id"].scatter(rows, numbered))
        posts = self.retouch.apply(posts)
        return posts if self.keep is None else posts.filter(_bits(self.keep, posts.height))


@dataclass
class Rewrite:
    changes: list[Change]
    target: Path
    bios: Path | None

    @property
    def needed(self) -> bool:
        first = self.changes[0]
        is_changed = first.copies or first.retouch or first.keep is not None
        return bool(self.changes[1:] or self.bios or is_changed)


def rewrite(task: Rewrite) -> None:
    posts = pl.concat(change.load() for change in task.changes)
    if task.bios:
        bios = posts.select("user").join(
            read_part(task.bios), on="user", how="left", maintain_order="left"
        )
        posts = posts.with_columns(pl.col("bio").fill_null(bios["bio"]))
    write_part(posts, task.target)


def merge(
    parts: list[Part], known: Known, news: News, log: ReadLog
) -> tuple[list[Change], Withdrawal]:
    """Return the changes to the new parts, and those to the known ones."""
    changes = [Change(part) for part in parts]
    _number_copies(changes)
    new = [Sieve(c.load, c.part.input, np.ones(c.part.posts, bool), log) for c in changes]
    sizes = list(map(count_rows, known.parts))
    held = np.ones(sum(sizes), bool)
    old = [
        Sieve(partial(_load_known, path), KNOWN, keep, log)
        for path, keep in zip(known.parts, np.split(held, np.cumsum(sizes)), strict=False)
    ]
    drop_deleted(old, new, news.deletions, known.unwanted, known.deletions)
    _apply_edits(old, new, changes, known.deletions)
    drop_repeats(within_reach(old, known.parts, new) + new)

    users = [sieve.users() for sieve in new]
    earlier = (
        [known.accounts] if known.accounts is not None and held.all() else map(Sieve.users, old)
    )
    spellings = identity.respellings(pl.concat([*earlier, *users])) if new else {}
    for change, sieve, own in zip(changes, new, users, strict=True):
        respelled = {user: spellings[user] for user in own.filter(own.is_in(list(spellings)))}
        change.retouch = Retouch(respelled, sieve.severed)
        change.posts = int(sieve.keep.sum())
        change.keep = None if sieve.keep.all() else np.packbits(sieve.keep)
        log.inputs[change.part.input]["posts"] += change.posts
    severed = {path: s.severed for path, s in zip(known.parts, old, strict=True) if s.severed}
    return [c for c in changes if c.posts], Withdrawal(np.flatnonzero(~held), severed)


def _load_known(part: Path, columns: list[str]) -> pl.DataFrame:
    return scan_posts(part).select(columns).collect()


def _apply_edits(
    old: list[Sieve], new: list[Sieve], changes: list[Change], deletions: Deletions
) -> None:
    """Of the edits that keep their post's id, the last replaces every other version."""
    edits = [
        sieve.kept(["id", "text"]).filter(pl.col("row").is_in(change.part.replacing.tolist()))
        for sieve, change in zip(new, changes, strict=True)
        if change.part.replacing.size
    ]
    if not edits:
        return
    last = pl.concat(edits).unique("id", keep="last").select("id", edited="text")
    for sieve in old + new:
        if len(sieve.kept(["id"]).join(last, on="id")):
            older = sieve.kept(COLUMNS).join(last, on="id")
            older = older.filter(pl.col("text") != pl.col("edited"))
            sieve.drop(older["row"], EDITED)
            deletions.add_posts(older, EDITED)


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
        made = [hashes(c.load(["id"])["id"])[_bits(c.part.generated, c.part.posts)] for c in same]
        counter = Occurrences(made)
        for change, keys in zip(same, made, strict=True):
            earlier = counter.count(keys)
            if earlier.any():
                rows = np.flatnonzero(_bits(change.part.generated, change.part.posts))
                change.copies = rows[earlier > 0].astype(np.uint32), earlier[earlier > 0] + 1


def _bits(packed: Array, count: int) -> Bools:
    return np.unpackbits(packed, count=count).view(bool)
