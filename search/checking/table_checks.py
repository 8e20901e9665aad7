"""Checks of a user's rankings and tables, in compiled code and on far more states than a `Sample` has.

Each raises InputError with a counterexample.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np

from search.checking.probe import Fault, require
from search.compiler.snapshots import checked_hook
from search.distances.breadth_first import ranks, unranks
from search.distances.dijkstra import backward_distances, states_of
from search.distances.layers import unreached
from search.domain import NO_ACTION, Array, Domain, Ranking
from search.errors import InputError
from search.expansion import goal_rows, successors, to_rows, walk
from search.heuristic import Heuristic
from search.jit import Hook, hook
from search.rounding import overestimates

MOST_STATES = 2**20  # for a table, which is built once
SPOT_STATES, _PYTHON_STATES = 2**16, 2**11  # for what every run checks
_MOST_CELLS, _CELLS_AT_ONCE = 2**26, 2**22
_WALKERS, _STOPS = 1024, 256  # on walks of about ten times the domain's `walk_length`
_OUT_OF_RANGE = "a ranking gave a number outside range(size)"


class Nearest:
    """The states nearest to the goal, in rising order of `costs`. Those are distances if it `is_whole`."""

    def __init__(self, domain: Domain, most: int = MOST_STATES) -> None:
        most = min(most, _MOST_CELLS // domain.rules.width)
        nodes = backward_distances(domain, most=most)
        nodes = nodes[np.argsort(nodes["distance"], kind="stable")]
        self.domain, self.is_whole = domain, len(nodes) <= most
        self.states, self.costs = states_of(domain, nodes), nodes["distance"]

    def require_admissible(self, name: str, h: Array) -> None:
        require(
            ~overestimates(h, self.costs),
            lambda i: (
                f"{name} is not admissible: it is {h[i]:.16g} for {_show(self.domain, self.states[i])}, "
                f"which reaches the goal at cost {self.costs[i]:.16g}"
            ),
        )

    def with_far_states(self) -> Iterator[Array]:
        """Batches of the states, and then of others from long walks."""
        yield from _batches(self.domain, self.states)
        if not self.is_whole:
            domain, rng = self.domain, np.random.default_rng(0)
            rows, last = goal_rows(domain, _WALKERS, rng), np.full(_WALKERS, NO_ACTION, np.int32)
            for _ in range(_STOPS):
                steps = rng.integers(1, 20 * domain.walk_length // _STOPS + 3, _WALKERS)
                walk(domain.backward(), rows, last, steps, rng)
                yield from _batches(domain, rows[:, : domain.rules.cells])


@contextmanager
def refusing(domain: Domain, what: str) -> Iterator[None]:
    """Names the member of the domain that a fault in the block is due to."""
    try:
        yield
    except (Fault, IndexError) as fault:
        raise InputError(f"the {what} of {domain.name} is wrong: {fault}") from fault


def checked_pattern_table(domain: Domain, ranking: Ranking, build: Callable[[Ranking], Array]) -> Array:
    """The table that `build` makes. No entry is above a true distance, or falls by more than 1 in a move."""
    nearest = Nearest(domain)
    numbers = _numbers(domain, ranking, nearest.states)
    table = build(_guarded(ranking))
    _require_reached(domain, nearest.states, table, numbers)
    nearest.require_admissible("its table", table[numbers].astype(np.float64))
    for states in nearest.with_far_states():
        _require_consistent(domain, ranking, table, states)
    return table


def checked_distance_table(domain: Domain, ranking: Ranking, build: Callable[[Ranking], Array]) -> Array:
    """The table that `build` makes. No two solvable states share a number, however many there are."""
    nearest = Nearest(domain)
    require_numbered(domain, ranking, nearest.states)
    table = build(_guarded(ranking))
    if not nearest.is_whole:  # by induction, from the goals along every backward move of every entry
        for first in range(0, len(table), MOST_STATES):
            reached = first + np.flatnonzero(table[first : first + MOST_STATES] != unreached(table))
            for numbers in _batches(domain, reached):
                children = successors(domain.backward(), to_rows(domain, unranks(domain, ranking, numbers)))
                require_numbered(domain, ranking, children.rows[:, : domain.rules.cells])
    return table


def spot_check_heuristic(heuristic: Heuristic) -> None:
    """Holds a claim to be admissible against the states near the goal, where a domain can list them."""
    domain = heuristic.domain
    if not heuristic.admissible:
        return
    try:
        nearest = Nearest(domain, SPOT_STATES if heuristic.estimator else _PYTHON_STATES)
    except InputError:  # there are no backward moves, or no goals to start from
        return
    with refusing(domain, "heuristic"):
        nearest.require_admissible(heuristic.name, heuristic(nearest.states))


def require_numbered(domain: Domain, ranking: Ranking, states: Array) -> None:
    """Each of these solvable states has a number of its own."""
    numbers = _numbers(domain, ranking, states)
    decoded = unranks(domain, _guarded(ranking), numbers)
    require(
        (decoded == states).all(axis=1),
        lambda i: f"{_show(domain, states[i])} has rank {numbers[i]}, which unranks to {decoded[i].tolist()}",
    )


def lookup_rank(domain: Domain, ranking: Ranking) -> Hook:
    """`rank` for a search, which may meet states that no check has."""
    return _below(ranking.rank, ranking.size) if domain.is_users and ranking.data is None else ranking.rank


def _require_consistent(domain: Domain, ranking: Ranking, table: Array, states: Array) -> None:
    numbers = _numbers(domain, ranking, states)
    _require_reached(domain, states, table, numbers)
    moves = successors(domain, to_rows(domain, states))
    parents, children = (
        np.repeat(np.arange(len(states)), np.diff(moves.first)),
        moves.rows[:, : states.shape[1]],
    )
    targets = ranks(domain, ranking._replace(rank=lookup_rank(domain, ranking)), children)
    before, after = table[numbers][parents], table[targets]
    require(
        (before <= after + 1.0) | (targets < 0),
        lambda i: (
            f"its table is not consistent: action {moves.actions[i]} from "
            f"{_show(domain, states[parents[i]])} lowers it from {before[i]} to {after[i]}"
        ),
    )


def _require_reached(domain: Domain, states: Array, table: Array, numbers: Array) -> None:
    require(
        table[numbers] != unreached(table),
        lambda i: (
            f"{_show(domain, states[i])} is solvable, but no moves between the states that `unrank` writes "
            f"reach its number {numbers[i]}. Each move must treat all states of one number alike"
        ),
    )


def _numbers(domain: Domain, ranking: Ranking, states: Array) -> Array:
    numbers = ranks(domain, ranking._replace(rank=checked_hook(ranking.rank)), states)
    require(
        (numbers >= 0) & (numbers < ranking.size),
        lambda i: (
            f"the solvable {_show(domain, states[i])} has rank {numbers[i]}, outside 0 to {ranking.size - 1}"
        ),
    )
    return numbers


def _guarded(ranking: Ranking) -> Ranking:
    """A build writes where its ranking says."""
    rank = _below(checked_hook(ranking.rank), ranking.size, signed=False)
    return ranking._replace(rank=rank, unrank=checked_hook(ranking.unrank))


@cache
def _below(rank: Hook, size: int, signed: bool = True) -> Hook:
    @hook
    def rank_in_range(data: Any, row: Array) -> int:
        number = np.int64(rank(data, row))
        if number >= size or (number < 0 and not signed):
            raise InputError(_OUT_OF_RANGE)
        return int(number)

    return rank_in_range


def _batches(domain: Domain, items: Array) -> Iterable[Array]:
    size = _CELLS_AT_ONCE // (domain.branching * domain.rules.width) + 1
    return (items[first : first + size] for first in range(0, len(items), size))


def _show(domain: Domain, state: Array) -> str:
    return f"`{domain.format(state)}`"
