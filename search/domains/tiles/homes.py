"""The homes of the blank. Tiles can be renamed and the board turned, so few of them need a standard goal."""

from functools import cache
from typing import NamedTuple

import numpy as np

from search.domain import Array

MOVES = "ULRD"  # of the blank, in the order of Korf's node counts
_STEPS = ((-1, 0), (0, -1), (0, 1), (1, 0))


class View(NamedTuple):
    """The board turned or reflected."""

    cells: Array  # (cell,): where it goes
    moves: str  # (action on the turned board,): the letter of that move on the board itself


@cache
def views(rows: int, cols: int) -> list[View]:
    """The board as it is, then turned, then reflected: first in the main diagonal, if it is square."""
    board = np.arange(rows * cols).reshape(rows, cols)
    turned = [np.rot90(board, quarters) for quarters in range(0, 4, 1 if rows == cols else 2)]
    reflected = [each.T if rows == cols else each[:, ::-1] for each in turned]
    return [View(np.argsort(seen.ravel()), _moves(seen)) for seen in turned + reflected]


def _moves(seen: Array) -> str:
    places = np.stack(np.divmod(seen, seen.shape[1]), axis=-1)
    down, right = places[1, 0] - places[0, 0], places[0, 1] - places[0, 0]
    return "".join(MOVES[_STEPS.index(tuple(step.tolist()))] for step in (-down, -right, right, down))


def standard_home(rows: int, cols: int, home: int) -> int:
    """The last of the cells that are placed like this one."""
    return max(int(view.cells[home]) for view in views(rows, cols))


def view_between(rows: int, cols: int, home: int, target: int) -> View | None:
    return next((view for view in views(rows, cols) if view.cells[home] == target), None)


def reflection(rows: int, cols: int, home: int) -> View | None:
    """One that leaves that cell in place."""
    every = views(rows, cols)
    return next((view for view in every[len(every) // 2 :] if view.cells[home] == home), None)


def home_name(home: int, cells: int) -> str:
    return "blank_last" if home == cells - 1 else f"blank_at_{home}" if home else "blank_first"


@cache
def named_homes(cells: int) -> dict[str, int]:
    return {home_name(home, cells): home for home in range(cells)}


def goal_with(home: int, cells: int) -> Array:
    """The tiles in order, round a blank on that cell."""
    return np.insert(np.arange(1, cells, dtype=np.uint8), home, 0)


def slid(board: Array, target: int) -> Array:
    """The (rows, cols) board after its blank has gone to that cell, first up or down."""
    board, (row, col) = board.copy(), np.argwhere(board == 0)[0]
    last_row, last_col = divmod(target, board.shape[1])
    for line, start, end in ((board[:, col], row, last_row), (board[last_row], col, last_col)):
        line[:] = np.insert(np.delete(line, start), end, 0)
    return board
