"""Reading: speed by format, memory by size, and each limit under a cap on memory and time.

python benchmarks/reading.py speed|memory|limits [SCALE]

The inputs are the tests' invented samples, repeated with new ids and texts.
"""

import gzip
import io
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from pathlib import Path

import polars as pl
import psutil
import zstandard

from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.read.spool import spool_posts

SAMPLES = Path(__file__).resolve().parent.parent / "tests" / "read" / "samples"
CAP_MB, CAP_SECONDS = 1500, 30
# What a post's id looks like in each sample; a repeat overwrites its last eight characters.
ID = re.compile(r"(?:\b(?:18094|11273)\d{13,14}|3kwl\w{9}|9vdemo\d{4}|zz[cd]\d{3})\b")
# The samples leave out most fields, so these bring X's posts to a real size.
PROFILE = {f"profile_field_{n}": ["https://example.com/a/b.png", n, None][n % 3] for n in range(36)}
FIELDS = {f"post_field_{n}": [None, False, n, "0123456789"][n % 4] for n in range(22)}


def padded(value):
    if isinstance(value, list):
        return [padded(item) for item in value]
    if not isinstance(value, dict):
        return value
    extra = PROFILE if "screen_name" in value else FIELDS if "truncated" in value else {}
    return {key: padded(item) for key, item in value.items()} | extra


def repeated(text, times):
    """Yield copies of a sample in which every post has a new id."""
    pieces, ids = ID.split(text), ID.findall(text)
    marked = "".join(f"{a}{b[:5]}\0{b[-6:]}" for a, b in zip(pieces, ids, strict=False))
    for number in range(times):
        yield (marked + pieces[-1]).replace("\0", f"{number:08d}")


def write_sample(name, path, times):
    data = (SAMPLES / name).read_bytes()
    opening, between, closing = "", "", ""
    if name.endswith(".zip"):
        data = zipfile.ZipFile(io.BytesIO(data)).read("data/tweets.js").partition(b"=")[2]
    elif name.endswith(".zst"):
        data = zstandard.ZstdDecompressor(max_window_size=2**31).stream_reader(data).read()
    text = data.decode()
    if name.endswith(".csv"):
        start = text.index("\n", text.index("Query Name") if "brandwatch" in name else 0) + 1
        opening, text = text[:start], text[start:]
    elif name.endswith((".json", ".zip")):
        start, end = re.search(r"\[\s*\{", text).start() + 1, text.rindex("]")
        opening, text, between, closing = text[:start], text[start:end], ",", text[end:]
    elif name == "x_v1.jsonl":
        records = (json.loads(line) for line in text.split("\n") if line.strip())
        text = "".join(json.dumps(padded(r)) + "\n" for r in records if "user" in r)
    with (zstandard.open if name.endswith(".zst") else open)(path, "wb") as file:
        file.write(opening.encode())
        for number, copy in enumerate(repeated(text.rstrip() + "\n", times)):
            file.write((between * (number > 0) + copy).encode())
        file.write(closing.encode())


def table(posts, ids=True):
    """Japanese posts of about 50 characters; a tenth come twice."""
    rng = random.Random(0)
    letters = [chr(code) for code in (*range(0x3042, 0x3090), *range(0x4E00, 0x4F00))]
    texts = ["".join(rng.choices(letters, k=45)) + f" #タグ{n}" * (n % 2) for n in range(50_000)]
    number = pl.int_range(posts) * 9 // 10
    return pl.LazyFrame().select(
        *[(number * 4099 + 1809422013551349761).cast(pl.String).alias("id")] * ids,
        time=(number * 20_000 + 1720234800 * 10**6).cast(pl.Datetime("us", "UTC")),
        user="user" + (number % 99_991).cast(pl.String),
        text=pl.lit(pl.Series(texts)).gather(number % len(texts)),
    )


