"""Deciding what a rise is: a new story, the escalation of an open one, or nothing new.

A rise whose posts are like no open story's is a new one. A story escalates when a word that it has
had rises above its level since, or when a new word rises and its posts are a new moment.
"""

import heapq
import math
from collections import Counter
from typing import NamedTuple

import msgspec
import numpy as np

from wadai.core import parameters as finder
from wadai.core.arrays import Ints
from wadai.live import parameters
from wadai.live.gathering import Gathered, from_onset, grow, portray
from wadai.live.memory import Recent
from wadai.live.scene import Rise, Scene

Profile = dict[int, float]  # words' hashes and weights


class Story(msgspec.Struct):
    risen: int = 0  # when any of its words last rose
    profile: Profile = {}  # of all its rises
    found: int = 0  # when it was last news
    support: float = 0  # of that rise
    moment: Profile = {}  # and its profile
    number: int | None = None  # as in stories.csv, once it has been alerted

    def learn(self, profile: Profile) -> None:
        weights: Counter[int] = Counter(self.profile)
        weights.update(profile)
        self.profile = dict(weights.most_common(finder.KEY_WORDS))

    def is_due(self, rise: Rise, is_told: bool) -> bool:
        is_rested = rise.now - self.found >= parameters.QUIET
        return is_rested or (not is_told and self.is_outgrown_by(rise))

    def is_outgrown_by(self, rise: Rise) -> bool:
        is_settled = rise.now - self.found >= parameters.SETTLING
        is_larger = rise.support >= parameters.GROWTH * self.support
        return is_settled and is_larger and rise.length <= parameters.TURN


class Risen(msgspec.Struct, array_like=True):
    """A word or a subject that has risen lately. A subject is a story of its own."""

    story: int
    since: int  # when its latest rise began
    last: int
    is_told: bool  # an alert has been about it, and not only about its story


class Find(NamedTuple):
    gathered: Gathered
    is_first: bool  # of its story or subject
    story: Story | None  # for a subject, the open one that its posts are like
    subject: int | None
    earlier: Ints  # sayings of its story from before, by which the folder may know it


class Desk(msgspec.Struct):
    """What is open. It is stored, so it knows words only by their hashes."""

    stories: dict[int, Story] = {}
    risen: dict[int, Risen] = {}
    opened: int = 0

    def decide(self, recent: Recent, caution: float) -> list[Find]:
        """Return what is news among the fresh posts, in order of the post that decides."""
        if recent.fresh == len(recent.time):
            return []
        self._close(int(recent.time[recent.fresh]))
        scenes = [Scene(recent, caution, of_subjects=False)]
        if len(recent.subjects.strings):
            scenes.append(Scene(recent, caution, of_subjects=True))
        rises = heapq.merge(*scenes)
        judged = (self._judge(rise, scenes[rise.is_subject], scenes[0]) for rise in rises)
        return [find for find in judged if find]

    def _judge(self, rise: Rise, scene: Scene, words: Scene) -> Find | None:
        if known := self._risen(rise.key, rise.now):
            story = self.stories[known.story]
            known.last = story.risen = rise.now
            if not story.is_due(rise, known.is_told):
                return None
        core = scene.core(rise)
        # Posts from before a story's last alert may be a quarter of the next one's.
        began, quarter = scene.recent.time[core[[0, len(core) // 4]]].tolist()
        if scene.is_thread(core) or (known and quarter <= story.found):
            return None
        is_again = known and (known.is_told or not story.is_outgrown_by(rise))
        if known and is_again:
            if not (higher := scene.above_level_since(rise, known.since)):
                return None
            rise = higher

        said = from_onset(scene.recent, scene.index, rise, core)
        gathered = portray(words.index, said) if rise.is_subject else grow(words.index, rise, said)
        keys = words.keys(gathered.words)
        profile = dict(zip(keys, gathered.weights.round(3).tolist(), strict=True))
        alike, own = self._likest(profile, rise.now), known.story if known else None
        number = self._open(own if rise.is_subject else alike or own)
        story, is_first = self.stories[number], not self.stories[number].found
        is_told = rise.is_subject or bool(known and known.is_told)
        self.risen[rise.key], story.risen = Risen(number, began, rise.now, is_told), rise.now
        if rise.is_subject:
            story.found = rise.now
            return Find(gathered, is_first, self.stories.get(alike or 0), rise.word, said[:0])

        story.learn(profile)
        if (
            not (is_again and number == own)
            and _cosine(profile, story.moment) >= finder.SAME_MOMENT
        ):
            self.risen[rise.key].is_told = True
            return None
        is_turn = (is_again or rise.length <= parameters.TURN) and quarter > story.found
        if not (is_first or (is_turn and story.is_due(rise, is_told))):
            return None
        story.found, story.support, story.moment = rise.now, rise.support, profile
        for key in [rise.key, *words.keys(gathered.told)]:
            self.risen[key] = self._risen(key, rise.now) or Risen(number, began, rise.now, True)
            self.risen[key].is_told = True
        shown = np.append(rise.word, gathered.words[gathered.words != rise.word])
        earlier = scene.said_since(rise, known.since if known else rise.now)[: finder.NEIGHBOURS]
        return Find(gathered._replace(words=shown), is_first, story, None, earlier)

    def _risen(self, key: int, now: int) -> Risen | None:
        risen = self.risen.get(key)
        return risen if risen and now - risen.last <= parameters.OPEN else None

    def _likest(self, profile: Profile, now: int) -> int | None:
        best, most = None, parameters.ALIKE
        for number, story in self.stories.items():
            is_open = now - story.risen <= parameters.OPEN
            if is_open and (likeness := _cosine(profile, story.profile)) > most:
                best, most = number, likeness
        return best

    def _open(self, number: int | None) -> int:
        if number is None:
            number = self.opened = self.opened + 1
            self.stories[number] = Story()
        return number

    def _close(self, now: int) -> None:
        self.risen = {key: own for key, own in self.risen.items() if self._risen(key, now)}
        self.stories = {n: s for n, s in self.stories.items() if now - s.risen <= parameters.OPEN}


def _cosine(unit: Profile, other: Profile) -> float:
    dot = sum(unit[key] * other[key] for key in sorted(unit.keys() & other.keys()))
    return dot and dot / math.hypot(*other.values())
