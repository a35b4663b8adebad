"""The sentences about a codebook for the methods paragraph. No term of it is quoted."""

from collections.abc import Iterator

import polars as pl

from wadai.codebook.definition import ROLES
from wadai.report.language import Say
from wadai.store.contents import StoredResult
from wadai.text.query.syntax import split_queries


def category_methods(say: Say, result: StoredResult) -> Iterator[str]:
    if len(result.codebook):
        totals = result.category_totals.filter(pl.col("column").is_null())
        yield from _model(say, result.codebook, totals)
        yield from _validation(say, result.validation)


def _model(say: Say, codebook: pl.DataFrame, totals: pl.DataFrame) -> Iterator[str]:
    seeds, accepted, barred = (
        sum(len(split_queries(terms)) for terms in codebook[role].drop_nulls()) for role in ROLES
    )
    yield say(
        "We defined {categories} by {seeds}.",
        categories=say("{n} category|{n} categories", n=len(codebook)),
        seeds=say("{n} seed term|{n} seed terms", n=seeds),
    )
    if codebook["exhaustive"].any():
        yield say(
            "Each post was given its likeliest category by a weighted naive Bayes model, started "
            "from the posts that matched a seed and refined on all by expectation maximisation."
        )
    else:
        yield say(
            "A post was in a category if it matched one of its seeds, or if its other words were "
            "like those of posts that did, as learnt from the posts ({learnt} of assignments); it "
            "could be in several categories, or in none.",
            learnt=f"{1 - sum(totals['seeded']) / max(sum(totals['posts']), 1):.0%}",
        )
    if accepted or barred:
        yield say(
            "Of the words that were learnt, we made {accepted} seeds and barred {barred}.",
            accepted=accepted,
            barred=barred,
        )
    yield say(
        "A category's share is of all posts in the period and group, with a 95% Wilson interval "
        "that takes {units} as the independent units.",
        units=say("accounts") if totals["accounts"][0] > 1 else say("posts"),
    )


def _validation(say: Say, table: pl.DataFrame) -> Iterator[str]:
    if table.is_empty():
        yield say("The categories were not checked against coded posts.")
        return
    coders, coded, twice = table.select(pl.max("coders", "coded", "coded_twice")).row(0)
    yield say(
        "{coders}, blind to the model's answers, coded a random sample of {coded} of {posts}, "
        "stratified by the model's categories; estimates are weighted by the inverse of each "
        "post's chance of being drawn.",
        coders=say("{n} coder|{n} coders", n=coders),
        coded=coded,
        posts=say.posts(table["drawn_from"][0]),
    )
    if table["codebook_changed"].any():
        yield say("The codebook was changed after the sample was drawn, so they may be optimistic.")
    if twice and table["alpha"].count():
        ends = dict.fromkeys(
            f"{alpha:.2f}" for alpha in table["alpha"].drop_nulls().sort()[[0, -1]]
        )
        yield say(
            "On the {posts} coded more than once, Krippendorff's alpha was {alpha}; where coders "
            "differed, their codes were averaged.",
            posts=say.posts(twice),
            alpha="–".join(ends),
        )
    figures = [
        say(
            "{category}, {precision} and {recall}",
            category=row["category"],
            precision=_figure(say, row, "precision"),
            recall=_figure(say, row, "recall"),
        )
        for row in table.iter_rows(named=True)
    ]
    yield say("Precision and recall, with 95% intervals, were: {all}.", all="; ".join(figures))
    yield say(
        "Corrected shares apply the sample's rates of false and missed assignments to the model's "
        "share, a form of prediction-powered inference (Angelopoulos et al., 2023)."
    )


def _figure(say: Say, row: dict[str, float | None], name: str) -> str:
    if row[name] is None:
        return say("unknown")
    return f"{row[name]:.2f} ({row[name + '_low']:.2f}–{row[name + '_high']:.2f})"
