"""Each platform's and tool's export, with the links and counts that it holds."""

import csv
import gzip
import io
import json

import polars as pl
import pytest
import xlsxwriter
from read.reading_helpers import EXPORTS, SAMPLES, TOOLS, json_lines, read, save, tweet, utc

from wadai.read import limits
from wadai.read.counts import to_counts
from wadai.read.formats import jsonfile

FIRST, SECOND = "1809400000000000101", "1809400000000000102"
TAGGED, CLOSED = "今日は#花火#夏", "The road is closed"
_ = None
# The format, then each post's author, text, reply_to, repost_of, reposts, likes and followers.
RIGHT = {
    "telegram.json": (
        "telegram",
        ("Ann", TAGGED, _, _, _, 5, _),
        ("Bo", CLOSED, "7/1", _, _, _, _),
        ("Ann", "Ferry news", _, _, _, _, _),
    ),
    "discord.json": (
        "discord",
        ("ann", "See #general :wave:", _, _, _, 5, _),
        ("bo", CLOSED, FIRST, _, _, 0, _),
        ("ann", CLOSED, _, SECOND, _, 0, _),
    ),
    "discord.csv": ("discord-csv", ("ann", CLOSED, _, _, _, _, _)),
    "slack": (
        "slack",
        ("ann", "@bo rain & wind in #general: map https://example.com/a", _, _, _, 5, _),
        ("bo", CLOSED, "C1/1720253400.000101", _, _, _, _),
    ),
    "youtube.json": ("youtube", ("ann", TAGGED, _, _, _, 5, _), ("bo", CLOSED, FIRST, _, _, 0, _)),
    "yt-dlp.json": ("yt-dlp", ("ann", TAGGED, _, _, _, 5, _), ("bo", CLOSED, FIRST, _, _, 0, _)),
    "youtube-comment-downloader.jsonl": (
        "youtube-comment-downloader",
        ("ann", TAGGED, _, _, _, 1200, _),
        ("bo", CLOSED, FIRST, _, _, 0, _),
    ),
    "zeeschuimer-tiktok.ndjson": (
        "zeeschuimer",
        ("ann", TAGGED, _, _, 2, 5, 70),
        ("bo", CLOSED, FIRST, _, _, 0, _),
    ),
    "zeeschuimer-instagram.ndjson": (
        "zeeschuimer",
        ("ann", TAGGED, _, _, _, 5, _),
        ("bo", CLOSED, _, _, _, 3, _),
    ),
    "zeeschuimer-threads.ndjson": (
        "zeeschuimer",
        ("ann", TAGGED, _, _, 2, 5, _),
        ("bo", TAGGED, _, FIRST, _, 5, _),
    ),
    "apify-x.json": (
        "apify-x",
        ("ann", CLOSED, _, _, 2, 5, 70),
        ("bo", "Again", FIRST, _, 2, 5, 70),
        ("bo", CLOSED, _, FIRST, 2, 5, 70),
    ),
    "apify-instagram.csv": ("apify-instagram", ("ann", TAGGED, _, _, _, _, _)),
    "apify-tiktok.json": ("apify-tiktok", ("ann", TAGGED, _, _, 2, 5, 70)),
    "apify-facebook.json": ("apify-facebook", ("ann", TAGGED, _, _, 2, 5, _)),
    "apify-youtube.json": ("apify-youtube", ("ann", TAGGED, _, _, _, 5, _)),
    "apify-reddit.json": (
        "apify-reddit",
        ("ann", "Ferry\n\nLate?", _, _, _, 5, _),
        ("bo", CLOSED, "t3_p1", _, _, 0, _),
    ),
    "meta-content-library.csv": ("meta-content-library", ("ann", TAGGED, _, _, 2, 5, _)),
    "crowdtangle.csv": (
        "crowdtangle",
        ("ann", TAGGED, _, _, 2, 5, 1070),
        ("Ann A", CLOSED, _, _, 2, 5, 1070),
    ),
    "talkwalker.csv": ("talkwalker", ("ann", CLOSED, _, _, 2, 5, 70)),
    "twilog.csv": ("twilog", (_, "フェリーが遅れている", _, _, _, _, _)),
}
REACH = ("reply_to", "repost_of", "reposts", "likes", "followers")
REFUSED = ("zone-bst.csv", "jetstream-takendown.jsonl", "snscrape-protected.jsonl", "expected.json")
FILES = [
    path
    for folder in (SAMPLES, EXPORTS, TOOLS)
    for path in sorted(folder.iterdir())
    if path.suffix in (".csv", ".json", ".jsonl", ".ndjson") and path.name not in REFUSED
]


