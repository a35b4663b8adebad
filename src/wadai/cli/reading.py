"""The reading and filter options, shared by every command that takes posts."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

_COLUMNS = {
    "text": "the text",
    "time": "the time",
    "id": "the post's id",
    "user": "the author",
    "bio": "the author's bio",
    "hashtags": "the hashtags",
    "repost": "whether a post is a repost",
    "lang": "the language",
    "url": "the permalink",
}
# Option: (help panel, placeholder or None for a flag, help).
_OPTIONS = {
    "tz": ("Reading", "ZONE", "Zone of the bins, and of times written without one. Default: UTC."),
    "format": ("Reading", "NAME", "The files' format, if it is not recognised."),
    "encoding": ("Reading", "NAME", "The files' encoding, if it is not recognised."),
    "date_order": ("Reading", "dmy|mdy|ymd", "How to read a date such as 01/02/2024."),
    **{
        f"{role}_column": ("Columns of a table", "NAME", f"The column that holds {content}.")
        for role, content in _COLUMNS.items()
    },
    "since": ("Filters", "DATE", "Keep posts from this day or time on."),
    "until": ("Filters", "DATE", "Keep posts to the end of this day, or before this time."),
    "lang": ("Filters", "CODES", "Keep these languages, such as ja or ja,en."),
    "query": ("Filters", "WORDS", 'Keep posts with all these words; also OR, -word, "a phrase".'),
    "no_reposts": ("Filters", None, "Leave reposts out."),
}

Posts = Annotated[
    list[str],
    typer.Argument(metavar="POSTS...", help="Files, folders or globs; - is standard input."),
]


def with_reading(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options to a command, whose parameter `reading` gets those given, as ReadOptions."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name, None))}
        command(**arguments, reading=given)

    own = inspect.signature(command, eval_str=True).parameters.values()
    parameters = [parameter for parameter in own if parameter.name != "reading"]
    for name, (panel, placeholder, text) in _OPTIONS.items():
        flag = "--" + name.replace("_", "-")
        option = typer.Option(flag, metavar=placeholder, help=text, rich_help_panel=panel)
        parameters.append(
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=None if placeholder else False,
                annotation=Annotated[str | None if placeholder else bool, option],
            )
        )
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
