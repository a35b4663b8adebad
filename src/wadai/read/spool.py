"""Reading from end to end: inputs to Parquet parts, or to one frame."""

import re
import tempfile
import warnings
from collections import deque
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import Unpack

import polars as pl

from wadai.core import progress
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.read import filters, limits
from wadai.read.batch import Batch, Reader, too_damaged
from wadai.read.detect import find_readers
from wadai.read.log import DAMAGED, ReadLog
from wadai.read.merge import Change, Known, News, Rewrite, Withdrawal, group, merge, rewrite
from wadai.read.options import ReadOptions, normalise_options
from wadai.read.parts import Outcome, Part, Task, handed_over, read_part, run_task, write_part
from wadai.read.sources import Source, find_inputs

_PROCESS_BYTES = 100 * 2**20  # less JSON than this is read before processes would have started
_MOST_NOTES = 50


@dataclass
class Spool:
    parts: list[Path]
    withdrawn: Withdrawal
    log: ReadLog


def read_posts(source: Source, **options: Unpack[ReadOptions]) -> pl.DataFrame:
    """Read posts into a table of id, time, user, text, hashtags, is_repost, bio, lang and url.

    Its other columns are null where a format has none: `reply_to` and `repost_of`, which are ids,
    and the counts `reposts`, `likes` and `followers`.

    `source` is a path, a glob, a folder, "-", a pandas or Polars frame, or a list of those.
    A warning tells of anything that was left out, other than by the filters given.

    `options` are the command's reading options, spelled with `_`: `tz`, `format`, `encoding`,
    `date_order`, columns such as `text_column`, and the filters `since`, `until`, `lang`, `query`
    and `no_reposts`. The column `time` is in UTC, whatever `tz` is.
    """
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, Workers() as workers:
        spool = spool_posts(source, Path(folder), options, workers)
        posts = pl.concat(read_part(part) for part in spool.parts)
    log = spool.log
    if (+log.skipped).keys() - set(filters.REASONS):
        log.notes.insert(0, f"Of {log.read:,} records, skipped: {log.describe_skipped()}.")
    if log.notes:
        warnings.warn("\n".join(log.notes), stacklevel=2)
    return posts


def spool_posts(
    source: Source | None,
    folder: Path,
    options: ReadOptions,
    workers: Workers,
    known: Known | None = None,
) -> Spool:
    """Stream posts to Parquet parts in `folder`, in input order, each post once.

    The posts that are `known`, or known to be deleted, are left out, and the new parts' names sort
    after those of the known ones. With no `source`, only `known.unwanted` is acted on.
    """
    options, known = normalise_options(options), known or Known()
    filters.conditions(options)  # a bad filter is refused before anything is read
    log, news, folder = ReadLog(), News(), folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(None, ".reading-", folder, True) as name:
        scratch = Path(name)
        parts = []
        if source is not None:
            inputs = list(find_inputs(source, scratch, log.notes))
            readers = find_readers(inputs, options, scratch, log.notes)
            parts = _read(readers, options, scratch, workers, log, news)
        changes, withdrawn = merge(parts, known, news, log)
        if len(log.notes) > _MOST_NOTES:
            log.notes[_MOST_NOTES:] = [f"There are {len(log.notes) - _MOST_NOTES:,} more notes."]
        if not changes and not known.parts:
            raise _nothing_read(log)
        paths = *known.parts, *folder.iterdir()
        taken = (re.fullmatch(r"part-(\d+)", path.stem) for path in paths)
        first = max((int(found[1]) + 1 for found in taken if found), default=0)
        written = []
        for number, path in enumerate(_write(changes, news, scratch, workers), first):
            written.append(path.replace(folder / f"part-{number:08d}.parquet"))
    return Spool(written, withdrawn, log)


def _read(
    readers: list[Reader],
    options: ReadOptions,
    scratch: Path,
    workers: Workers,
    log: ReadLog,
    news: News,
) -> list[Part]:
    for reader in readers:
        entry = {"name": reader.name, "format": reader.format, "posts": 0}
        log.inputs.append(entry | ({"columns": reader.columns} if reader.columns else {}))
    parts: list[Part] = []
    answers = _run(readers, options, scratch, workers)
    with progress.task("Reading posts") as advance:
        for number, outcomes in groupby(chain.from_iterable(answers), lambda one: one.input):
            total, records, name = Batch(), 0, readers[number].name
            for outcome in outcomes:
                outcome.block_file.unlink(missing_ok=True)
                total.add(outcome.batch)
                records += outcome.records
                allowed = max(limits.DAMAGED_RECORDS, limits.DAMAGED_SHARE * records)
                if total.skipped[DAMAGED] > min(allowed, max(1, records / 2)):
                    answers.throw(too_damaged(name, total))  # which stops the workers
                news.add(outcome.batch)
                parts += outcome.parts
                advance(outcome.records)
            log.skipped += total.skipped
            log.notes += _notes(name, total)
    return parts


def _run(
    readers: list[Reader], options: ReadOptions, scratch: Path, workers: Workers
) -> Generator[list[Outcome], None, None]:
    for in_memory, same in groupby(enumerate(readers), lambda pair: pair[1].effort.in_memory):
        chosen = list(same)
        tasks = (
            Task(number, reader, piece, options, scratch / f"{number}-{count}")
            for number, reader in chosen
            for count, piece in enumerate([None] if reader.effort.one_task else reader.pieces())
        )
        if in_memory:  # on this machine, even if the workers are a cluster
            yield from workers.here.map(run_task, tasks)
        elif sum(reader.effort.json_bytes for _, reader in chosen) > _PROCESS_BYTES:
            yield from workers.map_processes(run_task, map(handed_over, tasks))
        else:
            yield from workers.map(run_task, tasks)


def _notes(name: str, total: Batch) -> Iterator[str]:
    for line, why in total.damage:
        yield f"{name}, line {line:,}, was skipped: {why}."
    if (more := total.skipped[DAMAGED] - len(total.damage)) > 0:
        yield f"{name}: {more:,} more damaged records were skipped."
    for remark, count in total.remarks.items():
        yield f"{name}: {remark.format(f'{count:,}')}."
    if counts := total.undelivered:
        # The count runs on through a connection, a little out of order, and then starts again.
        missed = peak = 0
        for count in counts:
            missed, peak = (
                (missed + peak, count) if 2 * count < peak else (missed, max(peak, count))
            )
        yield f"{name}: X held back about {missed + peak:,} posts, so bursts are understated."


def _write(changes: list[Change], news: News, scratch: Path, workers: Workers) -> list[Path]:
    bios = scratch / "bios" if news.bios else None
    if bios:
        write_part(pl.concat(news.bios).unique("user", keep="last"), bios)
    tasks = [Rewrite(run, scratch / f"final-{n}", bios) for n, run in enumerate(group(changes))]
    deque(workers.map(rewrite, [task for task in tasks if task.needed]), maxlen=0)
    return [task.target if task.needed else task.changes[0].part.path for task in tasks]


def _nothing_read(log: ReadLog) -> WadaiError:
    first = f" ({log.notes[0].rstrip('.')})" if log.notes else ""
    if not log.read:
        return WadaiError(f"There are no posts in the input{first}; check the files named.")
    remedy = "loosen the filters" if log.skipped.keys() & filters.REASONS else "check the input"
    return WadaiError(
        f"All {log.read:,} records were skipped: {log.describe_skipped()}{first}; {remedy}."
    )
