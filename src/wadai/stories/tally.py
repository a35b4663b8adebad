"""Counting words over any set of posts, by posts and by distinct accounts."""

from typing import NamedTuple

import numpy as np

from wadai.core.arrays import Floats, Ints
from wadai.core.kernels import kernel
from wadai.text.corpus import Corpus


class Tally(NamedTuple):
    words: Ints
    posts: Ints  # how many of the posts hold each word
    mass: Floats  # those posts' weights, added up
    support: Floats  # the same, but an account counts once; a post of no known account is its own


class Tallier:
    """Counts in time that follows the posts, not the vocabulary. One thread uses one."""

    def __init__(self, corpus: Corpus) -> None:
        self._arrays = corpus.text, corpus.account, corpus.offsets, corpus.words
        self._places = np.full(len(corpus.vocabulary), -1, np.int32)
        self._found = np.empty((len(corpus.vocabulary), 4), np.int32)
        self._sums = np.empty((len(corpus.vocabulary), 3))

    def __call__(self, posts: Ints, weights: Floats) -> Tally:
        """Count the words of `posts`, in which each account's posts are together."""
        found, sums = self._found, self._sums
        n = _tally(np.array(posts, np.int32), weights, *self._arrays, self._places, found, sums)
        return Tally(*found[:n, :2].T.copy(), *sums[:n, :2].T.copy())

    def holdings(self, posts: Ints, words: Ints) -> tuple[Ints, Ints, Ints]:
        """Return, as CSR offsets and columns, which of `words` each post holds; and its length."""
        text, _, offsets, tokens = self._arrays
        texts = text[posts]
        lengths = offsets[texts + 1] - offsets[texts]
        ends, columns = np.zeros(len(posts) + 1, np.int64), np.empty(lengths.sum(), np.int32)
        self._places[words] = np.arange(len(words))
        _holdings(texts, offsets, tokens, self._places, np.full(len(words), -1), ends, columns)
        self._places[words] = -1
        return ends, columns[: ends[-1]], lengths


def group_posts(groups: Ints, account: Ints, n_groups: int) -> tuple[Ints, Ints]:
    """Return the posts whose group is not −1, by group and then account, and each group's start."""
    order = np.arange(len(groups), dtype=np.int32)[groups >= 0]
    for keys in (account, groups):
        starts, grouped = np.zeros(max(n_groups, int(keys.max()) + 1) + 3, np.int64), order.copy()
        _counting_sort(order, np.array(keys, np.int32), starts, grouped)
        order = grouped
    return order, starts[1 : n_groups + 2]


@kernel
def _counting_sort(items: Ints, keys: Ints, starts: Ints, out: Ints) -> None:
    """Sort `items` stably by `keys[item]`, from −1 up. Key k then begins at `starts[k + 1]`."""
    for item in items:
        starts[keys[item] + 3] += 1
    for i in range(1, starts.size):
        starts[i] += starts[i - 1]
    for item in items:
        out[starts[keys[item] + 2]] = item
        starts[keys[item] + 2] += 1


@kernel
def _tally(
    posts: Ints,
    weights: Floats,
    text: Ints,
    account: Ints,
    offsets: Ints,
    words: Ints,
    places: Ints,
    found: Ints,
    sums: Floats,
) -> int:
    """Fill a row of `found` and of `sums` for each word. `places`, its row, is −1 before and after.

    found: the word, its posts, the last post, the last author.
    sums: its mass, its support, the heaviest post of the last author.
    """
    n_found = 0
    for i in range(posts.size):
        post, weight = posts[i], np.float64(weights[i])
        author = account[post] if account[post] >= 0 else -2 - post
        for word in words[offsets[text[post]] : offsets[text[post] + 1]]:
            row = places[word]
            if row < 0:
                row = places[word] = n_found
                found[row, 0], found[row, 1], found[row, 2], found[row, 3] = word, 0, -1, -1
                sums[row, 0] = sums[row, 1] = 0
                n_found += 1
            if found[row, 2] != post:
                counted = sums[row, 2] if found[row, 3] == author else 0.0
                sums[row, 0] += weight
                sums[row, 1] += max(weight - counted, 0.0)
                sums[row, 2] = max(weight, counted)
                found[row, 1], found[row, 2], found[row, 3] = found[row, 1] + 1, post, author
    for row in range(n_found):
        places[found[row, 0]] = -1
    return n_found


@kernel
def _holdings(
    texts: Ints, offsets: Ints, words: Ints, places: Ints, last_row: Ints, ends: Ints, columns: Ints
) -> None:
    end = 0
    for row in range(texts.size):
        for word in words[offsets[texts[row]] : offsets[texts[row] + 1]]:
            column = places[word]
            if column >= 0 and last_row[column] != row:
                last_row[column], columns[end] = row, column
                end += 1
        ends[row + 1] = end


@kernel
def add_rows(rows: Ints, weights: Floats, ends: Ints, columns: Ints, out: Floats) -> None:
    """Add each of `weights` to `out`, at the columns that its row of a CSR pattern lists."""
    for i in range(rows.size):
        for column in columns[ends[rows[i]] : ends[rows[i] + 1]]:
            out[column] += weights[i]
