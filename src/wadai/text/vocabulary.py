"""Pieces to the words that are counted: forms are merged, and learnt names are put in."""

from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints, distinct
from wadai.text.cleaning import content
from wadai.text.kernels import frozen, put_names_in
from wadai.text.languages import english
from wadai.text.names import learn_names
from wadai.text.numbering import Numbering
from wadai.text.pieces import GIVEN, NOMINAL, UNSPACED, Pieces
from wadai.text.runs import PhraseFinder, Runs
from wadai.text.tokenizer import Tokenizer
from wadai.text.tokens import by_first_use, encode

MOST_LEARNT_FROM = 6_000_000  # pieces; of more, an even sample of the texts is enough
# Beyond this many pieces, names are learnt again only when the texts have grown by a share, so that
# an update seldom has to rewrite earlier words. The texts since then teach nothing yet.
ALWAYS_LEARNT_UP_TO, GROWTH = 20_000_000, 1 / 32
# A name hides a part that has less than this share of its uses outside names: 禍, but not コロナ.
USED_ALONE = 0.1


class Chosen(NamedTuple):
    """Row i has the written words `used[places[offsets[i]:offsets[i + 1]]]`."""

    offsets: Ints
    places: Ints
    used: Ints  # in order of first use
    uses: Ints  # of each of those


class Learnt(NamedTuple):
    """What a corpus's sample taught, and all else that an update needs to go on from its words."""

    names: pl.DataFrame  # as `learn_names` gives them, with `written`: their uses in all texts
    pieces: pl.DataFrame  # each one's uses: `sampled`, of those `in_names`, and `written` as a word


def count_teaching(pieces: Pieces) -> int:
    """Return how many of the first texts names are learnt from."""
    if len(pieces.ids) <= ALWAYS_LEARNT_UP_TO:
        return pieces.n_rows
    milestone = ALWAYS_LEARNT_UP_TO
    while (later := milestone + 1 + int(milestone * GROWTH)) <= len(pieces.ids):
        milestone = later
    return int(np.searchsorted(pieces.offsets, milestone))


class WordChooser:
    """Gives the words of any of a corpus's `pieces`, as places in `written`.

    `learnt` must come from the same teaching texts. Without it, names are learnt from those.
    """

    def __init__(self, pieces: Pieces, tokenizer: Tokenizer, learnt: Learnt | None) -> None:
        word = pieces.counted
        merged = tokenizer.merge(word)
        merged = word.zip_with(merged.is_not_null() & pl.Series(pieces.has(GIVEN)), merged)
        if learnt:
            self._set_names(learnt.names, pieces, merged, tokenizer)
            unseen = learnt.pieces.clear(len(word) - len(learnt.pieces)).fill_null(0)
            tallies = learnt.pieces.vstack(unseen)
        else:
            is_stopped = word.is_not_null() & merged.is_null()
            sample = _sample(pieces).with_columns(
                role=pl.when(is_stopped).then(0).otherwise("role")
            )
            names = learn_names(sample if tokenizer.rules > 1 else sample.between(0, 0))
            self._set_names(names.with_columns(written=0), pieces, merged, tokenizer)
            tallies = self._tally(sample)
        self.learnt = Learnt(self._names, tallies)
        self._weigh_parts(pieces.table, tallies)

    def __call__(self, pieces: Pieces) -> Chosen:
        """A name comes before its parts."""
        runs, n_ids = self._names_in(pieces), len(pieces.ids)
        table = np.full((len(runs.start) + 1, 3), n_ids)
        table[:-1] = np.column_stack([len(pieces.table) + runs.phrase, runs.start, runs.stop])
        offsets, uses = np.zeros(pieces.n_rows + 1, np.int64), np.zeros(len(self.written), np.int32)
        words = np.empty(2 * n_ids + len(table), np.int32)
        rows = frozen(pieces.offsets, np.int64), frozen(pieces.ids, np.int32)
        put_names_in(*rows, self._standing, self._heads, table, offsets, words, uses)
        used, places = by_first_use(words[: offsets[-1]], len(uses))
        return Chosen(offsets, places, used, uses[used])

    def parts(self) -> pl.DataFrame:
        """Return each `name` with each `part` that is counted beside it, as places in `written`."""
        first = len(self.written) - len(self._names)
        pairs = self._names.select(part="pieces").with_row_index("name", first)
        pairs = pairs.explode("part", empty_as_null=False)
        pairs = pairs.filter(self._standing[pairs["part"].to_numpy()] >= 2).cast(pl.Int64)
        compounds = np.flatnonzero(self._standing == 3)
        return pairs.vstack(pl.DataFrame({"name": compounds, "part": self._heads[compounds]}))

    def _set_names(
        self, names: pl.DataFrame, pieces: Pieces, merged: pl.Series, tokenizer: Tokenizer
    ) -> None:
        self._names = names
        self.written = pl.concat([pieces.counted, names["word"]], rechunk=True)
        self.merged = pl.concat([merged, _merge_names(tokenizer, names["word"])], rechunk=True)
        self._same = encode(self.written.fill_null(""))[1]
        self._is_word = self.merged.is_not_null().to_numpy()
        self._find = PhraseFinder(names["text"], pieces.table["text"])

    def _tally(self, sample: Pieces) -> pl.DataFrame:
        in_names = sample.ids[distinct(self._names_in(sample).places())]
        uses = {"sampled": sample.ids, "in_names": in_names, "written": in_names[:0]}
        return pl.DataFrame(
            {name: np.bincount(ids, minlength=len(sample.table)) for name, ids in uses.items()}
        )

    def _names_in(self, pieces: Pieces) -> Runs:
        runs = self._find(pieces).of_whole_words(pieces)
        name = len(pieces.table) + runs.phrase
        # What the language's own rules made one word of is there already.
        is_new = self._same[name] != self._same[pieces.ids[runs.start]]
        return runs.take(np.flatnonzero(is_new & self._is_word[name])).longest()

    def _weigh_parts(self, table: pl.DataFrame, tallies: pl.DataFrame) -> None:
        """Hide the parts of names that are hardly used alone, and bring out those that are."""
        word = encode(self.merged.fill_null(""))[1]
        uses, inside = (
            np.bincount(word[: len(table)], tallies[name].to_numpy(), len(word))[word]
            for name in ("sampled", "in_names")
        )
        alone = uses - inside
        self._standing = self._is_word * np.where(alone < USED_ALONE * uses, 1, 2).astype(np.uint8)
        self._heads = np.zeros(len(word), np.int64)
        compound, head = _heads(table.with_columns(tallies["sampled"]), self._is_word)
        is_used = alone[head] > USED_ALONE * (alone[head] + uses[compound])
        self._standing[compound[is_used]], self._heads[compound] = 3, head


