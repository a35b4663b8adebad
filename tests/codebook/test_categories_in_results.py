import shutil
from pathlib import Path

import polars as pl
import pytest
from invented import FLOOD, posts_about
from planted_categories import CODEBOOK, SUBJECTS, planted
from polars.testing import assert_frame_equal

import wadai
from wadai.cli import app

TRUTH = planted()
FLOODED = posts_about(FLOOD, 150, 15).with_columns(id=pl.format("flood-{}", pl.row_index()))
POSTS = pl.concat([TRUTH.select(FLOODED.columns), FLOODED], how="vertical_relaxed")
USERS = pl.DataFrame({"user": [f"user{i}" for i in range(60)], "side": ["north", "south"] * 30})
BOOK = CODEBOOK | {"weather": "flood, levee"}
OPTIONS = {"users": USERS, "topics": 4, "bin": "1d"}
TABLES = (
    *("codebook", "categories", "category_totals", "post_categories", "wording"),
    *("category_words", "category_seeds", "category_stories"),
)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    return wadai.analyze(POSTS, tmp_path_factory.mktemp("categories"), codebook=BOOK, **OPTIONS)


@pytest.fixture
def folder(result, tmp_path):
    return shutil.copytree(result.folder, tmp_path / "out")


def coded(sheet):
    """Return the sheet as a coder who knows the planted answers would fill it in."""
    marks = TRUTH.select("id", *SUBJECTS)
    filled = sheet.select("key", "id").join(marks, "id", "left").fill_null(False)
    return filled.with_columns(weather=pl.col("id").str.starts_with("flood"))


def command(*arguments):
    assert not app([*map(str, arguments)], standalone_mode=False)


def test_the_tables_agree_with_each_other_and_with_what_was_planted(result):
    listed = pl.read_parquet(result.folder / "post_categories.parquet")
    series = pl.read_csv(result.folder / "categories.csv").filter(pl.col("column").is_null())
    for name in SUBJECTS:
        ids, true = set(listed.filter(category=name)["id"]), set(TRUTH.filter(name)["id"])
        assert len(ids ^ true) < 0.05 * len(true)
        assert series.filter(category=name)["posts"].sum() == len(ids)
        words = result.category_words.filter(category=name)
        assert words["added"].sum() == len(listed.filter(category=name, seeded=False))
        assert set(words["word"]) <= set(SUBJECTS[name].split())
        assert all(word in example for word, example in words.select("word", "example").rows())
    assert series.filter(category="weather").sort("share")["time"][-1].startswith("2025-03-18")
    assert set(result.categories["group"]) == {None, "north", "south"}
    stories = result.category_stories.select("category", "story", "headline")
    assert stories.rows() == [("weather", *result.stories.select("story", "headline").row(0))]
    assert "4 categories by 8 seed terms" in (result.folder / "report.html").read_text("utf-8")


def test_a_codebook_added_later_gives_the_same_tables(result, tmp_path):
    plain = wadai.analyze(POSTS, tmp_path, **OPTIONS)
    assert plain.categories.is_empty() and not (tmp_path / "categories.csv").exists()
    with pytest.raises(wadai.WadaiError, match="no codebook"):
        wadai.sample(tmp_path, tmp_path / "sample.csv")
    added = wadai.apply_codebook(tmp_path, BOOK, n_jobs=1)
    for name in TABLES:
        assert_frame_equal(getattr(added, name), getattr(result, name))
    assert_frame_equal(added.bursts, plain.bursts)
    with pytest.raises(wadai.WadaiError, match="changes to its codebook, which would be lost"):
        wadai.analyze(POSTS, tmp_path, **OPTIONS)


def test_an_update_gives_the_shares_of_a_single_run(result, tmp_path):
    wadai.analyze(POSTS[:2000], tmp_path, codebook=BOOK, **OPTIONS)
    assert_frame_equal(wadai.update(tmp_path, POSTS[2000:]).categories, result.categories)


def test_a_result_of_the_first_format_takes_a_codebook(tmp_path):
    folder = shutil.copytree(Path(__file__).parent.parent / "api" / "format-1", tmp_path / "out")
    word = wadai.load(folder).topics["words"][0].split()[0]
    assert wadai.apply_codebook(folder, {"first": word}).category_totals["seeded"][0] > 0


def test_barring_and_accepting_by_the_command(folder, capsys, tmp_path):
    saved = tmp_path / "codebook.csv"
    command("codebook", folder, "--bar", "trains=tunnel", "--accept", "garden=zinnia", "-o", saved)
    assert "The seed zinnia of garden matches nothing." in capsys.readouterr().out
    decided = wadai.load(folder)
    assert "tunnel" not in decided.category_words["word"]
    assert_frame_equal(wadai.apply_codebook(folder, saved).categories, decided.categories)


def test_a_refused_change_leaves_the_result_as_it_was(folder):
    before = {path: path.read_bytes() for path in folder.glob("**/*.*") if path.is_file()}
    with pytest.raises(wadai.WadaiError, match="no category 'trams'"):
        wadai.apply_codebook(folder, bar={"trams": "tunnel"})
    assert {path: path.read_bytes() for path in before} == before


def test_an_exhaustive_codebook_lists_every_post_once(folder):
    listed = wadai.apply_codebook(folder, exhaustive=True).post_categories
    assert sorted(listed["id"]) == sorted(POSTS["id"])


