"""The real server, without a browser."""

import json
import os
import signal
import subprocess
import sys
import threading
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import psutil
import pytest
from invented import FLOOD, posts_about
from report.planted import copy_of, planted

import wadai
from wadai.explorer.snapshot import Folder


@pytest.fixture(scope="module")
def address():
    with wadai.explore(planted().folder, browser=False) as explorer:
        yield explorer.address


def ask(address, path, headers=None, body=None, **values):
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc)
    target = f"{path}?{parts.query}&{urlencode(values)}"
    connection.request("GET" if body is None else "POST", target, body, headers or {})
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def test_only_its_own_page_with_the_token_is_answered(address):
    port, bare = urlsplit(address).port, address.partition("?")[0]
    listening = psutil.Process().net_connections()
    assert {one.laddr.ip for one in listening if one.laddr.port == port} == {"127.0.0.1"}
    for path in ("/", "/api/posts", "/api/posts.csv", "/api/correct"):
        assert ask(bare, path)[0] == ask(bare, path, token="wröng")[0] == 403
        assert ask(address, path, {"Host": f"other.invalid:{port}"})[0] == 403
        assert ask(address, path, {"Origin": "http://localhost:1"})[0] == 403
    assert ask(address, "/", {"Host": f"localhost:{port}"})[0] == 200
    assert ask(address, "/api/correct", action="hide", story=1)[0] == 404  # a link changes nothing


@pytest.mark.parametrize(
    ("path", "values", "cause"),
    [
        ("series", {"query": "(levee"}, "bracket"),
        ("posts", {"story": "one"}, "story"),
        ("posts", {"page": 0}, "page"),
        ("counts", {"body": "{"}, "truncated"),
        ("counts", {"body": '{"edges": [1]}'}, "edges"),
        ("correct", {"body": '{"action": "remove", "posts": [[3, "other"]]}'}, "has changed"),
    ],
)
def test_a_bad_request_gets_its_cause(address, path, values, cause):
    status, answer = ask(address, f"/api/{path}", **values)
    assert status == 400
    assert cause in json.loads(answer)["error"]


def test_a_query_has_the_series_and_bursts_that_tracking_gives(address):
    answer = json.loads(ask(address, "/api/series", query="levee")[1])
    tracked, bursts = (
        t.filter(word="levee") for t in (planted().tracked, planted().tracked_bursts)
    )
    assert answer["series"]["posts"] == [tracked["posts"].to_list()]
    assert answer["bursts"]["posts"] == bursts["posts"].to_list() != []
    words = json.loads(ask(address, "/api/summary", query="levee")[1])["words"]
    assert set(words[:5]) == {"flood", "evacuation", "riverbank", "sandbags", "#floodwatch"}


def test_pages_of_posts_make_up_the_whole_order(address):
    for order in ("newest", "reach"):
        pages = (ask(address, "/api/posts", order=order, page=n)[1] for n in range(1, 8))
        listed = [id for page in pages for id in json.loads(page)["posts"]["id"]]
        assert listed == wadai.select_posts(planted(), order=order)["id"][:175].to_list()


def test_a_busy_port_and_a_wrong_folder_are_explained(address, tmp_path):
    with pytest.raises(wadai.WadaiError, match="is in use"):
        wadai.explore(planted().folder, port=urlsplit(address).port, browser=False)
    with pytest.raises(wadai.WadaiError, match="holds no result"):
        wadai.explore(tmp_path, browser=False)


def test_it_keeps_serving_while_an_update_replaces_the_result(tmp_path):
    folder, before, totals = copy_of(tmp_path), planted().run["counts"]["posts"], []
    update = threading.Thread(target=wadai.update, args=(folder, posts_about(FLOOD, 9, 16, seed=2)))
    with wadai.explore(folder, browser=False) as explorer:
        update.start()
        while update.is_alive() or not totals:
            totals.append(json.loads(ask(explorer.address, "/api/posts")[1])["total"])
            update.join(0.05)
        totals.append(json.loads(ask(explorer.address, "/api/posts")[1])["total"])
    assert (sorted(totals), set(totals)) == (totals, {before, before + 9})


def test_an_answer_that_a_writer_overtook_is_made_again(tmp_path):
    folder, seen = Folder(copy_of(tmp_path)), []

    def work(snapshot):
        if not seen:
            wadai.build_report(folder.path, rename={0: "Mine"})
        seen.append(snapshot.view.edits.names)
        return seen[-1]

    assert (folder.answer(work), len(seen)) == ({0: "Mine"}, 2)


@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C cannot be sent to one process")
def test_the_command_prints_its_address_last_and_ends_quietly():
    command = [sys.executable, "-m", "wadai", "open", planted().folder, "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        address = [process.stdout.readline() for _ in range(2)][-1].strip()
        status, _ = ask(address, "/")
        process.send_signal(signal.SIGINT)
        assert (status, process.stdout.read(), process.wait()) == (200, "", 0)
