"""Paths on a grid map. A state is x, y, target x, target y, so one domain serves every query on its map."""

import copy
import hashlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from search.domain import Array, Domain, Ranking
from search.domains.grid.moves import DX, DY, Terrain, grid_rules, terrain
from search.domains.permutations import parse_numbers
from search.errors import InputError
from search.jit import hook
from search.structures.flood import flood

WALL, LAND, WATER = range(3)
MOST_CELLS, LONGEST_SIDE = 2**26, 2**16 - 1
LEAST_COST, GREATEST_COST = 1e-6, 1e12


class Grid(Domain):
    """`kinds` is (height, width): WALL, LAND or WATER, or booleans that are true where a cell is free.

    No move passes between land and water, or cuts a corner. `costs` is (height, width) too. With a `goal`
    (x, y), every state has that target, which exact distances need.
    """

    data: Terrain

    def __init__(
        self, kinds: Array, moves: int = 8, costs: Array | None = None, goal: Sequence[int] | None = None
    ) -> None:
        if moves not in (4, 8):
            raise InputError(f"a grid has 4 or 8 moves, not {moves}")
        self.kinds, self.branching = _checked_kinds(np.asarray(kinds)), moves
        self.height, self.width = self.kinds.shape
        self.costs = costs = None if costs is None else _checked_costs(np.asarray(costs, float), self.kinds)
        self.data, self.rules = terrain(self.kinds, moves, costs), grid_rules(moves, costs is not None)
        self.values, self.walk_length = max(self.kinds.shape), min(4 * (self.width + self.height), 10_000)
        self.unit_costs = moves == 4 and costs is None
        self.cost_dtype = np.int32 if self.unit_costs else np.float64
        self.cost_precision = 0.0 if self.unit_costs else 2e-9
        links = self.data.legal.ravel(), DY * self.width + DX
        # (height, width): equal for two cells exactly when a path joins them
        self.regions = flood(_four, _beside, links, self.kinds.size, np.flatnonzero(self.kinds))
        self.regions.resize(self.kinds.shape)
        digest = hashlib.sha256(str(self.kinds.shape).encode() + self.kinds.tobytes())
        digest.update(b"" if costs is None else costs.tobytes())
        self.identity = {"domain": "grid", "map": digest.hexdigest(), "moves": moves}
        self._aim(None if goal is None else self._free_cell("goal", goal))

    def _aim(self, target: tuple[int, int] | None) -> None:
        cell = target or divmod(int(np.argmax(self.kinds != WALL)), self.width)[::-1]
        self.target, self.goal = target, np.array(2 * cell, np.uint16)
        content, goal = self.identity["map"], target and "{},{}".format(*target)
        self.identity = self.identity | {"goal": goal}
        traits = [f"{self.branching} moves", self.costs is not None and "cell costs", goal and f"goal {goal}"]
        self.name = f"{self.width}x{self.height} grid {content[:8]} ({', '.join(t for t in traits if t)})"

    def toward(self, goal: str) -> "Grid":
        """The goal is x y, or the state that stands there."""
        numbers = parse_numbers(goal)
        target = self._free_cell("goal", numbers[:2] if numbers[:2] == numbers[2:] else numbers)
        if target == self.target:
            return self
        grid = copy.copy(self)
        vars(grid).pop("_ranking", None)
        grid._aim(target)
        return grid

    def _free_cell(self, role: str, cell: Sequence[int]) -> tuple[int, int]:
        if len(cell) != 2:
            raise InputError(f"the {role} is two numbers, x and y, not {len(cell)}")
        x, y = map(int, cell)
        if not (0 <= x < self.width and 0 <= y < self.height):
            raise InputError(f"the {role} ({x}, {y}) is outside the {self.width}x{self.height} map")
        if self.kinds[y, x] == WALL:
            raise InputError(f"the {role} ({x}, {y}) is on a wall")
        return x, y

    def require_valid(self, state: Any) -> None:
        self._free_cell("start", state[:2])
        if self._free_cell("target", state[2:]) != self.target and self.target:
            raise InputError(f"the target ({state[2]}, {state[3]}) is not the domain's goal {self.target}")

    def parse(self, text: str) -> Array:
        """The target may be left out if the domain has a goal."""
        numbers = parse_numbers(text)
        numbers += self.target if self.target and len(numbers) == 2 else ()
        if len(numbers) != 4:
            raise InputError("a state of a grid is x y of the start, then x y of the target or a domain.goal")
        self.require_valid(numbers)
        return np.array(numbers, np.uint16)

    def format(self, state: Array) -> str:
        return "{},{} {},{}".format(*state.tolist())

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        """The cells after the start, each as x,y."""
        moves = np.array(actions, np.intp)
        cells = start[:2] + np.stack([DX[moves], DY[moves]], axis=1).cumsum(axis=0)
        return ("%d,%d " * len(cells) % tuple(cells.ravel().tolist())).rstrip()

    def why_unsolvable(self, state: Array) -> str | None:
        x, y, target_x, target_y = state.tolist()
        joined = self.regions[y, x] == self.regions[target_y, target_x]
        return None if joined else "the start and the target are in separate regions of the map"

    @property
    def goals(self) -> Array:
        return self.goal[None] if self.target else self._arrivals

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        cells, (first, sizes) = self._arrivals[:, :2], self._region_spans
        if self.target:
            region = self.regions[self.target[::-1]]
            chosen = np.full(count, np.searchsorted(self.regions[tuple(cells[first].T[::-1])], region))
        else:
            chosen = rng.choice(len(sizes), count, p=sizes**2 / (sizes**2).sum())
        starts, targets = cells[first[chosen] + rng.integers(sizes[chosen], size=(2, count))]
        return np.hstack([starts, np.tile(self.goal[2:], (count, 1)) if self.target else targets])

    @cached_property
    def _arrivals(self) -> Array:
        """The state that stands on its target, for each free cell, region by region."""
        y, x = np.nonzero(self.kinds)
        return np.stack([x, y, x, y], axis=1).astype(np.uint16)[np.argsort(self.regions[y, x], kind="stable")]

    @cached_property
    def _region_spans(self) -> tuple[Array, Array]:
        sizes = np.unique(self.regions[self.kinds != WALL], return_counts=True)[1]
        return sizes.cumsum() - sizes, sizes

    def ranking(self) -> Ranking:
        if self.target is None:
            raise InputError(f"{self.name} needs a domain.goal, as x,y, to have a table of distances")
        return self._ranking

    @cached_property
    def _ranking(self) -> Ranking:
        width, (target_x, target_y) = self.width, self.goal[2:].tolist()

        @hook
        def rank(data: Terrain, row: Array) -> int:
            return np.int64(row[1]) * width + np.int64(row[0])

        @hook
        def unrank(data: Terrain, number: int, row: Array) -> None:
            row[0], row[1], row[2], row[3] = number % width, number // width, target_x, target_y

        return Ranking(self.kinds.size, rank, unrank)


