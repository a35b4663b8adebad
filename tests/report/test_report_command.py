"""`wadai report` and the methods paragraph, on results of real runs."""

import shutil

import pytest
from typer.testing import CliRunner

import wadai
from wadai import WadaiError
from wadai.cli import app
from wadai.report.language import Say
from wadai.report.methods import methods
from wadai.report.view import View
from wadai.synthetic import generate


@pytest.fixture(scope="module")
def stream():
    return generate(3000, days=14, japanese=0)


@pytest.fixture(scope="module")
def posts(stream):
    return stream.posts.select("id", "time", "user", "text").sort("time")


@pytest.fixture(scope="module")
def original(stream, posts, tmp_path_factory):
    users = stream.users.select("user", "bio", "region")
    folder = tmp_path_factory.mktemp("report") / "out"
    return wadai.analyze(posts.head(-50), folder, users=users, topics=4, track=["coffee"], n_jobs=1)


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original.folder, tmp_path / "out")


def report(*arguments):
    run = CliRunner().invoke(app, ["report", *map(str, arguments)], catch_exceptions=False)
    assert run.exit_code == 0, run.output
    return run.output


def text(path):
    return path.read_text("utf-8")


def test_the_folder_alone_gives_the_same_page(original, folder):
    (folder / "report.html").unlink()
    assert "report.html" in report(folder)
    assert text(folder / "report.html") == text(original.folder / "report.html")


def test_edits_add_up_outlast_an_update_and_can_be_undone(folder, posts):
    report(folder, "--private")
    report(folder, "--rename", "1=暮らし=life", "--hide", 2)
    report(folder, "--hide", 3)
    assert "Hidden from this page: 2 topics" in text(folder / "report-private.html")

    wadai.update(folder, posts.tail(50), n_jobs=1)
    assert "暮らし=life" in text(folder / "report.html")
    assert "Hidden from this page: 2 topics" in text(folder / "report.html")

    report(folder, "--rename", "1=", "--show", 2, "--show", 3)
    assert "暮らし" not in text(folder / "report.html")
    assert "Hidden from this page" not in text(folder / "report.html")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_of_edits_can_be_written_by_hand(folder, encoding):
    (folder / "report.json").write_text(
        '{"names": {"0": "天気の話"},\r\n"hidden": ["1"]}', encoding
    )
    assert "天気の話" in text(wadai.build_report(folder))


@pytest.mark.parametrize(
    "saved",
    [
        "{",
        "[]",
        '{"hide": [1]}',
        '{"hidden": "12"}',
        '{"names": {"a": "b"}}',
        '{"names": {"1": 2}}',
    ],
)
def test_a_spoilt_file_of_edits_is_explained(folder, saved):
    (folder / "report.json").write_text(saved)
    with pytest.raises(WadaiError, match=r"report\.json cannot be read"):
        wadai.build_report(folder)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rename", "Health"], "lacks a topic number"),
        (["--rename", "1=Fine", "--hide", "999"], "no topic 999"),
        (["-o", "out/bursts.csv"], "not a report"),
        (["--show", "9999"], "no topic 9999"),
        (["--language", "fr"], "en or ja"),
        (["-o", "out"], "not a report"),
        (["-o", "out/bursts.csv/page.html"], "Cannot write"),
        (["-o", "out/report-private.html"], "add --private"),
    ],
)
def test_a_mistake_changes_nothing(folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder.parent)
    before = {file: file.read_bytes() for file in folder.glob("*.*") if file.is_file()}
    with pytest.raises(WadaiError, match=message):
        report("out", *arguments)
    assert {file: file.read_bytes() for file in folder.glob("*.*") if file.is_file()} == before


def test_the_private_page_of_a_run_holds_no_post_or_account(original, folder, tmp_path):
    target = tmp_path / "shared" / "page.html"
    report(folder, "-o", target)
    examples = original.examples
    secrets = {*examples["text"], *examples["user"], *original.voices["user"]}
    assert len(original.bursts) and examples["user"][0] in text(target)
    report(folder, "-o", target, "--private")
    page = text(target)
    own = page
    assert [secret for secret in secrets if secret in own] == []


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        ({}, "Biterm Topic Model (Cheng et al., 2014) with 4 themes and", "Kleinberg"),
        (
            {"false_discovery_rate": 0.001},
            "q-values at 0.1%; that is a threshold, and no guarantee",
            " 5%",
        ),
        ({"events": False}, "exceeds a negative binomial", "stories"),
        ({"detector": "sigma"}, "100 posts and the mean of all earlier", "A theme bursts"),
        (
            {"detector": "sigma-others", "min_burst_posts": 7},
            "7 posts and the mean of all other",
            "all earlier",
        ),
        ({"detector": "kleinberg"}, "Kleinberg's (2003)", "standard deviations"),
        ({"model": "hashtag-lda", "min_pool_posts": 3, "events": False}, "Gibbs", "Biterm"),
        (
            {"model": "hashtag-lda", "min_pool_posts": 3, "lda_inference": "stochastic"},
            "Mimno",
            "Gibbs",
        ),
        (
            {"reading": {"lang": ["ja"], "no_reposts": True}},
            "language ja and were not reposts",
            "matched",
        ),
    ],
)
def test_the_methods_follow_the_settings(original, settings, said, unsaid):
    result = wadai.load(original.folder)
    result.run["settings"] |= settings
    paragraph = methods(Say(), View(result))
    assert said in paragraph
    assert unsaid not in paragraph
    assert wadai.__version__ in paragraph
