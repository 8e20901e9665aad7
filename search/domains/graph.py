"""An explicit weighted directed graph. A state is one node's number; action a follows its a-th edge."""

import copy
import hashlib
import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from search.domain import Array, Domain, Ranking, Rules
from search.errors import InputError
from search.expansion import replay
from search.jit import hook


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


class Graph(Domain):
    """Nodes are numbered in the order of their names. Parallel edges, loops and zero costs are allowed."""

    rules = Rules(cells=1, bits=32, action_count=_action_count, cost=_cost, apply=_apply, is_goal=_is_goal)
    data: Adjacency
    cost_dtype = np.float64

    def __init__(self, edges: Iterable[tuple[str, str, float]], goal: str) -> None:
        edges = list(edges)
        for tail, head, cost in edges:
            if not 0 <= cost < 1e290:
                raise InputError(f"the edge from {tail} to {head} costs {cost}; costs are finite, from 0 up")
        self.nodes = sorted({node for edge in edges for node in edge[:2]})
        self.numbers = {node: number for number, node in enumerate(self.nodes)}
        if goal not in self.numbers:
            raise InputError(f"the goal {goal!r} is not a node of the graph")
        self.values = len(self.nodes)
        self.goal = self.parse(goal)
        self.walk_length = min(self.values, 1000)
        tails, heads = np.array([(self.numbers[tail], self.numbers[head]) for tail, head, _ in edges]).T
        costs = np.array([edge[2] for edge in edges], np.float64)
        self.unit_costs = bool((costs == 1).all())
        self._connect(tails, heads, costs)

    def _connect(self, tails: Array, heads: Array, costs: Array) -> None:
        order = np.lexsort((costs, heads, tails))
        self.tails = tails[order]  # (edges,), beside data.heads and data.costs
        first = np.searchsorted(self.tails, np.arange(self.values + 1))
        self.data = Adjacency(first, heads[order].astype(np.uint32), costs[order], int(self.goal[0]))
        self.branching = int(np.diff(first).max())
        digest = hashlib.sha256(json.dumps(self.nodes).encode())
        for array in self.data[:3]:
            digest.update(array.data)
        goal, edges = self.format(self.goal), digest.hexdigest()
        self.identity = {"domain": "graph", "edges": edges, "goal": goal}
        self.name = f"graph {edges[:8]} (goal {goal})"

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
    def _solvable_nodes(self) -> list[int]:
        first, heads = (array.tolist() for array in self.backward().data[:2])
        found, seen = [self.data.goal], {self.data.goal}
        for node in found:
            new = set(heads[first[node] : first[node + 1]]) - seen
            seen |= new
            found += new
        return sorted(found)

    def parse(self, text: str) -> Array:
        if text not in self.numbers:
            raise InputError(f"{text!r} is not a node of the graph")
        return np.array([self.numbers[text]], np.uint32)

    def format(self, state: Array) -> str:
        return self.nodes[state[0]]

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        """The nodes after the start."""
        return " ".join(map(self.format, replay(self, start, actions)[0][1:]))

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        return rng.choice(self._solvable_nodes, (count, 1)).astype(np.uint32)
