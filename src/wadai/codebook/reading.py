"""A codebook from a file, a frame or a dictionary."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

from wadai.codebook.definition import ROLES, Category, Codebook, Terms
from wadai.codebook.sheets import Sheet, read_sheets
from wadai.core.errors import WadaiError
from wadai.read import columns
from wadai.read.options import listed
from wadai.read.sources import Source

CodebookSource: TypeAlias = Source | Mapping[str, Terms] | Codebook

_USUAL_NAMES = {
    "category": "category categories categoryname label topic theme subject name code "
    "カテゴリ カテゴリー カテゴリ名 カテゴリー名 分類 話題 トピック テーマ コード",
    "words": "words seeds seedwords seedterms keywords terms searchterms word seed keyword term "
    "query 単語 キーワード 語 語句 検索語 シード",
    "accepted": "accepted accept acceptedwords 採用 採用語",
    "barred": "barred bar barredwords excluded exclude 除外 除外語",
}
_UNNAMED = re.compile(r"(?:column|unnamed)?\d*")
# A semicolon parts terms too, where the comma is the decimal mark, but not inside a phrase.
_SEMICOLON = re.compile(r'("[^"]*")|[;；]')


def read_codebook(source: CodebookSource, *, exhaustive: bool = False) -> Codebook:
    """Read a table with `category` and `words`, and perhaps `accepted` and `barred`.

    A category's terms may share a cell, or take several cells or rows.
    """
    if isinstance(source, Codebook):
        return replace(source, exhaustive=exhaustive or source.exhaustive)
    if isinstance(source, Mapping):
        categories = (Category.of(str(name), words) for name, words in source.items())
        return Codebook(tuple(categories), exhaustive)
    sheets = read_sheets(source, _score)
    if not sheets:
        raise WadaiError("The codebook is empty; give a table with the columns category and words.")
    usable = [sheet for sheet in sheets if _score(sheet.header) == 2]
    if not usable:
        raise WadaiError(
            f"{sheets[0].name} needs the columns category and words, but has "
            f"{listed(sheets[0].header)}; put those two names in its first row."
        )
    found: dict[str, dict[str, Any]] = {}
    for sheet in usable:
        _add_rows(sheet, found)
    return Codebook(tuple(Category.of(**category) for category in found.values()), exhaustive)


def _score(header: list[str]) -> int:
    return bool(columns.find(header, _USUAL_NAMES["category"])) + ("words" in _roles(header))


def _roles(header: list[str]) -> list[str | None]:
    """Return what each column holds. "Word 2", or one without a name, goes on from the last."""
    roles: list[str | None] = []
    for name in map(columns.plain, header):
        named = (role for role in ROLES if name.rstrip("0123456789") in _USUAL_NAMES[role].split())
        roles.append(roles[-1] if roles and _UNNAMED.fullmatch(name) else next(named, None))
    return roles


def _add_rows(sheet: Sheet, found: dict[str, dict[str, Any]]) -> None:
    named = sheet.header.index(str(columns.find(sheet.header, _USUAL_NAMES["category"])))
    roles, name = _roles(sheet.header), ""
    for number, cells in sheet.rows.items():
        spilled = cells[len(roles) :]
        if any(spilled) and {*roles[roles.index("words") :]} != {"words"}:
            raise WadaiError(
                f"Row {number} of {sheet.name} has more cells than its header; put quotation marks "
                "round each list of words, or save the table from a spreadsheet."
            )
        terms = [
            (role, _SEMICOLON.sub(lambda match: match[1] or ",", cell))
            for role, cell in zip([*roles, *["words"] * len(spilled)], cells, strict=True)
            if role and cell
        ]
        if not (terms or cells[named]) or cells == sheet.header:
            continue  # a remark, or the header again
        name = " ".join(cells[named].split()) or name  # merged cells leave the later rows empty
        if not name:
            raise WadaiError(f"Row {number} of {sheet.name} has words but no category; name it.")
        category = found.setdefault(name.casefold(), {"name": name} | {role: [] for role in ROLES})
        for role, cell in terms:
            category[role].append(cell)
