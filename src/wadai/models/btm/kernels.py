"""The inner loops of the Biterm Topic Model (Cheng et al. 2014; SCVB0 by Awaya et al. 2016).

Matrices with a row for each word come from `lanes.padded_zeros`, so their columns are topics and
then padding. Documents are canonical CSR arrays: `starts`, `words` and `repeats`.
"""

import numpy as np

from wadai.core.arrays import Floats, Ints
from wadai.core.kernels import kernel
from wadai.models.lanes import LANES, load, splat, store, total

# A document with more different words than this is dealt into hands no larger, and pairs form
# within a hand. That keeps its cost, and its weight in the fit, linear in its length.
LONGEST_HAND = 80


@kernel
def _hands(length: int) -> int:
    return (length + LONGEST_HAND - 1) // LONGEST_HAND


@kernel
def size_words(starts: Ints, words: Ints, n_holders: Ints, reach: Ints) -> None:
    """Count each word's documents, and its partners in them, repeats included."""
    for document in range(starts.size - 1):
        hand = min(starts[document + 1] - starts[document], LONGEST_HAND)
        for word in words[starts[document] : starts[document + 1]]:
            n_holders[word] += 1
            reach[word] += hand


@kernel
def index_words(
    first_word: int,
    last_word: int,
    starts: Ints,
    words: Ints,
    free: Ints,
    holders: Ints,
    entries: Ints,
) -> None:
    """List each of these words' documents and entries, from its place in `free` on."""
    for document in range(starts.size - 1):
        for entry in range(starts[document], starts[document + 1]):
            word = words[entry]
            if first_word <= word < last_word:
                holders[free[word]], entries[free[word]] = document, entry
                free[word] += 1


@kernel
def count_partners(
    first_word: int,
    last_word: int,
    places: Ints,
    holders: Ints,
    entries: Ints,
    starts: Ints,
    words: Ints,
    repeats: Floats,
    tally: Floats,
    ends: Ints,
    partners: Ints,
    counts: Floats,
) -> None:
    """Write the CSR rows (`ends`, `partners`, `counts`) of the words' biterm counts.

    Word u is in the documents `holders[places[u] : places[u + 1]]`, at those `entries` of `words`.
    `tally` is zeros, one for each word, and `partners` has one place to spare.
    """
    end = 0
    for word in range(first_word, last_word):
        begin = end
        for place in range(places[word], places[word + 1]):
            start, stop = starts[holders[place]], starts[holders[place] + 1]
            own, hands = entries[place], _hands(stop - start)
            weight = np.float64(repeats[own])
            entry = start if hands == 1 else start + (own - start) % hands
            while entry < stop:
                partner = np.uint32(words[np.uint64(entry)])
                partners[np.uint64(end)] = partner
                end += (tally[partner] == 0) & (entry != own)
                tally[partner] += weight * repeats[np.uint64(entry)]
                entry += hands
        tally[word] = 0
        for place in range(begin, end):
            counts[place] = tally[partners[place]]
            tally[partners[place]] = 0
        ends[word - first_word + 1] = end


@kernel
def _gather(
    rows: Floats, partners: Ints, counts: Floats, start: int, stop: int, stride: int, work: Floats
) -> None:
    """Set work[1] to Σ_v n_v rows[v] / (work[0] · rows[v]), over partners[start:stop:stride].

    Times work[0], that is the sum of the biterms' topic shares. Four at a time hide the latency
    of each sum and division; a last group repeats its first partner with no weight.
    """
    width = rows.shape[1]
    zero = np.float32(0)
    for k in range(0, width, LANES):
        store(work, 1, k, splat(zero))
    while start < stop:
        i = np.uint64(start)
        j, m, n = (
            np.uint64(start + stride),
            np.uint64(start + 2 * stride),
            np.uint64(start + 3 * stride),
        )
        a, a_count = partners[i], counts[i]
        b, b_count = (partners[j], counts[j]) if j < np.uint64(stop) else (a, zero)
        c, c_count = (partners[m], counts[m]) if m < np.uint64(stop) else (a, zero)
        d, d_count = (partners[n], counts[n]) if n < np.uint64(stop) else (a, zero)
        a_dot = b_dot = c_dot = d_dot = splat(zero)
        for k in range(0, width, LANES):
            own = load(work, 0, k)
            a_dot = a_dot + own * load(rows, a, k)
            b_dot = b_dot + own * load(rows, b, k)
            c_dot = c_dot + own * load(rows, c, k)
            d_dot = d_dot + own * load(rows, d, k)
        a_share, b_share = splat(a_count / total(a_dot)), splat(b_count / total(b_dot))
        c_share, d_share = splat(c_count / total(c_dot)), splat(d_count / total(d_dot))
        for k in range(0, width, LANES):
            pair = a_share * load(rows, a, k) + b_share * load(rows, b, k)
            other_pair = c_share * load(rows, c, k) + d_share * load(rows, d, k)
            store(work, 1, k, load(work, 1, k) + (pair + other_pair))
        start += 4 * stride


