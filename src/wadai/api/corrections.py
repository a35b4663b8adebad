"""Correcting a result's stories, and undoing that."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl

from wadai.accounts.stored import StoredPosts
from wadai.api.result import Result, load
from wadai.core.arrays import Ints
from wadai.core.errors import WadaiError
from wadai.core.folder import carry
from wadai.core.spreadsheet import write_csv
from wadai.core.workers import Workers
from wadai.job.corrections import MOVING, Anchors, with_marks
from wadai.job.flow import run_job
from wadai.live.revising import revising
from wadai.report.build import own_pages, write_pages
from wadai.store.edits import FILE, Action, Anchor, Correction, Edits
from wadai.store.layout import FORMAT_VERSION, Store
from wadai.store.ownership import writing_result
from wadai.store.selection import Posts, Selection
from wadai.text.corpus import Corpus

N_ANCHORS = 24  # posts that stand for a story or a burst
LONGEST_NAME = 200

Change = Callable[[tuple[Correction, ...]], tuple[Correction, ...]]


def correct(
    folder: str | PathLike[str],
    action: Action,
    *,
    story: int | None = None,
    burst: int | None = None,
    into: int | None = None,
    name: str = "",
    ids: Sequence[str] = (),
) -> Result:
    """Correct a result's stories, in its tables and its pages. Updates keep the correction.

    Parameters
    ----------
    folder : A folder that `wadai.analyze` wrote.
    action : "rename", "hide", "show" or "merge" a `story`; "move" a `burst`; "remove" some `ids`.
    story : A story's id.
    burst : A burst's rank.
    into : The id of the story that is to take the story or the burst.
    name : The new name; an empty one takes a name back.
    ids : The posts to take out of their stories. They stay in the result.
    """
    result = load(folder)
    with Posts(result) as posts:
        correction = make_correction(posts, action, story, burst, into, name, _rows_of(posts, ids))
    add_correction(result.folder, correction)
    return load(folder)


def undo_correction(folder: str | PathLike[str], place: int = -1) -> Result:
    """Take back a correction: by default the last, or else the one at `place`, from 0."""
    home = load(folder).folder
    made = Edits.read(home).corrections
    if not -len(made) <= place < len(made):
        raise WadaiError(f"There is no such correction to undo; {folder} has {len(made)}.")

    def without(corrections: tuple[Correction, ...]) -> tuple[Correction, ...]:
        if corrections != made:
            raise WadaiError("The corrections have just changed; look at them, and undo again.")
        return tuple(one for i, one in enumerate(made) if i != place % len(made))

    _revise(home, without, made[place].action)
    return load(folder)


def make_correction(
    posts: Posts,
    action: Action,
    story: int | None,
    burst: int | None,
    into: int | None,
    name: str,
    rows: Ints,
) -> Correction:
    """Check what is asked, and name it by posts."""
    if action not in get_args(Action):
        raise WadaiError(f"There is no action {action!r}; give {', '.join(get_args(Action))}.")
    if len(name := name.strip()) > LONGEST_NAME:
        raise WadaiError(f"A name may have {LONGEST_NAME} characters; shorten it.")
    if action == "move" and burst is None:
        raise WadaiError("To move a burst, give its rank as `burst`.")
    if action not in ("move", "remove") and story is None:
        raise WadaiError(f"To {action} a story, give its id as `story`.")
    if action != "remove":
        rows = _sample(
            posts.rows(Selection(burst=burst) if action == "move" else Selection(story=story))
        )
    labels = posts.label("story")[rows]
    if action == "move" and posts.result.bursts.filter(rank=burst)["kind"].item() == "theme":
        raise WadaiError(f"Burst {burst} is the rise of a theme, and so cannot join a story.")
    if not len(rows) or (labels < 0).any():
        raise WadaiError("Only posts that are in a story can be taken out; choose some that are.")
    if action not in ("merge", "move"):
        return Correction(action, _anchors(posts, rows), name=name, stories=(int(labels[0]),))
    if into is None or into == labels[0]:
        raise WadaiError("Give the id of another story as `into`, to take these posts.")
    target = _anchors(posts, _sample(posts.rows(Selection(story=into))))
    return Correction(action, _anchors(posts, rows), target, stories=(int(labels[0]), into))


def add_correction(folder: Path, correction: Correction) -> None:
    _revise(folder, lambda made: (*made, correction), correction.action)


def _rows_of(posts: Posts, ids: Sequence[str]) -> Ints:
    if not len(ids):
        return np.zeros(0, np.int32)
    held = StoredPosts(posts.store.parts, posts.workers).select(pl.col("id"))["id"]
    wanted = pl.Series([ids] if isinstance(ids, str) else [str(id) for id in ids])
    for missing in wanted.filter(~wanted.is_in(held.implode())):
        raise WadaiError(f"The result has no post {missing!r}; posts.parquet has the ids.")
    return held.is_in(wanted.implode()).arg_true().to_numpy()


def _sample(rows: Ints) -> Ints:
    return np.unique(rows.take(np.linspace(0, len(rows) - 1, N_ANCHORS).astype(int)))


def _anchors(posts: Posts, rows: Ints) -> tuple[Anchor, ...]:
    return tuple(map(Anchor, posts.corpus.time[rows].tolist(), posts.read(rows)["id"]))


def _revise(folder: Path, change: Change, action: Action) -> None:
    """Make the tables again if posts move, and else only mark the stories."""
    if action in MOVING or Store(folder).read_run()["format_version"] < FORMAT_VERSION:
        with Workers() as workers, revising(folder) as (state, store):
            state.edits = replace(state.edits, corrections=change(state.edits.corrections))
            state.only_corrected = True
            run_job(None, {}, state, store, workers)
        return
    old, pages = Store(folder), own_pages(folder)
    names = ["store", "run.json", "stories.csv", FILE, *pages]
    with Workers() as workers, writing_result(folder, only=names) as draft:
        old.verify()  # or damage would be given a new checksum
        edits = Edits.read(folder)
        edits = replace(edits, corrections=change(edits.corrections))
        times = np.array(Corpus.open(old.corpus_folder).time)
        anchors = Anchors(edits, times, StoredPosts(old.parts, workers))
        stories = with_marks(old.table("stories"), old.array("story"), edits, anchors)
        for name in names[:2]:
            carry(folder / name, draft / name)
        (draft / "store" / "stories.parquet").unlink()
        Store(draft).write_table("stories", stories)
        write_csv(stories, draft / "stories.csv")
        edits.write(draft)
        write_pages(draft, draft, edits, pages)
