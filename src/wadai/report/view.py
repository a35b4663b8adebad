"""A result as its reader asked to see it: topics renamed or hidden, times on the local clock."""

from collections.abc import Iterable, Mapping

import polars as pl

from wadai.core.errors import WadaiError
from wadai.store.contents import StoredResult

MOST_SHARES = 200  # points in a theme's chart


class View:
    def __init__(
        self,
        result: StoredResult,
        names: Mapping[int, str] | None = None,
        hidden: Iterable[int] = (),
    ) -> None:
        self.result, self.names, self.hidden = result, dict(names or {}), sorted(set(hidden))
        if unknown := {*self.names, *self.hidden} - set(result.topics["topic"]):
            raise WadaiError(
                f"This result has no topic {min(unknown)} to rename or hide; use numbers from "
                "topics.csv, in the options and in report.json."
            )
        self.width: str = result.run["settings"]["bin"]
        self.zone: str = result.run["settings"]["tz"]

        shown = ~pl.col("topic").is_in(self.hidden)
        name = pl.col("topic").replace_strict(self.names, default=None, return_dtype=pl.String)
        is_theme = pl.col("kind") == "theme"
        self.topics = result.topics.filter(shown).with_columns(
            label=name.fill_null(pl.col("label"))
        )
        self.themes = self.topics.filter(is_theme).sort("posts", "topic", descending=[True, False])
        # A theme bursts for a new reason each time, so its bursts keep their own labels.
        self.bursts = (
            result.bursts.filter(shown)
            .sort("rank")
            .with_columns(
                label=pl.when(~is_theme).then(name).fill_null(pl.col("label")), when=self.when()
            )
        )

    def when(self) -> pl.Expr:
        """Word the span from `start` to `end` as briefly as is clear: `6–8 Jan 2021`."""
        start, end = pl.col("start"), pl.col("end")

        def same(unit: str) -> pl.Expr:
            return _clock(start).dt.truncate(unit) == _clock(end).dt.truncate(unit)

        def span(first: str, last: str, until: pl.Expr = end) -> pl.Expr:
            return start.dt.strftime(first) + until.dt.strftime(last)

        day = "%-d %b %Y"
        if self.width.endswith(("mo", "q", "y")):
            month = start.dt.strftime("%b %Y")
            return pl.when(same("1mo")).then(month).otherwise(span("%b %Y", " – %b %Y"))
        if self.width.endswith(("d", "w")):
            return (
                pl.when(same("1d"))
                .then(start.dt.strftime(day))
                .when(same("1mo"))
                .then(span("%-d", f"–{day}"))
                .when(same("1y"))
                .then(span("%-d %b", f" – {day}"))
                .otherwise(span(day, f" – {day}"))
            )
        close = end + pl.duration(seconds=1)
        return (
            pl.when(same("1d"))
            .then(span(f"{day}, %H:%M", "–%H:%M", close).str.replace("00:00$", "24:00"))
            .otherwise(span(f"{day}, %H:%M", " – %-d %b, %H:%M", close))
        )

    def timeline(self) -> pl.DataFrame:
        """Return each bin's `time`, its `posts`, and those of them `inside` a burst."""
        inside = (
            self.result.series.join(self.bursts.select("rank", "start", "end"), on="rank")
            .filter(pl.col("time").is_between("start", "end"))
            .group_by("time")
            .agg(inside=pl.sum("posts"))
        )
        totals = self.result.totals.join(inside, on="time", how="left").sort("time")
        inside_posts = pl.min_horizontal(pl.col("inside").fill_null(0), "posts")
        return totals.select("time", pl.col("posts"), inside=inside_posts.round().cast(pl.Int64))

    def shares(self, topics: pl.Series) -> tuple[str, pl.DataFrame]:
        """Return a width that keeps a chart legible, and each topic's `share` at every `time`."""
        totals, width, period = self.result.totals, self.width, pl.col("time")
        for wider in ("1d", "1w", "1mo", "1y"):
            periods = totals.select(period.n_unique()).item()
            merged = totals.select(pl.col("time").dt.truncate(wider).n_unique()).item()
            if periods > MOST_SHARES and 5 <= merged < periods:
                width, period = wider, pl.col("time").dt.truncate(wider)
        volumes = (
            self.result.volumes.filter(pl.col("topic").is_in(topics.implode()))
            .group_by(pl.col("topic").cast(topics.dtype), period)
            .agg(pl.col("posts").cast(pl.Float64).sum())
        )
        return width, (
            topics.to_frame("topic")
            .join(totals.group_by(period).agg(total=pl.sum("posts")), how="cross")
            .join(volumes, on=["topic", "time"], how="left")
            .select(
                "topic",
                "time",
                share=pl.when(pl.col("total") > 0).then(
                    pl.col("posts").fill_null(0) / pl.col("total")
                ),
            )
            .sort("topic", "time")
        )


def _clock(time: pl.Expr) -> pl.Expr:
    return time.dt.replace_time_zone(None)


def seconds(column: str) -> pl.Expr:
    """Count seconds on the run's wall clock, so that a page reads the same in every zone."""
    return _clock(pl.col(column)).dt.epoch("s")
