import numpy as np
import polars as pl
import pytest
from corpora import WORDS, sentences
from typer.testing import CliRunner

from wadai import WadaiError
from wadai.accounts.inference import attribute_members, infer_attributes
from wadai.accounts.methods import METHODS
from wadai.cli import app
from wadai.core.workers import Workers
from wadai.models.tagged.model import CDTM, NATM
from wadai.read.spool import spool_posts
from wadai.synthetic import generate
from wadai.text.corpus import build_corpus
from wadai.text.tokenizer import Tokenizer

KEYWORDS = ["student", "nurse", "parent", "developer", "大学生", "看護師", "ママ", "エンジニア"]


@pytest.fixture(scope="module")
def stream():
    return generate(30_000)


@pytest.fixture(scope="module")
def posts(stream):
    return stream.posts.select("time", "user", "text")


@pytest.fixture(scope="module")
def users(stream):
    return stream.users.select("user", "bio")


@pytest.fixture(scope="module")
def labels(stream):
    return stream.users.select("user", **{k: pl.col("attribute").eq_missing(k) for k in KEYWORDS})


@pytest.fixture(scope="module")
def result(posts, users):
    return infer_attributes(posts, users, KEYWORDS)


def club(n_accounts=60, bio=lambda member, n: "player" if member and n % 2 else "hello"):
    """Every third account posts about chess. Returns posts, users and the members' names."""
    random = np.random.default_rng(0)
    rows, bios = [], {}
    for n in range(n_accounts):
        words = [f"{'chess' if n % 3 == 0 else 'other'}{letter}" for letter in "abcdefghij"]
        for _ in range(8):
            text = " ".join(random.choice([*words, "rain", "lunch"], 5))
            rows.append((f"2025-01-01 10:{n % 60:02}", f"Name{n}", text))
        bios[f"Name{n}"] = bio(n % 3 == 0, n)
    posts = pl.DataFrame(rows, ["time", "user", "text"], orient="row")
    return posts, pl.DataFrame({"user": list(bios), "bio": bios.values()}), set(list(bios)[::3])


def predicted(result):
    return set(result.table.filter("predicted")["user"])


def test_planted_attributes_are_recovered_in_both_languages(result, stream):
    rows = result.table.join(stream.users.drop("declared"), on="user")
    holds = pl.col("attribute").eq_missing(pl.col("keyword"))
    f1 = 2 * (holds & pl.col("predicted")).sum() / (holds.sum() + pl.sum("predicted"))
    assert rows.group_by("keyword").agg(f1=f1)["f1"].min() > 0.85
    declared = stream.users.filter("declared").select("user", "attribute")
    assert set(rows.filter("declared").select("user", "keyword").rows()) == set(declared.rows())
    assert (result.keywords["trust"] >= 0.9).all()
    assert {"campus", "college", "studying"} & set(result.keywords["words"][0].split())


def test_an_account_with_few_posts_is_not_judged(result, posts):
    few = posts.group_by("user").len().filter(pl.col("len") < 5)
    rows = result.table.join(few, on="user")
    assert set(rows.select("score", "note").rows()) == {(None, "too few posts")}
    assert rows["predicted"].to_list() == rows["declared"].to_list()
    assert rows["declared"].any()


def test_a_keyword_depends_on_neither_cores_nor_order_nor_other_keywords(result, posts, users):
    alone = infer_attributes(posts.reverse(), users.reverse(), "ママ", n_jobs=1)
    assert alone.table.equals(result.table.filter(keyword="ママ"))


def test_every_method_is_scored_and_labels_change_nothing(result, posts, users, labels):
    scored = infer_attributes(posts, users, KEYWORDS, labels=labels, n_topics=30)
    assert scored.table.equals(result.table)
    means = scored.evaluation.drop("keyword").group_by("method").mean()
    f1 = dict(means.select("method", "f1").rows())
    assert f1.keys() == METHODS.keys()
    assert min(f1[name] for name in ("blend", "cdtm", "natm", "corr-lda")) > 0.85
    assert f1["bio-lda"] == f1["strawman"] < 0.65  # these bios say nothing else of the attribute
    _, precision, recall, _ = means.filter(method="strawman").row(0)
    assert (precision, recall) == (1, pytest.approx(0.4, abs=0.06))


def test_a_survey_lists_the_predictable_words_and_labels_nobody(posts, users):
    survey = infer_attributes(posts, users)
    assert survey.table.is_empty()
    assert len(survey.keywords) > 25
    good = survey.keywords.filter(verdict="reliable")["keyword"]
    assert sorted(good) == sorted(Tokenizer()(KEYWORDS).explode())


