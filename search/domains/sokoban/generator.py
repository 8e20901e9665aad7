"""New levels for training, with the exact distance of every position on them.

A new level has the walls of a given one, and its targets at random. A breadth-first search pulls the boxes
back from the targets. Its table has a row for each placing of the boxes, and a column for the player's cell.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from search.compiler.intrinsics import count_bits
from search.domain import Array
from search.domains.sokoban.bitboards import BIT, CELLS, EMPTY, SIDES, first, read, rest
from search.domains.sokoban.rules import BOX, DEAD, FAR, NEVER, PLAYER, TARGET, WALL, is_box, spread_pushes
from search.errors import InputError
from search.jit import Kernel, hook

MOST_BOXES = 4
UNSOLVABLE = 255
_CHOOSE = np.array([[math.comb(n, k) for n in range(CELLS + 1)] for k in range(MOST_BOXES + 1)])
_KEPT = 0.15  # of the states of a play
_GIVING_UP = 0.2  # the chance, at each move of a lost position, to go back to the last solvable one
_LONGEST_PLAY = 150
_MOST_TRIES = 1000  # for one level
_CANDIDATES = 4  # for a start, of which the one whose boxes are farthest from the targets is taken


class Tables(NamedTuple):
    distances: Array  # (placings, CELLS) uint8
    boxes: Array  # (placings,) uint64
    queue: Array  # (placings * CELLS,) int32: the solvable positions, as places in `distances`
    numbers: Array  # (CELLS,) of the squares that are not dead

    @classmethod
    def new(cls) -> "Tables":
        placings = _CHOOSE[-1, -1]  # only the pages that a level uses take memory
        distances, boxes = np.empty((placings, CELLS), np.uint8), np.empty(placings, np.uint64)
        return cls(distances, boxes, np.empty(distances.size, np.int32), np.empty(CELLS, np.int64))


def positions_on_new_levels(
    levels: Array, count: int, each: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """(count * each, CELLS) states and their distances, on `count` levels with the walls of given ones."""
    if (boxes := is_box(levels).sum(axis=1)).max() > MOST_BOXES:
        raise InputError(
            f"new levels have at most {MOST_BOXES} boxes, and one of domain.levels has {boxes.max()}"
        )
    states, distances = np.empty((count, each, CELLS), np.uint8), np.empty((count, each))
    tables, work = Tables.new(), np.empty((2, CELLS + 1), np.int32)
    seed = rng.integers(2**64, size=1, dtype=np.uint64)
    for i in range(count):
        for _ in range(_MOST_TRIES):
            chosen = rng.integers(len(levels))
            grounds = np.append(np.where(levels[chosen] == WALL, WALL, DEAD), WALL).astype(np.uint8)
            grounds[rng.choice(np.flatnonzero(grounds), boxes[chosen], replace=False)] = TARGET
            if _play(grounds, work, tables, seed, states[i], distances[i]):
                break
        else:
            raise InputError("the walls of domain.levels leave no room for new levels")
    return states.reshape(-1, CELLS), distances.ravel()


@hook
def _placing(tables: Tables, boxes: Any) -> int:
    placing, count = 0, 1
    while boxes:
        placing += _CHOOSE[count, tables.numbers[first(boxes)]]
        boxes, count = rest(boxes), count + 1
    return placing


@hook
def _pull_back(tables: Tables, floor: Any, live: Any, targets: Any) -> int:
    """Fill the tables, and return how many positions are solvable."""
    distances, queue, done, count = tables.distances, tables.queue, 0, 0
    for cell in range(CELLS):
        tables.numbers[cell] = count_bits(live & (BIT[cell] - BIT[0]))
    distances[: _CHOOSE[count_bits(targets), count_bits(live)]] = UNSOLVABLE
    goal = _placing(tables, targets)
    tables.boxes[goal] = targets
    for cell in range(CELLS):
        if BIT[cell] & floor & ~targets:
            distances[goal, cell], queue[count] = 0, goal * CELLS + cell
            count += 1
    while done < count:
        placing, player = np.uintp(queue[done] >> 6), np.uintp(queue[done] & 63)
        boxes, distance, done = tables.boxes[placing], min(distances[placing, player] + 1, 254), done + 1
        for direction in range(4):
            ahead, behind = np.uintp(SIDES[player, direction]), BIT[np.uintp(SIDES[player, direction ^ 2])]
            if not BIT[ahead] & floor & ~boxes:
                continue
            if distances[placing, ahead] == UNSOLVABLE:
                distances[placing, ahead], queue[count] = distance, placing * CELLS + ahead
                count += 1
            if behind & boxes:
                moved = boxes ^ behind ^ BIT[player]
                pulled = _placing(tables, moved)
                if distances[pulled, ahead] == UNSOLVABLE:
                    distances[pulled, ahead], queue[count] = distance, pulled * CELLS + ahead
                    tables.boxes[pulled], count = moved, count + 1
    return count


@hook
def _random(seed: Array) -> float:
    seed[0] = seed[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's MMIX
    return (seed[0] >> np.uint64(11)) / 2.0**53


@hook
def _start(tables: Tables, count: int, grounds: Array, seed: Array) -> int:
    """Of `count` positions."""
    best, most = 0, -1
    for _ in range(_CANDIDATES):
        position = tables.queue[int(_random(seed) * count)]
        boxes, pushes = tables.boxes[position >> 6], 0
        while boxes:
            pushes, boxes = pushes + grounds[first(boxes)], rest(boxes)
        if pushes > most:
            best, most = position, pushes
    return best


@hook
def _move(
    tables: Tables, floor: Any, live: Any, boxes: Any, player: int, last: int, blind: bool, seed: Array
) -> tuple[Any, int]:
    """The boxes and the player after a best move, or after any. It seldom steps back to the `last` cell."""
    least, chosen = np.inf, (boxes, player)
    for direction in range(4):
        ahead, after = SIDES[player, direction], boxes
        beyond = BIT[SIDES[ahead, direction]]
        if BIT[ahead] & boxes and beyond & live & ~boxes:
            after = boxes ^ BIT[ahead] ^ beyond
        if BIT[ahead] & floor & ~after:
            cost = _random(seed) + 0.5 * (ahead == last) - 0.3 * (after != boxes)
            cost += 0 if blind else tables.distances[_placing(tables, after), ahead]
            if cost < least:
                least, chosen = cost, (after, ahead)
    return chosen


@Kernel
def _play(grounds: Array, work: Array, tables: Tables, seed: Array, states: Array, labels: Array) -> bool:
    """Fill `states` and their `labels` from plays that mix best moves with random ones.

    `grounds` has WALL, TARGET or DEAD for each cell, then a wall, and gets the true grounds. The level is
    turned down unless some solvable position has no box on a target. `work` is (2, CELLS + 1) int32.
    """
    pushes, count = work[0], 0
    pushes[:] = NEVER
    for cell in range(CELLS):
        work[1, count] = cell
        count += grounds[cell] == TARGET
    spread_pushes(SIDES, grounds, pushes, work[1], count)
    for cell in range(CELLS):
        if grounds[cell] != WALL:
            grounds[cell] = DEAD if pushes[cell] == NEVER else min(TARGET + pushes[cell], FAR)
    floor, live, targets, _ = read(grounds)

    starts = 0
    for position in tables.queue[: _pull_back(tables, floor, live, targets)]:
        tables.queue[starts] = position
        starts += tables.boxes[position >> 6] & targets == EMPTY
    count = 0
    while starts and count < len(states):
        start, blindness = _start(tables, starts, grounds, seed), 0.6 * _random(seed)
        boxes, player = solvable = tables.boxes[start >> 6], start & 63
        last = player
        for step in range(_LONGEST_PLAY):
            distance = tables.distances[_placing(tables, boxes), player]
            if count < len(states) and (not step or _random(seed) < _KEPT):
                for cell in range(CELLS):
                    states[count, cell] = grounds[cell] + (BOX if BIT[cell] & boxes else 0)
                states[count, player] += PLAYER
                labels[count], count = np.inf if distance == UNSOLVABLE else distance, count + 1
            if distance == 0:
                break
            if distance != UNSOLVABLE:
                solvable = boxes, player
            elif _random(seed) < _GIVING_UP:
                boxes, player = solvable
            blind = _random(seed) < blindness
            last, (boxes, player) = player, _move(tables, floor, live, boxes, player, last, blind, seed)
    return starts > 0
