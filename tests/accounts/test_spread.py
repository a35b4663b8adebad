"""Wording, curves, reach and campaigns, on posts with planted answers."""

from collections import Counter
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from corpora import WORDS, corpus_of, sentences
from scipy.stats import hypergeom

from wadai.accounts import sets, wording
from wadai.accounts.campaigns import find_campaigns
from wadai.accounts.columns import groupings
from wadai.accounts.links import find_links, first_copies
from wadai.accounts.network import build_network
from wadai.accounts.stored import StoredPosts
from wadai.core.bins import Timeline
from wadai.core.workers import Workers
from wadai.job.spread import Labels, find_spread
from wadai.text.near_copies import near_copies

START = datetime(2025, 3, 3, tzinfo=UTC)
USERS = pl.DataFrame({"user": [f"u{n}" for n in range(120)], "party": ["red", "blue"] * 60})
LETTER = "Tell the council to stop the harbour tax before it sinks the fishing fleet"


def posts_of(texts, users=None, minutes=None, **columns):
    """By default, one post a minute by u0, u1 and so on, all in story 1."""
    numbers = range(len(texts))
    times = [START + timedelta(minutes=float(m)) for m in (numbers if minutes is None else minutes)]
    users = [f"u{n}" for n in numbers] if users is None else users
    frame = pl.DataFrame({"time": times, "user": users, "text": texts})
    given = {k: pl.Series(v) if isinstance(v, list) else v for k, v in columns.items()}
    return frame.with_columns(**{"story": 1} | given)


@pytest.fixture
def spread(tmp_path):
    def run(*frames, users=None, categories=None, tz="UTC", n_jobs=1, **tokenizer):
        posts = pl.concat(frames, how="diagonal_relaxed")
        corpus, parts = corpus_of(posts.drop("story"), tmp_path)
        story, counted = posts["story"].to_numpy(), np.ones(len(posts), bool)
        labels = Labels(story, story, np.where(story == 1, 7, -1), story - 1, None, categories)
        settings = SimpleNamespace(tz=tz, tokenizer=tokenizer, keywords=())
        timeline = Timeline.of(corpus.time, counted, "1d", tz)
        with Workers(n_jobs) as workers:
            stored, copy_of = StoredPosts(parts, workers), near_copies(corpus, workers)
            campaigns = find_campaigns(corpus, copy_of, counted, stored, tz)
            given = corpus, stored, labels, timeline, copy_of, campaigns, users, settings, workers
            links = find_links(corpus, first_copies(corpus, copy_of), stored)
            tables = find_spread(*given).tables
        return SimpleNamespace(
            **tables, post_campaign=campaigns.post_campaign, corpus=corpus, links=links, story=story
        )

    return run


def debate(red, blue, n=360, seed=0, **columns):
    """Half of each party's posts hold its words, among six of 300 common ones."""
    random = np.random.default_rng(seed)
    own = [(red, blue)[i % 2] * (random.random() < 0.5) for i in range(n)]
    common = sentences(n, 6, seed, WORDS[:300])
    texts = [f"{text}. {words}" for text, words in zip(common, own, strict=True)]
    return posts_of(texts, [f"u{i % 120}" for i in range(n)], **columns)


def words_of(table, **where):
    rows = table.filter(**where)
    return {group: set(some["word"]) for (group,), some in rows.group_by("group")}


