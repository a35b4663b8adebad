"""Result folders that a crash, a full disk or a second writer cannot damage.

A writer fills `.wadai/draft`. Renaming that to `.wadai/commit` is the moment at which the new
result exists: whoever finds a commit, writer or reader, moves its entries into place.
"""

import errno
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from wadai.core.errors import WadaiError

HIDDEN = ".wadai"
LEDGER = "ledger.json"  # each entry that wadai wrote, and the files inside it
PLAN = "plan.json"  # each name in a commit, and whether the new result has it


@contextmanager
def writing(folder: str | os.PathLike[str], names: Iterable[str]) -> Iterator[Path]:
    """Yield an empty draft folder whose entries replace `names` in `folder`, all or none.

    A name that the draft lacks is removed from `folder`. Anything else in the draft is scratch and
    is thrown away; anything else in `folder` is left alone.
    """
    folder, names = Path(folder).expanduser(), sorted(names)
    hidden = folder / HIDDEN
    draft = hidden / "draft"
    if folder.exists() and not folder.is_dir():
        raise WadaiError(f"{folder} is a file; name a folder for the result.")
    lock = FileLock(hidden / "lock")
    created = [path for path in (hidden, folder, *folder.parents) if not path.exists()]
    try:
        with _explained(folder):
            if not hidden.exists():  # leave no trace in a folder that is refused
                _refuse_strangers(folder, names)
            hidden.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0.2)  # a reader may hold it for an instant
            _finish(folder)
            _refuse_strangers(folder, names)
            _discard(draft)
            (draft / "new").mkdir(parents=True)
        try:
            yield draft / "new"
        except Exception as error:
            if _is_disk_full(error):
                raise _failure(folder, error) from error
            raise
        with _explained(folder):
            _refuse_strangers(folder, names)
            _commit(folder, names)
            _finish(folder)
    finally:
        if lock.is_locked:
            _discard(draft)
            unused = created and not ((hidden / LEDGER).exists() or (hidden / "commit").exists())
            if unused:
                with suppress(OSError):  # Windows deletes it on release instead
                    (hidden / "lock").unlink()
            lock.release()
            with suppress(OSError):  # a failed first run leaves no trace
                for path in created if unused else ():
                    path.rmdir()


def readable(folder: str | os.PathLike[str]) -> Path:
    """Return `folder`, after finishing any replacement that was cut short."""
    folder = Path(folder)
    while (folder / HIDDEN / "commit").is_dir():
        with _explained(folder), suppress(Timeout), FileLock(folder / HIDDEN / "lock", timeout=0.1):
            _finish(folder)
    return folder


def written(folder: Path) -> set[str]:
    """Return the names of the entries that wadai wrote into `folder`."""
    return set(_read(folder / HIDDEN / LEDGER))


def carry(source: Path, target: Path) -> None:
    """Put a file or tree of the previous result into a draft, without copying if possible.

    The two may then be one file, so never write to a carried file: delete it and write a new one.
    """
    if source.is_dir():
        target.mkdir(parents=True, exist_ok=True)
        for entry in source.iterdir():
            carry(entry, target / entry.name)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    try:
        os.link(source, target)
    except OSError:  # FAT and many network drives have no hard links
        shutil.copyfile(source, target)


def _refuse_strangers(folder: Path, names: list[str]) -> None:
    ledger = _read(folder / HIDDEN / LEDGER)
    for name in names:
        path = folder / name
        if not os.path.lexists(path):
            continue
        inside = sorted(set(_contents(path)) - set(ledger.get(name, ())))
        if name not in ledger or inside:
            stranger = path / inside[0] if name in ledger else path
            raise WadaiError(
                f"{stranger} was not written by wadai and would be lost; "
                "move it, or choose another folder for the result."
            )


def _contents(path: Path) -> list[str]:
    """List the files under a folder, but not those that file browsers leave behind."""
    files = (file for file in path.rglob("*") if not file.is_dir()) if path.is_dir() else ()
    litter = (".DS_Store", "._", "Thumbs.db", "desktop.ini")
    return sorted(f.relative_to(path).as_posix() for f in files if not f.name.startswith(litter))


def _commit(folder: Path, names: list[str]) -> None:
    hidden = folder / HIDDEN
    draft = hidden / "draft"
    plan = {name: (draft / "new" / name).exists() for name in names}
    ledger = {name: files for name, files in _read(hidden / LEDGER).items() if name not in plan}
    ledger |= {name: _contents(draft / "new" / name) for name in names if plan[name]}
    (draft / PLAN).write_text(json.dumps(plan), "utf-8")
    (draft / LEDGER).write_text(json.dumps(ledger), "utf-8")
    (draft / "old").mkdir()
    for path in [*draft.rglob("*"), draft]:
        _flush(path)
    draft.replace(hidden / "commit")
    _flush(hidden)


def _finish(folder: Path) -> None:
    """Move a commit into place. This can be cut short and run again any number of times."""
    hidden = folder / HIDDEN
    commit, spent = hidden / "commit", hidden / "spent"
    _discard(spent)
    if not commit.is_dir():
        return
    for name, wanted in _read(commit / PLAN).items():
        new, place = commit / "new" / name, folder / name
        if wanted and not new.exists():
            continue
        # One file replaces another in a single step; a tree must make way first.
        if os.path.lexists(place) and not (new.is_file() and place.is_file()):
            place.replace(commit / "old" / name)
        if wanted:
            new.replace(place)
    if (commit / LEDGER).exists():
        (commit / LEDGER).replace(hidden / LEDGER)
    _flush(folder)
    commit.replace(spent)
    _flush(hidden)
    _discard(spent)


def _read(path: Path) -> dict[str, Any]:
    """Read a ledger or plan, whose keys must be plain names inside the folder."""
    if not path.exists():
        return {}
    with suppress(ValueError):
        record = json.loads(path.read_text("utf-8"))
        if isinstance(record, dict) and all(
            Path(name).name == name and name not in ("", "..") and isinstance(value, list | bool)
            for name, value in record.items()
        ):
            return record
    raise WadaiError(f"{path} is damaged; write the result to a new folder.")


def _flush(path: Path) -> None:
    if path.is_dir():
        with suppress(OSError):  # Windows and some network drives cannot flush a folder
            _fsync(path, os.O_RDONLY)
    else:
        _fsync(path, os.O_RDWR if os.name == "nt" else os.O_RDONLY)


def _fsync(path: Path, mode: int) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _discard(tree: Path) -> None:
    shutil.rmtree(tree, ignore_errors=True)


def _is_disk_full(error: Exception) -> bool:
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return True
    # Polars passes on only the system's message.
    signs = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "not enough space on the disk")
    return any(sign in str(error) for sign in signs)


def _failure(folder: Path, error: Exception) -> WadaiError:
    if isinstance(error, Timeout):
        return WadaiError(
            f"Another wadai is writing to {folder}; wait for it to end, or choose another folder."
        )
    if _is_disk_full(error):
        return WadaiError(f"The disk that holds {folder} is full; free some space and try again.")
    return WadaiError(
        f"Cannot write to {folder} ({getattr(error, 'strerror', None) or error}); "
        "close any program that has its files open, or choose another folder."
    )


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _failure(folder, error) from error
