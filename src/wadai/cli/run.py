"""The commands that run the main job: `run`, `update` and `demo`."""

from pathlib import Path
from typing import Annotated

import wadai
from wadai.cli.options import Folder, Jobs, Language, Words, option, split
from wadai.cli.reading import Posts, with_reading
from wadai.cli.summary import print_json, print_summary
from wadai.core.errors import WadaiError
from wadai.read.options import ReadOptions

Output = Annotated[Path, option(None, "DIR", "The result folder.", "--output", "-o")]
Replace = Annotated[
    bool, option(None, None, "Replace a result in DIR that has updates or edits.", "--replace")
]
Users = Annotated[
    str | None, option("Accounts", "FILE", "A table of user, bio and any columns to group by.")
]
Scheduler = Annotated[str | None, option("Computing", "ADDRESS", "A Dask scheduler to run on.")]


@with_reading
def run(
    posts: Posts,
    reading: ReadOptions,
    output: Output,
    replace: Replace = False,
    language: Language = None,
    topics: Annotated[
        int | None, option("Topics", "K", "Themes. Default: chosen from the data.")
    ] = None,
    model: Annotated[str, option("Topics", "btm|hashtag-lda", "The topic model.")] = "btm",
    events: Annotated[
        bool, option("Topics", None, "Find stories, with their bursts and moments.")
    ] = True,
    min_pool_posts: Annotated[
        int | None, option("Topics", "N", "hashtag-lda: the fewest posts of a pool.")
    ] = None,
    hashtag_counting: Annotated[
        str,
        option("Topics", "shared|full", "hashtag-lda: full counts a post once for each hashtag."),
    ] = "shared",
    lda_inference: Annotated[
        str, option("Topics", "gibbs|stochastic", "hashtag-lda: stochastic is as published.")
    ] = "gibbs",
    bin: Annotated[
        str | None, option("Bursts", "1h|1d|1w|1mo", "Bin size. Default: chosen from the data.")
    ] = None,
    detector: Annotated[
        str, option("Bursts", "NAME", "auto, sigma, sigma-others or kleinberg.")
    ] = "auto",
    false_discovery_rate: Annotated[
        float, option("Bursts", "SHARE", "The share of bursts that may be chance.")
    ] = 0.05,
    min_burst_posts: Annotated[
        int | None, option("Bursts", "N", "A floor on a burst's size. Default: the detector's.")
    ] = None,
    track: Annotated[
        Words, option("Bursts", "WORD", "Also count and test this word, #hashtag or query.")
    ] = None,
    codebook: Annotated[
        Path | None, option("Categories", "FILE", "Your own: a table of category and words.")
    ] = None,
    exhaustive: Annotated[
        bool, option("Categories", None, "Put every post in exactly one.", "--exhaustive")
    ] = False,
    users: Users = None,
    keyword: Annotated[
        Words,
        option("Accounts", "WORD", "Split bursts by this attribute, inferred from bios and posts."),
    ] = None,
    stop_word: Annotated[Words, option("Words", "WORD", "Leave this word out.")] = None,
    dictionary_word: Annotated[
        Words, option("Words", "WORD", "Keep this name or phrase whole.")
    ] = None,
    stop_words: Annotated[Path | None, option("Words", "FILE", "Stop words, one a line.")] = None,
    dictionary: Annotated[
        Path | None, option("Words", "FILE", "Dictionary words, one a line.")
    ] = None,
    synonyms: Annotated[
        Path | None, option("Words", "FILE", "Words to count as one: a list on each line.")
    ] = None,
    japanese: Annotated[
        str, option("Words", "NAME", "content, or nouns alone: names or published.")
    ] = "content",
    seed: Annotated[int, option("Computing", "N", "The random seed.")] = 0,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find the stories in some posts and who was talking, and write tables and a report."""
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
        track=split(track),
        codebook=codebook,
        exhaustive=exhaustive,
        users=users,
        keywords=keyword or (),
        stop_words=[*split(stop_word), *_lines(stop_words)],
        dictionary=[*split(dictionary_word), *_lines(dictionary)],
        synonyms=[split(line.split("\t")) for line in _lines(synonyms)],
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
    folder: Folder,
    posts: Posts,
    reading: ReadOptions,
    json: Annotated[bool, option(None, None, "Print the new bursts as JSON.", "--json")] = False,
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
        bool, option(None, None, "Watch the posts come, and alert on them.", "--live")
    ] = False,
    language: Language = None,
) -> None:
    """Analyse invented English and Japanese posts with planted events."""
    if live:
        from wadai.cli.watch_demo import demo_live

        demo_live(output, replace, language)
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


def _lines(path: Path | None) -> list[str]:
    if path is None:
        return []
    from charset_normalizer import from_path

    text = from_path(path, cp_isolation=["utf_8", "utf_16", "cp932", "cp1252"]).best()
    if text is None:
        raise WadaiError(f"{path} is not a text file; save it as UTF-8, one word a line.")
    return [line.strip() for line in str(text).splitlines() if line.strip()]
