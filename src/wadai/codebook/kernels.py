"""The codebook model's loops over words."""

import numpy as np

from wadai.core.arrays import Floats, Ints
from wadai.core.kernels import kernel


@kernel
def distinct_words(
    offsets: Ints, words: Ints, texts: Ints, starts: Ints, parts: Ints, bounds: Ints, out: Ints
) -> None:
    """Write the words of `texts` into `out`, in order, each once, and a name without its parts.

    Word w has the parts `parts[starts[w]:starts[w + 1]]`, and stands just before them. Text i's
    words end at `bounds[i + 1]`.
    """
    last_text, end = np.full(starts.size, -1, np.int32), 0
    for i in range(texts.size):
        first_part = last_part = 0
        for place in range(offsets[texts[i]], offsets[texts[i] + 1]):
            word, is_part = words[place], False
            for part in range(first_part, last_part):
                is_part |= parts[part] == word
            if is_part:
                continue
            first_part, last_part = starts[word], starts[word + 1]
            if last_text[word] != i:
                last_text[word], out[end] = i, word
                end += 1
        bounds[i + 1] = end


@kernel
def add_evidence(
    offsets: Ints,
    features: Ints,
    importance: Floats,
    own: Floats,
    counts: Floats,
    sizes: Floats,
    floor: float,
    power: float,
    out: Floats,
) -> None:
    """Add to `out` (texts × categories) the log odds that each text's features give.

    `counts` (features × categories) has its prior added, and includes the text's `own` shares,
    which are taken out. With q a feature's shares of the categories, and `sizes` theirs of all:

        importance · (Σ_k (q_k − size_k)²)^power · log(q_k / size_k + floor)
    """
    shares = np.empty(sizes.size, np.float32)
    for text in range(offsets.size - 1):
        for feature in features[offsets[text] : offsets[text + 1]]:
            total, spread = np.float32(0), np.float32(0)
            for k in range(sizes.size):
                shares[k] = max(counts[feature, k] - own[text, k], np.float32(1e-9))
                total += shares[k]
            for k in range(sizes.size):
                shares[k] /= total
                spread += (shares[k] - sizes[k]) * (shares[k] - sizes[k])
            weight = importance[feature] * spread ** np.float32(power)
            for k in range(sizes.size):
                out[text, k] += weight * np.log(shares[k] / sizes[k] + np.float32(floor))
