"""The look that the notebook's Plotly figures share."""

import html
from typing import Any, TypeAlias

Spec: TypeAlias = dict[str, Any]

INK, MUTED, RULE = "#1d1c1a", "#66625b", "#e6e3dc"
ORDINARY, BURST, USUAL, BAND, GAP = "#c7c3ba", "#c93c16", "#2f6288", "#d9e6f0", "#f7ecc8"
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
FONT = (
    "-apple-system, 'Segoe UI', 'Helvetica Neue', Arial, "
    "'Hiragino Sans', 'Yu Gothic', 'Noto Sans CJK JP', sans-serif"
)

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
FROM_ZERO = SCALE | {
    "fixedrange": True,
    "rangemode": "tozero",
    "zeroline": True,
    "zerolinecolor": INK,
}


def time_axis(width: str, n_bins: int) -> Spec:
    return AXIS | {
        "type": "date",
        "showline": False,  # the line at zero takes its place
        "nticks": min(n_bins, 10),
        "tickangle": 0,
        "hoverformat": _clock_format(width),
        "spikethickness": 1,
        "spikecolor": MUTED,
        "tickformatstops": [
            {"dtickrange": [None, _DAY - 1], "value": "%H:%M\n%-d %b %Y"},
            {"dtickrange": [_DAY, 27 * _DAY], "value": "%-d %b\n%Y"},
            {"dtickrange": [27 * _DAY, "M11"], "value": "%b\n%Y"},
            {"dtickrange": ["M11", None], "value": "%Y"},
        ],
    }


def plain(text: str) -> str:
    """Keep users' words from being read as Plotly's markup, or as a formula."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def _clock_format(width: str) -> str:
    """Return the strftime format that names a bin of this width."""
    if width.endswith("y"):
        return "%Y"
    if width.endswith(("mo", "q")):
        return "%b %Y"
    return "%a %-d %b %Y" if width.endswith(("d", "w")) else "%a %-d %b %Y, %H:%M"
