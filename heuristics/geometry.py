"""Distances in the plane, as if nothing stood in the way and every step cost the least that one can."""

import math
from functools import cache

from search.domain import Array, Domain
from search.domains.grid import Grid
from search.domains.grid_moves import Terrain, manhattan_distance, octile_distance, offsets, straight_steps
from search.errors import InputError
from search.heuristic import Estimator, Heuristic
from search.jit import Hook, hook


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
    """The straight line to the goal."""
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
