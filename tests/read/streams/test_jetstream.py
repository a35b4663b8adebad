"""Jetstream, against a server that drops, stalls, repeats, refuses and sends nonsense."""

import random
import threading
import time
from itertools import pairwise

import pytest
from read.streams.stream_helpers import START, Service, event, frame, gather, texts

from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.read.merge import Known
from wadai.read.parts import read_part
from wadai.read.spool import spool_posts
from wadai.read.streams import Arrival, arrival, feed, jetstream, network, open_stream

PATHS = {1: "/subscribe", 2: "/xrpc/network.bsky.jetstream.subscribeEvents"}


def asked(visit):
    """Return the number of the first event at or after the cursor."""
    return -((START - int(visit.query.get("cursor", [START])[0])) // 1000)


def saying(*messages):
    def behave(visit):
        visit.accept()
        visit.say(*messages)
        visit.stall()

    return behave


def span(gap):
    return [round(edge.timestamp() * 1000 - START / 1000) for edge in gap]


@pytest.mark.parametrize("version", PATHS)
def test_30_restarts_lose_and_repeat_nothing(version):
    rng = random.Random(version)
    events = [event(n, version=version, at=n // 3) for n in range(3000)]  # three to an instant

    def behave(visit):
        fault = rng.choice(["close", "reset", "half", "repeat", "early", "busy", "garbage"])
        if fault == "busy":
            return visit.answer(503)
        if fault == "garbage":
            return visit.wfile.write(rng.randbytes(50) + b"\r\n\r\n")
        first = max(0, 3 * asked(visit) - 9 * (fault == "early"))
        visit.accept()
        visit.say(*events[first : first + 14] * (1 + (fault == "repeat")))
        visit.wfile.write(frame(events[first + 14])[:40] * (fault == "half"))
        return fault == "reset" and visit.reset()

    cursor, stored = None, []
    with Service(behave) as service:
        for _ in range(30):
            with open_stream(service.at(PATHS[version]), {}, cursor) as stream:
                stored.append(gather(stream, 1))
                cursor = stored[-1].cursor
                stream.poll(0.01)  # never stored, as when a process is killed
    whole = Arrival.joined(stored)
    assert whole.posts["text"].to_list() == texts(range(whole.posts.height))
    assert whole.gaps == []
    name = "wantedCollections" if version == 1 else "collections"
    assert all(len(v.query.keys() - {"cursor", "maxMessageSizeBytes"}) == 1 for v in service.visits)
    assert "app.bsky.feed.post" in service.visits[0].query[name]


def test_filters_deletions_edits_and_closed_accounts_reach_the_merging(tmp_path):
    closed = {"did": "did:plc:bo", "time_us": START + 9000, "kind": "account"}
    closed["account"] = {"active": False}
    first = [event(0), event(1), event(2, "rain"), event(3) | {"did": "did:plc:bo"}, event(4)]
    later = [event(0, operation="delete", at=5), event(1, "post, edited", "update", at=6), closed]

    def behave(visit):
        saying(*(later if "cursor" in visit.query else first))(visit)

    with Service(behave) as service, Workers(1) as workers:
        with open_stream(service.at(PATHS[1]), {"query": "post"}) as stream:
            old = gather(stream, 4)
        with open_stream(service.at(PATHS[1]), {"query": "post"}, old.cursor) as stream:
            new = gather(stream, lambda found: found.batch.closed_accounts)
        spool = spool_posts(old, tmp_path, {}, workers)
        assert read_part(spool.parts[0]).equals(old.posts.drop("replaces", "generated"))
        assert spool.log.skipped["not matching the query"] == 1
        known = Known(spool.parts)
        spool = spool_posts(new, tmp_path, {}, workers, known)
    assert read_part(spool.parts[0])["text"].to_list() == ["post, edited"]
    assert spool.withdrawn.rows.tolist() == [0, 1, 2]
    assert new.clock.timestamp() == (START + 9000) / 1e6


def test_nonsense_costs_only_itself():
    nonsense = [b"", b"\xff\xfe", b"{", b"[" * 100_000, 7, [], {}, {"time_us": "soon"}]
    nonsense += [event(7, ["a"], at=0), event(8, "a" * (2**20 + 1), at=0)]
    nonsense += [event(9, at=0) | {"commit": None}]
    messages = [event(0), *nonsense, event(1), event(2, at=10**12)]
    with Service(saying(*messages)) as service, open_stream(service.at(PATHS[1]), {}) as stream:
        found = gather(stream, 3)
    assert found.posts["text"].to_list() == texts(range(3))
    assert found.batch.skipped["unreadable"] == len(nonsense)
    assert found.cursor["time_us"] == START + 1000  # not decades ahead
    assert len(service.visits) == 1


def test_a_message_that_is_too_long_is_leapt_over_as_a_gap(monkeypatch):
    monkeypatch.setattr(network, "MESSAGE_BYTES", 1000)
    events = {0: event(0), 5: event(5, "a" * 2000), 20: event(20)}

    def behave(visit):
        saying(*(message for n, message in events.items() if n >= asked(visit)))(visit)

    with Service(behave) as service, open_stream(service.at(PATHS[1]), {}) as stream:
        found = gather(stream, 2)
    assert found.posts["text"].to_list() == texts([0, 20])
    assert list(map(span, found.gaps)) == [[0, 20]]


@pytest.mark.parametrize("how", ["silently", "with a notice", "with a refusal"])
def test_a_cursor_that_is_too_old_is_a_gap(how):
    later = 60_000 if how == "silently" else 50
    notice = {"$type": "message", "payload": {"$type": "a#info", "name": "OutdatedCursor"}}

    def behave(visit):
        if how == "with a refusal" and "cursor" in visit.query:
            return visit.answer(400, {"error": "CursorTooOld"})
        if not visit.number:
            return saying(event(0, version=2), {"$type": "error", "error": "ConsumerTooSlow"})(
                visit
            )
        return saying(*[notice] * (how == "with a notice"), event(later, version=2))(visit)

    with Service(behave) as service, open_stream(service.at(PATHS[2]), {}) as stream:
        assert list(map(span, gather(stream, 2).gaps)) == [[0, later]]


@pytest.mark.parametrize("stalls", ["in the handshake", "to pings", "in silence"])
def test_a_stall_ends_in_a_new_connection(stalls, monkeypatch):
    if stalls == "in silence":
        monkeypatch.setattr(jetstream.Jetstream, "SILENCE_SECONDS", 0.1)
    else:
        monkeypatch.setattr(jetstream.Jetstream, "SILENCE_SECONDS", 1000)
        monkeypatch.setattr(network, "ANSWER_SECONDS", 0.2)

    def behave(visit):
        if visit.number or stalls != "in the handshake":
            saying(*[event(0)] * bool(visit.number))(visit)
        visit.stall()

    with Service(behave) as service, open_stream(service.at(PATHS[1]), {}) as stream:
        assert "trying again" in gather(stream, 1).notes[0]


def test_polling_returns_while_the_server_says_nothing():
    with Service(lambda v: v.stall()) as service, open_stream(service.at(PATHS[1]), {}) as stream:
        found = stream.poll(0.05)
    assert (bool(found), found.clock, found.ended) == (False, None, False)


def test_waits_double_and_heed_the_server(monkeypatch):
    monkeypatch.setattr(feed, "_LONGEST_ASKED_WAIT", 0.4)

    def behave(visit):
        if visit.number < 5:
            return visit.answer(429, Retry_After=3600) if not visit.number else visit.answer(502)
        return saying(event(0))(visit)

    with Service(behave) as service, open_stream(service.at(PATHS[1]), {}) as stream:
        gather(stream, 1)
    waits = [later.time - visit.time for visit, later in pairwise(service.visits)]
    assert all(w >= least for w, least in zip(waits, [0.4, 0.015, 0.03, 0.06, 0.12], strict=True))


def test_a_server_that_is_down_is_waited_for_and_a_late_refusal_is_not_the_end():
    def behave(visit):
        if visit.number == 1:
            return visit.answer(404)
        visit.accept()
        return visit.say(event(visit.number))

    with Service(behave) as service:
        service.shutdown()
        service.socket.close()
        with open_stream(service.at(PATHS[1]), {}) as stream:
            gather(stream, lambda found: found.notes)
            with Service(behave, service.server_port):
                assert gather(stream, 2).posts["text"].to_list()[:2] == texts([0, 2])


def test_a_first_refusal_is_an_error():
    with (
        Service(lambda v: v.answer(404)) as service,
        open_stream(service.at(PATHS[1]), {}) as live,
        pytest.raises(WadaiError, match="subscribe answered 404; check the address"),
    ):
        gather(live, 1)


def test_posts_that_are_not_fetched_hold_the_server_back(monkeypatch):
    monkeypatch.setattr(arrival, "MOST_POSTS", 100)
    monkeypatch.setattr(network, "_TURN_MESSAGES", 50)
    with (
        Service(saying(*map(event, range(1000)))) as service,
        open_stream(service.at(PATHS[1]), {}) as stream,
    ):
        time.sleep(0.3)
        first = stream.poll(30)
        rest = gather(stream, 1000 - first.posts.height)
    assert first.behind and 100 <= first.posts.height < 150
    assert Arrival.joined([first, rest]).posts["text"].to_list() == texts(range(1000))


def test_only_recent_events_are_remembered(monkeypatch):
    monkeypatch.setattr(feed, "_REMEMBERED", 10)
    recent = feed.LatestKeys()
    for key in range(95):
        recent.add(key)
    assert [key for key in range(95) if recent.get(key)] == list(range(80, 95))


def test_closing_ends_the_connection_and_another_sources_cursor_is_ignored():
    left = threading.Event()

    def behave(visit):
        saying(event(0))(visit)
        left.set()

    with Service(behave) as service:
        with open_stream(service.at(PATHS[1]), {}) as stream:
            cursor = gather(stream, 1).cursor
        assert left.wait(30)
        with open_stream(service.at("/subscribe?wantedDids=did:plc:ann"), {}, cursor) as stream:
            gather(stream, 1)
    assert "cursor" not in service.visits[-1].query
    assert "ann" not in str(cursor)
