"""Slack: a workspace's export, which has a folder for each channel and a file for each day."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Platform, Post, Record, Surroundings, reacted
from wadai.read.log import DELETED, NOT_A_POST, PRIVATE

_WRITTEN = {None, "thread_broadcast", "bot_message", "me_message", "file_share"}
_WRITTEN |= {"reply_broadcast", "file_comment"}  # in older exports
_MARKUP = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")
_DIRECT = re.compile(r"D[A-Z0-9]{8,}|mpdm-.*")


class _Channel(NamedTuple):
    id: str
    is_public: bool
    names: dict[str, str]  # of the workspace's accounts and public channels, by id


def _channel(around: Surroundings) -> _Channel:
    folder, files = around.folder, around.files
    lists = (files.get(name, ()) for name in ("org_users.json", "users.json", "channels.json"))
    names = {one["id"]: one["name"] for listed in lists for one in listed}
    public = {channel["name"]: channel["id"] for channel in files.get("channels.json", ())}
    if "channels.json" in files:
        return _Channel(public.get(folder, folder), folder in public, names)
    private = [group["name"] for group in files.get("groups.json", ())]
    return _Channel(folder, folder not in private and not _DIRECT.fullmatch(folder), names)


def export(record: Record, batch: Batch, channel: _Channel) -> Iterator[Post | str]:
    if not channel.is_public:
        yield PRIVATE
    elif record["type"] != "message" or record.get("subtype") not in _WRITTEN:
        if "deleted_ts" in record:
            batch.withdraw(f"{channel.id}/{record['deleted_ts']}", DELETED)
        yield NOT_A_POST
    else:
        user, text = _written(record)
        name = channel.names.get(user or "") or (record.get("user_profile") or NOTHING).get("name")
        time = record["ts"]
        thread = record.get("thread_ts", time)
        yield Post(
            f"{channel.id}/{time}",  # a time is unique within its channel only
            time,
            name or user or record.get("username") or record.get("bot_id"),
            _MARKUP.sub(lambda mark: _shown(mark, channel.names), text),
            [],  # a # names a channel
            reply_to=None if thread == time else f"{channel.id}/{thread}",
            likes=reacted(record.get("reactions")),
            escaped=True,
        )


def _written(message: Record) -> tuple[str | None, str]:
    """Return the author's id and the text, which a bot may have put in attachments."""
    if comment := message.get("comment"):  # on a file
        return comment.get("user"), comment["comment"]
    attached = (one.get("text") or one.get("fallback") for one in message.get("attachments") or ())
    return message.get("user"), message.get("text") or "\n".join(filter(None, attached))


def _shown(mark: re.Match[str], names: dict[str, str]) -> str:
    sign, target, label = mark.groups()
    if not sign:
        address = target.removeprefix("mailto:")
        return address if not label or address.endswith(label) else f"{label} {address}"
    if target.startswith("date^"):
        return label or ""
    return sign.replace("!", "@") + (names.get(target) or label or target).lstrip("@")


def _is_message(record: Record) -> bool:
    return record["type"] == "message" and "text" in record and isinstance(record["ts"], str)


EXPORT = Platform("slack", _is_message, export, _channel)
