"""Posts from any table: cells as people and spreadsheets write them, to raw posts."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read import columns, times
from wadai.read.batch import RAW_SCHEMA, Batch
from wadai.read.formats.frames import Table
from wadai.read.log import PRIVATE
from wadai.read.options import ReadOptions
from wadai.read.posts import FINISHED

_MISSING = ["", "NA", "N/A", "#N/A", "NaN", "nan", "NaT", "null", "NULL", "None", "\\N", "-"]
_NO_USER = ["", "#N/A", "\\N", "NULL", "[deleted]"]  # a name may be Nan; the last is Reddit's
_NO = ["false", "f", "no", "n", "0", "0.0", "いいえ", "×"]
_PRIVATE = ["private", "direct", "followers", "specified"]
_SCIENTIFIC = r"^\d([.,]\d+)?[eE]\+?\d+$"
_ZEROED = r"^\d{15}0+$"  # Excel keeps 15 digits
_CLOCK_ALONE = r"^(?:1899-12-3[01] )?((?:午[前後] ?)?\d\d?[:時][^/年]*)$"
_WORDS = pl.List(pl.String)


class TableReader:
    def __init__(self, table: Table, options: ReadOptions, notes: list[str]) -> None:
        self.table, self.name, self.effort = table, table.name, table.effort
        self._export = columns.recognise(table.names, options)
        self.format = table.format if self._export == "table" else self._export
        self.columns = columns.choose(table.names, options)
        head = table.head() if self.columns else pl.DataFrame()
        if not isinstance(head.schema.get(self.columns.get("tokens", "")), pl.List | pl.Array):
            self.columns.pop("tokens", None)
        columns.check(self.name, table.names, self.columns, options)
        self._settle_time(head)
        named_zone = columns.zone_in(self.columns["time"])
        self.zone: str = named_zone or columns.EXPORTS[self._export].zone or options["tz"]
        self._ids_zeroed, self._links_name_posts = False, True
        cells = self._cells(head)
        if self.format != FINISHED:
            self._settle_ids(cells, options, notes)
        self.date_order = options.get("date_order")
        if not self.date_order and times.unordered_dates(cells["time"]):
            later = (self._load(piece, Batch())["time"] for piece in self.pieces())
            self.date_order = times.date_order(self.name, chain([cells["time"]], later))

    def pieces(self) -> Iterator[Any]:
        return self.table.pieces()

    def read(self, piece: Any, batch: Batch) -> pl.DataFrame:
        rows = self._load(piece, batch)
        content = [pl.col(role).is_not_null() for role in ("time", "id", "user")]
        rows = rows.filter(pl.any_horizontal(*content, pl.col("text").str.contains(r"\S")))
        if rows.schema["time"] == pl.String:
            is_header = pl.col("time").str.strip_chars('\ufeff"').eq_missing(self.columns["time"])
            rows = batch.keep(rows, ~is_header, "repeated headers")
        if self.columns.keys() & {"visibility", "protected"}:
            hidden = pl.col("visibility").str.to_lowercase().is_in(_PRIVATE) | _yes("protected")
            rows = batch.keep(rows, ~hidden.fill_null(False), PRIVATE)
        if self.format != FINISHED:
            rows = self._with_sound_ids(rows, batch)
        # In a tool's export a blank means no; elsewhere it leaves the RT prefix to decide.
        says_repost = pl.col("repost").is_not_null() | (
            self._export != "table" and "repost" in self.columns
        )
        return rows.select(
            "id",
            "time",
            "user",
            "text",
            self._hashtags(rows["hashtags"]),
            *(role for role in ("bio", "lang", "url", "tokens") if role in rows.columns),
            is_repost=pl.when(says_repost).then(_yes("repost")),
            escaped=True,
            replaces=False,
            line="_line",
        )

    def _load(self, piece: Any, batch: Batch) -> pl.DataFrame:
        roles = sorted(self.columns, key=lambda role: role not in ("text", "time"))
        names = list(dict.fromkeys(self.columns[role] for role in roles))
        return self._cells(self.table.load(piece, names, batch))

    def _cells(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return a column for each role: strings, unless a richer type came with the table."""
        found = {role: self._typed(role, rows[name]) for role, name in self.columns.items()}
        cells = pl.DataFrame({**found, "_line": rows["_line"]})
        absent = columns.USUAL_NAMES.keys() - found.keys() - {"tokens"}
        cells = cells.with_columns(pl.lit(None, pl.String).alias(role) for role in absent)
        if "text" in absent:
            cells = cells.with_columns(text=pl.col("tokens").list.join(" "))
        if "short_text" in found:
            cells = cells.with_columns(
                pl.col("text").replace("", None).fill_null(pl.col("short_text"))
            )
        if "date" in found:
            clock = pl.col("time").cast(pl.String).str.extract(_CLOCK_ALONE)
            day = pl.col("date").cast(pl.String).str.replace(r"[ T]00:00:00[.0]*$", "")
            cells = cells.with_columns(time=day + (" " + clock).fill_null(""))
        return cells.with_columns(**columns.EXPORTS[self._export].mend())

    def _typed(self, role: str, cells: pl.Series) -> pl.Series:
        try:
            cells = _converted(role, cells)
        except pl.exceptions.PolarsError:
            if role not in ("text", "time", "date", "tokens"):
                return pl.Series(dtype=pl.String).clear(len(cells))
            raise WadaiError(
                f"The column {cells.name!r} of {self.name} cannot be the {role}, as it holds "
                f"{cells.dtype}; convert it, or name the right one with --text-column or "
                "--time-column."
            ) from None
        verbatim = role.endswith("text") or (self.format == FINISHED and role != "time")
        if verbatim or cells.dtype != pl.String:
            return cells
        cell = pl.col("c") if role == "bio" else pl.col("c").str.strip_chars()
        missing = _NO_USER if role == "user" else _MISSING
        return cells.to_frame("c").select(pl.when(~cell.is_in(missing)).then(cell)).to_series()

    def _settle_time(self, head: pl.DataFrame) -> None:
        """Keep `date` only to go with a column of clock times."""
        date = self.columns.pop("date", None)
        name = self.columns.setdefault("time", date or "")
        if date and date != name:
            values = self._typed("time", head[name]).cast(pl.String).drop_nulls()
            if 2 * values.str.contains(_CLOCK_ALONE).sum() >= len(values):
                self.columns["date"] = date

    def _settle_ids(self, head: pl.DataFrame, options: ReadOptions, notes: list[str]) -> None:
        ids = head["id"].drop_nulls()
        long = ids.filter(ids.str.contains(rf"^\d{{16,}}$|{_SCIENTIFIC}"))
        # One real id in hundreds ends in zeros too, so the column decides, not the cell.
        self._ids_zeroed = 2 * long.str.contains(f"{_ZEROED}|{_SCIENTIFIC}").sum() > len(long)
        sound = self._with_sound_ids(head, Batch()).drop_nulls("id")
        shared = sound.n_unique(["id", "text"]) - sound["id"].n_unique()
        if shared > max(2, sound.height / 4) and "id_column" not in options:
            self._links_name_posts = False
            if name := self.columns.pop("id", None):
                notes.append(
                    f"{self.name}: different posts share one {name!r}, so it is not their id."
                )

    def _with_sound_ids(self, rows: pl.DataFrame, batch: Batch) -> pl.DataFrame:
        """Undo a spreadsheet's marks; replace a rounded id with the permalink's, or with none."""
        post_id, user = pl.col("id"), pl.col("user")
        if rows["id"].str.contains(r"^['=]|\.0$").any():
            rows = rows.with_columns(post_id.str.replace(r"""^(?:'|=")?(\d+)(?:"|\.0)?$""", "$1"))
        rounded = post_id.str.contains(_SCIENTIFIC + f"|{_ZEROED}" * self._ids_zeroed)
        rows = rows.with_columns(rounded=rounded, sound=pl.when(~rounded).then(post_id))
        if self._links_name_posts and rows["url"].count():
            link = pl.col("url").str.extract_groups(columns.STATUS_URL)
            rows = rows.with_columns(link.struct.rename_fields(["owner", "linked"]).struct.unnest())
            owner, linked = pl.when(pl.col("owner") != "i").then("owner"), pl.col("linked")
            # The link may be to a post that this one shares or reposts.
            handle = user.str.extract(r"^[@＠]?([a-zA-Z0-9_]{1,15})$").str.to_lowercase()
            is_own = (handle == owner.str.to_lowercase()).fill_null(
                ~pl.col("text").str.starts_with("RT @")
            )
            agrees = post_id.str.head(14) == linked.str.head(14)  # as after a pass through floats
            own = pl.when(agrees | (pl.col("sound").is_null() & is_own)).then(linked)
            rows = rows.with_columns(
                sound=own.fill_null(pl.col("sound")), user=user.fill_null(owner)
            )
        remark = "{} ids had been rounded, as spreadsheets do, and were replaced with new ones"
        batch.remarks[remark] += int((rows["rounded"] & rows["sound"].is_null()).sum())
        return rows.with_columns(id="sound")

    def _hashtags(self, cells: pl.Series) -> pl.Expr:
        tags = pl.col("hashtags")
        if not cells.count():
            return pl.lit(None, RAW_SCHEMA["hashtags"]).alias("hashtags")
        if cells.dtype == pl.String:
            if cells.str.contains(r"\\u|\{").any():  # JSON, or a list of dicts
                distinct = cells.drop_nulls().unique()
                tags = tags.replace(distinct, [_tag_names(cell) for cell in distinct])
            words = tags.str.replace(r"^c\(", "").str.extract_all(r"""[^\s,;|、#＃'"\[\]()]+""")
            tags = words.list.filter(pl.element().str.contains(r"\p{L}"))
        return tags if self.format == FINISHED else pl.when(tags.list.len() > 0).then(tags)


