"""A story's rule is a short query: the names that its posts share, and that others seldom use."""

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Array, Bools, Floats, Ints
from wadai.core.bins import DAY
from wadai.core.kernels import kernel
from wadai.core.matrices import even_spans
from wadai.core.workers import Workers
from wadai.detect.baseline import usual_rate
from wadai.stories.query_kernels import fit_queries, follow_all, match_all
from wadai.stories.rule_kernels import Rules
from wadai.stories.rules import PLACES_A_TASK, Groups
from wadai.stories.stream import Stream


def learn_queries(
    stream: Stream, groups: Groups, rules: Rules, workers: Workers, *, wide: bool = False
) -> Ints:
    """Return a query for each group, from the best of the key words that rose and are its own.

    A `wide` one gathers all it can. Otherwise a term that much lowers its rise is left out, so that
    a common word can neither hide a story's rise nor date its start.
    """
    telling = (rules.owned >= parameters.KEY_SHARE) & (
        rules.rises >= np.log(parameters.RISING_RATIO)
    )
    telling |= ~telling.any(axis=1, keepdims=True)
    best = np.argsort(~telling, axis=1, kind="stable")[:, : min(2 * parameters.QUERY_TERMS, 16)]
    candidates = np.take_along_axis(np.where(telling, rules.words, -1), best, axis=1)
    spans, labels = groups.spans, np.full(len(stream), -1, np.int32)
    labels[groups.members] = groups.labels
    queries = np.full((len(spans), parameters.QUERY_TERMS, 2), -1, np.int32)
    lasts = np.ascontiguousarray(spans[:, 1])
    periods = np.concatenate([spans[:, None], stream.earlier(spans)], axis=1)
    p = parameters
    dilution = np.inf if wide else p.RISING_RATIO
    tuning = p.AMBIENT, p.FREE, p.TAIL, p.OUTLIER_RATIO, p.UNSEEN, dilution

    def learn(task: tuple[int, int]) -> None:
        part = slice(*task)
        own = candidates[part], np.arange(*task), labels, lasts, periods[part]
        fit_queries(stream.index, *own, *tuning, queries[part])

    workers.run(learn, even_spans(np.ptp(periods, axis=(1, 2)), 50 * PLACES_A_TASK))
    return queries


def naming(stream: Stream, groups: Groups, queries: Ints) -> Groups:
    """Return the members that match their group's query."""
    found = match(stream, queries, groups.spans)
    own, matched = (some.labels.astype(np.int64) << 32 | some.members for some in (groups, found))
    return groups.only(np.append(matched, -1)[np.searchsorted(matched, own)] == own)


def match(stream: Stream, queries: Ints, spans: Ints) -> Groups:
    return Groups(*match_all(stream.index, queries, spans))


def usual_shares(stream: Stream, queries: Ints, blocks: Ints) -> Floats:
    """Return the share of the sayings in its `earlier` blocks that each query matches."""
    seen, exposure = matches_by_block(stream, queries, blocks), np.diff(blocks)[..., 0]
    usual = ~are_bursts(seen, exposure)
    return np.asarray(
        (seen.sum(axis=1, where=usual) + parameters.UNSEEN)
        / (exposure.sum(axis=1, where=usual) + 1)
    )


def matches_by_block(
    stream: Stream, queries: Ints, blocks: Ints, sizes: Ints | None = None
) -> Array:
    """Count each query's matches in its blocks. A saying counts as much as `sizes` says, or one."""
    found = match(stream, queries.repeat(blocks.shape[1], axis=0), blocks.reshape(-1, 2))
    counts = found.sizes if sizes is None else found.sum(sizes[found.members])
    return counts.reshape(blocks.shape[:2])


def are_bursts(counts: Array, exposure: Array) -> Bools:
    """Return which blocks of each row are too high to be usual, or empty of time."""
    seen, exposed = np.array([counts, exposure], np.float64)
    _leave_out_bursts(seen, exposed, parameters.OUTLIER_RATIO)
    return np.asarray(exposed == 0)


def lasting_spans(stream: Stream, queries: Ints, stories: Groups) -> Ints:
    """Widen each story's span over the time in which its name stays above its earlier level."""
    queries = np.ascontiguousarray(queries[:, :1])  # lesser terms, such as "holiday", outlive it
    spans, clock = stories.spans, stream.time[stories.members]
    blocks = stream.earlier(spans)
    usual = usual_shares(stream, queries, blocks)
    # Just before a story, the level may be that of its own slow beginning.
    first = np.minimum(usual, usual_shares(stream, queries, blocks[:, : blocks.shape[1] // 2]))
    # The most sayings that it had in 24 hours. Stories are set apart on one line of time.
    line = clock + stories.labels * (np.ptp(stream.time) + 2.0 * DAY)
    in_a_day = np.searchsorted(line, line + DAY) - np.arange(len(line))
    peak = np.maximum.reduceat(in_a_day, stories.ends[:-1])
    costs = np.column_stack(
        [parameters.LASTING * first, parameters.LASTING * usual, parameters.TAIL * peak / DAY]
    )
    length = stream.time[spans[:, 1] - 1] - stream.time[spans[:, 0]]
    pauses = parameters.PAUSE_DAYS * np.maximum(DAY, length / parameters.HISTORY)
    follow_all(stream.index, stream.time, queries, costs, pauses, spans)
    return spans


@kernel
def _leave_out_bursts(counts: Floats, exposure: Floats, outlier_ratio: float) -> None:
    for row in range(len(counts)):
        usual_rate(counts[row], exposure[row], outlier_ratio)
