"""Build a folder's report again, with the topic names and hidden topics kept beside it."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path

from wadai.core.errors import WadaiError
from wadai.core.folder import writing
from wadai.report.page import render
from wadai.store.contents import StoredResult, locate

FILE = "report.json"
PAGES = {False: "report.html", True: "report-private.html"}  # by whether the page is private
_EXAMPLE = '{"names": {"3": "Health"}, "hidden": [5]}'


def read(folder: Path) -> tuple[dict[int, str], list[int]]:
    """Return the topic names and the hidden topics saved in a result folder."""
    path = folder / FILE
    if not path.exists():
        return {}, []
    try:
        saved = json.loads(path.read_bytes())
        names, hidden = saved.pop("names", {}), saved.pop("hidden", [])
        if saved or not isinstance(hidden, list):
            raise ValueError("it may hold only an object `names` and a list `hidden`")
        named = {int(topic): name.strip() for topic, name in names.items() if name.strip()}
        return named, [int(str(topic)) for topic in hidden]
    except (ValueError, TypeError, AttributeError) as error:
        cause = f" ({error})" if isinstance(error, ValueError) else ""
        raise WadaiError(
            f"{path} cannot be read{cause}; save it as UTF-8 JSON like {_EXAMPLE}, or delete it."
        ) from None


def write(folder: Path, names: Mapping[int, str], hidden: Iterable[int]) -> None:
    edits = {"names": dict(sorted(names.items())), "hidden": sorted(hidden)}
    (folder / FILE).write_text(json.dumps(edits, indent=2, ensure_ascii=False) + "\n", "utf-8")


def write_page(folder: Path, names: Mapping[int, str], hidden: Iterable[int]) -> None:
    """Give a new result its report, and the edits that it was made with."""
    page = render(StoredResult(folder), names=names, hidden=hidden)
    (folder / PAGES[False]).write_text(page, "utf-8")
    write(folder, names, hidden)


def build_report(
    folder: str | PathLike[str],
    *,
    rename: Mapping[int, str] | None = None,
    hide: Iterable[int] = (),
    show: Iterable[int] = (),
    private: bool = False,
    output: str | PathLike[str] | None = None,
) -> Path:
    """Build a result folder's page again, and return where it is.

    Parameters
    ----------
    folder : A folder that `wadai.analyze` wrote.
    rename : New names by topic number; an empty name gives a topic its own label back.
    hide, show : Topics to leave out with their bursts, and hidden ones to bring back.
    private : Whether to leave out post texts, account names, links and file names.
    output : The file to write; by default report.html or report-private.html in `folder`.

    Names and hidden topics are kept in the folder, and hold for all its pages and later updates.
    """
    result = StoredResult(locate(folder))
    home, wanted = result.folder, Path(output or Path(folder, PAGES[private])).expanduser()
    renamed = {int(topic): name.strip() for topic, name in (rename or {}).items()}
    to_hide, to_show = {*map(int, hide)}, {*map(int, show)}

    # The folder's own pages that need writing, and whether each is private.
    pages, is_edited = {}, bool(renamed or to_hide or to_show)
    if is_edited:
        pages = {name: kind for kind, name in PAGES.items() if (home / name).exists()}
    is_own = wanted.name in PAGES.values() and wanted.parent.resolve() == home.resolve()
    if is_own and wanted.name == PAGES[True] and not private:
        raise WadaiError(f"{wanted} is kept for the private page; add --private, or name another.")
    if is_own:
        pages[wanted.name] = private
    else:
        _refuse_to_replace(wanted)

    names, hidden = read(home)
    if pages or is_edited:
        with writing(home, [*pages, FILE] if is_edited else pages) as draft:
            # An update may just have ended.
            result, (names, hidden) = StoredResult(locate(home)), read(home)
            names = {topic: name for topic, name in (names | renamed).items() if name}
            hidden = sorted({*hidden, *to_hide} - to_show)
            write(draft, names, hidden)
            for name, kind in pages.items():
                page = render(result, names=names, hidden=hidden, private=kind)
                (draft / name).write_text(page, "utf-8")
    if not is_own:
        page = render(result, names=names, hidden=hidden, private=private)
        try:
            wanted.parent.mkdir(parents=True, exist_ok=True)
            wanted.write_text(page, "utf-8")
        except OSError as error:
            raise WadaiError(f"Cannot write {wanted} ({error.strerror}); name another.") from None
    return wanted


def _refuse_to_replace(path: Path) -> None:
    if not path.exists():
        return
    with suppress(OSError), path.open("rb") as file:
        if b'<meta name="generator" content="wadai' in file.read(300):
            return
    raise WadaiError(f"{path} exists and is not a report of wadai's; name a new file for the page.")
