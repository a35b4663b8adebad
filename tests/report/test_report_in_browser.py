"""report.html in a real browser."""

import shlex
from xml.etree import ElementTree

import pytest
from report.browsing import chromium, drawn, expect, go, ranks, saved, saved_rows, tab
from report.planted import FORMULA, MARKUP, planted, story_of, with_gap
from typer.testing import CliRunner

from wadai.cli import app
from wadai.report import data, page


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def report(browser):
    with tab(browser, (planted().folder / "report.html").as_uri(), offline=True) as opened:
        yield opened


def test_the_search_finds_whole_words_among_all_that_a_story_says_often(report):
    flood, quake = story_of("levee"), story_of("地震")
    assert "tulip" not in flood["words"] + flood["headline"]
    for typed, found in {
        "TULIP levees": [flood],
        "＃FloodWatch": [flood],
        "eve": [],
        "津波": [quake],
        ".*": [],
    }.items():
        report.fill("[name=words]", typed)
        assert ranks(report) == [story["rank"] for story in found], typed


def test_the_address_holds_the_whole_view(report):
    everything, strike = ranks(report), story_of("picket")
    report.select_option("[name=who]", "drink=Tea")
    assert ranks(report) == [strike["rank"]]
    report.reload()
    assert ranks(report) == [strike["rank"]]
    report.click(".row .title")
    expect(report.locator(".kicker")).to_contain_text(f"Story {strike['story']}")
    report.go_back()
    expect(report.locator("[name=who]")).to_have_value("drink=Tea")
    assert ranks(report) == [strike["rank"]]
    report.go_back()
    assert ranks(report) == everything


def test_a_wrong_address_is_told_its_cause(report):
    for fragment, cause in {
        "stories?from=2025-03-20&to=2025-03-10": "“From” is after “To”",
        "burst-0": "There is no burst 0",
        "story-constructor": "There is no story constructor",
        "search": "There is no such page",
    }.items():
        expect(go(report, fragment).locator("[role=alert]")).to_contain_text(cause)


def test_a_story_zooms_to_minutes_by_keyboard_and_saves_what_is_shown(report):
    quake = story_of("地震")
    go(report, f"story-{quake['story']}")
    expect(report.locator("h1")).to_have_attribute("lang", "ja")
    expect(report.locator(".facts")).to_contain_text(f"{quake['onset']:%-d %b %Y, %H:%M}")
    bars = saved_rows(report, ".tall >> text=CSV")
    assert sum(int(bar["In this story"]) for bar in bars) == quake["posts"]
    for _ in range(3):
        report.press(".tall .plot", "+")
        drawn(report)
    expect(report.locator(".tall figcaption b")).to_have_text("Posts per minute")
    expect(report.locator(".tall .plot")).to_contain_text("14 Mar 2025")
    minutes = saved_rows(report, ".tall >> text=CSV")
    assert bars[0]["since"] < minutes[0]["since"] < minutes[-1]["until"] < bars[-1]["until"]

    picture = ElementTree.parse(saved(report, ".tall >> text=SVG")).getroot()
    assert "America/New_York" in "".join(picture.itertext())
    assert saved(report, ".tall >> text=PNG").read_bytes().startswith(b"\x89PNG")


def test_a_story_saves_its_bursts_and_moments_in_order(report):
    flood = story_of("levee")
    steps = saved_rows(go(report, f"story-{flood['story']}"), "section >> text=Save as CSV")
    bursts = planted().bursts.filter(story=flood["story"]).sort("onset")
    own = [(int(step["burst"]), int(step["posts"])) for step in steps if step["burst"]]
    assert own == bursts.select("rank", "posts").rows()


def test_a_gap_is_shaded_and_no_line_dips_through_it(browser, tmp_path):
    for private in False, True:
        (path := tmp_path / f"{private}.html").write_bytes(page.render(with_gap(), private=private))
        with tab(browser, path.as_uri()) as report:
            expect(report.locator(".tall .gap")).to_have_count(1)
            expect(report.locator(".tall .readout")).to_contain_text("Posts were missed")
            days = saved_rows(report, ".tall >> text=CSV")
            missed = {day["since"][5:10]: day["missed"] for day in days if day["missed"] != "0"}
            assert missed == {"03-25": "0.25", "03-26": "1", "03-27": "1"}
            line = go(report, "tracked").locator(".expected").get_attribute("d")
            assert line.count("M") == 2


