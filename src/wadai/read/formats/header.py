"""Where a table's header is, if it has one."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from wadai.read import times
from wadai.read.exports import TWILOG
from wadai.read.ids import STATUS_URL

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
    names = _names_for(best.cells)
    if any(names) or _is_data(best.cells):
        return Header((0, best.rating[1]), names, best.rows_above - 1)
    return best


def _is_data(row: list[str]) -> bool:
    cells = (cell.strip() for cell in row if len(cell) > 7)  # shorter numbers may be names
    return any(times.kind_of(cell) in ("date", "time") for cell in cells)


def _names_for(row: list[str]) -> list[str]:
    """Return the names of a file that has no header, if its first row shows it to be Twilog's."""
    if len(row) > 2 and not any(row[3:]) and re.fullmatch(r"\d{6} \d{6}", row[1]):
        return [TWILOG[0], *TWILOG[2:4], *row[3:]]  # the older form
    if len(row) in (4, 5) and (link := re.match(STATUS_URL, row[1])):
        # Twilog's clock is Japan's. Ids from before November 2010 hold no time to check it by.
        number = int(link[2][:19])
        in_japan = datetime(1970, 1, 1, 9) + timedelta(
            milliseconds=(number >> 22) + times.ID_EPOCH_MS
        )
        gaps = [abs(written - in_japan) for written in times.readings(row[2])]
        if gaps and (number < 2**40 or min(gaps) < timedelta(minutes=30)):
            return TWILOG[: len(row)]
    return [""] * len(row)
