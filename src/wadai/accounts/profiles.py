"""Each account as one document: the words of its posts, and its bio."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from wadai.accounts.keywords import plain
from wadai.accounts.names import account_key
from wadai.accounts.stored import StoredPosts
from wadai.core import progress
from wadai.core.arrays import Bools, Floats, Ints, Sparse
from wadai.core.errors import WadaiError
from wadai.core.matrices import canonical
from wadai.core.parquet import scan
from wadai.core.workers import Workers
from wadai.models.counts import count_tokens
from wadai.text.corpus import Corpus
from wadai.text.entities import URL
from wadai.text.tokenizer import Tokenizer
from wadai.text.tokens import take_rows

MOST_WORDS = 100_000
AUTOMATED_URL_SHARE = 0.38  # the published filter
TEXTS_PER_TASK = 100_000

# How an account posts tells a feed from a person, or a shop from a customer, whatever the subject.
_TEXT = pl.col("text")
HABITS = {
    "reposts": pl.col("is_repost"),
    "links": _TEXT.str.contains("://", literal=True),
    "mentions": _TEXT.str.contains("@", literal=True),
    "replies": _TEXT.str.starts_with("@") | pl.col("reply_to").is_not_null(),
    "hashtags": pl.col("hashtags").list.len() > 0,
}


@dataclass(frozen=True)
class Profiles:
    """One row for each account that has posts or a bio, in order of name."""

    names: pl.Series
    bios: pl.Series  # in the spelling of keywords; empty if there is none
    bio_tokens: pl.Series
    texts: Sparse  # accounts × distinct texts: a text counts once, however often it was posted
    habits: Floats  # the share of its posts that show each of HABITS, and that repeat a text
    n_automated: int  # accounts that were dropped

    @property
    def n_texts(self) -> Ints:
        return np.asarray(np.diff(self.texts.indptr))

    @property
    def has_bio(self) -> Bools:
        return (self.bios.str.strip_chars() != "").to_numpy()


def build_profiles(
    corpus: Corpus,
    parts: Sequence[Path],
    users: pl.DataFrame | None,
    tokenizer: Tokenizer,
    drop_automated: bool = False,
) -> Profiles:
    """Gather the accounts of `corpus`. A bio in `users` goes before the latest one in `parts`."""
    posts = scan(list(parts))
    posters = corpus.accounts.to_frame("user").with_columns(key=account_key(pl.col("user")))
    if posters.is_empty():
        raise WadaiError("The posts name no accounts; name their column with --user-column.")
    table = _with_bios(posters, posts, users)
    row = posters.join(table.with_row_index(), on="key", maintain_order="left")["index"].to_numpy()

    known = (corpus.account >= 0) & (np.diff(corpus.offsets) > 0)[corpus.text]
    places = row.astype(np.int32)[corpus.account[known]], corpus.text[known]
    texts = sparse.csr_array(
        (np.ones(known.sum(), np.float32), places), (len(table), corpus.n_texts)
    )
    repeats = 1 - np.diff(texts.indptr) / np.maximum(texts.sum(axis=1), 1)
    texts.data[:] = 1
    shown = StoredPosts(parts, Workers(1)).select(
        *(h.fill_null(False).alias(n) for n, h in HABITS.items())
    )
    author = np.append(row + 1, 0).astype(np.int64)[corpus.account]
    written, *counts = (np.bincount(author, w, len(table) + 1)[1:] for w in (None, *shown))
    habits = np.column_stack([*(count / np.maximum(written, 1) for count in counts), repeats])
    n_accounts = len(table)
    if drop_automated:
        kept = ~_automated(posts, table["key"])
        if not texts[kept].nnz:
            raise WadaiError(
                "The filter for automated accounts drops every account, as all post many links; "
                "leave out --drop-automated."
            )
        table, texts, habits = table.filter(kept), texts[kept], habits[kept]
    bios = table["bio"]
    tokens = Tokenizer(**tokenizer.settings, n_jobs=1)(bios)  # within any limit on cores
    return Profiles(table["user"], plain(bios), tokens, texts, habits, n_accounts - len(table))


def count_post_words(texts: Sparse, corpus: Corpus, workers: Workers) -> tuple[Sparse, pl.Series]:
    """Add up each account's texts; keep the words, in sorted order, that accounts share."""
    width = len(corpus.vocabulary)

    def add_up(rows: tuple[int, int]) -> Sparse:
        own = texts[rows[0] : rows[1]]
        offsets, words = take_rows(corpus.offsets, corpus.words, own.indices)
        cells = np.ones(len(words), np.float32), words, offsets.astype(np.int32)
        places = own.data, np.arange(own.nnz, dtype=np.int32), own.indptr.astype(np.int32)
        by_account = sparse.csr_array(places, shape=(own.shape[0], own.nnz))
        return by_account @ sparse.csr_array(cells, shape=(own.nnz, width))

    starts = np.unique(texts.indptr[:-1] // TEXTS_PER_TASK, return_index=True)[1][1:]
    blocks, users = [], np.zeros(width, np.int64)
    with progress.task("Gathering accounts", len(starts) + 1) as advance:
        for block in workers.here.map(add_up, pairwise([0, *starts, texts.shape[0]])):
            blocks.append(block)
            users += np.bincount(block.indices, minlength=width)
            advance(1)
    kept = (
        pl.DataFrame({"word": corpus.vocabulary, "users": users})
        .with_row_index()
        .filter(pl.col("users") >= 2)
        .top_k(MOST_WORDS, by=["users", "word"])
        .sort("word")
    )
    columns = kept["index"].to_numpy()
    narrowed = workers.here.map(
        lambda block: block[:, columns].sorted_indices(),
        (blocks.pop(0) for _ in range(len(blocks))),
    )
    return canonical(sparse.vstack(list(narrowed), format="csr")), kept["word"]


def count_bio_words(tokens: pl.Series) -> tuple[Sparse, pl.Series]:
    """Return which bios have which words, and those words: the ones that bios share."""
    words = tokens.list.unique()
    uses = words.explode().drop_nulls().alias("word").value_counts()
    vocabulary = uses.filter(pl.col("count") >= 2)["word"].sort()
    return count_tokens(words, vocabulary.to_list()), vocabulary


def _with_bios(
    posters: pl.DataFrame, posts: pl.LazyFrame, users: pl.DataFrame | None
) -> pl.DataFrame:
    """Return `key`, `user` and `bio` of every account, sorted by key."""
    key, written = account_key(pl.col("user")).alias("key"), pl.col("bio").str.strip_chars() != ""
    bios = (
        posts.filter(written)
        .group_by("user", "bio")
        .agg(pl.max("time"))
        .sort("time", "bio", descending=True, nulls_last=True)
        .select("user", "bio")
        .collect(engine="streaming")
    )
    if users is not None and "bio" in users.columns:
        bios = pl.concat([users.select("user", "bio").cast(pl.String).filter(written), bios])
    bios = bios.with_columns(key).drop_nulls("key").unique("key", keep="first")
    if bios.is_empty():
        raise WadaiError(
            "No account has a bio, and attributes are learnt from bios; "
            "give --users a file with the columns user and bio."
        )
    if not bios["key"].is_in(posters["key"].implode()).any():
        raise WadaiError(
            f"No account with a bio, such as {bios['user'].min()!r}, is among the authors of the "
            f"posts, such as {posters['user'][0]!r}; use the same kind of name or id in both."
        )
    return (
        posters.group_by("key")
        .agg(pl.min("user"))
        .join(bios, on="key", how="full", coalesce=True)
        .select("key", pl.coalesce("user", "user_right"), "bio")
        .sort("key")
    )


def _automated(posts: pl.LazyFrame, keys: pl.Series) -> Bools:
    linked = pl.col("text").str.contains(URL).fill_null(False)
    shares = posts.group_by(key=account_key(pl.col("user"))).agg(share=linked.mean())
    linkers = shares.filter(pl.col("share") > AUTOMATED_URL_SHARE).collect(engine="streaming")
    return keys.is_in(linkers["key"].implode()).to_numpy()
