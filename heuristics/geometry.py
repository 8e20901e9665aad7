"""Distances in the plane, as if nothing stood in the way and every step cost the least that one can."""

import math
from functools import cache, reduce

import numpy as np

from heuristics.node_values import by_node
from search.domain import Array, Domain
from search.domains.graph import Graph
from search.domains.grid import Grid
from search.domains.grid.moves import Terrain, manhattan_distance, octile_distance, offsets, straight_steps
from search.errors import InputError
from search.heuristic import Estimator, Heuristic
from search.jit import Hook, hook

_MICRODEGREES = (180e6, 90e6)  # the greatest longitude and latitude in a DIMACS road file


def octile(domain: Domain) -> Heuristic:
    """Diagonal moves while both coordinates differ, then straight ones."""
    if not isinstance(domain, Grid):
        raise InputError(f"heuristic octile is for the grid domain, not {domain.name}")
    return _on_grid("octile", domain, octile_distance, admissible=True)


def grid_manhattan(grid: Grid) -> Heuristic:
    """Straight moves alone, so it overestimates where there are diagonal ones."""
    distance = straight_steps if grid.unit_costs else manhattan_distance
    return _on_grid("manhattan", grid, distance, admissible=grid.branching == 4)


def euclidean(domain: Domain) -> Heuristic:
    """The straight line to the goal, at the least cost that any move has for its length.

    No edge then costs less than it changes h, whatever the units, so h is consistent.
    """
    if isinstance(domain, Graph):
        return by_node("euclidean", domain, _straight_lines(domain), admissible=True, consistent=True)
    if not isinstance(domain, Grid):
        raise InputError(f"heuristic euclidean is for the grid and graph domains, not {domain.name}")
    return _on_grid("euclidean", domain, _straight_line, admissible=True)


def _on_grid(name: str, grid: Grid, distance: Hook, admissible: bool) -> Heuristic:
    return Heuristic(
        name, grid, _estimator(distance), grid.data, admissible=admissible, consistent=admissible
    )


@cache
def _estimator(distance: Hook) -> Estimator:
    @hook
    def estimate(data: Terrain, row: Array, memo: Array) -> float:
        return distance(data, row)

    return Estimator(estimate, integral=distance is straight_steps)


@hook
def _straight_line(data: Terrain, row: Array) -> float:
    """A hair short, so that the root's rounding cannot lift it above a path's cost."""
    dx, dy = offsets(row)
    return min(data.straight, data.diagonal / math.sqrt(2)) * (1 - 2.0**-50) * math.sqrt(dx * dx + dy * dy)


def _straight_lines(graph: Graph) -> Array:
    """Any placing is safe, so coordinates that fit the globe are put on it if that bounds better."""
    if graph.coordinates is None:
        raise InputError("heuristic euclidean needs the places of the graph's nodes, as domain.coordinates")
    flat = _scaled_distances(graph, graph.coordinates.T)
    if (abs(graph.coordinates) > _MICRODEGREES).any():
        return flat
    east, north = np.radians(graph.coordinates.T / 1e6)
    globe = np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
    curved = _scaled_distances(graph, globe)
    return curved if curved.sum() > 1.01 * flat.sum() else flat


def _scaled_distances(graph: Graph, axes: Array) -> Array:
    _, heads, costs, goal = graph.data
    lengths = reduce(np.hypot, (axis[graph.tails] - axis[heads] for axis in axes))
    apart = lengths > 0
    with np.errstate(over="ignore"):
        scale = np.min(costs[apart] / lengths[apart], initial=np.inf)
        return reduce(np.hypot, (axis - axis[goal] for axis in axes)) * (scale if scale < np.inf else 0.0)
