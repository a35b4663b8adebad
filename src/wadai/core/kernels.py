"""The decorator of every compiled function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import extending
from numba.core import config, event, types
from numba.core.caching import FunctionCache
from numba.core.registry import CPUDispatcher
from numba.core.runtime.nrt import rtsys

from wadai.core import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_OPTIONS = {
    "nopython": True,
    "no_cfunc_wrapper": True,
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}
intrinsic: Callable[[Any], Any] = extending.intrinsic


class _Announcer(event.Listener):
    """Numba calls this when it has to compile a function that is not in its cache."""

    outlook = "later runs skip this"

    def on_start(self, compiling: Any) -> None:
        if compiling.data["dispatcher"].py_func.__module__.startswith("wadai."):
            progress.announce(f"Compiling wadai for this machine; {self.outlook}.")

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


class _Cache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import and register all its compiler, which machine code never uses."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)  # type: ignore[no-untyped-call]


class _Kernel(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile a callee again for each constant that it is called with."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


def kernel(function: Function) -> Function:
    """Compile `function` on first call, to run without the GIL, and cache it where possible.

    Numba's cache misses edits to other files, so a kernel's callees belong in its own module.
    """
    if config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    compiled: Any = _Kernel(function, targetoptions=dict(_OPTIONS))
    try:
        compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
    except RuntimeError:  # nowhere to write the cache
        _Announcer.outlook = "to do it only once, set NUMBA_CACHE_DIR to a folder you can write to"
    return cast(Function, compiled)
