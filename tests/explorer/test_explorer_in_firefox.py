"""History and downloads in Firefox, which is driven through WebDriver BiDi."""

import json
import re
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest
from report.planted import planted, story_of
from websockets.sync.client import connect

import wadai

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


class Tab:
    def __init__(self, socket):
        self.socket = socket
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        answer = json.loads(self.socket.recv(timeout=60))
        assert answer["type"] == "success", answer
        return answer["result"]

    def run(self, script):
        options = {
            "target": {"context": self.context},
            "awaitPromise": True,
            "userActivation": True,
        }
        return (
            self.send("script.evaluate", expression=script, **options)
            .get("result", {})
            .get("value")
        )

    def click(self, selector):
        until(lambda: self.run(f"!document.querySelector({selector!r}).click()"))

    def shows(self, text):
        until(lambda: text in (self.run("document.querySelector('main').innerText") or ""))


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def firefox(profile, downloads):
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    lines = (
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items()
    )
    (profile / "user.js").write_text("".join(lines))
    command = [FIREFOX, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(filter(None, (re.search(r"ws://\S+", line) for line in process.stderr)))[
                0
            ]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


@pytest.mark.skipif(not FIREFOX, reason="Firefox is not on PATH")
def test_history_and_downloads(tmp_path_factory):
    downloads, flood = tmp_path_factory.mktemp("downloads"), story_of("levee")

    def lines(name):
        until(lambda: (downloads / name).exists() and (downloads / name).stat().st_size)
        return (downloads / name).read_text("utf-8-sig").splitlines()

    with (
        wadai.explore(planted().folder, browser=False) as explorer,
        firefox(tmp_path_factory.mktemp("profile"), downloads) as tab,
    ):
        start = f"{explorer.address}#stories?words=levee"
        tab.send("browsingContext.navigate", context=tab.context, url=start, wait="complete")
        tab.click(".row .title")
        tab.shows("In this story")  # its chart has been counted by the server
        tab.click(".foot button:last-child")
        assert lines(f"story-{flood['story']}.csv")[0].startswith('"since","until"')
        tab.click(".facts .count")
        tab.shows("Page 1 of")
        tab.send("browsingContext.reload", context=tab.context, wait="complete")
        tab.shows("Page 1 of")
        tab.click("[download][href]")
        assert len(lines("posts.csv")) == flood["posts"] + 1
        tab.run("history.go(-2)")
        tab.shows("1 of 5 match")
        assert tab.run("document.querySelector('[name=words]').value") == "levee"
