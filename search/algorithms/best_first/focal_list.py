"""The open list of focal search (Pearl and Kim, 1982). Nodes have a `guide` beside the admissible `h`.

The floor is the greatest f = g + h that was ever the least in the list. A node is *focal* while its f is at
most weight * floor. Batches alternate between the focal nodes of least g + guide, which find a solution,
and the nodes of least f, which raise the floor. So a useless guide wastes at most half of the batches.
"""

import numpy as np

from search.algorithms.best_first.open_list import NO_NODE, OpenList, Queue, least_open, pop_from, push_to
from search.domain import Array
from search.jit import hook
from search.structures.heap import ENTRY

_BY_F, _WAITING, _FOCAL, _GUIDED = range(4)  # three heaps, and the mark of whose turn it is


@hook
def _push(queue: Queue, nodes: Array, node: int) -> None:
    record = nodes[np.uintp(node)]
    f = np.float64(record.g + record.h)
    push_to(queue, _BY_F, f, record.g, node)
    is_focal = f <= queue.weight * queue.floor[0]
    push_to(
        queue, _FOCAL if is_focal else _WAITING, record.g + record.guide if is_focal else f, record.g, node
    )


@hook
def _raise_floor(queue: Queue, nodes: Array) -> None:
    queue.floor[0] = max(queue.floor[0], least_open(queue, _BY_F, nodes))
    while least_open(queue, _WAITING, nodes) <= queue.weight * queue.floor[0] < np.inf:
        node = pop_from(queue, _WAITING)
        push_to(queue, _FOCAL, nodes[node].g + nodes[node].guide, nodes[node].g, node)


@hook
def _take(queue: Queue, nodes: Array, incumbent: float, taken: int) -> int:
    if taken == 0:  # only between batches is every open node in the list
        _raise_floor(queue, nodes)
        if incumbent <= queue.weight * queue.floor[0]:
            return NO_NODE
        guide_has_a_node = least_open(queue, _FOCAL, nodes) < np.inf
        queue.marks[_GUIDED] = guide_has_a_node and incumbent == np.inf and not queue.marks[_GUIDED]
    which = _FOCAL if queue.marks[_GUIDED] else _BY_F
    return pop_from(queue, which) if queue.weight * least_open(queue, which, nodes) < incumbent else NO_NODE


@hook
def _load(queue: Queue, pushes: int) -> int:
    return max(queue.marks[_BY_F], queue.marks[_WAITING] + queue.marks[_FOCAL]) + pushes


FOCAL = OpenList(ENTRY, pools=3, marks=4, push=_push, take=_take, load=_load)
