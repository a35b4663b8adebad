"""Words: speed on one core, topic quality in Japanese, and the corpus's time and memory at scale.

python benchmarks/words.py [speed] [quality] [scale]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from wadai.core.workers import Workers
from wadai.text.corpus import build_corpus
from wadai.text.tokenizer import Tokenizer


def speed():
    from common import DATA

    if pl.thread_pool_size() > 1:
        one_thread = {**os.environ, "POLARS_MAX_THREADS": "1"}
        subprocess.run([sys.executable, __file__, "speed"], env=one_thread, check=True)
        return
    for name, japanese in ("japanese", "names"), ("japanese", "published"), ("congress", "names"):
        texts = pl.read_parquet(DATA / f"{name}_posts.parquet")["text"]
        start = time.process_time()
        Tokenizer(n_jobs=1, japanese=japanese)(texts)
        seconds = time.process_time() - start
        print(
            f"{name} ({japanese}): {seconds:.2f} CPU s, {len(texts) / seconds:,.0f} posts a second"
        )


def quality():
    """How well each filter's words tell the headlines' eight categories apart."""
    from common import DATA
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.model_selection import ShuffleSplit, cross_val_score
    from sklearn.naive_bayes import ComplementNB

    headlines = pl.read_parquet(DATA / "japanese_headlines.parquet")
    labels = np.unique(headlines["label"], return_inverse=True)[1]
    for japanese in "names", "published":
        tokens = Tokenizer(japanese=japanese)(headlines["text"])
        weights = TfidfVectorizer(analyzer=list, min_df=2).fit_transform(tokens.to_list())
        splits = ShuffleSplit(10, test_size=0.2, random_state=0)
        accuracy = cross_val_score(ComplementNB(), weights, labels, cv=splits).mean()
        single = (tokens.explode().str.len_chars() == 1).mean()
        print(f"{japanese}: accuracy {accuracy:.3f}, {single:.1%} of words are one character")


def scale():
    from common import measure

    from wadai.synthetic import generate
    from wadai.text.entities import hashtags

    for n_posts in 400_000, 4_000_000:
        with tempfile.TemporaryDirectory() as folder:
            for number, posts in enumerate(generate(n_posts, days=7, japanese=1).chunks()):
                text = pl.col("text")
                posts = posts.with_columns(
                    hashtags=hashtags(text), is_repost=text.str.starts_with("RT ")
                )
                for piece, part in enumerate(posts.iter_slices(200_000)):
                    part.write_parquet(Path(folder, f"{number:05}-{piece:02}.parquet"))
            usage = measure([sys.executable, __file__, "--build", folder])
        print(f"{n_posts:,} posts: {usage.seconds:.1f} s, {usage.peak_mb:,.0f} MB in all processes")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--build"]:  # imports stay few, as this process's memory is measured
        parts = Path(sys.argv[2])
        with Workers() as workers:
            build_corpus(sorted(parts.glob("*.parquet")), Tokenizer(), workers, parts / "corpus")
    else:
        benchmarks = {"speed": speed, "quality": quality, "scale": scale}
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name]()
