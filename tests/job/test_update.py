import json
import threading
import time
from datetime import timedelta

import polars as pl
import pytest
from cluster_fixture import running_cluster
from invented import FLOOD, MONDAY, STRIKE, THEMES, day_of, posts_about, stream
from polars.testing import assert_frame_equal

import wadai
from wadai.synthetic import generate


def between(posts, first, last):
    return posts.filter(
        pl.col("time").is_between(MONDAY + timedelta(first), MONDAY + timedelta(last), "left")
    )


def bin_sums(result):
    return (
        result.volumes.group_by("time")
        .agg(pl.sum("posts").round(2))
        .sort("time")["posts"]
        .to_list()
    )


def test_daily_updates_alert_once_and_end_like_one_run(tmp_path):
    posts = stream(
        posts_about(FLOOD, 80, 10), posts_about(STRIKE, 60, 22), posts_about(STRIKE, 90, 23)
    )
    first = wadai.analyze(between(posts, 0, 21), tmp_path)
    alerts = []
    for day in range(21, 28):
        result = wadai.update(
            tmp_path, between(posts, day - 1, day + 1)
        )  # each file overlaps the last
        alerts += [(day, hashtags) for hashtags in result.new_bursts["hashtags"]]
    assert alerts == [(22, "portstrike")]
    whole = wadai.analyze(posts)
    same = "start", "peak", "end", "posts", "accounts", "hashtags", "first_post"
    assert_frame_equal(result.bursts.select(same), whole.bursts.select(same))
    assert bin_sums(result) == whole.totals["posts"].to_list()
    for before, after in zip(first.topics["words"], result.topics["words"], strict=False):
        assert set(before.split()[:5]) <= set(after.split())
    assert result.run["counts"]["posts"] == len(posts)
    assert result.run["counts"]["skipped"] == {"already seen": len(between(posts, 20, 27))}


def test_a_collection_that_began_small_outgrows_its_bins(tmp_path):
    posts = stream(posts_about(FLOOD, 80, 10), posts_about(THEMES[0], 900, 0, days=0.02))
    assert wadai.analyze(between(posts, 0, 0.02), tmp_path).run["settings"]["bin"] == "1m"
    result = wadai.update(tmp_path, posts)
    assert result.run["settings"]["bin"] == "1d"
    assert result.bursts.filter(hashtags="floodwatch")["posts"].to_list() == [80]
    assert bin_sums(result) == result.totals["posts"].to_list()


def test_the_first_files_encoding_is_not_forced_on_later_ones(tmp_path):
    stream().write_csv(tmp_path / "first.csv")
    wadai.analyze(tmp_path / "first.csv", tmp_path / "out", encoding="cp1252")
    posts_about("inundación río evacuación dique", 40, 27).write_csv(tmp_path / "more.csv")
    assert "inundación" in wadai.update(tmp_path / "out", tmp_path / "more.csv").bursts["words"][0]


def test_an_update_cannot_shift_the_zone(tmp_path):
    posts = stream().with_columns(pl.col("time").dt.replace_time_zone(None)).drop("id")
    wadai.analyze(posts, tmp_path)
    with pytest.raises(wadai.WadaiError, match="analysed in UTC"):
        wadai.update(tmp_path, posts, tz="Asia/Tokyo")


def test_late_posts_go_to_their_own_bins(tmp_path):
    posts = stream(posts_about(FLOOD, 80, 10))
    late = (pl.col("time").dt.day() < 6) | (pl.col("time").dt.day() == 13) & (
        pl.row_index() % 2 == 0
    )
    first = wadai.analyze(posts.filter(~late), tmp_path)
    result = wadai.update(tmp_path, posts.filter(late))
    assert bin_sums(result) == wadai.analyze(posts).totals["posts"].to_list()
    assert result.bursts.select("topic", "posts", "new").rows() == [
        (first.bursts["topic"][0], 80, False)
    ]


def test_a_rising_burst_in_an_unfinished_bin_is_marked(tmp_path):
    posts = stream(posts_about(FLOOD, 200, 27), days=29)
    wadai.analyze(between(posts, 0, 27), tmp_path)
    [burst] = wadai.update(tmp_path, between(posts, 27, 27.2)).new_bursts.to_dicts()
    assert (day_of(burst["start"]), burst["ongoing"]) == (27, True)
    [later] = wadai.update(tmp_path, between(posts, 27.2, 29)).bursts.to_dicts()
    assert (later["topic"], later["ongoing"], later["new"]) == (burst["topic"], False, False)


