"""What each term of a query looks for: a run of pieces, or else a pattern in the post."""

import re
from collections.abc import Sequence

import polars as pl

from wadai.core.arrays import Ints
from wadai.text.cleaning import decode_r_escapes, normalise
from wadai.text.cutting import plain
from wadai.text.languages import japanese, spaced
from wadai.text.query.syntax import Term
from wadai.text.runs import PhraseFinder
from wadai.text.tokenizer import Tokenizer


def text_condition(term: Term) -> pl.Expr | None:
    """Return what a post's `text` must meet, for a term that is not kept among its pieces."""
    if term.kind not in ("mention", "url") and not _is_emoji(term):
        return None
    text, name = pl.col("text"), pl.escape_regex(term.text)
    if term.kind == "mention":
        end = r"(?:$|[^a-z0-9_.-]|[.-](?:$|[^a-z0-9_]))"
        return text.str.contains(f"(?i)(?:^|[^a-z0-9_])[@＠]{name}{end}")
    if term.kind == "url":
        return text.str.contains(f"(?i)(?:^|[^a-z0-9]){name}")
    written = term.text.replace("\ufe0f", "")
    return text.str.contains_any([written, _as_r_writes(written)])


class TermFinders:
    """Makes automata over one table of pieces.

    Any term matches a run of whole pieces that spells it. A bare word also matches its other
    forms, and the hashtag that spells it.
    """

    def __init__(self, table: pl.DataFrame) -> None:
        self._texts = japanese.usual_letters(table["text"])
        words = Tokenizer().merge(table["word"])
        self._words = words.to_frame("word").with_row_index("piece").drop_nulls()

    def __call__(self, terms: Sequence[Term]) -> tuple[PhraseFinder, Ints]:
        """Return the automaton, and the number of the term of each of its phrases."""
        # Before an analysis no word has been counted, so `word:flood` is then `flood`.
        terms = [
            Term("word", t.text.replace("_", " ")) if t.kind == "counted" else t for t in terms
        ]
        table = pl.DataFrame(
            [(term.kind, term.text) for term in terms],
            {"kind": pl.String, "text": pl.String},
            orient="row",
        ).with_row_index("term")
        table = table.with_columns(plain(decode_r_escapes(table["text"])).str.strip_chars())
        phrases = _phrases(table)
        forms = self._forms(table).select("piece", phrase="term")  # the first phrases are the terms
        open_ended = (phrases["kind"] == "prefix").arg_true().to_list()
        finder = PhraseFinder(phrases["text"], self._texts, open_ended, forms)
        return finder, phrases["term"].to_numpy()

    def _forms(self, terms: pl.DataFrame) -> pl.DataFrame:
        """Return each `term` with each `piece` whose word it finds."""
        text, word, kind = pl.col("text"), pl.col("word"), pl.col("kind")
        bare = terms.filter(kind == "word")
        spelled = spaced.whole_word(bare["text"]).fill_null(japanese.mend_look_alikes(bare["text"]))
        is_tag = text.str.starts_with("#")
        tags = terms.filter(kind != "prefix", is_tag | (kind == "word"))
        wanted = pl.concat(
            [
                bare.select("term", word=Tokenizer().merge(spelled)),
                tags.select("term", word="#" + text.str.strip_prefix("#")),
            ]
        )
        named = self._words.filter(word.is_in(wanted["word"].implode()))
        found = [wanted.join(named, on="word").select("term", "piece")]
        for term, start in terms.filter(kind == "prefix", is_tag).select("term", text).rows():
            longer = self._words.filter(word.str.starts_with(start))
            found.append(longer.with_columns(term=pl.lit(term, pl.UInt32)).select("term", "piece"))
        return pl.concat(found)


def _phrases(terms: pl.DataFrame) -> pl.DataFrame:
    """Return the ways in which pieces may spell each term. A hashtag is found by its word alone."""
    terms = terms.with_columns(pl.col("text").str.replace(r"^#\S+$", ""))
    capitals = terms.filter(pl.col("text").str.contains(r"\b(?:us|who)\b"))  # "us open"
    capitals = capitals.with_columns(text=plain(capitals["text"].str.to_uppercase()))
    phrases = pl.concat([terms, capitals])
    text = japanese.mend_look_alikes(phrases["text"].str.replace_all(r"(^| )#(\w)", "$1$2"))
    return phrases.with_columns(text=japanese.usual_letters(text))


def _is_emoji(term: Term) -> bool:
    is_wordless = term.kind in ("word", "phrase") and not re.search(r"\w", term.text)
    return is_wordless and not normalise(pl.Series([term.text]))[0].strip()


def _as_r_writes(text: str) -> str:
    return "".join(f"<U+{ord(c):0{8 if ord(c) > 0xFFFF else 4}X}>" for c in text)
