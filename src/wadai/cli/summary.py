"""What the terminal shows of a result."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl
    from rich.table import Table

    from wadai.api.result import Result

SHOWN = 15


def print_summary(
    result: "Result", bursts: "pl.DataFrame", folder: Path, *, updated: bool = False
) -> None:
    from rich.console import Console

    # Users' words are never markup.
    console = Console(markup=False, emoji=False, highlight=False)
    for line in _overview(result, updated):
        console.print(printable(line), soft_wrap=True)
    shown = bursts if updated else bursts.head(SHOWN)
    top = f"; the top {SHOWN}" if len(shown) < len(bursts) else ""
    heading = _count(len(bursts), "new burst" if updated else "burst") + top
    console.print(f"\n{heading}{':' if len(bursts) else '.'}")
    if len(bursts):
        console.print(_burst_table(shown, result.run["settings"]["bin"]))
    console.print(f"\nOpen {folder / 'report.html'}; the tables are beside it.", soft_wrap=True)


def print_erasure(result: "Result") -> None:
    from wadai.store.ownership import users_copies

    counts = result.run["counts"]
    print(f"Erased {_count(counts['erased'], 'post')}; {counts['posts']:,} are left.")
    if kept := users_copies(result.folder):
        print(printable(f"Your own {', '.join(kept)} may still hold them."))


def print_json(bursts: "pl.DataFrame") -> None:
    import polars.selectors as cs

    from wadai.core.spreadsheet import ISO_TIME

    rows = json.loads(bursts.with_columns(cs.datetime().dt.to_string(ISO_TIME)).write_json())
    print(json.dumps(rows, indent=2))


def printable(text: str) -> str:
    """Blank the control characters, which could drive the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _burst_table(bursts: "pl.DataFrame", size: str) -> "Table":
    from rich.table import Table

    moment = "%Y-%m-%d" + " %H:%M" * size.endswith(("m", "h"))
    counts = ["posts", "accounts"] if bursts["accounts"].count() else ["posts"]
    table = Table(box=None, pad_edge=False)
    for name in ("rank", "start", *counts, "× usual"):
        table.add_column(name, justify="left" if name == "start" else "right", no_wrap=True)
    table.add_column("about", overflow="fold")
    for burst in bursts.iter_rows(named=True):
        ratio, marks = burst["ratio"], [burst["recurs"], "still going" * burst["ongoing"]]
        table.add_row(
            str(burst["rank"]),
            burst["start"].strftime(moment),
            *(f"{burst[name] or 0:,}" for name in counts),
            ">999" if ratio > 999 else f"{ratio:.{int(ratio < 10)}f}",
            printable(" ".join([burst["label"], *(f"({mark})" for mark in marks if mark)])),
        )
    return table


def _overview(result: "Result", updated: bool) -> list[str]:
    run = result.run
    counts, settings = run["counts"], run["settings"]
    accounts = f" from {_count(counts['accounts'], 'account')}" if counts["accounts"] else ""
    chosen = {
        name: " (chosen from the data)" * (name in run["chosen"]) for name in ("bin", "topics")
    }
    events = f" and {_count(len(result.topics) - settings['topics'], 'event')}" * settings["events"]
    why = "with no known word" if settings["model"] == "btm" else "in no hashtag pool"
    erased = f", and erased {counts['erased']:,}" if counts["erased"] else ""
    lines = [f"Added {_count(counts['added'], 'post')}{erased}."] * updated + [
        f"{_count(counts['posts'], 'post')}{accounts}, {run['first'][:10]} to {run['last'][:10]} "
        f"({settings['tz']}), in bins of {settings['bin']}{chosen['bin']}.",
        f"{_count(settings['topics'], 'theme')}{chosen['topics']}{events}. "
        f"Unassigned: {_count(counts['unassigned'], 'post')} {why}.",
    ]
    if counts["skipped"]:
        skipped = ", ".join(f"{count:,} {why}" for why, count in counts["skipped"].items())
        lines.append(f"Skipped{' so far' * updated}: {skipped}.")
    for word in settings["track"]:
        posts = int(result.tracked.filter(word=word)["posts"].sum())
        bursts = len(result.tracked_bursts.filter(word=word))
        lines.append(f"{word}: {_count(posts, 'post')}, {_count(bursts, 'burst')}.")
    return [*lines, *run["notes"]]


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"
