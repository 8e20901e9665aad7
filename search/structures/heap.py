"""A 4-ary heap in an array of records: least priority first, then greatest tie. The caller keeps its size."""

from typing import Any

import numpy as np

from search.compiler.intrinsics import choose
from search.domain import Array
from search.jit import hook

ENTRY = np.dtype([("priority", np.float64), ("tie", np.float32), ("node", np.int32)], align=True)


@hook
def _precedes(priority: float, tie: float, entry: Any) -> bool:
    return (priority < entry.priority) | ((priority == entry.priority) & (tie > entry.tie))


@hook
def _put(entry: Any, priority: float, tie: float, node: int) -> None:
    entry.priority, entry.tie, entry.node = priority, tie, node


@hook
def heap_push(heap: Array, size: int, priority: float, tie: Any, node: int) -> None:
    """Add to a heap that held `size` entries."""
    hole, tie = size, np.float32(tie)
    while hole > 0:
        above = heap[np.uintp((hole - 1) >> 2)]
        if not _precedes(priority, tie, above):
            break
        _put(heap[np.uintp(hole)], above.priority, above.tie, above.node)
        hole = (hole - 1) >> 2
    _put(heap[np.uintp(hole)], priority, tie, node)


@hook
def _first_of(heap: Array, one: int, other: int) -> int:
    entry = heap[np.uintp(other)]
    return choose(_precedes(entry.priority, entry.tie, heap[np.uintp(one)]), other, one)


@hook
def heap_pop(heap: Array, size: int) -> None:
    """Remove heap[0] from a heap that held `size` entries.

    The hole sinks to a leaf with no branch to mispredict, and the last entry rises from there, seldom far.
    """
    hole, last = 0, size - 1
    while 4 * hole + 1 < last:
        child = 4 * hole + 1
        left = _first_of(heap, child, child + 1)
        best = _first_of(heap, left, _first_of(heap, min(child + 2, last), min(child + 3, last)))
        if best == last:
            break
        below = heap[np.uintp(best)]
        _put(heap[np.uintp(hole)], below.priority, below.tie, below.node)
        hole = best
    entry = heap[np.uintp(last)]
    heap_push(heap, hole, entry.priority, entry.tie, entry.node)
