"""The moves on a grid map, and their costs. A row is x, y, target x, target y: one 64-bit word.

A move costs its length times the mean cost of its two cells. Each cell's half of that is rounded to a
multiple of one power of two, so that sums are exact: equal paths tie, and rounding reopens no node.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import load_word, store_word
from search.domain import ILLEGAL, Array, Rules, fixed_count, unit_cost
from search.jit import Hook, hook

# (action,): the four straight moves, then the diagonal ones. y grows downwards.
DX, DY = np.array([(0, -1), (-1, 0), (1, 0), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)]).T.copy()
_INVERSE = (3, 2, 1, 0, 7, 6, 5, 4)
_SHIFTS = (DX + (DY << 16)).astype(np.uint64)  # of the row's word


class Terrain(NamedTuple):
    legal: Array  # (height, width) uint8: bit a says that action a can be taken
    halves: Array  # (height, width, 2): the cell's share of a straight and of a diagonal move; or (1, 1, 2)
    straight: float  # the least cost of such a move
    diagonal: float


def terrain(kinds: Array, moves: int, costs: Array | None) -> Terrain:
    """A move keeps to one kind of cell, and a diagonal one needs that kind on both sides. 0 is a wall."""
    (height, width), padded = kinds.shape, np.pad(kinds, 1)

    def same(dx: int, dy: int) -> Array:
        return padded[1 + dy : 1 + dy + height, 1 + dx : 1 + dx + width] == kinds

    legal, free = np.zeros(kinds.shape, np.uint8), kinds != 0
    for action, (dx, dy) in enumerate(zip(DX[:moves], DY[:moves], strict=True)):
        legal |= (free & same(dx, dy) & same(dx, 0) & same(0, dy)).view(np.uint8) << action
    costs = np.ones((1, 1)) if costs is None else np.where(free, costs, costs[free].min())
    # The finest step in which the longest path and its estimate add up exactly, if that is fine enough.
    finest = 4 * costs.mean() * kinds.size * 2.0**-52
    step = 2.0 ** math.floor(math.log2(min(finest, costs.min() * 2.0**-30)))
    halves = np.rint(costs[..., None] * [0.5, math.sqrt(0.5)] / step) * step
    return Terrain(legal, halves, *(2 * halves.min(axis=(0, 1))).tolist())


@hook
def offsets(row: Array) -> tuple[Any, Any]:
    """The columns and the rows between the position and the target."""
    return abs(np.int64(row[0]) - np.int64(row[2])), abs(np.int64(row[1]) - np.int64(row[3]))


@hook
def octile_distance(data: Terrain, row: Array) -> float:
    dx, dy = offsets(row)
    return data.straight * abs(dx - dy) + data.diagonal * min(dx, dy)


@hook
def manhattan_distance(data: Terrain, row: Array) -> float:
    dx, dy = offsets(row)
    return data.straight * (dx + dy)


@hook
def straight_steps(data: Terrain, row: Array) -> int:
    dx, dy = offsets(row)
    return dx + dy


@hook
def _apply(data: Terrain, row: Array, action: int) -> None:
    store_word(row, 0, load_word(row, 0) + _SHIFTS[np.uintp(action)])


@hook
def _is_goal(data: Terrain, row: Array) -> bool:
    return (row[0] == row[2]) & (row[1] == row[3])


@hook
def _length(data: Terrain, row: Array, action: int) -> float:
    return data.straight if action < 4 else data.diagonal


@hook
def _weighted_length(data: Terrain, row: Array, action: int) -> float:
    x, y, move, slant = row[0], row[1], np.uintp(action), np.uintp(action >> 2)
    return data.halves[y, x, slant] + data.halves[np.uintp(y + DY[move]), np.uintp(x + DX[move]), slant]


@cache
def grid_rules(moves: int, weighted: bool) -> Rules:
    price: Hook = _weighted_length if weighted else _length if moves == 8 else unit_cost
    bound: Hook = octile_distance if moves == 8 else manhattan_distance if weighted else straight_steps

    @hook
    def cost(data: Terrain, row: Array, action: int) -> Any:
        return price(data, row, action) if data.legal[row[1], row[0]] >> action & 1 else ILLEGAL

    return Rules(
        cells=4,
        bits=16,
        action_count=fixed_count(moves),
        cost=cost,
        apply=_apply,
        is_goal=_is_goal,
        bound=bound,
        inverse=_INVERSE[:moves],
    )
