"""A rough plan for up to four boxes, which takes them to the targets one after another.

A *leg* is the walk to a box, and its *carry* to a target as if it were alone. `plan` finds the cheapest tour
of legs. `follow` then makes one leg at a time among the real obstacles. Neither gives a bound: a solution may
leave a box halfway, or have to push one aside.

Boxes and targets are numbered from 0 to 3, and a *subset* of them has a bit for each. A leg *starts* beside
the target of the one before it, or else AT_PLAYER.
"""

from typing import Any

import numpy as np

from search.compiler.intrinsics import count_bits
from search.domains.sokoban.bitboards import (
    BIT,
    CELLS,
    EMPTY,
    OFF,
    SIDES,
    around,
    first,
    mixed,
    pull_flood,
    rest,
    shift,
)
from search.domains.sokoban.one_box import NO_WAY, move_box, walk_costs
from search.jit import hook

PIECES = AT_PLAYER = 4
_STARTS, _SUBSETS = PIECES + 1, 2**PIECES
_CUT_OFF = 8  # moves that are added for a target to which those filled before it bar the way
PENALTY = 6  # the usual one of `follow`
_NEVER = 1000
# For each subset, a bit for each one of the same size.
_AS_LARGE = np.array(
    [sum(1 << b for b in range(_SUBSETS) if a.bit_count() == b.bit_count()) for a in range(_SUBSETS)]
)
_CACHE_BITS = 9  # room for the levels of a batch in training

# The fields of the record `tour` that every function here is given.
FIELDS = [
    ("bitboards", np.uint64, (2, CELLS)),  # for `move_box`
    ("cached_for", np.uint64, (2**_CACHE_BITS, 2)),  # the floor and the target
    ("standing", np.uint64, (_SUBSETS,)),  # the cells of each subset of the boxes
    ("cached", np.uint8, (2**_CACHE_BITS, CELLS, 4)),  # their carries, by the box's cell and first push
    ("arrivals", np.uint8, (CELLS, 4)),
    ("boxes", np.int32, (PIECES,)),  # cells, or OFF
    ("targets", np.int32, (PIECES,)),
    ("walks", np.int32, (_STARTS, CELLS + 1)),
    ("carries", np.int32, (PIECES, PIECES, 4)),  # by box, target and first push
    ("legs", np.int32, (PIECES, PIECES, _STARTS)),  # by box, target and start
    ("facings", np.int32, (PIECES, PIECES, _STARTS)),  # the first push of each
    ("tours", np.int32, (_SUBSETS, _SUBSETS, _STARTS)),  # by the boxes and the targets that are left
    ("firsts", np.int32, (PIECES,)),  # the cost that `follow` expects if that box goes first
    ("stages", np.int32, (PIECES, 6)),  # box, target, start, true moves or 0, cells reached, moves lost
]


@hook
def _take_nearest(tour: Any, cells: Any, taken: Any, count: int) -> int:
    walks = tour.walks[AT_PLAYER]
    while cells and count < PIECES:
        nearest, others = first(cells), rest(cells)
        while others:
            nearest, others = (
                first(others) if walks[first(others)] < walks[nearest] else nearest,
                rest(others),
            )
        taken[count], cells, count = nearest, cells ^ BIT[nearest], count + 1
    return count


@hook
def _cells(pieces: Any, subset: int) -> Any:
    cells = EMPTY
    for piece in range(PIECES):
        cells |= BIT[np.uintp(pieces[piece])] if subset >> piece & 1 else EMPTY
    return cells


@hook
def _cache_carries(tour: Any, floor: Any, target: int) -> Any:
    """Returns their place in the cache."""
    bit = BIT[target]
    place = mixed(mixed(floor) ^ bit) >> np.uint64(64 - _CACHE_BITS)
    if tour.cached_for[place, 0] != floor or tour.cached_for[place, 1] != bit:
        tour.cached_for[place, 0], tour.cached_for[place, 1] = floor, bit
        tour.cached[place][:] = NO_WAY
        move_box(
            target,
            around(bit) & floor,
            floor,
            True,
            floor,
            ~EMPTY,
            NO_WAY,
            tour.cached[place],
            tour.bitboards,
        )
    return place


@hook
def _measure_legs(tour: Any, floor: Any, boxes: Any, astray: Any, count: int) -> None:
    for target in range(count):
        walk_costs(
            BIT[tour.targets[target]], floor & ~astray, astray, around(boxes) & floor, tour.walks[target]
        )
    for target in range(count):
        place = _cache_carries(tour, floor, tour.targets[target])
        for box in range(count):
            cell = np.uintp(tour.boxes[box])
            for start in range(_STARTS):
                least = 4 * _NEVER
                for direction in range(4):
                    walk = tour.walks[start, np.uintp(SIDES[cell, direction ^ 2])] - (start != AT_PLAYER)
                    tour.carries[box, target, direction] = carry = tour.cached[place, cell, direction]
                    least = min(least, 4 * (max(walk, 0) + carry) + direction)
                tour.legs[box, target, start], tour.facings[box, target, start] = least >> 2, least & 3


