"""The tasks that read and cut posts. They change nothing, so a cluster may repeat them."""

from dataclasses import dataclass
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


@dataclass(frozen=True)
class Slice:
    """Some of a part's posts."""

    part: Path
    rows: Ints  # ascending
    held: pl.DataFrame | None = None  # the whole part's `contents`, if they have been read

    def contents(self) -> pl.DataFrame:
        """Return the `content` of each post's `text`, with its `hashtags` and `tokens`."""
        first = int(self.rows[0])
        wanted = np.bincount(self.rows - first) > 0
        if self.held is not None:
            return self.held.slice(first, len(wanted)).filter(wanted)
        return _with_content(_read(self.part).slice(first, len(wanted)).collect().filter(wanted))

    def __reduce__(self) -> tuple[object, ...]:
        # Another process reads the texts again, which is quicker than sending them.
        return Slice, (self.part, self.rows)


class Scan(NamedTuple):
    whole: Slice
    fingerprints: Ints  # the same for posts that are copies of each other
    time: Ints
    is_repost: Bools
    users: pl.Series  # distinct names, by first appearance
    user: Ints  # each post's place in `users`, or −1
    mean_text: MeanText


def scan_part(tokenizer: Tokenizer, part: Path) -> Scan:
    """Return all that the corpus needs of a part's posts, but for their words."""
    posts = _read(part, "time", "user", "is_repost").collect()
    if not posts["tokens"].count():
        tokenizer.check_languages(posts["text"])
    users, places = encode(posts["user"].drop_nulls())
    user = np.full(len(posts), -1, np.int32)
    user[posts["user"].is_not_null().to_numpy()] = places
    texts = _with_content(posts.select("text", "hashtags", "tokens"))
    keys = texts.with_columns(pl.col("text").str.replace_all("  +", " "))
    return Scan(
        whole=Slice(part, np.arange(len(posts), dtype=np.int32), texts),
        fingerprints=keys.hash_rows(seed=0).to_numpy(),
        time=posts["time"].dt.epoch("us").to_numpy(),
        is_repost=posts["is_repost"].fill_null(False).to_numpy(),
        users=users,
        user=user,
        mean_text=MeanText.of(posts["text"]),
    )


def cut_slice(tokenizer: Tokenizer, task: Slice, own_tokens: bool = True) -> Pieces:
    """Return the pieces of some of a part's posts."""
    posts = task.contents()
    return _cut_contents(tokenizer, posts if own_tokens else posts.drop("tokens")).compact()


def cut_packed(tokenizer: Tokenizer, task: Slice) -> Tokens:
    """As `cut_slice`, with each piece as one string."""
    return _cut_contents(tokenizer, task.contents()).packed()


def cut_posts(tokenizer: Tokenizer, posts: pl.DataFrame) -> Pieces:
    """Return each post's pieces, or its own `tokens`, and then its `hashtags` once each."""
    return _cut_contents(tokenizer, _with_content(posts))


def _with_content(posts: pl.DataFrame) -> pl.DataFrame:
    return posts.with_columns(text=content(posts["text"]))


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
