from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

from wadai.accounts import sets, splits
from wadai.accounts.columns import coverage, groupings
from wadai.accounts.sets import SetMaker
from wadai.accounts.splits import Splitter
from wadai.core.workers import Workers

HOUR = 3_600_000_000
NAMES = pl.Series([f"User{n}" for n in range(200)])
USERS = pl.DataFrame(
    {"user": NAMES.str.to_lowercase(), "bio": "hello", "party": ["red"] * 100 + ["blue"] * 100}
)


def splitter(account, bins, users=None, members=None):
    time = bins.astype(np.int64) * HOUR + np.arange(len(bins))
    columns = groupings(NAMES, users)
    return Splitter(account, bins, time, NAMES, columns, members, Workers(1))


def split(rows, unclear=(), tz="UTC", **tables):
    """`rows` holds (rank or 0, bin, accounts): a post for each of those accounts, in that order."""
    posts = [(rank or -1, who, when) for rank, when, accounts in rows for who in accounts]
    burst, account, bins = np.array(posts, np.int32).T
    bursts = SetMaker(account, bins >= 0)(burst)
    return splitter(account, bins, **tables).in_time(bursts, "rank", tz, ~np.isin(account, unclear))


def everyday(bins, accounts=range(200), times=5):
    return [(0, when, [*accounts] * times) for when in bins]


def row(table, group):
    return table.row(by_predicate=pl.col("group") == group, named=True)


def test_a_planted_split_is_found():
    rows = [*everyday(range(5)), (1, 2, [150, *range(45), *range(151, 155)])]
    table = split(rows, users=USERS, tz="Asia/Tokyo")
    red, blue = row(table, "red"), row(table, "blue")
    assert table["group"].to_list() == ["red", "blue"]
    assert (red["posts"], red["accounts"], red["share"], red["usual_share"]) == (45, 45, 0.9, 0.5)
    assert (red["ratio"], red["led"], red["was_first"]) == (1.8, True, False)
    assert (blue["led"], blue["was_first"]) == (False, True)
    assert blue["first_time"] == datetime(1970, 1, 1, 11, 0, 0, 5000, ZoneInfo("Asia/Tokyo"))


def test_counts_match_the_obvious_version():
    random = np.random.default_rng(0)
    rows = [(random.integers(4), random.integers(3), [random.integers(200)]) for _ in range(900)]
    for found in split(rows, users=USERS).iter_rows(named=True):
        inside = [who for rank, _, (who,) in rows if rank == found["rank"]]
        outside = [who for rank, _, (who,) in rows if rank != found["rank"]]
        belongs = range(100) if found["group"] == "red" else range(100, 200)
        mine = [who for who in inside if who in belongs]
        assert (found["posts"], found["accounts"]) == (len(mine), len(set(mine)))
        assert found["share"] == pytest.approx(len(mine) / len(inside), 1e-3)
        usual = np.mean([who in belongs for who in outside])
        assert found["usual_share"] == pytest.approx(usual, 1e-3)
        assert not found["led"]


def test_the_usual_share_follows_the_make_up_of_the_time():
    rows = [*everyday(range(20), range(100, 200), 10), *everyday(range(20, 25))]
    red = row(split([*rows, (1, 22, range(50, 150))], users=USERS), "red")
    assert (red["ratio"], red["led"]) == (1, False)


def test_a_burst_that_is_the_whole_stream_is_set_against_the_bins_around_it():
    rows = [*everyday([0, 4]), (1, 2, range(100))]
    table = split(rows, users=USERS)
    assert row(table, "red")["ratio"] == 2
    assert [row(table, "blue")[key] for key in ("posts", "share", "was_first")] == [0, 0, False]


def test_a_burst_with_nothing_to_compare_has_no_ratio():
    table = split([(1, 0, range(150))], users=USERS)
    assert table["usual_share"].null_count() == table["ratio"].null_count() == 2
    assert not table["led"].any()


def test_one_loud_account_does_not_make_its_group_lead():
    rows = [*everyday([0]), (1, 0, [0] * 300 + [*range(90, 110)])]
    assert not split(rows, users=USERS)["led"].any()


def test_unknown_accounts_and_ignored_posts_count_nowhere():
    rows = [*everyday([0]), (1, 0, [0, 1, 199, -1]), (1, -1, [2, 3])]
    table = split(rows, users=USERS.head(199))
    assert row(table, "red")["posts"] == 2
    assert row(table, "red")["share"] == 1


