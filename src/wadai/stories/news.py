"""What the finder made of each post, under numbers that last through updates."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wadai.core.arrays import Floats, Ints
from wadai.stories.finder import Found
from wadai.stories.stream import Stream
from wadai.stories.waves import q_of


@dataclass(frozen=True)
class News:
    """An item for each post. A label is −1 where the post has none."""

    story: Ints
    event: Ints  # its burst's topic
    moment: Ints
    weight: Floats  # how surely it is in its burst
    q_value: Floats  # of that burst

    @classmethod
    def none(cls, n_posts: int) -> Self:
        none, ones = np.full(n_posts, -1, np.int32), np.ones(n_posts, np.float32)
        return cls(none, none, none, ones, ones)

    @classmethod
    def of(cls, found: Found, stream: Stream) -> Self:
        # One more place, which is in nothing, stands for the posts that have none.
        story, event, moment = (
            finds.by_place(len(stream) + 1)[stream.place] for finds in found[:3]
        )
        # A story that is its own burst took its posts by a query, which leaves no doubt.
        sure = np.ones(len(stream) + 1, np.float32)
        sure[found.shares.places] = found.shares.sure
        q_value = np.append(q_of(found.bursts.log_p), 1).astype(np.float32)[event]
        return cls(story, event, moment, sure[stream.place], q_value)

    def numbered(self, earlier: dict[str, Ints], unused: dict[str, int]) -> Self:
        """Number each level after the `earlier` labels of the same posts."""
        levels: dict[str, Any] = {
            name: inherit(getattr(self, name), earlier[name], unused[name]) for name in unused
        }
        return replace(self, **levels)


def inherit(labels: Ints, earlier: Ints, unused: int) -> Ints:
    """Give each group the earlier number that it shares most posts with, if that is still free.

    The others get the numbers from `unused` on, in the order of their first posts.
    """
    rows = np.flatnonzero(labels >= 0)
    own, earlier = labels[rows], earlier[rows]
    pairs, shared = np.unique(
        (own.astype(np.int64) << 32 | earlier)[earlier >= 0], return_counts=True
    )
    numbers, taken = np.full(labels.max() + 2, -1, np.int32), set()
    for pair in pairs[np.argsort(-shared, kind="stable")].tolist():
        group, number = pair >> 32, pair & 0xFFFFFFFF
        if numbers[group] < 0 and number not in taken:
            numbers[group] = number
            taken.add(number)
    firsts = np.full(len(numbers), len(labels))
    np.minimum.at(firsts, own, rows)
    new = np.argsort(firsts)[: np.count_nonzero(firsts < len(labels))]
    new = new[numbers[new] < 0]
    numbers[new] = unused + np.arange(len(new))
    return np.asarray(numbers[labels])
