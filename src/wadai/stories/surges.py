"""Rises of the whole stream. In a collection gathered by keyword, the total is the story."""

from itertools import pairwise

import numpy as np

from wadai.core import parameters
from wadai.core.bins import Bins
from wadai.detect.choice import find_bursts
from wadai.detect.series import Counts
from wadai.stories.fragments import Finds
from wadai.stories.stream import Stream


def add_surges(stream: Stream, stories: Finds, rate: float) -> Finds:
    """Make a story of the free sayings in each rise that the stories do not account for."""
    by_day = np.count_nonzero(np.diff(stream.day_starts)) >= parameters.FEWEST_HISTORY
    by_day |= len(np.unique(stream.time[:1000])) <= len(stream.days)  # dates without times
    bins = (
        stream.days if by_day else Bins.spanning(stream.first, stream.last, "1h", stream.tz, None)
    )
    starts, weight = stream.at(bins.edges), stream.index.weight
    totals = np.array([weight[a:b].sum(dtype=np.float64) for a, b in pairwise(starts)])
    counts = Counts(posts=totals[None], totals=totals, times=bins.times, covered=bins.covered)
    rises = find_bursts(counts, false_discovery_rate=rate, min_ratio=parameters.SEED_RATIO).bursts
    labels, log_p = stories.by_place(len(stream)), list(stories.log_p)
    for start, end, seen, usual, q in rises["start", "end", "posts", "expected", "q_value"].rows():
        span = slice(starts[start], starts[end + 1])
        if weight[span][labels[span] >= 0].sum() < parameters.OWN_SHARE * (seen - usual):
            labels[span][labels[span] < 0] = len(log_p)
            log_p.append(np.log(max(q, 1e-300)))
    return Finds.of(labels, np.array(log_p))
