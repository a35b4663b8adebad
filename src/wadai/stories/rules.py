"""Groups of sayings, and the rules that say which other sayings belong with them."""

from typing import Any, NamedTuple, Self

import numpy as np
from xxhash import xxh3_128_digest

from wadai.core import parameters
from wadai.core.arrays import Array, Bools, Floats, Ints
from wadai.core.matrices import even_spans
from wadai.core.workers import Workers
from wadai.stories.rule_kernels import Rules, Tuning, apply_all, learn_all
from wadai.stories.stream import Stream

PLACES_A_TASK = 200_000


class Groups(NamedTuple):
    """Group g has the places members[ends[g]:ends[g + 1]], in order."""

    ends: Ints
    members: Ints

    @property
    def sizes(self) -> Ints:
        return np.diff(self.ends)

    @property
    def labels(self) -> Ints:
        """Each member's group."""
        return np.repeat(np.arange(len(self.sizes), dtype=np.int32), self.sizes)

    def take(self, wanted: Bools) -> Self:
        """Keep some of the groups."""
        ends = np.append(0, np.cumsum(self.sizes[wanted]))
        return type(self)(ends, self.members[np.repeat(wanted, self.sizes)])

    def only(self, wanted: Bools) -> Self:
        """Keep some of the members, or all of a group's if it would have none."""
        wanted = wanted | (self.sum(wanted) == 0)[self.labels]
        return type(self)(np.append(0, np.cumsum(wanted))[self.ends], self.members[wanted])

    def sum(self, values: Array) -> Array:
        """Add up by group an array that has an item for each member."""
        return np.bincount(self.labels, values, len(self.sizes))

    @property
    def bounds(self) -> Ints:
        """Groups × 2: the first place and the last."""
        return np.asarray(self.members[np.column_stack([self.ends[:-1], self.ends[1:] - 1])])

    @property
    def spans(self) -> Ints:
        """Groups × 2: the first place, and the one after the last."""
        return np.asarray(self.bounds + np.array([0, 1], np.int64))


def tuning() -> Tuning:
    p = parameters
    ratios = p.RISING_RATIO, p.KEY_SHARE, p.OUTLIER_RATIO, p.UNSEEN
    return Tuning(p.SAMPLE, *ratios, swell=1.0, rounds=p.ROUNDS + 1)


def blank_rules(n: int, n_words: int) -> Rules:
    words, keys = np.full((n, n_words), -1, np.int32), np.zeros((4, n, n_words), np.float32)
    return Rules._make([words, *keys, np.zeros(n), np.zeros(n)])


def take_rules(rules: Rules, rows: Ints | slice) -> Rules:
    return Rules._make(column[rows] for column in rules)


class RuleLearner:
    """Learns what sets each group apart within its span, and from the windows before it.

    A group that is as it was in the last call keeps its rule.
    """

    def __init__(
        self, stream: Stream, window: int, n_words: int, workers: Workers, **changes: Any
    ) -> None:
        self._stream, self._window, self._workers = stream, window, workers
        self._tuning = tuning()._replace(**changes)
        self._rules = blank_rules(0, n_words)
        self._known: dict[bytes, int] = {}

    def __call__(self, groups: Groups) -> Rules:
        keys = [xxh3_128_digest(own.data) for own in np.split(groups.members, groups.ends[1:-1])]
        rows = np.array([self._known.get(key, -1) for key in keys[: len(groups.sizes)]], np.int64)
        new = groups.take(rows < 0)
        fresh, spans = blank_rules(len(new.sizes), self._rules.words.shape[1]), new.spans
        blocks = self._stream.earlier(spans, self._window)

        def learn(task: tuple[int, int]) -> None:
            part = slice(*task)
            own = new.ends[task[0] : task[1] + 1], new.members, spans[part], blocks[part]
            learn_all(self._stream.index, *own, self._tuning, take_rules(fresh, part))

        self._workers.run(
            learn, even_spans(new.sizes.clip(max=parameters.SAMPLE), PLACES_A_TASK / 20)
        )
        rows[rows < 0] = len(self._rules.words) + np.arange(len(spans))
        both = Rules._make(map(np.concatenate, zip(self._rules, fresh, strict=True)))
        self._rules, self._known = take_rules(both, rows), {key: i for i, key in enumerate(keys)}
        return self._rules


def apply_rules(
    stream: Stream, rules: Rules, spans: Ints, workers: Workers
) -> tuple[Groups, Floats]:
    """Return the sayings in each rule's span that are likelier under it, and their evidence."""

    def apply(task: tuple[int, int]) -> list[tuple[Ints, Floats]]:
        return apply_all(stream.index, take_rules(rules, slice(*task)), spans[slice(*task)])

    tasks = even_spans(spans[:, 1] - spans[:, 0], 10 * PLACES_A_TASK)
    found: list[tuple[Ints, Floats]] = [(np.zeros(0, np.int32), np.zeros(0, np.float32))]
    found += [own for part in workers.map(apply, tasks) for own in part]
    places, evidence = map(np.concatenate, zip(*found, strict=True))
    return Groups(np.cumsum([len(own) for own, _ in found]), places), evidence
