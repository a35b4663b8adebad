"""The story finder, top to bottom: seeds, then bursts and moments, then the stories they lie in."""

from typing import NamedTuple

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Ints, mask_of
from wadai.core.beside import beside
from wadai.core.bins import DAY, MINUTE
from wadai.core.workers import Workers
from wadai.stories.fragments import Finds, grow_fragments
from wadai.stories.membership import Shares
from wadai.stories.nesting import gather_stories
from wadai.stories.onsets import find_onsets
from wadai.stories.queries import learn_queries, naming, usual_shares
from wadai.stories.rules import RuleLearner
from wadai.stories.seeds import find_seeds
from wadai.stories.stream import Stream
from wadai.stories.surges import add_surges
from wadai.stories.waves import find_waves, q_of

SCALES = ("5m", "30m", "3h", "1d", "1w")
MOMENT = 30 * MINUTE


class Found(NamedTuple):
    """Each level's groups of sayings. A burst or a moment lies within one story."""

    stories: Finds
    bursts: Finds
    moments: Finds
    shares: Shares  # how surely sayings are in a burst


def find_stories(stream: Stream, rate: float, workers: Workers) -> Found:
    """`rate` is the share of false finds to allow."""
    seeds = find_seeds(stream, SCALES, workers)
    seeds = seeds.take(q_of(seeds.log_p) <= rate)
    seeds = seeds.take(np.argsort(seeds.start, kind="stable"))  # neighbours share what is cached
    short, brief = seeds.take(seeds.length <= DAY), seeds.take(seeds.length < DAY)
    turns = beside(
        workers, find_waves, stream, brief, MOMENT, parameters.SAME_MOMENT, rate, workers
    )
    bursts, shares = find_waves(stream, short, DAY, parameters.SAME_BURST, rate, workers)
    parts = grow_fragments(stream, seeds.take(seeds.length > DAY), DAY, workers, bursts)
    parts = parts.keep(q_of(parts.log_p) <= rate).large(stream)

    learn = RuleLearner(stream, DAY, 4 * parameters.KEY_WORDS, workers, key_share=0.0)
    stories = _from_onsets(stream, gather_stories(stream, parts, learn, workers), learn, workers)
    stories = add_surges(stream, stories, rate)
    learn = RuleLearner(stream, MOMENT, parameters.KEY_WORDS, workers)
    moments = _within(stream, turns()[0], stories)
    moments = _from_onsets(stream, moments, learn, workers, sharpest=True)
    return Found(stories, _one_at_least(_within(stream, bursts, stories), stories), moments, shares)


def _from_onsets(
    stream: Stream, finds: Finds, learn: RuleLearner, workers: Workers, *, sharpest: bool = False
) -> Finds:
    """Let go of the sayings before each group's onset, which only those that name it can set."""
    groups = finds.groups
    queries = learn_queries(stream, groups, learn(groups), workers)
    usual = usual_shares(stream, queries, stream.earlier(groups.spans))
    onsets = find_onsets(naming(stream, groups, queries), usual, sharpest=sharpest)
    return finds.large(stream, finds.places >= onsets[finds.labels])


def _parents(children: Finds, held_by: Ints) -> Ints:
    """Return the story that holds most of each child's sayings; −1 if most are in none."""
    pairs, shared = np.unique(
        children.labels.astype(np.int64) << 32 | held_by + 1, return_counts=True
    )
    pairs, parent = pairs[np.argsort(shared, kind="stable")], np.full(len(children.log_p), -1)
    parent[pairs >> 32] = (pairs & 0xFFFFFFFF) - 1
    return parent


def _within(stream: Stream, children: Finds, stories: Finds) -> Finds:
    story = stories.at(children.places)
    return children.large(
        stream, (story == _parents(children, story)[children.labels]) & (story >= 0)
    )


def _one_at_least(bursts: Finds, stories: Finds) -> Finds:
    """Make a story that rose too slowly to have a burst into one."""
    has_one = mask_of(stories.at(bursts.places), len(stories.log_p))[stories.labels]
    labels = np.where(has_one, bursts.at(stories.places), stories.labels + len(bursts.log_p))
    log_p, kept = np.append(bursts.log_p, stories.log_p), labels >= 0
    return Finds(stories.places[kept], labels[kept], log_p).keep(np.ones(len(log_p), bool))
