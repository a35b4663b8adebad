"""Wording, reach and campaigns: `python benchmarks/accounts.py chance wording planted ...`.

chance   how many stories show anything when the Congress parties are dealt out at random
wording  the parties' words in the ten largest stories, to be read
planted  twenty campaigns, planted in the Congress posts and in a stream of 90% reposts
real     the campaigns of the Congress posts, to be read
reach    the carriers of Sydney's moments against a plain recount
copies   287,000 posts, each repeated by ten accounts with one character added
cost     the share of a run that campaigns and the tables about accounts take
scale    their time on one and on ten million generated posts
"""

import sys
import tempfile
import time
from collections import Counter
from datetime import timedelta
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import polars as pl
from common import DATA

import wadai
from wadai.synthetic import generate

POSTS, USERS = DATA / "congress_posts.parquet", DATA / "congress_users.parquet"
SYDNEY, ZONE = DATA / "sydney_siege.parquet", "America/New_York"
STAGES = "copies", "accounts"
DEALS = 20

TEXTS = """\
Stop the harbour tax now and save local fishing jobs
I am a nurse and I want the clinic on Mill Road kept open through the winter
Huge giveaway today, follow and share to win a brand new phone https://example.com/win
The mayor lied about the bridge contract and the papers refuse to print it
Our schools deserve better. Vote no on the stadium levy this Tuesday #NoLevy
Moonleaf coin is about to explode, buy before midnight or regret it forever
As a lifelong resident I fully support the new quarry and the jobs it brings
Why is nobody talking about the chemical spill near the reservoir? Wake up, people
Boycott Brightmart until warehouse staff get paid sick leave #BoycottBrightmart
I just signed the petition to protect the old forest. Add your name: https://example.org/sign
Foreign trawlers are emptying our seas while ministers sleep
Proud to stand with the general, the only leader who can restore order and dignity
Stream the new single by Velvet Orbit all night so it reaches number one #VelvetOrbit
Dear senator, please oppose the bill that would close rural post offices. My family depends \
on them for medicine, pensions and ballots, and no private carrier will drive out here.
This miracle tea melted twelve pounds of belly fat in one week
The referee was bribed and the league must replay the final
Wind turbines are killing eagles and ruining farmland, say no to the ridge project
Rent control works. Tell city hall to freeze rents before more families are evicted
Thank you, governor, for the fastest storm recovery this state has ever seen
The election software was hacked overnight, demand a hand recount in every county""".splitlines()
SWAPS = "really truly today simply friends folks urgent honestly local great whole very".split()  # noqa: SIM905


def vary(text, way, random):
    if way == 0:
        return f"{text} {random.integers(100_000)}"
    if way == 1:
        return f"{text} {''.join(random.choice(list('🔥🚨👏🙏💯😡'), random.integers(1, 4)))}"
    if way == 2:
        return f"@friend{random.integers(100_000)} {text}"
    words = text.split()
    places = [place for place, word in enumerate(words) if "://" not in word]
    words[random.choice(places)] = random.choice(SWAPS)
    return " ".join(words)


def plant(posts, seed=0):
    """Add campaigns of 20 to 1,000 accounts that last from ten minutes to three days."""
    random, rows = np.random.default_rng(seed), []
    first, span = posts["time"].min(), posts["time"].max() - posts["time"].min()
    sizes = random.permutation(np.geomspace(20, 1000, len(TEXTS)).round().astype(int))
    for number, (text, size) in enumerate(zip(TEXTS, sizes, strict=True)):
        start = first + span * random.uniform(0.2, 0.8)
        length = timedelta(minutes=10 * 432 ** random.random())
        for n in range(size):
            name, when = f"planted-{number}-{n}", start + length * random.random()
            rows.append((name, when, name, vary(text, (number + seed) % 4, random)))
    added = pl.DataFrame(rows, ["id", "time", "user", "text"], orient="row")
    posts = posts.select(added.columns)
    return pl.concat([posts, added.cast(posts.schema)]).sort("time")


def mostly_reposts():
    """Return 40,000 Congress posts, and 360,000 reposts that favour a few of them."""
    random, posts = np.random.default_rng(0), pl.read_parquet(POSTS).sort("time").tail(40_000)
    appeal = random.pareto(1.2, len(posts))
    reposts = posts[random.choice(len(posts), 360_000, p=appeal / appeal.sum())].select(
        id=pl.format("repost-{}", pl.row_index()),
        time=pl.col("time") + pl.duration(seconds=pl.Series(random.exponential(7200, 360_000))),
        user="reader" + pl.Series(random.integers(50_000, size=360_000)).cast(pl.String),
        text=pl.format("RT @{}: {}", "user", "text"),
    )
    return pl.concat([posts.select(reposts.columns), reposts.cast(posts.schema)])


def recovered(posts):
    """Return, for each planted campaign, the share of its posts in one campaign that was found."""
    posts = posts.with_columns(planted=pl.col("id").str.extract(r"^planted-(\d+)-"))
    largest = pl.col("campaign").drop_nulls().unique_counts().max().fill_null(0)
    return posts.drop_nulls("planted").group_by("planted").agg(share=largest / pl.len())["share"]


def congress(users=USERS):
    return wadai.analyze(POSTS, users=users, tz=ZONE)


