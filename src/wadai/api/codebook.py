"""The calls about a finished result's categories. None of them reads the posts' files again."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wadai.accounts.columns import groupings
from wadai.api.result import Result, load
from wadai.codebook import shares
from wadai.codebook.coding import FORMATS, read_codes, write_sheet
from wadai.codebook.definition import Codebook, Terms
from wadai.codebook.reading import CodebookSource, read_codebook
from wadai.codebook.sampling import draw_sample
from wadai.core import progress
from wadai.core.bins import Timeline
from wadai.core.errors import WadaiError
from wadai.core.folder import carry
from wadai.core.spreadsheet import write_csv
from wadai.core.workers import Workers
from wadai.job.categories import reworded, write_categories, write_validation
from wadai.job.flow import run_job
from wadai.job.samples import Samples
from wadai.job.state import State
from wadai.live.revising import revising
from wadai.read.sources import Source
from wadai.report.build import own_pages, write_pages
from wadai.store.categories import stored_codebook, write_category_tables
from wadai.store.contents import locate
from wadai.store.layout import CATEGORY_FILES, Store
from wadai.store.ownership import writing_result
from wadai.store.posts import pick_posts
from wadai.text.query.search import Search

_OF_VALIDATION = ("validation.csv", "corrected_shares.csv")


class Validation(NamedTuple):
    """What `validate` found. The tables are on the `Result` too."""

    validation: pl.DataFrame
    corrected_shares: pl.DataFrame
    notes: list[str]


def apply_codebook(
    folder: str | PathLike[str],
    codebook: CodebookSource | None = None,
    *,
    accept: Mapping[str, Terms] | None = None,
    bar: Mapping[str, Terms] | None = None,
    exhaustive: bool | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Result:
    """Give a result a codebook, or change the one that it has, and measure its categories.

    Parameters
    ----------
    folder : A folder that `wadai.analyze` wrote.
    codebook : A file, a frame or a dictionary, which takes the place of any earlier one.
    accept : Learnt words to count as seeds, by category.
    bar : Words that must not speak for a category, by category.
    exhaustive : Whether every post is in exactly one category; by default as before, or not.
    n_jobs : The cores to use; by default all.
    verbose : Whether to show progress.
    """
    given = None if codebook is None else read_codebook(codebook)

    def revised(store: Store) -> Codebook:
        earlier = stored_codebook(store)
        book = (given or _codebook_of(store)).decided(accept or {}, bar or {})
        as_before = (earlier or book).exhaustive
        if given and earlier and (dropped := earlier.decisions() - book.decisions()):
            progress.announce(f"No longer accepted or barred: {', '.join(sorted(dropped))}.")
        return replace(book, exhaustive=as_before if exhaustive is None else exhaustive)

    with Workers(n_jobs) as workers, progress.shown(verbose):
        if Store(locate(folder)).read_run()["format_version"] == 1:
            revised(Store(locate(folder)))  # refused before the work
            with revising(locate(folder)) as (state, draft):  # into today's format
                run_job(None, {}, state, draft, workers)
        with _amending(folder, [*CATEGORY_FILES, "wording.csv", "run.json"]) as (state, draft):
            assert state.store and state.corpus
            state.codebook = revised(state.store)
            timeline = _timeline(state, str(state.settings.bin))
            search = Search.of_corpus(state.corpus, draft.parts, workers)
            stories = state.labels["story"], state.store.table("stories")
            members = write_categories(state, search, timeline, *stories, draft, workers)
            draft.write_run(state.run | {"codebook_edits": state.run.get("codebook_edits", 0) + 1})
            if members is not None and groupings(state.corpus.accounts, state.users):
                wording = reworded(state, members, timeline, workers)
                write_category_tables(draft, {"wording": wording})
                if len(wording):
                    write_csv(wording, draft.folder / "wording.csv")
    return load(folder)


def category_shares(folder: str | PathLike[str], bin: str) -> pl.DataFrame:
    """Return the table `Result.categories` in bins of another size, such as "1w" or "1mo"."""
    state = State.read(store := Store(locate(folder)))
    assert state.corpus
    names, groups = _codebook_of(store).names, groupings(state.corpus.accounts, state.users)
    members = store.table("verdicts").filter("member")
    members = members.with_columns(pl.col("category").cast(pl.Enum(names)).to_physical())
    timeline = _timeline(state, bin)
    tables = shares.category_shares(names, members, state.corpus.account, timeline, groups)
    return tables["categories"]


def sample(
    folder: str | PathLike[str], output: str | PathLike[str], *, size: int = 400, seed: int = 0
) -> pl.DataFrame:
    """Write a sheet of posts to code, which shows nothing of wadai's answers, and return it.

    Parameters
    ----------
    folder : A result that has a codebook. It remembers how the sample was drawn.
    output : A new file ending in .xlsx or .csv.
    size : The number of posts. Rare categories get more than their share of them.
    seed : Another seed draws another sample.
    """
    path = Path(output).expanduser()
    for name, value, lowest in (("size", size, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < lowest:
            raise WadaiError(f"--{name} cannot be {value!r}; give a whole number from {lowest}.")
    if path.suffix.lower() not in FORMATS:
        raise WadaiError("The sample is a spreadsheet; name a file that ends in .xlsx or .csv.")
    if path.exists():
        raise WadaiError(f"{path} exists, and may hold someone's coding; name a new file.")
    if path.name in CATEGORY_FILES or not path.parent.is_dir():
        raise WadaiError(f"Cannot write {path}; give it another name, in a folder that exists.")
    _codebook_of(Store(locate(folder)))
    with _amending(folder, [], pages=False) as (state, draft):
        codebook, counted = _codebook_of(draft), state.labels["counted"]
        random = np.random.default_rng(seed)
        rows, weights = draw_sample(draft.table("verdicts"), counted, int(size), random)
        samples = Samples.read(state.store, state.labels, state.n_posts)
        name, samples = samples.with_sample(rows, weights, counted, codebook)
        samples.write(draft)
        posts = pick_posts(draft, state.settings.tz, rows, ["id", "text"])
    try:
        return write_sheet(name, posts, codebook.names, path)
    except OSError as error:
        raise WadaiError(f"Cannot write {path} ({error.strerror}); name another.") from None


def validate(folder: str | PathLike[str], coded: Source) -> Validation:
    """Judge a result's categories by a sheet from `sample` that people have coded.

    `coded` is a file or frame, or a list with one for each coder. The codes are kept in the
    folder, in place of earlier ones, and the figures follow later changes to the codebook.
    """
    codes = read_codes(coded, _codebook_of(Store(locate(folder))).names)
    with _amending(folder, _OF_VALIDATION) as (state, draft):
        assert state.corpus
        samples, notes = Samples.read(state.store, state.labels, state.n_posts).with_codes(codes)
        judged = _codebook_of(draft), draft.table("verdicts"), state.corpus
        write_validation(samples, *judged, state.labels["counted"], state.users, draft)
        return Validation(draft.table("validation"), draft.table("corrected_shares"), notes)


def _codebook_of(store: Store) -> Codebook:
    store.read_run()
    if codebook := stored_codebook(store):
        return codebook
    raise WadaiError("The result has no codebook; add one with `wadai codebook DIR FILE`.")


def _timeline(state: State, size: str) -> Timeline:
    assert state.corpus
    return Timeline.of(state.corpus.time, state.labels["counted"], size, state.settings.tz)


@contextmanager
def _amending(
    folder: str | PathLike[str], files: Sequence[str], *, pages: bool = True
) -> Iterator[tuple[State, Store]]:
    """Yield a result, and a draft with a copy of its store. Only that and `files` are replaced."""
    store = Store(locate(folder))
    rebuilt = own_pages(store.folder) if pages else {}
    with writing_result(store.folder, only=["store", *files, *rebuilt]) as draft:
        state = State.read(store)
        carry(store.folder / "store", draft / "store")
        shutil.copyfile(store.folder / "run.json", draft / "run.json")
        yield state, Store(draft)
        if rebuilt:
            write_pages(draft, draft, state.edits, rebuilt)
        state.corpus = None  # Windows cannot move a file that is still mapped