def test_a_codebook_that_matches_nothing_can_still_be_validated(folder, tmp_path):
    result = wadai.apply_codebook(folder, {"trains": "zeppelin"})
    assert result.post_categories.is_empty() and result.categories["posts"].sum() == 0
    sheet = coded(wadai.sample(folder, tmp_path / "sample.csv"))
    row = wadai.validate(folder, sheet).validation.row(0, named=True)
    assert (row["precision"], row["recall"]) == (None, 0) and row["corrected"] > 0.1


def test_shares_in_wider_bins_add_up_the_posts(result):
    weekly = wadai.category_shares(result.folder, "1w")
    keys = "category", "group", pl.col("time").dt.truncate("1w")
    summed = result.categories.group_by(keys, maintain_order=True).agg(pl.sum("posts"))
    assert_frame_equal(weekly.select(summed.columns), summed)


def test_sample_and_validate_by_the_command(folder, tmp_path, capsys):
    wadai.apply_codebook(folder, bar={"garden": SUBJECTS["garden"].split()[1:]})
    command("sample", folder, "-o", tmp_path / "sample.xlsx", "--size", 500)
    sheet = pl.read_excel(tmp_path / "sample.xlsx", drop_empty_cols=False)
    assert sheet.columns == ["key", "id", "text", *BOOK, "none of these"]
    assert len(sheet) == 500 and sheet.drop("key", "id", "text").count().sum_horizontal()[0] == 0
    with pytest.raises(wadai.WadaiError, match="may hold someone's coding"):
        wadai.sample(folder, tmp_path / "sample.xlsx")

    coded(sheet).write_excel(tmp_path / "first.xlsx")
    coded(sheet)[:200].write_csv(tmp_path / "second.csv", separator=";")
    command("validate", folder, tmp_path / "first.xlsx", tmp_path / "second.csv")
    assert "From 500 posts and 2 coders" in capsys.readouterr().out
    garden = pl.read_csv(folder / "validation.csv").filter(category="garden").row(0, named=True)
    true = TRUTH["garden"].sum() / len(POSTS)
    assert garden["corrected_low"] < true < garden["corrected_high"]
    assert abs(garden["corrected"] - true) < true - garden["share"]
    assert garden["precision"] == garden["kappa"] == 1 and garden["recall_high"] < 0.9
    assert garden["coded_twice"] == 200 and not garden["codebook_changed"]
    assert set(wadai.load(folder).corrected_shares["group"]) == {None, "north", "south"}
    assert "alpha was 1.00" in (folder / "report.html").read_text("utf-8")

    again = wadai.apply_codebook(folder, BOOK).validation.filter(category="garden")
    assert again["recall"][0] > 0.9 and again["codebook_changed"][0]


def test_the_private_page_has_the_methods_but_no_name_from_the_codebook(folder):
    wadai.apply_codebook(folder, {"trains": "train, from:user17"})
    page = wadai.build_report(folder, private=True).read_text("utf-8")
    assert "1 category by 2 seed terms" in page and "user17" not in page


def test_a_sheet_of_another_result_is_refused(folder, tmp_path):
    sheet = coded(wadai.sample(folder, tmp_path / "sample.csv", size=20))
    with pytest.raises(wadai.WadaiError, match="not drawn from this result"):
        wadai.validate(folder, sheet.with_columns(key="aaaaa" + pl.col("key").str.slice(5)))


def test_a_sample_outlasts_updates_and_loses_deleted_posts_whole(folder, tmp_path):
    sheet = coded(wadai.sample(folder, tmp_path / "sample.csv", size=300))
    wadai.sample(folder, tmp_path / "other.csv", seed=1)
    wadai.validate(folder, sheet)
    example = POSTS.filter(text=wadai.load(folder).category_words["example"][0])
    gone = {sheet.filter("trains")["id"][0], example["id"][0]}
    result = wadai.forget(folder, ids=sorted(gone))
    left = 300 - len(gone & set(sheet["id"]))
    assert set(result.validation["coded"]) == {left}
    assert pl.read_parquet(folder / "store" / "codes.parquet")["number"].n_unique() == left
    assert gone.isdisjoint(result.post_categories["id"])
    assert example["text"][0] not in (folder / "category_words.csv").read_text("utf-8")

    wadai.update(folder, planted(200, seed=1).select(POSTS.columns))
    table, _, notes = wadai.validate(folder, sheet)
    assert set(table["drawn_from"]) == {len(POSTS) - 2} and table["precision"].min() > 0.95
    assert "leave out 200 posts that came after" in notes[-1]


def test_the_chart_has_a_band_and_line_for_each_group(result):
    figure = result.plot_categories("trains", by="side")
    north = result.categories.filter(category="trains", group="north")
    line = next(n for n, trace in enumerate(figure.data) if trace.name == "north")
    drawn = [list(trace.y) for trace in figure.data[line - 2 : line + 1]]
    assert drawn == [north[name].to_list() for name in ("low", "high", "share")]
    assert len(figure.data) == 6 and len(result.plot_categories().data) == 12
    weekly = wadai.category_shares(result.folder, "1w").filter(pl.col("column").is_null())
    line = result.plot_categories("trains", bin="1w").data[-1]
    assert list(line.y) == weekly.filter(category="trains")["share"].to_list()
    with pytest.raises(wadai.WadaiError, match="the nearest is 'side'"):
        result.plot_categories(by="sides")
