"""X: API v1.1, and API v2 as twarc, academictwitteR and X's own SDK save it."""

from collections.abc import Iterator
from typing import NamedTuple

from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Platform, Post, Record, Surroundings, each, wanted
from wadai.read.log import DELETED, EDITED, NOT_A_POST, PRIVATE
from wadai.read.times import ID_EPOCH_MS

_NOTICES = {"scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning", "info"}
_V2_FIELDS = {"edit_history_tweet_ids", "referenced_tweets", "public_metrics"}
_V2_FIELDS |= {"edit_history_post_ids", "referenced_posts"}
# The keys that the functions for v1.1 use. X's pages still carry posts in that form.
V1_OBJECTS = "user retweeted_status extended_tweet entities"
V1_VALUES = (
    "id id_str created_at text full_text hashtags lang screen_name description protected "
    "followers_count in_reply_to_status_id_str in_reply_to_status_id retweet_count favorite_count "
    "limited_actions withheld_copyright"
)


def permalink(user: str | None, post_id: str) -> str:
    return f"https://x.com/{user or 'i'}/status/{post_id}"


def tags(entities: Record | None, key: str = "text") -> list[str] | None:
    found = entities and entities.get("hashtags")
    return [tag[key] for tag in found] if found else None


def withdraw_earlier(post_id: str, versions: list[str], batch: Batch) -> None:
    """An edit has a new id, and lists those of all the versions, oldest first."""
    for earlier in versions[: versions.index(post_id)] if post_id in versions else ():
        batch.withdraw(earlier, EDITED)


def v1_post(tweet: Record, post_id: str, user: Record, content: Record, batch: Batch) -> Post | str:
    """`content` is the original of a repost, or else the post itself."""
    name = user.get("screen_name")
    if user.get("protected"):
        return batch.close(name)
    if content.get("limited_actions") == "limit_trusted_friends_tweet":  # to a circle
        return PRIVATE
    if content.get("withheld_copyright"):
        return DELETED
    whole = content.get("extended_tweet") or content
    return Post(
        post_id,
        str(tweet["created_at"]),
        name or user.get("id_str"),
        whole["full_text" if "full_text" in whole else "text"],
        tags(whole.get("entities")),
        content is not tweet,
        user.get("description"),
        tweet.get("lang"),
        permalink(name, post_id),
        tweet.get("in_reply_to_status_id_str") or tweet.get("in_reply_to_status_id"),
        None if content is tweet else content.get("id_str") or content.get("id"),
        tweet.get("retweet_count"),
        tweet.get("favorite_count"),
        user.get("followers_count"),
        escaped=True,
    )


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
    post_id = record.get("id_str") or str(record["id"])
    if "edit_history" in record:
        withdraw_earlier(post_id, record["edit_history"]["edit_tweet_ids"], batch)
    original = record.get("retweeted_status")
    if original and (original.get("user") or NOTHING).get("protected"):
        yield PRIVATE
    else:
        yield v1_post(record, post_id, record["user"], original or record, batch)


class _Includes(NamedTuple):
    """The accounts and posts that a page refers to, by id."""

    users: Record
    posts: Record


def _includes(found: Record) -> _Includes:
    posts = found.get("tweets") or found.get("posts") or ()
    return _Includes(
        {str(user["id"]): user for user in found.get("users") or ()},
        {post["id"]: post for post in posts},
    )


def _v2_context(around: Surroundings) -> _Includes:
    """academictwitteR saves each page's includes in a file of their own."""
    return _includes(next(iter(around.files.get("includes", ())), NOTHING))


def v2(record: Record, batch: Batch, beside: _Includes) -> Iterator[Post | str]:
    data = record.get("data") or (record if "text" in record else None)
    if data is None:
        if record.keys().isdisjoint(("meta", "errors", "data", "title")):
            raise KeyError("data")
        return iter([NOT_A_POST])
    includes = _includes(record["includes"]) if record.get("includes") else beside
    return each(data if isinstance(data, list) else (data,), _v2_post, includes, batch)


def _author(tweet: Record, includes: _Includes) -> Record:
    return tweet.get("author") or includes.users.get(str(tweet.get("author_id"))) or NOTHING


def _v2_post(tweet: Record, includes: _Includes, batch: Batch) -> Post | str:
    post_id, author = str(tweet["id"]), _author(tweet, includes)
    if author.get("protected"):
        return batch.close(author.get("username"))
    versions = tweet.get("edit_history_tweet_ids") or tweet.get("edit_history_post_ids")
    if versions and len(versions) > 1:
        withdraw_earlier(post_id, versions, batch)
    references = tweet.get("referenced_tweets") or tweet.get("referenced_posts") or ()
    # Without the field, which must be asked for, the RT prefix decides.
    is_repost = False if references or "referenced_tweets" in tweet else None
    content, reply_to, repost_of = tweet, None, None
    for reference in references:
        if reference["type"] == "replied_to":
            reply_to = reference["id"]
        elif reference["type"] in ("retweeted", "reposted"):
            is_repost, repost_of = True, reference["id"]
            content = reference if "text" in reference else includes.posts.get(repost_of, tweet)
            if _author(content, includes).get("protected"):
                return PRIVATE
    if (content.get("withheld") or NOTHING).get("copyright"):
        return DELETED
    content = content.get("note_tweet") or content.get("note_post") or content
    counts = tweet.get("public_metrics") or NOTHING
    return Post(
        post_id,
        tweet.get("created_at") or str((int(post_id) >> 22) + ID_EPOCH_MS),
        author.get("username") or str(tweet.get("author_id") or ""),
        content["text"],
        tags(content.get("entities"), "tag"),
        is_repost,
        author.get("description"),
        tweet.get("lang"),
        permalink(author.get("username"), post_id),
        reply_to,
        repost_of,
        counts.get("retweet_count", counts.get("repost_count")),
        counts.get("like_count"),
        (author.get("public_metrics") or NOTHING).get("followers_count"),
        escaped=True,
    )


def _is_v1(record: Record) -> bool:
    if "user" not in record:
        return bool(record["delete"]["status"])
    marked = "id_str" in record or ("entities" in record and "screen_name" in record["user"])
    return marked and "created_at" in record and isinstance(record["user"], dict)


def _is_v2(record: Record) -> bool:
    data = record.get("data", record)
    tweet = data[0] if isinstance(data, list) else data
    marked = not _V2_FIELDS.isdisjoint(tweet) or "includes" in record
    authored = "author_id" in tweet and (
        data is not record or isinstance(tweet.get("author"), dict)
    )
    return "id" in tweet and "text" in tweet and (marked or authored)


_V1_KEYS = wanted(V1_OBJECTS, f"{V1_VALUES} delete limit edit_history {' '.join(sorted(_NOTICES))}")
V1 = Platform("x-v1", _is_v1, v1, wanted=_V1_KEYS)
V2 = Platform("x-v2", _is_v2, v2, _v2_context)
