"""Hashtag pools: from a corpus to SparseLDA's documents, and from its topics to volumes.

pools = pool_posts(corpus, bins)
words = pool_vocabulary(corpus, pools)
counts = pool_counts(corpus, pools, words)
model = SparseLDA(pools.default_topics()).fit(counts)
assigned = assign_pools(model, corpus, pools, words, counts)
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl
from scipy import sparse

from wadai.core import progress
from wadai.core.arrays import Bools, Floats, Ints, Sparse
from wadai.core.errors import WadaiError
from wadai.core.matrices import even_spans
from wadai.core.workers import Workers
from wadai.models.lda.chain import whole_counts
from wadai.models.lda.start import largest_in_rows
from wadai.models.lda.topics import DirichletTopics
from wadai.text.corpus import Corpus
from wadai.text.tokens import take_rows

Counting = Literal["shared", "full"]

# The default min_posts is the first of these that pools nearly as many posts as the last.
MIN_POSTS_CHOICES = (10, 5, 3)
NEARLY_AS_MANY = 0.8
FEWEST_POOLS = 4
SMALLEST_POOLED_SHARE = 0.01
MOST_TOPICS = 10_000
MOST_WORDS = 200_000
CANDIDATE_TOPICS = 32  # a post's topic is among this many of each of its pools
# Volumes are in posts, so more words than this for each would add only time.
ENOUGH_WORDS_A_POST = 25
WORDS_A_CHUNK = 2_000_000


@dataclass
class Pools:
    """One pool for each hashtag and time bin with enough posts, in order of bin and hashtag."""

    hashtags: Ints  # each pool's word id
    bins: Ints  # each pool's bin
    posts: Floats  # each pool's N_ht, under the chosen counting
    members: Sparse  # posts × pools, boolean
    unpooled: Ints  # for each bin, its posts outside every pool
    min_posts: int

    def __len__(self) -> int:
        return len(self.hashtags)

    @property
    def n_pooled(self) -> int:
        return int(np.count_nonzero(np.diff(self.members.indptr)))

    def default_topics(self) -> int:
        """Return a topic for every four hashtags, as published, or one each if they are few."""
        n_hashtags = len(np.unique(self.hashtags))
        return int(np.clip(max(n_hashtags // 4, min(n_hashtags, 50)), 2, MOST_TOPICS))


@dataclass
class PoolAssignment:
    topic: Ints  # each post's likeliest topic; −1 outside every pool
    weight: Floats  # the share of the post's words in that topic
    volumes: pl.DataFrame  # topic, bin, posts; topic −1 holds the unpooled posts
    hashtags: pl.DataFrame  # topic, bin, hashtag, posts: the terms of each volume


def pool_posts(
    corpus: Corpus, bins: Ints, *, min_posts: int | None = None, counting: Counting = "shared"
) -> Pools:
    """Return `find_pools`, having checked that they are enough to fit topics to."""
    pools = find_pools(corpus, bins, min_posts=min_posts, counting=counting)
    n_posts = pools.n_pooled + int(pools.unpooled.sum())
    if len(pools) < FEWEST_POOLS or pools.n_pooled < SMALLEST_POOLED_SHARE * n_posts:
        raise WadaiError(
            f"There are too few hashtags for hashtag-lda ({pools.n_pooled:,} of {n_posts:,} posts "
            f"fall in {len(pools):,} pools of {pools.min_posts} posts or more); use the default "
            "model, --model btm."
        )
    return pools


def find_pools(
    corpus: Corpus, bins: Ints, *, min_posts: int | None = None, counting: Counting = "shared"
) -> Pools:
    """Pool the posts by hashtag and bin. `bins` has each post's bin, or −1 to leave it out.

    A pool needs `min_posts` posts with a word that is not a hashtag. With "shared" counting, a
    post in several pools is split between them; with "full", as published, each counts it whole.
    """
    if counting not in ("shared", "full"):
        raise WadaiError(f"Hashtag counting must be 'shared' or 'full', not {counting!r}.")
    if min_posts is not None and min_posts < 1:
        raise WadaiError(f"A pool needs at least one post, not {min_posts}; raise the minimum.")
    n_words = len(corpus.vocabulary)
    posts, cells, usable = _hashtag_cells(corpus, bins)
    found, sizes = np.unique(cells[usable], return_counts=True)
    if min_posts is None:
        reach = NEARLY_AS_MANY * sizes[sizes >= MIN_POSTS_CHOICES[-1]].sum()
        min_posts = next(n for n in MIN_POSTS_CHOICES if sizes[sizes >= n].sum() >= reach)
    found = found[sizes >= min_posts]

    pool = np.searchsorted(found, cells).astype(np.int32)
    inside = np.append(found, -1)[pool] == cells
    posts, pool = posts[inside], pool[inside]
    members = sparse.csr_array((inside[inside], (posts, pool)), shape=(len(bins), len(found)))
    n_pools_of_post = np.diff(members.indptr)
    shares = 1 / n_pools_of_post[posts] if counting == "shared" else None
    pool_bins, hashtags = np.divmod(found, n_words)
    return Pools(
        hashtags=hashtags.astype(np.int32),
        bins=pool_bins.astype(np.int32),
        posts=np.bincount(pool, shares, len(found)).astype(np.float64),
        members=members,
        unpooled=np.bincount(bins[(n_pools_of_post == 0) & (bins >= 0)]),
        min_posts=min_posts,
    )


def pool_vocabulary(corpus: Corpus, pools: Pools, known: Ints | None = None) -> Ints:
    """Return the word id of each column of the model: the `known` ones, then any new ones.

    The pools' hashtags are kept, and the commonest words that the distinct pooled texts use twice.
    """
    known = np.empty(0, np.int32) if known is None else known
    pooled = np.zeros(corpus.n_texts, bool)
    pooled[corpus.text[np.diff(pools.members.indptr) > 0]] = True
    uses = np.zeros(len(corpus.vocabulary), np.int64)
    for texts in _chunks(corpus, np.flatnonzero(pooled)):
        uses += np.bincount(take_rows(corpus.offsets, corpus.words, texts)[1], minlength=len(uses))
    commonest = np.argsort(-uses, kind="stable")[:MOST_WORDS]
    wanted = np.union1d(commonest[uses[commonest] > 1], pools.hashtags)
    return np.concatenate([known, np.setdiff1d(wanted, known)]).astype(np.int32)


def pool_counts(
    corpus: Corpus, pools: Pools, words: Ints, *, repeats: Literal["once", "all"] = "once"
) -> Sparse:
    """Return pools × `words` counts. A repeated text counts once in a pool; "all" is published."""
    columns, by_pool = _columns(corpus, words), pools.members.tocsc()
    parts = [sparse.csr_array((0, len(words)), dtype=np.float32)]
    for first, end in (
        even_spans(np.diff(by_pool.indptr), _chunk_size(corpus)) if len(pools) else ()
    ):
        members = by_pool[:, first:end]
        texts, places = np.unique(corpus.text[members.indices], return_inverse=True)
        ones = np.ones(len(places), np.float32)
        shape = end - first, len(texts)
        uses = sparse.csr_array((ones, places, members.indptr), shape=shape)
        uses.sum_duplicates()
        if repeats == "once":
            uses.data[:] = 1
        parts.append(_narrow(uses @ corpus.counts(texts, columns)))
    return sparse.vstack(parts, format="csr")


def assign_pools(
    model: DirichletTopics, corpus: Corpus, pools: Pools, words: Ints, counts: Sparse
) -> PoolAssignment:
    """Turn the pools' topics into volumes, Σ_h N_ht θ_htk, and give each pooled post a topic."""
    no_shares = sparse.csr_array((0, model.n_topics), dtype=np.float32)
    if model.max_length:
        counts = whole_counts(counts, np.ceil(ENOUGH_WORDS_A_POST * np.maximum(pools.posts, 10)))
    shares = model.topic_shares(counts) if len(pools) else no_shares
    topic, weight = _post_topics(model, corpus, pools, words, shares)
    cells = shares.tocoo()
    hashtags = pl.DataFrame(
        {
            "topic": cells.col.astype(np.int32),
            "bin": pools.bins[cells.row],
            "hashtag": corpus.vocabulary.gather(pools.hashtags[cells.row]),
            "posts": (pools.posts / shares.astype(np.float64).sum(axis=1))[cells.row] * cells.data,
        }
    )
    # SciPy sums in one order, where a table's group_by would vary with the number of threads.
    outside = np.flatnonzero(pools.unpooled)
    places = np.append(cells.col + 1, np.zeros_like(outside)), np.append(hashtags["bin"], outside)
    shape = model.n_topics + 1, places[1].max(initial=0) + 1
    terms = np.append(hashtags["posts"], pools.unpooled[outside])
    sums = sparse.csr_array((terms, places), shape=shape).tocoo()
    volumes = pl.DataFrame(
        {
            "topic": sums.row.astype(np.int32) - 1,
            "bin": sums.col.astype(np.int32),
            "posts": sums.data,
        }
    )
    return PoolAssignment(topic, weight, volumes, hashtags)