def test_each_sides_words_and_phrases_are_found_and_can_be_recounted(spread):
    posts = debate("Rioters! Law and order", "Defund the police, #justice")
    categories = pl.DataFrame({"row": [*range(360), 0, 1], "category": ["crime"] * 360 + ["a"] * 2})
    table = spread(
        posts, debate("", "", seed=1, story=2), users=USERS, categories=categories
    ).wording
    planted = {"red": {"rioters", "law and order"}, "blue": {"defund the police", "#justice"}}
    for where in {"story": 1}, {"theme": 0}, {"category": "crime"}:
        assert words_of(table, **where) == planted
    assert len(table) == 12
    assert table.select(pl.sum_horizontal(pl.nth(0, 1, 2).is_not_null()) == 1).to_series().all()
    posts = posts.with_columns(id=pl.format("post-{}", pl.row_index())).join(USERS, "user")
    for row in table.to_dicts():
        holding = posts.filter(pl.col("text").str.to_lowercase().str.contains(row["word"]))
        assert (row["posts"], row["accounts"]) == (len(holding), holding["user"].n_unique())
        assert (row["share"], row["other_share"]) == (pytest.approx(len(holding) / 180, 1e-3), 0)
        typical = holding.filter(id=row["typical_post"], party=row["group"])
        assert typical["text"].item() == row["typical_text"]


def test_japanese_phrases_are_written_without_spaces(spread):
    table = spread(debate("原発の再稼働", "電気料金"), users=USERS).wording
    assert "原発の再稼働" in words_of(table, story=1)["red"]


def test_a_stop_word_ends_no_phrase(spread):
    found = spread(debate("Law and order", ""), users=USERS, stop_words=["law"])
    assert "law and order" not in found.wording["word"]


def test_one_loud_account_or_one_copied_text_is_no_groups_wording(spread):
    loud = posts_of([f"{text} zeppelin" for text in sentences(200)], ["u0"] * 200)
    copies = posts_of([f"{LETTER} {n}" for n in range(50)], [f"u{2 * n}" for n in range(50)])
    assert spread(debate("", ""), loud, copies, users=USERS).wording.is_empty()


def test_a_group_that_only_writes_more_has_no_wording(spread):
    more = posts_of(sentences(600, 8, 5, WORDS[:300]), [f"u{2 * n % 120}" for n in range(600)])
    assert spread(debate("", ""), more, users=USERS).wording.is_empty()


def test_a_group_that_says_little_is_judged_by_how_much_it_says(spread):
    loud = [text + " zeppelin" * (n < 8) for n, text in enumerate(sentences(480, 8, 0, WORDS[:99]))]
    quiet = [
        text + " zeppelin" * (n < 15) for n, text in enumerate(sentences(60, 8, 1, WORDS[:99]))
    ]
    users = [f"u{2 * n % 120}" for n in range(480)] + [f"u{2 * n + 1}" for n in range(60)]
    table = spread(posts_of(loud + quiet, users), users=USERS).wording
    assert words_of(table, story=1) == {"blue": {"zeppelin"}}


def test_a_group_that_says_nearly_everything_has_the_words_that_the_others_avoid(spread):
    loud = sentences(480, 8, 0, WORDS[:99])
    loud = [text + ". Zeppelin" * (n % 7 < 4) for n, text in enumerate(loud)]
    users = [f"u{2 * n % 120}" for n in range(480)] + [f"u{2 * n + 1}" for n in range(30)]
    table = spread(posts_of(loud + sentences(30, 8, 1, WORDS[:99]), users), users=USERS).wording
    assert words_of(table, story=1) == {"red": {"zeppelin"}} and table["z"].max() < wording.LEAST_Z


def test_parties_dealt_out_at_random_seldom_have_any_wording(spread, monkeypatch):
    stories = [debate("rioters", "protesters", 240, seed, story=seed + 1) for seed in range(20)]
    dealt = USERS.with_columns(**{f"deal{n}": pl.col("party").shuffle(n) for n in range(10)})
    table = spread(*stories, users=dealt).wording
    shown = table.drop_nulls("story").unique(["story", "column"])["column"].to_list()
    assert shown.count("party") == 20 and len(shown) - 20 <= 0.05 * 200
    monkeypatch.setattr(sets, "BATCH", 1500)
    assert spread(*stories, users=dealt, n_jobs=2).wording.equals(table)


