from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from read.reading_helpers import read

from wadai.core.workers import Workers
from wadai.read.merge import Known
from wadai.read.spool import spool_posts

START = datetime(2024, 7, 6, 8, 1, 1, tzinfo=UTC)
TIMES = [START + timedelta(seconds=7 * n) for n in range(50)]
ROWS = [str(n) for n in range(50)]
LONG = [f"post_{n:012}" for n in range(50)]
ISSUED = [str(1294031234567890123 + 2 * n) for n in range(50)]
ROUNDED = ["1294031234567890000"] * 50
DAY = [START.replace(hour=0, minute=0, second=0)] * 50


def table(ids, times=TIMES, user="ann", text="rain"):
    users = [user and f"{user}{n}" for n in range(50)]
    texts = [f"{text} {n}" for n in range(50)]
    return pl.DataFrame({"id": ids, "time": times, "user": users, "text": texts}).cast(
        {"user": str}
    )


@pytest.mark.parametrize(
    ("first", "second", "n_posts"),
    [
        (table(ROWS, DAY), table(ROWS, DAY, "bob", "sun"), 100),
        (table(ROWS, DAY), table(ROWS, DAY, "ann", "sun"), 100),
        (table(ROWS, user=None), table(ROWS, user=None, text="sun"), 100),
        (table(LONG), table(LONG, TIMES, "bob", "sun"), 100),
        (table(ISSUED, DAY), table(ISSUED, DAY, "bob", "sun"), 100),
        (table(ROWS, DAY, None), table(LONG, DAY, None), 100),
        (table(ISSUED), table(ISSUED[::-1]).with_columns(pl.col("id").str.replace("1", "2")), 100),
        (table(ROWS), table(ROWS[::-1]), 50),
        (table(ROWS, DAY), table(LONG, DAY, "ANN"), 50),
        (table(ISSUED), table(ROWS), 50),
        (table(ROWS), table(ISSUED), 50),
        (table(ROWS), table(ROWS).drop("id"), 50),
        (table(ROWS), table(ROWS, text="rain, cut"), 50),
        (table(ISSUED), table(ISSUED, user="12", text="ra"), 50),
        (table(ISSUED), table(ISSUED, [time + timedelta(hours=9) for time in TIMES]), 50),
    ],
)
def test_two_records_are_one_post_only_if_more_than_an_id_agrees(first, second, n_posts, tmp_path):
    assert len(read([first, second])[0]) == n_posts
    with Workers(1) as workers:
        known = Known(spool_posts(first, tmp_path, {}, workers).parts)
        later = spool_posts(second, tmp_path, {}, workers, known)
    assert 50 + later.log.posts - len(later.withdrawn.rows) == n_posts


def test_the_id_that_deletions_will_name_is_the_one_kept():
    assert read([table(ROWS), table(ISSUED)])[0]["id"].to_list() == ISSUED


def test_ids_that_are_rounded_only_far_down_a_file_lose_no_post():
    sound = pl.concat(table([str(n * 50 + k) for k in range(50)]) for n in range(420))
    thread = table(ROUNDED, [START] * 50).with_columns(user=pl.lit("ann"))
    assert len(read(pl.concat([sound, thread]))[0]) == 21050


def test_a_second_post_that_says_the_same_is_kept_wherever_it_stands():
    one = table(ROWS)[:1]
    assert len(read([one, pl.concat([one.with_columns(id=pl.lit("9")), one])])[0]) == 2


def test_names_that_differ_in_case_are_one_account_but_for_youtubes_ids():
    channels = ["UC" + "a" * 22, "UC" + "A" * 22]
    posts = table(ROWS)[:4].with_columns(user=pl.Series(["Alice", "alice", *channels]))
    assert read(posts)[0]["user"].to_list() == ["Alice", "Alice", *channels]
