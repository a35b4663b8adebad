"""Mastodon: statuses from the API, and the outbox of an account's export."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from wadai.read.batch import Batch
from wadai.read.formats.records import Platform, Post, Record, titled
from wadai.read.log import NOT_A_POST, PRIVATE

# Servers sanitise this HTML to a few tags and escape the rest, so patterns are enough.
_QUOTE_LINK = re.compile(r"<(p|span) class=\"[^\"<>]*quote-inline[^<>]*>")
_LINE = re.compile(r"<br ?/?>|</li>")
_PARAGRAPH = re.compile(r"(?:</(?:p|blockquote|pre|ul|ol|h[1-6])>\s*)+")
_TAG = re.compile(r"<[^<>]*>")
_PUBLIC = {"https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"}


def plain_text(markup: str) -> str:
    if "quote-inline" in markup and (link := _QUOTE_LINK.search(markup)):
        depth, end = 1, len(markup)
        for tag in re.compile(f"<(/?){link[1]}\\b[^<>]*>").finditer(markup, link.end()):
            depth += -1 if tag[1] else 1
            if not depth:
                end = tag.end()
                break
        markup = markup[: link.start()] + markup[end:]
    markup = _PARAGRAPH.sub("\n\n", _LINE.sub("\n", markup))
    return html.unescape(_TAG.sub("", markup)).strip()


_bio = lru_cache(4096)(plain_text)


def _host(url: str) -> str:
    return url.split("/")[2]


def statuses(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    account, content = record["account"], record.get("reblog") or record
    if {record.get("visibility"), content.get("visibility")} & {"private", "direct"}:
        yield PRIVATE
        return
    user = account["acct"]
    yield Post(
        record["uri"],  # `id` differs from server to server
        record["created_at"],
        user if "@" in user else f"{user}@{_host(account.get('url') or record['uri'])}",
        titled(content.get("spoiler_text"), plain_text(content["content"])),
        [tag["name"] for tag in content.get("tags") or ()] or None,
        content is not record,
        _bio(account.get("note") or ""),
        content.get("language"),
        record.get("url") or content.get("url") or record["uri"],
    )


def _outbox_context(files: dict[str, list[Any]]) -> Record:
    return dict(*files.get("actor.json", ())[:1])


def _is_public(item: Record) -> bool:
    for key in ("to", "cc"):
        audience = item.get(key) or ()
        if not _PUBLIC.isdisjoint([audience] if isinstance(audience, str) else audience):
            return True
    return False


def outbox(record: Record, batch: Batch, actor: Record) -> Iterator[Post | str]:
    if record["type"] not in ("Create", "Announce"):
        yield NOT_A_POST
        return
    if not _is_public(record):
        yield PRIVATE
        return
    is_repost = record["type"] == "Announce"
    note = record["object"] if isinstance(record["object"], dict) else {}
    own = record if is_repost else note
    name = actor.get("preferredUsername") or record["actor"].rpartition("/")[2]
    yield Post(
        own["id"],
        own["published"],
        f"{name}@{_host(record['actor'])}",
        titled(note.get("summary"), plain_text(note.get("content") or "")),
        [tag["name"] for tag in note.get("tag") or () if tag["type"] == "Hashtag"] or None,
        is_repost,
        _bio(actor.get("summary") or ""),
        next(iter(note.get("contentMap") or ()), None),
        note.get("url") if note else record["object"],
    )


def _is_status(record: Record) -> bool:
    return "content" in record and bool(record["account"]["acct"])


def _is_activity(record: Record) -> bool:
    return record["type"] in ("Create", "Announce") and "actor" in record


STATUSES = Platform("mastodon", _is_status, statuses)
OUTBOX = Platform("mastodon-outbox", _is_activity, outbox, _outbox_context)
