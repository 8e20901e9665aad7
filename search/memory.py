"""How much memory a search or a table may take."""

from pathlib import Path

import psutil

MEGABYTE = 2**20


def free_megabytes() -> float:
    """Four fifths of what is free, within the limits of this process's container or batch job."""
    free = psutil.virtual_memory().available
    used = psutil.Process().memory_info().rss
    return 0.8 * min([free, *(max(limit - used, 0) for limit in _group_limits())]) / MEGABYTE


def _group_limits() -> list[int]:
    """The caps on this process's control group (version 2) and those above it."""
    membership = Path("/proc/self/cgroup")
    if not membership.exists():
        return []
    group = Path(membership.read_text().strip().rpartition("::")[2])
    files = (Path(f"/sys/fs/cgroup{folder}/memory.max") for folder in (group, *group.parents))
    limits = (file.read_text().strip() for file in files if file.exists())
    return [int(limit) for limit in limits if limit != "max"]
