"""Mastodon and Misskey: catching up by pages, deletions, and where a token may go."""

import json
import logging
import time
from datetime import UTC, datetime

import pytest
from read.streams.stream_helpers import Service, gather, texts

from wadai.core.errors import WadaiError
from wadai.read.streams import Arrival, network, open_stream, timeline

TOKEN, VARIABLE = "s3cret-Token", "WADAI_TOKEN_127_0_0_1"


class Mastodon:
    path, scheme, after = "/api/v1/streaming?stream=public:local", "ws", "min_id"
    pages = "/api/v1/timelines/public"

    def post(self, number, **fields):
        account = {"acct": "ann@a.example"}
        own = {"id": str(number), "uri": f"https://a.example/{number}", "account": account}
        now = datetime.now(UTC).isoformat()
        return own | {"created_at": now, "content": f"<p>post {number}</p>"} | fields

    def open(self, visit):
        visit.accept()

    def send(self, visit, *posts, name="update"):
        for post in posts:
            self.event(visit, name, json.dumps(post))

    def delete(self, visit, number):
        self.event(visit, "delete", str(number))

    def event(self, visit, name, payload):
        visit.say({"stream": ["public"], "event": name, "payload": payload})


class MastodonEvents(Mastodon):
    path, scheme = "/api/v1/streaming/public/local", "http"

    def open(self, visit):
        visit.answer(200, Content_Type="text/event-stream")
        visit.wfile.write(b":)\n")

    def event(self, visit, name, payload):
        visit.wfile.write(f":thump\nevent: {name}\ndata: {payload}\n\n".encode())


class Misskey:
    path, scheme, after = "/streaming", "ws", "sinceId"
    pages = "/api/notes/local-timeline"

    def post(self, number, **fields):
        own = {"id": f"{number:010}", "user": {"username": "ann"}, "visibility": "public"}
        now = datetime.now(UTC).isoformat()
        return own | {"createdAt": now, "text": f"post {number}"} | fields

    def open(self, visit):
        visit.accept()
        assert visit.hear()["body"]["channel"] == "localTimeline"

    def send(self, visit, *posts):
        visit.say(*({"type": "channel", "body": {"type": "note", "body": p}} for p in posts))

    def delete(self, visit, number):
        while visit.hear() != {"type": "subNote", "body": {"id": f"{number:010}"}}:
            pass
        visit.say({"type": "noteUpdated", "body": {"id": f"{number:010}", "type": "deleted"}})


@pytest.fixture(params=[Mastodon, MastodonEvents, Misskey])
def kind(request):
    return request.param()


def follow(service, kind, cursor=None):
    return open_stream(service.at(kind.path, kind.scheme), {}, cursor)


def outage(kind, page):
    """Send posts 8 and 9, drop, and then send 20 and 21; `page` lists posts after a number."""

    def behave(visit):
        if visit.place == kind.pages:
            return page(visit, int(visit.query.get(kind.after, [0])[0]))
        kind.open(visit)
        kind.send(visit, *map(kind.post, [20, 21] if visit.number else [8, 9]))
        return visit.stall() if visit.number else time.sleep(0.2)

    return behave


def listing(kind):
    """List four at a time, newest first, up to a post that the stream sends too."""
    return lambda visit, n: visit.answer(200, [*map(kind.post, range(n + 1, 21)[:4])][::-1])


@pytest.mark.parametrize("restarts", [False, True])
def test_pages_fill_an_outage(kind, restarts, monkeypatch):
    monkeypatch.setenv(VARIABLE, TOKEN)
    with Service(outage(kind, listing(kind))) as service:
        with follow(service, kind) as stream:
            found = gather(stream, 2 if restarts else 14)
        if restarts and found.posts.height < 14:
            with follow(service, kind, found.cursor) as stream:
                found = Arrival.joined([found, gather(stream, 14 - found.posts.height)])
    assert (found.posts["text"].to_list(), found.gaps) == (texts(range(8, 22)), [])
    assert {visit.headers["Authorization"] for visit in service.visits} == {f"Bearer {TOKEN}"}
    assert not any(TOKEN in visit.path for visit in service.visits)
    assert isinstance(kind, Misskey) or service.visits[-1].query["local"] == ["true"]


@pytest.mark.parametrize("why", ["refused", "nonsense", "turned off", "the same", "too many"])
def test_an_outage_that_pages_cannot_fill_is_a_gap(why, monkeypatch):
    kind = Mastodon()
    monkeypatch.setattr(timeline, "_MOST_PAGES", 1 if why == "too many" else 50)
    bodies = {"nonsense": {"a": 1}, "turned off": [], "the same": [kind.post(9)]}
    bodies["too many"] = [kind.post(n) for n in range(10, 14)]

    def page(visit, after):
        return visit.answer(200, bodies[why]) if why in bodies else visit.answer(429)

    with Service(outage(kind, page)) as service, follow(service, kind) as stream:
        found = gather(stream, lambda found: "post 21" in found.posts["text"])
    [gap], times = found.gaps, found.posts["time"]
    assert times[1] <= gap.start < gap.end
    assert found.posts.height == (8 if why == "too many" else 4)


