"""Fit the other LDA libraries on pools of the Congress posts. Their slow fits are kept on disk.

    python benchmarks/lda_peers.py PEER TOPICS SWEEPS

Every peer starts from the same priors and learns them where it can. Its training call is timed,
not reading the documents or fetching the model afterwards.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from common import DATA, RESULTS, plain_counts, word_ids
from scipy import sparse

THREADS = 2
LIMIT_SECONDS = 180
ALPHA_SUM, BETA = 5.0, 0.01
LEARN_EVERY, LEARN_AFTER = 10, 10
HELD_OUT = 1000


@dataclass
class Fit:
    """Any library's model, in one form: φ_kw = peaks[k, w] + floor[k]."""

    seconds: float
    peaks: sparse.csr_array
    floor: np.ndarray
    alpha: np.ndarray


def congress_pools():
    """Return (hashtag, day) pools of three posts or more: those to fit, and those held out."""
    posts = pl.read_parquet(DATA / "congress_posts.parquet").select(
        "text",
        day=pl.col("time").dt.convert_time_zone("America/New_York").dt.date(),
        hashtag=pl.col("text").str.to_lowercase().str.extract_all(r"#\w+").list.unique(),
    )
    posts = posts.filter(pl.col("hashtag").list.len() > 0)
    counts = sparse.csr_array(plain_counts(posts["text"]))
    members = (
        posts.with_row_index("post")
        .filter(pl.Series(np.diff(counts.indptr) > 0))
        .explode("hashtag")
        .filter(pl.len().over("hashtag", "day") >= 3)
        .select("post", pool=pl.struct("hashtag", "day").rank("dense") - 1)
    )
    places = members["pool"].to_numpy(), members["post"].to_numpy()
    shape = members["pool"].max() + 1, len(posts)
    pools = sparse.csr_array((np.ones(len(members), int), places), shape=shape) @ counts
    pools = pools[np.random.default_rng(0).permutation(pools.shape[0])]
    fitted = np.flatnonzero(pools[HELD_OUT:].sum(axis=0))
    return pools[HELD_OUT:][:, fitted].sorted_indices(), pools[:HELD_OUT][
        :, fitted
    ].sorted_indices()


def from_rows(seconds, rows, columns, alpha):
    """Keep what each topic's row of probabilities has above its smallest value."""
    floor, peaks, order = [], [], np.argsort(columns)
    for row in rows:
        floor.append(row.min())
        peaks.append(sparse.csr_array((row - floor[-1])[None, order].astype(np.float32)))
    return Fit(seconds, sparse.vstack(peaks, "csr"), np.array(floor), np.asarray(alpha))


