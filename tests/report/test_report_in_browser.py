"""The page in a real browser. Every test also fails on a console error or a network request."""

import csv
import shutil
from xml.etree import ElementTree

import polars as pl
import pytest
from report.stand_in import make_result

from wadai.report.page import render

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect

HOSTILE = [
    "javascript:alert(1)//</script><script>alert(1)</script><!--<script>",
    '<img/src=x/onerror=alert(1)><a/href="https://posts.invalid">{{7*7}}%{y}${7*7}&lt;',
]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("Chromium is not on PATH")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser, tmp_path):
    # A reader far from the run's zone must see the run's times.
    context = browser.new_context(timezone_id="America/Los_Angeles", offline=True)
    page, faults = context.new_page(), []
    local = ("file:", "data:", "blob:")
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))

    def visit(result, fragment="", width=1440, **options):
        path = tmp_path / "report.html"
        path.write_text(render(result, **options), "utf-8")
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(path.as_uri() + fragment)
        page.wait_for_selector("#timeline .main-svg")
        return page

    yield visit
    context.close()
    assert faults == []


def ranks(page):
    return [int(text) for text in page.locator("#bursts .row .number").all_text_contents()]


def saved(page, selector):
    with page.expect_download() as download:
        page.click(selector)
    return download.value.path()


def saved_rows(page, selector):
    with saved(page, selector).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_search_and_filters(visit):
    page = visit(make_result())
    expect(page.locator("h1")).to_have_text("3 bursts in 25,000 posts")
    expect(page.locator("#timeline .annotation")).to_have_count(3)
    for words, found in {"SMOKE fire": [1], "＃大雪": [2], "ﾊﾞｽ": [2], ".*": []}.items():
        page.fill("[name=words]", words)
        assert ranks(page) == found
    expect(page.locator("#lost")).to_contain_text("No burst matches")

    for name, label, found in [
        ("kind", "News events", [1, 2]),
        ("kind", "Still rising", [3]),
        ("recurs", "One-off", [1, 2]),
        ("recurs", "Weekly", [3]),
        ("who", "First: Tea", [1, 3]),
        ("order", "Newest first", [3, 2, 1]),
    ]:
        page.click("[type=reset]")
        page.select_option(f"[name={name}]", label=label)
        assert ranks(page) == found

    page.fill("[name=from]", "2025-03-23")
    page.fill("[name=to]", "2025-03-23")
    assert ranks(page) == [2]
    expect(page.locator("#timeline .annotation")).to_have_text(["2 バス 運休"])
    page.get_by_role("button", name="led by Tea").click()
    assert ranks(page) == [2]
    expect(page.locator("[name=from]")).to_have_value("2025-03-03")


def test_choosing_a_burst_by_mouse_and_by_keyboard(visit):
    page = visit(make_result())
    detail = page.locator("#bursts .detail")
    page.click("#bursts .row >> nth=1")
    assert page.url.endswith("#burst-2")
    for text in [
        "412 posts from 233 accounts, 38 times the usual",
        "A single account wrote 45%",
        "account_0 · 23 Mar 2025, 09:00",
        "voice_0",
        "#大雪120",
        "Tea Led80%50%1.6×186",
        "Led by party Tea (80%, usually 50%)",
    ]:
        expect(detail).to_contain_text(text)
    expect(detail.locator(".post a").first).to_have_attribute("href", "https://posts.invalid/0")

    page.keyboard.press("ArrowDown")
    expect(detail).to_contain_text("Still rising")
    page.keyboard.press("Tab")
    expect(detail.get_by_text("Copy link")).to_be_focused()

    page.click("#timeline .annotation >> text=harbour fire", force=True)
    expect(detail.locator("h3")).to_have_text("harbour fire")


