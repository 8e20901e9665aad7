"""An external search's folder: files that only grow, and a checkpoint that says how far to trust each.

The checkpoint lists each file's length and CRC. Whatever was written after it is cut off when a search
resumes, and a file that it lists is deleted only once a later checkpoint does not. So a kill at any moment
leaves the state of one checkpoint, and a file that the disk lost or damaged is noticed.
"""

import itertools
import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from search.domain import Array
from search.errors import InputError
from search.support.files import read_manifest, write_bytes

FORMAT = 1
CHECKPOINT, _LOCK = "checkpoint.json", ".lock"


class Piece(NamedTuple):
    """The nodes of bucket (g, h) whose hash starts with the `bits` bits of `prefix`."""

    g: int
    h: int
    bits: int = 0
    prefix: int = 0
    closed: bool = False

    @property
    def name(self) -> str:
        return f"{self.g}-{self.h}-{self.bits}-{self.prefix}.{'closed' if self.closed else 'open'}"

    def overlaps(self, other: "Piece") -> bool:
        shared = min(self.bits, other.bits)
        return self.prefix >> (self.bits - shared) == other.prefix >> (other.bits - shared)


class Damaged(InputError):
    pass


class Files:
    def __init__(self, folder: Path, words: int) -> None:
        self.folder, self._words = folder, words
        self.pieces: dict[Piece, tuple[int, int]] = {}  # records and CRC, in order of creation
        self.records = 0
        self._obsolete: list[Piece] = []

    def append(self, piece: Piece, records: Array) -> None:
        """`records` is (count, words) uint64."""
        count, crc = self.pieces.get(piece, (0, 0))
        with (self.folder / piece.name).open("ab") as file:
            file.write(records.data)
        self.pieces[piece] = count + len(records), zlib.crc32(records.data, crc)
        self.records += len(records)

    def read(self, piece: Piece, chunk: int) -> Iterator[Array]:
        """The records, `chunk` at a time. Raises Damaged by the end, if they are not those written."""
        (count, expected), crc = self.pieces[piece], 0
        for first in range(0, count, chunk):
            records = self.slice(piece, first, min(chunk, count - first))
            crc = zlib.crc32(records.data, crc)
            yield records
        if crc != expected:
            raise self._damaged(piece)

    def slice(self, piece: Piece, first: int, count: int) -> Array:
        records = np.empty((count, self._words), np.uint64)
        with suppress(FileNotFoundError), (self.folder / piece.name).open("rb") as file:
            file.seek(8 * self._words * first)
            if file.readinto(records.data) == records.nbytes:
                return records
        raise self._damaged(piece)

    def remove(self, piece: Piece) -> None:
        self.records -= self.pieces.pop(piece)[0]
        self._obsolete.append(piece)

    def save(self, notes: dict[str, Any]) -> None:
        state = {"notes": notes, "pieces": [(*piece, *size) for piece, size in self.pieces.items()]}
        write_bytes(
            self.folder / CHECKPOINT, json.dumps({"format": FORMAT, "crc": _crc(state), **state}).encode()
        )
        while self._obsolete:
            (self.folder / self._obsolete.pop().name).unlink()

    def restore(self) -> dict[str, Any]:
        """Go back to the checkpoint, and return its notes. Raises Damaged if there is no sound one."""
        try:
            saved = read_manifest(self.folder / CHECKPOINT, FORMAT)
            state = {name: saved[name] for name in ("notes", "pieces")}
            if saved["crc"] != _crc(state):
                raise InputError("wrong checksum")
        except (FileNotFoundError, KeyError, InputError) as error:
            raise Damaged(f"{self.folder} has no sound checkpoint") from error
        self.reset({Piece(*entry[:-2]): (entry[-2], entry[-1]) for entry in state["pieces"]})
        return state["notes"]

    def reset(self, pieces: dict[Piece, tuple[int, int]]) -> None:
        """Leave nothing in the folder beyond those."""
        self.pieces, self.records = pieces, sum(count for count, _ in pieces.values())
        sizes = {piece.name: 8 * self._words * count for piece, (count, _) in pieces.items()}
        for path in list(self.folder.iterdir()):
            if path.name in sizes:
                os.truncate(path, min(sizes[path.name], path.stat().st_size))
            elif path.name != _LOCK and not (pieces and path.name == CHECKPOINT):
                path.unlink()

    def _damaged(self, piece: Piece) -> Damaged:
        return Damaged(f"{self.folder / piece.name} is damaged; the same command starts the search afresh")


@contextmanager
def claimed(root: Path, name: str) -> Iterator[Path]:
    """A locked folder; equal searches at one time get one each. It is kept only if it has a checkpoint, and
    the block raised something other than a refusal of its input."""
    root.mkdir(parents=True, exist_ok=True)
    guard = FileLock(root / _LOCK)  # so that nobody locks a folder while it is being removed
    with guard:
        for copy in itertools.count():
            folder = root / f"{name}-{copy}"
            folder.mkdir(exist_ok=True)
            with suppress(Timeout):
                (lock := FileLock(folder / _LOCK)).acquire(timeout=0)
                break
    is_over = False
    try:
        yield folder
        is_over = True
    except InputError:
        is_over = True
        raise
    finally:
        with guard:
            lock.release()
            if is_over or not (folder / CHECKPOINT).exists():
                shutil.rmtree(folder)


def _crc(state: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(state).encode())