@hook
def _after(tour: Any, left: int, empty: int, box: int, target: int) -> int:
    """The tour of the subsets `left` and `empty`, once that box is on that target."""
    return tour.tours[np.uintp(left ^ 1 << box), np.uintp(empty ^ 1 << target), np.uintp(target)]


@hook
def plan(tour: Any, floor: Any, targets: Any, boxes: Any, player: Any) -> int:
    """Fill `tour` up to `tours`, and return the subset of all pieces. Of more than four boxes, and of their
    targets, it takes the nearest that are not done."""
    walk_costs(
        player, floor & ~boxes, boxes, (around(boxes) | boxes | targets) & floor, tour.walks[AT_PLAYER]
    )
    done, tour.boxes[:], tour.targets[:] = boxes & targets, OFF, OFF
    _take_nearest(tour, done, tour.boxes, _take_nearest(tour, boxes ^ done, tour.boxes, 0))
    count = _take_nearest(tour, done, tour.targets, _take_nearest(tour, targets ^ done, tour.targets, 0))
    _measure_legs(tour, floor, boxes, boxes ^ done, count)

    every = (1 << count) - 1
    for subset in range(_SUBSETS):
        tour.standing[subset] = _cells(tour.boxes, subset)
    for empty in range(every + 1):
        holes, filled = _cells(tour.targets, empty), _cells(tour.targets, every ^ empty)
        lefts = _AS_LARGE[empty] & (2 << every) - 1
        others = lefts
        while others:
            left, others = first(others), others & others - 1
            tour.tours[left, empty] = 0 if tour.standing[left] == holes else _NEVER
        for target in range(count):
            if empty >> target & 1:
                bit = BIT[tour.targets[target]]
                _fill_first(tour, lefts, empty, target, pull_flood(bit, floor & ~filled) if filled else floor)
    return every


@hook
def _fill_first(tour: Any, lefts: int, empty: int, target: int, sources: Any) -> None:
    """Lower the tours of the targets `empty` by filling that one first. Only from `sources` is it open."""
    while lefts:
        left, lefts = first(lefts), lefts & lefts - 1
        boxes = 0 if tour.standing[left] & BIT[tour.targets[target]] else left
        while boxes:
            box, boxes = first(boxes), boxes & boxes - 1
            after = _after(tour, left, empty, box, target) + (
                0 if sources & BIT[tour.boxes[box]] else _CUT_OFF
            )
            tours, legs = tour.tours[left, empty], tour.legs[box, target]
            for start in range(_STARTS):
                tours[start] = min(tours[start], legs[start] + after)


@hook
def follow(
    tour: Any, every: int, floor: Any, live: Any, boxes: Any, player: Any, ignored: Any, penalty: int
) -> tuple[int, int]:
    """Again and again, make the leg whose true moves and remaining tour cost least, with the boxes in the way
    but for those `ignored`. A leg that is blocked counts `penalty` moves more than planned.

    Fills `firsts` and `stages`, and returns the moves and the number of blocked legs. The boxes that stay on
    their targets come last, with a start of -1.
    """
    left, empty, start, total, blocked = every, every, AT_PLAYER, 0, 0
    tour.firsts[:], tour.stages[:] = _NEVER, 0
    for stage in range(PIECES):
        record = tour.stages[stage]
        if start < 0 or not tour.tours[left, empty, start]:
            record[0], record[2], start = first(left) if left else stage, -1, -1
            left &= left - 1
            continue
        planned, least, last_push = tour.tours[left, empty, start], _NEVER, 0
        for box in range(PIECES):
            cell, goals, most = tour.boxes[box], EMPTY, 0
            for target in range(PIECES if left >> box & 1 else 0):
                goal, leg = BIT[tour.targets[target]] & ~boxes, tour.legs[box, target, start]
                if (
                    empty >> target & 1
                    and goal
                    and leg + _after(tour, left, empty, box, target) <= min(planned + penalty, least)
                ):
                    goals, most = goals | goal, max(most, leg + penalty)
            if not goals:
                continue
            free = floor & ~(boxes & ~ignored) | BIT[cell]
            reached = move_box(
                cell, player, free, False, live, goals, min(most, NO_WAY - 1), tour.arrivals, tour.bitboards
            )
            for target in range(PIECES):
                goal = tour.targets[target]
                if goals & BIT[goal]:
                    push = tour.arrivals[goal].argmin()
                    moves = tour.arrivals[goal, push] if reached & BIT[goal] else 0
                    cost = (moves or tour.legs[box, target, start] + penalty) + _after(
                        tour, left, empty, box, target
                    )
                    if not stage:
                        tour.firsts[box] = min(tour.firsts[box], cost)
                    if cost < least:
                        least, last_push, record[0], record[1], record[2] = cost, push, box, target, start
                        record[3], record[4], record[5] = moves, count_bits(reached), cost - planned
        box, target, moves = record[0], record[1], record[3]
        total, blocked = total + (moves or tour.legs[box, target, start]), blocked + (not moves)
        left, empty, start, goal = left ^ 1 << box, empty ^ 1 << target, target, BIT[tour.targets[target]]
        boxes ^= BIT[tour.boxes[box]] | goal
        player = shift(goal, last_push ^ 2) if moves else around(goal) & floor & ~boxes
    return total, blocked
