"""What a network is told of a position on the usual board: a rough tour, and the surroundings of its boxes.

Boxes come in the order of the tour, and each is seen facing its first push. So the features hardly change
when a level is moved, turned or reflected. Offsets and divisors fit what is usual on Boxoban into 32 values.

A model holds weights for these very numbers: a change to them,
here or in the modules that work them out, needs a new name.
"""

from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import count_bits
from search.domain import Array, Features
from search.domains.sokoban import next_push
from search.domains.sokoban.bitboards import (
    BIT,
    CELLS,
    EMPTY,
    SHAPE,
    SIDES,
    around,
    first,
    flood,
    pushable,
    read,
    shift,
)
from search.domains.sokoban.next_push import NO_PUSH, score, try_pushes
from search.domains.sokoban.one_box import NO_WAY, walk_costs
from search.domains.sokoban.rules import rules
from search.domains.sokoban.tour import AT_PLAYER, FIELDS, PENALTY, PIECES, follow, plan
from search.jit import hook

_VALUES, _OF_THE_BOARD, _OF_A_BOX = 32, 24, 29
_WORK = np.dtype(FIELDS + next_push.FIELDS, align=True)
_bound = rules(*SHAPE, False).bound


class _Board(NamedTuple):
    """Bitboards."""

    floor: Any
    live: Any  # the floor less its dead squares
    targets: Any
    boxes: Any
    player: Any
    reach: Any  # where the player can walk


@hook
def _put(out: Array, count: int, values: Any) -> int:
    for i in range(len(values)):
        out[np.uintp(count + i)] = _clip(values[i], 0, _VALUES - 1)
    return count + len(values)


@hook
def _clip(value: Any, least: int, most: int) -> int:
    return min(max(value, least), most)


@hook
def _tight(board: _Board, boxes: Any) -> Any:
    """Those of the boxes that the player cannot push, were they the only ones."""
    reach, loose = flood(board.reach, board.floor & ~boxes), EMPTY
    for direction in range(4):
        loose |= pushable(reach, boxes, board.live, direction)
    return boxes & ~loose


