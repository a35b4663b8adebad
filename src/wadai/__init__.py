"""wadai says what burst on social media, when, and who was talking."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wadai.errors import WadaiError as WadaiError
    from wadai.models.btm import BTM as BTM

__version__ = "0.1.0"

# Names load on first use, which keeps Numba and Polars out of `wadai --help`.
_HOMES = {
    "BTM": "models.btm",
    "WadaiError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wadai' has no attribute {name!r}")
    return getattr(import_module(f"wadai.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
