"""The one layout of count matrices that kernels take, and cutting their rows into tasks."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from wadai.core.arrays import Ints, Sparse
from wadai.core.errors import WadaiError


def canonical(matrix: Any) -> Sparse:
    """Return a CSR copy with float32 counts, int32 indices, sorted columns and no zeros."""
    counts = sparse.csr_array(matrix, dtype=np.float32, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    if counts.nnz >= 2**31:
        raise WadaiError("The matrix has over two billion entries; pass it in parts.")
    counts.indices = counts.indices.astype(np.int32, copy=False)
    counts.indptr = counts.indptr.astype(np.int32, copy=False)
    return counts


def even_spans(costs: Ints, size: float, most: int | None = None) -> list[tuple[int, int]]:
    """Cut the items into runs that cost about `size`: one, or an even number up to `most`."""
    if not len(costs):
        return []
    reached = np.cumsum(costs)
    n_spans = 2 * round(reached[-1] / size / 2) or 1
    n_spans = min(n_spans, most or n_spans)
    cuts = np.searchsorted(reached, reached[-1] * np.arange(1, n_spans) / n_spans)
    return list(pairwise(sorted({0, *cuts.tolist(), len(costs)})))
