"""The open list of A* with an admissible heuristic where buckets do not serve: a heap of stacks of equal f.

Costs such as 1 and sqrt(2) give many nodes the same f, and then most pushes and takes never touch the heap.
A stack is a chain of cells. The heap holds its first cell, which leaves last; the others leave latest first.
A small cache finds the stack of an f. If it has forgotten one, that f just gets a second stack.
The floor is the greatest f that was ever the least in the list.
"""

import numpy as np

from search.algorithms.best_first.open_list import NO_NODE, TIES_TOGETHER, OpenList, Queue, pop_from, push_to
from search.domain import Array
from search.jit import hook
from search.rounding import cheaper, rounded

# An entry of the heap has a `tie`, and a cell has a `link` in the same place. Only a first cell has an f.
_ENTRY = np.dtype(
    {
        "names": ["priority", "tie", "link", "node"],
        "formats": ["f8", "f4", "u4", "u4"],
        "offsets": [0, 8, 8, 12],
    },
    align=True,
)
_NO_F = -1.0
# The pools, and the marks. A link of 0 is none, so cells count from 1.
_HEAP, _CELLS, _FREED, _CACHE = range(4)
_CACHE_BITS = 10
_MIX = np.uint64(0x9E3779B97F4A7C15)


@hook
def _new_cell(queue: Queue) -> int:
    marks = queue.marks
    cell = marks[_FREED]
    if cell:
        marks[_FREED] = queue.pools[_CELLS][np.uintp(cell)].link
        return cell
    marks[_CELLS] = max(marks[_CELLS], 1) + 1
    return marks[_CELLS] - 1


@hook
def _push(queue: Queue, nodes: Array, node: int) -> None:
    cells, record, number = queue.pools[_CELLS], nodes[np.uintp(node)], _new_cell(queue)
    f = rounded(np.float64(record.g + record.h))
    place = np.uintp(_CACHE) + (np.float64(f).view(np.uint64) * _MIX >> np.uint64(64 - _CACHE_BITS))
    known = queue.marks[place]
    cell, first = cells[np.uintp(number)], cells[np.uintp(known)]
    cell.node, cell.priority = node, _NO_F
    if (first.priority == f) & (known != 0):
        cell.link, first.link = first.link, number
    else:
        cell.link, cell.priority, queue.marks[place] = 0, f, number
        push_to(queue, _HEAP, f, record.g, number)


@hook
def _take(queue: Queue, nodes: Array, incumbent: float, taken: int) -> int:
    """A batch never raises the floor: the children of its first nodes may lie below the next f."""
    cells, marks = queue.pools[_CELLS], queue.marks
    while marks[_HEAP]:
        top = queue.pools[_HEAP][0]
        f, first = top.priority, cells[top.node]
        if not cheaper(f, incumbent) or (taken and f > queue.floor[0]):
            break
        queue.floor[0] = max(queue.floor[0], f)
        number = first.link if first.link else pop_from(queue, _HEAP)
        cell = cells[number]
        first.link = cell.link
        cell.link, cell.priority, marks[_FREED] = marks[_FREED], _NO_F, number
        if not nodes[cell.node].closed:
            return int(np.int64(cell.node))
    return NO_NODE


@hook
def _load(queue: Queue, pushes: int) -> int:
    return queue.marks[_CELLS] + pushes + 1


LEVELS = OpenList(
    _ENTRY, pools=2, marks=_CACHE + 2**_CACHE_BITS, push=_push, take=_take, load=_load, ties=TIES_TOGETHER
)
