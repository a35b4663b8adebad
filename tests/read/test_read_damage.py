import gzip
import io
import json
import os
import random
import re
import zipfile
from itertools import accumulate

import polars as pl
import pytest
import xlsxwriter
import zstandard
from read.reading_helpers import EXPECTED, SAMPLES, json_lines, read, save, tweet

from wadai.core.errors import WadaiError
from wadai.read import limits
from wadai.read.formats import brackets
from wadai.read.formats.blocks import TextFile
from wadai.read.formats.brackets import too_deep
from wadai.read.formats.jsonfile import JsonFile
from wadai.read.posts import POST_SCHEMA
from wadai.read.sources import Input

ROUNDS = int(os.environ.get("WADAI_FUZZ_ROUNDS", 6))
ROWS = [f'2024-07-06,"雨の投稿\n{n}"\n'.encode() for n in range(20)]
LINES = json_lines(tweet(n, f"雨の投稿 {n}") for n in range(20)).encode().splitlines(keepends=True)


@pytest.mark.parametrize("block", [150, 2**20])
@pytest.mark.parametrize(
    ("content", "line", "why"),
    [
        (b"".join([*LINES[:7], b'{"id_str": "1", "te\n', *LINES[7:]]), 8, "not valid JSON"),
        (b"".join([*LINES, LINES[0][:50]]), 21, "not valid JSON"),
        (b"".join([LINES[0][50:], *LINES]), 1, "not valid JSON"),
        (b"".join([*LINES, json.dumps(tweet(99, ["a"])).encode()]), 21, "not a whole x-v1 record"),
        (b"".join([*LINES[:2], b'{"text": "\xff"}\n', *LINES[2:]]), 3, "--encoding"),
        (b"[\n" + b",".join([*LINES, LINES[0][:50]]), 22, "breaks off"),
        (b"".join([b"time,text\n", *ROWS[:3], b"2024-07-06,a,b\n", *ROWS[3:]]), 8, "cells"),
        (b"".join([b"time,text\n", *ROWS[:3], b"2024-07-06,\xff\n", *ROWS[3:]]), 8, "--encoding"),
        (b"".join([b"time,text\n", *ROWS[:3], b"soon,a\n", *ROWS[3:]]), 8, "'soon' is not a time"),
        (b"".join([b"time,text\n", *ROWS, ROWS[0][:-2]]), 42, "half-written"),
    ],
    ids=range(10),
)
def test_a_damaged_line_is_skipped_and_shown(content, line, why, block, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", block * 4)
    posts, log = read(save(tmp_path / "posts.txt", content), encoding="utf-8")
    assert (posts.height, log["skipped"]) == (20, {"damaged": 1})
    assert f"posts.txt, line {line}, was skipped" in log["notes"][0]
    assert why in log["notes"][0]


def test_a_file_in_no_known_encoding_names_the_option(tmp_path):
    with pytest.raises(WadaiError, match="name its encoding with --encoding"):
        read(save(tmp_path / "a", b"".join([b"time,text\n", *ROWS, b"2024-07-06,\x81\xff\n"])))


def test_many_damaged_lines_stop_the_reading(tmp_path):
    with pytest.raises(WadaiError, match=r"too many damaged records \(6 so far\).*line 21"):
        read(save(tmp_path / "a", b"".join(LINES) + b"oops\n" * 6))


@pytest.mark.parametrize("lost", [b'"', b"{", b"}"])
def test_a_lost_mark_cannot_hide_the_rest_of_a_document(lost, tmp_path):
    content = b"[" + b",".join([*LINES[:3], LINES[3].replace(lost, b"", 1), *LINES[4:]]) + b"]"
    with pytest.raises(WadaiError, match="too many damaged"):
        read(save(tmp_path / "a.json", content))


@pytest.mark.parametrize("pack", [gzip.compress, zstandard.compress])
def test_a_cut_download_gives_what_it_has_and_says_so(pack, tmp_path):
    packed = pack(json_lines(tweet(n, str(n**5)) for n in range(3000)).encode())
    posts, log = read(save(tmp_path / "a", packed[: len(packed) * 3 // 4]))
    assert 1000 < posts.height < 3000
    assert "ends early" in log["notes"][-1]


def test_limits(tmp_path, monkeypatch):
    deep = b'{"a":' + b"[" * 400_000 + b"]" * 400_000 + b"}\n"
    monkeypatch.setattr(limits, "RECORD_BYTES", 2**21)
    monkeypatch.setattr(limits, "BLOCK_BYTES", 2**20)
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 2**20)
    monkeypatch.setattr(limits, "DAMAGED_IN_BLOCK", 100)
    for content, message in [
        (b"time,text\n2024-07-06," + b"a" * (2**20 + 1), "line 2, has a post of over 1 MB"),
        (LINES[0] + b'{"a":"' + b"a" * 2**22, "line 2, starts a record of over 2 MB"),
        (b"".join([*LINES, deep]), "line 21, nests over 500 deep"),
        (LINES[0] + b'{"a":' * 501 + b"1" + b"}" * 501, "line 2, nests over 500 deep"),
        (LINES[0] + b'{"a":"}","b":' * 501 + b"1" + b"}" * 501, "line 2, nests over 500 deep"),
        (b"[" * 5000, "nests over 500 deep"),
        (b"[" + b'{"a":' * 501 + b"1" + b"}" * 501 + b"]", "nests over 500 deep"),
        (gzip.compress(LINES[0] * 20_000) * 50, "expands to over 200 times"),
        (b"".join(LINES) + b"x\n" * 5000, r"too many damaged records \(101 so far"),
    ]:
        with pytest.raises(WadaiError, match=message):
            read(save(tmp_path / "a", content))


def test_the_first_line_that_nests_too_deep_is_found(monkeypatch):
    def depth(line):
        bare = re.sub(rb'"[^"]*("|$)', b"", line)
        return max(accumulate((c in b"[{") - (c in b"]}") for c in bare), default=0)

    monkeypatch.setattr(limits, "NESTING", 70)
    rng, answers = random.Random(0), set()
    kinds = [b"", b"{}", b"[" + b"[]," * 99 + b"1]", b'["' + b"[" * 99 + b'"]', b"]" * 9]
    kinds += [b"[" * 70 + b"]" * 70, b'["]",' * 71, b"[]" * 99 + b'"broken off', b"[" * 71]
    for _ in range(300):
        lines = [rng.choice(kinds) + b" " * rng.randrange(70) + b"\n" for _ in range(4)]
        deep = [number for number, line in enumerate(lines) if depth(line) > 70]
        expected = len(b"".join(lines[: deep[0]])) if deep else None
        assert too_deep(b"".join(lines)[:-1]) == expected, lines
        answers.add(deep[0] if deep else None)
    assert answers == {None, 0, 1, 2, 3}


def test_long_lines_keep_their_numbers_across_blocks(tmp_path, monkeypatch):
    path = save(tmp_path / "a", b"\xef\xbb\xbf" + b"".join([*LINES[:17], b"x\n", *LINES[17:]]))
    whole, _ = read(path)
    for name, size in {"BLOCK_BYTES": 100, "BLOCK_LINES": 4, "CACHED_BYTES": 64}.items():
        monkeypatch.setattr(limits, name, size)
    assert len(list(JsonFile(TextFile(Input("a", path), None)).pieces())) in (5, 6)
    posts, log = read(path)
    assert posts.equals(whole)
    assert "line 18, was skipped" in log["notes"][0]


def test_a_far_off_cell_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["time", "text"])
        sheet.write(60_000, 1_000, "x")
    with pytest.raises(WadaiError, match="far-off cells"):
        read(tmp_path / "a.xlsx")


def test_an_archives_names_lead_nowhere(tmp_path):
    path = tmp_path / "in" / "a.zip"
    with zipfile.ZipFile(save(path, b""), "w") as archive:
        archive.writestr("../../posts.csv", "time,text\n2024-07-06,a\n")
    assert read(path)[0].height == 1
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


def originals():
    yield from ((name, (SAMPLES / name).read_bytes()) for name in EXPECTED)
    frame = pl.DataFrame({"id": [1, 2], "time": "2024-07-06", "text": "雨 #a", "hashtags": "a"})
    for name in ("parquet", "excel", "json", "ndjson"):
        getattr(frame, f"write_{name}")(content := io.BytesIO())
        yield name, content.getvalue()
    yield "gzip", gzip.compress(b"".join(LINES), mtime=0)


def mangled(content, rng):
    at = rng.randrange(len(content))
    junk = rng.choice(
        [b'"', b"\n", b"\r", b",", b"\0", b"\xff", b"{", b"]", b"\\", rng.randbytes(4)]
    )
    return rng.choice(
        [
            content[:at],
            content[at:],
            content[:at] + junk + content[at:],
            content[:at] + junk + content[at + len(junk) :],
            content[:at] + content[rng.randrange(len(content)) :],
        ]
    )


def reshaped(value, rng):
    """Put a value of another type somewhere in a record."""
    if isinstance(value, dict | list) and value and rng.random() < 0.85:
        key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        value[key] = reshaped(value[key], rng)
        return value
    return rng.choice([None, True, -1, 1e300, 2**64, "", "\ud800", [], [None], [[1]], {}, {"a": 1}])


def assert_posts_or_error(path):
    try:
        posts, log = read(path)
    except WadaiError as error:
        assert "\n" not in str(error)
    else:
        assert posts.schema == POST_SCHEMA
        assert not any(posts[name].has_nulls() for name in list(POST_SCHEMA)[:6] if name != "user")
        assert log["posts"] == posts.height


@pytest.mark.parametrize(("name", "content"), list(originals()), ids=lambda value: str(value)[:20])
def test_mangled_input_gives_posts_or_an_error(name, content, tmp_path):
    rng = random.Random(name)
    for _ in range(ROUNDS):
        assert_posts_or_error(save(tmp_path / "posts", mangled(content, rng)))
    if "json" in name:
        for _ in range(ROUNDS):
            parts = (
                content.strip().split(b"\n") if name.endswith(("jsonl", "ndjson")) else [content]
            )
            records = [json.loads(part) for part in parts if part.strip().endswith((b"}", b"]"))]
            for _ in range(3):
                records = [reshaped(record, rng) for record in records]
            assert_posts_or_error(save(tmp_path / "posts", "\n".join(map(json.dumps, records))))


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1", "euc-jp"])
def test_a_header_garbled_by_the_wrong_encoding_blames_the_encoding(encoding, tmp_path):
    path = save(tmp_path / "a.csv", "日時,本文\n2024-07-06,地震です\n".encode("cp932"))
    with pytest.raises(WadaiError, match=f"is not {encoding}; name its encoding"):
        read(path, encoding=encoding)


@pytest.mark.parametrize("seed", range(5))
def test_brackets_are_found_as_a_parser_finds_them(seed, monkeypatch):
    monkeypatch.setattr(limits, "CACHED_BYTES", 64)
    rng = random.Random(seed)
    words = ["".join(rng.choices('a"\\[]{}雨', k=rng.randrange(90))) for _ in range(60)]
    data = json.dumps([{word: [word]} for word in words], ensure_ascii=False).encode()
    outside = re.sub(rb'"(?:[^"\\]|\\.)*"', lambda string: b" " * len(string[0]), data)
    places, _, depths = brackets.brackets(data)
    assert places.tolist() == [found.start() for found in re.finditer(rb"\S(?<![,:])", outside)]
    assert depths.tolist() == [1, *[2, 3, 2, 1] * 60, 0]


def test_a_wrapper_with_a_record_on_each_line_is_not_json_lines(tmp_path):
    content = b'{"statuses": [\n' + b",\n".join(map(bytes.strip, LINES)) + b"\n]}"
    posts, log = read(save(tmp_path / "a", content))
    assert (posts.height, log["skipped"]) == (20, {})
