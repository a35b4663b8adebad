"""What the page may change of a result."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from wadai.api.codebook import sample, validate
from wadai.api.corrections import add_correction, make_correction, undo_correction
from wadai.core.errors import WadaiError
from wadai.explorer.answers import Values
from wadai.explorer.coding import CodingSheet
from wadai.explorer.snapshot import Folder, Snapshot
from wadai.store.edits import Action, Correction, Edits


@dataclass(frozen=True)
class _Asked:
    """An update changes ranks, so a burst comes as its topic, and a post as its row and its id."""

    action: Action
    story: int | None = None
    topic: int | None = None
    into: int | None = None
    name: str = ""
    posts: tuple[tuple[int, str], ...] = ()


def _correct(folder: Folder, values: Values) -> object:
    asked = msgspec.convert(values, _Asked)

    def anchor(snapshot: Snapshot) -> Correction:
        posts, bursts = snapshot.posts, snapshot.view.bursts
        rows = np.array(
            [row for row, _ in asked.posts if 0 <= row < posts.corpus.n_posts], np.int32
        )
        if posts.read(rows)["id"].to_list() != [id for _, id in asked.posts]:
            raise WadaiError("The result has changed since these posts were listed; choose again.")
        ranks = bursts["rank"].filter(bursts["topic"].eq_missing(asked.topic))
        rank = ranks[0] if len(ranks) else None
        return make_correction(posts, asked.action, asked.story, rank, asked.into, asked.name, rows)

    correction = folder.answer(anchor)
    folder.make_way()
    add_correction(folder.path, correction)
    return {"place": len(Edits.read(folder.path).corrections) - 1}


def _undo(folder: Folder, values: Values) -> object:
    folder.make_way()
    undo_correction(folder.path, msgspec.convert(values.get("place"), int))
    return {}


def _sample(folder: Folder, values: Values) -> object:
    folder.make_way()
    with tempfile.TemporaryDirectory() as scratch:  # the result remembers the draw
        sample(folder.path, Path(scratch, "sample.csv"))
    return {}


def _code(folder: Folder, values: Values) -> object:
    key, chosen = msgspec.convert(
        [values.get("key"), values.get("categories")], tuple[str, list[str]]
    )
    folder.answer(lambda snapshot: CodingSheet.of(snapshot).mark(key, chosen))
    return {}


def _validate(folder: Folder, values: Values) -> object:
    sheet = folder.answer(CodingSheet.of).path
    folder.make_way()
    validate(folder.path, sheet)
    return {}


CHANGES: dict[str, Callable[[Folder, Values], object]] = {
    "correct": _correct,
    "undo": _undo,
    "sample": _sample,
    "code": _code,
    "validate": _validate,
}
