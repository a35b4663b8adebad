"""Selecting a result's posts."""

import io
from collections.abc import Iterator
from datetime import date
from os import PathLike
from pathlib import Path
from typing import IO, cast

import polars as pl

from wadai.api.result import Result, load
from wadai.core.errors import WadaiError
from wadai.core.spreadsheet import write_csv
from wadai.store.ordering import Ordering
from wadai.store.selection import Posts, Selection

BATCH = 200_000  # posts held at once while a file is written
_FIRST = ("id", "time", "user", "text")


def select_posts(
    folder: str | PathLike[str] | Result,
    *,
    story: int | None = None,
    burst: int | None = None,
    moment: int | None = None,
    theme: int | None = None,
    theme_stories: int | None = None,
    category: str | None = None,
    campaign: int | None = None,
    in_story: bool = False,
    group: str | None = None,
    user: str | None = None,
    query: str | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    copies: int | None = None,
    order: str = "oldest",
    fold: bool = False,
) -> pl.DataFrame:
    """Return the posts of a result that meet all the given conditions, with their labels.

    Parameters
    ----------
    folder : A folder that `wadai.analyze` wrote, or its `Result`.
    story, moment, campaign : An id from the table of that name.
    burst : A burst's rank.
    theme, theme_stories : A theme's number: for its own posts, or those of its stories' bursts.
    category : A name from the codebook.
    in_story : Whether to keep only the posts that are in some story.
    group : A column of the users table and one of its values, as in "party=D".
    user : An account's name.
    query : A query, as for `--query`.
    since, until : Dates or times, on the result's clock unless they have an offset. A date as
        `until` is included, and a time is not.
    copies : A `wording` from a folded selection, for all the copies of that text.
    order : "oldest", "newest", "reach" (most reposted and answered) or "typical".
    fold : Whether to keep only the first of each text's near-copies, with their number as `copies`.
    """
    selection = Selection(
        story=story,
        burst=burst,
        moment=moment,
        theme=theme,
        theme_stories=theme_stories,
        category=category,
        campaign=campaign,
        in_story=in_story,
        group=group,
        user=user,
        query=query,
        since=None if since is None else str(since),
        until=None if until is None else str(until),
        copies=copies,
    )
    result = folder if isinstance(folder, Result) else load(folder)
    with Posts(result) as posts:
        result._check_unchanged()
        return pl.concat(batches(Ordering(posts), selection, order, fold=fold))


def batches(
    ordering: Ordering, selection: Selection, order: str, *, fold: bool
) -> Iterator[pl.DataFrame]:
    """Yield the selected posts in order: one table at least, so that there is a header."""
    chosen = ordering.page(selection, order, fold=fold)
    for start in range(0, max(len(chosen), 1), BATCH):
        some = chosen.slice(start, BATCH)
        posts = ordering.posts.read(some["row"].to_numpy()).hstack(some.drop("row").get_columns())
        yield posts.select(*_FIRST, pl.exclude(*_FIRST, "tokens"))


def write_batches(tables: Iterator[pl.DataFrame], file: IO[bytes]) -> int:
    """Write tables as one CSV file, and return their rows."""
    n_rows = 0
    for table in tables:
        buffer = io.BytesIO()
        write_csv(table.with_columns(pl.col("hashtags").list.join(" ")), cast(Path, buffer))
        file.write(buffer.getvalue().partition(b"\n")[2] if n_rows else buffer.getvalue())
        n_rows += len(table)
    return n_rows


def check_new_file(path: Path) -> None:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise WadaiError(
            f"Posts are written as CSV or Parquet; name a file such as {path.stem}.csv."
        )
    if path.exists():
        raise WadaiError(f"{path} exists; delete it, or name a new file.")
