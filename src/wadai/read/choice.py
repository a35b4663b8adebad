"""Which columns of a table play which role: by their names, and by what their first rows hold."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read import columns, times
from wadai.read.columns import USUAL_NAMES, NoPosts, find_all, plain
from wadai.read.exports import Export
from wadai.read.formats.frames import Table
from wadai.read.ids import ROUNDED_ACCOUNT, STATUS_URL
from wadai.read.options import ReadOptions, listed, suggestion

Roles = dict[str, list[str]]  # a role's later columns stand in where its first is empty or cut

MISSING = ["", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "null", "NULL", "None", "\\N", "-"]
NO = ["false", "f", "no", "n", "0", "0.0", "いいえ", "×"]
_YES = ["true", "t", "yes", "y", "1", "1.0", "はい", "○", "〇"]
_LOOKED_AT = 40  # values of a column, spread over the first rows
_WEAK_TEXTS = "description desc summary subject 説明 概要"  # as often a bio, or a link's
_HOURS, _MINUTES = "hour hours hr hourofday 時", "minute minutes min 分"
_NO_CLOCK = re.compile("duration|length|elapsed|watch|zone|offset|scraped|collected|updated|長さ")
_AUTHOR = re.compile(
    r"(?:post|comment|tweet|message|original)?"
    r"(?:author|user|owner|sender|poster|creator|commenter|influencer|account|profile|from|by|"
    r"(?:posted|created|written)by|channel|page(?=name)|(?=nick|display|login|member))"
    r"(?:meta|profile|info|details|member)?"
    r"(?:(screenname|username|handle|uniqueid|acct|login)|(displayname|nickname|fullname|name|"
    r"title)?|(id))"
)
_OF_OTHERS = re.compile("user|author|owner|account|quote|retweet|repost|repl|parent|mention|media")
_PROSE = re.compile(r"\w\S*\s+\S*[^\W\d]|[\u0e00-\u0e7f\u3040-\u9fff]{4}")
_NO_TEXT = re.compile(r"[\d.,eE+-]+|(?i:true|false)")
# Fields that JSON leaves out where they do not apply, so that its first records may lack them.
_LATE_FIELDS = {
    "visibility": "visibility",
    "protected": "protected|user.protected|author.protected",
}
_LATE_FIELDS |= {"reply_to": "reply_to|in_reply_to_status_id", "repost_of": "repost_of"}


class Sample:
    """A table's first rows as strings, with None for what is missing."""

    def __init__(self, head: pl.DataFrame) -> None:
        self._head, self._cells = head, dict[str, list[str | None]]()
        self.names = [name for name in head.columns if name != "_line"]

    def cells(self, name: str) -> list[str | None]:
        if name not in self._cells:
            values = self._head.get_column(name, default=pl.Series([None] * self._head.height))
            try:
                is_time = isinstance(values.dtype, pl.Datetime)  # one out of range would panic
                values = values.dt.cast_time_unit("us") if is_time else values
                texts = values.cast(pl.String).to_list()
            except pl.exceptions.PolarsError:
                texts = [None] * len(values)
            self._cells[name] = [
                None if not t or t.strip() in MISSING else t.strip() for t in texts
            ]
        return self._cells[name]

    def filled(self, name: str) -> list[str]:
        return [cell for cell in self.cells(name) if cell]

    def some(self, name: str) -> list[str]:
        filled = self.filled(name)
        return filled[:: 1 + len(filled) // _LOOKED_AT]

    def mostly(self, name: str, test: Callable[[str], object]) -> bool:
        values = self.some(name)
        return 2 * sum(bool(test(value)) for value in values) > len(values)

    def time_kind(self, name: str) -> times.Kind | None:
        kinds = Counter(map(times.kind_of, self.some(name)))
        if kinds["time"] and 2 * (kinds["time"] + kinds["date"]) > kinds.total():
            return "time"
        return kinds.most_common(1)[0][0] if kinds else None

    def prose(self, names: Sequence[str]) -> list[tuple[int, str]]:
        """Return the columns of sentences, each after the length of its distinct ones."""
        wordy = [n for n in names if self.mostly(n, _PROSE.search) and not self.time_kind(n)]
        return sorted(((sum(map(len, set(self.filled(n)))), n) for n in wordy), reverse=True)


def choose(
    table: Table, head: pl.DataFrame, export: Export, options: ReadOptions, may_guess: bool
) -> tuple[Roles, list[str]]:
    """Return the roles' columns, and the roles for which only content could tell.

    With `may_guess`, the table is known to be of posts, so its text and time need no usual name.
    """
    sample, given = Sample(head), _given(table, options)
    names = [name for name in table.names if [name] not in given.values()]
    known = _of_export(table, names, export) | given
    usual = {role: find_all(names, usual) for role, usual in USUAL_NAMES.items()}
    for role in ("text", "time"):
        usual[role] = usual[role] or _nested(names, USUAL_NAMES[role])
    if parent := "".join(usual["text"][:1]).rpartition(".")[0]:  # whose other fields are the post's
        inner = {n.removeprefix(f"{parent}."): n for n in names if n.startswith(f"{parent}.")}
        for role, found in usual.items():
            found += [] if found else map(inner.get, find_all(list(inner), USUAL_NAMES[role]))  # type: ignore[arg-type]
    if not isinstance(head.schema.get("".join(usual["tokens"][:1])), pl.List | pl.Array):
        usual["tokens"] = []
    roles = {role: _fullest(sample, _fitting(sample, role, found)) for role, found in usual.items()}
    roles |= {role: usual[role] for role in ("protected", "private", "original")}
    roles["text"] = _texts(sample, usual["text"], find_all(names, _WEAK_TEXTS))
    roles["user"] = _authors(sample, usual["user"], names)
    if table.format == "json":
        for role, fields in _LATE_FIELDS.items():
            roles[role] = roles[role] or [f for f in fields.split("|") if f not in table.names]
    roles |= known
    guessed = _guess(sample, roles, usual, may_guess)
    _check(table, roles, usual, options)
    roles |= _time(table.name, sample, known.get("time"), usual["time"], "time" in given)
    return {role: found for role, found in roles.items() if found}, guessed


def _given(table: Table, options: ReadOptions) -> Roles:
    roles = {}
    for role, name in columns.given(options).items():
        if not (found := name if name in table.names else columns.find(table.names, plain(name))):
            _check_encoding(table, options)
            hint = suggestion(name, table.names)
            raise NoPosts(f"{table.name} has no column {name!r} for --{role}-column; {hint}.")
        roles[role] = [found]
    return roles


def _of_export(table: Table, names: list[str], export: Export) -> Roles:
    roles = {}
    for role, choices in export.columns.items():
        found = find_all(names, " ".join(map(plain, choices.split("|"))))
        if table.format == "json" and role not in ("text", "time"):
            found += [name for name in choices.split("|") if name and name not in table.names]
        if found or not choices:
            roles[role] = found
    return roles


def _nested(names: list[str], usual: str) -> list[str]:
    """Return the fields of the post itself whose last name is a usual one, outermost first."""
    paths = [(name, *name.rpartition(".")[::2]) for name in names if "." in name]
    own = [(name, last) for name, path, last in paths if not _OF_OTHERS.search(path.lower())]
    best = find_all([last for _, last in own], usual)
    found = [name for wanted in dict.fromkeys(best) for name, last in own if last == wanted]
    return sorted(found, key=lambda name: name.count("."))


def _fitting(sample: Sample, role: str, found: list[str]) -> list[str]:
    """Leave out the columns whose content belies their name: `retweet` is a flag or a count."""

    def is_flag(name: str) -> bool:
        return all(value.lower() in NO + _YES for value in sample.filled(name))

    if role == "repost":
        return [name for name in found if plain(name).startswith("is") or is_flag(name)]
    if role == "reposts":
        flags = find_all(found, USUAL_NAMES["repost"])
        return [name for name in found if name not in flags or not is_flag(name)]
    if role == "reply_to":  # which may name accounts instead
        is_id = re.compile(r"^[^@\[{]*\d").match
        return [name for name in found if not sample.filled(name) or sample.mostly(name, is_id)]
    return found


def _fullest(sample: Sample, found: list[str]) -> list[str]:
    """Return the best-named column that is not empty."""
    return [name for name in found if len(found) > 1 and sample.filled(name)][:1] or found[:1]


def _texts(sample: Sample, named: list[str], weak: list[str]) -> list[str]:
    """Return the columns that hold the text, whole or cut, in some rows or in all."""
    if not named:
        return []
    worded = [n for n in named if sample.filled(n) and not sample.mostly(n, _NO_TEXT.fullmatch)]
    found = worded or [name for name in weak if sample.filled(name)] or named[:1]
    first, chosen = sample.cells(found[0]), found[:1]
    is_sparse = 2 * len(sample.filled(found[0])) < len(first)
    for name in dict.fromkeys((*found[1:], *weak)):
        pairs = [(a, b) for a, b in zip(first, sample.cells(name), strict=True) if b]
        both = [(a, b) for a, b in pairs if a]
        is_same = 2 * sum(a[:20].rstrip("….") in b or b[:20].rstrip("….") in a for a, b in both)
        adds = any(len(b.rstrip("….")) > len(a or "") for a, b in pairs)
        if adds and (is_sparse or is_same > len(both) or (not both and name not in weak)):
            chosen.append(name)
    # X fills its full text only where the plain one was cut, which may be far down.
    if plain(named[0]).endswith("fulltext"):
        chosen = [named[0], *find_all(named, "text"), *chosen]
    return list(dict.fromkeys(chosen))


def _authors(sample: Sample, named: list[str], names: list[str]) -> list[str]:
    """Return the best column of authors, and others if it has gaps."""
    forms = {
        name: form for name in names if plain(name) and (form := _AUTHOR.fullmatch(plain(name)))
    }
    alike = sorted(forms, key=lambda name: forms[name].lastindex or 2)
    numbers = [name for name in (*named, *alike) if plain(name).endswith("id")]
    # A name says more than a number, but what a usual name holds is surer than what others do.
    found = [*named, *(name for name in alike if name not in named)]
    found = [name for name in found if sample.filled(name)]
    found.sort(key=lambda n: n in numbers and sample.mostly(n, re.compile(ROUNDED_ACCOUNT).match))
    if found and None in sample.cells(found[0]):
        is_channel = re.compile("channel|page").match  # whose posts others wrote
        return [found[0], *(name for name in found[1:3] if not is_channel(plain(name)))]
    return found[:1] or named[:1]


def _guess(sample: Sample, roles: Roles, usual: Roles, may_guess: bool) -> list[str]:
    """Give each role that names left open the one column whose content fits it."""

    def fitting(pattern: str) -> list[str]:
        return [name for name in free if sample.mostly(name, re.compile(pattern).fullmatch)]

    taken = {name for found in (*roles.values(), *usual.values()) for name in found}
    free, found = [name for name in sample.names if name not in taken], Roles()
    unnamed = all(re.fullmatch(r"column \d+", name) for name in sample.names)
    if not roles["user"]:
        handles = fitting(r"[@＠][\w.@-]+")
        found["user"] = [name for name in handles if not re.search("ment|repl|to$", plain(name))]
    if (may_guess or unnamed) and not roles["time"]:
        numbers = fitting(r"[\d.,eE+]+")
        dated = [n for n in free if n not in numbers and sample.time_kind(n) in ("date", "time")]
        found["time"] = usual["time"] = dated or fitting(r"1\d{9}(\d{3}|\.\d+)?")
    if (may_guess or unnamed) and not roles["text"] and not roles["tokens"]:
        prose = sample.prose(free)
        found["text"] = [name for size, name in prose if 2 * size > prose[0][0]]
    if unnamed:
        found["url"], found["id"] = fitting(STATUS_URL + ".*"), fitting(r"\d{17,19}")
        handles = [n for n in fitting(r"(?a)(?=.*[^\W\d])[\w.-]{3,30}") if not sample.time_kind(n)]
        found["user"] = found.get("user") or handles
    guessed = [role for role, names in found.items() if len(names) == 1 and not roles[role]]
    roles |= {role: found[role] for role in guessed}
    return guessed


def _check(table: Table, roles: Roles, usual: Roles, options: ReadOptions) -> None:
    for role, found in (("text", roles["text"] + roles["tokens"]), ("time", roles["time"])):
        if not found:
            _check_encoding(table, options)
            raise NoPosts(
                f"{table.name} has no column known as the {role}; "
                f"name one of {listed(usual[role] or table.names)} with --{role}-column."
            )


def _check_encoding(table: Table, options: ReadOptions) -> None:
    encoding = options.get("encoding")
    if encoding and re.search("[\ufffd\x80-\x9f]", "".join(table.names)):
        raise NoPosts(f"{table.name} is not {encoding}; name its encoding with --encoding.")


def _time(
    table: str, sample: Sample, known: list[str] | None, named: list[str], is_given: bool
) -> Roles:
    """Return the column of times, or else that of dates with those of its clock."""
    found = known or named
    if timed := next((name for name in found if sample.time_kind(name) == "time"), None):
        return {"time": [timed]}
    clocks = [name for name in (*found, *named) if sample.time_kind(name) == "clock"]
    dates = [name for name in found if sample.time_kind(name) == "date"]
    if not dates and found[0] in clocks:
        dates = [name for name in named if sample.time_kind(name) in ("date", "time")]
    if not dates:
        return {"time": found[:1]}
    others = [n for n in sample.names if n not in dates and not _NO_CLOCK.search(plain(n))]
    clocks += [name for name in others if sample.mostly(name, re.compile(times.CLOCK_ALONE).match)]
    is_hour = re.compile(r"([01]?\d|2[0-4])(\.0)?").fullmatch
    by_name = [name for name in find_all(others, f"{_HOURS} time 時刻 時間") if sample.filled(name)]
    hours = [name for name in by_name if all(map(is_hour, sample.filled(name)))]
    if by_name and not (clocks or hours or is_given):
        raise WadaiError(
            f"{table} has only dates in {dates[0]!r}, and {by_name[0]!r} holds "
            f"{sample.filled(by_name[0])[0][:20]!r}, which is no clock time; write it as 08:10, "
            f"or give --time-column {dates[0]!r} to read the dates alone."
        )
    minutes = find_all(others, _MINUTES)[:1] if hours and not clocks else []
    return {"time": dates[:1], "clock": (clocks or hours)[:1], "minute": minutes}
