"""The words and phrases of posts, counted within sets of posts.

A term is a word of the corpus, whose key is its id, or a phrase: two content words with at most two
function words between them, and no mark. A phrase's key is a hash, above every word's id.
"""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from wadai.accounts.sets import PostSets
from wadai.core.arrays import Bools, Floats, Ints, Sparse
from wadai.core.kernels import kernel
from wadai.core.prefetch import prefetch
from wadai.text.corpus import Corpus
from wadai.text.pieces import FILLER, INNER, OPAQUE, UNSPACED
from wadai.text.tokenizer import Tokenizer
from wadai.text.tokens import take_rows

MOST_BETWEEN = 2
MOST_TERMS = 510  # of one text: its first 255 words, and the phrases of its first 255 pieces
_MARK, _CONTENT, _FUNCTION, _CONTINUES = range(4)  # a piece's kind, in its code's last two bits
_PHRASE = 1 << 62


class SharedTerms(NamedTuple):
    """The terms that several accounts of one set use; a term has a row for each such set."""

    set: Ints
    key: Ints
    span: Ints  # where a phrase stands in the corpus's pieces: its start << 8 | its length
    used: Sparse  # authors × terms, with the authors of `PostSets.authors`


class Uses(NamedTuple):
    """What `Terms.uses` finds for each row that it is given."""

    posts: Ints
    accounts: Ints
    other_posts: Ints  # by the column's other groups
    typical: Ints  # the post with the term that best shows its list's terms
    together: Ints  # the `own` posts that also hold the first, second, … term of its list


