"""Signs that the solvable states will not fit in memory, which come long before a search would fill it."""

import math

import numpy as np

from search.distances.dijkstra import node_bytes
from search.domain import Array, Domain
from search.errors import InputError
from search.expansion import scramble
from search.support.machine import MEGABYTE, free_megabytes

_REPEATS = 50


def require_walks_meet(domain: Domain) -> None:
    """Of n independent draws from s states, about n² / 2s repeat another, and more if the draws are uneven.

    So a space that fits shows twice `_REPEATS` or more, and is refused less than once in ten million times.
    """
    room, rng = int(free_megabytes() * MEGABYTE / node_bytes(domain)), np.random.default_rng(0)
    draws = math.isqrt(4 * _REPEATS * room)
    for count in (draws // 64, draws // 8, draws):
        ends = scramble(domain, rng.integers(domain.walk_length, 2 * domain.walk_length + 1, count), rng)
        if count - len(np.unique(ends, axis=0)) >= _REPEATS:
            return
    raise InputError(
        f"random walks show that {domain.name} has more states than the {room:,} that memory holds"
    )


def require_box_settles(domain: Domain, values: Array, states: int, room: float) -> None:
    """For a deep space such as Hanoi's, where walks stay near the goal and the cells change in turn.

    `values` counts those that each cell has taken in the `states` so far. The cells that have not changed are
    taken to follow the others. `room` is for so many states.
    """
    usual, waiting = int(np.median(values[values > 1])), int(np.count_nonzero(values == 1))
    if states * usual**waiting > room:
        raise InputError(
            f"{domain.name} has {states:,} states before {waiting} of its cells have changed, so memory will "
            "not hold them all"
        )
