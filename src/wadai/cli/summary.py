"""What the terminal shows of a result."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl

    from wadai.result import Result

SHOWN = 15


def print_summary(
    result: "Result", bursts: "pl.DataFrame", folder: Path, *, updated: bool = False
) -> None:
    from rich.console import Console
    from rich.table import Table

    # Users' words are never markup.
    console = Console(markup=False, emoji=False, highlight=False)
    for line in _overview(result, updated):
        console.print(line, soft_wrap=True)
    what = "new burst" if updated else "burst"
    shown = len(bursts) if updated else SHOWN
    top = f"; the top {shown}" if len(bursts) > shown else ""
    console.print(
        f"\n{len(bursts):,} {what}{'s' * (len(bursts) != 1)}{top}{':' if len(bursts) else '.'}"
    )
    if len(bursts):
        table = Table(box=None, pad_edge=False)
        for name in ("rank", "start", "posts", "accounts", "× usual"):
            table.add_column(name, justify="left" if name == "start" else "right", no_wrap=True)
        table.add_column("words", overflow="fold")
        moment = "%Y-%m-%d" + " %H:%M" * result.run["settings"]["bin"].endswith(("m", "h"))
        for burst in bursts.head(shown).iter_rows(named=True):
            marks = [burst["recurs"], "still going" * burst["ongoing"]]
            table.add_row(
                str(burst["rank"]),
                burst["start"].strftime(moment),
                f"{burst['posts']:,}",
                f"{burst['accounts']:,}" if burst["accounts"] else "",
                ">999"
                if burst["ratio"] > 999
                else f"{burst['ratio']:.{int(burst['ratio'] < 10)}f}",
                " ".join([*burst["words"].split()[:4], *(f"({mark})" for mark in marks if mark)]),
            )
        console.print(table)
    console.print(f"\nOpen {folder / 'report.html'}; the tables are beside it.", soft_wrap=True)


def print_json(bursts: "pl.DataFrame") -> None:
    import polars.selectors as cs

    from wadai.spreadsheet import ISO_TIME

    rows = json.loads(bursts.with_columns(cs.datetime().dt.to_string(ISO_TIME)).write_json())
    print(json.dumps(rows, indent=2))


def _overview(result: "Result", updated: bool) -> list[str]:
    run = result.run
    counts, settings = run["counts"], run["settings"]
    accounts = f" from {counts['accounts']:,} accounts" if counts["accounts"] else ""
    chosen = {
        name: " (chosen from the data)" * (name in run["chosen"]) for name in ("bin", "topics")
    }
    n_events = len(result.topics) - settings["topics"]
    events = f" and {n_events:,} event topics" if settings["events"] else ""
    lines = [
        f"{counts['posts']:,} posts{accounts}, {run['first'][:10]} to {run['last'][:10]}, "
        f"in {settings['tz']}, in bins of {settings['bin']}{chosen['bin']}.",
        f"{settings['topics']:,} themes{chosen['topics']}{events}; {counts['unassigned']:,} posts "
        + (
            "have no known word."
            if settings["model"] == "btm"
            else "are in no pool, and unassigned."
        ),
    ]
    if updated:
        lines.insert(0, f"Added {counts['added']:,} posts.")
    if counts["skipped"]:
        skipped = ", ".join(f"{count:,} {why}" for why, count in counts["skipped"].items())
        lines.append(f"Skipped{' so far' * updated}: {skipped}.")
    for word in settings["track"]:
        posts, found = (
            result.tracked.filter(word=word)["posts"].sum(),
            result.tracked_bursts.filter(word=word),
        )
        lines.append(f"{word}: {posts:,} posts, {len(found):,} bursts.")
    return lines + run["notes"]