def test_only_columns_that_can_group_are_used():
    users = USERS.with_columns(
        user="@" + pl.col("user").str.to_uppercase(),
        name=pl.col("user"),
        country=pl.lit("JP"),
        followers=pl.int_range(200) // 2,
        verified=pl.int_range(200) % 2 == 0,
        blank=pl.lit(" "),
        tags=pl.lit(["a"]),
    )
    table = split([*everyday([0]), (1, 0, range(200))], users=users)
    assert set(table["column"]) == {"party", "verified"}


@pytest.mark.parametrize(("inside", "outside", "given"), [(10, 10, 1), (9, 50, 0), (50, 9, 0)])
def test_an_inferred_split_needs_ten_accounts_on_each_side(inside, outside, given):
    members = pl.DataFrame({"user": NAMES[:100], "keyword": "student"})
    rows = [*everyday([0]), (1, 0, [*range(100 - inside, 100 + outside)] * 3)]
    assert len(split(rows, members=members)) == given


def test_an_inferred_split_is_the_same_whichever_side_the_loudest_and_first_account_is_on():
    rows = [*everyday([0]), (1, 0, [0] * 99 + [*range(1, 60)])]
    tables = [
        split(rows, members=pl.DataFrame({"user": NAMES[first : first + 40], "keyword": "student"}))
        for first in (0, 1)
    ]
    assert tables[0].equals(tables[1])
    assert row(tables[0], "student")["share"] == 0.6667
    assert row(tables[0], "student")["led"]


@pytest.mark.parametrize(
    "tables",
    [{}, {"users": USERS}, {"members": pl.DataFrame({"user": ["User1"], "keyword": "student"})}],
)
@pytest.mark.parametrize("rows", [everyday([0]), [(1, 0, [-1])]])
def test_nothing_to_split_gives_an_empty_table(rows, tables):
    table = split(rows, **tables)
    assert table.is_empty()
    assert table.schema == split([(1, 0, range(200))], users=USERS).schema


def test_a_slight_excess_is_no_lead_however_sure():
    rows = [*everyday([0]), (1, 0, [*range(100), *range(100, 152)])]
    assert not split(rows, users=USERS)["led"].any()


def test_only_a_post_that_names_the_story_can_be_first():
    rows = [*everyday([0]), (1, 0, [150, 0, 151])]
    table = split(rows, unclear=[150], users=USERS)
    red, blue = row(table, "red"), row(table, "blue")
    assert (red["was_first"], blue["was_first"], blue["posts"]) == (True, False, 2)
    assert red["first_time"] < blue["first_time"]

    blue = row(split(rows, unclear=[150, 151], users=USERS), "blue")
    assert (blue["first_time"], blue["was_first"]) == (None, False)
    assert split(rows, unclear=[0, 150, 151], users=USERS)["was_first"].to_list() == [False] * 2


def split_themes(posts, n_themes, users=USERS):
    """`posts` holds (topic, account, bin)."""
    topic, account, bins = np.array(posts, np.int32).T
    themes = SetMaker(account, bins >= 0)(np.where(topic < n_themes, topic, -1))
    return splitter(account, bins, users).by_theme(themes)


def test_theme_counts_match_the_obvious_version(monkeypatch):
    monkeypatch.setattr(sets, "BATCH", 64)
    posts = np.random.default_rng(0).integers(-1, [6, 200, 4], (2000, 3)).tolist()
    table = split_themes(posts, 3, USERS.head(180))
    known = [(topic, who) for topic, who, when in posts if 0 <= who < 180 and when >= 0]
    assert table["topic"].to_list() == [0, 0, 1, 1, 2, 2]
    for found in table.iter_rows(named=True):
        belongs = range(100) if found["group"] == "red" else range(100, 180)
        inside = [who for topic, who in known if topic == found["topic"]]
        mine = [who for who in inside if who in belongs]
        share = len(mine) / len(inside)
        usual = np.mean([who in belongs for topic, who in known if topic != found["topic"]])
        assert (found["posts"], found["accounts"]) == (len(mine), len(set(mine)))
        measures = [found[name] for name in ("share", "usual_share", "ratio")]
        assert measures == pytest.approx([share, usual, share / usual], 1e-3)