class Terms:
    def __init__(self, corpus: Corpus, tokenizer: Tokenizer) -> None:
        self.corpus, self._tokenizer, pieces = corpus, tokenizer, corpus.pieces
        role, word, text = pl.col("role"), pl.col("word"), pl.col("text")
        has_unknown_neighbours = text.str.starts_with("#") | ((role & OPAQUE) > 0)
        kind = (
            pl.when(has_unknown_neighbours)
            .then(_MARK)
            .when((role & INNER) > 0)
            .then(_CONTINUES)
            .when(word.is_not_null(), (role & FILLER) == 0)
            .then(_CONTENT)
            .when(text.str.contains(r"^(?:\p{L}|-$)"))
            .then(_FUNCTION)
            .otherwise(_MARK)
        )
        hashes, kinds = pieces.table.select(pl.coalesce(word, text).hash(), kind=kind)
        self._codes = hashes.to_numpy().view(np.int64) << 2 | kinds.to_numpy()
        self._texts = corpus.offsets, corpus.words, pieces.offsets, pieces.ids, self._codes

    def shared(self, sets: PostSets, author_offsets: Ints, fewest: int) -> SharedTerms:
        """Find the terms that at least `fewest` of a set's accounts use."""
        texts, offsets = self.corpus.text[sets.posts], self.corpus.offsets
        piece_offsets = self.corpus.pieces.offsets
        sizes = (
            offsets[texts + 1] - offsets[texts] + piece_offsets[texts + 1] - piece_offsets[texts]
        )
        room = np.append(0, np.minimum(sizes, MOST_TERMS).cumsum())
        ends, columns = np.zeros(len(author_offsets), np.int32), np.empty(room[-1], np.int32)
        found = np.empty((room[-1] // fewest + 1, 3), np.int64)
        first_authors, by_set = (
            np.searchsorted(author_offsets, sets.starts),
            np.diff(room[sets.starts]),
        )
        n_slots = 1 << np.ceil(np.log2(by_set + 2)).astype(np.int64)
        scratch = (
            np.empty(n_slots.max(initial=1), np.int32),
            np.empty((by_set.max(initial=1), 4), np.int64),
        )
        n_terms = _find_shared(
            first_authors,
            author_offsets,
            texts,
            self._texts,
            fewest,
            n_slots,
            *scratch,
            found,
            ends,
            columns,
        )
        cells = np.ones(ends[-1], np.int32), columns[: ends[-1]], ends
        in_set, key, span = found[:n_terms].T.copy()
        return SharedTerms(in_set, key, span, sparse.csr_array(cells, (len(ends) - 1, n_terms)))

    def uses(
        self, sets: PostSets, rows: pl.DataFrame, codes: Ints, own: Bools, longest: int
    ) -> Uses:
        """Count some groups' uses of some terms over all the posts of their sets.

        `rows` has `set`, `key`, `column` (a row of `codes`), `code`, `z` and `place`. It is sorted
        by set, and a group's rows are a list of up to `longest`, in which `place` counts from 0.
        """
        wanted = (
            rows.select("key", "column", "code", "place")
            .cast(pl.Int64)
            .to_numpy(order="c", writable=True)
        )
        first_rows = np.searchsorted(rows["set"].to_numpy(), np.arange(len(sets.starts)))
        counts, together = (
            np.zeros((len(rows), 5), np.int64),
            np.zeros((len(rows), longest), np.int32),
        )
        counts[:, 3:] = -1
        slots = np.empty(1 << int(16 * np.diff(first_rows).max(initial=1)).bit_length(), np.int32)
        posts = self.corpus.text[sets.posts], self.corpus.account[sets.posts], own[sets.posts]
        z = rows["z"].to_numpy(writable=True)
        _count_uses(
            sets.starts, *posts, self._texts, first_rows, wanted, z, codes, slots, counts, together
        )
        return Uses(counts[:, 0], counts[:, 1], counts[:, 2], sets.posts[counts[:, 3]], together)

    def spell(self, keys: Ints, spans: Ints) -> pl.Series:
        """Return terms as people write them; null for a phrase that the user's stop words end."""
        is_phrase, pieces = keys >= _PHRASE, self.corpus.pieces
        words = self.corpus.spellings.gather(np.where(is_phrase, 0, keys)).str.replace_all("_", " ")
        words = words.zip_with(~words.str.starts_with("#"), words.str.replace_all(" ", "_"))
        starts, lengths = spans[is_phrase] >> 8, spans[is_phrase] & 255
        grows = np.ones(len(starts), bool)
        while grows.any():  # to the end of the last word
            following = pieces.ids.take(starts + lengths, mode="clip")
            grows = (self._codes[following] & 3 == _CONTINUES) & (
                starts + lengths < len(pieces.ids)
            )
            lengths += grows
        bounds = np.column_stack([starts, starts + lengths]).ravel()
        ids = take_rows(bounds, pieces.ids, np.arange(0, len(bounds), 2))[1]
        kinds = self._codes[ids] & 3
        parts = pieces.table[ids].with_columns(
            phrase=np.repeat(np.arange(len(starts)), lengths),
            gap=pl.when(pl.Series(kinds == _CONTINUES)).then(pl.lit("")).otherwise(pl.lit(" ")),
        )
        words_of_parts = parts["word"]
        if self._tokenizer.settings["stop_words"]:
            words_of_parts = self._tokenizer.merge(words_of_parts)
        stopped = words_of_parts.is_null() & pl.Series(kinds == _CONTENT)
        phrases = (
            parts.with_columns(stopped=stopped)
            .group_by("phrase", maintain_order=True)
            .agg((pl.col("gap") + pl.col("text")).str.join(), pl.any("stopped"))
            .select(pl.when(~pl.col("stopped")).then("gap"))
            .to_series()
            .str.replace_all(rf"^ | ?([-{UNSPACED}--\p{{Hangul}}]) ?", "$1")
        )
        return words.scatter(np.flatnonzero(is_phrase), phrases)


@kernel
def _read(post: int, post_texts: Ints, texts: tuple[Ints, ...], keys: Ints, spans: Ints) -> int:
    """Put a post's terms in `keys`, and return their number."""
    offsets, words, piece_offsets, ids, codes = texts
    # A set's texts lie far apart, and waiting for memory would take five times as long as the work.
    text, last = post_texts[post], post_texts.size - 1
    soon, later = post_texts[min(post + 3, last)], post_texts[min(post + 6, last)]
    prefetch(offsets, later)
    prefetch(piece_offsets, later)
    for ahead in range(0, 64, 16):
        prefetch(words, offsets[soon] + ahead // 2)
        prefetch(ids, piece_offsets[soon] + ahead)
    n_terms = min(offsets[text + 1] - offsets[text], keys.size // 2)
    for i in range(n_terms):
        keys[i] = words[offsets[text] + i]
    start, between, run, first = 0, MOST_BETWEEN + 1, 0, piece_offsets[text]
    # Without branches, which would be mispredicted at every other piece.
    for place in range(first, min(piece_offsets[text + 1], first + keys.size // 2)):
        code = codes[np.uint32(ids[np.uint64(place)])]
        kind, run = code & 3, run * 0x2545F4914F6CDD1D + code
        keys[np.uint64(n_terms)] = (run >> 2) & (_PHRASE - 1) | _PHRASE
        spans[np.uint64(n_terms)] = start << 8 | place + 1 - start
        content = -int(kind == _CONTENT)  # all bits, or none
        n_terms -= content & -int(between <= MOST_BETWEEN)
        between = (between + (kind == _FUNCTION) + (kind == _MARK) * (MOST_BETWEEN + 1)) & ~content
        start, run = place & content | start & ~content, code & content | run & ~content
    return int(n_terms)


@kernel
def _slot(key: Any, slots: Ints, mask: Any, rows: Ints) -> int:
    """Return the slot of a hash table that points to the row with `key`, or else an empty one."""
    slot = (key * 0x5851F42D4C957F2D >> 32) & mask
    while slots[slot] >= 0 and rows[slots[slot], 0] != key:
        slot = (slot + 1) & mask
    return int(slot)


@kernel
def _find_shared(
    first_authors: Ints,
    author_offsets: Ints,
    post_texts: Ints,
    texts: tuple[Ints, ...],
    fewest: int,
    n_slots: Ints,
    slots: Ints,
    seen: Ints,
    found: Ints,
    ends: Ints,
    columns: Ints,
) -> int:
    """Fill `found` (set, key, span) and a CSR pattern of authors × terms; count the terms.

    `seen` holds each term of the set at hand: key, span, last author, and accounts.
    """
    keys, spans = np.empty(MOST_TERMS, np.int64), np.zeros(MOST_TERMS, np.int64)
    n_found = 0
    for one in range(n_slots.size):
        for slot in range(n_slots[one]):
            slots[slot] = -1
        authors = range(first_authors[one], first_authors[one + 1])
        n_seen, kept = 0, ends[first_authors[one]]
        end = read = kept
        for author in authors:
            for post in range(author_offsets[author], author_offsets[author + 1]):
                for i in range(_read(post, post_texts, texts, keys, spans)):
                    slot = _slot(keys[i], slots, n_slots[one] - 1, seen)
                    term = slots[slot]
                    if term < 0:
                        term = slots[slot] = n_seen
                        seen[term, 0], seen[term, 1] = keys[i], spans[i]
                        seen[term, 2], seen[term, 3] = -1, 0
                        n_seen += 1
                    if seen[term, 2] != author:
                        seen[term, 2], columns[end] = author, term
                        seen[term, 3] += 1
                        end += 1
            ends[author + 1] = end
        for term in range(n_seen):  # `slots` now renumbers the terms
            slots[term] = n_found if seen[term, 3] >= fewest else -1
            if slots[term] >= 0:
                found[n_found, 0], found[n_found, 1] = one, seen[term, 0]
                found[n_found, 2] = seen[term, 1]
                n_found += 1
        for author in authors:
            for i in range(read, ends[author + 1]):
                columns[kept] = slots[columns[i]]
                kept += columns[kept] >= 0
            read, ends[author + 1] = ends[author + 1], kept
    return n_found


@kernel
def _count_uses(
    starts: Ints,
    post_texts: Ints,
    accounts: Ints,
    own: Bools,
    texts: tuple[Ints, ...],
    first_rows: Ints,
    wanted: Ints,
    z: Floats,
    codes: Ints,
    slots: Ints,
    counts: Ints,
    together: Ints,
) -> None:
    """Fill `counts` (posts, accounts, other posts, typical post, last account) and `together`.

    `wanted` holds each row's key, column, code and place in its list.
    """
    keys, spans = np.empty(MOST_TERMS, np.int64), np.empty(MOST_TERMS, np.int64)
    same_key, last_post = np.empty(z.size, np.int64), np.empty(z.size, np.int64)
    held, best, mask = np.empty(z.size, np.int64), np.zeros(z.size), slots.size - 1
    for one in range(starts.size - 1):
        if first_rows[one] == first_rows[one + 1]:
            continue
        for slot in range(slots.size):
            slots[slot] = -1
        for row in range(first_rows[one], first_rows[one + 1]):
            slot = _slot(wanted[row, 0], slots, mask, wanted)
            same_key[row], last_post[row], slots[slot] = slots[slot], -1, row
        for post in range(starts[one], starts[one + 1]):
            n_terms, n_held = _read(post, post_texts, texts, keys, spans), 0
            for i in range(n_terms):
                row = slots[_slot(keys[i], slots, mask, wanted)]
                while row >= 0 and last_post[row] != post:
                    code = codes[wanted[row, 1], accounts[post]]
                    if code == wanted[row, 2]:
                        counts[row, 0] += 1
                        counts[row, 1] += counts[row, 4] != accounts[post]
                        counts[row, 4], held[n_held] = accounts[post], row
                        n_held += 1
                    else:
                        counts[row, 2] += code >= 0
                    last_post[row], row = post, same_key[row]
            for i in range(n_held if own[post] else 0):
                row, score = held[i], 0.0
                for j in range(n_held):
                    if held[j] - wanted[held[j], 3] == row - wanted[row, 3]:
                        together[row, wanted[held[j], 3]] += 1
                        score += z[held[j]]
                score /= np.sqrt(max(n_terms, 30))  # or the longest post would win
                if score > best[row]:
                    best[row], counts[row, 3] = score, post
