"""A 4-ary heap in an array of records: least priority first, then greatest tie. The caller keeps its size."""

from typing import Any

import numpy as np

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
def heap_pop(heap: Array, size: int) -> None:
    """Remove heap[0] from a heap that held `size` entries."""
    last, hole, size = heap[np.uintp(size - 1)], 0, size - 1
    while 4 * hole + 1 < size:
        best = 4 * hole + 1
        for child in range(best + 1, min(best + 4, size)):
            entry = heap[np.uintp(child)]
            best = child if _precedes(entry.priority, entry.tie, heap[np.uintp(best)]) else best
        below = heap[np.uintp(best)]
        if not _precedes(below.priority, below.tie, last):
            break
        _put(heap[np.uintp(hole)], below.priority, below.tie, below.node)
        hole = best
    _put(heap[np.uintp(hole)], last.priority, last.tie, last.node)
