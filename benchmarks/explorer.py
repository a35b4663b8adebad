"""The explorer, timed from outside: its first screen, a query's series, a page of posts, memory.

python benchmarks/explorer.py [small] [congress] [japanese] [large] [DIR]...

`large` is ten million generated posts. Results are made once, and kept in benchmarks/results.
"""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import psutil
from common import DATA, RESULTS, WADAI
from playwright.sync_api import sync_playwright

import wadai
from wadai.synthetic import generate

ROUNDS = 7  # different queries, and different stories
SETTLING = 1.0  # seconds without work, after which the server has read ahead


def generated(n_posts, folder):
    generate(n_posts).write_parquet(folder.with_suffix(".posts"))
    wadai.analyze(folder.with_suffix(".posts"), folder)


CASES = {
    "small": lambda folder: generated(1000, folder),
    "congress": lambda folder: wadai.analyze(
        DATA / "congress_posts.parquet",
        folder,
        users=DATA / "congress_users.parquet",
        tz="America/New_York",
    ),
    "japanese": lambda folder: wadai.analyze(
        DATA / "japanese_bookmarks.parquet", folder, tz="Asia/Tokyo"
    ),
    "large": lambda folder: generated(10_000_000, folder),
}


def first_screen(browser, folder):
    """Start the command, and return it, its address, and the seconds until all is drawn."""
    page, start = browser.new_page(), time.perf_counter()
    server = psutil.Popen([*WADAI, "open", folder, "--no-browser"], stdout=subprocess.PIPE)
    address = [server.stdout.readline() for _ in range(2)][-1].decode().strip()
    page.goto(address)
    page.wait_for_selector("main[aria-busy=false] .plot svg")
    seconds = time.perf_counter() - start
    page.close()
    return server, address, seconds


def measure(browser, name, folder):
    result = wadai.load(folder)
    stories = result.stories.head(ROUNDS)
    words = result.topics.filter(kind="theme")["words"].str.split(" ").list.first().head(ROUNDS)
    server, address, opened = first_screen(browser, folder)
    base, _, token = address.partition("?")
    peak = {"all": 0, "own": 0}

    def ask(path, **values):
        start, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
        with build_opener(ProxyHandler({})).open(
            f"{base}api/{path}?{token}&{urlencode(values)}"
        ) as answer:
            json.load(answer)
        taken, memory = (
            (time.perf_counter() - start, sum(server.cpu_times()[:2]) - cpu),
            server.memory_info(),
        )
        peak["all"] = max(peak["all"], memory.rss)
        peak["own"] = max(peak["own"], memory.rss - getattr(memory, "shared", 0))
        return taken

    def report(what, taken):
        if not taken:  # a small result may have no stories
            return
        seconds, cpu = zip(*taken, strict=True)
        print(f"  {what}: {median(seconds):.3f} s, worst {max(seconds):.3f}, CPU {median(cpu):.2f}")

    try:
        print(f"{name}, {result.run['counts']['posts']:,} posts: first screen in {opened:.2f} s")
        start = time.perf_counter()
        while server.cpu_percent(SETTLING) > 5:
            pass
        print(f"  read ahead for {time.perf_counter() - start - SETTLING:.0f} s more")
        report(
            "a theme's top word, series", [ask("series", query=w.replace("_", " ")) for w in words]
        )
        report("a story's query, series", [ask("series", query=q) for q in stories["query"] if q])
        for order in ("oldest", "typical"):
            report(
                f"a page of a story, {order}",
                [ask("posts", story=s, order=order) for s in stories["story"]],
            )
        report("a page of all posts", [ask("posts", page=1 + 3 * n) for n in range(ROUNDS)])
        print(
            f"  memory: {peak['own'] / 1e6:,.0f} MB, and {peak['all'] / 1e6:,.0f} with mapped files"
        )
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for case in sys.argv[1:] or ["small", "congress", "japanese"]:
            home = RESULTS / f"explorer-{case}" if case in CASES else Path(case)
            if case in CASES and not (home / "run.json").exists():
                CASES[case](home)
            measure(chromium, case, home)
