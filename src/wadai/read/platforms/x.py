"""X: API v1.1, API v2 as twarc saves it, and the account archive."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from wadai.read.batch import Batch
from wadai.read.formats.records import MISSHAPEN, Platform, Post, Record
from wadai.read.log import DAMAGED, DELETED, EDITED, NOT_A_POST, PRIVATE
from wadai.read.times import ID_EPOCH_MS

_NOTICES = {"scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "info"}
_V2_FIELDS = {"edit_history_tweet_ids", "referenced_tweets", "public_metrics"}
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"


def permalink(user: str | None, post_id: str) -> str:
    return f"https://x.com/{user or 'i'}/status/{post_id}"


def tags(entities: Record | None, key: str = "text") -> list[str] | None:
    found = entities and entities.get("hashtags")
    return [tag[key] for tag in found] if found else None


def v1_content(tweet: Record) -> tuple[str, list[str] | None]:
    tweet = tweet.get("extended_tweet") or tweet
    return tweet["full_text" if "full_text" in tweet else "text"], tags(tweet.get("entities"))


def v1(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    if "created_at" not in record:
        if "delete" in record:
            status = record["delete"]["status"]
            batch.withdraw(status.get("id_str") or status["id"], DELETED)
        elif "limit" in record:
            batch.undelivered.append(int(record["limit"]["track"]))
        elif _NOTICES.isdisjoint(record):
            raise KeyError("created_at")
        yield NOT_A_POST
        return
    user = record["user"]
    if user.get("protected"):
        yield PRIVATE
        return
    post_id, name = record.get("id_str") or str(record["id"]), user.get("screen_name")
    if "edit_history" in record:
        _withdraw_earlier(post_id, record["edit_history"]["edit_tweet_ids"], batch)
    original = record.get("retweeted_status")
    text, hashtags = v1_content(original or record)
    yield Post(
        post_id,
        str(record["created_at"]),
        name or user.get("id_str"),
        text,
        hashtags,
        bool(original),
        user.get("description"),
        record.get("lang"),
        permalink(name, post_id),
        escaped=True,
    )


def _withdraw_earlier(post_id: str, versions: list[str], batch: Batch) -> None:
    """An edit has a new id, and lists those of all the versions, oldest first."""
    for earlier in versions[: versions.index(post_id)] if post_id in versions else ():
        batch.withdraw(earlier, EDITED)


def _is_v2(record: Record) -> bool:
    data = record.get("data", record)
    tweet = data[0] if isinstance(data, list) else data
    marked = not _V2_FIELDS.isdisjoint(tweet) or "includes" in record
    authored = "author_id" in tweet and (
        data is not record or isinstance(tweet.get("author"), dict)
    )
    return "id" in tweet and "text" in tweet and (marked or authored)


def v2(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    data = record.get("data") or (record if "text" in record else None)
    if data is None:
        if record.keys().isdisjoint(("meta", "errors", "data", "title")):
            raise KeyError("data")
        yield NOT_A_POST
        return
    includes = record.get("includes") or {}
    users = {str(user["id"]): user for user in includes.get("users", ())}
    originals = {tweet["id"]: tweet for tweet in includes.get("tweets", ())}
    for tweet in data if isinstance(data, list) else (data,):
        try:
            yield _v2_post(tweet, users, originals, batch)
        except MISSHAPEN:  # the rest of the page may be sound
            yield DAMAGED


def _v2_post(tweet: Record, users: Record, originals: Record, batch: Batch) -> Post | str:
    post_id, author_id = str(tweet["id"]), str(tweet.get("author_id") or "")
    author = tweet.get("author") or users.get(author_id) or {}
    if author.get("protected"):
        return PRIVATE
    _withdraw_earlier(post_id, tweet.get("edit_history_tweet_ids") or [], batch)
    # Without the field, which must be asked for, the RT prefix decides.
    content, is_repost = tweet, False if "referenced_tweets" in tweet else None
    for reference in tweet.get("referenced_tweets") or ():
        if reference["type"] == "retweeted":
            is_repost = True
            content = reference if "text" in reference else originals.get(reference["id"], tweet)
    content = content.get("note_tweet") or content
    return Post(
        post_id,
        tweet.get("created_at") or str((int(post_id) >> 22) + ID_EPOCH_MS),
        author.get("username") or author_id,
        content["text"],
        tags(content.get("entities"), "tag"),
        is_repost,
        author.get("description"),
        tweet.get("lang"),
        permalink(author.get("username"), post_id),
        escaped=True,
    )


def _archive_context(files: dict[str, list[Any]]) -> Record:
    """The owner's name and bio, and the whole text of long posts by their second."""
    context: Record = {"notes": {}}
    for item in files.get("account.js", ()):
        context["user"] = item["account"]["username"]
    for item in files.get("profile.js", ()):
        context["bio"] = item["profile"]["description"]["bio"]
    for item in files.get("note-tweet.js", ()):
        time = datetime.fromisoformat(item["noteTweet"]["createdAt"])
        written = f"{_MONTHS[3 * time.month - 3 :][:3]} {time:%d %H:%M:%S +0000 %Y}"
        context["notes"].setdefault(written, []).append(item["noteTweet"]["core"])
    return context


def archive(record: Record, batch: Batch, context: Record) -> Iterator[Post]:
    tweet = record.get("tweet", record)
    post_id, time, user = tweet["id_str"], tweet["created_at"], context.get("user")
    (text, hashtags), escaped = v1_content(tweet), True
    # The posts of a thread share a second, so the opening must match too.
    for note in context["notes"].get(time[4:], ()):
        if (opening := _opening(text)) and _opening(note["text"]).startswith(opening[:60]):
            text, hashtags, escaped = note["text"], tags(note), False
            break
    if "edit_info" in tweet:
        edit = tweet["edit_info"].get("initial") or tweet["edit_info"]["edit"]["editControlInitial"]
        _withdraw_earlier(post_id, edit["editTweetIds"], batch)
    url = permalink(user, post_id)
    yield Post(
        post_id,
        time,
        user,
        text,
        hashtags,
        None,
        context.get("bio"),
        tweet.get("lang"),
        url,
        escaped,
    )


def _opening(text: str) -> str:
    """The letters of a text, without what differs between its cut and its whole form."""
    return re.sub(r"^(@\w+ )+|https?://\S+|&(amp|lt|gt);|\W", "", text)


def _is_v1(record: Record) -> bool:
    if "user" not in record:
        return bool(record["delete"]["status"])
    marked = "id_str" in record or ("entities" in record and "screen_name" in record["user"])
    return marked and "created_at" in record and isinstance(record["user"], dict)


def _is_archived(record: Record) -> bool:
    tweet = record.get("tweet", record)
    return "user" not in tweet and {"id_str", "full_text", "entities"} <= tweet.keys()


V1 = Platform("x-v1", _is_v1, v1)
V2 = Platform("x-v2", _is_v2, v2)
ARCHIVE = Platform("x-archive", _is_archived, archive, _archive_context)
