import json
import re
import tarfile
import zipfile

import polars as pl
import pytest
from read.reading_helpers import EXPECTED, SAMPLES, json_lines, read, save, tweet

from wadai.core.errors import WadaiError
from wadai.read import limits
from wadai.read.posts import POST_SCHEMA
from wadai.text import entities


def sample(name, **options):
    return read(SAMPLES / name, tz="Asia/Tokyo" if "cp932" in name else "UTC", **options)


def as_expected(posts):
    made = pl.col("id").str.contains("^w[0-9a-f]{16}$")
    time = pl.col("time").dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    return posts.select(pl.when(~made).then("id"), time, "user", "text", "hashtags", "is_repost")


def test_every_sample_has_its_expected_posts():
    assert {path.name for path in SAMPLES.iterdir()} == {*EXPECTED, "expected.json"}


@pytest.mark.parametrize("name", EXPECTED)
def test_sample(name):
    posts, log = sample(name)
    assert posts.schema == POST_SCHEMA
    assert as_expected(posts).to_dicts() == EXPECTED[name]
    assert log["read"] == posts.height + sum(log["skipped"].values())
    assert "damaged" not in log["skipped"]
    assert read(posts)[0].equals(posts)


@pytest.mark.parametrize(
    "name", ["x_v1.jsonl", "bluesky_jetstream.jsonl", "mastodon_statuses.json", "brandwatch.csv"]
)
def test_blocks_may_end_anywhere(name, monkeypatch):
    whole, log = sample(name)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 97)
    posts, small_log = sample(name)
    assert posts.equals(whole)
    assert small_log == log


def test_a_wrapper_too_big_for_a_block_is_streamed(monkeypatch):
    monkeypatch.setattr(limits, "HEAD_BYTES", 500)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 500)
    posts, log = sample("mastodon_outbox.json")
    assert as_expected(posts).to_dicts() == EXPECTED["mastodon_outbox.json"]
    assert log["notes"] == []


@pytest.mark.parametrize(
    ("name", "format", "bio", "lang", "url"),
    [
        ("x_v1.jsonl", "x-v1", "天文と珈琲 & 散歩", "ja", "x.com/hoshi_demo_01/status/18094220"),
        ("x_v2_pages.jsonl", "x-v2", "天文と珈琲 & 散歩", "ja", "x.com/hoshi_demo_01/status/1809"),
        ("x_archive.zip", "x-archive", "天文と珈琲 & 散歩", "ja", "x.com/hoshi_demo_01/status/"),
        ("4cat.ndjson", "zeeschuimer", "天文と珈琲 & 散歩", "ja", "x.com/hoshi_demo_01/status/"),
        ("snscrape.csv", "snscrape-csv", "天文と珈琲 & 散歩", "ja", "twitter.com/hoshi_demo_01/"),
        ("rtweet.csv", "rtweet", "天文と珈琲 & 散歩", "ja", "x.com/hoshi_demo_01/status/"),
        ("bluesky_jetstream.jsonl", "bluesky-jetstream", "天文と珈琲 & 散歩", "ja", "bsky.app/"),
        ("mastodon_statuses.json", "mastodon", "天文 & tea", "ja", "social.example/@hoshi/"),
        ("reddit_comments.zst", "reddit", None, None, "www.reddit.com/r/demo_town/comments/zzd001"),
    ],
)
def test_bio_language_and_permalink(name, format, bio, lang, url):
    posts, log = sample(name)
    assert log["inputs"][0]["format"] == format
    assert (posts["bio"][0], posts["lang"][0]) == (bio, lang)
    assert posts["url"][0].startswith("https://" + url)
    assert sample(name, format=format)[0].equals(posts)


def test_a_stream_tells_of_posts_held_back(tmp_path):
    notices = [{"limit": {"track": count}} for count in (40, 100, 98, 5, 20)]
    _, log = read(save(tmp_path / "a", json_lines([tweet(1), *notices])))
    assert "about 120 posts" in log["notes"][0]


