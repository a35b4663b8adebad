"""Bursts and moments: fragments, joined where they are alike, and given all their sayings."""

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Bools, Floats
from wadai.core.workers import Workers
from wadai.detect.significance import q_values
from wadai.stories.fragments import Finds, grow_fragments
from wadai.stories.linking import link
from wadai.stories.membership import share_out
from wadai.stories.rules import RuleLearner, apply_rules
from wadai.stories.seeds import Seeds
from wadai.stories.stream import Stream


def q_of(log_p: Floats) -> Floats:
    """Return q-values for chances that are already multiplied by the number of tests."""
    return q_values(log_p - np.log(max(len(log_p), 1)), len(log_p))


def find_waves(
    stream: Stream, seeds: Seeds, window: int, alike: float, rate: float, workers: Workers
) -> tuple[Finds, Floats]:
    """Return the waves that last about a `window`, and how surely each saying is in one."""
    finds, sure = grow_fragments(stream, seeds, window, workers), np.zeros(len(stream), np.float32)
    learn = RuleLearner(stream, window, parameters.KEY_WORDS, workers)
    for _ in range(parameters.ROUNDS if len(finds.log_p) else 0):
        groups = finds.groups
        rules = learn(groups)
        profiles = rules.words, np.sqrt(rules.shares) * rules.rises
        joined = link(stream, groups, *profiles, least=alike, pause=window)
        finds = finds.relabel(joined)
        # Only now is a wave one discovery, however many seeds it had.
        finds = finds.keep(q_of(finds.log_p) <= rate)
        groups = finds.groups
        rules, spans = learn(groups), stream.around(groups.spans, window, 1, 2)  # news has a tail
        labels, sure = share_out(*apply_rules(stream, rules, spans, workers), spans, len(stream))
        finds = finds.among(labels)
        finds = finds.keep(large_enough(stream, finds))
    return finds, sure


def large_enough(stream: Stream, finds: Finds) -> Bools:
    support = np.bincount(finds.labels + 1, stream.index.weight, len(finds.log_p) + 1)[1:]
    return np.asarray(support >= parameters.LEAST_SUPPORT)
