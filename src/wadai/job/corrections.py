"""Applying the user's corrections to what the finder made of each post.

A correction names posts, and not numbers, so it holds however an update regroups them. While any
correction moves posts, the finder's own labels are stored too, so that it can be undone.
"""

from collections.abc import Iterable
from dataclasses import fields, replace

import msgspec
import numpy as np
import polars as pl

from wadai.accounts.stored import StoredPosts
from wadai.core.arrays import Ints
from wadai.job.state import State
from wadai.store.edits import Anchor, Correction, Edits
from wadai.store.layout import Store
from wadai.stories.news import News

MOVING = ("merge", "move", "remove")  # the others only mark a story
HIDDEN_SHARE = 0.25  # of a hidden story's posts, with which a part of it stays hidden
_FOUND = "found_"


class Anchors:
    """Finds the rows of the posts that some corrections name."""

    def __init__(self, edits: Edits, times: Ints, stored: StoredPosts) -> None:
        wanted = {post for one in edits.corrections for post in (*one.posts, *one.into)}
        self._rows: dict[tuple[int, str], int] = {}
        if wanted:
            rows = pl.Series(times).is_in([post.time for post in wanted]).arg_true().to_numpy()
            posts = zip(times[rows].tolist(), stored.pick(rows, "id")["id"], strict=True)
            self._rows = dict(zip(posts, rows.tolist(), strict=True))

    def held(self, posts: Iterable[Anchor]) -> tuple[Anchor, ...]:
        return tuple(post for post in posts if post in self._rows)

    def rows(self, posts: Iterable[Anchor]) -> Ints:
        return np.array([self._rows[post] for post in self.held(posts)], np.int64)


def correct(found: News, edits: Edits, anchors: Anchors, store: Store) -> tuple[News, Edits]:
    """Return the numbered labels as corrected, and the edits without any trace of erased posts."""
    pruned = (
        msgspec.structs.replace(one, posts=anchors.held(one.posts), into=anchors.held(one.into))
        for one in edits.corrections
    )
    edits = replace(edits, corrections=tuple(one for one in pruned if one.posts))
    moving = [one for one in edits.corrections if one.action in MOVING]
    if not moving:
        return found, edits
    for name, array in vars(found).items():
        store.write_array(_FOUND + name, array)
    news = replace(
        found, story=found.story.copy(), event=found.event.copy(), moment=found.moment.copy()
    )
    for one in moving:
        _apply(one, news, anchors)
    return news, edits


def with_marks(stories: pl.DataFrame, story: Ints, edits: Edits, anchors: Anchors) -> pl.DataFrame:
    """Give the table of stories the user's `name` for each, and whether it is `hidden`."""
    names: dict[int, str] = {}
    hidden: set[int] = set()
    for one in edits.corrections:
        labels = story[anchors.rows(one.posts)]
        parts, sizes = np.unique(labels[labels >= 0], return_counts=True)
        large = parts[sizes >= HIDDEN_SHARE * sizes.sum()].tolist()
        if one.action == "rename":
            names[_commonest(labels)] = one.name
        elif one.action == "hide":
            hidden.update(large)
        elif one.action == "show":
            hidden.difference_update(large)
    name = pl.col("story").replace_strict(names, default=None, return_dtype=pl.String)
    return stories.with_columns(name=name.replace("", None), hidden=pl.col("story").is_in(hidden))


def as_found(old: State) -> State:
    """Return `old` with the finder's own stories and moments, whose numbers are to be kept."""
    found = {name: old.labels.get(_FOUND + name) for name in ("story", "moment")}
    return replace(old, labels=old.labels | {k: v for k, v in found.items() if v is not None})


def stored_news(old: State) -> News:
    """Return what the finder made of a stored result's posts, without finding it again."""
    names = [field.name for field in fields(News)]
    if _FOUND + "story" in old.labels:
        return News(*(old.labels[_FOUND + name] for name in names))
    assert old.store
    story, event, moment = (old.label(name, old.n_posts, fill=-1) for name in names[:3])
    event[story < 0] = -1  # format 1 kept events that were too small to be listed
    of_event = np.ones(max(event.max(), len(old.store.table("topics"))) + 2, np.float32)
    bursts = old.store.table("bursts").filter(kind="event").drop_nulls("q_value")
    of_event[bursts["topic"].to_numpy()] = bursts["q_value"].to_numpy()
    return News(story, event, moment, old.labels["weight"], of_event[event])


def _apply(correction: Correction, news: News, anchors: Anchors) -> None:
    rows = anchors.rows(correction.posts)
    if correction.action == "remove":
        news.story[rows] = news.event[rows] = news.moment[rows] = -1
        return
    level = news.story if correction.action == "merge" else news.event
    source, target = _commonest(level[rows]), _commonest(news.story[anchors.rows(correction.into)])
    if source < 0 or target < 0:  # for now, the finder makes nothing of those posts
        return
    moved = level == source
    news.story[moved] = target
    # A moment lies within one story: the one that now has most of it.
    for moment in np.unique(news.moment[moved & (news.moment >= 0)]) if level is news.event else ():
        members = np.flatnonzero(news.moment == moment)
        news.moment[members[news.story[members] != _commonest(news.story[members])]] = -1


def _commonest(labels: Ints) -> int:
    given = labels[labels >= 0]
    return int(np.bincount(given).argmax()) if len(given) else -1
