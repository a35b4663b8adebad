"""Who was talking: each burst's and theme's split by group, against the group's usual share."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from wadai.accounts.names import account_key
from wadai.core.arrays import Bools, Ints

SMALLEST_INFERRED = 10  # accounts on each side of an inferred split
BASELINE_POSTS = 1000  # a usual share rests on at least this many posts, where there are that many
MISSED_SHARE = 0.05  # a group with this usual share gets a row even if it said nothing
MOST_GROUPS = 1000
MOST_NUMBERED_GROUPS = 20  # more different numbers than this are a measure, such as followers
CHANCE = 0.05
LEADING_ODDS = 2  # the odds of a leading group's share, against those of its usual share
MOST_THEME_ROWS = 100_000  # for one column
CHUNK = 1 << 20  # posts

_MEASURES: dict[str, type[pl.DataType]] = {"accounts": pl.Int64, "posts": pl.Int64}
_MEASURES |= dict.fromkeys(("share", "usual_share", "ratio"), pl.Float64)
_RATIO = pl.when(pl.col("usual_share") > 0).then(pl.col("share") / pl.col("usual_share"))
_WORTH_A_ROW = (pl.col("posts") > 0) | (pl.col("usual_share") >= MISSED_SHARE)


def burst_groups(
    *,
    burst: Ints,
    account: Ints,
    bins: Ints,
    time: Ints,
    clear: Bools,
    accounts: pl.Series,
    users: pl.DataFrame | None = None,
    members: pl.DataFrame | None = None,
    tz: str = "UTC",
) -> pl.DataFrame:
    """Return one row for each burst, column and group.

    The arrays have one item a post: its burst's rank (0 for none), its place in `accounts` (-1 if
    unknown), its bin (-1 to ignore the post), its time in microseconds, and whether it clearly
    names its burst's story, as a first post must. `users` has a `user` column and any others;
    `members` has `user` and `keyword`, for inferred attributes.
    """
    schema = pl.Schema(
        {"rank": pl.Int32, "column": pl.String, "group": pl.String, "inferred": pl.Boolean}
        | _MEASURES
        | {"led": pl.Boolean, "first_post": pl.Datetime("us", tz), "was_first": pl.Boolean}
    )
    if users is None and members is None:
        return schema.to_frame()

    posts = pl.LazyFrame(
        {"rank": burst, "account": account, "bin": bins, "time": time, "clear": clear}
    )
    posts = posts.filter(pl.col("account") >= 0, pl.col("bin") >= 0)
    authors = (
        posts.filter(pl.col("rank") > 0)
        .with_columns(time=pl.when("clear").then("time"))
        .group_by("rank", "account")
        .agg(posts=pl.len(), first_post=pl.min("time"), low=pl.min("bin"), high=pl.max("bin"))
        .with_columns(pl.col("posts", "low", "high").cast(pl.Int64))
        .collect(engine="streaming")
    )
    names, tables = account_key(accounts), []
    for column, values in _columns(names, users):
        split = _split(posts, authors, values).with_columns(column=pl.lit(column), inferred=False)
        tables.append(_compare(split, "posts"))
    if members is not None:
        for (keyword,), rows in members.group_by("keyword", maintain_order=True):
            belongs = names.is_in(account_key(rows["user"]).implode())
            tables.append(_inferred(_split(posts, authors, belongs), keyword))

    first_post = pl.col("first_post").cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(tz)
    return _stack([table.with_columns(first_post) for table in tables], schema)


def theme_groups(
    *,
    topic: Ints,
    n_themes: int,
    account: Ints,
    bins: Ints,
    accounts: pl.Series,
    users: pl.DataFrame | None,
) -> pl.DataFrame:
    """Return one row for each theme, column of `users` and group.

    `topic` has one item a post, and the other arguments are those of `burst_groups`. A group's
    usual share is that of all other posts, be they of another theme, an event or no topic.
    """
    schema = pl.Schema({"topic": pl.Int32, "column": pl.String, "group": pl.String} | _MEASURES)
    if users is None:
        return schema.to_frame()

    # Sorting one number a post takes far less memory than grouping by theme and account.
    counted = (account >= 0) & (bins >= 0)
    keys = topic[counted].astype(np.int64)
    keys[(keys < 0) | (keys > n_themes)] = n_themes
    keys <<= 32
    keys |= account[counted]
    keys.sort()
    is_new = np.append(True, keys[1:] != keys[:-1])[: len(keys)]
    tables = [
        _theme_split(keys, is_new, n_themes, values).with_columns(column=pl.lit(column))
        for column, values in _columns(account_key(accounts), users)
    ]
    return _stack(tables, schema)


def _theme_split(keys: Ints, is_new: Bools, n_themes: int, values: pl.Series) -> pl.DataFrame:
    """Compare each group's share of each theme with its share of the other posts.

    If that makes too many rows, a group keeps the themes with most posts above its usual share.
    """
    groups, codes = _coded(values)
    code = codes.fill_null(len(groups)).to_numpy()
    posts, authors = np.zeros((2, len(groups) + 1, n_themes + 1), np.int32)
    for start in range(0, len(keys), CHUNK):
        part = slice(start, start + CHUNK)
        cell = code[keys[part] & 0xFFFFFFFF] * (n_themes + 1) + (keys[part] >> 32)
        np.add.at(posts.ravel(), cell, np.int32(1))
        np.add.at(authors.ravel(), cell[is_new[part]], np.int32(1))

    by_group, by_theme = posts[:-1].sum(axis=1), posts[:-1].sum(axis=0)
    total, themes = by_group.sum(), np.flatnonzero(by_theme[:-1])
    shortfalls = (
        by_theme[themes] * (size / max(total, 1)) - own[themes]
        for size, own in zip(by_group, posts[:-1], strict=True)
    )
    most = MOST_THEME_ROWS // len(groups)
    kept = [themes[np.argsort(shortfall, kind="stable")[:most]] for shortfall in shortfalls]
    group, theme = np.arange(len(groups)).repeat(len(kept[0])), np.concatenate(kept)
    own, size = posts[group, theme], by_theme[theme]
    return (
        pl.DataFrame({"topic": theme, "accounts": authors[group, theme], "posts": own})
        .with_columns(
            group=groups.gather(group),
            share=own / size,
            usual_share=(pl.Series(by_group[group] - own) / pl.Series(total - size)).fill_nan(None),
        )
        .filter(_WORTH_A_ROW)
        .with_columns(ratio=_RATIO)
        .sort("share", "group", descending=[True, False])
    )


def _stack(tables: list[pl.DataFrame], schema: pl.Schema) -> pl.DataFrame:
    """Make one rounded table of the columns' tables, in the order of its first field."""
    typed = [table.select(schema.names()).cast(schema) for table in tables]
    return (
        pl.concat([schema.to_frame(), *typed])
        .with_columns(pl.col(pl.Float64).round_sig_figs(4))
        .sort(pl.first(), maintain_order=True)
    )


