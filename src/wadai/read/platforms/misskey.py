"""Misskey: notes from the API or from an account's export."""

from collections.abc import Iterator

from wadai.read.batch import Batch
from wadai.read.formats.records import Platform, Post, Record, titled
from wadai.read.log import PRIVATE

_OWN_CONTENT = ("text", "cw", "replyId", "poll", "fileIds")


def notes(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    is_repost = bool(record.get("renoteId")) and not any(map(record.get, _OWN_CONTENT))
    content = (is_repost and record.get("renote")) or record
    user = record.get("user") or {}
    name = f"{user['username']}@{user['host']}" if user.get("host") else user.get("username")
    if user.get("isSuspended"):
        yield batch.close(name)
        return
    audiences = {record["visibility"], content.get("visibility", "public")}
    if not audiences <= {"public", "home"} or content.get("isHidden"):
        yield PRIVATE
        return
    reactions = record.get("reactions")
    yield Post(
        record["id"],
        record["createdAt"],
        name,
        titled(content.get("cw"), content.get("text")),
        list(content.get("tags") or ()) or None,
        is_repost,
        url=record.get("url") or record.get("uri"),
        reply_to=record.get("replyId"),
        repost_of=record["renoteId"] if is_repost else None,
        reposts=record.get("renoteCount"),
        likes=None if reactions is None else sum(reactions.values()),
        followers=user.get("followersCount"),
    )


def _is_note(record: Record) -> bool:
    return {"createdAt", "visibility", "renoteId"} <= record.keys()


NOTES = Platform("misskey", _is_note, notes)