def topics_by_hashtag(corpus: Corpus, bins: Ints, terms: pl.DataFrame) -> Ints:
    """Return the main topic of one of each post's hashtags, or −1. `terms` is `hashtags` above."""
    main = (
        terms.group_by("hashtag", "topic")
        .agg(pl.col("posts").cast(pl.Float64).round(3).sum().round(3))
        .sort("posts", "topic")
        .unique("hashtag", keep="last")
    )
    names = "#" + main["hashtag"].str.strip_prefix("#")
    of_word = corpus.vocabulary.replace_strict(names, main["topic"], default=-1).to_numpy()
    posts, cells, _ = _hashtag_cells(corpus, bins)
    topic = np.full(len(bins), -1, np.int32)
    np.maximum.at(topic, posts, of_word[cells % len(of_word)].astype(np.int32))
    return topic


def _post_topics(
    model: DirichletTopics, corpus: Corpus, pools: Pools, words: Ints, shares: Sparse
) -> tuple[Ints, Floats]:
    topic = np.full(pools.members.shape[0], -1, np.int32)
    weight = np.zeros(len(topic), np.float32)
    pooled = np.flatnonzero(np.diff(pools.members.indptr))
    columns, candidates = _columns(corpus, words), largest_in_rows(shares, CANDIDATE_TOPICS)
    share_words = model.word_sharer()

    def assign(posts: Ints) -> int:
        counts = corpus.counts(corpus.text[posts], columns)
        by_topic = share_words(counts, pools.members[posts] @ candidates)
        sizes, starts = np.diff(by_topic.indptr), by_topic.indptr[:-1]
        most = np.maximum.reduceat(by_topic.data, starts)
        best = np.where(by_topic.data == np.repeat(most, sizes), by_topic.indices, model.n_topics)
        topic[posts] = np.minimum.reduceat(best, starts)
        weight[posts] = most / np.add.reduceat(by_topic.data, starts)
        return len(posts)

    with Workers(model.n_jobs) as workers, progress.task("Assigning posts", len(pooled)) as advance:
        for done in workers.map(assign, _chunks(corpus, pooled)):
            advance(done)
    return topic, weight


