"""Only posts that are known to be public are read, in every format."""

import json
import shutil

import polars as pl
import pytest
from read.reading_helpers import EXPORTS, SAMPLES, TOOLS, json_lines, read, save, tweet

from wadai.core.errors import WadaiError
from wadai.read import limits

PROTECTED = {"screen_name": "a", "username": "a", "protected": True}
ROW = {"time": "2024-07-06", "text": "a"}
V2 = {"id": "1809422013551349761", "text": "a", "public_metrics": {}}
REPOSTED = {"type": "retweeted", "id": "9", "text": "a", "author": PROTECTED}


def first(path, *steps):
    text = path.read_text("utf-8")
    record = json.loads(text if path.suffix == ".json" else text.split("\n")[0])
    for step in steps:
        record = record[step]
    return record


def page(**fields):
    return {"source_platform": "x.com", "data": {"rest_id": "1", "legacy": tweet(1), **fields}}


def hidden():
    """Yield a public record, and what makes it other than public."""
    yield tweet(1), {"user": PROTECTED}
    yield tweet(1), {"retweeted_status": tweet(2, user=PROTECTED)}
    yield tweet(1), {"limited_actions": "limit_trusted_friends_tweet"}
    yield tweet(1), {"withheld_copyright": True}
    yield V2, {"author": PROTECTED}
    yield V2, {"referenced_tweets": [REPOSTED]}
    yield V2, {"withheld": {"copyright": True}}
    locked = {"user_results": {"result": {"privacy": {"protected": True}}}}
    yield page(), page(core=locked)
    yield page(), page(trusted_friends_info_result={"__typename": "ApiTrustedFriendsInfo"})
    yield page(), page(exclusivityInfo={"screen_name": "a"})
    original = {"retweeted_status_result": {"result": page(core=locked)["data"]}}
    yield page(), page(legacy=tweet(1, **original))
    scraped = first(SAMPLES / "snscrape.jsonl")
    yield scraped, {"retweetedTweet": scraped | {"user": PROTECTED}}
    view, labels = first(SAMPLES / "bluesky_posts.json", "posts", 0), [{"val": "!takedown"}]
    yield view, {"labels": labels}
    yield view, {"author": view["author"] | {"labels": labels}}
    status = first(SAMPLES / "mastodon_statuses.json", 0)
    yield status, {"visibility": "limited"}
    yield status, {"account": status["account"] | {"suspended": True}}
    activity = first(SAMPLES / "mastodon_outbox.json", "orderedItems", 0)
    yield (
        activity,
        {"object": activity["object"] | {"to": ["https://a.example/followers"], "cc": []}},
    )
    note = first(SAMPLES / "misskey_notes.json", 0)
    yield note, {"visibility": "private"}
    yield note, {"isHidden": True}
    yield note, {"user": {"username": "a", "isSuspended": True}}
    comment = {"id": "a", "created_utc": 1720253400, "body": "a"}
    yield comment, {"subreddit_type": "private"}
    yield comment, {"dest": "bo"}
    yield comment, {"_meta": {"was_deleted_later": True}}
    for kind in ("personal_chat", "private_channel", "private_supergroup", "saved_messages", None):
        yield first(EXPORTS / "telegram.json"), {"type": kind}
    for kind in ("DirectTextChat", "DirectGroupTextChat", "GuildPrivateThread"):
        yield first(TOOLS / "discord.json"), {"channel": {"id": "2", "type": kind}}
    yield first(TOOLS / "yt-dlp.json"), {"availability": "subscriber_only"}
    for change in ({"visibility": "Friends"}, {"公開範囲": "フォロワー"}, {"is_private": "yes"}):
        yield ROW, change
    yield ROW, {"protected": False, "user": {"name": "a", "protected": True}}
    yield first(TOOLS / "apify-tiktok.json", 0), {"authorMeta": {"privateAccount": True}}
    scraped = {"date": "2024-07-06", "content": "a", "retweetedTweet": None, "user": "{}"}
    yield scraped, {"user": str(PROTECTED)}


