"""`wadai attributes`: who accounts are, from their posts and bios."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wadai.cli.options import Jobs
from wadai.cli.reading import Posts, with_reading
from wadai.cli.summary import printable
from wadai.read.options import ReadOptions

if TYPE_CHECKING:
    from wadai.accounts.attributes import Attributes

_METHODS = "blend, cdtm, natm, corr-lda, mention, bio-lda or strawman"
_SURVEY_LINES = 40


def _option(*names: str, metavar: str, text: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, **limits)


@with_reading
def attributes(
    posts: Posts,
    reading: ReadOptions,
    output: Annotated[
        Path, _option("--output", "-o", metavar="DIR", text="Where to write.", file_okay=False)
    ],
    users: Annotated[
        str | None,
        _option(metavar="FILE", text="A table of user and bio. Default: the bios in the posts."),
    ] = None,
    keyword: Annotated[
        list[str] | None,
        _option(
            metavar="WORD",
            text="A word or phrase in bios; commas join synonyms. Repeat it for each attribute. "
            "Without it, list the words that can be predicted.",
        ),
    ] = None,
    method: Annotated[str, _option(metavar="NAME", text=f"One of {_METHODS}.")] = "blend",
    labels: Annotated[
        str | None,
        _option(
            metavar="FILE",
            text="A table of user and a true/false column for each keyword, to score the methods.",
        ),
    ] = None,
    compare: Annotated[
        list[str] | None,
        _option(metavar="NAME", text="With --labels, score just --method and these. Default: all."),
    ] = None,
    drop_automated: Annotated[
        bool,
        typer.Option("--drop-automated", help="Drop accounts with a URL in over 38% of posts."),
    ] = False,
    topics: Annotated[int, _option(metavar="K", text="Topics of the topic models.", min=1)] = 100,
    seed: Annotated[int, _option(metavar="N", text="The same seed gives the same result.")] = 0,
    jobs: Jobs = None,
) -> None:
    """Find the accounts that post like those whose bio has a keyword."""
    from wadai.accounts.inference import infer_attributes
    from wadai.core import progress

    with progress.shown():
        result = infer_attributes(
            posts,
            users,
            keyword or (),
            method,
            labels=labels,
            compare=compare or None,
            drop_automated=drop_automated,
            n_topics=topics,
            seed=seed,
            n_jobs=jobs,
            **reading,
        )
    paths = result.save(output)
    lines = [*result.notes, "", *_findings(result), *_evaluation(result)]
    for line in [*lines, "", f"Wrote {', '.join(map(str, paths))}"]:
        typer.echo(printable(line))


def _findings(result: "Attributes") -> list[str]:
    from wadai.accounts.attributes import keyword_sentences

    if not result.is_survey:
        return keyword_sentences(result.keywords)
    if result.keywords.is_empty():
        return ["No bio word is shared by enough accounts with posts, so none can be predicted."]
    good = result.keywords.drop_nulls("words")
    return [
        f"{len(good):,} of {len(result.keywords):,} common bio words can be predicted well.",
        *keyword_sentences(good.head(_SURVEY_LINES)),
        "Nobody was labelled; choose words with --keyword.",
    ]


def _evaluation(result: "Attributes") -> list[str]:
    if result.evaluation is None:
        return []
    scored = result.evaluation["keyword"].n_unique()
    heading = f"Mean over the {scored} of {len(result.keywords)} keywords that have labels"
    means = result.evaluation.drop("keyword").group_by("method", maintain_order=True).mean()
    rows = [f"{name:10}{p:10.3f}{r:8.3f}{f:8.3f}" for name, p, r, f in means.rows()]
    return ["", heading, f"{'method':10}{'precision':>10}{'recall':>8}{'F1':>8}", *rows]
