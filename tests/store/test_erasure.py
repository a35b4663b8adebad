import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from invented import FLOOD, STRIKE, posts_about, stream
from store.folder_bytes import deletion, json_lines, traces, tweet
from store.make_stored_folder import FIRST, NOON, SECRET
from typer.testing import CliRunner

import wadai
from wadai.accounts.attributes import Attributes
from wadai.cli import app


def quiet(*events):
    return stream(*events, days=14, daily=40)


def test_a_deletion_takes_whole_and_cut_reposts_and_keeps_later_ones_out(tmp_path):
    records = [
        tweet(FIRST, NOON, "zqauthor", SECRET),
        tweet(FIRST + 1, NOON, "fan1", SECRET, is_repost=True),
        tweet(FIRST + 2, NOON, "fan2", SECRET[:45] + "…", is_repost=True),
        tweet(FIRST + 3, NOON, "ann", "good morning"),
        tweet(FIRST + 4, NOON, "bob", "good morning"),
        tweet(FIRST + 5, NOON, "fan3", "good morning", is_repost=True),
    ]
    out, old = tmp_path / "out", json_lines(tmp_path / "old.jsonl", records)
    users = pl.DataFrame({"user": ["ZQauthor", "ann", "bob", "fan3"], "side": list("aabb")})
    wadai.analyze([quiet(), old], out, users=users)
    markers = ["zqsecret", "zqauthor", str(FIRST)]
    assert {marker for marker, _ in traces(out, markers)} == set(markers)

    news = json_lines(tmp_path / "news.jsonl", [deletion(FIRST), deletion(FIRST + 3)])
    assert wadai.update(out, news, format="x-v1").run["counts"]["erased"] == 4
    late = json_lines(
        tmp_path / "late.jsonl", [tweet(FIRST + 6, NOON, "c", SECRET, is_repost=True)]
    )
    held = wadai.update(out, [old, late]).posts.collect()["user"]
    assert [user for user in held if not user.startswith("user")] == ["bob", "fan3"]
    assert traces(out, markers) == []


def test_a_deleted_posts_pieces_spellings_and_learnt_names_go(tmp_path):
    texts = [f"Zqfirst Zqlast! {n} zqkettles, 0077123456 鬼滅の刃" for n in range(12)]
    secret = posts_about(FLOOD, 12, 3, users=["ann"]).with_columns(text=pl.Series(texts))
    stays = posts_about(FLOOD, 1, 4).with_columns(text=pl.lit("zqlast zqkettle zqfirst"))
    wadai.analyze(quiet(secret, stays), tmp_path)
    markers = ["zqfirst_zqlast", "zqkettles", "0077123456", "鬼滅"]
    stored = traces(tmp_path / "store" / "corpus", markers)
    assert {marker for marker, _ in stored} == set(markers)
    wadai.forget(tmp_path, users="ann")
    assert traces(tmp_path, markers) == []
    assert traces(tmp_path / "store" / "corpus", ["zqkettle"]) != []


def test_links_and_counts_are_stored_and_no_link_to_a_deleted_post_stays(tmp_path):
    def thread(*rows):
        names = "id", "user", "text", "reply_to", "repost_of", "likes"
        return pl.DataFrame(rows, names, orient="row").with_columns(time=NOON)

    def stored():
        posts = pl.read_parquet(tmp_path / "store" / "posts").filter(time=NOON)
        return posts.select("user", "reply_to", "repost_of", "likes").rows()

    first = thread(
        ("zq1parent", "ann", "tea or coffee", None, None, 7712345),
        ("b2", "bob", "tea of course", "zq1parent", None, 3),
        ("c", "cy", "", None, "zq1parent", None),
        ("d", "di", "no, coffee", "b2", None, 0),
    )
    wadai.analyze([quiet(), first], tmp_path)
    assert stored() == first.select("user", "reply_to", "repost_of", "likes").rows()
    assert wadai.forget(tmp_path, users="ann").run["counts"]["erased"] == 2
    late = thread(("e", "ed", "tea", "zq1parent", None, 1), ("f", "flo", "", None, "zq1parent", 1))
    wadai.update(tmp_path, late)
    assert stored() == [("bob", None, None, 3), ("di", "b2", None, 0), ("ed", None, None, 1)]
    assert traces(tmp_path, ["zq1parent", "7712345"]) == []

    # Another file's own post has that id.
    other = thread(
        ("zq1parent", "gus", "jam", None, None, 1), ("h", "hal", "yes", "zq1parent", None, 1)
    )
    wadai.update(tmp_path, other)
    assert stored()[-1] == ("hal", "zq1parent", None, 1)


