"""A short label from a topic's best words, which rejoins the names that they are parts of."""

import re
import unicodedata
from collections.abc import Sequence

N_PARTS = 3
ENOUGH_LETTERS = 24
LONGEST_PHRASE = 4  # words
_JOINTS = " の・ヶ"
_LETTER = re.compile("[a-z0-9]").match


def label(words: Sequence[str], examples: Sequence[str] = ()) -> str:
    """Return up to three parts, best first: words, or phrases that most `examples` spell out."""
    texts = [unicodedata.normalize("NFKC", text).lower() for text in examples]
    words = [word if word.startswith("#") else word.replace("_", " ") for word in words]
    parts: list[str] = []
    for word in words:
        stem, said = word.lstrip("#"), ", ".join(parts)
        bare = stem.replace(" ", "")
        if stem in said or any(part.lstrip("#").replace(" ", "") in bare for part in parts):
            continue
        free = [other for other in words if other not in said and not other.startswith("#")]
        parts.append(word if word.startswith("#") else _phrase_around(word, free, texts))
        if len(parts) == N_PARTS or sum(map(len, parts)) >= ENOUGH_LETTERS:
            break
    return ", ".join(parts)


def _phrase_around(phrase: str, words: Sequence[str], texts: list[str]) -> str:
    """Grow `phrase` by the words, on either side, while half the texts or more have the result."""
    needed = max(2, len(texts) / 2)
    for _ in range(1, LONGEST_PHRASE):
        others = tuple(word for word in words if word not in phrase)
        votes: dict[str, int] = {}
        for text in texts:
            before, found, after = text.partition(phrase)
            for longer in _longer(before, phrase, after, others) if found else ():
                votes[longer] = votes.get(longer, 0) + 1
        if max(votes.values(), default=0) < needed:
            break
        phrase = max(votes, key=lambda longer: (votes[longer], len(longer)))
    return phrase


def _longer(before: str, phrase: str, after: str, words: tuple[str, ...]) -> list[str]:
    """Return the phrase with each of `words` that stands next to it."""
    found = []
    left = before[-1:] if before[-1:] in _JOINTS else ""
    right = after[:1] if after[:1] in _JOINTS else ""
    before, after = before.removesuffix(left), after.removeprefix(right)
    if after.startswith(words) and (right or not _LETTER(after)):
        found += [phrase + right + word for word in words if after.startswith(word)]
    if before.endswith(words) and (left or not _LETTER(phrase)):
        found += [word + left + phrase for word in words if before.endswith(word)]
    return found
