"""What is news and what is not, on planted streams."""

from datetime import timedelta

import msgspec
import numpy as np
import polars as pl
import pytest
from live.watch_helpers import FLOOD, HOUR, STRIKE, about, lookout, minute, see, stream
from xxhash import xxh3_64_intdigest

from wadai.live import parameters, rises
from wadai.live.desk import Desk
from wadai.live.lookout import MICROSECONDS
from wadai.text.query.syntax import parse_subject


def kinds(alerts):
    return [(alert.kind, alert.story) for alert in alerts]


def test_a_story_is_told_once_and_early(tmp_path):
    posts = stream(about(FLOOD, 600, 6 * HOUR, 5 * HOUR))
    [alert] = see(lookout(tmp_path), posts)
    own = posts.filter(pl.col("text").str.contains_any(FLOOD.split()))
    assert (alert.kind, alert.story, alert.alert) == ("new", 1, 1)
    assert own["time"][3] <= alert.time <= own["time"][14]
    assert alert.onset <= own["time"][1]
    assert sorted(alert.words.split()) == sorted(FLOOD.split())
    so_far = own.filter(pl.col("time").is_between(alert.onset, alert.time))
    assert alert.posts == alert.accounts == len(so_far)
    assert alert.headline == own.filter(id=alert.sources[0].id)["text"].item()


