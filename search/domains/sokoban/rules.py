"""The moves of Sokoban, forwards and backwards.

A state is the board without its outer ring, which a closed level never uses. A cell's value is its *ground*
plus what stands on it. The ground is a wall, or says how many pushes a lone box there needs to reach the
nearest target; none does from a *dead* square. Since the level is part of the state, one set of kernels and
one network serve every level of a size.
"""

from functools import cache
from typing import Any

import numpy as np

from search.domain import ILLEGAL, NO_ACTION, Array, Rules, fixed_count
from search.jit import Hook, hook

WALL, TARGET, FAR, DEAD = 0, 1, 8, 9  # grounds; TARGET + n is n pushes away, and FAR that many or more
BOX, PLAYER, VALUES = 10, 20, 30
MOVES = "lurdLURD"  # an action is a direction, plus 4 if a box moves too
NEVER = 2**20  # pushes


@cache
def neighbours(rows: int, cols: int) -> Array:
    """(cells + 1, 4) by direction. Off the board is cell number `cells`, where a row always holds a wall."""
    cells = rows * cols
    board = np.pad(np.arange(cells).reshape(rows, cols), 1, constant_values=cells)
    sides = np.stack([board[1:-1, :-2], board[:-2, 1:-1], board[1:-1, 2:], board[2:, 1:-1]], axis=-1)
    return np.append(sides.reshape(cells, 4), [[cells] * 4], axis=0).astype(np.uint16)


@hook
def is_box(value: Any) -> Any:
    return (value >= BOX) & (value < PLAYER)


@hook
def is_empty(value: Any) -> bool:
    return (value > WALL) & (value < BOX)


@hook
def ground(value: Any) -> Any:
    return np.uint8(value - np.uint8(PLAYER if value >= PLAYER else BOX if value >= BOX else 0))


@hook
def spread_pushes(sides: Any, row: Any, pushes: Any, queue: Any, count: int) -> None:
    """Fill in the pushes that take a lone box to one of the cells queue[:count]. `pushes` starts as NEVER."""
    for i in range(count):
        pushes[queue[i]] = 0
    done = 0
    while done < count:
        cell = queue[done]
        for direction in range(4):
            box = sides[cell][direction]
            if row[box] != WALL and pushes[box] == NEVER and row[sides[box][direction]] != WALL:
                pushes[box], queue[count] = pushes[cell] + 1, box
                count += 1
        done += 1


@cache
def approach_hook(rows: int, cols: int) -> Hook:
    """(row) -> a lower bound on the steps before the next push. It is 0 wherever a push can be made."""
    cells = rows * cols
    lines, columns = (np.array(part, np.int8) for part in np.divmod(np.arange(cells), cols))

    @hook
    def approach(row: Array) -> int:
        line, column, least = np.int8(row[cells + 1]), np.int8(row[cells + 2]), np.int8(127)
        for cell in range(cells):
            steps = np.int8(abs(np.int8(lines[cell] - line)) + abs(np.int8(columns[cell] - column)))
            least = min(least, steps if is_box(row[cell]) else np.int8(127))
        return int(least) - 1

    return approach


@cache
def rules(rows: int, cols: int, pulls: bool) -> Rules:
    """After the state come a wall, and the player's line and column.

    Pushes into a deadlock are left out, which loses no solution. With `pulls`, every move is reversed.
    """
    cells, sides, approach = rows * cols, neighbours(rows, cols), approach_hook(rows, cols)
    deadlocks = _deadlock_hook(sides)

    @hook
    def player(row: Array) -> Any:
        return np.uint16(row[cells + 1] * cols + row[cells + 2])

    @hook
    def place_player(row: Array, cell: Any) -> None:
        row[cells + 1], row[cells + 2] = cell // cols, cell % cols

    @hook
    def derive(data: Any, row: Array) -> None:
        found = np.uint16(0)
        for cell in range(cells):
            found = max(found, np.uint16(cell if row[cell] >= PLAYER else 0))
        row[cells] = WALL
        place_player(row, found)

    @hook
    def cost(data: Any, row: Array, action: int) -> int:
        here, direction = player(row), np.uintp(action & 3)
        ahead = sides[here, direction]
        if action < 4:
            legal = is_empty(row[ahead])
        elif pulls:
            legal = is_empty(row[ahead]) and is_box(row[sides[here, np.uintp(action & 3 ^ 2)]])
        else:
            beyond = sides[ahead, direction]
            legal = is_box(row[ahead]) and is_empty(row[beyond]) and not deadlocks(row, ahead, beyond)
        return 1 if legal else ILLEGAL

    @hook
    def apply(data: Any, row: Array, action: int) -> None:
        here, direction = player(row), np.uintp(action & 3)
        ahead = sides[here, direction]
        if action >= 4:
            row[sides[here, np.uintp(action & 3 ^ 2)] if pulls else ahead] -= BOX
            row[here if pulls else sides[ahead, direction]] += BOX
        row[here] -= PLAYER
        row[ahead] += PLAYER
        place_player(row, ahead)

    @hook
    def least_pushes(row: Array) -> int:
        total = np.uint16(0)
        for cell in range(cells):
            total = np.uint16(total + np.uint8(row[cell] - (BOX + TARGET) if is_box(row[cell]) else 0))
        return int(total)

    @hook
    def is_goal(data: Any, row: Array) -> bool:
        return least_pushes(row) == 0

    @hook
    def bound(data: Any, row: Array) -> int:
        pushes = least_pushes(row)
        return pushes + approach(row) if pushes else 0

    return Rules(
        cells=cells,
        bits=6,
        action_count=fixed_count(8),
        cost=cost,
        apply=apply,
        is_goal=is_goal,
        bound=bound,
        derived=3,
        derive=derive,
        partial_inverse=(2, 3, 0, 1, *[NO_ACTION] * 4),
    )


def _deadlock_hook(sides: Array) -> Hook:
    @hook
    def is_pinned(row: Array, cell: Any, direction: Any) -> bool:
        """Whether the ground alone keeps a box from moving along that axis."""
        one, other = ground(row[sides[cell, direction]]), ground(row[sides[cell, direction ^ 2]])
        return (one == WALL) | (other == WALL) | ((one == DEAD) & (other == DEAD))

    @hook
    def deadlocks(row: Array, source: Any, cell: Any) -> bool:
        """Whether a box pushed from `source` to `cell` is on a dead square, or freezes a box off target."""
        if row[cell] == DEAD:
            return True
        for direction in range(4):
            across, other = (direction + 1) & 3, sides[cell, direction]
            if other == source or not is_box(row[other]):
                continue
            astray = row[cell] != TARGET or row[other] != BOX + TARGET
            if astray and is_pinned(row, cell, across) and is_pinned(row, other, across):
                return True
            for side in (across, across ^ 2):  # a square of four boxes or walls
                third, fourth = row[sides[cell, side]], row[sides[other, side]]
                solid = (third == WALL or is_box(third)) and (fourth == WALL or is_box(fourth))
                if solid and sides[cell, side] != source and (astray or max(third, fourth) > BOX + TARGET):
                    return True
        return False

    return deadlocks
