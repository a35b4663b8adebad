"""Across all parts: merge duplicates, honour deletions and edits, and write the final parts.

A post is held in memory as a few bytes; only those that may be repeats are compared in full.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Bools, Ints, distinct
from wadai.core.parquet import scan
from wadai.read import identity, limits
from wadai.read.batch import LINKS, Batch
from wadai.read.deletions import Deletions, repost_keys, text_keys
from wadai.read.identity import COLUMNS, KNOWN
from wadai.read.log import ALREADY_SEEN, DELETED, DUPLICATE, EDITED, ReadLog
from wadai.read.parts import Part, read_part, scan_posts, write_part


@dataclass
class Known:
    """What an earlier result brings to a reading."""

    parts: Sequence[Path] = ()
    deletions: Deletions = field(default_factory=Deletions)  # reading adds to them
    unwanted: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # rows to delete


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


@dataclass
class _Sheet:
    """A known or new part, and which of its posts are still in."""

    load: Callable[[list[str]], pl.DataFrame]
    source: int
    keep: Bools
    log: ReadLog
    severed: list[str] = field(default_factory=list)

    def kept(self, columns: list[str], where: Bools | bool = True) -> pl.DataFrame:
        """Return the posts that are still in, each with its `row`."""
        return self.load(columns).with_row_index("row").filter(self.keep & where)

    def users(self) -> pl.Series:
        users = self.load(["user"])["user"]
        return (users if self.keep.all() else users.filter(self.keep)).unique(maintain_order=True)

    def drop(self, rows: pl.Series, reason: str) -> None:
        if self.source != KNOWN:
            self.log.skipped[reason] += int(self.keep[rows.to_numpy()].sum())
        self.keep[rows.to_numpy()] = False


def merge(
    parts: list[Part], known: Known, news: News, log: ReadLog
) -> tuple[list[Change], Withdrawal]:
    """Return the changes to the new parts, and those to the known ones."""
    changes = [Change(part) for part in parts]
    _number_copies(changes)
    new = [_Sheet(c.load, c.part.input, np.ones(c.part.posts, bool), log) for c in changes]
    sizes = [scan(path).select(pl.len()).collect().item() for path in known.parts]
    held = np.ones(sum(sizes), bool)
    old = [
        _Sheet(partial(_load_known, path), KNOWN, keep, log)
        for path, keep in zip(known.parts, np.split(held, np.cumsum(sizes)), strict=False)
    ]
    _delete(old, new, known, news.deletions)
    _apply_edits(old, new, changes, known.deletions)
    _drop_repeats(_within_reach(old, known.parts, new) + new)

    users = [sheet.users() for sheet in old + new]
    spellings = identity.respellings(pl.concat(users)) if new else {}
    for change, sheet, own in zip(changes, new, users[len(old) :], strict=True):
        respelled = {user: spellings[user] for user in own.filter(own.is_in(list(spellings)))}
        change.retouch = Retouch(respelled, sheet.severed)
        change.posts = int(sheet.keep.sum())
        change.keep = None if sheet.keep.all() else np.packbits(sheet.keep)
        log.inputs[change.part.input]["posts"] += change.posts
    severed = {path: s.severed for path, s in zip(known.parts, old, strict=True) if s.severed}
    return [c for c in changes if c.posts], Withdrawal(np.flatnonzero(~held), severed)


def _load_known(part: Path, columns: list[str]) -> pl.DataFrame:
    return scan_posts(part).select(columns).collect()


def _delete(old: list[_Sheet], new: list[_Sheet], known: Known, notices: Deletions) -> None:
    """Drop deleted posts and every copy of them, and remember them in `known.deletions`."""
    known.deletions.update(notices)
    found, times = Deletions(), []

    def delete(sheet: _Sheet, posts: pl.DataFrame, reason: str) -> None:
        if len(posts):
            sheet.drop(posts["row"], reason)
            found.add_posts(posts, reason)
            times.append(posts["time"])

    start = 0
    for sheet in old if len(known.unwanted) else ():
        asked = np.isin(np.arange(start, start := start + len(sheet.keep)), known.unwanted)
        if asked.any():
            delete(sheet, sheet.kept(COLUMNS, asked), DELETED)
    for sheets, deletions in ((old, notices), (new, known.deletions)):
        for sheet in sheets if deletions else ():
            posts = sheet.kept(COLUMNS)
            for reason, matches in deletions.find(posts):
                delete(sheet, posts.filter(matches), reason)
    if times:  # another file may have had the same posts under other ids
        then = pl.col("time").is_in(pl.concat(times).implode())
        for sheet in old + new:
            if len(sheet.kept(["time"]).filter(then)):
                posts = sheet.kept(COLUMNS).filter(then)
                for reason, matches in found.find(posts):
                    if reason != EDITED:
                        sheet.drop(posts["row"].filter(matches), reason)
    known.deletions.update(found)
    if known.deletions.has("text"):
        _drop_reposts(old * found.has("text") + new, old + new, known.deletions)
    if known.deletions:
        _cut_links(old * bool(found or notices) + new, old + new, known.deletions)


def _cut_links(sheets: list[_Sheet], everyone: list[_Sheet], deletions: Deletions) -> None:
    """Drop the reposts that link to a deleted post, and have its replies lose their link.

    Files reuse ids, so a link stands while any post that stays has its id.
    """
    linking = []
    for sheet in sheets:
        posts = sheet.kept(list(LINKS)).unpivot(index="row").drop_nulls()
        linking.append(posts.filter(deletions.has_links(posts["value"])))
    if not any(map(len, linking)):
        return
    gone = pl.concat(linking)["value"].unique()
    for sheet in everyone:
        gone = gone.filter(~gone.is_in(sheet.kept(["id"])["id"].implode()))
    for sheet, posts in zip(sheets, linking, strict=True):
        cut = posts.filter(pl.col("value").is_in(gone.implode()))
        sheet.drop(cut.filter(variable="repost_of")["row"], DELETED)
        sheet.severed = cut.filter(variable="reply_to")["value"].unique().to_list()


def _drop_reposts(sheets: list[_Sheet], everyone: list[_Sheet], deletions: Deletions) -> None:
    """Drop the reposts of deleted texts, unless a post that stays has the same text."""
    copies = []
    for sheet in sheets:
        reposts = sheet.kept(["text", "is_repost"]).filter("is_repost")
        reposts = reposts.select("row", key=repost_keys(reposts["text"]))
        copies.append(reposts.filter(deletions.has_texts(reposts["key"])))
    if not any(map(len, copies)):
        return
    orphans = pl.concat(copies)["key"].unique()
    for sheet in everyone:
        originals = sheet.kept(["text", "is_repost"]).filter(~pl.col("is_repost"))
        orphans = orphans.filter(~orphans.is_in(text_keys(originals["text"]).implode()))
    for sheet, reposts in zip(sheets, copies, strict=True):
        sheet.drop(reposts.filter(pl.col("key").is_in(orphans.implode()))["row"], DELETED)


def _apply_edits(
    old: list[_Sheet], new: list[_Sheet], changes: list[Change], deletions: Deletions
) -> None:
    """Of the edits that keep their post's id, the last replaces every other version."""
    edits = [
        sheet.kept(["id", "text"]).filter(pl.col("row").is_in(change.part.replacing.tolist()))
        for sheet, change in zip(new, changes, strict=True)
        if change.part.replacing.size
    ]
    if not edits:
        return
    last = pl.concat(edits).unique("id", keep="last").select("id", edited="text")
    for sheet in old + new:
        if len(sheet.kept(["id"]).join(last, on="id")):
            older = sheet.kept(COLUMNS).join(last, on="id")
            older = older.filter(pl.col("text") != pl.col("edited"))
            sheet.drop(older["row"], EDITED)
            deletions.add_posts(older, EDITED)


