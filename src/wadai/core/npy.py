"""One-dimensional .npy files, written and read a block at a time."""

import mmap
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self
from weakref import WeakSet

import numpy as np
from numpy.lib import format as npy

from wadai.core.arrays import Array

_BLOCK = 1 << 20  # items
_MAPPED: WeakSet[mmap.mmap] = WeakSet()


def read_blocks(path: Path) -> Iterator[Array]:
    """Yield a .npy file's items a block at a time; mapped pages would count as memory in use."""
    with path.open("rb") as file:
        npy.read_magic(file)
        dtype = npy.read_array_header_1_0(file)[2]
        while block := file.read(_BLOCK * dtype.itemsize):
            yield np.frombuffer(block, dtype)


def read_mapped(path: Path) -> Array:
    """Return a file's array, read-only. Its pages are read when they are used."""
    array: Any = np.load(path, mmap_mode="r")
    _MAPPED.add(array.base)
    return np.asarray(array)


def release(*arrays: Array) -> None:
    """Stop counting as memory in use the pages of `read_mapped`: those of some views, or all."""
    owners: list[Any] = list(arrays or _MAPPED.copy())
    for owner in owners:
        while isinstance(owner, np.ndarray):
            owner = owner.base
        if isinstance(owner, mmap.mmap) and sys.platform != "win32":
            owner.madvise(mmap.MADV_DONTNEED)


class ArrayWriter:
    """Writes a one-dimensional .npy file whose length is known only at the end.

    It begins as a copy of the file `after`, if one is given.
    """

    def __init__(self, path: Path, dtype: Any, after: Path | None = None) -> None:
        self.length = len(read_mapped(after)) if after else 0
        self._dtype = np.dtype(dtype)
        self._file = shutil.copyfile(after, path).open("r+b") if after else path.open("wb")
        self._write_header()
        self._file.seek(0, os.SEEK_END)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._file:
            self._file.seek(0)
            self._write_header()  # NumPy pads a header so that the length can grow in place

    def add(self, values: Array) -> None:
        self._file.write(np.ascontiguousarray(values, self._dtype).data)
        self.length += len(values)

    def _write_header(self) -> None:
        header = {"descr": self._dtype.str, "fortran_order": False, "shape": (self.length,)}
        npy.write_array_header_1_0(self._file, header)
