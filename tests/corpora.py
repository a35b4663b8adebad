"""A corpus from a frame of posts, for the tests of what is computed from one."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from wadai.core.workers import Workers
from wadai.read.spool import spool_posts
from wadai.text.corpus import build_corpus
from wadai.text.tokenizer import Tokenizer

# 4,913 words that no language has, and that no rule inflects.
WORDS = [
    f"{a}o{b}u{c}a"
    for a in "bcdfghjklmnprtvwz"
    for b in "bcdfghjklmnprtvwz"
    for c in "bcdfghjklmnprtvwz"
]


def sentences(n, length=12, seed=0, words=WORDS):
    return [" ".join(row) for row in np.random.default_rng(seed).choice(words, (n, length))]


def corpus_of(posts, folder):
    """Return the corpus of `posts`, in their order, and its Parquet parts."""
    folder = Path(tempfile.mkdtemp(dir=folder))
    defaults = {"id": pl.format("post-{}", pl.row_index()), "time": pl.datetime(2025, 3, 3, 12)}
    posts = posts.with_columns(**{k: v for k, v in defaults.items() if k not in posts.columns})
    with Workers(1) as workers:
        parts = spool_posts(posts, folder / "posts", {}, workers).parts
        return build_corpus(parts, Tokenizer(), workers, folder / "corpus"), parts
