import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from invented import STRIKE, posts_about
from report.planted import copy_of, planted, story_of

import wadai
from wadai import WadaiError
from wadai.core.folder import carry
from wadai.job import flow
from wadai.job.corrections import Anchors, correct
from wadai.store.edits import Correction, Edits
from wadai.store.layout import Store
from wadai.stories.news import News


def labels(result):
    return result.posts.select("id", "story", "moment", "topic").collect()


def test_corrections_reach_the_tables_outlast_an_update_and_are_undone(tmp_path, monkeypatch):
    folder = copy_of(tmp_path)
    flood, strike, quake, comet = map(story_of, ("levee", "picket", "地震", "comet"))
    stray = planted().story_posts(flood["story"])["id"][7]
    with monkeypatch.context() as patch:
        patch.delattr(flow, "find_stories")
        wadai.correct(folder, "merge", story=strike["story"], into=flood["story"])
        wadai.correct(folder, "remove", ids=[stray])
        wadai.correct(folder, "rename", story=flood["story"], name="=Harbour")
        result = wadai.correct(folder, "hide", story=comet["story"])
    table = pl.read_csv(folder / "stories.csv")
    merged = table.filter(story=flood["story"]).row(0, named=True)
    assert (merged["name"], merged["posts"]) == ("'=Harbour", flood["posts"] + strike["posts"] - 1)
    assert table.filter("hidden")["story"].to_list() == [comet["story"]]
    assert labels(result).filter(id=stray).select("story", pl.col("topic") < 5).row(0) == (
        None,
        True,
    )
    assert np.array_equal(result.model.components_, planted().model.components_)
    assert result.run["updates"] == 0
    page = (folder / "report.html").read_text("utf-8")
    assert "we gave 1 name, merged 1 pair of stories and took 1 post out of stories" in page
    assert "telescope" not in page
    with pytest.raises(WadaiError, match="has corrections"):
        planted().save(folder)

    result = wadai.update(folder, posts_about(STRIKE, 30, 20, seed=1), n_jobs=1)
    assert strike["story"] not in result.stories["story"]
    merged = result.stories.filter(name="=Harbour").row(0, named=True)
    assert (merged["story"], merged["posts"]) == (flood["story"], table["posts"].max() + 30)
    assert labels(result).filter(id=stray)["story"].item() is None

    result = wadai.undo_correction(folder, 0)
    assert story_of("picket", result)["story"] == strike["story"]
    assert story_of("地震", result)["story"] == quake["story"]
    wadai.forget(folder, ids=[stray], n_jobs=1)
    assert f'"{stray}"' not in (folder / "report.json").read_text()
    assert [one.action for one in Edits.read(folder).corrections] == ["rename", "hide"]


def test_a_moved_burst_joins_the_other_story_and_undoing_restores_the_tables(tmp_path):
    folder, flood, quake = copy_of(tmp_path), story_of("levee"), story_of("地震")
    burst = planted().bursts.filter(story=quake["story"]).row(0, named=True)
    carry(folder / "store", tmp_path / "earlier")  # the very files, as a reader may hold them
    written = {file: file.stat().st_mtime_ns for file in (tmp_path / "earlier").rglob("*.*")}
    result = wadai.correct(folder, "move", burst=burst["rank"], into=flood["story"])
    assert result.bursts.filter(topic=burst["topic"])["story"].item() == flood["story"]
    assert len(result.story_posts(flood["story"])) == flood["posts"] + burst["posts"]
    assert {file: file.stat().st_mtime_ns for file in written} == written
    result = wadai.undo_correction(folder)
    assert labels(result).equals(labels(planted()))
    assert result.stories.equals(planted().stories)
    assert result.bursts["new"].all()


def test_a_moment_that_a_move_would_split_stays_in_one_story(tmp_path):
    story, event = np.array([1, 1, 1, 1, 2]), np.array([7, 7, 7, 8, 9])
    news = News(story, event, np.array([-1, 3, 3, 3, -1]), np.ones(5), np.ones(5))
    anchors = Anchors(Edits(), story, None)
    anchors._rows = {(0, "a"): 0, (4, "e"): 4}
    (tmp_path / "store").mkdir()
    edits = Edits(corrections=(Correction("move", ((0, "a"),), ((4, "e"),)),))
    moved, _ = correct(news, edits, anchors, Store(tmp_path))
    assert (moved.story.tolist(), moved.moment.tolist()) == ([2, 2, 2, 1, 2], [-1, 3, 3, -1, -1])


def test_a_folder_of_the_first_format_can_be_corrected_and_keeps_its_edits(tmp_path):
    folder = shutil.copytree(
        Path(__file__).parents[1] / "store" / "format-1-edited", tmp_path / "out"
    )
    before = Edits.read(folder)
    story = wadai.load(folder).stories["story"][0]
    assert wadai.correct(folder, "rename", story=story, name="Mine").stories["name"].count() == 1
    result = wadai.update(folder, posts_about(STRIKE, 2, 3), n_jobs=1)
    assert "Mine" in result.stories["name"]
    assert set(Edits.read(folder).names.values()) == set(before.names.values())


def test_a_wrong_correction_is_refused_and_changes_nothing(tmp_path):
    folder, flood = copy_of(tmp_path), story_of("levee")["story"]
    ordinary = labels(planted()).filter(pl.col("story").is_null())["id"][0]
    for action, given, cause in [
        ("paint", {"story": flood}, "no action"),
        ("hide", {}, "give its id"),
        ("hide", {"story": 99}, "no story 99"),
        ("merge", {"story": flood, "into": flood}, "another story"),
        ("move", {"into": flood}, "give its rank"),
        ("remove", {"ids": ["absent"]}, "no post 'absent'"),
        ("remove", {"ids": [ordinary]}, "in a story"),
        ("rename", {"story": flood, "name": "x" * 201}, "shorten"),
    ]:
        with pytest.raises(WadaiError, match=cause):
            wadai.correct(folder, action, **given)
    with pytest.raises(WadaiError, match="no such correction"):
        wadai.undo_correction(folder)
    assert Edits.read(folder).corrections == ()
