"""Times in any usual spelling to UTC: the common ones in bulk, the others one by one."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Literal

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read import zones
from wadai.read.options import DATE_ORDERS

TIME = pl.Datetime("us", "UTC")
ID_EPOCH_MS = 1288834974657  # X's ids count milliseconds from here, above their 22 lowest bits
CLOCK_ALONE = r"^(?:1899-12-3[01] )?((?:午[前後] ?)?\d\d?(?::\d|時| ?[aApP]\.?[mM]\b)[^/年]{0,24})$"
Kind = Literal["date", "time", "clock"]
_EXCEL_EPOCH = datetime(1899, 12, 30)
_NAIVE = pl.Datetime("us")
_EARLIEST, _LATEST = datetime(1900, 1, 2, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)

# Each spelling that is read in bulk, by its shape.
_BULK = {
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)": "%Y-%m-%dT%H:%M:%S%.f%#z",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)": "%Y-%m-%d %H:%M:%S%.f%#z",
    r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?": "%Y-%m-%dT%H:%M:%S%.f",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?": "%Y-%m-%d %H:%M:%S%.f",
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [A-Z]{3,4}": "%Y-%m-%d %H:%M:%S %#z",
    r"\d\d-[A-Z][a-z]{2}-\d{4} \d\d:\d\d[AP]M": "%d-%b-%Y %I:%M%p",
    r"\d\d/\d\d/\d\d \d\d:\d\d:\d\d": "{short} %H:%M:%S",
    r"\d{8} \d{6}": "%Y%m%d %H%M%S",
    r"\d{4}-\d\d-\d\d \d\d?:\d\d": "%Y-%m-%d %H:%M",
    r"\d{4}-\d\d-\d\d": "%Y-%m-%d",
    r"\d{4}/\d\d?/\d\d? \d\d?:\d\d:\d\d": "%Y/%m/%d %H:%M:%S",
    r"\d{4}/\d\d?/\d\d? \d\d?:\d\d": "%Y/%m/%d %H:%M",
    r"\d{4}年\d\d?月\d\d?日 \d\d?:\d\d": "%Y年%m月%d日 %H:%M",
    r"\d\d?/\d\d?/\d{4} \d\d?:\d\d": "{order}/%Y %H:%M",
    r"\d\d?/\d\d?/\d{4} \d\d?:\d\d:\d\d": "{order}/%Y %H:%M:%S",
    r"\d\d?/\d\d?/\d{4} \d\d?:\d\d:\d\d [AP]M": "{order}/%Y %I:%M:%S %p",
    r"\w{3} \w{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}": "%a %b %d %H:%M:%S %z %Y",
}
_ORDERED: dict[str | None, dict[str, str]] = {
    "dmy": {"order": "%d/%m", "short": "%d/%m/%y"},
    "mdy": {"order": "%m/%d", "short": "%m/%d/%y"},
    "ymd": {"short": "%y/%m/%d"},
}
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAY = r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|\([月火水木金土日]\)|[月火水木金土日]曜日?"
_CLOCK = re.compile(
    r"(?:t|\bat |(午前|午後) ?)?(?<!\d)(\d\d?)(?:[:時](\d\d?)分?(?::?(\d\d?)([.,]\d+)?秒?)?|時"
    r"|(?= ?[ap]m\b)) ?(?:([ap])\.?m\b\.?)? ?\(?([a-z]{3,4}(?![a-z])|z)?"
    r" ?(?:([+-])(\d\d?)(?::?(\d\d))?(?![\d/-]))?\)?(?: ?\[.*\]| \(.*\)| [a-z]{3,4}$)?"
)
_COMPACT = re.compile(r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:[t _]?(\d\d)(\d\d)(\d\d)?)?(?=$|z|[ +-])")
_ERAS = {"令和": 2018, "r": 2018, "平成": 1988, "h": 1988}
_YEAR_NOT_FIRST = r"(?:^|[\s,'])(\d\d?[/.-]\d\d?[/.-](?:\d{4}|\d\d))(?:\D|$)"


def to_utc(values: pl.Series, zone: str, order: str | None = None) -> pl.Series:
    """Return each string or datetime as a UTC time, or null if it is no possible time.

    `zone`, a name or an offset, is that of times without one. `order` is that of dates such as
    01/02/2024.
    """
    times = _parsed(values, zone, order) if values.dtype == pl.String else _localised(values, zone)
    return times.to_frame("t").select(
        pl.when(pl.col("t").is_between(_EARLIEST, _LATEST)).then("t")
    )["t"]


def _parsed(texts: pl.Series, zone: str, order: str | None) -> pl.Series:
    times = pl.Series([None], dtype=TIME).new_from_index(0, len(texts))
    left = texts
    # The first value that is left names the next spelling to try, until one gains nothing.
    while (first := left.drop_nulls().first()) is not None:
        shape = next((shape for shape in _BULK if re.fullmatch(shape, str(first), re.A)), None)
        spelling = _BULK.get(shape or "", "{}")
        for key, fields in _ORDERED.get(order, {}).items():
            spelling = spelling.replace(f"{{{key}}}", fields)
        if "{" not in spelling:
            fitting = _only(left, left.str.contains(f"^{shape}$"))
            if spelling.endswith(" %#z"):
                known = zones.abbreviations(zone).items()
                offsets = {f" {name.upper()}": f" {zones.as_offset(m)}" for name, m in known}
                fitting = fitting.str.replace_many(offsets)
            found = fitting.str.to_datetime(spelling, time_unit="us", strict=False, cache=False)
        elif re.fullmatch(r"1\d{9}(\d{3})*(\.\d+)?|\d(\.\d+)?[eE]\+?\d+", str(first), re.A):
            found = _epoch(left)
        else:
            break
        if found.count() == 0:
            break
        times = times.fill_null(_localised(found, zone))
        left = _only(left, found.is_null())
    if left.count():
        distinct = left.drop_nulls().unique()
        read = [_spelled(text, order, zone) for text in distinct]
        clock = pl.Series([time and time[0] for time in read], dtype=_NAIVE)
        zoned = pl.Series([bool(time and time[1]) for time in read])
        found = _localised(clock, "UTC").zip_with(zoned, _localised(clock, zone))
        found = found.fill_null(_epoch(distinct))
        times = times.fill_null(left.replace_strict(distinct, found, default=None))
    return times


def _only(values: pl.Series, wanted: pl.Series) -> pl.Series:
    return pl.select(pl.when(wanted).then(values)).to_series()


def _localised(times: pl.Series, zone: str) -> pl.Series:
    times = times.dt.cast_time_unit("us")
    if not getattr(times.dtype, "time_zone", None):
        if offset := zones.OFFSET.fullmatch(zone):
            return (times - timedelta(minutes=zones.minutes_of(offset))).dt.replace_time_zone("UTC")
        hour = timedelta(hours=1)

        def placed(clock: pl.Series) -> pl.Series:
            return clock.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")

        local = placed(times)
        # The hour that summer time skips is read by the clock before the change.
        times = local if local.count() == times.count() else local.fill_null(placed(times + hour))
    return times.dt.convert_time_zone("UTC")


def _epoch(texts: pl.Series) -> pl.Series:
    """Read seconds to nanoseconds since 1970. From 1973 on, the size tells the unit."""
    text = pl.col("t").str.strip_chars()
    whole, number = text.cast(pl.Int64, strict=False), text.cast(pl.Float64, strict=False)
    # Excel's 1.72E+12 is months wide; 20240706081000 is a date.
    usable = (number >= 1e8) & ~text.str.contains(r"^\d(\.\d{0,5})?E|^(19|20)\d{10}(\d\d)?$")
    scale = pl.when(number < 1e11).then(1e6).when(number < 1e14).then(1e3).otherwise(1.0)
    scaled = (number * pl.when(number < 1e17).then(scale).otherwise(1e-3)).round()
    exact = pl.when(number >= 1e17).then(whole // 1000)
    micro = pl.coalesce(exact, scaled.cast(pl.Int64, strict=False))
    return texts.to_frame("t").select(pl.when(usable).then(micro).cast(TIME)).to_series()


def kind_of(text: str) -> Kind | None:
    """Say whether a cell is a day alone, a day with its time, or a clock time alone."""
    if re.match(CLOCK_ALONE, text):
        return "clock"
    text = re.sub(rf"(?i) ({zones.NAMES})$|(?<=:\d\d)(\.0+)?(Z|[+-]\d\d:?\d\d)$", "", text[:101])
    if found := next(filter(None, (_spelled(text, order) for order in DATE_ORDERS)), None):
        return "time" if found[0].time() != datetime.min.time() else "date"
    return "time" if re.fullmatch(r"\d{9,19}(\.\d+)?|\d\.\d{6,}[eE]\+?\d+", text) else None


def readings(text: str) -> list[datetime]:
    """Return what a time without a zone may be, in any order of day, month and year."""
    found = (_spelled(text, order) for order in DATE_ORDERS)
    return [time for time, is_zoned in filter(None, found) if not is_zoned]


def _spelled(text: str, order: str | None, zone: str = "UTC") -> tuple[datetime, bool] | None:
    """Return a time and whether it had a zone, in which case it is now in UTC."""
    if len(text) > 100:
        return None
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split()).strip("'")
    if re.fullmatch(r"[2-7]\d{4}([.,]\d+)?", text):  # Excel counts days
        elapsed = round(float(text.replace(",", ".")) * 86400)
        return _EXCEL_EPOCH + timedelta(seconds=elapsed), False
    if day := re.match(r"([2-7]\d{4}) (?=\d\d?:)", text):  # and may have the clock beside them
        text = f"{_EXCEL_EPOCH + timedelta(int(day[1])):%Y-%m-%d} {text[day.end() :]}"
    text = _COMPACT.sub(lambda m: "{}-{}-{} {}:{}:{}".format(*m.groups("00")), text)
    text = re.sub(r" 00:00:00 (?=\d+:)", " ", text)  # a date cell, then a clock cell
    try:
        if not (clock := _CLOCK.search(text)):
            return _date(text, order), False
        half, hour, minute, second, fraction, meridiem, name, sign, hours, minutes = clock.groups()
        rest = text[: clock.start()] + " " + text[clock.end() :]
        if name and name not in zones.abbreviations(zone):
            rest, name = f"{rest} {name * (not sign)}", None
        hour = int(hour)
        if half or meridiem:
            hour = hour % 12 + 12 * ((half or meridiem) in ("午後", "p"))
        if hour > 24 or int(minute or 0) > 59 or int(second or 0) > 60 or int(hours or 0) > 14:
            return None
        offset = zones.abbreviations(zone)[name or "z"]
        if sign:
            offset = int(sign + "1") * (60 * int(hours) + int(minutes or 0))
        seconds = float((second or "0") + (fraction or "").replace(",", "."))
        since = timedelta(hours=hour, minutes=int(minute or 0) - offset, seconds=seconds)
        return _date(rest, order) + since, bool(name or sign)
    except (ValueError, OverflowError):
        return None


@lru_cache(4096)
def _date(text: str, order: str | None) -> datetime:
    """Return the day that a text names, or raise ValueError."""
    text = re.sub(_WEEKDAY + r"|(?<=\d)(st|nd|rd|th)\b|\bof\b", "", text).replace("元年", "1年")
    parts = re.findall(r"\d+|[^\W\d年月日]+", text)
    if parts and parts[0] in _ERAS and len(parts) == 4:
        parts = [str(_ERAS[parts[0]] + int(parts[1])), *parts[2:]]
    first, second, _ = parts
    words = [part for part in parts if not part.isdigit()]
    if (len(first) == 4 and first.isdigit()) or "年" in text:
        order = "ymd"
    elif words:
        order = "mdy" if words == [first] else "dmy"
    elif order is None and int(first) == int(second):
        order = "dmy"
    fields = dict(zip(order or "", parts, strict=True))
    year, month = fields["y"], fields["m"]
    if not month.isdigit():
        names = [name.startswith(month) and len(month) > 2 for name in _MONTHS.split()]
        month = str(names.index(True) + 1)
    if len(year) not in (2, 4):
        raise ValueError(year)
    century = 0 if len(year) == 4 else 2000 if int(year) < 70 else 1900
    return datetime(century + int(year), int(month), int(fields["d"]))


def unordered_dates(values: pl.Series) -> set[str]:
    """Return the dates that do not begin with a full year."""
    if values.dtype != pl.String:
        return set()
    dates = values.unique().str.normalize("NFKC").str.extract(_YEAR_NOT_FIRST)
    return set(dates.drop_nulls().unique())


def date_order(name: str, pieces: Iterable[pl.Series]) -> str:
    """Return the only order in which a column's dates are dates, reading no more than it takes."""
    dates: set[str] = set()
    for values in pieces:
        dates |= unordered_dates(values)
        ordered = sorted(dates)
        readings = {order: [_spelled(date, order) for date in ordered] for order in DATE_ORDERS}
        valid = {order: sum(map(bool, days)) for order, days in readings.items()}
        best = [order for order in DATE_ORDERS if valid[order] == max(valid.values())]
        if len(best) == 1:
            break
    # A date that only a losing order can read means that the column mixes orders.
    for number, date in enumerate(ordered):
        days = [readings[order][number] for order in best]
        if len(set(days)) > 1 or (not days[0] and any(r[number] for r in readings.values())):
            choices = " or ".join(f"--date-order {o}" for o in (best if best[1:] else DATE_ORDERS))
            raise WadaiError(
                f"{name} has dates such as {date} in which day and month could be swapped; "
                f"give {choices}."
            )
    return best[0]
