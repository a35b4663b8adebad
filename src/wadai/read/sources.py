"""Paths, globs, folders, archives and pipes to a list of inputs that open as plain bytes."""

import bz2
import glob
import gzip
import io
import lzma
import os
import re
import shutil
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any, TypeAlias

import zstandard

from wadai.core.errors import WadaiError
from wadai.read import archives, limits

# A path, glob, folder or "-"; a pandas or Polars frame; or a list of those.
Source: TypeAlias = Any

_DATA_FILE = re.compile(
    r"\.(csv|tsv|txt|json|jsonl|ndjson|parquet|xlsx|xlsm|xls|ods|gz|tgz|bz2|xz|zst|zip|tar)$", re.I
)
_UNWANTED = re.compile(r"(^|/)(\.[^/.]|~\$|__MACOSX/)")
_COMPRESSED = re.compile(rb"\x1f\x8b|BZh[1-9][1\x17]|\xfd7zXZ|\x28\xb5\x2f\xfd|[P-_]\x2a\x4d\x18")
_BROKEN = (
    *(OSError, EOFError, NotImplementedError, UnicodeDecodeError),
    *(zlib.error, lzma.LZMAError, zstandard.ZstdError, zipfile.BadZipFile, tarfile.TarError),
)
_MANY_MEMBERS = 100  # opening a member reads the whole index, so more than these are unpacked


