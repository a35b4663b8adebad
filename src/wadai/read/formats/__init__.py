"""Containers of posts: delimited text, workbooks, JSON and frames."""