def _within_reach(old: list[_Sheet], paths: Sequence[Path], new: list[_Sheet]) -> list[_Sheet]:
    """Return the known parts with an id or a time in the range of the new ones.

    Both mostly rise with time, and then a part's statistics answer without its being read.
    """
    if not (old and new):
        return []
    keys = ["id", "time"]
    ends = pl.concat(
        end for sheet in new for posts in [sheet.load(keys)] for end in (posts.min(), posts.max())
    )
    is_near = pl.any_horizontal(
        pl.col(key).is_between(pl.lit(ends[key].min()), pl.lit(ends[key].max())) for key in keys
    )
    found = pl.collect_all(scan(path).select(keys).filter(is_near).head(1) for path in paths)
    return [sheet for sheet, near in zip(old, found, strict=True) if len(near)]


def _drop_repeats(sheets: list[_Sheet]) -> None:
    """Keep each post once. A repeat shares its id with a record, or its time with another input."""
    records = [
        identity.keys(posts).with_columns(posts["row"], sheet=number, source=sheets[number].source)
        for number, suspect in enumerate(_suspects(sheets))
        if suspect.any()
        for posts in [sheets[number].kept(COLUMNS, suspect)]
    ]
    if records:
        repeats = identity.repeats(pl.concat(records))
        for (number, known), rows in repeats.group_by("sheet", "known"):
            sheets[number].drop(rows["row"], ALREADY_SEEN if known else DUPLICATE)


