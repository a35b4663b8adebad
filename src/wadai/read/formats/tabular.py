"""Posts from any table: cells as people and spreadsheets write them, to raw posts."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read import columns, exports, hashtags, times, zones
from wadai.read.batch import COUNTS, LINKS, RAW_SCHEMA, Batch
from wadai.read.choice import MISSING, NO, Sample, choose
from wadai.read.counts import to_counts
from wadai.read.formats.frames import Table
from wadai.read.ids import are_numbers, with_sound_ids
from wadai.read.language_names import language_code
from wadai.read.log import NOT_A_POST, PRIVATE
from wadai.read.markup import without_markup
from wadai.read.options import ReadOptions, listed
from wadai.read.posts import FINISHED

_NO_USER = ["", "#N/A", "\\N", "NULL", "[deleted]"]  # a name may be Nan; the last is Reddit's
# Any other word may be a limited audience. A number is some other measure of visibility.
_PUBLIC = (
    r"(?i)^(public|unlisted|home|everyone|open|visible|true|restricted|archived|user|[\d.,%]+|"
    r"公開|全体公開|一般公開|未収載|ホーム|パブリック)$"
)
_REPOST_KINDS = r"(?i)^(twitter_|x_)?(retweet|repost|reblog|rt|リツイート|リポスト)$"
_NOTICE_KINDS = ["service", "system"]
_CUT_END = r"\s*(…|\.\.\.)\s*(https://t\.co/\w+)?$"
_TEXTS = ("text", "heading", "original")
_WORDS = pl.List(pl.String)
_FEWEST_JUDGED = 10  # rows; fewer may all be pictures by chance


class TableReader:
    def __init__(
        self, table: Table, options: ReadOptions, notes: list[str], may_guess: bool = False
    ) -> None:
        self.table, self.name, self.effort = table, table.name, table.effort
        self._tool = exports.recognise(table.names, options)
        self.format = table.format if self._tool == exports.ANY_TABLE else self._tool
        head, export = table.head() if table.names else pl.DataFrame(), self._export
        self._roles, guessed = choose(table, head, export, options, may_guess)
        self.columns = {role: c[0] for role, c in self._roles.items() if c[0] in table.names}
        if guessed:
            taken = ", ".join(f"{self.columns[role]!r} as the {role}" for role in guessed)
            notes.append(f"{self.name}: by what they hold, read {taken}.")
        self._tz, self.checks_texts = options["tz"], "text_column" not in options
        headers = (self.columns.get(role, "") for role in ("clock", "time"))
        named = (zones.of_header(self.name, header, self._tz) for header in headers)
        self.zone: str = next(filter(None, named), None) or export.zone or self._tz
        self._links_name_posts = True
        cells = self._cells(head)
        if self.format != FINISHED and "id_column" not in options:
            self._settle_ids(cells, notes)
        self.date_order = options.get("date_order")
        if not self.date_order and times.unordered_dates(cells["time"]):
            later = (self._load(piece, Batch())["time"] for piece in self.pieces())
            self.date_order = times.date_order(self.name, chain([cells["time"]], later))

    @property
    def _export(self) -> exports.Export:
        return exports.EXPORTS[self._tool]  # looked up, since its functions cannot be pickled

    def pieces(self) -> Iterator[Any]:
        return self.table.pieces()

    def read(self, piece: Any, batch: Batch) -> pl.DataFrame:
        rows = self._public(self._posts(self._load(piece, batch), batch), batch)
        rows = rows.with_columns(self._hashtags(rows["hashtags"]), escaped=True, replaces=False)
        if self.format != FINISHED:
            rows = with_sound_ids(rows, self._links_name_posts, batch)
            texts, decoded = without_markup(rows["text"], self._export.html)
            rows = rows.with_columns(text=texts, escaped=~decoded)
            linked = rows["url"].str.contains(hashtags.SITES).fill_null(False)
            rows = hashtags.with_adjoining(rows, linked | (self._export.tags == "adjoining"))
            if labels := rows["lang"].drop_nulls().unique().to_list():
                codes = {label: language_code(label) for label in labels}
                rows = rows.with_columns(pl.col("lang").replace(codes))
            self._check_texts(piece, rows)
        if remark := self._export.remark:
            batch.remarks[remark] += rows.height
        rows = rows.select(
            *("id", "time", "user", "text", "hashtags", "bio", "lang", "url", *LINKS),
            *(to_counts(rows[role]).alias(role) for role in COUNTS),
            *["tokens"] * ("tokens" in rows.columns),
            *("escaped", "replaces"),
            is_repost=self._is_repost(),
            line="_line",
        )
        return batch.point_out_untimed(rows)

    def _posts(self, rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
        """Leave out empty rows, repeated headers and notices."""
        content = [pl.col(role).is_not_null() for role in ("time", "id", "user")]
        if rows["time"].has_nulls():
            rows = rows.filter(pl.any_horizontal(*content, pl.col("text").str.contains(r"\S")))
        if rows.schema["time"] == pl.String:
            is_header = pl.col("time").str.strip_chars('\ufeff"').eq_missing(self.columns["time"])
            rows = batch.keep(rows, ~is_header, "repeated headers")
            names = rows["time"].str.tail(3).unique().str.to_lowercase()
            for name in zones.AMBIGUOUS.keys() & set(names.filter(names.str.ends_with("st"))):
                if rows["time"].str.contains(rf"(?i)[\dm] {name}$").any():
                    zones.check_settled(self.name, name, self.zone)
        for reason in rows["skip"].drop_nulls().unique(maintain_order=True):
            rows = batch.keep(rows, pl.col("skip").ne_missing(reason), reason)
        if rows["kind"].count():
            is_notice = pl.col("kind").is_in(_NOTICE_KINDS).fill_null(False)
            rows = batch.keep(rows, ~is_notice, NOT_A_POST)
        return rows

    def _public(self, rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
        if not any(rows[role].count() for role in ("visibility", "protected", "private")):
            return rows
        for user in rows.filter(_yes("protected"))["user"].drop_nulls().unique():
            batch.close(user.lstrip("@＠"))
        is_public = pl.col("visibility").str.contains(_PUBLIC).fill_null(True)
        return batch.keep(rows, is_public & ~_yes("protected") & ~_yes("private"), PRIVATE)

    def _is_repost(self) -> pl.Expr:
        is_repost = _yes("repost") | pl.col("kind").str.contains(_REPOST_KINDS).fill_null(False)
        if self._roles.keys() & {"repost_of", "original"}:
            is_repost |= pl.col("_was_linked")
        # In a tool's export a blank means no; elsewhere it leaves the RT prefix to decide.
        if self._tool != exports.ANY_TABLE and self.columns.keys() & {"repost", "repost_of"}:
            return is_repost
        return pl.when(is_repost | pl.col("repost").is_not_null()).then(is_repost)

    def _check_texts(self, piece: Any, rows: pl.DataFrame) -> None:
        """Stop if most posts have no text while it may lie in another column."""
        own = rows.select("text", "_line", self._is_repost().alias("is_repost"))
        own = own.filter(pl.col("is_repost").ne_missing(True))
        empty = own.filter(pl.col("text").fill_null("") == "")["_line"]
        if not self.checks_texts or "tokens" in self._roles or 2 * len(empty) <= own.height:
            return
        used = {name for names in self._roles.values() for name in names}
        others = [name for name in self.table.names if name not in used][:500]
        cells = self.table.load(piece, [*self._names()[:2], *others], Batch())
        beside = cells.filter(pl.col("_line").is_in(empty.implode())).head(1000)
        rivals = [name for size, name in Sample(beside).prose(others) if size > 10 * beside.height]
        if rivals or _FEWEST_JUDGED <= len(empty) == own.height:
            column = self.columns["text"]
            raise WadaiError(
                f"{len(empty):,} of {own.height:,} posts of {self.name} have nothing in "
                f"{column!r}; name the text's column with --text-column "
                f"({listed([*rivals[:3], column])})."
            )

    def _names(self) -> list[str]:
        """The columns to load, the text's and the time's first."""
        first = [self._roles[role][0] for role in ("text", "time") if role in self._roles]
        return list(dict.fromkeys(chain(first, *self._roles.values())))

    def _load(self, piece: Any, batch: Batch) -> pl.DataFrame:
        return self._cells(self.table.load(piece, self._names(), batch))

    def _cells(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return a column for each role: strings, unless a richer type came with the table."""
        blank = pl.Series(dtype=pl.String).clear(rows.height)
        found = dict.fromkeys(
            columns.USUAL_NAMES.keys() - {"tokens"} | {"minute", "ad", "skip"}, blank
        )
        for role, names in self._roles.items():
            choices = [self._typed(role, rows.get_column(name, default=blank)) for name in names]
            found[role] = _combined(role, choices) if choices[1:] else choices[0]
        cells = pl.DataFrame({**found, "_line": rows["_line"]})
        if "text" not in self._roles:
            cells = cells.with_columns(text=pl.col("tokens").list.join(" "))
        if "clock" in self._roles:
            cells = cells.with_columns(time=_with_clock())
        cells = cells.with_columns(**self._export.mend())
        if "heading" in self._roles:
            parts = (pl.col(role).replace("", None) for role in ("heading", "text"))
            cells = cells.with_columns(
                text=pl.concat_str(parts, separator="\n\n", ignore_nulls=True)
            )
        original = pl.col("original").replace("", None)
        link = pl.col("repost_of").replace(["0", "-1"], None)
        return cells.with_columns(
            text=original.fill_null(pl.col("text")) if "original" in self._roles else "text",
            _was_linked=original.is_not_null() | link.is_not_null(),  # even by a rounded id
        )

    def _typed(self, role: str, cells: pl.Series) -> pl.Series:
        if role in COUNTS and cells.dtype.is_numeric():
            return cells
        try:
            cells = _converted(role, cells)
        except pl.exceptions.PolarsError:
            if role not in ("text", "time", "clock", "tokens"):
                return pl.Series(dtype=pl.String).clear(len(cells))
            raise WadaiError(
                f"The column {cells.name!r} of {self.name} cannot be the {role}, as it holds "
                f"{cells.dtype}; convert it, or name the right one with --text-column or "
                "--time-column."
            ) from None
        verbatim = role in _TEXTS or (self.format == FINISHED and role != "time")
        if verbatim or cells.dtype != pl.String or not cells.count():
            return cells
        if role == "id" and are_numbers(cells):
            return cells
        cell = pl.col("c") if role == "bio" else pl.col("c").str.strip_chars()
        missing = _NO_USER if role == "user" else MISSING
        return cells.to_frame("c").select(pl.when(~cell.is_in(missing)).then(cell)).to_series()

    def _settle_ids(self, head: pl.DataFrame, notes: list[str]) -> None:
        sound = with_sound_ids(head, True, Batch()).drop_nulls("id")
        shared = sound.n_unique(["id", "text"]) - sound["id"].n_unique()
        if shared > max(2, sound.height / 4):
            self._links_name_posts = False
            self._roles.pop("id", None)
            if name := self.columns.pop("id", None):
                notes.append(
                    f"{self.name}: different posts share one {name!r}, so it is not their id."
                )

    def _hashtags(self, cells: pl.Series) -> pl.Expr:
        tags = pl.col("hashtags")
        if not cells.count():
            given: list[str] | None = [] if self._export.tags == "none" else None
            return pl.lit(given, RAW_SCHEMA["hashtags"]).alias("hashtags")
        if cells.dtype == pl.String:
            if cells.str.contains(r"\\u|\{").any():  # JSON, or a list of dicts
                distinct = cells.drop_nulls().unique()
                tags = tags.replace(distinct, [_tag_names(cell) for cell in distinct])
            words = tags.str.replace(r"^c\(", "").str.extract_all(r"""[^\s,;|、#＃'"\[\]()]+""")
            tags = words.list.filter(pl.element().str.contains(r"\p{L}"))
        return tags if self.format == FINISHED else pl.when(tags.list.len() > 0).then(tags)


