import copy
import json
import re
import shutil
from pathlib import Path
from string import Formatter

import polars as pl
import pytest
from invented import FLOOD, posts_about, stream
from report.planted import MARKUP, planted, story_of
from report.sentences import sentences
from typer.testing import CliRunner

import wadai
from wadai.cli import app
from wadai.report import data
from wadai.report.language import choose_language, japanese
from wadai.report.page import render, summary_html
from wadai.store.edits import Edits


def data_of(page):
    return json.loads(re.search(rb'id="data">(.*?)</script>', page, re.DOTALL)[1])


def test_the_timeline_and_the_minutes_count_the_stories_posts():
    result = planted()
    held, posts = data_of(render(result)), result.posts.collect()
    assert sum(held["totals"]["posts"]) == len(posts)
    assert sum(held["totals"]["inside"]) == posts["story"].count()
    for story, tables in held["details"]["story"].items():
        minutes = pl.DataFrame(tables["minutes"]).select(
            pl.col("gap").cum_sum().repeat_by("posts").explode()
        )
        own = posts.filter(story=int(story))["time"].dt.epoch("s").sort() // 60
        assert minutes["gap"].to_list() == own.to_list()


def test_a_topic_that_is_named_or_hidden_takes_its_story_along():
    flood, strike = story_of("levee")["story"], story_of("picket")["story"]
    main = {row["story"]: row["topic"] for row in planted().topics.sort("posts").to_dicts()}
    page = render(
        planted(), Edits({main[flood]: "The flood", 1: "Daily life"}, frozenset({main[strike], 0}))
    )
    held = data_of(page)
    assert (
        dict(zip(held["stories"]["story"], held["stories"]["name"], strict=True))[flood]
        == "The flood"
    )
    assert "Daily life" in held["themes"]["label"]
    assert 0 not in held["themes"]["topic"]
    assert b"picket" not in page
    assert (
        "Hidden from this page: 2 topics, 1 story and 1 burst."
        in held["sentences"]["en"]["left_out"]
    )


def test_a_page_too_small_for_every_story_keeps_the_best(monkeypatch):
    whole = data_of(render(planted()))
    most = len(json.dumps(whole, separators=(",", ":"), ensure_ascii=False).encode()) * 3 // 5
    monkeypatch.setattr(data, "MOST_BYTES", most)
    held = data_of(render(planted()))
    kept = [int(story) for story in held["details"]["story"]]
    assert 0 < len(kept) < len(whole["details"]["story"])
    assert kept == held["stories"]["story"][: len(kept)]


def test_numbers_that_json_cannot_hold_and_names_that_are_no_unicode_break_nothing():
    result = copy.copy(planted())
    result.stories = result.stories.with_columns(ratio=float("inf"), expected=float("nan"))
    result.run = result.run | {"inputs": [{"name": "/home/ann/caf\udce9.csv", "posts": 1}]}
    held = data_of(render(result))
    assert set(held["stories"]["ratio"]) == {None}
    assert held["inputs"] == [["caf?.csv", 1]]


def test_twin_themes_are_pointed_out():
    result = copy.copy(planted())
    twin = pl.when(pl.col("topic") < 2).then(pl.lit("tea toast")).otherwise("words")
    result.topics = result.topics.with_columns(words=twin)
    assert b"Themes 0 and 1 have the same top words" in render(result)


def test_stories_of_a_few_accounts_are_said_to_be_judged_by_posts(tmp_path):
    posts = stream(posts_about(FLOOD, 200, 9), days=10).with_columns(user=pl.lit("ann"))
    said = "judged by posts, not by accounts"
    assert said.encode() in render(wadai.analyze(posts, topics=3, n_jobs=1))
    assert said not in str(data_of(render(planted()))["sentences"])


def test_a_folder_of_the_first_format_has_both_pages(tmp_path):
    folder = shutil.copytree(
        Path(__file__).parents[1] / "store" / "format-1-edited", tmp_path / "out"
    )
    for private in (False, True):
        held = data_of(wadai.build_report(folder, private=private, language="en").read_bytes())
        assert "The great flood" in held["stories"]["name"]
        assert "Hidden from this page: 1 topic" in held["sentences"]["en"]["left_out"]


def test_the_notebook_summary_is_escaped():
    summary = summary_html(planted())
    assert f"{len(planted().stories)} stories in" in summary
    assert MARKUP not in summary
    assert "&lt;/script&gt;" in summary


def test_every_sentence_has_its_japanese_with_the_same_blanks():
    def blanks(text):
        return {name for _, name, _, _ in Formatter().parse(text)} - {None}

    english = sentences()
    assert [text for text in english if text not in japanese()] == []
    assert [text for text in english if blanks(text) != blanks(japanese()[text])] == []
    assert [text for text in japanese().keys() - english if not re.fullmatch("[a-z ]+", text)] == []


@pytest.mark.parametrize(
    ("variables", "language"),
    [({"LANG": "ja_JP.UTF-8"}, "ja"), ({"LANG": "ja_JP.UTF-8", "LC_ALL": "C"}, "en")],
)
def test_the_language_follows_the_locale(monkeypatch, variables, language):
    for name in ("LC_ALL", "LC_MESSAGES", "LANG"):
        monkeypatch.setenv(name, variables.get(name, ""))
    assert choose_language() == language


def test_a_chosen_language_holds_for_the_terminal_and_the_page_and_outlasts_an_update(tmp_path):
    posts, out = stream(posts_about(FLOOD, 60, 9), days=10, daily=40), str(tmp_path / "out")
    posts.head(-5).write_parquet(tmp_path / "first.parquet")
    command = ["run", str(tmp_path / "first.parquet"), "-o", out, "--jobs", "1", "--language"]
    assert "choose en or ja" in str(CliRunner().invoke(app, [*command, "fr"]).exception)
    assert "話題1件" in CliRunner().invoke(app, [*command, "ja"]).output
    wadai.update(out, posts.tail(5), n_jobs=1)
    assert '<html lang="ja">' in Path(out, "report.html").read_text("utf-8")
    assert '<html lang="en">' in wadai.build_report(out, language="en").read_text("utf-8")