@kernel
def step_words(
    first_word: int,
    ends: Ints,
    partners: Ints,
    counts: Floats,
    rows: Floats,
    factors: Floats,
    base: Floats,
    keep: float,
    gain: float,
    add: float,
    out: Floats,
    work: Floats,
    sums: Floats,
) -> None:
    """Set out[u] = keep · base[u] + gain · Σ_b n_b r_b + add, for a block of words u.

    `rows` is N_wk + β and `factors[0]` the rest of r_bk, which depends on the topic alone. Each
    row of `out` has one writer. `sums` gains the block's column sums; `work` is two spare rows.
    """
    width = rows.shape[1]
    for row in range(ends.size - 1):
        word = first_word + row
        for k in range(0, width, LANES):
            store(work, 0, k, load(rows, word, k) * load(factors, 0, k))
        _gather(rows, partners, counts, ends[row], ends[row + 1], 1, work)
        for k in range(0, width, LANES):
            shares = load(work, 0, k) * load(work, 1, k)
            store(
                out, word, k, splat(keep) * load(base, word, k) + splat(gain) * shares + splat(add)
            )
        for k in range(width):
            sums[k] += out[word, k]


@kernel
def topic_factors(sizes: Floats, alpha: Floats, prior_mass: float, out: Floats) -> None:
    """Fill `out` with (N_k + α_k) / ((2N_k + Wβ)(2N_k + Wβ + 1)); `prior_mass` is Wβ."""
    for k in range(sizes.size):
        words = 2 * sizes[k] + prior_mass
        out[k] = (sizes[k] + alpha[k]) / (words * (words + 1))


@kernel
def small_steps(
    bounds: Ints,
    firsts: Ints,
    seconds: Ints,
    counts: Floats,
    steps: Floats,
    n_biterms: float,
    alpha: Floats,
    beta: float,
    word_topics: Floats,
    sizes: Floats,
    shares: Floats,
) -> float:
    """Take one step for each segment `bounds[s] : bounds[s + 1]` of a list of biterms.

    A step touches only its own words: N_wk is the returned scale times `word_topics` (float64).
    `sizes` is N_k, and `shares` has a spare row for each biterm of the longest segment, and one.
    """
    scale, factors = 1.0, shares[-1]
    for segment in range(steps.size):
        start, stop = bounds[segment], bounds[segment + 1]
        topic_factors(sizes, alpha, word_topics.shape[0] * beta, factors)
        drawn = 0.0
        for b in range(start, stop):
            u, v, share = word_topics[firsts[b]], word_topics[seconds[b]], shares[b - start]
            norm = 0.0
            for k in range(sizes.size):
                share[k] = factors[k] * (scale * u[k] + beta) * (scale * v[k] + beta)
                norm += share[k]
            for k in range(sizes.size):
                share[k] *= counts[b] / norm
            drawn += counts[b]
        keep, gain = 1 - steps[segment], steps[segment] * n_biterms / drawn
        scale *= keep
        if scale < 1e-100:
            for word in range(word_topics.shape[0]):
                for k in range(sizes.size):
                    word_topics[word, k] *= scale
            scale = 1.0
        for k in range(sizes.size):
            sizes[k] *= keep
        for b in range(start, stop):
            u, v, share = word_topics[firsts[b]], word_topics[seconds[b]], shares[b - start]
            for k in range(sizes.size):
                sizes[k] += gain * share[k]
                u[k] += gain / scale * share[k]
                v[k] += gain / scale * share[k]
    return scale


@kernel
def document_topics(
    starts: Ints,
    words: Ints,
    repeats: Floats,
    rows: Floats,
    factors: Floats,
    weights: Floats,
    work: Floats,
    out: Floats,
) -> None:
    """Fill `out` with P(k | document): the mean of its biterms' P(k | b).

    θ_k φ_ku φ_kv ∝ factors[0, k] rows[u, k] rows[v, k], and θ_k φ_kw ∝ weights[0, k] rows[w, k].
    A document with no words gets zeros. `work` is three spare rows.
    """
    width = rows.shape[1]
    for document in range(starts.size - 1):
        start, stop = starts[document], starts[document + 1]
        for k in range(0, width, LANES):
            lone = (
                load(weights, 0, k) * load(rows, words[start], k) if stop - start == 1 else splat(0)
            )
            store(work, 2, k, lone)
        hands = _hands(stop - start)
        for entry in range(start, stop - hands):
            for k in range(0, width, LANES):
                store(work, 0, k, load(rows, words[entry], k) * load(factors, 0, k))
            _gather(rows, words, repeats, entry + hands, stop, hands, work)
            for k in range(0, width, LANES):
                shares = load(work, 0, k) * load(work, 1, k)
                store(work, 2, k, load(work, 2, k) + splat(repeats[entry]) * shares)
        mass = splat(0)
        for k in range(0, width, LANES):
            mass = mass + load(work, 2, k)
        scale = np.float32(1) / total(mass) if stop > start else np.float32(0)
        for k in range(out.shape[1]):
            out[document, k] = scale * work[2, k]


@kernel
def log_likelihood(
    first_word: int, ends: Ints, partners: Ints, counts: Floats, rows: Floats, factors: Floats
) -> float:
    """Return Σ n_uv log Σ_k factors[0, k] rows[u, k] rows[v, k] over a block of words u."""
    result = 0.0
    for row in range(ends.size - 1):
        for place in range(ends[row], ends[row + 1]):
            dot = splat(0)
            for k in range(0, rows.shape[1], LANES):
                own = load(factors, 0, k) * load(rows, first_word + row, k)
                dot = dot + own * load(rows, partners[place], k)
            result += counts[place] * np.log(np.float64(total(dot)))
    return result
