import copy
import re

import polars as pl
import pytest
from invented import FLOOD, posts_about, stream
from report.planted import LETTER, planted

import wadai
from wadai.report.page import render
from wadai.report.private import redact
from wadai.store.edits import Edits

# How a post writes a name, and then how other posts repeat it as a plain word.
MENTIONS = {
    "@zqx_handle": "zqx_handle",
    "＠zqwide": "#ZQwide",
    "u/zqreddit": "zqreddit",
    "これはu/zqtouch": "zqtouch",
    "/u/zq-dashed": "zq-dashed",
    "@zqfirst-zqlast.de": "zqlast",
    "@zqsky.bsky.social": "zqsky",
    "@zqtoot@example.social": "zqtoot",
    "zqmail.zqbox@example.org": "zqbox",
    "https://t.me/zqgram": "zqgram",
    "@zqlonger": "#teamzqlonger2025",
    "@山田太郎": "#山田太郎",
    "<@ZQ0SLACK>": "zq0slack",
}
AUTHORS = {
    "ZqAuthor": "#zqauthor",
    "zqbsky.bsky.social": "zqbsky",
    "Zqann Zqlee": "#ZqannZqlee",
    "zqkettles": "zqkettles",  # which is counted as "zqkettle"
    "zqb": "uncle zqb",  # which is learnt as one word
}


def test_no_planted_name_is_in_any_byte_of_the_private_page(tmp_path):
    names = [*MENTIONS.items(), *AUTHORS.items()]
    news = [
        posts_about(f"story{a}a story{a}b story{a}c story{a}d", 40, day).with_columns(
            pl.col("text") + f" {word}" + (f" {name}" if name in MENTIONS else "")
        )
        for day, (a, (name, word)) in enumerate(zip("abcdefghijklmnopqr", names, strict=True), 10)
    ]
    news += [posts_about(FLOOD, 1, 2, users=[name]) for name in AUTHORS]
    users = pl.DataFrame({"user": [f"user{i}" for i in range(2000)]})
    users = users.with_columns(zqauthor=pl.Series(["zqreddit", "others"] * 1000))
    track = ["@zqx_handle", "@zqnobody", "zqauthor", "#zqwide", "coffee"]
    wadai.analyze(stream(*news), tmp_path / "zqdir", users=users, track=track, stop_words=["zqs"])
    story = wadai.load(tmp_path / "zqdir").stories["story"][0]
    wadai.correct(tmp_path / "zqdir", "rename", story=story, name="About zqreddit")
    full = wadai.build_report(tmp_path / "zqdir", rename={0: "Fans of ZqAuthor"}).read_text("utf-8")
    page = wadai.build_report(tmp_path / "zqdir", private=True).read_text("utf-8")
    own = re.sub("sha256-[^']+", "", page).lower()
    assert all(re.split("[- ]", word.lower().strip("#s"))[-1] in full for _, word in names)
    assert [own[at - 30 : at + 30] for mark in ("zq", "山田") if (at := own.find(mark)) >= 0] == []
    assert all(kept in own for kept in ("coffee", "storyaa", "fans of [name", "others"))
    assert "[name] stands for" in own

    wadai.forget(tmp_path / "zqdir", users="zqauthor")
    assert "zqauthor" in (tmp_path / "zqdir" / "report.html").read_text("utf-8")  # as a hashtag
    assert "zqauthor" not in (tmp_path / "zqdir" / "report-private.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["event", "weekly", "120"])
def test_an_account_named_like_one_of_wadais_own_words_spoils_nothing(name):
    result = copy.copy(planted())
    result.account_names = lambda: pl.Series(["nobody"])
    plain = render(result, private=True)
    result.account_names = lambda: pl.Series([name])
    assert render(result, private=True) == plain


def test_a_name_of_two_words_goes_and_the_small_groups_are_owned_up_to():
    result = copy.copy(planted())
    result.account_names = lambda: pl.Series(["Quiz Night"])
    few = pl.when(pl.col("group") == "Tea").then(2).otherwise("accounts").alias("accounts")
    for name, table in vars(planted()).items():
        if isinstance(table, pl.DataFrame) and {"group", "accounts"} <= {*table.columns}:
            setattr(result, name, table.with_columns(few))
    page = render(result, Edits({0: "quiz night", 1: "pub quiz"}), private=True).decode()
    assert "quiz night" not in page
    assert "pub quiz" in page
    assert '"Tea"' not in page
    assert "1 group of under 10 accounts, so shares may add up to less than 100%" in page


def test_no_headline_post_id_or_query_is_on_the_private_page():
    result = copy.copy(planted())
    for name in ("stories", "bursts", "moments"):
        marked = {
            column: "zq" + pl.col(column)
            for column in ("headline", "query")
            if column in getattr(result, name)
        }
        setattr(result, name, getattr(result, name).with_columns(**marked))
    secrets = ['"zq', LETTER, "user2", "javascript:", '"minutes"', '"story_words"']
    full, private = (
        render(result, private=p).decode().partition('id="data">')[2].partition("</script>")[0]
        for p in (False, True)
    )
    assert [secret for secret in secrets if secret not in full] == []
    assert [secret for secret in [*secrets, "post-"] if secret in private] == []


def test_text_that_is_not_listed_as_safe_stays_out():
    result = copy.copy(planted())
    result.bursts = result.bursts.with_columns(said=pl.lit("a post's own words"))
    result.run = result.run | {"settings": result.run["settings"] | {"some_file": "/home/ann/a"}}
    result.account_names = planted().account_names
    shown = redact(result, Edits()).result
    assert not shown.bursts["said"].count()
    assert shown.run["settings"]["some_file"] is None
