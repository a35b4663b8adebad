"""Reading: speed by format, memory by size, and each limit under a cap on memory and time.

python benchmarks/reading.py speed|files|update|memory|limits [SCALE] [PATTERN OF SAMPLES]

The inputs are the tests' invented samples, repeated with new ids and texts.
"""

import csv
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
from functools import partial
from pathlib import Path

import polars as pl
import psutil
import zstandard

from wadai.core.errors import WadaiError
from wadai.core.workers import Workers
from wadai.read.batch import Batch
from wadai.read.formats.records import posts_of
from wadai.read.merge import Known
from wadai.read.platforms import x, zeeschuimer
from wadai.read.spool import spool_posts

FILES = Path(__file__).resolve().parent.parent / "tests" / "read"
CAP_MB, CAP_SECONDS = 1500, 30
# What a post's id looks like in each sample; a repeat overwrites eight of its characters.
ID = re.compile(
    r"\b(?:(?:18094|11273)\d{13,14}|3kwl\w{9}|9vdemo\d{4}|zz[cd]\d{3})\b|(?<=\"t[13]_)[pc]1"
)
# The samples leave out most fields, so each record is padded to an estimate of its real bytes.
SIZES = {
    "samples/x_v1.jsonl": 4000,
    "samples/x_v2_pages.jsonl": 1500,
    "samples/x_v2_flat.jsonl": 2500,
    "samples/x_v2_stream.jsonl": 2000,
    "samples/x_archive.zip": 1000,
    "samples/zeeschuimer.ndjson": 5000,
    "samples/snscrape.jsonl": 2000,
    "samples/bluesky_jetstream.jsonl": 800,
    "samples/bluesky_jetstream_v2.jsonl": 800,
    "samples/bluesky_feed.json": 1800,
    "samples/mastodon_statuses.json": 3000,
    "samples/mastodon_outbox.json": 1500,
    "samples/misskey_notes.json": 1500,
    "samples/reddit_submissions.zst": 3000,
    "samples/reddit_comments.zst": 1500,
    "exports/telegram.json": 600,
    "tools/discord.json": 1000,
    "tools/slack/general/2024-07-06.json": 1200,
    "tools/youtube.json": 1200,
    "tools/yt-dlp.json": 600,
    "tools/youtube-comment-downloader.jsonl": 400,
    "tools/zeeschuimer-tiktok.ndjson": 8000,
    "tools/zeeschuimer-instagram.ndjson": 8000,
    "tools/zeeschuimer-threads.ndjson": 4000,
    "tools/apify-x.json": 2500,
    "tools/apify-tiktok.json": 2500,
    "tools/apify-facebook.json": 2000,
    "tools/apify-youtube.json": 500,
    "tools/apify-reddit.json": 800,
    "tools/apify-instagram.csv": 2500,
    "tools/meta-content-library.csv": 600,
    "tools/crowdtangle.csv": 800,
    "tools/talkwalker.csv": 1200,
    "tools/discord.csv": 0,
    "tools/twilog.csv": 0,
    "exports/meltwater-date-time.csv": 800,
    "exports/ytdt-comments.csv": 0,
    **{f"samples/{name}.csv": 800 for name in ("4cat", "rtweet", "twint")},
    **{f"samples/{name}.csv": 2000 for name in ("twarc", "snscrape", "brandwatch")},
}
DIGEST = "fedcba9876543210" * 2
FILLER = [f"https://media.example.com/images/{DIGEST}{'01234567' * 8}", None, False, 1080, "medium"]
LISTS = ("data", "feed", "orderedItems", "messages", "items", "comments")  # that hold the records


def padded(record, size):
    """Add unused fields, in objects of twenty as the platforms nest them."""
    page = record.get("data")
    if isinstance(page, list):
        return record | {"data": [padded(post, size) for post in page]}
    missing = (size - len(json.dumps(record, ensure_ascii=False).encode())) // 46
    fields = [(f"unused_{n}", FILLER[n % 5]) for n in range(missing)]
    return record | {f"more_{n}": dict(fields[n : n + 20]) for n in range(0, missing, 20)}


