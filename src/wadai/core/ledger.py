"""The list of the files that wadai wrote into a folder, with a checksum for each."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias

from xxhash import xxh3_64

from wadai.core.errors import WadaiError

HIDDEN = ".wadai"
FILE = "wadai-files.json"  # not hidden, so that every way of copying a folder takes it along
FORMAT_1_FILE = f"{HIDDEN}/ledger.json"
_LITTER = (".DS_Store", "._", "Thumbs.db", "desktop.ini")  # that file browsers leave behind

# Each entry of a folder, and the checksums of its files. A plain file is "." within itself.
Ledger: TypeAlias = dict[str, dict[str, str | None]]


def read(folder: Path) -> Ledger:
    """Return a folder's ledger. Format 1 listed its files without checksums."""
    entries = read_names(folder / FILE) or read_names(folder / FORMAT_1_FILE)
    return {
        name: files if isinstance(files, dict) else dict.fromkeys(files or ["."])
        for name, files in entries.items()
    }


def checksums(folder: Path) -> dict[str, str]:
    """Return the checksums that a folder's ledger has, by each file's path in the folder."""
    return {
        Path(name, inner).as_posix(): value
        for name, files in read(folder).items()
        for inner, value in files.items()
        if value
    }


def record(entry: Path) -> dict[str, str | None]:
    return {name: checksum(entry / name) for name in contents(entry)}


def contents(entry: Path) -> list[str]:
    if not entry.is_dir():
        return ["."]
    files = (f for f in entry.rglob("*") if not f.is_dir() and not f.name.startswith(_LITTER))
    return sorted(file.relative_to(entry).as_posix() for file in files)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_64).hexdigest()


def read_names(path: Path) -> dict[str, Any]:
    """Read a ledger or plan, whose keys must be plain names inside the folder."""
    if not path.exists():
        return {}
    with suppress(ValueError):
        entries = json.loads(path.read_text("utf-8"))
        if isinstance(entries, dict) and all(
            Path(name).name == name
            and name not in ("", "..")
            and isinstance(value, dict | list | bool)
            for name, value in entries.items()
        ):
            return entries
    raise WadaiError(f"{path} is damaged; restore it from a copy, or use a new folder.")
