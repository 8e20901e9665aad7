"""What it costs the player to walk, and to move one box. Both are breadth-first searches on bitboards."""

from typing import Any

from search.domain import Array
from search.domains.sokoban.bitboards import BIT, EMPTY, around, first, rest, shift
from search.jit import hook

NO_WAY = 40  # moves


@hook
def walk_costs(start: Any, free: Any, boxes: Any, wanted: Any, costs: Array) -> None:
    """Fill costs[cell] for the `wanted` cells. The player may climb over `boxes`, for 5 moves each."""
    costs[:] = NO_WAY
    seen = front = start
    in_1 = in_2 = in_3 = in_4 = EMPTY  # the boxes that the front reaches in so many further moves
    for moves in range(NO_WAY):
        found, wanted = front & wanted, wanted & ~front
        while found:
            costs[first(found)], found = moves, rest(found)
        new = around(front) & ~seen
        seen, front, in_1, in_2, in_3, in_4 = seen | new, new & free | in_1, in_2, in_3, in_4, new & boxes
        if not (wanted and front | in_1 | in_2 | in_3 | in_4):
            break


@hook
def move_box(
    box: int,
    player: Any,
    free: Any,
    pulls: bool,
    allowed: Any,
    goals: Any,
    most: int,
    costs: Array,
    work: Array,
) -> Any:
    """Push or pull one box over the `allowed` cells, until it has been on all `goals` or for `most` moves.

    The player starts on any of the cells `player`. Returns the cells that the box reached. `work` is
    (2, cells) uint64. Where the player comes to stand behind the box, facing in a direction, costs[cell,
    direction] gets the moves so far: with `pulls` always, and otherwise at the box's first arrival there.
    """
    seen, fronts = work[0], work[1]  # of the player, for each cell of the box
    reached = active = BIT[box]
    seen[box] = fronts[box] = player & ~reached
    for moves in range(most):
        left = up = right = down = EMPTY  # the box's cells where the player stands behind it, facing that way
        cells = active
        while cells:
            cell, cells = first(cells), rest(cells)
            bit, front = BIT[cell], fronts[cell]
            left, up = left | shift(front, 0) & bit, up | shift(front, 1) & bit
            right, down = right | shift(front, 2) & bit, down | shift(front, 3) & bit
            fronts[cell] = front = around(front) & free & ~(bit | seen[cell])
            seen[cell] |= front
            active ^= EMPTY if front else bit
        for direction in range(4 if left | up | right | down else 0):
            cells = faced = (left, up, right, down)[direction]
            while pulls and cells:
                costs[first(cells), direction], cells = moves, rest(cells)
            cells = shift(faced, direction ^ 2 * pulls) & allowed & free & shift(free, direction)
            while cells:
                cell, cells = first(cells), rest(cells)
                bit, behind = BIT[cell], shift(BIT[cell], direction ^ 2)
                if not reached & bit:
                    reached, seen[cell], fronts[cell] = reached | bit, EMPTY, EMPTY
                    costs[cell] = NO_WAY
                    costs[cell, direction] = moves + 1
                if not seen[cell] & behind:
                    seen[cell], fronts[cell], active = (
                        seen[cell] | behind,
                        fronts[cell] | behind,
                        active | bit,
                    )
        if not (active and goals & ~reached):
            break
    return reached
