"""The greatest of several heuristics."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import Any

import numpy as np

from search.domain import Array
from search.errors import InputError
from search.heuristic import Estimator, Heuristic
from search.jit import hook


def maximum(heuristics: Sequence[Heuristic]) -> Heuristic:
    """Admissible or consistent when all parts are, and compiled when all parts are."""
    parts = list(heuristics)
    if not parts:
        raise InputError("heuristic max needs at least one part")
    for part in parts:
        part.require_domain(parts[0].domain)
    estimators = [_with_own_data(part.estimator, i) for i, part in enumerate(parts) if part.estimator]
    compiled = len(estimators) == len(parts)
    return Heuristic(
        "max",
        parts[0].domain,
        estimator=greatest(estimators) if compiled else None,
        data=tuple(part.data for part in parts),
        function=None if compiled else lambda states: np.max([part(states) for part in parts], axis=0),
        admissible=all(part.admissible for part in parts),
        consistent=all(part.consistent for part in parts),
        nbytes=sum(part.nbytes for part in parts),
        build_seconds=sum(part.build_seconds for part in parts),
    )


def greatest(estimators: Sequence[Estimator]) -> Estimator:
    """The maximum of estimators that share their data."""
    return reduce(_greater, estimators)


@cache
def _with_own_data(estimator: Estimator, number: int) -> Estimator:
    """The estimator, reading item `number` of a tuple of data."""
    inner_estimate, inner_update = estimator.estimate, estimator.update

    @hook
    def estimate(data: Any, row: Array, memo: Array) -> Any:
        return inner_estimate(data[number], row, memo)

    if inner_update is None:
        return replace(estimator, estimate=estimate, estimate_many=None)

    @hook
    def update(data: Any, row: Array, action: int, h: Any, memo: Array, child_memo: Array) -> Any:
        return inner_update(data[number], row, action, h, memo, child_memo)

    return replace(estimator, estimate=estimate, update=update, estimate_many=None)


@cache
def _greater(first: Estimator, second: Estimator) -> Estimator:
    """The memo is the first's, the second's, then their two values."""
    split, end = first.memo_size, first.memo_size + second.memo_size
    estimate_first, estimate_second = first.estimate, second.estimate
    update_first, update_second = first.update, second.update
    integral = first.integral and second.integral

    if update_first is None or update_second is None or not integral:

        @hook
        def estimate_afresh(data: Any, row: Array, memo: Array) -> Any:
            return max(estimate_first(data, row, memo[:split]), estimate_second(data, row, memo[split:]))

        return Estimator(estimate_afresh, memo_size=end, integral=integral)

    @hook
    def estimate(data: Any, row: Array, memo: Array) -> int:
        memo[end] = estimate_first(data, row, memo[:split])
        memo[end + 1] = estimate_second(data, row, memo[split:end])
        return max(memo[end], memo[end + 1])

    @hook
    def update(data: Any, row: Array, action: int, h: int, memo: Array, child: Array) -> int:
        child[end] = update_first(data, row, action, memo[end], memo[:split], child[:split])
        child[end + 1] = update_second(data, row, action, memo[end + 1], memo[split:end], child[split:end])
        return max(child[end], child[end + 1])

    return Estimator(estimate, update, memo_size=end + 2)
