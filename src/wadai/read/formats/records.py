"""Posts from JSON records, by a platform's format."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import polars as pl
from msgspec import Struct

from wadai.core.errors import WadaiError
from wadai.core.objects import from_objects, string_lists
from wadai.read import hashtags
from wadai.read.batch import COUNTS, LINKS, RAW_SCHEMA, Batch
from wadai.read.counts import to_counts
from wadai.read.formats.blocks import Block, TextFile
from wadai.read.formats.jsonfile import JsonFile, Wanted
from wadai.read.formats.layers import MISSHAPEN, Path, unwrapped
from wadai.read.log import DAMAGED

Record = dict[str, Any]
NOTHING: Record = {}  # stands in for an absent object
_MISSHAPEN = "not a whole {} record"


class Post(Struct, gc=False):
    """A row of RAW_SCHEMA. Links and counts may be numbers or strings."""

    id: str | None
    time: str | None
    user: str | None
    text: str | None
    hashtags: list[str] | None = None
    is_repost: bool | None = False
    bio: str | None = None
    lang: str | None = None
    url: str | None = None
    reply_to: str | int | None = None
    repost_of: str | int | None = None
    reposts: int | str | None = None
    likes: int | str | None = None
    followers: int | str | None = None
    escaped: bool = False
    replaces: bool = False
    adjoining_tags: bool = False  # see `hashtags`
    line: int = 0


class Surroundings(NamedTuple):
    """What a format may need to know beyond one record."""

    folder: str  # the name of the one that holds the file
    envelope: Record  # of a document that is read in pieces
    files: dict[str, list[Any]]  # the records of the export's other files


@dataclass(frozen=True)
class Platform:
    """A format of JSON records. `posts` yields a record's posts, or a reason for skipping it.

    It takes the record, the Batch, and what `context` made of the Surroundings.
    """

    name: str
    recognises: Callable[[Record], object]
    posts: Callable[[Record, Batch, Any], Iterable[Post | str]]
    context: Callable[[Surroundings], Any] | None = None
    wanted: Wanted | None = None  # for formats whose records are large
    local_times: bool = False  # a time without a zone is the user's, not UTC


class Unsupported(Exception):
    """A format met records that it knows of and cannot read. The argument names them."""


def titled(title: str | None, body: str | None) -> str:
    """Put a content warning or a title before the body."""
    return f"{title}\n\n{body}" if title and body else title or body or ""


def reacted(reactions: list[Record] | None) -> int | None:
    """Add up a message's reactions. A count that is no number does not cost the message."""
    try:
        return None if reactions is None else sum([int(one["count"]) for one in reactions])
    except MISSHAPEN:
        return None


def exact_id(value: Any) -> Any:
    """Undo a pass through floats, as in pandas. A long id has lost its digits, and is None."""
    if isinstance(value, float):
        return int(value) if abs(value) < 2**53 else None
    return value


def each(items: Iterable[Any], read: Callable[..., Post | str], *more: Any) -> Iterator[Post | str]:
    """Read the items of one record, so that a damaged one does not cost the others."""
    for item in items:
        try:
            yield read(item, *more)
        except MISSHAPEN:
            yield DAMAGED


def envelope_of(around: Surroundings) -> Record:
    return around.envelope


def wanted(objects: str, values: str) -> Wanted:
    return Wanted(tuple(objects.split()), tuple(values.split()))


class PlatformReader:
    date_order: str | None = None

    def __init__(self, file: JsonFile, path: Path, platform: Platform, tz: str) -> None:
        self.file, self.name, self.effort = file, file.name, file.effort
        self.path, self.platform, self.format = path, platform, platform.name
        self.zone = tz if platform.local_times else "UTC"
        self.columns: dict[str, str] = {}

    def pieces(self) -> Iterator[Block]:
        return self.file.pieces()

    def read(self, piece: Block, batch: Batch) -> pl.DataFrame:
        records = unwrapped(self.file, piece, self.path, batch, self.platform.wanted)
        try:
            posts = posts_of(records, self.platform, self.context(), batch)
        except Unsupported as error:
            raise WadaiError(
                f"{self.name} holds {error}, which wadai cannot read; "
                "export them as a CSV with a time and a text."
            ) from None
        return batch.point_out_untimed(frame_of(posts, self.format, batch))

    def context(self) -> Any:
        if self.platform.context is None:
            return None
        source, files, batch = self.file.text.file, {}, Batch()
        for name, companion in source.companions.items():
            other = JsonFile(TextFile(companion, None))
            pieces = (other.records(piece, batch) for piece in other.pieces())
            files[name] = [item for piece in pieces for _, item in piece]
        try:
            if not batch.damage:
                return self.platform.context(Surroundings(source.folder, self.file.envelope, files))
        except MISSHAPEN:
            pass
        raise WadaiError(
            f"One of {', '.join(files)} beside {self.name} is damaged; export the archive again."
        )


def posts_of(
    records: Iterable[tuple[int, Any]], platform: Platform, context: Any, batch: Batch
) -> list[Post]:
    """Return the posts of records, which come with their lines."""
    posts, read = [], platform.posts
    for line, record in records:
        try:
            for post in read(record, batch, context):
                if not isinstance(post, str):
                    post.line = line
                    posts.append(post)
                elif post == DAMAGED:
                    batch.damaged(line, _MISSHAPEN.format(platform.name))
                else:
                    batch.skipped[post] += 1
        except MISSHAPEN:
            batch.damaged(line, _MISSHAPEN.format(platform.name))
    return posts


def frame_of(posts: list[Post], format: str, batch: Batch) -> pl.DataFrame:
    try:
        return _frame(posts)
    except TypeError:
        for post in (post for post in posts if not _is_sound(post)):
            batch.damaged(post.line, _MISSHAPEN.format(format))
        return _frame(list(filter(_is_sound, posts)))


def _frame(posts: list[Post]) -> pl.DataFrame:
    found = {name: _column(name, list(map(attrgetter(name), posts))) for name in RAW_SCHEMA}
    adjoining = pl.Series(list(map(attrgetter("adjoining_tags"), posts)), dtype=pl.Boolean)
    return hashtags.with_adjoining(pl.DataFrame(found), adjoining)


def _column(name: str, values: list[Any]) -> pl.Series:
    dtype, kinds = RAW_SCHEMA[name], set(map(type, values)) - {type(None)}
    if not kinds:
        return pl.Series(dtype=dtype).clear(len(values))
    if name in COUNTS:
        whole = kinds == {int}
        return pl.Series(values, dtype=dtype, strict=False) if whole else to_counts(_texts(values))
    if name in LINKS:
        ids = list(map(exact_id, values)) if float in kinds else values
        return _texts(ids).replace("", None)
    if dtype == pl.String and kinds != {str}:
        raise TypeError(name)
    return string_lists(values) if name == "hashtags" else pl.Series(values, dtype=dtype)


def _texts(values: list[Any]) -> pl.Series:
    return from_objects(
        [value if isinstance(value, str | int | float) else None for value in values]
    )


def _is_sound(post: Post) -> bool:
    texts = (post.id, post.time, post.user, post.text, post.bio, post.lang, post.url)
    return all(isinstance(text, str | None) for text in (*texts, *(post.hashtags or ())))
