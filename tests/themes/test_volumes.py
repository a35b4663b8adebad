from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

import wadai


@pytest.fixture(scope="module")
def stream():
    random = np.random.default_rng(0)
    # Long posts lean to one topic, so an estimate that weighed biterms alike would be far off.
    lengths = random.choice([0, 1, 2, 3, 15], 3000)
    documents = [[f"w{w + 15 * (n > 3)}" for w in random.integers(20, size=n)] for n in lengths]
    times = [datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=3 * d) for d in random.random(3000)]
    return wadai.BTM(3, random_state=0).fit(documents), documents, times


def test_exact_volumes_are_sums_of_shares(stream):
    model, documents, times = stream
    volumes = wadai.topic_volumes(*stream).filter(pl.col("time").dt.day() == 2)
    own = [document for document, time in zip(documents, times, strict=True) if time.day == 2]
    assert_allclose(volumes["posts"], [own.count([]), *model.transform(own).sum(axis=0)], rtol=1e-5)


def test_sampled_volumes_are_unbiased_and_their_errors_true(stream):
    exact = wadai.topic_volumes(*stream)
    draws = [
        wadai.topic_volumes(*stream, sample_rate=0.02, random_state=seed) for seed in range(30)
    ]
    assert all(draw["posts"].sum() == pytest.approx(3000) for draw in draws)
    cells = pl.concat(draws).join(exact, on=["topic", "time"]).filter(pl.col("topic") >= 0)
    z = (cells["posts"] - cells["posts_right"]) / cells["error"]
    assert abs(z.mean()) < 0.15
    assert 0.85 < z.std() < 1.15
