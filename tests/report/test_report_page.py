import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl
import pytest
from report.stand_in import make_result

from wadai import WadaiError
from wadai.report import page as page_module
from wadai.report.page import render, summary_html
from wadai.report.view import View


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page, re.DOTALL)[1])


def text_of(page):
    return " ".join(
        re.sub(r"<[^>]+>", " ", page[page.index("<body") : page.index("<script")]).split()
    )


def favourites(page):
    data = data_of(page)
    names = {group["id"]: group["group"] for group in data["groups"]}
    return {
        names[row["id"]]: row["themes"] and row["themes"]["label"] for row in data["favourites"]
    }


def test_a_group_favours_the_themes_furthest_above_its_usual_share_but_not_by_a_few_posts():
    result = make_result(0)
    rows = [(900, share, 0.2) for share in (0.1, 0.3, 0.9, 0.4, 0.5, 0.6, 0.7)]
    rows += [(3, 1.0, 0.2), (50, 0.01, 0.0), (0, 0.0, 0.2), (900, 0.5, None)]
    table = pl.DataFrame(rows, ["posts", "share", "usual_share"], orient="row").with_columns(
        topic=pl.int_range(len(rows)), column=pl.lit("party"), group=pl.lit("Tea")
    )
    result.theme_groups = table.with_columns(accounts="posts")
    label = pl.col("topic").cast(pl.String)
    result.topics = table.select("topic", "posts", kind=pl.lit("theme"), label=label, words=label)
    assert favourites(render(result)) == {"Tea": ["8", "2", "6", "5", "4"]}


def test_the_first_screen_says_what_was_analysed():
    text = text_of(render(make_result()))
    assert "900 accounts, 3 March to 11 April 2025. Times are in Asia/Tokyo." in text
    assert "Skipped 12 rows (duplicate: 12). No topic was found for 40 posts." in text
    assert "secret-study.csv" in text
    assert "somebody" not in text


def test_the_private_page_holds_nothing_of_posts_accounts_or_files():
    result = make_result()
    result.run["settings"] |= {"users": "/home/somebody/users.csv"}
    result.run["settings"]["reading"] = {"query": "from @account_1"}
    small = pl.col("group") == "Tea"
    result.groups, result.theme_groups = (
        table.with_columns(
            group=pl.when(small).then(pl.lit("Only Person")).otherwise("group"),
            accounts=pl.when(small).then(2).otherwise("accounts"),
        )
        for table in (result.groups, result.theme_groups)
    )
    secrets = [
        "Invented post",
        "account_1",
        "voice_1",
        "posts.invalid",
        "secret-study",
        "Only Person",
    ]
    ordinary, private = render(result), render(result, private=True)
    assert [secret for secret in secrets if secret not in ordinary] == []
    assert [secret for secret in [*secrets, "id-1", "somebody"] if secret in private] == []
    assert [group["group"] for group in data_of(private)["groups"]] == ["Coffee"]


def test_renaming_and_hiding():
    page = render(make_result(), names={1: "Nights out", 2: "Fire at the docks"}, hidden=[0, 3])
    data = data_of(page)
    assert [(theme["topic"], theme["label"]) for theme in data["themes"]] == [(1, "Nights out")]
    assert [(burst["rank"], burst["label"]) for burst in data["bursts"]] == [
        (1, "Fire at the docks"),
        (3, "quiz night"),
    ]
    assert favourites(page) == {"Tea": ["Nights out"], "Coffee": None}
    assert "運休" not in page
    assert "coffee morning" not in page
    assert "Hidden from this page: 2 topics, with 1 burst." in text_of(page)
    assert "Every burst is in a hidden topic" in render(make_result(), hidden=range(4))
    with pytest.raises(WadaiError, match="no topic 99"):
        render(make_result(), hidden=[99])


def test_a_page_too_small_for_every_burst_keeps_the_best_and_says_so(monkeypatch):
    monkeypatch.setattr(page_module, "MOST_BYTES", len(render(make_result(0)).encode()) + 600_000)
    page = render(make_result(1100))
    data = data_of(page)
    listed, detailed = len(data["bursts"]), len(data["details"])
    assert len(page.encode()) < page_module.MOST_BYTES + 100_000
    assert 0 < detailed < listed < 1100
    assert [burst["rank"] for burst in data["bursts"]] == [*range(1, listed + 1)]
    assert f"the other {1100 - listed} are in bursts.csv. The top {detailed} come" in text_of(page)


def test_one_theme_and_twin_themes_are_pointed_out():
    result = make_result(0)
    result.topics = result.topics.with_columns(words=pl.Series(["tea toast", "toast tea"]))
    assert "Themes 0 and 1 have the same top words" in render(result)
    result.topics = result.topics.head(1)
    assert "only one theme" in render(result)


def test_numbers_that_json_cannot_hold_do_not_break_the_page():
    result = make_result()
    result.bursts = result.bursts.with_columns(
        expected=0.0, ratio=float("inf"), q_value=float("nan"), accounts=None, hashtags=None
    )
    burst = data_of(render(result))["bursts"][0]
    assert [burst[key] for key in ("ratio", "q_value", "accounts")] == [None] * 3


@pytest.mark.parametrize(
    ("width", "start", "end", "said"),
    [
        ("1d", "2021-03-14", "2021-03-14", "14 Mar 2021"),
        ("1d", "2021-03-13", "2021-03-15", "13–15 Mar 2021"),
        ("1w", "2021-03-29", "2021-04-04", "29 Mar – 4 Apr 2021"),
        ("1d", "2020-12-31", "2021-01-01", "31 Dec 2020 – 1 Jan 2021"),
        ("1mo", "2021-03-01", "2021-03-31", "Mar 2021"),
        ("1mo", "2021-03-01", "2021-04-30", "Mar 2021 – Apr 2021"),
        ("1h", "2021-03-14 22:00", "2021-03-14", "14 Mar 2021, 22:00–24:00"),
        ("1h", "2021-03-14 22:00", "2021-03-15 01:59:59", "14 Mar 2021, 22:00 – 15 Mar, 02:00"),
    ],
)
def test_spans_are_worded_on_the_local_clock(width, start, end, said):
    zone, result = ZoneInfo("America/New_York"), make_result(1)
    result.run["settings"]["bin"] = width
    times = {"start": start, "end": end if " " in end else f"{end} 23:59:59"}
    result.bursts = result.bursts.with_columns(
        **{name: datetime.fromisoformat(time).replace(tzinfo=zone) for name, time in times.items()}
    )
    assert View(result).bursts["when"].item() == said


def test_the_notebook_summary_is_escaped():
    summary = summary_html(make_result(text="<b>{{ 1 }}"))
    assert "3 bursts in 25,000 posts" in summary
    assert summary.count("&lt;b&gt;{{ 1 }}") == 3
