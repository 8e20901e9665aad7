"""What best-first search asks of its open list, and the usual one: a heap.

An open list holds node numbers. It never finds or changes an entry: a node whose g falls is pushed again,
and an entry is skipped when its node is closed. Nodes are records with `g`, `h` and `closed`.

Equal sums of real costs differ in their last bits with the order of the terms. Taken at face value, that
would reopen nodes and split ties, so values that agree to about 12 digits are equal. Whole numbers are exact.
"""

from typing import Any, NamedTuple

import numpy as np

from search.domain import Array
from search.jit import Hook, hook
from search.structures.heap import ENTRY, heap_pop, heap_push

NO_NODE = -1
_NOISE, _MOST_NOISE = 2.0**-40, 2.0**-4  # relative; absolute
_HALF, _KEPT = np.uint64(2**11), np.uint64(2**64 - 2**12)  # of the bits of a float64


class Queue(NamedTuple):
    pools: tuple[Array, ...]  # of one length; the search makes them longer
    marks: Array  # int64, at first zeros; marks[i] is how much of pools[i] is in use
    g_weight: float
    weight: float
    floor: Array  # (1,) float64: a lower bound on the optimum, if the open list keeps one


class OpenList(NamedTuple):
    entry: np.dtype[Any]  # of the pools
    pools: int
    marks: int
    push: Hook  # (queue, nodes, node)
    take: Hook  # (queue, nodes, incumbent, taken in this batch) -> an open node, or NO_NODE to end the batch
    load: Hook  # (queue, pushes) -> a length of the pools that is enough for a batch with that many pushes


@hook
def cheaper(cost: Any, other: Any) -> bool:
    """Whether `cost` is below `other` by more than rounding."""
    return cost < other - min(other * _NOISE, _MOST_NOISE)


@hook
def rounded(priority: float) -> float:
    """Without the bits that are noise, so that ties are ties."""
    nearest = np.uint64((np.float64(priority).view(np.uint64) + _HALF) & _KEPT).view(np.float64)
    return nearest if priority * _NOISE < _MOST_NOISE else priority


@hook
def least_open(queue: Queue, which: int, nodes: Array) -> float:
    """The least priority in heap `which`, after dropping the closed nodes at its top."""
    heap = queue.pools[which]
    while queue.marks[which] and nodes[np.uintp(heap[0].node)].closed:
        pop_from(queue, which)
    return heap[0].priority if queue.marks[which] else np.inf


@hook
def pop_from(queue: Queue, which: int) -> int:
    node = queue.pools[which][0].node
    heap_pop(queue.pools[which], queue.marks[which])
    queue.marks[which] -= 1
    return node


@hook
def push_to(queue: Queue, which: int, priority: float, g: Any, node: int) -> None:
    heap_push(queue.pools[which], queue.marks[which], priority, g, node)
    queue.marks[which] += 1


@hook
def _push(queue: Queue, nodes: Array, node: int) -> None:
    record = nodes[np.uintp(node)]
    # Greedy search has no use for depth, and prefers the shorter path.
    tie = record.g if queue.g_weight else -record.g
    push_to(queue, 0, rounded(queue.g_weight * record.g + queue.weight * record.h), tie, node)


@hook
def _take(queue: Queue, nodes: Array, incumbent: float, taken: int) -> int:
    goal_priority = queue.g_weight * incumbent if incumbent < np.inf else np.inf
    return pop_from(queue, 0) if cheaper(least_open(queue, 0, nodes), goal_priority) else NO_NODE


@hook
def _load(queue: Queue, pushes: int) -> int:
    return queue.marks[0] + pushes


# Least g_weight * g + weight * h first, until no node precedes the incumbent.
HEAP = OpenList(ENTRY, pools=1, marks=1, push=_push, take=_take, load=_load)
