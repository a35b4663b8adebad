"""The `wadai` command: options to calls, errors to messages.

Commands import the library inside their bodies, so that `--help` stays quick.
"""

import sys
from typing import NoReturn

import typer

from wadai.errors import WadaiError

app = typer.Typer(
    help="Find what burst on social media, when, and who was talking.",
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.callback()
def _options() -> None:
    pass


def main() -> None:
    try:
        app(prog_name="wadai")
    except WadaiError as error:
        _fail(str(error))


def _fail(message: str) -> NoReturn:
    print(f"wadai: {message}", file=sys.stderr)
    sys.exit(1)
