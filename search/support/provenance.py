"""What a manifest records of the domain, the code and the machine."""

import hashlib
import platform
import shutil
import subprocess
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
from llvmlite.binding import get_host_cpu_name

from search.domain import Domain

_ROOT = Path(__file__).parents[2]
_PACKAGES = ("search", "heuristics", "train", "experiments")


def domain_record(domain: Domain) -> dict[str, Any]:
    """Its part in the settings of a run that starts from its goals or its random states."""
    return {"domain": domain.identity, **domain.sources}


def hardware() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return f"{platform.machine()} {get_host_cpu_name()}, {psutil.cpu_count()} cores, {memory:.0f} GiB"


@cache
def code_version() -> str:
    """The release, the commit if this is a checkout, and a digest of the source, which tells edits apart."""
    source = hashlib.sha256()
    for file in sorted(file for package in _PACKAGES for file in (_ROOT / package).rglob("*.py")):
        source.update(file.read_bytes())
    return f"{version('hstar')}+{_commit()}.{source.hexdigest()[:8]}"


def same_code(versions: Iterable[str]) -> bool:
    """Whether those of `code_version` have one source, as two commits do that differ only in their docs."""
    return len(set(map(source_digest, versions))) <= 1


def source_digest(version: str) -> str:
    return version.rpartition(".")[2]


def _commit() -> str:
    if not ((_ROOT / ".git").exists() and shutil.which("git")):
        return "source"
    command = ["git", "describe", "--always", "--dirty"]
    described = subprocess.run(command, cwd=_ROOT, capture_output=True, text=True, check=False)
    return described.stdout.strip() or "source"
