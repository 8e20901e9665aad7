"""Rubik's cube, 2x2x2 or 3x3x3.

A cell is a piece, corners first, and its value is the slot of its first sticker (see `geometry`). So a
turn looks every cell up in a table of 24, and any set of cells is an abstraction.

The 2x2x2 keeps its DBL corner still: it has seven cells, and only U, R and F turn.
"""

from collections.abc import Sequence
from functools import cache, reduce
from typing import Any

import numpy as np

from search.compiler.intrinsics import gatherer
from search.domain import Array, Ranking, Rules, fixed_count, unit_cost
from search.domains.cube import symmetries
from search.domains.cube.geometry import CORNERS, EDGES, FACES, SLOTS, parts_of, pieces_of
from search.domains.cube.notation import locate_pieces, read_facelets, relative_to, repainted, write_cube
from search.domains.cube.ranking import piece_ranking
from search.domains.cube.scrambles import SUFFIXES, solved_facelets
from search.domains.goals import AnyGoal
from search.domains.permutations import equals_hook, random_permutations
from search.errors import InputError
from search.inputs import InputStructure
from search.jit import hook
from search.structures.permutation_group import are_odd
from search.structures.ranking import product

_WALKS = {(2, "qtm"): 20, (2, "htm"): 18, (3, "qtm"): 26, (3, "htm"): 24}
_MEAN_DISTANCES = {(3, "qtm"): 20.66, (3, "htm"): 17.71}  # of Rokicki's million optimally solved cubes
# Each is named by the sizes of its patterns, corners first. 8-6-6 has the sizes of Korf's (1997).
_PARTITIONS = {
    "6-5-5-5": [[0, 1, 2, 3, 4, 5], [8, 9, 10, 11, 16], [12, 13, 14, 15, 18], [10, 14, 17, 18, 19]],
    "8-6-6": [list(range(8)), [8, 9, 10, 11, 16, 17], [12, 13, 14, 15, 18, 19]],
    "8-7-7": [list(range(8)), [8, 9, 10, 11, 16, 17, 18], [12, 13, 14, 15, 16, 18, 19]],
}
_STILL = SLOTS - 3  # the slot of the DBL corner at home


