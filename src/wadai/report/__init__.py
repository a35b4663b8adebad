"""The HTML page and the notebook's charts, from a result alone."""

from wadai.report.edits import build_report
from wadai.report.page import render, summary_html

__all__ = ["build_report", "render", "summary_html"]
