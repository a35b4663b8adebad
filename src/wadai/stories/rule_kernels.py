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
from wadai.core.prefetch import prefetch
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
    at, n, bound = np.uint64(low), np.uint64(high - low), np.int32(place)
    while n > 128:  # fewer are quicker to count, many at a time
        half = n >> np.uint64(1)
        at, n = at + half * np.uint64(places[at + half] < bound), n - half
    below = np.int32(0)
    for i in range(at, at + n):
        below = np.int32(below + np.int32(places[i] < bound))
    return int(np.int64(at) + below)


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
    tally: Floats,
    rules: Rules,
    row: int,
) -> None:
    """Fill a row of `rules`. `tally` is zero scratch: each word's uses, and their weight."""
    sample = members[:: 1 + members.size // tuning.sample]
    n_words = 0
    for place in sample:
        n_words += index.offsets[index.text[place] + 1] - index.offsets[index.text[place]]
        prefetch(index.words, index.offsets[index.text[place]])
    found, n, size = np.empty(n_words + 1, np.int32), 0, 0.0
    for place in sample:
        text, weight = index.text[place], index.weight[place]
        size += weight
        for word in index.words[index.offsets[text] : index.offsets[text + 1]]:
            found[n], n = word, n + (tally[word, 0] == 0)
            tally[word, 0] += 1
            tally[word, 1] += weight
    table, seen, exposed = np.empty((n, 6)), np.empty(len(blocks)), np.empty(len(blocks))
    order, most = np.empty(rules.words.shape[1] + 1, np.int32), rules.words.shape[1]
    places, starts, n_keys = index.places, index.word_starts, 0
    for i in range(n):
        word = found[i]
        uses, held, tally[word, 0], tally[word, 1] = tally[word, 0], tally[word, 1], 0, 0
        if held < max(2.0, size / most / 2):  # too rare to be among the best
            continue
        low = _first_from(places, starts[word], starts[word + 1], start)
        everywhere = _first_from(places, low, min(starts[word + 1], low + stop - start), stop) - low
        inside = min(uses * members.size / sample.size, everywhere)
        if inside < tuning.key_share * everywhere:
            continue
        usual = _usual(places, starts[word], starts[word + 1], blocks, seen, exposed, tuning)
        rise = max(everywhere, held) / (stop - start) / usual
        if rise < tuning.rising_ratio:
            continue
        # The more of a word's uses are inside, the likelier the rest belong too.
        elsewhere = max(usual, (everywhere - inside) / (stop - start - members.size + 1))
        other = usual * (elsewhere / usual) ** (1 - inside / everywhere)
        other /= tuning.swell
        own = min(held / size, 1.0) * (1 - 1 / held)  # a saying is no evidence for itself
        if own > other:
            lift = np.log(own / other)
            table[i, 0], table[i, 1], table[i, 2] = own * lift - own + other, lift, own
            table[i, 3], table[i, 4], table[i, 5] = np.log(rise), inside / everywhere, own - other
            key = n_keys  # keep the best in order
            while key and table[order[key - 1], 0] < table[i, 0]:
                order[key], key = order[key - 1], key - 1
            order[key], n_keys = i, min(n_keys + 1, most)
    rules.words[row], rules.absence[row], rules.length[row] = -1, 0, n_words / sample.size
    for key, i in enumerate(order[:n_keys]):
        rules.words[row, key], rules.lifts[row, key] = found[i], table[i, 1]
        rules.shares[row, key], rules.rises[row, key] = table[i, 2], table[i, 3]
        rules.owned[row, key] = table[i, 4]
        rules.absence[row] += table[i, 5]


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
    tally = np.zeros((index.word_starts.size, 2))
    for row in range(len(spans)):
        own, (start, stop) = members[ends[row] : ends[row + 1]], spans[row]
        _learn(index, own, start, stop, blocks[row], tuning, tally, rules, row)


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
    tally, sums = np.zeros((index.word_starts.size, 2)), np.zeros(index.text.size, np.float32)
    row = rule.absence.size - 1  # a constant would compile the callees again
    for seed, word in enumerate(words):
        start, stop = spans[seed, 0], spans[seed, 1]
        members, n_core, free, total = np.empty(stop - start, np.int32), 0, 0.0, 0.0
        for place in places_of(index, word, start, stop):
            total += index.weight[place]
            if owner[place] < 0:
                members[n_core], n_core, free = place, n_core + 1, free + index.weight[place]
        if free < needed[seed] * total:
            continue
        for place in members[:n_core]:
            owner[place] = numbers[seed]
        n = n_core
        for _ in range(tuning.rounds):
            _learn(index, members[:n], start, stop, blocks[seed], tuning, tally, rule, row)
            places, evidence = _apply(index, rule, row, start, stop, sums)
            odds, before, n = np.log(n / (stop - start - n + 1)), n, n_core
            for i, place in enumerate(places):
                if evidence[i] > -odds and owner[place] < 0:
                    members[n], n = place, n + 1
            if n * tuning.key_share > n_core:  # it has drifted into a theme
                n = n_core
            if n in (before, n_core):
                break
        for place in members[:n]:
            owner[place] = numbers[seed]
