"""Texts to words."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Literal, NamedTuple, Self, cast

import polars as pl

from wadai.core.arrays import Bools
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.text import japanese
from wadai.text.cleaning import change_where, content, normalise, unescape
from wadai.text.entities import hashtags
from wadai.text.spaced import spaced_words
from wadai.text.stop_words import drop_function_words
from wadai.text.tokens import Tokens

CHUNK, CHUNK_BYTES = 50_000, 8_000_000  # of texts at a time: about a second of Japanese
JAPANESE_LETTER = f"[{japanese.LETTERS}]"
_JAPANESE_FOR_PROCESSES = 20_000_000  # bytes; fewer do not repay the processes' start

# Normalised text has no control characters, so they can mark it up.
_CUT, _WHOLE, _EDGE = "\x01", "\x02", "\x03"
_TAG_LIKE = r"[\w&～〜・·]*(?:[#＃][\w～〜・·]+)+"  # only cuts; `hashtags` has the last word
_FACE = r"\([^\p{L}\p{N}()]*(?:(?:\p{L}[^\p{L}\p{N}()]+)*\p{L}[^\p{L}\p{N}()]*)\)"  # (笑), (*´艸`)
_SPACED_RUN = rf"[\p{{L}}\p{{M}}\p{{N}}--{japanese.LETTERS}\p{{Hangul}}\p{{Thai}}]+"
_NOUN_FILTERS = {"names": japanese.readable_nouns, "published": japanese.published_nouns}


class Tokenizer:
    """Splits posts into words and `#hashtags`, in Japanese, English and other spaced languages.

    `stop_words` are dropped, beside the built-in function words. `dictionary` holds names and
    phrases that come out whole ("New York" as `new_york`). `japanese` is "names", which rejoins
    names that MeCab cuts up, or "published", the published noun filter. `n_jobs` is the cores to
    use on many texts; by default all.

    It learns nothing: a text's words depend on that text alone. It follows scikit-learn's
    transformer protocol without importing scikit-learn, which would slow each worker's start.
    """

    def __init__(
        self,
        stop_words: Iterable[str] = (),
        dictionary: Iterable[str] = (),
        japanese: Literal["names", "published"] = "names",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.stop_words = stop_words
        self.dictionary = dictionary
        self.japanese = japanese
        self.n_jobs = n_jobs

    def __call__(self, texts: Iterable[str | None]) -> pl.Series:
        """Return a list of tokens for each text, in order. A missing text has none."""
        column = _as_texts(texts)
        mean = MeanText.of(column)
        if len(column) <= mean.in_chunk:
            return self._lists(column)
        chunks = (
            column.slice(start, mean.in_chunk) for start in range(0, len(column), mean.in_chunk)
        )
        with Workers(self.n_jobs) as workers:
            mapper = choose_map(workers, mean.japanese_bytes * len(column))
            lists: Iterator[pl.Series] = mapper(self._lists, chunks)
            return pl.concat(lists)

    def _lists(self, texts: pl.Series) -> pl.Series:
        return self.split(content(texts)).to_lists().alias("tokens")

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
            tokens = Tokens.of(contents.str.split(" ")).refine(words)
        tokens = drop_function_words(tokens)  # still marked, dictionary words are safe from it
        spellings = tokens.strings.str.strip_prefix(_WHOLE).str.replace_all(" +", "_")
        return self.drop_stop_words(Tokens(spellings, tokens.offsets, tokens.ids))

    def drop_stop_words(self, tokens: Tokens) -> Tokens:
        """Drop the user's stop words, whichever way they were written."""
        entries = _entries(self.settings["stop_words"])
        if entries.is_empty():
            return tokens
        spelled = spaced_words(entries.filter(~entries.str.contains("[ #]")))
        single = spelled.to_lists().to_frame("words").filter(pl.col("words").list.len() == 1)
        stop = pl.concat([entries.str.replace_all(" ", "_"), single["words"].list.first()])
        return tokens.without(normalise(tokens.strings).is_in(stop.implode()).to_numpy())

    def _words(self, strings: pl.Series, entries: pl.Series) -> Tokens:
        def loose(pattern: str) -> Bools:
            return parts.matches(pattern) & ~parts.matches(f"^{_WHOLE}")

        def mark(parts: pl.Series) -> Tokens:
            plain = _plain(parts)
            if len(entries):
                plain = _cut_around_entries(plain, entries)
            # X's rules for hashtags apply to text as it was written.
            tags = change_where(parts.set(~parts.str.contains("^[#＃]"), None), "^[#＃]", _hashtag)
            return Tokens.listed(tags.fill_null(plain).str.split(_CUT))

        strings = change_where(unescape(strings), "[#＃]", _cut_around_hashtags)
        parts = Tokens.listed(strings.str.split(_CUT)).refine(mark)
        if self.japanese == "names":
            parts = parts.refine(_split_without_faces, loose("[ (・]"))
        parts = parts.refine(_NOUN_FILTERS[self.japanese], loose(JAPANESE_LETTER))
        return parts.refine(spaced_words, ~parts.matches(f"^{_WHOLE}|{JAPANESE_LETTER}"))

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Check the settings; there is nothing to learn."""
        _ = self.settings
        return self

    def transform(self, X: Iterable[str | None]) -> pl.Series:
        """Return a list of tokens for each text, as calling the tokenizer does."""
        return self(X)

    def fit_transform(self, X: Iterable[str | None], y: Any = None) -> pl.Series:
        """The same as `transform`."""
        return self(X)

    def get_feature_names_out(self, input_features: Any = None) -> None:
        """Token lists have no columns, so a pipeline's next step names its own."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Let a pipeline set its output; tokens stay a Polars Series."""
        return self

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


