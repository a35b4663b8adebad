"""SparseLDA at the published size, on generated pools with planted topics.

    python benchmarks/lda_scale.py [--share 0.1] published default

17 million posts of six words in 100,000 pools, 117,000 words and 10,000 topics. `--share` scales
all of them, and the batch, down.
"""

import argparse
import sys
import time

import numpy as np
from common import RESULTS, measure
from scipy import sparse
from sklearn.preprocessing import normalize

from wadai.models.lda.model import SparseLDA

POSTS, POOLS, WORDS, TOPICS, BATCH = 17_000_000, 100_000, 117_000, 10_000, 1000
WORDS_A_POST, WORDS_A_TOPIC = 6, 60
MIXTURE = (0.55, 0.15, 0.1, 0.2)  # a pool's main topic, two others, and words common to all


def zipf(n, power):
    weights = np.arange(1, n + 1) ** -float(power)
    return weights / weights.sum()


def generate(share):
    """Return pools × words counts, and each planted topic's words, likeliest first."""
    n_posts, n_pools, n_words, n_topics = (round(n * share) for n in (POSTS, POOLS, WORDS, TOPICS))
    random = np.random.default_rng(0)
    planted = random.choice(n_words, (n_topics, WORDS_A_TOPIC), p=zipf(n_words, 0.5))
    sizes = 10 + random.multinomial(n_posts - 10 * n_pools, zipf(n_pools, 0.85))
    topics = random.integers(n_topics, size=(n_pools, len(MIXTURE)))
    common = random.choice(n_words, 2**22, p=zipf(n_words, 1))
    ranks = random.choice(WORDS_A_TOPIC, 2**22, p=zipf(WORDS_A_TOPIC, 1))
    parts = []
    for pools in np.array_split(random.permutation(n_pools), 50):
        rows = np.repeat(np.arange(len(pools), dtype=np.int32), sizes[pools] * WORDS_A_POST)
        source = random.choice(len(MIXTURE), len(rows), p=MIXTURE)
        draws = random.integers(2**22, size=len(rows))
        topical = planted[topics[pools[rows], source], ranks[draws]]
        words = np.where(source == len(MIXTURE) - 1, common[draws], topical).astype(np.int32)
        ones = np.ones(len(rows), np.float32)
        parts.append(sparse.csr_array((ones, (rows, words)), shape=(len(pools), n_words)))
    print(f"Pools of {sizes.min()} to {sizes.max():,} posts, median {np.median(sizes):.0f}")
    return sparse.vstack(parts, format="csr"), planted


def recovered(model, planted):
    """Return the share of planted topics that some fitted topic matches, by a cosine of 0.9."""
    places = np.repeat(np.arange(len(planted)), WORDS_A_TOPIC), planted.ravel()
    weights = np.tile(zipf(WORDS_A_TOPIC, 1), len(planted))
    truth = normalize(sparse.csr_array((weights, places), (len(planted), model.n_features_in_)))
    fitted = normalize(model.word_topic_counts_, axis=0)
    blocks = (truth[first : first + 500] @ fitted for first in range(0, len(planted), 500))
    return np.mean(np.concatenate([block.toarray().max(axis=1) for block in blocks]) >= 0.9)


def fit(kind, share):
    settings = {
        "default": {},
        "published": {
            "n_sweeps": 0,
            "n_steps": 1000,
            "batch_size": round(BATCH * share),
            "max_length": None,
        },
    }
    pools, planted = (
        sparse.load_npz(RESULTS / f"lda-pools-{share}.npz"),
        np.load(RESULTS / f"lda-planted-{share}.npy"),
    )
    start = time.perf_counter()
    model = SparseLDA(len(planted), random_state=0, n_jobs=2, **settings[kind]).fit(pools)
    seconds, cells = time.perf_counter() - start, model.word_topic_counts_.nnz
    found = recovered(model, planted)
    print(f"{kind}: fit {seconds:.0f} s, {cells:,} counts, {found:.1%} recovered", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("kinds", nargs="*")
    parser.add_argument("--share", type=float, default=1.0)
    parser.add_argument("--in-process", action="store_true")
    options = parser.parse_args()
    path = RESULTS / f"lda-pools-{options.share}.npz"
    if not path.exists():
        counts, words = generate(options.share)
        RESULTS.mkdir(exist_ok=True)
        np.save(RESULTS / f"lda-planted-{options.share}.npy", words)
        sparse.save_npz(path, counts, compressed=False)
    for kind in options.kinds:
        if options.in_process:
            fit(kind, options.share)
        else:
            print(
                measure([sys.executable, __file__, kind, "--in-process", "--share", options.share])
            )
