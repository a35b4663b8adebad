"""X as scrapers save it: Zeeschuimer, 4CAT and snscrape."""

from collections.abc import Iterator

from wadai.read.batch import Batch
from wadai.read.formats.records import Platform, Post, Record, Unsupported
from wadai.read.log import NOT_A_POST, PRIVATE
from wadai.read.platforms.x import permalink, tags, v1_content


def zeeschuimer(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    site = record.get("__import_meta", record)["source_platform"]
    if site not in ("twitter.com", "x.com"):
        raise Unsupported(f"Zeeschuimer items from {str(site)[:40]}")
    item: Record = record if "__import_meta" in record else record["data"]
    tweet: Record = item.get("tweet", item)
    if item.get("promoted"):
        yield "promoted"
        return
    if "legacy" not in tweet and tweet["__typename"]:  # a tombstone
        yield NOT_A_POST
        return
    legacy = tweet["legacy"]
    post_id = tweet.get("rest_id") or legacy["id_str"]  # `id` may have been rounded
    account = tweet.get("core", {}).get("user_results", {}).get("result") or {}
    user = dict(tweet.get("user") or {})
    for place in ("legacy", "core", "profile_bio", "privacy"):
        user |= account.get(place) or {}
    if user.get("protected"):
        yield PRIVATE
        return
    repost = legacy.get("retweeted_status_result")
    original = (repost or {}).get("result") or {}
    original = original.get("tweet", original)
    content = original if "legacy" in original else tweet
    note = content.get("note_tweet", {}).get("note_tweet_results", {}).get("result")
    text, hashtags = (
        (note["text"], tags(note.get("entity_set"))) if note else v1_content(content["legacy"])
    )
    yield Post(
        post_id,
        legacy["created_at"],
        user.get("screen_name") or legacy.get("user_id_str"),
        text,
        hashtags,
        repost is not None or "retweeted_status_id_str" in legacy,
        user.get("description"),
        legacy.get("lang"),
        permalink(user.get("screen_name"), post_id),
        escaped=not note,
    )


def snscrape(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    if not record["_type"].endswith(".Tweet"):
        yield NOT_A_POST
        return
    user, original = record["user"], record.get("retweetedTweet")
    content = original if original and "date" in original else record
    yield Post(
        str(record["id"]),
        record["date"],
        user.get("username"),
        content["rawContent" if "rawContent" in content else "content"],
        list(content.get("hashtags") or ()) or None,
        bool(original),
        user.get("rawDescription") or user.get("description"),
        record.get("lang"),
        record.get("url"),
        escaped=True,
    )


def _is_zeeschuimer(record: Record) -> bool:
    return "__import_meta" in record or ("source_platform" in record and "data" in record)


def _is_snscrape(record: Record) -> bool:
    return bool(record["_type"].startswith("snscrape.modules.twitter."))


ZEESCHUIMER = Platform("zeeschuimer", _is_zeeschuimer, zeeschuimer)
SNSCRAPE = Platform("snscrape", _is_snscrape, snscrape)
