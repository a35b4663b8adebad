"""Telegram Desktop's export: of one chat, or of a whole account."""

from collections.abc import Iterator

from wadai.core.objects import rich_text
from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Platform, Post, Record, each, envelope_of, reacted
from wadai.read.log import NOT_A_POST, PRIVATE

_PUBLIC = ("public_channel", "public_supergroup")
_OF_ACCOUNT = ("chats", "left_chats")


def export(record: Record, batch: Batch, envelope: Record) -> Iterator[Post | str]:
    if "messages" in record:
        yield from each(record["messages"], _message, record)
    elif lists := [record[key]["list"] for key in _OF_ACCOUNT if key in record]:
        for chat in (chat for chats in lists for chat in chats):
            yield from export(chat, batch, envelope)
    elif envelope and "messages" not in envelope:  # a contact or a session, among the chats
        yield NOT_A_POST
    else:
        yield _message(record, envelope)


def _message(message: Record, chat: Record) -> Post | str:
    if message["type"] != "message":
        return NOT_A_POST
    if chat and chat.get("type") not in _PUBLIC:
        return PRIVATE
    # Each chat numbers its messages from 1.
    prefix = f"{chat['id']}/" if "id" in chat else ""
    pieces, parent = message["text"], message.get("reply_to_message_id")
    reactions = message.get("reactions")  # a paid one counts stars, not people
    marked = () if isinstance(pieces, str) else [p for p in pieces if isinstance(p, dict)]
    return Post(
        f"{prefix}{message['id']}",
        str(message.get("date_unixtime") or message["date"]),
        message.get("from") or str(message.get("from_id") or ""),
        rich_text(pieces or message.get("poll", NOTHING).get("question", "")),
        [piece["text"] for piece in marked if piece["type"] == "hashtag"] or None,
        "forwarded_from" in message,
        reply_to=f"{prefix}{parent}" if parent and "reply_to_peer_id" not in message else None,
        likes=reacted(reactions and [one for one in reactions if one.get("type") != "paid"]),
    )


def _is_export(record: Record) -> bool:
    if "messages" in record:
        messages = record["messages"]
        return any(map(_is_export, messages)) if messages else "type" in record
    if "about" in record or "chats" in record:
        return "personal_information" in record or "list" in record["chats"]
    written = not {"from_id", "actor_id", "date_unixtime", "text_entities"}.isdisjoint(record)
    return written and "date" in record and record["type"] in ("message", "service")


EXPORT = Platform("telegram", _is_export, export, envelope_of, local_times=True)
