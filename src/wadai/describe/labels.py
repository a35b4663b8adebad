"""A short label from a topic's best words, which rejoins the names that they are parts of."""

import unicodedata
from collections.abc import Sequence

N_PARTS = 3
ENOUGH_LETTERS = 24
LONGEST_PHRASE = 4  # words
_JAPANESE_JOINTS = ("", "の", "・", "ヶ")


def label(words: Sequence[str], examples: Sequence[str] = ()) -> str:
    """Return up to three parts, best first: words, or phrases that most `examples` spell out."""
    texts = [unicodedata.normalize("NFKC", text).lower() for text in examples]
    words = [word if word.startswith("#") else word.replace("_", " ") for word in words]
    parts: list[str] = []
    for word in words:
        stem = word.lstrip("#")
        bare = stem.replace(" ", "")
        if any(stem in part or part.lstrip("#").replace(" ", "") in bare for part in parts):
            continue
        free = [other for other in words if not any(other in part for part in parts)]
        parts.append(_phrase_around(word, free, texts))
        if len(parts) == N_PARTS or sum(map(len, parts)) >= ENOUGH_LETTERS:
            break
    return ", ".join(parts)


def _phrase_around(word: str, words: Sequence[str], texts: list[str]) -> str:
    """Grow `word` by the others, on either side, while half the texts or more have the result."""
    phrase, needed = word, max(2, len(texts) / 2)
    for _ in range(1, LONGEST_PHRASE):
        texts = [text for text in texts if phrase in text]
        if len(texts) < needed or word.startswith("#"):
            break
        longer = (
            joint.join(pair)
            for other in words
            if other not in phrase and not other.startswith("#")
            for joint in ((" ",) if (word + other).isascii() else (*_JAPANESE_JOINTS, " "))
            for pair in ((phrase, other), (other, phrase))
        )
        found = next((p for p in longer if sum(p in text for text in texts) >= needed), None)
        if found is None:
            break
        phrase = found
    return phrase
