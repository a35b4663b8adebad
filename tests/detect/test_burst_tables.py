from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest

from wadai import WadaiError
from wadai.detect.choice import DETECTORS
from wadai.detect.table import detect_bursts

COLUMNS = ["rank", "topic", "start", "peak", "end", "posts", "expected", "ratio", "q_value"]


def new_york(step, month=2):
    start = pl.datetime(2021, month, 1)
    clock = pl.select(pl.datetime_range(start, pl.datetime(2026, 1, 1), step)).to_series().head(60)
    return clock.dt.replace_time_zone("America/New_York")


SPRING = pl.datetime_range(datetime(2021, 3, 13), datetime(2021, 3, 30), "6h", eager=True).head(60)
AUTUMN = pl.datetime_range(
    datetime(2021, 11, 6), datetime(2021, 11, 9), "1h", time_zone="America/New_York", eager=True
).head(60)
TIMES = {
    "integers": pl.Series(range(100, 400, 5)),
    "whole floats": pl.Series(range(60)).cast(pl.Float64),
    "dates": new_york("1d").dt.date(),
    "days across a clock change": new_york("1d"),
    "those days in UTC": new_york("1d").dt.convert_time_zone("UTC"),
    "six hours across a clock change": SPRING.dt.replace_time_zone("America/New_York"),
    "a repeated hour": AUTUMN,
    "minutes": pl.Series([datetime(2021, 1, 1, 0, minute) for minute in range(60)]),
    "weeks": new_york("1w"),
    "months": new_york("1mo", month=1),
    "month ends": new_york("1mo", month=1).dt.date().dt.month_end(),
    "text dates": new_york("1d").dt.strftime("%F"),
    "text months": new_york("1mo", month=1).dt.strftime("%Y-%m"),
    "text with offsets": new_york("1d").dt.strftime("%FT%T%:z"),
    "text with a repeated hour": AUTUMN.dt.strftime("%F %T%:z"),
    "text in UTC": SPRING.dt.strftime("%FT%TZ"),
}


def table(times=TIMES["dates"], topics=("a", "b", "c")):
    rows = pl.DataFrame({"topic": topics}).join(times.to_frame("time"), how="cross")
    return rows.with_columns(posts=pl.Series([200] * 45 + [900, 2000] + [200] * 133))


@pytest.mark.parametrize("kind", TIMES)
def test_times_of_every_kind_come_back_as_given(kind):
    times = TIMES[kind]
    bursts = detect_bursts(table(times).sample(fraction=1, shuffle=True, seed=0))
    assert bursts[COLUMNS[:6]].rows() == [(1, "a", times[45], times[46], times[46], 2900)]
    assert bursts["start"].dtype == times.dtype


@pytest.mark.parametrize("kind", TIMES)
def test_absent_bins_are_zero(kind):
    times = TIMES[kind]
    volumes = table(times).filter(~pl.col("time").is_in(times[[3, 4, 20]].implode()))
    assert detect_bursts(volumes, "sigma")["expected"][0] == pytest.approx(8400 / 45 + 9300 / 46)


def test_march_is_zero():
    months = [date(2021, 1, 1), date(2021, 2, 1), date(2021, 4, 1)]
    volumes = pl.DataFrame({"topic": 0, "time": months, "posts": [30, 30, 500]})
    assert detect_bursts(volumes, "sigma")["expected"].to_list() == [20]


@pytest.mark.parametrize("detector", DETECTORS)
def test_every_kind_of_table_gives_the_same_bursts(detector):
    volumes = table(TIMES["days across a clock change"])
    bursts = detect_bursts(volumes, detector)
    assert (bursts.columns, bursts["topic"].to_list()) == (COLUMNS, ["a"])
    halves = pl.concat([volumes, volumes]).with_columns(pl.col("posts") / 2)
    frame = volumes.to_pandas()
    for same in (frame, frame.astype({"topic": "category"}), volumes.lazy(), halves):
        assert detect_bursts(same, detector).rows() == bursts.rows()
    assert detect_bursts(volumes.clear(), detector).schema == bursts.schema


@pytest.mark.parametrize("unassigned", [-1, "-1", None])
def test_unassigned_posts_count_only_in_the_total(unassigned):
    topics = ["-1", "0", "1"] if unassigned == "-1" else [unassigned, 0, 1]
    assert detect_bursts(table(topics=topics)).is_empty()


def test_a_series_bursts_alone_but_not_with_the_rest_of_its_collection():
    alone = table(topics=[0, 1, 2]).filter(topic=0)
    assert detect_bursts(alone).height == 1
    rest = alone.with_columns(topic=pl.col("topic") - 1, posts=pl.col("posts") * 10)
    assert detect_bursts(pl.concat([alone, rest])).is_empty()


def test_accounts_are_the_evidence():
    assert detect_bursts(table().with_columns(accounts=100)).is_empty()


UNBINNED = pd.to_datetime(["2021-01-01 10:00:01", "2021-01-01 10:00:08", "2021-03-01 10:00:00"])


@pytest.mark.parametrize(
    ("volumes", "options", "message"),
    [
        (table().drop("posts"), {}, "no column 'posts'"),
        (table().with_columns(posts=-1), {}, "negative"),
        (table().with_columns(posts=pl.lit("1,200")), {}, "more than numbers"),
        (table().with_columns(time=None), {}, "no time"),
        (table().with_columns(posts=pl.col("posts").shift()), {}, "'posts' is empty for topic"),
        (table().with_columns(time=pl.lit("01/02/2021")), {}, "ISO 8601"),
        (table().with_columns(time=0.5), {}, "ISO 8601"),
        (pd.DataFrame({"topic": 0, "time": UNBINNED, "posts": 1}), {}, "round them down"),
        (3, {}, "Polars or pandas"),
        (table(), {"detector": "zscore"}, "choose from auto"),
        (table(), {"false_discovery_rate": 5}, "such as 0.05"),
    ],
)
def test_bad_input_names_its_cause(volumes, options, message):
    with pytest.raises(WadaiError, match=message):
        detect_bursts(volumes, **options)


DAYS = pd.date_range("2024-01-01", periods=20)


@pytest.mark.parametrize(
    ("times", "peak"),
    [
        (DAYS.date, "2024-01-16"),
        (DAYS.to_period("D"), "2024-01-16"),
        (DAYS.tz_localize("Asia/Tokyo"), "2024-01-16 00:00:00+09:00"),
        (DAYS.tz_localize("+09:00"), "2024-01-16 00:00:00+09:00"),
    ],
)
def test_pandas_tables_as_grouping_leaves_them(times, peak):
    frame = pd.DataFrame({"topic": "rain", "time": times, "posts": [20] * 15 + [300] + [20] * 4})
    for same in (frame, frame.groupby(["topic", "time"])["posts"].sum()):
        (burst,) = detect_bursts(same).select("topic", "peak").rows()
        assert tuple(map(str, burst)) == ("rain", peak)
