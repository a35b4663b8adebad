"""The calls that run the main job: on new posts, or on a result that gains or loses some."""

import tempfile
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Unpack, cast

from wadai.api.result import Result, load
from wadai.codebook.reading import CodebookSource, read_codebook
from wadai.core import progress
from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.job.flow import run_job
from wadai.job.forgetting import ask_to_forget, deletions_in
from wadai.job.state import State
from wadai.live.revising import revising
from wadai.live.storing import drop_watch, store_leftovers
from wadai.read.options import ReadOptions, check_zone, normalise_options
from wadai.read.sources import Source
from wadai.read.users import read_users
from wadai.report.build import own_pages
from wadai.report.language import choose_language
from wadai.settings import Settings
from wadai.store.contents import locate
from wadai.store.edits import Edits
from wadai.store.layout import Store
from wadai.store.ownership import refuse_to_lose_work, writing_result
from wadai.text.tokenizer import Tokenizer

_FOR_ONE_RUN = ("until", "encoding", "format")


def analyze(
    posts: Source,
    output: str | PathLike[str] | None = None,
    *,
    replace: bool = False,
    topics: int | None = None,
    bin: str | None = None,
    model: str = "btm",
    detector: str = "auto",
    events: bool = True,
    false_discovery_rate: float = 0.05,
    min_burst_posts: int | None = None,
    track: Sequence[str] = (),
    codebook: CodebookSource | None = None,
    exhaustive: bool = False,
    users: Source | None = None,
    keywords: Sequence[Any] = (),
    stop_words: Iterable[str] = (),
    dictionary: Iterable[str] = (),
    synonyms: Sequence[Sequence[str]] = (),
    japanese: Literal["content", "names", "published"] = "content",
    min_pool_posts: int | None = None,
    hashtag_counting: str = "shared",
    lda_inference: str = "gibbs",
    language: str | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    scheduler: Any = None,
    verbose: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Find what burst in some posts, when, and who was talking.

    Parameters
    ----------
    posts : A Polars or pandas frame, or paths, which are read a chunk at a time.
    output : The folder to write. Without one, the result is temporary until `Result.save`.
    replace : Whether to replace a result in `output` that has updates or edits.
    topics : The number of themes; by default chosen from the number of posts.
    bin : The size of a time bin, such as "1h", "1d", "1w" or "1mo"; by default chosen.
    model : "btm", or "hashtag-lda" for LDA on pools of posts with one hashtag.
    detector : "auto", "sigma", "sigma-others" or "kleinberg".
    events : Whether to find stories, with their bursts and moments, beside the themes.
    false_discovery_rate : The share of bursts that may be chance.
    min_burst_posts : A floor on a burst's size; by default the detector's own.
    track : Words, phrases, #hashtags or queries to count and test on their own.
    codebook : Your own categories: a table with `category` and `words`, or a dictionary.
    exhaustive : Whether every post is in exactly one of them.
    users : A table with `user`, and `bio` or any columns that group accounts.
    keywords : Attributes to infer from bios and posts, and to split each burst by.
    stop_words, dictionary, synonyms, japanese : As for `wadai.Tokenizer`.
    min_pool_posts : For hashtag-lda, the fewest posts of a pool; by default 10, 5 or 3.
    hashtag_counting : For hashtag-lda, "shared", or "full" as published.
    lda_inference : For hashtag-lda, "gibbs", or "stochastic" as published.
    language : Of the report, "en" or "ja"; by default the locale's.
    seed : Gives the same tables on any number of cores.
    n_jobs : The cores to use; by default all.
    scheduler : A Dask `Client`, or a scheduler's address.
    verbose : Whether to show progress bars.
    **reading : `tz`, the filters and the other options of `wadai.read_posts`.
    """
    reading = normalise_options(reading)
    settings = Settings(
        model=model,
        detector=detector,
        topics=topics,
        bin=bin,
        tz=reading["tz"],
        seed=seed,
        events=events,
        false_discovery_rate=false_discovery_rate,
        min_burst_posts=min_burst_posts,
        min_pool_posts=min_pool_posts,
        lda_inference=lda_inference,
        hashtag_counting=hashtag_counting,
        track=list(dict.fromkeys(as_list(track))),
        keywords=[word if isinstance(word, str) else list(word) for word in as_list(keywords)],
        tokenizer=Tokenizer(stop_words, dictionary, japanese, synonyms=synonyms).settings,
        reading=reading,
    )
    settings.refuse_before_work()
    if settings.keywords:
        from wadai.accounts.keywords import parse_keywords

        # A bad keyword is refused before the work.
        parse_keywords(settings.keywords, Tokenizer(**settings.tokenizer))
    state = State(settings, None if users is None else read_users(users))
    state.edits = Edits(language=language and choose_language(language))
    if codebook is not None:
        state.codebook = read_codebook(codebook, exhaustive=exhaustive)
    elif exhaustive:
        raise WadaiError("--exhaustive is about a codebook's categories; add --codebook FILE.")
    with _workers(n_jobs, scheduler) as workers, progress.shown(verbose):
        if output is None:
            temporary = tempfile.TemporaryDirectory(prefix="wadai-", ignore_cleanup_errors=True)
            run_job(posts, reading, state, Store(Path(temporary.name)), workers)
            return Result(Path(temporary.name), temporary)
        folder = Path(output).expanduser().absolute()
        with writing_result(folder) as draft:
            if not replace:
                refuse_to_lose_work(folder)
            if (folder / "run.json").exists():
                progress.announce(
                    f"Replacing the result in {output}; `wadai update` would add to it."
                )
                state.deletions, state.pages = deletions_in(Store(folder)), own_pages(folder)
            run_job(posts, reading, state, Store(draft), workers)
        drop_watch(folder)
    return load(output)


def update(
    folder: str | PathLike[str],
    posts: Source,
    *,
    users: Source | None = None,
    n_jobs: int | None = None,
    scheduler: Any = None,
    verbose: bool = False,
    **reading: Unpack[ReadOptions],
) -> Result:
    """Add posts to a result folder, under its settings. `Result.new_bursts` has what is new.

    Posts that it has seen are left out, and topics keep their numbers. The first run's reading
    options still hold, but for `until`, `encoding` and `format`; `reading` overrides any but `tz`
    for these posts. `users` replaces the stored table of accounts.
    """
    with (
        _workers(n_jobs, scheduler) as workers,
        progress.shown(verbose),
        revising(locate(folder)) as (state, draft),
    ):
        reading = reading_for(state.settings, reading)
        if users is not None:
            state.users = read_users(users)
        run_job(posts, reading, state, draft, workers)
    return load(folder)


def forget(
    folder: str | PathLike[str],
    *,
    users: Sequence[str] = (),
    ids: Sequence[str | int] = (),
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Result:
    """Erase some accounts' posts, or some posts, from a result folder, with their reposts.

    All that remains of them is hashes, which keep them out of later updates and runs.
    `Result.run["counts"]["erased"]` says how many posts went.
    """
    names, post_ids = ([str(item).strip() for item in as_list(given)] for given in (users, ids))
    if not names and not post_ids:
        raise WadaiError("There is nothing to forget; name an account (--user) or a post (--id).")
    store_leftovers(home := locate(folder), n_jobs)
    with Workers(n_jobs) as workers, progress.shown(verbose), revising(home) as (state, draft):
        ask_to_forget(state, names, post_ids)
        run_job(None, {}, state, draft, workers)
    return load(folder)


def reading_for(settings: Settings, given: ReadOptions) -> ReadOptions:
    """Return how to read more posts for a stored result."""
    if check_zone(given.get("tz", settings.tz)) != settings.tz:
        raise WadaiError(
            f"The result was analysed in {settings.tz}, which more posts cannot change; "
            "leave out --tz, or run all the posts again."
        )
    lasting: Any = {k: v for k, v in settings.reading.items() if k not in _FOR_ONE_RUN}
    return cast(ReadOptions, lasting | given)


def _workers(n_jobs: int | None, scheduler: Any) -> Workers:
    if scheduler is None:
        return Workers(n_jobs)
    from wadai.core.cluster import Cluster

    return Cluster(scheduler, n_jobs)


def as_list(words: Sequence[Any] | int) -> list[Any]:
    return [words] if isinstance(words, str | int) else list(words)
