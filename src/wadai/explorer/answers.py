"""The explorer's answer to each of the page's questions, from one snapshot of the result."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Annotated, Any, TypeAlias

import msgspec
import numpy as np
import polars as pl

from wadai.api.posts import batches, write_batches
from wadai.explorer.coding import CodingSheet
from wadai.explorer.measures import sought
from wadai.explorer.snapshot import Snapshot
from wadai.report.data import listed, overview
from wadai.report.details import KINDS, details
from wadai.report.from_posts import story_words
from wadai.store.selection import Selection

Values: TypeAlias = dict[str, Any]  # from the address and the body
_Second = Annotated[int, msgspec.Meta(ge=-(10**12), le=10**12)]
_SHOWN = ("id", "time", "user", "text", "url", "reposts", "likes", "story")


@dataclass(frozen=True)
class _Listing:
    order: str = "oldest"
    fold: bool = False
    page: Annotated[int, msgspec.Meta(ge=1)] = 1
    size: Annotated[int, msgspec.Meta(ge=1, le=200)] = 25


@dataclass(frozen=True)
class _Bars:
    edges: Annotated[list[_Second], msgspec.Meta(min_length=2)]


def _selection(values: Values) -> Selection:
    return msgspec.convert(values, Selection, strict=False)


def _listing(values: Values) -> _Listing:
    return msgspec.convert(values, _Listing, strict=False)


def _details(snapshot: Snapshot, values: Values) -> object:
    kind, keys = values.get("kind"), pl.Series([values.get("key")], dtype=pl.String)
    if kind not in KINDS:
        return {"details": None}
    keys = keys if kind in ("tracked", "category") else keys.cast(pl.Int32, strict=False)
    return {"details": next(map(msgspec.Raw, details(snapshot.view, kind, keys)["json"]), None)}


def _posts(snapshot: Snapshot, values: Values) -> object:
    selection, asked, ordering = _selection(values), _listing(values), snapshot.ordering
    n_listed = ordering.length(selection, asked.order, fold=asked.fold)
    start = min(asked.page - 1, max(n_listed - 1, 0) // asked.size) * asked.size
    page = ordering.page(
        selection, asked.order, fold=asked.fold, start=start, stop=start + asked.size
    )
    return {
        "total": len(snapshot.posts.rows(selection)),
        "listed": n_listed,
        "accounts": snapshot.measures.accounts(selection),
        "terms": sought(selection.query),
        "posts": snapshot.posts.read(page["row"].to_numpy()).select(_SHOWN).hstack(page),
    }


def _matches(snapshot: Snapshot, values: Values) -> object:
    """Spread evenly over the matches, since typical ones would hide what else a query finds."""
    selection = _selection(values)
    rows = snapshot.posts.rows(selection)
    n = min(_listing(values).size, len(rows))
    posts = snapshot.posts.read(rows[(2 * np.arange(n) + 1) * len(rows) // max(2 * n, 1)])
    return {"terms": sought(selection.query), "posts": posts.select(_SHOWN).sort("time", "id")}


def _counts(snapshot: Snapshot, values: Values) -> object:
    edges = sorted(msgspec.convert(values, _Bars).edges)
    return {"posts": snapshot.measures.counts(_selection(values), edges)}


def _corrections(snapshot: Snapshot, values: Values) -> object:
    made = [
        {"action": one.action, "name": one.name, "stories": one.stories, "posts": len(one.posts)}
        for one in snapshot.view.edits.corrections
    ]
    hidden = snapshot.view.hidden_stories.select("story", "name", "headline", "label")
    return {"corrections": made, "hidden": hidden}


def _coding(snapshot: Snapshot, values: Values) -> object:
    if not snapshot.posts.store.has_table("samples"):
        return {"post": None}
    place = msgspec.convert(values.get("place"), int | None, strict=False)
    return {"post": CodingSheet.of(snapshot).post(place)}


def saved_posts(snapshot: Snapshot, values: Values) -> IO[bytes]:
    """Write the whole file first, so that an update cannot cut a download short."""
    file, asked = tempfile.TemporaryFile(), _listing(values)  # noqa: SIM115
    tables = batches(snapshot.ordering, _selection(values), asked.order, fold=asked.fold)
    write_batches(tables, file)
    return file


ANSWERS: dict[str, Callable[[Snapshot, Values], object]] = {
    "overview": lambda snapshot, _: msgspec.Raw(overview(snapshot.view, live=snapshot.live)),
    "words": lambda snapshot, _: story_words(
        snapshot.posts, listed(snapshot.view.stories)["story"]
    ),
    "details": _details,
    "posts": _posts,
    "matches": _matches,
    "counts": _counts,
    "series": lambda snapshot, values: snapshot.measures.series(_selection(values).query),
    "summary": lambda snapshot, values: snapshot.measures.summary(_selection(values)),
    "corrections": _corrections,
    "coding": _coding,
}