def test_an_upgrade_of_polars_repeats_no_alert(tmp_path, monkeypatch):
    posts = stream(about(FLOOD, 600, 6 * HOUR, 5 * HOUR))
    early, late = posts[: 2 * len(posts) // 3], posts[2 * len(posts) // 3 :]
    before, after = lookout(tmp_path / "before"), lookout(tmp_path / "after")
    assert len(see(before, early)) == 1
    old_hash = pl.Series.hash
    monkeypatch.setattr(pl.Series, "hash", lambda series: old_hash(series, seed=1))
    see(after, early)  # fills its memory, as a restart does
    after.desk = msgspec.json.decode(msgspec.json.encode(before.desk), type=Desk)
    assert see(after, late) == []
    assert xxh3_64_intdigest(b"flood") in after.desk.risen


def test_japanese(tmp_path):
    quake = about("地震 津波 震源 避難 停電", 40, 6 * HOUR, 10)
    [alert] = see(lookout(tmp_path), stream(quake.with_columns(pl.col("text") + "です")))
    assert {"地震", "津波"} <= {*alert.words.split()}


def test_a_tables_own_tokens_are_the_words(tmp_path):
    posts = stream(about(FLOOD, 40, 6 * HOUR, 10))
    tokens = pl.col("text").str.to_uppercase().str.split(" ")
    [alert] = see(lookout(tmp_path), posts.with_columns(tokens=tokens))
    assert "FLOOD" in alert.words.split()


def test_an_open_story_escalates_and_hides_no_other(tmp_path):
    slow, fast = about(FLOOD, 150, 5 * HOUR, 7 * HOUR), about(FLOOD, 400, 10 * HOUR, 30)
    alerts = see(lookout(tmp_path), stream(slow, about(STRIKE, 40, 8 * HOUR, 20), fast))
    assert kinds(alerts) == [("new", 1), ("new", 2), ("escalation", 1)]
    assert 10 * HOUR < minute(alerts[2].time) < 10 * HOUR + 10


def test_a_new_word_is_a_turn_in_its_story(tmp_path):
    turn = about("flood levee breach helicopter rooftop rescue", 40, 33 * HOUR, 8)
    alerts = see(lookout(tmp_path), stream(about(FLOOD, 200, 30 * HOUR, 6 * HOUR), turn, hours=36))
    assert kinds(alerts) == [("new", 1), ("escalation", 1)]
    assert alerts[1].words.split()[0] in ("breach", "helicopter", "rooftop", "rescue")


def test_yesterdays_story_is_old_news_but_last_weeks_subject_is_not(tmp_path):
    day = 24 * HOUR
    floods = [about(FLOOD, 30, start, 30) for start in (5 * day, 12.3 * day)]
    lull = about(FLOOD, 150, 5 * day, day)
    alerts = see(lookout(tmp_path), stream(*floods, lull, hours=13 * 24, hourly=10))
    assert kinds(alerts) == [("new", 1), ("new", 2)]


def test_a_daily_habit_is_no_news(tmp_path):
    shows = [about(STRIKE, 30, (24 * day + 20) * HOUR, 20) for day in range(20)]
    alerts = see(lookout(tmp_path), stream(*shows, hours=20 * 24, hourly=10))
    assert max(minute(alert.time) for alert in alerts) < 3 * 24 * HOUR


@pytest.mark.parametrize("seed", range(2))
def test_steady_and_shuffled_streams_give_nothing(tmp_path, seed):
    posts = stream(about(FLOOD, 300, 30 * HOUR, 60), hours=6 * 24, hourly=40, seed=seed)
    assert (
        see(lookout(tmp_path), posts.with_columns(pl.col("time").shuffle(seed)).sort("time")) == []
    )


@pytest.mark.parametrize("kind", ["one account", "copies", "serial numbers", "a thread"])
def test_what_is_not_many_people_telling(tmp_path, kind):
    posts = about(FLOOD, 15, 6 * HOUR, 3)
    posts = {
        "one account": posts.with_columns(user=pl.lit("ann")),
        "copies": posts.with_columns(text=pl.lit(FLOOD)),
        "serial numbers": posts.with_columns(text=pl.format(FLOOD + " no{}x", pl.row_index())),
        "a thread": posts.with_columns(reply_to=pl.lit("post-1")),
    }[kind]
    assert see(lookout(tmp_path), stream(posts)) == []


def test_a_text_that_very_many_copy_is_news(tmp_path):
    copies = about(FLOOD, 600, 6 * HOUR, 5).with_columns(text=pl.lit(FLOOD))
    [alert] = see(lookout(tmp_path), stream(copies))
    assert alert.headline == FLOOD
    assert alert.posts > 50


def test_repeats_and_late_posts_count_for_nothing(tmp_path):
    posts = stream(about(FLOOD, 40, 6 * HOUR, 10))
    is_flood = pl.col("text").str.contains_any(FLOOD.split())
    watcher = lookout(tmp_path)
    assert see(watcher, posts.filter(~is_flood)) == []
    assert see(watcher, posts.filter(is_flood)) == []
    assert watcher.memory.unseen(posts.filter(~is_flood)).is_empty()


def test_deleted_posts_are_no_evidence(tmp_path):
    posts, watcher = stream(about(FLOOD, 7, 6 * HOUR, 2)), lookout(tmp_path / "a")
    [alert] = see(lookout(tmp_path / "b"), posts)
    assert see(watcher, posts.filter(pl.col("time") < alert.time)) == []
    watcher.memory.withdraw([source.id for source in alert.sources], [])
    assert see(watcher, posts.filter(pl.col("time") >= alert.time)) == []


def test_caution_trades_speed_against_number(tmp_path):
    posts = stream(about(FLOOD, 100, 6 * HOUR, 60), about(STRIKE, 7, 9 * HOUR, 4))
    eager, wary = (see(lookout(tmp_path / str(c), caution=c), posts) for c in (2, 12))
    assert (len(eager), len(wary)) == (2, 1)
    assert eager[0].time < wary[0].time


def test_a_subject_alerts_though_none_of_its_words_would(tmp_path):
    names = [f"{a}{b}ton" for a in "bcdfg" for b in "aeiou"]
    posts = about(FLOOD, 25, 6 * HOUR, 10).with_columns(text=pl.Series(names))
    subjects = {
        ("track", "coffee"): parse_subject("coffee"),
        ("category", "towns"): parse_subject(" OR ".join(names)),
    }
    [alert] = see(lookout(tmp_path, subjects), stream(posts))
    assert (alert.kind, alert.category, alert.track, alert.story) == ("new", "towns", None, None)
    assert alert.headline in names


@pytest.fixture(scope="module")
def eventful():
    events = (
        about(
            f"{FLOOD if n % 2 else STRIKE} town{'abcdef'[n]}", 20 + 30 * n, 20 * HOUR * n + 99, 40
        )
        for n in range(6)
    )
    return stream(
        *events, about("comet tail orbit night", 30, 4.4 * 24 * HOUR, 9), hours=120, hourly=30
    )


def test_no_alert_depends_on_a_later_post(tmp_path, eventful):
    whole = see(lookout(tmp_path / "whole"), eventful)
    assert len(whole) >= 4
    for alert in whole:
        cut = see(
            lookout(tmp_path / str(alert.alert)), eventful.filter(pl.col("time") <= alert.time)
        )
        assert cut == whole[: alert.alert]


def test_no_chance_depends_on_a_later_post(tmp_path, eventful):
    def chances(name, posts):
        memory = lookout(tmp_path / name).memory
        posts = memory.unseen(posts.with_columns(clock=MICROSECONDS))
        recent = memory.add(posts, np.zeros((0, len(posts)), bool))
        return rises.find_rises(recent, recent.index(recent.words), -99)

    whole = chances("whole", eventful)
    for hours in (3, 43, 83):
        cut = chances(
            str(hours),
            eventful.filter(pl.col("time") < eventful["time"][0] + timedelta(hours=hours)),
        )
        assert cut.log_p.tolist() == whole.log_p[: len(cut.log_p)].tolist() != []


def test_alerts_do_not_depend_on_how_posts_arrive(tmp_path, eventful):
    assert see(lookout(tmp_path / "a"), eventful, 401) == see(lookout(tmp_path / "b"), eventful)


def test_windows_count_accounts_as_the_slow_way_does(tmp_path):
    posts = about(FLOOD, 300, 0, 60, users=[*map(str, range(30)), None]).sort("minute")
    posts = stream(posts.cast({"user": pl.String}), hours=1, hourly=100)
    memory = lookout(tmp_path).memory
    for some in posts.with_columns(clock=MICROSECONDS).iter_slices(200):
        recent = memory.add(memory.unseen(some), np.zeros((0, len(some)), bool))
    index, time = recent.index(recent.words), recent.time
    starts = np.searchsorted(time, time[recent.fresh :] - 300e6, "right")
    words, out = np.arange(len(recent.words.strings)), np.empty((4, len(index.words)), np.int32)
    n = rises._slide(index, words, recent.fresh, starts, 4, out)

    def accounts(places):
        return len({index.author[p] if index.author[p] >= 0 else -1 - p for p in places})

    expected = []
    for word in words:
        uses = index.places[index.word_starts[word] : index.word_starts[word + 1]]
        for place in uses[uses >= recent.fresh]:
            window = uses[(uses >= starts[place - recent.fresh]) & (uses <= place)]
            if accounts(window) >= 4 and accounts(window) > accounts(window[:-1]):
                expected.append([word, window[0], place, accounts(window)])
    assert out[:, :n].T.tolist() == expected != []


def test_memory_is_bounded_and_a_sample_still_knows_the_usual(tmp_path, monkeypatch):
    monkeypatch.setattr(parameters, "WHOLE", 500)
    monkeypatch.setattr(parameters, "SAMPLED", 1000)
    posts = stream(about(FLOOD, 60, 38 * 24 * HOUR, 30), hours=40 * 24, hourly=10)
    rare = pl.row_index().cast(pl.String).str.replace_many([*"0123456789"], [*"bcdfghjklm"])
    watcher = lookout(tmp_path)
    alerts = see(watcher, posts.with_columns(pl.col("text") + " zo" + rare), 800)
    assert kinds(alerts) == [("new", 1)]
    memory = watcher.memory
    assert len(memory.ids) <= 500 + 800
    assert len(memory._sayings) <= 1500 + 800
    assert len(memory._words.strings) < 2400