def test_dragging_across_the_timeline_narrows_the_list(visit):
    page = visit(make_result())
    box = page.locator("#timeline .nsewdrag").bounding_box()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] * 0.41, y)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 0.91, y, steps=3)
    page.mouse.up()
    expect(page.locator("[name=from]")).to_have_value("2025-03-19")
    assert ranks(page) == [2, 3]
    expect(page.locator("#timeline .annotation")).to_have_count(2)
    page.mouse.dblclick(box["x"] + 200, y, delay=30)
    expect(page.locator("#bursts .row")).to_have_count(3)


def test_links_lead_to_a_burst_on_a_phone(visit):
    page = visit(make_result(60), "#burst-47", width=400)
    expect(page.locator("#bursts .kicker")).to_contain_text("Burst 47")
    expect(page.locator("#bursts h3")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 400

    page.fill("[name=words]", "quiz")
    page.click("#groups a")
    expect(page.locator("#bursts .kicker")).to_contain_text("Burst 2")
    page.evaluate("location.hash = 'theme-1'")
    expect(page.locator("#themes h3")).to_have_text("pub evening")
    page.evaluate("location.hash = 'burst-61'")
    expect(page.locator("#lost")).to_contain_text("Burst 61 is not on this page")


def test_saving_charts_and_tables(visit):
    page = visit(make_result(text=" =1+1"))
    picture = ElementTree.parse(saved(page, "#timeline >> text=SVG")).getroot()
    assert "Asia/Tokyo" in "".join(picture.itertext())
    assert saved(page, "#bursts .detail >> text=PNG").read_bytes().startswith(b"\x89PNG")

    peak = saved_rows(page, "#bursts figure >> text=CSV")[9]
    assert (peak["time (Asia/Tokyo)"], peak["posts"]) == ("2025-03-13 00:00:00", "412")
    for button, column in [("bursts", "words"), ("themes", "label"), ("groups", "group")]:
        assert saved_rows(page, f"#save-{button}")[0][column] == "' =1+1"


@pytest.mark.parametrize("text", HOSTILE)
def test_what_users_wrote_stays_text(visit, text):
    page = visit(make_result(text=text))
    for place in [
        "#bursts h3",
        ".post b",
        "blockquote",
        "#themes h3",
        "#words h3",
        ".favourites a[href='#theme-0']",
        ".bars th >> nth=-1",
    ]:
        expect(page.locator(place).first).to_have_text(text)
    label = page.locator("#timeline .annotation").first.text_content()
    assert label[2:].startswith(text[:15])
    assert page.locator("img, a:not([href^='#'])").count() == 0
    picture = ElementTree.parse(saved(page, "#bursts .detail >> text=SVG")).getroot()
    assert text in "".join(picture.itertext())


def test_a_result_with_no_bursts_says_so(visit):
    page = visit(make_result(0), "#burst-1")
    expect(page.locator("h1")).to_contain_text("No bursts")
    expect(page.locator("#bursts")).to_contain_text("No topic rose far enough")
    expect(page.locator("#themes .main-svg").first).to_be_visible()
    expect(page.locator("#groups .favourites")).to_have_count(2)


def test_a_group_has_its_themes_and_its_most_one_sided_bursts_first(visit):
    result = make_result()
    tea = pl.col("group") == "Tea"
    result.groups = result.groups.with_columns(
        led=tea,
        posts=300,
        share=pl.col("rank").replace_strict({1: 0.4, 2: 0.99, 3: 0.8}),
        usual_share=0.2,
    )
    page = visit(result)
    expect(page.locator("#bursts .detail")).to_contain_text("More than usual came from party Tea")
    row = page.locator("#groups tbody tr").first
    expect(row.locator(".led a")).to_have_text(["バス 運休", "quiz night", "harbour fire"])
    expect(row.locator(".favourites li")).to_have_text(["pub evening 90%, usually 30%"])
    row.locator(".favourites a").click()
    expect(page.locator("#themes h3")).to_have_text("pub evening")


def test_the_private_page_works_without_posts(visit):
    page = visit(make_result(), private=True)
    expect(page.locator("#bursts .detail")).to_contain_text("Words that rose")
    assert page.locator(".post").count() == 0
