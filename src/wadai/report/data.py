"""The JSON inside the page, cut to a size that opens at once and fits in an email.

Nested tables are stored by column. Times are seconds on the run's wall clock.
"""

import json
from dataclasses import dataclass

import polars as pl

from wadai.report import figures
from wadai.report.view import View, seconds

MOST_BURSTS = 5000
MOST_THEMES = 300
MOST_GROUPS = 5  # of one column in one burst, besides the one that led and the first
MOST_FAVOURITES = 5  # themes of one group
MOST_CHARACTERS = 700  # of one post
LEAST_BYTES = 500_000


@dataclass
class Data:
    json: str
    listed: int  # bursts in the list
    detailed: int  # those of them with a chart and posts
    themes: int
    tracked: int
    grouped: bool
    share_width: str


def gather(view: View, *, room: int) -> Data:
    """Serialise what the page shows in about `room` bytes, the best ranked first."""
    timeline = view.timeline()
    bins = timeline.select(seconds("time"), "posts", "inside").to_dict(as_series=False)
    closing = timeline.tail(1).select(pl.col("time").dt.offset_by(view.width))
    themes = view.themes.head(MOST_THEMES)
    share_width, shares = view.shares(themes["topic"])
    group_names, groups, theme_groups = _groups(view)
    fixed = {
        "bins": bins,
        "end": closing.select(seconds("time")).item(),
        "zone": view.zone,
        "clock": figures.clock_format(view.width),
        "shareClock": figures.clock_format(share_width),
        "shareTimes": shares.unique("time").sort("time").select(seconds("time"))["time"].to_list(),
        "groups": group_names.to_dicts(),
        "mostBars": figures.MOST_BARS,
        "figures": {
            "share": figures.share(),
            "timeline": [figures.volume(dense=dense, band=False) for dense in (False, True)],
            "burst": [figures.volume(dense=dense, band=True) for dense in (False, True)],
        },
    }
    head = json.dumps(fixed, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
    room = max(room - len(head.encode()), LEAST_BYTES)

    examples = view.result.examples
    parts: dict[str, pl.Series] = {}

    def add(name: str, table: pl.DataFrame, portion: float) -> int:
        nonlocal room
        encoded = pl.struct(pl.all()).struct.json_encode().str.replace_all("<", r"\u003c")
        rows = table.select(encoded).to_series()
        parts[name] = rows.filter((rows.str.len_bytes() + 1).cum_sum() <= room * portion)
        room -= int(parts[name].str.len_bytes().sum()) + len(parts[name])
        return len(parts[name])

    n_tracked = add("tracked", _tracked(view), 0.3)
    n_themes = add("themes", _themes(themes, shares, examples), 0.25)
    add("favourites", _favourites(view, theme_groups), 0.2)
    listed = add("bursts", _bursts(view.bursts.head(MOST_BURSTS), groups), 0.5)
    detailed = add("details", _details(view, listed, groups, examples), 1)
    arrays = "".join(f',"{name}":[{",".join(rows)}]' for name, rows in parts.items())
    text = f"{head[:-1]}{arrays}}}"
    return Data(text, listed, detailed, n_themes, n_tracked, len(group_names) > 0, share_width)


def _nest(table: pl.DataFrame, inner: pl.DataFrame, key: str, name: str) -> pl.DataFrame:
    """Give each row of `table` its rows of `inner`, as one list for each column."""
    inner = inner.cast({key: table.schema[key]}).join(
        table.select(key), on=key, how="semi", maintain_order="left"
    )
    nested = inner.group_by(key).agg(pl.all()).select(key, pl.struct(pl.exclude(key)).alias(name))
    return table.join(nested, on=key, how="left", maintain_order="left")


def _rounded(*columns: str, digits: int = 3) -> pl.Expr:
    return pl.col(*columns).cast(pl.Float64).round_sig_figs(digits)


def _whole(column: str) -> pl.Expr:
    return pl.col(column).cast(pl.Float64).round().cast(pl.Int64, strict=False)


def _measures() -> list[pl.Expr]:
    """What every burst has, be it a topic's or a tracked word's."""
    times = [seconds(column) for column in ("start", "peak", "end")]
    expected = pl.col("expected").cast(pl.Float64).round(2)
    return [*times, _whole("posts"), expected, _rounded("ratio", digits=4), _rounded("q_value")]


def _curve() -> list[pl.Expr]:
    return [_whole("posts"), pl.col("expected", "upper").cast(pl.Float64).round(1)]


def _groups(view: View) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Return the groups, each with an `id`, and their rows for the bursts and the themes shown."""
    group = ["inferred", "column", "group"]
    of_bursts = view.result.groups.filter(
        pl.col("rank").is_in(view.bursts["rank"].head(MOST_BURSTS).implode())
    )
    of_themes = view.result.theme_groups.with_columns(inferred=False).filter(
        pl.col("topic").is_in(view.themes["topic"].implode())
    )
    names = pl.concat(t.select(group) for t in (of_themes, of_bursts)).unique(maintain_order=True)
    # Numbered so that columns keep the order of the users file.
    names = names.with_row_index("id").with_columns(pl.min("id").over("inferred", "column"))
    names = names.sort("inferred", "id", "group").select(pl.row_index("id"), *group)
    of_bursts, of_themes = (
        table.join(names, on=group, maintain_order="left") for table in (of_bursts, of_themes)
    )
    return names, of_bursts, of_themes


def _favourites(view: View, groups: pl.DataFrame) -> pl.DataFrame:
    """Return the themes that each group talks about most out of proportion."""
    usual = pl.col("usual_share")
    ratio = pl.col("share") / usual  # infinite where the group talks of nothing else
    chosen = (
        groups.filter("favoured")
        .sort(ratio, descending=True, maintain_order=True)
        .filter(pl.row_index().over("id") < MOST_FAVOURITES)
        .select("id", "topic", _rounded("share"), usual=_rounded("usual_share"))
        .join(view.themes.select("topic", "label"), on="topic", maintain_order="left")
    )
    sizes = groups.group_by("id").agg(pl.sum("posts")).sort(-pl.col("posts"), "id")
    return _nest(sizes, chosen, "id", "themes")


def _bursts(bursts: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    # Squared, as in a chi-squared test: by size alone, a holiday beats a group's own agenda.
    size = pl.coalesce("posts", "accounts") / pl.col("share")
    excess = (size * (pl.col("share") - pl.col("usual_share")) ** 2).round_sig_figs(3)
    roles = groups.group_by(pl.col("rank").cast(bursts.schema["rank"])).agg(
        led=pl.col("id").filter("led"),
        excess=excess.filter("led"),
        first=pl.col("id").filter("was_first"),
    )
    return bursts.select(
        *("rank", "topic", "kind", "label", "when", "accounts", "recurs", "ongoing"),
        *_measures(),
        pl.col("words", "hashtags").fill_null(""),
        loudest=_rounded("loudest_share", digits=2),
        copied=_rounded("copied_share", digits=2),
    ).join(roles, on="rank", how="left", maintain_order="left")


def _details(view: View, listed: int, groups: pl.DataFrame, examples: pl.DataFrame) -> pl.DataFrame:
    table = view.bursts.head(listed).select("rank", "hashtag_posts")
    bins = view.result.totals.select("time").sort("time").with_row_index("bin")
    series = view.result.series.join(table.select("rank"), on="rank").join(bins, on="time")
    series = series.sort("rank", "bin")
    starts = series.group_by("rank").agg(pl.min("bin"))
    table = table.join(starts, on="rank", how="left", maintain_order="left")
    table = _nest(table, series.select("rank", *_curve()), "rank", "series")

    place = pl.col("share").rank("ordinal", descending=True).over("rank", "column", "inferred")
    worth_showing = (place <= MOST_GROUPS) | pl.any_horizontal("led", "was_first", "inferred")
    splits = groups.filter(worth_showing).select(
        *("rank", "id", "accounts", "posts"),
        _rounded("share"),
        usual=_rounded("usual_share"),
        time=seconds("first_time"),
    )
    table = _nest(table, splits, "rank", "groups")
    table = _nest(table, view.result.voices.select("rank", "user", "posts"), "rank", "voices")
    return _nest(table, _posts(examples, "rank"), "rank", "examples")


def _posts(examples: pl.DataFrame, key: str) -> pl.DataFrame:
    text = pl.col("text")
    long = text.str.len_chars() > MOST_CHARACTERS
    clipped = pl.when(long).then(text.str.head(MOST_CHARACTERS) + "…").otherwise(text)
    return examples.select(key, "role", seconds("time"), "user", "url", clipped)


def _themes(themes: pl.DataFrame, shares: pl.DataFrame, examples: pl.DataFrame) -> pl.DataFrame:
    table = themes.select("topic", "label", _whole("posts"), pl.col("words").fill_null(""))
    table = _nest(table, shares.select("topic", _rounded("share")), "topic", "series")
    return _nest(
        table, _posts(examples.filter(pl.col("rank").is_null()), "topic"), "topic", "examples"
    )


def _tracked(view: View) -> pl.DataFrame:
    tracked, bursts = view.result.tracked, view.result.tracked_bursts
    words = tracked.select("word").unique(maintain_order=True)
    series = (
        words.join(view.result.totals.select("time"), how="cross")
        .join(tracked, on=["word", "time"], how="left")
        .sort("time")
        .with_columns(pl.col("posts").fill_null(0))
    )
    table = _nest(words, series.select("word", *_curve()), "word", "series")
    bursts = bursts.sort("posts", descending=True, maintain_order=True)
    found = bursts.select("word", "accounts", *_measures(), when=view.when())
    return _nest(table, found, "word", "bursts")
