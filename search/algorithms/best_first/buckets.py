"""A two-level bucket queue, for A* with unit costs and an admissible heuristic of whole numbers.

The *level* is the greatest f that was ever the least in the queue, so it is a lower bound. Nodes above it
wait in a ring of stacks by f. When the level rises, its stack is spread over stacks by h, which are emptied
from the least h, and so the greatest g. A node below the level, which an inconsistent heuristic can make,
joins the level. An f or h beyond the last stack goes into the last, so the stacks are few whatever g is.

All stacks share one pool of chunks, each a cache line: a link to the chunk below, then node numbers.
"""

import numpy as np

from search.algorithms.best_first.open_list import NO_NODE, TIES_TOGETHER, OpenList, Queue
from search.domain import Array
from search.jit import hook

_CHUNK = 16
_F_STACKS, _H_STACKS = 64, 1024

# The marks. The top of a stack is the place after its last entry, and 0 if it is empty.
_USED, _FREED, _SIZE, _WAITING, _LEVEL, _LEAST_H, _BY_F = range(7)
_BY_H = _BY_F + _F_STACKS


@hook
def _stack_push(queue: Queue, stack: int, node: int) -> None:
    pool, marks = queue.pools[0], queue.marks
    top = marks[np.uintp(stack)]
    if top & (_CHUNK - 1) == 0:
        if marks[_FREED]:
            chunk = marks[_FREED] - 1
            marks[_FREED] = pool[np.uintp(chunk)]
        else:
            chunk = marks[_USED]
            marks[_USED] = chunk + _CHUNK
        pool[np.uintp(chunk)] = top
        top = chunk + 1
    pool[np.uintp(top)] = node
    marks[np.uintp(stack)] = top + 1


@hook
def _stack_pop(queue: Queue, stack: int) -> int:
    pool, marks = queue.pools[0], queue.marks
    top = marks[np.uintp(stack)] - 1
    node = pool[np.uintp(top)]
    if top & (_CHUNK - 1) == 1:
        below = pool[np.uintp(top - 1)]
        pool[np.uintp(top - 1)] = marks[_FREED]
        marks[_FREED], top = top, below
    marks[np.uintp(stack)] = top
    return node


@hook
def _push(queue: Queue, nodes: Array, node: int) -> None:
    marks, record = queue.marks, nodes[np.uintp(node)]
    level, h = marks[_LEVEL], min(record.h, _H_STACKS - 1)
    f = min(int(record.g + record.h), level + _F_STACKS - 1)
    waits = f > level
    marks[_SIZE] += 1 - waits
    marks[_WAITING] += waits
    marks[_LEAST_H] = min(marks[_LEAST_H], h)
    _stack_push(queue, _BY_F + (f & (_F_STACKS - 1)) if waits else _BY_H + h, node)


@hook
def _raise_level(queue: Queue, nodes: Array) -> None:
    """Until it has a node, by one turn of the ring at most. After that, it skips the turns that have none."""
    marks, least = queue.marks, 2**62
    for _ in range(_F_STACKS):
        marks[_LEVEL] += 1
        queue.floor[0] = marks[_LEVEL]
        stack = _BY_F + (marks[_LEVEL] & (_F_STACKS - 1))
        while marks[np.uintp(stack)]:
            marks[_WAITING] -= 1
            node = _stack_pop(queue, stack)
            least = min(least, int(nodes[np.uintp(node)].g + nodes[np.uintp(node)].h))
            _push(queue, nodes, node)
        if marks[_SIZE]:
            return
    marks[_LEVEL] += max((least - marks[_LEVEL]) // _F_STACKS - 1, 0) * _F_STACKS


@hook
def _take(queue: Queue, nodes: Array, incumbent: float, taken: int) -> int:
    """A batch never spans two levels: the children of its first nodes may still belong to the lower."""
    marks = queue.marks
    while marks[_LEVEL] < incumbent:
        if marks[_SIZE]:
            h = marks[_LEAST_H]
            while not marks[np.uintp(_BY_H + h)]:
                h += 1
            marks[_LEAST_H] = h
            marks[_SIZE] -= 1
            node = _stack_pop(queue, _BY_H + h)
            if not nodes[np.uintp(node)].closed:
                return node
        elif taken or not marks[_WAITING]:
            break
        else:
            _raise_level(queue, nodes)
    return NO_NODE


@hook
def _load(queue: Queue, pushes: int) -> int:
    return queue.marks[_USED] + 2 * pushes + _CHUNK * (_F_STACKS + _H_STACKS + 1)


BUCKETS = OpenList(
    np.dtype(np.uint32),
    pools=1,
    marks=_BY_H + _H_STACKS,
    push=_push,
    take=_take,
    load=_load,
    ties=TIES_TOGETHER,
)
