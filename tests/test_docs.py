import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import wadai
from wadai.cli import app
from wadai.synthetic import generate

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])
EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The files that the docs' examples assume."""
    folder, demo = tmp_path_factory.mktemp("docs"), generate()
    demo.posts.select("id", "time", "user", "text").write_csv(folder / "posts.csv")
    demo.users.select("user", "bio", "region").write_csv(folder / "users.csv")
    wadai.analyze(folder / "posts.csv", folder / "out", users=folder / "users.csv")
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))],
    ids=lambda page: page.name,
)
def test_the_examples_run(page, files, tmp_path, monkeypatch):
    """Python blocks run in order, and so do the wadai commands of `sh` blocks."""
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))
    names = {}
    for language, code in EXAMPLE.findall(page.read_text("utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in re.findall(r"^wadai (.*)", code.replace("\\\n", " "), re.MULTILINE):
            assert not app(shlex.split(line, comments=True), standalone_mode=False)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_up_to_date():
    maker = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert maker["PAGE"].read_text("utf-8") == maker["render"]()
