from datetime import timedelta

import polars as pl
import pytest
from invented import FLOOD, MONDAY, STRIKE, THEMES, day_of, posts_about, stream

import wadai
from wadai.synthetic import generate


def spans(result):
    return sorted(
        (day_of(b["start"]), day_of(b["end"]), b["posts"]) for b in result.bursts.to_dicts()
    )


def test_the_demo_events_are_found_and_counted_in_both_languages():
    demo = generate()
    result = wadai.analyze(demo.posts.select("id", "time", "user", "text"))
    assert len(result.bursts) == len(demo.events)
    for event in demo.events.to_dicts():
        [burst] = result.bursts.filter(pl.col("words").str.contains(event["words"][0])).to_dicts()
        assert burst["posts"] == pytest.approx(event["posts"], rel=0.05)
        assert burst["start"].date() == event["start"].date()
        assert burst["q_value"] < 0.05


def test_a_story_of_several_days_is_one_topic_and_one_burst():
    days = [posts_about(FLOOD, n, day) for day, n in ((14, 60), (15, 200), (16, 40), (17, 8))]
    result = wadai.analyze(stream(*days))
    assert spans(result) == [(14, 17, 308)]
    [burst] = result.bursts.to_dicts()
    assert (day_of(burst["peak"]), burst["hashtags"], burst["kind"]) == (15, "floodwatch", "event")
    assert set(burst["words"].split()) == set(FLOOD.split())
    posts = result.burst_posts(1)
    assert (len(posts), posts["user"].n_unique()) == (308, burst["accounts"])
    assert posts["id"][0] == burst["first_post"]
    assert result.topics.filter(kind="event")["words"].to_list() == [burst["words"]]


def test_a_small_event_is_not_swallowed_by_a_large_one():
    result = wadai.analyze(stream(posts_about(FLOOD, 2000, 14), posts_about(STRIKE, 20, 14)))
    assert spans(result) == [(14, 14, 20), (14, 14, 2000)]
    assert result.bursts["posts"].to_list() == [2000, 20]


def test_the_sides_of_a_sudden_story_are_one_burst():
    asides = ["late", "taxi", "office", "stranded", "queue"]
    sides = [
        posts_about(words, 150, 14.3, days=0.1).with_columns(
            pl.col("text") + " " + pl.Series(asides * 30)
        )
        for words in (
            "express halted overhead wire fault",
            "replacement buses shuttle crowds depot",
        )
    ]
    unrelated = posts_about(STRIKE, 60, 14.3, days=0.1)
    assert wadai.analyze(stream(*sides, unrelated)).bursts["posts"].to_list() == [300, 60]


def test_the_first_post_names_the_story_and_the_label_keeps_its_name_whole():
    grief = "prayers family thoughts mourning condolences sorrow"
    usual = posts_about(grief, 100, 0, days=28).filter(pl.col("time").dt.day() != 17)
    early = posts_about(grief, 3, 14, days=0.1).with_columns(text=pl.lit(grief))
    news = posts_about(grief, 200, 14.5, days=0.4).with_columns(
        text="Ferry Aurora: " + pl.col("text")
    )
    result = wadai.analyze(stream(usual, early, news))
    assert result.examples.filter(rank=1, role="first")["time"].item() == news["time"].min()
    assert result.bursts["label"][0].startswith("ferry aurora, ")


def test_an_event_on_the_first_day_is_found():
    assert spans(wadai.analyze(stream(posts_about(FLOOD, 50, 0)))) == [(0, 0, 50)]


def test_an_event_is_timed_in_the_bins_asked_for():
    posts = stream(posts_about(FLOOD, 60, 14.5, days=1 / 8))
    [burst] = wadai.analyze(posts, bin="1h").bursts.to_dicts()
    assert burst["start"] == MONDAY + timedelta(days=14, hours=12)
    assert burst["end"] == MONDAY + timedelta(days=14, hours=15, seconds=-1)
    assert spans(wadai.analyze(posts, bin="1w")) == [(14, 20, 60)]


def test_wide_bins_do_not_dilute_an_events_ratio():
    posts = stream(posts_about(THEMES[1], 200, 20), daily=50)
    daily, monthly = (wadai.analyze(posts, bin=size).bursts for size in ("1d", "1mo"))
    assert monthly["ratio"].item() == pytest.approx(daily["ratio"].item(), rel=0.01)
    assert monthly["ratio"].item() > 3


def test_a_rise_of_everything_is_noted():
    surge = [posts_about(words, 200, 20) for words in THEMES]
    [note] = wadai.analyze(stream(*surge)).run["notes"]
    assert note.startswith("From 2025-03-23")
    assert wadai.analyze(stream(posts_about(FLOOD, 1000, 20))).run["notes"] == []


