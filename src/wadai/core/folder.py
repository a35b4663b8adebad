"""Result folders that a crash, a full disk or a second writer cannot damage.

A writer fills `.wadai/draft`. Renaming that to `.wadai/commit` is the moment at which the new
result exists: whoever finds a commit, writer or reader, moves its entries into place.
"""

import errno
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from wadai.core import ledger, progress
from wadai.core.errors import WadaiError
from wadai.core.ledger import HIDDEN, Ledger

LEDGER = "ledger.json"  # in a commit: the ledger of the new result
REPLACEABLE = "replaceable.json"  # in a commit: the files that may go, as they were then
PLAN = "plan.json"  # each name in a commit, and whether the new result has it


@contextmanager
def writing(
    folder: str | os.PathLike[str],
    names: Iterable[str],
    may_replace: Callable[[Path], bool] = lambda path: False,
) -> Iterator[Path]:
    """Yield an empty draft folder whose entries replace `names` in `folder`, all or none.

    A name that the draft lacks is removed from `folder`. Anything else in the draft is scratch and
    is thrown away; anything else in `folder` is left alone. An entry that wadai did not write is
    refused, and a file that was changed since is kept under another name, unless the caller, who
    can read it, says that it `may_replace` it.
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
                _refuse_strangers(folder, names, _replaceable(folder, names, may_replace))
            hidden.mkdir(parents=True, exist_ok=True)
            lock.acquire(timeout=0.2)  # a reader may hold it for an instant
            _finish(folder)
            replaceable = _replaceable(folder, names, may_replace)
            _refuse_strangers(folder, names, replaceable)
            _discard(draft)
            (draft / "new").mkdir(parents=True)
        try:
            yield draft / "new"
        except Exception as error:
            if _is_disk_full(error):
                raise _failure(folder, error) from error
            raise
        with _explained(folder):
            _refuse_strangers(folder, names, replaceable)
            _commit(folder, names, replaceable)
            _finish(folder)
    finally:
        if lock.is_locked:
            _discard(draft)
            unused = created and not (
                (folder / ledger.FILE).exists() or (hidden / "commit").exists()
            )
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
    # What a killed writer left may hold posts that are deleted.
    if litter := [path for name in ("draft", "spent") if (path := folder / HIDDEN / name).exists()]:
        with suppress(OSError), FileLock(folder / HIDDEN / "lock", timeout=0):
            for path in litter:
                _discard(path)
    return folder


def written(folder: Path) -> set[str]:
    """Return the names of the entries that wadai wrote into `folder`."""
    return {*ledger.read(folder), ledger.FILE}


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


def _replaceable(folder: Path, names: list[str], may_replace: Callable[[Path], bool]) -> Ledger:
    """Return the ledger, with the entries that the caller answers for as they are now."""
    present = (folder / name for name in names if (folder / name).exists())
    return ledger.read(folder) | {p.name: ledger.record(p) for p in present if may_replace(p)}


def _refuse_strangers(folder: Path, names: list[str], replaceable: Ledger) -> None:
    for name in names:
        path = folder / name
        if not os.path.lexists(path):
            continue
        inside = sorted(set(ledger.contents(path)) - {"."} - set(replaceable.get(name, ())))
        if name not in replaceable or inside:
            stranger = path / inside[0] if name in replaceable else path
            raise WadaiError(
                f"{stranger} was not written by wadai and would be lost; "
                "move it, or choose another folder for the result."
            )


def _commit(folder: Path, names: list[str], replaceable: Ledger) -> None:
    hidden = folder / HIDDEN
    draft = hidden / "draft"
    plan = {name: (draft / "new" / name).exists() for name in names}
    entries = {name: files for name, files in ledger.read(folder).items() if name not in plan}
    entries |= {name: ledger.record(draft / "new" / name) for name in names if plan[name]}
    for name, record in ((PLAN, plan), (LEDGER, entries), (REPLACEABLE, replaceable)):
        (draft / name).write_text(json.dumps(record, indent=1, sort_keys=True), "utf-8")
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
    replaceable = ledger.read_names(commit / REPLACEABLE)
    for name, wanted in ledger.read_names(commit / PLAN).items():
        new, place = commit / "new" / name, folder / name
        if wanted and not new.exists():
            continue
        if replaceable and place.is_file() and ledger.record(place) != replaceable.get(name):
            _keep_aside(place)
        # One file replaces another in a single step; a tree must make way first.
        if os.path.lexists(place) and not (new.is_file() and place.is_file()):
            place.replace(commit / "old" / name)
        if wanted:
            new.replace(place)
    if (commit / LEDGER).exists():
        (commit / LEDGER).replace(folder / ledger.FILE)
    (folder / ledger.FORMAT_1_FILE).unlink(missing_ok=True)
    _flush(folder)
    commit.replace(spent)
    _flush(hidden)
    _discard(spent)


def _keep_aside(path: Path) -> None:
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    aside = next(name for name in names if not os.path.lexists(name))
    path.replace(aside)
    progress.announce(f"{path.name} had been changed, so it is kept as {aside.name}.")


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
