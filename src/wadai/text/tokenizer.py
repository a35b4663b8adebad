"""Texts to words."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, Literal, NamedTuple, Self, cast

import polars as pl

from wadai.core.arrays import distinct
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.text.cleaning import content, normalise
from wadai.text.cutting import JAPANESE, JAPANESE_LETTER, TextCutter, plain
from wadai.text.languages import english, japanese, spaced
from wadai.text.languages.chinese import CHINESE
from wadai.text.languages.choice import EXTRAS, language_codes, require_extras
from wadai.text.pieces import OPAQUE, UNSPACED, Pieces
from wadai.text.runs import PhraseFinder

__all__ = ["JAPANESE_LETTER", "MeanText", "Tokenizer", "choose_map"]

CHUNK, CHUNK_BYTES = 100_000, 24_000_000  # of texts at a time: about a second
_LEAST_CHUNK = 20_000  # fewer texts do not repay a task's fixed cost
RULES = 2  # raised when the same settings would give other words
_BYTES_FOR_PROCESSES = 10_000_000  # fewer do not repay the processes' start

Mapper = Callable[..., Iterator[Any]]


class Tokenizer:
    """Splits posts into words and `#hashtags`, in spaced languages, Japanese, Chinese and more.

    `stop_words` are dropped, beside the built-in function words. `dictionary` holds names and
    phrases that come out whole ("New York" as `new_york`). Each list in `synonyms` comes out as
    its first word. `japanese` is "content", for nouns and telling verbs and adjectives; "names",
    for nouns alone; or "published", the published noun filter. `rules=1` gives the words of wadai
    0.1. `n_jobs` is the cores to use on many texts; by default all.

    It learns nothing: a text's words depend on that text alone. It follows scikit-learn's
    transformer protocol without importing scikit-learn, which would slow each worker's start.
    """

    def __init__(
        self,
        stop_words: Iterable[str] = (),
        dictionary: Iterable[str] = (),
        japanese: Literal["content", "names", "published"] = "content",
        *,
        synonyms: Iterable[Sequence[str]] = (),
        rules: int = RULES,
        n_jobs: int | None = None,
    ) -> None:
        self.stop_words = stop_words
        self.dictionary = dictionary
        self.japanese = japanese
        self.synonyms = synonyms
        self.rules = rules
        self.n_jobs = n_jobs

    @classmethod
    def restore(cls, settings: dict[str, Any]) -> Self:
        """Return the tokenizer of stored `settings`. The first version stored no `rules`."""
        return cls(rules=1).set_params(**settings)

    def __call__(self, texts: Iterable[str | None]) -> pl.Series:
        """Return a list of tokens for each text, in order. A missing text has none."""
        column = as_texts(texts)
        mean = MeanText.of(column)
        self.check_languages(column)
        size = mean.chunk_size(len(column))
        if len(column) <= size:
            return self._lists(column)
        chunks = (column.slice(start, size) for start in range(0, len(column), size))
        with Workers(self.n_jobs) as workers:
            mapper = choose_map(workers, mean.locking_bytes * len(column))
            lists: Iterator[pl.Series] = mapper(self._lists, chunks)
            return pl.concat(lists)

    def _lists(self, texts: pl.Series) -> pl.Series:
        pieces = self.cut(content(texts))
        merged = pieces.with_columns(word=self.merge(pieces.table["word"]))
        return merged.words().to_lists().alias("tokens")

    @property
    def settings(self) -> dict[str, Any]:
        """The checked settings as JSON values: `Tokenizer(**settings)` is the same tokenizer."""
        if self.japanese not in tuple(JAPANESE):
            raise WadaiError(
                f"japanese must be 'content', 'names' or 'published', not {self.japanese!r}."
            )
        if self.rules not in range(1, RULES + 1):
            raise WadaiError(f"rules must be from 1 to {RULES}, not {self.rules!r}; upgrade wadai.")
        return {
            "stop_words": sorted(set(_word_list("stop_words", self.stop_words))),
            "dictionary": sorted(set(_word_list("dictionary", self.dictionary))),
            "japanese": self.japanese,
            "synonyms": _groups(self.synonyms),
            "rules": self.rules,
        }

    def check_languages(self, texts: pl.Series) -> None:
        """Refuse texts that need an extra which is not installed."""
        if self.rules > 1:
            require_extras(texts)

    def cut(self, contents: pl.Series) -> Pieces:
        """Cut texts that have been through `cleaning.content`. Words are still as written."""
        settings = self.settings
        cutter = TextCutter(self.japanese, _entries(settings["dictionary"]), self.rules == 1)
        # A stop word or synonym such as "climate change" or 拡散希望 must first be found whole.
        listed = [*settings["stop_words"], *chain.from_iterable(settings["synonyms"])]
        joint = r"\W_" if self.rules == 1 else rf"\W_{UNSPACED}"
        phrases = _entries(listed).str.extract(f"^[^#].*[{joint}].*", 0).drop_nulls()
        return _join_phrases(cutter(contents), phrases)

    def merge(self, words: pl.Series) -> pl.Series:
        """Return the one form under which each written word is counted; null for a stop word."""
        settings = self.settings
        merged = self._uninflected(words)
        if settings["synonyms"]:
            groups = [self._forms(group) for group in settings["synonyms"]]
            mains = {form: forms[0] for forms in groups for form in forms}
            merged = merged.replace(mains)
        if settings["stop_words"]:
            stop = self._forms(settings["stop_words"]).implode()
            merged = merged.set(self._uninflected(normalise(words)).is_in(stop), None)
        return merged

    def _uninflected(self, words: pl.Series) -> pl.Series:
        if self.rules == 1:
            return words
        merged = english.plain_words(words)
        if self.japanese == "content":
            merged = japanese.plain_words(merged)
        kept = words.str.starts_with("#")
        if dictionary := self.settings["dictionary"]:
            kept |= words.is_in(_entries(dictionary).implode())
        return words.zip_with(kept.fill_null(True), merged)

    def _forms(self, listed: list[str]) -> pl.Series:
        """Return the words that the user's list stands for, the first one first."""
        entries = _entries(listed)
        spelled = spaced.cut(entries).words().to_lists()
        is_one = (spelled.list.len() == 1) & ~entries.str.contains("[ #]")
        whole = entries.str.replace_all(" ", "_")
        return self._uninflected(pl.concat([spelled.list.first().zip_with(is_one, whole), whole]))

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
    locking_bytes: float  # in the languages whose analysers hold the GIL

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        sample = texts.gather_every(50)
        sizes, n = sample.str.len_bytes().cast(pl.Int64), max(len(sample), 1)
        in_chunk = min(CHUNK, 1 + int(CHUNK_BYTES * n / max(sizes.sum(), 1)))
        locks = language_codes(sample).is_in([language.code for language in (CHINESE, *EXTRAS)])
        return cls(in_chunk, float(sizes.filter(locks).sum()) / n)

    def chunk_size(self, n_texts: int) -> int:
        """Large tasks share more of their strings, but a small collection needs several too."""
        return min(self.in_chunk, max(_LEAST_CHUNK, -(-n_texts // 4)))


def choose_map(workers: Workers, locking_bytes: float) -> Mapper:
    return workers.map_processes if locking_bytes >= _BYTES_FOR_PROCESSES else workers.map


def _join_phrases(pieces: Pieces, phrases: pl.Series) -> Pieces:
    """Make one word of each run of whole words that spells one of `phrases`."""
    if phrases.is_empty():
        return pieces
    runs = PhraseFinder(phrases, pieces.table["text"])(pieces).of_whole_words(pieces).longest()
    words = phrases.str.replace_all(" ", "_").gather(runs.phrase)
    is_new = words.ne_missing(pieces.table["word"].gather(pieces.ids[runs.start]))
    runs, words = runs.take(is_new.arg_true().to_numpy()), words.filter(is_new)
    opaque = pl.lit(OPAQUE)
    pieces = pieces.changed(distinct(runs.places()), word=pl.lit(None), role=opaque)
    return pieces.changed(runs.start, word=words, role=opaque)


def as_texts(texts: Any) -> pl.Series:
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
    return list(words)


def _groups(synonyms: Any) -> list[list[str]]:
    if not isinstance(synonyms, list | tuple) or any(isinstance(one, str) for one in synonyms):
        raise WadaiError('synonyms must be a list of lists, such as [["covid", "coronavirus"]].')
    groups = [_word_list("Each group of synonyms", group) for group in synonyms]
    seen: dict[str, int] = {}
    for number, group in enumerate(groups):
        for word in map(str.casefold, group):
            if seen.setdefault(word, number) != number:
                raise WadaiError(f"{word!r} is in two groups of synonyms; make them one group.")
    return [group for group in groups if len(group) > 1]


def _entries(words: list[str]) -> pl.Series:
    """Return the user's words in the spelling of normalised text."""
    written = pl.Series(words, dtype=pl.String)
    entries = plain(pl.concat([written, written.str.to_uppercase()]))  # "us open" is "US Open" too
    entries = entries.str.replace_all(" +", " ").str.strip_chars()
    return entries.filter(entries.str.contains(r"\w")).unique(maintain_order=True)