def test_a_group_that_keeps_off_a_theme_has_a_row_and_an_empty_theme_has_none():
    table = split_themes([(0, 0, 0), (-1, 1, 0), (-1, 199, 0)], 2)
    assert table.rows() == [
        (0, "party", "red", 1, 1, 1, 0.5, 2, False),
        (0, "party", "blue", 0, 0, 0, 0.5, 0, False),
    ]
    assert split_themes([(0, 0, 0), (0, 199, 0)], 1)["ratio"].to_list() == [None, None]


def test_with_too_many_rows_each_group_keeps_its_own_themes(monkeypatch):
    monkeypatch.setattr(splits, "MOST_THEME_ROWS", 2)
    posts = [(topic, who, 0) for topic in range(9) for who in range(200)]
    table = split_themes(posts + [(4, 0, 0), (7, 199, 0)] * 30, 9)
    assert table.select("topic", "group").rows() == [(4, "red"), (7, "blue")]


@pytest.mark.parametrize(
    ("post", "users"),
    [((0, 0, 0), None), ((0, 0, 0), USERS.drop("party")), ((0, -1, 0), USERS), ((1, 0, 0), USERS)],
)
def test_no_theme_to_split_gives_an_empty_table(post, users):
    table = split_themes([post], 1, users)
    assert table.is_empty()
    assert table.schema == split_themes([(0, 0, 0)], 1).schema


def test_a_theme_is_favoured_by_a_group_and_not_by_one_of_its_accounts():
    background = [(-1, who, 0) for who in range(200)] * 5
    one_voice = [(0, 0, 0)] * 192 + [(0, 1, 0)]
    many_voices = [(1, who, 0) for who in [*range(80), *range(100, 110)]]
    one_among_many = [(2, 150, 0)] * 20 + [(2, who, 0) for who in range(75, 160)]
    table = split_themes(background + one_voice + many_voices + one_among_many, 3)
    assert table.filter("favoured").select("topic", "group").rows() == [(1, "red")]


def test_an_account_that_is_loud_everywhere_else_does_not_make_the_others_lead():
    rows = [*everyday([0]), (0, 0, [0] * 3000), (1, 0, range(1, 200))]
    assert not split(rows, users=USERS)["led"].any()


def test_groups_dealt_out_at_random_seldom_lead_or_favour_anything():
    random = np.random.default_rng(0)
    tastes = random.lognormal(0, 1, 200) * random.lognormal(0, 1, (40, 200))
    topic, account = np.divmod(random.choice(8000, 30_000, p=tastes.ravel() / tastes.sum()), 200)
    bins = np.zeros(len(topic), np.int32)
    topics = SetMaker(account, bins >= 0)(topic)
    dealt = USERS.select("user", **{f"deal{n}": pl.col("party").shuffle(n) for n in range(10)})
    by_chance = splitter(account, bins, dealt)
    assert by_chance.in_time(topics, "story", "UTC")["led"].sum() <= 0.02 * 400
    assert by_chance.by_theme(topics)["favoured"].sum() <= 1


def test_what_the_users_table_covers_is_stated():
    account = np.array([0] * 100 + list(range(200)) + [-1] * 100)
    users = USERS[77:123].with_columns(
        name="user", age=pl.int_range(46), state=pl.Series(["TX", "OH"] * 10 + [None] * 26)
    )
    table, notes = coverage(NAMES, account, users)
    assert table.row(0) == ("party", 2, 46, 0.23, 0.115, None)
    assert notes == [
        "The users table has 46 of the 200 accounts, with 12% of the posts; "
        "splits leave out the rest.",
        "The users' column 'name' was skipped: most accounts have a value of their own.",
        "The users' column 'age' was skipped: it holds 46 different numbers, so cut it into bands.",
        "The users' column 'state' covers 20 of the 200 accounts, with 5% of the posts.",
    ]
    assert coverage(NAMES, account, USERS)[1] == []
    assert "No column" in coverage(NAMES, account, USERS.with_columns(party=pl.lit("red")))[1][-1]
    assert "has 0 of the 200" in coverage(NAMES, account, USERS.with_columns(user="party"))[1][0]


def test_a_groups_first_time_is_not_named_like_a_posts_id():
    schema = split([(1, 0, range(200))], users=USERS).schema
    assert schema["first_time"] == pl.Datetime and "first_post" not in schema
