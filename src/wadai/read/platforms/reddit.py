"""Reddit: the comments and submissions of Pushshift-style dumps."""

from collections.abc import Iterator

from wadai.read.batch import Batch
from wadai.read.formats.records import Platform, Post, Record, titled
from wadai.read.log import DELETED

_GONE = ("[deleted]", "[removed]")


def dump(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    is_comment, key, path = "body" in record, record["id"], record.get("permalink")
    body = record["body"] if is_comment else record.get("selftext")
    if body in _GONE and is_comment:
        yield DELETED
        return
    if not path and "subreddit" in record:
        thread = (record.get("link_id") or key).removeprefix("t3_")
        path = f"/r/{record['subreddit']}/comments/{thread}/_/" + f"{key}/" * is_comment
    author = record.get("author")
    yield Post(
        ("t1_" if is_comment else "t3_") + key,
        str(record["created_utc"]),
        None if author in _GONE else author,
        body if is_comment else titled(record["title"], None if body in _GONE else body),
        [],  # a # is Markdown here
        bool(record.get("crosspost_parent")),
        url=path and "https://www.reddit.com" + path,
        escaped=True,
    )


def _is_item(record: Record) -> bool:
    return {"created_utc", "id"} <= record.keys() and ("body" in record or "title" in record)


DUMP = Platform("reddit", _is_item, dump)
