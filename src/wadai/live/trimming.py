"""Keeping a result that is updated for weeks small: old posts go, and small parts are joined."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from wadai.core.folder import carry
from wadai.job.erasure import erase
from wadai.job.state import State
from wadai.live.journal import EXPIRED
from wadai.read import limits
from wadai.read.merge import Withdrawal
from wadai.read.parts import scan_posts, write_part
from wadai.settings import Settings
from wadai.store.layout import Store


def trim(old: State, since: int | None, draft: Store) -> State:
    """Return `old` without its posts from before `since`, as a copy in the draft's scratch.

    They are not deleted, so their reposts stay and nothing is remembered of them.
    """
    if old.store is None or old.corpus is None:
        return old
    rows = np.flatnonzero(old.corpus.time < since) if since else np.zeros(0, np.int64)
    counts = old.run["counts"]
    skipped = Counter(counts["skipped"]) + Counter({EXPIRED: len(rows)})
    run = old.run | {"counts": counts | {"posts": old.n_posts - len(rows), "skipped": skipped}}
    if len(rows) == old.n_posts:
        return emptied(old, old.settings, run)
    copy = Store(draft.scratch / "trimmed")
    carry(old.store.folder / "store", copy.folder / "store")
    for path in old.store.folder.glob("volumes.parquet"):  # where format 1 kept them
        carry(path, copy.folder / path.name)
    trimmed = erase(old, Withdrawal(rows, {}), copy) if len(rows) else old
    _join_last_parts(copy)
    return replace(trimmed, store=copy, run=run)


def emptied(old: State, settings: Settings, run: dict[str, Any]) -> State:
    """Return a state with no posts, and with all that the user gave `old`."""
    kept = {name: getattr(old, name) for name in ("edits", "pages", "deletions", "codebook")}
    return State(settings, old.users, run=run, **kept)


def _join_last_parts(store: Store) -> None:
    """Each update adds a part, and each part slows every later one."""
    parts, size, small = store.parts, 0, 0
    for part in reversed(parts):
        size += scan_posts(part).select(pl.len()).collect().item()
        if size > limits.PART_POSTS:
            break
        small += 1
    if small > 1:
        first, *others = parts[-small:]
        joined = pl.concat(
            [scan_posts(part).collect() for part in (first, *others)], how="diagonal"
        )
        write_part(joined, first)
        for part in others:
            part.unlink()
