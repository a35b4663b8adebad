"""Each theme's words, label and examples."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.describe.describer import Describer, labels_from
from wadai.describe.portraits import N_WORDS
from wadai.stories.stream import Stream
from wadai.themes.texts import model_word_ids

POSTS_FOR_EXAMPLES = 100_000
N_STRETCHES = 20  # posts that lie together are quicker to read


class ThemeTables(NamedTuple):
    table: pl.DataFrame  # topic, words, label
    examples: pl.DataFrame


def describe_themes(model: Any, topic: Ints, describe: Describer) -> ThemeTables:
    stream = describe.stream
    words = _theme_words(model, stream)
    stretches = np.array_split(stream.row, N_STRETCHES)
    sample = np.concatenate([rows[: POSTS_FOR_EXAMPLES // N_STRETCHES] for rows in stretches])
    themes = np.full_like(topic, -1)
    themes[sample] = np.where(topic[sample] < len(words), topic[sample], -1)
    examples = describe.examples(themes, words).rename({"key": "topic"})
    spelt = [" ".join(stream.corpus.spellings.gather(ids[ids >= 0])) for ids in words]
    table = pl.DataFrame({"topic": np.arange(len(words), dtype=np.int32), "words": spelt})
    return ThemeTables(
        table.with_columns(label=labels_from(table, examples, "topic")),
        examples.with_columns(role=pl.lit("example")),
    )


def _theme_words(model: Any, stream: Stream) -> Ints:
    """Return, of each theme's likeliest words, those that most set it apart. −1 pads them."""
    ids = model_word_ids(stream.corpus, model.vocabulary_)
    columns, within = model.top_word_ids(min(5 * N_WORDS, len(ids)))
    overall = np.diff(stream.index.word_starts)[ids] + 1
    telling = within * np.log1p(within / (overall / overall.sum())[columns] / 10)
    best = np.argsort(-telling, axis=1, kind="stable")[:, :N_WORDS]
    columns = np.take_along_axis(columns, best, axis=1)
    # A theme with few words is filled up with others that have only their prior count in it.
    used = model.word_topic_counts_[columns.ravel(), np.arange(columns.size) // columns.shape[1]]
    return np.where(used.reshape(columns.shape) > 0.1, ids[columns], -1).astype(np.int32)
