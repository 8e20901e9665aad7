"""Which nodes can be reached from which: breadth-first floods over numbered nodes."""

from functools import cache
from typing import Any

import numpy as np

from search.domain import Array
from search.jit import Hook, Kernel

UNREACHED = -1


def flood(degree: Hook, neighbour: Hook, data: Any, nodes: int, seeds: Array) -> Array:
    """(nodes,) int32: for each node the first of `seeds` that reaches it, or UNREACHED.

    `neighbour(data, node, i)` is the head of one of the `degree(data, node)` edges that leave `node`.
    """
    labels = np.full(nodes, UNREACHED, np.int32)
    _kernel(degree, neighbour)(data, seeds, labels, np.empty(nodes, np.int32))
    return labels


@cache
def _kernel(degree: Hook, neighbour: Hook) -> Kernel:
    def flood_all(data: Any, seeds: Array, labels: Array, queue: Array) -> None:
        done = found = 0
        for seed in seeds:
            if labels[seed] == UNREACHED:
                labels[seed] = queue[found] = seed
                found += 1
            while done < found:
                for i in range(degree(data, queue[done])):
                    node = neighbour(data, queue[done], i)
                    if labels[node] == UNREACHED:
                        labels[node], queue[found] = seed, node
                        found += 1
                done += 1

    return Kernel(flood_all)
