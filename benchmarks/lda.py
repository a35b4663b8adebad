"""SparseLDA against other libraries, and on the labelled sets.

python benchmarks/lda.py peers     # about 20 minutes; needs `mallet` and `java` on PATH
python benchmarks/lda.py fit       # wadai's fits of the same pools
python benchmarks/lda.py compare   # scores the kept fits, and draws quality against time
python benchmarks/lda.py seeds nmi
"""

import json
import sys
import time

import numpy as np
from common import FIGURES, LABELLED, RESULTS, labelled, word_ids
from lda_peers import PEERS, THREADS, Fit, congress_pools, keep_fit, kept_fits, run_peer
from sklearn.metrics import normalized_mutual_info_score

from wadai.models.lda.model import SparseLDA

PUBLISHED_NMI = {
    "tweet": 0.805,
    "googlenews": 0.825,
    "searchsnippets": 0.517,
    "stackoverflow": 0.425,
}
OUR_SWEEPS = {100: (5, 10, 20, 40, 80, 160), 1000: (10, 20, 40, 80, 160), 10_000: (5, 20, 80)}
OUR_STEPS = (10, 40, 100)
# tomotopy reports as it goes, and stops at the time limit.
PEER_SWEEPS = {
    "topica-warp": (50, 400),
    "topica-sparse": (50, 400),
    "mallet": (50, 400),
    "tomotopy": (400,),
}
EVALUATION_ROUNDS = 20


def completion_perplexity(fit, held_out):
    """Infer each document's topics from a random half of its words, and score the other half.

    One evaluator serves every library: EM over all the topics, with the model's own α.
    """
    peaks = fit.peaks.T.tocsr().astype(np.float32)
    floor, alpha = fit.floor.astype(np.float32), fit.alpha.astype(np.float32)
    random, log_likelihood, n_words = np.random.default_rng(0), 0.0, 0
    for words in word_ids(held_out):
        words = random.permutation(words)
        seen, repeats = np.unique(words[::2], return_counts=True)
        phi, repeats = peaks[seen].toarray() + floor, repeats.astype(np.float32)
        weights = np.full_like(alpha, 1 / len(alpha))
        for _ in range(EVALUATION_ROUNDS):
            weights = alpha + weights * ((repeats / (phi @ weights)) @ phi)
        theta = weights / weights.sum()
        log_likelihood += np.log(peaks[words[1::2]] @ theta + floor @ theta).sum(dtype=float)
        n_words += len(words[1::2])
    return float(np.exp(-log_likelihood / n_words))


def peers():
    """Run every peer, in place of all the kept fits."""
    for path in RESULTS.glob("lda-*-*-*.npz"):
        path.unlink()
    for n_topics in OUR_SWEEPS:
        for peer, lengths in PEER_SWEEPS.items():
            for sweeps in lengths:
                run_peer(peer, n_topics, sweeps)


def timed_fit(pools, n_topics, **settings):
    SparseLDA(5, n_sweeps=5).fit(pools[:100])  # loads the compiled code
    start = time.perf_counter()
    model = SparseLDA(n_topics, n_jobs=THREADS, **settings).fit(pools)
    seconds, counts = time.perf_counter() - start, model.word_topic_counts_
    scale = 1 / (counts.sum(axis=0, dtype=float) + counts.shape[0] * model.beta_)
    return Fit(seconds, (counts * scale).T, model.beta_ * scale, model.alpha_)


def fit():
    pools = congress_pools()[0]
    for n_topics, lengths in OUR_SWEEPS.items():
        runs = [("wadai", n, {"n_sweeps": n}) for n in lengths]
        published = {"n_sweeps": 0, "max_length": None}
        runs += [("wadai-stochastic", n, {"n_steps": n, **published}) for n in OUR_STEPS]
        for name, length, settings in runs:
            keep_fit(name, length, timed_fit(pools, n_topics, random_state=0, **settings))


def curve(name, n_topics, held_out):
    """Return the sweeps, seconds and perplexity of each kept fit. Each is scored only once."""
    path = RESULTS / "lda-scores.json"
    scores, points = json.loads(path.read_text()) if path.exists() else {}, []
    for sweeps, kept in kept_fits(name, n_topics).items():
        key = f"{name} {n_topics} {sweeps} {kept.seconds}"
        if key not in scores:
            scores[key] = completion_perplexity(kept, held_out)
            path.write_text(json.dumps(scores))
        points.append((sweeps, kept.seconds, scores[key]))
    return points


def compare():
    from matplotlib import pyplot, ticker

    held_out = congress_pools()[1]
    figure, panels = pyplot.subplots(ncols=len(OUR_SWEEPS), figsize=(12, 3.8), layout="constrained")
    for n_topics, panel in zip(OUR_SWEEPS, panels, strict=True):
        curves = {
            name: curve(name, n_topics, held_out) for name in ("wadai", "wadai-stochastic", *PEERS)
        }
        print(f"\nK = {n_topics}")
        for name, points in curves.items():
            print(f"  {name}:", ", ".join(f"{n}: {s:.2f} s {p:.1f}" for n, s, p in points))
            panel.plot(*np.array(points)[:, 1:].T, "o-", label=name, markersize=4)
        for peer in PEERS:
            _, seconds, target = curves[peer][-1]
            ours = min((s for _, s, p in curves["wadai"] if p <= target), default=np.inf)
            print(
                f"  {peer}'s {target:.1f} in {seconds:.1f} s: {ours:.2f} s, {seconds / ours:.1f}x"
            )
        best = min(curves[peer][-1][2] for peer in PEERS)
        panel.axhline(best, color="grey", linestyle=":")
        panel.set(title=f"K = {n_topics:,}", xlabel="Seconds on two cores", xscale="log")
        panel.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    panels[0].set_ylabel("Held-out perplexity")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(FIGURES / "lda-speed.png", dpi=110)


def seeds():
    """Show how far the fits at K = 100, the closest race, vary with the seed."""
    pools, held_out = congress_pools()
    for sweeps in (40, 80, None):
        fits = [timed_fit(pools, 100, n_sweeps=sweeps, random_state=seed) for seed in range(1, 6)]
        scores = (f"{f.seconds:.1f} s {completion_perplexity(f, held_out):.1f}" for f in fits)
        print(f"{sweeps or 'default'} sweeps:", ", ".join(scores))


def nmi():
    for name, n_topics in LABELLED.items():
        counts, labels = labelled(name)
        fits = (SparseLDA(n_topics, random_state=seed).fit_transform(counts) for seed in range(5))
        scores = [
            normalized_mutual_info_score(labels, mixtures.argmax(axis=1)) for mixtures in fits
        ]
        print(f"{name}: {np.mean(scores):.3f}, published {PUBLISHED_NMI[name]}")


if __name__ == "__main__":
    for command in sys.argv[1:]:
        {job.__name__: job for job in (peers, fit, compare, seeds, nmi)}[command]()
