"""Texts to words."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal, Self

import polars as pl

from wadai.errors import WadaiError
from wadai.read.entities import hashtags
from wadai.text import japanese
from wadai.text.cleaning import change_where, content, normalise, unescape
from wadai.text.spaced import spaced_words
from wadai.text.stop_words import drop_function_words
from wadai.text.tokens import Tokens

CHUNK = 40_000  # texts at a time: under a second of Japanese
JAPANESE_LETTER = f"[{japanese.LETTERS}]"

# Normalised text has no control characters, so they can mark it up.
_CUT, _WHOLE = "\n", "\x01"
_TAG_LIKE = r"[\w&～〜・·]*(?:[#＃][\w～〜・·]+)+"  # only cuts; `hashtags` has the last word
_FACE = r"\([^\p{L}\p{N}()]*(?:(?:\p{L}[^\p{L}\p{N}()]+)*\p{L}[^\p{L}\p{N}()]*)\)"  # (笑), (*´艸`)
_NOUN_FILTERS = {"names": japanese.readable_nouns, "published": japanese.published_nouns}


class Tokenizer:
    """Splits posts into words and `#hashtags`, in Japanese, English and other spaced languages.

    `stop_words` are dropped, beside the built-in function words. `dictionary` holds names and
    phrases that come out whole ("New York" as `new_york`). `japanese` is "names", which rejoins
    names that MeCab cuts up, or "published", the published noun filter.

    It learns nothing: a text's words depend on that text alone. It follows scikit-learn's
    transformer protocol without importing scikit-learn, which would slow each worker's start.
    """

    def __init__(
        self,
        stop_words: Iterable[str] = (),
        dictionary: Iterable[str] = (),
        japanese: Literal["names", "published"] = "names",
    ) -> None:
        self.stop_words = stop_words
        self.dictionary = dictionary
        self.japanese = japanese

    def __call__(self, texts: Iterable[str | None]) -> pl.Series:
        """Return a list of tokens for each text, in order. A missing text has none."""
        column = _as_texts(texts)
        chunks = (column.slice(start, CHUNK) for start in range(0, len(column) or 1, CHUNK))
        return pl.concat([self.split(content(chunk)).to_lists() for chunk in chunks]).alias(
            "tokens"
        )

    @property
    def settings(self) -> dict[str, Any]:
        """The checked settings as JSON values: `Tokenizer(**settings)` is the same tokenizer."""
        if self.japanese not in tuple(_NOUN_FILTERS):
            raise WadaiError(f"japanese must be 'names' or 'published', not {self.japanese!r}.")
        return {
            "stop_words": _word_list("stop_words", self.stop_words),
            "dictionary": _word_list("dictionary", self.dictionary),
            "japanese": self.japanese,
        }

    def split(self, contents: pl.Series) -> Tokens:
        """Return the tokens of texts that have been through `cleaning.content`."""
        settings = self.settings
        # A stop word such as "climate change" or "e-mail" must first be found whole.
        phrases = _entries(settings["stop_words"]).str.extract(r"^[^#].*[\W_].*", 0).drop_nulls()
        entries = pl.concat([_entries(settings["dictionary"]), phrases])
        words = partial(self._words, entries=entries)
        if self.japanese == "published" or entries.str.contains(" ").any():
            tokens = words(contents)
        else:
            # Rules that see no further than a space need to run only once for each piece.
            tokens = _split(contents, " ").refine(words)
        tokens = drop_function_words(tokens)
        return self.drop_stop_words(tokens.respell(tokens.distinct.str.strip_prefix(_WHOLE)))

    def drop_stop_words(self, tokens: Tokens) -> Tokens:
        """Drop the user's stop words, whichever way they were written."""
        entries = _entries(self.settings["stop_words"])
        if entries.is_empty():
            return tokens
        spelled = spaced_words(entries.filter(~entries.str.contains("[ #]")))
        single = spelled.to_lists().to_frame("words").filter(pl.col("words").list.len() == 1)
        stop = pl.concat([entries.str.replace_all(" ", "_"), single["words"].list.first()])
        return tokens.without(normalise(tokens.distinct).is_in(stop.implode()).to_numpy())

    def _words(self, strings: pl.Series, entries: pl.Series) -> Tokens:
        def cut_tags(tagged: pl.Series) -> pl.Series:
            return tagged.str.replace_all(_TAG_LIKE, f"{_CUT}$0{_CUT}")

        parts = _split(change_where(unescape(strings), "[#＃]", cut_tags), _CUT)
        plain = self._plain(parts.distinct)
        if len(entries):
            plain = plain.str.replace_all(_entry_pattern(entries), f"{_CUT}{_WHOLE}$0{_CUT}")
        tags = pl.select(hashtags(pl.lit(parts.distinct)).list.first()).to_series()
        marked = (f"{_WHOLE}#" + tags).fill_null(plain)
        parts = parts.refine(lambda _: _split(marked, _CUT))

        def loose(pattern: str) -> Any:
            return parts.matches(pattern) & ~parts.matches(f"^{_WHOLE}")

        if self.japanese == "names":
            parts = parts.refine(partial(_split, at=" "), loose(" "))
        parts = parts.refine(_NOUN_FILTERS[self.japanese], loose(JAPANESE_LETTER))
        parts = parts.refine(spaced_words, ~parts.matches(f"^{_WHOLE}|{JAPANESE_LETTER}"))
        return parts.respell(parts.distinct.str.replace_all(r"\s+", "_"))

    def _plain(self, strings: pl.Series) -> pl.Series:
        # Only their capitals tell these two from pronouns.
        strings = strings.str.replace_all(r"(?-u:\b)US(?-u:\b)", "U.S.")
        strings = normalise(strings.str.replace_all(r"(?-u:\b)WHO(?-u:\b)", "W.H.O."))
        return strings if self.japanese == "published" else strings.str.replace_all(_FACE, " ")

    def fit(self, X: Any = None, y: Any = None) -> Self:
        _ = self.settings
        return self

    def transform(self, X: Iterable[str | None]) -> pl.Series:
        return self(X)

    def fit_transform(self, X: Iterable[str | None], y: Any = None) -> pl.Series:
        return self(X)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(vars(self))

    def set_params(self, **params: Any) -> Self:
        for name in params.keys() - vars(self).keys():
            raise WadaiError(f"Tokenizer has no setting {name!r}; use {', '.join(vars(self))}.")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        return f"Tokenizer({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(preserves_dtype=[]),
            input_tags=InputTags(string=True, one_d_array=True, two_d_array=False),
            requires_fit=False,
        )


