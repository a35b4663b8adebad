"""Who accounts are: attributes learnt from bios and posts, and each burst's split by group.

    profiles, keywords → methods (ridge, tag models) → verdict → inference → result

Names load on first use, so that `groups` can be imported without Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wadai.accounts.inference import attribute_members as attribute_members
    from wadai.accounts.inference import infer_attributes as infer_attributes
    from wadai.accounts.result import Attributes as Attributes

_HOMES = {"Attributes": "result", "attribute_members": "inference", "infer_attributes": "inference"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wadai.accounts' has no attribute {name!r}")
    return getattr(import_module(f"wadai.accounts.{_HOMES[name]}"), name)
