"""Exports of many files: which hold the posts, which add to those, and which are left alone."""

import posixpath
import re

ARCHIVED_POSTS = re.compile(r"(^|/)((tweets?|community-tweet)(-part\d+)?\.js|outbox\.json)$")
_OF_ACCOUNT = (
    *("account.js", "profile.js", "note-tweet.js", "protected-history.js", "actor.json"),
    *("twitter-circle-tweet.js", *(f"twitter-circle-tweet-part{n}.js" for n in range(1, 10))),
)
_ACCOUNT_FILLER = re.compile(r"(^|/)(data|assets)/|(^|/)(actor|likes|bookmarks)\.json$")
_SLACK_DAY = re.compile(r"(^|.*/)[^/]+/\d{4}-\d\d-\d\d\.json")
_OF_SLACK = ("channels.json", "groups.json", "users.json", "org_users.json")
_ACADEMICTWITTER_PAGE = re.compile(r"(^|.*/)data_(\d*)\.json")


def companions(key: str) -> dict[str, str]:
    """Return where the files that add to a file of posts would lie, by their usual names."""
    if ARCHIVED_POSTS.search(key):
        return {name: posixpath.join(posixpath.dirname(key), name) for name in _OF_ACCOUNT}
    if day := _SLACK_DAY.fullmatch(key):
        return {name: day[1] + name for name in _OF_SLACK}
    if page := _ACADEMICTWITTER_PAGE.fullmatch(key):
        return {"includes": f"{page[1]}users_{page[2]}.json"}
    return {}


def without_filler(keys: list[str], data_file: re.Pattern[str]) -> list[str]:
    """Leave out the likes, messages, media and settings that come with an export's posts."""
    archived = sorted(
        filter(ARCHIVED_POSTS.search, keys), key=lambda key: ("community" in key, len(key), key)
    )
    accounts = tuple({re.sub(r"(data/)?[^/]*$", "", key, count=1) for key in archived})
    day_roots = {day[1] for day in map(_SLACK_DAY.fullmatch, keys) if day}
    workspaces = {root for root in day_roots if root + _OF_SLACK[0] in keys}

    def is_filler(key: str) -> bool:
        if key.endswith(".json") and key[: key.rfind("/") + 1] in workspaces:
            return True
        unread = _ACCOUNT_FILLER.search(key) or not data_file.search(key)
        return key in archived or (key.startswith(accounts) and bool(unread))

    return archived + [key for key in keys if not is_filler(key)]
