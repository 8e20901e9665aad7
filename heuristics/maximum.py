"""The greatest of several heuristics."""

from collections.abc import Sequence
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
    estimators = [part.estimator for part in parts if part.estimator is not None]
    compiled = len(estimators) == len(parts)
    return Heuristic(
        "max",
        parts[0].domain,
        estimator=reduce(_greater, estimators) if compiled else None,
        data=reduce(lambda first, second: (first, second), [part.data for part in parts]) if compiled else (),
        function=None if compiled else lambda states: np.max([part(states) for part in parts], axis=0),
        admissible=all(part.admissible for part in parts),
        consistent=all(part.consistent for part in parts),
        nbytes=sum(part.nbytes for part in parts),
        build_seconds=sum(part.build_seconds for part in parts),
    )


@cache
def _greater(first: Estimator, second: Estimator) -> Estimator:
    """The data is a pair. The memo is the first's, the second's, then their two values."""
    split, end = first.memo_size, first.memo_size + second.memo_size
    estimate_first, estimate_second = first.estimate, second.estimate
    update_first, update_second = first.update, second.update
    integral = first.integral and second.integral

    if update_first is None or update_second is None or not integral:

        @hook
        def estimate_afresh(data: Any, row: Array, memo: Array) -> Any:
            return max(
                estimate_first(data[0], row, memo[:split]), estimate_second(data[1], row, memo[split:])
            )

        return Estimator(estimate_afresh, memo_size=end, integral=integral)

    @hook
    def estimate(data: Any, row: Array, memo: Array) -> int:
        memo[end] = estimate_first(data[0], row, memo[:split])
        memo[end + 1] = estimate_second(data[1], row, memo[split:end])
        return max(memo[end], memo[end + 1])

    @hook
    def update(data: Any, row: Array, action: int, h: int, memo: Array, child: Array) -> int:
        child[end] = update_first(data[0], row, action, memo[end], memo[:split], child[:split])
        child[end + 1] = update_second(data[1], row, action, memo[end + 1], memo[split:end], child[split:end])
        return max(child[end], child[end + 1])

    return Estimator(estimate, update, memo_size=end + 2)
