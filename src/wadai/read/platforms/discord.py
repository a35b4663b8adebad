"""Discord: the JSON of DiscordChatExporter."""

import re
from collections.abc import Iterator

from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Platform, Post, Record, each, envelope_of, reacted
from wadai.read.log import NOT_A_POST, PRIVATE

_WRITTEN = ("Default", "Reply", "20", "23")  # the last two answer a command
# Left in by `--markdown false`: custom emoji, and mentions of accounts, roles and channels.
_MARKUP = re.compile(r"<a?(:\w+:)\d+>|<(@)[!&]?(\d+)>|<#\d+>")


def export(record: Record, batch: Batch, channel: Record) -> Iterator[Post | str]:
    if "messages" in record:
        return each(record["messages"], _message, record)
    return each([record], _message, channel)


def _message(message: Record, place: Record) -> Post | str:
    channel, author = place["channel"], message["author"]
    if message["type"] not in _WRITTEN:
        return NOT_A_POST
    if not channel["type"].startswith("Guild") or "Private" in channel["type"]:
        return PRIVATE
    forwarded = message.get("forwardedMessage")
    text, number = (forwarded or message)["content"], author.get("discriminator") or "0000"
    source = (message.get("reference") or NOTHING).get("messageId")
    return Post(
        message["id"],
        message["timestamp"],
        author["name"] if number == "0000" else f"{author['name']}#{number}",
        _MARKUP.sub(r"\1\2\3", text) if "<" in text else text,
        [],  # a # names a channel
        bool(forwarded),
        url=f"https://discord.com/channels/{place['guild']['id']}/{channel['id']}/{message['id']}",
        reply_to=source if message["type"] == "Reply" else None,
        repost_of=source if forwarded else None,
        likes=reacted(message.get("reactions")),
    )


def _is_export(record: Record) -> bool:
    return {"guild", "channel", "messages"} <= record.keys()


EXPORT = Platform("discord", _is_export, export, envelope_of)
