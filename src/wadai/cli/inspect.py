"""`wadai inspect`: how files would be read."""

from typing import Annotated, Any

import typer

from wadai.cli.reading import Posts, with_reading
from wadai.cli.summary import printable
from wadai.read.options import ReadOptions, check_zone

_MOST_INPUTS, _MOST_NAMES = 20, 15
_SAMPLE = 20_000  # posts, in which to look for names


@with_reading
def inspect(
    posts: Posts,
    reading: ReadOptions,
    rows: Annotated[int, typer.Option(min=0, help="How many posts to show.")] = 5,
) -> None:
    """Show the format, columns, dates, counts and first posts of files, before a long run."""
    import tempfile
    from pathlib import Path

    import polars as pl

    from wadai.core import progress
    from wadai.core.parquet import scan
    from wadai.core.workers import Workers
    from wadai.read.spool import spool_posts
    from wadai.text.vocabulary import suggest_names

    zone = check_zone(reading.get("tz", "UTC"))
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, Workers() as workers:
        with progress.shown():
            spool = spool_posts(posts, Path(folder), reading, workers)
        table = scan(spool.parts).with_columns(pl.col("time").dt.convert_time_zone(zone))
        totals = table.select(
            first=pl.col("time").min(),
            last=pl.col("time").max(),
            accounts=pl.col("user").drop_nulls().n_unique(),
            reposts=pl.col("is_repost").sum(),
            tagged=(pl.col("hashtags").list.len() > 0).sum(),
        )
        facts, first = totals.collect().row(0, named=True), table.head(rows).collect().to_dicts()
        sample = table.select("text").gather_every(-(-spool.log.posts // _SAMPLE))
        with progress.shown():
            names = suggest_names(sample.collect(engine="streaming")["text"]).head(_MOST_NAMES)

    log = spool.log
    for entry in log.inputs[:_MOST_INPUTS]:
        _say(f"{entry['name']}: {entry['format']}, {entry['posts']:,} posts")
        if columns := entry.get("columns"):
            _say("  columns: " + ", ".join(f"{role} = {name}" for role, name in columns.items()))
    if more := log.inputs[_MOST_INPUTS:]:
        _say(f"and {len(more):,} more files")
    _say(f"Posts:    {log.posts:,} of {log.read:,} records")
    _say(f"Skipped:  {log.describe_skipped() or 'none'}")
    _say(f"Dates:    {facts['first']:%Y-%m-%d %H:%M} to {facts['last']:%Y-%m-%d %H:%M} ({zone})")
    _say(f"Accounts: {facts['accounts']:,}")
    _say(f"Reposts:  {facts['reposts']:,}")
    _say(f"Hashtags: in {facts['tagged']:,} of the posts")
    if len(names):
        _say(f"Names:    {', '.join(names)}")
    for note in log.notes:
        _say(f"Note:     {note}")
    for post in first:
        _show(post)


def _show(post: dict[str, Any]) -> None:
    marks = [post["user"] or "(unknown)", *["(repost)"] * post["is_repost"], f"id {post['id']}"]
    marks += [f"#{tag}" for tag in post["hashtags"]]
    _say("")
    _say("  ".join([post["time"].isoformat(" ", "seconds"), *marks]))
    text = " ".join(post["text"].split())
    _say("  " + (text if len(text) <= 200 else text[:199] + "…"))


def _say(line: str) -> None:
    typer.echo(printable(line))
