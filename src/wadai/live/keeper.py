"""Updating the folder beside the watch, as often as its size allows.

An update has a process of its own at low priority, so it delays no alert and leaves no memory.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec
import psutil

from wadai.live import parameters, storing
from wadai.live.files import OWN


class Keeper:
    def __init__(self, order: storing.Order) -> None:
        self._order = order
        self._process: subprocess.Popen[bytes] | None = None
        self._errors = tempfile.TemporaryFile(dir=Path(order.folder, OWN))  # noqa: SIM115
        self._started = self._ended = time.monotonic()
        self._due: float | None = None  # the rest that is wanted, if anything waits

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Stop an update that is running. Its posts are still in the journal."""
        if self._process:
            self._process.communicate()
        self._errors.close()

    def expect(self, urgent: bool) -> None:
        rest = parameters.SHORTEST_REST if urgent else parameters.UNHURRIED_REST
        self._due = min(rest, self._due or rest)

    def tend(self) -> str | None:
        """Start an update if one is due. If one has failed, say why."""
        now = time.monotonic()
        if self._process is None:
            earned = parameters.REST * (self._ended - self._started)
            if self._due is not None and now - self._ended >= max(self._due, earned):
                self._due, self._started, self._process = None, now, self._start()
            return None
        if self._process.poll() is None:
            return None
        process, self._process, self._ended = self._process, None, now
        process.communicate()
        if not process.returncode:
            return None
        self.expect(urgent=False)
        self._errors.seek(0)
        said = self._errors.read().decode(errors="replace").strip().splitlines()
        why = said[-1] if said else "Its process was killed."
        return f"The folder could not be updated; its posts wait, and alerts go on. {why}"

    def _start(self) -> subprocess.Popen[bytes]:
        self._errors.seek(0)
        self._errors.truncate()
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", storing.__name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        assert process.stdin
        with suppress(psutil.Error, OSError):  # it has ended already, and `tend` will say why
            psutil.Process(process.pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
        with suppress(OSError):
            process.stdin.write(msgspec.json.encode(self._order) + b"\n")
            process.stdin.flush()
        return process
