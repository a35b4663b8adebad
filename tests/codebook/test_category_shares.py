import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest

from wadai.accounts.columns import Grouping
from wadai.codebook import shares
from wadai.core.bins import DAY, Timeline


def measure(inside, day, account, groupings=(), counted=None):
    counted = np.ones(len(day), bool) if counted is None else counted
    rows = np.flatnonzero(inside & counted)
    members = pl.DataFrame({"row": rows, "category": 0, "seeded": rows % 2 == 0})
    timeline = Timeline.of(day * DAY, counted, "1d", "UTC")
    return shares.category_shares(["a"], members, account, timeline, groupings)


def test_counts_are_those_of_the_posts_in_each_bin_and_group():
    random = np.random.default_rng(0)
    day, account = random.integers(5, size=900), random.integers(-1, 30, 900)
    inside, counted = random.random(900) < 0.3, random.random(900) < 0.9
    party = pl.Series("party", ["left", "right", None] * 10)
    tables = measure(inside, day, account, [Grouping.of(party)], counted)
    posts = pl.DataFrame({"day": day, "inside": inside, "group": party.append(party[2:3])[account]})
    posts = posts.filter(counted)
    for name, keys in (("categories", ["day"]), ("category_totals", [])):
        every = pl.concat(
            [posts.with_columns(group=None), posts.drop_nulls()], how="vertical_relaxed"
        )
        expected = (
            every.group_by("group", *keys).agg(pl.sum("inside"), pl.len()).sort("group", *keys)
        )
        got = tables[name].select("group", "posts", "all_posts")
        assert got.rows() == expected.drop(keys).rows()


@pytest.mark.parametrize("account", [np.full(200, -1), np.zeros(200, int)], ids=["unknown", "one"])
def test_without_accounts_to_compare_the_interval_is_wilsons(account):
    row = measure(np.arange(200) < 30, np.zeros(200, int), account)["categories"].row(0, named=True)
    expected = binomtest(30, 200).proportion_ci(method="wilson")
    assert (row["low"], row["high"]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("n_accounts", [8, 60])
def test_intervals_cover_when_accounts_differ_and_would_not_if_posts_were_the_units(n_accounts):
    random, n_days = np.random.default_rng(0), 400
    written = random.geometric(0.06, n_days * n_accounts)
    account = np.repeat(np.arange(len(written)), written)
    inside = random.random(len(account)) < random.beta(1, 4, len(written))[account]

    def coverage(units):
        series = measure(inside, account // n_accounts, units)["categories"]
        return ((series["low"] <= 0.2) & (series["high"] >= 0.2)).mean()

    assert 0.93 <= coverage(account) <= 0.985
    assert coverage(np.full_like(account, -1)) < 0.7


def test_of_too_many_groups_the_largest_have_a_series_and_all_a_total(monkeypatch):
    monkeypatch.setattr(shares, "MOST_ROWS", 20)
    account = np.repeat(np.arange(4), [10, 40, 20, 30])
    groups = [Grouping.of(pl.Series("state", [*"abcd"]))]
    tables = measure(account == 1, np.arange(100) % 10, account, groups)
    assert set(tables["categories"]["group"]) == {None, "b", "d"}
    assert set(tables["category_totals"]["group"]) == {None, *"abcd"}
