"""How much memory a search or a table may take."""

import math
import resource
from functools import cache
from pathlib import Path

import psutil

MEGABYTE = 2**20


def free_megabytes() -> float:
    """Four fifths of what is free, within the limits of this process, its container or its batch job."""
    free = psutil.virtual_memory().available
    used, (addresses, _) = psutil.Process().memory_info(), resource.getrlimit(resource.RLIMIT_AS)
    unmapped = math.inf if addresses == resource.RLIM_INFINITY else addresses - used.vms
    return 0.8 * max(min(free, group_limit() - used.rss, unmapped), 0) / MEGABYTE


@cache
def group_limit(root: Path = Path("/")) -> float:
    """The least cap on this process's control group and those above it, in either version of them."""
    membership, limits = root / "proc/self/cgroup", []
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controllers)
        for folder in (Path(group), *Path(group).parents) if name else ():
            if (file := root / f"sys/fs/cgroup/{controllers}{folder}/{name}").exists():
                limits.append(float(file.read_text().replace("max", "inf")))
    return min(limits, default=math.inf)
