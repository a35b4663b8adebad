"""`wadai posts` and `select_posts`, against plain filters of posts.parquet."""

import io

import polars as pl
import pytest
from report.planted import FORMULA, LETTER, TEA, planted, posts, story_of
from typer.testing import CliRunner

import wadai
from wadai.api import posts as posts_api
from wadai.cli import app


@pytest.fixture(scope="module")
def every():
    return planted().posts.collect().join(posts().select("id", "text"), on="id")


def run(*arguments):
    return CliRunner().invoke(app, ["posts", str(planted().folder), *map(str, arguments)])


def test_each_condition_selects_what_a_plain_filter_does(every):
    flood, day = story_of("levee")["story"], pl.col("time").dt.day()
    members = planted().post_categories.lazy().collect().filter(category="water")["id"]
    for asked, condition in [
        ({"story": flood}, pl.col("story") == flood),
        ({"burst": 2}, pl.col("burst") == 2),
        ({"moment": 1}, pl.col("moment") == 1),
        ({"theme": 0}, pl.col("topic") == 0),
        ({"campaign": 1}, pl.col("text") == LETTER),
        ({"category": "water"}, pl.col("id").is_in(members.implode())),
        (
            {"in_story": True, "group": "drink=Tea"},
            pl.col("story").is_not_null() & pl.col("user").is_in(TEA),
        ),
        ({"user": "@USER2"}, pl.col("user") == "user2"),
        (
            {"query": "levee -flood"},
            pl.col("text").str.contains("levee") & ~pl.col("text").str.contains(r"\bflood\b"),
        ),
        ({"since": "2025-03-09", "until": "2025-03-10"}, day.is_between(9, 10)),
        (
            {"since": "2025-03-09", "until": "2025-03-09T12:00"},
            (day == 9) & (pl.col("time").dt.hour() < 12),
        ),
    ]:
        expected = every.filter(condition).sort("time")["id"].to_list()
        assert expected, asked
        assert wadai.select_posts(planted(), **asked)["id"].to_list() == expected, asked


def test_orders_and_folding():
    def ordered(order, **asked):
        return wadai.select_posts(planted(), order=order, **asked)

    assert ordered("newest", theme=1)["time"].is_sorted(descending=True)
    assert ordered("reach", story=story_of("地震")["story"])["reposts"].is_sorted(descending=True)
    mixed = ordered("typical", since="2025-03-18", until="2025-03-18")  # mostly the flood
    assert mixed["story"].head(50).to_list() == [story_of("levee")["story"]] * 50

    span = {"since": "2025-03-26", "until": "2025-03-26"}
    folded, whole = wadai.select_posts(planted(), fold=True, **span), ordered("oldest", **span)
    letter = folded.filter(text=LETTER).row(0, named=True)
    assert (folded["copies"].sum(), letter["copies"]) == (len(whole), 40)
    copies = wadai.select_posts(planted(), copies=letter["wording"])
    assert (len(copies), copies["id"][0]) == (40, letter["id"])


def test_the_command_writes_the_same_posts_safely_in_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(posts_api, "BATCH", 50)
    strike = story_of("picket")
    for name in ("posts.csv", "posts.parquet"):
        said = run("--story", strike["story"], "-o", tmp_path / name).output
        assert said.startswith(f"Wrote {strike['posts']} posts")
    written = pl.read_csv(tmp_path / "posts.csv")
    assert written["id"].equals(pl.read_parquet(tmp_path / "posts.parquet")["id"])
    assert f"'{FORMULA}" in written["user"]
    assert pl.read_csv(io.BytesIO(run("--story", strike["story"]).stdout_bytes)).equals(written)
    assert run("--query", "nothing").stdout.lstrip("\ufeff").startswith("id,time,user,text")
    assert "exists" in str(run("-o", tmp_path / "posts.csv").exception)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--story", 99], "no story 99"),
        (["--burst", 0], "no burst 0"),
        (["--theme", 10**30], "no theme 1000"),
        (["--group", "drink=tea"], "the nearest is 'drink=Tea'"),
        (["--category", "waters"], "the nearest is 'water'"),
        (["--user", "nobody"], "no account 'nobody'"),
        (["--query", "(levee"], "bracket"),
        (["--since", "soon"], "--since cannot be"),
        (["--since", "2025-03-09", "--until", "2025-03-01"], "not before --until"),
        (["--order", "best"], "choose from oldest"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(tmp_path, arguments, cause):
    error = run(*arguments, "-o", tmp_path / "posts.csv").exception
    assert isinstance(error, wadai.WadaiError)
    assert cause in str(error)
    assert list(tmp_path.iterdir()) == []
