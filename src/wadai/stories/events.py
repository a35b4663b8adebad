"""Event topics over a whole stream: found, tested, numbered, and given their posts."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from wadai.core import progress
from wadai.core.arrays import Bools, Floats, Ints
from wadai.detect.significance import q_values
from wadai.stories.activity import Activity
from wadai.stories.event_topics import EventTopic, assign_bin, fit_event_topic
from wadai.stories.fragments import LEAST_SUPPORT, word_dispersion
from wadai.stories.joining import find_stories, longest_pause

_SCHEMA = pl.Schema(
    {
        "topic": pl.Int32(),
        "since": pl.Int64(),  # active from this time until that, in microseconds
        "until": pl.Int64(),
        "log_p": pl.Float64(),
        "q_value": pl.Float64(),
        "usual_share": pl.Float64(),
    }
)


@dataclass(frozen=True)
class Events:
    table: pl.DataFrame  # a row for each event topic
    topic: Ints  # each post's likeliest event topic, or −1
    share: Floats  # and the probability that it is about an event

    @classmethod
    def none(cls, n_posts: int) -> Self:
        return cls(
            _SCHEMA.to_frame(), np.full(n_posts, -1, np.int32), np.zeros(n_posts, np.float32)
        )

    @property
    def sure(self) -> Bools:
        """The posts that are likelier to be about an event than not."""
        return self.share >= 0.5

    def of(self, posts: Ints) -> Self:
        return replace(self, topic=self.topic[posts], share=self.share[posts])

    @property
    def members(self) -> Ints:
        """Each post's event topic where that is likelier than not, and else −1."""
        return np.where(self.sure, self.topic, -1)


def find_events(
    activity: Activity,
    earlier: Events,
    changed: int,
    first_number: int,
    false_discovery_rate: float,
) -> tuple[Events, int]:
    """Find the events of a stream that has changed from the time `changed` on.

    Of the `earlier` events, those that were over by then stay as they are. The others are found
    again, and keep their numbers; new ones count from `first_number`. Also returns the time from
    which posts may have been assigned differently.
    """
    bins, n_posts = activity.bins, len(activity.post_bins)
    start = max(0, bins.nearest(changed) - longest_pause(bins.size))
    reopened, closed = (
        earlier.table.filter((pl.col("until") > bins.edges[start]) == side)
        for side in (True, False)
    )
    start = min([start, *map(bins.nearest, reopened["since"])])
    events = Events.none(n_posts)
    kept = np.flatnonzero(np.isin(earlier.topic, closed["topic"].to_numpy()))
    events.topic[kept], events.share[kept] = earlier.topic[kept], earlier.share[kept]
    taken = events.sure

    with progress.task("Finding events"):
        stories = find_stories(activity, start, word_dispersion(activity), taken)
        # A story was picked out of every word in every bin, so that is the number of tests.
        n_tests = np.sum(activity.total_support() >= LEAST_SUPPORT) * np.count_nonzero(
            activity.sizes
        )
        log_p = np.concatenate([closed["log_p"].to_numpy(), [story.log_p for story in stories]])
        tested = zip(stories, q_values(log_p, float(n_tests))[len(closed) :], strict=True)
        found = [(story, float(q)) for story, q in tested if q <= false_discovery_rate]
        topics = [fit_event_topic(activity, story) for story, _ in found]
        posts, places, shares = _assign(activity, topics, taken)

    sure = Events(closed, places, shares).sure
    sizes = np.bincount(places[sure], minlength=len(topics))
    numbers = _number(sizes, places[sure], posts[sure], earlier.members, first_number)
    events.topic[posts], events.share[posts] = numbers[places], shares * (numbers[places] >= 0)
    rows = [
        (
            number,
            bins.edges[topic.first],
            bins.edges[topic.last + 1],
            story.log_p,
            q,
            topic.usual_share,
        )
        for number, topic, (story, q) in zip(numbers.tolist(), topics, found, strict=True)
        if number >= 0
    ]
    table = pl.concat([closed, pl.DataFrame(rows, _SCHEMA, orient="row")]).sort("topic")
    start = min([start, *(topic.first for topic in topics)])
    return Events(table, events.topic, events.share), int(bins.edges[start])


def _assign(
    activity: Activity, topics: list[EventTopic], taken: Bools
) -> tuple[Ints, Ints, Floats]:
    """Return the posts that may be about an event, its place in `topics`, and the probability."""
    active = defaultdict(list)
    for place, topic in enumerate(topics):
        for t in range(topic.first, topic.last + 1):
            active[t].append(place)
    nothing = np.zeros(0, np.int32)
    parts: list[tuple[Ints, Ints, Floats]] = [(nothing, nothing, np.zeros(0, np.float32))]
    for t, places in active.items():
        posts = activity.posts(t)[~taken[activity.posts(t)]]
        if len(posts):
            posts, best, shares = assign_bin(activity, posts, [topics[place] for place in places])
            parts.append((posts, np.array(places, np.int32)[best], shares.astype(np.float32)))
    posts, best, shares = map(np.concatenate, zip(*parts, strict=True))
    return posts, best, shares


def _number(sizes: Ints, places: Ints, posts: Ints, earlier: Ints, first_number: int) -> Ints:
    """Number the topics: as the earlier event that shares most posts, or anew; −1 if too small."""
    numbers = np.full(len(sizes), -1, np.int32)
    old = posts < len(earlier)
    overlaps = (
        pl.DataFrame({"place": places[old], "number": earlier[posts[old]]})
        .filter(pl.col("number") >= 0)
        .group_by("place", "number")
        .len()
        .sort("len", "number", "place", descending=[True, False, False])
    )
    used = set()
    for place, number, _ in overlaps.iter_rows():
        if numbers[place] < 0 and number not in used and sizes[place] >= LEAST_SUPPORT:
            numbers[place] = number
            used.add(number)
    new = np.flatnonzero((numbers < 0) & (sizes >= LEAST_SUPPORT))
    numbers[new[np.argsort(-sizes[new], kind="stable")]] = first_number + np.arange(len(new))
    return numbers
