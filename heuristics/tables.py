"""Where tables come from, and whether there is room to build them."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from search.distances.reachable import Reached, reachable_distances
from search.domain import Array, Domain
from search.errors import InputError
from search.jit import compile_seconds
from search.support.machine import MEGABYTE, free_megabytes
from search.support.progress import Progress

# (spec, build) -> (the table, the seconds that its build took). The spec is JSON and holds all that affects
# the table, so a source may return a read-only copy that it kept instead of calling `build`.
TableSource = Callable[[dict[str, Any], Callable[[], Array]], tuple[Array, float]]
AUXILIARY = {"auxiliary": True}  # in the spec of an array that is kept like a table, and holds no distances


def in_memory(spec: dict[str, Any], build: Callable[[], Array]) -> tuple[Array, float]:
    """The source that builds every time and keeps nothing."""
    started = time.perf_counter() - compile_seconds()
    table = build()
    table.flags.writeable = False  # like a stored table, so that both use the same kernels
    return table, time.perf_counter() - compile_seconds() - started


def reachable_table(
    domain: Domain, spec: dict[str, Any], source: TableSource, threads: int, progress: Progress
) -> tuple[Reached, float]:
    """The distances and their index, which one search gives, and the seconds that it took."""
    built = cache(lambda: reachable_distances(domain, threads, progress))
    distances, seconds = source(spec | {"ranking": "found"}, lambda: built().distances)
    index, _ = source(spec | {"table": "index", "of": spec["table"], **AUXILIARY}, lambda: built().index)
    return Reached(np.asarray(index), np.asarray(distances)), seconds


def checked_spec(domain: Domain) -> dict[str, bool]:
    """Part of a spec. A user's table is checked as it is built, so one that was not must not serve."""
    return {"checked": True} if domain.is_users else {}


def fits(nbytes: int) -> bool:
    return nbytes <= free_megabytes() * MEGABYTE


def claim_memory(what: str, nbytes: int, advice: str, progress: Progress) -> None:
    """State what a build needs, or refuse it."""
    need = f"{what} needs {_in_units(nbytes)} of memory"
    if not fits(nbytes):
        raise InputError(f"{need}, and {_in_units(int(free_megabytes() * MEGABYTE))} is free; {advice}")
    progress(need)


def _in_units(nbytes: int) -> str:
    power = min(max(nbytes.bit_length() - 1, 10) // 10, 4)
    return f"{nbytes / 1024**power:,.1f} {'KMGT'[power - 1]}B"
