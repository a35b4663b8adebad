"""`wadai posts` and `wadai open`: a result's posts, in a file or in the browser."""

import sys
from dataclasses import fields
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from wadai.cli.options import Folder, option, output_file

SHOWN = 10  # posts, on a terminal


_which = partial(option, "Which posts")


def posts(
    context: typer.Context,
    folder: Folder,
    story: Annotated[int | None, _which("N", "A story's id, which is not its rank.")] = None,
    burst: Annotated[int | None, _which("RANK", "A burst's rank.")] = None,
    moment: Annotated[int | None, _which("N", "A moment's id.")] = None,
    theme: Annotated[int | None, _which("N", "A theme's own posts.")] = None,
    theme_stories: Annotated[int | None, _which("N", "The bursts of a theme's stories.")] = None,
    category: Annotated[str | None, _which("NAME", "A category of the codebook.")] = None,
    campaign: Annotated[int | None, _which("N", "A campaign's id.")] = None,
    in_story: Annotated[bool, _which(None, "Only posts in some story.", "--in-story")] = False,
    group: Annotated[str | None, _which("COLUMN=VALUE", "A group, such as party=D.")] = None,
    user: Annotated[str | None, _which("NAME", "An account.")] = None,
    query: Annotated[str | None, _which("QUERY", "Words, phrases, OR, brackets, minus.")] = None,
    since: Annotated[str | None, _which("TIME", "From this date or time.")] = None,
    until: Annotated[str | None, _which("TIME", "To this date, or before this time.")] = None,
    copies: Annotated[int | None, _which("N", "The copies of a `wording` from --fold.")] = None,
    order: Annotated[
        str, typer.Option(metavar="NAME", help="oldest, newest, reach or typical.")
    ] = "oldest",
    fold: Annotated[
        bool, typer.Option("--fold", help="One row for each text and its near-copies.")
    ] = False,
    output: Annotated[Path | None, output_file("A new .csv or .parquet file.")] = None,
) -> None:
    """List the posts behind any figure: into a file, as CSV into a pipe, or a few on a terminal."""
    import polars as pl

    from wadai.api.posts import batches, check_new_file, write_batches
    from wadai.api.result import load
    from wadai.cli.summary import print_which_story, printable
    from wadai.report.language import Say
    from wadai.store.ordering import Ordering
    from wadai.store.selection import Posts, Selection

    selection = Selection(**{own.name: context.params[own.name] for own in fields(Selection)})
    if output:
        check_new_file(output := output.expanduser())
    ordering = Ordering(Posts(load(folder)))
    n = ordering.length(selection, order, fold=fold)
    tables = batches(ordering, selection, order, fold=fold)
    if story is not None:
        print_which_story(ordering.posts.result, story)
    if output:
        first = next(tables)  # what can be refused is, before there is a file
        with output.open("xb") as file:
            if output.suffix.lower() == ".parquet":
                pl.concat([first, *tables]).write_parquet(file)
            else:
                write_batches(chain([first], tables), file)
        typer.echo(f"Wrote {Say().posts(n)} to {output}")
    elif sys.stdout.isatty():
        rows = ordering.page(selection, order, fold=fold, stop=SHOWN)["row"].to_numpy()
        for time, name, text in ordering.posts.read(rows).select("time", "user", "text").rows():
            print(printable(f"{time:%Y-%m-%d %H:%M}  {name or ''}  {text}"), end="\n\n")
        print(f"{Say().posts(n)}{'; -o FILE writes them all' * (n > SHOWN)}.")
    else:
        write_batches(tables, sys.stdout.buffer)


def open_(
    folder: Folder,
    port: Annotated[
        int, typer.Option(metavar="N", help="The port to listen on. Default: any free one.")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the address in the browser.")] = True,
) -> None:
    """Explore a result in the browser: read its posts, search them, and correct its stories."""
    from wadai.explorer.server import explore

    with explore(folder, port=port, browser=browser) as explorer:
        print(
            "The explorer runs until Ctrl-C. Anyone on this computer with this address can use it:"
        )
        print(explorer.address, flush=True)
        explorer.wait()
