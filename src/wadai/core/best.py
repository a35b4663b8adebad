"""The few best items of each group, without sorting the rest."""

import numpy as np

from wadai.core.arrays import Array, Floats, Ints
from wadai.core.kernels import kernel


def best_of_groups(group: Ints, score: Array, n: int) -> Ints:
    """Return the places of each group's `n` highest scores, best first, and at a tie earliest.

    `group` ascends.
    """
    best = np.empty(len(group) + 1, np.int64)
    return best[: _keep_best(group.astype(np.int32), score.astype(np.float64), n, best)].copy()


@kernel
def _keep_best(group: Ints, score: Floats, n: int, best: Ints) -> int:
    first = end = 0
    for item in range(group.size):
        if item and group[item] != group[item - 1]:
            first = end
        at = end
        while at > first and score[best[at - 1]] < score[item]:
            best[at], at = best[at - 1], at - 1
        best[at], end = item, min(end + 1, first + n)
    return end
