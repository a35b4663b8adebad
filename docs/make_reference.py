"""Write reference.md from the commands and the public names: python docs/make_reference.py"""

import inspect
from pathlib import Path

import typer.main

import wadai
from wadai.cli import app

PAGE = Path(__file__).with_name("reference.md")


def option_row(option):
    value = "" if getattr(option, "is_flag", False) else f" {option.metavar or option.name.upper()}"
    spelled = ", ".join([*option.opts, *option.secondary_opts]) + value
    if option.param_type_name == "argument":
        spelled = value.strip()
    notes = ["May be repeated."] * option.multiple
    if option.default is not None and not isinstance(option.default, bool):
        notes.append(f"Default: {option.default}.")
    cells = f"`{spelled}`", " ".join([option.help or "", *notes])
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def commands():
    found = typer.main.get_command(app).commands
    shared = {"Reading", "Columns of a table", "Filters"}
    header = ["", "| Option | Meaning |", "|---|---|"]
    for name, command in found.items():
        own = [option for option in command.params if option.rich_help_panel not in shared]
        more = " It also takes the [reading options](#reading-options)." * (
            len(own) < len(command.params)
        )
        yield from [f"### wadai {name}", "", " ".join(command.help.split()) + more, *header]
        yield from [*map(option_row, own), ""]
    yield from ["### Reading options", "", "[Inputs](inputs.md) explains them.", *header]
    yield from (
        option_row(option) for option in found["run"].params if option.rich_help_panel in shared
    )


def signature(name, function):
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return f"{name}{inspect.Signature(parameters)}"


def calls():
    for name in sorted(wadai.__all__, key=str.lower):
        thing = getattr(wadai, name)
        made_by_users = not inspect.isclass(thing) or hasattr(thing, "fit")
        call = [signature(name, thing), ""] if made_by_users else []
        yield from [f"### wadai.{name}", "", "```text", *call, inspect.getdoc(thing), "```", ""]
        for member, method in inspect.getmembers(thing) if inspect.isclass(thing) else ():
            function = getattr(method, "fget", getattr(method, "func", method))  # of a property
            own = (getattr(function, "__module__", None) or "").startswith("wadai")
            if own and not member.startswith(("_", "set_", "get_")):
                spelled = signature(member, method) if callable(method) else member
                summary = (method.__doc__ or "").strip().split("\n")[0]
                yield f"- `{spelled}` {summary}".rstrip()
        yield ""


def render():
    opening = ["# Reference", "", "Made from the source by `python docs/make_reference.py`.", ""]
    lines = [*opening, "## Commands", "", *commands(), "", "## Python", "", *calls()]
    return "\n".join(lines).replace("\n\n\n", "\n\n").rstrip() + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), "utf-8")