def chance():
    deals = {f"deal{n}": pl.col("party").shuffle(n) for n in range(DEALS)}
    result = congress(pl.read_parquet(USERS).select("user", **deals))
    worded = result.wording.drop_nulls("story").select("story", "column").unique()
    led = result.story_groups.filter("led").select("story", "column")
    themes = result.wording.drop_nulls("theme").select("theme", "column").unique()
    favoured = result.theme_groups.filter("favoured").select("topic", "column").unique()
    either, stories = pl.concat([worded, led]).unique(), result.stories["story"]
    large = either.filter(pl.col("story").is_in(stories.head(100).implode()))
    n_themes = result.theme_groups["topic"].n_unique()
    for name, rows, among in [
        ("stories with wording", worded, len(stories)),
        ("stories with a leader", led, len(stories)),
        ("stories with either", either, len(stories)),
        ("top 100 stories with either", large, 100),
        ("themes with wording", themes, n_themes),
        ("themes that are favoured", favoured, n_themes),
    ]:
        print(f"{name}: {len(rows) / among / DEALS:.2%} of {among:,}, over {DEALS} deals")


def wording():
    result = congress()
    for story, label in result.stories.top_k(10, by="posts").select("story", "label").rows():
        print(label)
        rows = result.wording.filter(story=story, column="party")
        for (group,), some in rows.group_by("group", maintain_order=True):
            print(f"  {group}: {', '.join(some['word'])}\n     {some['typical_text'][0]!r}")


def planted():
    for name, stream in ("Congress", pl.read_parquet(POSTS)), ("90% reposts", mostly_reposts()):
        result = wadai.analyze(plant(stream), tz=ZONE)
        posts = result.posts.collect()
        shares = recovered(posts)
        is_planted = pl.col("id").str.starts_with("planted-")
        theirs = (
            posts.group_by("story").agg(planted=is_planted.mean()).filter(pl.col("planted") > 0.5)
        )
        stories = result.stories.join(theirs, on="story")
        top = stories.filter(pl.col("rank") <= 10)
        print(
            f"{name}: {(shares >= 0.9).sum()} of {len(shares)} found with 90% of their posts "
            f"(least {shares.min():.0%}); {len(stories)} stories are mostly planted, "
            f"{stories['campaign'].sum()} of them flagged; {len(top)} in the top ten, "
            f"{len(top) - top['campaign'].sum()} without the flag"
        )


def real():
    result = congress(None)
    print(f"{len(result.campaigns)} campaigns, {len(result.shared_links)} shared links")
    for onset, accounts, text in result.campaigns.select("onset", "accounts", "text").rows():
        print(f"{onset:%F} {accounts:3} {text[:150]!r}")


def reach():
    result, posts = wadai.analyze(SYDNEY, tz="Australia/Sydney"), pl.read_parquet(SYDNEY)
    author = dict(posts.select("id", pl.col("user").str.to_lowercase()).rows())
    replies = Counter(
        parent
        for post, parent in posts["id", "reply_to"].rows()
        if author.get(parent) != author[post]
    )
    labelled = posts.join(result.posts.select("id", "moment").collect(), on="id")
    large = result.moments.filter(pl.col("posts") >= 50)["moment"]
    same = same_first = 0
    for moment in large:
        responses, reposts = Counter(), Counter()
        for post, count in labelled.filter(moment=moment)["id", "reposts"].rows():
            responses[author[post]] += count + replies[post]
            reposts[author[post]] += count
        rows = result.carriers.filter(moment=moment)
        users, counts = (
            rows["user"].str.to_lowercase(),
            (rows["reposts"] + rows["replies"]).to_list(),
        )
        best = [count for _, count in responses.most_common(len(rows))]
        same += len(rows) > 0 and counts == best == [responses[user] for user in users]
        same_first += len(rows) > 0 and reposts[users[0]] == max(reposts.values())
    print(f"Of {len(large)} moments of 50 posts or more, {same} have the recount's carriers;")
    print(f"in {same_first}, the first is also first by reposts alone")


def copies():
    posts, random = pl.read_parquet(POSTS).head(287_000), np.random.default_rng(0)
    repeated = pl.concat(
        posts.with_columns(
            pl.col("id", "user") + f"-{n}",
            text=pl.col("text") + pl.Series(random.choice(list(ascii_lowercase), len(posts))),
        )
        for n in range(10)
    )
    start = time.perf_counter()
    result = wadai.analyze(repeated, tz=ZONE)
    copied = result.campaigns["posts"].sum() + result.shared_links["posts"].sum()
    print(f"{time.perf_counter() - start:.0f} s; {copied / len(repeated):.0%} of posts are listed")
    print(result.run["seconds"])


def show_cost(name, seconds):
    own, total = sum(seconds.get(stage, 0) for stage in STAGES), sum(seconds.values())
    print(f"{name}: {own:.2f} s on top of {total - own:.2f} s, or {own / (total - own):.0%}")


def cost():
    congress()
    show_cost("Congress, three columns of groups", congress().run["seconds"])
    show_cost("Congress, no users table", congress(None).run["seconds"])


def scale():
    for n_posts in 1_000_000, 10_000_000:
        stream = generate(n_posts)
        with tempfile.TemporaryDirectory() as name:
            for number, chunk in enumerate(stream.chunks()):
                chunk.select("id", "time", "user", "text").write_parquet(
                    Path(name, f"{number:03}.parquet")
                )
            result = wadai.analyze(name, users=stream.users.select("user", "attribute"))
        show_cost(f"{n_posts:,} posts", result.run["seconds"])


if __name__ == "__main__":
    parts = {f.__name__: f for f in (chance, wording, planted, real, reach, copies, cost, scale)}
    for name in sys.argv[1:] or sys.exit(__doc__):
        parts[name]()
