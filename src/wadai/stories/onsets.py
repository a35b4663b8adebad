"""When a group of sayings began: a change point in their arrivals.

Time is counted in places, so that a night is no lull. A run of n sayings over w places, where the
share u is usual, has the Poisson log-likelihood ratio n log(n / uw) − n + uw.
"""

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Floats, Ints
from wadai.core.kernels import kernel
from wadai.stories.rules import Groups


def find_onsets(groups: Groups, usual: Floats, *, sharpest: bool = False) -> Ints:
    """Return the place of each group's first saying that chance does not explain.

    With `sharpest`, its main rise begins it, however many came before.
    """
    onsets = np.empty(len(usual), np.int64)
    evidence = np.inf if sharpest else float(parameters.ONSET_EVIDENCE)
    _find_all(groups.ends, groups.members, usual, evidence, onsets)
    return onsets


@kernel
def _densest(places: Ints, price: float) -> tuple[int, int]:
    """Return the ends of the run that earns most, at one a saying less `price` a place."""
    best, first, last, start = -1.0, 0, 0, 0
    for i in range(places.size):
        earned = i - start - price * (places[i] - places[start])
        if earned < 0:
            start, earned = i, 0.0
        if earned > best:
            best, first, last = earned, start, i
    return first, last


@kernel
def _main_rise(places: Ints, usual: float) -> int:
    """Return where the rate steps up: the price of a place lies between the rates on each side."""
    half, high = places.size // 2, 0.0
    for i in range(half, places.size):  # start from the densest half
        high = max(high, (half + 1) / (places[i] - places[i - half] + 1))
    low, first = min(usual, high / 2), 0
    for _ in range(3):
        price = (high - low) / np.log(high / low)
        first, last = _densest(places, price)
        high = (last - first + 1) / (places[last] - places[first] + 1)
        low = min(max(usual, (first - 1) / (places[first] - places[0] + 1)), high / 2)
    return first


@kernel
def _find_all(ends: Ints, members: Ints, usual: Floats, evidence: float, onsets: Ints) -> None:
    for group in range(onsets.size):
        places = members[ends[group] : ends[group + 1]]
        first = _main_rise(places, usual[group])
        while True:  # step back over each earlier run that is itself above the usual
            best, earlier = evidence, first
            for i in range(first):
                n, due = first - i, usual[group] * (places[first] - places[i])
                if n > due and n * np.log(n / due) - n + due > best:
                    best, earlier = n * np.log(n / due) - n + due, i
            if earlier == first:
                break
            first = earlier
        onsets[group] = places[first]
