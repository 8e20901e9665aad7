"""What every classical heuristic is held to."""

from functools import cache

import numpy as np

from search.expansion import successors, to_rows
from search.jit import Kernel


def as_arrays(distances):
    return np.array(list(distances), np.uint8), np.array(list(distances.values()))


def assert_flags_hold(heuristic, states, distances):
    """Over a whole space with unit costs."""
    assert heuristic.admissible
    assert (heuristic(states) <= distances).all()
    assert (greatest_drop(heuristic, states) <= 1) == heuristic.consistent


def greatest_drop(heuristic, states):
    moves = successors(heuristic.domain, to_rows(heuristic.domain, states))
    return (np.repeat(heuristic(states), np.diff(moves.first)) - heuristic.of_rows(moves.rows)).max()


def assert_updates_agree(heuristic, moves=20_000):
    """Along one long walk, in which each update builds on the last."""
    domain, rng = heuristic.domain, np.random.default_rng(0)
    rows = to_rows(domain, np.repeat(domain.random_states(1, rng), moves, axis=0))
    actions, values = rng.integers(domain.branching, size=moves), np.zeros(moves, np.int64)
    memos = heuristic.estimator.new_memo(2)
    _walker(domain.rules, heuristic.estimator)(domain.data, heuristic.data, rows, actions, memos, values)
    assert np.array_equal(values, heuristic.of_rows(rows))


@cache
def _walker(rules, estimator):
    cost, apply, estimate, update = rules.cost, rules.apply, estimator.estimate, estimator.update

    def walk(domain_data, data, rows, actions, memos, values):
        row, turn = rows[-1], 0
        h = estimate(data, row, memos[0])
        for i in range(len(rows)):
            if cost(domain_data, row, actions[i]) >= 0:
                h = update(data, row, actions[i], h, memos[turn], memos[1 - turn])
                apply(domain_data, row, actions[i])
                turn = 1 - turn
            values[i] = h
            for cell in range(len(row)):
                rows[i, cell] = row[cell]

    return Kernel(walk)
