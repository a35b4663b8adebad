"""Unknown tables: columns chosen by what they hold, and cells that would be misread."""

import json
from datetime import date, time

import polars as pl
import pytest
import xlsxwriter
from read.reading_helpers import json_lines, read, save, utc

from wadai.core.errors import WadaiError
from wadai.read import limits

LATE, CLOSED = "The ferry is late again", "The road is closed today"
TEXTS, DAY = [LATE, CLOSED], "2024-07-06"


def table(**columns):
    return pl.DataFrame({"date": DAY, **columns})


@pytest.mark.parametrize(
    "columns",
    [
        {"text": ["", None], "body": TEXTS},
        {"text": ["The ferry…", "The road is..."], "content": TEXTS},
        {"full_text": ["The ferry", CLOSED], "text": TEXTS},
        {"text": [LATE, None], "caption": [None, CLOSED]},
        {"post": ["17", "18"], "comment": TEXTS},
        {"title": ["", ""], "description": TEXTS},
        {"text": TEXTS, "description": ["A sailor who writes about the ferry and the road"] * 2},
        {"text": TEXTS, "snippet": [LATE + "...", "The road..."]},
        {"what was said": TEXTS, "city": ["New York", "New York"]},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_an_empty_or_cut_column_never_beats_a_full_one(columns):
    assert read(table(**columns))[0]["text"].to_list() == TEXTS


def test_two_unnamed_columns_of_sentences_are_not_guessed_between():
    with pytest.raises(WadaiError, match="--text-column"):
        read(table(a=TEXTS, b=TEXTS[::-1]))


def test_a_file_that_only_lies_in_a_folder_is_not_guessed_to_be_of_posts(tmp_path):
    save(tmp_path / "posts.csv", f"time,text\n{DAY},a\n")
    save(tmp_path / "users.csv", f"name,joined,about\nann,{DAY},{LATE}\n")
    posts, log = read(tmp_path)
    assert posts.height == 1
    assert "Not read" in log["notes"][0]


def test_mostly_empty_texts_stop_the_reading():
    frame = table(text=[None, None, "a"], said=[*TEXTS, None])
    with pytest.raises(WadaiError, match=r"2 of 3 posts.*nothing in 'text'.*--text-column.*'said'"):
        read(frame)
    with pytest.raises(WadaiError, match="20 of 20 posts"):
        read(table(text=[""] * 20))
    assert read(frame, text_column="text")[0].height == 3
    assert read(frame.drop("said"))[0].height == 3  # pictures


@pytest.mark.parametrize(
    "columns",
    [
        {"username": [None, None], "author": ["ann", "bo"]},
        {"handle": ["ann", None], "author_name": ["Ann A", "bo"]},
        {"Sender": ["ann", "bo"]},
        {"owner_id": ["1", "2"], "owner_full_name": ["A", "B"], "owner_login": ["ann", "bo"]},
        {"who": ["@ann", "@bo"], "mentions": ["@cy", "@di"]},
        {"user_id": ["1.29403E+18"] * 2, "posted_by": ["ann", "bo"]},
    ],
    ids=lambda columns: ",".join(columns),
)
def test_a_column_that_looks_like_the_authors_is_read(columns):
    assert read(table(text=TEXTS, **columns))[0]["user"].to_list() == ["ann", "bo"]


def test_rounded_author_ids_are_unknown_authors():
    posts, log = read(table(text="a", author_id=["1.29403E+18", "1,29403E+18", "77"]))
    assert posts["user"].to_list() == [None, None, "77"]
    assert "2 authors' ids had been rounded" in log["notes"][0]


@pytest.mark.parametrize(
    ("columns", "options", "minute"),
    [
        ({"Date": DAY, "Hour": "08:10"}, {}, 10),
        ({"Date": DAY, "Hour": 8}, {}, 0),
        ({"Date": DAY, "Hour": "8", "Minute": "10"}, {}, 10),
        ({"Date": DAY, "Time": "8:10 AM"}, {"time_column": "Date"}, 10),
        ({"Date": DAY, "Time": "8:10 AM"}, {"time_column": "Time"}, 10),
        ({"created_at": date(2024, 7, 6), "duration": "3:45", "Uhrzeit": time(8, 10)}, {}, 10),
        ({"created_at": DAY, "timestamp": 1720253400}, {}, 10),
        ({"time": "2 days ago", "published": f"{DAY} 08:10"}, {}, 10),
        ({"Date": DAY, "Time (EDT)": "04:10"}, {}, 10),
        ({"Zeitpunkt": f"{DAY} 08:10", "number": 1809422013551349761}, {}, 10),
    ],
)
def test_a_clock_beside_the_dates_is_used(columns, options, minute):
    posts, _ = read(pl.DataFrame({**columns, "text": ["a"]}), **options)
    assert posts["time"][0] == utc(2024, 7, 6, 8, minute)


def test_a_clock_that_cannot_be_read_is_not_passed_over():
    frame = table(time="0810", text=["a"])
    with pytest.raises(WadaiError, match="only dates in 'date', and 'time' holds '0810'"):
        read(frame)
    assert read(frame, time_column="date")[0]["time"][0] == utc(2024, 7, 6)


@pytest.mark.parametrize(
    ("header", "cell", "tz", "expected"),
    [
        ("Date (EST)", "", "UTC", (17, 0)),
        ("Date (EST)", "", "America/New_York", (16, 0)),
        ("date_pdt", "", "UTC", (19, 0)),
        ("Date (Eastern Time)", "", "UTC", (16, 0)),
        ("Date (GMT+05:30)", "", "UTC", (6, 30)),
        ("Date (Europe/Paris)", "", "UTC", (10, 0)),
        ("Date (GMT)", "", "Europe/London", (12, 0)),
        ("Date (IST)", "", "Asia/Kolkata", (6, 30)),
        ("Date", " IST", "Europe/Dublin", (11, 0)),
        ("Date", ":00 CST", "Asia/Shanghai", (4, 0)),
        ("Date", ":00 AEST", "UTC", (2, 0)),
    ],
)
def test_zones_in_headers_and_cells(header, cell, tz, expected):
    frame = pl.DataFrame({header: [f"{DAY} 12:00{cell}"], "text": "a"})
    assert read(frame, tz=tz)[0]["time"][0] == utc(2024, 7, 6, *expected)


def test_a_header_in_an_abbreviation_of_several_zones_asks_for_the_zone():
    with pytest.raises(WadaiError, match="CST, which names several zones"):
        read(pl.DataFrame({"Date (CST)": [f"{DAY} 12:00"], "text": "a"}))


@pytest.mark.parametrize("order", ["dmy", "mdy", "ymd"])
def test_years_of_two_digits(order):
    day = "/".join({"d": "06", "m": "07", "y": "24"}[field] for field in order)
    posts, _ = read(table(date=f"{day} 08:10:00", text=["a"]), date_order=order)
    assert posts["time"][0] == utc(2024, 7, 6, 8, 10)


@pytest.mark.parametrize("top", ["", "Export of July\n\n"])
def test_a_file_without_a_header(top, tmp_path):
    rows = [f"180942201355134976{n},{DAY} 08:1{n},user_{n},{TEXTS[n]}\n" for n in (0, 1)]
    path = save(tmp_path / "a.csv", top + "".join(rows))
    posts, log = read(path)
    assert posts.select(pl.col("id").str.tail(2), "user", "text").rows() == [
        ("60", "user_0", LATE),
        ("61", "user_1", CLOSED),
    ]
    assert "'column 4' as the text" in log["notes"][0]
    assert read(path, text_column="column 3")[0]["text"][0] == "user_0"


def test_a_file_like_twilogs_in_another_zone_is_not_taken_for_it(tmp_path):
    row = f"1809500000000000001,https://x.com/ann/status/1809500000000000001,{DAY} 08:10,{LATE}"
    assert read(save(tmp_path / "a.csv", row))[0]["time"][0] == utc(2024, 7, 6, 8, 10)


def test_a_field_at_any_depth(tmp_path):
    record = {"a": {"b": {"c": {"said": "hi", "by": {"nick": "ann"}}}}, "time": DAY}
    path = save(tmp_path / "a", json_lines([record]))
    posts, _ = read(path, text_column="a.b.c.said", user_column="a.b.c.by.nick")
    assert posts.select("user", "text").rows() == [("ann", "hi")]
    inner = {"created_at": DAY, "text": "hi", "user": {"name": "ann", "created_at": "2019-01-01"}}
    posts, _ = read(save(tmp_path / "a", json_lines([{"n": 1, "edge": {"node": inner}}])))
    assert posts.select("time", "user", "text").rows() == [(utc(2024, 7, 6), "ann", "hi")]


PIECES = ["Late ", {"type": "hashtag", "text": "#storm"}]


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (["a<br>b &amp;lt;", "it&#39;s", "&amp;"], ["a\nb &lt;", "it's", "&"]),
        (["<p>a</p><p>b</p>", "a & b"], ["a\n\nb", "a & b"]),
        (["use <br> here", "a & b < c"], None),
        (["use <br> here", *["plain"] * 60], None),
        (
            [r"b'It\xe2\x80\x99s\nlate &amp;'", 'b"it\'s"', "b'day"],
            ["It’s\nlate &", "it's", "b'day"],
        ),
        ([str(PIECES), json.dumps(PIECES), "[1]"], ["Late #storm", "Late #storm", "[1]"]),
    ],
)
def test_markup_is_taken_out_of_texts(cells, texts):
    assert read(table(text=cells))[0]["text"].to_list() == (texts or cells)