def require_size(width: int, height: int) -> None:
    if min(width, height) < 1 or max(width, height) > LONGEST_SIDE or width * height > MOST_CELLS:
        raise InputError(
            f"a map has 1 to {MOST_CELLS:,} cells, and at most {LONGEST_SIDE:,} a side, not {width}x{height}"
        )


def _checked_kinds(kinds: Array) -> Array:
    if kinds.ndim != 2 or not ((kinds == WALL) | (kinds == LAND) | (kinds == WATER)).all():
        raise InputError("a map is a two-dimensional array of 0 (wall), 1 (land) and 2 (water)")
    require_size(*kinds.shape[::-1])
    if not kinds.any():
        raise InputError("the map has no free cell")
    return kinds.astype(np.uint8, order="C")


def _checked_costs(costs: Array, kinds: Array) -> Array | None:
    """With 1 on the walls, whose costs mean nothing. None if all are 1."""
    if costs.shape != kinds.shape:
        raise InputError(f"the cell costs have the shape {costs.shape}, and the map has {kinds.shape}")
    costs = np.ascontiguousarray(np.where(kinds == WALL, 1.0, costs))
    for y, x in np.argwhere(~((costs >= LEAST_COST) & (costs <= GREATEST_COST)))[:1]:
        raise InputError(f"cell ({x}, {y}) costs {costs[y, x]:g}, not {LEAST_COST:g} to {GREATEST_COST:g}")
    return None if (costs == 1).all() else costs


@hook
def _four(links: Any, cell: int) -> int:
    """With no corner cutting, a diagonal move joins nothing that straight moves do not."""
    return 4


@hook
def _beside(links: Any, cell: int, action: int) -> int:
    legal, steps = links
    return cell + steps[action] * (legal[cell] >> action & 1)
