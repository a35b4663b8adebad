"""What the languages share that have a script and an analyser of their own."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec

import polars as pl

from wadai.core.arrays import Bools
from wadai.text.cleaning import only_with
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

    def is_language_of(self, strings: pl.Series) -> Bools:
        """Say which strings are in the language. A lone letter among others is a kaomoji's."""
        sign = rf"[{self.letters}]{{2}}|^\W*[{self.letters}]\W*$"
        return only_with(strings, self.letters).str.contains(sign).to_numpy()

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
