import pandas as pd
import polars as pl
import pytest

from wadai.codebook.definition import Category, Codebook
from wadai.codebook.reading import read_codebook
from wadai.core.errors import WadaiError

WANTED = Codebook(
    (Category("guns", ("gun", "second amendment")), Category("地震", ("地震", "震度")))
)


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "codebook.csv").write_bytes(text.encode(encoding))
    return read_codebook(tmp_path / "codebook.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ('category,words\nguns,"gun, second amendment"\n地震,地震、震度\n', "utf-8"),
        ("category,words\nguns,gun, second\xa0amendment\n地震,地震,震度", "utf-8-sig"),
        ("Category;Keywords\r\nguns;gun, second amendment\r\n;\r\n地震;地震，震度\r\n", "cp932"),
        ("category\twords\nguns\tgun; second amendment\n地震\t地震；震度\n", "utf-16"),
        (
            "カテゴリ,キーワード\nguns,gun\n,second amendment\n地震,地震\n地震,震度\nGuns,Gun\n",
            "cp932",
        ),
        ("category,Word 1,Word 2,note\nguns,gun,second amendment,x\n地震,地震,震度,\n", "utf-8"),
        (
            'My codebook,\n\nwords,category\n"gun\nsecond amendment",guns\n"地震,震度,",地震\n',
            "utf-8",
        ),
        ("category,words,\nguns,gun,second amendment\ncategory,words,\n地震,地震,震度\n", "utf-8"),
    ],
)
def test_a_codebook_is_read_as_people_save_it(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding) == WANTED


def test_workbooks_frames_and_dictionaries_are_codebooks(tmp_path):
    table = WANTED.to_table()
    table.write_excel(tmp_path / "codebook.xlsx", position="B3")
    lists = {one.name: list(one.words) for one in WANTED.categories}
    frames = pl.DataFrame({"category": [*lists], "words": [*lists.values()]}), table.to_pandas()
    for source in (tmp_path / "codebook.xlsx", table, *frames, lists, WANTED):
        assert read_codebook(source) == WANTED
    numbered = pd.DataFrame({"category": [1, 2], "words": ["a1", "b2"], "barred": [None, "c"]})
    assert read_codebook(numbered).names == ["1", "2"]


def test_terms_keep_their_syntax_through_a_saved_table(tmp_path):
    terms = '"yes, we can", $2,000, vaccin*, (bus OR tram) late, climate -political, -ice'
    codebook = read_codebook({"a": terms})
    assert len(codebook.categories[0].words) == 5 and codebook.categories[0].barred == ("ice",)
    assert read(tmp_path, codebook.to_table().write_csv()) == codebook
    assert Codebook.of_table(codebook.to_table()) == codebook


def test_a_later_decision_replaces_an_earlier_one():
    first = WANTED.decided({"guns": "nra, atf"}, {"guns": ["boulder"]})
    second = first.decided({"guns": "Boulder"}, {"guns": 'atf, "second amendment"'})
    barred = ("atf", '"second amendment"')
    assert second.categories[0] == Category("guns", ("gun",), ("nra", "Boulder"), barred)
    with pytest.raises(WadaiError, match="the nearest is 'guns'"):
        WANTED.decided({"gnus": "nra"}, {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("category,words\n", "no categories"),
        ("guns,gun\nclimate,carbon\n", "needs the columns category and words"),
        ('{"guns": ["gun"]}', "is JSON"),
        ("category,words\nguns,\n", "'guns' has no words"),
        ("category,words\n,gun\n", "Row 2 .* no category"),
        ("category,words\nguns,(gun\n", "category 'guns', the query .* bracket open"),
        ("category,words\nguns,-gun -rifle\n", "only rules posts out"),
        ("category,words\nguns,gun,(-toy)\n", r"\(-toy\) only rules posts out"),
        ("category,words,barred\nguns,gun,gun\n", "both has and bars gun"),
        ("category,words,barred\nguns,gun,from:nra\n", "not a word"),
        ("category,words,barred\nguns,gun,rifle,pistol\n", "Row 2 .* more cells"),
        ("category,words\n" + "".join(f"c{i},word\n" for i in range(501)), "past the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_codebook_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(WadaiError, match=message):
        read(tmp_path, text)