def test_a_huge_story_is_tested_on_a_sample_and_counted_whole(spread, monkeypatch):
    monkeypatch.setattr(wording, "MOST_POSTS", 400)
    posts = debate("rioters", "", 1080)
    row = spread(posts, users=USERS).wording.filter(story=1).row(0, named=True)
    assert (row["word"], row["posts"]) == ("rioters", posts["text"].str.contains("rioters").sum())


def test_the_statistics_match_their_definitions():
    random = np.random.default_rng(0)
    users, size = random.integers(5, 200, (2, 500))
    inside = random.integers(1, np.minimum(users, size) + 1)
    bound = wording.hypergeometric_tail(inside, users, size, np.full(500, 400))
    exact = hypergeom.sf(inside - 1, 400, users, size)
    assert (bound >= exact * 0.999999).all() and (bound <= 1.25 * exact)[exact < 0.01].all()
    # 30 of a group's 1,000 uses and 10 of the others' 3,000, with a prior of 4 in 400.
    z = (np.log(34 / 1366) - np.log(14 / 3386)) / np.sqrt(1 / 34 + 1 / 14)
    assert wording.log_odds(*np.array([30, 40, 1000, 4000])) == pytest.approx(z)


def test_curves_show_who_came_first_and_who_stayed(spread):
    minutes = np.r_[np.linspace(0, 119, 60), np.linspace(60, 599, 60)]
    users = [f"u{n}" for n in [*range(0, 120, 2), *range(1, 120, 2)]]
    found = spread(posts_of(sentences(120), users, minutes), users=USERS, tz="Asia/Kolkata")
    curves = found.group_curves.with_columns(pl.col("time").dt.strftime("%H:%M"))
    red = curves.filter(group="red").select("bin", "time", "posts", "accounts").rows()
    assert red == [("1h", "05:00", 15, 15), ("1h", "06:00", 30, 30), ("1h", "07:00", 15, 15)]
    blue = curves.filter(group="blue")
    assert (blue["time"][0], blue["time"][-1], blue["posts"].sum()) == ("06:00", "15:00", 60)
    assert found.story_groups.filter("was_first")["group"].item() == "red"


def test_only_the_largest_groups_have_curves(spread):
    sizes = [5, 6, 7, 8, 9, 10, 11, 4]
    towns = [f"town{town}" for town, size in enumerate(sizes) for _ in range(size)] + [None] * 60
    posts = posts_of(sentences(120)), posts_of(sentences(10, seed=1), story=2)
    curves = spread(*posts, users=USERS.select("user", town=pl.Series(towns))).group_curves
    totals = curves.group_by("story", "group").agg(pl.sum("posts")).sort("story", "group").rows()
    assert totals == [
        *((1, f"town{town}", sizes[town]) for town in range(1, 7)),
        (2, "town0", 5),
        (2, "town1", 5),
    ]


def test_those_who_carried_a_story_are_not_those_who_posted_most(spread):
    chatter = posts_of(sentences(33), ["busy"] * 33, id=[f"c{n}" for n in range(33)])
    chatter = chatter.with_columns(reposts=(pl.row_index() == 0).cast(int), reply_to=pl.lit("c0"))
    news = posts_of(sentences(2, seed=1), ["desk", "eye"], id=["a", "b"], reposts=[900, 2])
    news = news.with_columns(likes=pl.Series([50, 5]), followers=pl.Series([10_000, 30]))
    reposts = posts_of(
        [news["text"][1]] * 6, minutes=range(5, 11), repost_of=pl.lit("b"), reposts=2
    )
    replies = posts_of(sentences(3, seed=2), reply_to=pl.lit("a"), story=-1)
    lost = posts_of(sentences(1, seed=3) * 4, repost_of=pl.lit("gone"), reposts=[7, 8, 40, 9])
    found = spread(chatter, news, reposts, replies, lost)
    measures = "user", "posts", "reposts", "replies", "likes", "followers"
    for where in {"story": 1}, {"moment": 7}:
        assert found.carriers.filter(**where).select(measures).rows() == [
            ("desk", 1, 900, 3, 50, 10_000),
            ("eye", 1, 6, 0, 5, 30),
            ("busy", 33, 1, 0, 0, None),
        ]
        top = found.top_posts.filter(**where).select("place", "user", "reposts").rows()
        assert top == [(1, "desk", 900), (2, None, 40), (3, "eye", 6), (4, "busy", 1)]
    assert found.carriers["share"][0] == round(903 / 950, 4)
    assert found.posters["user"][0] == "busy"


