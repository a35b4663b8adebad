"""Reddit: the comments and submissions of Pushshift-style dumps, listings and threads."""

from collections.abc import Iterator

from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Platform, Post, Record, each, titled, wanted
from wadai.read.log import DELETED, NOT_A_POST, PRIVATE

GONE = ("[deleted]", "[removed]", "[ Removed by Reddit ]")
_OPEN = (None, "public", "restricted", "archived", "user", "gold_restricted")
_FOLDED = '{} comments lay behind "load more" and are not in the file'


def items(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    return each(_with_replies(record), _item, batch)


def _with_replies(record: Record) -> Iterator[Record]:
    yield record
    if isinstance(replies := record.get("replies"), dict):
        for child in replies["data"]["children"]:
            yield from _with_replies(child["data"])


def _item(record: Record, batch: Batch) -> Post | str:
    if "children" in record:
        batch.remarks[_FOLDED] += int(record.get("count") or 0)
        return NOT_A_POST
    if record.get("subreddit_type") not in _OPEN or "dest" in record:  # the latter is a message
        return PRIVATE
    is_comment, key, path = "body" in record, record["id"], record.get("permalink")
    body = record["body"] if is_comment else record.get("selftext")
    # Arctic Shift fetches each item twice, and says what has gone in between.
    if (body in GONE and is_comment) or (record.get("_meta") or NOTHING).get("was_deleted_later"):
        return DELETED
    if not path and "subreddit" in record:
        thread = (record.get("link_id") or key).removeprefix("t3_")
        path = f"/r/{record['subreddit']}/comments/{thread}/_/" + f"{key}/" * is_comment
    author, original = record.get("author"), record.get("crosspost_parent")
    return Post(
        ("t1_" if is_comment else "t3_") + key,
        str(record["created_utc"]),
        None if author in GONE else author,
        body if is_comment else titled(record["title"], None if body in GONE else body),
        [],  # a # is Markdown here
        bool(original),
        url=path and "https://www.reddit.com" + path,
        reply_to=record.get("parent_id"),
        repost_of=original,
        reposts=record.get("num_crossposts"),
        likes=record.get("score"),
        escaped=True,
    )


def _is_item(record: Record) -> bool:
    return {"created_utc", "id"} <= record.keys() and ("body" in record or "title" in record)


_KEYS = wanted(
    "",
    "id created_utc author body title selftext permalink subreddit subreddit_type link_id "
    "parent_id crosspost_parent num_crossposts score replies children count dest _meta",
)
ITEMS = Platform("reddit", _is_item, items, wanted=_KEYS)