@pytest.mark.parametrize("cells", [[PIECES, "a"], ["a", PIECES]])
def test_a_text_in_pieces_is_joined(cells, tmp_path):
    path = save(tmp_path / "a", json_lines({"time": DAY, "text": cell} for cell in cells))
    assert sorted(read(path)[0]["text"]) == ["Late #storm", "a"]


@pytest.mark.parametrize(
    "columns",
    [
        {"retweet": [1, 0]},
        {"post_type": ["RETWEET", None]},
        {"retweeted_status_id": ["1.8E+18", "0"]},
    ],
)
def test_other_ways_to_mark_a_repost(columns):
    posts, _ = read(table(text=TEXTS, **columns))
    assert posts.select("is_repost", "repost_of").rows() == [(True, None), (False, None)]


@pytest.mark.parametrize("rounded", ["1809422013551350000", "1.80942E+18"])
@pytest.mark.parametrize("block", [2**12, 2**24])
def test_ids_that_were_rounded_late_in_a_file_lose_no_posts(rounded, block, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "HEAD_BYTES", 2**10)
    monkeypatch.setattr(limits, "BLOCK_BYTES", block)
    ids = [str(1809422013551349761 + 10 * n) for n in range(300)] + [rounded] * 40
    rows = "".join(f"{post_id},{DAY} 08:10,ann,{LATE}\n" for post_id in ids)
    posts, log = read(save(tmp_path / "a.csv", "id,time,user,text\n" + rows))
    assert posts["id"].n_unique() == 340
    assert posts["id"][:300].to_list() == ids[:300]
    assert "40 ids had been rounded" in log["notes"][0]


