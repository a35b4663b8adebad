"""Runs queries, many at a time, on posts that are at hand or stored."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints, distinct, in_order
from wadai.core.npy import release
from wadai.core.parquet import count_rows, scan
from wadai.core.workers import Workers
from wadai.text.cleaning import normalise
from wadai.text.corpus import Corpus
from wadai.text.pieces import OPAQUE, Pieces
from wadai.text.query.syntax import Query, Term, parse, terms_of
from wadai.text.query.terms import TermFinders, text_condition
from wadai.text.runs import PhraseFinder
from wadai.text.tasks import Slice, cut_posts, cut_slice
from wadai.text.tokenizer import CHUNK, Tokenizer
from wadai.text.tokens import encode

Queries = Iterable[str | Query]
POST_COLUMNS = ("text", "hashtags", "user", "is_repost")
_BLOCK = 1 << 17  # texts to a task


class _Rows(NamedTuple):
    offsets: Ints
    ids: Ints
    row_of_text: Ints | None = None  # −1 for a text that is not here


@dataclass(frozen=True, eq=False)
class Search:
    """Post i has the pieces of row `text[i]`, and is row i of `written`.

    One pass over the pieces answers all the queries of a call, so ask for them together.
    """

    pieces: Pieces
    text: Ints
    account: Ints
    accounts: pl.Series
    is_repost: Bools
    written: pl.LazyFrame  # each post's `text`, for what pieces leave out
    corpus: Corpus | None = None
    n_jobs: int = 1
    recut: _Rows | None = None  # in the place of some rows of `pieces`, with the same table

    @classmethod
    def of_posts(cls, posts: pl.DataFrame) -> Self:
        """Search a table that has the `POST_COLUMNS`."""
        tokenizer, texts = Tokenizer(), posts.select("text", "hashtags")
        starts = range(0, max(len(posts), 1), CHUNK)
        pieces = Pieces.stack([cut_posts(tokenizer, texts.slice(i, CHUNK)) for i in starts])
        accounts, account = encode(posts["user"].fill_null(""))
        is_repost = posts["is_repost"].fill_null(False).to_numpy()
        return cls(pieces, np.arange(len(posts)), account, accounts, is_repost, posts.lazy())

    @classmethod
    def of_corpus(cls, corpus: Corpus, parts: Sequence[Path], workers: Workers) -> Self:
        """Search a corpus, whose posts are the rows of `parts`. Keep it for many queries.

        A query finds the same posts whatever the settings of an analysis, so texts that were not
        cut by the default rules are first cut again.
        """
        pieces, recut = corpus.pieces, None
        if pieces.has(OPAQUE).any():
            post_of = np.zeros(corpus.n_texts, np.int64)
            post_of[corpus.text] = np.arange(corpus.n_posts)
            # Version 0.1 stored nothing of a text without words.
            rows = np.sort(post_of[pieces.rows_with(OPAQUE) | (np.diff(pieces.offsets) == 0)])
            cut = partial(cut_slice, Tokenizer(), own_tokens=False)
            new = Pieces.stack([pieces.take(rows[:0]), *workers.map(cut, _slices(parts, rows))])
            row_of_text = np.full(corpus.n_texts, -1, np.int32)
            row_of_text[corpus.text[rows]] = np.arange(len(rows))
            pieces = replace(pieces, table=new.table)
            recut = _Rows(new.offsets, new.ids, row_of_text)
        posts = corpus.text, corpus.account, corpus.accounts, corpus.is_repost
        return cls(pieces, *posts, scan(list(parts)).select("text"), corpus, workers.count, recut)

    def matches(self, queries: Queries) -> Iterator[Bools]:
        """Say, for each query, which posts it finds."""
        for found, of_texts in self._masks(queries):
            yield found[self.text] if of_texts else found

    def texts(self, queries: Queries) -> Iterator[Ints]:
        """Return, for each query, the distinct texts of the posts that it finds, ascending."""
        for found, of_texts in self._masks(queries):
            yield np.flatnonzero(found) if of_texts else distinct(self.text[found])

    def count(self, queries: Queries, since: Iterable[int], until: Iterable[int]) -> Ints:
        """Count each query's posts from its `since` to before its `until`, as `Corpus.time`."""
        return np.array([len(posts) for posts in self.between(queries, since, until)], np.int64)

    def between(
        self, queries: Queries, since: Iterable[int], until: Iterable[int]
    ) -> Iterator[Ints]:
        """Return each query's posts from its `since` to before its `until`, earliest first."""
        trees, (order, times) = _trees(queries), self._by_time
        starts, stops = (np.searchsorted(times, np.fromiter(t, np.int64)) for t in (since, until))
        order, first, last = _within_spans(order, starts, np.maximum(starts, stops))
        spans = list(zip(trees, first.tolist(), last.tolist(), strict=True))
        reach: dict[Term, tuple[int, int]] = {}
        for tree, start, stop in spans:
            for term in terms_of(tree):
                low, high = reach.get(term, (start, stop))
                reach[term] = min(low, start), max(high, stop)
        of_posts = self._post_masks(reach)
        ranks = self._places({t: reach[t] for t in reach if t not in of_posts}, self.text[order])

        def holds(start: int, stop: int, term: Term) -> Bools:
            if term in of_posts:
                return of_posts[term][order[start:stop]]
            return _mask(ranks[term], start, stop)

        for tree, start, stop in spans:
            yield order[start + np.flatnonzero(_evaluate(tree, partial(holds, start, stop)))]

    def _masks(self, queries: Queries) -> Iterator[tuple[Bools, bool]]:
        """Yield what each query finds, and whether that is told by text rather than by post."""
        trees, n_texts = _trees(queries), self.pieces.n_rows
        terms = dict.fromkeys((term for tree in trees for term in terms_of(tree)), (0, n_texts))
        of_posts = self._post_masks(terms)
        worded = {term: span for term, span in terms.items() if term not in of_posts}
        texts = self._places(worded, np.arange(n_texts, dtype=np.int32))

        def by_text(term: Term) -> Bools:
            return _mask(texts[term], 0, n_texts)

        def by_post(term: Term) -> Bools:
            return of_posts[term] if term in of_posts else by_text(term)[self.text]

        for tree in trees:
            of_texts = of_posts.keys().isdisjoint(terms_of(tree))
            yield _evaluate(tree, by_text if of_texts else by_post), of_texts

    def _post_masks(self, terms: Iterable[Term]) -> dict[Term, Bools]:
        """Answer those of the terms that ask about more than a post's distinct text."""
        found: dict[Term, Bools] = {}
        tests: dict[Term, pl.Expr] = {}
        for term in terms:
            if term.kind == "from":
                named = (self._folded_accounts == term.text.lower()).to_numpy()
                found[term] = np.append(named, False)[self.account]
            elif term.kind == "repost":
                found[term] = self.is_repost
            elif (test := text_condition(term)) is not None:
                tests[term] = test.fill_null(False).alias(str(len(tests)))
        if tests:
            met = self.written.select(tests.values()).collect(engine="streaming")
            found |= {term: column.to_numpy() for term, column in zip(tests, met, strict=True)}
        return found

    def _places(self, spans: dict[Term, tuple[int, int]], texts: Ints) -> dict[Term, Ints]:
        """Return where in `texts`, within its own span of them, each term finds one."""
        found: dict[Term, Ints] = {}
        counted = {term: span for term, span in spans.items() if term.kind == "counted"}
        if self.corpus and counted:
            finder = _word_finder(list(counted), self.corpus)
            find = partial(_find, finder, [_Rows(self.corpus.offsets, self.corpus.words)])
            found |= self._scan(counted, find, np.arange(len(counted)), texts)
        if others := {term: span for term, span in spans.items() if term not in found}:
            finder, term_of_phrase = self._finders(list(others))
            stored = _Rows(self.pieces.offsets, self.pieces.ids)
            find = partial(_find, finder, [self.recut, stored] if self.recut else [stored])
            found |= self._scan(others, find, term_of_phrase, texts)
        return found

    def _scan(
        self,
        spans: dict[Term, tuple[int, int]],
        find: Callable[[Ints], Iterator[tuple[Ints, Ints]]],
        term_of_phrase: Ints,
        texts: Ints,
    ) -> dict[Term, Ints]:
        starts, stops = np.array(list(spans.values())).T

        def keys_in(first: int) -> list[Ints]:
            keys = []
            for phrase, place in find(texts[first : min(first + _BLOCK, stops.max())]):
                term, place = term_of_phrase[phrase].astype(np.int64), place + first
                keys.append((term << 32 | place)[(starts[term] <= place) & (place < stops[term])])
            return keys

        with Workers(self.n_jobs) as workers:
            blocks = workers.map(keys_in, range(starts.min(), stops.max(), _BLOCK))
            keys = np.concatenate([np.zeros(0, np.int64), *chain.from_iterable(blocks)])
        keys.sort()
        bounds = np.searchsorted(keys, np.arange(1, len(spans), dtype=np.int64) << 32)
        return dict(zip(spans, np.split(keys & 0xFFFFFFFF, bounds), strict=True))

    @cached_property
    def _finders(self) -> TermFinders:
        return TermFinders(self.pieces.table)

    @cached_property
    def _folded_accounts(self) -> pl.Series:
        return self.accounts.str.normalize("NFKC").str.to_lowercase().str.strip_prefix("@")

    @cached_property
    def _by_time(self) -> tuple[Ints, Ints]:
        times = self.corpus.time if self.corpus else np.arange(len(self.text))
        order = in_order(times, rows := np.arange(len(times), dtype=np.int32))
        return order, times if order is rows else times[order]


