"""The loops that fit a short query to a story's sayings, and follow it through time.

A query is a row of terms, any of which may hold. A term is two words that must both be there; a
single word is written twice, and −1 pads the row.
"""

import numpy as np

from wadai.core.arrays import Floats, Ints
from wadai.core.kernels import kernel
from wadai.detect.baseline import usual_rate
from wadai.stories.rule_kernels import places_of
from wadai.stories.stream import Index

EVERYTHING = -2  # in place of the first word
SEEN, OWN, FREE, BLOCK = range(4)  # a tally's columns: any, the story, no story, earlier blocks


@kernel
def matches(index: Index, query: Ints, start: int, stop: int) -> Ints:
    """Return the places in a span that the query matches, in order."""
    if query[0, 0] == EVERYTHING:
        every = np.empty(stop - start, np.int32)
        for i in range(every.size):
            every[i] = start + i
        return every
    found = index.places[:0]
    for first, second in query:
        if first < 0:
            break
        some, others = places_of(index, first, start, stop), places_of(index, second, start, stop)
        merged, n, i, j = np.empty(found.size + some.size, np.int32), 0, 0, 0
        for place in some:
            while j < others.size and others[j] < place:
                j += 1
            if j < others.size and others[j] == place:
                while i < found.size and found[i] <= place:
                    merged[n] = found[i]
                    n, i = n + (found[i] < place), i + 1
                merged[n] = place
                n += 1
        for place in found[i:]:
            merged[n] = place
            n += 1
        found = merged[:n]
    return found


@kernel
def match_all(index: Index, queries: Ints, spans: Ints) -> tuple[Ints, Ints]:
    """Return where each query's matches end, and the matches."""
    found = [matches(index, queries[i], spans[i, 0], spans[i, 1]) for i in range(len(spans))]
    ends = np.zeros(len(found) + 1, np.int64)
    for i, places in enumerate(found):
        ends[i + 1] = ends[i] + places.size
    members = np.empty(ends[-1], np.int32)
    for i, places in enumerate(found):
        for j, place in enumerate(places):  # a slice's assignment takes seconds to compile
            members[ends[i] + j] = place
    return ends, members


@kernel
def _tally(
    index: Index,
    words: Ints,
    story: int,
    labels: Ints,
    lasts: Ints,
    spans: Ints,
    held: Ints,
    out: Floats,
    kinds: Ints,
) -> int:
    """Count the sayings of a span (row 0) and its blocks by which of `words` they hold, as bits.

    List the `kinds` that occur, and return their number. Other stories do not count if they last
    into the span: they may be its beginning or its parts.
    """
    n_kinds = 0
    for i in range(len(spans)):
        start, stop = spans[i, 0], spans[i, 1]
        met, n_met = np.empty(stop - start + 1, np.int32), 0
        for bit, word in enumerate(words):
            for place in places_of(index, word, start, stop):
                met[n_met], n_met = place, n_met + (held[place] == 0)
                held[place] |= 1 << bit
        for place in met[:n_met]:
            kind, label, held[place] = held[place], labels[place], 0
            if label < 0 or label == story or lasts[label] < spans[0, 0]:
                kinds[n_kinds], n_kinds = kind, n_kinds + (out[kind, SEEN] == 0)
                column = BLOCK + i - 1 if i else OWN if label == story else FREE
                out[kind, SEEN], out[kind, column] = 1, out[kind, column] + index.weight[place]
    return n_kinds


