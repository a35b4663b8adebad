"""The tables that known tools export: how each differs from the usual."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from wadai.read.batch import COUNTS, LINKS, POST_COLUMNS
from wadai.read.columns import plain
from wadai.read.ids import STATUS_URL, time_of_id
from wadai.read.log import DELETED, NOT_A_POST, PROMOTED
from wadai.read.options import ReadOptions
from wadai.read.platforms.reddit import GONE
from wadai.read.platforms.youtube import ESTIMATED
from wadai.read.posts import FINISHED

ANY_TABLE = "table"


@dataclass(frozen=True)
class Export:
    """`marks` are the columns that give a tool away, and `columns` those that differ from the
    usual. In both, | parts alternatives; the first that is filled counts. `mend` gives
    expressions over the roles, and as `skip` the reason for leaving a row out."""

    marks: tuple[str, ...]
    columns: dict[str, str] = field(default_factory=dict)
    mend: Callable[[], dict[str, pl.Expr]] = dict
    zone: str | None = None
    tags: Literal["x", "adjoining", "none"] = "x"  # the rule for hashtags
    html: bool = False
    remark: str | None = None  # on every post


def _inside(cell: str, key: str) -> pl.Expr:
    """Take a string from a cell that holds a Python or JSON dict."""
    pattern = rf"""['"]{key}['"]: (?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")"""
    found = pl.col(cell).str.extract_groups(pattern)
    return pl.coalesce(found.struct[0], found.struct[1]).str.replace_many(
        {"\\n": "\n", "\\'": "'", '\\"': '"', "\\\\": "\\", "\\u3000": "\u3000"}
    )


def _word_inside(cell: str, key: str) -> pl.Expr:
    return pl.col(cell).str.extract(rf"""['"]{key}['"]: (\w+)""")


def _id_from_link() -> dict[str, pl.Expr]:
    own = pl.col("id").str.strip_chars('"')
    return {"id": pl.col("url").str.extract(STATUS_URL, 2).fill_null(own)}


def _skip(*rules: tuple[pl.Expr, str]) -> dict[str, pl.Expr]:
    return {"skip": pl.coalesce(pl.when(rule).then(pl.lit(reason)) for rule, reason in rules)}


def _apify_reddit() -> dict[str, pl.Expr]:
    text, kind = pl.col("text"), pl.col("kind")
    # The scraper describes a link or a picture in the place of the body.
    bare = text.str.replace(r"(?s)^URL: (\S+)\s*(\n(Thumbnail|Images):.*)?$", "$1")
    return {"text": bare.replace(list(GONE), None)} | _skip(
        (kind.is_in(["community", "user"]), NOT_A_POST),
        ((kind == "comment") & text.is_in(GONE), DELETED),
        _ADS,
    )


def _apify_facebook() -> dict[str, pl.Expr]:
    """A reply's link holds both its own id and its parent's."""
    own, parent = (pl.col("url").str.extract(rf"[?&]{n}comment_id=(\d+)") for n in ("reply_", ""))
    return {
        "id": own.fill_null(pl.col("id")),
        "reply_to": pl.col("reply_to").fill_null(pl.when(own.is_not_null()).then(parent)),
    }


def _talkwalker(kind: str, counts: str) -> str:
    return "|".join(f"{kind}_extended_attributes.{name}" for name in counts.split())


_DISCORD_NOTICE = (
    r"^(Joined the server|Pinned a message|Started a thread|Left the group|(Added|Removed) .* "
    r"the group|Changed the channel (name.*|icon)|Started a call that lasted .*)\.?$"
)
_ADS = pl.col("ad").str.to_lowercase() == "true", PROMOTED
_LIBRARY_OWNER = "|".join(
    f"{owner}.{name}"
    for name in ("username", "name", "id")
    for owner in ("post_owner", "post_owner.data", "owner")
)
_YOUTUBE_PLACES = ("snippet.", "snippet.topLevelComment.snippet.")
TWILOG = ["Twilog id", "url", "time", "text", "log type"]