def _within_spans(items: Ints, starts: Ints, stops: Ints) -> tuple[Ints, Ints, Ints]:
    """Keep the items that lie in some span, and give the spans as places among those."""
    edges = distinct(np.concatenate([[0, len(items)], starts, stops]))
    covered = np.sort(starts).searchsorted(edges, "right") > np.sort(stops).searchsorted(
        edges, "right"
    )
    sizes = np.diff(edges)
    kept = np.append(0, np.cumsum(sizes * covered[:-1]))
    starts, stops = (kept[edges.searchsorted(ends)] for ends in (starts, stops))
    return items[np.repeat(covered[:-1], sizes)], starts, stops


def _find(finder: PhraseFinder, sources: list[_Rows], texts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield phrases and their places in `texts`, each read from the first source that has it."""
    places = np.arange(len(texts))
    for offsets, ids, row_of_text in sources:
        here, rows = places, texts[places]
        if row_of_text is not None:
            rows = row_of_text[rows]
            here, places, rows = places[rows >= 0], places[rows < 0], rows[rows >= 0]
        phrase, _, _, place = finder.in_rows(offsets, ids, rows)
        release(offsets, ids)
        yield phrase, here[place]


def _trees(queries: Queries) -> list[Query]:
    return [parse(query) if isinstance(query, str) else query for query in queries]


def _evaluate(query: Query, holds: Callable[[Term], Bools]) -> Bools:
    if isinstance(query, Term):
        return holds(query)
    found = _evaluate(query.parts[0], holds)
    for part in query.parts[1:]:
        other = _evaluate(part, holds)
        found = found & other if query.operator == "and" else found | other
    return ~found if query.operator == "not" else found


def _mask(places: Ints, start: int, stop: int) -> Bools:
    found = np.zeros(stop - start, bool)
    found[places[places.searchsorted(start) : places.searchsorted(stop)] - start] = True
    return found


def _word_finder(terms: list[Term], corpus: Corpus) -> PhraseFinder:
    """A term names a word as the vocabulary has it, or else by any of its forms."""
    typed = pl.Series([term.text for term in terms], dtype=pl.String)
    merged = Tokenizer().merge(normalise(typed))
    ids = [
        words.cast(pl.Enum(corpus.vocabulary), strict=False).to_physical()
        for words in (typed, merged)
    ]
    forms = pl.select(piece=pl.coalesce(ids)).with_row_index("phrase").drop_nulls()
    return PhraseFinder(typed.clear(), corpus.vocabulary, forms=forms)


def _slices(parts: Sequence[Path], rows: Ints) -> Iterator[Slice]:
    """Cut ascending rows of all the parts into tasks."""
    first = 0
    for part in parts:
        stop = first + count_rows(part)
        own = rows[np.searchsorted(rows, first) : np.searchsorted(rows, stop)] - first
        yield from (Slice(part, own[i : i + CHUNK]) for i in range(0, len(own), CHUNK))
        first = stop
