"""The usual names of a table's columns, in English and Japanese."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from wadai.core.errors import WadaiError
from wadai.read import zones
from wadai.read.options import ReadOptions

# For each role, best first. Case, width, spaces, punctuation and a note in brackets do not count.
USUAL_NAMES = {
    "text": "extendedtweetfulltext fulltext rawcontent textoriginal text tweettext posttext tweet "
    "content body message post tweetcontent postcontent comment commenttext commentbody "
    "messagetext textdisplay caption captiontext videodescription openingtext hitsentence "
    "本文 投稿内容 ツイート本文 ポスト本文 投稿本文 ツイート内容 ポスト内容 投稿文 テキスト 内容 "
    "全文 ツイート ポスト 投稿 コメント メッセージ snippet headline title",
    "heading": "spoilertext",  # goes before the text
    "original": "retweetedstatusextendedtweetfulltext retweetedstatusfulltext retweetedstatustext",
    "time": "createdat createdutc tweetcreatedat unixtimestamp dateunixtime datetime timestamp "
    "time postedat publishedat createdtime createtime creationtime postcreated created "
    "published posted posttime tweettime timestampms epoch unixtime 投稿日時 ツイート日時 "
    "ポスト日時 作成日時 日時 タイムスタンプ 投稿時刻 投稿時間 時刻 時間 "
    "date postdate tweetdate createddate datecreated dateposted publishdate publisheddate "
    "day 投稿日 日付 作成日 年月日",
    "id": "idstr tweetid statusid postid id commentid messageid 投稿id ツイートid ポストid",
    "user": "screenname userscreenname username userusername authorusername authorscreenname "
    "handle userhandle authorhandle user author account accountname authorname "
    "authordisplayname userid authorid "
    "スクリーンネーム ユーザー名 ユーザ名 アカウント アカウント名 ユーザー ユーザ 投稿者 投稿者名 "
    "ユーザーid ユーザid アカウントid",
    "bio": "bio userbio authorbio userdescription authordescription userrawdescription "
    "プロフィール 自己紹介 自己紹介文",
    "hashtags": "hashtags entitieshashtags hashtag ハッシュタグ",
    "repost": "isrepost isretweet isrt isreblog retweet repost rt リツイート リポスト",
    "kind": "posttype tweettype contenttype threadentrytype type 種類 種別",
    "lang": "lang language tweetlanguage 言語",
    "url": "permalink statusurl tweeturl posturl url link ツイートの固定リンク ポストの固定リンク "
    "投稿url ツイートurl ポストurl リンク",
    "reply_to": "inreplytostatusidstr inreplytostatusid inreplytotweetid inreplytoid "
    "referencedtweetsrepliedtoid replytoid replyto inreplyto isreplyto parentid parentcommentid "
    "replytostatusid 返信先id リプライ先id",
    "repost_of": "repostof retweetedstatusidstr retweetedstatusid referencedtweetsretweetedid "
    "retweetstatusid retweettweetid retweetedtweetid xrepostof twitterretweetof リツイート元id",
    "reposts": "reposts retweetcount retweetscount retweets repostcount repostscount reblogscount "
    "publicmetricsretweetcount sharecount sharescount shares numshares forwards numcrossposts "
    "xreposts twitterretweets リツイート数 リポスト数 rt数 retweet repost rt リツイート リポスト",
    "likes": "likes likecount likescount numlikes favoritecount favorites "
    "publicmetricslikecount diggcount votecount upvotes xlikes twitterlikes いいね数 いいね",
    "followers": "followers followerscount followercount userfollowerscount userfollowers "
    "authorfollowers authorfollowerscount authorpublicmetricsfollowerscount accountfollowerscount "
    "xfollowers twitterfollowers フォロワー数 フォロワー",
    "visibility": "visibility privacy privacystatus subreddittype 公開範囲",
    "protected": "authorprotected userprotected protected isprotected authorisprotected "
    "userisprotected userisprivate ownerisprivate authorisprivate privateaccount 鍵アカウント",
    "private": "isprivate private retweetedstatususerprotected 非公開",  # this post alone
    "tokens": "tokens",
}
_ZONE_NOTE = re.compile(rf"\(.*\)|(?<=[a-z])[ _]({zones.NAMES})$|[\W_]")


class NoPosts(WadaiError):
    """A file that is not of posts: an error if the user named it, a note if it lay in a folder."""


@lru_cache(4096)
def plain(name: str) -> str:
    return _ZONE_NOTE.sub("", unicodedata.normalize("NFKC", name[:200]).lower())


def find_all(names: Sequence[str], usual: str) -> list[str]:
    """Return the columns that have some usual names, best first."""
    ranks = _ranks(usual)
    return sorted((n for n in names if plain(n) in ranks), key=lambda name: ranks[plain(name)])


def find(names: Sequence[str], usual: str) -> str | None:
    return next(iter(find_all(names, usual)), None)


@lru_cache(256)
def _ranks(usual: str) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(usual.split())}


def given(options: ReadOptions) -> dict[str, str]:
    """Return the column that the user named for each role."""
    return {
        name.removesuffix("_column"): str(value)
        for name, value in options.items()
        if name.endswith("_column")
    }


def header_score(names: list[str], options: ReadOptions) -> int:
    """Rate a row as the header of a table of posts: 2 if it names a time and a text."""
    named, present = given(options), set(map(plain, names))
    wanted = (
        plain(named["text"]) if "text" in named else USUAL_NAMES["text"] + " tokens",
        plain(named["time"]) if "time" in named else USUAL_NAMES["time"],
    )
    return sum(not present.isdisjoint(_ranks(usual)) for usual in wanted)