def test_reach_matches_a_plain_recount(spread):
    random, n = np.random.default_rng(0), 400
    users, parents = [f"u{u}" for u in random.integers(30, size=n)], random.integers(2 * n, size=n)
    reposts, story = random.integers(9, size=n).tolist(), random.integers(1, 4, n).tolist()
    links = [f"post-{parent}" for parent in parents]
    found = spread(posts_of(sentences(n), users, reply_to=links, reposts=reposts, story=story))
    answered = Counter(p for i, p in enumerate(parents) if p < n and users[p] != users[i])
    for number in 1, 2, 3:
        reach = Counter()
        for post in (post for post in range(n) if story[post] == number):
            reach[users[post]] += reposts[post] + answered[post]
        rows = found.carriers.filter(story=number).select(
            "user", pl.col("reposts") + pl.col("replies")
        )
        assert all(reach[user] == count for user, count in rows.rows())
        assert rows["reposts"].to_list() == [count for _, count in reach.most_common(10)]


def test_a_repost_without_a_link_counts_for_the_first_post_of_a_long_text(spread):
    texts = [LETTER, "Good morning", f"RT @u0: {LETTER[:-3]}…", "RT @nobody: Good morning"]
    assert spread(posts_of(texts)).carriers.filter(story=1)["user", "reposts"].rows() == [("u0", 1)]


def test_a_reply_that_quotes_with_rt_is_its_authors_own(spread):
    posts = posts_of([LETTER, f"RT @u0: {LETTER} No!"], reply_to=[None, "post-0"], reposts=[3, 9])
    carriers = spread(posts).carriers.filter(story=1)
    assert carriers["user", "reposts", "replies"].rows() == [("u1", 9, 0), ("u0", 3, 1)]
    answered = posts_of([f"RT @ann: {LETTER}", "No!"], reply_to=[None, "post-0"], reposts=[5, 0])
    assert spread(answered).carriers.filter(story=1)["user", "reposts"].rows() == [("u0", 5)]


def test_a_network_links_accounts_and_keeps_their_names_text(spread):
    odd = '<b a="&">\x01'
    posts = posts_of(sentences(6), ["u0", odd, odd, "u0", "u1", "u2"], story=[1, -1, 1, 1, 2, 2])
    links = {"reply_to": [None, "post-0", None, "post-0", None, "post-4"]}
    links["repost_of"] = [None, None, "post-0", None, None, None]
    found = spread(posts.hstack(pl.DataFrame(links)))
    users = pl.DataFrame({"user": ["u0", "u1", "u2", odd], "posts": ["a", "b", "b", "a"]})
    followers, columns = (
        pl.Series([5, None, None, 8, 1, 1]),
        groupings(found.corpus.accounts, users),
    )
    rows = np.flatnonzero(found.story == 1)
    network = build_network(rows, found.corpus, found.links, followers, columns)
    assert network.edges.rows() == [(odd, "u0", 2, 1, 1)]
    assert network.nodes.rows() == [("u0", 2, 1, 1, 8, "a"), (odd, 1, 0, 0, None, "a")]
    graph = ElementTree.fromstring(network.gexf())
    labels = {node.get("id"): node.get("label") for node in graph.iterfind(".//{*}node")}
    edge = graph.find(".//{*}edge").attrib
    ends = labels[edge["source"]], labels[edge["target"]], edge["weight"]
    assert ends == ('<b a="&">\ufffd', "u0", "2")


