"""Artifacts that are built once and shared by every run and process."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from experiments.terminal import warn
from heuristics.tables import in_memory
from search.domain import Array
from search.errors import InputError
from search.support.files import OtherFormat, checksum, digest, naming, patiently, read_manifest, write_json
from search.support.provenance import code_version, hardware, same_code
from search.user_code.reads import altered, note_read, watching_reads

FORMAT = 1
MANIFEST = "manifest.json"
_TABLES, _TABLE = "tables", "table.npy"


class Entry(NamedTuple):
    key: str
    folder: Path
    bytes: int
    manifest: dict[str, Any]  # empty if it is being built, was left unfinished or is damaged


@dataclass(frozen=True)
class Store:
    root: Path

    def get_or_build(
        self, spec: dict[str, Any], build: Callable[[Path], float]
    ) -> tuple[Path, dict[str, Any]]:
        """The folder and manifest for `spec`, which holds every setting that affects the result.

        `build` fills a temporary folder and returns the seconds that it worked. A rename then publishes the
        folder, so a killed build leaves nothing that would be trusted. A damaged entry is built again,
        and so is one whose `code` read a file that has changed.
        """
        folder = self.root / _TABLES / digest({"format": FORMAT, "spec": spec})
        if manifest := _sound_manifest(folder, spec):
            return folder, manifest
        with locked(folder.with_suffix(".lock")):
            if manifest := _sound_manifest(folder, spec):
                return folder, manifest
            if folder.exists():
                warn(f"{folder} is damaged or out of date; building it again")
                shutil.rmtree(folder)
            temporary = folder.with_suffix(".building")
            shutil.rmtree(temporary, ignore_errors=True)
            temporary.mkdir()
            try:
                manifest = _build(temporary, spec, build)
                patiently(lambda: temporary.rename(folder))
            finally:
                shutil.rmtree(temporary, ignore_errors=True)
        return folder, manifest

    def table(self, spec: dict[str, Any], build: Callable[[], Array]) -> tuple[Array, float]:
        """A `TableSource`: the memory-mapped table, and the seconds that it took to build."""

        def save(folder: Path) -> float:
            table, seconds = in_memory(spec, build)
            # np.save's error on a full disk gives no cause.
            with naming(self.root), (folder / _TABLE).open("wb") as file:
                np.save(SimpleNamespace(write=file.write), table)
            return seconds

        folder, manifest = self.get_or_build(spec, save)
        for path in manifest.get("reads", ()):  # the run depends on them, whoever built the table
            note_read(path, importing=True)
        if not same_code([manifest["code_version"], code_version()]):
            warn(
                f"Reusing a table that hstar {manifest['code_version']} built. "
                f"`hstar store remove={folder.name}` has it built anew."
            )
        return np.asarray(np.load(folder / _TABLE, mmap_mode="r")), manifest["seconds"]

    def entries(self) -> list[Entry]:
        """Only folders that the store named, so that a mistaken `root` loses nothing."""
        entries = []
        for folder in sorted(self.root.glob(f"{_TABLES}/*/")):
            if re.fullmatch(r"[0-9a-f]{16}(\.building)?", folder.name):
                manifest, size = {}, 0
                try:
                    size = sum(file.stat().st_size for file in folder.iterdir())
                    manifest = read_manifest(folder / MANIFEST, FORMAT)
                except OtherFormat as error:
                    manifest = {"spec": str(error)}
                except (FileNotFoundError, InputError):
                    pass
                entries.append(Entry(folder.stem, folder, size, manifest))
        return entries

    def remove(self, entry: Entry) -> None:
        """It waits for a build that is under way. A process that has the table open keeps it.

        Windows refuses to delete such a table, so it goes first, and a refusal leaves the entry whole.
        """
        with locked(entry.folder.with_suffix(".lock")):
            for folder in (entry.folder.with_suffix(""), entry.folder.with_suffix(".building")):
                if folder.exists():
                    (folder / _TABLE).unlink(missing_ok=True)
                    shutil.rmtree(folder)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Holds a lock between processes, and says so if it has to wait."""
    lock = FileLock(path)
    try:
        lock.acquire(timeout=1)
    except Timeout:
        warn(f"Waiting for another process, which holds {path}")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _build(folder: Path, spec: dict[str, Any], build: Callable[[Path], float]) -> dict[str, Any]:
    with watching_reads([folder.parent]) if "code" in spec else nullcontext() as reads:
        seconds = build(folder)
    manifest = {
        "format": FORMAT,
        "spec": spec,
        "seconds": seconds,
        "checksums": {file.name: checksum(file) for file in folder.iterdir()},
        "code_version": code_version(),
        "hardware": hardware(),
    } | ({"reads": reads.checksums} if reads else {})
    write_json(folder / MANIFEST, manifest)
    return manifest


def _sound_manifest(folder: Path, spec: dict[str, Any]) -> dict[str, Any] | None:
    """A stray file, such as a file manager leaves, does no harm."""
    try:
        manifest = read_manifest(folder / MANIFEST, FORMAT)
        listed = manifest["checksums"]
        whole = listed and listed == {name: checksum(folder / name) for name in listed}
        is_current = digest(manifest["spec"]) == digest(spec) and not altered(manifest.get("reads", {}))
        return manifest if whole and is_current else None
    except OtherFormat:
        raise
    except (FileNotFoundError, KeyError, InputError):
        return None
