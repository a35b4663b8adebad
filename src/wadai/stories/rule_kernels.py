"""The loops that learn a rule from some sayings, and apply it to others.

A rule has a rate for each key word in its own posts, and another elsewhere. A saying's evidence is
the log-likelihood ratio of Poisson word counts:

    Σ over its key words of log(own rate / other rate) − absence · max(1, length / usual length)

where `absence` is the sum of the rates' differences. A short post that is about a story still names
it, so brevity excuses nothing.
"""

from typing import NamedTuple

import numpy as np

from wadai.core.arrays import Floats, Ints
from wadai.core.kernels import kernel
from wadai.detect.baseline import usual_rate
from wadai.stories.stream import Index


class Rules(NamedTuple):
    """A row for each rule. Key words come in order of how much they tell; −1 pads them."""

    words: Ints
    lifts: Floats  # log(own rate / other rate)
    shares: Floats  # the own rate: the share of its sayings that hold the word
    rises: Floats  # log(rate in the whole stream then / usual rate)
    owned: Floats  # the share of the word's uses then that are the rule's own
    absence: Floats
    length: Floats


class Tuning(NamedTuple):
    sample: int
    rising_ratio: float
    key_share: float
    outlier_ratio: float
    unseen: float
    swell: float  # the usual rates are divided by this, to let common words in
    rounds: int


@kernel
def _first_from(places: Ints, low: int, high: int, place: int) -> int:
    """Search places[low:high], without the cost of making that slice."""
    while low < high:
        middle = (low + high) >> 1
        if places[middle] < place:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def places_of(index: Index, word: int, start: int, stop: int) -> Ints:
    low = _first_from(index.places, index.word_starts[word], index.word_starts[word + 1], start)
    return index.places[low : _first_from(index.places, low, index.word_starts[word + 1], stop)]


@kernel
def _usual(
    places: Ints, low: int, high: int, blocks: Ints, seen: Floats, exposed: Floats, tuning: Tuning
) -> float:
    """Return the share of some blocks that places[low:high] have, with bursts left out."""
    high = _first_from(places, low, high, blocks[-1, 1])
    for i in range(len(blocks)):
        start, stop = blocks[i, 0], blocks[i, 1]
        if i == 0 or start != blocks[i - 1, 1]:
            low = _first_from(places, low, high, start)
        after = _first_from(places, low, high, stop)
        seen[i], exposed[i], low = after - low, stop - start, after
    total, exposure = usual_rate(seen, exposed, tuning.outlier_ratio)
    return (total + tuning.unseen) / (exposure + 1)


