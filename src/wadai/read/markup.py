"""Texts that were saved as HTML, or as Python prints bytes and lists, to plain text."""

import ast
import codecs
import html
import re
from collections.abc import Callable

import polars as pl

from wadai.core.objects import rich_text

# Sites sanitise the HTML of posts to a few tags and escape the rest, so patterns are enough.
_QUOTE_LINK = re.compile(r"<(p|span) class=\"[^\"<>]*quote-inline[^<>]*>")
_LINE = re.compile(r"<br ?/?>|</li>|</div>")
_PARAGRAPH = re.compile(r"(?:</(?:p|blockquote|pre|ul|ol|h[1-6])>\s*)+")
_TAG = re.compile(r"<[^<>]*>")
_HTML = r"<br ?/?>|</(?:p|a|b|i|span|div|em|strong)>|&(?:#\d+|#x[0-9a-fA-F]+|quot|apos|nbsp);"
_ALL_HTML = r"(?s)^<(?:p|div)[ >].*</(?:p|div)>\s*$"
_UNESCAPED = r"&\s|<[^a-zA-Z/!]"  # which HTML would not hold
_HTML_SHARE = 0.02  # fewer texts with tags than this are posts about HTML
_BYTES = r"""b(?:'.*'|".*")"""
_PIECES = r"""\[.*\{['"]type['"]: ?['"]\w+['"], ?['"]text['"]:.*\]"""


def plain_text(markup: str) -> str:
    if "quote-inline" in markup and (link := _QUOTE_LINK.search(markup)):
        depth, end = 1, len(markup)
        for tag in re.compile(f"<(/?){link[1]}\\b[^<>]*>").finditer(markup, link.end()):
            depth += -1 if tag[1] else 1
            if not depth:
                end = tag.end()
                break
        markup = markup[: link.start()] + markup[end:]
    markup = _PARAGRAPH.sub("\n\n", _LINE.sub("\n", markup))
    return html.unescape(_TAG.sub("", markup)).strip()


def _from_bytes(literal: str) -> str:
    try:
        return codecs.escape_decode(literal[2:-1].encode())[0].decode(errors="replace")
    except ValueError:
        return literal


def _from_pieces(literal: str) -> str:
    try:
        return rich_text(ast.literal_eval(literal)).encode(errors="replace").decode()
    except (ValueError, SyntaxError, TypeError, KeyError, RecursionError, MemoryError):
        return literal


def _from_literal(literal: str) -> str:
    return _from_bytes(literal) if literal.startswith("b") else _from_pieces(literal)


def without_markup(texts: pl.Series, known_html: bool) -> tuple[pl.Series, pl.Series]:
    """Return a column's plain texts, and which of them have had their &amp; decoded."""
    texts = _changed(texts, texts.str.contains(f"(?s)^(?:{_BYTES}|{_PIECES})$"), _from_literal)
    is_html = texts.str.contains(_HTML).fill_null(False)
    if not known_html and (tagged := int(is_html.sum())):
        common = tagged >= _HTML_SHARE * texts.count()
        if not common or 4 * texts.str.contains(_UNESCAPED).sum() > tagged:
            is_html &= texts.str.contains(_ALL_HTML)
    return _changed(texts, is_html, plain_text), is_html


def _changed(texts: pl.Series, marked: pl.Series, change: Callable[[str], str]) -> pl.Series:
    if not len(places := marked.arg_true()):
        return texts
    return texts.clone().scatter(places, list(map(change, texts.gather(places).to_list())))
