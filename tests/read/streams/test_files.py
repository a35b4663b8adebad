"""Growing and rotated files, folders, pipes, and replays."""

import gzip
import json
import os
import random
import shutil
import sys
import threading

import polars as pl
import pytest
from read.reading_helpers import SAMPLES, TOOLS, json_lines, read, save, utc
from read.streams.stream_helpers import event, gather, texts

from wadai.core.errors import WadaiError
from wadai.read import limits
from wadai.read.posts import POST_SCHEMA
from wadai.read.streams import Arrival, arrival, files, open_stream

DAY = "2024-07-06 08:10:07"
HEADERS = {"jsonl": b"", "csv": b"\xef\xbb\xbftime,text,note\r\n"}


def record(kind, number):
    if kind == "jsonl":
        return json_lines([event(number)]).encode()
    return f'{DAY},post {number},"雨\n""{number}"""\r\n'.encode()


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def aged(path):
    """Make a file look as if it had been finished a while ago."""
    os.utime(path, (path.stat().st_mtime - 100,) * 2)
    return path


def now(stream):
    """Return all that the files hold now."""
    return Arrival.joined([gather(stream, lambda found: not found.behind) for _ in range(2)])


@pytest.mark.parametrize("kind", HEADERS)
@pytest.mark.parametrize("watched", ["file", "folder"])
def test_30_restarts_and_rotations_lose_and_repeat_nothing(kind, watched, tmp_path):
    rng, path = random.Random(kind + watched), save(tmp_path / f"posts.{kind}", HEADERS[kind])
    source, cursor, stored, rest = path if watched == "file" else tmp_path, None, [], b""
    for step in range(30):
        with open_stream(source, {}, cursor) as stream:
            if rng.random() < 0.5:  # the changes come while it runs
                stored.append(now(stream))
            if step and rng.random() < 0.3:
                append(path, rest)
                rest, old = b"", path.with_name(f"{path.name}.{step}")
                rng.choice([shutil.copy, shutil.move])(path, old)
                path.write_bytes(HEADERS[kind])
            data = rest + b"".join(record(kind, 3 * step + n) for n in range(3))
            cut = len(data) if step == 29 else len(data) - rng.randrange(40)
            append(path, data[:cut])
            rest = data[cut:]
            stored.append(now(stream))
            cursor = stored[-1].cursor
    whole = Arrival.joined(stored)
    assert sorted(whole.posts["text"]) == sorted(texts(range(90)))
    assert (whole.gaps, whole.notes) == ([], [])


def test_files_rotated_before_the_start_are_not_read_and_a_lost_one_is_a_gap(tmp_path):
    path = save(tmp_path / "posts.jsonl", record("jsonl", 1))
    save(tmp_path / "posts.jsonl.1", record("jsonl", 0))
    with open_stream(path, {}) as stream:
        first = now(stream)
    (tmp_path / "posts.jsonl.1").rename(tmp_path / "posts.jsonl.2")
    save(tmp_path / "posts-2024-07-06.jsonl", record("jsonl", 3))
    save(tmp_path / "posts-of-others.jsonl", record("jsonl", 9))
    save(path, record("jsonl", 4))
    with open_stream(path, {}, first.cursor) as stream:
        found = Arrival.joined([first, now(stream)])
    assert found.posts["text"].to_list() == texts([1, 3, 4])
    assert len(found.gaps) == 1


@pytest.mark.parametrize("kind", HEADERS)
def test_a_half_written_record_waits_however_long(kind, tmp_path):
    path = save(tmp_path / "a", HEADERS[kind] + record(kind, 0) + record(kind, 1)[:23])
    with open_stream(aged(path), {}) as stream:
        assert now(stream).posts.height == 1
        append(path, record(kind, 1)[23 : -1 if kind == "jsonl" else None])
        assert now(stream).posts["text"].to_list() == texts([1])


