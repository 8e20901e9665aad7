"""A heuristic given as a value for each node of a graph."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from search.distances.dijkstra import backward_distances, states_of
from search.domain import Array, Domain
from search.domains.graph import Graph
from search.errors import InputError
from search.heuristic import Estimator, Heuristic
from search.jit import hook
from search.rounding import overestimates


@hook
def _estimate(data: Any, row: Array, memo: Array) -> float:
    return data[0][row[0]]


_ESTIMATOR = Estimator(_estimate, integral=False)


def node_values(graph: Domain, values: Mapping[str, float]) -> Heuristic:
    """The `file` heuristic. A node without a value gets 0, and infinity claims a dead end.

    Whether the values are admissible and consistent is worked out from the graph.
    """
    if not isinstance(graph, Graph):
        raise InputError(f"heuristic file is for the graph domain, not {graph.name}")
    h = np.zeros(graph.values)
    for node, value in values.items():
        if not value >= 0:
            raise InputError(f"node {node!r} has h = {value}; values are from 0 up")
        h[graph.parse(node)[0]] = value
    _, heads, costs, goal = graph.data
    consistent = bool(h[goal] == 0 and not overestimates(h[graph.tails], costs + h[heads]).any())
    admissible = consistent or _never_overestimates(graph, h)
    return by_node("file", graph, h, admissible=admissible, consistent=consistent)


def by_node(name: str, graph: Graph, h: Array, *, admissible: bool, consistent: bool) -> Heuristic:
    """The heuristic that looks a node up in the (nodes,) float64 `h`."""
    return Heuristic(
        name, graph, _ESTIMATOR, (h,), admissible=admissible, consistent=consistent, nbytes=h.nbytes
    )


def _never_overestimates(graph: Graph, h: Array) -> bool:
    nodes = backward_distances(graph)
    return not overestimates(h[states_of(graph, nodes)[:, 0]], nodes["distance"]).any()
