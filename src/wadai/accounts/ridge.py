"""Cross-fitted ridge regression on sparse rows, in time linear in the number of accounts."""

from threading import Event

import numpy as np

from wadai.core import progress
from wadai.core.arrays import Bools, Floats, Ints, Sparse
from wadai.core.kernels import kernel
from wadai.core.workers import Workers
from wadai.models.lanes import LANES, load, padded_zeros, splat, store

FOLDS = 5
TARGETS_AT_ONCE = LANES // FOLDS  # each fold of each target is one lane of a vector
TOLERANCE = 0.02  # of the gradient, against its first size
MOST_STEPS = 60


def tfidf(counts: Sparse) -> Sparse:
    """Return sublinear TF-IDF rows of length one."""
    users = np.bincount(counts.indices, minlength=counts.shape[1])
    weights = np.log(counts.data) + 1
    rarity = np.log((counts.shape[0] + 1) / np.maximum(users, 1), dtype=np.float32)
    weights *= rarity[counts.indices]
    squares = type(counts)((weights**2, counts.indices, counts.indptr), counts.shape)
    weights /= np.repeat(np.sqrt(squares.sum(axis=1)), np.diff(counts.indptr))
    return type(counts)((weights, counts.indices, counts.indptr), counts.shape)


def cross_fit(
    features: Sparse, targets: Bools, usable: Bools, penalty: float, seed: int, workers: Workers
) -> Floats:
    """Predict each row of `targets` (targets × accounts) less its mean, never from the account.

    Only `usable` accounts are learnt from. A target's scores do not depend on the other targets.
    """
    shuffled = np.random.default_rng(seed).permutation(features.shape[0])
    squares = np.bincount(features.indices, features.data**2, features.shape[1])
    scale = (1 / (squares + penalty)).astype(np.float32)[:, None]
    stopped = Event()

    def fit(group: range) -> list[Floats]:
        wanted, learnt = np.zeros((2, len(shuffled), LANES), np.float32)
        own_lanes = []
        for place, target in enumerate(group):
            # Dealt out in turn, so that every fold has its share of the positives.
            kinds = (targets[target] + 2 * usable[target])[shuffled]
            fold = np.empty_like(shuffled)
            fold[shuffled[np.argsort(kinds, kind="stable")]] = np.arange(len(fold)) % FOLDS
            lanes = slice(FOLDS * place, FOLDS * (place + 1))
            learnt[:, lanes] = usable[target, :, None] & (fold[:, None] != np.arange(FOLDS))
            wanted[:, lanes] = targets[target, :, None]
            own_lanes.append(lanes.start + fold)
        wanted -= (wanted * learnt).sum(axis=0) / np.maximum(learnt.sum(axis=0), 1)
        fitted = _solve(features, wanted, learnt, penalty, scale, stopped)
        return [fitted[np.arange(len(fitted)), lane] for lane in own_lanes]

    every = range(len(targets))
    groups = [every[start : start + TARGETS_AT_ONCE] for start in every[::TARGETS_AT_ONCE]]
    scores = np.zeros(targets.shape)
    try:
        with progress.task("Learning keywords", len(targets)) as advance:
            for group, rows in zip(groups, workers.here.map(fit, groups), strict=True):
                scores[group] = rows
                advance(len(group))
    finally:
        stopped.set()  # after Ctrl-C, the fits that are running give up
    return scores


def _solve(
    features: Sparse, wanted: Floats, learnt: Floats, penalty: float, scale: Floats, stopped: Event
) -> Floats:
    """Return Xw for the w that minimises ‖learnt ⊙ (Xw − wanted)‖² + penalty ‖w‖², lane by lane.

    Conjugate gradients, preconditioned by `scale`.
    """
    direction, product = (padded_zeros(features.shape[1], LANES) for _ in range(2))
    fitted, change = np.zeros((2, *wanted.shape), np.float32)
    rows = features.indptr, features.indices, features.data
    _gradient(*rows, direction, wanted, learnt, change, product)
    residual, no_target = product.copy(), np.zeros_like(wanted)
    direction += scale * residual
    size = first_size = np.einsum("ij,ij->j", residual, direction)
    for _ in range(MOST_STEPS):
        live = size > TOLERANCE**2 * first_size
        if stopped.is_set() or not live.any():
            break
        np.multiply(direction, -penalty, out=product)
        _gradient(*rows, direction, no_target, learnt, change, product)
        step = live * size / np.where(live, -np.einsum("ij,ij->j", direction, product), 1)
        fitted += step * change
        residual += step * product
        steepest = scale * residual
        previous, size = size, np.einsum("ij,ij->j", residual, steepest)
        direction *= live * size / np.where(live, previous, 1)
        direction += steepest
    return np.asarray(fitted)


@kernel
def _gradient(
    offsets: Ints,
    columns: Ints,
    values: Floats,
    weights: Floats,
    wanted: Floats,
    learnt: Floats,
    fitted: Floats,
    out: Floats,
) -> None:
    """Set `fitted` to Xw and add Xᵀ(learnt ⊙ (wanted − Xw)) to `out`, in one pass over X."""
    for u in range(len(wanted)):
        cells = range(np.uint64(offsets[u]), np.uint64(offsets[u + 1]))
        dot = splat(0)
        for i in cells:
            dot = dot + splat(values[i]) * load(weights, columns[i], 0)
        store(fitted, u, 0, dot)
        error = load(learnt, u, 0) * (load(wanted, u, 0) + splat(-1) * dot)
        for i in cells:
            store(out, columns[i], 0, load(out, columns[i], 0) + splat(values[i]) * error)