def _hashtag_cells(corpus: Corpus, bins: Ints) -> tuple[Ints, Ints, Bools]:
    """Return, for each hashtag of each post: the post, bin × W + word, and if it is usable."""
    is_hashtag, n_words = corpus.vocabulary.str.starts_with("#").to_numpy(), len(corpus.vocabulary)
    parts = [(np.empty(0, np.int32), np.empty(0, np.int64), np.empty(0, bool))]
    for posts in _chunks(corpus, np.flatnonzero(bins >= 0).astype(np.int32)):
        offsets, words = take_rows(corpus.offsets, corpus.words, corpus.text[posts])
        rows = np.repeat(np.arange(len(posts), dtype=np.int32), np.diff(offsets))
        tagged = is_hashtag[words]
        usable = np.bincount(rows[~tagged], minlength=len(posts)) > 0
        shape = len(posts), n_words  # a matrix holds a hashtag once, however often it is written
        tags = sparse.csr_array(
            (tagged[tagged], (rows[tagged], words[tagged])), shape=shape
        ).tocoo()
        cells = bins[posts[tags.row]].astype(np.int64) * n_words + tags.col
        parts.append((posts[tags.row], cells, usable[tags.row]))
    posts, cells, usable = map(np.concatenate, zip(*parts, strict=True))
    return posts, cells, usable


def _chunk_size(corpus: Corpus) -> int:
    """Return how many posts have about WORDS_A_CHUNK words, counting ten more for each."""
    return max(1, int(WORDS_A_CHUNK / (10 + len(corpus.words) / len(corpus.offsets))))


def _chunks(corpus: Corpus, rows: Ints) -> Iterator[Ints]:
    size = _chunk_size(corpus)
    return (rows[first : first + size] for first in range(0, len(rows), size))


def _columns(corpus: Corpus, words: Ints) -> Ints:
    """Return each word's column in the model, or −1."""
    columns = np.full(len(corpus.vocabulary), -1, np.int32)
    columns[words] = np.arange(len(words))
    return columns


def _narrow(matrix: Sparse) -> Sparse:
    """Return the matrix with 32-bit columns, which saves a third of its memory."""
    parts = matrix.data, matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return sparse.csr_array(parts, shape=matrix.shape)
