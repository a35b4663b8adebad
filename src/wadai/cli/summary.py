"""What the terminal shows of a result."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import polars as pl
    from rich.table import Table

    from wadai.api.result import Result
    from wadai.report.language import Say
    from wadai.store.contents import StoredResult

SHOWN = 15


def print_summary(result: "Result", folder: Path, *, updated: bool = False) -> None:
    """Print the top stories and then any themes' bursts; after an update, all the new bursts."""
    from rich.console import Console

    from wadai.report.language import Say, choose_language
    from wadai.report.view import View
    from wadai.store.edits import Edits

    view = View(result, Edits.read(result.folder))
    say, stories, bursts = Say(choose_language(view.edits.language)), view.stories, view.bursts
    # Users' words are never markup.
    console = Console(markup=False, emoji=False, highlight=False)
    for line in filter(None, _overview(say, result, updated)):
        console.print(printable(line), soft_wrap=True)
    new, rises = bursts.filter("new"), bursts.filter(kind="theme")
    if updated:
        lists = [(say("{n} new burst|{n} new bursts", n=len(new)), new, len(new))]
    elif len(stories):
        lists = [(say("{n} story|{n} stories", n=len(stories)), stories, SHOWN)]
        of_themes = say("{n} theme burst|{n} theme bursts", n=len(rises))
        lists += [(of_themes, rises, SHOWN // 3)] * bool(len(rises))
    else:
        lists = [(say("{n} burst|{n} bursts", n=len(bursts)), bursts, SHOWN)]
    for title, rows, most in lists:
        top = say("{what}; the top {n}", what=title, n=most) if most < len(rows) else title
        console.print(f"\n{top}:" if len(rows) else "\n" + say("{what}.", what=title))
        if len(rows):
            console.print(_ranked_list(say, rows.head(most)))
    if len(result.codebook):
        from wadai.cli.codebook import print_categories

        console.print()
        print_categories(result)
    ending = say(
        "Open {page}; the tables are beside it. `wadai open {folder}` shows every post.",
        page=folder / "report.html",
        folder=folder,
    )
    console.print(f"\n{ending}", soft_wrap=True)


def print_erasure(result: "Result") -> None:
    from wadai.report.language import Say
    from wadai.store.ownership import users_copies

    counts = result.run["counts"]
    print(f"Erased {Say().posts(counts['erased'])}; {counts['posts']:,} are left.")
    if kept := users_copies(result.folder):
        print(printable(f"Your own {', '.join(kept)} may still hold them."))


def print_which_story(result: "StoredResult", story: int) -> None:
    """A rank that was given for an id selects another story, which would go unnoticed."""
    rank, label = result.stories.filter(story=story).select("rank", "label").row(0)
    print(printable(f"Story {story} has rank {rank}: {label}"), file=sys.stderr)


def print_json(bursts: "pl.DataFrame") -> None:
    import polars.selectors as cs

    from wadai.core.spreadsheet import ISO_TIME

    rows = json.loads(bursts.with_columns(cs.datetime().dt.to_string(ISO_TIME)).write_json())
    print(json.dumps(rows, indent=2))


def printable(text: str) -> str:
    """Blank the control characters, which could drive the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _ranked_list(say: "Say", rows: "pl.DataFrame") -> "Table":
    """As on the page. A row gives the story's id, since that and not its rank selects its posts."""
    from rich.table import Column, Table
    from rich.text import Text

    moment = "%Y-%m-%d" + " %H:%M" * bool(rows["onset"].dt.strftime("%H%M").ne("0000").any())
    table = Table.grid(Column(justify="right"), Column(overflow="fold"), padding=(0, 2))
    for row in rows.iter_rows(named=True):
        ratio, accounts = row["ratio"], row["accounts"]
        times = ratio and (">999×" if ratio > 999 else f"{ratio:.{int(ratio < 10)}f}×")
        marks = [row["recurs"], "campaign" * row["campaign"], "still going" * row["ongoing"]]
        marked = [row["name"] or row["label"], *(f"({say.word(mark)})" for mark in marks if mark)]
        facts = [
            row["story"] and say("Story {id}", id=str(row["story"])),
            row["onset"].strftime(moment),
            say.posts(row["posts"]),
            accounts and say("{n} account|{n} accounts", n=accounts),
            times and say("{ratio} usual", ratio=times),
        ]
        lines = {
            "bold": " ".join(marked),
            "none": row["headline"],
            "dim": " · ".join(filter(None, facts)),
        }
        texts = (Text(printable(line), style) for style, line in lines.items() if line)
        table.add_row(str(row["rank"]), Text("\n").join(texts))
    return table


def _overview(say: "Say", result: "Result", updated: bool) -> Iterator[str]:
    from wadai.report import wording

    run = result.run
    counts, settings = run["counts"], run["settings"]
    if updated and (n := counts["erased"]):
        yield say("Added {posts}, and erased {n}.", posts=say.posts(counts["added"]), n=n)
    elif updated:
        yield say("Added {posts}.", posts=say.posts(counts["added"]))
    yield say(
        "{posts}, {first} to {last} ({zone}), in bins of {bin}.",
        posts=wording.posts_and_accounts(say, run),
        first=run["first"][:10],
        last=run["last"][:10],
        zone=settings["tz"],
        bin=wording.chosen(say, run, "bin", settings["bin"]),
    )
    found = [
        wording.chosen(say, run, "topics", say("{n} theme|{n} themes", n=settings["topics"])),
        say("{n} burst|{n} bursts", n=len(result.bursts)),
        say("{n} moment|{n} moments", n=len(result.moments)),
    ]
    yield say(
        "{found}. Unassigned: {posts} {why}.",
        found=say.listed(found),
        posts=say.posts(counts["unassigned"]),
        why=say("with no known word") if settings["model"] == "btm" else say("in no hashtag pool"),
    )
    if why := ", ".join(f"{n:,} {say.word(reason)}" for reason, n in counts["skipped"].items()):
        yield say("Skipped so far: {why}.", why=why) if updated else say("Skipped: {why}.", why=why)
    for word in settings["track"]:
        posts = say.posts(int(result.tracked.filter(word=word)["posts"].sum()))
        rises = say("{n} burst|{n} bursts", n=len(result.tracked_bursts.filter(word=word)))
        yield say("{word}: {posts}, {bursts}.", word=word, posts=posts, bursts=rises)
    yield wording.judged_by_posts(say, run) if len(result.stories) else ""
    yield from run["notes"]
