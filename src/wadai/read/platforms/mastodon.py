"""Mastodon: statuses from the API, and the outbox of an account's export."""

from collections.abc import Iterator
from functools import lru_cache

from wadai.read.batch import Batch
from wadai.read.formats.records import Platform, Post, Record, Surroundings, titled, wanted
from wadai.read.log import NOT_A_POST, PRIVATE
from wadai.read.markup import plain_text

_PUBLIC = {"https://www.w3.org/ns/activitystreams#Public", "as:Public", "Public"}
_SHOWN = {None, "public", "unlisted"}  # other servers add audiences of their own
_bio = lru_cache(4096)(plain_text)


def _host(url: str) -> str:
    return url.split("/")[2]


def statuses(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    account, content = record["account"], record.get("reblog") or record
    user = account["acct"]
    if "@" not in user:
        user += "@" + _host(account.get("url") or record["uri"])
    if account.get("suspended"):
        yield batch.close(user)
        return
    if not {record.get("visibility"), content.get("visibility")} <= _SHOWN:
        yield PRIVATE
        return
    parent = record.get("in_reply_to_id")
    yield Post(
        record["uri"],  # `id` differs from server to server
        record["created_at"],
        user,
        titled(content.get("spoiler_text"), plain_text(content["content"])),
        [tag["name"] for tag in content.get("tags") or ()] or None,
        content is not record,
        _bio(account.get("note") or ""),
        content.get("language"),
        record.get("url") or content.get("url") or record["uri"],
        _parent(record, str(parent)) if parent else None,
        None if content is record else content.get("uri"),
        record.get("reblogs_count"),
        record.get("favourites_count"),
        account.get("followers_count"),
    )


def _parent(record: Record, number: str) -> str:
    """A parent is given by the server's own number, from which its uri follows only if its
    author is of that server."""
    account, uri = record["account"], record["uri"]
    authors = {
        other["id"]: other for other in (*(record.get("mentions") or ()), account) if "id" in other
    }
    author = authors.get(record.get("in_reply_to_account_id"))
    if not author or "@" in author["acct"] or "/statuses/" not in uri:
        return number
    if author is account:
        return f"{uri.rpartition('/')[0]}/{number}"
    return f"https://{_host(author.get('url') or uri)}/users/{author['acct']}/statuses/{number}"


def _outbox_context(around: Surroundings) -> Record:
    return dict(*around.files.get("actor.json", ())[:1])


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
    note = record["object"] if isinstance(record["object"], dict) else {}
    if not _is_public(record) or ("to" in note and not _is_public(note)):
        yield PRIVATE
        return
    is_repost = record["type"] == "Announce"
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
        None if is_repost else note.get("inReplyTo"),
        note.get("id", record["object"]) if is_repost else None,
        (note.get("shares") or {}).get("totalItems"),
        (note.get("likes") or {}).get("totalItems"),
    )


def _is_status(record: Record) -> bool:
    return "content" in record and bool(record["account"]["acct"])


def _is_activity(record: Record) -> bool:
    return record["type"] in ("Create", "Announce") and "actor" in record


_STATUS_KEYS = wanted(
    "account reblog",
    "id uri url created_at content spoiler_text tags language visibility acct note suspended "
    "in_reply_to_id in_reply_to_account_id mentions reblogs_count favourites_count followers_count",
)
STATUSES = Platform("mastodon", _is_status, statuses, wanted=_STATUS_KEYS)
OUTBOX = Platform("mastodon-outbox", _is_activity, outbox, _outbox_context)