@pytest.mark.parametrize("japanese", [0, 1])
@pytest.mark.parametrize("kind", [NATM, CDTM])
def test_tag_models_pick_out_the_idle_words_of_bios(kind, japanese):
    stream, tokenizer = generate(20_000, japanese=japanese), Tokenizer()
    accounts = stream.posts.group_by("user").agg(pl.col("text").str.join(" "))
    accounts = accounts.join(stream.users, on="user").sort("user")
    words, tags = tokenizer(accounts["text"]), tokenizer(accounts["bio"])
    table = kind(30, random_state=0).fit(words, tags=tags).noise_tags()
    real, idle = table.tail(4), table.head(-4)
    assert set(real["tag"]) == set(accounts["attribute"].drop_nulls())
    assert real["noise"].max() < idle["noise"].min()
    assert real["lift"].min() > 2 * idle["lift"].max()


def test_the_bridge_finds_the_same_members(result, posts, users, tmp_path):
    with Workers(1) as workers:
        parts = spool_posts(posts, tmp_path / "posts", {}, workers).parts
        corpus = build_corpus(parts, Tokenizer(), workers, tmp_path / "corpus")
        members, summary = attribute_members(corpus, parts, users, KEYWORDS, Tokenizer(), workers)
    assert members.equals(result.table.filter("predicted").select("user", "keyword"))
    assert summary.equals(result.keywords)


def test_names_match_in_any_case_and_the_latest_bio_in_the_posts_counts():
    posts, users, members = club()
    shouted = users.with_columns(user="@" + pl.col("user").str.to_uppercase())
    assert predicted(infer_attributes(posts, shouted, "player")) == members
    old = posts.unique("user").with_columns(time=pl.lit("2024-01-01 10:00"), bio=pl.lit("player"))
    with_bios = pl.concat([posts.join(users, on="user"), old])
    assert predicted(infer_attributes(with_bios, keywords="player")) == members


def test_words_that_always_go_with_the_keyword_do_not_hide_the_others():
    posts, users, members = club(
        bio=lambda member, n: "keen player" if member and n % 2 else "hello"
    )
    assert predicted(infer_attributes(posts, users, "player")) == members


def test_the_rest_of_a_bio_is_evidence():
    def bio(member, n):
        return "player rook" if member and n % 2 else "rook pawn" if member else "hello world"

    posts, users, members = club(300, bio)
    assert predicted(infer_attributes(posts, users, "player", "bio-lda", n_topics=2)) == members
    twins = pl.DataFrame({"user": ["near", "far"], "bio": ["rook pawn", "hello world"]})
    torn = posts.filter(pl.col("user").is_in(["Name0", "Name1"])).drop("user")
    posts = pl.concat([posts, torn.join(twins.drop("bio"), how="cross")], how="diagonal")
    table = infer_attributes(posts, pl.concat([users, twins]), "player").table
    scores = dict(table.select("user", "score").rows())
    assert scores["near"] > scores["far"] + 0.3


@pytest.mark.parametrize("others", ["hello", None])
def test_habits_tell_accounts_apart_where_their_words_do_not(others):
    random = np.random.default_rng(0)
    author = np.repeat(np.arange(800), 10)
    linked = random.random(8000) < np.where(author % 2, 0.9, 0.1)
    texts = pl.Series(sentences(8000, 5, words=WORDS[:50])) + np.where(linked, " https://a.org", "")
    posts = pl.DataFrame({"time": "2025-01-01 10:00", "user": author.astype(str), "text": texts})
    bios = ["a bot" if n % 8 == 1 else others for n in range(800)]
    result = infer_attributes(
        posts, pl.DataFrame({"user": map(str, range(800)), "bio": bios}), "bot"
    )
    assert not result.table["score"].has_nulls()
    assert len(predicted(result) ^ set(map(str, range(1, 800, 2)))) <= 16


def test_a_topic_model_tells_apart_more_small_groups_than_one_chain_has_topics_for():
    random, rows = np.random.default_rng(0), []
    for n in range(160):
        words = [*WORDS[:40], *WORDS[100 + 10 * (n % 16) :][:10]]
        rows += [("2025-01-01 10:00", str(n), text) for text in sentences(10, 8, random, words)]
    posts, towns = pl.DataFrame(rows, ["time", "user", "text"], orient="row"), WORDS[-16:]
    bios = [towns[n % 16] if n < 96 else "hello" for n in range(160)]
    users = pl.DataFrame({"user": map(str, range(160)), "bio": bios})
    found = infer_attributes(posts, users, towns, "corr-lda", n_topics=14).table.filter("predicted")
    hits = sum(towns[int(user) % 16] == town for user, town in found["user", "keyword"].rows())
    assert 2 * hits / (len(found) + 160) > 0.9  # the strawman has 0.75


