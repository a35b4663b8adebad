"""The latest posts whole, and a sample of earlier ones: all that alerts are decided from.

Baselines are shares of the sayings, so a sample says what is usual as well as all would.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from wadai.core import parameters as finder
from wadai.core.arrays import Bools, Ints
from wadai.core.bins import DAY, as_times
from wadai.live import parameters
from wadai.read import identity
from wadai.stories.stream import Index
from wadai.text.cleaning import content
from wadai.text.kernels import frozen
from wadai.text.near_copies import LEAST_SHARED
from wadai.text.numbering import Numbering, number
from wadai.text.tasks import cut_posts
from wadai.text.tokenizer import Tokenizer
from wadai.text.tokens import Tokens, take_rows

DAYS = finder.HISTORY + 1  # with today
_HELD = pl.Schema(
    {
        "serial": pl.Int64,  # the post's number in the stream
        "clock": pl.Int64,  # its time or, if it came late, the stream's
        "local": pl.Int64,  # that on the local clock, which never runs back
        "key": pl.UInt64,  # by which a repeat is known
        "author": pl.UInt64,
        "wording": pl.UInt64,
        "is_saying": pl.Boolean,
        "is_reply": pl.Boolean,
    }
)
_WHOLE = pl.Schema(
    dict.fromkeys(("id", "user", "text", "url"), pl.String())
    | dict.fromkeys(("hashtags", "tokens"), pl.List(pl.String))
)


@dataclass(frozen=True)
class Recent:
    """The sayings in memory, by place. Those from `fresh` on have just come."""

    posts: pl.DataFrame  # the latest, whole, with the copies
    sayings: pl.DataFrame
    words: Tokens
    subjects: Tokens  # tracked queries and categories
    whole: int  # from this place on, no saying was left out
    fresh: int

    @cached_property
    def time(self) -> Ints:
        return self.sayings["clock"].to_numpy()

    @cached_property
    def serial(self) -> Ints:
        return self.sayings["serial"].to_numpy()

    @cached_property
    def author(self) -> Ints:
        """−1 where unknown, and until there have been enough accounts to judge by."""
        known = self.sayings["author"].is_not_null().to_numpy()
        author = np.full(len(known), -1, np.int32)
        author[known] = number(self.sayings["author"].drop_nulls().to_numpy().view(np.int64))[0]
        author[np.maximum.accumulate(author) + 1 < finder.LEAST_SUPPORT * finder.SEED_RATIO] = -1
        return author

    @cached_property
    def is_reply(self) -> Bools:
        return self.sayings["is_reply"].to_numpy()

    def index(self, tokens: Tokens) -> Index:
        n = len(self.time)
        cells = np.ones(len(tokens.ids), bool), tokens.ids, tokens.offsets.astype(np.int32)
        by_word = sparse.csr_array(cells, shape=(n, len(tokens.strings))).tocsc()
        return Index(
            *(np.arange(n, dtype=np.int32), self.author, np.ones(n, np.float32)),
            *(frozen(tokens.offsets, np.int64), frozen(tokens.ids, np.int32)),
            *(by_word.indptr.astype(np.int64), by_word.indices.astype(np.int32, copy=False)),
        )

    def read(self, places: Ints) -> pl.DataFrame:
        """Return the posts of some places from `whole` on."""
        return self.posts[np.searchsorted(self.posts["serial"].to_numpy(), self.serial[places])]


class Memory:
    def __init__(self, tokenizer: Tokenizer, subjects: pl.Series, tz: str) -> None:
        self._tokenizer, self._tz = tokenizer, tz
        self._sayings = _HELD.to_frame()
        self._posts = pl.DataFrame(schema=_HELD | _WHOLE)
        none = np.zeros(1, np.int64), np.zeros(0, np.int32)
        self._words, self._subjects = Tokens(subjects.clear(), *none), Tokens(subjects, *none)
        self._n_posts = self._local = 0
        self.clock: int | None = None

    def unseen(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Return the posts that have not come before, with their `key`."""
        keys = identity.keys(posts)["wording"]
        seen = self._posts["key"].filter(self._posts["key"].is_in(keys.implode()))
        is_new = keys.is_first_distinct() & ~keys.is_in(seen.implode())
        return posts.with_columns(key=keys).filter(is_new)

    def add(self, posts: pl.DataFrame, subjects: Bools) -> Recent:
        """Take `unseen` posts in order of `clock`, and subjects × posts: which they are about.

        If they are a sample, they bring their own `serial`.
        """
        self._make_room()
        words = words_of(self._tokenizer, posts)
        words = words.respell(self._tokenizer.merge(words.strings).fill_null(""))
        words = _each_once(words.without(words.matches("^$")))
        clock = posts["clock"].to_numpy().clip(self.clock or 0)
        local = as_times(clock, self._tz).dt.replace_time_zone(None).dt.epoch("us").to_numpy()
        serial = posts.get_column(
            "serial", default=pl.Series(np.arange(len(posts)) + self._n_posts)
        )
        new = pl.concat([_WHOLE.to_frame(), posts], how="diagonal").select(
            *_WHOLE,
            serial=serial,
            clock=clock,
            local=np.maximum.accumulate(local.clip(self._local)),
            key="key",
            author=pl.when(pl.col("user").is_not_null()).then(identity.ACCOUNT.hash()),
            wording=_wordings(posts["text"], words),
            is_reply=pl.col("reply_to").is_not_null() | pl.col("text").str.starts_with("@"),
        )
        new = new.with_columns(is_saying=self._count_as_sayings(new))
        new = new.select(self._posts.columns).cast(self._posts.schema)
        said, fresh = new["is_saying"].arg_true().to_numpy(), len(self._sayings)
        self.clock, self._local, last = new["clock", "local", "serial"].row(-1)
        self._n_posts = last + 1

        vocabulary, words = Numbering(self._words.strings), words.take(said).compact()
        ids = vocabulary.number(words.strings)[words.ids]
        self._words = _extended(self._words, vocabulary.names, words.offsets, ids)
        about = sparse.csr_array(subjects[:, said].T)
        self._subjects = _extended(
            self._subjects, self._subjects.strings, about.indptr, about.indices
        )
        self._posts = pl.concat([self._posts, new], rechunk=True)
        self._sayings = pl.concat([self._sayings, new[said].select(*_HELD)], rechunk=True)
        whole = self._sayings["serial"].search_sorted(self._posts["serial"][0])
        return Recent(self._posts, self._sayings, self._words, self._subjects, whole, fresh)

    def withdraw(self, ids: list[str], accounts: list[str]) -> None:
        """Let deleted posts count for nothing more. Of the sample, only words were kept."""
        closed = pl.DataFrame({"user": accounts}, {"user": pl.String}).select(identity.ACCOUNT)
        is_gone = pl.col("id").is_in(ids) | identity.ACCOUNT.is_in(closed["user"].implode())
        self.forget(self._posts.select(is_gone.fill_null(False)).to_series().to_numpy())

    @property
    def ids(self) -> pl.Series:
        return self._posts["id"]

    def forget(self, gone: Bools) -> None:
        """Drop some of the posts that `ids` lists."""
        if gone.any():
            serials = self._posts["serial"].filter(gone)
            self._posts = self._posts.filter(~gone)
            self._keep(~self._sayings["serial"].is_in(serials.implode()).to_numpy())

    def _count_as_sayings(self, new: pl.DataFrame) -> pl.Series:
        """Of a text's n copies in a day, √(n / n₀) count, which is what the finder weighs them."""
        said = pl.struct("wording", day=pl.col("local") // DAY).hash().alias("said")
        copies = self._posts.select(said)["said"].unique_counts().to_numpy()
        ordinary = np.quantile(copies, 1 - finder.RARE_COPIES, method="lower") if len(copies) else 1
        wanted = pl.col("wording").is_in(new["wording"].implode())
        both = pl.concat(some.select(said, "author") for some in (self._posts.filter(wanted), new))
        adds = pl.struct("said", "author").is_first_distinct() | pl.col("author").is_null()
        both = both.with_columns(adds=adds).with_columns(n=pl.col("adds").cum_sum().over("said"))
        weight = (pl.col("n") / max(ordinary, finder.LEAST_SUPPORT)).sqrt()
        counts = (pl.col("n") == 1) | ((weight > 1) & (weight == weight.floor()))
        return both.tail(len(new)).select(pl.col("adds") & counts).to_series()

    def _make_room(self) -> None:
        """Let go of what is too old or too much, a tenth at a time, as it all has to be copied."""
        clock, local, serial = (self._sayings[c].to_numpy() for c in ("clock", "local", "serial"))
        n_days = np.count_nonzero(np.diff(local // DAY))
        if len(self._posts) <= 1.1 * parameters.WHOLE and n_days <= DAYS:
            return
        kept = worth_holding(clock, serial, self._n_posts)
        self._keep(kept)
        first = max(self._n_posts - parameters.WHOLE, serial[kept].min(initial=self._n_posts))
        self._posts = self._posts.filter(pl.col("serial") >= first)
        self._words = self._words.compact()

    def _keep(self, kept: Bools) -> None:
        rows = np.flatnonzero(kept)
        self._sayings = self._sayings[rows]
        self._words, self._subjects = (
            Tokens(some.strings, *take_rows(some.offsets, some.ids, rows))
            for some in (self._words, self._subjects)
        )


def worth_holding(clock: Ints, serial: Ints, n_posts: int) -> Bools:
    """Choose the last days' latest posts, and earlier ones with a chance that falls with age."""
    days = np.cumsum(np.diff(clock // DAY, prepend=0) != 0)
    kept: Bools = days >= days.max(initial=0) - DAYS + 1
    earlier = np.flatnonzero(kept & (serial < n_posts - parameters.WHOLE))
    if len(earlier) > parameters.SAMPLED:
        luck = pl.Series(serial[earlier]).hash().to_numpy() / 2.0**64
        order = np.argpartition(luck * (clock[-1] - clock[earlier] + 1), parameters.SAMPLED)
        kept[earlier[order[parameters.SAMPLED :]]] = False
    return kept


def words_of(tokenizer: Tokenizer, posts: pl.DataFrame) -> Tokens:
    """Return each post's words as written. No names are learnt: later posts teach those."""
    return cut_posts(tokenizer, posts).words()


def _each_once(words: Tokens) -> Tokens:
    pairs = pl.Series(words.rows().astype(np.int64) << 32 | words.ids)
    return words.keep(pairs.is_first_distinct().to_numpy())


def _wordings(texts: pl.Series, words: Tokens) -> Ints:
    """Hash texts so that long ones are alike if they differ only in numbers, marks or links."""
    is_read = ~words.matches(r"\d")[words.ids]
    hashes = np.append(np.uint64(0), words.strings.hash().to_numpy()[words.ids] * is_read)
    n_words, sums = (
        np.diff(np.cumsum(values)[words.offsets]) for values in (np.append(0, is_read), hashes)
    )
    is_short = 2 * n_words < LEAST_SHARED
    sums[is_short] = content(texts.filter(is_short)).hash().to_numpy()
    return sums


def _extended(rows: Tokens, strings: pl.Series, offsets: Ints, ids: Ints) -> Tokens:
    offsets = np.append(rows.offsets, len(rows.ids) + offsets[1:].astype(np.int64))
    return Tokens(strings, offsets, np.append(rows.ids, ids.astype(np.int32)))
