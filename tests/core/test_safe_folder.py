import errno
import itertools
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from wadai import WadaiError
from wadai.core.folder import carry, readable, writing
from wadai.core.ledger import FILE, HIDDEN

NAMES = ["a.csv", "b.csv", "c.csv", "store"]
OLD = {"a.csv": "old", "b.csv": "old", "store/x": "old", "store/deep/y": "old"}
NEW = {"a.csv": "new", "c.csv": "new", "store/x": "new", "store/z": "new"}
MINE = {"notes.txt": "mine"}


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def write(folder, files, names=NAMES):
    with writing(folder, names) as draft:
        fill(draft, files)


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and HIDDEN not in path.parts]
    return {f.relative_to(folder).as_posix(): f.read_text() for f in files if f.name != FILE}


def leftovers(folder):
    return {path.name for path in (folder / HIDDEN).iterdir()} - {"lock"}


@pytest.fixture
def out(tmp_path):
    write(tmp_path / "out", OLD)
    fill(tmp_path / "out", MINE)
    return tmp_path / "out"


def test_a_result_replaces_its_names_and_nothing_else(out):
    write(out, {"other.csv": "other"}, ["other.csv"])
    write(out, NEW | {"scratch": "dropped"})
    assert contents(out) == NEW | MINE | {"other.csv": "other"}
    write(out, {}, ["other.csv"])
    assert contents(out) == NEW | MINE
    assert not leftovers(out)


@pytest.mark.parametrize("stranger", ["c.csv", "store/deep/thesis.txt"])
def test_files_of_others_are_refused_before_any_work(out, stranger):
    fill(out, {stranger: "mine"})
    with pytest.raises(WadaiError, match=Path(stranger).name), writing(out, NAMES):
        pytest.fail("the work began")
    assert contents(out) == OLD | MINE | {stranger: "mine"}


def test_a_file_that_appears_during_the_work_is_kept(out):
    with pytest.raises(WadaiError, match="not written by wadai"), writing(out, NAMES):
        fill(out, {"c.csv": "mine"})
    assert contents(out) == OLD | MINE | {"c.csv": "mine"}


def test_a_name_that_wadai_removed_is_no_longer_its_own(out):
    write(out, NEW)
    fill(out, {"b.csv": "mine"})
    with pytest.raises(WadaiError, match="not written by wadai"):
        write(out, OLD)


def test_a_refused_folder_is_untouched(tmp_path):
    fill(tmp_path, {"a.csv": "mine"})
    with pytest.raises(WadaiError, match="not written by wadai"):
        write(tmp_path, NEW)
    with pytest.raises(WadaiError, match="is a file"):
        write(tmp_path / "a.csv", NEW)
    with pytest.raises(WadaiError, match="Cannot write"):
        write(tmp_path / "a.csv" / "below", NEW)
    assert [path.name for path in tmp_path.iterdir()] == ["a.csv"]


@pytest.mark.parametrize(
    ("error", "raised", "message"),
    [
        (KeyboardInterrupt("stop"), KeyboardInterrupt, "stop"),
        (FileNotFoundError("posts.csv"), FileNotFoundError, "posts"),
        (OSError(errno.ENOSPC, "full"), WadaiError, "free some space"),
        (RuntimeError(f"parquet: {os.strerror(errno.ENOSPC)}"), WadaiError, "free some space"),
    ],
)
def test_a_failure_leaves_the_previous_result(out, error, raised, message):
    with pytest.raises(raised, match=message), writing(out, NAMES) as draft:
        fill(draft, NEW)
        raise error
    assert contents(out) == OLD | MINE
    assert not leftovers(out)


@pytest.mark.parametrize("next_comes", ["reader", "writer"])
def test_a_kill_at_any_step_leaves_one_whole_result(out, tmp_path, monkeypatch, next_comes):
    """A copy of the folder before each change to the disk is what a kill there would leave."""
    copies, numbers = [], itertools.count()

    def after_a_copy(change):
        def step(*arguments, **options):
            copies.append(shutil.copytree(out, tmp_path / str(next(numbers))))
            return change(*arguments, **options)

        return step

    with monkeypatch.context() as patch:
        for name in ("replace", "fsync", "unlink", "rmdir"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        write(out, NEW)
    assert any(contents(copy) not in (OLD | MINE, NEW | MINE) for copy in copies)

    is_new = []
    for copy in copies:
        if next_comes == "reader":
            readable(copy)
        else:
            write(copy, {}, ["other.csv"])
            assert not leftovers(copy)
        assert contents(copy) in (OLD | MINE, NEW | MINE)
        is_new.append(contents(copy) == NEW | MINE)
        write(copy, OLD)
        assert contents(copy) == OLD | MINE
    assert is_new == sorted(is_new) and not is_new[0] and is_new[-1]


def test_a_file_held_open_delays_the_result_but_loses_nothing(out, monkeypatch):
    replace = os.replace

    def as_on_windows(source, target):
        if Path(target) == out / "c.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(WadaiError, match="close any program"):
        patch.setattr(os, "replace", as_on_windows)
        write(out, NEW)
    assert contents(readable(out)) == NEW | MINE


def test_a_second_process_is_refused_until_the_first_is_killed(out):
    script = (
        "import sys; from wadai.core.folder import writing\n"
        "with writing(sys.argv[1], ['a.csv']) as draft:\n"
        "    (draft / 'a.csv').write_text('half'); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, out], **pipes) as first:
        first.stdout.readline()
        with pytest.raises(WadaiError, match="Another wadai"):
            write(out, NEW)
        assert (out / HIDDEN / "draft" / "new" / "a.csv").exists()
        first.kill()
    assert contents(readable(out)) == OLD | MINE
    write(out, NEW)
    assert contents(out) == NEW | MINE


@pytest.mark.parametrize("plan", ["{", "[]", '{"../outside": false}'])
def test_a_damaged_commit_is_reported_and_not_followed(out, plan):
    fill(out, {f"{HIDDEN}/commit/plan.json": plan, "../outside": "mine"})
    with pytest.raises(WadaiError, match="damaged"):
        readable(out)
    assert (out.parent / "outside").exists()


@pytest.mark.parametrize("links", [True, False])
def test_carried_files_survive(out, monkeypatch, links):
    def refuse(source, target):
        raise OSError(errno.EPERM, "no links here")

    if not links:
        monkeypatch.setattr(os, "link", refuse)
    with writing(out, ["store"]) as draft:
        carry(out / "store", draft / "store")
        assert (draft / "store/x").samefile(out / "store/x") == links
        fill(draft, {"store/z": "new"})
    assert contents(out) == OLD | MINE | {"store/z": "new"}


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    write("~/out", NEW)
    assert contents(tmp_path / "home" / "out") == NEW


def test_a_failed_first_run_leaves_no_trace(tmp_path):
    for folder in (tmp_path / "results" / "out", tmp_path):
        with pytest.raises(ZeroDivisionError), writing(folder, NAMES) as draft:
            fill(draft, NEW)
            raise ZeroDivisionError
        assert list(tmp_path.iterdir()) == []
