"""An explicit weighted directed graph. A state is one node's number; action a follows its a-th edge."""

import copy
import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from search.domain import Array, Domain, Ranking, Rules
from search.errors import InputError
from search.expansion import replay
from search.jit import hook
from search.structures.flood import UNREACHED, flood

MOST_NODES = 2**27
GREATEST_COST = 1e290  # so that no path's cost overflows
_composed = partial(unicodedata.normalize, "NFC")  # an accent may be typed or saved in two ways


class Adjacency(NamedTuple):
    first: Array  # (nodes + 1,): the edges of node n are first[n] : first[n + 1]
    heads: Array  # (edges,)
    costs: Array  # (edges,)
    goal: int


@hook
def _action_count(graph: Adjacency, row: Array) -> int:
    return graph.first[row[0] + 1] - graph.first[row[0]]


@hook
def _cost(graph: Adjacency, row: Array, action: int) -> float:
    return graph.costs[graph.first[row[0]] + action]


@hook
def _apply(graph: Adjacency, row: Array, action: int) -> None:
    row[0] = graph.heads[graph.first[row[0]] + action]


@hook
def _is_goal(graph: Adjacency, row: Array) -> bool:
    return row[0] == graph.goal


@hook
def _rank(graph: Adjacency, row: Array) -> int:
    return row[0]


@hook
def _unrank(graph: Adjacency, number: int, row: Array) -> None:
    row[0] = number


@hook
def _degree(graph: Adjacency, node: int) -> int:
    return graph.first[node + 1] - graph.first[node]


@hook
def _head(graph: Adjacency, node: int, edge: int) -> int:
    return graph.heads[graph.first[node] + edge]


class Graph(Domain):
    """Nodes are numbered in the order of their names. Parallel edges, loops and zero costs are allowed."""

    rules = Rules(cells=1, bits=32, action_count=_action_count, cost=_cost, apply=_apply, is_goal=_is_goal)
    data: Adjacency
    cost_dtype = np.float64
    coordinates: Array | None = None  # (nodes, 2)

    def __init__(self, edges: Iterable[tuple[str, str, float]], goal: str) -> None:
        tails, heads, costs = list(zip(*edges, strict=True)) or ((), (), ())
        names = {name: _composed(name) for name in {*tails, *heads}}
        self.nodes = sorted(set(names.values()))
        self.numbers = {node: number for number, node in enumerate(self.nodes)}
        self.values, self._names = len(self.nodes), json.dumps(self.nodes)
        numbers = {name: self.numbers[node] for name, node in names.items()}
        first, second = (np.fromiter(map(numbers.get, ends), np.int64) for ends in (tails, heads))
        self._build(first, second, np.array(costs, np.float64), goal)

    def _build(self, tails: Array, heads: Array, costs: Array, goal: str) -> None:
        for edge in np.flatnonzero(~((costs >= 0) & (costs < GREATEST_COST)))[:1]:
            tail, head = self.format(tails[edge:]), self.format(heads[edge:])
            raise InputError(
                f"the edge from {tail} to {head} costs {costs[edge]:g}; costs are finite, from 0 up"
            )
        try:
            self.goal = self.parse(goal)
        except InputError as error:
            raise InputError(f"the goal {error}") from None
        self.walk_length = min(self.values, 1000)
        self.unit_costs = bool((costs == 1).all())
        self._connect(tails, heads, costs)

    def _connect(self, tails: Array, heads: Array, costs: Array) -> None:
        order = _edge_order(tails.astype(np.int64) * self.values + heads, costs)
        self.tails = tails[order]  # (edges,), beside data.heads and data.costs
        first = np.searchsorted(self.tails, np.arange(self.values + 1))
        self.data = Adjacency(first, heads[order].astype(np.uint32), costs[order], int(self.goal[0]))
        self.branching = max(int(np.diff(first).max()), 1)
        digest = hashlib.sha256(self._names.encode())
        for array in self.data[:3]:
            digest.update(array.data)
        self.identity = {"domain": "graph", "edges": digest.hexdigest()}
        self._aim(self.goal)

    def _aim(self, goal: Array) -> None:
        self.goal, self.data = goal, self.data._replace(goal=int(goal[0]))
        self.identity = self.identity | {"goal": self.format(goal)}
        self.name = f"graph {self.identity['edges'][:8]} (goal {self.format(goal)})"

    def toward(self, goal: str) -> "Graph":
        if (node := self.parse(goal)) == self.goal:
            return self
        graph = self._copy()
        graph._aim(node)
        return graph

    def two_way(self) -> "Graph":
        """With each edge reversed too. Equal edges become one, so a road may be listed either way or both."""
        ends = np.stack([self.tails, self.data.heads], axis=1)
        ends, costs = np.concatenate([ends, ends[:, ::-1]]), np.tile(self.data.costs, 2)
        order = _edge_order(pairs := ends @ [self.values, 1], costs)
        kept = order[
            np.append(True, (np.diff(pairs[order]) != 0) | (np.diff(costs[order]) != 0))[: len(order)]
        ]
        graph = self._copy()
        graph._connect(ends[kept, 0], ends[kept, 1], costs[kept])
        return graph

    def _copy(self) -> "Graph":
        graph = copy.copy(self)
        for cached in ("_reversed", "_solvable_nodes"):
            vars(graph).pop(cached, None)
        return graph

    def located(self, coordinates: Array) -> "Graph":
        """The same graph with an x and a y for each node, in the order of their numbers."""
        places = np.array(coordinates, np.float64, order="C")
        if places.shape != (self.values, 2) or not (abs(places) < 1e150).all():
            raise InputError(f"coordinates are a finite x and y for each of the {self.values} nodes")
        graph = copy.copy(self)
        graph.coordinates = places
        graph.identity = self.identity | {"coordinates": hashlib.sha256(places.data).hexdigest()}
        return graph

    def ranking(self) -> Ranking:
        return Ranking(self.values, _rank, _unrank)

    def backward(self) -> "Graph":
        return self._reversed

    @cached_property
    def _reversed(self) -> "Graph":
        graph = copy.copy(self)
        graph._connect(self.data.heads, self.tails, self.data.costs)
        return graph

    @cached_property
    def _solvable_nodes(self) -> Array:
        return np.flatnonzero(
            flood(_degree, _head, self.backward().data, self.values, self.goal) != UNREACHED
        )

    def number(self, name: str) -> int:
        if (number := self.numbers.get(_composed(name))) is None:
            raise InputError(f"{name[:60]!r} is not a node of the graph")
        return number

    def parse(self, text: str) -> Array:
        return np.array([self.number(text)], np.uint32)

    def format(self, state: Array) -> str:
        return self.nodes[state[0]]

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        """The nodes after the start."""
        return " ".join(map(self.format, replay(self, start, actions)[0][1:]))

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        return rng.choice(self._solvable_nodes, (count, 1)).astype(np.uint32)


