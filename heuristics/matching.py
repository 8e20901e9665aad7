"""Sokoban's minimum matching: each box is pushed to a target of its own, as if it were alone on the board
(Junghanns and Schaeffer, 2001). The steps to the nearest box are added.

The memo keeps the push distances of the last level, and the cost of the last placing of its boxes.
"""

from functools import cache
from typing import Any

import numpy as np

from search.domain import Array, Domain
from search.domains.sokoban import Sokoban
from search.domains.sokoban.rules import (
    NEVER,
    PLAYER,
    TARGET,
    approach_hook,
    ground,
    is_box,
    neighbours,
    spread_pushes,
)
from search.domains.sokoban.xsb import MOST_BOXES
from search.errors import InputError
from search.heuristic import Estimator, Heuristic
from search.jit import hook

_COST, _ARRAYS = 0, 1  # places in the memo


def matching(domain: Domain) -> Heuristic:
    """Consistent, and infinite if the boxes cannot all have a target."""
    if not isinstance(domain, Sokoban):
        raise InputError(f"heuristic matching is for the sokoban domain, not {domain.name}")
    return Heuristic("matching", domain, _estimator(*domain.shape), admissible=True, consistent=True)


@hook
def _assignment_cost(pushes: Array, stride: int, boxes: Array, count: int, work: Array) -> int:
    """The Hungarian method, where pushes[target * stride + boxes[i]] is a cost. NEVER if each way is barred.

    Targets join one at a time, by a shortest augmenting path from the imaginary box number `count`.
    """
    size = count + 1
    owner, price, slack = work[:size], work[size : 2 * size], work[2 * size : 3 * size]
    before, seen, offer = work[3 * size : 4 * size], work[4 * size : 5 * size], work[5 * size : 6 * size]
    for box in range(size):
        owner[box], price[box], offer[box] = -1, 0, 0
    for newcomer in range(count):
        for box in range(size):
            slack[box], seen[box] = 4 * NEVER, 0
        owner[count], last = newcomer, count
        while owner[last] >= 0:
            target, least, nearest, seen[last] = owner[last], 4 * NEVER, 0, 1
            for box in range(count):
                if not seen[box]:
                    reduced = pushes[target * stride + boxes[box]] - offer[target] - price[box]
                    if reduced < slack[box]:
                        slack[box], before[box] = reduced, last
                    if slack[box] < least:
                        least, nearest = slack[box], box
            for box in range(size):
                if seen[box]:
                    offer[owner[box]] += least
                    price[box] -= least
                else:
                    slack[box] -= least
            if -price[count] >= NEVER:  # that is the cost so far
                return NEVER
            last = nearest
        while last != count:
            owner[last], last = owner[before[last]], before[last]
    return -price[count]


@cache
def _estimator(rows: int, cols: int) -> Estimator:
    cells, sides, approach = rows * cols, neighbours(rows, cols), approach_hook(rows, cols)
    most = min(cells, MOST_BOXES)
    sizes = [_ARRAYS, -(-cells // 4), cells, 6 * (most + 1), most * cells]
    board_at, queue_at, work_at, pushes_at, size = np.cumsum(sizes).tolist()

    @hook
    def learn_level(row: Array, memo: Array) -> None:
        queue, first = memo[queue_at:work_at], pushes_at
        for cell in range(cells):
            if ground(row[cell]) == TARGET and first < size:
                pushes, queue[0] = memo[first : first + cells], cell
                pushes[:] = NEVER
                spread_pushes(sides, row, pushes, queue, 1)
                first += cells

    @hook
    def place_boxes(row: Array, memo: Array) -> None:
        board, boxes, count = memo[board_at:queue_at].view(np.uint8), memo[queue_at:work_at], 0
        changed = np.uint8(0)
        for cell in range(cells):
            changed = np.uint8(changed | (ground(board[cell]) ^ ground(row[cell])))
        if changed:
            learn_level(row, memo)
        for cell in range(cells):
            board[cell], boxes[np.uintp(count)] = _without_player(row[cell]), cell
            count += is_box(row[cell])
        memo[_COST] = _assignment_cost(memo[pushes_at:], cells, boxes, min(count, most), memo[work_at:])

    @hook
    def estimate(data: Any, row: Array, memo: Array) -> float:
        board, changed = memo[board_at:queue_at].view(np.uint8), np.uint8(0)
        for cell in range(cells):
            changed = np.uint8(changed | (board[cell] ^ _without_player(row[cell])))
        if changed:
            place_boxes(row, memo)
        pushes = memo[_COST]
        return np.inf if pushes >= NEVER else float(pushes + approach(row)) if pushes else 0.0

    return Estimator(estimate, memo_size=size, integral=False)


@hook
def _without_player(value: Any) -> Any:
    return np.uint8(value - np.uint8(PLAYER if value >= PLAYER else 0))
