"""Whole runs on streams whose stories are known."""

from dataclasses import replace
from datetime import timedelta
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from stories.planted import (
    COMET,
    FLOOD,
    START,
    STRIKE,
    about,
    chatter,
    day_of,
    decaying,
    evenly,
    frame,
    steady_topics,
    story,
    stream,
)

import wadai
from wadai.core import parameters
from wadai.core.bins import DAY
from wadai.stories.news import News


def run(*parts, **options):
    return wadai.analyze(stream(*parts), n_jobs=1, **{"topics": 5} | options)


@pytest.fixture(scope="module")
def posts():
    usual = frame(["the flood insurance bill is due"] * 80, evenly(80, 0, 40), range(80))
    usual = usual.with_columns(text=pl.format("{} {}", "text", chatter(1, 80, seed=9)["text"]))
    turn = story("dam burst collapse engineer crack flood", decaying(60, 21.6, 0.01), seed=5)
    flood = story(FLOOD, decaying(900, 20.4, 1))
    return stream(chatter(40, 300), usual, flood, turn, story(COMET, decaying(40, 31.5, 0.2)))


@pytest.fixture(scope="module")
def result(posts):
    return wadai.analyze(posts, n_jobs=1, topics=5)


def test_a_story_has_its_onset_size_and_half_life(result):
    flood = about(result.stories, "flood")
    assert (flood["rank"], len(result.stories)) == (1, 2)
    assert day_of(flood["onset"]) == pytest.approx(20.4, abs=0.02)
    assert flood["posts"] == pytest.approx(960, rel=0.05)
    assert 14 < flood["half_life_hours"] < 30
    assert 24 < day_of(flood["end"]) < 30
    assert not flood["ongoing"]


def test_its_numbers_survive_a_recount(result, posts):
    flood, time = about(result.stories, "flood"), pl.col("time")
    matching = wadai.read_posts(posts, query=flood["query"])
    during = matching.filter(time >= flood["onset"], time < flood["end"] + timedelta(seconds=1))
    assert flood["query_posts"] == len(during)
    days = (flood["end"].date() - flood["onset"].date()).days + 1
    a_day_before = len(matching.filter(time < flood["onset"])) / 20.4
    assert flood["ratio"] == pytest.approx(len(during) / days / a_day_before, rel=0.15)
    own = result.story_posts(flood["story"])
    assert (len(own), own["user"].n_unique()) == (flood["posts"], flood["accounts"])
    assert own["id"][0] == flood["first_post"]
    assert flood["headline"] in own["text"]


def test_a_chart_counts_the_posts_and_shows_the_earlier_level(result):
    flood = about(result.stories, "flood")
    series = result.story_series.filter(story=flood["story"])
    date = pl.col("time").dt.date()
    during = series.filter(date.is_between(flood["onset"].date(), flood["end"].date()))
    before = series.filter(date < flood["onset"].date())
    assert during["posts"].sum() == flood["posts"]
    assert before["posts"].mean() == pytest.approx(2, abs=0.8)
    assert before["expected"].mean() == pytest.approx(2, abs=0.8)


def test_a_turn_is_a_moment_of_its_story(result):
    turn = about(result.moments, "dam")
    assert turn["story"] == about(result.stories, "flood")["story"]
    assert day_of(turn["onset"]) == pytest.approx(21.6, abs=0.003)


def test_bursts_and_moments_lie_within_stories(result):
    posts = result.posts.collect()
    for label, table, key in ("burst", result.bursts, "rank"), ("moment", result.moments, "moment"):
        found = posts.drop_nulls(label).group_by(label, "story").len().sort(label)
        assert found.rows() == table.sort(key).select(key, "story", "posts").rows()
    firsts = result.examples.drop_nulls("rank").group_by("rank").agg(pl.col("time").arg_min())
    assert firsts["time"].max() == 0  # no example is older than the first post


def test_a_theme_includes_its_stories(result):
    totals = result.theme_series.select(pl.sum("posts") + pl.sum("story_posts")).item()
    assert totals == result.run["counts"]["posts"] - result.run["counts"]["unassigned"]
    flood = about(result.stories, "flood")
    own = result.theme_series.filter(theme=flood["theme"])
    assert own.sort("story_posts")["time"][-1] == flood["peak"]


def test_updates_give_the_single_runs_stories_under_the_same_ids(posts, result, tmp_path):
    cuts = [posts["time"][0] + timedelta(days=days) for days in (-1, 1 / 24, 20.6, 22, 32, 41)]
    parts = [posts.filter(pl.col("time").is_between(a, b, "left")) for a, b in pairwise(cuts)]
    wadai.analyze(parts[0], tmp_path, topics=5, n_jobs=1, bin="1d")
    steps = [wadai.update(tmp_path, part, n_jobs=1).stories for part in parts[1:]]
    floods = [about(step, "flood") for step in steps]
    assert len({flood["story"] for flood in floods}) == 1
    assert [flood["new"] for flood in floods] == [True, False, False, False]
    assert floods[0]["ongoing"]
    assert steps[-1]["posts"].to_list() == result.stories["posts"].to_list()


