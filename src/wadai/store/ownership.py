"""Writing a result folder without losing what its user put into it."""

import json
import tempfile
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import polars as pl

from wadai.accounts.attributes import FILES as ATTRIBUTE_FILES
from wadai.core import ledger
from wadai.core.errors import WadaiError
from wadai.core.folder import writing
from wadai.core.parquet import scan
from wadai.core.spreadsheet import write_csv
from wadai.store.edits import FILE as EDITS_FILE
from wadai.store.edits import Edits
from wadai.store.layout import ENTRIES, Store
from wadai.store.posts import EXPORTED

ATTRIBUTES_FILE = ATTRIBUTE_FILES[0]
_STORED = {".npy", ".npz", ".parquet"}


def writing_result(
    folder: Path, *, only: Sequence[str] = (), also: Sequence[str] = ()
) -> AbstractContextManager[Path]:
    """Yield a draft that replaces a result with all its pages, or `only` some of its files."""
    return writing(folder, only or {*ENTRIES, *page_names(folder), *also}, _may_replace)


def account_tables(folder: Path) -> list[str]:
    """Return the tables of named accounts that `wadai attributes` wrote, if unchanged."""
    path, recorded = folder / ATTRIBUTES_FILE, ledger.checksums(folder).get(ATTRIBUTES_FILE)
    return [path.name] if path.is_file() and ledger.checksum(path) == recorded else []


def page_names(folder: Path) -> list[str]:
    """Return the pages that belong to a result, and so are built again whenever it changes."""
    names = {*ENTRIES, *ledger.read(folder)}
    return sorted(name for name in names if is_report(folder / name))


def users_copies(folder: Path) -> list[str]:
    """Return the files that came from a result but are now the user's, which nothing rewrites."""
    copies = {*folder.glob("*.kept-*"), *folder.glob(ATTRIBUTES_FILE)}
    copies |= {*filter(is_report, folder.iterdir())}
    return sorted({path.name for path in copies} - {*page_names(folder), *account_tables(folder)})


def is_report(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return b'<meta name="generator" content="wadai' in file.read(300)
    return False


def refuse_to_lose_work(folder: Path) -> None:
    """Refuse to replace a result that running the same command again would not bring back."""
    if not (folder / "run.json").exists():
        return
    try:
        run, edits = Store(folder).read_run(), Edits.read(folder)
        # Format 1 did not count its updates.
        updates = run.get("updates", run["counts"]["added"] != run["counts"]["posts"])
    except (WadaiError, KeyError):
        work = "files that cannot be read"
    else:
        kinds = {"updates": updates, "topic names": edits.names, "hidden topics": edits.hidden}
        kinds["changes to its codebook"] = run.get("codebook_edits")
        kinds["a watch's alerts"] = (folder / "watch" / "state.json").exists()
        kinds["corrections"] = edits.corrections
        kinds["a sample for coding"] = Store(folder).has_table("samples")
        work = " and ".join(kind for kind, present in kinds.items() if present)
    if work:
        raise WadaiError(
            f"The result in {folder} has {work}, which would be lost; add to it with "
            "`wadai update`, choose another folder, or give --replace (in Python, replace=True)."
        )


def _may_replace(path: Path) -> bool:
    """Say whether a file holds nothing of the user's, where the ledger has no checksum for it."""
    store, recorded = Store(path.parent), ledger.read(path.parent).get(path.name, {})
    try:
        run = json.loads((store.folder / "run.json").read_bytes())
        if "wadai_version" not in run:
            return False
        if path.name == EDITS_FILE:  # which is there to be changed, and is read before it goes
            return True
        if any(recorded.values()):
            return False
        if path.is_dir():
            return not recorded and {Path(f).suffix for f in ledger.contents(path)} <= _STORED
        if path.name == "posts.parquet":
            posts = scan(path)
            size = posts.select(pl.len()).collect().item()
            names = posts.collect_schema().names()
            return {"topic", "weight"} <= {*names} <= {*EXPORTED} and size == run["counts"]["posts"]
        if path.suffix == ".parquet":
            return scan(path).collect().equals(store.table(path.stem))
        if path.suffix == ".csv":
            with tempfile.TemporaryDirectory() as scratch:
                write_csv(store.table(path.stem), Path(scratch, path.name))
                return ledger.checksum(Path(scratch, path.name)) == ledger.checksum(path)
    except (WadaiError, OSError, TypeError, ValueError, KeyError, pl.exceptions.PolarsError):
        return False
    return path.name == "run.json" or is_report(path)