def fit_topica(documents, n_topics, sweeps, sampler):
    import topica

    corpus = topica.Corpus.from_documents(documents)
    model = topica.LDA(
        n_topics,
        alpha_sum=ALPHA_SUM,
        beta=BETA,
        optimize_interval=LEARN_EVERY,
        burn_in=LEARN_AFTER,
        num_threads=THREADS,
        sampler=sampler,
    )
    # As by default, the model is the mean of five samples, 25 sweeps apart in a run of 400.
    samples, apart = (5, sweeps // 16) if sweeps >= 16 else (1, 1)
    quiet = {"progress": False, "keep_theta_draws": False, "check_every": 0}
    start = time.perf_counter()
    model.fit(
        corpus, iters=sweeps - samples * apart, num_samples=samples, sample_interval=apart, **quiet
    )
    seconds = time.perf_counter() - start
    yield (
        sweeps,
        from_rows(seconds, model.topic_word, list(map(int, model.vocabulary)), model.alpha),
    )


def fit_tomotopy(documents, n_topics, sweeps):
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, alpha=ALPHA_SUM / n_topics, eta=BETA, seed=1)
    model.optim_interval, model.burn_in = LEARN_EVERY, LEARN_AFTER
    for document in documents:
        model.add_doc(document)
    seconds, done = 0.0, 0
    for stop in sorted({max(1, sweeps >> halvings) for halvings in range(5)}):
        while done < stop and seconds < LIMIT_SECONDS:
            start, stride = time.perf_counter(), min(stop - done, max(1, 10_000 // n_topics))
            model.train(stride, workers=THREADS, callback_interval=0)
            seconds, done = seconds + time.perf_counter() - start, done + stride
        rows = map(model.get_topic_word_dist, range(n_topics))
        yield done, from_rows(seconds, rows, list(map(int, model.used_vocabs)), model.alpha)
        if seconds >= LIMIT_SECONDS:
            return


def fit_mallet(documents, n_topics, sweeps):
    # The `mallet` script allows Java only 1 GB, so this runs its classes directly.
    home = Path(shutil.which("mallet")).resolve().parent.parent
    java = [shutil.which("java"), "-Xmx8g", "-cp", f"{home}/class:{home}/lib/mallet-deps.jar"]
    with tempfile.TemporaryDirectory() as folder:
        text, corpus, counts, keys = (Path(folder, name) for name in "abcd")
        text.write_text("".join(f"0 0 {' '.join(document)}\n" for document in documents))
        read = ["--input", text, "--output", corpus, "--keep-sequence", "--token-regex", r"\d+"]
        subprocess.run([*java, "cc.mallet.classify.tui.Csv2Vectors", *read], check=True)
        options = {
            "input": corpus,
            "num-topics": n_topics,
            "num-iterations": sweeps,
            "num-threads": THREADS,
            "alpha": ALPHA_SUM,
            "beta": BETA,
            "optimize-interval": LEARN_EVERY,
            "optimize-burn-in": LEARN_AFTER,
            "random-seed": 1,
            "show-topics-interval": 0,
            "word-topic-counts-file": counts,
            "output-topic-keys": keys,
        }
        train = [part for name, value in options.items() for part in (f"--{name}", str(value))]
        command = [*java, "cc.mallet.topics.tui.TopicTrainer", *train]
        beta = BETA
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            for line in process.stderr:
                if line.startswith("total tokens"):
                    start = time.perf_counter()
                elif line.startswith("Total time"):
                    seconds = time.perf_counter() - start
                elif line.startswith("[beta:"):
                    beta = float(line.split()[1].rstrip("]"))
        alpha = [float(line.split("\t")[1]) for line in keys.read_text().splitlines()]
        cells = [
            (int(word), *map(int, cell.split(":")))
            for _, word, *rest in map(str.split, counts.read_text().splitlines())
            for cell in rest
        ]
    words, topics, numbers = np.array(cells).T
    shape = n_topics, words.max() + 1
    scale = 1 / (np.bincount(topics, numbers, n_topics) + shape[1] * beta)
    peaks = sparse.csr_array((numbers * scale[topics], (topics, words)), shape=shape)
    yield sweeps, Fit(seconds, peaks, beta * scale, np.array(alpha))


PEERS = {
    "topica-warp": lambda *job: fit_topica(*job, "warp"),
    "topica-sparse": lambda *job: fit_topica(*job, "sparse"),
    "tomotopy": fit_tomotopy,
    "mallet": fit_mallet,
}


def run_peer(peer, n_topics, sweeps):
    random = np.random.default_rng(0)
    documents = [
        random.permutation(ids).astype(str).tolist() for ids in word_ids(congress_pools()[0])
    ]
    for done, fit in PEERS[peer](documents, n_topics, sweeps):
        keep_fit(peer, done, fit)


def keep_fit(name, sweeps, fit):
    cells, n_topics = fit.peaks.tocoo(), len(fit.alpha)
    kept = {"seconds": fit.seconds, "floor": fit.floor, "alpha": fit.alpha, "shape": cells.shape}
    RESULTS.mkdir(exist_ok=True)
    path = RESULTS / f"lda-{name}-{n_topics}-{sweeps}.npz"
    np.savez(path, peaks=cells.data, topics=cells.row, words=cells.col, **kept)
    print(f"{name}, K = {n_topics}: {sweeps} sweeps in {fit.seconds:.1f} s", flush=True)


def kept_fits(peer, n_topics):
    """Return a peer's kept fits by their number of sweeps, fewest first."""
    fits = {}
    for path in RESULTS.glob(f"lda-{peer}-{n_topics}-*.npz"):
        with np.load(path) as kept:
            cells = kept["peaks"], (kept["topics"], kept["words"])
            peaks = sparse.csr_array(cells, shape=tuple(kept["shape"]))
            fit = Fit(float(kept["seconds"]), peaks, kept["floor"], kept["alpha"])
        fits[int(path.stem.rpartition("-")[2])] = fit
    return dict(sorted(fits.items()))


if __name__ == "__main__":
    run_peer(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
