"""Time zones as cells and headers name them."""

import re
import unicodedata
from datetime import datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo

from wadai.core.errors import WadaiError
from wadai.read.options import check_zone

# Hours ahead of UTC.
_ABBREVIATIONS = {"z": 0.0, "utc": 0, "gmt": 0, "jst": 9, "kst": 9, "hkt": 8, "sgt": 8, "wib": 7}
_ABBREVIATIONS |= {"wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3}
_ABBREVIATIONS |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ABBREVIATIONS |= {"akst": -9, "akdt": -8, "hst": -10, "brt": -3, "sast": 2, "nzst": 12, "nzdt": 13}
_ABBREVIATIONS |= {"awst": 8, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11}
# Each of these names several zones, so the user's own must settle it. With the likeliest.
AMBIGUOUS = {"bst": "Europe/London", "ist": "Asia/Kolkata", "cst": "America/Chicago"}
AMBIGUOUS |= {"ast": "America/Halifax", "gst": "Asia/Dubai"}
_REGIONS = {
    r"日本時間|\bjapan( standard)? time": "Asia/Tokyo",
    r"\(et\)|\beastern\b": "America/New_York",
    r"\(ct\)|\bcentral( standard)?( time|\))": "America/Chicago",
    r"\(mt\)|\bmountain\b": "America/Denver",
    r"\(pt\)|\bpacific\b": "America/Los_Angeles",
}
NAMES = "|".join(name for name in (*_ABBREVIATIONS, *AMBIGUOUS) if name != "z")
OFFSET = re.compile(r"([+-])(\d\d?)(?::?(\d\d))?")


@cache
def _own(zone: str) -> dict[str, int]:
    if OFFSET.fullmatch(zone):
        return {}
    days = [datetime(year, month, 1) for year in (2010, 2024) for month in (1, 7)]
    local = [day.replace(tzinfo=ZoneInfo(zone)) for day in days]
    minutes = {
        str(t.tzname()): (t.utcoffset() or timedelta()) // timedelta(minutes=1) for t in local
    }
    return {name.lower(): offset for name, offset in minutes.items() if name.isalpha()}


@cache
def abbreviations(zone: str) -> dict[str, int]:
    """Return the minutes ahead of UTC that each abbreviation means to someone in `zone`."""
    return {name: round(60 * hours) for name, hours in _ABBREVIATIONS.items()} | _own(zone)


def minutes_of(offset: re.Match[str]) -> int:
    return int(offset[1] + "1") * (60 * int(offset[2]) + int(offset[3] or 0))


def as_offset(minutes: int) -> str:
    return "{}{:02}:{:02}".format("-" if minutes < 0 else "+", *divmod(abs(minutes), 60))


def check_settled(table: str, name: str, tz: str) -> None:
    if name in AMBIGUOUS and name not in _own(tz):
        raise WadaiError(
            f"{table} has times in {name.upper()}, which names several zones; "
            f"say which with --tz, such as --tz {AMBIGUOUS[name]}."
        )


def of_header(table: str, header: str, tz: str) -> str | None:
    """Return the zone, or the offset, that a header such as "Date (EST)" gives its column."""
    header = unicodedata.normalize("NFKC", header).lower().replace("\u2212", "-")
    if found := re.search(
        r"\b(africa|america|asia|atlantic|australia|europe|pacific)/[\w/]+", header
    ):
        return check_zone(found[0])
    if found := re.search(rf"(?:utc|gmt|\() ?{OFFSET.pattern}", header):
        return as_offset(minutes_of(found))
    if found := re.search(rf"(?<![a-z])({NAMES})[)\]]?$", header):
        check_settled(table, name := found[1], tz)
        # One header serves all seasons, so the user's own abbreviation stands for their zone.
        is_own = name in _own(tz) and name != "gmt"
        return tz if is_own else as_offset(abbreviations(tz)[name])
    return next((zone for words, zone in _REGIONS.items() if re.search(words, header)), None)