@pytest.mark.parametrize(("record", "change"), list(hidden()), ids=lambda value: str(value)[:30])
def test_a_post_that_is_not_public_is_left_out(record, change, tmp_path):
    assert read(save(tmp_path / "a", json_lines([record])))[0].height
    with pytest.raises(WadaiError, match=r"records were skipped: .*(private|deleted)"):
        read(save(tmp_path / "a", json_lines([record | change])))


@pytest.mark.parametrize("public", [tweet(1, user={"screen_name": "a"}), ROW | {"user": "a"}])
def test_an_account_that_is_found_protected_loses_its_other_posts(public, tmp_path):
    locked = public | ({"protected": True} if "time" in public else {"user": PROTECTED})
    files = [[public], [tweet(5)], [locked]]
    posts, _ = read([save(tmp_path / str(n), json_lines(file)) for n, file in enumerate(files)])
    assert posts["user"].to_list() == ["hoshi"]


def test_a_field_that_only_late_records_have_still_hides_them(tmp_path):
    records = [*[ROW] * 1500, ROW | {"visibility": "private"}, ROW | {"protected": True}]
    assert read(save(tmp_path / "a", json_lines(records)))[1]["skipped"] == {"private": 2}


def test_a_private_chat_that_is_read_in_pieces_stays_out(tmp_path, monkeypatch):
    chat = first(EXPORTS / "telegram.json") | {"type": "personal_chat"}
    path = save(tmp_path / "a", json.dumps(chat, indent=1))
    monkeypatch.setattr(limits, "HEAD_BYTES", 400)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 400)
    for options in ({}, {"user_column": "from_id"}):
        with pytest.raises(WadaiError, match="2 private"):
            read(path, **options)


@pytest.mark.parametrize("options", [{}, {"text_column": "tweet.full_text"}])
@pytest.mark.parametrize("given", ["circle", "circle/data/tweets.js", "circle/data/*.js"])
def test_circle_posts_stay_out_however_the_archive_is_named(given, options):
    assert read(EXPORTS / given, **options)[0]["text"].to_list() == ["The ferry is late"]


@pytest.mark.parametrize(
    ("changes", "days"),
    [
        ({}, [1, 3, 5]),
        ({2: "Protect", 4: "Unprotect"}, [1, 5]),
        ({4: "Unprotect"}, [5]),
        ({2: "Unprotect", 6: "Protect"}, []),
    ],
)
def test_an_archive_leaves_out_what_was_written_while_protected(changes, days, tmp_path):
    fields = {"full_text": "a", "entities": {}}
    tweets = [
        {"tweet": {"id_str": str(n), "created_at": f"{day} Jul 0{n} 03:00:00 +0000 2024", **fields}}
        for n, day in ((1, "Mon"), (3, "Wed"), (5, "Fri"))
    ]
    history = [
        {"protectedHistory": {"protectedAt": f"2024-07-0{n}T00:00:00.000Z", "action": action}}
        for n, action in reversed(changes.items())
    ]
    for name, items in (("tweets", tweets), ("protected-history", history)):
        script = f"window.YTD.{name.replace('-', '_')}.part0 = {json.dumps(items)}"
        save(tmp_path / f"archive/data/{name}.js", script)
    posts, _ = read([tmp_path / "archive", pl.DataFrame(ROW)])
    assert posts["time"].dt.day().to_list() == [*days, 6]


@pytest.mark.parametrize("folder", ["D0123ABCDE", "mpdm-ann--bo-1"])
def test_slack_direct_messages_stay_out_without_the_list_of_channels(folder, tmp_path):
    for name in ("general", folder):
        shutil.copytree(TOOLS / "slack/general", tmp_path / name)
    posts, log = read(tmp_path)
    assert (posts.height, log["skipped"]["private"]) == (2, 3)
