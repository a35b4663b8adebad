"""Files to one table of posts.

    sources → readers → posts (clean, filter) → merge → Parquet parts

Names load on first use, so that `entities` and `options` can be imported alone.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wadai.read.log import ReadLog as ReadLog
    from wadai.read.options import ReadOptions as ReadOptions
    from wadai.read.options import check_zone as check_zone
    from wadai.read.options import normalise_options as normalise_options
    from wadai.read.posts import POST_SCHEMA as POST_SCHEMA
    from wadai.read.sources import Source as Source
    from wadai.read.spool import Spool as Spool
    from wadai.read.spool import read_posts as read_posts
    from wadai.read.spool import spool_posts as spool_posts
    from wadai.read.users import read_users as read_users

_HOMES = {
    "POST_SCHEMA": "posts",
    "ReadLog": "log",
    "ReadOptions": "options",
    "Source": "sources",
    "Spool": "spool",
    "check_zone": "options",
    "normalise_options": "options",
    "read_posts": "spool",
    "read_users": "users",
    "spool_posts": "spool",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wadai.read' has no attribute {name!r}")
    return getattr(import_module(f"wadai.read.{_HOMES[name]}"), name)
