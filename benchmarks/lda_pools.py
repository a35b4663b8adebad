"""The route from a corpus to volumes at the size of the published run, stage by stage.

    python benchmarks/lda_pools.py BINS [SHARE]

26.6 million generated posts of ten words, a third of them reposts, with 40,000 hashtags.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from common import measure
from lda_scale import zipf

from wadai.models.lda import SparseLDA
from wadai.text.corpus import Corpus
from wadai.trends.pools import assign_pools, pool_counts, pool_posts, pool_vocabulary

POSTS, HASHTAGS, WORDS, TOPICS, WORDS_A_POST = 26_600_000, 40_000, 117_000, 10_000, 10


def write_corpus(folder, n_bins, share):
    """Most texts have a hashtag and some have two. A text's words follow its first hashtag."""
    n_posts, n_hashtags, n_topics = (round(n * share) for n in (POSTS, HASHTAGS, TOPICS))
    random, n_texts = np.random.default_rng(0), n_posts * 2 // 3
    planted = random.choice(WORDS, (n_topics, 60), p=zipf(WORDS, 0.5)).astype(np.int32)
    common = random.choice(WORDS, 2**20, p=zipf(WORDS, 1)).astype(np.int32)
    ranks = random.choice(60, 2**20, p=zipf(60, 1))
    hashtags = random.choice(n_hashtags, n_texts, p=zipf(n_hashtags, 0.9))
    words = np.empty((n_texts, WORDS_A_POST), np.int32)
    for place in range(WORDS_A_POST):
        draws = random.integers(2**20, size=n_texts)
        words[:, place] = common[draws] if place < 4 else planted[hashtags % n_topics, ranks[draws]]
    for place, chance in enumerate((0.75, 0.1)):
        tagged = random.random(n_texts) < chance
        words[tagged, place] = WORDS + np.roll(hashtags, place)[tagged]
    text = np.append(np.arange(n_texts), random.integers(n_texts, size=n_posts - n_texts))
    # Half of a hashtag's posts fall in its own busy bin.
    busy = random.integers(n_bins, size=n_hashtags)[hashtags[text]]
    bins = np.where(random.random(n_posts) < 0.5, busy, random.integers(n_bins, size=n_posts))
    arrays = {"offsets": np.arange(n_texts + 1) * WORDS_A_POST, "words": words.ravel()}
    for name, array in (
        arrays | {"text": text.astype(np.int32), "bins": bins.astype(np.int32)}
    ).items():
        np.save(folder / name, array)


def run_route(folder, share):
    names = [f"w{n}" for n in range(WORDS)] + [f"#{n}" for n in range(HASHTAGS)]
    arrays = {name: np.load(folder / f"{name}.npy", "r") for name in ("offsets", "words", "text")}
    unused = dict.fromkeys(["fingerprints", "time", "account", "is_repost", "accounts"])
    corpus = Corpus(folder, pl.Series(names), **arrays, **unused)

    def timed(stage, *arguments):
        start, answer = time.perf_counter(), stage(*arguments)
        print(f"{stage.__name__}: {time.perf_counter() - start:.1f} s", file=sys.stderr)
        return answer

    pools = timed(pool_posts, corpus, np.load(folder / "bins.npy"))
    words = timed(pool_vocabulary, corpus, pools)
    counts = timed(pool_counts, corpus, pools, words)
    model = timed(SparseLDA(round(TOPICS * share), random_state=0).fit, counts)
    timed(assign_pools, model, corpus, pools, words, counts)
    print(f"{pools.n_pooled:,} posts in {len(pools):,} pools", file=sys.stderr)


if __name__ == "__main__":
    share = float(sys.argv[2]) if len(sys.argv) > 2 else 1.0
    if Path(sys.argv[1]).is_dir():
        run_route(Path(sys.argv[1]), share)
    else:
        with tempfile.TemporaryDirectory() as folder:
            write_corpus(Path(folder), int(sys.argv[1]), share)
            print(measure([sys.executable, __file__, folder, share]))