def _split(strings: pl.Series, at: str) -> Tokens:
    return Tokens.of(strings.str.split(at))


def _as_texts(texts: Any) -> pl.Series:
    if isinstance(texts, pl.Series) and texts.dtype == pl.String:
        return texts
    if (
        isinstance(texts, str | bytes)
        or not isinstance(texts, Iterable)
        or hasattr(texts, "columns")
    ):
        raise WadaiError("Pass the texts as a list or one column of strings, such as [text].")
    if hasattr(texts, "fillna"):  # pandas marks a missing text with NaN or NA
        texts = texts.astype(object).where(texts.notna(), None)
    try:
        return pl.Series(list(texts), dtype=pl.String)
    except (TypeError, UnicodeError) as error:
        raise WadaiError("Each text must be a valid string or None; convert the others.") from error


def _word_list(name: str, words: Any) -> list[str]:
    repeatable = isinstance(words, Iterable) and iter(words) is not words
    if isinstance(words, str) or not repeatable or not all(isinstance(w, str) for w in words):
        raise WadaiError(f'{name} must be a list of strings, such as ["one", "two"].')
    return sorted(set(words))


def _entries(words: list[str]) -> pl.Series:
    """Return the user's words in the spelling of normalised text."""
    entries = normalise(pl.Series(words, dtype=pl.String)).str.replace_all(" +", " ")
    return entries.filter(entries.str.contains(r"\w")).str.strip_chars()


def _entry_pattern(entries: pl.Series) -> str:
    """Match the longest entry, but not inside a word of a spaced language."""

    def edge(character: pl.Expr) -> pl.Expr:
        return (
            pl.when(character.str.contains("[a-z0-9]"))
            .then(pl.lit(r"(?-u:\b)"))  # Japanese may touch it
            .when(character.str.contains(rf"[\w--[{japanese.LETTERS}\p{{Hangul}}\p{{Thai}}]]"))
            .then(pl.lit(r"\b"))
            .otherwise(pl.lit(""))
        )

    entry = pl.col("entry")
    literal = entry.str.escape_regex().str.replace_all(" ", " +")
    table = entries.to_frame("entry").sort(entry.str.len_chars(), entry, descending=True)
    return "|".join(
        table.select(edge(entry.str.head(1)) + literal + edge(entry.str.tail(1))).to_series()
    )
