"""Finding the manifests of runs, and the records of a sweep's jobs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from search.errors import InputError
from search.support.files import checksum, read_manifest

FORMAT = 1
SUFFIX, JOB_SUFFIX = ".run.json", ".job.json"
CIRCUMSTANCES = ("threads", "hardware", "code_version")  # that may change when a run goes on


def throughout(manifest: Mapping[str, Any], key: str) -> list[Any]:
    """Each value that one of the `CIRCUMSTANCES` has had while the run's rows were made."""
    return sorted({manifest[key], *manifest.get(f"earlier_{key}", ())})


def find_runs(root: Path, stage: str) -> list[tuple[Path, dict[str, Any]]]:
    """The folder and manifest of each run of that stage at or below `root`."""
    runs = [(path.parent, read_manifest(path, FORMAT)) for path in sorted(root.rglob(stage + SUFFIX))]
    for folder, manifest in runs:
        for path in altered_outputs(folder, manifest, manifest.get("self_checked", ())):
            raise InputError(f"{path} is damaged. Its command mends it: {manifest['command']}")
    return runs


def find_gaps(root: Path) -> list[tuple[Path, dict[str, Any]]]:
    """The folder and record of each job of a sweep whose `status` is `planned` or `failed`."""
    jobs = ((path.parent, read_manifest(path, FORMAT)) for path in sorted(root.rglob("*" + JOB_SUFFIX)))
    return [(folder, record) for folder, record in jobs if record["status"] != "finished"]


def altered_outputs(folder: Path, manifest: dict[str, Any], but: Sequence[str] = ()) -> list[Path]:
    listed = {folder / name: each for name, each in manifest.get("checksums", {}).items() if name not in but}
    return [
        path for path in listed if path.parent == folder and path.is_file() and checksum(path) != listed[path]
    ]
