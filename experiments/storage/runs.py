"""A run's folder: its name, its manifest, and the rule that changed settings never reuse or overwrite it."""

import json
import resource
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from experiments.config import Config
from experiments.storage.files import folder_name
from experiments.storage.store import locked
from experiments.terminal import say, warn
from search.errors import InputError
from search.support.difference import differences
from search.support.files import checksum, digest, read_manifest, remove_drafts, write_json
from search.support.machine import MEGABYTE
from search.support.provenance import code_version, hardware

FORMAT = 1
SUFFIX, JOB_SUFFIX = ".run.json", ".job.json"
CIRCUMSTANCES = ("threads", "hardware", "code_version")  # that may change when a run goes on
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class Checked(Exception):
    """Ends a stage whose config is `check_only`, with its manifest if that has the same settings."""


@dataclass(frozen=True)
class RunFolder:
    config: Config
    folder: Path
    settings: dict[str, Any]  # JSON: all that decides the outputs

    @classmethod
    def of(cls, config: Config, names: Sequence[str], settings: dict[str, Any]) -> "RunFolder":
        """Without `out`, the folder is named by `names`, for people, and a digest of the settings."""
        named_by = settings if "threads" in config.swept else _at_any_threads(settings)
        name = folder_name("-".join([*names, digest(named_by)[:8]]))
        return cls(config, config.out or Path("runs", config.stage, name), json.loads(json.dumps(settings)))

    @property
    def manifest(self) -> Path:
        return self.folder / f"{self.config.stage}{SUFFIX}"

    @cached_property
    def earlier(self) -> dict[str, Any]:
        """The manifest that an earlier run left, if any. Ask inside `claim`, before `record`."""
        return read_manifest(self.manifest, FORMAT) if self.manifest.exists() else {}

    @contextmanager
    def claim(self, *outputs: str, self_checked: Sequence[str] = (), fresh: bool = False) -> Iterator[None]:
        """Locks the folder. The files left in it have the same settings; if `fresh`, none are left.

        The manifest keeps the checksums of the `outputs`, and an altered one is removed. `self_checked` are
        further files, which the stage mends piece by piece.
        """
        if self.config.check_only:
            raise Checked(None if self._changes() else self.manifest)
        with locked(self.folder / f".{self.config.stage}.lock"):
            self._clear([self.folder / name for name in (*self_checked, *outputs)], fresh)
            yield
            if sums := {n: checksum(self.folder / n) for n in outputs if (self.folder / n).exists()}:
                manifest = read_manifest(self.manifest, FORMAT)
                if manifest.get("checksums") != sums:
                    write_json(self.manifest, manifest | {"checksums": sums})

    def skips(self, last_output: str) -> bool:
        """Inside `claim`: whether this is a job of a sweep, and was finished before."""
        last = self.folder / last_output
        if not (self.config.swept and last.exists()):
            return False
        if finished := all((self.folder / name).exists() for name in self.earlier.get("checksums", ())):
            say(f"Keeping {last}; overwrite=true would make it again.")
        return finished

    def record(self, **facts: Any) -> None:
        """Write the manifest. Call it before the outputs are written, so that none is ever without one."""
        manifest = {
            "format": FORMAT,
            **self.config.origin,
            "settings": self.settings,
            **facts,
            "threads": self.config.cores,
            "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MAXRSS_BYTES / MEGABYTE,
            "code_version": code_version(),
            "hardware": hardware(),
        }
        write_json(self.manifest, manifest)

    def _clear(self, paths: list[Path], fresh: bool) -> None:
        """Removes what this run must not build on."""
        present = list(filter(Path.exists, paths))
        if present and not self.config.overwrite and (changed := self._changes()):
            raise InputError(
                f"{present[0]} was made with other settings ({changed}). "
                "Choose another out=, or replace it with overwrite=true."
            )
        if fresh or self.config.overwrite:
            for path in present:
                path.unlink()
        elif present:
            for path in _altered(self.folder, self.earlier):
                warn(f"{path} is damaged, and is left out or made again")
                path.unlink()
        for path in (*paths, self.manifest):
            remove_drafts(path)

    def _changes(self) -> str:
        if not self.manifest.exists():
            return f"{self.manifest.name} is missing"
        both = self.earlier.get("settings") or {}, self.settings
        old, new = (_at_any_threads(_migrated(settings)) for settings in both)
        return "; ".join(differences(old, new).values())


def throughout(manifest: Mapping[str, Any], key: str) -> list[Any]:
    """Each value that one of the `CIRCUMSTANCES` has had while the run's rows were made."""
    return sorted({manifest[key], *manifest.get(f"earlier_{key}", ())})


def find_runs(root: Path, stage: str) -> list[tuple[Path, dict[str, Any]]]:
    """The folder and manifest of each run of that stage at or below `root`."""
    runs = [(path.parent, read_manifest(path, FORMAT)) for path in sorted(root.rglob(stage + SUFFIX))]
    for folder, manifest in runs:
        for path in _altered(folder, manifest):
            raise InputError(f"{path} is damaged. Its command mends it: {manifest['command']}")
    return runs


def find_gaps(root: Path) -> list[tuple[Path, dict[str, Any]]]:
    """The folder and record of each job of a sweep whose `status` is `planned` or `failed`."""
    jobs = ((path.parent, read_manifest(path, FORMAT)) for path in sorted(root.rglob("*" + JOB_SUFFIX)))
    return [(folder, record) for folder, record in jobs if record["status"] != "finished"]


def _altered(folder: Path, manifest: dict[str, Any]) -> list[Path]:
    listed = {folder / name: expected for name, expected in manifest.get("checksums", {}).items()}
    return [
        path for path in listed if path.parent == folder and path.is_file() and checksum(path) != listed[path]
    ]


def _at_any_threads(settings: dict[str, Any]) -> dict[str, Any]:
    """Threads change a search's time but not its answer, so a solve may go on with more or fewer."""
    return settings | {"threads": None} if "instances" in settings and "threads" in settings else settings


def _migrated(settings: dict[str, Any]) -> dict[str, Any]:
    """Older runs say `additive: true` where newer ones leave it to the tiles, which means the same."""
    heuristic = settings.get("heuristic", {})
    if heuristic.get("additive") and settings["domain"].get("domain") == "tiles":
        return settings | {"heuristic": heuristic | {"additive": None}}
    return settings
