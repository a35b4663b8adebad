"""The call that follows a stream."""

import inspect
import math
import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from wadai.api.analysis import analyze, as_list, reading_for
from wadai.api.result import Result, load
from wadai.codebook.definition import Codebook
from wadai.codebook.reading import CodebookSource, read_codebook
from wadai.core.bins import bin_length
from wadai.core.errors import WadaiError
from wadai.job.migration import migrate
from wadai.job.state import State
from wadai.live import parameters
from wadai.live.alerts import Alert
from wadai.live.lookout import Subjects
from wadai.live.loop import Watch
from wadai.live.notifying import open_services
from wadai.read.options import ReadOptions, normalise_options
from wadai.read.sources import Source
from wadai.read.streams import open_stream
from wadai.report.language import choose_language
from wadai.settings import Settings
from wadai.store.categories import stored_codebook
from wadai.store.contents import locate
from wadai.store.layout import Store
from wadai.text.query.syntax import Group, parse_subject
from wadai.text.tokenizer import Tokenizer


def watch(
    folder: str | os.PathLike[str],
    source: Source,
    *,
    replay: bool = False,
    on_alert: Callable[[Alert], object] | None = None,
    notify: str | Sequence[str] = (),
    caution: float = parameters.CAUTION,
    keep: str | None = None,
    track: Sequence[str] = (),
    codebook: CodebookSource | None = None,
    language: str | None = None,
    stop: threading.Event | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result | None:
    """Follow a stream of posts, alert on what is news, and keep a result folder up to date.

    It returns when the source ends, at Ctrl-C or at `stop`: the result, or None if no post came.

    Parameters
    ----------
    folder : A result to go on from, under its settings, or a new folder.
    source : A growing file, a folder, "-", or a Jetstream, Mastodon or Misskey address.
    replay : Whether to take `source`, as `read_posts` would, in order of time and as if live.
    on_alert : Is called with each `Alert`, once that is in alerts.jsonl.
    notify : Apprise addresses to send each alert to.
    caution : Lower gives earlier alerts and more of them; each step up asks ten times the evidence.
    keep : How much of the stream to store, such as "30d"; by default all.
    track : Words, phrases, #hashtags or queries to alert on, beside the result's own.
    codebook : Categories to measure, if the result has none yet, and to alert on by their seeds.
    language : Of alerts and pages, "en" or "ja"; by default the result's or the locale's.
    stop : An event by which another thread ends the watch.
    n_jobs : The cores for updates of the folder; by default all.
    verbose : Whether to tell of reconnections, gaps and failures on standard error.
    **reading : `tz`, the filters and the other options of `wadai.read_posts`.
    """
    if not (isinstance(caution, int | float) and math.isfinite(caution) and caution >= 0):
        raise WadaiError(f"--caution cannot be {caution!r}; give a number from 0, such as 3 or 6.")
    path = locate(folder)
    settings, reading = _settings(path, reading)
    settings = replace(settings, track=[*dict.fromkeys([*settings.track, *as_list(track)])])
    subjects: Subjects = {("track", query): parse_subject(query) for query in settings.track}
    categories = _codebook(path, codebook)
    for category in categories.categories if categories else ():
        seeds = tuple(map(parse_subject, category.seeds))
        subjects["category", category.name] = Group("or", seeds)
    Watch(
        path,
        partial(open_stream, source, reading, replay=replay),
        settings,
        categories,
        subjects,
        open_services(as_list(notify)),
        language=language and choose_language(language),
        replay=replay,
        caution=caution,
        keep=None if keep is None else _length(keep),
        n_jobs=n_jobs,
        verbose=verbose,
    ).run(on_alert or (lambda alert: None), stop or threading.Event())
    return load(path) if (path / "run.json").exists() else None


def _settings(folder: Path, reading: ReadOptions) -> tuple[Settings, ReadOptions]:
    """Return a result's own settings, or for a new one `analyze`'s, and how to read the source."""
    if (folder / "run.json").exists():
        settings = migrate(State.read(Store(folder))).settings
        return settings, reading_for(settings, reading)
    reading, options = normalise_options(reading), inspect.signature(analyze).parameters
    defaults = {
        own.name: options[own.name].default for own in fields(Settings) if own.name in options
    }
    own: Any = {"tz": reading["tz"], "reading": reading, "tokenizer": Tokenizer().settings}
    return Settings(**defaults | own), reading


def _codebook(folder: Path, source: CodebookSource | None) -> Codebook | None:
    stored = stored_codebook(Store(folder))
    given = None if source is None else read_codebook(source)
    if stored and given and stored.categories != given.categories:
        raise WadaiError(
            f"{folder} has another codebook; leave out --codebook, or change it with "
            "`wadai codebook`."
        )
    return stored or given


def _length(keep: str) -> int:
    try:
        return bin_length(keep)
    except WadaiError:
        raise WadaiError(
            f"--keep cannot be {keep!r}; give a time such as 12h, 30d or 1y."
        ) from None
