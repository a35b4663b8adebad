"""The main job, top to bottom. A first run is an update of nothing."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import polars as pl

from wadai import __version__, tables
from wadai.accounts.groups import burst_groups, theme_groups
from wadai.accounts.names import account_key
from wadai.arrays import Bools
from wadai.folder import carry
from wadai.memory import check_memory
from wadai.read.log import ReadLog
from wadai.read.options import ReadOptions
from wadai.read.sources import Source
from wadai.read.spool import spool_posts
from wadai.report import edits, render
from wadai.result import Result
from wadai.settings import Settings
from wadai.state import State
from wadai.store import Store
from wadai.text.corpus import Corpus, build_corpus
from wadai.text.tokenizer import Tokenizer
from wadai.trends.activity import Activity
from wadai.trends.bins import Bins, as_times, plausible
from wadai.trends.bursts import find_topic_bursts
from wadai.trends.events import Events, find_events
from wadai.trends.routes import ROUTES
from wadai.trends.spans import Timeline, unexplained_rises
from wadai.trends.tracking import track_words
from wadai.trends.volumes import UNASSIGNED
from wadai.workers import Workers


def run_job(
    source: Source, reading: ReadOptions, old: State, store: Store, workers: Workers
) -> None:
    """Add the posts of `source` to `old`, and write the whole result into the empty `store`."""
    settings, seconds = old.settings, dict[str, float]()
    tokenizer = Tokenizer(**settings.tokenizer)
    names, hidden = edits.read(old.store.folder) if old.store else ({}, [])
    check_memory(settings, old.n_posts, 1)

    with _stage("read", seconds):
        if old.store:
            carry(old.store.posts_folder, store.posts_folder)
        spool = spool_posts(source, store.posts_folder, reading, workers, known=store.parts)
        store.erase(spool.withdrawn)
        check_memory(settings, old.n_posts + spool.log.posts, 1)

    with _stage("words", seconds):
        corpus = build_corpus(spool.parts, tokenizer, workers, store.corpus_folder, old.corpus)
        withdrawn = np.pad(old.withdrawn, (0, corpus.n_posts - old.n_posts))
        withdrawn[spool.withdrawn] = True

    with _stage("counts", seconds):
        counted = plausible(corpus.time, ~withdrawn)
        settings = settings.with_bins(corpus.time[counted], old.chosen)
        timeline = Timeline.of(corpus.time, counted, str(settings.bin), settings.tz)
        bins = timeline.bins
        check_memory(settings, corpus.n_posts, len(bins))
        fine = timeline.in_bins_of(str(settings.event_bin), corpus.time)
        activity = Activity(corpus, fine.bins, fine.post_bins, workers)
        is_changed = counted != np.pad(old.counted, (0, corpus.n_posts - old.n_posts))
        changed = int(corpus.time.min(where=is_changed, initial=bins.last))
        if (settings.bin, settings.event_bin) != (old.settings.bin, old.settings.event_bin):
            changed = bins.first

    with _stage("events", seconds):
        route = ROUTES[settings.model](corpus, settings, workers, old.model)
        settings = route.choose_topics(timeline.since(bins.nearest(changed)))
        n_themes, earlier_topics = int(settings.topics or 0), old.table("topics")
        events = Events.none(corpus.n_posts)
        if settings.events:
            n_topics = n_themes if earlier_topics is None else len(earlier_topics)
            events, changed = find_events(
                activity, old.events, changed, n_topics, settings.false_discovery_rate
            )

    with _stage("topics", seconds):
        route.fit(events, old.n_posts)
        route.model.set_params(n_jobs=None).save(store.model_file)

    with _stage("volumes", seconds):
        start = bins.nearest(changed)
        is_open = timeline.post_bins >= start
        is_open[old.n_posts :] = True
        posts = np.flatnonzero(is_open).astype(np.int32)
        fresh = route.assign(posts, timeline.post_bins, events, store.model_file)
        assignment = old.patch(fresh, posts, corpus.n_posts, bins, start)
        model = route.model
        del route, posts

    with _stage("bursts", seconds):
        bursts = find_topic_bursts(assignment, events, activity, timeline, settings)
        tracked, tracked_bursts = track_words(
            store.parts, corpus.account, timeline, settings, workers
        )

    with _stage("accounts", seconds):
        members, notes = _infer_attributes(corpus, store, old.users, settings, workers)
        who: dict[str, Any] = {"account": corpus.account, "bins": timeline.post_bins}
        who |= {"accounts": corpus.accounts, "users": old.users}
        by_burst = burst_groups(
            burst=bursts.post_rank,
            time=corpus.time,
            clear=bursts.clear,
            members=members,
            tz=settings.tz,
            **who,
        )
        by_theme = theme_groups(topic=assignment.topic, n_themes=n_themes, **who)

    with _stage("write", seconds):
        made = tables.describe(store, bursts, model, assignment, activity, old)
        made |= tables.name_groups(by_burst, by_theme, made)
        made["totals"] = pl.DataFrame({"time": bins.times, "posts": timeline.totals})
        tables.write_tables(store, made | {"tracked": tracked, "tracked_bursts": tracked_bursts})
        tables.write_posts(store, assignment, bursts.post_rank, withdrawn, settings.tz)
        new = replace(old, events=events, withdrawn=withdrawn, counted=counted)
        new.write(store, assignment, bursts.post_rank, bins)
        counts = {
            "posts": int(np.sum(~withdrawn)),
            "accounts": len(corpus.accounts),
            "unassigned": int(np.sum((assignment.topic == UNASSIGNED) & ~withdrawn)),
            "words": model.n_features_in_,
        }
        notes += unexplained_rises(timeline, bursts.post_rank, settings)
        notes += _warnings(corpus, ~counted & ~withdrawn, old.users)
        run = _run_record(old, settings, spool.log, counts, notes, bins)
        store.write_run(run | {"seconds": seconds})

    with _stage("report", seconds):
        page = render(Result(store.folder), names=names, hidden=hidden)
        (store.folder / "report.html").write_text(page, "utf-8")
        edits.write(store.folder, names, hidden)
    store.write_run(run | {"seconds": seconds})


@contextmanager
def _stage(name: str, seconds: dict[str, float]) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[name] = round(time.perf_counter() - start, 2)


def _infer_attributes(
    corpus: Corpus, store: Store, users: pl.DataFrame | None, settings: Settings, workers: Workers
) -> tuple[pl.DataFrame | None, list[str]]:
    """Return the accounts that have each keyword, and a sentence on how far to trust that."""
    if not settings.keywords:
        return None, []
    from wadai.accounts.inference import attribute_members
    from wadai.accounts.result import describe

    tokenizer = Tokenizer(**settings.tokenizer)
    members, verdicts = attribute_members(
        corpus, store.parts, users, settings.keywords, tokenizer, workers, settings.seed
    )
    return members, describe(verdicts)


def _warnings(corpus: Corpus, strays: Bools, users: pl.DataFrame | None) -> Iterator[str]:
    if strays.any():
        example = as_times(corpus.time[strays][:1], "UTC").dt.date()[0]
        yield (
            f"{np.sum(strays):,} of the posts are dated far from all the others (such as "
            f"{example}); they are in posts.parquet, but in no time bin."
        )
    if corpus.accounts.is_empty():
        yield (
            "The posts name no authors, so one busy account can make a burst; if a column holds "
            "them, name it with --user-column."
        )
    elif users is not None:
        authors = account_key(corpus.accounts).implode()
        if not account_key(users["user"]).is_in(authors).any():
            yield "No account of the users table wrote a post; check that both name them alike."


def _run_record(
    old: State,
    settings: Settings,
    log: ReadLog,
    counts: dict[str, int],
    notes: list[str],
    bins: Bins,
) -> dict[str, Any]:
    """Return run.json, whose counts and inputs run over the first run and all its updates."""
    before = old.run.get("counts", {})
    skipped = Counter(before.get("skipped", {})) + log.skipped
    read = before.get("read", 0) + log.read
    if withdrawn := read - counts["posts"] - skipped.total():
        skipped["deleted or edited later"] += withdrawn
    first, last = (
        moment.isoformat() for moment in as_times(np.array([bins.first, bins.last]), bins.tz)
    )
    return {
        "wadai_version": __version__,
        "settings": asdict(settings),
        "chosen": old.chosen,
        "inputs": old.run.get("inputs", []) + log.inputs,
        "counts": {
            "read": read,
            "added": log.posts,
            **counts,
            "skipped": dict(skipped.most_common()),
        },
        "notes": log.notes + notes,
        "first": first,
        "last": last,
    }