class NumberedGraph(Graph):
    """A graph from arrays, with no object for a node or an edge. Node i is named i + 1, as in DIMACS."""

    def __init__(self, nodes: int, tails: Array, heads: Array, costs: Array, goal: str) -> None:
        require_nodes(nodes)
        ends = np.stack([tails, heads])
        if (
            ends.dtype.kind not in "iu"
            or ends[0].shape != np.shape(costs)
            or ((ends < 0) | (ends >= nodes)).any()
        ):
            raise InputError(f"each edge has a tail and a head from 0 to {nodes - 1}, and a cost")
        self.values, self._names = nodes, f"1 to {nodes}"
        self._build(ends[0].astype(np.int64), ends[1].astype(np.int64), np.asarray(costs, np.float64), goal)

    def number(self, name: str) -> int:
        if not re.fullmatch("[0-9]{1,18}", name) or not 1 <= int(name) <= self.values:
            raise InputError(f"{name[:60]!r} is not a node of the graph, whose nodes are 1 to {self.values}")
        return int(name) - 1

    def format(self, state: Array) -> str:
        return str(int(state[0]) + 1)


def require_nodes(nodes: int) -> None:
    if not 1 <= nodes <= MOST_NODES:
        raise InputError(f"a graph has 1 to {MOST_NODES:,} nodes, not {nodes:,}")


def _edge_order(ends: Array, costs: Array) -> Array:
    """By `ends`, and parallel edges by cost. Sorting all edges by both would take several times as long."""
    order = np.argsort(ends)
    equal = np.flatnonzero(np.diff(ends[order]) == 0)
    places = np.union1d(equal, equal + 1)
    parallel = np.sort(order[places])
    order[places] = parallel[np.lexsort((costs[parallel], ends[parallel]))]
    return order
