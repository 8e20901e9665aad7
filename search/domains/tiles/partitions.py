"""The partitions of a tile puzzle's tiles that have a name."""

import math

import numpy as np

from search.domain import Array
from search.domains.tiles.homes import slid

BLOCKS = "blocks"
_QUICK_ENTRIES = 2**25  # in all the tables of a default
_QUICK_CELLS = 32  # on larger boards, the tables that are quick to build are weaker than linear conflict
_LARGEST_BLOCK = 7

# By the shape of the board, for the goal with the blank first.
_DEFAULTS = {
    (3, 3): {"4-4": [[1, 2, 3, 4], [5, 6, 7, 8]]},
    (4, 4): {"6-6-3": [[1, 4, 5, 8, 9, 12], [2, 3, 6, 7, 10, 11], [13, 14, 15]]},
}
_OTHERS = {
    (4, 4): {
        "5-5-5": [[1, 4, 5, 8, 12], [2, 3, 6, 7, 11], [9, 10, 13, 14, 15]],
        "7-8": [[1, 2, 3, 4, 5, 6, 7], [8, 9, 10, 11, 12, 13, 14, 15]],
    },
    (5, 5): {
        "6-6-6-6": [
            [1, 2, 5, 6, 7, 12],
            [3, 4, 8, 9, 13, 14],
            [10, 11, 15, 16, 20, 21],
            [17, 18, 19, 22, 23, 24],
        ]
    },
}
# For a 4x4 board whose blank belongs beside a corner. One pattern holds the three tiles next to it.
_BESIDE_CORNER = {"6-6-3": [[1, 2, 3, 4, 5, 6], [8, 9, 10, 12, 13, 14], [7, 11, 15]]}


def named_partitions(goal: Array) -> dict[str, list[list[int]]]:
    """For the (rows, cols) goal, the default first. A board of more than 32 cells has none."""
    if goal.size > _QUICK_CELLS:
        return {}
    board, shapes = _cornered(goal), _DEFAULTS.get(goal.shape, {}) | _OTHERS.get(goal.shape, {})
    shapes |= _BESIDE_CORNER if goal.shape == (4, 4) and goal[3, 2] == 0 else {}
    named = {
        name: sorted(sorted(board.ravel()[cells].tolist()) for cells in patterns)
        for name, patterns in shapes.items()
    }
    return named if goal.shape in _DEFAULTS else {BLOCKS: _blocks(board), **named}


def transposed(goal: Array) -> Array:
    """(tile,) the one across the diagonal from it in a square goal, once the blank is in the corner."""
    board = _cornered(goal)
    return board.T.ravel()[np.argsort(board.ravel())]


def _cornered(goal: Array) -> Array:
    """With the blank first. Standard homes lie in the last half of the board, so it is turned round."""
    return goal if goal[0, 0] == 0 else slid(goal[::-1, ::-1], 0)


def _blocks(board: Array) -> list[list[int]]:
    """The fewest stretches of the winding path whose tables are quick to build."""
    tiles = _winding(board)
    splits = (np.array_split(tiles, n) for n in range(-(-len(tiles) // _LARGEST_BLOCK), len(tiles) + 1))
    parts = next(s for s in splits if sum(math.perm(board.size, len(part)) for part in s) <= _QUICK_ENTRIES)
    return [sorted(part.tolist()) for part in parts]


def _winding(board: Array) -> Array:
    """The tiles along a path through bands two cells wide, so that each stretch of it is a compact block.

    It starts at the blank's home: a pattern with both tiles beside it must make the last move.
    """
    board = board.T if board.shape[0] > board.shape[1] else board
    bands = [board[top : top + 2].T for top in range(0, len(board), 2)]
    path = np.concatenate([(band[::-1] if i % 2 else band).ravel() for i, band in enumerate(bands)])
    return path[path != 0]
