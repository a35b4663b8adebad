"""The compiled loops of SparseLDA: a Gibbs sweep, an update of the topics, and words' topic shares.

All go word by word. A word's few topics are spread over a dense scratch row, which stays in the
cache while all its tokens are drawn, so a draw costs as much as its document has topics.

Layouts, shared with `chain`:

- Tokens: word w has tokens `token_starts[w]:token_starts[w + 1]`, in order of their `documents`.
  `assigned` holds each token's topic, or the number of topics before its first draw, and
  `hints` the place where that topic last stood in its document's list.
- A document's topics: `list_topics` and `list_counts`, `list_sizes[d]` from `list_starts[d]`.
- A word's topics: `row_topics` and `row_counts`, from `row_starts[w]` to `row_ends[w]`.

Indices are unsigned, which spares Numba's check for negative ones.
"""

import numpy as np

from wadai.core.arrays import Array
from wadai.core.kernels import kernel
from wadai.core.prefetch import prefetch

ZERO, ONE = np.uint64(0), np.uint64(1)
BLOCK = 8  # a document's list is read this many topics at a time, and padded with zero counts
HALF = np.uint64(BLOCK // 2)
AHEAD = np.uint64(6)  # tokens between asking for a document's list and using it


@kernel
def _uniform(state: np.uint64) -> tuple[np.uint64, float]:
    """Advance a SplitMix64 generator; return its state and a number in [0, 1)."""
    state += np.uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state, float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@kernel
def _first_above(ascending: Array, low: np.uint64, high: np.uint64, value: float) -> np.uint64:
    """Return the first place from `low` whose entry exceeds `value`, or `high` if none does."""
    while low < high:
        middle = (low + high) >> ONE
        above = ascending[middle] > value
        high = middle if above else high
        low = low if above else middle + ONE
    return low


@kernel
def sweep(
    first_document: int,
    end_document: int,
    token_starts: Array,
    documents: Array,
    assigned: Array,
    hints: Array,
    list_starts: Array,
    list_sizes: Array,
    list_topics: Array,
    list_counts: Array,
    random_states: Array,
    joining: Array,
    own: float,
    row_starts: Array,
    row_ends: Array,
    row_topics: Array,
    row_counts: Array,
    totals: Array,
    word_prior: float,
    topic_prior: Array,
) -> None:
    """Draw the topic of every token in a range of documents (Mimno et al., 2012).

        q(z = k) ∝ (α_k + n_dk without the token) φ_kw        φ_kw = (n_kw + β) / totals_k

    `totals` includes Wβ. `own` is what each token has added to n_kw, and is taken out of φ
    for its own draw: 0 holds the topics fixed, 1 is collapsed Gibbs sampling.
    An unassigned token is drawn with its document's chance in `joining`, and otherwise passed over.
    The topics do not change during a sweep and each document has its own generator, so the draws
    do not depend on how the documents are divided. Mutates tokens, lists and generators.
    """
    n_topics = np.uint64(len(totals))
    scale, floor = np.empty(n_topics, np.float32), np.empty(n_topics, np.float32)
    phi, scale_without = np.empty(n_topics, np.float32), np.empty(n_topics, np.float32)
    floor_sums, row_sums, row_before = np.empty(n_topics), np.empty(n_topics), np.empty(n_topics)
    floor_mass = 0.0
    for k in range(n_topics):
        scale[k] = 1 / totals[k]
        scale_without[k] = 1 / max(totals[k] - own, word_prior * len(row_starts))
        phi[k] = floor[k] = word_prior / totals[k]
        floor_mass += topic_prior[k] * floor[k]
        floor_sums[k], row_before[k] = floor_mass, 0.0

    for word in range(len(token_starts) - 1):
        end_token = token_starts[word + 1]
        first_token = _first_above(documents, token_starts[word], end_token, first_document - 0.5)
        end_token = _first_above(documents, first_token, end_token, end_document - 0.5)
        if first_token == end_token:
            continue
        row, row_size, row_mass = row_starts[word], row_ends[word] - row_starts[word], 0.0
        for j in range(row_size):
            topic = row_topics[row + j]
            peak = row_counts[row + j] * scale[topic]
            phi[topic] = floor[topic] + peak
            row_before[topic] = row_mass
            row_mass += topic_prior[topic] * peak
            row_sums[j] = row_mass

        previous, list_mass = np.uint32(end_document), 0.0
        for token in range(first_token, end_token):
            document, old = documents[token], assigned[token]
            if old == n_topics and joining[document] < 1:
                random_states[document], draw = _uniform(random_states[document])
                if draw >= joining[document]:
                    continue
            soon = list_starts[documents[min(token + AHEAD, end_token - ONE)]]
            prefetch(list_topics, soon)
            prefetch(list_counts, soon)
            start, size = list_starts[document], list_sizes[document]
            if document != previous:  # a repeated word keeps its sum
                previous, block = document, start
                low = high = np.float32(0)  # two sums, as each addition waits for the last
                while block < start + size:
                    for j in range(HALF):
                        low += list_counts[block + j] * phi[list_topics[block + j]]
                        high += list_counts[block + HALF + j] * phi[list_topics[block + HALF + j]]
                    block += np.uint64(BLOCK)
                list_mass = float(low + high)

            # The token's present topic is the likeliest draw, so it gets a share of its own, and
            # is left out of the document's list and of the word's row.
            old_place, stay, old_in_list, old_in_row = start, 0.0, 0.0, 0.0
            if old < n_topics:
                old_place += hints[token]
                if old_place >= start + size or list_topics[old_place] != old:
                    old_place = start
                    while list_topics[old_place] != old:
                        old_place += ONE
                    hints[token] = old_place - start
                count, prior = list_counts[old_place], topic_prior[old]
                phi_without = max((phi[old] * totals[old] - own) * scale_without[old], floor[old])
                stay = (count - 1 + prior) * phi_without - prior * floor[old]
                old_in_list, old_in_row = count * phi[old], prior * (phi[old] - floor[old])
            in_list, in_row = max(list_mass - old_in_list, 0.0), max(row_mass - old_in_row, 0.0)
            random_states[document], draw = _uniform(random_states[document])
            draw = draw * (stay + in_list + in_row + floor_mass) - stay
            if draw < 0:
                continue

            place, end = start, start + size
            if draw < in_list:
                block, left = start, np.float32(draw)
                while left >= 0 and block < end:  # whole blocks, to spare a branch on each topic
                    for i in range(np.uint64(BLOCK)):
                        other = list_topics[block + i]
                        left -= list_counts[block + i] * phi[other] * np.float32(other != old)
                        place += np.uint64(left >= 0)
                    block += np.uint64(BLOCK)
                place = min(place, end - ONE)  # rounding may overshoot
                new = list_topics[place]
            else:
                draw -= in_list
                if draw < in_row:
                    if old < n_topics and draw >= row_before[old]:
                        draw += old_in_row
                    new = row_topics[row + _first_above(row_sums, ZERO, row_size - ONE, draw)]
                else:
                    new = np.uint32(_first_above(floor_sums, ZERO, n_topics - ONE, draw - in_row))
                while place < end and list_topics[place] != new:
                    place += ONE
            if new == old:
                continue

            assigned[token], hints[token] = new, place - start
            list_mass += phi[new]
            if place == end:
                list_topics[place], list_counts[place] = new, 0
                end += ONE
            list_counts[place] += 1
            if old < n_topics:
                list_mass -= phi[old]
                list_counts[old_place] -= 1
                if list_counts[old_place] == 0:
                    end -= ONE
                    list_topics[old_place] = list_topics[end]
                    list_counts[old_place] = list_counts[end]
                    list_counts[end] = 0
            list_sizes[document] = end - start

        for j in range(row_size):
            topic = row_topics[row + j]
            phi[topic] = floor[topic]


@kernel
def blend(
    first_word: int,
    end_word: int,
    row_starts: Array,
    row_ends: Array,
    row_topics: Array,
    row_counts: Array,
    keep: float,
    token_starts: Array,
    samples: Array,
    weight: float,
    least: float,
    new_starts: Array,
    new_ends: Array,
    new_topics: Array,
    new_counts: Array,
    totals: Array,
) -> None:
    """Write `keep` × a range of words' rows, plus their tokens in `samples`, to the new rows.

    `samples` is (samples, tokens), and each token adds `weight`. Counts
    under `least` are dropped. Fills the new rows from `new_starts[first_word]` on, with their
    starts and ends, and adds them to `totals`.
    """
    sums, seen = np.zeros(len(totals)), np.empty(len(totals) + 1, np.uint32)
    end = new_starts[first_word]
    for word in range(first_word, end_word):
        size = ZERO
        if keep > 0:
            for j in range(row_starts[word], row_ends[word]):
                seen[size], sums[row_topics[j]] = row_topics[j], keep * row_counts[j]
                size += ONE
        for sample in range(len(samples)):
            for token in range(token_starts[word], token_starts[word + 1]):
                topic = samples[sample, token]
                seen[size] = topic
                size += np.uint64(sums[topic] == 0)
                sums[topic] += weight
        new_starts[word] = end
        for j in range(size):
            topic = seen[j]
            count, sums[topic] = sums[topic], 0
            if count >= least:
                new_topics[end], new_counts[end] = topic, count
                totals[topic] += count
                end += ONE
        new_ends[word] = end


@kernel
def explain(
    cell_starts: Array,
    documents: Array,
    repeats: Array,
    prior_starts: Array,
    prior_topics: Array,
    priors: Array,
    row_starts: Array,
    row_ends: Array,
    row_topics: Array,
    row_counts: Array,
    totals: Array,
    word_prior: float,
    masses: Array,
    shares: Array,
) -> None:
    """Share each word of each document among the document's topics, in proportion to θ_dk φ_kw.

    The cells are words × documents counts and `priors` is θ, both as CSR. Fills `masses` with each
    cell's Σ_k θ_dk φ_kw, and adds the words' shares to `shares`, which is shaped like `priors`.
    """
    phi = np.empty(len(totals))
    for k in range(len(totals)):
        phi[k] = word_prior / totals[k]
    for word in range(len(cell_starts) - 1):
        if cell_starts[word] == cell_starts[word + 1]:
            continue
        for j in range(row_starts[word], row_ends[word]):
            phi[row_topics[j]] = (row_counts[j] + word_prior) / totals[row_topics[j]]
        for cell in range(cell_starts[word], cell_starts[word + 1]):
            start, end = prior_starts[documents[cell]], prior_starts[documents[cell] + ONE]
            mass = 0.0
            for j in range(start, end):
                mass += priors[j] * phi[prior_topics[j]]
            masses[cell] = mass
            for j in range(start, end):
                shares[j] += priors[j] * phi[prior_topics[j]] * (repeats[cell] / mass)
        for j in range(row_starts[word], row_ends[word]):
            phi[row_topics[j]] = word_prior / totals[row_topics[j]]