@pytest.mark.parametrize(
    "vary", ["{} #{}", "{} {suffix}", "@friend{1} {0} 🐟", "{} {} https://a.org"]
)
def test_one_text_with_a_serial_number_or_a_random_suffix_is_a_campaign(spread, vary):
    texts = [vary.format(LETTER, n, suffix=WORDS[n]) for n in range(300)]
    found = spread(posts_of(sentences(100), story=2), posts_of(texts))
    campaign = found.campaigns.row(named=True)
    assert [campaign[name] for name in ("campaign", "posts", "accounts", "story")] == [
        1,
        300,
        300,
        1,
    ]
    assert (campaign["text"], campaign["first_post"]) == (texts[0], "post-100")
    timing = campaign["onset"], campaign["end"], campaign["half_minutes"]
    assert timing == (START, START + timedelta(minutes=299), 150)
    assert found.campaign_accounts["user"].to_list() == [f"u{n}" for n in range(300)]
    assert found.post_campaign.tolist() == [-1] * 100 + [1] * 300


def test_one_new_text_is_a_campaign_in_a_stream_of_reposts(spread):
    originals = sentences(30)
    reposts = [f"RT @u{n % 30}: {originals[n % 30]}" for n in range(9000)]
    found = spread(posts_of(originals + reposts), posts_of([LETTER] * 1000, story=-1))
    assert found.campaigns["text", "accounts", "story"].rows() == [(LETTER, 1000, None)]


def test_headlines_quotations_greetings_and_one_accounts_repeats_are_no_campaigns(spread):
    headline, quoted, by_hand, repeated, slow = sentences(5)
    found = spread(
        posts_of([f"{headline} https://a.org/{n}" for n in range(40)]),
        posts_of([f"“{quoted}” says the mayor"] * 40),
        posts_of([f"So true RT @ann: {by_hand}"] * 40),
        posts_of(["Good morning, everyone!"] * 40),
        posts_of([repeated] * 40, ["u0", "u1"] * 20),
        posts_of([slow] * 40, minutes=np.arange(40) * 60 * 24 * 10),
        posts_of(["I just signed the petition to save our harbour: https://a.org"] * 12),
    )
    assert found.campaigns["accounts"].to_list() == [12]
    assert found.shared_links["text", "accounts"].rows() == [(f"{headline} https://a.org/0", 40)]


def test_campaigns_are_whole_in_any_order_and_any_blocks(spread, monkeypatch):
    monkeypatch.setattr("wadai.accounts.campaigns._BLOCK", 7)
    texts = np.repeat(sentences(3), [30, 20, 10]).tolist()
    found = spread(posts_of(texts).sample(fraction=1, shuffle=True, seed=0))
    onsets = [(START + timedelta(minutes=first), n) for first, n in [(0, 30), (30, 20), (50, 10)]]
    assert found.campaigns["onset", "posts"].rows() == onsets


def test_a_turn_of_phrase_that_each_fills_in_is_no_campaign(spread):
    phrase = "The best part of any long journey is the {} and the {}, so much for the {} after all"
    filled = [phrase.format(*words.split()) for words in sentences(40, 3)]
    swapped = [LETTER.replace(LETTER.split()[n % 14], WORDS[n], 1) for n in range(40)]
    assert spread(posts_of(filled + swapped)).campaigns["first_post", "posts"].rows() == [
        ("post-40", 40)
    ]


def test_with_nothing_to_say_every_table_is_empty_and_keeps_its_columns(spread):
    full = spread(debate("rioters", ""), posts_of([LETTER] * 10, reposts=1), users=USERS)
    for users in None, USERS:
        bare = spread(posts_of([""], story=-1).drop("user"), users=users)
        for name, table in vars(bare).items():
            if isinstance(table, pl.DataFrame) and name != "coverage":
                assert table.is_empty() and table.schema == getattr(full, name).schema, name
