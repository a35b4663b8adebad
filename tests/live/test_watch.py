"""The whole watch: its folder, its restarts, and posts that are late, damaged or deleted."""

import json
import random
import shutil
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from live.watch_helpers import (
    FLOOD,
    HOUR,
    STRIKE,
    about,
    append,
    ending_now,
    has_read,
    logged,
    plain,
    stored,
    stream,
    wait_for,
    watching,
)
from read.streams.stream_helpers import START, Service, event

import wadai
from wadai.live import alerts as alerts_module
from wadai.live import journal, loop, parameters, regrowing
from wadai.live.alerts import AlertLog
from wadai.read.streams import arrival, open_stream
from wadai.themes import routes

POSTS = plain(stream(about(FLOOD, 150, 5 * HOUR, 60), about(STRIKE, 200, 9 * HOUR, 60)))


@pytest.fixture(scope="module")
def replayed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("replayed")
    POSTS.reverse().write_parquet(folder / "in.parquet")
    wadai.watch(folder / "out", folder / "in.parquet", replay=True, n_jobs=1)
    return folder


def everything_in(folder):
    """Return the files' bytes, with Parquet unpacked."""
    return b"".join(
        pl.read_parquet(path).write_json().encode()
        if path.suffix == ".parquet"
        else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    )


def test_a_replay_leaves_an_ordinary_result_with_its_alerts_stories(replayed):
    result, single = wadai.load(replayed / "out"), wadai.analyze(POSTS, n_jobs=1)
    same = ["onset", "posts", "accounts", "q_value"]
    assert result.stories[same].equals(single.stories[same])
    alerts = logged(replayed / "out")
    assert [(alert["kind"], alert["story"]) for alert in alerts] == [("new", 1), ("new", 2)]
    for alert in alerts:
        story = result.stories.filter(story=alert["story"])
        assert alert["words"].split()[0] in story["words"].item()
        assert datetime.fromisoformat(alert["time"]).utcoffset() == timedelta(0)
    assert not [*(replayed / "out" / "watch" / "journal").iterdir()]


def test_a_story_takes_its_alerts_number_and_no_other_does(tmp_path):
    slow = about("comet tail orbit telescope sky", 30, 5 * 24 * HOUR, 24 * HOUR)
    posts = stream(slow, about(FLOOD, 60, 8 * 24 * HOUR, 20), hours=240, hourly=10)
    result = wadai.watch(tmp_path, plain(posts), replay=True, caution=12, n_jobs=1)
    assert [alert["story"] for alert in logged(tmp_path)] == [1]
    assert result.stories.sort("story")["words"].str.contains("flood").to_list() == [True, False]


def test_a_watchs_own_files_are_not_read_as_posts(replayed):
    assert len(wadai.read_posts(replayed)) == len(POSTS)


def test_alerts_are_a_table(replayed, tmp_path):
    table, none = (AlertLog(folder).table("Asia/Tokyo") for folder in (replayed / "out", tmp_path))
    assert table.schema == none.schema
    for row, alert in zip(table.rows(named=True), logged(replayed / "out"), strict=True):
        assert row == alert | {key: datetime.fromisoformat(alert[key]) for key in ("time", "onset")}


def test_a_second_replay_tells_and_adds_nothing(replayed, tmp_path):
    folder = shutil.copytree(replayed / "out", tmp_path / "out")
    result = wadai.watch(folder, POSTS, replay=True, n_jobs=1)
    assert logged(folder) == logged(replayed / "out")
    assert result.run["counts"]["posts"] == len(POSTS)


def test_forgetting_takes_posts_out_of_the_alerts(replayed, tmp_path):
    folder = shutil.copytree(replayed / "out", tmp_path / "out")
    flood, strike = logged(folder)
    first = strike["sources"][0]["id"]
    users = POSTS.filter(pl.col("id").is_in([s["id"] for s in flood["sources"]]))["user"].to_list()
    wadai.forget(folder, users=users, ids=[first], n_jobs=1)
    emptied, kept = logged(folder)
    assert emptied == flood | {"headline": "", "words": "", "sources": []}
    assert kept["headline"] == kept["words"] != ""
    assert kept["sources"] == strike["sources"][1:]
    assert strike["headline"].encode() not in everything_in(folder)


