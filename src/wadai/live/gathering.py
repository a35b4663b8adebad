"""The sayings behind a rise, gathered by the story finder's rules from what had come by then."""

from typing import NamedTuple

import numpy as np

from wadai.core import parameters as finder
from wadai.core.arrays import Floats, Ints
from wadai.live import parameters
from wadai.live.memory import Recent
from wadai.live.scene import Rise
from wadai.stories.onsets import find_onsets
from wadai.stories.rule_kernels import grow_all, learn_all, places_of
from wadai.stories.rules import Groups, blank_rules, tuning
from wadai.stories.stream import Index


class Gathered(NamedTuple):
    members: Ints  # places, from the onset to the post that decides
    words: Ints  # the most telling first
    weights: Floats  # theirs, of length one, by which finds are compared
    told: Ints  # the words whose rise these sayings account for


def from_onset(recent: Recent, index: Index, rise: Rise, core: Ints) -> Ints:
    """Return a word's uses from when it left its usual share, which may be before its window."""
    since = np.searchsorted(recent.time, 2 * recent.time[core[0]] - recent.time[core[-1]])
    said = places_of(index, rise.word, max(int(since), recent.whole), int(core[-1]) + 1)
    onset = find_onsets(_one(said), np.array([rise.expected / (rise.place + 1 - rise.start)]))[0]
    return said[np.searchsorted(said, min(onset, core[-finder.LEAST_SUPPORT])) :]


def grow(index: Index, rise: Rise, said: Ints) -> Gathered:
    """Gather the sayings that are more like those that `said` a word than like the rest."""
    span, rule = _one(said).spans, blank_rules(1, finder.KEY_WORDS)
    owner = np.full(span[0, 1], -1, np.int32)
    seed = np.array([rise.word]), span, np.zeros(1), _earlier(span)
    grow_all(index, *seed, tuning(), rule, np.zeros(1, np.int64), owner)
    return portray(index, (said[0] + np.flatnonzero(owner[said[0] :] == 0)).astype(np.int32))


def portray(index: Index, members: Ints) -> Gathered:
    group, rule = _one(members), blank_rules(1, finder.KEY_WORDS)
    loose = tuning()._replace(key_share=0.0, rising_ratio=0.0, swell=2.0)
    learn_all(index, *group, group.spans, _earlier(group.spans), loose, rule)
    is_key = rule.words >= 0
    weights = (np.sqrt(rule.shares) * rule.rises.clip(0))[is_key]
    is_told = is_key & (rule.rises >= np.log(finder.SEED_RATIO))
    is_told &= (rule.owned >= finder.OWN_SHARE) & (rule.shares >= parameters.TOLD_SHARE)
    weights /= np.linalg.norm(weights) + 1e-9
    return Gathered(members, rule.words[is_key], weights, rule.words[is_told])


def _one(members: Ints) -> Groups:
    return Groups(np.array([0, len(members)]), members)


def _earlier(span: Ints) -> Ints:
    """Return the blocks of places that say what was usual: all that is held before the span."""
    edges = np.linspace(0, span[0, 0], finder.FEWEST_HISTORY + 1).astype(np.int64)
    return np.column_stack([edges[:-1], edges[1:]])[None]
