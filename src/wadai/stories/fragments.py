"""Fragments: the sayings that each seed gathers within its window."""

from typing import NamedTuple

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Bools, Floats, Ints, mask_of, sorted_pairs
from wadai.core.workers import Workers
from wadai.stories.rule_kernels import grow_all
from wadai.stories.rules import Groups, blank_rules, tuning
from wadai.stories.seeds import Seeds
from wadai.stories.stream import Stream

SEEDS_A_TASK = 500


class Finds(NamedTuple):
    """Groups of sayings at one level. A saying is in one at most."""

    places: Ints  # in order
    labels: Ints  # each one's group
    log_p: Floats  # by group: that of its best seed

    @classmethod
    def of(cls, labels: Ints, log_p: Floats) -> "Finds":
        """Take every place's group, or −1; drop the groups that have none."""
        places = np.flatnonzero(labels >= 0).astype(np.int32)
        return cls(places, labels[places], log_p).keep(np.ones(len(log_p), bool))

    def by_place(self, n_places: int) -> Ints:
        labels = np.full(n_places, -1, np.int32)
        labels[self.places] = self.labels
        return labels

    def at(self, places: Ints) -> Ints:
        """Return the groups of some places, or −1."""
        rows = np.searchsorted(self.places, places)
        found = np.append(self.places, -1)[rows] == places
        return np.where(found, np.append(self.labels, np.int32(-1))[rows], np.int32(-1))

    def relabel(self, new: Ints) -> "Finds":
        """Give group g the number `new[g]`, or drop it for −1; then close up the numbers."""
        kept = mask_of(self.labels, len(new)) & (new >= 0)
        numbers = np.full(len(new), -1, np.int32)
        distinct, numbers[kept] = np.unique(new[kept], return_inverse=True)
        log_p = np.full(len(distinct), np.inf)
        np.minimum.at(log_p, numbers[kept], self.log_p[kept])
        stay = kept[self.labels]
        return Finds(self.places[stay], numbers[self.labels[stay]], log_p)

    @property
    def groups(self) -> Groups:
        ends = np.append(0, np.cumsum(np.bincount(self.labels, minlength=len(self.log_p))))
        return Groups(ends, sorted_pairs(self.labels, self.places)[1])

    def keep(self, wanted: Bools) -> "Finds":
        """Keep some of the groups."""
        return self.relabel(np.where(wanted, np.arange(len(wanted)), -1))

    def large(self, stream: Stream, members: Bools | slice = slice(None)) -> "Finds":
        """Keep some of the `members`, and the groups that then have the least support."""
        some = Finds(self.places[members], self.labels[members], self.log_p)
        support = np.bincount(some.labels, stream.index.weight[some.places], len(self.log_p))
        return some.keep(support >= parameters.LEAST_SUPPORT)


def grow_fragments(
    stream: Stream, seeds: Seeds, window: int, workers: Workers, taken: Finds | None = None
) -> Finds:
    """Let the strongest seed gather first, and those longer than the `window` last.

    A seed whose sayings are mostly taken is explained.
    """
    taken = taken or Finds.of(np.zeros(0, np.int32), np.zeros(0))
    enough = np.maximum(parameters.LEAST_SUPPORT, parameters.SEED_RATIO * seeds.expected)
    needed = np.maximum(enough / seeds.support, parameters.OWN_SHARE) - 1e-6
    spans = np.column_stack([seeds.start, seeds.stop])
    blocks, owner = stream.earlier(spans, window), taken.by_place(len(stream))

    def grow(some: Ints) -> None:
        some = some[np.lexsort((seeds.log_p[some], seeds.length[some] > window))]
        own = seeds.word[some], spans[some], needed[some], blocks[some]
        grow_all(
            stream.index,
            *own,
            tuning(),
            blank_rules(1, parameters.KEY_WORDS),
            some + len(taken.log_p),
            owner,
        )

    # Tasks part where no window crosses, so that each saying has one writer.
    by_time = np.argsort(seeds.start, kind="stable")
    reached = np.maximum.accumulate(seeds.stop[by_time])
    gaps = 1 + np.flatnonzero(seeds.start[by_time][1:] >= reached[:-1])
    workers.run(grow, np.split(by_time, gaps[np.diff(gaps // SEEDS_A_TASK, prepend=0) > 0]))
    return Finds.of(owner, np.append(taken.log_p, seeds.log_p))
