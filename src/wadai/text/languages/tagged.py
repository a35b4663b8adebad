"""What the languages share that have a script and an analyser of their own."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from importlib.util import find_spec
from itertools import chain
from operator import or_

import polars as pl

from wadai.core.arrays import Bools
from wadai.text.languages import spaced
from wadai.text.pieces import Pieces, cut_tokens
from wadai.text.tokens import Tokens


@dataclass(frozen=True)
class Language:
    name: str
    code: str
    letters: str  # the inside of a character class
    package: str  # that holds the analyser
    analyse: Callable[[list[str]], list[str]]  # to `text<tab>tag` for each morpheme, with spaces
    word: pl.Expr  # of the columns `text` and `tag`; null where a morpheme is no word
    role: pl.Expr

    @property
    def is_installed(self) -> bool:
        return find_spec(self.package) is not None

    def holds(self, strings: pl.Series, pattern: str) -> Bools:
        """Say which strings contain a pattern that has one of the language's letters.

        Few do, and the bytes that those start with are found far faster than a pattern.
        """
        ranges = [
            range(a.encode()[0], z.encode()[0] + 1) for a, z in re.findall("(.)-(.)", self.letters)
        ]
        written = strings.cast(pl.Binary)
        may = reduce(or_, (written.bin.contains(bytes([first])) for first in {*chain(*ranges)}))
        return strings.set(~may, "").str.contains(pattern).fill_null(False).to_numpy()

    def is_language_of(self, strings: pl.Series) -> Bools:
        """Say which strings are in the language. A lone letter among others is a kaomoji's."""
        return self.holds(strings, rf"[{self.letters}]{{2}}|^\W*[{self.letters}]\W*$")

    def cut(self, strings: pl.Series) -> Pieces:
        """Analyse the runs of the language's own letters, and leave the rest to spaces."""
        letter = f"[{self.letters}]"
        runs = Tokens.of(strings.str.extract_all(f"{letter}+(?: +{letter}+)*|[^{letter}]+"))
        own = runs.matches(f"^{letter}")
        return cut_tokens(runs, (own, self._cut_runs), otherwise=spaced.cut)

    def _cut_runs(self, runs: pl.Series) -> Pieces:
        printed = pl.Series(self.analyse(runs.to_list()), dtype=pl.String)
        morphemes = Tokens.of(printed.str.strip_chars_end(" ").str.split(" "))
        return cut_tokens(morphemes, otherwise=self._describe)

    def _describe(self, morphemes: pl.Series) -> Pieces:
        columns = morphemes.str.splitn("\t", 2).struct.rename_fields(["text", "tag"])
        text, word, role = columns.struct.unnest().select("text", word=self.word, role=self.role)
        return Pieces.each(text, word, role.to_numpy())