def _suspects(sheets: list[_Sheet]) -> Iterator[Bools]:
    """Yield each sheet's posts that may be, or have, a repeat among the new ones."""

    def ids(sheet: _Sheet) -> Array:
        return _hashes(sheet.load(["id"])["id"])

    def times(sheet: _Sheet) -> Array:
        return sheet.load(["time"])["time"].dt.epoch("us").to_numpy().view(np.uint64)

    sources: dict[int, list[_Sheet]] = {}
    for sheet in sheets:
        sources.setdefault(sheet.source, []).append(sheet)
    by_source = (
        distinct(np.concatenate([times(sheet) for sheet in own])) for own in sources.values()
    )
    shared_times = _repeated(by_source if len(sources) > 1 else ())
    shared_ids = _repeated(map(ids, sheets))
    for sheet in sheets:
        suspect = np.zeros(len(sheet.keep), bool)
        for shared, values in ((shared_ids, ids), (shared_times, times)):
            if shared.size:
                suspect |= _find(shared, values(sheet)) >= 0
        yield suspect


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
            earlier = counter.count(keys)
            if earlier.any():
                rows = np.flatnonzero(_bits(change.part.generated, change.part.posts))
                change.copies = rows[earlier > 0].astype(np.uint32), earlier[earlier > 0] + 1


def _repeated(keys: Iterable[Array]) -> Array:
    """Return, in order, the keys that come more than once."""
    ordered = np.concatenate([np.empty(0, np.uint64), *keys])
    ordered.sort()
    second = ordered[1:] == ordered[:-1]
    second[1:] &= ~second[:-1]
    return np.asarray(ordered[1:][second])


class _Occurrences:
    """Counts how often each key has come before, holding only the keys that repeat."""

    def __init__(self, keys: Iterable[Array]) -> None:
        self._repeated = _repeated(keys)
        self._seen = np.zeros(self._repeated.size, np.uint32)

    def count(self, keys: Array) -> Ints:
        places = _find(self._repeated, keys)
        earlier = np.zeros(keys.size, np.uint32)
        if (rows := np.flatnonzero(places >= 0)).size:
            ranks = pl.DataFrame({"at": places[rows]}).select(pl.int_range(pl.len()).over("at"))
            earlier[rows] = self._seen[places[rows]] + ranks.to_series().to_numpy()
            np.add.at(self._seen, places[rows], np.uint32(1))
        return earlier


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