class Cube(AnyGoal):
    """In the quarter-turn metric `qtm` a half turn is two moves; in the half-turn metric `htm` it is one."""

    def __init__(self, size: int, metric: str = "qtm", goal: str | None = None) -> None:
        if size not in (2, 3):
            raise InputError(f"a cube's size is 2 or 3, not {size}")
        if metric not in ("qtm", "htm"):
            raise InputError(f"a cube's metric is qtm or htm, not {metric!r}")
        self.size, self.values = size, SLOTS
        self.name = f"{size}x{size}x{size} cube" + (" (htm)" if metric == "htm" else "")
        self.identity = {"domain": "cube", "size": size, "metric": metric}
        self.turns = _turns(size, metric)
        self.branching = len(self.turns)
        self.walk_length, self.mean_distance = _WALKS[size, metric], _MEAN_DISTANCES.get((size, metric))
        self.goal = _goal(size)
        self.rules = _rules(size, metric)
        self.mirror = symmetries.mirror(size)
        self.adopt(goal)

    def _read(self, text: str) -> Array:
        """A facelet string, or a scramble of the solved cube."""
        facelets = read_facelets(text, self.size)
        if self.typed_goal:
            facelets = relative_to(self.typed_goal, facelets, self.size)
        return locate_pieces(facelets, self.size)[: self.rules.cells].astype(np.uint8)

    def _write(self, typed: Array) -> str:
        facelets = write_cube(np.append(typed, _STILL) if self.size == 2 else typed, self.size)
        if self.typed_goal:
            return repainted(facelets, solved_facelets(self.size), self.typed_goal, self.size)
        return facelets

    def _toward(self, goal: str) -> "Cube":
        """Stickers are renamed, and not cells: which piece stays still depends on how the cube is held."""
        is_solved = np.array_equal(self._read(goal), self.goal)
        return self if is_solved else self._relabelled(read_facelets(goal, self.size))

    def format_moves(self, start: Array, actions: Sequence[int]) -> str:
        return " ".join(face + SUFFIXES[quarters] for face, quarters in (self.turns[a] for a in actions))

    def require_valid(self, state: Array) -> None:
        for pieces, cells in parts_of(self.size):
            if sorted(state[cells] // pieces.sides) != list(range(len(cells))):
                raise InputError(f"a state of the {self.name} has one {pieces.kind} in each place")

    def why_unsolvable(self, state: Array) -> str | None:
        corners, edges = np.split(state.astype(np.int64), [8])
        reasons = {
            "a corner is twisted": corners.sum() % 3 != 0,
            "an edge is flipped": edges.sum() % 2 != 0,
            "two pieces are swapped": self.size == 3 and _unlike_parities(corners, edges),
        }
        return " and ".join(reason for reason, holds in reasons.items() if holds) or None

    def random_states(self, count: int, rng: np.random.Generator) -> Array:
        parts = []
        for pieces, cells in parts_of(self.size):
            spins = rng.integers(pieces.sides, size=(count, len(cells)))
            spins[:, 0] = -spins[:, 1:].sum(axis=1) % pieces.sides
            parts.append(pieces.sides * random_permutations(count, len(cells), rng) + spins)
        if self.size == 3:
            corners, edges = parts
            unlike = _unlike_parities(corners, edges)
            edges[unlike, :2] = edges[unlike, 1::-1]
        return np.hstack(parts).astype(np.uint8)

    def ranking(self) -> Ranking:
        if self.size == 3:
            raise InputError(f"the {self.name} has 43,252,003,274,489,856,000 states, too many for any table")
        return self.pattern_ranking(tuple(self.pattern_items))._replace(formula="7! * 3^6")

    def pattern_ranking(self, pattern: tuple[int, ...]) -> Ranking:
        rankings = [
            piece_ranking(members, len(cells), pieces.sides)
            for pieces, cells in parts_of(self.size)
            if (members := tuple(cell for cell in pattern if cell in cells))
        ]
        return reduce(product, rankings)

    @property
    def pattern_items(self) -> Sequence[int]:
        return range(self.rules.cells)

    @property
    def partitions(self) -> dict[str, list[list[int]]]:
        return _PARTITIONS if self.size == 3 else {}

    def input_structure(self) -> InputStructure:
        return symmetries.input_structure() if self.size == 3 else super().input_structure()

    def contexts(self, states: Array) -> Array:
        return np.zeros(len(states), np.int64)


def _unlike_parities(corners: Array, edges: Array) -> Array:
    return are_odd(corners // CORNERS.sides) != are_odd(edges // EDGES.sides)


def _goal(size: int) -> Array:
    return np.concatenate([pieces.sides * np.arange(len(cells)) for pieces, cells in parts_of(size)]).astype(
        np.uint8
    )


def _turns(size: int, metric: str) -> list[tuple[str, int]]:
    """The face and the clockwise quarters of each action."""
    amounts = (1, 3, 2) if metric == "htm" else (1, 3)
    return [(face, quarters) for face in FACES[: 3 * size - 3] for quarters in amounts]


def _is_redundant(first: tuple[str, int], second: tuple[str, int], metric: str) -> bool:
    """Opposite faces commute, so only one order is kept. In quarter turns, a half turn is made clockwise."""
    if first[0] == second[0]:
        return metric == "htm" or (first[1], second[1]) != (1, 1)
    return FACES.index(first[0]) == FACES.index(second[0]) + 3


@cache
def _rules(size: int, metric: str) -> Rules:
    turns, goal = _turns(size, metric), _goal(size)
    count, cells = len(turns), len(goal)
    tables = np.concatenate([pieces.turned(*turn) for pieces in pieces_of(size) for turn in turns]).astype(
        np.uint8
    )
    turn_corners, turn_edges = gatherer(min(cells, 8)), gatherer(12)

    @hook
    def apply(data: Any, row: Array, action: int) -> None:
        turn_corners(row, 0, tables, SLOTS * action, row, 0)
        if size == 3:
            turn_edges(row, 8, tables, SLOTS * (count + action), row, 8)

    return Rules(
        cells=cells,
        bits=5,
        action_count=fixed_count(count),
        cost=unit_cost,
        apply=apply,
        is_goal=equals_hook(goal),
        inverse=tuple(turns.index((face, -quarters % 4)) for face, quarters in turns),
        redundant=tuple(
            (a, b) for a, b in np.ndindex(count, count) if _is_redundant(turns[a], turns[b], metric)
        ),
    )