def child(path):
    """Read one file, and print the seconds, the posts read, the peak memory and any refusal."""
    process, peak, start = psutil.Process(), [0], time.perf_counter()

    def watch():
        while True:
            peak[0] = max(peak[0], process.memory_info().rss / 2**20)
            if peak[0] > CAP_MB:
                os._exit(3)
            time.sleep(0.01)

    threading.Thread(target=watch, daemon=True).start()
    posts, refusal = 0, ""
    with tempfile.TemporaryDirectory() as folder, Workers() as workers:
        try:
            log = spool_posts(path, Path(folder), {}, workers).log
            assert not log.skipped["damaged"], log.notes
            posts = log.read - log.skipped["not a post"]
        except WadaiError as error:
            refusal = str(error).replace(path, "FILE")
        print(json.dumps([time.perf_counter() - start, posts, peak[0], refusal]))


def run(path, seconds=300):
    command = [sys.executable, __file__, "child", path]
    answer = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=seconds)
    return json.loads(answer.stdout)


def speed(path, scale):
    def report(name):
        seconds, posts, _, refusal = run(path)
        megabytes = path.stat().st_size / 1e6
        rates = f"{posts / seconds:>10,.0f} posts/s {megabytes / seconds:>5.0f} MB/s"
        print(f"{name:<24}{posts:>10,} posts {megabytes:>6.0f} MB {rates} {refusal}", flush=True)

    expected = json.loads((SAMPLES / "expected.json").read_bytes())
    for name in (
        *("x_v1.jsonl", "x_v2_pages.jsonl", "x_v2_flat.jsonl", "x_archive.zip"),
        *("zeeschuimer.ndjson", "snscrape.jsonl", "bluesky_jetstream.jsonl", "bluesky_feed.json"),
        *("mastodon_statuses.json", "mastodon_outbox.json", "misskey_notes.json"),
        *("reddit_submissions.zst", "twarc.csv", "4cat.csv", "snscrape.csv", "brandwatch.csv"),
        *("rtweet.csv", "twint.csv", "x_v2_stream.jsonl", "bluesky_jetstream_v2.jsonl"),
    ):
        posts = scale * (300_000 if name == "x_v1.jsonl" else 100_000)
        write_sample(name, path, int(posts / len(expected[name])))
        report(name)
    reddit = table(int(scale * 100_000)).rename({"time": "created_utc", "user": "author"})
    reddit.with_columns(title="text").rename({"text": "selftext"}).collect().write_csv(path)
    report("reddit-csv")
    for kind in ("parquet", "csv", "ndjson"):
        getattr(table(int(scale * 1_000_000)).collect(), f"write_{kind}")(path)
        report(f"table, {kind}")


def memory(path, scale):
    small = int(scale * 1_000_000)
    for name, ids in (("with ids", True), ("without ids", False)):
        peaks = []
        for posts in (small, 10 * small):
            table(posts, ids).collect().write_parquet(path, compression="lz4")
            seconds, _, peak, _ = run(path)
            peaks.append(peak)
            print(f"{name}: {posts:,} posts, {seconds:.1f} s, peak {peak:.0f} MB", flush=True)
        print(f"{name}: {(peaks[1] - peaks[0]) * 2**20 / (9 * small):.1f} bytes a post")


def limits(path, scale):
    import xlsxwriter

    with xlsxwriter.Workbook(sheet := io.BytesIO()) as book:
        book.add_worksheet().write_column(1_000_000, 16_000, ["x"])
        book.worksheets()[0].write_row(0, 0, ["time", "text"])
    row = b"2024-07-06," + b"a" * 10_000 + b"\n"
    line = b'{"time": "2024-07-06", "text": "a"}\n'
    for name, content in {
        "post": lambda: b"time,text\n2024-07-06," + b"a" * 2**25,
        "line": lambda: line + b'{"text": "' + b"a" * 2**28,
        "nesting": lambda: line + b'{"a":' * 1_000_000,
        "expansion": lambda: gzip.compress(b"time,text\n") + gzip.compress(row * 1000) * 10_000,
        "sheet": sheet.getvalue,
        "damage": lambda: line * 30 + b"x\n" * 2**26,
    }.items():
        path.write_bytes(content())
        seconds, _, peak, refusal = run(path, CAP_SECONDS)
        assert refusal, f"{name} was not refused"
        print(f"{name:<10}{seconds:>5.1f} s {peak:>5.0f} MB  {refusal}", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "child":
        child(sys.argv[2])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            part = {"speed": speed, "memory": memory, "limits": limits}[sys.argv[1]]
            part(Path(scratch, "posts"), float(sys.argv[2]) if sys.argv[2:] else 1)
