"""Collapsed Gibbs draws for documents with tags.

N counts words and M tags, by topic k, document u, word w and tag p. `pins` (documents × topics)
counts a document's relevant tags: each was drawn from the topic of one of its words.
"""

import numpy as np

from wadai.core.arrays import Bools, Floats, Ints
from wadai.core.kernels import kernel
from wadai.core.prefetch import prefetch
from wadai.models.lanes import LANES, count_up_to, load, running_sum, splat, store

CORR_LDA, NATM, CDTM = range(3)
FOLD_IN_ROUNDS = 30


@kernel
def _document_factor(count: int, pins: int, alpha: float) -> float:
    """Return (N_ku + α) · ((N_ku + 1) / N_ku)^pins."""
    # Capped so that thousands of tags on a few words cannot overflow single precision.
    return (count + alpha) * min((1 + 1 / max(count, 1)) ** float(pins), 1e20)


@kernel
def tabulate_factors(alpha: float, out: Floats) -> None:
    """Fill `out` (pins × counts) with the document factors."""
    for pins in range(out.shape[0]):
        for count in range(out.shape[1]):
            out[pins, count] = _document_factor(count, pins, alpha)


@kernel
def _pick(weights: Floats, target: np.float32) -> int:
    """Return where the running sum passes `target`, or −1. The size is a multiple of four."""
    for group in range(weights.size // 4):
        k = 4 * group
        first = weights[k]
        second = first + weights[k + 1]
        third = second + weights[k + 2]
        fourth = third + weights[k + 3]
        if target < fourth:
            return int(k + (target >= first) + (target >= second) + (target >= third))
        target -= fourth
    return -1


@kernel
def count_words(
    words: Ints, topics: Ints, offsets: Ints, document_topics: Ints, word_topics: Ints
) -> None:
    """Add every word's topic to N_ku and N_kw."""
    for u in range(offsets.size - 1):
        for i in range(offsets[u], offsets[u + 1]):
            document_topics[u, topics[i]] += 1
            word_topics[words[i], topics[i]] += 1


@kernel
def draw_words(
    words: Ints,
    topics: Ints,
    starts: Ints,
    stops: Ints,
    document_topics: Ints,
    pins: Ints,
    word_topics: Ints,
    totals: Ints,
    tabulated: Floats,
    alpha: float,
    beta: float,
    uniforms: Floats,
    n_seats: int,
) -> None:
    """Draw a new topic for words `starts[u]` to `stops[u]` of each document, and keep the counts.

        P(k) ∝ (N_ku + α)(N_kw + β) / (N_k + Wβ) · ((N_ku + 1) / N_ku)^pins_ku

    `word_topics` and `totals` (one row of N_k) are padded to whole vectors, and `uniforms` has a
    number for each word. A draw that needs the last one's counts leaves the processor waiting. So
    `n_seats` documents each give up a word, and all are weighed, drawn and put back, in four loops.
    """
    n_topics, width = pins.shape[1], totals.shape[1]
    word_prior, total_prior = splat(beta), splat(len(word_topics) * beta)
    # Each seat's document, and the places of its next word and of its end.
    seated, chosen = np.zeros(n_seats, np.uint32), np.zeros(n_seats, np.uint32)
    at, ends = np.zeros(n_seats, np.uint32), np.zeros(n_seats, np.uint32)
    factors = np.zeros((n_seats, width), np.float32)
    # Topic k is in lane k % LANES. The running sums of the weights go down each lane, then across.
    down = np.zeros((n_seats, width), np.float32)
    across = np.zeros((n_seats, LANES + 1), np.float32)

    def factor(count: int, pins: int) -> float:
        if pins < tabulated.shape[0] and count < tabulated.shape[1]:
            return float(tabulated[np.uint32(pins), np.uint32(count)])
        return _document_factor(count, pins, alpha)

    waiting = drawn = 0
    while drawn < uniforms.size:
        for seat in range(n_seats):
            while at[seat] == ends[seat] and waiting < starts.size:
                seated[seat], at[seat], ends[seat] = waiting, starts[waiting], stops[waiting]
                for k in range(n_topics if at[seat] < ends[seat] else 0):
                    factors[seat, k] = factor(document_topics[waiting, k], pins[waiting, k])
                waiting += 1
            i = at[seat]
            if i < ends[seat]:
                u, old = seated[seat], topics[i]
                document_topics[u, old] -= 1
                factors[seat, old] = factor(document_topics[u, old], pins[u, old])
                word_topics[words[i], old] -= 1
                totals[0, old] -= 1
        for seat in range(n_seats):
            i = at[seat]
            if i < ends[seat]:
                w, sums = words[i], splat(0)
                next_row = words[min(i + np.uint32(1), np.uint32(words.size - 1))] * width
                for k in range(0, width, LANES):
                    prefetch(word_topics, next_row + k)
                    weights = load(factors, seat, k) * (load(word_topics, w, k) + word_prior)
                    sums = sums + weights / (load(totals, 0, k) + total_prior)
                    store(down, seat, k, sums)
                store(across, seat, 1, running_sum(sums))
        for seat in range(n_seats):
            i = at[seat]
            if i < ends[seat]:
                target = uniforms[np.uint32(drawn)] * across[seat, LANES]
                lane = min(count_up_to(load(across, seat, 1), splat(target)), np.uint16(LANES - 1))
                target -= across[seat, lane]
                new = np.int64(lane)
                for k in range(0, width - LANES, LANES):
                    new += LANES * (down[seat, np.uint32(k + lane)] <= target)
                u, old = seated[seat], topics[i]
                # A tag may rest on this topic's last word, and rounding may reach the padding.
                is_pinned = (document_topics[u, old] == 0) & (pins[u, old] > 0)
                chosen[seat] = old if is_pinned | (new >= n_topics) else new
                drawn += 1
        for seat in range(n_seats):
            i = at[seat]
            if i < ends[seat]:
                u, topic = seated[seat], chosen[seat]
                document_topics[u, topic] += 1
                factors[seat, topic] = factor(document_topics[u, topic], pins[u, topic])
                word_topics[words[i], topic] += 1
                totals[0, topic] += 1
                topics[i], at[seat] = topic, i + 1


@kernel
def draw_tags(
    model: int,
    tags: Ints,
    documents: Ints,
    topics: Ints,
    relevant: Bools,
    document_topics: Ints,
    pins: Ints,
    tag_topics: Ints,
    totals: Floats,
    switches: Floats,
    gamma: float,
    uniforms: Floats,
    scores: Floats,
    relevance: Floats,
) -> None:
    """Draw each tag's topic and switch together, and keep the counts.

    With ψ_kp = (M_kp + γ) / (M_k + Pγ), a relevant tag weighs (M_r=1 + η)(N_ku / N_u) ψ_kp. Noise
    weighs (M_r=0 + η) ψ_kp / K in CDTM, and (M_r=0 + η) ψ_Kp in NATM, whose topic K is the noise.
    `totals` holds M_k + Pγ and `switches` M_r + η. Fills `scores` with Σ_k (N_ku / N_u) ψ_kp and
    `relevance` with P(r = 1), both without the tag itself.
    """
    n_topics = document_topics.shape[1]
    # Relevant choices, then noisy ones; the last is NATM's noise topic.
    weights = np.zeros((2 * n_topics + 4) // 4 * 4, np.float32)
    for i in range(tags.size):
        p, u, topic, switch = tags[i], documents[i], topics[i], int(relevant[i])
        tag_topics[p, topic] -= 1
        totals[topic] -= 1
        switches[switch] -= 1
        if switch:
            pins[u, topic] -= 1
        length = 0
        for k in range(n_topics):
            length += document_topics[u, k]
        own_scale = switches[1] / length
        noise_scale = switches[0] / n_topics if model == CDTM else 0.0
        own = noise = 0.0
        for k in range(n_topics):
            psi = (tag_topics[p, k] + gamma) / totals[k]
            weights[k] = own_scale * document_topics[u, k] * psi
            weights[n_topics + k] = noise_scale * psi
            own += own_scale * document_topics[u, k] * psi
            noise += noise_scale * psi
        if model == NATM:
            noise = switches[0] * (tag_topics[p, n_topics] + gamma) / totals[n_topics]
            weights[2 * n_topics] = noise
        scores[i] = own / switches[1]
        relevance[i] = own / (own + noise)
        choice = _pick(weights, np.float32(uniforms[i] * (own + noise)))
        if choice >= 0:
            switch = int(choice < n_topics)
            topic = choice if switch else choice - n_topics
        topics[i], relevant[i] = topic, switch == 1
        tag_topics[p, topic] += 1
        totals[topic] += 1
        switches[switch] += 1
        if switch:
            pins[u, topic] += 1


@kernel
def fold_in(
    offsets: Ints, words: Ints, counts: Floats, word_topics: Floats, alpha: float, out: Floats
) -> None:
    """Fill `out` with each document's expected N_ku, given φ (words × topics)."""
    n_topics = word_topics.shape[1]
    prior = np.empty(n_topics, np.float32)
    for u in range(len(out)):
        for _ in range(FOLD_IN_ROUNDS):
            for k in range(n_topics):
                prior[k] = out[u, k] + alpha
                out[u, k] = 0
            for i in range(offsets[u], offsets[u + 1]):
                w, total = words[i], np.float32(0)
                for k in range(n_topics):
                    total += prior[k] * word_topics[w, k]
                scale = counts[i] / total
                for k in range(n_topics):
                    out[u, k] += scale * prior[k] * word_topics[w, k]