def grouping_columns(accounts: pl.Series, users: pl.DataFrame) -> list[str]:
    """Return the columns of `users` by which these accounts can be split."""
    return [column for column, _ in _columns(account_key(accounts), users)]


def _columns(names: pl.Series, users: pl.DataFrame | None) -> Iterator[tuple[str, pl.Series]]:
    """Yield each column that can group accounts, with its value for every one of `names`."""
    if users is None:
        return
    users = users.with_columns(account_key(users["user"])).unique("user", keep="first")
    known = names.to_frame("user").join(users, on="user", how="left", maintain_order="left")
    for column in known.drop("user", "bio", strict=False):
        if column.dtype.is_nested() or column.dtype == pl.Binary:
            continue
        values = column.cast(pl.String).str.strip_chars().replace("", None)
        given = values.drop_nulls()
        numbers = given.cast(pl.Float64, strict=False).null_count() == 0
        most = MOST_NUMBERED_GROUPS if numbers else MOST_GROUPS
        if 2 <= given.n_unique() <= most and 2 * given.is_duplicated().sum() >= len(given):
            yield column.name, values


def _coded(values: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Return the groups in order, and each account's place among them."""
    return values.drop_nulls().unique().sort(), values.rank("dense").cast(pl.Int64) - 1


def _split(posts: pl.LazyFrame, authors: pl.DataFrame, values: pl.Series) -> pl.DataFrame:
    """Count each burst's posts and accounts by group, and find the group's usual share.

    `values` holds every account's group. Accounts without one are left out of both shares.
    """
    groups, codes = _coded(values)
    code = pl.lit(codes).gather(pl.col("account")).alias("code")
    authors = authors.with_columns(code).drop_nulls("code")
    activity = posts.select(code, "bin").drop_nulls().group_by("code", "bin").len().collect()
    n_bins = int(activity["bin"].to_numpy().max(initial=0)) + 1

    # Running sums over (group, bin) give a group's posts in any span by two searches.
    activity = activity.select("code", "len", "bin", key=pl.col("code") * n_bins + pl.col("bin"))
    activity = activity.cast({"len": pl.Int64}).sort("key")
    running = np.append(0, activity["len"].to_numpy().cumsum())
    by_bin = np.bincount(activity["bin"].to_numpy(), activity["len"].to_numpy(), n_bins)

    bursts = authors.group_by("rank").agg(
        pl.min("low"),
        pl.max("high"),
        all_posts=pl.sum("posts"),
        all_accounts=pl.len().cast(pl.Int64),
        # Kish's effective sample size: one loud account is little evidence.
        evidence=pl.sum("posts") ** 2 / (pl.col("posts") ** 2).sum(),
    )
    bursts = _with_window(bursts, by_bin.astype(np.int64))

    sizes = activity.group_by("code").agg(pl.sum("len"))
    large = sizes.filter(pl.col("len") >= pl.sum("len") * MISSED_SHARE / 5).select("code")
    table = (
        authors.group_by("rank", "code")
        .agg(pl.sum("posts"), pl.min("first_post"), accounts=pl.len().cast(pl.Int64))
        .join(
            bursts.select("rank").join(large, how="cross"),
            on=["rank", "code"],
            how="full",
            coalesce=True,
        )
        .with_columns(pl.col("posts", "accounts").fill_null(0))
        .join(bursts, on="rank")
    )
    keys, base = activity["key"].to_numpy(), table["code"].to_numpy() * n_bins
    before = running[np.searchsorted(keys, base + table["low"].to_numpy())]
    through = running[np.searchsorted(keys, base + table["high"].to_numpy(), side="right")]
    return table.with_columns(
        group=groups.gather(table["code"]),
        usual_share=((pl.Series(through - before) - table["posts"]) / table["others"]).fill_nan(
            None
        ),
    ).filter(_WORTH_A_ROW)


def _with_window(bursts: pl.DataFrame, by_bin: Ints) -> pl.DataFrame:
    """Widen each burst's bins until they hold enough other posts to say what is usual.

    Comparing with posts of the same time is fair to a collection whose make-up changes.
    """
    running = np.append(0, by_bin.cumsum())
    low, high, own = (bursts[name].to_numpy() for name in ("low", "high", "all_posts"))
    wanted = np.minimum(np.maximum(own, BASELINE_POSTS), running[-1] - own)
    step = 1.0
    while (short := (others := running[high + 1] - running[low] - own) < wanted).any():
        low = np.maximum(low - short * int(step), 0)
        high = np.minimum(high + short * int(step), len(by_bin) - 1)
        step *= 1.25
    return bursts.with_columns(low=low, high=high, others=others)


def _compare(table: pl.DataFrame, unit: str) -> pl.DataFrame:
    """Add each group's share of the burst's `unit`, and say which group led and which was first.

    Of the groups well above their usual share, the one least likely to be so by chance led, if
    the Chernoff bound on that binomial tail, exp(-n KL), is below CHANCE shared between groups.
    """
    share, usual = pl.col("share"), pl.col("usual_share")
    floor = 0.5 / pl.col("others")
    chance = usual.clip(floor, 1 - floor)
    divergence = share * (share / chance).log() + (
        (1 - share) * ((1 - share) / (1 - chance)).log()
    ).fill_nan(0)
    is_well_above = share * (1 - chance) >= LEADING_ODDS * chance * (1 - share)
    surprise = pl.col("surprise")
    unlikely = surprise > np.log(max(table["code"].n_unique(), 1) / CHANCE)
    return (
        table.with_columns(share=pl.col(unit) / pl.col(f"all_{unit}"))
        .with_columns(
            ratio=_RATIO,
            surprise=pl.when(is_well_above, pl.col("accounts") > 1).then(
                divergence * pl.col("evidence")
            ),
        )
        .with_columns(
            led=(unlikely & (surprise == surprise.max().over("rank"))).fill_null(False),
            was_first=(pl.col("first_post") == pl.min("first_post").over("rank")).fill_null(False),
        )
        .sort("share", "group", descending=[True, False])
    )


def _inferred(split: pl.DataFrame, keyword: str) -> pl.DataFrame:
    """Keep the members' rows, with nothing that could be traced to one account.

    Post counts and times stay out: set beside a burst's first post or its most active accounts,
    they would show on which side those accounts fall.
    """
    inside = pl.col("accounts")
    hidden_in_a_crowd = pl.min_horizontal(inside, pl.col("all_accounts") - inside)
    rows = split.filter("group", hidden_in_a_crowd >= SMALLEST_INFERRED)
    return _compare(rows.with_columns(evidence="all_accounts"), "accounts").with_columns(
        column=pl.lit("keyword"),
        group=pl.lit(keyword),
        inferred=True,
        posts=None,
        first_post=pl.lit(None, pl.Int64),
        was_first=None,
    )
