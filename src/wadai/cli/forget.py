"""`wadai forget`: erase posts or accounts from a result, on request."""

from typing import Annotated

import typer

import wadai
from wadai.cli.options import Folder, Jobs


def forget(
    folder: Folder,
    user: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Erase all that this account posted. Repeatable."),
    ] = None,
    id: Annotated[
        list[str] | None,
        typer.Option("--id", metavar="ID", help="Erase this post. Repeatable."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Erase posts or accounts from a result, and keep them out of later updates."""
    from wadai.cli.summary import print_erasure

    result = wadai.forget(folder, users=user or (), ids=id or (), n_jobs=jobs, verbose=True)
    print_erasure(result)
