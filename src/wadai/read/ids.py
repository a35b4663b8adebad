"""The ids of posts and accounts in a table, after a spreadsheet has had them."""

import polars as pl

from wadai.read.batch import LINKS, Batch
from wadai.read.times import ID_EPOCH_MS

STATUS_URL = r"^https?://(?:\w+\.)?(?:twitter|x)\.com/(\w+)(?:/web)?/status(?:es)?/(\d+)"
_SCIENTIFIC = r"^\d([.,]\d+)?[eE]\+?\d+$"
_ZEROED = r"^[0-9]{15}0+$"  # Excel keeps 15 digits
ROUNDED_ACCOUNT = r"^\d([.,]\d{1,9})?[eE]\+\d\d$"  # with more digits, accounts still differ
_GUARDED = r"""^(?:'|=")?(\d+)(?:"|\.0)?$"""
_GROUPED = r"^[0-9]{1,3}(?:[,. \u00a0\u202f][0-9]{3}){4,}$"  # by thousands
_MARKED = r"^(?:['=]|[0-9]+[,. \u00a0\u202f])"
_NEIGHBOURS = 21
_REPLACED = "{} ids had been rounded, as spreadsheets do, and were replaced with new ones"
_UNKNOWN = "{} authors' ids had been rounded, as spreadsheets do, so those authors are unknown"


def time_of_id(post_id: pl.Expr) -> pl.Expr:
    """Milliseconds since 1970, which X's ids have held since November 2010."""
    number = post_id.cast(pl.Int64, strict=False)
    return pl.when(number > 2**40).then(number // 2**22 + ID_EPOCH_MS).cast(pl.String)


def with_sound_ids(rows: pl.DataFrame, links_name_posts: bool, batch: Batch) -> pl.DataFrame:
    """Undo a spreadsheet's marks; replace a rounded id with the permalink's, or with none."""
    post_id, user = pl.col("id"), pl.col("user")
    for name in ("id", "user", *LINKS):
        if not are_numbers(rows[name]) and rows[name].str.contains(_MARKED).any():
            cell = pl.col(name).str.replace(_GUARDED, "$1")
            bare = pl.when(cell.str.contains(_GROUPED)).then(cell.str.replace_all(r"\D", ""))
            rows = rows.with_columns(bare.otherwise(cell))
    if unknown := int(rows["user"].str.contains(ROUNDED_ACCOUNT).sum()):
        rows = rows.with_columns(pl.when(~user.str.contains(ROUNDED_ACCOUNT)).then(user))
    authors = rows["user"].count()
    rounded = _rounded(rows["id"])
    rows = rows.with_columns(sound=pl.when(~rounded).then(post_id))
    if links_name_posts and rows["url"].count():
        link = pl.col("url").str.extract_groups(STATUS_URL)
        rows = rows.with_columns(link.struct.rename_fields(["owner", "linked"]).struct.unnest())
        owner, linked = pl.when(pl.col("owner") != "i").then("owner"), pl.col("linked")
        # The link may be to a post that this one shares or reposts.
        handle = user.str.extract(r"^[@＠]?([a-zA-Z0-9_]{1,15})$").str.to_lowercase()
        is_own = (handle == owner.str.to_lowercase()).fill_null(
            ~pl.col("text").str.starts_with("RT @")
        )
        agrees = post_id.str.head(14) == linked.str.head(14)  # as after a pass through floats
        own = pl.when(agrees | (pl.col("sound").is_null() & is_own)).then(linked)
        rows = rows.with_columns(sound=own.fill_null(pl.col("sound")), user=user.fill_null(owner))
    batch.remarks[_REPLACED] += int((rounded & rows["sound"].is_null()).sum())
    batch.remarks[_UNKNOWN] += max(0, unknown - (rows["user"].count() - authors))
    links = [_link(rows[name]) for name in LINKS if rows[name].count()]
    return rows.with_columns(*links, id="sound")


def are_numbers(cells: pl.Series) -> bool:
    return cells.cast(pl.UInt64, strict=False).count() == cells.count()


def _rounded(ids: pl.Series) -> pl.Series:
    zeroed = ids.str.ends_with("0").fill_null(False)
    zeroed.scatter(places := zeroed.arg_true(), ids.gather(places).str.contains(_ZEROED))
    scientific = zeroed & False
    if not are_numbers(ids):
        scientific = ids.str.contains(_SCIENTIFIC).fill_null(False)
    if not zeroed.any():
        return scientific
    rounded = zeroed | scientific
    # One real id in hundreds ends in zeros too, so the long ids around it decide.
    long = (rounded | (ids.str.len_bytes() > 15)).arg_true()
    around = (
        rounded.gather(long).cast(pl.Float32).rolling_mean(_NEIGHBOURS, min_samples=1, center=True)
    )
    among_rounded = rounded.clone().scatter(long, around > 0.5)
    return scientific | (zeroed & among_rounded)


def _link(cells: pl.Series) -> pl.Expr:
    """Return the id that each cell points to, in the form that the table's own ids have."""
    cell = pl.col(cells.name)
    target = cell.str.extract(STATUS_URL, 2).fill_null(cell)
    bare = target.str.replace(r"^t[13]_", "")  # Reddit's prefixes
    target = pl.when(pl.col("id").str.contains("^t[13]_")).then(target).otherwise(bare)
    is_none = target.is_in(["0", "-1"]) | target.eq_missing(pl.col("id"))
    return pl.when(~is_none & ~_rounded(cells)).then(target).alias(cells.name)
