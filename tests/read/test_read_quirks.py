"""What the tools write besides ordinary posts, by their own documentation and source."""

import json

import polars as pl
import pytest
from read.reading_helpers import SAMPLES, read, save, utc

TIME, TAGGED = "2024-07-06T08:10:00.000Z", "今日は#花火#夏"


def read_json(folder, content):
    return read(save(folder / "a", json.dumps(content)))


def flattened(record, separator, prefix=""):
    cells = {}
    for key, value in record.items():
        is_nested = isinstance(value, dict)
        name = prefix + key
        cells |= flattened(value, separator, name + separator) if is_nested else {name: str(value)}
    return cells


@pytest.fixture(params=["json", "csv"])
def read_either(request, tmp_path):
    """Read records as JSON, or as the table in which a tool names nested fields by their path."""

    def read_records(records, separator="/"):
        if request.param == "json":
            return read_json(tmp_path, records)
        rows = pl.DataFrame([flattened(record, separator) for record in records])
        return read(save(tmp_path / "a", rows.write_csv()))

    return read_records


def chat(*messages, type="public_channel"):
    usual = {"type": "message", "date": TIME, "from": "Ann", "from_id": "user1", "text": ""}
    whole = [m if m.get("type") == "unsupported" else usual | m for m in messages]
    return {"type": type, "id": 7, "messages": [m | {"id": n} for n, m in enumerate(whole, 1)]}


def test_telegram_escapes_control_characters_in_its_own_way(tmp_path):
    written = json.dumps(chat({"text": "a\x1bb \\x1B"})).replace("\\u001b", "\\x1B")
    assert read(save(tmp_path / "a", written))[0]["text"].to_list() == ["a\x1bb \\x1B"]


def test_a_private_chat_stays_private_after_a_message_that_telegram_could_not_export(tmp_path):
    for name, type in (("a", "public_supergroup"), ("b", "personal_chat")):
        export = chat({"type": "unsupported"}, {"text": name}, type=type)
        save(tmp_path / f"{name}.json", json.dumps(export))
    posts, log = read(tmp_path)
    assert posts.select("id", "text").rows() == [("7/2", "a")]
    assert log["skipped"] == {"not a post": 2, "private": 1}


def test_a_telegram_poll_is_its_question_and_stars_are_not_likes(tmp_path):
    reactions = [{"type": "paid", "count": 500}, {"type": "emoji", "count": 2}]
    posts, _ = read_json(tmp_path, chat({"poll": {"question": "Late?"}, "reactions": reactions}))
    assert posts.select("text", "likes").rows() == [("Late?", 2)]


def test_slack(tmp_path):
    marked = (
        "<#C1|> <!date^1720253400^{date}|July 6> <mailto:a@example.com|a@example.com> "
        "<http://example.com|example.com>"
    )
    comment = {"user": "U1", "comment": "Nice"}
    messages = [
        {"user": "U1", "text": marked},
        {"subtype": "file_comment", "text": "<@U1> commented on a file", "comment": comment},
        {"subtype": "bot_message", "bot_id": "B1", "attachments": [{"fallback": "Late"}]},
        {"user": "U1", "subtype": "reply_broadcast", "text": "Again"},
        {"user": "U1", "text": "Regretted"},
        {"subtype": "message_deleted", "deleted_ts": "1720253400.4"},
    ]
    day = [m | {"type": "message", "ts": f"1720253400.{n}"} for n, m in enumerate(messages)]
    save(tmp_path / "general" / "2024-07-06.json", json.dumps(day))
    save(tmp_path / "channels.json", json.dumps([{"id": "C1", "name": "general"}]))
    save(tmp_path / "org_users.json", json.dumps([{"id": "U1", "name": "ann"}]))
    posts, log = read(tmp_path)
    assert posts.select("user", "text").rows() == [
        ("ann", "#general July 6 a@example.com http://example.com"),
        ("ann", "Nice"),
        ("B1", "Late"),
        ("ann", "Again"),
    ]
    assert log["skipped"] == {"not a post": 1, "deleted": 1}


