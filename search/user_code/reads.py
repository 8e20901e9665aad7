"""The files that a user's code reads while a job runs, such as a table that their heuristic loads.

No key names them, so they are found through Python's audit events (PEP 578). A file that the code also writes
is a log or a cache, and no input.
"""

import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import FrameType
from typing import Any

from search.support.files import checksum
from search.user_code.errors import is_library, is_users

_NO_INPUTS = (".py", ".pyc", ".nbc", ".nbi", ".lock")  # a module counts when it is imported
_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr/share")
_watching: list["Reads"] = []
_thread = threading.local()


class Reads:
    def __init__(self, ignored: Sequence[Path], callers: set[FrameType]) -> None:
        self.ignored, self.callers = [folder.resolve() for folder in (*ignored, *map(Path, _SYSTEM))], callers
        self.read: dict[str, str] = {}
        self.written: set[str] = set()

    @property
    def checksums(self) -> dict[str, str]:
        """By each file's `portable` path, of what was in it when it was first read."""
        return {path: each for path, each in self.read.items() if os.path.abspath(path) not in self.written}


@contextmanager
def watching_reads(ignored: Sequence[Path]) -> Iterator[Reads]:
    """Files below the `ignored` folders do not count."""
    _listen()
    _watching.append(reads := Reads(ignored, set(_frames())))
    try:
        yield reads
    finally:
        _watching.remove(reads)


def altered(checksums: dict[str, str]) -> list[str]:
    """The files that are no longer as `Reads.checksums` found them."""
    return [path for path, was in checksums.items() if not is_users(path) or checksum(Path(path)) != was]


def portable(path: str | Path) -> str:
    """From the working folder if it lies below that, so that a copy of a project goes by its own files."""
    whole, here = Path(os.path.abspath(path)), Path.cwd()
    return (whole.relative_to(here) if whole.is_relative_to(here) else Path(path)).as_posix()


def note_read(path: str, *, importing: bool = False, writing: bool = False) -> None:
    if not _watching or getattr(_thread, "busy", False):
        return
    _thread.busy = True
    try:
        for reads in _watching:
            if is_library(path) or any(map(Path(path).resolve().is_relative_to, reads.ignored)):
                continue
            if writing:
                reads.written.add(os.path.abspath(path))
            elif portable(path) not in reads.read and is_users(path) and (importing or _asked_by_user(reads)):
                reads.read[portable(path)] = checksum(Path(path))
    finally:
        _thread.busy = False


@cache
def _listen() -> None:
    def heard(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watching and not isinstance(arguments[0], int):
            path, writing = os.fsdecode(arguments[0]), bool(arguments[2] & (os.O_WRONLY | os.O_RDWR))
            if not path.endswith(_NO_INPUTS):
                note_read(path, writing=writing)

    sys.addaudithook(heard)


def _asked_by_user(reads: Reads) -> bool:
    """Not by a library as it is imported, nor by the script that began the job."""
    for frame in _frames():
        if frame in reads.callers or frame.f_code.co_filename.startswith("<frozen importlib"):
            return False
        if not is_library(frame.f_code.co_filename):
            return True
    return False


def _frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back
