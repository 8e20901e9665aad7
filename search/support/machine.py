"""How much of the machine this process may take, alone or inside a container or batch job."""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil

MEGABYTE = 2**20


def free_megabytes() -> float:
    """Four fifths of what is free."""
    free = psutil.virtual_memory().available
    used, unmapped = (process := psutil.Process()).memory_info(), math.inf
    if sys.platform == "linux" and (addresses := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        unmapped = addresses - used.vms
    return 0.8 * max(min(free, memory_cap() - used.rss, unmapped), 0) / MEGABYTE


def peak_megabytes() -> float:
    """The most that this process has held."""
    try:
        import resource
    except ImportError:  # on Windows
        used = psutil.Process().memory_info()
        return getattr(used, "peak_wset", used.rss) / MEGABYTE
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / MEGABYTE


def allowed_cores() -> int:
    """Not every Slurm cluster confines a job to the cores that it was given."""
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    given = os.environ.get("SLURM_CPUS_PER_TASK") or os.environ.get("SLURM_CPUS_ON_NODE")
    return math.ceil(min(cores, int(given or cores), core_cap()))


@cache
def memory_cap(root: Path = Path("/")) -> float:
    """In bytes."""
    caps = _caps(root, "memory", ["memory.max"], ["memory.limit_in_bytes"])
    return min((float(cap) for (cap,) in caps), default=math.inf)


@cache
def core_cap(root: Path = Path("/")) -> float:
    caps = _caps(root, "cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min((int(quota) / int(period) for quota, period in caps), default=math.inf)


def _caps(
    root: Path, controller: str, in_version_2: list[str], in_version_1: list[str]
) -> Iterator[list[str]]:
    """The words of those files, for each control group with a cap from this process's own upwards."""
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        names = in_version_1 if controllers else in_version_2
        for folder in (Path(group), *Path(group).parents):
            files = [root / f"sys/fs/cgroup/{controllers}{folder}/{name}" for name in names]
            words = [word for file in files if file.exists() for word in file.read_text().split()]
            if words and words[0] not in ("max", "-1"):
                yield words
