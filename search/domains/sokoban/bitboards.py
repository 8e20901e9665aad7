"""Sets of the 8 x 8 cells of the usual board, as the bits of a uint64. Directions are those of `MOVES`."""

from typing import Any

import numpy as np

from search.compiler.intrinsics import trailing_zeros
from search.domain import Array
from search.domains.sokoban.rules import DEAD, TARGET, WALL, ground, is_box, neighbours
from search.jit import hook

SHAPE, CELLS = (8, 8), 64
OFF = CELLS  # the cell beyond the edge
BIT = np.array([1 << cell for cell in range(CELLS)] + [0], np.uint64)
SIDES = neighbours(*SHAPE).astype(np.int64)
EMPTY = np.uint64(0)
_ONE, _LINE = np.uint64(1), np.uint64(8)
_NOT_LEFT, _NOT_RIGHT = np.uint64(0xFEFEFEFEFEFEFEFE), np.uint64(0x7F7F7F7F7F7F7F7F)


@hook
def shift(cells: Any, direction: int) -> Any:
    if direction & 1:
        return cells << _LINE if direction & 2 else cells >> _LINE
    return cells << _ONE & _NOT_LEFT if direction & 2 else cells >> _ONE & _NOT_RIGHT


@hook
def around(cells: Any) -> Any:
    return shift(cells, 0) | shift(cells, 1) | shift(cells, 2) | shift(cells, 3)


@hook
def first(cells: Any) -> Any:
    return np.int64(trailing_zeros(cells))


@hook
def rest(cells: Any) -> Any:
    """All but the first."""
    return cells & (cells - _ONE)


@hook
def flood(cells: Any, free: Any) -> Any:
    while around(cells) & free & ~cells:
        cells |= around(cells) & free
    return cells


@hook
def pull_flood(cells: Any, free: Any) -> Any:
    """From where a box could be pushed to `cells`, if the player could get to each side of it."""
    while True:
        more = cells
        for direction in range(4):
            more |= shift(cells, direction) & free & shift(free, direction ^ 2)
        if more == cells:
            return cells
        cells = more


@hook
def pushable(reach: Any, boxes: Any, live: Any, direction: int) -> Any:
    """The boxes that a player on the cells `reach` can push that way, to a square that is not dead."""
    return shift(reach, direction) & boxes & shift(live & ~boxes, direction ^ 2)


@hook
def mixed(cells: Any) -> Any:
    """A hash, whose high bits are the good ones."""
    return (cells ^ cells >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)


@hook
def read(row: Array) -> tuple[Any, Any, Any, Any]:
    """The floor, its squares that are not dead, the targets and the boxes."""
    floor = dead = targets = boxes = EMPTY
    for cell in range(CELLS):
        bit, below = BIT[cell], ground(row[cell])
        floor |= bit if below != WALL else EMPTY
        dead |= bit if below == DEAD else EMPTY
        targets |= bit if below == TARGET else EMPTY
        boxes |= bit if is_box(row[cell]) else EMPTY
    return floor, floor & ~dead, targets, boxes