def test_ids_that_became_numbers_late_in_a_sheet_lose_no_posts(tmp_path):
    ids = [1809422013551349761 + n for n in range(1100)]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "time", "text"])
        for row, post_id in enumerate(ids):
            sheet.write_row(row + 1, 0, [str(post_id) if row < 1050 else post_id, DAY, f"n {row}"])
    assert read(tmp_path / "a.xlsx")[0]["id"].n_unique() == 1100


def test_a_blank_time_is_named_by_its_line(tmp_path):
    table_of_two = f"time,text\n{DAY},a\n,b\n{DAY},c\n ,d\n"
    for content, line, count in (
        (table_of_two, 3, 2),
        (json_lines(toot(n, None if n == 1 else DAY) for n in range(3)), 2, 1),
    ):
        posts, log = read(save(tmp_path / "a", content))
        assert (posts.height, log["skipped"]) == (2, {"without a time": count})
        assert f"have no time and were skipped, the first at line {line}." in log["notes"][0]


def toot(number, time):
    uri = f"https://a.example/{number}"
    return {"uri": uri, "created_at": time, "content": "a", "account": {"acct": "ann"}}


def test_cells_as_a_spreadsheet_shows_them():
    ids = ["1,809,422,013,551,349,761", "1.809.422.013.551.349.762", "1.5"]
    posts, _ = read(
        pl.DataFrame({"id": ids, "Date": "45479", "Time": "08:10", "text": list("abc")})
    )
    assert posts["id"].to_list() == ["1809422013551349761", "1809422013551349762", "1.5"]
    assert set(posts["time"]) == {utc(2024, 7, 6, 8, 10)}


@pytest.mark.parametrize(
    ("row", "hour"),
    [("1809500000000000001,240706 171000,道が通れない,", 8), (f"{DAY} 17:10,道が通れない", 17)],
)
def test_a_japanese_text_without_a_header_is_not_also_the_author(row, hour, tmp_path):
    posts, _ = read(save(tmp_path / "a.csv", row))
    assert posts.select("time", "user", "text").rows() == [
        (utc(2024, 7, 6, hour, 10), None, "道が通れない")
    ]


def test_a_count_of_reactions_that_is_no_number_does_not_cost_the_message(tmp_path):
    message = {"type": "message", "text": "a", "ts": "1720253400.1", "reactions": [{"count": None}]}
    assert read(save(tmp_path / "a", json_lines([message])))[0]["likes"].to_list() == [None]
