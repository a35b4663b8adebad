"""What a set of posts is about and who wrote it: words, examples and accounts."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core.arrays import Floats, Ints
from wadai.stories.activity import Activity
from wadai.stories.joining import surprise

N_WORDS = 10
N_HASHTAGS = 5
N_EXAMPLES = 4
N_VOICES = 10


class Portrait(NamedTuple):
    posts: int
    accounts: int | None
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
        + [pl.String()] * 3
        + [pl.Float64()] * 2
        + [pl.Int64()]
        + [pl.List(pl.Int64)] * 3,
        strict=True,
    )
)


class PostDescriber:
    """Describes sets of posts. `weight` is how surely each post belongs to its topic."""

    def __init__(self, activity: Activity, weight: Floats) -> None:
        self._activity, self._corpus, self._weight = activity, activity.corpus, weight
        self.clear = np.zeros(len(weight), bool)  # the posts that name their burst's story
        self._names = activity.corpus.spellings
        self._is_hashtag = self._names.str.starts_with("#").to_numpy()

    def __call__(self, posts: Ints, since: int, until: int) -> Portrait:
        """Portray a burst's posts, in which each account's are together. Ask in order of time."""
        activity, corpus = self._activity, self._corpus
        words, n_posts, _, support = activity.tally(posts)
        mass = max(1, activity.mass(posts))
        shared = support >= min(2, support.max(initial=0))
        words, n_posts, support = words[shared], n_posts[shared], support[shared]
        first, last = activity.bins.nearest(since), activity.bins.nearest(until - 1)
        # Halfway, in logarithms, between what sets these posts apart and what rose in the stream.
        size = np.sqrt(mass * max(mass, activity.exposure[first : last + 1].sum()))
        usual = activity.usual_rates(words, first, last)
        rise = surprise(support, usual * size) + 1e-3 * surprise(support, usual * mass)
        order = np.argsort(-(rise + 1e-9 * support), kind="stable")
        best, tags = order[:N_WORDS], order[self._is_hashtag[words[order]]][:N_HASHTAGS]
        names = [self._names[word] for word in words[np.append(best, tags)].tolist()]
        examples = self.examples(posts, words[best])

        account = corpus.account[posts]
        accounts, written = np.unique(account[account >= 0], return_counts=True)
        loudest = np.argsort(-written, kind="stable")[:N_VOICES]
        rises = support / (usual * activity.exposure[first : last + 1].sum() + 1e-9)
        clear = self._naming(posts, words[best], np.log(np.maximum(rises[best], 1)))
        self.clear[clear] = True
        return Portrait(
            len(posts),
            len(accounts) or None,
            " ".join(names[: len(best)]),
            " ".join(name[1:] for name in names[len(best) :]),
            " ".join(map(str, n_posts[tags])),
            written.max() / len(posts) if len(accounts) else None,
            1 - len(np.unique(corpus.text[posts[~corpus.is_repost[posts]]])) / len(posts),
            int(clear[corpus.time[clear].argmin()]),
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

    def _naming(self, posts: Ints, words: Ints, log_rises: Floats) -> Ints:
        """Return the posts that name the story, and do not just share its manner of speaking.

        They hold one of the words that rose most, and over half the evidence of a typical post.
        """
        ends, columns, _ = self._activity.holdings(posts, words)
        rows = np.repeat(np.arange(len(posts)), np.diff(ends))
        evidence = np.bincount(rows, log_rises[columns], len(posts))
        # Words that most of its posts lack, such as a hashtag, do not set the bar.
        common = np.bincount(columns, minlength=len(words)) >= 0.2 * len(posts)
        striking = log_rises >= 0.6 * log_rises.max(where=common, initial=0)
        named = np.bincount(rows, striking[columns], len(posts)) > 0
        if not named.any():
            return posts
        return posts[named & (evidence >= 0.5 * np.median(evidence))]

    def _tokens(self, post: int) -> list[int]:
        corpus, text = self._corpus, self._corpus.text[post]
        tokens: list[int] = corpus.words[corpus.offsets[text] : corpus.offsets[text + 1]].tolist()
        return tokens
