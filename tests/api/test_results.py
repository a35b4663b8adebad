import csv
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest
from invented import FLOOD, STRIKE, posts_about, stream
from polars.testing import assert_frame_equal

import wadai
from wadai.synthetic import generate

TABLES = ("bursts", "topics", "volumes", "series", "examples", "voices")


@pytest.fixture(scope="module")
def posts():
    return generate(6000, n_events=3).posts.select("id", "time", "user", "text")


@pytest.fixture(scope="module", params=["btm", "hashtag-lda"])
def result(request, posts):
    return wadai.analyze(posts, model=request.param, tz="Asia/Tokyo", n_jobs=2)


def assert_volumes_add_up(result):
    sums = result.volumes.group_by("time").agg(pl.sum("posts", "volume")).sort("time")
    totals = result.totals.filter(pl.col("posts") > 0)
    assert_frame_equal(sums, totals.with_columns(volume=pl.col("posts") * 1.0), rel_tol=1e-6)


def test_volumes_add_up_and_every_post_has_its_row(result, posts):
    assert_volumes_add_up(result)
    rows = result.posts.collect()
    assert rows["id"].to_list() == posts["id"].cast(str).to_list()
    assert rows["weight"].is_between(0, 1.0001).all()
    assert result.run["counts"]["unassigned"] == (rows["topic"] == -1).sum()


def test_a_bursts_posts_are_those_of_its_topic_in_its_span(result):
    rows = result.posts.collect()
    assert len(result.bursts) >= 3
    for burst in result.bursts.to_dicts():
        own = rows.filter(
            pl.col("time").dt.truncate("1s").is_between(burst["start"], burst["end"]),
            topic=burst["topic"],
        )
        assert set(own["id"]) == set(result.burst_posts(burst["rank"])["id"])
        assert len(own) == burst["posts"]
        assert set(result.examples.filter(rank=burst["rank"])["id"]) <= set(own["id"])


def test_one_thread_gives_the_same_tables(result, posts):
    alone = wadai.analyze(posts, model=result.run["settings"]["model"], tz="Asia/Tokyo", n_jobs=1)
    for name in TABLES:
        assert_frame_equal(getattr(alone, name), getattr(result, name), check_exact=True)


def test_a_saved_result_loads_and_its_files_agree(result, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    result.save(tmp_path)
    loaded = wadai.load(tmp_path)
    for name in TABLES:
        assert_frame_equal(getattr(loaded, name), getattr(result, name))
    with (tmp_path / "bursts.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["words"] for row in rows] == result.bursts["words"].to_list()
    assert rows[0]["start"] == result.bursts["start"][0].isoformat()
    assert rows[0]["start"].endswith("+09:00")
    assert pl.read_csv(tmp_path / "topics.csv")["words"].equals(result.topics["words"])
    shown = wadai.Tokenizer()([result.topics["words"][0]])[0]
    assert shown[0] in loaded.model.top_words(50)["words"][0]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_odd_posts_get_one_row_each_in_order():
    odd = [
        "",
        "flood",
        "https://example.org/a",
        "＼(^o^)／",
        "🎉",
        "a\0b",
        "zzzz qqqq",
        "long " * 5000,
    ]
    posts = pl.concat(
        [posts_about(FLOOD, len(odd), 3).with_columns(text=pl.Series(odd)), stream().drop("id")]
    )
    result = wadai.analyze(posts.with_row_index("id"))
    rows = result.posts.collect()
    assert rows["id"].to_list() == [str(i) for i in range(len(posts))]
    assert rows["topic"][:7].to_list() == [-1] * 7
    assert_volumes_add_up(result)


def test_months_are_calendar_bins_with_march_empty():
    times = [datetime(2024, month, day, tzinfo=UTC) for month, day in ((1, 31), (2, 1), (4, 1))]
    result = wadai.analyze(
        pl.DataFrame({"time": times, "text": ["rain flood", "goal match", "rain river"]}), bin="1mo"
    )
    assert result.totals["posts"].to_list() == [1, 1, 0, 1]
    assert result.bursts.is_empty()


def test_a_stray_date_makes_no_bins_and_is_reported():
    posts = stream()
    posts[0, "time"] = datetime(1999, 1, 1, tzinfo=UTC)
    result = wadai.analyze(posts, bin="1h")
    assert len(result.totals) <= 28 * 24
    assert "1999-01-01" in result.run["notes"][0]
    assert len(result.posts.collect()) == len(posts) == result.totals["posts"].sum() + 1


def test_a_repeated_text_does_not_weigh_on_the_themes():
    spam = posts_about(STRIKE, 3000, 0, days=28).with_columns(text=pl.lit(STRIKE))
    result = wadai.analyze(stream(spam), topics=5)
    assert result.model.topic_weights_.max() < 0.25
    assert result.totals["posts"].sum() == 5800


def test_missing_authors_and_unmatched_users_are_noted():
    assert "--user-column" in wadai.analyze(stream().drop("user")).run["notes"][0]
    strangers = pl.DataFrame({"user": ["x"], "party": ["a"]})
    assert "users table" in wadai.analyze(stream(), users=strangers).run["notes"][0]


def test_the_posts_table_outlives_a_temporary_result():
    assert len(wadai.analyze(stream()).posts.collect()) == 2800


@pytest.mark.parametrize(
    "option", [{"min_pool_posts": 5}, {"hashtag_counting": "full"}, {"lda_inference": "stochastic"}]
)
def test_an_option_of_the_other_model_is_refused(posts, option):
    with pytest.raises(wadai.WadaiError, match="does not apply to --model btm"):
        wadai.analyze(posts, **option)


def test_own_tokens_and_one_topic():
    posts = stream().with_columns(tokens=pl.col("text").str.to_uppercase().str.split(" "))
    result = wadai.analyze(posts, topics=1)
    assert result.topics["words"].item().isupper()


@pytest.mark.parametrize(
    "name",
    [
        "run.json",
        "store/bursts.parquet",
        "store/model.npz",
        "store/event.npy",
        "store/corpus/words.npy",
        "store/posts/part-00000000.parquet",
    ],
)
def test_a_damaged_folder_is_named(result, posts, tmp_path, name):
    result.save(tmp_path)
    whole = (tmp_path / name).read_bytes()
    (tmp_path / name).unlink()
    (tmp_path / name).write_bytes(whole[: len(whole) // 2])
    with pytest.raises(wadai.WadaiError, match="damaged"):
        wadai.update(tmp_path, posts)


def test_a_newer_or_missing_folder_is_named(tmp_path):
    with pytest.raises(wadai.WadaiError, match="holds no result"):
        wadai.load(tmp_path)
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(wadai.WadaiError, match="newer"):
        wadai.load(tmp_path)


def test_the_stored_folder_of_format_1_opens_and_updates(tmp_path):
    """Never rewrite this folder: every later version must open it."""
    folder = shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "out")
    stored = wadai.load(folder)
    assert stored.bursts.select("topic", "posts", "hashtags").rows() == [(5, 40, "floodwatch")]
    assert len(stored.burst_posts(1)) == 40
    assert stored.model.transform([["coffee", "toast"]]).max() > 0.9
    assert "floodwatch" in wadai.build_report(folder).read_text("utf-8")
    updated = wadai.update(folder, posts_about(STRIKE, 30, 14))
    assert updated.bursts.select("topic", "posts", "new").rows() == [(5, 40, False), (6, 30, True)]
    assert_volumes_add_up(updated)
