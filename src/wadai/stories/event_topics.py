"""Stories as topics: each has its words' rates, the bins where it is active, and a prior in each.

A post is about one of its bin's active events or about none, in which case the themes share it:

    P(event e | post) ∝ π_et Π_w (rate of w in e / rate of w elsewhere) · exp(−absence_e · stretch)

That is the likelihood ratio of Poisson word counts, over the event's key words.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from wadai.core.arrays import Floats, Ints
from wadai.detect.significance import log_tail
from wadai.stories.activity import Activity
from wadai.stories.fragments import (
    OWN_SHARE,
    RISING_RATIO,
    SEED_COVERAGE,
    SEED_RATIO,
    rates_elsewhere,
    stretch,
)
from wadai.stories.joining import Story, longest_pause, surprise

KEY_WORDS = 100
ANCHOR_WORDS = 5
FAINTEST_TAIL = 0.02  # of the story's peak


class EventTopic(NamedTuple):
    first: int  # the bins where it is active
    last: int
    words: Ints
    log_lifts: Floats
    absence: float  # the key words that one of its posts holds, beyond the usual
    mean_length: float
    usual_share: float  # of all posts that would be like this event's, had nothing happened


def fit_event_topic(activity: Activity, story: Story) -> EventTopic:
    """Estimate a story's topic from its posts."""
    posts = np.concatenate(story.posts)
    bins = np.unique(activity.post_bins[[part[0] for part in story.posts]])
    corpus = activity.corpus
    words, _, mass, support = activity.tally(
        posts[np.argsort(corpus.account[posts], kind="stable")]
    )
    shared = support >= min(2, support.max())
    words, mass, size = words[shared], mass[shared], activity.mass(posts)
    exposure, everywhere = activity.exposure[bins].sum(), activity.support(words, bins)
    peak = int(activity.post_bins[max(story.posts, key=len)[0]])
    rates = activity.usual_rates(words, story.first, story.last)
    rates = activity.expected(words, peak, rates) / activity.exposure[peak]

    seen = everywhere.sum(axis=0)
    inside = np.minimum(mass, seen)
    within = inside / size
    without = rates_elsewhere(inside, seen, max(exposure - size, 0) + 1, rates)
    weights = surprise(inside, without * size)
    # A word that is nearly all elsewhere would draw in the whole theme that the story resembles.
    risen = (seen >= RISING_RATIO * rates * exposure) & (inside >= SEED_COVERAGE * seen)
    keys = np.argsort(-weights * risen, kind="stable")[:KEY_WORDS]
    keys = keys[: max(1, np.sum((weights * risen)[keys] > 0))]
    # The anchors burst on their own and mostly in this story, so their counts trace it.
    traces = (inside >= OWN_SHARE * seen) & (seen >= SEED_RATIO * rates * exposure)
    anchors = keys[traces[keys]][:ANCHOR_WORDS] if traces[keys].any() else keys[:1]

    first, last = _active_bins(activity, story, words[anchors], float(rates[anchors].sum()))
    mean_length = np.mean(
        corpus.offsets[corpus.text[posts] + 1] - corpus.offsets[corpus.text[posts]]
    )
    # The story is as far above the usual as its anchors are, on a geometric mean.
    usual_for_a_post = np.average(np.log(rates / mass)[anchors], weights=mass[anchors])
    return EventTopic(
        first,
        last,
        words[keys],
        np.log(np.maximum(within / without, 1))[keys],
        float(np.maximum(within - without, 0)[keys].sum()),
        float(mean_length),
        float(size * np.exp(usual_for_a_post)),
    )


def _active_bins(activity: Activity, story: Story, anchors: Ints, rate: float) -> tuple[int, int]:
    """Extend the story over the bins on each side where its anchors are still above their rate."""
    pause = longest_pause(activity.bins.size)
    low, high = max(0, story.first - pause), min(len(activity.bins), story.last + 4 * pause + 1)
    support = activity.support(anchors, np.arange(low, high)).sum(axis=1)
    expected = rate * activity.exposure[low:high]
    above = support >= np.maximum(SEED_RATIO * expected, FAINTEST_TAIL * support.max())
    first, last = story.first, story.last
    alive = low + np.flatnonzero(above & (log_tail(support, expected, 0.1) < -7))
    for t in alive[alive > last].tolist():
        last = t if t - last < pause else last
    for t in alive[alive < first][::-1].tolist():
        first = t if first - t < pause else first
    return first, last


def assign_bin(
    activity: Activity, posts: Ints, topics: list[EventTopic]
) -> tuple[Ints, Ints, Floats]:
    """Fit the bin's prior by EM. Return posts, each one's likeliest topic, and P(any event)."""
    words, places = np.unique(
        np.concatenate([topic.words for topic in topics]), return_inverse=True
    )
    owners = np.repeat(np.arange(len(topics)), [len(topic.words) for topic in topics])
    log_lifts = np.concatenate([topic.log_lifts for topic in topics])
    lifts = sparse.csr_array((log_lifts, (places, owners)), shape=(len(words), len(topics)))
    ends, columns, lengths = activity.holdings(posts, words)
    held = sparse.csr_array((np.ones(len(columns)), columns, ends), shape=(len(posts), len(words)))
    scores = (held @ lifts).tocoo()
    absence, mean_length = np.array([(topic.absence, topic.mean_length) for topic in topics]).T
    log_ratios = scores.data - absence[scores.col] * stretch(
        lengths[scores.row], mean_length[scores.col]
    )
    likely = log_ratios > 0
    rows, columns = scores.row[likely], scores.col[likely]
    # Scaled by each post's largest ratio, which keeps exp finite.
    largest = np.zeros(len(posts))
    np.maximum.at(largest, rows, log_ratios[likely])
    ratios, none = np.exp(log_ratios[likely] - largest[rows]), np.exp(-np.minimum(largest, 600))

    sizes = np.full(len(topics), len(posts) / 10 / len(topics))
    for _ in range(6):
        joint = sizes[columns] * ratios
        any_event = np.bincount(rows, joint, len(posts))
        evidence = any_event + none * (len(posts) - sizes.sum() + 1)
        sizes = np.bincount(columns, joint / evidence[rows], len(topics))
    order = np.lexsort((-joint, rows))
    best = order[np.diff(rows[order], prepend=-1) > 0]
    return posts[rows[best]], columns[best], (any_event / evidence)[rows[best]]
