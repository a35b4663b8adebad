import bz2
import gzip
import io
import json
import lzma
import pickle
import shutil
import subprocess
import sys
import zipfile
from datetime import date

import polars as pl
import pytest
import typer
import zstandard
from read.reading_helpers import SAMPLES, json_lines, read, save, tweet
from typer.testing import CliRunner

from wadai.cli.inspect import inspect
from wadai.core.errors import WadaiError
from wadai.core.folder import HIDDEN, writing
from wadai.core.workers import Workers
from wadai.read import limits, merge, parts, spool
from wadai.read.merge import Known
from wadai.read.options import check_zone, normalise_options
from wadai.read.spool import read_posts, spool_posts

LINES = json_lines(tweet(n, f"post {n}") for n in range(30)).encode()


def table(texts, **columns):
    return pl.DataFrame({"time": "2024-07-06", "text": texts, **columns})


def texts(spooled):
    return [text for part in spooled.parts for text in pl.read_parquet(part)["text"]]


def spooled(source, folder, known=(), workers=None):
    with workers or Workers(1) as running:
        return spool_posts(source, folder, {}, running, Known(known))


def zipped(data):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("a/1.jsonl", data[: data.index(b"\n") + 1])
        members.writestr("a/2.jsonl.gz", gzip.compress(data[data.index(b"\n") + 1 :]))
        members.writestr("__MACOSX/a/._1.jsonl", b"\0\5")
    return archive.getvalue()


def two_frames(data):
    return zstandard.compress(data[:99]) + zstandard.compress(data[99:])


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, two_frames, zipped])
@pytest.mark.parametrize("one_task", [0, 2**20])
def test_compression_is_recognised_by_content(pack, one_task, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ONE_TASK_BYTES", one_task)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 2000)
    posts, log = read(save(tmp_path / "posts", pack(LINES)))
    assert posts["text"].to_list() == [f"post {n}" for n in range(30)]
    assert log["notes"] == []


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(LINES))))
    assert read("-")[1]["inputs"] == [{"name": "standard input", "format": "x-v1", "posts": 30}]


def test_folders_and_globs(tmp_path):
    save(tmp_path / "b/2.csv", "time,text\n2024-07-06,two\n")
    save(tmp_path / "a.csv", "time,text\n2024-07-06,one\n")
    assert read(str(tmp_path / "**/*.csv"))[0]["text"].to_list() == ["one", "two"]
    save(tmp_path / "users.csv", "user,bio\na,b\n")
    save(tmp_path / "photo.png", b"\x89PNG")
    with writing(tmp_path / "out", ["old.csv"]) as draft:
        save(draft / "old.csv", "time,text\n2024-07-06,stale\n")
    posts, log = read(tmp_path)
    assert posts["text"].to_list() == ["one", "two"]
    assert "photo.png" in log["notes"][0]
    assert "users.csv" in log["notes"][1]
    with pytest.raises(WadaiError, match=r"users\.csv has no column"):
        read([tmp_path / "a.csv", tmp_path / "users.csv"])


@pytest.mark.parametrize("place", [".", "july"])
@pytest.mark.parametrize("copied", [False, True])
def test_of_a_folder_that_holds_a_result_only_the_users_files_are_read(tmp_path, place, copied):
    save(tmp_path / place / "mine.csv", "time,text\n2024-07-06,mine\n")
    with writing(tmp_path / place, ["run.json", "store"]) as draft:
        save(draft / "run.json", '{"format_version": 1}')
        save(draft / "store/posts.csv", "time,text\n2024-07-06,stale\n")
    if copied:
        shutil.rmtree(tmp_path / place / HIDDEN)
    assert read(tmp_path)[0]["text"].to_list() == ["mine"]


def test_duplicates_and_deletions_across_files(tmp_path):
    deletion = {"delete": {"status": {"id_str": tweet(2)["id_str"]}}}
    first = save(tmp_path / "1", json_lines([deletion, tweet(0, "a"), tweet(1, "b")]))
    second = save(tmp_path / "2", json_lines([tweet(1, "b"), tweet(2, "gone"), tweet(3, "c")]))
    posts, log = read([first, second])
    assert posts["text"].to_list() == ["a", "b", "c"]
    assert log["skipped"] == {"not a post": 1, "deleted": 1, "duplicate": 1}
    assert [entry["posts"] for entry in log["inputs"]] == [2, 1]