def _combined(role: str, choices: list[pl.Series]) -> pl.Series:
    """Take each row's first cell that is filled, unless a later one is the same text, uncut."""
    if len({cells.dtype for cells in choices}) > 1:
        choices = [cells.cast(pl.String) for cells in choices]
    pair = choices[0].to_frame("best")
    best, other = pl.col("best"), pl.col("other")
    if role in _TEXTS:
        is_longer = other.str.len_bytes() > best.str.len_bytes()
        stem = pl.when(is_longer).then(best).str.replace(_CUT_END, "").str.strip_chars()
        whole = pl.when(is_longer).then(other).str.replace(_CUT_END, "")
        is_uncut = whole.str.contains(stem, literal=True) & (whole != stem)
        gives_way = best.is_null() | is_uncut
    elif role in ("protected", "private"):
        gives_way = _yes("other")
    else:
        gives_way = best.is_null()
    for cells in choices[1:]:
        pair = pair.with_columns(other=cells).select(
            best=pl.when(gives_way).then(other).otherwise(best)
        )
    return pair["best"]


def _with_clock() -> pl.Expr:
    """Join a date to a clock time, or to an hour and a minute."""
    clock = pl.col("clock").cast(pl.String)
    hour = clock.str.extract(r"^(\d\d?)$") + ":" + pl.col("minute").fill_null("0").str.zfill(2)
    day = pl.col("time").cast(pl.String).str.replace(r"[ T]0?0:00(:00[.0]*)?(Z|\+00:00)?$", "")
    return day + (" " + hour.fill_null(clock.str.extract(times.CLOCK_ALONE))).fill_null("")


