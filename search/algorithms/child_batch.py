"""The children of some nodes with their h, for a search that keeps no memo with a node."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.algorithms.evaluation import Evaluation, evaluation_hook, new_evaluation
from search.domain import Array, Rules
from search.expansion import copy_hook, undoing_hook
from search.heuristic import ZERO, Estimator, Heuristic
from search.jit import Hook, hook


class ChildBatch(NamedTuple):
    parent: Array  # (width,)
    rows: Array  # (room, width)
    actions: Array  # (room,)
    costs: Array  # (room,)
    evaluation: Evaluation  # its `values` are the children's h
    child_memo: Array


class ChildBatchHooks(NamedTuple):
    add: Hook  # (data, batch, count, the action that led to the parent) -> the count with its children
    evaluate: Hook  # (evaluation, rows, count): completes the values, unless Python has to


def new_child_batch(heuristic: Heuristic, room: int) -> ChildBatch:
    rules, evaluation = heuristic.domain.rules, new_evaluation(heuristic, room)
    rows = np.zeros((room + 1, rules.width), rules.dtype)
    return ChildBatch(
        rows[0], rows[1:], np.empty(room, np.int64), np.empty(room), evaluation, evaluation.memo.copy()
    )


@cache
def child_batch_hooks(rules: Rules, estimator: Estimator | None) -> ChildBatchHooks:
    action_count, cost, apply = rules.action_count, rules.cost, rules.apply
    copy, undoing = copy_hook(rules), undoing_hook(rules)
    if estimator is not None and estimator.update is not None:
        incremental, evaluate = estimator, evaluation_hook(None)
    else:
        incremental, evaluate = ZERO, evaluation_hook(estimator)
    estimate, update = incremental.estimate, incremental.update
    assert update is not None

    @hook
    def add(data: Any, batch: ChildBatch, count: int, last: int) -> int:
        parent, evaluation, back = batch.parent, batch.evaluation, undoing(last)
        h = estimate(evaluation.data, parent, evaluation.memo)
        for action in range(action_count(data, parent)):
            step, at = cost(data, parent, action), np.uintp(count)
            if step >= 0 and action != back:
                batch.actions[at], batch.costs[at] = action, step
                evaluation.values[at] = update(
                    evaluation.data, parent, action, h, evaluation.memo, batch.child_memo
                )
                copy(parent, batch.rows[at])
                apply(data, batch.rows[at], action)
                count += 1
        return count

    return ChildBatchHooks(add, evaluate)
