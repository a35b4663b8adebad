"""Pieces to the words that are counted: forms are merged, and learnt names are put in."""

import numpy as np
import polars as pl

from wadai.core.arrays import Bools, Ints
from wadai.text.names import learn_names
from wadai.text.numbering import Numbering
from wadai.text.pieces import GIVEN, Pieces
from wadai.text.runs import PhraseFinder, Runs
from wadai.text.tokenizer import Tokenizer
from wadai.text.tokens import Tokens, encode

MOST_LEARNT_FROM = 6_000_000  # pieces; of more, an even sample of the texts is enough
# A name hides a part that has less than this share of its uses outside names: 禍, but not コロナ.
USED_ALONE = 0.1


class WordChooser:
    """Gives the words of any of a corpus's `pieces`, as places in `written`."""

    def __init__(self, pieces: Pieces, tokenizer: Tokenizer, known: pl.Series) -> None:
        word = pieces.counted
        merged = tokenizer.merge(word)
        merged = word.zip_with(merged.is_not_null() & pl.Series(pieces.has(GIVEN)), merged)
        is_stopped = word.is_not_null() & merged.is_null()
        sample = _sample(pieces).with_columns(role=pl.when(is_stopped).then(0).otherwise("role"))
        self.names = learn_names(
            sample if tokenizer.rules > 1 else sample.take(np.zeros(0, np.int32)),
            lambda words: tokenizer.merge(words).is_in(known.implode()).fill_null(False).to_numpy(),
        )
        self.written = pl.concat([word, self.names["word"]], rechunk=True)
        self.merged = pl.concat([merged, tokenizer.merge(self.names["word"])], rechunk=True)
        self._is_word = self.merged.is_not_null().to_numpy()
        self._find = PhraseFinder(self.names["text"], pieces.table["text"])
        self._is_bound = self._bound(sample)

    def __call__(self, pieces: Pieces) -> Tokens:
        """A name comes before its parts."""
        runs, kept = self._names_in(pieces), self._is_word[pieces.ids]
        parts = runs.places()
        kept[parts[self._is_bound[pieces.ids[parts]]]] = False
        places = np.flatnonzero(kept)
        names = len(pieces.table) + runs.phrase
        ids = np.insert(pieces.ids[places], np.searchsorted(places, runs.start), names)
        offsets = np.searchsorted(places, pieces.offsets) + np.searchsorted(
            runs.start, pieces.offsets
        )
        return Tokens(self.written, offsets, ids)

    def _names_in(self, pieces: Pieces) -> Runs:
        runs = self._find(pieces).of_whole_words(pieces)
        # What the language's own rules made one word of is there already.
        is_new = (
            self.names["word"]
            .gather(runs.phrase)
            .ne_missing(self.written.gather(pieces.ids[runs.start]))
        )
        wanted = is_new.to_numpy() & self._is_word[len(pieces.table) + runs.phrase]
        return runs.take(np.flatnonzero(wanted)).longest()

    def _bound(self, sample: Pieces) -> Bools:
        """Say which pieces' words are hardly used outside names."""
        word = encode(self.merged.fill_null(""))[1]
        in_name = np.zeros(len(sample.ids), bool)
        in_name[self._names_in(sample).places()] = True
        uses, inside = (
            np.bincount(word, np.bincount(ids, minlength=len(word)))
            for ids in (sample.ids, sample.ids[in_name])
        )
        is_bound: Bools = (uses - inside < USED_ALONE * uses)[word]
        return is_bound


class Vocabulary:
    """Numbers words in order of first appearance, and counts how each is written."""

    def __init__(self, chooser: WordChooser, known: pl.Series) -> None:
        self._chooser, self._numbering = chooser, Numbering(known)
        self._ids = np.full(len(chooser.written), -1, np.int32)
        self._uses = np.zeros(len(chooser.written), np.int64)

    def number(self, tokens: Tokens) -> Ints:
        self._uses += np.bincount(tokens.ids, minlength=len(self._uses))
        used = pl.Series(tokens.ids).unique(maintain_order=True).to_numpy()
        new = used[self._ids[used] < 0]
        words, word = encode(self._chooser.merged.gather(new))
        self._ids[new] = self._numbering.number(words)[word]
        return self._ids[tokens.ids]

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


def _sample(pieces: Pieces) -> Pieces:
    step = -(-len(pieces.ids) // MOST_LEARNT_FROM)
    return pieces.take(np.arange(0, pieces.n_rows, step)) if step > 1 else pieces
