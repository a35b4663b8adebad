"""A real browser. A test also fails on a script's error, a dialog or a stray request."""

import csv
import shutil
from contextlib import contextmanager

import pytest

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("Chromium is not on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@contextmanager
def tab(browser, address, width=1280, **options):
    # A reader far from the run's zone must see the run's times.
    size = {"width": width, "height": 900}
    with browser.new_context(timezone_id="Asia/Kolkata", viewport=size, **options) as context:
        page, faults = context.new_page(), []
        own = (address.split("?")[0].split("#")[0], "data:", "blob:")
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on(
            "request", lambda request: request.url.startswith(own) or faults.append(request.url)
        )
        page.goto(address)
        yield drawn(page)
    assert faults == []


def drawn(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.wait_for_selector("main[aria-busy=false]:not(:has([aria-busy=true]))")
    return page


def go(page, fragment):
    page.evaluate("(fragment) => { location.hash = fragment; }", fragment)
    return drawn(page)


def saved(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path()


def saved_rows(page, selector):
    with saved(page, selector).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def ranks(page):
    return [int(text) for text in drawn(page).locator(".row .number").all_text_contents()]