def test_in_a_folder_a_last_row_without_a_newline_waits_a_minute(tmp_path, monkeypatch):
    aged(save(tmp_path / "a.csv", f"time,text\n{DAY},a\n{DAY},b"))
    monkeypatch.setattr(files, "_FINISHED_SECONDS", 10_000)
    with open_stream(tmp_path, {}) as stream:
        assert now(stream).posts["text"].to_list() == ["a"]
        monkeypatch.setattr(files, "_FINISHED_SECONDS", 60)
        assert now(stream).posts["text"].to_list() == ["b"]


def test_damage_that_would_stop_a_run_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 2**19)
    monkeypatch.setattr(limits, "RECORD_BYTES", 2**21)
    path = save(tmp_path / "a.jsonl", b"".join(record("jsonl", n) for n in range(2000)))
    damage = [b"oops\n" * 3000, b'{"a":' * 600 + b"\n", b"a" * 2**22 + b"\n"]
    damage += [json_lines([event(0, "a" * (2**20 + 1))]).encode()]
    with open_stream(path, {}) as stream:
        now(stream)
        for number, data in enumerate(damage):
            append(path, record("jsonl", 2 * number) + data + record("jsonl", 2 * number + 1))
            found = now(stream)
            assert found.posts["text"].to_list() == texts([2 * number, 2 * number + 1])
            assert found.batch.skipped["unreadable"] and "skipped" in found.notes[0]


def test_columns_are_chosen_once_there_are_rows_and_pictures_are_posts(tmp_path):
    path = aged(save(tmp_path / "a.csv", "日付,時刻,本文,場所\n", "cp932"))
    with open_stream(path, {"tz": "Asia/Tokyo"}) as stream:
        assert not now(stream)
        append(path, "2024/7/6,17:10,地震です,\n".encode("cp932"))
        assert now(stream).posts.select("time", "text").rows() == [
            (utc(2024, 7, 6, 8, 10), "地震です")
        ]
        append(path, b"2024/7/6,17:11,,By the old harbour road\n")
        assert now(stream).posts.height == 1


def test_a_folder_takes_any_format_once_it_is_written(tmp_path):
    frame = pl.DataFrame({"time": DAY, "text": ["parquet"]})
    frame.write_parquet(tmp_path / "a.parquet")
    with open_stream(tmp_path, {}) as stream:
        assert not now(stream)
        aged(tmp_path / "a.parquet")
        aged(save(tmp_path / "in/b.csv", f"time,text\n{DAY},no newline"))
        aged(save(tmp_path / "c.jsonl.gz", gzip.compress(record("jsonl", 0))))
        aged(save(tmp_path / "users.csv", "name,party\nann,red\n"))
        aged(save(tmp_path / ".d.csv", f"time,text\n{DAY},hidden\n"))
        found = now(stream)
        assert sorted(found.posts["text"]) == ["no newline", "parquet", "post 0"]
        assert ["users.csv has no column" in note for note in found.notes] == [True]
    (tmp_path / "a.parquet").rename(tmp_path / "e.parquet")
    (tmp_path / "c.jsonl.gz").unlink()
    with open_stream(tmp_path, {}, found.cursor) as stream:
        found = now(stream)
    assert (bool(found), found.notes, found.gaps) == (False, [], [])
    assert sorted(found.cursor["files"]) == ["e.parquet", "in/b.csv", "users.csv"]


def test_a_watched_export_keeps_its_private_channels_out(tmp_path):
    shutil.copytree(TOOLS / "slack", tmp_path / "slack")
    for path in tmp_path.rglob("*.json"):
        aged(path)
    with open_stream(tmp_path, {}) as stream:
        assert now(stream).posts.select(*POST_SCHEMA).equals(read(TOOLS / "slack")[0])


def test_a_backlog_comes_in_bounded_parts_and_resumes_within_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 2000)
    monkeypatch.setattr(files, "MOST_POSTS", 20)
    monkeypatch.setattr(limits, "PART_POSTS", 20)
    save(tmp_path / "a.jsonl", b"".join(record("jsonl", n) for n in range(50)))
    pl.DataFrame({"time": DAY, "text": texts(range(50, 100))}).write_parquet(tmp_path / "b.parquet")
    aged(tmp_path / "b.parquet")
    parts = []
    while not parts or parts[-1].behind:
        with open_stream(tmp_path, {}, parts[-1].cursor if parts else None) as stream:
            parts.append(stream.poll(0.1))
    assert max(part.posts.height for part in parts) < 40
    assert sorted(Arrival.joined(parts).posts["text"]) == sorted(texts(range(100)))


