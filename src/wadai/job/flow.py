"""The main job, top to bottom. A first run is an update of nothing."""

from wadai.core.folder import carry
from wadai.core.workers import Workers
from wadai.describe.bursts import find_topic_bursts
from wadai.describe.spans import unexplained_rises
from wadai.describe.tracking import track_words
from wadai.job.erasure import erase, users_to_keep
from wadai.job.memory import check_memory
from wadai.job.record import Stopwatch, run_record
from wadai.job.revision import Revision
from wadai.job.state import State
from wadai.job.tables import write_tables
from wadai.job.who import split_by_group
from wadai.read.merge import Known
from wadai.read.options import ReadOptions
from wadai.read.sources import Source
from wadai.read.spool import Spool, spool_posts
from wadai.report.build import write_pages
from wadai.store.layout import Store
from wadai.stories.activity import Activity
from wadai.stories.events import Events, find_events
from wadai.text.corpus import Corpus, build_corpus
from wadai.text.tokenizer import Tokenizer
from wadai.themes.routes import ThemeTask, fit_route
from wadai.themes.texts import choose_n_themes


def run_job(
    source: Source | None, reading: ReadOptions, old: State, store: Store, workers: Workers
) -> None:
    """Add the posts of `source` to `old`, and write the whole result into the empty `store`."""
    stage, tokenizer = Stopwatch(), Tokenizer(**old.settings.tokenizer)
    with stage("read"):
        spool = _read(source, reading, old, store, workers)
        old = erase(old, spool.withdrawn, store)
    with stage("words"):
        corpus = build_corpus(spool.parts, tokenizer, workers, store.corpus_folder, old.corpus)
        old.users = users_to_keep(old, corpus.accounts)
    with stage("counts"):
        revision = Revision.of(old, corpus)
        timeline, activity = revision.timeline, _count_words(corpus, revision, workers)
    with stage("events"):
        events, revision = _find_events(activity, revision)
    with stage("topics"):
        themes = fit_route(_theme_task(corpus, revision, events, store, workers))
        settings = themes.settings
    with stage("volumes"):
        assignment = revision.patch(themes.assign(revision.open_posts))
    with stage("bursts"):
        bursts = find_topic_bursts(assignment, events, activity, timeline, settings)
        tracked = track_words(store.parts, corpus.account, timeline, settings, workers)
    with stage("accounts"):
        splits = split_by_group(corpus, store, revision, assignment, bursts, settings, workers)
    with stage("write"):
        revision.write(store, events, assignment, bursts.post_rank)
        write_tables(store, revision, themes, assignment, activity, bursts, tracked, splits)
        notes = splits.notes + unexplained_rises(timeline, bursts.post_rank, settings)
        run = run_record(revision, corpus, themes, assignment, spool.log, notes)
        store.write_run(run | {"seconds": stage.seconds})
    with stage("report"):
        edits = old.edits.follow(revision.anchors[: old.n_posts], events.members)
        edits.write(store.folder)
        write_pages(store.folder, store.folder, edits, old.pages)
    store.write_run(run | {"seconds": stage.seconds})


def _read(
    source: Source | None, reading: ReadOptions, old: State, store: Store, workers: Workers
) -> Spool:
    check_memory(old.settings, old.n_posts, 1)
    if old.store:
        carry(old.store.posts_folder, store.posts_folder)
    known = Known(store.parts, old.deletions, old.unwanted)
    spool = spool_posts(source, store.posts_folder, reading, workers, known)
    check_memory(old.settings, old.n_posts + spool.log.posts, 1)
    return spool


def _count_words(corpus: Corpus, revision: Revision, workers: Workers) -> Activity:
    check_memory(revision.settings, corpus.n_posts, len(revision.timeline.bins))
    fine = revision.timeline.in_bins_of(str(revision.settings.event_bin), corpus.time)
    return Activity(corpus, fine.bins, fine.post_bins, workers)


def _find_events(activity: Activity, revision: Revision) -> tuple[Events, Revision]:
    settings, old = revision.settings, revision.old
    if not settings.events:
        return Events.none(activity.corpus.n_posts), revision
    n_topics = settings.topics or choose_n_themes(activity.corpus.n_texts)
    n_topics = len(old.store.table("topics")) if old.store else n_topics
    events, changed = find_events(
        activity, old.events, revision.changed, n_topics, settings.false_discovery_rate
    )
    return events, revision.back_to(changed)


def _theme_task(
    corpus: Corpus, revision: Revision, events: Events, store: Store, workers: Workers
) -> ThemeTask:
    old, bins = revision.old, revision.open_bins
    return ThemeTask(
        corpus, revision.settings, bins, events, old.model, old.n_posts, store.model_file, workers
    )
