"""Joining fragments into stories: those near in time whose posts stand out by the same words."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wadai.core.arrays import Bools, Floats, Ints
from wadai.core.bins import DAY, HOUR, bin_length
from wadai.stories.activity import Activity
from wadai.stories.fragments import LEAST_SUPPORT, find_fragments

PROFILE_WORDS = 40
SAME_STORY = 0.3  # the cosine between profiles


@dataclass
class Story:
    first: int  # bins
    last: int
    posts: list[Ints]
    times: list[Ints]
    log_p: float
    profile: dict[int, float]  # what each word tells of the story

    @cached_property
    def _weight(self) -> float:
        return sum(self.profile.values())

    @cached_property
    def _course(self) -> list[float]:
        """The times by which a tenth, half and four fifths of the posts had come."""
        return list(np.quantile(np.concatenate(self.times), [0.1, 0.5, 0.8]).tolist())

    def likeness(self, other: "Story") -> float:
        shared = self.profile.keys() & other.profile.keys()
        dot = sum(math.sqrt(self.profile[word] * other.profile[word]) for word in shared)
        own, others = self._weight, other._weight
        cosine = dot / math.sqrt(own * others)
        if cosine < SAME_STORY and len(shared) >= 5 and self._breaks_with(other):
            # The sides of a sudden story may share only their lesser words, but break out as one.
            weights = (
                min(self.profile[word] / own, other.profile[word] / others) for word in shared
            )
            if sum(weight > 0.003 for weight in weights) >= 5:
                return SAME_STORY
        return cosine

    def _breaks_with(self, other: "Story") -> bool:
        """Say whether both fall within a few hours, and rise there in step."""
        own, others = self._course, other._course
        length = max(own[-1] - own[0], others[-1] - others[0])
        pairs = zip(own, others, (0.1, 0.2, 0.4), strict=True)
        return length <= 4 * HOUR and all(abs(a - b) <= length * slack for a, b, slack in pairs)

    def absorb(self, other: "Story") -> None:
        self.first, self.last = min(self.first, other.first), max(self.last, other.last)
        self.posts += other.posts
        self.times += other.times
        self.log_p = min(self.log_p, other.log_p)
        both = Counter(self.profile)
        both.update(other.profile)
        self.profile = dict(both.most_common(PROFILE_WORDS))
        for cached in ("_weight", "_course"):
            vars(self).pop(cached, None)


def surprise(counts: Floats, expected: Floats) -> Floats:
    """Return the Poisson log-likelihood ratio of counts above what is expected, and else zero."""
    ratio = np.maximum(counts / expected, 1)
    return np.asarray(expected * (ratio * np.log(ratio) - ratio + 1))


def longest_pause(size: str) -> int:
    """Return how many bins apart two parts of one story may be: a night, or two daily bins."""
    length = bin_length(size)
    return 2 if length >= DAY else min(36, max(3, 14 * HOUR // length))


def find_stories(activity: Activity, start: int, dispersion: float, taken: Bools) -> list[Story]:
    """Return the stories from bin `start` on, among the posts that are not `taken`."""
    stories = []
    for t in (start + np.flatnonzero(activity.sizes[start:] >= LEAST_SUPPORT)).tolist():
        baseline = activity.baseline(t)
        if not baseline.exposure:
            continue
        for _, posts, log_p in find_fragments(activity, t, baseline, dispersion, taken):
            words, _, _, support = activity.tally(posts)
            shared = support >= min(2, support.max())
            words, support = words[shared], support[shared]
            weights = surprise(support, baseline.rates(words) * support.max())
            best = np.argsort(-weights, kind="stable")[:PROFILE_WORDS]
            profile = dict(zip(words[best].tolist(), (weights[best] + 1e-9).tolist(), strict=True))
            stories.append(Story(t, t, [posts], [activity.corpus.time[posts]], log_p, profile))
    while True:
        before, stories = len(stories), _join(stories, longest_pause(activity.bins.size))
        if len(stories) == before:
            return sorted(stories, key=lambda story: story.first)


def _join(stories: list[Story], pause: int) -> list[Story]:
    """From the strongest down, join each story to the likest stronger one, if any is like it."""
    joined: list[Story] = []
    # The stories that each word leads, in each stretch of time.
    holders: defaultdict[tuple[int, int], set[int]] = defaultdict(set)
    for story in sorted(stories, key=lambda story: story.log_p):
        leading = list(story.profile)[:20]
        stretches = range((story.first - pause) // pause, (story.last + pause) // pause + 1)
        near = [
            number
            for number in {
                n for word in leading for s in stretches for n in holders.get((word, s), ())
            }
            if joined[number].first - pause <= story.last
            and story.first <= joined[number].last + pause
        ]
        likeness, number = max(((story.likeness(joined[n]), n) for n in near), default=(0, 0))
        if likeness >= SAME_STORY:
            joined[number].absorb(story)
        else:
            number = len(joined)
            joined.append(story)
        for stretch in range(story.first // pause, story.last // pause + 1):
            for word in leading:
                holders[word, stretch].add(number)
    return joined