def test_forgetting_reaches_posts_that_a_killed_watch_had_not_stored(replayed, tmp_path):
    folder = shutil.copytree(replayed / "out", tmp_path / "out")
    late = POSTS.tail(1).with_columns(
        id=pl.lit("late"), user=pl.lit("zebulon"), text=pl.lit("xyzzy")
    )
    entries = journal.Journal(folder)
    standing = entries.resume()
    entries.add(open_stream(late, {"tz": "UTC"}, None, replay=True).poll(1), standing)
    entries.commit(standing)
    assert b"xyzzy" in everything_in(folder)
    assert wadai.forget(folder, users=["zebulon"], n_jobs=1).run["counts"]["erased"] == 1
    assert b"xyzzy" not in everything_in(folder)


def test_a_new_run_replaces_the_alerts_only_if_told_to(replayed, tmp_path):
    folder = shutil.copytree(replayed / "out", tmp_path / "out")
    with pytest.raises(wadai.WadaiError, match="alerts"):
        wadai.analyze(POSTS, folder, n_jobs=1)
    assert wadai.analyze(POSTS, folder, n_jobs=1, replace=True).alerts.is_empty()


def test_history_is_old_news_and_gives_its_stories_numbers(tmp_path):
    old, higher = about(FLOOD, 150, 5 * HOUR, 7 * HOUR), about(FLOOD, 300, 11 * HOUR, 20)
    posts = plain(stream(about(STRIKE, 100, 2 * HOUR, 20), old, higher))
    before = pl.col("time") < posts["time"][0] + timedelta(hours=9)
    wadai.analyze(posts.filter(before), tmp_path, track=["sandbags"], n_jobs=1)
    result = wadai.watch(tmp_path, posts.filter(~before), replay=True, n_jobs=1)
    alerts = sorted(logged(tmp_path), key=lambda alert: bool(alert["track"]))
    assert [(a["kind"], a["track"]) for a in alerts] == [
        ("escalation", None),
        ("escalation", "sandbags"),
    ]
    assert "flood" in result.stories.filter(story=alerts[0]["story"])["words"].item()


