"""TikTok: videos and comments, as its pages receive them."""

from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Post, Record, wanted
from wadai.read.log import NOT_A_POST, PRIVATE, PROMOTED

_HIDDEN = ("privateItem", "secret", "forFriend", "takeDown")
KEYS = wanted(
    "author authorStats stats user",
    f"{' '.join(_HIDDEN)} id createTime desc textExtra textLanguage isAd liveRoomInfo uniqueId "
    "signature privateAccount shareCount diggCount followerCount cid create_time text aweme_id "
    "reply_id reply_to_reply_id digg_count comment_language unique_id uid",
)


def video(item: Record, batch: Batch) -> Post | str:
    if item.get("liveRoomInfo"):
        return NOT_A_POST
    if item.get("isAd"):
        return PROMOTED
    author = item.get("author") or NOTHING
    author = {"uniqueId": author} if isinstance(author, str) else author
    name, counts = author.get("uniqueId"), item.get("stats") or NOTHING
    if author.get("privateAccount") or author.get("secret"):
        return batch.close(name)
    if any(map(item.get, _HIDDEN)):
        return PRIVATE
    return Post(
        str(item["id"]),
        str(item["createTime"]),
        name,
        item.get("desc"),
        [tag for extra in item.get("textExtra") or () if (tag := extra.get("hashtagName"))] or None,
        bio=author.get("signature"),
        lang=item.get("textLanguage"),
        url=f"https://www.tiktok.com/@{name or ''}/video/{item['id']}",
        reposts=counts.get("shareCount"),
        likes=counts.get("diggCount"),
        followers=(item.get("authorStats") or NOTHING).get("followerCount"),
        adjoining_tags=True,
    )


def comment(item: Record, batch: Batch) -> Post:
    user = item["user"]
    parents = map(item.get, ("reply_to_reply_id", "reply_id", "aweme_id"))
    return Post(
        str(item["cid"]),
        str(item["create_time"]),
        user.get("unique_id") or user.get("uid"),
        item["text"],
        bio=user.get("signature"),
        lang=item.get("comment_language"),
        reply_to=next((parent for parent in parents if parent and parent != "0"), None),
        likes=item.get("digg_count"),
        adjoining_tags=True,
    )
