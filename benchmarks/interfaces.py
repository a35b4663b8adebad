"""Time every command and public call, on generated streams with the words of real posts.

    python benchmarks/interfaces.py [compile] [1000] [100000] [1000000] [short] [long] [en] [ja]

A command is a new process. A call is timed cold (the first in its process, with its imports) and,
if that took under five seconds, warm. `compile` times each command with no compiled code.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import wadai

SIZES = "1000", "100000", "1000000"
HALVES = {"short": {"en": 1, "ja": 2}, "long": {"en": 10, "ja": 24}}  # of real posts, in a post
REAL_POSTS = {"en": "congress_posts.parquet", "ja": "japanese_posts.parquet"}
REPOST = r"^RT @\w+: "
KEYWORD = "student,大学生"
COMMANDS = {
    "inspect": "inspect posts.csv",
    "run --model hashtag-lda": "run posts.csv -o lda --model hashtag-lda --bin 1w",
    "run": "run posts.csv -o out --users users.csv",
    "update": "update out more.csv",
    "report": "report out",
    "report --private": "report out --private -o private.html",
    "posts --query": "posts out --query 'vote OR 今日' -o found.csv",
    "network": "network out --story {story} -o story.gexf",
    "codebook": "codebook out codebook.csv",
    "shares": "shares out --bin 1w -o shares.csv",
    "sample": "sample out -o sample.csv --size 100",
    "forget": "forget out --id {post}",
    "watch --replay": "watch watched more.csv --replay",
    "attributes": f"attributes posts.csv -o out --users users.csv --keyword {KEYWORD}",
}
CODEBOOK = {
    "category": ["politics", "health", "school"],
    "words": ["vote, senate, 政治, 選挙", "health, hospital, 病院, 風邪", "school, 学校, 大学"],
}


def with_real_words(texts, language, n_halves):
    """Add random halves of real posts, from about the same point of their stream, to each text."""
    import numpy as np
    import polars as pl
    from common import DATA

    real = pl.read_parquet(DATA / REAL_POSTS[language]).sort("time")["text"]
    real = real.str.replace(REPOST, "")
    middle = real.str.len_chars() // 2
    halves = pl.concat([real.str.head(middle), real.str.slice(middle)])
    # A repost gets the additions of the text that it repeats.
    own = pl.col("text").str.replace(REPOST, "")
    original = pl.when(pl.col("text") == own).then("index").forward_fill().over(own)
    sources = texts.to_frame().with_row_index().select(original.fill_null(pl.col("index")))
    sources, places = sources.to_series().to_numpy(), np.linspace(0, 1, len(texts))
    random = np.random.default_rng(2027)
    for _ in range(n_halves):
        near = (places + random.normal(0, 0.01, len(texts))) % 1 * len(real)
        drawn = near.astype(int) + len(real) * random.integers(2, size=len(texts))
        texts += ("" if language == "ja" else " ") + halves.gather(drawn[sources])
    return texts


def write_input(folder, n_posts, length, language):
    import polars as pl

    from wadai.synthetic import generate

    stream = generate(n_posts, seed=2027, sentences=1, japanese=int(language == "ja"))
    texts = with_real_words(stream.posts["text"], language, HALVES[length][language])
    posts, cut = stream.posts.select("id", "time", "user", text=texts), n_posts * 27 // 28
    posts[:cut].write_csv(folder / "posts.csv")
    posts[cut:].write_csv(folder / "more.csv")
    stream.users.select("user", "bio", "region").write_csv(folder / "users.csv")
    pl.DataFrame(CODEBOOK).write_csv(folder / "codebook.csv")


def time_commands(folder, environment=lambda name: None):
    import polars as pl
    from common import WADAI, measure

    times = {}
    for name, line in COMMANDS.items():
        if "{" in line:
            result = wadai.load(folder / "out")
            post = pl.read_csv(folder / "more.csv", n_rows=1, infer_schema=False)["id"].item()
            if "{story}" in line and result.stories.is_empty():
                continue
            line = line.format(story=result.stories["story"].first(), post=post)
        usage = measure([*WADAI, *shlex.split(line)], cwd=folder, env=environment(name))
        times[f"`wadai {name}`"] = f"{usage.seconds:.1f}"
    return times


def time_calls():
    """Print the calls' times as JSON. Runs in a new process, in the input's folder."""
    times = {}

    def timed(name, call):
        seconds = []
        while len(seconds) < 2 and sum(seconds) < 5:
            start = time.perf_counter()
            answer = call()
            seconds.append(time.perf_counter() - start)
        times[f"`{name}`"] = " / ".join(f"{s:.2f}" if s < 1 else f"{s:.1f}" for s in seconds)
        return answer

    posts = timed("read_posts", lambda: wadai.read_posts("posts.csv"))
    tokens = timed("Tokenizer", lambda: wadai.Tokenizer()(posts["text"]))
    model = timed("BTM.fit", lambda: wadai.BTM(20, random_state=0).fit(tokens))
    timed("BTM.transform", lambda: model.transform(tokens))
    timed("topic_volumes", lambda: wadai.topic_volumes(model, tokens, posts["time"]))
    timed("SparseLDA.fit", lambda: wadai.SparseLDA(20, random_state=0).fit(tokens))
    timed("select_topics", lambda: wadai.select_topics(tokens, [5, 10, 20]))
    result = timed("load", lambda: wadai.load("out"))
    timed("detect_bursts", lambda: wadai.detect_bursts(result.volumes))
    if len(result.bursts):
        timed("Result.burst_posts", lambda: result.burst_posts(1))
    if len(result.stories):
        story = result.stories["story"][0]
        timed("Result.story_posts", lambda: result.story_posts(story))
        timed("story_network", lambda: wadai.story_network("out", story))
    timed("select_posts", lambda: wadai.select_posts("out", query="vote OR 今日"))
    timed("category_shares", lambda: wadai.category_shares("out", "1w"))
    timed("Result.plot_timeline", result.plot_timeline)
    timed("Result.save", lambda: result.save("copy", replace=True))
    timed("build_report", lambda: wadai.build_report("out"))
    if len(posts) <= 100_000:  # beyond that, the commands above are these calls and little else
        timed("analyze", lambda: wadai.analyze(posts))
        timed("infer_attributes", lambda: wadai.infer_attributes(posts, "users.csv", [KEYWORD]))
        accounts = posts.with_columns(tokens).group_by("user", maintain_order=True).agg("tokens")
        accounts = accounts.join(wadai.read_users("users.csv"), on="user", maintain_order="left")
        words = [[word for post in own for word in post] for own in accounts["tokens"].to_list()]
        tags = wadai.Tokenizer()(accounts["bio"])
        timed("NATM.fit", lambda: wadai.NATM(20, random_state=0).fit(words, tags=tags))
    print(json.dumps(times))


def chosen(options):
    return [option for option in options if option in sys.argv] or options


if __name__ == "__main__":
    if "calls" in sys.argv:
        sys.exit(time_calls())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "compile" in sys.argv:
            write_input(folder, 5000, "short", "en")
            print(
                time_commands(
                    folder,
                    lambda name: os.environ | {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)},
                )
            )
            sys.exit()
        for size, length, language in product(chosen(SIZES), chosen(HALVES), chosen(REAL_POSTS)):
            folder = Path(tempfile.mkdtemp(dir=name))  # commands refuse to write over their files
            write_input(folder, int(size), length, language)
            times = time_commands(folder)
            times |= json.loads(
                subprocess.check_output(
                    [sys.executable, Path(__file__).resolve(), "calls"], cwd=folder
                )
            )
            print(json.dumps({f"{size} {length} {language}": times}), flush=True)
