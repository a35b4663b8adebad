"""Joining groups that are near in time and stand out by the same words."""

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Floats, Ints
from wadai.core.kernels import kernel
from wadai.stories.rules import Groups
from wadai.stories.stream import Stream


def link(
    stream: Stream,
    groups: Groups,
    words: Ints,
    weights: Floats,
    *,
    least: float,
    pause: float,
    lasting: bool = False,
) -> Ints:
    """Return each group's root, when each joins the likest larger one within `pause` of it.

    Likeness is the cosine of the words' weights, times a power of the two groups' coincidence in
    time, and must reach `least`. Waves coincide as two bell curves do. Groups that are `lasting`
    coincide by how long both last, against how far apart their bulks began.
    """
    weights = np.where(words >= 0, weights, 0).astype(np.float64)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True) + 1e-12
    rank = np.argsort(np.argsort(-groups.sizes, kind="stable"))
    times = stream.time[groups.bounds] + np.array([0, int(pause)])
    when = (stream.time[groups.members] - stream.first) / max(pause, 1)
    mean = groups.sum(when) / groups.sizes
    variance = groups.sum(np.square(when - mean[groups.labels])) / groups.sizes
    tenth = groups.sizes // 10
    bulk = when[np.column_stack([groups.ends[:-1] + tenth, groups.ends[1:] - 1 - tenth])]
    parent, likeness = np.arange(len(words)), np.full(len(words), float(least))
    profile = np.zeros(words.max(initial=0) + 2)  # scratch; padding goes to its last item
    order = np.argsort(times[:, 0], kind="stable")
    _compare(
        words,
        weights,
        times,
        mean,
        variance,
        bulk,
        parameters.BREAKOUT if lasting else parameters.TIMING,
        lasting,
        rank,
        order,
        profile,
        parent,
        likeness,
    )
    return roots(parent)


def roots(parent: Ints) -> Ints:
    while (parent[parent] != parent).any():
        parent = parent[parent]
    return parent


@kernel
def _compare(
    words: Ints,
    weights: Floats,
    times: Ints,
    mean: Floats,
    variance: Floats,
    bulk: Floats,
    timing: float,
    lasting: bool,
    rank: Ints,
    order: Ints,
    profile: Floats,
    parent: Ints,
    likeness: Floats,
) -> None:
    for i, a in enumerate(order):
        for key in range(words.shape[1]):
            profile[words[a, key]] = weights[a, key]
        for b in order[i + 1 :]:
            if times[b, 0] > times[a, 1]:
                break
            dot = 0.0
            for key in range(words.shape[1]):
                dot += profile[words[b, key]] * weights[b, key]
            spread = variance[a] + variance[b] + 1e-4
            together = -((mean[a] - mean[b]) ** 2 / spread + np.log(2 * np.pi * spread)) / 2
            if lasting:
                both = min(bulk[a, 1] - bulk[a, 0], bulk[b, 1] - bulk[b, 0])
                together = np.log((both + 1) / (abs(bulk[a, 0] - bulk[b, 0]) + 1))
            dot *= np.exp(timing * max(together, -1.0))
            smaller, larger = (a, b) if rank[a] > rank[b] else (b, a)
            if dot > likeness[smaller]:
                parent[smaller], likeness[smaller] = larger, dot
        for word in words[a]:
            profile[word] = 0
