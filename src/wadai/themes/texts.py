"""The default route from a corpus to volumes: BTM themes, which share what events leave."""

from functools import lru_cache, partial
from pathlib import Path

import numpy as np
import polars as pl

from wadai.core import progress
from wadai.core.arrays import Ints
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.models.btm.biterms import pairs_by_document
from wadai.models.btm.topics import BitermTopics
from wadai.text.corpus import Corpus
from wadai.text.tokens import take_rows
from wadai.themes.volumes import CHUNK, UNASSIGNED, Assignment, add_volumes, sum_by_bin

# Themes are fitted to an even sample of the distinct texts; more would only add time and memory.
MOST_TEXTS = 400_000
MOST_TOKENS = 8_000_000
TOKENS_A_THEME = 40_000  # more left the themes' coherence as it was
MOST_WORDS = 60_000


def choose_n_themes(n_texts: int) -> int:
    """Return 5 for up to 3,600 distinct texts, 50 for 360,000, and at most 100."""
    return int(np.clip(round(n_texts**0.5 / 12), 5, 100))


def fit_themes(corpus: Corpus, texts: Ints, model: BitermTopics) -> None:
    """Fit `model` to some distinct texts or, if it is fitted, add them and their new words."""
    mean_length = max(1.0, len(corpus.words) / corpus.n_texts)
    tokens = np.clip(TOKENS_A_THEME * model.n_topics, MOST_TOKENS / 4, MOST_TOKENS)
    most = min(MOST_TEXTS, int(tokens / mean_length))
    if len(texts) > most:
        texts = texts[np.linspace(0, len(texts) - 1, most).astype(np.int64)]
    known = getattr(model, "vocabulary_", None) or []
    uses = np.bincount(
        take_rows(corpus.offsets, corpus.words, texts)[1], minlength=len(corpus.vocabulary)
    )
    uses[word_columns(corpus, known) >= 0] = 0
    fewest = max(1 + bool(known), int(np.searchsorted([200, 100_000, 300_000], len(texts))) + 1)
    for floor in (fewest, 1):
        added = np.argsort(-uses, kind="stable")[: min(MOST_WORDS, np.sum(uses >= floor))]
        vocabulary = [*known, *corpus.vocabulary.gather(added)]
        counts = corpus.counts(texts, word_columns(corpus, vocabulary))
        if known or pairs_by_document(counts).any():
            break
    else:
        raise WadaiError(
            "No post has two usable words, so there are no topics to find; check that the right "
            "text column was read, with `wadai inspect`."
        )
    if len(texts):
        model.vocabulary_ = None
        model.partial_fit(counts)
        model.vocabulary_ = vocabulary


def word_columns(corpus: Corpus, vocabulary: list[str]) -> Ints:
    """Return each corpus word's column in a model with this vocabulary, or −1."""
    words = corpus.vocabulary.cast(pl.Enum(vocabulary), strict=False).to_physical()
    return words.cast(pl.Int32).fill_null(-1).to_numpy()


def model_word_ids(corpus: Corpus, vocabulary: list[str]) -> Ints:
    """Return the corpus's id of each word of a model's vocabulary."""
    columns = word_columns(corpus, vocabulary)
    return np.argsort(columns)[np.sum(columns < 0) :]


def assign_posts(
    corpus: Corpus, model_file: Path, posts: Ints, post_bins: Ints, workers: Workers
) -> Assignment:
    """Split each of `posts` among the themes."""
    chunks = np.array_split(posts, 1 + len(posts) // (CHUNK // 2))
    tasks = ((chunk, post_bins[chunk]) for chunk in chunks)
    parts = []
    with progress.task("Assigning posts", len(posts)) as advance:
        for part in workers.map(partial(_assign_chunk, corpus, model_file), tasks):
            parts.append(part)
            advance(len(part.topic))
    _open_model.cache_clear()
    return Assignment(
        np.concatenate([part.topic for part in parts]),
        np.concatenate([part.weight for part in parts]),
        add_volumes([part.volumes for part in parts]),
    )


@lru_cache(maxsize=1)
def _open_model(model_file: Path, written: int, corpus_folder: Path) -> tuple[BitermTopics, Ints]:
    """Load the model once in each process. `written` tells apart two models at one path."""
    model = BitermTopics.load(model_file)
    model.n_jobs = 1
    return model, word_columns(Corpus.open(corpus_folder), model.vocabulary_ or [])


def _assign_chunk(corpus: Corpus, model_file: Path, task: tuple[Ints, Ints]) -> Assignment:
    posts, bins = task
    model, columns = _open_model(model_file, model_file.stat().st_mtime_ns, corpus.folder)
    texts, rows = np.unique(corpus.text[posts], return_inverse=True)
    shares = np.zeros((0, model.n_topics), np.float32)
    if len(texts):
        shares = model.transform(corpus.counts(texts, columns))
    theme, weight = shares.argmax(axis=1)[rows].astype(np.int32), shares.max(axis=1)[rows]
    theme[weight == 0], weight[weight == 0] = UNASSIGNED, 1
    return Assignment(theme, weight, sum_by_bin(shares, rows, bins, np.ones(len(rows))))
