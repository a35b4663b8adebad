"""Coding the codebook's sample in the browser.

The marks go into a sheet in the result's folder that `wadai validate` reads like any other. It
has each post's key, and nothing of the post, which may yet be deleted.
"""

import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from wadai.codebook.coding import KEY, NONE, heading
from wadai.codebook.sheets import guarded
from wadai.core.errors import WadaiError
from wadai.core.spreadsheet import write_csv
from wadai.explorer.snapshot import Snapshot

_writing = threading.Lock()


@dataclass(frozen=True)
class CodingSheet:
    """That of the sample drawn last."""

    snapshot: Snapshot
    sample: str

    @classmethod
    def of(cls, snapshot: Snapshot) -> "CodingSheet":
        if not snapshot.posts.store.has_table("samples"):
            raise WadaiError("No sample has been drawn from this result; draw one first.")
        return cls(snapshot, snapshot.posts.store.table("samples")["sample"][-1])

    @property
    def path(self) -> Path:
        return self.snapshot.view.result.folder / f"coding-{self.sample}.csv"

    def post(self, place: int | None) -> dict[str, object]:
        """Return a post's text and marks: that at a place from 1, or the first that has none."""
        numbers = self.snapshot.posts.label(f"sample-{self.sample}")
        rows = np.flatnonzero(numbers > 0)
        rows = rows[np.argsort(numbers[rows])]
        marks, keys = self._read(), [f"{self.sample}-{number:04}" for number in numbers[rows]]
        open_places = [i for i, key in enumerate(keys, 1) if key not in marks]
        at = min(max(place or (open_places or [len(keys)])[0], 1), len(keys)) - 1
        own = marks.get(keys[at])
        return {
            "file": self.path.name,
            "size": len(keys),
            "coded": len(keys) - len(open_places),
            "place": at + 1,
            "key": keys[at],
            "text": self.snapshot.posts.read(rows[at : at + 1])["text"].item(),
            "marks": own and [name for name in self._names if own.get(_column(name)) == "1"],
        }

    def mark(self, key: str, chosen: list[str]) -> None:
        if not key.startswith(f"{self.sample}-") or set(chosen) - set(self._names):
            raise WadaiError("The sample or the codebook has changed; reload the page.")
        row = {_column(name): str(int(name in chosen)) for name in self._names}
        with _writing:
            marks = self._read() | {key: {KEY: key} | row | {NONE: str(int(not chosen))}}
            draft = self.path.with_suffix(".part")
            write_csv(pl.DataFrame(list(marks.values()), infer_schema_length=None), draft)
            draft.replace(self.path)

    @property
    def _names(self) -> list[str]:
        return self.snapshot.view.result.codebook["category"].to_list()

    def _read(self) -> dict[str, dict[str, str]]:
        if not self.path.exists():
            return {}
        try:
            rows = pl.read_csv(self.path.read_bytes(), infer_schema=False).to_dicts()
            return {row[KEY]: row for row in rows}
        except (pl.exceptions.PolarsError, KeyError):
            raise WadaiError(f"{self.path} is not as the explorer saved it; move it.") from None


def _column(category: str) -> str:
    return guarded(heading(category))
