import json
import os
import re
import signal
import subprocess
import sys
import time

import pytest
from invented import FLOOD, STRIKE, posts_about, stream

import wadai
from wadai.cli import main
from wadai.core import progress

COMMAND = [sys.executable, "-m", "wadai"]


@pytest.fixture
def wadai_command(tmp_path, monkeypatch, capsys):
    """Run the command in this process, in a folder with posts.csv and more.csv."""
    monkeypatch.chdir(tmp_path)
    stream(posts_about(FLOOD, 80, 10)).write_csv("posts.csv")
    posts_about(STRIKE, 50, 28).write_csv("more.csv")

    def run(line):
        monkeypatch.setattr(sys, "argv", ["wadai", *line.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code or 0, *capsys.readouterr()

    return run


def test_synonyms_count_as_one_word_and_a_comma_in_a_number_parts_no_track(wadai_command, tmp_path):
    first, second, *_ = FLOOD.split()
    (tmp_path / "same.txt").write_text(f"{first}, {second}\n")
    status, _, _ = wadai_command("run posts.csv -o out --synonyms same.txt --track $2,000,rain")
    result = wadai.load("out")
    assert status == 0
    assert len({first, second} & set(result.bursts["words"].item().split())) == 1
    assert result.run["settings"]["track"] == ["$2,000", "rain"]


def test_run_prints_the_bursts_and_what_it_chose(wadai_command, tmp_path):
    (tmp_path / "stop.txt").write_bytes("levee\r\n台風\r\n".encode("utf-16"))
    status, out, _ = wadai_command("run posts.csv -o out --tz UTC --stop-words stop.txt")
    assert status == 0
    assert "bins of 1d (chosen from the data)" in out
    assert "2025-03-13" in out
    assert set(wadai.load("out").bursts["words"].item().split()) == set(FLOOD.split()) - {"levee"}
    written = {path.name for path in (tmp_path / "out").iterdir()} - {
        ".wadai",
        "store",
        "report.json",
    }
    assert written == {
        "wadai-files.json",
        *("stories.csv", "bursts.csv", "moments.csv", "campaigns.csv", "posters.csv"),
        "topics.csv",
        "volumes.parquet",
        "posts.parquet",
        "report.html",
        "run.json",
    }


def test_a_story_is_printed_with_the_id_that_selects_its_posts(wadai_command):
    posts_about(STRIKE, 300, 20).write_csv("more.csv")  # the later story ranks first
    out = wadai_command("run posts.csv more.csv -o out")[1]
    ids = re.findall(r"Story (\d+) · ", out)
    assert ids == ["2", "1"]
    _, wrote, said = wadai_command("posts out --story 1 -o first.csv")
    assert wrote.startswith("Wrote 80 posts")
    assert said.startswith("Story 1 has rank 2: ")


def test_a_watch_speaks_the_chosen_language_and_the_folder_keeps_it(wadai_command):
    burst = posts_about(STRIKE, 40, 20, days=0.01)
    stream(burst, days=21).write_csv("live.csv")
    _, out, said = wadai_command("watch out live.csv --replay --language ja")
    assert "新着：話題 1" in out
    assert f"通知{len(wadai.load('out').alerts)}件" in said
    assert "話題1件" in wadai_command("watch out live.csv --replay")[2]


def test_update_prints_new_bursts_as_json(wadai_command):
    wadai_command("run posts.csv -o out")
    [burst] = json.loads(wadai_command("update out more.csv --json")[1])
    assert (burst["hashtags"], burst["posts"], burst["start"]) == (
        "portstrike",
        50,
        "2025-03-31T00:00:00+00:00",
    )
    assert json.loads(wadai_command("update out more.csv --json")[1]) == []


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run missing.csv -o out", "missing.csv"),
        ("run posts.csv -o out --text-column body", "body"),
        ("run posts.csv -o out --query nowhere", "loosen"),
        ("run posts.csv -o out --text-column user", "two usable words"),
        ("run posts.csv -o out --tz Tokio", "Asia/Tokyo"),
        ("run posts.csv -o out --bin daily", "1d"),
        ("run posts.csv -o out --topics 0", "--topics"),
        ("run posts.csv -o out --topics many", "--topics"),
        ("run posts.csv -o out --topics 900000000", "GB"),
        ("run posts.csv -o out --detector best", "kleinberg"),
        ("run posts.csv -o out --model hashtag-lda", "--model btm"),
        ("run posts.csv -o out --stop-words none.txt", "none.txt"),
        ("run posts.csv -o out --tpoics 5", "--topics"),
        ("run posts.csv -o posts.csv", "is a file"),
        ("run posts.csv", "--output"),
        ("update nowhere posts.csv", "no result"),
    ],
)
def test_a_mistake_ends_with_one_line_that_names_it(wadai_command, line, cause):
    status, out, error = wadai_command(line)
    assert status != 0
    [line] = [line for line in error.splitlines() if not line.startswith("Compiling")]
    assert cause in line
    assert not out


