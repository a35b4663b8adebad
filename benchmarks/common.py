"""What all benchmarks share: where data and results live, and how a process is measured."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from sklearn.feature_extraction.text import CountVectorizer

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("WADAI_DATA", ROOT.parent / "shared" / "data"))
RESULTS = ROOT / "benchmarks" / "results"
FIGURES = ROOT / "docs" / "images"
WADAI = [sys.executable, "-m", "wadai"]

# Each labelled set and its number of classes.
LABELLED = {"tweet": 89, "googlenews": 152, "searchsnippets": 8, "stackoverflow": 20}


def labelled(name):
    """Return a labelled set's count matrix and labels."""
    table = pl.read_parquet(DATA / f"labelled_{name}.parquet")
    return CountVectorizer(analyzer=str.split).fit_transform(table["text"]), table[
        "label"
    ].to_numpy()


def plain_counts(texts, min_df=5):
    """Count words without wadai's tokenizer, so that a peer's input never changes with it."""
    cleaned = texts.str.replace_all(r"https?://\S+|@\w+|&amp;", " ")
    words = CountVectorizer(stop_words="english", min_df=min_df, token_pattern=r"[a-z]{3,}")
    return words.fit_transform(cleaned)


def word_ids(counts):
    """Return each row of a count matrix as an array of word ids."""
    spans = zip(counts.indptr[:-1], counts.indptr[1:], strict=True)
    return [np.repeat(counts.indices[a:b], counts.data[a:b].astype(int)) for a, b in spans]


@dataclass
class Usage:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def measure(command, **options):
    """Run a command; return its time and the peak resident memory of all its processes."""
    before, start, peak = os.times(), time.perf_counter(), 0
    process = psutil.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, **options)
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.02)
    seconds, after = time.perf_counter() - start, os.times()
    if process.returncode:
        raise SystemExit(f"{command} ended with status {process.returncode}")
    cpu = (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
    return Usage(seconds, cpu, peak / 2**20)
