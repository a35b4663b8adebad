"""Documents, as a matrix or as token lists, to the one layout that kernels take."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from wadai.core.arrays import Sparse
from wadai.core.errors import WadaiError
from wadai.core.matrices import canonical


def as_token_lists(documents: Any) -> pl.Series | None:
    """Return the documents as a Series of token lists, or None if they are a matrix."""
    if isinstance(documents, pl.Series) and documents.dtype == pl.List(pl.String):
        return documents
    if not isinstance(documents, Iterable) or getattr(documents, "ndim", 1) != 1:
        return None
    if isinstance(documents, pl.DataFrame) or sparse.issparse(documents):
        return None
    if iter(documents) is documents:
        raise WadaiError("The documents are a one-shot iterator; pass a list instead.")
    rows = list(documents)
    if rows and isinstance(rows[0], str):
        raise WadaiError(
            "The documents are plain strings; split them first, with wadai.Tokenizer()(texts)."
        )
    if not all(isinstance(row, Iterable) for row in rows):
        return None
    first = next((token for row in rows for token in row), "")
    if not isinstance(first, str):
        return None
    return pl.Series([list(row) for row in rows], dtype=pl.List(pl.String))


def extend_vocabulary(known: Sequence[str], token_lists: pl.Series) -> list[str]:
    """Return `known`, then the new tokens in sorted order."""
    return [*known, *sorted(set(token_lists.explode().drop_nulls().unique()).difference(known))]


def count_tokens(token_lists: pl.Series, vocabulary: Sequence[str]) -> Sparse:
    """Count each document's tokens; those outside `vocabulary` are left out."""
    ids = pl.DataFrame({"word": vocabulary}, schema={"word": pl.String}).with_row_index("column")
    cells = token_lists.to_frame("word").with_row_index("row").explode("word").join(ids, on="word")
    places = cells["row"].to_numpy(), cells["column"].to_numpy()
    shape = len(token_lists), len(vocabulary)
    return canonical(sparse.coo_array((np.ones(len(cells)), places), shape=shape))