def test_a_comment_from_yt_dlp_may_lack_its_text_or_its_time(tmp_path):
    comments = [{"id": "a", "timestamp": 1720253400}, {"id": "b", "text": "b", "timestamp": None}]
    posts, log = read_json(tmp_path, {"extractor": "youtube", "comments": comments})
    assert posts.select("id", "text").rows() == [("a", "")]
    assert log["skipped"] == {"without a time": 1}


def test_youtubes_threads_as_a_table():
    fields = {"authorDisplayName": "@ann", "textOriginal": TAGGED, "publishedAt": TIME}
    thread = {"id": "a", "snippet": {"topLevelComment": {"snippet": fields}}}
    posts, _ = read(pl.DataFrame([flattened(thread, ".")]))
    assert posts.select("id", "user", "hashtags").rows() == [("a", "ann", ["花火", "夏"])]


def test_twilogs_likes_and_bookmarks_are_not_posts(tmp_path):
    row = '"180950000000000000{0}","https://x.com/a/status/180950000000000000{0}",'
    rows = ((row + '"2024-07-06 17:10:00","type {0}","{0}"\n').format(n) for n in (3, 1, 2))
    posts, log = read(save(tmp_path / "a", "".join(rows)))
    assert posts["text"].to_list() == ["type 1"]
    assert log["skipped"] == {"not a post": 2}


def test_meltwaters_author_is_the_handle_and_its_shares_are_reposts():
    row = {"Date": TIME, "Hit Sentence": "Late", "Influencer": "@ann"}
    rows = pl.DataFrame([row | {"Twitter Screen Name": "Ann A", "Retweets": None, "Shares": "2"}])
    assert read(rows)[0].select("user", "reposts").rows() == [("ann", 2)]


def test_talkwalkers_counts_may_be_the_articles():
    counts = {"article_extended_attributes": {"twitter_followers": 70, "youtube_likes": 5}}
    row = {"published": TIME, "content": "Late", "extra_author_attributes": {"name": "Ann"}}
    assert read(pl.DataFrame([row | counts]))[0].select("likes", "followers").rows() == [(5, 70)]


def test_comments_of_metas_library(read_either):
    usual = {"creation_time": TIME, "post_id": "5", "text": TAGGED}
    first = usual | {"id": "11", "owner": {"id": "9", "username": "ann"}}
    second = usual | {"id": "12", "owner": {"id": "8"}, "parent_comment_id": "11"}
    posts, _ = read_either([first, second], ".")
    assert posts.select("id", "user", "reply_to").rows() == [("11", "ann", "5"), ("12", "8", "11")]
    assert posts["hashtags"][0].to_list() == ["花火", "夏"]


def test_a_share_in_metas_library_is_a_repost_unless_it_has_words(read_either):
    usual = {"creation_time": TIME, "post_owner": {"data": {"username": "ann"}}}
    texts = enumerate(["Look", *[""] * 12], 11)
    posts, _ = read_either(
        [usual | {"id": n, "shared_post_id": 5, "text": text} for n, text in texts], "."
    )
    assert posts.select("user", "is_repost", "repost_of").rows() == [
        ("ann", False, None),
        *[("ann", True, "5")] * 12,
    ]


def test_apify_x(read_either):
    usual = {"type": "tweet", "createdAt": TIME, "retweetCount": 0, "author": {"userName": "ann"}}
    protected = {"id": "3", "text": "Secret", "author": {"protected": True}}
    posts, log = read_either(
        [
            usual | {"id": "1", "text": "Late"},
            usual | {"id": "2", "text": "RT @bo: Secret", "retweet": protected},
            {"type": "mock_tweet", "id": "-1", "text": "This row fills up the answer"},
        ]
    )
    assert posts["text"].to_list() == ["Late"]
    assert log["skipped"] == {"not a post": 1, "private": 1}


