import polars as pl
import pytest
from polars.testing import assert_frame_equal

from wadai import WadaiError
from wadai.synthetic import generate

IS_JAPANESE = pl.col("text").str.contains(r"\p{Hiragana}")
IS_REPOST = pl.col("text").str.starts_with("RT @")


@pytest.fixture(scope="module")
def stream():
    return generate()


def test_a_seed_fixes_the_stream(stream):
    assert_frame_equal(generate().posts, stream.posts)
    assert not generate(seed=1).posts.equals(stream.posts)


@pytest.mark.parametrize("n_posts", [1, 40, 1000])
@pytest.mark.parametrize("japanese", [0, 1])
def test_small_streams_have_their_size_and_language(n_posts, japanese):
    posts = generate(n_posts, days=1, japanese=japanese).posts
    assert posts["id"].to_list() == list(range(1, n_posts + 1))
    assert posts.select(IS_JAPANESE.mean()).item() == japanese


def test_shares_and_rhythms(stream):
    posts = stream.posts
    assert posts["time"].is_sorted()
    assert posts["time"].dt.date().n_unique() == 28
    assert posts.select(IS_JAPANESE.mean()).item() == pytest.approx(0.4, abs=0.02)
    assert posts.select(IS_REPOST.mean()).item() == pytest.approx(1 / 3, abs=0.02)
    hours = posts["time"].dt.hour()
    assert (hours == 16).sum() > 4 * (hours == 4).sum()
    assert (posts.filter(theme="commuting")["time"].dt.weekday() > 5).mean() < 0.15
    activity = posts["user"].value_counts()["count"]
    assert activity.max() > 8 * activity.median()


def test_events_match_their_truth_and_bring_new_words(stream):
    assert stream.events.height == 8
    for event in stream.events.iter_rows(named=True):
        own = stream.posts.filter(event=event["name"])
        assert own.height == event["posts"]
        assert 0 <= (own["time"].min() - event["start"]).total_seconds() < 3 * 3600
        headline = pl.col("text").str.to_lowercase().str.contains(event["words"][0])
        assert_frame_equal(stream.posts.filter(headline), own)


def test_a_repost_repeats_an_earlier_post_of_the_account_that_it_names(stream):
    originals = stream.posts.filter(~IS_REPOST).group_by(pl.format("RT @{}: {}", "user", "text"))
    first = dict(originals.agg(pl.col("id").min()).iter_rows())
    assert all(first[text] < id for id, text in stream.posts.filter(IS_REPOST)["id", "text"].rows())


def test_attributes_and_regions_shape_the_posts(stream):
    posts = stream.posts.join(stream.users, on="user")
    assert posts.filter(theme="campus")["attribute"].is_in(["student", "大学生"]).mean() > 0.75
    assert (posts.filter(event="earthquake")["region"] == "north").mean() > 0.75
    students = stream.users.filter(attribute="student")
    assert students["bio"].str.contains("student").equals(students["declared"])
    assert 0.2 < students["declared"].mean() < 0.6


def test_long_posts():
    assert generate(200, sentences=20, japanese=0).posts["text"].str.len_chars().mean() > 500


def test_files_hold_the_same_posts_with_coined_words(tmp_path):
    stream = generate(260_000, days=7, japanese=0)
    paths = stream.write_parquet(tmp_path)
    assert len(paths) == 2
    assert_frame_equal(pl.read_parquet(paths), stream.posts)
    assert stream.posts["time"].is_sorted()
    assert stream.posts["text"].head(20_000).str.split(" ").explode().n_unique() > 10_000


def test_impossible_settings_are_refused():
    with pytest.raises(WadaiError, match="between 0 and 1"):
        generate(japanese=40)
    with pytest.raises(WadaiError, match="at least one post"):
        generate(-5)
    for negative in ({"seed": -1}, {"n_events": -1}):
        with pytest.raises(WadaiError, match="cannot be negative"):
            generate(**negative)