def test_an_update_learns_new_words_and_keeps_the_reports_names(tmp_path):
    wadai.analyze(stream(), tmp_path)
    wadai.build_report(tmp_path, rename={0: "My own name"})
    result = wadai.update(tmp_path, posts_about("coffee toast kettle espresso", 3, 28))
    shares = result.model.transform([["espresso"], ["coffee", "toast"]])
    assert shares[0].argmax() == shares[1].argmax()
    assert shares[0].max() > 0.6
    assert "My own name" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("model", ["btm", "hashtag-lda"])
def test_updates_add_up_and_repeating_one_changes_nothing(tmp_path, model):
    posts = generate(6000, n_events=3).posts.select("id", "time", "user", "text")
    wadai.analyze(between(posts, 0, 20), tmp_path, model=model)
    once = wadai.update(tmp_path, between(posts, 20, 28))
    assert bin_sums(once) == once.totals["posts"].to_list()
    twice = wadai.update(tmp_path, between(posts, 20, 28))
    assert (twice.run["counts"]["added"], len(twice.new_bursts)) == (0, 0)
    assert_frame_equal(twice.bursts.drop("new"), once.bursts.drop("new"))
    assert_frame_equal(twice.volumes, once.volumes)
    with pytest.raises(wadai.WadaiError, match="has changed"):
        once.burst_posts(1)


def test_lda_learns_only_the_new_posts_of_a_pool(tmp_path):
    posts = stream(*(posts_about(FLOOD, 60, day) for day in range(5, 12)))
    before = wadai.analyze(posts, tmp_path, model="hashtag-lda").model.word_topic_counts_.sum()
    late = posts_about(FLOOD, 1, 8).with_columns(text=pl.lit("flood levee #floodwatch"))
    after = wadai.update(tmp_path, late).model.word_topic_counts_.sum()
    assert after - before == pytest.approx(3, abs=0.1)


def test_a_later_deletion_removes_the_post_and_its_text(tmp_path):
    posts = stream(posts_about(FLOOD, 80, 10)).with_columns(
        id=(10**18 + pl.row_index().cast(pl.Int64)).cast(str)
    )
    gone = wadai.analyze(posts, tmp_path / "out").bursts["first_post"][0]
    (tmp_path / "stream.jsonl").write_text(
        json.dumps({"delete": {"status": {"id_str": gone}}}) + "\n"
    )
    result = wadai.update(tmp_path / "out", tmp_path / "stream.jsonl", format="x-v1")
    assert result.bursts["posts"].to_list() == [79]
    assert gone not in result.posts.collect()["id"]
    assert sum(bin_sums(result)) == pytest.approx(len(posts) - 1)
    assert gone not in pl.read_parquet(tmp_path / "out/store/posts")["id"]
    assert wadai.update(tmp_path / "out", posts).run["counts"]["added"] == 0


def test_a_cluster_gives_the_same_tables_even_if_a_worker_is_killed(tmp_path):
    from distributed import Client

    posts = stream(posts_about(FLOOD, 80, 10), posts_about(STRIKE, 60, 22))
    for number, part in enumerate(posts.iter_slices(300)):
        part.write_csv(tmp_path / f"{number:02}.csv")
    files = str(tmp_path / "*.csv")
    local = wadai.analyze(files)
    with running_cluster() as cluster, Client(cluster.address, set_as_default=False) as client:

        def kill_once_busy():
            while not any(client.processing().values()):
                time.sleep(0.005)
            cluster.workers[0].kill()

        killer = threading.Thread(target=kill_once_busy, daemon=True)
        killer.start()
        results = [wadai.analyze(files, scheduler=cluster.address)]
        assert cluster.workers[0].poll() is not None
        results.append(wadai.analyze(files, scheduler=client))
    assert len(local.bursts) == 2
    for result in results:
        for name in ("bursts", "topics", "volumes"):
            assert_frame_equal(getattr(result, name), getattr(local, name), check_exact=True)
