"""Choosing among the moves of many states by their action values, before any child is made."""

from functools import cache
from typing import Any

import numpy as np

from search.domain import Array, Domain, Rules
from search.errors import InputError
from search.expansion import undoing_hook
from search.heuristic import Heuristic
from search.jit import Kernel

MOVE_BYTES = 20  # that `promising_moves` takes for each action of each row


def promising_moves(domain: Domain, heuristic: Heuristic, rows: Array, nodes: Array, count: int) -> Array:
    """(rows, branching) bool: the `count` moves of least g + action value. `nodes` have `g` and `action`."""
    f = heuristic.of_actions(rows) + nodes["g"][:, None]
    _exclusion(domain.rules)(domain.data, rows, np.ascontiguousarray(nodes["action"]), f)
    if np.isnan(f).any():
        raise InputError(f"heuristic {heuristic.name} returned NaN")
    allowed = np.zeros(f.size, np.bool_)
    allowed[least(f.ravel(), count, np.inf)] = True
    return allowed.reshape(f.shape)


def least(f: Array, count: int, ceiling: float) -> Array:
    """The positions, in order, of the `count` least values below the ceiling."""
    cut = min(np.partition(f, count)[count], ceiling) if len(f) > count else ceiling
    chosen = f < cut
    if cut < ceiling:
        chosen[(f == cut).nonzero()[0][: count - np.count_nonzero(chosen)]] = True
    return chosen.nonzero()[0]


@cache
def _exclusion(rules: Rules) -> Kernel:
    action_count, cost, undoing = rules.action_count, rules.cost, undoing_hook(rules)

    def exclude(data: Any, rows: Array, last: Array, f: Array) -> None:
        for i in range(len(rows)):
            for action in range(f.shape[1]):
                legal = action < action_count(data, rows[i]) and cost(data, rows[i], action) >= 0
                if not legal or action == undoing(last[i]):
                    f[i, action] = np.inf

    return Kernel(exclude)
