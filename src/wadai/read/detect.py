"""From an input to its readers, by its content."""

import codecs
import re
from collections.abc import Hashable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from wadai.core.errors import WadaiError
from wadai.read import columns, exports, limits
from wadai.read.archives import ARCHIVED_POSTS
from wadai.read.batch import Reader
from wadai.read.bundles import BundleReader, Joined, bundled
from wadai.read.columns import NoPosts
from wadai.read.formats.blocks import TextFile
from wadai.read.formats.delimited import CsvTable
from wadai.read.formats.excel import sheet_tables
from wadai.read.formats.frames import FrameTable, Table, frame_table
from wadai.read.formats.header import Score
from wadai.read.formats.jsonfile import JsonFile, is_json
from wadai.read.formats.jsontable import JsonTable, fields
from wadai.read.formats.layers import MISSHAPEN, is_by_position, layers
from wadai.read.formats.layers import Path as Steps
from wadai.read.formats.records import Platform, PlatformReader
from wadai.read.formats.tabular import TableReader
from wadai.read.options import ReadOptions, suggestion
from wadai.read.platforms import PLATFORMS, bluesky, x_archive
from wadai.read.sources import Input, is_reader

_EMPTY = re.compile(rb"\s*+(?:(?:window\.YTD\.[\w.]+\s*=\s*)?\[\s*\];?\s*)?")
_CONTAINERS = ("csv", "json", "parquet", "excel")
FORMATS = (*PLATFORMS, *exports.EXPORTS, *_CONTAINERS)


def find_readers(
    inputs: list[Any], options: ReadOptions, scratch: Path, notes: list[str]
) -> list[Reader]:
    """Recognise every input before any is read, so that a mistake shows at once."""
    if (name := options.get("format")) and name not in FORMATS:
        raise WadaiError(f"There is no format {name!r}; {suggestion(name, FORMATS)}.")
    readers: list[Reader] = []
    passed_over: list[NoPosts] = []
    files = [item for item in inputs if isinstance(item, Input)]
    beside = {(other.path, other.member) for file in files for other in file.companions.values()}
    inputs = [i for i in inputs if not (isinstance(i, Input) and (i.path, i.member) in beside)]
    if options.get("format") not in _CONTAINERS:
        score, shape = partial(columns.header_score, options=options), partial(_shape, options)
        inputs = bundled(inputs, options.get("encoding"), score, shape, scratch)
    for item in inputs:
        if is_reader(item):
            readers.append(item)
            continue
        found, refused = _readers_of(item, options, scratch, notes)
        readers += found
        passed_over += refused
    if passed_over and not readers:
        raise passed_over[0]
    notes += [f"Not read: {error}" for error in passed_over]
    if any(reader.format == bluesky.JETSTREAM.name for reader in readers):
        for reader in (one.reader if isinstance(one, BundleReader) else one for one in readers):
            if isinstance(reader, PlatformReader) and reader.platform is bluesky.POST_VIEWS:
                reader.platform = bluesky.POST_VIEWS_BY_DID
    if len({"tokens" in reader.columns for reader in readers}) > 1:
        raise WadaiError("Only some inputs have a tokens column; give it to all, or to none.")
    return readers


def _readers_of(
    item: Any, options: ReadOptions, scratch: Path, notes: list[str]
) -> tuple[list[Reader], list[NoPosts]]:
    """Return a reader for each of an input's tables of posts, and why the others have none."""
    is_named = not isinstance(item, Input) or item.named
    contents = list(open_input(item, options, scratch))
    # Most archives have empty files, for features that the account never used.
    if not contents and not ARCHIVED_POSTS.search(item.name):
        notes.append(f"{item.name} is empty.")
    readers: list[Reader] = []
    refused = []
    for found in contents:
        try:
            reader = _reader(found, options, notes, is_named and len(contents) == 1)
            readers.append(BundleReader(reader, item.seams) if isinstance(item, Joined) else reader)
        except NoPosts as error:
            refused.append(error)
    if is_named and refused and not readers:
        raise refused[0]
    return readers, refused


