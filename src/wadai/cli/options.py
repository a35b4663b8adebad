"""The arguments and options that several commands share."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from wadai.text.query.syntax import split_queries


def option(panel: str | None, metavar: str | None, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel=panel)


def output_file(text: str) -> Any:
    return option(None, "FILE", text, "--output", "-o")


def split(values: list[str] | None) -> list[str]:
    """A repeated option may also list its words with commas."""
    return [word for value in values or () for word in split_queries(value)]


def _limit_polars(jobs: int | None) -> int | None:
    """Polars sizes its own pool of threads once, when it is imported."""
    if jobs and jobs > 0 and "polars" not in sys.modules:
        os.environ["POLARS_MAX_THREADS"] = str(jobs)
    return jobs


Words = list[str] | None
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A result folder.")]
Language = Annotated[
    str | None, option(None, "en|ja", "The language to write in. Default: the locale's.")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Cores to use. Default: all.",
        rich_help_panel="Computing",
        callback=_limit_polars,
    ),
]