def test_a_closed_bluesky_account_is_in_no_link_even_to_a_post_that_was_never_read(tmp_path):
    def event(did, kind, **fields):
        return {"did": did, "time_us": int(NOON.timestamp() * 1e6), "kind": kind, kind: fields}

    def create(did, kind, **record):
        record |= {"$type": (name := f"app.bsky.feed.{kind}"), "createdAt": NOON.isoformat()}
        return event(did, "commit", operation="create", collection=name, rkey="3k", record=record)

    unread = {"uri": "at://did:plc:zqgone/app.bsky.feed.post/3a"}
    records = [
        create("did:plc:bob", "post", text="tea", reply={"parent": unread, "root": unread}),
        create("did:plc:cy", "repost", subject=unread),
    ]
    out = tmp_path / "out"
    wadai.analyze([quiet(), json_lines(tmp_path / "old.jsonl", records)], out)
    assert traces(out, ["zqgone"]) != []
    closing = event("did:plc:zqgone", "account", active=False, status="deleted")
    users = wadai.update(out, json_lines(tmp_path / "new.jsonl", [closing])).posts.collect()["user"]
    assert [user for user in users if user.startswith("did")] == ["did:plc:bob"]
    assert traces(out, ["zqgone"]) == []


@pytest.mark.parametrize("model", ["btm", "hashtag-lda"])
def test_forgetting_an_events_authors_leaves_no_label_of_it(tmp_path, model):
    names = [f"zqwitness{letter}" for letter in "abcdefghijkmnop"]
    other = [posts_about(STRIKE, 15, day) for day in range(14)]
    posts = quiet(posts_about(FLOOD, 80, 10, users=names), *other)
    assert "levee" in " ".join(wadai.analyze(posts, tmp_path, model=model).topics["words"])
    wadai.build_report(tmp_path, output=tmp_path / "desk.html")
    options = [part for name in names for part in ("--user", f"@{name.upper()}")]
    said = CliRunner().invoke(app, ["forget", str(tmp_path), *options], catch_exceptions=False)
    assert "Erased 80 posts" in said.output
    markers = ["zqwitness", "floodwatch", "riverbank", "sandbag"]
    assert traces(tmp_path, markers) == []
    result = wadai.update(tmp_path, posts)
    assert result.volumes["posts"].sum() == pytest.approx(len(posts) - 80)
    wadai.analyze(posts, tmp_path, replace=True)
    assert traces(tmp_path, markers) == []


def test_inferred_attributes_go_with_their_account(tmp_path):
    mine = posts_about(FLOOD, 2, 3).with_columns(user=pl.Series(["zqann", "zqbob"]))
    posts = quiet(mine)
    wadai.analyze(posts, tmp_path)
    guesses = pl.DataFrame({"user": ["ZQann", "zqbob", "=cy", "elsewhere"], "score": -0.5})
    keywords = pl.DataFrame({"keyword": "tea", "inferred": 1})
    Attributes(guesses, keywords, None, []).save(tmp_path)
    wadai.forget(tmp_path, users="zqann", ids=posts.filter(user="zqbob")["id"].to_list())
    assert traces(tmp_path, ["zqann", "zqbob"]) == []
    assert pl.read_csv(tmp_path / "attributes.csv").rows() == [("'=cy", -0.5), ("elsewhere", -0.5)]

    (tmp_path / "attributes.csv").write_text("my own notes")
    said = CliRunner().invoke(app, ["forget", str(tmp_path), "--id", "post-1"]).output
    assert "own attributes.csv may still hold" in said
    assert (tmp_path / "attributes.csv").read_text() == "my own notes"