def test_deletions_private_posts_repeats_and_nonsense(kind):
    def behave(visit):
        kind.open(visit)
        hidden = [kind.post(n, visibility=who) for n, who in enumerate(["direct", "specified"], 5)]
        kind.send(visit, kind.post(1), kind.post(1), *hidden, 7, {"id": "a b"}, kind.post(2))
        kind.delete(visit, 1)
        visit.stall()

    with Service(behave) as service, follow(service, kind) as stream:
        found = gather(stream, lambda found: found.batch.withdrawn)
    assert found.posts["text"].to_list() == texts([1, 2])
    assert found.batch.withdrawn == {"deleted": [found.posts["id"][0]]}
    assert +found.batch.skipped == {"private": 2, "unreadable": 2}


def test_an_edit_replaces_its_post_and_a_post_from_the_future_moves_no_cursor():
    kind = Mastodon()

    def behave(visit):
        kind.open(visit)
        kind.send(visit, kind.post(1), kind.post(99, created_at="2099-01-01T00:00:00Z"))
        kind.send(visit, kind.post(1, content="edited"), name="status.update")
        visit.stall()

    with Service(behave) as service, follow(service, kind) as stream:
        found = gather(stream, 3)
    assert found.posts["replaces"].to_list() == [False, False, True]
    assert found.cursor["newest"] == "1"


def test_a_refused_token_is_named_and_never_shown(kind, monkeypatch, caplog):
    monkeypatch.setenv(VARIABLE, TOKEN)
    caplog.set_level(logging.DEBUG)

    def behave(visit):
        if not visit.number:
            return visit.wfile.write(f"{TOKEN} {TOKEN}\r\n\r\n".encode())
        return visit.answer(401, {"error": TOKEN}, Reason=TOKEN)

    polls = []
    with (
        Service(behave) as service,
        follow(service, kind) as stream,
        pytest.raises(WadaiError, match=f"answered 401; set {VARIABLE}") as error,
    ):
        gather(stream, lambda found: polls.append(found))
    assert TOKEN not in f"{error.getrepr(chain=True, style='native')}{caplog.text}{polls}"


def test_a_token_follows_no_redirect(kind, monkeypatch):
    monkeypatch.setenv(VARIABLE, TOKEN)
    with Service(lambda visit: visit.answer(404)) as other:
        moved = {"Location": other.at(kind.path, kind.scheme)}
        with (
            Service(lambda v: v.answer(301, **moved)) as service,
            follow(service, kind) as stream,
            pytest.raises(WadaiError, match="it has moved"),
        ):
            gather(stream, 1)
        moved = {"Location": other.at(kind.pages, "http")}
        with (
            Service(outage(kind, lambda visit, _: visit.answer(302, **moved))) as service,
            follow(service, kind) as stream,
        ):
            assert gather(stream, 4).gaps
    assert other.visits == []


def test_a_token_goes_only_to_its_own_host_and_never_to_jetstream(monkeypatch):
    monkeypatch.setenv("WADAI_TOKEN_A_EXAMPLE", TOKEN)
    with Service(lambda visit: visit.answer(401)) as service:
        for path in (Misskey.path, "/subscribe"):
            with open_stream(service.at(path), {}) as stream, pytest.raises(WadaiError):
                gather(stream, 1)
            monkeypatch.setenv(VARIABLE, TOKEN)
    assert [visit.headers["Authorization"] for visit in service.visits] == [None, None]


def test_which_hosts_a_token_is_for(monkeypatch):
    """A Server connects to nothing until it is asked for messages."""
    server = network.Server("wss://a-b.example/streaming")
    assert server.variable == "WADAI_TOKEN_A__B_EXAMPLE"
    assert not server.moves_to("https://streaming.a-b.example.other.example/")
    assert server.moves_to("https://streaming.a-b.example/api/v1/streaming")
    monkeypatch.setenv(server.variable, TOKEN)
    with pytest.raises(WadaiError, match="unencrypted"):
        network.Server("ws://a-b.example/streaming").take_token()
    monkeypatch.setenv(server.variable, f"{TOKEN}\nHeader: a")
    with pytest.raises(WadaiError, match="signs that no token has"):
        server.take_token()


@pytest.mark.parametrize(
    ("path", "message"),
    [
        (f"/api/v1/streaming?access_token={TOKEN}", f"Take the token out.*{VARIABLE}"),
        (f"/streaming?i={TOKEN}", "Take the token out"),
        ("/api/v1/streaming?stream=direct", "public streams"),
        ("/api/v1/streaming/user", "public streams"),
        ("/api/v1/streaming?stream=hashtag", "public streams"),
        ("/streaming?channel=homeTimeline", "public timelines"),
        (f"/{TOKEN}", "No known stream"),
        ("x/subscribe", "no valid host and port"),
    ],
)
def test_a_bad_address_is_refused_before_connecting(path, message):
    with Service(None) as service, pytest.raises(WadaiError, match=message) as error:
        open_stream(service.at(path), {})
    assert (service.visits, TOKEN in str(error.value)) == ([], False)