EXPORTS = {
    FINISHED: Export(
        tuple(name for name in POST_COLUMNS if name not in LINKS + COUNTS),  # as version 0.1 had
        {name.removeprefix("is_"): name for name in POST_COLUMNS},
    ),
    "twarc-csv": Export(
        ("author.username", "text", "referenced_tweets.retweeted.id"),
        {"user": "author.username"},
        lambda: {c: pl.col(c).str.replace_all(r"(\\r)?\\n", "\n") for c in ("text", "bio")},
    ),
    "4cat-csv": Export(
        ("unix_timestamp", "thread_id", "body"),
        {"time": "unix_timestamp", "text": "body", "lang": "language_guess|language"}
        | {"url": "tiktok_url|link|url"},
    ),
    "rtweet": Export(
        ("status_id", "screen_name", "is_retweet"),
        {"bio": "description"},
        lambda: {role: pl.col(role).str.strip_prefix("x") for role in ("id", *LINKS)},
        zone="UTC",
    ),
    "snscrape-csv": Export(
        ("date", "user", "retweetedTweet"),
        {"repost": "retweetedTweet", "bio": "user"},
        lambda: {
            "user": _inside("user", "username").fill_null(pl.col("user")),
            "bio": _inside("bio", "rawDescription"),
            "protected": _word_inside("bio", "protected").replace("None", None),
            "followers": _word_inside("bio", "followersCount"),
            "repost_of": _word_inside("repost", "id"),
        },
    ),
    # Twint's clock is the scraper's, and its offset ignores summer time.
    "twint": Export(
        ("tweet", "timezone", "conversation_id", "username"),
        {"repost": "retweet", "repost_of": "retweet_id", "reply_to": ""},
        lambda: {"time": time_of_id(pl.col("id")).fill_null(pl.col("time"))},
    ),
    "brandwatch": Export(("Query Name", "Date"), {"id": "Resource Id"}, _id_from_link, zone="UTC"),
    "reddit-csv": Export(
        ("title", "selftext"),
        {"heading": "title", "text": "selftext", "likes": "score"},
        lambda: {"text": pl.col("text").replace(list(GONE), None)},
        tags="none",
    ),
    "twilog": Export(
        (TWILOG[0],),
        {"id": TWILOG[0], "kind": "log type"},
        lambda: (
            {"time": pl.col("time").str.replace(r"^(\d{6} \d{6})$", "20$1")}
            | _skip((pl.col("kind").is_in(["2", "3"]), NOT_A_POST))
        ),  # likes and bookmarks
        zone="Asia/Tokyo",
    ),
    "meltwater": Export(
        ("Hit Sentence",),
        {
            "text": "Opening Text|Hit Sentence|Title|Headline",
            "id": "Document ID",
            "user": "Author Handle|Influencer|Twitter Screen Name|Author Name",
            "reposts": "Reposts|Retweets|Shares",
            "bio": "Twitter Bio",
        },
        _id_from_link,
    ),
    "talkwalker": Export(
        ("published", "extra_author_attributes.name|extra_author_attributes.short_name"),
        {
            "text": "content|content_snippet|title",
            "user": "extra_author_attributes.short_name|extra_author_attributes.name",
            "bio": "extra_author_attributes.description",
            "reposts": _talkwalker("article", "twitter_retweets facebook_shares"),
            "likes": _talkwalker(
                "article", "twitter_likes facebook_likes instagram_likes youtube_likes"
            ),
            "followers": "|".join(
                _talkwalker(kind, "twitter_followers facebook_followers instagram_followers")
                for kind in ("source", "article")
            ),
        },
        _id_from_link,
    ),
    "crowdtangle": Export(
        ("Followers at Posting|Likes at Posting|Page Likes at Posting", "Post Created|Created"),
        {
            "text": "Message|Description|Image Text|Link Text|Title",
            "user": "User Name|Page Name|Group Name|Account",
            "url": "URL",
            "bio": "Page Description",
            "followers": "Followers at Posting",
        },
        tags="adjoining",
    ),
    "meta-content-library": Export(
        ("creation_time", _LIBRARY_OWNER),
        {
            "id": "id",
            "user": _LIBRARY_OWNER,
            "reply_to": "parent_comment_id|post_id",
            "repost_of": "shared_post_id",
            "url": "mcl_url",
            "reposts": "statistics.share_count",
            "likes": "statistics.like_count|statistics.reaction_count",
        },
        # A share with words of its own is a quote.
        lambda: {"repost_of": pl.when(pl.col("text").fill_null("") == "").then("repost_of")},
        zone="UTC",
        tags="adjoining",
    ),
    "apify-x": Export(
        ("createdAt", "author.userName", "fullText|twitterUrl|retweetCount"),
        {
            "text": "text|fullText",
            "original": "retweet.text|retweeted_tweet.text",
            "reply_to": "inReplyToId",
            "repost_of": "retweet.id|retweeted_tweet.id",
            "private": "retweet.author.protected|retweeted_tweet.author.protected",
        },
        lambda: _skip((pl.col("kind") == "mock_tweet", NOT_A_POST)),  # which pads a short answer
    ),
    "apify-instagram": Export(
        ("ownerUsername", "timestamp"),
        {"id": "shortCode|id", "user": "ownerUsername", "url": "commentUrl|url"},
        lambda: {"likes": pl.col("likes").cast(pl.String).replace(["-1", "-1.0"], None)},  # hidden
        tags="adjoining",
    ),
    "apify-tiktok": Export(
        ("createTimeISO", "text"),
        {
            "id": "cid|id",
            "time": "createTimeISO",
            "user": "authorMeta.name|uniqueId",
            "bio": "authorMeta.signature",
            "lang": "textLanguage",
            "url": "webVideoUrl",
            "reply_to": "repliesToId",
            "followers": "authorMeta.fans",
            "protected": "authorMeta.privateAccount",
            "ad": "isAd",
            "hashtags": "",  # the text has them too, and its table has no list
        },
        lambda: _skip(_ADS),
        tags="adjoining",
    ),
    "apify-facebook": Export(
        ("facebookUrl", "text"),
        {
            "id": "commentId|postId|legacyId|id",
            "user": "profileName|user.name|pageName",
            "url": "commentUrl|url",
            "reply_to": "replyToCommentId",
        },
        _apify_facebook,
        tags="adjoining",
    ),
    "apify-youtube": Export(
        ("cid", "comment", "voteCount"),
        {"id": "cid", "time": "date|publishedTimeText", "reply_to": "replyToCid"},
        tags="adjoining",
    ),
    "apify-reddit": Export(
        ("dataType", "communityName", "createdAt"),
        {"heading": "title", "text": "body", "kind": "dataType", "ad": "isAd"},
        _apify_reddit,
        tags="none",
    ),
    "youtube-csv": Export(
        ("|".join(f"{at}authorDisplayName" for at in _YOUTUBE_PLACES),), tags="adjoining"
    ),
    "youtube-data-tools": Export(
        ("publishedAt", "authorName", "isReply"), tags="adjoining", html=True
    ),
    "youtube-comment-downloader": Export(
        ("cid", "text", "time_parsed"),
        {"id": "cid", "time": "time_parsed", "likes": "votes"},
        lambda: {"reply_to": pl.col("id").str.extract(r"^(.+)\.")},
        tags="adjoining",
        remark=ESTIMATED,
    ),
    "discord-csv": Export(
        ("AuthorID", "Author", "Date", "Content", "Attachments"),
        mend=lambda: _skip((pl.col("text").str.contains(_DISCORD_NOTICE), NOT_A_POST)),
        tags="none",
    ),
    ANY_TABLE: Export(()),
}


def recognise(names: Sequence[str], options: ReadOptions) -> str:
    if (given := options.get("format")) in EXPORTS:
        return str(given)
    present = set(map(plain, names))
    return next(
        name
        for name, export in EXPORTS.items()
        if all(not present.isdisjoint(map(plain, mark.split("|"))) for mark in export.marks)
    )
