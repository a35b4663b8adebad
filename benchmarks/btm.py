"""BTM's quality and speed beside topica and bitermplus, at equal cores.

python benchmarks/btm.py [labelled] [curves] [threads] [japanese] [volumes] [--reuse-peers]
"""

import sys
import time

import numpy as np
import polars as pl
from btm_peers import DEFAULT_SWEEPS, THREADS, congress_split, peer_fit
from common import DATA, FIGURES, LABELLED, labelled, plain_counts
from sklearn.metrics import normalized_mutual_info_score

import wadai

PUBLISHED_NMI = {
    "tweet": 0.808,
    "googlenews": 0.875,
    "searchsnippets": 0.566,
    "stackoverflow": 0.456,
}
SCHEDULES = {
    "default": ({}, (1, 3, 10, 20, 40)),
    "single biterm": ({"batch_size": 1}, (1, 2, 4)),
    "mini-batch": ({"batch_size": 500_000}, (1, 3, 10)),
    "mini-batch with segments": ({"batch_size": 3_000_000, "segment_size": 300_000}, (1, 3, 10)),
}
REUSE = "--reuse-peers" in sys.argv


def timed_fit(counts, n_topics, seed=0, n_jobs=THREADS, **settings):
    start = time.perf_counter()
    model = wadai.BTM(n_topics, random_state=seed, n_jobs=n_jobs, **settings).fit(counts)
    return time.perf_counter() - start, model


def as_model(topic_words, weights):
    """Wrap a peer's φ and θ, so that one evaluator scores everybody."""
    model = wadai.BTM(len(weights), beta=1e-12)
    model.word_topic_counts_ = topic_words.T.astype(np.float32)
    model.topic_weights_, model.n_features_in_, model.vocabulary_ = (
        weights,
        topic_words.shape[1],
        None,
    )
    return model


def compare_labelled():
    print(
        "| Set | NMI | Published | topica's NMI | wadai, s | topica, s | bitermplus, s | Speed-up |"
    )
    scores, speed_ups = [], []
    for name, n_topics in LABELLED.items():
        counts, labels = labelled(name)

        def nmi(model, counts=counts, labels=labels):
            return normalized_mutual_info_score(labels, model.transform(counts).argmax(axis=1))

        peers = [
            peer_fit(peer, name, counts, n_topics, sweeps, reuse=REUSE)
            for peer, sweeps in DEFAULT_SWEEPS.items()
        ]
        fits = [timed_fit(counts, n_topics, seed) for seed in range(5)]
        seconds = np.mean([seconds for seconds, _ in fits])
        scores.append(np.mean([nmi(model) for _, model in fits]))
        speed_ups.append(min(peer[0] for peer in peers) / seconds)
        print(
            f"| {name} | {scores[-1]:.3f} | {PUBLISHED_NMI[name]} "
            f"| {nmi(as_model(*peers[0][1:])):.3f} "
            f"| {seconds:.3f} | {peers[0][0]:.1f} | {peers[1][0]:.1f} | {speed_ups[-1]:.0f}x |"
        )
    print(f"mean NMI {np.mean(scores):.3f}; speed-up {np.exp(np.mean(np.log(speed_ups))):.0f}x")


def plot_curves():
    import matplotlib.pyplot as plt

    train, held_out = congress_split()
    # A peer has no probability at all for a word that it never saw.
    seen = np.flatnonzero(train.getnnz(axis=0))
    curves = {}
    for peer, all_sweeps in {"topica": (15, 50, 150), "bitermplus": (5, 15)}.items():
        fits = [peer_fit(peer, "congress", train, 100, n, reuse=REUSE) for n in all_sweeps]
        curves[peer] = [(seconds, as_model(phi[:, seen], theta)) for seconds, phi, theta in fits]
    train, held_out = train[:, seen], held_out[:, seen]
    defaults = [timed_fit(train, 100, seed) for seed in range(5)]
    points = [(s, m.score(held_out), m.coherence(train).mean()) for s, m in defaults]
    print("default fits, five seeds:", np.round(points, 4).tolist())
    for name, (settings, all_passes) in SCHEDULES.items():
        curves[f"wadai, {name}"] = [
            timed_fit(train, 100, n_passes=n, **settings) for n in all_passes
        ]

    figure, axes = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
    for (name, fits), marker in zip(curves.items(), "sDo^v*", strict=True):
        points = np.array([(s, m.score(held_out), m.coherence(train).mean()) for s, m in fits])
        print(name, points.round(4).tolist())
        for axis, values in zip(axes, points.T[1:], strict=True):
            axis.semilogx(points[:, 0], values, marker=marker, label=name)
    axes[0].set(xlabel="seconds", ylabel="held-out log-likelihood of a word")
    axes[1].set(xlabel="seconds", ylabel="NPMI of the top ten words")
    axes[0].legend(fontsize=8)
    figure.savefig(FIGURES / "btm-quality-time.png", dpi=100)


def compare_threads():
    counts = plain_counts(pl.read_parquet(DATA / "congress_posts.parquet")["text"])
    for n_topics in (50, 100):
        one, two = (min(timed_fit(counts, n_topics, n_jobs=n)[0] for _ in range(2)) for n in (1, 2))
        print(f"K = {n_topics}: one thread {one:.2f} s, two {two:.2f} s, {one / two:.2f}x")


def score_japanese():
    headlines = pl.read_parquet(DATA / "japanese_headlines.parquet")
    for nouns in ("names", "published"):
        tokens = wadai.Tokenizer(japanese=nouns)(headlines["text"])
        topics = [
            timed_fit(tokens, 8, seed)[1].transform(tokens).argmax(axis=1) for seed in range(5)
        ]
        scores = [normalized_mutual_info_score(headlines["label"], found) for found in topics]
        print(f"Japanese headlines, {nouns}: NMI {np.mean(scores):.3f}")


def compare_volumes():
    posts = pl.read_parquet(DATA / "congress_posts.parquet")
    counts = plain_counts(posts["text"])
    for n_topics in (100, 1000):
        model = timed_fit(counts[::10], n_topics, n_passes=10)[1]
        for rate in (None, 0.1, 0.01, 0.001):
            start = time.perf_counter()
            volumes = wadai.topic_volumes(model, counts, posts["time"], sample_rate=rate)
            print(f"K = {n_topics}, rate {rate}: {time.perf_counter() - start:.2f} s", end="")
            if rate is None:
                exact = volumes.filter(pl.col("posts") >= 10)
                print()
                continue
            both = exact.join(volumes, on=["topic", "time"], how="left").fill_null(0)
            miss = (both["posts_right"] - both["posts"]).abs()
            error, covered = (miss / both["posts"]).mean(), (miss <= 2 * both["error"]).mean()
            print(f", error {error:.1%}, within two standard errors {covered:.0%}")


if __name__ == "__main__":
    parts = {
        "labelled": compare_labelled,
        "curves": plot_curves,
        "threads": compare_threads,
        "japanese": score_japanese,
        "volumes": compare_volumes,
    }
    for settings in ({}, {"batch_size": 1, "n_passes": 1}):
        timed_fit(labelled("tweet")[0], 5, **settings)  # loads the compiled code
    for part in [name for name in parts if name in sys.argv] or parts:
        parts[part]()
