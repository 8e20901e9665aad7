"""The greatest of several heuristics."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, reduce
from typing import Any

import numpy as np

from search.domain import Array
from search.errors import InputError
from search.heuristic import Estimator, Heuristic, batch_hook
from search.jit import hook

_BATCH = 32


def maximum(parts: Sequence[Heuristic]) -> Heuristic:
    """Admissible or consistent when all parts are, and compiled when all parts are."""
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
    inner_estimate, inner_update, inner_many = estimator.estimate, estimator.update, batch_hook(estimator)

    @hook
    def estimate(data: Any, row: Array, memo: Array) -> Any:
        return inner_estimate(data[number], row, memo)

    @hook
    def estimate_many(data: Any, rows: Array, count: int, memo: Array, out: Array) -> None:
        inner_many(data[number], rows, count, memo, out)

    if inner_update is None:
        return replace(estimator, estimate=estimate, estimate_many=estimate_many)

    @hook
    def update(data: Any, row: Array, action: int, h: Any, memo: Array, child_memo: Array) -> Any:
        return inner_update(data[number], row, action, h, memo, child_memo)

    return replace(estimator, estimate=estimate, update=update, estimate_many=estimate_many)


@cache
def _greater(first: Estimator, second: Estimator) -> Estimator:
    """The memo is the first's, the second's, then their two values."""
    if first.update is None or second.update is None or not (first.integral and second.integral):
        return _greater_afresh(first, second)
    split, end = first.memo_size, first.memo_size + second.memo_size
    estimate_first, estimate_second = first.estimate, second.estimate
    update_first, update_second = first.update, second.update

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


def _greater_afresh(first: Estimator, second: Estimator) -> Estimator:
    """The memo is a batch of the second's values as floats, the first's memo, then the second's."""
    start = 2 * _BATCH
    split = start + first.memo_size + first.memo_size % 2  # even, so that a nested batch stays aligned
    estimate_first, estimate_second = first.estimate, second.estimate
    many_first, many_second = batch_hook(first), batch_hook(second)

    @hook
    def estimate(data: Any, row: Array, memo: Array) -> Any:
        return max(estimate_first(data, row, memo[start:split]), estimate_second(data, row, memo[split:]))

    @hook
    def estimate_many(data: Any, rows: Array, count: int, memo: Array, out: Array) -> None:
        many_first(data, rows, count, memo[start:split], out)
        values = memo[:start].view(np.float64)
        for done in range(0, count, _BATCH):
            size = min(count - done, _BATCH)
            many_second(data, rows[done:], size, memo[split:], values)
            for i in range(size):
                out[np.uintp(done + i)] = max(out[np.uintp(done + i)], values[i])

    integral = first.integral and second.integral
    return Estimator(estimate, None, estimate_many, split + second.memo_size, integral)