def test_row_numbers_in_two_files_are_not_duplicates():
    later = table(["c", "d"], id=[1, 2]).with_columns(time=pl.lit("2024-07-07"))
    assert read([table(["a", "b"], id=[1, 2]), later, later])[0]["text"].to_list() == list("abcd")


def test_made_ids_never_change():
    # Stored results hold these ids, and updates rely on meeting them again.
    assert read(table(["雨", "雨"], user="a"))[0]["id"].to_list() == [
        "w7ea195f74872de8a",
        "w7ea195f74872de8a-2",
    ]


def test_identical_rows_all_count_and_an_overlapping_export_adds_only_its_news(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(limits, "PART_POSTS", 2)
    first = spooled(table(list("aaba")), tmp_path)
    later = spooled(table(list("baacaa")), tmp_path / "new", first.parts)
    assert (texts(first), texts(later)) == (list("aaba"), list("ca"))
    assert later.log.skipped["already seen"] == 4
    names = [part.name for part in first.parts + later.parts]
    assert names == sorted(set(names))
    assert pl.read_parquet(first.parts + later.parts)["id"].n_unique() == 6
    assert spooled(table(["a"]), tmp_path, first.parts).parts == []


def test_an_update_withdraws_what_is_deleted_or_edited(tmp_path):
    lines = (SAMPLES / "bluesky_jetstream.jsonl").read_bytes().splitlines(keepends=True)
    first = spooled(save(tmp_path / "1", b"".join([*lines[:4], lines[5]])), tmp_path / "parts")
    assert texts(first)[3:] == ["消します", "typo 誤時"]
    news = save(tmp_path / "2", lines[4] + lines[6])
    later = spooled(news, tmp_path / "parts", first.parts)
    assert (later.withdrawn.rows.tolist(), texts(later)) == ([3, 4], ["fixed 誤字"])
    again = spooled(news, tmp_path / "parts", first.parts + later.parts)
    assert (again.withdrawn.rows.tolist(), again.parts) == ([3, 4], [])


class Twice(Workers):
    """As a cluster may: sends tasks away, and runs them again."""

    def map(self, function, tasks):
        for task in tasks:
            function(pickle.loads(pickle.dumps(task)))
            yield pickle.loads(pickle.dumps(function(task)))


def test_parts_do_not_depend_on_the_workers(tmp_path, monkeypatch):
    for name, size in (("BLOCK_BYTES", 1500), ("PART_POSTS", 20)):
        monkeypatch.setattr(limits, name, size)
    table(["a", "a"]).write_parquet(tmp_path / "b.parquet")
    source = [save(tmp_path / "a", LINES * 2), tmp_path / "b.parquet", SAMPLES / "twarc.csv"]
    results = [
        spooled(source, tmp_path / str(number), workers=workers)
        for number, workers in enumerate([Workers(1), Workers(3), Twice(1)])
    ]
    contents = [[pl.read_parquet(part).rows() for part in one.parts] for one in results]
    assert contents[0] == contents[1] == contents[2]
    assert sum(map(len, contents[0])) == 35
    assert max(map(len, contents[0])) <= 20
    assert sorted((tmp_path / "1").iterdir()) == results[1].parts


def test_processes_give_the_same_posts(tmp_path, monkeypatch):
    monkeypatch.setattr(spool, "_PROCESS_BYTES", 0)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 1500)
    monkeypatch.setattr(limits, "ONE_TASK_BYTES", 0)
    files = [save(tmp_path / "a", LINES), save(tmp_path / "b", gzip.compress(LINES))]
    found = spooled(files, tmp_path / "parts", workers=Workers(2))
    assert texts(found) == [f"post {n}" for n in range(30)]
    assert found.log.skipped["duplicate"] == 30


def test_an_unpacked_block_leaves_the_disk_once_it_is_read(tmp_path, monkeypatch):
    for name, size in {"BLOCK_BYTES": 1500, "ONE_TASK_BYTES": 0}.items():
        monkeypatch.setattr(limits, name, size)
    monkeypatch.setattr(spool, "_PROCESS_BYTES", 0)
    held = []

    def counted(task):
        held.append(len(list(tmp_path.rglob("*.block"))))
        return parts.run_task(task)

    monkeypatch.setattr(spool, "run_task", counted)
    spooled(save(tmp_path / "a", gzip.compress(LINES)), tmp_path / "parts")
    assert len(held) > 1
    assert set(held) == {1}