def test_mistakes_are_errors(tmp_path):
    with pytest.raises(WadaiError, match="no file or folder"):
        open_stream(tmp_path / "a.csv", {})
    with (
        open_stream(save(tmp_path / "a.csv", "when,what\n" + "1,2\n" * 30), {}) as stream,
        pytest.raises(WadaiError, match="--text-column"),
    ):
        stream.poll(0)


@pytest.fixture
def pipe(monkeypatch):
    out, into = os.pipe()
    with os.fdopen(out) as reading, os.fdopen(into, "wb", 0) as writing:
        monkeypatch.setattr(sys, "stdin", reading)
        yield writing
        writing.close()


@pytest.mark.parametrize("kind", HEADERS)
def test_standard_input_gives_posts_before_it_ends(kind, pipe):
    with open_stream("-", {}) as stream:
        assert not stream.poll(0.01).ended
        pipe.write(HEADERS[kind] + record(kind, 0) + record(kind, 1)[:35])
        first = gather(stream, 1)
        rest = record(kind, 1)[35:] + b"".join(record(kind, n) for n in range(2, 9000))
        writer = threading.Thread(target=lambda: (pipe.write(rest.rstrip()), pipe.close()))
        writer.start()
        found = Arrival.joined([first, gather(stream, lambda found: found.ended)])
    assert (found.posts["text"].to_list(), found.gaps) == (texts(range(9000)), [])
    with open_stream("-", {}, found.cursor) as stream:
        assert len(gather(stream, lambda found: found.ended).gaps) == 1


def test_standard_input_that_cannot_be_followed_says_so(pipe):
    pipe.write(json.dumps([event(n) for n in range(3)], indent=1).encode())
    with open_stream("-", {}) as stream, pytest.raises(WadaiError, match="JSON lines or CSV"):
        gather(stream, 1)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_replay_is_in_time_order_and_splits_no_instant(restarts, tmp_path, monkeypatch):
    monkeypatch.setattr(arrival, "MOST_POSTS", 10)
    instants = [*range(15), *[7] * 12, *[11] * 3]
    events = [event(n, at=at) for n, at in enumerate(instants)] * 2
    path = save(tmp_path / "a.jsonl", json_lines(random.Random(0).sample(events, len(events))))
    parts, stream = [], open_stream(path, {}, replay=True)
    while not parts or not parts[-1].ended:
        parts.append(gather(stream, 1))
        assert parts[-1].clock == parts[-1].posts["time"].max()
        if restarts:
            stream.close()
            stream = open_stream(path, {}, parts[-1].cursor, replay=True)
    with stream:
        assert (bool(last := stream.poll(0)), last.ended) == (False, True)
    whole = Arrival.joined(parts)
    assert [part.posts.height for part in parts] == [7, 13, 9, 1]
    assert whole.posts["time"].is_sorted() and sorted(whole.posts["text"]) == sorted(
        texts(range(30))
    )
    assert whole.batch.skipped == {"duplicate": 30}


def test_a_replay_gives_what_a_run_reads_and_passes_deletions_on():
    path = SAMPLES / "bluesky_jetstream.jsonl"
    with open_stream(path, {"no_reposts": True}, replay=True) as stream:
        found = stream.poll(0)
    expected = read(path, no_reposts=True)[0].sort("time", maintain_order=True)
    assert read(found)[0].equals(expected)
    assert len(found.batch.withdrawn["deleted"]) == 1


def test_equal_rows_of_an_arrival_all_count(tmp_path):
    with open_stream(save(tmp_path / "a.csv", "time,text\n" + f"{DAY},a\n" * 3), {}) as stream:
        assert read(now(stream))[0].equals(read(tmp_path / "a.csv")[0])
