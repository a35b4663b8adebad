"""Bringing a result of an earlier format up to date, as part of the first job that writes to it.

Steps change only the `State` in memory. The job then writes the new format whole, or not at all.
"""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from wadai.core.errors import WadaiError
from wadai.job.state import State
from wadai.read.identity import ISSUED
from wadai.read.parts import read_part
from wadai.store.first_format import story_labels
from wadai.text.query.syntax import parse
from wadai.text.tokenizer import Tokenizer

_TERM = re.compile(r'(?:(OR )\s*)?(-?)(?:"([^"]+)"|(\S+))')  # of a query, as format 1 read it


def migrate(state: State) -> State:
    for version, step in STEPS:
        if state.run["format_version"] < version:
            step(state)
    return state


def _erase_withdrawn(state: State) -> None:
    """Format 1 blanked a deleted post's row, and kept its id, words, author and reposts."""
    assert state.store and state.corpus
    corpus, withdrawn = state.corpus, state.labels.pop("withdrawn")
    if not withdrawn.any():
        return
    written = ~corpus.is_repost
    orphaned = np.setdiff1d(corpus.text[withdrawn & written], corpus.text[~withdrawn & written])
    orphaned = orphaned[np.diff(corpus.offsets)[orphaned] > 0]
    reposts = corpus.is_repost & np.isin(corpus.text, orphaned)
    for part, rows in state.store.by_part(np.flatnonzero(reposts)):
        state.deletions.add_texts(read_part(part, ["text"])["text"].gather(rows))
    ids = pl.concat(read_part(part, ["id"]) for part in state.store.parts)
    edited = pl.col("id").is_in(ids.filter(~withdrawn)["id"].implode())
    state.deletions.add_ids(ids.filter(withdrawn).filter(~(edited & ISSUED))["id"])
    state.unwanted = np.flatnonzero(withdrawn | reposts)


def _keep_word_rules(state: State) -> None:
    """New posts must be cut as the stored ones were, or the model would not know their words."""
    tokenizer = Tokenizer.restore(state.settings.tokenizer)
    state.settings = replace(state.settings, tokenizer=tokenizer.settings)


def _quote_queries(state: State) -> None:
    """Format 1 took for text some of what is now syntax. Refusing it would bar every update."""
    reading = state.settings.reading.copy()
    if (query := reading.get("query")) and not _is_query(query):
        terms = _TERM.findall(re.sub("[“”]", '"', query))
        written = [
            joint + minus + _as_term(phrase or word, is_phrase=bool(phrase))
            for joint, minus, phrase, word in terms
            if phrase.strip() or word.strip('"') not in ("", "OR", "AND")
        ]
        reading["query"] = " ".join(written).removeprefix("OR ")
    track = [_as_term(subject, is_phrase=False) for subject in state.settings.track]
    state.settings = replace(state.settings, track=[*dict.fromkeys(track)], reading=reading)


def _as_term(text: str, *, is_phrase: bool) -> str:
    return text if not is_phrase and _is_query(text) else '"' + text.replace('"', " ") + '"'


def _is_query(text: str) -> bool:
    try:
        parse(text)
    except WadaiError:
        return False
    return True


def _anchor_edits(state: State) -> None:
    """Format 1 gave each post its likeliest event, and a probability. It had no stories."""
    assert state.store
    sure = state.labels.pop("event_share") >= 0.5
    state.labels["anchor"] = state.labels["event"] = np.where(sure, state.labels["event"], -1)
    state.labels["story"] = story_labels(state.store.table("bursts"), state.labels["burst"])
    last_story, n_topics = int(state.labels["story"].max()), len(state.store.table("topics"))
    state.run["unused"] = {"story": max(last_story, 0) + 1, "event": n_topics}


def _count_updates(state: State) -> None:
    counts = state.run["counts"]
    state.run["updates"] = int(counts["added"] != counts["posts"])


# In order. Each step runs on a result that is older than its format version.
STEPS: list[tuple[int, Callable[[State], None]]] = [
    (2, _erase_withdrawn),
    (2, _keep_word_rules),
    (2, _quote_queries),
    (2, _anchor_edits),
    (2, _count_updates),
]
