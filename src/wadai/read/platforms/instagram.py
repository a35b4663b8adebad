"""Instagram and Threads, which share one form of post, as their pages receive it."""

from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Post, Record, wanted
from wadai.read.log import PRIVATE, PROMOTED

_ID_EPOCH_MS = 1314220021721  # ids count milliseconds from here, above their 23 lowest bits
KEYS = wanted(
    "user owner caption text_post_app_info share_info reposted_post edge_media_preview_like",
    "code shortcode pk id taken_at taken_at_timestamp text edge_media_to_caption username "
    "biography is_private text_post_app_is_private follower_count audience product_type ad_id "
    "like_count count like_and_view_counts_disabled repost_count",
)


def _author(item: Record) -> Record:
    """Either object may be empty, or hold only an id."""
    both = (*(item.get("owner") or NOTHING).items(), *(item.get("user") or NOTHING).items())
    return {key: value for key, value in both if value is not None}


def _caption(item: Record) -> str | None:
    if edges := (item.get("edge_media_to_caption") or NOTHING).get("edges"):  # the older form
        return str(edges[0]["node"]["text"])
    return (item.get("caption") or NOTHING).get("text")


def _post(item: Record, address: str, is_private: str, batch: Batch) -> Post | str:
    if item.get("product_type") == "ad" or item.get("ad_id"):
        return PROMOTED
    author, code = _author(item), item.get("code") or item["shortcode"]
    if author.get(is_private, author.get("is_private")):
        return batch.close(author.get("username"))
    if item.get("audience") not in (None, "default", "public"):  # such as close friends
        return PRIVATE
    # A profile's grid leaves the time out.
    time = item.get("taken_at") or item.get("taken_at_timestamp")
    likes = item.get("like_count", (item.get("edge_media_preview_like") or NOTHING).get("count"))
    return Post(
        code,
        str(time or (int(item["pk"]) >> 23) + _ID_EPOCH_MS),
        author.get("username") or author.get("id"),
        _caption(item),
        bio=author.get("biography"),
        url=address.format(user=author.get("username", ""), code=code),
        likes=None if item.get("like_and_view_counts_disabled") else likes,
        followers=author.get("follower_count"),
        adjoining_tags=True,
    )


def media(item: Record, batch: Batch) -> Post | str:
    return _post(item, "https://www.instagram.com/p/{code}/", "is_private", batch)


def thread(item: Record, batch: Batch) -> Post | str:
    address, is_private = "https://www.threads.com/@{user}/post/{code}", "text_post_app_is_private"
    post, details = _post(item, address, is_private, batch), item.get("text_post_app_info")
    if isinstance(post, Post) and details:
        post.reposts = details.get("repost_count")
        if shared := (details.get("share_info") or NOTHING).get("reposted_post"):
            if _author(shared).get(is_private):
                return PRIVATE
            post.is_repost, post.repost_of, post.text = True, shared.get("code"), _caption(shared)
    return post
