"""Thousands of short A* searches in lock step, and the backup of their frontiers to every expanded node."""

from typing import NamedTuple

import numpy as np

from search.domain import Array, Domain
from search.expansion import Successors, inspect, successors
from search.heuristic import Heuristic
from search.jit import Kernel
from train.searches.beams import same_rows


class _Graphs(NamedTuple):
    rows: Array  # (searches * room, width)
    sizes: Array  # (searches,)
    g: Array  # (searches, room); infinite where there is no node yet
    h: Array  # (searches, room)


def search_and_back_up(
    domain: Domain, heuristic: Heuristic, starts: Array, expansions: int
) -> tuple[Array, Array, Array, Array]:
    """Of each expanded node: its row, the least cost + h of a way to the frontier, its search, and its g.

    A search ends when it would expand a goal, and reopens no node.
    """
    count, room = len(starts), 1 + expansions * domain.branching
    rows, (g, h) = np.empty((count * room, starts.shape[1]), starts.dtype), np.full((2, count, room), np.inf)
    graphs, closed = _Graphs(rows, np.ones(count, np.int64), g, h), np.zeros((count, room), np.bool_)
    rows[::room], g[:, 0], h[:, 0] = starts, 0.0, 0.0
    searches, steps = np.arange(count), []
    for _ in range(expansions):
        f = np.where(closed, np.inf, g + h)[searches, : graphs.sizes.max()]
        nodes = searches * room + f.argmin(axis=1)
        going = np.isfinite(f.min(axis=1))
        going[going] = ~inspect(domain, rows[nodes[going]])[0]
        searches, nodes = searches[going], nodes[going]
        closed.flat[nodes] = True
        children = successors(domain, rows[nodes])
        ends = np.empty(len(children.rows), np.int64)
        _add_children(graphs, nodes, children, heuristic.of_rows(children.rows), ends)
        steps.append((nodes, np.repeat(nodes, np.diff(children.first)), ends, children.costs))
        if not len(searches):
            break
    nodes, parents, ends, costs = (np.concatenate(part) for part in zip(*steps, strict=True))
    values = np.where(closed, np.inf, h).ravel()
    _back_up(values, parents, ends, costs)
    return rows[nodes], values[nodes], nodes // room, g.ravel()[nodes]


@Kernel
def _add_children(graphs: _Graphs, parents: Array, children: Successors, values: Array, ends: Array) -> None:
    """Writes the node of each child to `ends`."""
    room = graphs.g.shape[1]
    for i in range(len(parents)):
        search, parent = divmod(parents[i], room)
        g, h, size = graphs.g[search], graphs.h[search], graphs.sizes[search]
        for child in range(children.first[i], children.first[i + 1]):
            for cell in range(children.rows.shape[1]):
                graphs.rows[search * room + size, cell] = children.rows[child, cell]
            node = 0
            while node < size and not (
                (
                    node == 0 or h[node] == values[child]
                )  # equal states have equal h, which is quicker to compare
                and same_rows(graphs.rows, search * room + node, search * room + size)
            ):
                node += 1
            size += node == size
            g[node], h[node] = min(g[node], g[parent] + children.costs[child]), values[child]
            ends[child] = search * room + node
        graphs.sizes[search] = size


@Kernel
def _back_up(values: Array, parents: Array, ends: Array, costs: Array) -> None:
    """Shortest ways by Bellman and Ford. Latest edges first, since most ways lead away from the start."""
    changed = True
    while changed:
        changed = False
        for edge in range(len(parents) - 1, -1, -1):
            if costs[edge] + values[ends[edge]] < values[parents[edge]]:
                values[parents[edge]], changed = costs[edge] + values[ends[edge]], True