def open_input(
    item: Any, options: ReadOptions, scratch: Path, score: Score | None = None
) -> Iterator[Table | JsonFile]:
    """Yield an input's tables, or its JSON; nothing if it is empty. `score` rates a header."""
    score = score or partial(columns.header_score, options=options)
    if not isinstance(item, Input):
        yield frame_table(item, scratch)
        return
    raw, forced = item.start(limits.HEAD_BYTES), options.get("format")
    if raw.startswith((b"PAR1\x15", b"PAR1\x18", b"PAR1\x19")) or forced == "parquet":
        yield FrameTable(item.name, "parquet", item.unpacked(scratch))
    elif raw.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or forced == "excel":
        yield from sheet_tables(item.unpacked(scratch), score)
    else:
        # JSON is UTF-8 by definition; in UTF-16, it is recognised once it has been decoded.
        declared = "utf-8" if is_json(raw.removeprefix(codecs.BOM_UTF8)) else None
        text = TextFile(item, item.encoding or options.get("encoding") or declared)
        if _EMPTY.fullmatch(start := text.start()):
            return
        if forced in ("json", *PLATFORMS) or (forced != "csv" and is_json(start)):
            yield JsonFile(text)
        else:
            yield CsvTable(text, score)


def json_table(file: JsonFile, head: list[Any], score: Score) -> JsonTable:
    """Return the layer of records with the best header."""
    found = list(layers(head))
    if not found:
        raise NoPosts(
            f"{file.name} holds no whole JSON object; check the file, or export it again."
        )
    path, records = max(found, key=lambda layer: score(list(fields(layer[1]))))
    return JsonTable(file, path, records)


def _reader(
    found: Table | JsonFile, options: ReadOptions, notes: list[str], is_of_posts: bool
) -> Reader:
    if not isinstance(found, JsonFile):
        return TableReader(found, options, notes, is_of_posts)
    head, tz = found.head(), options["tz"]
    if x_archive.NOT_PUBLIC_POSTS.match(found.opening) or _is_includes(head):
        raise NoPosts(
            f"{found.name} is a part of an export that does not hold its public posts; "
            "name the export's folder or zip instead."
        )
    for platform in _platforms(options) if found.envelope else ():
        if platform.context and _recognises(platform, found.envelope):
            return PlatformReader(found, (), platform, tz)
    # As a table, an archive's posts would lose what its other files say of who may see them.
    as_table = bool(columns.given(options)) and not found.text.file.companions
    if recognised := _platform(head, options, as_table):
        return PlatformReader(found, *recognised, tz)
    score = partial(columns.header_score, options=options)
    return TableReader(json_table(found, head, score), options, notes, is_of_posts)


def _platforms(options: ReadOptions) -> list[Platform]:
    return [p for name, p in PLATFORMS.items() if options.get("format") in (None, name)]


def _platform(
    head: list[Any], options: ReadOptions, as_table: bool
) -> tuple[Steps, Platform] | None:
    """Return the way to the records that a platform recognises, unless a table lies above them."""
    forced, platforms = options.get("format") in PLATFORMS, _platforms(options)
    for path, records in layers(head):
        is_table = not forced and columns.header_score(list(fields(records)), options) == 2
        if is_table and as_table:
            break
        for platform in platforms:
            if any(_recognises(platform, record) for record in records[:100]):
                return path, platform
        if is_table:
            break
    return ((), platforms[0]) if forced else None


def _shape(options: ReadOptions, records: list[Any]) -> Hashable:
    """Return what JSON files must share to be read as one, or None if they hold no posts."""
    if _is_includes(records):
        return None
    if recognised := _platform(records, options, bool(columns.given(options))):
        return recognised[0], recognised[1].name
    for path, rows in layers(records):
        if columns.header_score(names := sorted(fields(rows)), options) == 2:
            return None if is_by_position(path) else (path, *names)
    return None


def _is_includes(head: list[Any]) -> bool:
    """What a page of X's API refers to, which academictwitteR saves apart from the page."""
    keys = head[0].keys() if head and isinstance(head[0], dict) else set()
    return {"users", "tweets"} <= keys <= {"users", "tweets", "places", "media", "polls"} and any(
        isinstance(tweet, dict) and "author_id" in tweet for tweet in head[0]["tweets"] or ()
    )


def _recognises(platform: Platform, record: Any) -> bool:
    try:
        return bool(platform.recognises(record))
    except MISSHAPEN:
        return False
