"""The notebook's chart of the user's categories."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.colors import hex_to_rgb
from plotly.subplots import make_subplots

from wadai.core.errors import WadaiError
from wadai.read.options import suggestion
from wadai.report import figures
from wadai.report.figures import COLOURS, plain

MOST_PANELS = 12
SMALLEST_GROUP = 0.05  # of the largest's posts; a smaller one's wide band would hide the others
MOST_GROUPS = 4


def category_chart(
    shares: pl.DataFrame, categories: str | Sequence[str] | None = None, by: str | None = None
) -> go.Figure:
    """Draw a panel for each category of a table like `Result.categories`, with its intervals."""
    if shares.is_empty():
        raise WadaiError("This result has no codebook; add one with wadai.apply_codebook.")
    names = shares["category"].unique(maintain_order=True).to_list()
    chosen = [categories] if isinstance(categories, str) else [*(categories or names[:MOST_PANELS])]
    for name in (name for name in chosen if name not in names):
        raise WadaiError(f"The codebook has no category {name!r}; {suggestion(name, names)}.")
    if by is not None and by not in shares["column"]:
        columns = shares["column"].drop_nulls().unique(maintain_order=True).to_list()
        remedy = suggestion(by, columns) if columns else "analyse the posts with a users table"
        raise WadaiError(f"No column {by!r} groups the accounts; {remedy}.")
    shares = shares.filter(pl.col("column").eq_missing(by))
    shares = shares.with_columns(pl.col("time").dt.replace_time_zone(None))
    sizes = shares.group_by("group").agg(pl.sum("all_posts"))
    large = sizes.filter(pl.col("all_posts") >= SMALLEST_GROUP * pl.max("all_posts"))
    groups = large.sort("all_posts", "group", descending=[True, False])["group"][:MOST_GROUPS]

    figure = make_subplots(len(chosen), shared_xaxes=True, subplot_titles=[*map(plain, chosen)])
    for row, name in enumerate(chosen, 1):
        for group, colour in zip(groups, COLOURS, strict=False):
            own = shares.filter(pl.col("group").eq_missing(group), category=name)
            figure.add_traces(_band(own, plain(group or "Everyone"), colour, row == 1), row, 1)
    largest = f", in {len(groups)} of {len(sizes)} groups" if len(sizes) > len(groups) else ""
    title = {"text": f"Share of posts{largest}, with 95% intervals", "x": 0.01}
    figure.update_layout(figures.LAYOUT, template="none", showlegend=by is not None, title=title)
    figure.update_layout(height=140 + 160 * len(chosen), margin={"t": 72, "b": 64})
    figure.update_annotations(x=0, xanchor="left", font={"size": 13, "color": figures.INK})
    figure.update_xaxes(figures.AXIS)
    return figure.update_yaxes(figures.SCALE, tickformat=".2~%", rangemode="tozero")


def _band(series: pl.DataFrame, name: str, colour: str, in_legend: bool) -> list[go.Scatter]:
    shared: dict[str, Any] = {"x": series["time"].to_list(), "mode": "lines", "legendgroup": name}
    edge = shared | {"line": {"width": 0}, "showlegend": False, "hoverinfo": "skip"}
    pale = f"rgba{(*hex_to_rgb(colour), 0.2)}"
    return [
        go.Scatter(edge, y=series["low"].to_list()),
        go.Scatter(edge, y=series["high"].to_list(), fill="tonexty", fillcolor=pale),
        go.Scatter(
            shared,
            y=series["share"].to_list(),
            name=name,
            showlegend=in_legend,
            line={"color": colour, "width": 1.5},
            customdata=series.select("low", "high", "posts").rows(),
            hovertemplate="%{y:.1%} (%{customdata[0]:.1%}–%{customdata[1]:.1%}), "
            "%{customdata[2]:,} posts",
        ),
    ]