def test_what_ended_before_the_added_posts_is_not_new(posts, tmp_path, monkeypatch):
    with monkeypatch.context() as blind:
        blind.setattr("wadai.job.flow._find_news", lambda *_: News.none(len(posts) - 50))
        wadai.analyze(posts.head(-50), tmp_path, topics=5, n_jobs=1)
    result = wadai.update(tmp_path, posts.tail(50), n_jobs=1)
    assert result.stories["new"].to_list() == [False, False]
    assert result.new_bursts.is_empty()


@pytest.mark.parametrize(("dispersion", "days"), [(0.02, 60), (0.3, 60), (0.3, 7)])
def test_steady_topics_are_no_stories(dispersion, days):
    assert len(run(steady_topics(dispersion, days)).stories) <= 2


def test_that_takes_their_dispersion(monkeypatch):
    monkeypatch.setattr(
        "wadai.detect.baseline._shrink", lambda own, _: np.array([0 * own[0], own[0] * 0 + 1e6])
    )
    assert len(run(steady_topics(0.3, 60, mean=30)).stories) > 2


@pytest.mark.parametrize(
    "parts",
    [
        [chatter(5, 1600, since=20), chatter(1, 1)],
        [chatter(7, 600), chatter(7, 600, seed=1, since=67)],
    ],
    ids=["a lone early post", "a long gap"],
)
def test_empty_time_is_no_evidence(parts):
    result = run(*parts, track=[parts[0]["text"][0].split()[0]])
    assert (len(result.bursts), len(result.tracked_bursts)) == (0, 0)


def test_false_discoveries_are_controlled(monkeypatch):
    posts = chatter(20, 600)
    assert len(run(posts).stories) == 0
    monkeypatch.setattr("wadai.stories.waves.q_values", lambda log_p, n: np.zeros(len(log_p)))
    assert len(run(posts).stories) > 2


def test_a_new_subject_that_stays_is_one_ongoing_story():
    parts = chatter(30), story(STRIKE, evenly(3000, 10, 30))
    for extra in [], [chatter(1, 1, since=230)]:
        (found,) = run(*parts, *extra).stories.rows(named=True)
        assert found["ongoing"]
        assert found["posts"] == pytest.approx(3000, rel=0.02)


def test_a_long_story_is_not_swallowed_by_its_baseline():
    strike = about(run(chatter(90), story(STRIKE, evenly(3000, 30, 60))).stories, "strike")
    assert (day_of(strike["onset"]), day_of(strike["end"])) == pytest.approx((30, 60), abs=0.2)
    assert strike["posts"] == pytest.approx(3000, rel=0.02)


def test_a_large_story_hides_no_later_one_like_it():
    second = story("flood valley bridge mudslide village storm", decaying(60, 32.3, 0.2), seed=7)
    stories = run(chatter(45), story(FLOOD, decaying(2000, 20.3, 0.5)), second).stories
    assert stories["posts"].to_list()[:2] == pytest.approx([2000, 60], rel=0.1)


def test_a_few_earlier_posts_hide_no_story():
    parts = (
        chatter(14, 20),
        story(FLOOD, evenly(4, 3, 3.5)),
        story(FLOOD, evenly(40, 10, 11), seed=6),
    )
    assert run(*parts).stories["posts"][0] == pytest.approx(40, abs=4)


def test_a_small_story_hides_no_large_one_that_shares_a_word():
    usual, rise = story(STRIKE, evenly(1200, 0, 30)), story(STRIKE, evenly(614, 20, 21), seed=8)
    parts = chatter(30), usual, rise, story(COMET + " ballot", evenly(12, 20.2, 20.7))
    assert len(run(*parts).bursts) == 2
    (large,) = run(*parts, min_burst_posts=100).bursts.rows(named=True)
    assert large["posts"] > 500


def test_what_a_story_leaves_over_is_no_burst_of_a_theme(monkeypatch):
    # The story's first day is its burst. The rest of it, and a rise of its own, go to a theme.
    monkeypatch.setattr(
        "wadai.job.flow.News.of",
        lambda found, posts: replace(
            News.none(len(posts.place)),
            story=np.where(abs(posts.corpus.time - START - 20.5 * DAY) < DAY / 2, 0, -1),
        ),
    )
    rises = (story(STRIKE, evenly(300, day, day + 1), seed=day) for day in (20, 25))
    strikes = pl.concat([story(STRIKE, evenly(900, 0, 30)), *rises])
    unmixed = pl.col("text").str.split(" ").list.head(4).list.join(" ")
    bursts = run(chatter(30), strikes.with_columns(unmixed), topics=11).bursts
    assert {day_of(start) for start in bursts["start"]} == {25}


def test_dates_without_times_get_daily_bins():
    result = run(chatter(4, 2000).with_columns(pl.col("time").dt.truncate("1d")))
    assert (result.run["settings"]["bin"], len(result.bursts)) == ("1d", 0)


