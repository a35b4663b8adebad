"""The explorer in Chromium, against the real server."""

import shlex
from urllib.parse import parse_qsl

import msgspec
import polars as pl
import pytest
from invented import posts_about
from report.browsing import chromium, drawn, expect, go, ranks, saved, saved_rows, tab
from report.planted import MARKUP, copy_of, planted, story_of
from typer.testing import CliRunner

import wadai
from wadai.cli import app
from wadai.store.selection import Posts, Selection


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def folder(tmp_path):
    return copy_of(tmp_path)


@pytest.fixture
def page(browser, folder):
    with wadai.explore(folder, browser=False) as explorer, tab(browser, explorer.address) as opened:
        yield opened


def counts_on(page):
    """Return each count on screen, with the selection that it leads to."""
    links = page.eval_on_selector_all(".count", "(all) => all.map((a) => [a.textContent, a.hash])")
    return {
        (
            int("".join(filter(str.isdigit, text))),
            msgspec.convert(dict(parse_qsl(address.partition("?")[2])), Selection, strict=False),
        )
        for text, address in links
    }


def test_every_count_on_screen_is_the_number_of_posts_that_it_leads_to(page):
    pages = ["stories", "bursts", "themes", "theme-0", "categories", "category-water", "campaigns"]
    pages += ["campaign-1", "tracked-levee", "tracked-coffee%20toast", "burst-1", "posts?fold=1"]
    pages += ["search?q=flood&q=地震", "search?q=tulips&from=2025-03-09&to=2025-03-19T12:30"]
    pages += [f"story-{story}" for story in planted().stories["story"]]
    counts = {count for fragment in pages for count in counts_on(go(page, fragment))}
    posts = Posts(planted())
    assert len(counts) > 100
    assert [(n, asked) for n, asked in counts if len(posts.rows(asked)) != n] == []


def test_every_bar_is_the_number_of_its_posts_across_a_change_of_the_clocks(page):
    posts = Posts(planted())
    for span in ("", "from=2025-03-08&to=2025-03-10", "from=2025-03-04&to=2025-03-12"):
        bars = saved_rows(go(page, f"stories?{span}"), "figure >> text=CSV")
        for layer, in_story in (("All posts", False), ("In a story", True)):
            asked = (Selection(since=b["since"], until=b["until"], in_story=in_story) for b in bars)
            assert [int(bar[layer]) for bar in bars] == [len(posts.rows(one)) for one in asked]


def test_a_bar_leads_to_its_posts_which_save_as_the_command_writes_them(page):
    go(page, f"story-{story_of('picket')['story']}")
    for key in ["Home", *["ArrowRight"] * 20]:
        page.press(".tall .plot", key)
    count = page.locator(".tall .readout a").first.text_content()
    page.press(".tall .plot", "Enter")
    expect(page.locator("h1")).to_have_text(count)
    expect(page.locator("blockquote").first).to_contain_text(MARKUP)
    assert page.locator("img, a[href^=javascript]").count() == 0

    page.select_option("[name=order]", "newest")
    expect(page.locator(".command code")).to_contain_text("newest")
    words = shlex.split(page.locator(".command code").text_content())
    written = CliRunner().invoke(app, words[1:-2]).stdout_bytes
    assert saved(page, "text=Save as CSV").read_bytes() == written


def test_a_search_shows_all_that_it_finds_and_not_only_the_typical(page):
    lines = go(page, "search?q=levee+OR+coffee").locator(".context mark").all_text_contents()
    assert set(lines) == {"levee", "coffee"}


def test_history_and_reload_bring_back_each_view(page):
    go(page, "search").fill("[name=q]", "(levee")
    page.keyboard.press("Enter")
    expect(page.locator("[role=alert]")).to_contain_text("bracket")
    page.fill("[name=q] >> nth=0", "levees")
    page.keyboard.press("Enter")
    expect(page.locator(".context mark").first).to_have_text("levee")
    page.click("text=Read all")
    page.click("text=Next")
    expect(page.locator(".pager")).to_contain_text("Page 2")
    second = drawn(page).inner_text(".context")
    page.reload()
    assert drawn(page).inner_text(".context") == second
    page.go_back()
    expect(page.locator(".pager")).to_contain_text("Page 1")
    page.go_back()
    expect(page.locator("[name=q]").first).to_have_value("levees")


def test_corrections_last_through_an_update_whose_new_story_comes_by_itself(page, folder):
    flood, strike = story_of("levee"), story_of("picket")
    go(page, f"story-{strike['story']}").click("text=Merge into")
    page.fill("dialog input", "levee")
    expect(page.locator(".choices button")).to_have_count(1)
    page.click(".choices button")
    expect(page.locator(".facts .count")).to_have_text(str(flood["posts"] + strike["posts"]))
    page.click("text=Rename")
    page.fill("dialog input", MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(MARKUP)
    page.click(".facts .count")
    page.check("[name=out] >> nth=3")
    page.click("text=Take 1 post out")
    expect(page.locator("h1")).to_have_text(f"{flood['posts'] + strike['posts'] - 1} posts")

    before = ranks(go(page, "stories"))
    wadai.update(folder, posts_about("volcano lava ash eruption crater", 60, 27), n_jobs=1)
    expect(page.locator(".toast")).to_contain_text("1 new story")
    assert len(ranks(page)) == len(before) + 1
    expect(page.locator(".row:has(.fresh)")).to_contain_text("Still going")
    expect(page.locator(".row .title").first).to_have_text(MARKUP)

    go(page, "corrections").click(".corrections li:has-text('Named') button")
    expect(page.locator(".corrections li")).to_have_count(2)
    assert wadai.load(folder).stories["name"].count() == 0


def test_a_sample_is_coded_with_the_keyboard_and_then_validated(page, folder):
    go(page, "coding").click("text=Draw a sample")
    truth = []
    for place in range(1, 7):
        expect(page.locator(".coding")).to_contain_text(f"Post {place} of")
        expect(page.locator(".coding")).to_be_focused()
        truth.append(any(word in page.inner_text("blockquote") for word in ("levee", "flood")))
        for key in ["1"] * truth[-1] + ["Enter"]:
            page.keyboard.press(key)
    expect(page.locator(".coding")).to_contain_text("6 coded")
    [sheet] = folder.glob("coding-*.csv")
    assert pl.read_csv(sheet)["water"].cast(pl.Boolean).to_list() == truth
    page.click("text=Judge the categories")
    expect(page.locator("main")).to_contain_text("Precision")
    assert wadai.load(folder).validation["coded"].to_list() == [6, 6]
