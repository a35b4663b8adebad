"""What the terminal shows of a result."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl
    from rich.table import Table

    from wadai.api.result import Result

SHOWN = 15


def print_summary(result: "Result", folder: Path, *, updated: bool = False) -> None:
    """Print the top stories and then any themes' bursts; after an update, all the new bursts."""
    from rich.console import Console

    # Users' words are never markup.
    console = Console(markup=False, emoji=False, highlight=False)
    for line in _overview(result, updated):
        console.print(printable(line), soft_wrap=True)
    lists = {"new burst": result.new_bursts} if updated else {"burst": result.bursts}
    if not updated and len(result.stories):
        of_themes = result.bursts.filter(kind="theme")
        lists = {"story": result.stories} | ({"theme burst": of_themes} if len(of_themes) else {})
    for place, (noun, rows) in enumerate(lists.items()):
        shown = rows if updated else rows.head(SHOWN // 3 if place else SHOWN)
        top = f"; the top {len(shown)}" if len(shown) < len(rows) else ""
        console.print(f"\n{_count(len(rows), noun)}{top}{':' if len(rows) else '.'}")
        if len(rows):
            console.print(_ranked_table(shown))
    if len(result.codebook):
        from wadai.cli.codebook import print_categories

        console.print()
        print_categories(result)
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


def _ranked_table(rows: "pl.DataFrame") -> "Table":
    from rich.table import Table
    from rich.text import Text

    moment = "%Y-%m-%d" + "\n%H:%M" * bool(rows["onset"].dt.strftime("%H%M").ne("0000").any())
    counts = ["posts", "accounts"] if rows["accounts"].count() else ["posts"]
    table = Table(box=None, pad_edge=False)
    for name in ("rank", "onset", *counts, "× usual"):
        table.add_column(name, justify="left" if name == "onset" else "right", no_wrap=True)
    table.add_column("about", overflow="fold")
    for row in rows.iter_rows(named=True):
        ratio = row["ratio"]
        marks = [row["recurs"], "campaign" * row["campaign"], "still going" * row["ongoing"]]
        about = Text(printable(" ".join([row["label"], *(f"({mark})" for mark in marks if mark)])))
        table.add_row(
            str(row["rank"]),
            row["onset"].strftime(moment),
            *(f"{row[name] or 0:,}" for name in counts),
            "" if ratio is None else ">999" if ratio > 999 else f"{ratio:.{int(ratio < 10)}f}",
            about.append("\n" + printable(row["headline"] or ""), "dim"),
        )
    return table


def _overview(result: "Result", updated: bool) -> list[str]:
    run = result.run
    counts, settings = run["counts"], run["settings"]
    accounts = f" from {_count(counts['accounts'], 'account')}" if counts["accounts"] else ""
    chosen = {
        name: " (chosen from the data)" * (name in run["chosen"]) for name in ("bin", "topics")
    }
    bursts, moments = _count(len(result.bursts), "burst"), _count(len(result.moments), "moment")
    why = "with no known word" if settings["model"] == "btm" else "in no hashtag pool"
    erased = f", and erased {counts['erased']:,}" if counts["erased"] else ""
    lines = [f"Added {_count(counts['added'], 'post')}{erased}."] * updated + [
        f"{_count(counts['posts'], 'post')}{accounts}, {run['first'][:10]} to {run['last'][:10]} "
        f"({settings['tz']}), in bins of {settings['bin']}{chosen['bin']}.",
        f"{_count(settings['topics'], 'theme')}{chosen['topics']}, {bursts} and {moments}. "
        f"Unassigned: {_count(counts['unassigned'], 'post')} {why}.",
    ]
    if counts["skipped"]:
        skipped = ", ".join(f"{count:,} {why}" for why, count in counts["skipped"].items())
        lines.append(f"Skipped{' so far' * updated}: {skipped}.")
    for word in settings["track"]:
        posts = int(result.tracked.filter(word=word)["posts"].sum())
        rises = len(result.tracked_bursts.filter(word=word))
        lines.append(f"{word}: {_count(posts, 'post')}, {_count(rises, 'burst')}.")
    return [*lines, *run["notes"]]


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun if n == 1 else noun[:-1] + 'ies' if noun.endswith('y') else noun + 's'}"
