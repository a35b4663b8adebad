"""Replacing a result by its revision, without leaving erased posts in the files beside it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wadai.job.forgetting import drop_accounts
from wadai.job.migration import migrate
from wadai.job.state import State
from wadai.live.alerts import scrub_alerts
from wadai.store.layout import Store
from wadai.store.ownership import account_tables, writing_result


@contextmanager
def revising(folder: Path, first: State | None = None) -> Iterator[tuple[State, Store]]:
    """Yield the stored result, or `first` in place of one, and the draft that is to replace it."""
    if first is None:
        Store(folder).read_run()  # a folder without a result is refused before it is locked
    tables = [] if first else account_tables(folder)
    with writing_result(folder, also=tables) as draft:
        state = first or migrate(State.read(Store(folder)))
        yield state, Store(draft)
        for name in tables:
            drop_accounts(folder / name, state, Store(draft))
        state.corpus = None  # Windows cannot move a file that is still mapped
    scrub_alerts(folder)