@hook
def _way_to_push(tour: Any, board: _Board, cell: int, direction: int) -> int:
    """The walk to that push; or from 19 up, the walk over other boxes; or from 27 up, what forbids it."""
    behind, ahead = SIDES[cell, direction ^ 2], BIT[SIDES[cell, direction]]
    walk = tour.true_walks[behind]
    if not (BIT[behind] & board.floor and ahead & board.live):
        return 30 if BIT[behind] & board.floor else 31
    if (BIT[behind] | ahead) & board.boxes:
        return 29 if BIT[behind] & board.boxes else 27 + (walk == NO_WAY)
    return min(walk, 18) if walk < NO_WAY else 19 + min(tour.walks[AT_PLAYER, behind] // 3, 7)


@hook
def _look(board: _Board, bit: Any) -> int:
    if bit & (board.boxes | board.targets):
        return 4 if bit & board.boxes else 3
    return 2 if bit & board.reach else 1 if bit & board.floor else 0


@hook
def _seen_from(cell: int, facing: int, other: int) -> tuple[int, int]:
    """How far the other cell is ahead, and to the right."""
    down, right = (other >> 3) - (cell >> 3), (other & 7) - (cell & 7)
    return (-right, -down, right, down)[facing], (-down, right, down, -right)[facing]


@hook
def _of_box(tour: Any, board: _Board, stage: int, tight: Any, planned: int, best: int, out: Array) -> None:
    """Its leg; then for each side its push, two cells there, and the place of the player or another box."""
    record, walks = tour.stages[stage], tour.true_walks
    box, target, start, true_leg = record[0], record[1], record[2], record[3]
    goal = cell = int(tour.boxes[box])
    bit, facing, leg, carry, outcome = BIT[cell], 0, 0, 0, 0
    if start >= 0:
        goal, facing = tour.targets[target], tour.facings[box, target, start]
        leg, carry = tour.legs[box, target, start], tour.carries[box, target, facing]
        outcome = _clip(true_leg - leg + 8, 1, 20) if true_leg else 20 + record[4]
    ahead, aside = _seen_from(cell, facing, goal)
    left_is_nearer = walks[SIDES[cell, (facing - 1) & 3]] < walks[SIDES[cell, (facing + 1) & 3]]
    hand = -1 if aside < 0 or (aside == 0 and left_is_nearer) else 1  # mirrors the view
    tightness = bool(bit & tight[0]) + bool(bit & tight[1]) + bool(bit & tight[2])
    state = 4 * tightness + 2 * bool(bit & board.targets) + bool(BIT[goal] & board.boxes)
    count = _put(out, 0, (leg, carry, outcome, record[5] + 8, tour.firsts[box] - planned + 8))
    count = _put(out, count, (walks[goal], tour.walks[AT_PLAYER, cell]))
    count = _put(out, count, (state, 4 * (_clip(ahead, -2, 4) + 2) + min(abs(aside), 3)))
    for turn in range(4):
        direction = (facing + hand * turn) & 3
        detour = tour.carries[box, target, direction] - carry + 6 if start >= 0 else 0
        side = shift(bit, direction)
        looks = 5 * _look(board, side) + _look(board, shift(side, (direction + hand) & 3))
        other = tour.boxes[tour.stages[(stage + turn) & 3, 0]] if turn else first(board.player)
        ahead, aside = _seen_from(cell, facing, other)
        place = 5 * (_clip(ahead, -2, 3) + 2) + _clip(hand * aside, -2, 2) + 2
        gap = tour.scores[cell, direction] - best
        worse = (
            31 if tour.scores[cell, direction] == NO_PUSH else min(gap, 10) + _clip((gap - 10) // 3, 0, 20)
        )
        count = _put(out, count, (_way_to_push(tour, board, cell, direction), detour, looks, place, worse))


@hook
def _write(data: Any, row: Array, out: Array, work: Array) -> None:
    tour = work.view(_WORK)[0]
    floor, live, targets, boxes = read(row)
    player, free, bound = BIT[row[CELLS + 1] * SHAPE[1] + row[CELLS + 2]], floor & ~boxes, _bound(data, row)
    reach = flood(player, free)
    board = _Board(floor, live, targets, boxes, player, reach)
    walk_costs(player, free, EMPTY, (around(boxes) | targets) & reach, tour.true_walks)
    pushes, then, then_blocked, second, unblocked, then_planned = try_pushes(
        tour, floor, live, targets, boxes, reach
    )

    every = plan(tour, floor, targets, boxes, player)
    planned = tour.tours[every, every, AT_PLAYER]
    count = _put(out, 0, (bound // 2, planned - bound, (planned - bound) // 3))
    for ignored, penalty in ((boxes & ~targets, 12), (EMPTY, 20), (EMPTY, PENALTY)):  # the last is used below
        moves, blocked = follow(tour, every, floor, live, boxes, player, ignored, penalty)
        count = _put(
            out, count, ((moves - bound) // 2, 6 * blocked + _clip((moves - planned + 4) // 3, 0, 5))
        )

    best, change = score(then, then_blocked), 6 * then_blocked + _clip((then - moves + 7) // 2, 0, 5)
    count = _put(
        out, count, (then - bound, (then - bound) // 3, change, second - best, (unblocked - bound) // 2)
    )
    count = _put(out, count, (then_planned - planned + 16, best - score(moves, blocked) + 20))

    tight = _tight(board, boxes)
    tighter = _tight(board, tight)
    stuck = _tight(board, _tight(board, tighter))
    astray, shut = 5 * count_bits(boxes & ~targets) + count_bits(stuck & ~targets), free & ~reach
    count = _put(out, count, (moves - bound, pushes, astray, count_bits(floor) - 18, count_bits(live) - 4))
    count = _put(out, count, (count_bits(reach), count_bits(shut), count_bits(targets & shut)))
    for stage in range(PIECES):
        _of_box(tour, board, stage, (tight, tighter, stuck), planned, best, out[count + stage * _OF_A_BOX :])


FEATURES = Features("tour-1", _OF_THE_BOARD + PIECES * _OF_A_BOX, _VALUES, _write, _WORK.itemsize // 4)
