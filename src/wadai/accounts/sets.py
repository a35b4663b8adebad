"""Posts gathered by a label, such as their story, with each account's posts together."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wadai.core.arrays import Array, Bools, Ints, sorted_pairs

BATCH = 100_000  # posts


@dataclass(frozen=True)
class PostSets:
    """Set i has the label `labels[i]` and the posts `posts[starts[i]:starts[i + 1]]`."""

    labels: Ints
    starts: Ints
    posts: Ints

    def set_of_posts(self) -> Ints:
        return np.repeat(np.arange(len(self.labels), dtype=np.int32), np.diff(self.starts))

    def where(self, wanted: Bools) -> "PostSets":
        """Keep the `wanted` items of `posts`. A set may become empty."""
        places = np.flatnonzero(wanted)
        return PostSets(self.labels, np.searchsorted(places, self.starts), self.posts[places])

    def authors(self, account: Ints) -> tuple[Ints, Ints, Ints]:
        """Return the set, the account and the offsets in `posts` of each account's run of posts."""
        sets, accounts = self.set_of_posts(), account[self.posts]
        firsts = run_starts(sets, accounts)
        return sets[firsts], accounts[firsts], np.append(firsts, len(sets))

    def batches(self) -> Iterator["PostSets"]:
        """Yield all sets, some at a time; at least once."""
        cuts = run_starts(self.starts[:-1] // BATCH)[1:].tolist()
        for low, high in pairwise([0, *cuts, len(self.labels)]):
            starts = self.starts[low : high + 1]
            posts = self.posts[starts[0] : starts[-1]]
            yield PostSets(self.labels[low:high], starts - starts[0], posts)


class SetMaker:
    """Gathers the `counted` posts by any label."""

    def __init__(self, account: Ints, counted: Bools) -> None:
        self._account, self._counted = account, counted

    def __call__(self, label: Ints, posts: Ints | None = None) -> PostSets:
        """`label` is −1 for none. It has an item for each post, or for each of `posts`."""
        items = np.flatnonzero(
            (label >= 0) & self._counted[slice(None) if posts is None else posts]
        )
        rows = (items if posts is None else posts[items]).astype(np.int32)
        places = np.arange(len(rows), dtype=np.int32)
        by_account = sorted_pairs(self._account[rows], places)[1]
        labels, order = sorted_pairs(label[items][by_account], places)
        firsts = run_starts(labels)
        return PostSets(labels[firsts], np.append(firsts, len(labels)), rows[by_account[order]])


def run_starts(*keys: Array) -> Ints:
    """Return the places at which any of the keys differs from the item before."""
    is_new = np.zeros(len(keys[0]), bool)
    is_new[:1] = True
    for key in keys:
        is_new[1:] |= key[1:] != key[:-1]
    return np.flatnonzero(is_new)
