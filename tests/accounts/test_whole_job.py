"""What a user gets about accounts from a whole run."""

from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from corpora import WORDS, sentences
from invented import FLOOD, posts_about, stream
from typer.testing import CliRunner

import wadai
from wadai.cli import app

SPAM = "Huge giveaway tonight, follow and share to win a brand new phone"


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    news = posts_about(FLOOD, 150, 18, users=[f"user{n}" for n in range(150)])
    spam = posts_about(FLOOD, 300, 22).with_columns(
        user=pl.format("spam{}", pl.row_index()),
        text=pl.Series([f"{SPAM} {WORDS[n] if n % 2 else n}" for n in range(300)]),
    )
    posts, on_flood = stream(news, spam), pl.col("text").is_in(news["text"].implode())
    first = posts.filter(on_flood)["id"][10]
    posts = posts.with_columns(
        reply_to=pl.when(on_flood, pl.col("id") != first).then(pl.lit(first))
    )
    posts = posts.with_columns(pl.when(pl.row_index() % 4 == 0).then("reply_to"))
    users = pl.DataFrame({"user": [f"user{n}" for n in range(46)], "party": ["red", "blue"] * 23})
    found = wadai.analyze(posts, users=users.with_columns(name="user"), topics=5)
    found.save(folder := tmp_path_factory.mktemp("result"))
    return wadai.load(folder)


def test_numbered_spam_is_a_campaign_flagged_and_below_real_news(result):
    assert result.campaigns["posts", "accounts"].rows() == [(300, 300)]
    spam = result.stories.filter(story=result.campaigns["story"].item()).row(0, named=True)
    assert spam["campaign"] and spam["campaign_share"] > 0.99 and spam["copied_share"] > 0.99
    news = result.stories.row(0, named=True)
    assert "flood" in news["words"] and not news["campaign"] and news["rank"] < spam["rank"]
    assert len(result.posts.filter(campaign=1).collect()) == 300


def test_a_run_states_what_the_users_table_covers(result):
    notes = " ".join(result.run["notes"])
    assert "The users table has 4" in notes and "'name' was skipped" in notes


def test_posts_repeated_with_one_character_added_are_copies():
    random = np.random.default_rng(0)
    posts = stream(daily=10).with_columns(text=pl.col("text") + " " + pl.Series(sentences(280, 6)))
    repeated = pl.concat(
        posts.drop("id").with_columns(
            pl.col("user") + f"-{n}", pl.col("text") + pl.Series(random.choice([*"abcxyz!"], 280))
        )
        for n in range(10)
    )
    found = wadai.analyze(repeated, topics=5)
    assert found.campaigns["posts"].sum() >= 0.95 * len(repeated)
    assert found.stories["campaign"].all()


def test_the_network_command_writes_a_storys_replies(result, tmp_path):
    story, path = result.stories["story"][0], tmp_path / "flood.gexf"
    options = ["network", str(result.folder), "--story", str(story), "-o", str(path)]
    printed = CliRunner().invoke(app, options, catch_exceptions=False).output
    nodes, edges = wadai.story_network(result.folder, story)
    assert f"{len(nodes)} accounts and {len(edges)} links" in printed
    assert len(ElementTree.parse(path).findall(".//{*}edge")) == len(edges)
    carrier = result.carriers.filter(story=story).row(0, named=True)
    assert set(edges["target"]) == {carrier["user"]}
    assert edges["replies"].sum() == carrier["replies"] > 20


def test_a_wrong_story_or_file_is_named(result, tmp_path):
    story = result.stories["story"][0]
    with pytest.raises(wadai.WadaiError, match="no story 999"):
        wadai.story_network(result.folder, 999)
    with pytest.raises(wadai.WadaiError, match=r"\.gexf"):
        wadai.story_network(result.folder, story, result.folder / "stories.csv")
    with pytest.raises(wadai.WadaiError, match="Cannot write"):
        wadai.story_network(result.folder, story, tmp_path / "missing" / "story.gexf")
