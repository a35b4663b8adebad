"""Notices, sent by Apprise to a server on the loopback address."""

import re
from datetime import UTC, datetime

import pytest
from live.watch_helpers import FLOOD, HOUR, STRIKE, about, logged, plain, stream
from read.streams.stream_helpers import Service

import wadai
from wadai.live import loop, notifying
from wadai.live.alerts import Alert

POSTS = plain(stream(about(FLOOD, 40, 2 * HOUR, 9), about(STRIKE, 40, 3 * HOUR, 9), hours=4))


@pytest.fixture(autouse=True)
def no_update(monkeypatch):
    monkeypatch.setattr(loop, "store_journal", lambda order: None)


def test_alerts_reach_a_service_in_order_though_it_refuses_at_first(tmp_path, capsys, caplog):
    with Service(lambda visit: visit.answer(503 if visit.number < 2 else 200, {})) as service:
        address = service.at("/hook/s3cret", "json")
        wadai.watch(tmp_path, POSTS, replay=True, notify=address, verbose=True)
    taken = [visit.query for visit in service.visits[2:]]
    assert [notice["title"] for notice in taken] == [["New: story 1"], ["New: story 2"]]
    for notice, alert in zip(taken, logged(tmp_path), strict=True):
        assert alert["headline"] in notice["message"][0]
    printed = "".join(capsys.readouterr())
    assert "did not take an alert" in printed
    files = (path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"s3cret" not in b"".join([*files, printed.encode(), caplog.text.encode()])


def test_notices_are_in_the_chosen_language(tmp_path):
    with Service(lambda visit: visit.answer(200, {})) as service:
        wadai.watch(tmp_path, POSTS, replay=True, notify=service.at("/", "json"), language="ja")
    assert [visit.query["title"] for visit in service.visits] == [
        ["新着：話題 1"],
        ["新着：話題 2"],
    ]


def test_what_a_service_missed_goes_out_once_with_the_next_watch(tmp_path, monkeypatch):
    monkeypatch.setattr(notifying, "PARTING", 0.2)
    status, taken = [503], []

    def behave(visit):
        taken.extend(visit.query["title"] * (status[0] == 200))
        visit.answer(status[0], {})

    with Service(behave) as service:
        for _ in range(3):
            wadai.watch(tmp_path, POSTS, replay=True, notify=service.at("/", "json"))
            monkeypatch.setattr(notifying, "PARTING", 60)
            status[0] = 200
    assert taken == ["New: story 1", "New: story 2"]


def test_a_posts_text_pings_nobody_and_is_no_markup():
    hostile = "@everyone <!channel> <@U1> <b>x</b> [a](b) *b* _i_ `c` ||s|| &lt; \x1b[2J\r\nBcc: x"
    now = datetime.now(UTC)
    fields = {"alert": 1, "time": now, "onset": now, "kind": "new", "posts": 5, "accounts": 5}
    said = {"headline": hostile, "words": hostile, "track": hostile}
    title, body = notifying.message(
        Alert(story=1, url="https://a.test/@b/<!here>", **fields, **said)
    )
    assert not re.search(r"[@<>&*_`|\[\]\x1b\r]", title + body)
    assert "\n" not in title
    assert "＠everyone" in body
    assert body.endswith("\nhttps://a.test/%40b/%3C%21here%3E")
    assert (
        "script" not in notifying.message(Alert(story=1, url="javascript:1", **fields, **said))[1]
    )
