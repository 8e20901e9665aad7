"""The solvable states that checks are made on: those nearest to the goal, and then some from long walks."""

import heapq
from typing import NamedTuple

import numpy as np

from search.checking.probe import MadeMoves, Probe, require
from search.domain import Array
from search.errors import InputError


class Sample(NamedTuple):
    rows: Array  # in rising order of `costs`, so that the first counterexample is the smallest
    costs: Array  # of some way to a goal
    distances: dict[bytes, float]  # by row, of the nearest states
    radius: float  # every state nearer than this is in `distances`, with its true distance
    moves: MadeMoves  # all of `rows`, forwards


def draw_sample(probe: Probe, backward: Probe | None, count: int, rng: np.random.Generator) -> Sample:
    """Without backward moves only the goals are known to be solvable, so other states are taken on trust."""
    domain = probe.domain
    goals = probe.rows(domain.goals[: count // 2], "the goals")
    if backward is None:
        distances, radius = dict.fromkeys(keys(goals), 0.0), 0.0
        try:
            others = keys(probe.rows(domain.random_states(count, rng), "random states"))
        except InputError:  # they would have come from backward walks
            others = list(_nearest(probe, goals, count)[0])
        known = dict.fromkeys(others, np.inf)
    else:
        distances, radius = _nearest(backward, goals, count)
        known = _walks(backward, goals, count, rng) if radius < np.inf else {}
    known |= distances
    order = sorted(known, key=known.__getitem__)
    rows, costs = _rows(probe, order), np.array([known[key] for key in order])
    require(
        (costs < 2**30) | np.isinf(costs) | (domain.cost_dtype is not np.int32),
        lambda i: f"a path from {probe.show(rows[i])} costs {costs[i]:g}, which needs cost_dtype float64",
    )
    every_goal = len(goals) == len(domain.goals) and not domain.sources  # other levels have other goals
    return Sample(rows, costs, distances, radius if every_goal else 0.0, probe.moves(rows))


def keys(rows: Array) -> list[bytes]:
    return [row.tobytes() for row in rows]


def _rows(probe: Probe, row_keys: list[bytes]) -> Array:
    return np.frombuffer(b"".join(row_keys), probe.rules.dtype).reshape(-1, probe.rules.width).copy()


def _nearest(backward: Probe, goals: Array, count: int) -> tuple[dict[bytes, float], float]:
    """Dijkstra's algorithm, in plain Python since the engines trust a domain."""
    distances: dict[bytes, float] = {}
    heap = sorted((0.0, key) for key in keys(goals))
    while heap and len(distances) < count:
        distance, layer = heap[0][0], []
        while heap and heap[0][0] == distance and len(distances) < count:
            if (key := heapq.heappop(heap)[1]) not in distances:
                distances[key] = distance
                layer.append(key)
        moves = backward.moves(_rows(backward, layer))
        for key, cost in zip(keys(moves.rows), moves.costs.tolist(), strict=True):
            if key not in distances:
                heapq.heappush(heap, (distance + cost, key))
    return distances, min((distance for distance, key in heap if key not in distances), default=np.inf)


def _walks(backward: Probe, goals: Array, count: int, rng: np.random.Generator) -> dict[bytes, float]:
    steps = min(backward.domain.walk_length, count)
    rows = goals[rng.integers(len(goals), size=max(count // 2 // steps, 1))]
    costs, visited = np.zeros(len(rows)), dict[bytes, float]()
    for _ in range(steps):
        moves = backward.moves(rows)
        shuffled = rng.permutation(len(moves.rows))
        walkers, first = np.unique(moves.parents[shuffled], return_index=True)
        rows, costs = moves.rows[shuffled[first]], costs[walkers] + moves.costs[shuffled[first]]
        for key, cost in zip(keys(rows), costs.tolist(), strict=True):
            visited.setdefault(key, cost)
    return visited
