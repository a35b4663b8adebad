"""The settings of reading, and their checks."""

import difflib
import zoneinfo
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache
from typing import Any, TypedDict, cast

from wadai.core.errors import WadaiError
from wadai.read.language_names import language_code

DATE_ORDERS = ("dmy", "mdy", "ymd")


class ReadOptions(TypedDict, total=False):
    """How to read posts and which to keep; docs/inputs.md explains each."""

    tz: str
    format: str | None
    encoding: str | None
    date_order: str | None
    text_column: str | None
    time_column: str | None
    id_column: str | None
    user_column: str | None
    bio_column: str | None
    hashtags_column: str | None
    repost_column: str | None
    lang_column: str | None
    url_column: str | None
    since: str | date | None
    until: str | date | None
    lang: str | Sequence[str] | None
    query: str | None
    no_reposts: bool


def normalise_options(options: ReadOptions) -> ReadOptions:
    """Return the options that are set, checked, as values that JSON can hold."""
    for name in options.keys() - ReadOptions.__annotations__.keys():
        hint = suggestion(name, ReadOptions.__annotations__)
        raise WadaiError(f"There is no reading option {name!r}; {hint}.")
    given: dict[str, Any] = {name: value for name, value in options.items() if value}
    given["tz"] = check_zone(given.get("tz", "UTC"))
    for name in given.keys() & {"since", "until"}:
        given[name] = str(given[name])
    if lang := given.get("lang"):
        codes = (lang if isinstance(lang, str) else ",".join(lang)).replace(",", " ").split()
        codes = list(map(language_code, codes))
        given["lang"] = sorted({code.lower().replace("_", "-").split("-")[0] for code in codes})
    if given.get("date_order", "ymd") not in DATE_ORDERS:
        raise WadaiError(f"--date-order cannot be {given['date_order']!r}; give dmy, mdy or ymd.")
    try:
        "".encode(given.get("encoding", "utf-8"))
    except (LookupError, UnicodeError):
        raise WadaiError(
            f"There is no encoding {given['encoding']!r}; give one such as utf-8, cp932 or utf-16."
        ) from None
    return cast(ReadOptions, given)


def check_zone(tz: str) -> str:
    """Return the zone's IANA name, or raise an error that suggests the nearest."""
    tz = str(tz)
    if tz == "UTC":
        return tz
    names = {zone.lower(): zone for zone in _zones()}
    if tz.lower() in names:
        return names[tz.lower()]
    names |= {zone.rpartition("/")[2]: name for zone, name in names.items()}
    names |= {"jst": "Asia/Tokyo", "edt": "America/New_York", "pst": "America/Los_Angeles"}
    near = difflib.get_close_matches(tz.lower(), names, n=1, cutoff=0.7)
    hint = f"did you mean {names[near[0]]}?" if near else "give a name such as Asia/Tokyo or UTC."
    raise WadaiError(f"There is no time zone {tz!r}; {hint}")


@cache
def _zones() -> list[str]:
    return sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Name the choice that `word` is a slip for, or else all of them."""
    choices = list(choices)
    near = difflib.get_close_matches(word, choices, n=1)
    return f"the nearest is {near[0]!r}" if near else f"choose from {listed(choices)}"


def listed(names: Sequence[str], most: int = 20) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:most])
    return (shown or "its columns") + (
        f" and {len(names) - most:,} more" if len(names) > most else ""
    )
