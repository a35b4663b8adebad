"""Plotly figures of a result, for a notebook or to restyle for print."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from wadai.core.errors import WadaiError
from wadai.report import figures, wording
from wadai.report.language import Say
from wadai.report.view import View
from wadai.store.contents import StoredResult

LABELLED = 10
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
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
            name=_text(f"{row['rank']}  {row['name'] or row['label']}"),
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
    spec = figures.share()
    lines = []
    for place, topic in enumerate(chosen):
        name = _text(f"{topic}  {labels[topic]}")
        line = figures.fill(spec["data"][0], **_columns(shares.filter(topic=topic)), name=name)
        look = {"color": _COLOURS[place % len(_COLOURS)], "dash": _DASHES[place % len(_DASHES)]}
        lines.append(line | {"line": look, "fill": "none"} if len(chosen) > 1 else line)
    ticks = min(shares["time"].n_unique(), 10)
    layout = figures.fill(spec["layout"], clock=figures.clock_format(width), ticks=ticks)
    figure = _titled(
        go.Figure(lines, layout), f"Share of all posts, by {wording.period(Say(), width)}"
    )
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
    figure = make_subplots(cols=len(series), subplot_titles=[_text(name) for name in series])
    for panel, (name, y) in enumerate(series.items(), 1):
        line = {"color": figures.USUAL}
        figure.add_scatter(x=list(x), y=list(y), name=_text(name), line=line, row=1, col=panel)
    if marked is not None:
        figure.add_vline(marked, line={"color": figures.BURST, "dash": "dot"})
    figure.update_layout(figures.LAYOUT, template="none", showlegend=False, height=320, margin_t=40)
    scale = "log" if log_x else "linear"
    figure.update_xaxes(figures.AXIS, title=_text(x_title), type=scale, tickvals=list(x))
    return figure.update_yaxes(figures.SCALE)


_BESIDE = {"orientation": "v", "x": 1.02, "y": 1, "yref": "paper", "yanchor": "top"}


def _volume(view: View, table: pl.DataFrame, title: str, inside_name: str) -> go.Figure:
    spec = figures.volume(dense=len(table) > figures.MOST_BARS, band="upper" in table.columns)
    axis = {"clock": figures.clock_format(view.width), "ticks": min(len(table), 10)}
    filled = figures.fill(spec, **_columns(table), **axis, inside_name=inside_name)
    return _titled(go.Figure(filled), title)


def _titled(figure: go.Figure, title: str) -> go.Figure:
    heading = {"text": _text(title), "x": 0.01, "font": {"size": 16, "color": figures.INK}}
    return figure.update_layout(
        template="none", title=heading, height=420, margin={"t": 48, "b": 80}
    )


def _columns(table: pl.DataFrame) -> dict[str, Any]:
    return table.with_columns(pl.col("time").dt.replace_time_zone(None)).to_dict(as_series=False)


def _text(text: str) -> str:
    """Keep users' words from being read as Plotly's markup, or as a formula."""
    return html.escape(text, quote=False).replace("$", "&#36;")