QUIET = {
    "nothing": lambda: stream(),
    "one account, one text": lambda: stream(
        posts_about(FLOOD, 300, 14, users=["loud"]).with_columns(text=pl.lit(FLOOD))
    ),
    "one account on a theme": lambda: stream(posts_about(THEMES[0], 300, 14, users=["loud"])),
    "doubled weekends": lambda: stream(
        *(posts_about(THEMES[2], 200, day, days=2) for day in (5, 12, 19, 26)), daily=500
    ),
    "an empty day": lambda: stream(daily=500).filter(pl.col("time").dt.day() != 17),
    "shuffled times": lambda: (
        stream(posts_about(FLOOD, 300, 14))
        .with_columns(pl.col("time").shuffle(0))
        .filter(pl.col("time").dt.day() != 17)
    ),
    "every Monday": lambda: stream(*(posts_about(FLOOD, 50, day) for day in (0, 7, 14, 21))),
    "a partial last day": lambda: stream().filter(pl.col("time") < MONDAY + timedelta(days=27.1)),
    "tied times": lambda: stream().with_columns(time=MONDAY),
}


@pytest.mark.parametrize("case", QUIET)
def test_no_burst(case):
    assert wadai.analyze(QUIET[case]()).bursts.is_empty()


def test_ordinary_reposting_makes_no_burst():
    posts = generate(100_000, days=7, japanese=0, n_events=0).posts
    assert posts["text"].str.starts_with("RT @").mean() > 0.3
    assert wadai.analyze(posts.select("id", "time", "user", "text")).bursts.is_empty()


def test_a_theme_that_falls_at_the_only_weekend_did_not_burst_before_it():
    posts = generate(2_000_000, days=7, japanese=0, n_events=0).posts
    result = wadai.analyze(posts.select("time", "user", "text"), tz="Asia/Tokyo", events=False)
    assert result.topics["words"].str.contains("train").any()
    assert result.bursts.filter(pl.col("start") == result.totals["time"][0]).is_empty()


def test_a_chance_word_does_not_grow_into_the_theme_around_it():
    busier = posts_about(STRIKE, 28 * 150, 0, days=28), posts_about(STRIKE, 150, 20)
    rare = posts_about(STRIKE, 12, 20).with_columns(pl.col("text") + " offside")
    bursts = wadai.analyze(stream(*busier, rare, daily=2000)).bursts
    assert bursts.filter(kind="event")["posts"].sum() <= 40


def test_copies_are_flagged_ranked_low_and_give_distinct_examples():
    copies = posts_about(FLOOD, 150, 14).with_columns(text=pl.lit(f"RT @someone: {FLOOD}"))
    posts = stream(copies, posts_about(FLOOD, 3, 14), posts_about(STRIKE, 60, 20))
    result = wadai.analyze(posts)
    assert result.bursts["posts"].to_list() == [60, 153]
    assert result.bursts["copied_share"][1] > 0.95
    examples = result.examples.filter(rank=2, role="example")
    assert examples["text"].n_unique() == len(examples) >= 3
    assert all(
        text in posts.filter(id=id)["text"][0] for id, text in examples.select("id", "text").rows()
    )


def test_a_burst_on_the_same_date_last_year_recurs_and_ranks_below_news():
    feast = [posts_about(FLOOD, 60, day) for day in (30, 395)]
    bursts = wadai.analyze(stream(*feast, posts_about(STRIKE, 50, 200), days=420, daily=30)).bursts
    assert bursts["recurs"].to_list() == [None, "yearly", "yearly"]


def test_a_burst_every_monday_recurs_under_a_detector_that_knows_no_habits():
    posts = stream(*(posts_about(FLOOD, 150, day) for day in (7, 14, 21)))
    bursts = wadai.analyze(posts, detector="kleinberg", events=False, topics=6).bursts
    assert (
        bursts.filter(pl.col("words").str.contains("flood"))["recurs"].to_list() == ["weekly"] * 3
    )


def test_a_theme_that_swells_is_a_burst():
    [burst] = wadai.analyze(stream(posts_about(THEMES[1], 120, 20), daily=500)).bursts.to_dicts()
    assert (day_of(burst["start"]), day_of(burst["end"])) == (20, 20)
    assert burst["expected"] == pytest.approx(100, rel=0.3)
    assert set(burst["words"].split()) == set(THEMES[1].split())


def test_tracked_words_get_series_and_bursts():
    posts = stream(posts_about(FLOOD, 90, 14))
    result = wadai.analyze(posts, track=["Coffee", "#floodwatch", "absent"])
    totals = dict(result.tracked.group_by("word").agg(pl.sum("posts")).rows())
    held = {word: posts["text"].str.contains(word.lower()).sum() for word in totals}
    assert totals == held
    [burst] = result.tracked_bursts.to_dicts()
    assert (burst["word"], day_of(burst["start"]), burst["posts"]) == (
        "#floodwatch",
        14,
        held["#floodwatch"],
    )
