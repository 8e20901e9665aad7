"""Breadth-first search in which a table of distances is also the queue and the set of visited states.

A layer is cut into ranges that threads take in turn. They need no locks: all that any of them writes to an
entry during a layer is the next depth or what the entry already held.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import match_32, trailing_zeros
from search.domain import Array
from search.errors import InputError
from search.jit import hook
from search.support.progress import Progress

_ENTRIES_AT_ONCE = 2**18  # Ctrl-C is heard between these
_FILLED_AT_ONCE = 2**23
_DEEP, _THIN = 128, 256  # from this depth on, a layer is thin if the table has so many times its entries


class Layer(NamedTuple):
    """The counts are estimates, since two threads may both be the first to reach an entry."""

    table: Array
    depth: int
    frontier: int  # entries at that depth
    remaining: int  # entries not reached yet


def unreached(table: Array) -> Any:
    """The entry of a state that has no distance."""
    return np.inf if table.dtype.kind == "f" else np.iinfo(table.dtype).max


def in_parallel(work: Callable[[int, int], int], items: int, step: int, threads: int) -> int:
    """The sum of work(first, last) over ranges of `step` items that cover them all."""
    if threads < 1:
        raise InputError(f"threads is at least 1, not {threads}")
    firsts = range(0, items, step)
    lasts = [*firsts[1:], items]
    if threads == 1 or items <= step:
        return sum(map(work, firsts, lasts))
    work(0, 0)  # compile on the thread that accounts for the time
    with ThreadPoolExecutor(threads) as pool:
        return sum(pool.map(work, firsts, lasts))


def fill_layers(
    size: int,
    goal: int | Array,
    expand: Callable[[Layer, int, int], int],
    *,
    expand_thin: Callable[[Layer], int] | None = None,
    step: int = _ENTRIES_AT_ONCE,
    most_depth: float = np.inf,
    threads: int,
    progress: Progress,
) -> Array:
    """(size,) distances from the entry or entries `goal`, in the smallest unsigned type that holds them.

    expand(layer, first, last) does the share of `step` entries in marking the next layer, and returns how
    many it marked. `expand_thin` takes a whole layer that is not worth a pass over the table.
    """
    table = np.empty(size, np.uint8)
    in_parallel(partial(_clear, table), size, _FILLED_AT_ONCE, threads)
    table[goal], frontier, reached = 0, 1, 1
    for depth in count():
        if not frontier or depth + 1 > most_depth:
            break
        progress(f"depth {depth}: {min(reached / size, 1):.1%} of {size:,} entries")
        if depth + 1 == unreached(table):
            wider = table.astype(f"u{2 * table.itemsize}")
            wider[table == unreached(table)] = unreached(wider)
            table = wider
        layer = Layer(table, depth, frontier, size - reached)
        if expand_thin and depth >= _DEEP and frontier * _THIN < size:
            frontier = expand_thin(layer)
        else:
            frontier = in_parallel(partial(expand, layer), size, step, threads)
        reached += frontier
    return table


def _clear(table: Array, first: int, last: int) -> int:
    table[first:last] = unreached(table)
    return 0


@hook
def mark(table: Array, entry: Any, depth: int) -> bool:
    """Give the entry that depth, and return True, unless it has been reached."""
    held = table[entry]
    table[entry] = min(held, depth)
    return held > depth


@hook
def find_equal(entries: Array, value: int, out: Array) -> int:
    """Write the places in `entries` that hold `value` to `out`, and return how many there are."""
    found, whole = np.uint64(0), len(entries) & -32
    for first in range(0, whole, 32):
        matches = match_32(entries, first, value)
        while matches:
            out[found] = first + np.int64(trailing_zeros(matches))
            found += np.uint64(1)
            matches &= matches - np.uint64(1)
    for place in range(whole, len(entries)):
        out[found] = place
        found += np.uint64(entries[np.uintp(place)] == value)
    return int(np.int64(found))