def test_a_finger_zooms_the_timeline_and_that_narrows_the_list(browser):
    address = (planted().folder / "report.html").as_uri()
    with tab(browser, address, width=390, has_touch=True) as phone:
        box, screen = phone.locator(".plot").bounding_box(), phone.context.new_cdp_session(phone)
        for step, part in (("Start", 0.56), ("Move", 0.6), ("Move", 0.68), ("End", None)):
            at = part and [{"x": box["x"] + part * box["width"], "y": box["y"] + 220}]
            screen.send(
                "Input.dispatchTouchEvent", {"type": f"touch{step}", "touchPoints": at or []}
            )
        expect(phone.locator("[name=from]")).not_to_have_value("")
        assert ranks(phone) == [story_of("levee")["rank"]]
        for fragment in (
            "",
            f"story-{story_of('picket')['story']}",
            "who",
            "category-water",
            "theme-0",
        ):
            assert go(phone, fragment).evaluate("document.documentElement.scrollWidth") == 390


def test_the_report_names_the_command_that_gives_the_posts(report):
    flood = story_of("levee")
    go(report, f"story-{flood['story']}").click(".query .count")
    words = shlex.split(report.locator(".command code").first.text_content())
    assert words[:3] == ["wadai", "posts", "DIR"]
    written = CliRunner().invoke(app, ["posts", str(planted().folder), *words[3:-2]]).stdout
    assert len(written.splitlines()) - 1 == flood["query_posts"]


def test_what_users_wrote_stays_text(report):
    go(report, f"story-{story_of('picket')['story']}")
    expect(report.locator(".post blockquote").first).to_contain_text(MARKUP)
    expect(report.locator("table .user").first).to_have_text(MARKUP)
    assert report.locator("img, a[href]:not([href^='#'])").count() == 0
    go(report, f"story-{story_of('levee')['story']}")
    assert MARKUP in saved_rows(report, "section figure >> text=CSV")[0]


def test_an_empty_list_is_saved_with_its_header_and_a_formula_as_text(browser, tmp_path):
    result = planted()
    topic = result.topics.filter(kind="event", story=story_of("levee")["story"]).sort("posts")[
        "topic"
    ][-1]
    (path := tmp_path / "page.html").write_bytes(page.render(result, page.Edits({topic: FORMULA})))
    with tab(browser, path.as_uri() + "#stories?words=levee") as report:
        assert saved_rows(report, "text=Save as CSV")[0]["name"] == f"'{FORMULA}"
        go(report, "stories?words=nothing")
        assert saved(report, "text=Save as CSV").read_text("utf-8-sig").startswith('"rank","story"')


@pytest.mark.parametrize("private", [False, True])
def test_every_page_opens_in_japanese_and_in_the_dark(browser, tmp_path, private):
    (path := tmp_path / "page.html").write_bytes(page.render(planted(), private=private))
    pages = ["bursts", "burst-1", f"story-{story_of('levee')['story']}", "themes", "theme-1", "who"]
    pages += ["categories", "category-water", "campaigns", "campaign-1", "tracked", "methods"]
    with tab(browser, path.as_uri() + "?language=ja&scheme=dark") as report:
        expect(report.locator("html")).to_have_attribute("lang", "ja")
        expect(report.locator("body")).to_have_css("background-color", "rgb(23, 22, 21)")
        for fragment in pages:
            text = go(report, fragment).inner_text("main")
            assert not any(
                sign in text for sign in ("見つかりません", "undefined", "NaN", "null")
            ), text


def test_a_story_that_did_not_fit_keeps_its_figures_and_names_the_explorer(
    browser, tmp_path, monkeypatch
):
    monkeypatch.setattr(data, "MOST_BYTES", 0)
    (path := tmp_path / "page.html").write_bytes(page.render(planted()))
    flood = story_of("levee")
    with tab(browser, f"{path.as_uri()}#story-{flood['story']}") as report:
        expect(report.locator(".facts .count")).to_have_text(str(flood["posts"]))
        expect(report.locator(".command")).to_contain_text("wadai open")