def test_protected_accounts_are_left_out(tmp_path):
    records = [tweet(1), tweet(2, user={"screen_name": "kumo", "protected": True})]
    assert read(save(tmp_path / "a", json_lines(records)))[1]["skipped"] == {"private": 1}


def test_a_halved_emoji_does_not_cost_the_post(tmp_path):
    line = json.dumps(tweet(1, "cut \ud83d"))
    assert read(save(tmp_path / "a", line))[0]["text"].to_list() == ["cut ?"]


def test_one_bad_post_does_not_cost_its_page(tmp_path):
    page = json.loads((SAMPLES / "x_v2_pages.jsonl").read_bytes().split(b"\n")[0])
    del page["data"][0]["id"]
    page["data"].reverse()
    posts, log = read(save(tmp_path / "a", json.dumps(page, indent=1)))
    assert (posts.height, log["skipped"]) == (2, {"damaged": 1})


def test_a_closed_bluesky_account_loses_its_posts(tmp_path):
    did = "did:plc:demodemodemodemodemobbbb"
    closing = {"did": did, "time_us": 1, "kind": "account", "account": {"status": "deleted"}}
    posts, _ = read(
        [SAMPLES / "bluesky_jetstream.jsonl", save(tmp_path / "a", json.dumps(closing))]
    )
    assert posts.height == 2  # a repost of one of them goes too
    assert did not in posts["user"]


def test_post_views_use_dids_beside_jetstream():
    posts, _ = read([SAMPLES / "bluesky_posts.json", SAMPLES / "bluesky_jetstream_v2.jsonl"])
    assert posts["user"].str.starts_with("did:").all()


def test_an_unzipped_archive_reads_as_the_zip(tmp_path):
    with zipfile.ZipFile(SAMPLES / "x_archive.zip") as archive:
        archive.extractall(tmp_path / "twitter")
    save(tmp_path / "twitter/data/direct-messages.json", json_lines([tweet(9, "secret")]))
    whole, _ = sample("x_archive.zip")
    posts, log = read(tmp_path)
    assert posts.equals(whole)
    assert log["notes"] == []
    assert read(tmp_path / "twitter/data/tweets.js")[0].equals(whole[:2])


def test_mastodon_export_takes_the_author_from_its_actor(tmp_path):
    actor = {"preferredUsername": "star", "summary": "<p>Tea &amp; rain</p>"}
    with tarfile.open(tmp_path / "export.tar.gz", "w:gz") as archive:
        archive.add(SAMPLES / "mastodon_outbox.json", "outbox.json")
        archive.add(save(tmp_path / "actor.json", json.dumps(actor)), "actor.json")
    posts, _ = read(tmp_path / "export.tar.gz")
    assert posts.select("user", "bio").unique().rows() == [("star@social.example", "Tea & rain")]


def test_another_zeeschuimer_platform_is_named(tmp_path):
    path = save(tmp_path / "a", json.dumps({"source_platform": "9gag.com", "data": {"id": 1}}))
    with pytest.raises(WadaiError, match=re.escape("from 9gag.com")):
        read(path)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("https://t.co/demo123を見て", "_を見て"),
        ("see (https://a.example/b_(c)), then example.com/x?y=1.", "see (_), then _."),
        ("the end.It was Node.js, bit.ly/abc", "the end.It was Node.js, _"),
        ("今日は＠hoshi_01さんと RT@kumo", "今日は_さんと _"),
        ("@maple@other.example, @hoshi.bsky.social @kumo. Thanks", "_, _ _. Thanks"),
        ("me@home at 5 @ 6", "me@home at 5 @ 6"),
    ],
)
def test_urls_and_mentions(text, left):
    assert pl.Series([text]).str.replace_all(f"{entities.URL}|{entities.MENTION}", "_")[0] == left


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        ("#防災 ＃防災 #ﾊﾞｽ #バス #ハ\u3099ス", ["防災", "バス"]),
        ("&#x27; #http://a.example ❤\ufe0f#love #a:b", ["love", "a"]),
        ("＼(^o^)／\0", []),
    ],
)
def test_hashtags(text, tags):
    assert pl.select(entities.hashtags(pl.lit(text))).item().to_list() == tags
