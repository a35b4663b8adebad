"""Who was talking: any set of posts split by group, against each group's usual share."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

from wadai.accounts.columns import Grouping
from wadai.accounts.names import account_key
from wadai.accounts.sets import PostSets
from wadai.core.arrays import Bools, Floats, Ints
from wadai.core.workers import Workers

SMALLEST_INFERRED = 10  # accounts on each side of an inferred split
BASELINE_POSTS = 1000  # a usual share rests on at least this many posts, where there are that many
MISSED_SHARE = 0.05  # a group with this usual share gets a row even if it said nothing
CHANCE = 0.05
# The least odds of a group's share, against those of its usual share. Themes are broad, and so
# are shared more evenly.
LEADING_ODDS, FAVOURING_ODDS = 2, 1.5
MOST_THEME_ROWS = 100_000  # for one column

_NEVER = np.iinfo(np.int64).max
_MEASURES: dict[str, type[pl.DataType]] = {"accounts": pl.Int64, "posts": pl.Int64}
_MEASURES |= dict.fromkeys(("share", "usual_share", "ratio"), pl.Float64)


@dataclass(frozen=True)
class _Activity:
    """When each group of a column posted, and how its posts are spread over accounts."""

    grouping: Grouping
    is_inferred: bool
    keys: Ints  # code × bins + bin of every post, sorted: two searches count a group's in a span
    by_bin: Ints
    shares: Floats  # each account's, of all posts that have a group


class Splitter:
    """Splits sets of posts by each of `groupings`, and by each keyword that `members` have.

    The arrays have an item for each post: its place in `accounts` (−1 if unknown), its bin (−1 to
    ignore the post) and its time. `members` has `user` and `keyword`, for inferred attributes.
    """

    def __init__(
        self,
        account: Ints,
        bins: Ints,
        time: Ints,
        accounts: pl.Series,
        groupings: list[Grouping],
        members: pl.DataFrame | None,
        workers: Workers,
    ) -> None:
        self._account, self._bins, self._time, self._workers = account, bins, time, workers
        columns = [(grouping, False) for grouping in groupings]
        if members is not None:
            for (keyword,), rows in members.group_by("keyword", maintain_order=True):
                belongs = account_key(accounts).is_in(account_key(rows["user"]).implode())
                codes = np.append(belongs.to_numpy().astype(np.int32), np.int32(-1))
                columns.append((Grouping("keyword", pl.Series([None, keyword]), codes), True))
        self._columns = list(workers.here.map(lambda column: self._activity(*column), columns))

    def in_time(
        self, sets: PostSets, key: str, tz: str, clear: Bools | None = None
    ) -> pl.DataFrame:
        """Split stories or bursts, against the other posts of their time.

        Only a post that is `clear`, and so surely about its story, can be a group's first.
        """
        schema = pl.Schema(
            {key: pl.Int32, "column": pl.String, "group": pl.String, "inferred": pl.Boolean}
            | _MEASURES
            | {"led": pl.Boolean, "first_time": pl.Datetime("us", tz), "was_first": pl.Boolean}
        )
        surprise, first = pl.col("surprise"), pl.col("first_time")

        def judge(column: _Activity, cells: pl.DataFrame) -> pl.DataFrame:
            table = _with_usual_share(cells, column, is_local=True)
            table = _inferred(table) if column.is_inferred else _compared(table)
            # Of the groups well above their usual share, the least likely to be so by chance led.
            unlikely = surprise > np.log(max(table["code"].n_unique(), 1) / CHANCE)
            was_first = (first == first.min().over("label")).fill_null(False)
            return table.with_columns(
                first.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(tz),
                inferred=column.is_inferred,
                led=(unlikely & (surprise == surprise.max().over("label"))).fill_null(False),
                was_first=None if column.is_inferred else was_first,
            )

        return self._table(sets, self._columns, clear, judge, schema)

    def by_theme(self, sets: PostSets) -> pl.DataFrame:
        """Split themes, against all other posts, be they of another theme or of none."""
        schema = pl.Schema(
            {"topic": pl.Int32, "column": pl.String, "group": pl.String}
            | _MEASURES
            | {"favoured": pl.Boolean}
        )

        def judge(column: _Activity, cells: pl.DataFrame) -> pl.DataFrame:
            table = _compared(_with_usual_share(cells, column), FAVOURING_ODDS)
            n_groups = len(column.grouping.groups)
            unlikely = pl.col("surprise") > np.log(max(n_groups * len(sets.labels), 1) / CHANCE)
            shortfall = pl.col("usual_share").fill_null(0) * pl.col("all_posts") - pl.col("posts")
            return (
                table.sort("label")
                .filter(shortfall.rank("ordinal").over("code") <= MOST_THEME_ROWS // n_groups)
                .with_columns(favoured=unlikely.fill_null(False))
            )

        columns = [column for column in self._columns if not column.is_inferred]
        return self._table(sets, columns, None, judge, schema)

    def _table(
        self,
        sets: PostSets,
        columns: list[_Activity],
        clear: Bools | None,
        judge: Callable[[_Activity, pl.DataFrame], pl.DataFrame],
        schema: pl.Schema,
    ) -> pl.DataFrame:
        """Make one rounded table of what `judge` says of each column, in the order of the sets."""
        key = schema.names()[0]

        def finish(task: tuple[_Activity, pl.DataFrame]) -> pl.DataFrame:
            table = judge(*task).lazy().sort("share", "code", descending=[True, False])
            table = table.rename({"label": key}).select(schema.names()).cast(schema)
            return table.with_columns(pl.col(pl.Float64).round_sig_figs(4)).collect()

        cells = self._cells(sets, columns, clear)
        tables = self._workers.here.map(finish, zip(columns, cells, strict=True))
        return pl.concat([schema.to_frame(), *tables]).sort(key, maintain_order=True)

    def _activity(self, grouping: Grouping, is_inferred: bool) -> _Activity:
        code = grouping.codes[self._account]
        known = (code >= 0) & (self._bins >= 0)
        by_bin = np.bincount(self._bins[known], minlength=1)
        kind = np.min_scalar_type(len(grouping.groups) * len(by_bin) + 2**16)
        keys = (code[known] * len(by_bin) + self._bins[known]).astype(kind)
        keys.sort()
        written = np.bincount(self._account[known], minlength=len(grouping.codes))
        return _Activity(grouping, is_inferred, keys, by_bin, written / max(1, len(keys)))

    def _cells(
        self, sets: PostSets, columns: list[_Activity], clear: Bools | None
    ) -> list[pl.DataFrame]:
        """Return, for each column, a row for each set and group that has posts."""

        def count(batch: PostSets) -> list[pl.DataFrame]:
            sets, account, offsets = batch.authors(self._account)
            time, bins, starts = self._time[batch.posts], self._bins[batch.posts], offsets[:-1]
            if clear is not None:
                time[~clear[batch.posts]] = _NEVER
            authors = pl.DataFrame(
                {
                    "label": batch.labels[sets],
                    "posts": np.diff(offsets),
                    "first_time": np.minimum.reduceat(time, starts),
                    "low": np.minimum.reduceat(bins, starts).astype(np.int64),
                    "high": np.maximum.reduceat(bins, starts).astype(np.int64),
                }
            )
            posts = pl.col("posts")
            return [
                authors.with_columns(
                    code=column.grouping.codes[account], usual=column.shares[account]
                )
                .filter(pl.col("code") >= 0)
                .group_by("label", "code")
                .agg(
                    posts.sum(),
                    pl.min("first_time", "low"),
                    pl.max("high"),
                    accounts=pl.len().cast(pl.Int64),
                    loudest=posts.max(),
                    squares=(posts * posts).sum(),
                    overlap=(posts * pl.col("usual")).sum(),
                )
                for column in columns
            ]

        batches = self._workers.here.map(count, sets.batches() if columns else [])
        return [pl.concat(tables) for tables in zip(*batches, strict=True)]


def _with_usual_share(
    cells: pl.DataFrame, column: _Activity, is_local: bool = False
) -> pl.DataFrame:
    """Add each set's totals, and rows for large groups that kept out of it."""
    n_bins, total = len(column.by_bin), pl.sum("posts")
    # Were groups dealt out at random, a share would stray from the usual one by Σ (s − u)², over
    # accounts' shares s of the set and u of all posts. So one loud account is little evidence,
    # whether it is loud here or everywhere else. Σ s² alone is Kish's effective sample size.
    elsewhere = float(column.shares @ column.shares) - 2 * pl.sum("overlap") / total
    sets = cells.group_by("label").agg(
        pl.min("low"),
        pl.max("high"),
        all_posts=total,
        all_accounts=pl.sum("accounts"),
        evidence=1 / (pl.sum("squares") / total**2 + elsewhere.clip(0)),
    )
    if not is_local:
        sets = sets.with_columns(low=pl.lit(0, pl.Int64), high=pl.lit(n_bins - 1, pl.Int64))
    sets = _with_window(sets, column.by_bin)

    def before(keys: Ints) -> Ints:
        return np.searchsorted(column.keys, keys.astype(column.keys.dtype))

    sizes = np.diff(before(np.arange(len(column.grouping.groups) + 1) * n_bins))
    large = pl.DataFrame({"code": np.flatnonzero(sizes >= sizes.sum() * MISSED_SHARE / 5)})
    every = sets.select("label").join(large.cast(pl.Int32), how="cross")
    table = (
        cells.drop("low", "high")
        .join(every, on=["label", "code"], how="full", coalesce=True)
        .with_columns(pl.col("posts", "accounts", "loudest").fill_null(0))
        .join(sets, on="label")
    )
    base, low, high = table["code"].to_numpy() * n_bins, table["low"], table["high"]
    in_window = pl.Series(before(base + high.to_numpy() + 1) - before(base + low.to_numpy()))
    return table.with_columns(
        pl.col("first_time").replace(_NEVER, None),
        column=pl.lit(column.grouping.column),
        group=column.grouping.groups.gather(table["code"]),
        usual_share=((in_window - table["posts"]) / table["others"]).fill_nan(None),
    ).filter((pl.col("posts") > 0) | (pl.col("usual_share") >= MISSED_SHARE))


