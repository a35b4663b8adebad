"""`wadai report`: build a result's page again."""

from pathlib import Path
from typing import Annotated

import typer

from wadai.cli.options import Folder, Language, output_file
from wadai.core.errors import WadaiError


def report(
    folder: Folder,
    rename: Annotated[
        list[str] | None,
        typer.Option(
            metavar="TOPIC=NAME",
            help='Name a topic, as in 3="Health"; 3= takes the name back. Repeatable.',
        ),
    ] = None,
    hide: Annotated[
        list[int] | None,
        typer.Option(metavar="TOPIC", help="Leave out a topic and its bursts. Repeatable."),
    ] = None,
    show: Annotated[
        list[int] | None,
        typer.Option(metavar="TOPIC", help="Bring back a hidden topic. Repeatable."),
    ] = None,
    private: Annotated[
        bool,
        typer.Option(
            "--private",
            help="Write DIR/report-private.html, without post texts, account names or links.",
        ),
    ] = False,
    language: Language = None,
    output: Annotated[Path | None, output_file("Write the page to this file instead.")] = None,
) -> None:
    """Build the report again: with topics renamed or hidden, or in a form for sharing."""
    from wadai.report.build import build_report

    names = dict(map(_topic_and_name, rename or []))
    page = build_report(
        folder,
        rename=names,
        hide=hide or (),
        show=show or (),
        private=private,
        language=language,
        output=output,
    )
    typer.echo(f"Wrote {page}")


def _topic_and_name(option: str) -> tuple[int, str]:
    topic, equals, name = option.partition("=")
    if not equals or not topic.strip().isdecimal():
        raise WadaiError(
            f'--rename {option} lacks a topic number or its name; write --rename 3="Health".'
        )
    return int(topic), name
