"""The task that workers run: a piece of an input to Parquet parts."""

import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Ints
from wadai.core.parquet import scan
from wadai.read import filters, limits
from wadai.read.batch import Batch, Reader
from wadai.read.formats.blocks import Block
from wadai.read.options import ReadOptions
from wadai.read.posts import POST_SCHEMA, finish


@dataclass
class Task:
    input: int  # the reader's number
    reader: Reader
    piece: Any  # None for all of them
    options: ReadOptions
    stem: Path  # of the parts to write

    @property
    def block_file(self) -> Path:
        return self.stem.with_suffix(".block")


@dataclass
class Part:
    """A file of posts as they were read, and what merging must know of it."""

    path: Path
    input: int
    posts: int
    text_bytes: int
    generated: Array  # packed bits: the rows whose id was made from their content
    replacing: Ints  # the rows that edit an earlier post of the same id


@dataclass
class Outcome:
    input: int
    batch: Batch
    records: int
    block_file: Path  # which can go now, if it was written
    parts: list[Part] = field(default_factory=list)


def handed_over(task: Task) -> Task:
    """Put an unpacked block in a file: through a pipe, it would cost more than its parsing."""
    if isinstance(task.piece, Block) and (data := task.piece.data):
        task.block_file.write_bytes(data)
        task.piece = replace(task.piece, data=b"", place=(task.block_file, 0, len(data)))
    return task


def run_task(task: Task) -> list[Outcome]:
    pieces = task.reader.pieces() if task.piece is None else [task.piece]
    return [_read(task, piece, number) for number, piece in enumerate(pieces)]


def _read(task: Task, piece: Any, number: int) -> Outcome:
    batch = Batch()
    posts = finish(task.reader.read(piece, batch), task.reader, batch)
    outcome = Outcome(task.input, batch, posts.height + batch.skipped.total(), task.block_file)
    if isinstance(piece, Block) and piece.cut_short:
        batch.remarks["its compressed data ends early, so later posts are missing"] += 1
    if task.options.get("lang"):
        remark = "{} posts have no language, so --lang judged them by their script"
        batch.remarks[remark] += posts["lang"].null_count()
    for reason, condition in filters.conditions(task.options).items():
        posts = batch.keep(posts, condition, reason)
    before = np.r_[0, posts["text"].str.len_bytes().to_numpy().cumsum(dtype=np.int64)]
    start = 0
    while start < posts.height:
        full = int(np.searchsorted(before, before[start] + limits.PART_TEXT_BYTES))
        stop = min(start + limits.PART_POSTS, full, posts.height)
        rows, path = posts[start:stop], task.stem.with_suffix(f".{number}-{start}")
        write_part(rows.drop("generated", "replaces"), path)
        generated, replacing = rows["generated"].to_numpy(), rows["replaces"].arg_true().to_numpy()
        size = int(before[stop] - before[start])
        outcome.parts.append(
            Part(path, task.input, rows.height, size, np.packbits(generated), replacing.copy())
        )
        start = stop
    return outcome


def write_part(posts: pl.DataFrame, path: Path) -> None:
    """Write under a private name first, so that a task may run twice, even at once."""
    draft = path.with_name(uuid.uuid4().hex)
    with draft.open("wb") as file:
        posts.write_parquet(file, compression="lz4", row_group_size=limits.ROW_GROUP_POSTS)
    draft.replace(path)


def scan_posts(part: Path) -> pl.LazyFrame:
    """Return a part's posts. Links and counts, which format 1 did not store, are then null."""
    posts = scan(part)
    stored = posts.collect_schema()
    missing = {name: dtype for name, dtype in POST_SCHEMA.items() if name not in stored}
    return posts.with_columns(pl.lit(None, dtype).alias(name) for name, dtype in missing.items())


def read_part(path: Path, columns: list[str] | None = None) -> pl.DataFrame:
    rows = scan(path)
    return (rows.select(columns) if columns else rows).collect()