def _with_window(sets: pl.DataFrame, by_bin: Ints) -> pl.DataFrame:
    """Widen each set's bins until they hold enough other posts to say what is usual.

    Comparing with posts of the same time is fair to a collection whose make-up changes.
    """
    running = np.append(0, by_bin.cumsum())
    low, high, own = (sets[name].to_numpy() for name in ("low", "high", "all_posts"))
    wanted = np.minimum(np.maximum(own, BASELINE_POSTS), running[-1] - own)
    step = 1.0
    while (short := (others := running[high + 1] - running[low] - own) < wanted).any():
        low = np.maximum(low - short * int(step), 0)
        high = np.minimum(high + short * int(step), len(by_bin) - 1)
        step *= 1.25
    return sets.with_columns(low=low, high=high, others=others)


def _compared(table: pl.DataFrame, odds: float = LEADING_ODDS) -> pl.DataFrame:
    """Add each group's `share`, `ratio` and, if it is well above its usual share, `surprise`.

    That is n KL, whose exp(−n KL) is the Chernoff bound on the binomial tail. It leaves out the
    group's loudest account, so that no finding rests on one.
    """
    posts, total, usual = pl.col("posts"), pl.col("all_posts"), pl.col("usual_share")
    share = ((posts - pl.col("loudest")) / (total - pl.col("loudest"))).fill_nan(0)
    floor = 0.5 / pl.col("others")
    chance = usual.clip(floor, 1 - floor)
    rest = ((1 - share) * ((1 - share) / (1 - chance)).log()).fill_nan(0)
    is_well_above = share * (1 - chance) >= odds * chance * (1 - share)
    return table.with_columns(
        share=posts / total,
        ratio=pl.when(usual > 0).then(posts / total / usual),
        surprise=pl.when(is_well_above).then(
            (share * (share / chance).log() + rest) * pl.col("evidence")
        ),
    )


def _inferred(table: pl.DataFrame) -> pl.DataFrame:
    """Keep the members' rows, with nothing that could be traced to one account.

    Post counts and times stay out: set beside a story's first post or its most active accounts,
    they would show on which side those accounts fall.
    """
    inside, everyone = pl.col("accounts"), pl.col("all_accounts")
    hidden_in_a_crowd = pl.min_horizontal(inside, everyone - inside) >= SMALLEST_INFERRED
    rows = table.filter(hidden_in_a_crowd, code=1)
    rows = rows.with_columns(posts=inside, all_posts=everyone, evidence=everyone, loudest=1)
    return _compared(rows).with_columns(posts=None, first_time=pl.lit(None, pl.Int64))
