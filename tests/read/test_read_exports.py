"""Today's exports, each of which version 0.1 refused or misread."""

import shutil

import polars as pl
import pytest
from read.reading_helpers import EXPORTS, read

from wadai.core.errors import WadaiError

LATE, CLOSED = "The ferry is late", "The road is closed"
WHOLE = "The ferry is late because the harbour flooded #storm"
HARBOUR = "The harbour road is closed until Monday because of flooding #storm"
# Each post's day of July 2024 and time in UTC, author and text.
RIGHT = {
    "archive": [("06 08:10", None, LATE)],
    "circle": [("06 08:10", None, LATE)],
    "x-v2-post-names.json": [("06 08:12", "ann", WHOLE), ("06 08:13", "ann", CLOSED)],
    "academictwitter": [("06 08:10", "ann", "The ferry is late again")],
    "apify-x.json": [("06 08:10", "ann", WHOLE)],
    "apify-instagram.jsonl": [("06 08:10", "ann", LATE)],
    "4cat-telegram.csv": [("06 08:10", "501", LATE)],
    "telegram.json": [("06 08:11", "Ann", "Good morning"), ("06 08:12", "Ann", HARBOUR)],
    "telegram-rich-first.json": [("06 08:11", "Ann", HARBOUR), ("06 08:12", "Ann", "Good morning")],
    "meltwater.csv": [("06 08:10", "ann", LATE), ("06 08:20", "Bo", CLOSED)],
    "meltwater-date-time.csv": [("06 18:29", "ann", LATE), ("07 16:11", "bo", CLOSED)],
    "crowdtangle-instagram.csv": [("06 12:10", "ann", LATE)],
    "ytdlp.info.json": [("06 09:00", "ann", LATE), ("06 10:00", "bo", CLOSED)],
    "youtube-api.json": [("06 08:10", "ann", LATE)],
    "ytdt-comments.csv": [("06 08:10", "ann", 'It\'s "late"\nagain 0:05')],
    "reddit-thread.json": [
        ("06 08:10", "ann", "Ferry\n\nLate?"),
        ("06 08:11", "bo", "Yes"),
        ("06 08:13", "cy", "Again"),
    ],
    "mastodon.csv": [("06 08:10", None, "Late #storm")],
    "ira.csv": [("26 08:10", "ANN", LATE), ("26 09:10", "BO", "Паром опаздывает")],
    "header-zone.csv": [("06 13:10", None, LATE)],
    "zone-bst.csv": [("06 07:10", None, LATE), ("07 07:10", None, CLOSED)],
    "headerless-twilog.csv": [
        ("06 08:10", "ann", "フェリーが遅れている"),
        ("06 08:20", "ann", "道が通れない"),
    ],
    "bytes-literal.csv": [("06 08:10", None, "It’s late")],
    "jetstream-takendown.jsonl": [],
    "snscrape-protected.jsonl": [],
}
REPOSTS = {"academictwitter": [0], "x-v2-post-names.json": [1], "ira.csv": [0]}
REPOSTS |= {"bytes-literal.csv": [0]}


def test_every_export_has_its_right_posts():
    assert {path.name for path in EXPORTS.iterdir()} == set(RIGHT)


@pytest.mark.parametrize("name", RIGHT)
def test_export(name):
    if not RIGHT[name]:
        with pytest.raises(WadaiError, match=r"All \d records were skipped.*(private|deleted)"):
            read(EXPORTS / name)
        return
    posts, log = read(EXPORTS / name, tz="Europe/London" if "bst" in name else "UTC")
    time = pl.col("time").dt.strftime("%d %H:%M")
    assert posts.select(time, "user", "text").rows() == RIGHT[name]
    assert posts["is_repost"].arg_true().to_list() == REPOSTS.get(name, [])
    assert posts["hashtags"].to_list() == [["storm"] * ("#" in post[2]) for post in RIGHT[name]]
    assert "damaged" not in log["skipped"]


@pytest.mark.parametrize("given", ["folder", "glob", "zip", "page"])
def test_academictwitter_joins_a_page_to_its_users(given, tmp_path):
    folder = EXPORTS / "academictwitter"
    sources = {"folder": folder, "glob": folder / "*.json", "page": folder / "data_1.json"}
    posts, log = read(sources.get(given) or shutil.make_archive(tmp_path / "a", "zip", folder))
    assert posts.select("user", "bio", "repost_of").rows() == [
        ("ann", "Sailor", "1809400000000000001")
    ]
    assert log["notes"] == []


@pytest.mark.parametrize("name", ["academictwitter/users_1.json", "circle/data/twitter-circle*"])
def test_a_side_file_alone_is_not_read_as_posts(name):
    with pytest.raises(WadaiError, match="does not hold its public posts"):
        read(EXPORTS / name)


def test_an_abbreviation_of_several_zones_asks_for_the_zone():
    with pytest.raises(WadaiError, match=r"BST, which names several zones.*--tz Europe/London"):
        read(EXPORTS / "zone-bst.csv")


def test_telegram_is_in_utc_whatever_the_zone():
    assert read(EXPORTS / "telegram.json", tz="Asia/Tokyo")[0]["time"][0].hour == 8


@pytest.mark.parametrize("lang", ["ru", "Russian"])
def test_a_language_that_is_named_in_words_can_be_chosen(lang):
    assert read(EXPORTS / "ira.csv", lang=lang)[0].select("user", "lang").rows() == [("BO", "ru")]