def _converted(role: str, cells: pl.Series) -> pl.Series:
    if role == "tokens":  # a block of JSON may hold no list
        words = cells if cells.dtype.is_nested() else cells.cast(pl.String).str.split(" ")
        return words.cast(_WORDS).fill_null([])
    if role == "hashtags" and cells.dtype.is_nested():
        if isinstance(inner := getattr(cells.dtype, "inner", None), pl.Struct):
            key = columns.find(list(inner.to_schema()), "tag text name")
            cells = cells.list.eval(pl.element().struct[key or 0])
        return cells.cast(_WORDS)
    if role in ("time", "date") and isinstance(cells.dtype, pl.Datetime):
        return cells.dt.cast_time_unit("us")
    if cells.dtype.is_float():  # whole numbers with gaps, as pandas holds them
        number = pl.col("n").fill_nan(None).cast(pl.Float64)
        whole = pl.when(number == number.round(), number.abs() < 1e15).then(number)
        text = pl.coalesce(whole.cast(pl.Int64).cast(pl.String), number.cast(pl.String))
        if role == "id":  # whose last digits are lost
            text = pl.when(number >= 1e15).then(pl.lit("1E+15")).otherwise(text)
        return cells.to_frame("n").select(text).to_series()
    return cells.cast(pl.String)


def _yes(role: str) -> pl.Expr:
    return ~pl.col(role).str.to_lowercase().is_in(_NO).fill_null(True)


def _tag_names(cell: str) -> str:
    if "{" in cell:
        cell = " ".join(re.findall(r"""['"](?:tag|text|name)['"]: ?['"]([^'"]*)""", cell))
    units = re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), cell)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
