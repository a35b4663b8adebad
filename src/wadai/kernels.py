"""The decorator of every compiled function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


def kernel(function: Function) -> Function:
    """Compile `function` on first call, to run without the GIL, and cache it where possible.

    Numba's cache misses edits to other files, so a kernel's callees belong in its own module.
    """
    compile_with: Any = numba.njit
    try:
        return cast(Function, compile_with(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # nowhere to write the cache
        return cast(Function, compile_with(**_OPTIONS)(function))
