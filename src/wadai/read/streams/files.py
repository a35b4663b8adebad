"""A file that grows or is rotated, or a folder that files are put in."""

import re
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from xxhash import xxh3_64_hexdigest

from wadai.core.errors import WadaiError
from wadai.read import limits
from wadai.read.batch import Batch, Reader
from wadai.read.detect import find_readers
from wadai.read.formats.blocks import count_lines
from wadai.read.options import ReadOptions
from wadai.read.sources import data_files, find_inputs
from wadai.read.streams.arrival import MOST_POSTS, Arrival, Cursor, Gap, Stream, moment
from wadai.read.streams.lines import CHUNK_BYTES, TELLING_LINES, LineParser, too_long

_LOOK_SECONDS = 0.2
_SETTLE_SECONDS = 2.0  # a file that has not changed for so long has been written
_FINISHED_SECONDS = 60.0  # and after this, a last row without a newline is not half-written
_PROOF_BYTES = 4096
_MOST_PARSERS = 100


class _Place(NamedTuple):
    """How far a file has been read. It is known by its bytes, since names and inodes are reused."""

    stamp: str = ""  # its size and time when it was last read
    done: bool = False  # nothing is left to read until the stamp changes
    offset: int = 0
    proof: str = ""  # a hash of the bytes before the offset
    line: int = 1
    grew: bool = False
    pieces: int = 0  # of a file that is read whole


