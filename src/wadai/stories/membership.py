"""Sharing sayings out among the rules that claim them.

    P(rule r | saying) ∝ π_r(time) · exp(evidence)

against π_0(time) for no rule. The priors are fitted by EM: each is half the rule's share of the
nearest sayings, and half its share of its whole span.
"""

from typing import NamedTuple

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Floats, Ints
from wadai.stories.rules import Groups

CERTAIN = 50.0  # evidence is capped here, to keep exp finite


class Shares(NamedTuple):
    places: Ints  # in order: those that are likelier under some rule than under none
    rule: Ints  # each one's likeliest
    sure: Floats  # P(any rule)


def share_out(claims: Groups, evidence: Floats, spans: Ints) -> Shares:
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
    best, sure = np.zeros(len(claimed)), np.bincount(row, chance).astype(np.float32)
    np.maximum.at(best, row, chance)
    likeliest, is_best = np.empty(len(claimed), np.int32), chance == best[row]
    likeliest[row[is_best]] = rule[is_best]
    return Shares._make(column[sure >= 0.5] for column in (claimed, likeliest, sure))
