"""A model as one .npz file: its arrays, and JSON for everything else. Loading runs no code."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from scipy import sparse

from wadai.core.errors import WadaiError

FORMAT_VERSION = 1
_CSR_PARTS = ("data", "indices", "indptr")


def write_model(path: Path, kind: str, attributes: dict[str, Any]) -> None:
    arrays: dict[str, Any] = {}
    header: dict[str, Any] = {"version": FORMAT_VERSION, "kind": kind, "plain": {}, "sparse": {}}
    for name, value in attributes.items():
        if sparse.issparse(value):
            header["sparse"][name] = value.shape
            arrays |= {f"{name}.{part}": getattr(value.tocsr(), part) for part in _CSR_PARTS}
        elif isinstance(value, np.ndarray):
            arrays[name] = value.astype(str) if value.dtype == object else value
        else:
            header["plain"][name] = value
    # A random generator given as a setting is used up by the fit, so it is stored as None.
    text = json.dumps(
        header, default=lambda value: value.item() if isinstance(value, np.generic) else None
    )
    draft = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        with draft.open("wb") as file:
            np.savez(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def read_model(path: Path, kind: str) -> dict[str, Any]:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            arrays = dict(stored)
        header = json.loads(arrays.pop("header").tobytes())
        version, stored_kind = header["version"], header["kind"]
        if version == FORMAT_VERSION:
            for name, shape in header["sparse"].items():
                parts = tuple(arrays.pop(f"{name}.{part}") for part in _CSR_PARTS)
                arrays[name] = sparse.csr_array(parts, shape=tuple(shape))
                arrays[name].check_format()
    except FileNotFoundError:
        raise WadaiError(f"There is no model at {path}; check the path.") from None
    except (EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise WadaiError(f"{path} is damaged or is not a wadai model; save it again.") from error
    if version != FORMAT_VERSION:
        raise WadaiError(f"{path} was saved by a newer wadai; upgrade wadai to open it.")
    if stored_kind != kind:
        raise WadaiError(f"{path} holds a {stored_kind}; open it with wadai.{stored_kind}.load.")
    return {**header["plain"], **arrays}
