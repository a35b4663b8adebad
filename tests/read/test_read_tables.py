import csv
import io
import json
import random
from datetime import date, datetime, time, timedelta

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from read.reading_helpers import json_lines, read, save, utc

from wadai.core.errors import WadaiError
from wadai.read import limits
from wadai.read.spool import read_posts
from wadai.read.times import to_utc
from wadai.read.users import read_users

HEADER = ["id", "time", "user", "text"]
ROWS = [
    ["1809422013551349761", "2024-07-06 03:00:00", "hoshi", "①髙橋さんの発表、ソフト表示 #AI"],
    ["1809422265209589761", "2024-07-13 13:01:10", "maple", 'Tea; cake, and "more"\nat\t5'],
    ["1809422516867829761", "2024-07-25 23:04:00", "kumo", "NA"],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def written(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def cells(posts):
    time = pl.col("time").dt.strftime("%Y-%m-%d %H:%M:%S")
    return [list(row) for row in posts.select("id", time, "user", "text").rows()]


def workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy/m/d h:mm"}) as book:
        for title, rows in sheets.items():
            sheet = book.add_worksheet(title)
            for number, row in enumerate(rows):
                sheet.write_row(number + 1, 1, row)
    return path


FRAME = pd.DataFrame(RECORDS)
SAVED = {
    "bom": "\ufeff" + written(quoting=csv.QUOTE_ALL),
    "crlf": written().replace("\n", "\r\n"),
    "cr": written().replace("\n", "\r"),
    "crcrlf": written(lineterminator="\r\r\n", quoting=csv.QUOTE_ALL),
    "no final newline": written().rstrip(),
    "semicolons": "sep=;\n" + written(delimiter=";"),
    "bars": written(delimiter="|"),
    "utf-16": written(delimiter="\t").encode("utf-16"),
    "cp932": written().encode("cp932"),
    "title": written([["Export, July"], [], ["By", "me"], HEADER, [""] * 4, *ROWS, [], [" "]]),
    "japanese": written([["投稿ＩＤ", " 投稿日時", "ユーザー名", "本文"], *ROWS]),
    "other names": written([["Tweet ID", "Created At", "Screen_Name", "Full Text"], *ROWS]),
    "trailing separator": written([HEADER, *([*row, "", ""] for row in ROWS)]),
    "short rows": written([[*HEADER, "url"], *ROWS]),
    "index": FRAME.to_csv(),
    "padded": "".join(", ".join(written([[c]])[:-1] for c in r) + "\n" for r in [HEADER, *ROWS]),
    "backslashes": written(doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "guarded ids": written([HEADER, *([f'="{row[0]}"', *row[1:]] for row in ROWS)]),
    "json lines": "\ufeff" + json_lines(RECORDS).replace("\n", "\r\n\r\n"),
    "json in utf-16": json_lines(RECORDS).encode("utf-16"),
    "json list": json.dumps(RECORDS, indent=2),
    "json objects": "".join(json.dumps(record, indent=2) for record in RECORDS),
    "json wrapper": json.dumps({"meta": {"tags": [{"a": 1}]}, "data": {"posts": RECORDS}}),
    "json nested": json_lines({**r, "user": {"screen_name": r["user"]}} for r in RECORDS),
    **{
        f"pandas {how}": FRAME.to_json(orient=how) for how in ("columns", "index", "split", "table")
    },
}


@pytest.mark.parametrize("way", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(way, tmp_path):
    posts, log = read(save(tmp_path / "posts", SAVED[way]))
    assert cells(posts) == ROWS
    assert (log["skipped"], log["notes"]) == ({}, [])


@pytest.mark.parametrize("text", ["naïve señor", "it’s “fine” – café", "Müller"])
def test_windows_1252(text, tmp_path):
    path = save(tmp_path / "a.csv", f"time,text\n2024-07-06,{text}\n", "cp1252")
    assert read(path)[0]["text"][0] == text


@pytest.mark.parametrize("text", ["雨", "地震です", "ｲﾍﾞﾝﾄ開催", "(^o^)／＼！？"])
def test_a_little_cp932(text, tmp_path):
    path = save(tmp_path / "a.csv", f"time,text\n2024-07-06,{text}\n", "cp932")
    assert read(path)[0]["text"][0] == text


def test_encoding_option(tmp_path):
    path = save(tmp_path / "a.csv", "time,text\n2024-07-06,地震です\n", "euc_jp")
    assert read(path, encoding="euc-jp")[0]["text"][0] == "地震です"


def test_backslashes_and_brackets_in_a_json_document(tmp_path):
    texts = ["C:\\", '\\"}', '"]', "\\\\", "{["]
    content = json.dumps([{"time": "2024-07-06", "text": text} for text in texts])
    assert read(save(tmp_path / "a.json", content))[0]["text"].to_list() == texts


def test_an_unquoted_tsv_keeps_its_quotes(tmp_path):
    texts = ['"Hello" she said', 'a 5" disk', '"never closed', "plain", 'and "this" too']
    lines = "".join(f"2024-07-06\t{text}\n" for text in texts)
    assert read(save(tmp_path / "a.tsv", "time\ttext\n" + lines))[0]["text"].to_list() == texts


@pytest.mark.parametrize("seed", range(6))
def test_csv_agrees_with_the_standard_library(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 300)
    rng = random.Random(seed)
    texts = ["".join(rng.choices('ab雨 ,;\t"\n\\\0\u2028', k=rng.randrange(30))) for _ in range(40)]
    rows = [["text", "time"], *([text, "2024-07-06"] for text in texts)]
    content = written(rows, delimiter=",;\t"[seed % 3], quoting=seed % 2)
    assert read(save(tmp_path / "a.csv", content))[0]["text"].to_list() == texts


def test_excel_sheets(tmp_path):
    dated = [[row[0], datetime.fromisoformat(row[1]), *row[2:]] for row in ROWS]
    sheets = {"about": [["Notes"]], "a": [["Title"], HEADER, *dated[:2]], "b": [HEADER, dated[2]]}
    posts, log = read(workbook(tmp_path / "a.xlsx", sheets))
    assert cells(posts) == ROWS
    assert "sheet about" in log["notes"][0]


def test_excel_numbers_as_ids_and_a_clock_column(tmp_path):
    rows = [[1809422013551349761 + n, date(2024, 7, 6), time(8, 10), f"post {n}"] for n in (0, 1)]
    path = workbook(tmp_path / "a.xlsx", {"a": [["ID", "日付", "時刻", "本文"], *rows]})
    posts, log = read(path, tz="Asia/Tokyo")
    assert posts["time"].to_list() == [utc(2024, 7, 5, 23, 10)] * 2
    assert "2 ids had been rounded" in log["notes"][0]


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            "2024-07-06T20:10:00+09:00",
            "2024-07-06 11:10:00Z",
            "2024-07-06T20:10",
            "2024/7/6 20:10",
        ),
        *("2024.07.06 20:10:00.0", "2024年7月6日(土) 20時10分", "令和6年7月6日 午後8:10"),
        *("２０２４／７／６　２０：１０", "Sat Jul 06 11:10:00 +0000 2024", "6 July 2024 20:10"),
        *("Sat, 06 Jul 2024 11:10:00 GMT", "July 6th, 2024 at 8:10 p.m.", "8:10 PM · Jul 6, 2024"),
        *(
            "2024-07-06 07:10 EDT",
            "Sat Jul 06 2024 20:10:00 GMT+0900 (日本標準時)",
            "06-Jul-24 20:10",
        ),
        *("1720264200", "1720264200.0", "1720264200000", "1720264200000000000", "1.7202642e9"),
        *("20240706201000", "202407062010", "20240706T111000Z", "45479.8402777778"),
        *("2024年7月6日 20:10", "7/6/2024 8:10:00 PM", "7/6/24 20:10", "2024-07-06 04:10 -07"),
    ],
)
def test_spellings_of_a_time(spelling):
    assert to_utc(pl.Series([spelling]), "Asia/Tokyo", "mdy")[0] == utc(2024, 7, 6, 11, 10)


def test_impossible_times_are_not_guessed():
    values = ["2024-02-30", "2024-07-06 25:00", "0", "1.72E+12", "9999-01-01", "yesterday", "8:10"]
    values += ["2024-07-06 20:10 IST", "2024-07", "1" * 40, "01/02/2024"]
    assert to_utc(pl.Series(values), "UTC").to_list() == [None] * len(values)


def test_summer_time():
    values = pl.Series(["2024-03-10 02:30:00", "2024-11-03 01:30:00", "2024-11-03 12:00 AM"])
    expected = [utc(2024, 3, 10, 7, 30), utc(2024, 11, 3, 5, 30), utc(2024, 11, 3, 4)]
    assert to_utc(values, "America/New_York").to_list() == expected


@pytest.mark.parametrize(
    ("header", "hour"), [("Date (UTC)", 12), ("Date (GMT+9)", 3), ("Date", 16)]
)
def test_a_header_may_name_its_zone(header, hour):
    frame = pl.DataFrame({header: ["2024-07-06 12:00"], "text": ["a"]})
    assert read(frame, tz="America/New_York")[0]["time"][0] == utc(2024, 7, 6, hour)


def dated(*dates):
    return pl.DataFrame({"date": dates, "text": "a"})


def test_day_and_month_are_never_guessed():
    for dates in (["01/02/2024", "03/02/2024"], ["13/02/2024", "02/14/2024"], ["24/07/06"]):
        with pytest.raises(WadaiError, match="--date-order"):
            read(dated(*dates))
    assert read(dated("01/02/2024"), date_order="dmy")[0]["time"][0] == utc(2024, 2, 1)
    assert read(dated("02/02/2024"))[0]["time"][0] == utc(2024, 2, 2)


def test_a_late_date_settles_day_and_month():
    posts, _ = read(dated(*["01/02/2024 08:00"] * 2000, "01/13/2024 08:00"))
    assert posts["time"][0] == utc(2024, 1, 2, 8)


def test_columns_by_option_and_their_errors():
    frame = pl.DataFrame({"when": ["2024-07-06"], "^said.*$": ["hi"], "who": ["@kumo"]})
    with pytest.raises(WadaiError, match=r"'when'.*--text-column"):
        read(frame)
    with pytest.raises(WadaiError, match="the nearest is 'when'"):
        read(frame, time_column="whenn", text_column="^said.*$")
    posts, _ = read(frame, time_column="When", text_column="^said.*$", user_column="who")
    assert posts.select("user", "text").rows() == [("kumo", "hi")]


def test_a_column_that_is_not_the_posts_id_merges_nothing():
    texts = [f"post {n}" for n in range(8)]
    for name, value in (("ID", "hoshi"), ("url", "https://x.com/kumo/status/1809422013551349761")):
        frame = pl.DataFrame({name: value, "date": "2024-07-06", "text": texts})
        assert read(frame)[0]["text"].to_list() == texts


def test_a_real_id_may_end_in_zeros():
    ids = ["1809422013551349761", "1809422265209589761", "1809422265209580000"]
    assert (
        read(pl.DataFrame({"id": ids, "date": "2024-07-06", "text": "a"}))[0]["id"].to_list() == ids
    )


def test_optional_columns():
    frame = pl.DataFrame(
        {
            "date": "2024-07-06",
            "text": ["short #a", "cut", "secret", "RT @kumo: by hand"],
            "full_text": [None, "whole", None, None],
            "hashtags": ["NA", '[{"start": 1, "tag": "\\u96e8"}]', None, 'c("B", "c")'],
            "visibility": ["public", None, "direct", "unlisted"],
            "is_retweet": ["yes", "FALSE", None, "0"],
        }
    )
    assert read(frame)[0].select("text", "hashtags", "is_repost").rows() == [
        ("short #a", ["a"], True),
        ("whole", ["雨"], False),
        ("RT @kumo: by hand", ["b", "c"], False),
    ]
    assert read(frame.with_columns(is_retweet=None))[0]["is_repost"].to_list() == [
        False,
        False,
        True,
    ]


def test_reddit_csv_joins_title_and_body():
    frame = pl.DataFrame(
        {"created_utc": 1720264200.0, "title": "Q", "selftext": ["A", "[removed]"]}
    )
    assert read(frame)[0]["text"].to_list() == ["Q\n\nA", "Q"]


def test_frames_of_every_kind(tmp_path):
    frame = pl.DataFrame(RECORDS).with_columns(pl.col("time").str.to_datetime(time_unit="ns"))
    frame = frame.cast({"id": pl.Int64, "user": pl.Categorical})
    frame.write_parquet(tmp_path / "a[1].parquet")
    zoned = FRAME.assign(time=pd.to_datetime(FRAME["time"], utc=True).dt.tz_convert("Asia/Tokyo"))
    for source in (frame, frame.lazy(), tmp_path / "a[1].parquet", FRAME, zoned.set_index("time")):
        assert cells(read_posts(source)) == ROWS


def test_pandas_gaps_and_mixed_objects():
    frame = pd.DataFrame(
        {"id": [7, None], "time": [date(2024, 7, 6), "2024/7/7"], "text": [5, None]}
    )
    posts, _ = read(frame)
    assert (posts["id"][0], posts["text"].to_list()) == ("7", ["5", ""])


@pytest.mark.parametrize(
    "column",
    [
        {"time": [timedelta(1)]},
        {"text": [[1]]},
        {"time": pl.Series([2**62], dtype=pl.Datetime("ms"))},
    ],
)
def test_a_column_of_the_wrong_type_is_named(column):
    with pytest.raises(WadaiError, match=f"cannot be the {next(iter(column))}"):
        read(pl.DataFrame({"time": [date(2024, 7, 6)], "text": "a", **column}))


def test_a_frame_that_was_read_is_not_read_again(tmp_path):
    posts, _ = read(pl.DataFrame({"date": "2024-07-06", "text": ["RT @a: RT @b: &amp;lt;"] * 2}))
    assert posts.select("text", "is_repost").rows() == [("RT @b: &lt;", True)] * 2
    posts.write_ndjson(tmp_path / "a.jsonl")
    for again in (posts, posts.to_pandas(), tmp_path / "a.jsonl", [posts, posts]):
        assert read(again)[0].equals(posts)


def test_tokens_pass_through(tmp_path):
    records = [{"time": "2024-07-06", "tokens": words} for words in (["New York", "雨"], [], None)]
    for source in (
        pl.DataFrame(records),
        pd.DataFrame(records),
        save(tmp_path / "a", json_lines(records)),
    ):
        posts, _ = read(source)
        assert posts["tokens"].to_list() == [["New York", "雨"], [], []]
        assert posts["text"][0] == "New York 雨"


def test_users(tmp_path):
    content = "名簿\nユーザー名,自己紹介,age\n@hoshi,天文と珈琲,7\nkumo,,8\nkumo,,8\n"
    users = read_users(save(tmp_path / "users.csv", content, "cp932"))
    assert users.to_dict(as_series=False) == {
        "user": ["hoshi", "kumo"],
        "bio": ["天文と珈琲", None],
        "age": ["7", "8"],
    }
    assert read_users(pd.DataFrame({"user": [12], "age": [7.0]})).rows() == [("12", None, "7")]
    assert read_users(save(tmp_path / "u.json", '[{"user": "a", "bio": "b"}]')).rows() == [
        ("a", "b")
    ]
    with pytest.warns(UserWarning, match="repeat a user"):
        assert read_users(pl.DataFrame({"user": "a", "bio": ["old", "new"]}))["bio"][0] == "new"
    with pytest.raises(WadaiError, match="no column known as the user"):
        read_users(pl.DataFrame({"who": ["a"]}))


def test_deleted_reddit_accounts_are_not_one_author(tmp_path):
    rows = "created_utc,author,body\n1720000000,[deleted],rain\n1720000001,Nan,sun\n"
    assert read(save(tmp_path / "comments.csv", rows))[0]["user"].to_list() == [None, "Nan"]
