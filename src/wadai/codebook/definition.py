"""A codebook: categories, each with its seeds and the learnt words that were accepted or barred."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read.options import suggestion
from wadai.text.query.syntax import Group, Query, Term, parse_subject, split_queries

MOST_CATEGORIES = 500
ROLES = ("words", "accepted", "barred")
SCHEMA = pl.Schema(dict.fromkeys(("category", *ROLES), pl.String) | {"exhaustive": pl.Boolean})
Terms = str | Iterable[str]  # a list of terms, or one text with commas between them


@dataclass(frozen=True)
class Category:
    name: str
    words: tuple[str, ...]
    accepted: tuple[str, ...] = ()
    barred: tuple[str, ...] = ()

    @classmethod
    def of(cls, name: str, words: Terms, accepted: Terms = (), barred: Terms = ()) -> Self:
        """Check the terms. One with a minus before it, as in `-word`, is barred."""
        given = {"words": words, "accepted": accepted, "barred": barred}
        kept: dict[str, dict[Query, str]] = {role: {} for role in ROLES}
        for role, terms in given.items():
            for term in _listed(name, terms):
                query, place = _parsed(name, term), role
                if isinstance(query, Group) and query.operator == "not" and term[0] not in "(（":
                    term, query, place = term[1:], query.parts[0], "barred"
                _check(name, term, query, place)
                kept[place].setdefault(
                    _parsed(name, term.lower()) if term.isalpha() else query, term
                )
        if not kept["words"]:
            raise WadaiError(f"The category {name!r} has no words; give it a few, or remove it.")
        for query in kept["barred"].keys() & (kept["words"] | kept["accepted"]).keys():
            raise WadaiError(
                f"The category {name!r} both has and bars {kept['barred'][query]}; keep only one."
            )
        kept["accepted"] = {q: t for q, t in kept["accepted"].items() if q not in kept["words"]}
        return cls(name, *(tuple(kept[role].values()) for role in ROLES))

    @property
    def seeds(self) -> tuple[str, ...]:
        """The terms that put a post in the category."""
        return self.words + self.accepted


@dataclass(frozen=True)
class Codebook:
    categories: tuple[Category, ...]
    exhaustive: bool = False  # every post is in exactly one category

    def __post_init__(self) -> None:
        if not self.categories:
            raise WadaiError(
                "The codebook has no categories; give a row with a name and its words."
            )
        if len(self.categories) > MOST_CATEGORIES:
            raise WadaiError(
                f"The codebook has {len(self.categories):,} categories, past the limit of "
                f"{MOST_CATEGORIES}; check that it is the right file, or split it."
            )
        if self.exhaustive and len(self.categories) == 1:
            raise WadaiError("An exhaustive codebook needs two categories or more; add another.")

    @classmethod
    def of_table(cls, table: pl.DataFrame) -> Self:
        categories = (Category.of(*row) for row in table.select("category", *ROLES).rows())
        return cls(tuple(categories), table["exhaustive"].any())

    def to_table(self) -> pl.DataFrame:
        rows = [
            (one.name, *(", ".join(getattr(one, role)) for role in ROLES), self.exhaustive)
            for one in self.categories
        ]
        return pl.DataFrame(rows, SCHEMA, orient="row")

    @property
    def names(self) -> list[str]:
        return [category.name for category in self.categories]

    @property
    def queries(self) -> list[Query]:
        """Every category's seeds in turn."""
        return [parse_subject(seed) for category in self.categories for seed in category.seeds]

    def decisions(self) -> set[str]:
        """Return the words that were accepted or barred."""
        return {term for one in self.categories for term in one.accepted + one.barred}

    def decided(self, accept: Mapping[str, Terms], bar: Mapping[str, Terms]) -> Self:
        """Accept and bar more words. A new decision on a word replaces the earlier one."""
        for name in (name for name in (*accept, *bar) if name not in self.names):
            raise WadaiError(
                f"The codebook has no category {name!r}; {suggestion(name, self.names)}."
            )

        def decide(one: Category) -> Category:
            accepted, barred = (_listed(one.name, new.get(one.name, ())) for new in (accept, bar))
            fresh = {_spelling(term) for term in accepted + barred}
            words, *earlier = (
                [term for term in getattr(one, role) if _spelling(term) not in changed]
                for role, changed in zip(
                    ROLES, ({*map(_spelling, barred)}, fresh, fresh), strict=True
                )
            )
            return Category.of(one.name, words, earlier[0] + accepted, earlier[1] + barred)

        return replace(self, categories=tuple(map(decide, self.categories)))


def wanted_terms(query: Query) -> list[Term]:
    """Return the terms that a query asks for, and not those that it rules out."""
    if isinstance(query, Term):
        return [query]
    parts = () if query.operator == "not" else query.parts
    return [term for part in parts for term in wanted_terms(part)]


def _spelling(term: str) -> str:
    return term.strip('"').casefold()


def _listed(name: str, terms: Any) -> list[str]:
    cells = list(terms) if isinstance(terms, Iterable) and not isinstance(terms, str) else [terms]
    if not all(isinstance(cell, str) for cell in cells):
        raise WadaiError(f'The words of {name!r} must be strings, such as ["gun", "firearm"].')
    lines = (" ".join(line.split()) for cell in cells for line in cell.splitlines())
    return [term for line in lines for term in split_queries(line)]


def _parsed(name: str, term: str) -> Query:
    try:
        return parse_subject(term)
    except WadaiError as error:
        raise WadaiError(f"In the category {name!r}, t{str(error)[1:]}") from None


def _check(name: str, term: str, query: Query, role: str) -> None:
    is_word = isinstance(query, Term) and query.kind in ("word", "phrase", "prefix", "counted")
    if role == "barred" and not is_word:
        raise WadaiError(
            f"The category {name!r} bars {term}, which is not a word, phrase or hashtag; to keep "
            "posts from a seed, narrow that seed, as in: climate -political."
        )
    if not wanted_terms(query):
        raise WadaiError(
            f"In the category {name!r}, {term} only rules posts out; add a word to it."
        )