class MeanText(NamedTuple):
    """How much work a text is, judged from a sample."""

    in_chunk: int  # how many make a task
    japanese_bytes: float

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        sample = texts.gather_every(50)
        sizes, n = sample.str.len_bytes().cast(pl.Int64), max(len(sample), 1)
        in_chunk = min(CHUNK, 1 + int(CHUNK_BYTES * n / max(sizes.sum(), 1)))
        return cls(in_chunk, float(sizes.filter(sample.str.contains(JAPANESE_LETTER)).sum()) / n)


def choose_map(workers: Workers, japanese_bytes: float) -> Callable[..., Iterator[Any]]:
    """MeCab holds the GIL, so much Japanese needs processes."""
    return workers.map_processes if japanese_bytes >= _JAPANESE_FOR_PROCESSES else workers.map


def _plain(strings: pl.Series) -> pl.Series:
    # Only their capitals tell these two from pronouns.
    strings = strings.str.replace_all(r"(?-u:\b)US(?-u:\b)", "U.S.")
    return normalise(strings.str.replace_all(r"(?-u:\b)WHO(?-u:\b)", "W.H.O."))


def _cut_around_hashtags(strings: pl.Series) -> pl.Series:
    return strings.str.replace_all(_TAG_LIKE, f"{_CUT}$0{_CUT}")


def _cut_around_entries(strings: pl.Series, entries: pl.Series) -> pl.Series:
    """Mark the longest entries as whole, but none inside a word of a spaced language."""

    def with_edges(plain: pl.Series) -> pl.Series:
        return plain.str.replace_all("  +", " ").str.replace_all(_SPACED_RUN, f"{_EDGE}$0{_EDGE}")

    entries = entries.gather(entries.str.len_chars().arg_sort(descending=True))
    marked = (f"{_CUT}{_WHOLE}" + entries + _CUT).to_list()
    found = with_edges(strings).str.replace_many(
        with_edges(entries).to_list(), marked, leftmost=True
    )
    return found.str.replace_all(_EDGE, "", literal=True)


def _hashtag(parts: pl.Series) -> pl.Series:
    return f"{_WHOLE}#" + parts.to_frame().select(hashtags(pl.first()).list.first()).to_series()


def _split_without_faces(strings: pl.Series) -> Tokens:
    return Tokens.of(strings.str.replace_all(f"{_FACE}|・", " ").str.split(" "))


def _as_texts(texts: Any) -> pl.Series:
    if hasattr(texts, "shape") and len(getattr(texts, "columns", ())) == 1:
        texts = texts[texts.columns[0]]
    if isinstance(texts, pl.Series) and texts.dtype == pl.String:
        return texts
    if (
        isinstance(texts, str | bytes)
        or not isinstance(texts, Iterable)
        or hasattr(texts, "columns")
    ):
        raise WadaiError("Pass the texts as a list or one column of strings, such as [text].")
    if hasattr(texts, "fillna"):  # pandas marks a missing text with NaN or NA
        texts = cast(Any, texts).to_numpy(object, na_value=None)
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
    written = pl.Series(words, dtype=pl.String)
    entries = _plain(pl.concat([written, written.str.to_uppercase()]))  # "us open" is "US Open" too
    entries = entries.str.replace_all(" +", " ").str.strip_chars()
    return entries.filter(entries.str.contains(r"\w")).unique(maintain_order=True)
