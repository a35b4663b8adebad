"""Attribute inference: `python benchmarks/attributes.py methods chatter chance few default ...`.

methods  every method against true labels, on the Congress accounts and on generated ones
chatter  the default on ordinary accounts, a random quarter of the automated ones saying "bot"
chance   how many words pass when the Congress bios are dealt out at random
few      the default when each Congress account has only some of its posts
default  the command's time and F1 on the Congress accounts
sweep    nanoseconds a word at K = 100, beside tomotopy's plain LDA
scale    200,000 generated accounts, 10 million posts and 20 keywords
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import DATA, WADAI, measure, word_ids

from wadai.accounts.evaluation import evaluate, read_labels
from wadai.accounts.inference import infer_attributes
from wadai.accounts.keywords import parse_keywords
from wadai.accounts.profiles import build_profiles, count_bio_words, count_post_words
from wadai.core.workers import Workers
from wadai.models.tagged.kernels import CDTM, CORR_LDA, NATM
from wadai.models.tagged.sampler import Priors, TagChain
from wadai.read.spool import spool_posts
from wadai.read.users import read_users
from wadai.synthetic import generate
from wadai.text.corpus import build_corpus
from wadai.text.tokenizer import Tokenizer

POSTS, USERS = DATA / "congress_posts.parquet", DATA / "congress_users.parquet"
STATES = {
    "arizona": "AZ", "california": "CA", "florida": "FL", "georgia": "GA", "illinois": "IL",
    "michigan": "MI", "ohio": "OH", "pennsylvania": "PA", "texas": "TX", "virginia": "VA",
}  # fmt: skip
MAIN = ["senator", *STATES]
MORE_STATES = {
    "alabama": "AL", "connecticut": "CT", "massachusetts": "MA", "missouri": "MO", "nevada": "NV",
    "new jersey": "NJ", "new york": "NY", "north carolina": "NC", "oregon": "OR",
    "tennessee": "TN", "utah": "UT", "washington": "WA", "wisconsin": "WI",
}  # fmt: skip
PLANTED = ["student", "nurse", "parent", "developer", "大学生", "看護師", "ママ", "エンジニア"]
# In generated bios, and unrelated to the posts.
IDLE = "tea film coffee photos views lover 読書 散歩 映画 趣味 写真 コーヒー".split()  # noqa: SIM905
SWEEPS = 10


def congress_labels():
    states = {name: pl.col("state") == code for name, code in (STATES | MORE_STATES).items()}
    return pl.read_parquet(USERS).select("user", senator=pl.col("chamber") == "senate", **states)


def planted_labels(users):
    return users.select("user", **{k: pl.col("attribute").eq_missing(k) for k in PLANTED})


def show(title, evaluation):
    print(title)
    for method, *means in (
        evaluation.drop("keyword").group_by("method", maintain_order=True).mean().rows()
    ):
        print("  {:10} precision {:.3f}  recall {:.3f}  F1 {:.3f}".format(method, *means))


def run_command(posts, users, keywords, labels, **process):
    with tempfile.TemporaryDirectory() as out:
        options = [part for keyword in keywords for part in ("--keyword", keyword)]
        usage = measure(
            [*WADAI, "attributes", posts, "--users", users, "-o", out, *options], **process
        )
        table, summary = (
            pl.read_csv(Path(out, f"{n}.csv"), infer_schema_length=None)
            for n in ("attributes", "keywords")
        )
    truth = read_labels(labels, parse_keywords(keywords, Tokenizer()))
    show(usage, evaluate("blend", table, truth))
    return summary


def methods():
    keywords = [*MAIN, *MORE_STATES]
    scores = infer_attributes(POSTS, USERS, keywords, labels=congress_labels()).evaluation
    show("Congress, 11 keywords", scores.filter(pl.col("keyword").is_in(MAIN)))
    show("Congress, 13 more states", scores.filter(~pl.col("keyword").is_in(MAIN)))
    stream = generate(100_000)
    posts, users = stream.posts.select("time", "user", "text"), stream.users.select("user", "bio")
    scores = infer_attributes(posts, users, PLANTED, labels=planted_labels(stream.users)).evaluation
    show("Generated, English", scores.filter(pl.col("keyword").is_in(PLANTED[:4])))
    show("Generated, Japanese", scores.filter(pl.col("keyword").is_in(PLANTED[4:])))


def chatter(draws=10):
    posts = pl.read_parquet(DATA / "chatter.parquet")
    labels = posts.select("user", bot="automated").unique().sort("user")
    posts = posts.select(
        "user", "text", time=pl.datetime(2019, 1, 1) + pl.duration(seconds=pl.row_index())
    )
    scores, unscored = [], 0
    for seed in range(draws):
        says = labels["bot"] & pl.Series(np.random.default_rng(seed).random(len(labels)) < 0.25)
        users = labels.select(
            "user", bio=pl.when(says).then(pl.lit("a bot")).otherwise(pl.lit("hello"))
        )
        result = infer_attributes(posts, users, "bot", labels=labels, compare=[])
        scores.append(result.evaluation["f1"].item())
        unscored = max(unscored, result.table["score"].null_count())
    print(
        f"F1 over {draws} draws: mean {np.mean(scores):.3f}, {min(scores):.3f} to {max(scores):.3f}"
    )
    print(f"At most {unscored} of {len(labels):,} accounts had no score")


def chance():
    users, passed, tried = pl.read_parquet(USERS, columns=["user", "bio"]), 0, 0
    for seed in range(5):
        words = infer_attributes(POSTS, users.with_columns(pl.col("bio").shuffle(seed))).keywords
        passed, tried = passed + len(words.filter(verdict="reliable")), tried + len(words)
    print(f"{passed} of {tried} words of shuffled bios were called reliable")


def few():
    posts = pl.read_parquet(POSTS).sample(fraction=1, shuffle=True, seed=0)
    for most in 10, 30, 100, 300:
        some = posts.filter(pl.int_range(pl.len()).over("user") < most)
        result = infer_attributes(some, USERS, MAIN, labels=congress_labels(), compare=["mention"])
        passed = len(result.keywords.filter(verdict="reliable"))
        show(f"{most} posts an account: {passed} of {len(MAIN)} reliable", result.evaluation)


def default():
    with tempfile.TemporaryDirectory() as cache:
        for start in "cold", "warm":
            print(start, end=" ")
            env = os.environ | {"NUMBA_CACHE_DIR": cache}
            run_command(POSTS, USERS, MAIN, congress_labels(), env=env)


def sweep():
    import tomotopy

    with tempfile.TemporaryDirectory() as name, Workers() as workers:
        parts = spool_posts(POSTS, Path(name, "posts"), {}, workers).parts
        corpus = build_corpus(parts, Tokenizer(), workers, Path(name, "corpus"))
        profiles = build_profiles(corpus, parts, read_users(USERS), Tokenizer())
        counts = count_post_words(profiles.texts, corpus, workers)[0]
    tags, n_words = count_bio_words(profiles.bio_tokens)[0], int(counts.sum(dtype=float))

    def report(name, run):
        run(2)
        start = time.perf_counter()
        run(SWEEPS)
        print(f"{name}: {(time.perf_counter() - start) / SWEEPS / n_words * 1e9:.0f} ns a word")

    print(f"{n_words:,} words, sweeps 3 to {SWEEPS + 2}")
    for name, model, n_jobs in [
        ("Corr-LDA", CORR_LDA, 1),
        ("NATM", NATM, 1),
        ("CDTM", CDTM, 1),
        ("CDTM", CDTM, 2),
    ]:
        chain = TagChain(model, counts, tags, 100, Priors(0.1, 0.01, 0.01, 1.0), 0)
        chain.start_tags()
        with Workers(n_jobs) as workers:
            report(
                f"{name} on {n_jobs}",
                lambda n, c=chain, w=workers: [
                    (c.sweep_words(w), c.sweep_tags()) for _ in range(n)
                ],
            )
    peer = tomotopy.LDAModel(k=100, alpha=0.1, eta=0.01, seed=0)
    peer.optim_interval = 0
    for ids in word_ids(counts):
        peer.add_doc(ids.astype(str).tolist())
    report("tomotopy on 1", lambda n: peer.train(n, workers=1, callback_interval=0))


def scale(n_posts=10_000_000):
    stream = generate(n_posts)
    # The generator gives an account 25 posts, so like accounts are joined in pairs.
    alike = ["lang", "attribute"]
    users = stream.users.with_columns(pair=pl.int_range(pl.len()).over(alike) // 2)
    names = users.select("user", account=pl.first("user").over(*alike, "pair"))
    users = users.unique([*alike, "pair"], keep="first")
    with tempfile.TemporaryDirectory() as name:
        posts, bios = Path(name, "posts"), Path(name, "users.parquet")
        posts.mkdir()
        for number, chunk in enumerate(stream.chunks()):
            chunk = chunk.join(names, on="user").select("id", "time", "text", user="account")
            chunk.write_parquet(posts / f"{number:03}.parquet")
        users.select("user", "bio").write_parquet(bios)
        print(f"{len(users):,} accounts, {n_posts:,} posts")
        summary = run_command(posts, bios, PLANTED + IDLE, planted_labels(users))
    for row in summary.drop("words").rows():
        print(" ", *row)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (methods, chatter, chance, few, default, sweep, scale)}
    for name in sys.argv[1:] or sys.exit(__doc__):
        parts[name]()
