"""The report's size, and the time to build it and to open it in Chromium.

python benchmarks/report.py [DIR]

DIR is a result of the Congress posts with their users file; without it, one is made first.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from common import DATA, WADAI, measure
from playwright.sync_api import sync_playwright

import wadai
from wadai.report.page import render

ROUNDS = 3


def seconds(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def opening(browser, path):
    """Time a fresh page until its timeline and its list are drawn, and then a search."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()

        def load():
            page.goto(path.as_uri())
            page.wait_for_selector("main[aria-busy=false] .flag")

        def search():
            page.fill("[name=words]", "vote")
            page.wait_for_selector(".heading [role=status]:has-text('match')")

        return seconds(load), seconds(search)


def main(scratch):
    folder = Path(sys.argv[1]) if sys.argv[1:] else scratch / "congress"
    if not sys.argv[1:]:
        users = DATA / "congress_users.parquet"
        wadai.analyze(DATA / "congress_posts.parquet", folder, users=users, tz="America/New_York")
    result, path = wadai.load(folder), scratch / "page.html"
    command = [*WADAI, "report", folder, "-o", path]
    print(f"wadai report: {median(measure(command).seconds for _ in range(ROUNDS)):.2f} s")

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        built = median(seconds(lambda: path.write_bytes(render(result))) for _ in range(ROUNDS))
        opened, searched = zip(*(opening(browser, path) for _ in range(ROUNDS)), strict=True)
        print(
            f"{len(result.stories):,} stories: {path.stat().st_size / 1e6:.2f} MB, "
            f"written in {built:.2f} s, open in {median(opened):.2f} s, "
            f"searched in {median(searched):.2f} s"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
