"""A ranking for a small domain that has no formula for one: a state's place in the list of all."""

from typing import Any

import numpy as np

from search.distances.dijkstra import backward_distances, states_of
from search.domain import Array, Domain, Ranking
from search.jit import hook

MOST_LISTED = 1_000_000


def solvable_states(domain: Domain) -> Array | None:
    """(count, cells) in rising order, or None if there are more than MOST_LISTED."""
    if len(nodes := backward_distances(domain, most=MOST_LISTED)) > MOST_LISTED:
        return None
    states = states_of(domain, nodes)
    return states[np.lexsort(states.T[::-1])]


def listed_ranking(size: int) -> Ranking:
    """For a domain whose `data` begins with its `solvable_states`."""
    return Ranking(size, _rank, _unrank)


@hook
def _rank(data: Any, row: Array) -> int:
    states = data[0]
    low, high = 0, len(states)
    while low < high:
        middle, cell = (low + high) // 2, 0
        while cell < states.shape[1] and states[middle, cell] == row[cell]:
            cell += 1
        if cell == states.shape[1]:
            return middle
        low, high = (middle + 1, high) if states[middle, cell] < row[cell] else (low, middle)
    return -1


@hook
def _unrank(data: Any, number: int, row: Array) -> None:
    for cell in range(data[0].shape[1]):
        row[cell] = data[0][number, cell]
