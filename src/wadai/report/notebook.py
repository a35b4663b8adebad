"""Plotly figures of a result, for a notebook or to restyle for print."""

import html
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from wadai.core.errors import WadaiError
from wadai.report import figures, wording
from wadai.report.view import View
from wadai.store.contents import StoredResult

LABELLED_BURSTS = 10
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_DASHES = ("solid", "dash", "dot", "dashdot")


def timeline_chart(result: StoredResult) -> go.Figure:
    """All posts over time, with the top bursts numbered at their peaks."""
    view = View(result)
    bins = view.timeline()
    title = f"Posts per {wording.period(view.width)}"
    figure = _volume(view, bins, title, inside_name="In a burst")
    top = view.bursts.head(LABELLED_BURSTS).join(
        bins.select(peak="time", total="posts"), on="peak", maintain_order="left"
    )
    # Bursts with the same peak are stacked.
    lift = (1 + 1.4 * pl.int_range(pl.len()).over("peak")) * bins["posts"].max() * 0.06
    top = top.with_columns(pl.col("peak").dt.replace_time_zone(None), y=pl.col("total") + lift)
    for burst in top.iter_rows(named=True):
        figure.add_scatter(
            x=[burst["peak"]],
            y=[burst["y"]],
            mode="markers+text",
            text=[str(burst["rank"])],
            name=_text(f"{burst['rank']}  {burst['label']}"),
            marker={"size": 19, "color": "white", "line": {"color": figures.BURST, "width": 1}},
            textfont={"color": figures.INK, "size": 11},
            hovertemplate=wording.count(burst["posts"], "post"),
        )
    return figure.update_layout(legend=_BESIDE)


def burst_chart(result: StoredResult, rank: int = 1) -> go.Figure:
    """One burst's topic against its usual range."""
    view = View(result)
    if rank not in view.bursts["rank"]:
        raise WadaiError(f"This result has no burst {rank}; use a rank from its bursts table.")
    burst = view.bursts.row(by_predicate=pl.col("rank") == rank, named=True)
    during = pl.col("time").is_between(burst["start"], burst["end"])
    series = result.series.filter(rank=rank).sort("time").drop("rank")
    series = series.with_columns(pl.col("posts", "expected", "upper").cast(pl.Float64).round(1))
    series = series.with_columns(
        inside=pl.when(during).then("posts").otherwise(0),
        lower=(2 * pl.col("expected") - pl.col("upper")).clip(0),
    )
    return _volume(view, series, f"{burst['label']}, {burst['when']}", inside_name="In this burst")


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
    figure = _titled(go.Figure(lines, layout), f"Share of all posts, by {wording.period(width)}")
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