def test_a_rise_of_the_whole_stream_is_a_story():
    (rise,) = run(chatter(30), chatter(2, 1500, seed=4, since=20)).stories.rows(named=True)
    assert rise["posts"] == pytest.approx(3300, rel=0.05)
    assert rise["ratio"] == pytest.approx(11, rel=0.35)


@pytest.mark.parametrize("accounts", [1, 3])
def test_a_few_accounts_are_judged_by_their_posts(accounts):
    flood = story(FLOOD, evenly(295, 20, 21), accounts=accounts)
    result = run(chatter(30, accounts=accounts), flood)
    assert about(result.stories, "flood")["posts"] == pytest.approx(295, rel=0.03)


def test_one_account_among_many_makes_no_story():
    assert len(run(chatter(30), story(FLOOD, evenly(295, 20, 21), accounts=1)).stories) == 0


def test_a_burst_of_reposts_is_described_by_their_text():
    random, text = np.random.default_rng(0), "comet will graze the moon tonight, says observatory"
    originals = chatter(20, 100)
    later = pl.col("time") + pl.duration(minutes=pl.Series(random.integers(1, 200, 18_000)))
    reposts = originals[random.integers(2000, size=18_000)].with_columns(later, is_repost=True)
    reposts = reposts.with_columns(user=chatter(1, 18_000)["user"])
    viral = frame([text] * 1281, decaying(1281, 14.3, 0.05), range(1281))
    viral = viral.with_columns(is_repost=pl.col("time") > pl.col("time").min())
    result = run(originals, reposts, viral, story(COMET, decaying(61, 14.35, 0.1)))
    top = result.bursts.row(0, named=True)
    assert {"comet", "graze", "moon"} <= set(top["words"].split()[:6])
    assert (top["headline"], result.burst_posts(1)["text"][0]) == (text, text)
    assert top["first_post"] == result.burst_posts(1)["id"][0]


def test_a_quarrel_in_one_thread_ranks_below_news():
    quarrel = story("idiot moron clown liar fool troll", evenly(90, 12.2, 12.4))
    quarrel = quarrel.with_columns(text="@someone " + pl.col("text"))
    stories = run(chatter(20), quarrel, story(COMET, decaying(40, 15.5, 0.2))).stories
    assert about(stories, "comet")["rank"] < about(stories, "idiot")["rank"]


def test_neighbouring_holidays_stay_apart():
    feasts = ["harvestday turkey pie", "midwinter candle carol"]
    parts = [
        story(f"{words} family happy wish", decaying(300, day, 0.2), seed=day)
        for words, day in zip(feasts, (20, 22), strict=True)
    ]
    usual = story("family happy wish weekend friend", evenly(900, 0, 30))
    assert len(run(chatter(30), usual, *parts).stories) == 2


def test_stories_are_found_beside_hashtag_lda():
    posts = stream(chatter(20, 200), story(FLOOD, decaying(200, 12.4, 0.3)))
    tag = pl.col("text").str.extract(r"(\w+)$").str.head(1)
    posts = posts.with_columns(text=pl.format("{} #tag{}", "text", tag))
    result = wadai.analyze(posts, model="hashtag-lda", topics=5, n_jobs=1)
    assert about(result.stories, "flood")["posts"] == pytest.approx(200, rel=0.05)
    assert result.volumes["volume"].sum() == pytest.approx(len(posts))


def test_there_are_at_most_thirty_parameters():
    assert len([name for name in vars(parameters) if name.isupper()]) <= 30


def test_a_common_word_neither_hides_a_rise_nor_dates_its_start(monkeypatch):
    usual = chatter(40, 1.5, seed=9).with_columns(text=pl.format("court {}", "text"))
    early = frame(["court " + usual["text"][0]], [29.98], [7])
    named = story("judgename " + COMET, decaying(300, 30, 0.3))
    unnamed = story("court " + COMET, decaying(120, 30.02, 0.3), seed=6)
    rest = frame(
        ("court" if i % 2 else "judgename" for i in range(80)), decaying(80, 30.03, 0.3), range(80)
    )
    rest = rest.with_columns(text=pl.format("{} {}", "text", chatter(1, 80, seed=4)["text"]))
    found = run(chatter(40), usual, early, named, unnamed, rest).stories.row(0, named=True)
    assert "court" not in found["query"].split(" OR ")
    assert found["ratio"] > 1000
    assert day_of(found["onset"]) == pytest.approx(30, abs=0.005)


def test_a_story_that_swells_slowly_begins_with_its_first_posts():
    rising = [evenly(13 + i, 40 + 3 * i, 43 + 3 * i, seed=i) for i in range(6)]
    days = np.concatenate([*rising, decaying(500, 58, 0.7)])
    result = run(chatter(65), story(STRIKE, evenly(40, 0, 40), seed=4), story(STRIKE, days))
    assert day_of(about(result.stories, "strike")["onset"]) == pytest.approx(40, abs=2)


def test_a_story_that_begins_with_the_collection_is_found_and_has_no_ratio():
    posts = chatter(2, 2000), story(FLOOD, decaying(900, 0.02, 0.2))
    flood = about(run(*posts).stories, "flood")
    assert (flood["ratio"], flood["expected"]) == (None, None)
