"""How a search's kernel gets the values of a batch of rows, from either kind of heuristic."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from search.algorithms.run import Run
from search.domain import Array
from search.errors import InputError
from search.heuristic import Estimator, Heuristic, batch_hook
from search.jit import Hook, hook
from search.result import Status

EVALUATED_AT_ONCE = 2**14  # Ctrl-C and the clock are heard between these


class Evaluation(NamedTuple):
    """One thread's use of one heuristic."""

    data: tuple[Any, ...]
    memo: Array
    values: Array  # (rows,) float64, of the latest batch


def new_evaluation(heuristic: Heuristic, rows: int) -> Evaluation:
    if heuristic.estimator is None:
        return Evaluation((), np.empty(0, np.int32), np.empty(rows))
    return Evaluation(heuristic.data, heuristic.estimator.new_memo(), np.empty(rows))


def in_pieces(run: Run, heuristic: Heuristic, rows: Array) -> tuple[Array, Status | None]:
    """The values of all the rows, or of those before the limit that came between."""
    if len(rows) <= EVALUATED_AT_ONCE:
        return heuristic.of_rows(rows), None
    h = np.empty(len(rows))
    for first in range(0, len(rows), EVALUATED_AT_ONCE):
        if first and (status := run.limit_reached(0)):
            return h[:first], status
        h[first : first + EVALUATED_AT_ONCE] = heuristic.of_rows(rows[first : first + EVALUATED_AT_ONCE])
    return h, None


@hook
def checked(h: Any) -> Any:
    if h != h:
        raise InputError("the heuristic returned NaN")
    return max(h, 0)


@cache
def evaluation_hook(estimator: Estimator | None) -> Hook:
    """(evaluation, rows, count). Without an estimator the kernel must return, for Python to fill `values`."""
    if estimator is None:
        return _leave_to_python
    estimate_many = batch_hook(estimator)

    @hook
    def evaluate(evaluation: Evaluation, rows: Array, count: int) -> None:
        values = evaluation.values
        estimate_many(evaluation.data, rows, count, evaluation.memo, values)
        for i in range(count):
            values[i] = checked(values[i])

    return evaluate


@hook
def _leave_to_python(evaluation: Evaluation, rows: Array, count: int) -> None:
    pass
