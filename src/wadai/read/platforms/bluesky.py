"""Bluesky: Jetstream events, and the post views of searches and feeds."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial

from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Platform, Post, Record
from wadai.read.log import DELETED, NOT_A_POST

_POST, _REPOST, _PROFILE = "app.bsky.feed.post", "app.bsky.feed.repost", "app.bsky.actor.profile"
COLLECTIONS = (_POST, _REPOST, _PROFILE)
_YEAR_2006 = 1136073600
_BACKDATED = "{} posts are dated over a day before the server saw them, and keep that date"
_TAKEN_DOWN = ("!takedown", "!suspend", "!hide")  # labels of moderation


def _seconds(text: str) -> float:
    time = datetime.fromisoformat(text)
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def _time(record: Record, server: float, batch: Batch) -> str:
    """The author's clock may be wrong: take the earlier time, as Bluesky's own sorting does."""
    try:
        claimed = _seconds(record.get("createdAt") or record["created_at"])
    except (KeyError, TypeError, ValueError):
        claimed = server
    time = min(claimed, server) if claimed >= _YEAR_2006 else server
    if time < server - 86400:
        batch.remarks[_BACKDATED] += 1
    return str(round(time * 1e6))


def _post(uri: str, time: str, user: str, record: Record, bio: str | None = None) -> Post:
    features = (feature for facet in record.get("facets") or () for feature in facet["features"])
    tags = [feature["tag"] for feature in features if "tag" in feature]
    tags += record.get("tags") or ()
    did, _, key = uri.removeprefix("at://").split("/")
    lang = (record.get("langs") or [None])[0]
    url = f"https://bsky.app/profile/{did}/post/{key}"
    parent = reply["parent"]["uri"] if (reply := record.get("reply")) else None
    return Post(uri, time, user, record["text"], tags or None, False, bio, lang, url, parent)


def witnessed(event: Record) -> int:
    """Return when Jetstream saw an event, in microseconds since 1970."""
    return int(event["time_us"]) if "time_us" in event else round(_seconds(event["time"]) * 1e6)


def jetstream(record: Record, batch: Batch, context: object) -> Iterator[Post | str]:
    if "payload" in record:
        event = commit = record["payload"]
        kind = event["$type"].rpartition("#")[2]
    else:
        event, kind, commit = record, record["kind"], record.get("commit")
    collection = commit["collection"] if kind == "commit" else None
    if collection in (_POST, _REPOST):
        did, operation = event["did"], commit["operation"]
        uri = f"at://{did}/{collection}/{commit['rkey']}"
        if operation != "delete":
            time = _time(commit["record"], witnessed(event) / 1e6, batch)
            if collection == _REPOST:
                original = commit["record"].get("subject", NOTHING).get("uri")
                yield Post(uri, time, did, "", is_repost=True, repost_of=original)
            else:
                post = _post(uri, time, did, commit["record"])
                post.replaces = operation == "update"
                yield post
            return
        batch.withdraw(uri, DELETED)
    elif collection == _PROFILE and (bio := (commit.get("record") or {}).get("description")):
        batch.bios[str(event["did"])] = str(bio)
    elif kind == "account":
        account = event.get("account", event)
        if not account.get("active", "status" not in account):
            batch.close(event["did"])
    yield NOT_A_POST


def _is_taken_down(view: Record) -> bool:
    labels = view.get("labels")
    return bool(labels and any(one["val"] in _TAKEN_DOWN and not one.get("neg") for one in labels))


def post_views(
    record: Record, batch: Batch, context: None, key: str = "handle"
) -> Iterator[Post | str]:
    def name(author: Record) -> str:
        return str(author["did" if author["handle"] == "handle.invalid" else key])

    def indexed(view: Record) -> float:
        return _seconds(view.get("indexedAt") or view["indexed_at"])

    view, reason = record.get("post", record), record.get("reason") or {}
    time = _time(view["record"], indexed(view), batch)
    author = view["author"]
    if _is_taken_down(view) or _is_taken_down(author):
        yield batch.close(name(author) if _is_taken_down(author) else None)
        return
    post = _post(view["uri"], time, name(author), view["record"], author.get("description"))
    if (reason.get("$type") or reason.get("py_type", "")).endswith("#reasonRepost"):
        time, user = str(round(indexed(reason) * 1e6)), name(reason["by"])
        post.id, post.time, post.user, post.is_repost = reason.get("uri"), time, user, True
        post.repost_of, post.reply_to, post.bio = view["uri"], None, None
    else:
        post.reposts = view.get("repostCount", view.get("repost_count"))
        post.likes = view.get("likeCount", view.get("like_count"))
        post.followers = author.get("followersCount")
    yield post


def _is_event(record: Record) -> bool:
    return {"did", "time_us", "kind"} <= record.keys() or "jetstream" in record["payload"]["$type"]


def _is_view(record: Record) -> bool:
    return bool({"uri", "author", "record"} <= record.get("post", record).keys())


JETSTREAM = Platform("bluesky-jetstream", _is_event, jetstream)
POST_VIEWS = Platform("bluesky", _is_view, post_views)
# Jetstream knows authors only by their DIDs, so views that are read beside it use those too.
POST_VIEWS_BY_DID = Platform("bluesky", _is_view, partial(post_views, key="did"))
