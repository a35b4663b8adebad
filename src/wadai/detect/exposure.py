"""How busy each bin of a table was in itself, apart from whatever burst in it."""

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Floats


def by_time(sums: Floats, totals: Floats | None, covered: Floats) -> Floats:
    """Expose series to time alone. Where the other bins are full, an empty one is an outage.

    Without the collection's `totals`, the `sums` of the series may well be zero most of the time.
    """
    typical = np.median(sums if totals is None else totals[totals > 0])
    return covered * (
        ((sums if totals is None else totals) > 0) | (typical < parameters.LEAST_SUPPORT)
    )


def by_activity(evidence: Floats, others: Floats) -> Floats:
    """Return each bin's activity, as the series and the collection's `others` posts agree on it.

    A busier day lifts most series, and that is exposure. An event lifts the total too, but leaves
    most series where they were, and must not raise its own expected count.
    """
    sizes = np.square(np.sqrt(evidence).mean(axis=1))  # which a burst hardly moves
    largest = np.argsort(-sizes, kind="stable")[: parameters.NEIGHBOURS]
    rest = others + evidence.sum(axis=0) - evidence[largest].sum(axis=0)
    panel = np.vstack([evidence[largest], rest])
    sizes = np.append(sizes[largest], np.square(np.sqrt(rest.clip(0)).mean())) + 1e-9
    # However large, one series cannot outvote several others. The rest has its share of the votes.
    votes = np.minimum(sizes[:-1], parameters.HISTORY)
    votes = np.append(votes, sizes[-1] * votes.sum() / sizes[:-1].sum())
    levels = panel / sizes[:, None]
    weights = np.broadcast_to(votes[:, None], levels.shape)
    middle = np.quantile(levels, 0.5, axis=0, weights=weights, method="inverted_cdf")
    bound = parameters.SEED_RATIO * middle * sizes[:, None] + parameters.LEAST_SUPPORT
    weights = weights * (panel <= bound)
    return np.asarray((weights * levels).sum(axis=0) / weights.sum(axis=0))
