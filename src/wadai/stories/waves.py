"""Bursts and moments: fragments, joined where they are alike, and given all their sayings."""

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Floats
from wadai.core.workers import Workers
from wadai.detect.significance import q_values
from wadai.stories.fragments import Finds, grow_fragments
from wadai.stories.linking import link
from wadai.stories.membership import Shares, share_out
from wadai.stories.rules import RuleLearner, apply_rules
from wadai.stories.seeds import Seeds
from wadai.stories.stream import Stream


def q_of(log_p: Floats) -> Floats:
    """Return q-values for chances that are already multiplied by the number of tests."""
    return q_values(log_p - np.log(max(len(log_p), 1)), len(log_p))


def find_waves(
    stream: Stream, seeds: Seeds, window: int, alike: float, rate: float, workers: Workers
) -> tuple[Finds, Shares]:
    """Return the waves that last about a `window`, and how surely sayings are in one."""
    finds = grow_fragments(stream, seeds, window, workers)
    shares = Shares(finds.places, finds.labels, np.ones(len(finds.places), np.float32))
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
        shares = share_out(*apply_rules(stream, rules, spans, workers), spans)
        finds = Finds(shares.places, shares.rule, finds.log_p).large(stream)
    return finds, shares