def test_apify_reddit(read_either):
    described = "URL: https://example.com/a\nThumbnail: https://example.com/b\nImages:\n\tc"
    items = [
        {"dataType": "post", "title": "Ferry #late", "body": described},
        {"dataType": "post", "title": "Road", "body": "[removed]"},
        {"dataType": "post", "title": "Buy", "isAd": True},
        {"dataType": "comment", "body": "[deleted]"},
        {"dataType": "user"},
        {"dataType": "community", "title": "Town"},
    ]
    usual = {"communityName": "r/town", "createdAt": TIME, "username": "ann"}
    posts, log = read_either([usual | item | {"id": f"t3_{n}"} for n, item in enumerate(items)])
    assert posts.select("text", "hashtags").rows() == [
        ("Ferry #late\n\nhttps://example.com/a", []),
        ("Road", []),
    ]
    assert log["skipped"] == {"promoted": 1, "deleted": 1, "not a post": 2}


def test_apify_facebook(read_either):
    link = "https://www.facebook.com/a/posts/1?comment_id=11"
    items = [
        {"commentId": "11", "commentUrl": link},
        {"commentId": "11", "commentUrl": link + "&reply_comment_id=12"},
        {"commentId": "13", "replyToCommentId": "11"},
        {"legacyId": "5"},
    ]
    usual = {"facebookUrl": "https://www.facebook.com/a", "date": TIME, "text": "Late"}
    posts, _ = read_either([usual | item for item in items])
    links = posts.select("id", "reply_to").rows()
    assert links == [("11", None), ("12", "11"), ("13", "11"), ("5", None)]


def test_apify_tiktok(read_either):
    videos = [{"createTimeISO": TIME, "text": f"Ad: {ad}", "isAd": ad} for ad in (False, True)]
    posts, log = read_either(videos)
    assert posts["text"].to_list() == ["Ad: False"]
    assert log["skipped"] == {"promoted": 1}


@pytest.mark.parametrize(
    "row",
    [
        {"AuthorID": "9", "Author": "ann", "Date": TIME, "Content": "In #news", "Attachments": ""},
        {"created_utc": TIME, "title": "Ferry", "selftext": "It is #late"},
    ],
)
def test_tables_from_discord_and_reddit_have_no_hashtags(row):
    assert read(pl.DataFrame([row]))[0]["hashtags"].to_list() == [[]]


@pytest.mark.parametrize(
    "row",
    [
        '{id},https://x.com/a/status/{id},"Jul 6, 2024 5:10 PM",Late',
        "1.8095E+18,https://x.com/a/status/{id},45479.7152777778,Late",
        "1.8095E+18,240706 171000,Late",
    ],
)
def test_twilog_keeps_its_zone_after_a_spreadsheet(row, tmp_path):
    posts, _ = read(save(tmp_path / "a", row.format(id=1809500000000000001) + "\n"))
    assert posts.select("time", "text").rows() == [(utc(2024, 7, 6, 8, 10), "Late")]


def test_ids_in_json_that_have_been_floats(tmp_path):
    record = json.loads((SAMPLES / "snscrape.jsonl").read_text("utf-8").split("\n")[0])
    records = [record | {"id": 1.8e18, "inReplyToTweetId": 1.7e18}]
    records += [record | {"id": 12.0, "inReplyToTweetId": 11.0, "date": TIME}]
    posts, _ = read_json(tmp_path, records)
    assert posts.select("id", "reply_to").rows() == [(str(record["id"]), None), ("12", "11")]


def test_a_comment_on_youtube_may_be_a_picture_alone(tmp_path):
    comment = {"id": "a", "snippet": {"textOriginal": "", "publishedAt": TIME}}
    assert read_json(tmp_path, [comment])[0].select("id", "text").rows() == [("a", "")]


def test_a_language_in_words_as_people_type_it():
    rows = pl.DataFrame({"time": TIME, "text": ["a", "b"], "lang": ["Ｅｎｇｌｉｓｈ", "English."]})
    assert read(rows)[0]["lang"].to_list() == ["en", "en"]
