"""When two records are one post, and two names one account. An id alone never decides."""

import polars as pl

COLUMNS = ["id", "time", "user", "text", "is_repost"]  # all that the keys below read
KNOWN = -1  # as a record's `source`: it is in an earlier result

_ID, _USER, _TEXT = pl.col("id"), pl.col("user"), pl.col("text")
_SECOND = pl.col("time").dt.epoch("s")
_HAS_CLOCK = _SECOND % 900 != 0  # a date alone is a midnight, and zones differ by quarter hours
_ROUNDED = _ID.str.contains(r"^\d{13,}000$|^\d(?:\.\d+)?[eE]\+?\d+$")  # by a spreadsheet

# An id that a platform gave to one post. Any other may be a row number, which files reuse.
ISSUED = _ID.str.contains(r"^[1-9]\d{16,18}$|://") & ~_ROUNDED
# Platforms ignore the case of names. YouTube's channel ids are the exception.
_IS_CHANNEL = _USER.str.contains(r"^UC[\w-]{22}$")
ACCOUNT = pl.when(_IS_CHANNEL).then(_USER).otherwise(_USER.str.to_lowercase())


def _joined(*fields: pl.Expr) -> pl.Expr:
    return pl.concat_str((f.cast(pl.String).fill_null("") for f in fields), separator="\x1f")


# The same post, though one tool cut its text or named its author by number. Null if too vague.
ORIGIN = (
    pl.when(ISSUED & _HAS_CLOCK)
    .then(_joined(_ID, _SECOND))
    .when(ISSUED | (_HAS_CLOCK & ~_ROUNDED & _USER.is_not_null()))
    .then(_joined(_ID, _SECOND, ACCOUNT))
)
# The same post, though with an issued id its time may have been read in another zone.
_WORDING = _joined(_ID, _TEXT, pl.when(~ISSUED).then(_joined(_SECOND, ACCOUNT)))
# The same post under a new id. A date and a text alone are too little: many say the same in a day.
CONTENT = _joined(
    *(pl.col("time").dt.epoch("us"), ACCOUNT, pl.col("is_repost"), _TEXT),
    pl.when(_USER.is_null() & ~_HAS_CLOCK).then(_ID),
)


def keys(posts: pl.DataFrame) -> pl.DataFrame:
    """Return what `repeats` compares, in a few numbers for each post."""
    return posts.with_columns(_TEXT.hash()).select(
        origin=pl.when(ORIGIN.is_not_null()).then(ORIGIN.hash()),
        wording=_WORDING.hash(),
        content=CONTENT.hash(),
        issued=ISSUED,
    )


def repeats(records: pl.DataFrame) -> pl.DataFrame:
    """Return the records that another stands for, and whether that one is `known`.

    `records` has the `keys` and each record's `source`, in the order read.
    """
    origin, source, issued = pl.col("origin"), pl.col("source"), pl.col("issued")

    def has_come(*within: str) -> pl.Expr:
        first = {key: pl.struct(key, *within).is_first_distinct() for key in ("origin", "wording")}
        return (origin.is_not_null() & ~first["origin"]) | ~first["wording"]

    records = records.with_columns(
        again=has_come() & (source != KNOWN),
        distinct=~has_come("source"),
        known=pl.any_horizontal(
            pl.col(key).is_in(pl.col(key).filter(source == KNOWN).implode())
            for key in ("origin", "wording", "content")
        ).fill_null(False),
    )
    # Equal rows of one source are separate posts, so the source with most of them says how many
    # there are. A record with an issued id is the one to keep, as deletions will name it.
    alike = records.filter("distinct").filter(pl.col("content").is_duplicated())
    counts = alike.group_by("content", "source").agg(n=pl.len(), n_issued=issued.sum())
    counts = counts.sort("source").select(
        "content",
        "source",
        elsewhere=pl.max_horizontal(
            pl.col("n").cum_max().shift(fill_value=0).over("content"),
            pl.col("n_issued").max().over("content"),
        ),
    )
    renumbered = (
        alike.join(counts, on=["content", "source"], maintain_order="left")
        .sort(issued | pl.col("again"), descending=True, maintain_order=True)
        .filter(pl.int_range(pl.len()).over("content", "source") < pl.col("elsewhere"))
        .filter(~issued, ~pl.col("again"))
    )
    return pl.concat([records.filter("again"), renumbered.drop("elsewhere")])


def respellings(users: pl.Series) -> dict[str, str]:
    """Map each later spelling of an account's name to its first."""
    names = (
        users.drop_nulls().unique(maintain_order=True).to_frame("user").with_columns(key=ACCOUNT)
    )
    names = names.filter(pl.col("key").is_duplicated()).select(
        "user", first=_USER.first().over("key")
    )
    return dict(names.filter(pl.col("first") != _USER).rows())