def test_every_file_has_its_right_posts():
    assert {path.name for path in TOOLS.iterdir()} == set(RIGHT)


@pytest.mark.parametrize("name", RIGHT)
def test_tool(name):
    posts, log = read(TOOLS / name)
    format, *rows = RIGHT[name]
    assert log["inputs"][0]["format"] == format
    assert posts.select("user", "text", *REACH).rows() == rows
    assert posts["hashtags"].to_list() == [["花火", "夏"] * (row[1] == TAGGED) for row in rows]
    assert set(posts["time"].dt.truncate("1s")) == {utc(2024, 7, 6, 8, 10)}
    assert set(posts["reply_to"].drop_nulls()) <= set(posts["id"])
    assert "damaged" not in log["skipped"]
    assert read(posts)[0].equals(posts)


@pytest.mark.parametrize("name", ["telegram.json", "discord.json", "yt-dlp.json"])
def test_a_document_too_big_for_a_block_gives_the_same_posts(name, monkeypatch):
    whole, _ = read(TOOLS / name)
    cut = (TOOLS / name).read_bytes().rindex(b'"id"')
    monkeypatch.setattr(limits, "HEAD_BYTES", 300)
    monkeypatch.setattr(limits, "BLOCK_BYTES", cut)
    posts, log = read(TOOLS / name)
    assert posts.equals(whole)
    assert "damaged" not in log["skipped"]


