"""The decorator of every compiled function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from wadai.core import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


class _Announcer(event.Listener):
    """Numba calls this when it has to compile a function that is not in its cache."""

    outlook = "later runs skip this"

    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func.__module__.startswith("wadai."):
            progress.announce(f"Compiling wadai for this machine; {self.outlook}.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Function) -> Function:
    """Compile `function` on first call, to run without the GIL, and cache it where possible.

    Numba's cache misses edits to other files, so a kernel's callees belong in its own module.
    """
    compile_with: Any = numba.njit
    try:
        return cast(Function, compile_with(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # nowhere to write the cache
        _Announcer.outlook = "to do it only once, set NUMBA_CACHE_DIR to a folder you can write to"
        return cast(Function, compile_with(**_OPTIONS)(function))
