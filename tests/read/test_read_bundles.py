"""Many small files give what they would give one by one."""

import gzip
import json
import shutil

import polars as pl
import pytest
from read.reading_helpers import EXPORTS, SAMPLES, TOOLS, json_lines, read, save, tweet

from wadai.read import bundles

DAY = "2024-07-06 08:10:07"


def both_ways(source, monkeypatch, **options):
    """Return the posts and log of joined files, having checked them against separate ones."""
    monkeypatch.setattr(bundles, "_FEWEST_FILES", 10**6)
    apart, log_apart = read(source, **options)
    monkeypatch.setattr(bundles, "_FEWEST_FILES", 2)
    posts, log = read(source, **options)
    assert posts.sort("id", "text").equals(apart.sort("id", "text"))
    assert log["read"] == log_apart["read"]
    assert len(log["inputs"]) < len(log_apart["inputs"])
    return posts, log


@pytest.mark.parametrize("kind", ["csv", "json", "ndjson", "parquet"])
def test_500_files_of_ten_rows_are_one_input(kind, tmp_path):
    numbers = pl.int_range(5000)
    frame = pl.select(time=pl.lit(DAY), user=pl.format("u{}", numbers), text=pl.lit('雨\n"a"'))
    for number, rows in enumerate(frame.iter_slices(10)):
        getattr(rows, f"write_{kind}")(tmp_path / f"{number:03}.{kind}")
    posts, log = read(tmp_path)
    assert posts.select("user", "text").equals(frame.drop("time"))
    assert [entry["name"] for entry in log["inputs"]] == [
        f"{tmp_path / '000'}.{kind} and 499 more like it"
    ]


@pytest.mark.parametrize("folder", [SAMPLES, EXPORTS, TOOLS], ids=lambda folder: folder.name)
def test_every_format_twice_over(folder, tmp_path, monkeypatch):
    unread = shutil.ignore_patterns("expected.json", "zone-bst.csv")
    for copy in "ab":
        shutil.copytree(folder, tmp_path / copy, ignore=unread)
    both_ways(tmp_path, monkeypatch)


def test_equal_rows_count_within_a_file_and_not_between_files(tmp_path, monkeypatch):
    for name, texts in {"1": "aab", "2": "abc", "3": "aaa"}.items():
        save(tmp_path / f"{name}.csv", "time,text\n" + "".join(f"{DAY},{t}\n" for t in texts))
    assert sorted(both_ways(tmp_path, monkeypatch)[0]["text"]) == list("aaabc")


def test_encodings_compression_and_line_ends_may_differ(tmp_path, monkeypatch):
    table = "time,text\n" + DAY + ",{}です\n"
    save(tmp_path / "1.csv", table.format("地震"), "cp932")
    save(tmp_path / "2.csv", table.format("大雨"), "utf-16")
    save(tmp_path / "3.csv.gz", gzip.compress(table.format("台風").encode("utf-8-sig")))
    posts, log = both_ways(tmp_path, monkeypatch)
    assert (posts["text"].to_list(), len(log["inputs"])) == (
        ["地震です", "大雨です", "台風です"],
        1,
    )


def test_a_cut_file_does_not_run_on_into_the_next(tmp_path, monkeypatch):
    for number in range(3):
        rows = "".join(f'{DAY},"{number} {n}"\n' for n in range(3))
        save(tmp_path / f"{number}.csv", "time,text\n" + rows[: -2 if number == 0 else None])
        document = json.dumps([tweet(3 * number + n, f"{number}, {n}") for n in range(3)])
        save(tmp_path / f"{number}.json", document[: -20 if number == 0 else None])
    assert both_ways(tmp_path, monkeypatch)[0].height == 16


def test_damage_is_shown_with_its_own_file_and_line(tmp_path, monkeypatch):
    for number in range(3):
        times = [DAY, DAY, DAY, ["soon", DAY, ""][number]]
        rows = "".join(f"{time},{number} {n}\n" for n, time in enumerate(times))
        save(tmp_path / f"{{{number}}}.csv", "time,text\n" + rows)
    notes = both_ways(tmp_path, monkeypatch)[1]["notes"]
    assert f"line 5, was skipped: 'soon' is not a time, in {tmp_path / '{0}.csv'}" in notes[0]
    assert f"no time and were skipped, the first at line 5, in {tmp_path / '{2}.csv'}" in notes[1]


def test_a_later_file_edits_and_deletes(tmp_path, monkeypatch):
    lines = (SAMPLES / "bluesky_jetstream.jsonl").read_bytes().splitlines(keepends=True)
    for number, line in enumerate(lines):
        save(tmp_path / f"{number:02}.jsonl", line)
    assert both_ways(tmp_path, monkeypatch)[0].equals(read(SAMPLES / "bluesky_jetstream.jsonl")[0])


def test_the_days_of_a_private_slack_channel_stay_out(tmp_path, monkeypatch):
    shutil.copytree(TOOLS / "slack", tmp_path, dirs_exist_ok=True)
    for folder in ("general", "managers"):
        message = {"type": "message", "text": folder, "ts": "1720353400.000001"}
        save(tmp_path / folder / "2024-07-07.json", json.dumps([message], indent=1))
    posts, log = both_ways(tmp_path, monkeypatch)
    assert (posts.height, posts["text"][-1], log["skipped"]["private"]) == (3, "general", 2)


def test_tables_with_other_fields_are_not_joined(tmp_path, monkeypatch):
    for number, field in enumerate(["user", "author", "user"]):
        save(tmp_path / f"{number}.jsonl", json_lines([{"time": DAY, "text": "a", field: number}]))
    assert sorted(both_ways(tmp_path, monkeypatch)[0]["user"]) == ["0", "1", "2"]
