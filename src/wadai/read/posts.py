"""The rules that all formats share: a reader's raw rows to finished posts."""

import polars as pl
from xxhash import xxh3_64_hexdigest

from wadai.read import limits
from wadai.read.batch import POST_COLUMNS, SHOWN_DAMAGE, Batch, Reader
from wadai.read.log import DAMAGED
from wadai.read.times import TIME, to_utc
from wadai.text import entities

POST_SCHEMA = pl.Schema(POST_COLUMNS | {"time": TIME})
FINISHED = "wadai"  # the format of a table that these rules have been through


def finish(rows: pl.DataFrame, reader: Reader, batch: Batch) -> pl.DataFrame:
    """Return POST_SCHEMA's columns, `replaces`, `generated` (for made ids) and any `tokens`."""
    too_long = rows.filter(pl.col("text").str.len_bytes() > limits.POST_BYTES)
    if too_long.height:
        raise limits.refusal(reader.name, too_long["line"][0], "has a post of over 1 MB")
    rows = _timed(rows, reader, batch).with_columns(pl.col("text").fill_null(""))
    tags = pl.col("hashtags")
    if reader.format != FINISHED:
        rows = _cleaned(rows)
    if rows["hashtags"].count():
        rows = rows.with_columns(entities.normalise_hashtags(tags))
    rows = rows.with_columns(
        tags.fill_null(_written_hashtags(rows)),
        pl.col("is_repost").fill_null(False),
        generated=pl.col("id").is_null(),
    )
    if rows["generated"].any():
        rows = rows.with_columns(pl.col("id").fill_null(_made_ids(rows)))
    extra = ["tokens"] * ("tokens" in rows.columns)
    return rows.select(*POST_SCHEMA, *extra, "replaces", "generated")


def _written_hashtags(rows: pl.DataFrame) -> pl.Series:
    """Return the hashtags in the texts of the posts that came with no list. Most have none."""
    is_marked = rows["hashtags"].is_null() & rows["text"].str.contains("[#＃]")
    marked = pl.concat([pl.Series([""]), rows["text"].filter(is_marked)]).to_frame()
    found = marked.select(entities.hashtags(pl.first())).to_series()
    return found.gather(is_marked.cum_sum() * is_marked)


def _timed(rows: pl.DataFrame, reader: Reader, batch: Batch) -> pl.DataFrame:
    rows = batch.keep(rows, pl.col("time").is_not_null(), "without a time")
    times = to_utc(rows["time"], reader.zone, reader.date_order)
    if times.has_nulls():
        bad = rows.filter(times.is_null()).select("line", pl.col("time").cast(pl.String))
        for line, value in bad.head(SHOWN_DAMAGE).rows():
            batch.damaged(line, f"{str(value)[:40]!r} is not a time")
        batch.skipped[DAMAGED] += max(0, bad.height - SHOWN_DAMAGE)
    return rows.with_columns(time=times).drop_nulls("time")


def _cleaned(rows: pl.DataFrame) -> pl.DataFrame:
    text, repost = pl.col("text"), pl.col("is_repost")
    rows = rows.with_columns(repost.fill_null(text.str.contains(entities.REPOST_PREFIX)))
    changes = [
        (repost & text.str.starts_with("RT"), text.str.replace(entities.REPOST_PREFIX, "")),
        (text.str.contains("\r", literal=True), text.str.replace_all("\r+\n?", "\n")),
        # These three only, and once: html.unescape would turn &copy=2 into ©=2.
        (
            pl.col("escaped") & text.str.contains("&", literal=True),
            text.str.replace_many({"&amp;": "&", "&lt;": "<", "&gt;": ">"}),
        ),
    ]
    for needed, changed in changes:
        places = rows.select(needed).to_series().arg_true()
        if len(places):
            mended = rows.select(text.gather(places)).select(changed).to_series()
            rows = rows.with_columns(rows["text"].scatter(places, mended))
    user = pl.col("user").str.strip_chars().str.strip_chars_start("@＠")
    blank_is_null = [pl.when(c != "").then(c) for c in (user, *map(pl.col, ("bio", "lang", "url")))]
    return rows.with_columns(blank_is_null)


def _made_ids(rows: pl.DataFrame) -> pl.Series:
    """Name each post by its content. Polars' own hash may change between its versions."""
    content = [pl.col("time").dt.epoch("us"), pl.col("user").fill_null(""), "is_repost", "text"]
    joined = rows.select(pl.concat_str(content, separator="\x1f").cast(pl.Binary)).to_series()
    return "w" + pl.Series(list(map(xxh3_64_hexdigest, joined.to_list())), dtype=pl.String)
