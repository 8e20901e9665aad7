"""What a manifest records of the domain, the code and the machine."""

import platform
import subprocess
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import psutil
from llvmlite.binding import get_host_cpu_name

from search.domain import Domain


def domain_record(domain: Domain) -> dict[str, Any]:
    """Its part in the settings of a run that starts from its goals or its random states."""
    return {"domain": domain.identity, **domain.sources}


def hardware() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return f"{platform.machine()} {get_host_cpu_name()}, {psutil.cpu_count()} cores, {memory:.0f} GiB"


@cache
def code_version() -> str:
    """The release, and the commit when run from a checkout."""
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        return version("hstar")
    command = ["git", "describe", "--always", "--dirty"]
    commit = subprocess.run(command, cwd=root, capture_output=True, text=True, check=False).stdout.strip()
    return f"{version('hstar')}+{commit}"