def test_themes_from_a_watchs_first_posts_are_fitted_again(tmp_path, monkeypatch):
    for module in (regrowing, routes):
        monkeypatch.setattr(module, "choose_n_themes", lambda n_texts: 2 + n_texts // 700)
    themes = []
    for some in (POSTS[:3], POSTS[3:-20], POSTS[-20:-10], POSTS[-10:]):
        result = wadai.watch(tmp_path, some, replay=True, n_jobs=1)
        themes.append(result.run["settings"]["topics"])
    assert themes == [2, 2, 5, 5]
    assert stored(tmp_path)["id"].equals(POSTS["id"])
    assert result.run["counts"]["read"] == result.run["inputs"][0]["posts"] == len(POSTS)
    assert result.stories.sort("story")["words"].str.contains("flood").to_list() == [True, False]
    assert result.stories["story"].sort().to_list() == [1, 2]


def test_a_codebook_alerts_and_is_measured(tmp_path):
    codebook = {"labour": "walkout, picket", "food": "coffee, toast"}
    result = wadai.watch(tmp_path, POSTS, replay=True, codebook=codebook, n_jobs=1)
    assert [alert["category"] for alert in logged(tmp_path) if alert["category"]] == ["labour"]
    assert {*result.categories["category"]} == {*codebook}
    with pytest.raises(wadai.WadaiError, match="has another codebook"):
        wadai.watch(tmp_path, POSTS, replay=True, codebook={"other": "word"})


def test_keep_drops_old_posts_and_a_stray_date_drops_none(tmp_path, monkeypatch):
    monkeypatch.setattr(arrival, "MOST_POSTS", 500)
    posts = plain(stream(hours=30 * 24, hourly=5))
    days = (pl.col("time") - pl.col("time").min()).dt.total_days()
    stray = posts.tail(1).with_columns(pl.col("time") + timedelta(days=200), id=pl.lit("stray"))
    for some in (
        posts.filter(days < 10),
        posts.filter(days.is_between(10, 11)),
        posts.filter(days > 11),
    ):
        is_last = some["id"][-1] == posts["id"][-1]
        given = pl.concat([some, stray]) if is_last else some
        result = wadai.watch(tmp_path, given, replay=True, keep="5d", n_jobs=1)
        wanted = pl.col("time").is_between(some["time"][-1] - timedelta(days=5), some["time"][-1])
        assert stored(tmp_path)["id"].to_list() == [
            *posts.filter(wanted)["id"],
            *["stray"] * is_last,
        ]
    counts = result.run["counts"]
    assert counts["skipped"] == {"older than --keep": counts["read"] - counts["posts"]}
    assert not result._store.deletions()


def test_a_live_file_with_old_late_future_and_damaged_posts(tmp_path, capsys):
    folder, feed = tmp_path / "out", tmp_path / "posts.jsonl"
    posts = ending_now(about(STRIKE, 40, HOUR, 10), about(FLOOD, 30, 3 * HOUR - 4, 3))
    is_flood = pl.col("text").str.contains_any(FLOOD.split())
    earlier = pl.col("time") < pl.col("time").filter(is_flood).min()
    future = posts.head(1).with_columns(pl.col("time") + timedelta(days=900), id=pl.lit("future"))
    late = ending_now(about("comet tail orbit sky", 40, 2 * HOUR + 20, 3))
    late = late.filter(pl.col("text").str.contains("comet")).with_columns(pl.col("id") + "-late")
    append(feed, posts.filter(earlier))
    with watching(folder, feed, verbose=True) as alerts:
        wait_for(lambda: has_read(folder, feed))
        append(feed, pl.concat([future, late]))
        with feed.open("ab") as file:
            file.write(b'{"id": "torn", "te\n\xff\xfe\n')
        wait_for(lambda: has_read(folder, feed))
        append(feed, posts.filter(~earlier))
        wait_for(lambda: has_read(folder, feed))
    assert [sorted(alert.words.split()) for alert in alerts] == [sorted(FLOOD.split())]
    assert abs(alerts[0].time - datetime.now(UTC)) < timedelta(minutes=5)
    assert len(stored(folder)) == len(posts) + len(late) + 1
    assert stored(folder)["time"].max() <= datetime.now(UTC)
    assert wadai.load(folder).run["counts"]["skipped"] == {"unreadable": 2}
    assert "dated in the future" in capsys.readouterr().err


def test_jetstream_with_a_gap_a_deletion_and_updates_beside_it(tmp_path, monkeypatch):
    monkeypatch.setattr(parameters, "SHORTEST_REST", 0.0)
    posts = ending_now(about(FLOOD, 30, 3 * HOUR - 4, 3)).with_row_index()

    def message(row, operation="create"):
        at = (int(row["time"].timestamp()) * 10**6 - START) // 1000 + row["index"] % 1000
        return event(row["index"], row["text"], operation, at=at) | {
            "did": f"did:plc:{row['user']}"
        }

    rows, deletions = posts.rows(named=True), []

    def behave(visit):
        visit.accept()
        if visit.number == 0:
            return visit.say(*map(message, rows[:100]))
        visit.say(b"nonsense", *map(message, rows[200:]))
        wait_for(lambda: deletions)
        visit.say(*deletions)
        return visit.stall()

    with Service(behave) as service, watching(tmp_path, service.at("/subscribe")) as alerts:
        wait_for(lambda: alerts)
        wait_for((tmp_path / "stories.csv").exists)  # while it is still watching
        first = alerts[0].sources[0].id
        row = rows[int(first.rpartition("/k")[2])] | {"time": datetime.now(UTC)}
        monkeypatch.setattr(parameters, "SHORTEST_REST", 1e9)
        deletions.append(message(row, "delete"))
        wait_for(
            lambda: any(
                b'withdrawn":{"' in p.read_bytes() for p in tmp_path.glob("watch/journal/*.json")
            )
        )
    assert alerts[0].headline == row["text"]
    assert len(stored(tmp_path)) == len(posts) - 101
    assert row["text"].encode() not in everything_in(tmp_path)
    assert first.encode() not in everything_in(tmp_path)
    gaps = pl.read_csv(tmp_path / "gaps.csv", try_parse_dates=True)
    assert len(gaps) == 1
    assert abs(gaps["end"][0] - posts["time"][200]) < timedelta(seconds=2)
    assert any("gaps.csv" in note for note in wadai.load(tmp_path).run["notes"])
    [charted] = wadai.forget(tmp_path, users=[f"did:plc:{rows[0]['user']}"]).run["gaps"]
    assert abs(datetime.fromisoformat(charted[1]) - gaps["end"][0]) < timedelta(seconds=1)


class Killed(BaseException):
    pass


def test_30_kills_lose_and_repeat_nothing(tmp_path, monkeypatch):
    """A kill comes before or after any write, or halfway through a line of alerts.jsonl."""
    monkeypatch.setattr(arrival, "MOST_POSTS", 110)
    names = [f"{a}{b}{c}" for a in ("bal", "cor", "dun") for b in "aeiou" for c in ("ck", "m", "t")]
    events = (about(" ".join(names[5 * n :][:5]), 30, (2 + n) * HOUR, 5) for n in range(9))
    plain(stream(*events)).write_parquet(source := tmp_path / "in.parquet")
    wadai.watch(tmp_path / "calm", source, replay=True, n_jobs=1)
    rng, writes, kills = random.Random(0), [0], 0

    def mortal(function, tear=lambda *given: None):
        def write(*given):
            writes[0] -= 1
            if writes[0] == 0:
                (function if rng.random() < 0.5 else tear)(*given)
                raise Killed
            return function(*given)

        return write

    def tear(log, alerts):
        with log._path.open("ab") as file:
            file.write(b'{"alert":')

    log = alerts_module.AlertLog
    monkeypatch.setattr(journal, "replace_file", mortal(journal.replace_file))
    monkeypatch.setattr(log, "append", mortal(log.append, tear))
    monkeypatch.setattr(loop.Lookout, "warm_up", lambda self: None)
    while True:
        writes[0] = rng.randint(1, 4) if kills < 30 else -1
        try:
            wadai.watch(tmp_path / "killed", source, replay=True, n_jobs=1)
            break
        except Killed:
            kills += 1
    calm, killed = ([a | {"story": 0} for a in logged(tmp_path / n)] for n in ("calm", "killed"))
    assert kills == 30
    assert len(calm) == 9
    assert killed == calm
    assert stored(tmp_path / "killed")["id"].equals(stored(tmp_path / "calm")["id"])
    assert wadai.load(tmp_path / "killed").run["counts"]["skipped"] == {}


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_the_command_prints_alerts_is_alone_and_stores_when_stopped(tmp_path):
    posts = ending_now(about(FLOOD + " \x1b[2Jclear", 30, 3 * HOUR - 4, 3))
    command = [sys.executable, "-m", "wadai", "watch", tmp_path, "-", "--jobs", "1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(posts.write_ndjson().encode())
        process.stdin.flush()
        assert b"New: story 1" in process.stdout.readline()
        with pytest.raises(wadai.WadaiError, match="Another wadai is watching"):
            wadai.watch(tmp_path, POSTS, replay=True)
        time.sleep(0.2)
        process.send_signal(signal.SIGTERM)
        assert b"\x1b" not in process.stdout.read()
        assert process.wait() == 0
    assert len(stored(tmp_path)) == len(posts)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "soon"}, "--keep cannot be"),
        ({"caution": -1}, "--caution cannot be"),
        ({"track": ["(flood"]}, "flood"),
        ({"notify": "nothing://secret"}, "Address 1 of --notify is not"),
        ({}, "There is no file"),
    ],
)
def test_mistakes_are_refused_and_leave_no_trace(tmp_path, options, message):
    with pytest.raises(wadai.WadaiError, match=message) as error:
        wadai.watch(tmp_path / "out", tmp_path / "missing.jsonl", **options)
    assert "secret" not in str(error.value)
    assert not (tmp_path / "out").exists()


def test_a_strangers_file_is_left_alone(tmp_path):
    (tmp_path / "alerts.jsonl").write_text(json.dumps("mine"))
    with pytest.raises(wadai.WadaiError, match="was not written by wadai"):
        wadai.watch(tmp_path, POSTS, replay=True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['"mine"']


def test_a_run_loads_no_source_of_a_watch():
    unneeded = {"websockets", "wadai.read.streams.files", "wadai.read.streams.replay"}
    script = f"import sys, wadai; wadai.analyze; print(*{unneeded} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""
