"""Sharing sayings out among the rules that claim them.

    P(rule r | saying) ∝ π_r(time) · exp(evidence)

against π_0(time) for no rule. The priors are fitted by EM: each is half the rule's share of the
nearest sayings, and half its share of its whole span.
"""

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Floats, Ints
from wadai.stories.rules import Groups

CERTAIN = 50.0  # evidence is capped here, to keep exp finite


def share_out(claims: Groups, evidence: Floats, spans: Ints, n_places: int) -> tuple[Ints, Floats]:
    """Return each place's likeliest rule, or −1 if none is likelier than not; and P(any rule)."""
    rule, place, reach = claims.labels, claims.members, int(parameters.NEIGHBOURS)
    keys = rule.astype(np.int64) << 33 | place
    low, high = np.searchsorted(keys, keys - reach), np.searchsorted(keys, keys + reach, "right")
    claimed, row = np.unique(place, return_inverse=True)
    near = (
        np.searchsorted(claimed, claimed - reach),
        np.searchsorted(claimed, claimed + reach, "right"),
    )
    strongest = np.zeros(len(claimed))
    np.maximum.at(strongest, row, evidence)
    shift = np.maximum(strongest - CERTAIN, 0)
    ratio, width = np.exp(evidence - shift[row]), (spans[:, 1] - spans[:, 0])[rule]
    chance = ratio / (np.bincount(row, ratio) + 2 * reach)[row]
    for _ in range(3 * parameters.ROUNDS):
        running = np.append(0, np.cumsum(chance))
        local = (running[high] - running[low] - chance).clip(0) / (2 * reach)
        overall = (running[claims.ends[1:]] - running[claims.ends[:-1]])[rule] / width
        joint = ratio * (local + overall) / 2
        taken = np.append(0, np.cumsum(np.bincount(row, chance)))
        none = 1 - (taken[near[1]] - taken[near[0]]) / (2 * reach + 2)
        chance = joint / (np.bincount(row, joint) + none)[row]
    labels, sure = np.full(n_places, -1, np.int32), np.zeros(n_places, np.float32)
    order = np.argsort(chance, kind="stable")
    labels[place[order]], sure[claimed] = rule[order], np.bincount(row, chance)
    labels[sure < 0.5] = -1
    return labels, sure
