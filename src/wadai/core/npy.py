"""One-dimensional .npy files, written and read a block at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib import format as npy

from wadai.core.arrays import Array

_BLOCK = 1 << 20  # items


def read_blocks(path: Path) -> Iterator[Array]:
    """Yield a .npy file's items a block at a time; mapped pages would count as memory in use."""
    with path.open("rb") as file:
        npy.read_magic(file)
        dtype = npy.read_array_header_1_0(file)[2]
        while block := file.read(_BLOCK * dtype.itemsize):
            yield np.frombuffer(block, dtype)


class ArrayWriter:
    """Writes a one-dimensional .npy file whose length is known only at the end."""

    def __init__(self, path: Path, dtype: Any) -> None:
        self.length = 0
        self._dtype = np.dtype(dtype)
        self._file = path.open("wb")
        self._write_header()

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
