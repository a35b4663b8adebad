"""One HTML page that holds its own data, styles and script: the report, and the explorer's."""

import base64
import hashlib
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import jinja2

from wadai.report import wording
from wadai.report.data import overview, whole_report
from wadai.report.encoding import to_json
from wadai.report.language import Say, choose_language, japanese
from wadai.report.private import redact
from wadai.report.view import View
from wadai.store.contents import StoredResult
from wadai.store.edits import Edits

ASSETS = Path(__file__).parent / "assets"
_PRIVATE_SIGN = '<meta name="wadai" content="private">'
_FORMAT_1_SIGN = "<span>Report without post texts or account names</span>"
_DATA = "<data>"  # where it goes; no escaped text can look like this
_IMPORT = re.compile(r'^import [^;]+ from "\./(\w+)\.js";\n', re.MULTILINE)


def render(result: StoredResult, edits: Edits | None = None, *, private: bool = False) -> bytes:
    """Return the report. A `private` one holds no post text, account, id, link or file name."""
    withheld = redact(result, edits or Edits()) if private else None
    view = View(withheld.result, withheld.edits) if withheld else View(result, edits)
    return _page(view, whole_report(view, withheld), private=private, live=False)


def render_explorer(view: View, live: dict[str, object]) -> bytes:
    """Return the page that asks a server for all but its overview. `live` is passed on to it."""
    return _page(view, overview(view, live=live), private=False, live=True)


def is_private(page: Path) -> bool:
    """Say whether a page was made private. Users' text is escaped, so it cannot forge the sign."""
    content = page.read_bytes()
    return any(sign.encode() in content for sign in (_PRIVATE_SIGN, _FORMAT_1_SIGN))


def summary_html(result: StoredResult) -> str:
    """Return a short HTML fragment for a notebook: what was analysed, and the top stories."""
    return _fill("summary.html", View(result, Edits.read(result.folder)), 10)


def _page(view: View, data: bytes, *, private: bool, live: bool) -> bytes:
    script = _script()
    html = _fill(
        "page.html",
        view,
        20,
        data=_DATA,
        private=private,
        private_sign=_PRIVATE_SIGN,
        live=live,
        japanese=to_json(
            {text: own for text, own in japanese().items() if text in script}
        ).decode(),
        style=(ASSETS / "page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    before, _, after = html.encode().partition(_DATA.encode())
    return b"".join([before, data, after])


def _fill(template: str, view: View, n_top: int, **values: object) -> str:
    top = (view.stories if len(view.stories) else view.bursts).head(n_top).to_dicts()
    say = Say(choose_language(view.edits.language))
    shared = {"view": view, "run": view.result.run, "top": top, "say": say, "wording": wording}
    return _environment().get_template(template).render(shared | values)


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        lstrip_blocks=True,
    )


@cache
def _script() -> str:
    """Join the modules, each after those that it imports, as a file cannot import others."""
    modules = {path.stem: path.read_text("utf-8") for path in sorted(ASSETS.glob("*.js"))}
    order = TopologicalSorter({name: _IMPORT.findall(text) for name, text in modules.items()})
    joined = "".join(_IMPORT.sub("", modules[name]) for name in order.static_order())
    return re.sub("^export ", "", joined, flags=re.MULTILINE)
