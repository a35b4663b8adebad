"""False bursts, power and speed of the burst detectors, on simulated counts and real words."""

import time
import tracemalloc

import numpy as np
import polars as pl
from common import DATA

from wadai.detect.choice import find_bursts
from wadai.detect.series import Counts
from wadai.detect.table import detect_bursts
from wadai.synthetic.counts import simulate_counts

DETECTORS = ("auto", "sigma", "kleinberg")
SERIES, PLANTED, RUNS = 50, 5, 50


def trial(detector, n_bins, hours, ratio, seed):
    """Return the number of true bursts and of false ones, with five bins at `ratio` × usual."""
    times, posts, mean = simulate_counts(SERIES, n_bins, hours=hours, sizes=(20, 500), seed=seed)
    random = np.random.default_rng([seed, 1])
    bins = random.integers(n_bins, size=PLANTED if ratio > 1 else 0)
    cells = np.arange(bins.size), bins
    posts[cells] += random.poisson((ratio - 1) * mean[cells])
    bursts = find_bursts(
        Counts(posts=posts, times=times, totals=posts.sum(axis=0)), detector
    ).bursts
    hits = [
        s < bins.size and a <= bins[s] <= b for s, a, b in bursts["series", "start", "end"].rows()
    ]
    return sum(hits), hits.count(False)


def summary(*settings):
    """Return the power, the mean share of false bursts, and their mean number."""
    true, false = np.array([trial(*settings, seed) for seed in range(1000, 1000 + RUNS)]).T
    return true.mean() / PLANTED, np.mean(false / np.maximum(true + false, 1)), false.mean()


def power():
    print("90 days: power / share of false bursts / false bursts a run")
    for ratio in (1, 2, 3, 5, 10, 30):
        cells = ("{:.0%} / {:.1%} / {:.2f}".format(*summary(d, 90, 24, ratio)) for d in DETECTORS)
        print(f"| {ratio}× |", " | ".join(cells), "|")
    print("auto by history: power and false share at 5×; runs with any burst when none is planted")
    for n_bins, hours in ((7, 24), (14, 24), (28, 24), (168, 1), (672, 1)):
        found, false_share, _ = summary("auto", n_bins, hours, 5)
        any_burst = summary("auto", n_bins, hours, 1)[1]
        print(f"| {n_bins} × {hours} h | {found:.0%} | {false_share:.1%} | {any_burst:.0%} |")


def speed():
    print("seconds, and the peak of memory allocated by auto")
    for n_series, n_bins in ((100, 600), (10_000, 600), (100, 20_000)):
        times, posts, _ = simulate_counts(n_series, n_bins, hours=1)
        counts, row = Counts(posts=posts, times=times, totals=posts.sum(axis=0)), []
        for detector in DETECTORS:
            start = time.perf_counter()
            find_bursts(counts, detector)
            row.append(f"{time.perf_counter() - start:.3f} s")
        tracemalloc.start()
        find_bursts(counts)
        row.append(f"{tracemalloc.get_traced_memory()[1] / 2**20:.0f} MB")
        tracemalloc.stop()
        print(f"| {n_series:,} × {n_bins:,} |", " | ".join(row), "|")


def real_words():
    print("bursts in the daily counts of the 2,000 commonest Congress words")
    posts = pl.read_parquet(DATA / "congress_posts.parquet").select(
        "user",
        pl.col("time").dt.convert_time_zone("America/New_York").dt.date(),
        topic=pl.col("text").str.to_lowercase().str.extract_all("[a-z]{5,}").list.unique(),
    )
    words = posts["topic"].explode().value_counts().sort("count", "topic").tail(2000)["topic"]
    for name, times in (("real", pl.col("time")), ("shuffled", pl.col("time").shuffle(seed=0))):
        uses = posts.with_columns(times).explode("topic").join(words.to_frame(), on="topic")
        volumes = uses.group_by("topic", "time").agg(posts=pl.len(), accounts=pl.n_unique("user"))
        print(name, {detector: detect_bursts(volumes, detector).height for detector in DETECTORS})


if __name__ == "__main__":
    power()
    speed()
    real_words()
