"""The children of some nodes with their h, for a search that keeps no memo with a node."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.algorithms.evaluation import Evaluation, evaluation_hook, new_evaluation
from search.domain import Array, Rules
from search.expansion import copy_hook, undoing_hook
from search.heuristic import ZERO, Estimator, Heuristic
from search.jit import Hook, hook


class Brood(NamedTuple):
    parent: Array  # (width,)
    rows: Array  # (room, width)
    actions: Array  # (room,)
    costs: Array  # (room,)
    evaluation: Evaluation  # its `values` are the children's h
    child_memo: Array


class BroodHooks(NamedTuple):
    add: Hook  # (data, brood, count, the action that led to the parent) -> the count with its children
    evaluate: Hook  # (evaluation, rows, count): completes the values, unless Python has to


def new_brood(heuristic: Heuristic, room: int) -> Brood:
    rules, evaluation = heuristic.domain.rules, new_evaluation(heuristic, room)
    rows = np.zeros((room + 1, rules.width), rules.dtype)
    return Brood(
        rows[0], rows[1:], np.empty(room, np.int64), np.empty(room), evaluation, evaluation.memo.copy()
    )


@cache
def brood_hooks(rules: Rules, estimator: Estimator | None) -> BroodHooks:
    action_count, cost, apply = rules.action_count, rules.cost, rules.apply
    copy, undoing = copy_hook(rules), undoing_hook(rules)
    if estimator is not None and estimator.update is not None:
        incremental, evaluate = estimator, evaluation_hook(None)
    else:
        incremental, evaluate = ZERO, evaluation_hook(estimator)
    estimate, update = incremental.estimate, incremental.update
    assert update is not None

    @hook
    def add(data: Any, brood: Brood, count: int, last: int) -> int:
        parent, evaluation, back = brood.parent, brood.evaluation, undoing(last)
        h = estimate(evaluation.data, parent, evaluation.memo)
        for action in range(action_count(data, parent)):
            step, at = cost(data, parent, action), np.uintp(count)
            if step >= 0 and action != back:
                brood.actions[at], brood.costs[at] = action, step
                evaluation.values[at] = update(
                    evaluation.data, parent, action, h, evaluation.memo, brood.child_memo
                )
                copy(parent, brood.rows[at])
                apply(data, brood.rows[at], action)
                count += 1
        return count

    return BroodHooks(add, evaluate)
