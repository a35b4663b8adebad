from datetime import datetime

import numpy as np
import pytest

import wadai
from wadai.core.bins import DAY, HOUR, Bins, choose_bin, plausible


def instants(*texts):
    return np.array([int(datetime.fromisoformat(text).timestamp() * 1e6) for text in texts])


def binned(size, tz, *texts):
    times = instants(*texts)
    bins = Bins.spanning(times.min(), times.max(), size, tz)
    return bins, bins.locate(times).tolist()


def test_months_are_calendar_months():
    bins, located = binned(
        "1mo", "UTC", "2024-01-31T12:00Z", "2024-02-01T00:00Z", "2024-04-01T00:00Z"
    )
    assert located == [0, 1, 3]
    assert bins.times.dt.month().to_list() == [1, 2, 3, 4]


def test_the_day_turns_at_local_midnight():
    assert binned("1d", "Asia/Tokyo", "2024-07-06T14:59Z", "2024-07-06T15:00Z")[1] == [0, 1]


@pytest.mark.parametrize(
    ("tz", "day", "hours"),
    [
        ("America/New_York", "2024-03-10", 23),
        ("America/New_York", "2024-11-03", 25),
        ("America/Sao_Paulo", "2018-11-04", 23),  # this day had no midnight
        ("Asia/Kathmandu", "2024-03-10", 24),
    ],
)
def test_days_last_as_long_as_they_did(tz, day, hours):
    days, _ = binned("1d", tz, f"{day}T12:00Z")
    assert np.diff(days.edges).tolist() == [hours * HOUR]
    assert days.times.dt.date().cast(str).to_list() == [day]
    by_hour = Bins.spanning(days.edges[0], days.edges[1] - 1, "1h", tz)
    assert np.diff(by_hour.edges).tolist() == [HOUR] * hours


def test_too_many_bins_and_bad_sizes_are_refused():
    with pytest.raises(wadai.WadaiError, match="larger --bin"):
        binned("1h", "UTC", "1970-01-01T00:00Z", "2024-01-01T00:00Z")
    with pytest.raises(wadai.WadaiError, match="such as"):
        binned("daily", "UTC", "2024-01-01T00:00Z")


def test_a_stray_date_is_set_aside():
    times = np.append(instants("2024-07-01T00:00Z") + np.arange(200) * HOUR, 0)
    assert plausible(times, np.ones(201, bool)).tolist() == [True] * 200 + [False]


@pytest.mark.parametrize(
    ("n_posts", "days", "shown"),
    [
        (500_000, 7, "1h"),
        (20_000, 28, "1d"),
        (50_000, 3000, "1w"),
        (5000, 0.3, "10m"),
    ],
)
def test_bin_sizes_suit_the_data(n_posts, days, shown):
    times = np.linspace(0, days * DAY, n_posts).astype(np.int64)
    assert choose_bin(times) == shown
