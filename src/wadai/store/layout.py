"""The layout of a result folder, and reading what it keeps for reports and updates."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from wadai.core import ledger
from wadai.core.arrays import Array, Ints
from wadai.core.errors import WadaiError
from wadai.core.folder import readable
from wadai.core.npy import ArrayWriter
from wadai.core.parquet import count_rows
from wadai.read.deletions import Deletions
from wadai.read.parts import read_part

FORMAT_VERSION = 2
# The tables that are always written as CSV, and those that are only if they have rows.
ALWAYS = ("stories", "bursts", "moments", "topics", "campaigns")
IF_ANY = (
    *("groups", "story_groups", "theme_groups", "group_curves", "wording", "coverage"),
    *("carriers", "top_posts", "posters", "campaign_accounts", "shared_links"),
    *("tracked", "tracked_bursts"),
)
CATEGORY_FILES = (
    *("categories.csv", "category_totals.csv", "category_words.csv", "category_seeds.csv"),
    *("category_stories.csv", "validation.csv", "corrected_shares.csv", "post_categories.parquet"),
)
# Everything at the top of a folder that a run or an update replaces or removes.
ENTRIES = (
    *("run.json", "report.html", "report.json", "report-private.html", "store"),
    *("volumes.parquet", "posts.parquet", *(f"{name}.csv" for name in (*ALWAYS, *IF_ANY))),
    *CATEGORY_FILES,
)
BULK = ("store/posts/", "store/corpus/")  # nearly all the bytes, and not needed to open a result


@dataclass(frozen=True)
class Store:
    """A result folder. Its subfolder `store` is wadai's own; users read the files beside it."""

    folder: Path

    @property
    def posts_folder(self) -> Path:
        return self.folder / "store" / "posts"

    @property
    def corpus_folder(self) -> Path:
        return self.folder / "store" / "corpus"

    @property
    def model_file(self) -> Path:
        return self.folder / "store" / "model.npz"

    @property
    def scratch(self) -> Path:
        """In a draft, a place for files that do not become part of the result."""
        return self.folder / "scratch"

    @property
    def array_names(self) -> list[str]:
        return sorted(path.stem for path in (self.folder / "store").glob("[!.]*.npy"))

    @property
    def parts(self) -> list[Path]:
        """The posts as they were read. Their rows, end to end, are the corpus's posts."""
        return sorted(self.posts_folder.glob("part-*.parquet"))

    def read_run(self) -> dict[str, Any]:
        path = self.folder / "run.json"
        if not path.exists():
            raise WadaiError(
                f"{self.folder} holds no result of wadai; name a folder that `wadai run -o` wrote."
            )
        with self.reading("run.json"):
            run: dict[str, Any] = json.loads(path.read_bytes())
            newer = run["format_version"] > FORMAT_VERSION

        if newer:
            raise WadaiError(
                f"{self.folder} was written by a newer wadai; upgrade wadai to open it."
            )
        return run

    def verify(self, wanted: Callable[[str], bool] = lambda name: True) -> None:
        """Check run.json and all under `store`, or the `wanted` paths, against their checksums."""
        recorded = ledger.checksums(self.folder)
        for name, checksum in recorded.items():
            if not (name == "run.json" or name.startswith("store/")) or not wanted(name):
                continue
            try:
                with self.reading(name):
                    if ledger.checksum(self.folder / name) != checksum:
                        raise ValueError("the checksum differs")
            except WadaiError:
                if ledger.checksums(readable(self.folder)) == recorded:
                    raise
                return self.verify(wanted)  # a writer has just replaced the result
        return None

    def deletions(self) -> Deletions:
        if not self.has_table("deletions"):
            return Deletions()
        return Deletions.of(self.table("deletions"))

    def write_run(self, run: dict[str, Any]) -> None:
        text = json.dumps({"format_version": FORMAT_VERSION} | run, indent=2, ensure_ascii=False)
        (self.folder / "run.json").write_text(text + "\n", "utf-8", "backslashreplace")

    def has_table(self, name: str) -> bool:
        return self._table_file(name).exists()

    def table(self, name: str) -> pl.DataFrame:
        with self.reading(self._table_file(name).relative_to(self.folder).as_posix()):
            return read_part(self._table_file(name))

    def write_table(self, name: str, table: pl.DataFrame) -> None:
        with (self.folder / "store" / f"{name}.parquet").open("wb") as file:
            table.write_parquet(file)

    def array(self, name: str) -> Array:
        """Return one of the arrays that have an item for each post."""
        with self.reading(f"store/{name}.npy"):
            array: Array = np.load(self.folder / "store" / f"{name}.npy", allow_pickle=False)
            if array.shape != (sum(self._part_sizes()),) or array.min() < -1:
                raise ValueError("the array does not match the posts")
        return array

    def write_array(self, name: str, array: Array) -> None:
        # np.save would report a full disk without saying so.
        with ArrayWriter(self.folder / "store" / f"{name}.npy", array.dtype) as file:
            file.add(array)

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """Turn the errors of reading a damaged file into one message."""
        try:
            yield
        except WadaiError:
            raise
        except (
            OSError,
            EOFError,
            LookupError,
            TypeError,
            ValueError,
            pl.exceptions.PolarsError,
        ) as error:
            raise WadaiError(
                f"The result in {self.folder} is damaged ({what} is not as it was written); "
                "restore it from a copy, or run the analysis again with --replace."
            ) from error

    def _table_file(self, name: str) -> Path:
        path = self.folder / "store" / f"{name}.parquet"
        # Format 1 kept the volumes only in the file that users open.
        return self.folder / path.name if name == "volumes" and not path.exists() else path

    def _part_sizes(self) -> list[int]:
        sizes = []
        for part in self.parts:
            with self.reading(f"store/posts/{part.name}"):
                sizes.append(count_rows(part))
        return sizes

    def by_part(self, rows: Ints) -> Iterator[tuple[Path, Ints]]:
        """Yield each part that holds some of the sorted `rows`, and their places in it."""
        starts = np.cumsum([0, *self._part_sizes()])
        cuts = np.searchsorted(rows, starts)
        for i in np.flatnonzero(np.diff(cuts)):
            yield self.parts[i], rows[cuts[i] : cuts[i + 1]] - starts[i]
