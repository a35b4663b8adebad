"""The commands that run the main job: `run`, `update` and `demo`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import wadai
from wadai.cli.reading import Posts, with_reading
from wadai.cli.report import Language
from wadai.cli.summary import print_json, print_summary
from wadai.core.errors import WadaiError
from wadai.read.options import ReadOptions
from wadai.text.query.syntax import split_queries


def _option(panel: str | None, metavar: str | None, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, rich_help_panel=panel)


def _limit_polars(jobs: int | None) -> int | None:
    """Polars sizes its own pool of threads once, when it is imported."""
    if jobs and jobs > 0 and "polars" not in sys.modules:
        os.environ["POLARS_MAX_THREADS"] = str(jobs)
    return jobs


Output = Annotated[Path, _option(None, "DIR", "The result folder.", "--output", "-o")]
Replace = Annotated[
    bool, _option(None, None, "Replace a result in DIR that has updates or edits.", "--replace")
]
Users = Annotated[
    str | None, _option("Accounts", "FILE", "A table of user, bio and any columns to group by.")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Cores to use. Default: all.",
        rich_help_panel="Computing",
        callback=_limit_polars,
    ),
]
Scheduler = Annotated[str | None, _option("Computing", "ADDRESS", "A Dask scheduler to run on.")]
Words = list[str] | None


@with_reading
def run(
    posts: Posts,
    reading: ReadOptions,
    output: Output,
    replace: Replace = False,
    language: Language = None,
    topics: Annotated[
        int | None, _option("Topics", "K", "Themes. Default: chosen from the data.")
    ] = None,
    model: Annotated[str, _option("Topics", "btm|hashtag-lda", "The topic model.")] = "btm",
    events: Annotated[
        bool, _option("Topics", None, "Find event topics beside BTM's themes.")
    ] = True,
    min_pool_posts: Annotated[
        int | None, _option("Topics", "N", "hashtag-lda: the fewest posts of a pool.")
    ] = None,
    hashtag_counting: Annotated[
        str,
        _option("Topics", "shared|full", "hashtag-lda: full counts a post once for each hashtag."),
    ] = "shared",
    lda_inference: Annotated[
        str, _option("Topics", "gibbs|stochastic", "hashtag-lda: stochastic is as published.")
    ] = "gibbs",
    bin: Annotated[
        str | None, _option("Bursts", "1h|1d|1w|1mo", "Bin size. Default: chosen from the data.")
    ] = None,
    detector: Annotated[
        str, _option("Bursts", "NAME", "auto, sigma, sigma-others or kleinberg.")
    ] = "auto",
    false_discovery_rate: Annotated[
        float, _option("Bursts", "SHARE", "The share of bursts that may be chance.")
    ] = 0.05,
    min_burst_posts: Annotated[
        int | None, _option("Bursts", "N", "A floor on a burst's size. Default: the detector's.")
    ] = None,
    track: Annotated[
        Words, _option("Bursts", "WORD", "Also count and test this word, #hashtag or query.")
    ] = None,
    codebook: Annotated[
        Path | None, _option("Categories", "FILE", "Your own: a table of category and words.")
    ] = None,
    exhaustive: Annotated[
        bool, _option("Categories", None, "Put every post in exactly one.", "--exhaustive")
    ] = False,
    users: Users = None,
    keyword: Annotated[
        Words,
        _option(
            "Accounts", "WORD", "Split bursts by this attribute, inferred from bios and posts."
        ),
    ] = None,
    stop_word: Annotated[Words, _option("Words", "WORD", "Leave this word out.")] = None,
    dictionary_word: Annotated[
        Words, _option("Words", "WORD", "Keep this name or phrase whole.")
    ] = None,
    stop_words: Annotated[Path | None, _option("Words", "FILE", "Stop words, one a line.")] = None,
    dictionary: Annotated[
        Path | None, _option("Words", "FILE", "Dictionary words, one a line.")
    ] = None,
    synonyms: Annotated[
        Path | None, _option("Words", "FILE", "Words to count as one: a list on each line.")
    ] = None,
    japanese: Annotated[
        str, _option("Words", "NAME", "content, or nouns alone: names or published.")
    ] = "content",
    seed: Annotated[int, _option("Computing", "N", "The random seed.")] = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the topics and bursts of some posts, and write tables and a report."""
    result = wadai.analyze(
        posts,
        output,
        replace=replace,
        language=language,
        topics=topics,
        bin=bin,
        model=model,
        detector=detector,
        events=events,
        false_discovery_rate=false_discovery_rate,
        track=_split(track),
        codebook=codebook,
        exhaustive=exhaustive,
        users=users,
        keywords=keyword or (),
        stop_words=[*_split(stop_word), *_lines(stop_words)],
        dictionary=[*_split(dictionary_word), *_lines(dictionary)],
        synonyms=[_split(line.split("\t")) for line in _lines(synonyms)],
        japanese=japanese,  # type: ignore[arg-type]
        min_burst_posts=min_burst_posts,
        min_pool_posts=min_pool_posts,
        lda_inference=lda_inference,
        hashtag_counting=hashtag_counting,
        seed=seed,
        n_jobs=jobs,
        scheduler=scheduler,
        verbose=True,
        **reading,
    )
    print_summary(result, output)


@with_reading
def update(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A result folder.")],
    posts: Posts,
    reading: ReadOptions,
    json: Annotated[bool, _option(None, None, "Print the new bursts as JSON.", "--json")] = False,
    users: Users = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Add posts to a result, and print the bursts that are new."""
    result = wadai.update(
        folder, posts, users=users, n_jobs=jobs, scheduler=scheduler, verbose=True, **reading
    )
    if json:
        print_json(result.new_bursts)
    else:
        print_summary(result, folder, updated=True)


def demo(
    output: Output = Path("wadai-demo"),
    replace: Replace = False,
    live: Annotated[
        bool, _option(None, None, "Watch the posts come, and alert on them.", "--live")
    ] = False,
    language: Language = None,
) -> None:
    """Analyse invented English and Japanese posts with planted events."""
    if live:
        from wadai.cli.watch_demo import demo_live

        demo_live(output, replace)
        return
    from wadai.synthetic import generate

    stream = generate()
    posts, users = (
        stream.posts.select("id", "time", "user", "text"),
        stream.users.select("user", "bio", "region"),
    )
    result = wadai.analyze(
        posts, output, replace=replace, users=users, language=language, verbose=True
    )
    print_summary(result, output)


def _split(values: Words) -> list[str]:
    """A repeated option may also list its words with commas."""
    return [word for value in values or () for word in split_queries(value)]


def _lines(path: Path | None) -> list[str]:
    if path is None:
        return []
    from charset_normalizer import from_path

    text = from_path(path, cp_isolation=["utf_8", "utf_16", "cp932", "cp1252"]).best()
    if text is None:
        raise WadaiError(f"{path} is not a text file; save it as UTF-8, one word a line.")
    return [line.strip() for line in str(text).splitlines() if line.strip()]
