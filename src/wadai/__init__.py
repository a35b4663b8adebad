"""wadai says what burst on social media, when, and who was talking."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wadai.accounts.inference import infer_attributes as infer_attributes
    from wadai.accounts.result import Attributes as Attributes
    from wadai.analysis import analyze as analyze
    from wadai.analysis import update as update
    from wadai.errors import WadaiError as WadaiError
    from wadai.models.btm import BTM as BTM
    from wadai.models.lda import SparseLDA as SparseLDA
    from wadai.models.selection import select_topics as select_topics
    from wadai.models.tagged import CDTM as CDTM
    from wadai.models.tagged import NATM as NATM
    from wadai.models.tagged import CorrLDA as CorrLDA
    from wadai.read.spool import read_posts as read_posts
    from wadai.read.users import read_users as read_users
    from wadai.report.edits import build_report as build_report
    from wadai.result import Result as Result
    from wadai.result import load as load
    from wadai.text.tokenizer import Tokenizer as Tokenizer
    from wadai.trends.detectors import detect_bursts as detect_bursts
    from wadai.trends.volumes import topic_volumes as topic_volumes

__version__ = "0.1.0"

# Names load on first use, which keeps Numba and Polars out of `wadai --help`.
_HOMES = {
    "Attributes": "accounts.result",
    "BTM": "models.btm",
    "CDTM": "models.tagged",
    "CorrLDA": "models.tagged",
    "NATM": "models.tagged",
    "Result": "result",
    "SparseLDA": "models.lda",
    "Tokenizer": "text.tokenizer",
    "WadaiError": "errors",
    "analyze": "analysis",
    "build_report": "report.edits",
    "detect_bursts": "trends.detectors",
    "infer_attributes": "accounts.inference",
    "load": "result",
    "read_posts": "read.spool",
    "read_users": "read.users",
    "select_topics": "models.selection",
    "topic_volumes": "trends.volumes",
    "update": "analysis",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wadai' has no attribute {name!r}")
    return getattr(import_module(f"wadai.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