class Vocabulary:
    """Numbers words in order of first appearance, and counts how each is written."""

    def __init__(self, chooser: WordChooser, known: pl.Series | None) -> None:
        self._chooser, self._numbering = chooser, Numbering(known)
        self._ids = np.full(len(chooser.written), -1, np.int32)
        names, pieces = chooser.learnt
        self._uses = np.append(pieces["written"].to_numpy(), names["written"].to_numpy())
        self._number_new(np.flatnonzero(self._uses))

    def number(self, chosen: Chosen) -> Ints:
        self._uses[chosen.used] += chosen.uses
        self._number_new(chosen.used[self._ids[chosen.used] < 0])
        return self._ids[chosen.used].take(chosen.places)

    def _number_new(self, new: Ints) -> None:
        self._ids[new] = self._numbering.number(self._chooser.merged.gather(new))

    @property
    def learnt(self) -> Learnt:
        names, pieces = self._chooser.learnt
        of_pieces, of_names = np.split(self._uses, [len(pieces)])
        return Learnt(names.with_columns(written=of_names), pieces.with_columns(written=of_pieces))

    @property
    def parts(self) -> pl.DataFrame:
        """Each learnt `name` with each `part` that is counted beside it, as ids."""
        pairs = self._chooser.parts()
        ids = pl.DataFrame({column.name: self._ids[column.to_numpy()] for column in pairs})
        is_real = (pl.min_horizontal(pl.all()) >= 0) & (pl.col("name") != pl.col("part"))
        return ids.filter(is_real).unique().sort(pl.all())

    @property
    def words(self) -> pl.Series:
        return self._numbering.names

    @property
    def spellings(self) -> pl.Series:
        """Each word as it was most often written."""
        forms = pl.DataFrame({"id": self._ids, "form": self._chooser.written, "uses": self._uses})
        forms = forms.filter(pl.col("uses") > 0).group_by("id", "form").agg(pl.sum("uses"))
        best = forms.sort("uses", "form", descending=[True, False]).unique("id", keep="first")
        best = best.sort("id")
        return self.words.clone().scatter(best["id"], best["form"])


def suggest_names(texts: pl.Series) -> pl.Series:
    """Return the names that would be learnt from some posts' texts, commonest first."""
    return learn_names(Tokenizer().cut(content(texts).unique(maintain_order=True)))["text"]


def _heads(pieces: pl.DataFrame, is_word: Bools) -> tuple[Ints, Ints]:
    """Pair each compound of a language's own rules with the word that starts it: 大谷|翔平."""
    text, word = pl.col("text"), pl.col("word")
    nouns = pieces.with_row_index("piece").filter(is_word[: len(pieces)])
    nouns = nouns.filter(pl.col("role") & NOMINAL == NOMINAL, word.str.starts_with(text))
    nouns = nouns.filter(text.str.contains(f"^[{UNSPACED}]{{2}}"))
    # A piece that only later texts have must not change the words of earlier ones.
    heads = nouns.filter(word == text, pl.col("sampled") > 0)
    heads = heads.unique("text", keep="first").select("text", head="piece")
    pairs = nouns.filter(word != text).join(heads, on="text")
    return pairs["piece"].to_numpy(), pairs["head"].to_numpy()


def _merge_names(tokenizer: Tokenizer, names: pl.Series) -> pl.Series:
    """A name inflects at its end: fighter_jets is fighter_jet."""
    merged = tokenizer.merge(names)
    last = merged.str.extract("_([a-z]+)$").fill_null("")
    return merged.str.strip_suffix(last) + english.plain_words(last)


def _sample(pieces: Pieces) -> Pieces:
    n_rows = count_teaching(pieces)
    step = max(1, -(-pieces.offsets[n_rows] // MOST_LEARNT_FROM))
    return pieces.take_spread(np.arange(0, n_rows, step))
