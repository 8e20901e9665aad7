"""A ranking for a small domain that has no formula for one: a state's place in the list of all."""

from typing import Any

import numpy as np

from search.domain import Array, Domain, Ranking
from search.expansion import successors, to_rows
from search.jit import hook

MOST_LISTED = 1_000_000
_MOVES_AT_ONCE = 2**16


def solvable_states(domain: Domain) -> Array | None:
    """(count, cells) in rising order, or None if there are more than MOST_LISTED. Cells are bytes."""
    backward, cells = domain.backward(), domain.rules.cells
    queue = [state.tobytes() for state in domain.goals]
    seen, done = set(queue), 0
    while done < len(queue) <= MOST_LISTED:
        batch = queue[done : done + _MOVES_AT_ONCE // backward.branching + 1]
        children = successors(backward, to_rows(domain, _states(batch, cells))).rows[:, :cells]
        new = set(np.ascontiguousarray(children).view(f"V{cells}").ravel().tolist()) - seen
        seen |= new
        queue += new
        done += len(batch)
    return _states(sorted(queue), cells) if len(queue) <= MOST_LISTED else None


def listed_ranking(size: int) -> Ranking:
    """For a domain whose `data` begins with its `solvable_states`."""
    return Ranking(size, _rank, _unrank)


def _states(keys: list[bytes], cells: int) -> Array:
    return np.frombuffer(b"".join(keys), np.uint8).reshape(-1, cells).copy()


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
