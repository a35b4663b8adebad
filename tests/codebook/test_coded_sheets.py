import zipfile

import polars as pl
import pytest

from wadai.codebook.coding import read_codes, write_sheet
from wadai.core.errors import WadaiError

NAMES = ["guns", "気候"]
KEYS = [f"bcdfg-{number:04}" for number in range(1, 5)]
WANTED = {"guns": [True, False, False, True], "気候": [False, True, False, True]}


def sheet(guns, climate, **more):
    keys = [f"bcdfg-{number:04}" for number in range(1, len(guns) + 1)]
    columns = {
        "key": keys,
        "text": '今日, "雨";\nだ',
        "guns": list(guns),
        "気候": list(climate),
    }
    return pl.DataFrame(columns | more)


def by_coder(source, names=NAMES):
    codes = read_codes(source, names).codes.sort("coder", "number")
    lists = codes.group_by("coder", "category", maintain_order=True).agg("value")
    return [dict(own.drop("coder").rows()) for own in lists.partition_by("coder")]


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        (1, 0),
        (1.0, None),
        ("X", " "),
        (True, False),
        ("○", "x"),
        ("１", "×"),
        ("1,00", "0,00"),
        ("WAHR", "FALSCH"),
    ],
)
def test_marks_are_read_as_people_make_them(tmp_path, yes, no):
    coded = sheet([yes, no, no, yes], [no, yes, no, yes])
    coded.write_excel(tmp_path / "coded.xlsx")
    assert by_coder(tmp_path / "coded.xlsx") == by_coder(coded) == [WANTED]


@pytest.mark.parametrize(
    ("separator", "encoding"), [(",", "utf-8-sig"), (";", "cp932"), ("\t", "utf-16")]
)
def test_a_sheet_is_read_as_excel_saves_it_even_if_sorted(tmp_path, separator, encoding):
    text = sheet("1  1", " 1 1").sort("guns").write_csv(separator=separator, line_terminator="\r\n")
    (tmp_path / "coded.csv").write_bytes((text + separator * 3 + "\r\n").encode(encoding))
    assert by_coder(tmp_path / "coded.csv") == [WANTED]


def test_a_second_coder_may_have_a_file_rows_or_columns():
    first, second = sheet("1001", "0101"), sheet("1100", "0101")
    named = [first.with_columns(Coder=pl.lit("a")), second.with_columns(Coder=pl.lit("b"))]
    beside = first.with_columns(
        second["guns"].alias("Guns (coder 2)"), second["気候"].alias("気候_b")
    )
    for source in ([first, second], pl.concat([first, second]), pl.concat(named), beside):
        assert by_coder(source) == [WANTED, WANTED | {"guns": [True, True, False, False]}]


@pytest.mark.parametrize(
    ("marks", "nones", "coded"),
    [
        ("  1  1  1  ", "           ", range(1, 12)),  # empty rows are in no category
        ("1 1 1" + " " * 15, " " * 20, range(1, 6)),  # the coder stopped
        (" " * 15 + "1 1 1", " " * 20, range(16, 21)),  # or began late
        ("1    1 ", " 11 1  ", [1, 2, 3, 5, 6]),  # or marks every row that they read
        ("1?01", "    ", [1, 3, 4]),
    ],
)
def test_empty_rows_are_told_from_rows_not_yet_coded(marks, nones, coded):
    table = sheet(marks, nones).rename({"気候": "None of these"}).reverse()
    assert sorted(read_codes(table, ["guns"]).codes["number"]) == list(coded)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (sheet("12", "00"), "Row 2 .* '2' under guns"),
        (sheet("  ", "  "), "has no marks"),
        (sheet("10", "00").drop("key"), "no column named key"),
        (sheet("10", "00").drop(NAMES), "no column for any category"),
        (sheet("10", "00", key=["bcdfg-0001", "17"]), "Row 2 .* the key '17'"),
        (sheet("10", "00", key=["bcdfg-0001", "zzzzz-0001"]), "different samples"),
        (sheet("10", "00", **{"none of these": ["1", "1"]}), "Row 1 .* marked both"),
    ],
)
def test_a_bad_sheet_is_refused_with_its_cause(table, message):
    with pytest.raises(WadaiError, match=message):
        read_codes(table, NAMES)


def test_texts_stay_text_and_any_name_can_be_a_category(tmp_path):
    posts, names = pl.DataFrame({"id": ["1" * 19], "text": ["=1+1"]}), ["text", "=a", "a 2", "a"]
    write_sheet("bcdfg", posts, names, tmp_path / "sample.xlsx")
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "sample.xlsx").read("xl/worksheets/sheet1.xml")
    assert pl.read_excel(tmp_path / "sample.xlsx").row(0)[:3] == (KEYS[0], "1" * 19, "=1+1")
    write_sheet("bcdfg", posts, names, path := tmp_path / "sample.csv")
    text = path.read_text("utf-8-sig")
    assert ",=" not in text
    path.write_text(text.replace(",,,,,", ",1,0,1,0,"))
    assert by_coder(path, names) == [{"text": [True], "=a": [False], "a 2": [True], "a": [False]}]
