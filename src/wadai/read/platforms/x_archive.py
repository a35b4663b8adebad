"""X: an account's archive."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from wadai.read.batch import Batch
from wadai.read.formats.records import Platform, Post, Record, Surroundings
from wadai.read.log import PRIVATE
from wadai.read.platforms.x import tags, v1_post, withdraw_earlier

_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"
# The start of an archive's other files: messages, likes, and deleted and circle posts.
NOT_PUBLIC_POSTS = re.compile(rb"\s*window\.YTD\.(?!(tweets?|community_tweet)\.)")


@dataclass
class _Account:
    user: Record = field(default_factory=dict)
    notes: dict[str, list[Record]] = field(default_factory=dict)  # long texts, by their second
    circle: set[str] = field(default_factory=set)  # ids
    changes: list[tuple[datetime, bool]] = field(default_factory=list)  # to protected, or back

    def was_protected(self, written: str) -> bool:
        month = _MONTHS.index(written[4:7]) // 3 + 1
        time = datetime.strptime(f"{month}{written[7:]}", "%m %d %H:%M:%S %z %Y")
        before = bisect_right(self.changes, (time, True))
        return self.changes[before - 1][1] if before else not self.changes[0][1]


def _account(around: Surroundings) -> _Account:
    account, files = _Account(), around.files
    for item in files.get("account.js", ()):
        account.user["screen_name"] = item["account"]["username"]
    for item in files.get("profile.js", ()):
        account.user["description"] = item["profile"]["description"]["bio"]
    for item in files.get("note-tweet.js", ()):
        time = datetime.fromisoformat(item["noteTweet"]["createdAt"])
        written = f"{_MONTHS[3 * time.month - 3 :][:3]} {time:%d %H:%M:%S +0000 %Y}"
        account.notes.setdefault(written, []).append(item["noteTweet"]["core"])
    for name in filter(lambda name: "circle" in name, files):
        account.circle |= {item.get("tweet", item)["id_str"] for item in files[name]}
    for item in files.get("protected-history.js", ()):
        change = item.get("protectedHistory", item)
        time = datetime.fromisoformat(change["protectedAt"])
        account.changes.append((time, change["action"].lower() != "unprotect"))
    account.changes.sort()
    account.user["protected"] = bool(account.changes) and account.changes[-1][1]
    return account


def archive(record: Record, batch: Batch, account: _Account) -> Iterator[Post | str]:
    tweet = record.get("tweet", record)
    post_id, time = tweet["id_str"], tweet["created_at"]
    if post_id in account.circle or (account.changes and account.was_protected(time)):
        yield PRIVATE
        return
    post = v1_post(tweet, post_id, account.user, tweet, batch)
    if isinstance(post, Post):
        post.is_repost = None  # only the RT prefix tells
        # The posts of a thread share a second, so the opening must match too.
        for note in account.notes.get(time[4:], ()):
            opening = _opening(post.text or "")
            if opening and _opening(note["text"]).startswith(opening[:60]):
                post.text, post.hashtags, post.escaped = note["text"], tags(note), False
                break
    if "edit_info" in tweet:
        edit = tweet["edit_info"].get("initial") or tweet["edit_info"]["edit"]["editControlInitial"]
        withdraw_earlier(post_id, edit["editTweetIds"], batch)
    yield post


def _opening(text: str) -> str:
    """The letters of a text, without what differs between its cut and its whole form."""
    return re.sub(r"^(@\w+ )+|https?://\S+|&(amp|lt|gt);|\W", "", text)


def _is_archived(record: Record) -> bool:
    tweet = record.get("tweet", record)
    return "user" not in tweet and {"id_str", "full_text", "entities"} <= tweet.keys()


ARCHIVE = Platform("x-archive", _is_archived, archive, _account)
