"""The tasks that read and cut posts. They change nothing, so a cluster may repeat them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints
from wadai.core.parquet import scan
from wadai.text.cleaning import content
from wadai.text.pieces import GIVEN, OPAQUE, Pieces, piece_table
from wadai.text.tokenizer import MeanText, Tokenizer
from wadai.text.tokens import Tokens, encode, offsets_of

_TOKENS = pl.List(pl.String)


class Scan(NamedTuple):
    texts: pl.DataFrame  # the `content` of each `text`, with its `hashtags` and `tokens`
    fingerprints: Ints  # the same for posts that are copies of each other
    time: Ints
    is_repost: Bools
    users: pl.Series  # distinct names, by first appearance
    user: Ints  # each post's place in `users`, or −1
    mean_text: MeanText


class Slice(NamedTuple):
    part: Path
    rows: Ints  # ascending


def scan_part(tokenizer: Tokenizer, part: Path) -> Scan:
    """Return all that the corpus needs of a part's posts, but for their words."""
    posts = _read(part, "time", "user", "is_repost").collect()
    if not posts["tokens"].count():
        tokenizer.check_languages(posts["text"])
    users, places = encode(posts["user"].drop_nulls())
    user = np.full(len(posts), -1, np.int32)
    user[posts["user"].is_not_null().to_numpy()] = places
    texts = posts.select(content(posts["text"]), "hashtags", "tokens")
    keys = texts.with_columns(pl.col("text").str.replace_all("  +", " "))
    return Scan(
        texts=texts,
        fingerprints=keys.hash_rows(seed=0).to_numpy(),
        time=posts["time"].dt.epoch("us").to_numpy(),
        is_repost=posts["is_repost"].fill_null(False).to_numpy(),
        users=users,
        user=user,
        mean_text=MeanText.of(posts["text"]),
    )


def cut_slice(tokenizer: Tokenizer, task: Slice, own_tokens: bool = True) -> Pieces:
    """Return the pieces of some of a part's posts."""
    first = int(task.rows[0])
    wanted = np.zeros(task.rows[-1] - first + 1, bool)
    wanted[task.rows - first] = True
    posts = _read(task.part).slice(first, len(wanted)).collect().filter(wanted)
    return cut_posts(tokenizer, posts if own_tokens else posts.drop("tokens")).compact()


def cut_scanned(tokenizer: Tokenizer, texts: pl.DataFrame) -> Tokens:
    """Return the pieces of some rows of a scan's `texts`, each as one string."""
    return _cut_contents(tokenizer, texts).packed()


def cut_posts(tokenizer: Tokenizer, posts: pl.DataFrame) -> Pieces:
    """Return each post's pieces, or its own `tokens`, and then its `hashtags` once each."""
    return _cut_contents(tokenizer, posts.with_columns(text=content(posts["text"])))


def _cut_contents(tokenizer: Tokenizer, posts: pl.DataFrame) -> Pieces:
    tokens = posts.get_column("tokens", default=pl.Series(dtype=_TOKENS).clear(len(posts)))
    has_tokens = tokens.is_not_null()
    pieces = tokenizer.cut(posts["text"].set(has_tokens, ""))
    # The column decides on hashtags, as it may know of more.
    pieces = pieces.with_columns(word=pl.when(~pl.col("word").str.starts_with("#")).then("word"))

    given = _given(tokens)
    tags = _given(posts["hashtags"])
    given = given.append(tags.respell("#" + tags.strings))
    given = given.respell(given.strings.str.strip_chars().str.replace_all(r"\s+", "_"))
    given = given.without(given.matches("^#?$"))
    is_tag = given.matches("^#")
    pairs = given.rows().astype(np.int64) * len(given.strings) + given.ids
    given = given.keep(~is_tag[given.ids] | pl.Series(pairs).is_first_distinct().to_numpy())
    table = piece_table(given.strings, given.strings, np.where(is_tag, 0, GIVEN | OPAQUE))
    pieces = pieces.append(Pieces(table, given.offsets, given.ids))
    return pieces.marked_opaque(has_tokens.to_numpy())


def _given(lists: pl.Series) -> Tokens:
    """Encode a column that may have nulls: a null list is empty, and a null string blank."""
    strings, ids = encode(lists.explode(empty_as_null=False, keep_nulls=False).fill_null(""))
    return Tokens(strings, offsets_of(lists.list.len().fill_null(0).to_numpy()), ids)


def _read(part: Path, *columns: str) -> pl.LazyFrame:
    posts = scan(part)
    if "tokens" not in posts.collect_schema():
        posts = posts.with_columns(tokens=pl.lit(None, _TOKENS))
    return posts.select("text", pl.col("hashtags").fill_null([]), "tokens", *columns)
