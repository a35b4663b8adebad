"""What remains of deleted posts and accounts: hashes, by which they are kept out."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np
import polars as pl
from xxhash import xxh3_64_intdigest

from wadai.core.arrays import Array, Bools, distinct
from wadai.read.identity import ACCOUNT, CONTENT, ORIGIN
from wadai.read.log import DELETED, EDITED

_KEYS = {"id": pl.col("id"), "account": ACCOUNT, "origin": ORIGIN, "content": CONTENT}
_OPENINGS = (30, 60, 100)  # characters; a repost that was cut is known by the longest that it has
_SCHEMA = pl.Schema({"kind": pl.String, "reason": pl.String, "hash": pl.UInt64})


class Deletions:
    """Sets of hashes, by what was hashed and why. They are stored, so the keys must not change."""

    def __init__(self) -> None:
        self._hashes: dict[tuple[str, str], list[Array]] = {}

    @classmethod
    def of(cls, table: pl.DataFrame) -> Self:
        deletions = cls()
        for (kind, reason), rows in table.group_by("kind", "reason", maintain_order=True):
            deletions._hashes[kind, reason] = [rows["hash"].to_numpy()]
        return deletions

    def table(self) -> pl.DataFrame:
        tables = (
            pl.select(kind=pl.lit(kind), reason=pl.lit(reason), hash=pl.Series(hashes))
            for kind, reason, hashes in self._sets()
        )
        return pl.concat([_SCHEMA.to_frame(), *tables])

    def __bool__(self) -> bool:
        return bool(self._hashes)

    def update(self, other: Self) -> None:
        for key, hashes in other._hashes.items():
            self._hashes.setdefault(key, []).extend(hashes)

    def add_ids(self, ids: Iterable[str], reason: str = DELETED) -> None:
        self._add("id", pl.Series(list(ids), dtype=pl.String), reason)

    def add_accounts(self, names: Iterable[str]) -> None:
        self._add("account", _accounts(pl.Series(list(names), dtype=pl.String)), DELETED)

    def add_posts(self, posts: pl.DataFrame, reason: str) -> None:
        """Keep these posts out under any id, and their reposts too unless they were only edited."""
        self._add("content", posts.select(CONTENT).to_series(), reason)
        if reason != EDITED:
            self._add("origin", posts.select(ORIGIN).to_series(), reason)
            self._add("link", posts["id"], DELETED)
            self.add_texts(posts.filter(~pl.col("is_repost"))["text"])

    def add_texts(self, texts: pl.Series) -> None:
        """Keep out the reposts of these texts."""
        self._add("text", text_keys(texts), DELETED)

    def has(self, kind: str) -> bool:
        return any(kind == own for own, _ in self._hashes)

    def find(self, posts: pl.DataFrame) -> Iterator[tuple[str, Bools]]:
        """Yield each reason, and the posts that it keeps out."""
        for kind, key in _KEYS.items():
            if self.has(kind):
                yield from self._find(kind, posts.select(key).to_series())

    def has_ids(self, ids: pl.Series) -> Bools:
        return self._has_any("id", ids)

    def has_links(self, ids: pl.Series) -> Bools:
        """Say which ids have been a deleted post's. An edited post may still be linked to."""
        gone = (mask for reason, mask in self._find("id", ids) if reason != EDITED)
        of_closed = self.has_accounts(ids.str.extract("^at://([^/]+)/"))  # as on Bluesky
        return np.asarray(np.any([self._has_any("link", ids), of_closed, *gone], axis=0))

    def has_accounts(self, names: pl.Series) -> Bools:
        return self._has_any("account", _accounts(names))

    def has_texts(self, keys: pl.Series) -> Bools:
        return self._has_any("text", keys)

    def _has_any(self, kind: str, keys: pl.Series) -> Bools:
        found = [np.zeros(len(keys), bool), *(mask for _, mask in self._find(kind, keys))]
        return np.asarray(np.any(found, axis=0))

    def _find(self, kind: str, keys: pl.Series) -> Iterator[tuple[str, Bools]]:
        if not self.has(kind):
            return
        hashes = _hash(keys.fill_null(""))
        for own, reason, ordered in self._sets():
            if own == kind:
                places = np.searchsorted(ordered, hashes).clip(max=len(ordered) - 1)
                yield reason, ordered[places] == hashes

    def _add(self, kind: str, keys: pl.Series, reason: str) -> None:
        if len(keys := keys.filter(keys != "")):
            self._hashes.setdefault((kind, reason), []).append(distinct(_hash(keys)))

    def _sets(self) -> Iterator[tuple[str, str, Array]]:
        for (kind, reason), hashes in sorted(self._hashes.items()):
            if hashes[1:]:
                hashes[:] = [distinct(np.concatenate(hashes))]
            yield kind, reason, hashes[0]


def text_keys(texts: pl.Series) -> pl.Series:
    """Return every `repost_keys` that a repost of these texts may have."""
    texts = texts.str.strip_chars()
    openings = (texts.filter(texts.str.len_chars() > n).str.head(n) + "…" for n in _OPENINGS)
    return pl.concat([texts, repost_keys(texts), *openings])


def repost_keys(texts: pl.Series) -> pl.Series:
    """Return each text or, if it was cut, its opening."""
    key = text = pl.first().str.strip_chars()
    is_cut = text.str.ends_with("…") | text.str.ends_with("...")
    for n in _OPENINGS:
        long_enough = text.str.strip_chars_end("…. ").str.len_chars() >= n
        key = pl.when(is_cut & long_enough).then(text.str.head(n) + "…").otherwise(key)
    return texts.to_frame().select(key).to_series()


def _accounts(names: pl.Series) -> pl.Series:
    return (
        names.str.strip_chars()
        .str.strip_chars_start("@＠")
        .to_frame("user")
        .select(ACCOUNT)["user"]
    )


def _hash(keys: pl.Series) -> Array:
    """Polars' own hash may change between its versions."""
    return np.fromiter(map(xxh3_64_intdigest, keys.cast(pl.Binary).to_list()), np.uint64, len(keys))
