"""The samples that were drawn from a result, and their codes, kept through updates and deletions.

A sample is an array with an item for each post, so that it loses a post that is erased.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from wadai.codebook.coding import CODES, Coded
from wadai.codebook.definition import Codebook
from wadai.codebook.validation import CodedSample
from wadai.core.arrays import Array, Bools, Floats, Ints
from wadai.core.errors import WadaiError
from wadai.store.categories import write_category_tables
from wadai.store.layout import Store

_PREFIX = "sample-"
_LETTERS = "bcdfghjkmnpqrstvwxz"  # so that a sample's name is no word, and no month
_NOT_ELIGIBLE, _NOT_DRAWN = -1, 0
_DRAWN = pl.Schema(
    {"sample": pl.String, "number": pl.Int64, "weight": pl.Float64, "codebook": pl.String}
)


@dataclass(frozen=True)
class Samples:
    numbers: dict[str, Ints]  # by sample: each post's number on the sheet, from 1
    drawn: pl.DataFrame  # as `_DRAWN`; `codebook` is a hash of the one at the time
    codes: pl.DataFrame  # of the `sample` that was last validated

    @classmethod
    def read(cls, store: Store | None, labels: Mapping[str, Array], n_posts: int) -> Self:
        """`labels` are the store's arrays, less any erased posts. Later posts are in no sample."""
        if store is None or not store.has_table("samples"):
            return cls({}, _DRAWN.to_frame(), CODES.to_frame().with_columns(sample=pl.lit("")))
        numbers = {
            name.removeprefix(_PREFIX): np.pad(
                array, (0, n_posts - len(array)), constant_values=_NOT_ELIGIBLE
            )
            for name, array in labels.items()
            if name.startswith(_PREFIX)
        }
        left = pl.concat(_places(name, array) for name, array in numbers.items())
        tables = (store.table(name) for name in ("samples", "codes"))
        kept = (
            one.join(left, ["sample", "number"], "semi", maintain_order="left") for one in tables
        )
        return cls(numbers, *kept)

    def write(self, store: Store) -> None:
        for name, array in self.numbers.items():
            (store.folder / "store" / f"{_PREFIX}{name}.npy").unlink(missing_ok=True)
            store.write_array(_PREFIX + name, array)
        if self.numbers:
            write_category_tables(store, {"samples": self.drawn, "codes": self.codes})

    def with_sample(
        self, rows: Ints, weights: Floats, counted: Bools, codebook: Codebook
    ) -> tuple[str, Self]:
        """Add a sample, and name it. The same draw has the same name."""
        numbers = np.where(counted, _NOT_DRAWN, _NOT_ELIGIBLE).astype(np.int32)
        numbers[rows] = np.arange(1, len(rows) + 1)
        digest = hashlib.sha256(numbers.tobytes() + weights.tobytes()).digest()
        name = "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:5])
        if name in self.numbers:
            return name, self
        columns = {"sample": name, "number": numbers[rows], "weight": weights}
        added = pl.DataFrame(columns | {"codebook": _hash(codebook)}).cast(_DRAWN)
        drawn = pl.concat([self.drawn, added])
        return name, replace(self, numbers=self.numbers | {name: numbers}, drawn=drawn)

    def with_codes(self, coded: Coded) -> tuple[Self, list[str]]:
        """Take these codes in place of any others. Also return notes for the user."""
        if coded.sample not in self.numbers:
            raise WadaiError(
                f"The sample {coded.sample} was not drawn from this result; name the folder that "
                "`wadai sample` was given."
            )
        known = self.drawn.filter(sample=coded.sample)
        codes = coded.codes.join(known.select("number", "sample"), "number", maintain_order="left")
        if codes.is_empty():
            raise WadaiError("None of the coded posts is still in the result; draw a new sample.")
        notes = list(coded.notes)
        if gone := coded.codes["number"].n_unique() - codes["number"].n_unique():
            notes.append(f"Left out: {gone:,} of the coded posts, which are not in the result.")
        if later := int((self.numbers[coded.sample] == _NOT_ELIGIBLE)[::-1].argmin()):
            notes.append(f"The figures leave out {later:,} posts that came after the sample.")
        return replace(self, codes=codes), notes

    def coded(self, counted: Bools, codebook: Codebook) -> CodedSample | None:
        if self.codes.is_empty():
            return None
        name = self.codes["sample"][0]
        numbers = np.where(counted, self.numbers[name], _NOT_ELIGIBLE)
        posts = _places(name, numbers).join(self.drawn, ["sample", "number"])
        is_changed = bool((posts["codebook"] != _hash(codebook)).any())
        return CodedSample(numbers != _NOT_ELIGIBLE, posts, self.codes, is_changed)


def _places(name: str, numbers: Ints) -> pl.DataFrame:
    rows = np.flatnonzero(numbers > _NOT_DRAWN)
    places = pl.DataFrame({"number": numbers[rows].astype(np.int64), "row": rows})
    return places.with_columns(sample=pl.lit(name))


def _hash(codebook: Codebook) -> str:
    return hashlib.sha256(repr(codebook.to_table().rows()).encode()).hexdigest()[:16]