class FileStream(Stream):
    def __init__(self, path: Path, options: ReadOptions, cursor: Cursor | None) -> None:
        super().__init__(str(path), str(path.absolute()), options, cursor)
        if not path.exists() and not self._resumed:  # else it may be in the middle of a rotation
            raise WadaiError(f"There is no file or folder {str(path)!r}; check the name.")
        self._path, self._is_folder = path.absolute(), path.is_dir()
        self._root = self._path if self._is_folder else self._path.parent
        self._places = {name: _Place(*p) for name, p in self._resumed.get("files", {}).items()}
        self._looked: float = self._resumed.get("time", time.time())
        self._left: deque[_Place] = deque(maxlen=16)  # by files that may turn up under a new name
        self._parsers: dict[str, LineParser] = {}
        self._complaints: dict[str, str] = {}
        self._pause, self._has_read = _LOOK_SECONDS, bool(self._resumed)
        if not self._is_folder and not self._resumed:
            self._pass_over_rotated()
        self._arrivals = self._follow()

    def poll(self, seconds: float) -> Arrival:
        deadline, found, posts = time.monotonic() + seconds, [], 0
        while True:
            if (arrival := next(self._arrivals)) is not None:
                found.append(arrival)
                posts += arrival.posts.height
            left = deadline - time.monotonic()
            if left <= 0 or posts >= MOST_POSTS:
                break
            time.sleep(min(left, self._pause) if arrival is None else 0)
        files = {name: list(place) for name, place in self._places.items()}
        cursor = self._mark | {"files": files, "time": self._looked}
        now, behind = moment(time.time()), arrival is not None
        return Arrival.joined([*found, Arrival(self.name, cursor=cursor, clock=now, behind=behind)])

    def _follow(self) -> Iterator[Arrival | None]:
        """Yield what is new, and None whenever there is no more."""
        while True:
            start = time.time()
            stamps = self._stamps()
            if self._find_places(stamps) and not self._is_folder:
                yield Arrival(self.name, gaps=[Gap(moment(self._looked), moment(start))])
            self._pause = max(_LOOK_SECONDS, 5 * (time.time() - start))  # in a vast folder
            for name, stamp in stamps.items():
                if self._places[name][:2] != (stamp, True):
                    yield from self._read(name, stamp)
            self._looked = start
            yield None

    def _stamps(self) -> dict[str, str]:
        """Return each file's size and time, oldest first."""
        # As logrotate and logging name them: posts.jsonl.1, posts-2024-07-06.jsonl.
        stem, suffix = re.escape(self._path.stem), re.escape(self._path.suffix)
        rotated = re.compile(rf"{stem}(?:{suffix}([._-]\d[\d._T-]*)?|[._-]\d[\d._T-]*{suffix})")
        found = []
        try:
            if self._is_folder:
                names = data_files(self._root, self._scratch)
            else:
                names = [file.name for file in self._root.iterdir() if rotated.fullmatch(file.name)]
        except OSError:  # a drive that is away for now
            return {name: place.stamp for name, place in self._places.items()}
        for name in names:
            with suppress(OSError):
                status = (self._root / name).stat()
                found.append((name == self._path.name, status.st_mtime_ns, name, status.st_size))
        return {name: f"{size}:{changed}" for _, changed, name, size in sorted(found)}

    def _pass_over_rotated(self) -> None:
        for name, stamp in self._stamps().items():
            if name != self._path.name:
                size = _size(stamp)
                self._places[name] = _Place(stamp, True, size, self._proof(name, size))

    def _find_places(self, stamps: dict[str, str]) -> bool:
        """Follow files through renaming, copying and truncation. Say if the named one was lost."""
        before = self._places
        changed = [place for name, place in before.items() if place.stamp != stamps.get(name)]
        # A copy may be seen before its original is truncated.
        loose = [*(changed if self._is_folder else before.values()), *self._left]
        self._places = {}
        for name, stamp in stamps.items():
            own = before.get(name)
            if not own or not (own.stamp == stamp or self._fits(name, stamp, own)):
                self._parsers.pop(name, None)
                fitting = (place for place in loose if self._fits(name, stamp, place))
                own = max(fitting, key=lambda place: place.offset, default=_Place())
            self._places[name] = own
        kept = set(self._places.values())
        self._left.extend(lost := [place for place in changed if place not in kept])
        self._complaints = {n: text for n, text in self._complaints.items() if n in stamps}
        return (named := before.get(self._path.name)) in lost and bool(named and named.offset)

    def _fits(self, name: str, stamp: str, place: _Place) -> bool:
        if not place.offset:
            return place.stamp == stamp and place.pieces > 0
        return place.offset <= _size(stamp) and self._proof(name, place.offset) == place.proof

    def _proof(self, name: str, offset: int) -> str:
        with suppress(OSError):
            return xxh3_64_hexdigest(self._bytes(name, offset, 0)[0])
        return ""

    def _bytes(self, name: str, offset: int, size: int) -> tuple[bytes, bytes]:
        """Return the bytes just before an offset and those after it, from one opening."""
        with (self._root / name).open("rb") as file:
            file.seek(start := max(0, offset - _PROOF_BYTES))
            return file.read(offset - start), file.read(size)

    def _read(self, name: str, stamp: str) -> Iterator[Arrival]:
        quiet, place = abs(time.time() - int(stamp.partition(":")[2]) / 1e9), self._places[name]
        is_settled, is_finished = quiet >= _SETTLE_SECONDS, quiet >= _FINISHED_SECONDS
        is_due = is_finished if name in self._parsers else is_settled or place.offset
        if place.stamp == stamp and not is_due:
            return
        grew = place.grew or bool(place.offset and _size(place.stamp) != _size(stamp))
        self._places[name] = place._replace(stamp=stamp, done=False, grew=grew)
        try:
            with tempfile.TemporaryDirectory(dir=self._scratch) as scratch:
                # Columns are chosen by a file's first rows, so they are chosen again as those come.
                parser = self._parsers.pop(name, None) if place.offset > limits.HEAD_BYTES else None
                readers = [] if parser else self._readers(name, Path(scratch))
                if parser := parser or LineParser.of(readers, self._options):
                    self._parsers[name] = parser
                    was_put = is_finished and self._is_folder and not grew
                    yield from self._new_lines(name, parser, was_put)
                elif is_settled:
                    yield from self._whole(name, readers)
        except (WadaiError, OSError) as error:
            if isinstance(error, FileNotFoundError) or not (self._root / name).exists():
                return
            yield from self._complain(name, error, is_settled)
        if len(self._parsers) > _MOST_PARSERS:
            del self._parsers[next(iter(self._parsers))]
        place = self._places[name]
        is_over = is_finished if name in self._parsers else is_settled
        self._places[name] = place._replace(done=is_over or place.offset == _size(stamp))

    def _readers(self, name: str, scratch: Path) -> list[Reader]:
        found = find_inputs(self._root / name, scratch, [])
        inputs = [replace(file, named=file.named and not self._is_folder) for file in found]
        return find_readers(inputs, self._options, scratch, [])

    def _complain(self, name: str, error: Any, is_settled: bool) -> Iterator[Arrival]:
        """Stop if the named file never gave a post and clearly cannot; else say why, once."""
        text = str(error) if isinstance(error, WadaiError) else f"{name}: {error.strerror}."
        head = b""
        with suppress(OSError):
            head = self._bytes(name, 0, limits.HEAD_BYTES)[1]
        is_telling = count_lines(head) >= TELLING_LINES and (is_settled or b"\0" not in head)
        if is_telling and not (self._is_folder or self._has_read):
            raise WadaiError(text)
        if (is_settled or is_telling) and self._complaints.get(name) != text:
            self._complaints[name] = text
            yield Arrival(self.name, notes=[f"Not read until it changes: {text}"])

    def _new_lines(self, name: str, parser: LineParser, is_finished: bool) -> Iterator[Arrival]:
        """Read to the end of the file as it was seen. A finished one may lack its last newline."""
        size = CHUNK_BYTES
        while (place := self._places[name]).offset < _size(place.stamp):
            before, data = self._bytes(name, place.offset, size)
            if before and xxh3_64_hexdigest(before) != place.proof:
                return  # it has just been replaced
            is_last = len(data) < size
            end = parser.cut(data, is_last and is_finished)
            if end:
                arrival = parser.parse(data[:end], place.line)
            elif is_last:
                return
            elif size < limits.RECORD_BYTES:
                size *= 4
                continue
            else:  # the rest of it will be one damaged record
                end = data.find(b"\n") + 1 or len(data)
                arrival = too_long(name)
            proof = xxh3_64_hexdigest(
                (before + data[max(0, end - _PROOF_BYTES) : end])[-_PROOF_BYTES:]
            )
            line, size = place.line + count_lines(data[:end]), CHUNK_BYTES
            self._places[name] = place._replace(offset=place.offset + end, proof=proof, line=line)
            self._has_read = True
            yield arrival

    def _whole(self, name: str, readers: list[Reader]) -> Iterator[Arrival]:
        pieces = ((reader, piece) for reader in readers for piece in reader.pieces())
        for number, (reader, piece) in enumerate(pieces, 1):
            if number > self._places[name].pieces:
                batch = Batch()
                arrival = Arrival.of(reader.read(piece, batch), reader, batch, self._options)
                self._places[name] = self._places[name]._replace(pieces=number)
                self._has_read = True
                yield arrival


def _size(stamp: str) -> int:
    return int(stamp.partition(":")[0] or 0)
