"""What the tests of reading share. The samples are invented."""

import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from wadai.core.workers import Workers
from wadai.read.spool import spool_posts

SAMPLES = Path(__file__).parent / "samples"
EXPORTS = Path(__file__).parent / "exports"
TOOLS = Path(__file__).parent / "tools"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))


def read(source, **options):
    """Return the posts and the log as a dict."""
    with tempfile.TemporaryDirectory() as folder, Workers(1) as workers:
        spool = spool_posts(source, Path(folder), options, workers)
        posts = pl.concat(pl.read_parquet(p.read_bytes()) for p in spool.parts)
    log = spool.log
    return posts, vars(log) | {"read": log.read, "posts": log.posts, "skipped": dict(+log.skipped)}


def save(path, content, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
    return path


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def tweet(number, text="hello", **fields):
    return {
        "id_str": str(1809422013551349761 + number),
        "created_at": "Sat Jul 06 03:00:00 +0000 2024",
        "text": text,
        "user": {"screen_name": "hoshi"},
        **fields,
    }


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)
