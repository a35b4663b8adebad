"""Where a table's header is, if it has one."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import NamedTuple

from wadai.read import exports, times

Score = Callable[[list[str]], int]  # rates a row as the header; 2 is the most
HEADER_ROWS = 50  # a title may lie above the header


class Header(NamedTuple):
    rating: tuple[int, int]  # its score, then its filled cells
    cells: list[str]
    rows_above: int  # the data


def find_header(rows: Iterable[list[str]], score: Score) -> Header:
    """Return the row with the best score, or else the first that is about as wide as any."""
    rated = []
    for number, row in enumerate(islice(rows, HEADER_ROWS), 1):
        rated.append(Header((score(row), sum(bool(cell.strip()) for cell in row)), row, number))
        if rated[-1].rating[0] == 2:
            return rated[-1]
    best = max(rated, key=lambda header: header.rating[0], default=Header((0, 0), [], 0))
    if not rated or (best.rating[0] and not _is_data(best.cells)):
        return best
    widest = max(header.rating[1] for header in rated)
    best = next(header for header in rated if 3 * header.rating[1] >= 2 * widest)
    if _is_data(best.cells):
        return Header((0, best.rating[1]), exports.names_for(best.cells), best.rows_above - 1)
    return best


def _is_data(row: list[str]) -> bool:
    cells = (cell.strip() for cell in row if len(cell) > 7)  # shorter numbers may be names
    return any(times.kind_of(cell) in ("date", "time") for cell in cells)
