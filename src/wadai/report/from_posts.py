"""What the page needs of the posts themselves: each story's minutes, and what it often says."""

import numpy as np
import polars as pl

from wadai.core.bins import MINUTE
from wadai.store.selection import Posts

SAMPLE = 300  # posts of a story whose words are counted
OFTEN = 0.02  # of those posts, and three of them at least
MOST_WORDS = 150


def story_minutes(posts: Posts) -> pl.DataFrame:
    """Return `story`, `posts` and `gap`: the minutes since the story's last row, or since 1970."""
    rows = np.flatnonzero((story := posts.label("story")) >= 0)
    minutes = posts.corpus.time[rows] // MINUTE
    first = minutes.min(initial=0)
    cells = story[rows].astype(np.int64) << 32 | minutes - first
    cells, counts = np.unique(cells, return_counts=True)
    story, minutes = cells >> 32, (cells & 0xFFFFFFFF) + first
    gaps = np.where(np.diff(story, prepend=-1) == 0, np.diff(minutes, prepend=0), minutes)
    return pl.DataFrame({"story": story.astype(np.int32), "gap": gaps, "posts": counts})


def story_words(posts: Posts, stories: pl.Series) -> dict[str, str]:
    """Return the words that each of some stories' posts often use, by its id, for searching."""
    corpus, story = posts.corpus, posts.label("story")
    rows = np.flatnonzero(np.isin(story, stories.to_numpy()))
    sizes = np.bincount(story[rows])
    rows = rows[np.random.default_rng(0).random(len(rows)) * sizes[story[rows]] < SAMPLE]
    texts = corpus.text[rows]
    starts, lengths = corpus.offsets[texts], corpus.offsets[texts + 1] - corpus.offsets[texts]
    places = np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
    pairs = np.repeat(story[rows].astype(np.int64) << 32, lengths) | corpus.words[places]
    pairs, uses = np.unique(pairs, return_counts=True)
    often = uses >= np.maximum(3, OFTEN * sizes.clip(max=SAMPLE))[pairs >> 32]
    pairs, uses = pairs[often], uses[often]
    words = corpus.spellings.gather(pairs & 0xFFFFFFFF)
    table = pl.DataFrame({"story": pairs >> 32, "word": words, "uses": uses})
    listed = (
        table.sort("uses", descending=True, maintain_order=True)
        .group_by(pl.col("story").cast(pl.String), maintain_order=True)
        .agg(pl.col("word").head(MOST_WORDS).str.join(" "))
    )
    return dict(listed.rows())