def test_the_published_filter_drops_accounts_that_mostly_post_links():
    posts, users, members = club()
    links = pl.when(pl.col("user") == "Name0").then(4).when(pl.col("user") == "Name6").then(3)
    linked = pl.int_range(pl.len()).over("user") < links  # 50% and 37.5% of eight posts
    posts = posts.with_columns(
        pl.when(linked).then(pl.col("text") + " https://a.org").otherwise("text")
    )
    result = infer_attributes(posts, users, "player", drop_automated=True)
    assert predicted(result) == members - {"Name0"}
    assert "Accounts dropped as automated: 1." in result.notes
    with pytest.raises(WadaiError, match="every account"):
        linked = posts.with_columns(pl.col("text") + " https://a.org")
        infer_attributes(linked, users, "player", drop_automated=True)


@pytest.mark.parametrize("method", METHODS)
def test_thin_evidence_gets_a_reason(method):
    posts, users, _ = club(1, lambda member, n: "player")
    users = users.vstack(pl.DataFrame({"user": ["quiet"], "bio": ["player"]}))
    result = infer_attributes(posts, users, ["player", "zebra"], method)
    assert result.keywords.select("declared", "inferred", "verdict").rows() == [
        (2, 0, "5 accounts must declare it and have 5 posts each; there are 1"),
        (0, 0, "nobody declares it"),
    ]
    assert "Accounts with a bio but no posts with words: 1." in result.notes

    posts, users, _ = club(6, lambda member, n: "player")
    assert infer_attributes(posts, users, "player", method).keywords["trust"].to_list() == [None]


def test_a_survey_of_one_account_or_of_short_accounts_is_empty():
    posts, users, _ = club(9)
    assert infer_attributes(posts.head(8), users).keywords.is_empty()
    assert infer_attributes(posts.unique("user"), users).keywords.is_empty()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"users": None}, "No account has a bio"),
        ({"users": pl.DataFrame({"user": ["Name0"], "bio": [" "]})}, "No account has a bio"),
        ({"users": pl.DataFrame({"user": ["123"], "bio": ["player"]})}, "'123'.*'Name0'"),
        ({"posts": club()[0].drop("user")}, "no accounts"),
        ({"method": "blnd"}, "nearest is 'blend'"),
        ({"seed": -1}, "seed"),
        ({"compare": ["natm"]}, "--labels"),
        ({"labels": pl.DataFrame({"user": ["Name0"], "other": [True]})}, "no column for"),
        ({"labels": pl.DataFrame({"user": ["Name0"], "player": ["maybe"]})}, "'maybe'"),
        ({"labels": pl.DataFrame({"user": ["nobody"], "player": [1]})}, "No labelled account"),
    ],
)
def test_mistakes_are_named(change, message):
    posts, users, _ = club()
    with pytest.raises(WadaiError, match=message):
        infer_attributes(**{"posts": posts, "users": users, "keywords": "player"} | change)


def test_the_command_writes_and_prints_its_findings(tmp_path):
    posts, users, members = club()
    posts.write_csv(tmp_path / "posts.csv")
    users.with_columns(Player=pl.col("user").is_in(members)).write_csv(tmp_path / "users.csv")
    out, known = tmp_path / "out", str(tmp_path / "users.csv")

    def run(*options):
        start = ["attributes", str(tmp_path / "posts.csv"), "--users", known, "-o", str(out)]
        return CliRunner().invoke(app, [*start, *options], catch_exceptions=False).output

    printed = run("--keyword", "player", "--labels", known, "--compare", "strawman")
    assert "player: 10 declared, 10 more inferred" in printed
    assert "strawman 1.000 0.500 0.667" in " ".join(printed.split())
    assert "1 of 2 common bio words" in run()
    table = pl.read_csv(out / "attributes.csv")  # the survey left it alone
    assert table.columns[:5] == ["user", "keyword", "score", "declared", "predicted"]
    assert set(table.filter("predicted")["user"]) == members

    assert "[bold]x: 0 declared, none inferred; nobody declares it." in run("--keyword", "[bold]x")
    assert {path.name for path in out.glob("*.csv")} == {
        "attributes.csv",
        "bio_words.csv",
        "keywords.csv",
    }


def test_topics_are_refused_for_a_method_that_has_none():
    with pytest.raises(WadaiError, match="does not apply to the method blend"):
        infer_attributes("posts.csv", keywords="nurse", n_topics=20)
