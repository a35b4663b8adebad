"""What a reader makes of one piece of an input."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import polars as pl

from wadai.core.errors import WadaiError
from wadai.read.log import DAMAGED, PRIVATE

# Posts as a format gives them. `escaped` text holds &amp;. Null hashtags are taken from the
# text, and a null `is_repost` from its RT prefix.
POST_COLUMNS: dict[str, pl.DataType] = {
    "id": pl.String(),
    "time": pl.String(),
    "user": pl.String(),
    "text": pl.String(),
    "hashtags": pl.List(pl.String),
    "is_repost": pl.Boolean(),
    "bio": pl.String(),
    "lang": pl.String(),
    "url": pl.String(),
    "reply_to": pl.String(),
    "repost_of": pl.String(),
    "reposts": pl.Int64(),
    "likes": pl.Int64(),
    "followers": pl.Int64(),
}
LINKS, COUNTS = ("reply_to", "repost_of"), ("reposts", "likes", "followers")
RAW_SCHEMA = pl.Schema(
    POST_COLUMNS | {"escaped": pl.Boolean(), "replaces": pl.Boolean(), "line": pl.Int64()}
)
SHOWN_DAMAGE = 5


@dataclass
class Seams:
    """Where each file begins among files that were joined."""

    names: list[str] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)  # the lines of data before each
    above: int = 0  # the header's lines

    def place(self, line: int) -> tuple[int, str]:
        """Return a line's number in its own file, and words that name that file."""
        if not self.names:
            return line, ""
        number = max(0, bisect_left(self.offsets, line - self.above) - 1)
        return line - self.offsets[number], f", in {self.names[number]}"


@dataclass
class Batch:
    """Everything in a piece that is not a post: counts, damage, and news of other posts."""

    skipped: Counter[str] = field(default_factory=Counter)
    damage: list[tuple[int, str]] = field(default_factory=list)  # the first lines, and why
    remarks: Counter[str] = field(default_factory=Counter)  # a sentence with {} for its count
    withdrawn: dict[str, list[str]] = field(default_factory=dict)  # ids, by reason
    closed_accounts: list[str] = field(default_factory=list)
    bios: dict[str, str] = field(default_factory=dict)
    undelivered: list[int] = field(default_factory=list)  # a stream's running totals
    seams: Seams = field(default_factory=Seams)

    def damaged(self, line: int, why: str, count: int = 1) -> None:
        self.skipped[DAMAGED] += count
        line, file = self.seams.place(int(line))
        self.damage = sorted([*self.damage, (line, why + file)])[:SHOWN_DAMAGE]

    def point_out_untimed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Say where a piece's first post without a time is. Those are skipped later."""
        if count := rows["time"].null_count():
            line, file = self.seams.place(rows.filter(pl.col("time").is_null())["line"][0])
            place = f"line {line:,}{file}".replace("{", "{{").replace("}", "}}")
            self.remarks[f"{{}} posts have no time and were skipped, the first at {place}"] += count
        return rows

    def add(self, later: "Batch") -> None:
        """Take in the counts of a later piece."""
        self.skipped += later.skipped
        self.remarks += later.remarks
        self.damage = (self.damage + later.damage)[:SHOWN_DAMAGE]
        self.undelivered += later.undelivered

    def withdraw(self, post_id: object, reason: str) -> None:
        self.withdrawn.setdefault(reason, []).append(str(post_id))

    def close(self, account: object) -> str:
        """Withdraw all the posts of an account that is not public; return the reason."""
        if account:
            self.closed_accounts.append(str(account))
        return PRIVATE

    def keep(self, rows: pl.DataFrame, wanted: pl.Expr | pl.Series, reason: str) -> pl.DataFrame:
        """Filter rows, and count those left out."""
        kept = rows.filter(wanted)
        self.skipped[reason] += rows.height - kept.height
        return kept


def too_damaged(name: str, batch: Batch) -> WadaiError:
    line, why = batch.damage[0]
    return WadaiError(
        f"{name} has too many damaged records ({batch.skipped[DAMAGED]:,} so far), starting at "
        f"line {line:,} ({why}); mend the file, or check --format, --encoding and --time-column."
    )


@dataclass(frozen=True)
class Effort:
    """What decides where an input is read."""

    in_memory: bool = False
    one_task: bool = False
    json_bytes: int = 0  # about; parsing them holds the GIL


class Reader(Protocol):
    """One input whose format is known. Readers and their pieces can be pickled."""

    name: str
    format: str
    columns: dict[str, str]  # for tables: what each role was read from
    zone: str
    date_order: str | None
    effort: Effort

    def pieces(self) -> Iterator[Any]: ...

    def read(self, piece: Any, batch: Batch) -> pl.DataFrame:
        """Return a piece's posts with the columns of RAW_SCHEMA; `time` may be of any type."""
