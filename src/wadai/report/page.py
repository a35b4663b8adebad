"""One HTML file that holds its own data, styles and scripts."""

from collections.abc import Iterable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import jinja2

from wadai.report import data, figures, wording
from wadai.report.methods import methods
from wadai.report.private import redact
from wadai.report.view import View
from wadai.store.contents import StoredResult

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = ("base", "charts", "flags", "browser", "burst", "bursts", "sections")
PRIVATE_TITLE = "Report without post texts or account names"
MOST_BYTES = 9_700_000  # for Plotly and the data; the rest of the page is under 0.1 MB


def render(
    result: StoredResult,
    *,
    names: Mapping[int, str] | None = None,
    hidden: Iterable[int] = (),
    private: bool = False,
) -> str:
    """Return the report, with topics renamed by `names` and those in `hidden` left out.

    A `private` page holds no post text, account name, post id, link or file name.
    """
    withheld = redact(result, names or {}) if private else None
    if withheld:
        result, names = withheld.result, withheld.names
    view = View(result, names, hidden)
    plotly = _plotly_script()
    page = data.gather(view, room=MOST_BYTES - len(plotly))
    html = _template("page.html").render(
        view=view,
        run=result.run,
        page=page,
        private=withheld,
        title=PRIVATE_TITLE if private else "Report",
        methods=methods(view),
        font=figures.FONT,
        style=(ASSETS / "page.css").read_text("utf-8"),
        script="".join((ASSETS / f"{name}.js").read_text("utf-8") for name in SCRIPTS),
        plotly=plotly,
    )
    return html.encode(errors="replace").decode()  # a file name need not be valid Unicode


def is_private(page: Path) -> bool:
    """Say whether a page was made private. Users' text is escaped, so it cannot forge the sign."""
    return f"<span>{PRIVATE_TITLE}</span>".encode() in page.read_bytes()


def summary_html(result: StoredResult) -> str:
    """Return a short HTML fragment for a notebook: what was analysed, and the top bursts."""
    return _template("summary.html").render(view=View(result), run=result.run)


@cache
def _template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )
    return environment.get_template(name, globals={"say": wording})


def _plotly_script() -> str:
    # Found without importing Plotly, which would take longer than the whole page.
    package = find_spec("plotly")
    assert package and package.origin
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_text("utf-8")
