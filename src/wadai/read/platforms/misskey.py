"""Misskey: notes from the API or from an account's export."""

from collections.abc import Iterator

from wadai.read.batch import Batch
from wadai.read.formats.records import Platform, Post, Record, titled
from wadai.read.log import PRIVATE

_OWN_CONTENT = ("text", "cw", "replyId", "poll", "fileIds")


def notes(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    is_repost = bool(record.get("renoteId")) and not any(map(record.get, _OWN_CONTENT))
    content = (is_repost and record.get("renote")) or record
    if {record["visibility"], content.get("visibility")} & {"followers", "specified"}:
        yield PRIVATE
        return
    user = record.get("user") or {}
    yield Post(
        record["id"],
        record["createdAt"],
        f"{user['username']}@{user['host']}" if user.get("host") else user.get("username"),
        titled(content.get("cw"), content.get("text")),
        list(content.get("tags") or ()) or None,
        is_repost,
        url=record.get("url") or record.get("uri"),
    )


def _is_note(record: Record) -> bool:
    return {"createdAt", "visibility", "renoteId"} <= record.keys()


NOTES = Platform("misskey", _is_note, notes)
