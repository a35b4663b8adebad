"""Fragments: the sayings that each seed gathers within its window."""

from typing import NamedTuple

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Bools, Floats, Ints
from wadai.core.workers import Workers
from wadai.stories.rule_kernels import grow_all
from wadai.stories.rules import Groups, blank_rules, tuning
from wadai.stories.seeds import Seeds
from wadai.stories.stream import Stream

SEEDS_A_TASK = 500


class Finds(NamedTuple):
    """Groups of sayings at one level. A saying is in one at most."""

    labels: Ints  # by place; −1 for none
    log_p: Floats  # by group: that of its best seed

    def relabel(self, new: Ints) -> "Finds":
        """Give group g the number `new[g]`, or drop it for −1; then close up the numbers."""
        used = np.bincount(self.labels + 1, minlength=len(new) + 1)[1:] > 0
        kept = used & (new >= 0)
        numbers = np.full(len(new) + 1, -1, np.int32)
        distinct, numbers[:-1][kept] = np.unique(new[kept], return_inverse=True)
        log_p = np.full(len(distinct), np.inf)
        np.minimum.at(log_p, numbers[:-1][kept], self.log_p[kept])
        return Finds(numbers[self.labels], log_p)

    @property
    def groups(self) -> Groups:
        return Groups.of(self.labels, len(self.log_p))

    def among(self, labels: Ints) -> "Finds":
        """Give the groups other members, and drop those that are left with none."""
        return Finds(labels, self.log_p).relabel(np.arange(len(self.log_p)))

    def keep(self, wanted: Bools) -> "Finds":
        return self.relabel(np.where(wanted, np.arange(len(wanted)), -1))


def grow_fragments(
    stream: Stream, seeds: Seeds, window: int, workers: Workers, taken: Finds | None = None
) -> Finds:
    """Let the strongest seed gather first, and those longer than the `window` last.

    A seed whose sayings are mostly taken is explained.
    """
    taken = taken or Finds(np.full(len(stream), -1, np.int32), np.zeros(0))
    enough = np.maximum(parameters.LEAST_SUPPORT, parameters.SEED_RATIO * seeds.expected)
    needed = np.maximum(enough / seeds.support, parameters.OWN_SHARE) - 1e-6
    spans = np.column_stack([seeds.start, seeds.stop])
    blocks, owner = stream.earlier(spans, window), taken.labels.copy()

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
    log_p = np.append(taken.log_p, seeds.log_p)
    return Finds(owner, log_p).among(owner)