@dataclass
class Input:
    """One file, or one member of a zip. `path` is absolute, so other machines can open it."""

    name: str
    path: Path
    member: str | None = None
    named: bool = True  # False if found in a folder or archive, where other files may lie too
    companions: dict[str, "Input"] = field(default_factory=dict)
    encoding: str | None = None  # of a copy that was decoded as it was made

    @property
    def folder(self) -> str:
        """The name of the folder that holds it, on disk or in its archive."""
        return Path(self.name).parent.name or self.path.parent.name

    @contextmanager
    def open(self) -> Iterator["Stream"]:
        with _explained(self.name), ExitStack() as stack:
            stored = stack.enter_context(self.path.open("rb"))
            file: Any = stored
            size = self.path.stat().st_size
            if self.member is not None:
                archive = zipfile.ZipFile(file)
                entry = archive.getinfo(self.member)
                if entry.flag_bits & 1:
                    raise WadaiError(f"{self.name} has a password; unzip it first.")
                file, size = stack.enter_context(archive.open(entry)), entry.compress_size
            magic = file.peek(5)[:5]
            if packed := bool(_COMPRESSED.match(magic)):
                opener: Any = {0x1F: gzip.open, 0x42: bz2.open, 0xFD: lzma.open}.get(magic[0])
                file = stack.enter_context(opener(file) if opener else _Zstandard(file))
            yield Stream(self.name, file, stored, size, plain=not packed and self.member is None)

    def start(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def unpacked(self, scratch: Path) -> "Input":
        """Return this input as an ordinary file, for formats that need to seek."""
        with self.open() as stream:
            if stream.plain:
                return self
            return replace(self, path=_copy(stream, scratch), member=None)


@dataclass
class Stream:
    """Decompressed bytes, within the limit on expansion. A cut file yields what it has."""

    name: str
    file: Any
    stored: IO[bytes]
    stored_size: int
    plain: bool
    position: int = 0
    cut_short: bool = False

    def read(self, size: int) -> bytes:
        pieces, end = [], self.position + size
        try:
            while self.position < end and (piece := self.file.read1(end - self.position)):
                pieces.append(piece)
                self.position += len(piece)
        except EOFError:
            self.cut_short = True
        check_expansion(self.name, min(self.stored.tell(), self.stored_size), self.position)
        return b"".join(pieces)

    def step_back(self, size: int) -> None:
        """Return to some bytes of a plain file."""
        self.position = self.file.seek(self.position - size)


class _Zstandard(io.BufferedIOBase):
    """The library's own reader takes a cut file for a whole one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ready = file, io.BytesIO()
        self._decoder = zstandard.ZstdDecompressor(max_window_size=2**31)  # as Reddit dumps need
        self._frame = self._decoder.decompressobj()

    def read1(self, size: int = -1) -> bytes:
        while not (piece := self._ready.read(size)):
            # Small steps: four bytes can stand for 128 kB.
            if not (packed := self._frame.unused_data or self._file.read(2048)):
                if self._frame.eof:
                    break
                raise EOFError
            if self._frame.eof:
                self._frame = self._decoder.decompressobj()
            self._ready = io.BytesIO(self._frame.decompress(packed))
        return piece


def check_expansion(name: str, stored: int, expanded: int) -> None:
    if expanded > max(limits.FREE_EXPANSION_BYTES, limits.EXPANSION * stored):
        raise WadaiError(
            f"{name} expands to over {limits.EXPANSION} times its size; "
            "if that is as it should be, unpack it first."
        )


def is_frame(source: Source) -> bool:
    return hasattr(source, "collect_schema") or hasattr(source, "iloc")


def is_reader(source: Source) -> bool:
    return not is_frame(source) and hasattr(source, "pieces")


def find_inputs(source: Source, scratch: Path, notes: list[str]) -> Iterator[Any]:
    """Yield the Inputs, frames and Readers of `source`. Pipes and tars go to `scratch`."""
    if is_frame(source) or is_reader(source):
        yield source
    elif isinstance(source, str | os.PathLike):
        name = str(os.fspath(source))
        with _explained(name):
            yield from _named(name, scratch, notes)
    elif isinstance(source, Sequence | Iterator) and not isinstance(source, bytes | io.IOBase):
        for item in source:
            yield from find_inputs(item, scratch, notes)
    else:
        raise WadaiError(
            f"Posts cannot be read from a {type(source).__name__}; "
            "give a path, a list of paths, or a pandas or Polars frame."
        )


def _named(name: str, scratch: Path, notes: list[str]) -> Iterator[Input]:
    path = Path(os.path.expanduser(name)).absolute()  # noqa: PTH111 (Path's raises on ~name)
    if name == "-":
        piped = Input("standard input", _copy(sys.stdin.buffer, scratch))
        yield from _opened(piped, scratch, notes)
    elif name and path.is_dir():
        files = {
            key: Input(str(Path(name, key)), path / key) for key in _walk(path, scratch.parent)
        }
        yield from _chosen(name, files, scratch, notes)
    elif path.is_file():
        beside = {role: Path(at) for role, at in archives.companions(path.as_posix()).items()}
        companions = {role: Input(str(at), at) for role, at in beside.items() if at.is_file()}
        yield from _opened(Input(name, path, companions=companions), scratch, notes)
    elif name and path.exists():
        with path.open("rb") as pipe:
            yield from _opened(Input(name, _copy(pipe, scratch)), scratch, notes)
    elif matches := glob.glob(os.path.expanduser(name), recursive=True):  # noqa: PTH111, PTH207
        for match in sorted(matches):
            if not ("**" in name and Path(match).is_dir()) and Path(match).exists():
                yield from _named(match, scratch, notes)
    else:
        raise WadaiError(f"There is no file or folder {name!r}; check the name.")


def data_files(root: Path, scratch: Path) -> list[str]:
    """Return the files under a folder that may hold posts, rotated ones among them."""
    keys = [key for key in _walk(root, scratch) if not _UNWANTED.search(key)]
    keys = archives.without_filler(keys, _DATA_FILE)
    return [key for key in keys if _DATA_FILE.search(re.sub(r"[.-][\d_-]+$", "", key))]


def _walk(root: Path, spool: Path) -> Iterator[str]:
    """Yield the files under a folder, without those that wadai wrote there."""
    from wadai.core.folder import written  # which workers need not import

    def fail(error: OSError) -> None:
        raise error

    for folder, inner, files in os.walk(root, onerror=fail):
        here = Path(folder)
        # A copy of a result may lack the hidden list of its files, but still holds old posts.
        own = written(here) | ({"store"} if "run.json" in files else set())
        if (here / "watch" / "journal").is_dir():
            own |= {"watch", "alerts.jsonl", "gaps.csv"}
        inner[:] = [n for n in inner if n[0] != "." and n not in own and here / n != spool]
        yield from ((here / n).relative_to(root).as_posix() for n in files if n not in own)


def _chosen(
    name: str, files: dict[str, Input], scratch: Path, notes: list[str], depth: int = 0
) -> Iterator[Input]:
    """Yield the files of a folder or archive that may hold posts."""
    keys = sorted(key for key in files if not _UNWANTED.search(key))
    ignored = []
    for key in archives.without_filler(keys, _DATA_FILE):
        beside = {role: files[at] for role, at in archives.companions(key).items() if at in files}
        if archives.ARCHIVED_POSTS.search(key) or _DATA_FILE.search(key) or len(keys) == 1:
            file = replace(files[key], named=len(keys) == 1, companions=beside)
            yield from _opened(file, scratch, notes, depth)
        else:
            ignored.append(key)
    if ignored:
        notes.append(f"{name}: {len(ignored):,} other files, such as {ignored[0]}, were not read.")


def _opened(file: Input, scratch: Path, notes: list[str], depth: int = 0) -> Iterator[Input]:
    """Yield a file, or its members if it is an archive."""
    start = file.start(512)
    is_zip, is_tar = start.startswith(b"PK\x03\x04"), start[257:263] in (b"ustar\0", b"ustar ")
    if not (is_zip or is_tar):
        yield file
        return
    if depth == 2:
        raise WadaiError(f"{file.name} lies in an archive within an archive; unpack it first.")
    with _explained(file.name):
        file = file.unpacked(scratch) if is_zip else file
        members = _zip_members(file, scratch) if is_zip else _tar_members(file, scratch)
    if members.keys() & {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}:
        yield file
    else:
        yield from _chosen(file.name, members, scratch, notes, depth + 1)


def _zip_members(file: Input, scratch: Path) -> dict[str, Input]:
    with zipfile.ZipFile(file.path) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        total = sum(entry.file_size for entry in entries)
        check_expansion(file.name, file.path.stat().st_size, total)
        names = [entry.filename for entry in entries]
        members = {key: Input(f"{file.name}/{key}", file.path, key) for key in names}
        wanted = [e for e in entries if _DATA_FILE.search(e.filename) and not e.flag_bits & 1]
        for entry in wanted if len(wanted) > _MANY_MEMBERS else ():
            copy = _copy(archive.open(entry), scratch)
            members[entry.filename] = Input(members[entry.filename].name, copy)
    return members


def _tar_members(file: Input, scratch: Path) -> dict[str, Input]:
    """A tar can only be read in order, so what may be needed is copied out, under new names."""
    members = {}
    with file.open() as stream, tarfile.open(fileobj=stream, mode="r|") as archive:  # type: ignore[call-overload]
        for entry in archive:
            if entry.isfile() and not entry.issparse():
                key = str(PurePosixPath(entry.name))
                needed = _DATA_FILE.search(key) or key.endswith(".js")
                content = archive.extractfile(entry) if needed else io.BytesIO()
                members[key] = Input(f"{file.name}/{key}", _copy(content, scratch))
    return members


def _copy(stream: Any, scratch: Path) -> Path:
    with tempfile.NamedTemporaryFile(dir=scratch, delete=False) as copy:
        shutil.copyfileobj(stream, copy, 2**20)
    return Path(copy.name)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except _BROKEN as error:
        if isinstance(error, OSError) and error.strerror:
            raise WadaiError(
                f"{name} cannot be read ({error.strerror}); check it and retry."
            ) from None
        raise WadaiError(f"{name} is damaged ({error}); fetch or export it again.") from None
