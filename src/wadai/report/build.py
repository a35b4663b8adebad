"""Writing a folder's pages, with the topic names and hidden topics that are kept beside them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path

from wadai.core.errors import WadaiError
from wadai.report.language import choose_language
from wadai.report.page import is_private, render
from wadai.report.view import check_topics
from wadai.store.contents import StoredResult, locate
from wadai.store.edits import FILE, Edits
from wadai.store.ownership import is_report, page_names, writing_result

PAGES = {False: "report.html", True: "report-private.html"}  # by whether the page is private


def own_pages(folder: Path) -> dict[str, bool]:
    """Return the names of a result's pages, and whether each is private."""
    return {PAGES[False]: False} | {name: is_private(folder / name) for name in page_names(folder)}


def write_pages(folder: Path, target: Path, edits: Edits, pages: Mapping[str, bool]) -> None:
    """Write pages of the result in `folder` into `target`, by name and whether each is private."""
    result = StoredResult(folder)
    for private in set(pages.values()):
        page = render(result, edits, private=private)
        for name in (name for name in pages if pages[name] == private):
            (target / name).write_bytes(page)


def build_report(
    folder: str | PathLike[str],
    *,
    rename: Mapping[int, str] | None = None,
    hide: Iterable[int] = (),
    show: Iterable[int] = (),
    private: bool = False,
    language: str | None = None,
    output: str | PathLike[str] | None = None,
) -> Path:
    """Build a result folder's page again, and return where it is.

    Parameters
    ----------
    folder : A folder that `wadai.analyze` wrote.
    rename : New names by topic number; an empty name gives a topic its own label back.
    hide, show : Topics to leave out with their bursts, and hidden ones to bring back.
    private : Whether to leave out post texts, account names, links and file names.
    language : "en" or "ja"; by default the one that the folder has, or else the locale's.
    output : The file to write; by default report.html or report-private.html in `folder`.

    Names and hidden topics are kept in the folder, and hold for all its pages and later updates.
    Every page in the folder is built again, and one that is private stays so.
    """
    result = StoredResult(locate(folder))
    home, wanted = result.folder, Path(output or Path(folder, PAGES[private])).expanduser()
    renamed = {int(topic): name.strip() for topic, name in (rename or {}).items()}
    to_hide, to_show = {*map(int, hide)}, {*map(int, show)}
    check_topics(result, to_show - Edits.read(home).hidden)
    language = language and choose_language(language)
    is_own = wanted.parent.resolve() == home.resolve()
    if output:
        _check_output(wanted, private=private)

    if is_own or renamed or to_hide or to_show:
        names = sorted({*own_pages(home), *[wanted.name] * is_own})
        with writing_result(home, only=[*names, FILE]) as draft:
            saved = Edits.read(home)  # an update may just have ended
            named = {topic: name for topic, name in (saved.names | renamed).items() if name}
            edits = replace(saved, names=named, hidden=(saved.hidden | to_hide) - to_show)
            if is_own and language:
                edits = replace(edits, language=language)
            edits.write(draft)
            pages = dict.fromkeys(names, False) | own_pages(home)
            if is_own:
                pages[wanted.name] |= private
            write_pages(home, draft, edits, pages)
    if not is_own:
        edits = Edits.read(home)
        page = render(result, replace(edits, language=language or edits.language), private=private)
        try:
            wanted.parent.mkdir(parents=True, exist_ok=True)
            wanted.write_bytes(page)
        except OSError as error:
            raise WadaiError(f"Cannot write {wanted} ({error.strerror}); name another.") from None
    return wanted


def _check_output(path: Path, *, private: bool) -> None:
    if path.exists() and not is_report(path):
        raise WadaiError(
            f"{path} exists and is not a report of wadai's; name a new file for the page."
        )
    if not private and (path.name == PAGES[True] or (path.exists() and is_private(path))):
        raise WadaiError(f"{path} is kept for a private page; add --private, or name another.")