def sections(name):
    """Return a sample's opening, the records to repeat, what lies between repeats, and its end."""
    data, size = (FILES / name).read_bytes(), SIZES[name]
    if name.endswith(".zip"):
        data = zipfile.ZipFile(io.BytesIO(data)).read("data/tweets.js").partition(b"=")[2]
    elif name.endswith(".zst"):
        data = zstandard.ZstdDecompressor(max_window_size=2**31).stream_reader(data).read()
    text, dumps = data.decode("utf-8-sig"), partial(json.dumps, ensure_ascii=False)
    if name.endswith(".csv"):
        rows = list(csv.reader(io.StringIO(text[max(0, text.find("Query Id")) :])))
        extra = max(0, size - len(text) // len(rows)) // 26
        header = [] if "twilog" in name else [rows.pop(0) + [f"unused_{n}" for n in range(extra)]]
        rows = [row + [FILLER[n % 5] for n in range(extra)] for row in rows if row]
        csv.writer(top := io.StringIO()).writerows(header)
        csv.writer(body := io.StringIO()).writerows(rows)
        return top.getvalue(), body.getvalue(), "", ""
    if name.endswith((".json", ".zip")):
        whole, opening, closing = json.loads(text), "[", "]"
        if isinstance(whole, dict):
            key = next(key for key in LISTS if key in whole)
            opening, closing = dumps(whole | {key: "\0"}).split('"\\u0000"')
            whole, opening, closing = whole[key], opening + "[", "]" + closing
        return opening, ",\n".join(dumps(padded(r, size)) for r in whole), ",\n", closing
    records = (json.loads(line) for line in text.split("\n") if line.strip().endswith("}"))
    if platform := {"x_v1": x.V1, "zeeschuimer": zeeschuimer.ITEMS}.get(re.split("[/.-]", name)[1]):
        # These samples are full of notices and private posts, which cost less.
        records = (r for r in records if posts_of([(1, r)], platform, None, Batch()))
    return "", "".join(dumps(padded(record, size)) + "\n" for record in records), "", ""


def write_sample(name, path, megabytes):
    """Repeat a sample, with new ids, until it has a size."""
    opening, text, between, closing = sections(name)
    marked = ID.sub(lambda found: f"{found[0][:5]}\0{found[0][-6:]}", text)
    marked = re.sub(r'(?<="id": )\d{1,3}\b', "\\g<0>\0", marked)
    marked = re.sub(r'(?<=ts": "1720253400\.)', "\0", marked).encode()
    rng = random.Random(0)
    with (zstandard.open if name.endswith(".zst") else open)(path, "wb") as file:
        file.write(opening.encode())
        for number in range(int(megabytes * 1e6 / len(marked))):
            repeat = marked.replace(b"\0", b"%08d" % number)
            if name.endswith(".zst"):  # so that it packs about as real records do
                repeat = re.sub(DIGEST.encode(), lambda _: b"%032x" % rng.getrandbits(128), repeat)
            file.write(between.encode() * (number > 0) + repeat)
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
    """Read one file, and print the seconds, CPU seconds, records, peak memory and any refusal."""
    process, peak, start = psutil.Process(), [0], time.perf_counter()

    def cpu():
        return sum(sum(one.cpu_times()[:2]) for one in (process, *process.children(True)))

    def watch():
        while True:
            peak[0] = max(peak[0], process.memory_info().rss / 2**20)
            if peak[0] > CAP_MB:
                os._exit(3)
            time.sleep(0.01)

    threading.Thread(target=watch, daemon=True).start()
    records, refusal, before = 0, "", cpu()
    with tempfile.TemporaryDirectory() as folder, Workers() as workers:
        try:
            log = spool_posts(path, Path(folder), {}, workers).log
            assert not log.skipped["damaged"], log.notes
            records = log.read
        except WadaiError as error:
            refusal = str(error).replace(path, "FILE")
        print(json.dumps([time.perf_counter() - start, cpu() - before, records, peak[0], refusal]))


def run(path, seconds=300):
    command = [sys.executable, __file__, "child", path]
    answer = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=seconds)
    return json.loads(answer.stdout)


def speed(path, scale, only=""):
    def report(name):
        seconds, cpu, records, _, refusal = run(path)
        megabytes = path.stat().st_size / 1e6
        rates = f"{records / seconds:>10,.0f} a second {records / cpu:>10,.0f} a CPU second"
        print(
            f"{name:<40}{records:>10,} records {megabytes:>5.0f} MB {rates} {refusal}", flush=True
        )

    for name in filter(re.compile(only).search, SIZES):
        write_sample(name, path, scale * max(SIZES[name], 150) / 10)
        report(name)
    for kind in ("parquet", "csv", "ndjson"):
        if re.search(only, name := f"table.{kind}"):
            getattr(table(int(scale * 1_000_000)).collect(), f"write_{kind}")(path)
            report(name)


def files(path, scale):
    """Many files of ten posts each."""
    count = int(scale * 5000)
    posts = table(10 * count).collect()
    for kind in ("csv", "ndjson", "parquet"):
        (folder := path.with_name(kind)).mkdir()
        for number, rows in enumerate(posts.iter_slices(10)):
            getattr(rows, f"write_{kind}")(folder / f"{number}.{kind}")
        seconds, cpu, records, _, refusal = run(folder)
        assert records == posts.height, refusal
        print(f"{count:,} {kind} files: {seconds:.1f} s, {cpu:.1f} CPU s", flush=True)


def update(path, scale):
    """A few new posts beside many known ones, and alone."""
    posts = table(int(scale * 4_500_000)).unique("id", maintain_order=True).collect()
    posts.tail(40_000).write_parquet(path)
    with Workers() as workers:
        parts = spool_posts(posts[:-40_000], path.with_name("known"), {}, workers).parts
        for known, name in ((parts, f"beside {posts.height - 40_000:,}"), ([], "alone")):
            start, cpu = time.perf_counter(), time.process_time()
            log = spool_posts(path, path.with_name(name), {}, workers, Known(known)).log
            seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
            print(f"{log.posts:,} posts {name}: {seconds:.2f} s, {cpu:.2f} CPU s", flush=True)


def memory(path, scale):
    small = int(scale * 1_000_000)
    for name, ids in (("with ids", True), ("without ids", False)):
        peaks = []
        for posts in (small, 10 * small):
            table(posts, ids).collect().write_parquet(path, compression="lz4")
            seconds, _, _, peak, _ = run(path)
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
        seconds, _, _, peak, refusal = run(path, CAP_SECONDS)
        assert refusal, f"{name} was not refused"
        print(f"{name:<10}{seconds:>5.1f} s {peak:>5.0f} MB  {refusal}", flush=True)


if __name__ == "__main__":
    if sys.argv[1] == "child":
        child(sys.argv[2])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            part = {f.__name__: f for f in (speed, files, update, memory, limits)}[sys.argv[1]]
            part(Path(scratch, "posts"), float(sys.argv[2]) if sys.argv[2:] else 1, *sys.argv[3:])
