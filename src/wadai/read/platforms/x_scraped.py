"""X as scrapers save it: the posts of its own pages, and snscrape's."""

from collections.abc import Iterator

from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Platform, Post, Record, exact_id, wanted
from wadai.read.log import NOT_A_POST, PRIVATE, PROMOTED
from wadai.read.platforms.x import V1_OBJECTS, V1_VALUES, tags, v1_post

_AUDIENCES = ("trusted_friends_info_result", "exclusivityInfo")  # a circle; subscribers
PAGE_KEYS = wanted(
    f"{V1_OBJECTS} tweet legacy core user_results result profile_bio privacy note_tweet "
    "note_tweet_results entity_set retweeted_status_result",
    f"{V1_VALUES} {' '.join(_AUDIENCES)} promoted __typename rest_id user_id_str "
    "retweeted_status_id_str",
)


def _user(tweet: Record) -> Record:
    account = tweet.get("core", NOTHING).get("user_results", NOTHING).get("result") or NOTHING
    user = {"id_str": tweet["legacy"].get("user_id_str"), **(tweet.get("user") or NOTHING)}
    for place in ("legacy", "core", "profile_bio", "privacy"):
        user |= account.get(place) or NOTHING
    return user


def page_post(item: Record, batch: Batch) -> Post | str:
    tweet: Record = item.get("tweet", item)
    if item.get("promoted"):
        return PROMOTED
    if "legacy" not in tweet and tweet["__typename"]:  # a tombstone
        return NOT_A_POST
    legacy = tweet["legacy"]
    repost = legacy.get("retweeted_status_result")
    original = (repost or NOTHING).get("result") or NOTHING
    original = original.get("tweet", original)
    content = original if "legacy" in original else tweet
    if any(map(content.get, _AUDIENCES)) or (
        content is not tweet and _user(content).get("protected")
    ):
        return PRIVATE
    post_id = tweet.get("rest_id") or legacy["id_str"]  # `id` may have been rounded
    post = v1_post(legacy, post_id, _user(tweet), content["legacy"], batch)
    if isinstance(post, Post):
        post.is_repost = repost is not None or "retweeted_status_id_str" in legacy
        post.repost_of = (
            original.get("rest_id") or legacy.get("retweeted_status_id_str") or post.repost_of
        )
        long = content.get("note_tweet", NOTHING).get("note_tweet_results", NOTHING)
        if note := long.get("result"):
            post.text, post.hashtags = note["text"], tags(note.get("entity_set"))
            post.escaped = False
    return post


def snscrape(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    if not record["_type"].endswith(".Tweet"):
        yield NOT_A_POST
        return
    user, original = record["user"], record.get("retweetedTweet")
    content = original if original and "date" in original else record
    if user.get("protected"):
        yield batch.close(user.get("username"))
    elif (content.get("user") or NOTHING).get("protected"):
        yield PRIVATE
    else:
        yield Post(
            str(exact_id(record["id"]) or record["url"].rpartition("/")[2]),
            record["date"],
            user.get("username"),
            content["rawContent" if "rawContent" in content else "content"],
            list(content.get("hashtags") or ()) or None,
            bool(original),
            user.get("rawDescription") or user.get("description"),
            record.get("lang"),
            record.get("url"),
            record.get("inReplyToTweetId"),
            original.get("id") if original else None,
            record.get("retweetCount"),
            record.get("likeCount"),
            user.get("followersCount"),
            escaped=True,
        )


def _is_snscrape(record: Record) -> bool:
    return bool(record["_type"].startswith("snscrape.modules.twitter."))


SNSCRAPE = Platform("snscrape", _is_snscrape, snscrape)