@kernel
def fit_queries(
    index: Index,
    candidates: Ints,
    stories: Ints,
    labels: Ints,
    lasts: Ints,
    spans: Ints,
    ambient_cost: float,
    free_gain: float,
    least_gain: float,
    outlier_ratio: float,
    unseen: float,
    dilution: float,
    queries: Ints,
) -> None:
    """Choose terms greedily, for the story's sayings that they add, less the chance matches.

    Those are `ambient_cost` times the matches that the span would have had anyway. Later terms may
    not lower the query's rise by more than the factor `dilution`. `spans` has each story's span and
    then its blocks of earlier time.
    """
    held = np.zeros(labels.size, np.int32)
    table = np.zeros((1 << candidates.shape[1], BLOCK + spans.shape[1] - 1))
    kinds, reach = np.empty(len(table), np.int32), np.empty(candidates.shape[1])
    sums, exposure = np.empty(table.shape[1]), np.empty(spans.shape[1] - 1)
    for row, story in enumerate(stories):
        words = candidates[row]
        while words.size and words[-1] < 0:
            words = words[:-1]
        n_kinds = _tally(index, words, story, labels, lasts, spans[row], held, table, kinds)
        width, floor = spans[row, 0, 1] - spans[row, 0, 0], 0.0
        for kind in kinds[:n_kinds]:
            floor += least_gain * table[kind, OWN]
        reach[:] = np.inf  # what each word's sayings are worth at most, which only falls
        found, due, least_rise = 0.0, 0.0, 0.0
        for term in range(queries.shape[1]):
            best, chosen, best_found, best_due = floor if term else -np.inf, 0, 0.0, 0.0
            for gap in range(words.size):  # single words first, so that they win ties
                for first in range(words.size - gap):
                    bits = 1 << first | 1 << first + gap
                    if min(reach[first], reach[first + gap]) - (gap > 0) * floor <= best:
                        continue
                    sums[:] = 0
                    for kind in kinds[:n_kinds]:
                        if kind & bits == bits:
                            for column in range(sums.size):
                                sums[column] += table[kind, column]
                    most = sums[OWN] + free_gain * sums[FREE]
                    reach[first] = reach[first] if gap else most
                    if most <= max(best, 0):
                        continue
                    for i in range(exposure.size):
                        exposure[i] = spans[row, 1 + i, 1] - spans[row, 1 + i, 0]
                    seen, exposed = usual_rate(sums[BLOCK:], exposure, outlier_ratio)
                    scale, more = width / (exposed + 1), sums[OWN] + sums[FREE]
                    gain = sums[OWN] + free_gain * sums[FREE] - ambient_cost * scale * seen
                    gain -= (gap > 0) * floor
                    more_due = scale * (seen + unseen * (term == 0))
                    if gain > best and found + more >= least_rise * (due + more_due):
                        best, chosen, best_found, best_due = gain, bits, more, more_due
                        queries[row, term, 0], queries[row, term, 1] = (
                            words[first],
                            words[first + gap],
                        )
            if not chosen:
                break
            found, due = found + best_found, due + best_due
            least_rise = max(least_rise, found / due / dilution)
            for kind in kinds[:n_kinds]:
                if kind & chosen == chosen:  # matched already
                    table[kind] = 0
        for kind in kinds[:n_kinds]:
            table[kind] = 0


@kernel
def follow(
    index: Index,
    clock: Ints,
    query: Ints,
    edge: int,
    step: int,
    by_place: float,
    by_time: float,
    pause: float,
) -> int:
    """Walk from the place `edge`, either way, while the query's matches pay their way.

    Each earns one, against `by_place` for each saying passed or `by_time` for each microsecond,
    whichever is more. The walk gives up after `pause` with no new record, whose place it gives.
    """
    place, balance = edge, 0.0
    while True:
        record, limit = edge, np.searchsorted(clock, clock[edge] + step * int(pause))
        start, stop = (place + 1, limit) if step > 0 else (limit, place)
        for match in matches(index, query, start, max(start, stop))[::step]:
            passed, elapsed = abs(match - place), abs(clock[match] - clock[place])
            place, balance = match, balance + 1 - max(by_place * passed, by_time * elapsed)
            if balance > 0:
                edge, balance = match, 0.0
        if edge == record:
            return edge


@kernel
def follow_all(
    index: Index, clock: Ints, queries: Ints, costs: Floats, pauses: Floats, spans: Ints
) -> None:
    """Widen the spans. Only their ends pay for time, so that a story keeps a faint beginning."""
    for row, query in enumerate(queries):
        for end in range(2):
            edge, step, by_time = spans[row, end] - end, 2 * end - 1, end * costs[row, 2]
            spans[row, end] = end + follow(
                index, clock, query, edge, step, costs[row, end], by_time, pauses[row]
            )
