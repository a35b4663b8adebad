"""YouTube's comments: from the Data API, and from yt-dlp's `--write-comments`."""

from collections.abc import Iterator

from wadai.read.batch import Batch
from wadai.read.formats.records import NOTHING, Platform, Post, Record, each, envelope_of
from wadai.read.log import NOT_A_POST, PRIVATE
from wadai.read.markup import plain_text

ESTIMATED = (
    '{} times are estimates from words such as "2 weeks ago", so bursts in them may be false'
)
_RESTRICTED = ("private", "premium_only", "subscriber_only")


def _permalink(video: str | None, comment: str) -> str | None:
    return f"https://www.youtube.com/watch?v={video}&lc={comment}" if video else None


def api(record: Record, batch: Batch, context: None) -> Iterator[Post | str]:
    thread = record["snippet"]
    replies = (record.get("replies") or NOTHING).get("comments") or ()
    return each((thread.get("topLevelComment", record), *replies), _comment, thread)


def _comment(comment: Record, thread: Record) -> Post | str:
    fields = comment["snippet"]
    if thread.get("isPublic") is False or fields.get("moderationStatus") not in (None, "published"):
        return PRIVATE
    return Post(
        comment["id"],
        fields["publishedAt"],
        fields.get("authorDisplayName"),
        fields.get("textOriginal") or plain_text(fields.get("textDisplay") or ""),
        url=_permalink(thread.get("videoId"), comment["id"]),
        reply_to=fields.get("parentId"),
        likes=fields.get("likeCount"),
        adjoining_tags=True,
    )


def yt_dlp(record: Record, batch: Batch, video: Record) -> Iterator[Post | str]:
    if "text" in record or "parent" in record:
        return each([record], _downloaded, video, batch)
    if not record.get("comments"):  # a video without any, or a format listed before them
        return iter([NOT_A_POST])
    return each(record["comments"], _downloaded, record, batch)


def _downloaded(comment: Record, video: Record, batch: Batch) -> Post | str:
    if video.get("availability") in _RESTRICTED:
        return PRIVATE
    on_youtube, parent = video.get("extractor", "youtube") == "youtube", comment.get("parent")
    time = comment.get("timestamp")
    batch.remarks[ESTIMATED] += on_youtube and time is not None
    return Post(
        str(comment["id"]),
        None if time is None else str(time),
        comment.get("author"),
        comment.get("text"),  # a picture may have none
        url=_permalink(video.get("id"), comment["id"]) if on_youtube else None,
        reply_to=None if parent == "root" else parent,
        likes=comment.get("like_count"),
        adjoining_tags=True,
    )


def _is_comment(record: Record) -> bool:
    return not {"topLevelComment", "textOriginal", "textDisplay"}.isdisjoint(record["snippet"])


def _is_video(record: Record) -> bool:
    described = not {"extractor", "upload_date", "formats"}.isdisjoint(record)
    return described and (isinstance(record.get("comments"), list) or "extractor_key" in record)


API = Platform("youtube", _is_comment, api)
YT_DLP = Platform("yt-dlp", _is_video, yt_dlp, envelope_of)
