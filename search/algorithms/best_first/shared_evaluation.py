"""The threads that evaluate a batch while the search's own thread is still making it.

That thread counts the new rows that are `READY`. The others claim them a few at a time, and it joins them
when the batch is whole. A value does not depend on who computes it, so neither does the search. Waking a
thread takes as long as a small batch, so they stay in their kernel from batch to batch, and counts run on.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

from search.algorithms.best_first.kernel import CLAIMED, DONE, FIRST, READY, STOP, Batch
from search.algorithms.evaluation import EVALUATED_AT_ONCE, Evaluation, evaluation_hook
from search.compiler.intrinsics import atomic_add, compare_and_swap, load_acquire
from search.domain import Array
from search.heuristic import Estimator
from search.jit import Kernel

_CLAIM = 64  # rows; the first of them has no sibling before it to save work
_PATIENCE = 2**19  # looks for rows, about a millisecond's worth, after which a thread gives up its core
_NAP = 0.0001  # seconds


class SharedEvaluation:
    def __init__(self, estimator: Estimator, evaluation: Evaluation, batch: Batch, threads: int) -> None:
        self._own, self._rows, self._marks = evaluation, batch.rows, batch.marks
        self._kernel = _kernel(estimator).specialise(evaluation, batch.rows, batch.marks, True)
        self._marks.fill(0)
        self._pool = ThreadPoolExecutor(threads)
        others = (evaluation._replace(memo=estimator.new_memo()) for _ in range(threads - 1))
        self._helpers = [self._pool.submit(self._help, other) for other in others]

    def finish(self, stop: Callable[[], Any]) -> int:
        """Evaluates the rest of a whole batch. Returns how many rows have values: all, unless it stopped."""
        marks = self._marks
        while not self._kernel(self._own, self._rows, marks, True):
            if stop() or any(helper.done() for helper in self._helpers):
                self.close()
                break
        done, marks[FIRST] = int(marks[DONE] - marks[FIRST]), marks[READY]
        return done

    def close(self) -> None:
        """Waits for the other threads to end, and raises the error of one that failed."""
        self._marks[STOP] = 1
        self._pool.shutdown()
        for helper in self._helpers:
            helper.result()

    def _help(self, evaluation: Evaluation) -> None:
        while not self._kernel(evaluation, self._rows, self._marks, False):
            time.sleep(_NAP)


@cache
def _kernel(estimator: Estimator) -> Kernel:
    evaluate = evaluation_hook(estimator)

    def evaluate_claims(evaluation: Evaluation, rows: Array, marks: Array, leads: bool) -> bool:
        """Is this thread's work over? The leader's is with the batch, and it pauses to hear of limits."""
        evaluated = idle = 0
        while not load_acquire(marks, STOP):
            claimed, ready = load_acquire(marks, CLAIMED), load_acquire(marks, READY)
            count = min(ready - claimed, _CLAIM)
            if count > 0 and compare_and_swap(marks, CLAIMED, claimed, claimed + count):
                first = claimed - marks[FIRST]
                part = Evaluation(evaluation.data, evaluation.memo, evaluation.values[first:])
                evaluate(part, rows[first:], count)
                atomic_add(marks, DONE, count)
                evaluated, idle = evaluated + count, 0
            elif leads and load_acquire(marks, DONE) == ready:
                return True
            idle += 1
            if idle > _PATIENCE or (leads and evaluated >= EVALUATED_AT_ONCE):
                return False
        return True

    return Kernel(evaluate_claims)
