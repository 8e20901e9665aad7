"""A Sokoban level as XSB text, and as a state."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from search.domain import Array
from search.domains.sokoban.rules import (
    BOX,
    DEAD,
    FAR,
    NEVER,
    PLAYER,
    TARGET,
    WALL,
    neighbours,
    spread_pushes,
)
from search.errors import InputError

MOST_SIDE, MOST_BOXES = 64, 128
FLOORS = " -_"
SYMBOLS = "#@+$*." + FLOORS
_RUN = re.compile(r"(?<![0-9])([1-9][0-9]{0,3})([#@+$*. _|-])")
_GROUP = re.compile(r"(?<![0-9])([1-9][0-9]{0,3})?\(([^()]*)\)")
_MOST_CHARACTERS = 2**16
_AS_SPACES = str.maketrans(FLOORS, " " * len(FLOORS))
_PRINTED = np.array(list("".join(f"#{on}{off * (DEAD - TARGET)}" for on, off in (".-", "*$", "+@"))))


class LevelError(InputError):
    def __init__(self, cause: str, row: int = 0) -> None:
        super().__init__(cause)
        self.row = row  # of the level, from 0


def split_rows(text: str) -> list[str]:
    """At line breaks or `|`, with runs written out, and without the blank rows at either end."""
    rows = re.split(r"\|?\r?\n|[|\r]", _expanded(text))
    used = [i for i, row in enumerate(rows) if row.strip()]
    return rows[used[0] : used[-1] + 1] if used else []


def _expanded(text: str) -> str:
    """`3#` is `###`, and `2(#-)` is `#-#-`."""
    for run in (_RUN, _GROUP):
        while match := run.search(text):
            text = text[: match.start()] + int(match[1] or 1) * match[2] + text[match.end() :]
            if len(text) > _MOST_CHARACTERS:
                raise LevelError(f"its runs are far longer than the limit of {MOST_SIDE}x{MOST_SIDE}")
    return text


def cropped(rows: Sequence[str]) -> list[str]:
    """With spaces for floors, and without the margins to the left and right."""
    rows = [row.translate(_AS_SPACES).rstrip() for row in rows]
    margin = min((len(row) - len(row.lstrip(" ")) for row in rows if row), default=0)
    return [row[margin:] for row in rows]


def size_of(rows: Sequence[str]) -> tuple[int, int]:
    height, width = len(rows), max(map(len, cropped(rows)), default=0)
    if max(height, width) > MOST_SIDE:
        raise LevelError(f"it is {height}x{width}, and the limit is {MOST_SIDE}x{MOST_SIDE}")
    return height, width


def encode(rows: Sequence[str], height: int, width: int) -> Array:
    """The state on a board of that size, with the level at its top left. Raises LevelError."""
    rows = cropped(rows)
    require_pieces(rows)
    if (size := size_of(rows))[0] > height or size[1] > width:
        keys = f"domain.rows={max(size[0], height)} domain.cols={max(size[1], width)}"
        raise LevelError(f"it is {size[0]}x{size[1]} and does not fit {height}x{width}; set {keys}")
    cols, cells = width - 2, (height - 2) * (width - 2)
    symbols = {(r - 1) * cols + c - 1: rows[r][c] for r, c in _squares(rows, size[1])}
    board, pushes = [WALL] * (cells + 1), [NEVER] * cells
    for cell in symbols:
        board[cell] = DEAD
    targets = [cell for cell, symbol in symbols.items() if symbol in ".*+"]
    spread_pushes(_sides(height - 2, cols), board, pushes, targets + [0] * cells, len(targets))
    for cell, symbol in symbols.items():
        ground = DEAD if pushes[cell] == NEVER else min(TARGET + pushes[cell], FAR)
        board[cell] = ground + BOX * (symbol in "$*") + PLAYER * (symbol in "@+")
    return np.array(board[:cells], np.uint8)


def decode(board: Array) -> str:
    """One line for a (rows, cols) state, with `-` for floors, and one wall below and to the right of it."""
    height, width = (places.max(initial=0) + 1 for places in board.nonzero())
    return "|".join(map("".join, _PRINTED[np.pad(board[:height, :width], 1)].tolist()))


@cache
def _sides(rows: int, cols: int) -> list[list[int]]:
    return neighbours(rows, cols).tolist()


def require_pieces(rows: Sequence[str]) -> None:
    players = boxes = targets = 0
    for number, row in enumerate(rows):
        if odd := row.strip(SYMBOLS):
            raise LevelError(f"{odd[0]!r} is none of the XSB symbols # @ + $ * . - _ and space", number)
        players += row.count("@") + row.count("+")
        boxes += row.count("$") + row.count("*")
        targets += row.count(".") + row.count("*") + row.count("+")
        if players > 1:
            raise LevelError("it has more than one player", number)
    if not players:
        raise LevelError("it has no player (@ or +)")
    if boxes != targets:
        raise LevelError(
            f"it has {boxes} box{'es' * (boxes != 1)} and {targets} target{'s' * (targets != 1)}"
        )
    if not 1 <= boxes <= MOST_BOXES:
        raise LevelError(f"it has {boxes} boxes, and a level takes 1 to {MOST_BOXES}")


def _squares(rows: Sequence[str], width: int) -> set[tuple[int, int]]:
    """Those that the player could reach were there no boxes, and those of walled-off boxes and targets."""
    pieces = [(r, found.start()) for r, row in enumerate(rows) for found in re.finditer("[^# ]", row)]
    queue = [(r, c) for r, c in pieces if rows[r][c] in "@+"]
    squares = set(queue)
    for r, c in queue:
        if not (0 < r < len(rows) - 1 and 0 < c < len(rows[r]) - 1):
            raise LevelError("its wall is open, so the player can walk out", r)
        for near in ((r, c - 1), (r - 1, c), (r, c + 1), (r + 1, c)):
            if near not in squares and rows[near[0]][near[1] : near[1] + 1] != "#":
                squares.add(near)
                queue.append(near)
    for r, c in pieces:
        if 0 < r < len(rows) - 1 and 0 < c < width - 1:
            squares.add((r, c))
        elif rows[r][c] != "*":  # some levels are decorated with those
            raise LevelError("it has a box or target outside its wall", r)
    return squares
