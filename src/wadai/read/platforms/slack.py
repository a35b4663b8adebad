"""Slack: a workspace's export, which has a folder for each channel and a file for each day."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Platform, Post, Record, Surroundings, reacted
from wadai.read.log import NOT_A_POST, PRIVATE

_WRITTEN = (None, "thread_broadcast", "bot_message", "me_message", "file_share")
_MARKUP = re.compile(r"<([@#!]?)([^<>|]*)(?:\|([^<>]*))?>")
_DIRECT = re.compile(r"D[A-Z0-9]{8,}|mpdm-.*")


class _Channel(NamedTuple):
    id: str
    is_public: bool
    names: dict[str, str]  # of the workspace's accounts, by id


def _channel(around: Surroundings) -> _Channel:
    folder, files = around.folder, around.files
    names = {user["id"]: user["name"] for user in files.get("users.json", ())}
    public = {channel["name"]: channel["id"] for channel in files.get("channels.json", ())}
    if "channels.json" in files:
        return _Channel(public.get(folder, folder), folder in public, names)
    private = [group["name"] for group in files.get("groups.json", ())]
    return _Channel(folder, folder not in private and not _DIRECT.fullmatch(folder), names)


def export(record: Record, batch: Batch, channel: _Channel) -> Iterator[Post | str]:
    def shown(mark: re.Match[str]) -> str:
        sign, target, label = mark.groups()
        if not sign:
            return target if label in (None, target) else f"{label} {target}"
        return sign.replace("!", "@") + (channel.names.get(target) or label or target).lstrip("@")

    if not channel.is_public:
        yield PRIVATE
    elif record["type"] != "message" or record.get("subtype") not in _WRITTEN:
        yield NOT_A_POST
    else:
        time, user = record["ts"], record.get("user")
        name = channel.names.get(user or "") or (record.get("user_profile") or NOTHING).get("name")
        thread = record.get("thread_ts", time)
        yield Post(
            f"{channel.id}/{time}",  # a time is unique within its channel only
            time,
            name or user or record.get("username"),
            _MARKUP.sub(shown, record["text"]),
            [],  # a # names a channel
            reply_to=None if thread == time else f"{channel.id}/{thread}",
            likes=reacted(record.get("reactions")),
            escaped=True,
        )


def _is_message(record: Record) -> bool:
    return record["type"] == "message" and "text" in record and isinstance(record["ts"], str)


EXPORT = Platform("slack", _is_message, export, _channel)