def _converted(role: str, cells: pl.Series) -> pl.Series:
    if role == "tokens":  # a block of JSON may hold no list
        words = cells if cells.dtype.is_nested() else cells.cast(pl.String).str.split(" ")
        return words.cast(_WORDS).fill_null([])
    if role == "hashtags" and cells.dtype.is_nested():
        if isinstance(inner := getattr(cells.dtype, "inner", None), pl.Struct):
            key = columns.find(list(inner.to_schema()), "tag text name")
            cells = cells.list.eval(pl.element().struct[key or 0])
        return cells.cast(_WORDS)
    if role in ("time", "clock") and isinstance(cells.dtype, pl.Datetime):
        return cells.dt.cast_time_unit("us")
    if cells.dtype.is_float():  # whole numbers with gaps, as pandas holds them
        number = pl.col("n").fill_nan(None).cast(pl.Float64)
        whole = pl.when(number == number.round(), number.abs() < 1e15).then(number)
        text = pl.coalesce(whole.cast(pl.Int64).cast(pl.String), number.cast(pl.String))
        if role in ("id", *LINKS):  # whose last digits are lost
            text = pl.when(number >= 1e15).then(pl.lit("1E+15")).otherwise(text)
        return cells.to_frame("n").select(text).to_series()
    return cells.cast(pl.String)


def _yes(role: str) -> pl.Expr:
    return ~pl.col(role).str.to_lowercase().is_in(NO).fill_null(True)


def _tag_names(cell: str) -> str:
    if "{" in cell:
        cell = " ".join(re.findall(r"""['"](?:tag|text|name)['"]: ?['"]([^'"]*)""", cell))
    units = re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), cell)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