def test_an_update_compares_only_the_parts_in_reach_of_its_ids_or_times(tmp_path, monkeypatch):
    def post(number, day):
        time = f"2024-07-0{day} 08:10"
        return table([f"day {day}"], id=f"18094220135513497{number}1", user="a", time=time)

    known = [spooled(post(n, n), tmp_path / str(n)).parts[0] for n in (1, 2, 3)]
    loaded, load = set(), merge._load_known
    monkeypatch.setattr(
        merge, "_load_known", lambda *at: ("id" in at[1] and loaded.add(at[0])) or load(*at)
    )
    same_id = post(1, 8).with_columns(text=pl.lit("day 1"))
    same_content = post(3, 3).drop("id")
    for repeat, part in ((same_id, known[0]), (same_content, known[2])):
        loaded.clear()
        assert +spooled(repeat, tmp_path / "new", known).log.skipped == {"already seen": 1}
        assert loaded == {part}


FILTERED = pl.DataFrame(
    {
        "time": [
            "2024-07-05T14:59Z",
            "2024-07-05T15:00Z",
            "2024-07-06T14:59Z",
            "2024-07-06T15:00Z",
        ],
        "text": ["Education (c++)", "a CAT in\nNew York #Pets", "RT @a: ﾈｺが好き", "dog #petshop"],
        "lang": ["en-US", "en", None, "de"],
    }
)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"since": "2024-07-06", "until": date(2024, 7, 6), "tz": "Asia/Tokyo"}, [1, 2]),
        ({"until": "2024-07-05T15:00"}, [0]),
        ({"lang": "EN"}, [0, 1]),
        ({"lang": ["ja", "de"]}, [2, 3]),
        ({"no_reposts": True}, [0, 1, 3]),
        ({"query": "cat"}, [1]),
        ({"query": "ネコ OR dog"}, [2, 3]),
        ({"query": '"in new york" -dog'}, [1]),
        ({"query": "＃pets"}, [1]),
        ({"query": "(c++)"}, [0]),
    ],
)
def test_filters(options, kept):
    posts, log = read(FILTERED, **options)
    assert posts.equals(read(FILTERED)[0][kept])
    assert sum(log["skipped"].values()) == 4 - len(kept)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("no-such-file.csv", {}, "no file or folder 'no-such-file.csv'"),
        (12, {}, "give a path"),
        (FILTERED[:0], {}, "no posts"),
        (FILTERED, {"query": "zebra"}, "4 not matching the query; loosen"),
        (FILTERED, {"since": "soon"}, "--since cannot be 'soon'"),
        (FILTERED, {"since": "2025-01-01", "until": "2024-01-01"}, "not before --until"),
        (FILTERED, {"format": "x-v3"}, "the nearest is 'x-v"),
        (FILTERED, {"encoding": "klingon"}, "no encoding 'klingon'"),
        (FILTERED, {"date_order": "us"}, "give dmy, mdy or ymd"),
        (FILTERED, {"text_colum": "a"}, "the nearest is 'text_column'"),
        (FILTERED, {"tz": "Tokyo"}, "did you mean Asia/Tokyo"),
    ],
)
def test_mistakes_name_their_remedy(source, options, message):
    with pytest.raises(WadaiError, match=message):
        read(source, **options)


def test_options_survive_json():
    options = normalise_options({"since": date(2024, 7, 6), "lang": "ja, en-US", "query": None})
    assert options == {"tz": "UTC", "since": "2024-07-06", "lang": ["en", "ja"]}
    assert normalise_options(json.loads(json.dumps(options))) == options
    assert check_zone("asia/tokyo") == "Asia/Tokyo"


def test_read_posts_warns_of_what_it_leaves_out():
    with pytest.warns(UserWarning, match="1 private"):
        read_posts(SAMPLES / "misskey_notes.json")


def test_inspect(tmp_path):
    app = typer.Typer()
    app.command()(inspect)
    path = save(tmp_path / "a.csv", "日時,said\n2024/7/6 8:10,\x1b[31m[bold]雨 #Tokyo\n,b\n")
    result = CliRunner().invoke(app, [str(path), "--tz", "Asia/Tokyo", "--text-column", "said"])
    for shown in (
        "csv, 1 posts",
        "text = said",
        "2024-07-06 08:10",
        "1 without a time",
        "[bold]雨",
    ):
        assert shown in result.output
    assert "\x1b" not in result.output


def test_the_commands_import_nothing_heavy():
    code = "import sys, wadai.cli.inspect; sys.exit(bool({'polars', 'numpy'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
