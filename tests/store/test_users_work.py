import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from invented import FLOOD, STRIKE, posts_about, stream
from typer.testing import CliRunner

import wadai
from wadai import WadaiError
from wadai.cli import app
from wadai.report.page import is_private
from wadai.store.edits import Edits

POSTS = stream(posts_about(FLOOD, 60, 10), days=14, daily=40)
MORE = posts_about(STRIKE, 30, 14)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    users = pl.DataFrame({"user": [f"user{i}" for i in range(2000)], "side": ["a", "b"] * 1000})
    return wadai.analyze(POSTS, tmp_path_factory.mktemp("work") / "out", users=users).folder


@pytest.fixture
def out(original, tmp_path):
    return shutil.copytree(original, tmp_path / "out")


@pytest.mark.parametrize(
    ("work", "named"),
    [
        (lambda out: wadai.update(out, MORE), "updates"),
        (lambda out: wadai.build_report(out, rename={0: "Mine"}), "topic names"),
        (lambda out: wadai.build_report(out, hide=[0]), "hidden topics"),
    ],
)
def test_a_result_with_work_in_it_is_replaced_only_on_request(original, out, work, named):
    wadai.load(original).save(out)
    work(out)
    for overwrite in (lambda: wadai.analyze(MORE, out), lambda: wadai.load(original).save(out)):
        with pytest.raises(WadaiError, match=f"has {named}.*--replace"):
            overwrite()
    assert wadai.analyze(MORE, out, replace=True).run["counts"]["posts"] == 30
    assert Edits.read(out) == Edits()


@pytest.mark.parametrize("version", [1, 2])
def test_files_that_the_user_changed_are_kept_aside(out, tmp_path, version):
    if version == 1:
        out = shutil.copytree(Path(__file__).parent / "format-1-edited", tmp_path / "old")
    mine = pl.read_csv(out / "bursts.csv").with_columns(verdict=pl.lit("real"))
    mine.write_csv(out / "bursts.csv")
    MORE.write_parquet(out / "posts.parquet")
    assert wadai.update(out, out / "posts.parquet").run["counts"]["added"] == 30
    (out / "bursts.csv").write_text("again")
    wadai.update(out, MORE)
    assert pl.read_csv(out / "bursts.kept-1.csv").equals(mine)
    assert (out / "bursts.kept-2.csv").read_text() == "again"
    assert pl.read_parquet(out / "posts.kept-1.parquet").equals(MORE)
    shutil.copyfile(out / "report.html", out / "march.html")
    said = CliRunner().invoke(app, ["forget", str(out), "--user", MORE["user"][0]]).output
    assert "own bursts.kept-1.csv, bursts.kept-2.csv, march.html, posts.kept-1.parquet may" in said


@pytest.mark.parametrize("lost", [[".wadai"], [".wadai", "wadai-files.json"]])
def test_a_folder_works_however_it_was_copied(original, tmp_path, lost):
    skip = shutil.ignore_patterns(*lost)
    out = shutil.copytree(original, tmp_path / "out", ignore=skip, copy_function=shutil.copyfile)
    assert wadai.update(out, MORE).run["counts"]["added"] == 30
    assert list(out.glob("*.kept-*")) == []


@pytest.mark.parametrize("harm", ["truncated", "zeroed"])
def test_any_damaged_stored_file_is_refused_by_name(out, harm):
    shutil.rmtree(out / ".wadai")
    files = [out / "run.json", out / "wadai-files.json", *(out / "store").rglob("*.*")]
    assert len(files) > 30
    for path in files:
        whole = path.read_bytes()
        end = len(whole.rstrip(b"\0")) - 12
        damaged = whole[:end] if harm == "truncated" else whole[:end] + bytes(len(whole) - end)
        path.write_bytes(damaged)
        with pytest.raises(WadaiError, match="damaged") as refusal:
            wadai.update(out, MORE)
        assert path.relative_to(out).as_posix() in str(refusal.value)
        if "corpus" not in path.parts:  # which only an update reads
            with pytest.raises(WadaiError, match=path.name):
                wadai.load(out).posts.collect()
        path.write_bytes(whole)


@pytest.mark.parametrize(
    ("before", "after", "names", "hidden"),
    [
        ("5555566", "6666666", {6: "six / five"}, {6}),  # merged
        ("5555555", "5555777", {5: "five", 6: "six", 7: "five"}, {5, 7}),  # split
        ("5555566", "5555766777", {5: "five", 6: "six"}, {5}),  # a stray
        ("5555566", "-----66", {5: "five", 6: "six"}, {5}),  # dissolved, for now
    ],
)
def test_edits_follow_the_posts(before, after, names, hidden):
    before, after = (np.array([-1 if c == "-" else int(c) for c in s]) for s in (before, after))
    edits = Edits({5: "five", 6: "six"}, frozenset({5}))
    assert edits.follow(before, after) == Edits(names, frozenset(hidden))


def test_edits_outlast_an_update_that_merges_two_events(tmp_path):
    one, other = "levee sandbags riverbank evacuation", "shelter blankets volunteers rescue"
    posts = stream(posts_about(one, 90, 20), posts_about(other, 40, 20), days=21)
    bursts = wadai.analyze(posts, tmp_path).bursts.sort("posts")
    small, _ = bursts["topic"]
    wadai.build_report(tmp_path, rename={small: "Shelters"}, hide=[small])
    [merged] = wadai.update(tmp_path, posts_about(f"{one} {other}", 900, 20)).bursts["topic"]
    assert merged != small
    assert Edits.read(tmp_path) == Edits({merged: "Shelters"}, frozenset({merged}))


def test_every_page_is_built_again_and_a_private_one_stays_private(out, tmp_path):
    pages = [
        wadai.build_report(out, private=True, output=out / n) for n in ("report.html", "a.html")
    ]
    pages.append(wadai.build_report(out, private=True))
    (out / "report.json").write_text('{"hidden": [1]}')
    for step, said in (
        (lambda: wadai.build_report(out), "Hidden from this page: 1 topic"),
        (lambda: wadai.build_report(out, hide=[2]), "Hidden from this page: 2 topics"),
        (lambda: wadai.update(out, MORE), f"in {len(POSTS) + 30} posts"),
    ):
        step()
        assert all(said in page.read_text("utf-8") and is_private(page) for page in pages)
    elsewhere = wadai.build_report(out, private=True, output=tmp_path / "shared.html")
    with pytest.raises(WadaiError, match="add --private"):
        wadai.build_report(out, output=elsewhere)


def test_the_stored_folder_of_format_2_opens_and_updates(tmp_path):
    """Never rewrite this folder: every later version must open it."""
    out = shutil.copytree(Path(__file__).parent / "format-2", tmp_path / "out")
    n_posts = len(wadai.load(out).posts.collect())
    forgotten = MORE.head(1).with_columns(user=pl.lit("zqauthor"))
    assert wadai.update(out, [MORE, forgotten]).run["counts"]["posts"] == n_posts + 30
    assert "The great flood" in (out / "report.html").read_text("utf-8")
