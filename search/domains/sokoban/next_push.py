"""The tour after each push that the player can walk to. It finds first pushes that no leg would make."""

from typing import Any

import numpy as np

from search.domains.sokoban.bitboards import BIT, CELLS, EMPTY, SIDES, first, mixed, pushable, rest, shift
from search.domains.sokoban.tour import AT_PLAYER, PENALTY, follow, plan
from search.jit import hook

NO_PUSH = 1000
_BLOCKED = 8  # moves that a blocked leg adds to a push's score
_CACHE_BITS = 11

# More fields of the record `tour`.
FIELDS = [
    ("known_for", np.uint64, (2**_CACHE_BITS, 4)),  # the floor, targets, boxes and player after a push
    ("known", np.int32, (2**_CACHE_BITS, 4)),  # the moves, blocked legs and planned moves from there
    ("true_walks", np.int32, (CELLS + 1,)),  # of the player, who climbs over nothing
    ("scores", np.int32, (CELLS + 1, 4)),  # of each push, by the box's cell and the direction
]


@hook
def score(moves: int, blocked: int) -> int:
    return moves + _BLOCKED * blocked


@hook
def _outlook(tour: Any, floor: Any, live: Any, targets: Any, boxes: Any, player: Any) -> tuple[int, int, int]:
    """Cached, since a search meets the same push from every cell that the player walks over."""
    place = mixed(mixed(mixed(mixed(floor) ^ targets) ^ boxes) ^ player) >> np.uint64(64 - _CACHE_BITS)
    key, known = tour.known_for[place], tour.known[place]
    if (key[0], key[1], key[2], key[3]) != (floor, targets, boxes, player):
        key[0], key[1], key[2], key[3] = floor, targets, boxes, player
        every = plan(tour, floor, targets, boxes, player)
        known[0], known[1] = follow(tour, every, floor, live, boxes, player, EMPTY, PENALTY)
        known[2] = tour.tours[every, every, AT_PLAYER]
    return known[0], known[1], known[2]


@hook
def try_pushes(tour: Any, floor: Any, live: Any, targets: Any, boxes: Any, reach: Any) -> tuple[int, ...]:
    """Fill `scores` from `true_walks`. Returns the number of pushes; the moves and blocked legs of the best;
    the second best score; and the least moves of an unblocked tour, and of a planned one."""
    count, moves, blocked, second, unblocked, planned = 0, NO_PUSH, 0, NO_PUSH, NO_PUSH, NO_PUSH
    tour.scores[:] = NO_PUSH
    for direction in range(4):
        cells = pushable(reach, boxes, live, direction)
        while cells:
            cell, cells, count = first(cells), rest(cells), count + 1
            moved, walk = (
                boxes ^ BIT[cell] ^ shift(BIT[cell], direction),
                tour.true_walks[SIDES[cell, direction ^ 2]] + 1,
            )
            then, then_blocked, then_planned = _outlook(tour, floor, live, targets, moved, BIT[cell])
            tour.scores[cell, direction] = new = score(walk + then, then_blocked)
            second, planned = min(second, max(new, score(moves, blocked))), min(planned, walk + then_planned)
            if (new, then_blocked) < (score(moves, blocked), blocked):
                moves, blocked = walk + then, then_blocked
            if not then_blocked:
                unblocked = min(unblocked, walk + then)
    return count, moves, blocked, second, unblocked, planned