def test_forgetting_a_row_number_spares_the_next_files_post_of_that_number(tmp_path):
    first, second = (
        posts.with_columns(id=pl.row_index()) for posts in (quiet(), posts_about(FLOOD, 9, 3))
    )
    wadai.analyze(first, tmp_path)
    assert wadai.forget(tmp_path, ids=5).run["counts"]["erased"] == 1
    assert wadai.update(tmp_path, [first, second]).run["counts"]["added"] == 9


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({}, "nothing to forget"),
        ({"users": ["ann", "anne"]}, "no account 'anne'"),
        ({"ids": "7"}, "no post '7'"),
        ({"users": "ann"}, "no posts in the result"),
    ],
)
def test_a_request_that_cannot_be_met_changes_nothing(tmp_path, asked, message):
    before = wadai.analyze(quiet().with_columns(user=pl.lit("ann")), tmp_path).run
    with pytest.raises(wadai.WadaiError, match=message):
        wadai.forget(tmp_path, **asked)
    assert wadai.load(tmp_path).run == before


def test_only_the_users_columns_in_use_are_stored(tmp_path):
    names = [f"user{i}" for i in range(2000)]
    users = pl.DataFrame({"user": names, "side": ["left", "right"] * 1000, "bio": "zqbio"})
    wadai.analyze(quiet(), tmp_path, users=users.with_columns(mail=pl.col("user") + "@zqmail.org"))
    assert traces(tmp_path, ["zqmail", "zqbio"]) == []
    assert set(wadai.update(tmp_path, quiet()).theme_groups["group"]) == {"left", "right"}


@pytest.mark.parametrize("hidden_files", [True, False])
def test_format_1_keeps_its_edits_and_loses_what_it_kept_of_a_deleted_post(tmp_path, hidden_files):
    """The release made this folder, and then read the deletion of a post that had a repost."""
    out = shutil.copytree(Path(__file__).parent / "format-1-edited", tmp_path / "out")
    if not hidden_files:
        shutil.rmtree(out / ".wadai")
    markers, before = ["zqsecret", "zqauthor", str(FIRST)], wadai.load(out).posts.collect()
    assert {marker for marker, _ in traces(out, markers)} == set(markers)
    assert {"Alice", "alice"} <= set(before["user"])

    old = json_lines(tmp_path / "old.jsonl", [tweet(FIRST, NOON, "zqauthor", SECRET)])
    result = wadai.update(out, old)
    after = result.posts.collect()
    assert after["id"].to_list() == before.filter(pl.col("user") != "fan1")["id"].to_list()
    assert result.run["counts"]["accounts"] == after["user"].str.to_lowercase().n_unique()
    assert after["user"].n_unique() == result.run["counts"]["accounts"]
    assert (result.run["format_version"], traces(out, markers)) == (2, [])
    page = (out / "report.html").read_text("utf-8")
    assert "The great flood" in page
    assert "Hidden from this page: 1 topic" in page
    assert list(out.glob("*.kept-*")) == []


def test_format_1_has_null_links_and_cuts_new_posts_as_it_cut_the_old(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "format-1-edited", tmp_path / "out")
    before = wadai.load(out)
    assert before.burst_posts(1).select("reply_to", "likes").unique().rows() == [(None, None)]
    known = before.model.vocabulary_
    assert "roses" in known
    result = wadai.update(out, stream(days=14, daily=40).with_columns(likes=5))
    assert "rose" not in result.model.vocabulary_
    assert result.burst_posts(1)["likes"].dtype == pl.Int64


def test_format_1_updates_though_its_query_and_tracked_words_are_now_bad_syntax(tmp_path):
    out = shutil.copytree(Path(__file__).parent / "format-1-edited", tmp_path / "out")
    run = json.loads((out / "run.json").read_bytes())
    run["settings"]["track"] = ["(coffee", "toast"]
    run["settings"]["reading"]["query"] = 'lang:en OR coffee -"iced tea" AND'
    (out / "run.json").write_text(json.dumps(run))
    texts = pl.Series(["lang:en x", "(coffee now", "coffee, iced tea", "toast"])
    result = wadai.update(out, posts_about(FLOOD, 4, 13).with_columns(text=texts))
    assert result.run["counts"]["added"] == 2
    assert result.tracked["word"].unique(maintain_order=True).to_list() == ['"(coffee"', "toast"]
