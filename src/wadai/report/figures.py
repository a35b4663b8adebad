"""The notebook's Plotly figures as plain data. A string that starts with `$` is a blank."""

from typing import Any, TypeAlias

Spec: TypeAlias = dict[str, Any]

INK, MUTED, RULE = "#1d1c1a", "#66625b", "#e6e3dc"
ORDINARY, BURST, USUAL, BAND = "#c7c3ba", "#c93c16", "#2f6288", "#d9e6f0"
FONT = (
    "-apple-system, 'Segoe UI', 'Helvetica Neue', Arial, "
    "'Hiragino Sans', 'Yu Gothic', 'Noto Sans CJK JP', sans-serif"
)
MOST_BARS = 200  # longer series are drawn as areas

_DAY = 86_400_000
AXIS: Spec = {
    "showgrid": False,
    "showline": True,
    "linecolor": INK,
    "ticks": "outside",
    "tickcolor": MUTED,
}
SCALE: Spec = {"gridcolor": RULE, "zeroline": False, "nticks": 5, "ticklabelstandoff": 6}
LAYOUT: Spec = {
    "font": {"family": FONT, "size": 12, "color": MUTED},
    "paper_bgcolor": "white",
    "plot_bgcolor": "white",
    "margin": {"l": 50, "r": 20, "t": 8, "b": 44},
    "hovermode": "x unified",
    "hoverlabel": {"bgcolor": "white", "bordercolor": RULE, "font": {"color": INK}},
    "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"}
    | {"traceorder": "normal", "itemclick": False, "itemdoubleclick": False},
}
_FROM_ZERO = SCALE | {
    "fixedrange": True,
    "rangemode": "tozero",
    "zeroline": True,
    "zerolinecolor": INK,
}
_TIME: Spec = AXIS | {
    "type": "date",
    "showline": False,  # the line at zero takes its place
    "nticks": "$ticks",
    "tickangle": 0,
    "hoverformat": "$clock",
    "spikethickness": 1,
    "spikecolor": MUTED,
    "tickformatstops": [
        {"dtickrange": [None, _DAY - 1], "value": "%H:%M\n%-d %b %Y"},
        {"dtickrange": [_DAY, 27 * _DAY], "value": "%-d %b\n%Y"},
        {"dtickrange": [27 * _DAY, "M11"], "value": "%b\n%Y"},
        {"dtickrange": ["M11", None], "value": "%Y"},
    ],
}


def volume(*, dense: bool, band: bool) -> Spec:
    """Posts over time, with those of bursts picked out, and with `band` the usual range behind."""

    def step(blank: str, name: str, **line: Any) -> Spec:
        trace = {"type": "scatter", "mode": "lines", "x": "$time", "y": blank, "name": name}
        return trace | {"line": {"shape": "hvh", "width": 0} | line, "hovertemplate": "%{y:,}"}

    def posts(blank: str, name: str, colour: str) -> Spec:
        if dense:  # the outline keeps a peak visible that is narrower than a pixel
            outline = step(blank, name, color=colour, width=0.6)
            return outline | {"fill": "tozeroy", "fillcolor": colour}
        trace = {"type": "bar", "x": "$time", "y": blank, "name": name, "hovertemplate": "%{y:,}"}
        return trace | {"marker": {"color": colour, "line": {"width": 0}}}

    data = [posts("$posts", "Posts", ORDINARY), posts("$inside", "$inside_name", BURST)]
    if band:
        # Plotly draws lines over bars unless told otherwise.
        data = [trace | {"zorder": 1} for trace in data]
        behind = {"hovertemplate": None, "hoverinfo": "skip"}
        data += [
            step("$expected", "Expected", color=USUAL, width=1.5, dash="2px,2px") | {"zorder": 2},
            step("$lower", "") | behind | {"showlegend": False},
            step("$upper", "Usual range") | behind | {"fill": "tonexty", "fillcolor": BAND},
        ]
    layout = {"xaxis": _TIME, "barmode": "overlay", "bargap": 0.15}
    return {"data": data, "layout": LAYOUT | layout | {"yaxis": _FROM_ZERO | {"tickformat": ",~r"}}}


def share() -> Spec:
    """A theme's share of all posts over time."""
    line = {"type": "scatter", "mode": "lines", "x": "$time", "y": "$share", "name": "$name"}
    look = {"line": {"color": USUAL, "width": 2}, "fill": "tozeroy", "fillcolor": BAND}
    scale = _FROM_ZERO | {"tickformat": "~%"}
    return {
        "data": [line | look | {"hovertemplate": "%{y:.1%}"}],
        "layout": LAYOUT | {"xaxis": _TIME, "yaxis": scale, "showlegend": False},
    }


def fill(spec: Any, **blanks: Any) -> Any:
    if isinstance(spec, dict):
        return {key: fill(value, **blanks) for key, value in spec.items()}
    if isinstance(spec, list):
        return [fill(value, **blanks) for value in spec]
    return blanks[spec[1:]] if isinstance(spec, str) and spec.startswith("$") else spec


def clock_format(width: str) -> str:
    """Return the strftime format that names a bin of this width."""
    if width.endswith("y"):
        return "%Y"
    if width.endswith(("mo", "q")):
        return "%b %Y"
    return "%a %-d %b %Y" if width.endswith(("d", "w")) else "%a %-d %b %Y, %H:%M"
