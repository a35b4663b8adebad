"""The `wadai` command: options to calls, errors to messages.

Commands import the library inside their bodies, so that `--help` stays quick.
"""

import io
import sys
from typing import Annotated, NoReturn

import typer

import wadai
from wadai.cli.attributes import attributes
from wadai.cli.codebook import codebook, sample, shares, validate
from wadai.cli.forget import forget
from wadai.cli.inspect import inspect
from wadai.cli.network import network
from wadai.cli.posts import open_, posts
from wadai.cli.report import report
from wadai.cli.run import demo, run, update
from wadai.cli.watch import watch
from wadai.core.errors import WadaiError

app = typer.Typer(
    help="Find what burst on social media, when, and who was talking.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"]},
)
for command in (demo, inspect, run, update, watch, forget, report, attributes, network):
    app.command()(command)
app.command("open")(open_)
app.command()(posts)
for of_categories in (codebook, shares, sample, validate):
    app.command()(of_categories)


@app.callback(invoke_without_command=True)
def _options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    if version or context.invoked_subcommand is None:
        print(f"wadai {wadai.__version__}" if version else context.get_help())
        raise typer.Exit


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a console may lack Japanese
    try:
        sys.exit(app(prog_name="wadai", standalone_mode=False))
    except typer.TyperException as error:
        command = getattr(getattr(error, "ctx", None), "command_path", "wadai")
        _fail(f"{error.format_message().rstrip('.')}; see `{command} --help`.", status=2)
    except WadaiError as error:
        _fail(str(error))
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        _fail(
            f"{error.strerror or error}{where}; check the path, its permissions and the free space."
        )
    except MemoryError:
        _fail("Memory ran out; ask for fewer --topics, a larger --bin, or fewer posts.")


def _fail(message: str, status: int = 1) -> NoReturn:
    print(f"wadai: {message}", file=sys.stderr)
    sys.exit(status)
