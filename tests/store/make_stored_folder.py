"""Make the folder that the tests keep of a format: python -m store.make_stored_folder DIR

Run it from `tests`, once for each new format. Format 1 had no `forget`, so it reads a deletion.
"""

import contextlib
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

from invented import FLOOD, MONDAY, posts_about, stream
from store.folder_bytes import deletion, json_lines, tweet

import wadai

NOON = MONDAY + timedelta(days=3, seconds=43201)
SECRET = "zqsecret kettle toast, a long post that goes on well past its first thirty letters"
FIRST = 10**18 + 1


def make(out):
    records = [
        tweet(FIRST, NOON, "zqauthor", SECRET),
        tweet(FIRST + 1, NOON, "fan1", SECRET, is_repost=True),
        tweet(FIRST + 2, NOON, "Alice", "coffee toast"),
        tweet(FIRST + 3, NOON, "alice", "coffee jam"),
    ]
    posts = stream(posts_about(FLOOD, 40, 10), days=14, daily=20)
    result = wadai.analyze([posts, json_lines(Path("old.jsonl"), records)], out)
    wadai.build_report(out, rename={result.bursts["topic"][0]: "The great flood"}, hide=[1])
    if result.run["format_version"] > 1:
        wadai.forget(out, users="zqauthor")
    else:
        wadai.update(out, json_lines(Path("news.jsonl"), [deletion(FIRST)]), format="x-v1")
    (out / "report.html").unlink()  # which is mostly Plotly


if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        make(folder)
