"""Fit the other BTM libraries on the same biterms as ours. Their slow fits are kept on disk."""

import time

import numpy as np
import polars as pl
from common import DATA, RESULTS, plain_counts, word_ids

THREADS = 2
DEFAULT_SWEEPS = {"topica": 1000, "bitermplus": 600}


def congress_split():
    """Return 30,000 Congress posts to fit and 5,000 to hold out."""
    posts = pl.read_parquet(DATA / "congress_posts.parquet")["text"]
    counts = plain_counts(posts.gather(np.random.default_rng(0).permutation(len(posts))[:35_000]))
    return counts[:30_000], counts[30_000:]


def fit_topica(documents, counts, n_topics, sweeps):
    import topica

    tokens = [[str(word) for word in document] for document in documents if len(document)]
    window = max(map(len, documents))
    start = time.perf_counter()
    model = topica.BTM(n_topics, iters=sweeps, window=window, num_threads=THREADS)
    model.fit(tokens, progress=False)
    seconds = time.perf_counter() - start
    topic_words = np.zeros((n_topics, counts.shape[1]))
    topic_words[:, [int(word) for word in model.vocabulary]] = model.topic_word
    return seconds, topic_words, np.asarray(model.theta)


def fit_bitermplus(documents, counts, n_topics, sweeps):
    import bitermplus

    biterms = bitermplus.get_biterms(documents, win=max(map(len, documents)))
    vocabulary = np.arange(counts.shape[1]).astype(str)
    start = time.perf_counter()
    model = bitermplus.BTM(counts, vocabulary, T=n_topics, alpha=50 / n_topics, seed=1)
    model.fit(biterms, iterations=sweeps, verbose=False)
    return time.perf_counter() - start, model.matrix_topics_words_, np.asarray(model.theta_)


def peer_fit(peer, name, counts, n_topics, sweeps, *, reuse):
    """Return a peer's seconds, topic-word matrix and topic weights."""
    kept = RESULTS / f"btm-{peer}-{name}-{sweeps}.npz"
    if not (reuse and kept.exists()):
        fit = {"topica": fit_topica, "bitermplus": fit_bitermplus}[peer]
        seconds, topic_words, weights = fit(word_ids(counts), counts, n_topics, sweeps)
        RESULTS.mkdir(exist_ok=True)
        np.savez(kept, seconds=seconds, topic_words=topic_words, weights=weights)
    with np.load(kept) as fitted:
        return float(fitted["seconds"]), fitted["topic_words"], fitted["weights"]