def test_a_file_that_wadai_did_not_write_is_never_replaced(wadai_command, tmp_path):
    (tmp_path / "topics.csv").write_text("mine")
    status, _, error = wadai_command("run posts.csv -o .")
    assert (status, (tmp_path / "topics.csv").read_text()) == (1, "mine")
    assert "topics.csv" in error


def test_compiling_is_announced_once(tmp_path):
    script = "import wadai; wadai.BTM(2, verbose=True).fit([['a', 'b']] * 9)"
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    notices = [
        subprocess.run(
            [sys.executable, "-c", script], env=cold, capture_output=True, check=True
        ).stderr
        for _ in range(2)
    ]
    assert [notice.count(b"Compiling") for notice in notices] == [1, 0]


def test_help_loads_no_heavy_library():
    script = "import sys, wadai.cli; print(*{'numba', 'numpy', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


@pytest.mark.usefixtures("wadai_command")
def test_runs_and_updates_load_no_library_that_they_do_not_need():
    unneeded = {"sklearn", "pandas", "plotly", "joblib", "scipy.optimize", "scipy.stats"}
    script = (
        "import sys, wadai; wadai.analyze('posts.csv', 'out'); wadai.update('out', 'more.csv');"
        "import wadai.themes.pools;"  # the other route
        f"print(*{unneeded} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


@pytest.mark.parametrize("waits_for", ["store/posts", "store/model.npz", "run.json"])
def test_a_killed_update_leaves_a_whole_result(wadai_command, tmp_path, waits_for):
    wadai_command("run posts.csv -o out")
    process = subprocess.Popen([*COMMAND, "update", "out", "more.csv"], stdout=subprocess.DEVNULL)
    while process.poll() is None and not (tmp_path / "out/.wadai/draft/new" / waits_for).exists():
        time.sleep(0.001)
    process.kill()
    process.wait()
    result = wadai.load("out")
    assert (result.run["counts"]["posts"], len(result.bursts)) in {(2880, 1), (2930, 2)}
    assert len(result.posts.collect()) == result.run["counts"]["posts"]
    assert wadai.update("out", "more.csv").bursts["posts"].to_list() == [80, 50]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no signal for one process")
def test_ctrl_c_ends_quietly(wadai_command, tmp_path):
    process = subprocess.Popen(
        [*COMMAND, "run", "-", "-o", "out"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (tmp_path / "out/.wadai/draft/new/store").exists():
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert not (tmp_path / "out/run.json").exists()


def test_a_notebook_without_widgets_is_told_each_stage(monkeypatch, capsys):
    monkeypatch.setattr("rich.console._is_jupyter", lambda: True)
    monkeypatch.setattr(progress, "find_spec", lambda name: None)
    with progress.shown(), progress.task("Fitting topics"), progress.task("An inner step"):
        pass
    assert capsys.readouterr().out == "Fitting topics…\n"
