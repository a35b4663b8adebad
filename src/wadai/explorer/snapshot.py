"""A result that may be replaced at any time, read so that each answer is of one version of it."""

import gc
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from filelock import FileLock
from xxhash import xxh3_64_hexdigest

from wadai.core import ledger
from wadai.core.errors import WadaiError
from wadai.core.folder import readable
from wadai.report.encoding import valid
from wadai.report.view import View
from wadai.store.contents import StoredResult
from wadai.store.edits import FILE, Edits

if TYPE_CHECKING:
    from wadai.explorer.measures import Measures
    from wadai.store.ordering import Ordering
    from wadai.store.selection import Posts

Answer = TypeVar("Answer")
TRIES = 5
PATIENCE = 300  # seconds


class Snapshot:
    """The first screen needs only the `view`, so the rest is imported and read when asked for."""

    def __init__(self, folder: Path, version: str) -> None:
        self.version = version
        self.view = View(StoredResult(folder), Edits.read(folder))

    @property
    def live(self) -> dict[str, object]:
        """What tells the page that it is the explorer's."""
        return {"version": self.version, "folder": valid(str(self.view.result.folder))}

    @cached_property
    def measures(self) -> "Measures":
        from wadai.explorer.measures import Measures

        return Measures(self.view)

    @property
    def posts(self) -> "Posts":
        return self.measures.posts

    @property
    def ordering(self) -> "Ordering":
        return self.measures.ordering


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._snapshot: Snapshot | None = None
        self.answer(lambda snapshot: None)  # what is no result is refused at once

    def version(self) -> str:
        files = [readable(self.path) / name for name in (ledger.FILE, "run.json", FILE)]
        return xxh3_64_hexdigest(b"".join(file.read_bytes() for file in files if file.exists()))

    def answer(self, work: Callable[[Snapshot], Answer]) -> Answer:
        """Run `work`, and again if a writer replaced any of the files while it read them."""
        for _ in range(TRIES):
            version = self.version()
            try:
                answer = work(self._at(version))
            except Exception:
                if self.version() == version:
                    raise
            else:
                if self.version() == version:
                    return answer
        raise WadaiError("The result is being replaced faster than it can be read; try again.")

    def make_way(self) -> None:
        """Before a change: let go of the files, and wait for any update that is under way."""
        with self._lock:
            self._release()
        with suppress(OSError), FileLock(self.path / ledger.HIDDEN / "lock", timeout=PATIENCE):
            pass

    def warm(self) -> None:
        with suppress(WadaiError):  # it is said when a page needs what failed
            self.answer(lambda snapshot: snapshot.measures.warm())

    def _at(self, version: str) -> Snapshot:
        with self._lock:
            if self._snapshot is None or self._snapshot.version != version:
                self._release()
                self._snapshot = Snapshot(self.path, version)
            return self._snapshot

    def _release(self) -> None:
        if self._snapshot:
            self._snapshot = None
            gc.collect()  # its caches refer to it, and hold large arrays and mapped files
