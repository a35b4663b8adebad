"""Which column of a table is which: usual names in English and Japanese, and known exports."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read.options import ReadOptions, listed, suggestion
from wadai.read.posts import FINISHED, POST_SCHEMA
from wadai.read.times import ID_EPOCH_MS

# For each role, best first. Case, width, spaces, punctuation and a note in brackets do not count.
USUAL_NAMES = {
    "text": "extendedtweetfulltext fulltext rawcontent text tweettext posttext tweet content body "
    "message post tweetcontent postcontent comment commenttext caption snippet headline title "
    "本文 投稿内容 ツイート本文 ポスト本文 投稿本文 ツイート内容 ポスト内容 投稿文 テキスト 内容 "
    "全文 ツイート ポスト 投稿 コメント メッセージ",
    "short_text": "",  # stands in where a full text is empty
    "time": "createdat createdutc tweetcreatedat unixtimestamp datetime timestamp time postedat "
    "publishedat createdtime createtime creationtime created published posted posttime tweettime "
    "timestampms epoch unixtime 投稿日時 ツイート日時 ポスト日時 作成日時 日時 タイムスタンプ "
    "投稿時刻 投稿時間 時刻 時間",
    "date": "date postdate tweetdate createddate datecreated dateposted publishdate publisheddate "
    "day 投稿日 日付 作成日 年月日",
    "id": "idstr tweetid statusid postid id commentid messageid 投稿id ツイートid ポストid",
    "user": "screenname userscreenname username userusername authorusername authorscreenname "
    "handle userhandle authorhandle user author account accountname authorname userid authorid "
    "スクリーンネーム ユーザー名 ユーザ名 アカウント アカウント名 ユーザー ユーザ 投稿者 投稿者名 "
    "ユーザーid ユーザid アカウントid",
    "bio": "bio userbio authorbio userdescription authordescription userrawdescription "
    "プロフィール 自己紹介 自己紹介文",
    "hashtags": "hashtags entitieshashtags hashtag ハッシュタグ",
    "repost": "isrepost isretweet isrt isreblog retweetedstatusid retweetedstatusidstr",
    "lang": "lang language tweetlanguage 言語",
    "url": "permalink statusurl tweeturl posturl url link ツイートの固定リンク ポストの固定リンク "
    "投稿url ツイートurl ポストurl リンク",
    "visibility": "visibility 公開範囲",
    "protected": "authorprotected userprotected protected",
    "tokens": "tokens",
}
_REQUIRED = (("text", "tokens"), ("time", "date"))  # each with what can stand in for it
STATUS_URL = r"^https?://(?:\w+\.)?(?:twitter|x)\.com/(\w+)(?:/web)?/status(?:es)?/(\d+)"


def time_of_id(post_id: pl.Expr) -> pl.Expr:
    """Milliseconds since 1970, which X's ids have held since November 2010."""
    number = post_id.cast(pl.Int64, strict=False)
    return pl.when(number > 2**40).then(number // 2**22 + ID_EPOCH_MS).cast(pl.String)


def _inside(cell: str, key: str) -> pl.Expr:
    """Take a string from a cell that holds a Python or JSON dict."""
    pattern = rf"""['"]{key}['"]: (?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")"""
    found = pl.col(cell).str.extract_groups(pattern)
    return pl.coalesce(found.struct[0], found.struct[1]).str.replace_many(
        {"\\n": "\n", "\\'": "'", '\\"': '"', "\\\\": "\\", "\\u3000": "\u3000"}
    )


def _body(cell: str) -> pl.Expr:
    return pl.col(cell).replace(["", "[deleted]", "[removed]"], None)


@dataclass(frozen=True)
class Export:
    """A tool's table: the columns that give it away, those that differ from the usual, and
    any mending, as expressions over the roles."""

    marks: tuple[str, ...]
    columns: dict[str, str] = field(default_factory=dict)
    mend: Callable[[], dict[str, pl.Expr]] = dict
    zone: str | None = None


EXPORTS = {
    FINISHED: Export(tuple(POST_SCHEMA), {name.removeprefix("is_"): name for name in POST_SCHEMA}),
    "twarc-csv": Export(
        ("author.username", "text", "referenced_tweets.retweeted.id"),
        {"user": "author.username", "repost": "referenced_tweets.retweeted.id"},
        lambda: {c: pl.col(c).str.replace_all(r"(\\r)?\\n", "\n") for c in ("text", "bio")},
    ),
    "4cat-csv": Export(
        ("unix_timestamp", "thread_id", "body"),
        {"time": "unix_timestamp", "text": "body", "lang": "language_guess", "url": "link"},
    ),
    "rtweet": Export(
        ("status_id", "screen_name", "is_retweet"),
        {"bio": "description"},
        lambda: {"id": pl.col("id").str.strip_prefix("x")},
        zone="UTC",
    ),
    "snscrape-csv": Export(
        ("date", "user", "retweetedTweet"),
        {"repost": "retweetedTweet", "bio": "user"},
        lambda: {
            "user": _inside("user", "username").fill_null(pl.col("user")),
            "bio": _inside("bio", "rawDescription"),
        },
    ),
    # Twint's clock is the scraper's, and its offset ignores summer time.
    "twint": Export(
        ("tweet", "timezone", "conversation_id", "username"),
        {"time": "created_at", "repost": "retweet"},
        lambda: {"time": time_of_id(pl.col("id")).fill_null(pl.col("time"))},
    ),
    "brandwatch": Export(
        ("Query Name", "Date"),
        {"id": "Resource Id", "repost": "X Repost of|Twitter Retweet of"},
        lambda: {"id": pl.col("url").str.extract(STATUS_URL, 2).fill_null(pl.col("id"))},
        zone="UTC",
    ),
    "reddit-csv": Export(
        ("title", "selftext"),
        {"text": "title", "short_text": "selftext"},
        lambda: {
            "text": pl.concat_str("text", _body("short_text"), separator="\n\n", ignore_nulls=True)
        },
    ),
    "table": Export(()),
}


@lru_cache(4096)
def plain(name: str) -> str:
    name = unicodedata.normalize("NFKC", name[:200]).lower()
    return re.sub(r"\(.*\)|(?<=[a-z])[ _](utc|gmt|jst)$|[\W_]", "", name)


def zone_in(name: str) -> str | None:
    """Return the zone that a header such as "Date (UTC)" gives its column."""
    name = unicodedata.normalize("NFKC", name).lower()
    if re.search(r"(?<![a-z])jst\b|日本時間", name):
        return "Asia/Tokyo"
    found = re.search(r"(?<![a-z])(?:utc|gmt)(?: ?([+-])(0?\d|1[0-2])(?::?00)?)?\)?$", name)
    if not found:
        return None
    # These zones' signs are the reverse of the usual.
    return f"Etc/GMT{-int(found[1] + found[2]):+d}" if found[1] else "UTC"


def find(names: Sequence[str], usual: str) -> str | None:
    """Return the column with the best of some usual names."""
    present = {plain(name): name for name in reversed(names)}
    return next((present[name] for name in usual.split() if name in present), None)


def recognise(names: Sequence[str], options: ReadOptions) -> str:
    if (given := options.get("format")) in EXPORTS:
        return str(given)
    return next(name for name, export in EXPORTS.items() if set(export.marks) <= set(names))


def choose(names: Sequence[str], options: ReadOptions) -> dict[str, str]:
    """Return the column for each role that has one."""
    chosen = {role: find(names, usual) for role, usual in USUAL_NAMES.items()}
    for role, choices in EXPORTS[recognise(names, options)].columns.items():
        chosen[role] = next((name for name in choices.split("|") if name in names), chosen[role])
    given = _given(options)
    if "text" not in given and plain(chosen["text"] or "").endswith("fulltext"):
        chosen["short_text"] = find(names, "text")
    for role, name in given.items():
        chosen[role] = name if name in names else find(names, plain(name))
    taken = {chosen[role] for role in given}
    return {r: name for r, name in chosen.items() if name and (r in given or name not in taken)}


def header_score(names: list[str], options: ReadOptions) -> int:
    """Rate a row as the header of a table of posts: 2 if it names a time and a text."""
    given, present = _given(options), set(map(plain, names))
    wanted = [
        [plain(given[role])]
        if role in given
        else f"{USUAL_NAMES[role]} {USUAL_NAMES[other]}".split()
        for role, other in _REQUIRED
    ]
    return sum(not present.isdisjoint(usual) for usual in wanted)


def check(table: str, names: Sequence[str], chosen: dict[str, str], options: ReadOptions) -> None:
    lacking = any(not chosen.keys() & set(roles) for roles in _REQUIRED)
    encoding = options.get("encoding")
    if lacking and encoding and re.search("[\ufffd\x80-\x9f]", "".join(names)):
        raise NoPosts(f"{table} is not {encoding}; name its encoding with --encoding.")
    for role, name in _given(options).items():
        if role not in chosen:
            raise NoPosts(
                f"{table} has no column {name!r} for --{role}-column; {suggestion(name, names)}."
            )
    for role, stand_in in _REQUIRED:
        if not chosen.keys() & {role, stand_in}:
            raise NoPosts(
                f"{table} has no column known as the {role}; "
                f"name one of {listed(names)} with --{role}-column."
            )


class NoPosts(WadaiError):
    """A file that is not of posts: an error if the user named it, a note if it lay in a folder."""


def _given(options: ReadOptions) -> dict[str, str]:
    return {
        name.removesuffix("_column"): str(value)
        for name, value in options.items()
        if name.endswith("_column")
    }