def saved_again(path, folder):
    """Yield a file as editors, Windows and spreadsheets save it."""
    raw = path.read_bytes()
    text = raw.decode(
        "utf-16" if raw[0] == 255 else "cp932" if "cp932" in path.name else "utf-8-sig"
    )
    text = text.replace("\r\n", "\n")
    yield save(folder / "windows", "\ufeff" + text.replace("\n", "\r\n") + "\r\n")
    yield save(folder / "packed", gzip.compress(text.rstrip("\n").encode("utf-16")))
    if path.suffix == ".json":
        yield save(folder / "one line", json.dumps(json.loads(text), sort_keys=True))
    elif path.suffix == ".csv":
        separator = max(",;\t", key=text.partition("\n")[0].count)
        rows = list(csv.reader(io.StringIO(text), delimiter=separator))
        title = [] if "twilog" in path.name else [["Export of July"], []]
        csv.writer(semicolons := io.StringIO(), delimiter=";").writerows(title + rows)
        yield save(folder / "semicolons", semicolons.getvalue())
        with xlsxwriter.Workbook(folder / "a.xlsx", {"strings_to_urls": False}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(title + rows):
                sheet.write_row(number, 0, row)
        yield folder / "a.xlsx"


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_format_gives_the_same_posts_when_saved_again(path, tmp_path):
    posts, _ = read(path)
    for copy in saved_again(path, tmp_path):
        assert read(copy)[0].rows() == posts.rows(), copy.name


def test_passing_over_unused_keys_changes_nothing(monkeypatch):
    files = [path for path in FILES if path.suffix != ".csv"] + sorted(SAMPLES.glob("*.zst"))
    posts, log = read(files)
    monkeypatch.setattr(jsonfile, "_decoder", lambda wanted, whole=jsonfile._decoder: whole(None))
    again, log_again = read(files)
    assert again.equals(posts)
    assert log_again == log


def first_record(name, *steps):
    text = (SAMPLES / name).read_text("utf-8")
    record = json.loads(text if name.endswith(".json") else text.split("\n")[0])
    for step in steps:
        record = record[step]
    return record


def records_with_reach():
    """Yield a reply of each of the older formats, with 2 reposts, 5 likes and 70 followers."""
    v1 = {"in_reply_to_status_id_str": "9", "retweet_count": 2, "favorite_count": 5}
    yield tweet(1, **v1, user={"screen_name": "a", "followers_count": 70}), "9", 70
    archived = {key: str(value) for key, value in v1.items()} | {"full_text": "a", "entities": {}}
    yield {"tweet": {"id_str": "1", "created_at": tweet(1)["created_at"], **archived}}, "9", None
    user = {"user_results": {"result": {"legacy": {"followers_count": 70}}}}
    page = {"rest_id": "1", "core": user, "legacy": tweet(1, **v1)}
    yield {"source_platform": "x.com", "data": page}, "9", 70
    v2 = {"id": FIRST, "text": "a", "referenced_tweets": [{"type": "replied_to", "id": "9"}]}
    v2 |= {"public_metrics": {"retweet_count": 2, "like_count": 5}}
    yield v2 | {"author": {"public_metrics": {"followers_count": 70}}}, "9", 70
    scraped = first_record("snscrape.jsonl") | {"user": {"followersCount": 70}}
    yield scraped | {"inReplyToTweetId": 9, "retweetCount": 2, "likeCount": 5}, "9", 70
    view = first_record("bluesky_posts.json", "posts", 0) | {"repostCount": 2, "likeCount": 5}
    view["record"]["reply"] = {"root": {"uri": "at://8"}, "parent": {"uri": "at://9"}}
    yield view, "at://9", None
    status = first_record("mastodon_statuses.json", 0) | {"reblogs_count": 2, "favourites_count": 5}
    status["account"] |= {"id": "1", "followers_count": 70}
    status |= {"in_reply_to_id": "9", "in_reply_to_account_id": "1"}
    yield status, "https://social.example/users/hoshi/statuses/9", 70
    activity = first_record("mastodon_outbox.json", "orderedItems", 0)
    counts = {"shares": {"totalItems": 2}, "likes": {"totalItems": 5}}
    activity["object"] |= {"inReplyTo": "https://a.example/9", **counts}
    yield activity, "https://a.example/9", None
    note = first_record("misskey_notes.json", 0) | {"replyId": "9", "renoteCount": 2}
    yield note | {"reactions": {"👍": 2, "❤": 3}}, "9", None
    row = {"time": "2024-07-06", "text": "a"}
    yield row | {"reply_to": "9", "reposts": 2, "likes": 5.0, "followers": "70"}, "9", 70
    yield row | {"in_reply_to_status_id": 9, "retweet": 2, "いいね数": 5}, "9", None


@pytest.mark.parametrize(("record", "parent", "followers"), list(records_with_reach()))
def test_links_and_counts(record, parent, followers, tmp_path):
    posts, _ = read(save(tmp_path / "a", json_lines([record])))
    assert posts.select("is_repost", *REACH).rows() == [(False, parent, None, 2, 5, followers)]


@pytest.mark.parametrize(
    "name",
    [
        *("x_v1.jsonl", "x_v2_flat.jsonl", "4cat.ndjson", "snscrape.jsonl", "twarc.csv"),
        *("brandwatch.csv", "bluesky_jetstream.jsonl", "bluesky_feed.json", "misskey_notes.json"),
        *("mastodon_statuses.json", "mastodon_outbox.json", "reddit_submissions.zst"),
    ],
)
def test_a_repost_names_its_original(name):
    posts, _ = read(SAMPLES / name)
    ends = ("1809271018607349761", "/3kwjvasl62222", "/112735341772800000", "demo0000", "_zzd000")
    assert posts.filter("is_repost")["repost_of"][0].endswith(ends)
    assert posts["repost_of"].is_not_null().equals(posts["is_repost"])


def test_counts_as_pages_show_them():
    cells = pl.Series(["7", "1,234", "1.234.567", "12.0", "1.2K", "3,5 M", "１.５万", "many", None])
    assert to_counts(cells).to_list() == [7, 1234, 1234567, 12, 1200, 3500000, 15000, None, None]


def test_a_table_that_version_0_1_read_is_not_cleaned_again():
    posts, _ = read(pl.DataFrame({"date": "2024-07-06", "text": ["&amp;lt;"]}))
    assert read(posts.drop(REACH))[0].equals(posts)


def test_a_permalink_says_whose_hashtag_rule_holds():
    links = ["https://www.instagram.com/p/a/", "https://x.com/a"]
    text = "#花火#夏 #2024 https://example.com/#top"
    posts, _ = read(pl.DataFrame({"date": "2024-07-06", "text": text, "url": links}))
    assert posts["hashtags"].to_list() == [["花火", "夏", "2024"], []]