@kernel
def _learn(
    index: Index,
    members: Ints,
    start: int,
    stop: int,
    blocks: Ints,
    tuning: Tuning,
    mass: Floats,
    latest: Ints,
    rules: Rules,
    row: int,
) -> None:
    """Fill a row of `rules`. `mass` (zero) and `latest` (below zero) are scratch by word."""
    sample = members[:: 1 + members.size // tuning.sample]
    n_words = 0
    for place in sample:
        n_words += index.offsets[index.text[place] + 1] - index.offsets[index.text[place]]
    found, n, size = np.empty((2, n_words), np.int32), 0, 0.0
    for place in sample:
        size += index.weight[place]
        text = index.text[place]
        for word in index.words[index.offsets[text] : index.offsets[text + 1]]:
            if latest[word] < 0:
                found[0, n], found[1, n], latest[word] = word, 0, n
                n += 1
            found[1, latest[word]] += 1
            mass[word] += index.weight[place]
    table, seen, exposed = np.zeros((n, 6)), np.empty(len(blocks)), np.empty(len(blocks))
    places, starts, n_keys = index.places, index.word_starts, 0
    for i in range(n):
        word = found[0, i]
        own, held = min(mass[word] / size, 1.0), mass[word]
        mass[word], latest[word] = 0, -1
        if held < max(2.0, size / rules.words.shape[1] / 2):  # too rare to be among the best
            continue
        low = _first_from(places, starts[word], starts[word + 1], start)
        everywhere = _first_from(places, low, min(starts[word + 1], low + stop - start), stop) - low
        inside = min(found[1, i] * members.size / sample.size, everywhere)
        if inside < tuning.key_share * everywhere:
            continue
        usual = _usual(places, starts[word], starts[word + 1], blocks, seen, exposed, tuning)
        rise = max(everywhere, held) / (stop - start) / usual
        # The more of a word's uses are inside, the likelier the rest belong too.
        elsewhere = max(usual, (everywhere - inside) / (stop - start - members.size + 1))
        other = usual * (elsewhere / usual) ** (1 - inside / everywhere)
        other /= tuning.swell
        own *= 1 - 1 / held  # a saying is no evidence for itself
        if rise >= tuning.rising_ratio and own > other:
            lift = np.log(own / other)
            table[n_keys] = (
                own * lift - own + other,
                lift,
                own,
                np.log(rise),
                inside / everywhere,
                own - other,
            )
            found[0, n_keys], n_keys = word, n_keys + 1
    rules.words[row], rules.absence[row], rules.length[row] = -1, 0, n_words / sample.size
    for key, best in enumerate(np.argsort(-table[:n_keys, 0])[: rules.words.shape[1]]):
        rules.words[row, key] = found[0, best]
        rules.lifts[row, key], rules.shares[row, key], rules.rises[row, key] = table[best, 1:4]
        rules.owned[row, key] = table[best, 4]
        rules.absence[row] += table[best, 5]


@kernel
def _apply(
    index: Index, rules: Rules, row: int, start: int, stop: int, sums: Floats
) -> tuple[Ints, Floats]:
    """Return the places in a span whose evidence is positive, and it. `sums` is zero scratch."""
    for key, word in enumerate(rules.words[row]):
        for place in places_of(index, word, start, stop) if word >= 0 else index.places[:0]:
            sums[place] += rules.lifts[row, key]
    n = 0
    for place in range(start, stop):
        n += sums[place] > rules.absence[row]
    places, evidence, n = np.empty(n, np.int32), np.empty(n, np.float32), 0
    for place in range(start, stop):
        if sums[place] > rules.absence[row]:
            length = index.offsets[index.text[place] + 1] - index.offsets[index.text[place]]
            places[n] = place
            evidence[n] = sums[place] - rules.absence[row] * max(1, length / rules.length[row])
            n += evidence[n] > 0
    sums[start:stop] = 0
    return places[:n], evidence[:n]


@kernel
def learn_all(
    index: Index, ends: Ints, members: Ints, spans: Ints, blocks: Ints, tuning: Tuning, rules: Rules
) -> None:
    n_words = index.word_starts.size
    mass, latest = np.zeros(n_words), np.full(n_words, -1, np.int32)
    for row in range(len(spans)):
        own, (start, stop) = members[ends[row] : ends[row + 1]], spans[row]
        _learn(index, own, start, stop, blocks[row], tuning, mass, latest, rules, row)


@kernel
def apply_all(index: Index, rules: Rules, spans: Ints) -> list[tuple[Ints, Floats]]:
    sums = np.zeros(index.text.size, np.float32)
    return [
        _apply(index, rules, row, spans[row, 0], spans[row, 1], sums) for row in range(len(spans))
    ]


@kernel
def grow_all(
    index: Index,
    words: Ints,
    spans: Ints,
    needed: Floats,
    blocks: Ints,
    tuning: Tuning,
    rule: Rules,
    numbers: Ints,
    owner: Ints,
) -> None:
    """Give each seed in turn its word's free sayings, and those more like them than like the rest.

    A seed is passed over unless the share `needed` of its sayings is still free. `owner` gets the
    seeds' `numbers`, and `rule` is scratch.
    """
    n_words, sums = index.word_starts.size, np.zeros(index.text.size, np.float32)
    mass, latest = np.zeros(n_words), np.full(n_words, -1, np.int32)
    for seed, word in enumerate(words):
        start, stop = spans[seed]
        said = places_of(index, word, start, stop)
        members = core = said[owner[said] < 0]
        if index.weight[core].sum() < needed[seed] * index.weight[said].sum():
            continue
        owner[core] = numbers[seed]
        for _ in range(tuning.rounds):
            _learn(index, members, start, stop, blocks[seed], tuning, mass, latest, rule, 0)
            places, evidence = _apply(index, rule, 0, start, stop, sums)
            odds = np.log(members.size / (stop - start - members.size + 1))
            before = members.size
            members = np.concatenate((core, places[(evidence > -odds) & (owner[places] < 0)]))
            if members.size * tuning.key_share > core.size:  # it has drifted into a theme
                members = core
            if members.size == before or members.size == core.size:
                break
        owner[members] = numbers[seed]
