"""The commands about the user's categories: `codebook`, `shares`, `sample` and `validate`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from wadai.cli.options import Folder, Jobs, output_file
from wadai.cli.summary import printable
from wadai.core.errors import WadaiError

if TYPE_CHECKING:
    from wadai.api.result import Result

SHOWN_WORDS = 4


def _decision(text: str) -> Any:
    return typer.Option(metavar="CATEGORY=WORDS", help=f"{text} Repeatable.")


def codebook(
    folder: Folder,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="A table of category and words, to replace any other."
        ),
    ] = None,
    accept: Annotated[list[str] | None, _decision("Count these learnt words as seeds.")] = None,
    bar: Annotated[list[str] | None, _decision("Learn nothing from these words.")] = None,
    exhaustive: Annotated[
        bool | None,
        typer.Option(help="Put every post in exactly one category. Default: as before."),
    ] = None,
    output: Annotated[Path | None, output_file("Write the codebook to a new CSV file.")] = None,
    jobs: Jobs = None,
) -> None:
    """Add a codebook to a result, or change it, and show what its categories hold."""
    from wadai.api.codebook import apply_codebook
    from wadai.api.result import load

    _check_new(output)
    result = load(folder)
    if file or accept or bar or exhaustive is not None or result.codebook.is_empty():
        decisions: Any = {"accept": _by_category("accept", accept), "bar": _by_category("bar", bar)}
        result = apply_codebook(
            folder, file, **decisions, exhaustive=exhaustive, n_jobs=jobs, verbose=True
        )
    print_categories(result)
    if output:
        _write(result.codebook.drop("exhaustive"), output)


def shares(
    folder: Folder,
    bin: Annotated[str, typer.Option(metavar="1d|1w|1mo", help="The size of a time bin.")],
    output: Annotated[Path, output_file("A new CSV file.")],
) -> None:
    """Write the categories' shares and intervals in bins of another size."""
    from wadai.api.codebook import category_shares

    _check_new(output)
    _write(category_shares(folder, bin), output)


def sample(
    folder: Folder,
    output: Annotated[Path, output_file("A new .xlsx or .csv file.")],
    size: Annotated[int, typer.Option(metavar="N", help="The number of posts.")] = 400,
    seed: Annotated[int, typer.Option(metavar="N", help="Another seed, another sample.")] = 0,
) -> None:
    """Write a spreadsheet of posts to code, without wadai's answers."""
    from wadai.api.codebook import sample

    sheet = sample(folder, output, size=size, seed=seed)
    print(
        f"Wrote {len(sheet):,} posts to {output}. Put 1 under each category that a post is in, or "
        f"under 'none of these'; a second coder takes a copy.\n"
        f"Then run: wadai validate {folder} {output}"
    )


def validate(
    folder: Folder,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="The coded sheet; or one for each coder."),
    ],
) -> None:
    """Check the categories against a coded sample, and correct their shares."""
    from wadai.api.codebook import validate

    table, _, notes = validate(folder, files)
    is_rated = table["coded_twice"].sum() > 0
    rows = (
        (
            row["category"],
            *(_interval(row, name, ".2f") for name in ("precision", "recall")),
            f"{row['share']:.1%}",
            _interval(row, "corrected", ".1%"),
            *[_interval(row, "alpha", ".2f")] * is_rated,
        )
        for row in table.iter_rows(named=True)
    )
    _print_table(
        ["Category", "Precision", "Recall", "Share", "Corrected", *["Alpha"] * is_rated], rows
    )
    coded, coders = table["coded"].max(), table["coders"].max()
    notes.append(
        f"From {coded!s} posts and {coders!s} coder{'s' * (coders != 1)}, with 95% intervals."
    )
    notes.append(f"The tables are in {folder / 'validation.csv'} and corrected_shares.csv.")
    print("", *map(printable, notes), sep="\n")


def print_categories(result: "Result") -> None:
    """Show each category's size and first learnt words, and the seeds that need attention."""
    import polars as pl

    from wadai.codebook.seeds import seed_notes

    totals = result.category_totals.filter(pl.col("column").is_null())
    rows = (
        (
            row["category"],
            f"{row['posts']:,}",
            f"{row['share']:.1%} ({row['low']:.1%}–{row['high']:.1%})",
            f"{row['posts'] - row['seeded']:,}",
            ", ".join(result.category_words.filter(category=row["category"])["word"][:SHOWN_WORDS]),
        )
        for row in totals.iter_rows(named=True)
    )
    _print_table(["Category", "Posts", "Share", "Learnt", "By the words"], rows)
    for note in seed_notes(result.category_seeds):
        print(printable(note))


def _print_table(header: list[str], rows: Iterable[Iterable[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    Console(markup=False, emoji=False, highlight=False).print(table)


def _interval(row: dict[str, Any], name: str, style: str) -> str:
    if row[name] is None:
        return "unknown"
    return f"{row[name]:{style}} ({row[name + '_low']:{style}}–{row[name + '_high']:{style}})"


def _by_category(flag: str, options: list[str] | None) -> dict[str, list[str]]:
    words: dict[str, list[str]] = {}
    for option in options or ():
        category, _, terms = option.rpartition("=")
        if not category.strip() or not terms.strip():
            raise WadaiError(
                f'--{flag} {option} lacks a category or a word; write "guns=nra, atf".'
            )
        words.setdefault(category.strip(), []).append(terms)
    return words


def _check_new(path: Path | None) -> None:
    if path and (path.exists() or path.suffix.lower() != ".csv"):
        raise WadaiError(f"Cannot write {path}; name a new file that ends in .csv.")


def _write(table: Any, path: Path) -> None:
    from wadai.core.spreadsheet import write_csv

    write_csv(table, path)
    print(f"Wrote {path}")
