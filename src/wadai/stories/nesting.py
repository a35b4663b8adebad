"""Stories: bursts that are worded alike or named alike, and all that their query matches."""

import numpy as np

from wadai.core import parameters
from wadai.core.arrays import Ints
from wadai.core.bins import DAY
from wadai.core.workers import Workers
from wadai.stories.fragments import Finds
from wadai.stories.linking import link, roots
from wadai.stories.queries import lasting_spans, learn_queries, match
from wadai.stories.rules import Groups, RuleLearner
from wadai.stories.stream import Stream


def gather_stories(stream: Stream, parts: Finds, learn: RuleLearner, workers: Workers) -> Finds:
    """Join `parts` into stories, which then take the free sayings that name them."""
    stories, least, pause = parts, parameters.SAME_STORY, parameters.PAUSE_DAYS * DAY
    for _ in range(parameters.ROUNDS + 1 if len(parts.log_p) else 0):
        groups = stories.groups
        rules = learn(groups)
        profiles = rules.words, np.sqrt(rules.shares * rules.rises.clip(0))
        stories = stories.relabel(
            link(stream, groups, *profiles, least=least, pause=pause, lasting=True)
        )

        groups = stories.groups
        queries = learn_queries(stream, groups, learn(groups), workers, wide=True)
        spans = lasting_spans(stream, queries, groups)
        cores = stories._replace(places=parts.places, labels=stories.at(parts.places))
        parent, found = (
            _holders(stream, cores, groups, queries, spans),
            match(stream, queries, spans),
        )
        # Where two queries match a free saying, the larger story is the likelier.
        order = np.argsort(groups.sizes[parent][found.labels], kind="stable")
        labels = np.full(len(stream), -1, np.int32)
        labels[found.members[order]] = found.labels[order]
        labels[cores.places] = cores.labels
        places = np.flatnonzero(labels >= 0).astype(np.int32)
        stories = Finds(places, labels[places], stories.log_p).relabel(parent)
    return stories


def _holders(stream: Stream, cores: Finds, groups: Groups, queries: Ints, spans: Ints) -> Ints:
    """Return each story's root, when each joins a larger that meets it and names most of it."""
    found = match(stream, queries, stream.around(spans, DAY, parameters.HISTORY, 0))
    n, holder, held = len(spans), found.labels.astype(np.int64), cores.at(found.members)
    pairs, shared = np.unique((holder * n + held)[held >= 0], return_counts=True)
    holder, held = np.divmod(pairs, n)
    rank = np.argsort(np.argsort(groups.sizes, kind="stable"))
    own = np.bincount(cores.labels, minlength=n)
    nested = (shared >= parameters.OWN_SHARE * own[held]) & (rank[holder] > rank[held])
    nested &= spans[held, 1] >= spans[holder, 0]
    order = np.argsort(shared[nested] * n + rank[holder[nested]], kind="stable")
    parent = np.arange(n)
    parent[held[nested][order]] = holder[nested][order]
    return roots(parent)
