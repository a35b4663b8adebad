"""The sentences about a codebook for the methods paragraph, from its tables alone."""

from collections.abc import Iterator

import polars as pl

from wadai.codebook.definition import ROLES
from wadai.text.query.syntax import split_queries


def codebook_methods(
    codebook: pl.DataFrame, totals: pl.DataFrame, validation: pl.DataFrame
) -> Iterator[str]:
    """The tables are `codebook`, `category_totals` and `validation`. No term is quoted."""
    if len(codebook):
        yield from _model(codebook, totals.filter(pl.col("column").is_null()))
        yield from _validation(validation)


def _count(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _model(codebook: pl.DataFrame, totals: pl.DataFrame) -> Iterator[str]:
    seeds, accepted, barred = (
        sum(len(split_queries(terms)) for terms in codebook[role].drop_nulls()) for role in ROLES
    )
    yield (
        f"We defined {_count(len(codebook), 'category', 'categories')} by "
        f"{_count(seeds, 'seed term')}."
    )
    if codebook["exhaustive"].any():
        yield (
            "Each post was given its likeliest category by a weighted naive Bayes model, started "
            "from the posts that matched a seed and refined on all by expectation maximisation."
        )
    else:
        learnt = 1 - sum(totals["seeded"]) / max(sum(totals["posts"]), 1)
        yield (
            "A post was in a category if it matched one of its seeds, or if its other words were "
            f"like those of posts that did, as learnt from the posts ({learnt:.0%} of "
            "assignments); it could be in several categories, or in none."
        )
    if accepted or barred:
        yield f"Of the words that were learnt, we made {accepted:,} seeds and barred {barred:,}."
    units = "accounts" if totals["accounts"][0] > 1 else "posts"
    yield (
        "A category's share is of all posts in the period and group, with a 95% Wilson interval "
        f"that takes {units} as the independent units."
    )


def _validation(table: pl.DataFrame) -> Iterator[str]:
    if table.is_empty():
        yield "The categories were not checked against coded posts."
        return
    coders, coded, twice = table.select(pl.max("coders", "coded", "coded_twice")).row(0)
    yield (
        f"{_count(coders, 'coder')}, blind to the model's answers, coded a random sample of "
        f"{coded:,} of {_count(table['drawn_from'][0], 'post')}, stratified by the model's "
        "categories; estimates are weighted by the inverse of each post's chance of being drawn."
    )
    if table["codebook_changed"].any():
        yield "The codebook was changed after the sample was drawn, so they may be optimistic."
    if twice and table["alpha"].count():
        yield (
            f"On the {_count(twice, 'post')} coded more than once, Krippendorff's alpha was "
            f"{_span(table['alpha'])}; where coders differed, their codes were averaged."
        )
    figures = [
        f"{row['category']}, {_figure(row, 'precision')} and {_figure(row, 'recall')}"
        for row in table.iter_rows(named=True)
    ]
    yield f"Precision and recall, with 95% intervals, were: {'; '.join(figures)}."
    yield (
        "Corrected shares apply the sample's rates of false and missed assignments to the model's "
        "share, a form of prediction-powered inference (Angelopoulos et al., 2023)."
    )


def _span(values: pl.Series) -> str:
    ends = dict.fromkeys(f"{value:.2f}" for value in values.drop_nulls().sort()[[0, -1]])
    return " to ".join(ends)


def _figure(row: dict[str, float | None], name: str) -> str:
    if row[name] is None:
        return "unknown"
    return f"{row[name]:.2f} ({row[name + '_low']:.2f}–{row[name + '_high']:.2f})"
