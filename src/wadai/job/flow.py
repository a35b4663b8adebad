"""The main job, top to bottom. A first run is an update of nothing.

What holds an array for every post is deleted as soon as the job is done with it.
"""

from wadai.core.beside import beside
from wadai.core.folder import carry
from wadai.core.workers import Workers
from wadai.describe.bursts import find_topic_bursts
from wadai.describe.describer import Describer
from wadai.describe.stories import describe_stories
from wadai.describe.themes import describe_themes
from wadai.describe.tracking import track_words
from wadai.job.categories import write_categories
from wadai.job.corrections import Anchors, as_found, correct, stored_news, with_marks
from wadai.job.erasure import erase, users_to_keep
from wadai.job.material import Material
from wadai.job.memory import check_memory
from wadai.job.record import Stages, run_record
from wadai.job.revision import Revision
from wadai.job.state import State
from wadai.job.tables import write_tables
from wadai.read.merge import Known
from wadai.read.options import ReadOptions
from wadai.read.sources import Source
from wadai.read.spool import Spool, spool_posts
from wadai.report.build import write_pages
from wadai.store.layout import Store
from wadai.stories.finder import find_stories
from wadai.stories.news import News
from wadai.text.corpus import Corpus, build_corpus
from wadai.text.query.search import Search
from wadai.text.tokenizer import Tokenizer
from wadai.themes.routes import ThemeTask, fit_route
from wadai.themes.volumes import with_events


def run_job(
    source: Source | None, reading: ReadOptions, old: State, store: Store, workers: Workers
) -> None:
    """Add the posts of `source` to `old`, and write the whole result into the empty `store`."""
    stage = Stages()
    with stage("read"):
        spool = _read(source, reading, old, store, workers)
        old = as_found(erase(old, spool.withdrawn, store))
    with stage("words"):
        corpus = _words(spool, old, store, workers)
        users, old.users = old.users, users_to_keep(old, corpus.accounts)
        revision = Revision.of(old, corpus)
        timeline = revision.timeline
    with stage("copies"):
        material, describer = Material.of(corpus, store, revision, workers.here)
    with stage("stories"):
        news = _find_news(describer, revision)
        revision = revision.reopen(news)
    with stage("topics"):
        model, settings, assign = fit_route(_theme_task(corpus, revision, news, store, workers))
        news = revision.number(news, settings.topics or 0)
        unused = revision.unused(news, settings.topics or 0)
        anchors = Anchors(old.edits, corpus.time, material.stored)
        news, edits = correct(news, old.edits, anchors, store)
        revision = revision.reopen(news)
    with stage("volumes"):
        assignment = revision.patch(assign, news)
        del assign
        assignment = with_events(assignment, news.event, news.weight, timeline.post_bins)
    with stage("bursts"):
        search = Search.of_corpus(corpus, store.parts, workers.here)
        ranked = beside(workers, find_topic_bursts, assignment, news, describer, settings)
        portrayed = beside(workers, describe_themes, model, assignment.topic, describer)
        stories = describe_stories(news, describer, model, search)
        tracked = track_words(search, corpus.account, timeline, settings)
        bursts, themes = ranked(), portrayed()
        del describer, ranked, portrayed
    with stage("categories"):
        of_stories = news.story, stories.tables["stories"]
        members = write_categories(old, search, timeline, *of_stories, store, workers)
        del search
    with stage("accounts"):
        labels = news, assignment, bursts.post_rank, material.campaigns.post_campaign
        written = beside(workers, revision.write, store, *labels)
        spread = material.spread(news, assignment, bursts, stories, members, users, settings)
    with stage("write"):
        tables = stories.tables | spread.tables | tracked
        tables["stories"] = with_marks(tables["stories"], news.story, edits, anchors)
        written()
        write_tables(store, revision, themes, assignment.volumes, corpus.time, bursts, tables)
        made = settings, model.n_features_in_, assignment, unused
        run = run_record(revision, corpus, *made, spool.log, spread.notes)
        store.write_run(run | {"seconds": stage.seconds})
    with stage("report"):
        edits = edits.follow(revision.anchors[: old.n_posts], news.event)
        edits.write(store.folder)
        write_pages(store.folder, store.folder, edits, old.pages)
    store.write_run(run | {"seconds": stage.seconds})


def _read(
    source: Source | None, reading: ReadOptions, old: State, store: Store, workers: Workers
) -> Spool:
    check_memory(old.settings, old.n_posts, 1)
    if old.store:
        carry(old.store.posts_folder, store.posts_folder)
    accounts = old.corpus.accounts if old.corpus else None
    known = Known(store.parts, old.deletions, old.unwanted, accounts)
    spool = spool_posts(source, store.posts_folder, reading, workers, known)
    check_memory(old.settings, old.n_posts + spool.log.posts, 1)
    return spool


def _words(spool: Spool, old: State, store: Store, workers: Workers) -> Corpus:
    if old.corpus and old.only_corrected and not old.is_migrating:
        carry(old.corpus.folder, store.corpus_folder)
        return Corpus.open(store.corpus_folder)
    tokenizer = Tokenizer(**old.settings.tokenizer)
    return build_corpus(spool.parts, tokenizer, workers, store.corpus_folder, old.corpus)


def _find_news(describer: Describer, revision: Revision) -> News:
    stream, settings = describer.stream, revision.settings
    if revision.old.only_corrected:
        return stored_news(revision.old)
    if not settings.events:
        return News.none(stream.corpus.n_posts)
    return News.of(find_stories(stream, settings.false_discovery_rate, describer.workers), stream)


def _theme_task(
    corpus: Corpus, revision: Revision, news: News, store: Store, workers: Workers
) -> ThemeTask:
    old, bins, in_event = revision.old, revision.open_bins, news.event >= 0
    return ThemeTask(
        corpus, revision.settings, bins, in_event, old.model, old.n_posts, store.model_file, workers
    )
