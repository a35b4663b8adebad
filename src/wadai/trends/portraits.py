"""What a set of posts is about and who wrote it: words, a label, examples and accounts."""

from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.arrays import Floats, Ints
from wadai.trends.activity import Activity
from wadai.trends.stories import surprise

N_WORDS = 10
N_HASHTAGS = 5
N_EXAMPLES = 4
N_VOICES = 10


class Portrait(NamedTuple):
    posts: int
    accounts: int | None
    label: str
    words: str
    hashtags: str
    hashtag_posts: str
    loudest_share: float | None
    copied_share: float
    first_row: int  # posts, by their place in the corpus
    example_rows: list[int]
    voices: list[int]  # the most active accounts, and their posts
    voice_posts: list[int]


PORTRAIT_SCHEMA = pl.Schema(
    zip(
        Portrait._fields,
        [pl.Int64()] * 2
        + [pl.String()] * 4
        + [pl.Float64()] * 2
        + [pl.Int64()]
        + [pl.List(pl.Int64)] * 3,
        strict=True,
    )
)


class Portraitist:
    """Describes sets of posts. `weight` is how surely each post belongs to its topic."""

    def __init__(self, activity: Activity, weight: Floats) -> None:
        self._activity, self._corpus, self._weight = activity, activity.corpus, weight
        self._names = activity.corpus.vocabulary
        self._is_hashtag = self._names.str.starts_with("#").to_numpy()

    def __call__(self, posts: Ints, since: int, until: int) -> Portrait:
        """Portray a burst's posts, in which each account's are together. Ask in order of time."""
        activity, corpus = self._activity, self._corpus
        words, n_posts, _, voices = activity.tally(posts)
        mass = max(1, activity.mass(posts))
        shared = voices >= min(2, voices.max(initial=0))
        words, n_posts, voices = words[shared], n_posts[shared], voices[shared]
        first, last = activity.bins.nearest(since), activity.bins.nearest(until - 1)
        # Halfway, in logarithms, between what sets these posts apart and what rose in the stream.
        size = np.sqrt(mass * max(mass, activity.exposure[first : last + 1].sum()))
        usual = activity.usual_rates(words, first, last)
        rise = surprise(voices, usual * size) + 1e-3 * surprise(voices, usual * mass)
        order = np.argsort(-(rise + 1e-9 * voices), kind="stable")
        best, tags = order[:N_WORDS], order[self._is_hashtag[words[order]]][:N_HASHTAGS]
        names = [self._names[word] for word in words[np.append(best, tags)].tolist()]
        examples = self.examples(posts, words[best])

        account = corpus.account[posts]
        accounts, written = np.unique(account[account >= 0], return_counts=True)
        loudest = np.argsort(-written, kind="stable")[:N_VOICES]
        sure = posts[self._weight[posts] >= 0.9 * self._weight[posts].max()]
        return Portrait(
            len(posts),
            len(accounts) or None,
            self._label(words[best].tolist(), names, examples[0]),
            " ".join(names[: len(best)]),
            " ".join(name[1:] for name in names[len(best) :]),
            " ".join(map(str, n_posts[tags])),
            written.max() / len(posts) if len(accounts) else None,
            1 - len(np.unique(corpus.text[posts[~corpus.is_repost[posts]]])) / len(posts),
            int(sure[corpus.time[sure].argmin()]),
            examples,
            accounts[loudest].tolist(),
            written[loudest].tolist(),
        )

    def examples(self, posts: Ints, words: Ints) -> list[int]:
        """Return posts that hold many of `words` (best first), and differ in text and account."""
        corpus = self._corpus
        posts = posts[np.lexsort((corpus.time[posts], corpus.is_repost[posts]))]
        posts = posts[np.unique(corpus.text[posts], return_index=True)[1]]
        posts = posts[:: 1 + len(posts) // 2000]
        ends, columns, lengths = self._activity.holdings(posts, words)
        held = np.diff(np.append(0, np.cumsum(1 / np.sqrt(columns + 1.0)))[ends])
        scores = (held + 1e-3) * self._weight[posts] / np.sqrt(np.maximum(lengths, 20))
        candidates = posts[np.argsort(-scores, kind="stable")[: 4 * N_EXAMPLES]].tolist()
        chosen: dict[int, set[int]] = {}
        accounts = {post: int(corpus.account[post]) for post in candidates}
        firsts = {account: post for post, account in reversed(accounts.items())}
        for post in sorted(candidates, key=lambda p: accounts[p] >= 0 and firsts[accounts[p]] != p):
            bag = set(self._tokens(post))
            if all(len(bag & other) <= 0.8 * len(bag | other) for other in chosen.values()):
                chosen[post] = bag
            if len(chosen) == N_EXAMPLES:
                break
        return list(chosen)

    def _tokens(self, post: int) -> list[int]:
        corpus, text = self._corpus, self._corpus.text[post]
        tokens: list[int] = corpus.words[corpus.offsets[text] : corpus.offsets[text + 1]].tolist()
        return tokens

    def _label(self, words: list[int], names: list[str], example: int) -> str:
        """Return three words, best first, but neighbours in the example ("john lewis") in order."""
        spelling = dict(zip(words, names, strict=False))
        chosen = distinct_words(list(spelling.values()))
        said = [spelling.get(word, "#") for word in self._tokens(example)]
        runs = groupby(said, lambda name: name in chosen and not name.startswith("#"))
        phrases = sorted((list(run) for is_chosen, run in runs if is_chosen), key=len, reverse=True)
        ordered = (next((p for p in phrases if name in p), [name]) for name in chosen)
        return " ".join(dict.fromkeys(chain.from_iterable(ordered)))


def distinct_words(words: list[str], n: int = 3) -> list[str]:
    """Return the first `n` words that are not part of, and do not contain, an earlier one."""
    chosen: list[str] = []
    for word in words:
        stem = word.lstrip("#")
        if not any(stem in other or other.lstrip("#") in stem for other in chosen):
            chosen.append(word)
    return chosen[:n]
