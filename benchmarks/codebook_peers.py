"""Fit topica's KeyATM and SeededLDA, with their default settings. Their slow fits are kept."""

import time

import numpy as np
import polars as pl
from common import DATA, RESULTS

import wadai

PEERS = ("KeyATM", "SeededLDA")
SETS = {
    "searchsnippets": "labelled_searchsnippets",
    "stackoverflow": "labelled_stackoverflow",
    "japanese_headlines": "japanese_headlines",
}


def labelled_set(name):
    """Return a set's texts, each text's place in its codebook, and the codebook's file."""
    table, path = (
        pl.read_parquet(DATA / f"{SETS[name]}.parquet"),
        DATA / "codebooks" / f"{name}.csv",
    )
    names = pl.read_csv(path, infer_schema=False)["category"]
    labels = table["label"].cast(pl.String).cast(pl.Enum(names)).to_physical()
    return table["text"], labels.to_numpy().astype(int), path


def fit_peer(peer, name):
    import topica

    texts, labels, path = labelled_set(name)
    # The English sets come split on spaces, and their seeds were picked from those very words.
    split = wadai.Tokenizer() if name.startswith("japanese") else lambda t: t.str.split(" ")
    tokens = split(texts).to_list()
    seeds = {
        category: [word for seed in split(pl.Series(words.split(", "))) for word in seed]
        for category, words in pl.read_csv(path, infer_schema=False).iter_rows()
    }
    worded = [i for i, words in enumerate(tokens) if words]
    start = time.process_time()
    model = getattr(topica, peer)(seeds)
    model.fit([tokens[i] for i in worded], progress=False)
    seconds = time.process_time() - start
    likeliest = np.full(len(labels), -1)
    likeliest[worded] = np.asarray(model.doc_topic).argmax(axis=1)
    return seconds, likeliest


def peer_fit(peer, name, *, reuse):
    """Return a peer's CPU seconds, and each text's likeliest category."""
    kept = RESULTS / f"codebook-{peer}-{name}.npz"
    if not (reuse and kept.exists()):
        seconds, likeliest = fit_peer(peer, name)
        RESULTS.mkdir(exist_ok=True)
        np.savez(kept, seconds=seconds, likeliest=likeliest)
    with np.load(kept) as fitted:
        return float(fitted["seconds"]), fitted["likeliest"]
