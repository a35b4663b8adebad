"""Plotly figures of a result, for a notebook or to restyle for print."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from wadai.core.errors import WadaiError
from wadai.report import figures, wording
from wadai.report.figures import COLOURS, plain
from wadai.report.language import Say
from wadai.report.view import View
from wadai.store.contents import StoredResult

LABELLED = 10
MOST_BARS = 200  # longer series are drawn as areas
_DASHES = ("solid", "dash", "dot", "dashdot")


def timeline_chart(result: StoredResult) -> go.Figure:
    """All posts over time, with the top stories (or else bursts) numbered at their peaks."""
    view = View(result)
    bins = view.timeline()
    title = f"Posts per {wording.period(Say(), view.width)}"
    figure = _volume(view, bins, title, inside_name="In a story")
    top = (view.stories if len(view.stories) else view.bursts).head(LABELLED)
    top = top.join(bins.select(peak="time", total="posts"), on="peak", maintain_order="left")
    # Those with the same peak are stacked.
    lift = (1 + 1.4 * pl.int_range(pl.len()).over("peak")) * bins["posts"].max() * 0.06
    top = top.with_columns(pl.col("peak").dt.replace_time_zone(None), y=pl.col("total") + lift)
    for row in top.iter_rows(named=True):
        figure.add_scatter(
            x=[row["peak"]],
            y=[row["y"]],
            mode="markers+text",
            text=[str(row["rank"])],
            name=plain(f"{row['rank']}  {row['name'] or row['label']}"),
            marker={"size": 19, "color": "white", "line": {"color": figures.BURST, "width": 1}},
            textfont={"color": figures.INK, "size": 11},
            hovertemplate=Say().posts(row["posts"]),
        )
    return figure.update_layout(legend=_BESIDE)


def story_chart(result: StoredResult, story: int) -> go.Figure:
    """One story against the level of its query before it."""
    if story not in result.stories["story"]:
        raise WadaiError(f"This result has no story {story}; use an id from its stories table.")
    row = result.stories.filter(story=story).row(0, named=True)
    series = result.story_series.filter(story=story).drop("story")
    row["start"] = series.filter(pl.col("time") <= row["onset"])["time"].max()
    return _against_usual(View(result), row, series, "In this story")


def burst_chart(result: StoredResult, rank: int = 1) -> go.Figure:
    """One burst against its usual range."""
    if rank not in result.bursts["rank"]:
        raise WadaiError(f"This result has no burst {rank}; use a rank from its bursts table.")
    row = result.bursts.filter(rank=rank).row(0, named=True)
    series = result.series.filter(rank=rank).drop("rank")
    return _against_usual(View(result), row, series, "In this burst")


def _against_usual(view: View, row: dict[str, Any], series: pl.DataFrame, name: str) -> go.Figure:
    series = series.with_columns(pl.col("posts", "expected", "upper").cast(pl.Float64).round(1))
    series = series.sort("time").with_columns(
        inside=pl.col("posts") * pl.col("time").is_between(row["start"], row["end"]),
        lower=(2 * pl.col("expected") - pl.col("upper")).clip(0),
    )
    when = Say().dates(row["start"].date(), row["end"].date())
    return _volume(view, series, f"{row['label']}, {when}", inside_name=name)


def topic_chart(result: StoredResult, topics: int | Iterable[int] | None = None) -> go.Figure:
    """The share of all posts over time of some topics: by default, the five largest themes."""
    view = View(result)
    labels = dict(view.topics.select("topic", "label").iter_rows())
    if topics is None:
        topics = view.themes["topic"].head(5)
    chosen = list(dict.fromkeys(topics if isinstance(topics, Iterable) else [topics]))
    if unknown := [topic for topic in chosen if topic not in labels]:
        raise WadaiError(f"This result has no topic {unknown[0]}; use one from its topics table.")
    width, shares = view.shares(pl.Series(chosen, dtype=pl.Int64))
    scale = figures.FROM_ZERO | {"tickformat": "~%"}
    axis = figures.time_axis(width, shares["time"].n_unique())
    figure = go.Figure(layout=figures.LAYOUT | {"xaxis": axis, "yaxis": scale})
    for place, topic in enumerate(chosen):
        own = _columns(shares.filter(topic=topic))
        figure.add_scatter(
            x=own["time"],
            y=own["share"],
            mode="lines",
            name=plain(f"{topic}  {labels[topic]}"),
            line={"color": COLOURS[place % len(COLOURS)], "dash": _DASHES[place % len(_DASHES)]},
            fill="tozeroy" if len(chosen) == 1 else "none",
            fillcolor=figures.BAND,
            hovertemplate="%{y:.1%}",
        )
    figure = _titled(figure, f"Share of all posts, by {wording.period(Say(), width)}")
    return figure.update_layout(showlegend=True, legend=_BESIDE)


def line_chart(
    x: Sequence[float],
    series: Mapping[str, Sequence[float]],
    *,
    x_title: str,
    marked: float | None = None,
    log_x: bool = False,
) -> go.Figure:
    """One small panel for each of `series` against `x`, with a rule at `marked`."""
    figure = make_subplots(cols=len(series), subplot_titles=[plain(name) for name in series])
    for panel, (name, y) in enumerate(series.items(), 1):
        line = {"color": figures.USUAL}
        figure.add_scatter(x=list(x), y=list(y), name=plain(name), line=line, row=1, col=panel)
    if marked is not None:
        figure.add_vline(marked, line={"color": figures.BURST, "dash": "dot"})
    figure.update_layout(figures.LAYOUT, template="none", showlegend=False, height=320, margin_t=40)
    scale = "log" if log_x else "linear"
    figure.update_xaxes(figures.AXIS, title=plain(x_title), type=scale, tickvals=list(x))
    return figure.update_yaxes(figures.SCALE)


_BESIDE = {"orientation": "v", "x": 1.02, "y": 1, "yref": "paper", "yanchor": "top"}


def _volume(view: View, table: pl.DataFrame, title: str, inside_name: str) -> go.Figure:
    """Posts over time, with those `inside` picked out, and any usual range behind them."""
    columns = _columns(table)

    def series(column: str, name: str) -> figures.Spec:
        return {"x": columns["time"], "y": columns[column], "name": name, "hovertemplate": "%{y:,}"}

    def step(column: str, name: str, **line: Any) -> go.Scatter:
        look = {"shape": "hvh", "width": 0} | line
        return go.Scatter(series(column, name), mode="lines", line=look)

    def posts(column: str, name: str, colour: str) -> Any:
        if len(table) > MOST_BARS:  # the outline keeps a peak visible that is narrower than a pixel
            outline = step(column, name, color=colour, width=0.6)
            return outline.update(fill="tozeroy", fillcolor=colour)
        return go.Bar(series(column, name), marker={"color": colour, "line": {"width": 0}})

    data = [posts("posts", "Posts", figures.ORDINARY), posts("inside", inside_name, figures.BURST)]
    if "upper" in columns:
        behind = {"hovertemplate": None, "hoverinfo": "skip"}
        expected = step("expected", "Expected", color=figures.USUAL, width=1.5, dash="2px,2px")
        data = [
            *(trace.update(zorder=1) for trace in data),  # or Plotly draws the band over them
            expected.update(zorder=2),
            step("lower", "").update(behind, showlegend=False),
            step("upper", "Usual range").update(behind, fill="tonexty", fillcolor=figures.BAND),
        ]
    figure = go.Figure(data, figures.LAYOUT).update_layout(
        xaxis=figures.time_axis(view.width, len(table)),
        yaxis=figures.FROM_ZERO | {"tickformat": ",~r"},
        barmode="overlay",
        bargap=0.15,
    )
    first, last = table["time"][[0, -1]]
    gaps = [(max(start, first), end) for start, end in view.gaps if start <= last and first < end]
    look = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line_width": 0}
    look |= {"fillcolor": figures.GAP, "name": "Posts were missed", "legendgroup": "gaps"}
    for place, gap in enumerate(gaps):
        x0, x1 = (end.replace(tzinfo=None) for end in gap)
        figure.add_shape(**look, x0=x0, x1=x1, showlegend=not place)
    return _titled(figure, title)


def _titled(figure: go.Figure, title: str) -> go.Figure:
    heading = {"text": plain(title), "x": 0.01, "font": {"size": 16, "color": figures.INK}}
    return figure.update_layout(
        template="none", title=heading, height=420, margin={"t": 48, "b": 80}
    )


def _columns(table: pl.DataFrame) -> dict[str, Any]:
    return table.with_columns(pl.col("time").dt.replace_time_zone(None)).to_dict(as_series=False)
