"""Collapsed Gibbs draws for documents with tags.

N counts words and M tags, by topic k, document u, word w and tag p. `pins` (documents × topics)
counts a document's relevant tags: each was drawn from the topic of one of its words.
"""

import numpy as np

from wadai.core.arrays import Bools, Floats, Ints
from wadai.core.kernels import kernel

CORR_LDA, NATM, CDTM = range(3)
FOLD_IN_ROUNDS = 30


@kernel
def _document_factor(count: int, pins: int, total: float, alpha: float) -> float:
    """Return (N_ku + α) / (N_k + Wβ) · ((N_ku + 1) / N_ku)^pins; `total` is N_k + Wβ."""
    factor = (count + alpha) / total
    if pins > 0:
        # Capped so that thousands of tags on a few words cannot overflow single precision.
        factor *= min(((count + 1) / count) ** pins, 1e20)
    return factor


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
    totals: Floats,
    alpha: float,
    beta: float,
    uniforms: Floats,
) -> None:
    """Draw a new topic for words `starts[u]` to `stops[u]` of each document, and keep the counts.

        P(k) ∝ (N_ku + α)(N_kw + β) / (N_k + Wβ) · ((N_ku + 1) / N_ku)^pins_ku

    `totals` holds N_k + Wβ, and `uniforms` one number for each word.
    """
    n_topics = totals.size
    factors = np.empty(n_topics, np.float32)
    weights = np.zeros((n_topics + 3) // 4 * 4, np.float32)
    word_prior = np.float32(beta)
    drawn = 0
    for u in range(starts.size):
        if starts[u] == stops[u]:
            continue
        for k in range(n_topics):
            factors[k] = _document_factor(document_topics[u, k], pins[u, k], totals[k], alpha)
        weighed, total = -1, 0.0
        for i in range(starts[u], stops[u]):
            w, old = words[i], topics[i]
            drawn += 1
            others = document_topics[u, old] - 1
            if others == 0 and pins[u, old] > 0:
                continue  # a tag rests on this topic's last word
            if w != weighed:  # for a repeat of the word, only the topics that change are reweighed
                fresh = np.float32(0)
                for k in range(n_topics):
                    weight = factors[k] * (np.float32(word_topics[w, k]) + word_prior)
                    weights[k] = weight
                    fresh += weight
                weighed, total = w, float(fresh)
            # Many words keep their topic, so it comes first and saves them the search.
            factor = _document_factor(others, pins[u, old], totals[old] - 1, alpha)
            own, kept = np.float32(factor * (word_topics[w, old] - 1 + beta)), weights[old]
            rest = total - kept
            target = uniforms[drawn - 1] * (rest + own) - own
            if target < 0:
                continue
            weights[old] = 0
            new = _pick(weights, np.float32(target))
            if new < 0:
                weights[old] = kept
                continue
            topics[i] = new
            word_topics[w, old] -= 1
            word_topics[w, new] += 1
            document_topics[u, old] -= 1
            document_topics[u, new] += 1
            totals[old] -= 1
            totals[new] += 1
            factors[old] = factor
            factors[new] = _document_factor(
                document_topics[u, new], pins[u, new], totals[new], alpha
            )
            grown = factors[new] * (np.float32(word_topics[w, new]) + word_prior)
            total = rest + own + grown - weights[new]
            weights[old], weights[new] = own, grown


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
