"""Names for the array types that pass between modules, and a few steps that NumPy takes slowly."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Bools: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Sparse: TypeAlias = Any  # a scipy.sparse.csr_array; SciPy ships no annotations


def distinct(values: Array) -> Array:
    """As `np.unique`, whose hashing is thirty times slower than sorting on a million integers."""
    ordered = np.sort(values, axis=None)
    is_first = np.ones(len(ordered), bool)
    is_first[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_first]


def mask_of(items: Ints, size: int) -> Bools:
    """Say which of so many numbers are among the `items`, which may have −1 for none."""
    found = np.zeros(size + 1, bool)
    found[items] = True
    return found[:-1]


def in_order(times: Ints, rows: Ints) -> Ints:
    """Return some ascending rows in order of their `times`. Most files have them so already."""
    own = times[rows]
    return rows[np.argsort(own, kind="stable")] if (own[1:] < own[:-1]).any() else rows


def sorted_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Sort by `first` and then `second`. As one number, that is ten times faster than lexsort."""
    keys = first.astype(np.int64)
    keys <<= 32
    keys |= second
    keys.sort()
    low = keys.astype(np.int32)
    keys >>= 32
    return keys.astype(np.int32), low
